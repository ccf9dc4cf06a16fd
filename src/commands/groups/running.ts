import { hex } from '../../common/hex.js';
import type { Resume, RunObserver, RunRequest } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { numberOf, takeFlags } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { completeLocation } from '../completion.js';
import { completeExpression } from '../data/completion.js';
import { errors } from '../errors.js';
import { numberedFrameText, showFrame } from '../present/frames.js';
import { announceBreakpoint, ignoreText } from './breakpoints.js';
import { killInferior } from './inferiors.js';

function splitBackground(argument: string): [string, boolean] {
  return /(^|[^&>])&$/.test(argument) ? [argument.slice(0, -1).trim(), true] : [argument, false];
}

/** Turns a command's argument into a request. Undefined if there is nothing to do, as for `next 0`. */
export type ResumeParser = (
  interpreter: Interpreter,
  argument: string,
) => Resume | undefined | Promise<Resume | undefined>;

/** The argument of such a command may end in `&`. */
export function resuming(parse: ResumeParser): Command['run'] {
  return async (interpreter, whole) => {
    const [argument, background] = splitBackground(whole);
    const request = await parse(interpreter, argument);
    if (request) await resume(interpreter, request, background);
  };
}

export function resume(interpreter: Interpreter, request: Resume, background = false): Promise<void> {
  return interpreter.follow(
    () => interpreter.service.resume(request, () => introduce(interpreter, request)),
    background,
  );
}

/** Prints what GDB says before it lets the program go. */
function introduce(interpreter: Interpreter, request: Resume): void {
  const { service, out } = interpreter;
  const { thread } = service.selection;
  const { step, reverse = service.settings.execDirection === 'reverse' } = request;
  const signal = request.step ? undefined : request.signal;
  if (!step && signal === undefined) out.line('Continuing.');
  const namesFrame = signal || step === 'line' || step === 'out' || step === 'jump';
  const frame = namesFrame && thread?.state !== 'exited' ? interpreter.here.waveFrame() : undefined;
  if (!frame) return;
  if (step === 'out')
    out.line(`${reverse ? 'Run back to call of' : 'Run till exit from'} ${numberedFrameText(interpreter, frame)}`);
  if (step === 'jump') out.line(`Continuing at ${hex(interpreter.here.waveFrames()?.[0].pc ?? frame.pc)}.`);
  if (signal) out.line(`Continuing with ${signal === '0' ? 'no signal' : `signal ${signal}`}.`);
  if (step === 'line' && !frame.position && frame.function && !frame.hasDebugInfo) {
    out.line(`Single stepping until exit from function ${frame.function},\nwhich has no line number information.`);
  }
}

function counted(step: 'line' | 'instruction', into: boolean): ResumeParser {
  return async (interpreter, argument) => {
    const count = await numberOf(interpreter, argument, 1);
    return count < 1 ? undefined : { step, into, count };
  };
}

export const STEPS = {
  next: counted('line', false),
  step: counted('line', true),
  nexti: counted('instruction', false),
  stepi: counted('instruction', true),
};

export function located(step: 'until' | 'advance'): ResumeParser {
  return (_, location) => {
    if (!location && step !== 'until') throw errors.argumentRequired('a location');
    return { step, location };
  };
}

export const parseJump: ResumeParser = async (interpreter, location) => {
  if (!location) throw errors.argumentRequired('starting address');
  const { leaves, crossesDivergence, spoilsRegisters } = (await interpreter.here.jumpTarget(location)) ?? {};
  const place = /^\d+$/.test(location) ? `Line ${location}` : location;
  const doubt = [
    leaves && `${place} is not in \`${leaves}'.`,
    crossesDivergence && `${place} lies past a branch that switches lanes on or off, which a jump does not do.`,
    spoilsRegisters && `${place} relies on registers that the code in between sets.`,
  ].find(Boolean);
  if (doubt && !interpreter.asks) interpreter.out.warning(doubt);
  if (doubt && !(await interpreter.confirm(`${doubt}  Jump anyway?`))) throw errors.notConfirmed();
  return { step: 'jump', location };
};

