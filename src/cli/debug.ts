/** `wavebreak debug`, from loading the program to the exit status. */

import { parseDiagnosticId, parseKinds } from '../check/index.js';
import { shellQuote } from '../common/shell.js';
import { readCore } from '../session/cores/core.js';
import { Session } from '../session/session.js';
import { attachTo } from '../terminal/commands/attach.js';
import { loadCore } from '../terminal/commands/cores.js';
import { sourceFile } from '../terminal/commands/scripts.js';
import { Farewell } from '../terminal/jumps.js';
import { loadProgram } from '../terminal/loading.js';
import { enterFolder, type Setup } from '../terminal/setup.js';
import { Terminal } from '../terminal/terminal.js';
import { type DebugOptions, type DebugRequest, MI_VERSIONS, type Step } from './debug-command.js';
import { ExitStatus, exit, statusOfSignal } from './exit.js';
import { showProgress } from './progress.js';
import { sayStatistics } from './supervisor.js';

export function setUp(request: DebugRequest): Setup {
  const { options } = request;
  if (options.cd !== undefined) enterFolder(options.cd);
  const session = new Session({ seed: options.seed, jobs: 1, tracksLanes: true });
  if (options.tty !== undefined) session.settings.streams = [options.tty, options.tty, options.tty];
  process.on('exit', () => session.killNow());
  return { session, options, prepare: (terminal) => prepare(terminal, request) };
}

export async function debug(request: DebugRequest): Promise<number> {
  const { options } = request;
  const setup = setUp(request);
  const { session } = setup;
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGQUIT'] as const)
    process.on(signal, () => exit(statusOfSignal(signal)));
  try {
    const miVersion = MI_VERSIONS[options.interpreter ?? 'console'];
    return await (miVersion ? serveMi(setup, miVersion, options) : converse(setup, options));
  } finally {
    await session.close();
    if (options.stats) sayStatistics(session.inferior.statistics, 0);
  }
}

async function converse({ session, prepare }: Setup, options: DebugOptions): Promise<number> {
  const view = options.web ? await (await import('../web/lane-view.js')).openLaneView(session, options) : undefined;
  const terminal = view?.terminal ?? new Terminal(session, options);
  process.on('SIGINT', () => terminal.interrupt());
  showProgress({
    clients: () => session.inferiors.live.flatMap(({ client }) => client ?? []),
    isRunning: () => session.control.running,
    say: (line) => terminal.out.write(`[${line}]\n`, 'stderr'),
  });
  try {
    await prepare(terminal);
    if (!options.batch) await terminal.interact();
    return statusOf(terminal, Boolean(options.batch));
  } catch (error) {
    if (error instanceof Farewell) return error.status ?? statusOf(terminal, false);
    throw error;
  } finally {
    view?.close();
  }
}

async function serveMi(setup: Setup, version: number, { batch }: DebugOptions): Promise<number> {
  const { Interpreter } = await import('../mi/interpreter.js');
  const interpreter = new Interpreter(setup, version);
  process.on('SIGINT', () => interpreter.interrupt());
  return interpreter.serve(Boolean(batch));
}

async function prepare(terminal: Terminal, { program, args, earlySteps, steps, options }: DebugRequest): Promise<void> {
  const { out, style, session } = terminal;
  const greets = !options.quiet && !options.batch;
  chooseChecks(session, options);
  for (const { kind, text } of [...earlySteps, ...steps]) if (kind === 'file') terminal.scriptPaths.add(text);
  if (greets) out.line('wavebreak: GDB\'s commands, on a virtual GPU. For a list, type "help".');
  const core = options.core === undefined ? undefined : readCore(options.core);
  if ((program === undefined && !core) || earlySteps.length > 0) await session.openHost();
  await runSteps(terminal, earlySteps);
  if (options.pid !== undefined) await attachTo(terminal, options.pid);
  else if (program !== undefined) {
    if (greets) out.line(`Reading symbols from ${style.file(program)}...`);
    // A core is whole without its program, which may well be missing here.
    await (core ? terminal.guarded(() => loadProgram(terminal, program)) : loadProgram(terminal, program));
  }
  if (core) await loadCore(terminal, core);
  if (args.length > 0) session.settings.args = args.map(shellQuote).join(' ');
  await runSteps(terminal, steps);
}

function chooseChecks({ settings }: Session, { finding, kinds }: DebugRequest['options']): void {
  if (kinds !== undefined) settings.checkKinds = parseKinds(kinds) && kinds;
  if (finding !== undefined) Object.assign(settings, { check: true, checkFrom: parseDiagnosticId(finding) });
}

/** Commands that follow each other make one script, so the body of `commands` can be given with more `-ex`. */
async function runSteps(terminal: Terminal, steps: readonly Step[]): Promise<void> {
  const lines: string[] = [];
  for (const { kind, text } of steps) {
    if (kind === 'command') {
      lines.push(...text.split('\n'));
      continue;
    }
    await terminal.runEach(lines.splice(0));
    await terminal.topLevel(() => sourceFile(terminal, text));
  }
  await terminal.runEach(lines);
}

/** The program's own, if it ended badly. Otherwise, as in GDB, 1 if the last command of a batch failed. */
function statusOf({ session, lastCommandFailed, timedOut }: Terminal, batch: boolean): number {
  if (timedOut) return ExitStatus.timedOut;
  const { code, signal } = session.lastExit ?? {};
  if (signal) return statusOfSignal(signal as NodeJS.Signals);
  return code || Number(batch && lastCommandFailed);
}
