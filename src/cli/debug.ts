/** `wavebreak debug`, from loading the program to the exit status. */

import { attachTo } from '../commands/groups/attach.js';
import { loadCore } from '../commands/groups/cores.js';
import { sourceFile } from '../commands/groups/scripts.js';
import { CommandInterpreter } from '../commands/interpreter.js';
import type { Setup } from '../commands/setup.js';
import { shellQuote } from '../common/shell.js';
import { enterFolder, parseDiagnosticId, parseKinds, Service } from '../service/index.js';
import { converse } from '../terminal/terminal.js';
import { ExitStatus, exit, statusOfSignal } from './exit.js';
import { showProgress } from './progress.js';
import type { DebugOptions, DebugRequest, Step } from './requests.js';
import { MI_VERSIONS } from './requests.js';
import { sayStatistics } from './supervisor.js';

export function setUp(request: DebugRequest): Setup {
  const { options } = request;
  if (options.cd !== undefined) enterFolder(options.cd);
  const service = new Service(options);
  if (options.tty !== undefined) service.configureNextRun({ streams: [options.tty, options.tty, options.tty] });
  process.on('exit', () => service.killNow());
  return { service, options, prepare: (interpreter) => prepare(interpreter, request) };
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
  const interpreter = view?.interpreter ?? new CommandInterpreter(service, options);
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

async function serveMi(setup: Setup, version: number, { batch }: DebugOptions): Promise<number> {
  const { MiServer } = await import('../mi/server.js');
  const server = new MiServer(setup, version);
  process.on('SIGINT', () => server.interrupt());
  return server.serve(Boolean(batch));
}

async function prepare(
  interpreter: CommandInterpreter,
  { program, args, earlySteps, steps, options }: DebugRequest,
): Promise<void> {
  const { out, style, service } = interpreter;
  const { programs } = service;
  const load = (path: string): Promise<void> => programs.load(service.selection.inferior, path);
  const greets = !options.quiet && !options.batch;
  chooseChecks(service, options);
  for (const { kind, text } of [...earlySteps, ...steps]) if (kind === 'file') programs.scriptPaths.add(text);
  if (greets) out.line('wavebreak: GDB\'s commands, on a virtual GPU. For a list, type "help".');
  const core = options.core === undefined ? undefined : programs.readCore(options.core);
  if ((program === undefined && !core) || earlySteps.length > 0) await programs.openHost();
  await runSteps(interpreter, earlySteps);
  if (options.pid !== undefined) await attachTo(interpreter, options.pid);
  else if (program !== undefined) {
    if (greets) out.line(`Reading symbols from ${style.file(program)}...`);
    // A core is whole without its program, which may well be missing here.
    await (core ? interpreter.guarded(() => load(program)) : load(program));
  }
  if (core) await loadCore(interpreter, core);
  if (args.length > 0) service.configureInferior(service.selection.inferior, { args: args.map(shellQuote).join(' ') });
  await runSteps(interpreter, steps);
}

function chooseChecks(service: Service, { finding, kinds }: DebugRequest['options']): void {
  if (kinds !== undefined) service.configureNextRun({ checkKinds: parseKinds(kinds) && kinds });
  if (finding !== undefined) service.configureNextRun({ check: true, checkFrom: parseDiagnosticId(finding) });
}

/** Commands that follow each other make one script, so the body of `commands` can be given with more `-ex`. */
async function runSteps(interpreter: CommandInterpreter, steps: readonly Step[]): Promise<void> {
  const lines: string[] = [];
  for (const { kind, text } of steps) {
    if (kind === 'command') {
      lines.push(...text.split('\n'));
      continue;
    }
    await interpreter.runEach(lines.splice(0));
    await interpreter.topLevel(() => sourceFile(interpreter, text));
  }
  await interpreter.runEach(lines);
}

/** The program's own, if it ended badly. Otherwise, as in GDB, 1 if the last command of a batch failed. */
function statusOf({ service, lastCommandFailed, timedOut }: CommandInterpreter, batch: boolean): number {
  if (timedOut) return ExitStatus.timedOut;
  const { code, signal } = service.lastExit ?? {};
  if (signal) return statusOfSignal(signal as NodeJS.Signals);
  return code || Number(batch && lastCommandFailed);
}