async function forceReturn(interpreter: Interpreter, expression: string): Promise<void> {
  const { here, service } = interpreter;
  const { thread, frame } = here.focus;
  if (!thread) throw sessionErrors.noStack();
  const onWave = await here.prepareReturn(expression);
  const callee = onWave ? onWave.callee : (await thread.stack(frame, frame + 1))[0]?.function;
  if (!(await interpreter.confirm(`Make ${callee ?? 'selected stack frame'} return now?`))) throw errors.notConfirmed();
  if (onWave) onWave.perform();
  else await here.requireHost().console(`return ${expression}`);
  service.select(thread.focus());
  await showFrame(interpreter);
}

export const parseFinish: ResumeParser = (_, argument) => {
  if (argument) throw errors.junk(argument);
  return { step: 'out' };
};

export const parseContinue: ResumeParser = async (interpreter, argument) => {
  const { service, out } = interpreter;
  const { flags, rest } = takeFlags(argument, ['-a']);
  if (rest) {
    const count = await numberOf(interpreter, rest);
    const stoppedAt = service.lastStop?.breakpoints ?? [];
    if (stoppedAt.length === 0) out.line('Not stopped at any breakpoint; argument ignored.');
    for (const { number } of stoppedAt) {
      await service.breakpoints.setIgnoreCount(number, count - 1);
      out.write(`${ignoreText(number, count - 1)}  `);
    }
  }
  return { all: flags.has('-a') ? 'session' : undefined };
};

/** Prints what GDB says while it starts a program. */
function narrateRun(interpreter: Interpreter): RunObserver {
  const { service, out, style } = interpreter;
  return {
    async willKill(): Promise<void> {
      const question = 'The program being debugged has been started already.\nStart it from the beginning?';
      if (!(await interpreter.confirm(question))) throw errors.notConfirmed();
    },
    reloading: (path) => out.line(`\`${path}' has changed; re-reading symbols.`),
    breakpointSet: (breakpoint) => announceBreakpoint(interpreter, breakpoint),
    starting(kind, name): void {
      const { args } = service.selection.inferior.settings;
      out.line(`Starting ${kind === 'kernel' ? 'kernel' : 'program'}: ${style.file(name)} ${args}`.trimEnd());
    },
  };
}

export function run(interpreter: Interpreter, whole = '', stopsAt?: RunRequest['stopsAt']): Promise<void> {
  const { programs, selection } = interpreter.service;
  const [args, background] = splitBackground(whole);
  return interpreter.follow(
    () => programs.run(selection.inferior, { args, stopsAt }, narrateRun(interpreter)),
    background,
  );
}

const FOLLOWS_LANE =
  'On a wave it follows the lane in focus: it runs on through code where that lane is off, and first waits for the ' +
  'lane if it is off already. The whole wave moves.';

