/** `wavebreak debug`, from loading the program to the exit status. */

import { CommandInterpreter } from '../commands/interpreter.js';
import { Output } from '../commands/output.js';
import type { Setup } from '../commands/setup.js';
import { enterFolder, Service } from '../service/index.js';
import { converse } from '../terminal/terminal.js';
import { ExitStatus, exit, statusOfSignal } from './exit.js';
import { showProgress } from './progress.js';
import type { DebugOptions, DebugRequest } from './requests.js';
import { MI_VERSIONS } from './requests.js';
import { startUp } from './start-up.js';
import { sayStatistics } from './supervisor.js';

export function setUp(request: DebugRequest): Setup {
  const { options } = request;
  if (options.cd !== undefined) enterFolder(options.cd);
  const service = new Service(options);
  if (options.tty !== undefined) service.configureNextRun({ streams: [options.tty, options.tty, options.tty] });
  process.on('exit', () => service.killNow());
  return { service, options, prepare: (interpreter) => startUp(interpreter, request) };
}

export async function debug(request: DebugRequest): Promise<number> {
  const { options } = request;
  const setup = setUp(request);
  const { service } = setup;
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGQUIT'] as const)
    process.on(signal, () => exit(statusOfSignal(signal)));
  try {
    const miVersion = MI_VERSIONS[options.interpreter ?? 'console'];
    return await (miVersion ? serveMi(setup, miVersion, options) : serveTerminal(setup, options));
  } finally {
    await service.close();
    if (options.stats) sayStatistics(service.devices.statistics, 0);
  }
}

async function serveTerminal({ service, prepare }: Setup, options: DebugOptions): Promise<number> {
  const view = options.web ? await (await import('../web/lane-view.js')).openLaneView(service, options) : undefined;
  const interpreter = view?.interpreter ?? new CommandInterpreter(service, options, outputOf(options));
  const isBatch = Boolean(options.batch);
  showProgress({
    clients: () => service.devices.clients,
    isRunning: () => service.isRunning,
    say: (line) => interpreter.out.write(`[${line}]\n`, 'stderr'),
  });
  try {
    const quit = await converse(interpreter, () => prepare(interpreter), isBatch);
    return quit?.status ?? statusOf(interpreter, isBatch && !quit);
  } finally {
    view?.close();
  }
}

function outputOf({ batchSilent }: DebugOptions): Output {
  return batchSilent ? new Output((text, stream) => stream === 'stderr' && process.stderr.write(text)) : new Output();
}

async function serveMi(setup: Setup, version: number, { batch }: DebugOptions): Promise<number> {
  const { MiServer } = await import('../mi/server.js');
  const server = new MiServer(setup, version);
  process.on('SIGINT', () => server.interrupt());
  return server.serve(Boolean(batch));
}

/** The program's own, if it ended badly. Otherwise, as in GDB, 1 if the last command of a batch failed. */
function statusOf({ service, lastCommandFailed, timedOut }: CommandInterpreter, batch: boolean): number {
  if (timedOut) return ExitStatus.timedOut;
  const { code, signal } = service.lastExit ?? {};
  if (signal) return statusOfSignal(signal as NodeJS.Signals);
  return code || Number(batch && lastCommandFailed);
}
