import { existsSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import type { WaveRef } from '../common/addresses.js';
import { UserError } from '../common/user-error.js';
import type { Arena } from './arena.js';
import type { MainMessage, Settings, WorkerMessage, WorkerStart } from './messages.js';
import type { DeviceOptions } from './model.js';
import { CLOSING, Control, MAX_WORKERS } from './records.js';

/** How often a wait for a worker looks whether that has died. */
const PATIENCE_MILLISECONDS = 200;

/** Left to itself, V8 lets a long run's garbage grow to 100 MB and more, which looks like a leak. */
const YOUNG_HEAP_MEGABYTES = 12;
const HEAP_GROWTH_PERCENT = 40;

const workerLost = (): UserError =>
  new UserError(
    'A thread that executes waves has ended unexpectedly. Check that the machine has memory left, and run again.',
  );

/** The main thread's end of the workers: it starts them, sends them settings, parks them and lets them go. */
export class WorkerPool {
  settings: Settings = {
    code: [],
    hostMappings: [],
    breakpoints: [],
    filters: new Map(),
    watches: [],
    plans: new Map(),
    reporting: {},
  };
  private readonly workers: { readonly ended: Promise<unknown>; readonly port: MessagePort }[] = [];

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
    private readonly onMessage: (message: WorkerMessage) => void,
  ) {
    setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
    this.startWorker();
  }

  /** A worker costs time and memory, so all but the first wait until there is work for them. */
  startAll(): void {
    while (this.workers.length < Math.min(this.options.jobs, MAX_WORKERS)) this.startWorker();
  }

  change(changes: Partial<Settings>): void {
    this.settings = { ...this.settings, ...changes };
    this.send({ kind: 'settings', changes });
  }

  send(message: MainMessage): void {
    for (const { port } of this.workers) port.postMessage(message);
    Atomics.add(this.arena.words, Control.messages, 1);
  }

  /** Returns once no worker touches the device, with all that they had to say handled. */
  park(): void {
    const { words } = this.arena;
    Atomics.store(words, Control.pause, 1);
    for (let index = 0; index < this.workers.length; index++) this.waitUntilParked(Control.working + index);
    this.readMessages();
  }

  release(): void {
    Atomics.store(this.arena.words, Control.pause, 0);
    Atomics.notify(this.arena.words, Control.pause);
    this.arena.wakeDevice();
  }

  /** The one worker must be parked, and is so again afterwards. */
  runAhead(waves: readonly WaveRef[]): void {
    this.send({ kind: 'runAhead', waves });
    this.release();
    Atomics.wait(this.arena.words, Control.pause, 0);
    this.park();
  }

  async close(): Promise<void> {
    this.park();
    const { words } = this.arena;
    Atomics.store(words, Control.pause, CLOSING);
    for (const word of [Control.pause, Control.work]) Atomics.notify(words, word);
    this.arena.wakeDevice();
    await Promise.all(this.workers.map(({ ended }) => ended));
    this.readMessages();
    for (const { port } of this.workers.splice(0)) port.close();
  }

  private waitUntilParked(working: number): void {
    const { words } = this.arena;
    for (let thread = Atomics.load(words, working); thread !== 0; thread = Atomics.load(words, working)) {
      const timedOut = Atomics.wait(words, working, thread, PATIENCE_MILLISECONDS) === 'timed-out';
      if (timedOut && !existsSync(`/proc/${thread}`)) return;
    }
  }

  private readMessages(): void {
    for (const { port } of this.workers) {
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) this.onMessage(next.message);
    }
  }

  startWorker(): void {
    const { port1: port, port2 } = new MessageChannel();
    const { options, settings } = this;
    const start: WorkerStart = {
      index: this.workers.length,
      options,
      memory: this.arena.memory,
      fd: this.arena.fd,
      port: port2,
      settings,
    };
    const thread = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: start,
      transferList: [port2],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MEGABYTES },
    });
    let failure: Error | undefined;
    thread.on('error', (error) => {
      failure = error;
    });
    thread.on('exit', () => {
      const isExpected = !failure && this.arena.words[Control.pause] === CLOSING;
      if (!isExpected) this.onMessage({ kind: 'failure', error: failure ?? workerLost() });
    });
    port.on('message', this.onMessage);
    this.workers.push({ ended: new Promise((resolve) => thread.on('exit', resolve)), port });
  }
}
