/** The entry point of a thread that executes waves. */
import { workerData } from 'node:worker_threads';
import { Arena } from './arena.js';
import type { InstrumentModule } from './instrument.js';
import type { WorkerStart } from './messages.js';
import { Scheduler } from './scheduler.js';

const start: WorkerStart = workerData;
const arena = new Arena(start.memory, start.fd);
const choice = start.options.instrument;
const module: InstrumentModule | undefined = choice && (await import(choice.module));
new Scheduler(arena, start, module).runForever();