export const RUNNING_COMMANDS: readonly Command[] = [
  {
    name: 'run',
    aliases: ['r'],
    category: 'running',
    usage: '[ARGUMENTS] [&]',
    summary: 'Start the program, from the beginning if it runs already.',
    details:
      'A shell reads the arguments, so they may hold redirections. They are kept for the next run. With "&", here and ' +
      'in every command that resumes, the prompt comes back while the program runs.',
    repeat: false,
    run,
  },
  {
    name: 'start',
    category: 'running',
    usage: '[ARGUMENTS] [&]',
    summary: 'Start the program and stop in main, or at the start of a lone kernel.',
    repeat: false,
    run: (interpreter, argument) => run(interpreter, argument, 'main'),
  },
  {
    name: 'starti',
    category: 'running',
    usage: '[ARGUMENTS] [&]',
    summary: 'Start the program and stop at its first instruction, or at that of a lone kernel.',
    repeat: false,
    run: (interpreter, argument) => run(interpreter, argument, 'first-instruction'),
  },
  {
    name: 'continue',
    aliases: ['c', 'fg', 'cont'],
    category: 'running',
    usage: '[-a] [N] [&]',
    summary: 'Resume the program.',
    details:
      'N passes the present breakpoint N-1 more times. In non-stop mode only the thread in focus resumes, or with -a ' +
      'every thread. A wave that stopped for a fault now has it delivered, and the HIP runtime aborts the program.',
    run: resuming(parseContinue),
  },
  {
    name: 'next',
    aliases: ['n'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run to the next source line, over any calls.',
    details: FOLLOWS_LANE,
    run: resuming(STEPS.next),
  },
  {
    name: 'step',
    aliases: ['s'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run to the next source line, into any calls.',
    details: `${FOLLOWS_LANE} It passes through library headers to your own code; see "set step-into-headers".`,
    run: resuming(STEPS.step),
  },
  {
    name: 'stepi',
    aliases: ['si'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run one instruction, whichever lanes are on.',
    run: resuming(STEPS.stepi),
  },
  {
    name: 'nexti',
    aliases: ['ni'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run one instruction, or a whole call.',
    run: resuming(STEPS.nexti),
  },
  {
    name: 'finish',
    aliases: ['fin'],
    category: 'running',
    usage: '[&]',
    summary: 'Run until the frame in focus returns, and show the value.',
    details: FOLLOWS_LANE,
    run: resuming(parseFinish),
  },
  {
    name: 'until',
    aliases: ['u'],
    category: 'running',
    usage: '[LOCATION] [&]',
    summary: 'Run to a later line, as out of a loop, or to a location in this frame.',
    details: 'It also stops if the frame returns.',
    run: resuming(located('until')),
    complete: completeLocation,
  },
  {
    name: 'advance',
    category: 'running',
    usage: 'LOCATION [&]',
    summary: 'Run to a location, in any frame, or until this frame returns.',
    run: resuming(located('advance')),
    complete: completeLocation,
  },
  {
    name: 'jump',
    aliases: ['j'],
    category: 'running',
    usage: 'LOCATION [&]',
    summary: 'Resume at another place.',
    details:
      'The whole wave moves, and its lanes stay on or off as they are. So it asks before a jump into or out of a branch ' +
      'that lanes may take differently. A breakpoint at the place is hit at once.',
    repeat: false,
    run: resuming(parseJump),
    complete: completeLocation,
  },
  {
    name: 'return',
    category: 'running',
    usage: '[EXPRESSION]',
    summary: 'End the frame in focus without running the rest of it, and give its caller a value.',
    details:
      'Every lane that made the call returns, also one that waits inside it. The expression is evaluated in each.',
    repeat: false,
    run: forceReturn,
    complete: completeExpression,
  },
  {
    name: 'signal',
    category: 'running',
    usage: 'SIGNAL | 0 [&]',
    summary: 'Resume with a signal, or with 0 withhold the one that the thread stopped for.',
    details: 'A wave whose fault is withheld tries the instruction again, so mend the cause first.',
    repeat: false,
    run: resuming((_, signal) => {
      if (!signal) throw errors.argumentRequired('signal number');
      return { signal };
    }),
  },
  {
    name: 'interrupt',
    category: 'running',
    usage: '[-a]',
    summary: 'Stop a program that runs in the background.',
    details: 'In non-stop mode it stops the thread in focus, or with -a every thread.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const { service } = interpreter;
      const { flags, rest } = takeFlags(argument, ['-a']);
      if (rest) throw errors.junk(rest);
      interpreter.reportAfterPrompt();
      await service.interrupt({ all: flags.has('-a') ? 'session' : undefined });
    },
  },
  {
    name: 'kill',
    aliases: ['k'],
    category: 'running',
    summary: 'End the program.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const { inferior } = interpreter.service.selection;
      if (argument) throw errors.junk(argument);
      if (!inferior.live || inferior.corePath) throw sessionErrors.notRunning();
      if (!(await interpreter.confirm('Kill the program being debugged?'))) throw errors.notConfirmed();
      await killInferior(interpreter, inferior);
    },
  },
];
