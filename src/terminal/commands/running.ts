import { breakpointsOf } from '../../session/breakpoints/table.js';
import type { Move } from '../../session/control/moves.js';
import { errors as coreErrors } from '../../session/cores/errors.js';
import { errors as sessionErrors } from '../../session/errors.js';
import { numberOf, takeFlags } from '../arguments.js';
import { completeLocation } from '../completion.js';
import { errors } from '../errors.js';
import { reloadIfChanged } from '../loading.js';
import { numberedFrameText } from '../present/frames.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { announceBreakpoint, ignoreText } from './breakpoints.js';
import { killInferior } from './inferiors.js';

function splitBackground(argument: string): [string, boolean] {
  return /(^|[^&>])&$/.test(argument) ? [argument.slice(0, -1).trim(), true] : [argument, false];
}

/** A handler that turns its argument into a move, and may end in `&`. */
export function moving(moveOf: (terminal: Terminal, argument: string) => Move | Promise<Move>): TerminalCommand['run'] {
  return async (terminal, whole) => {
    const [argument, background] = splitBackground(whole);
    const reverse = terminal.session.settings.execDirection === 'reverse';
    const move = { reverse, ...(await moveOf(terminal, argument)) };
    if ('count' in move && move.count < 1) return;
    await terminal.resume(() => terminal.session.control.resume(move, () => introduce(terminal, move)), background);
  };
}

function introduce(terminal: Terminal, { kind, ...move }: Move): void {
  const { session, out } = terminal;
  if (kind === 'continue') out.line('Continuing.');
  const thread = session.focus?.thread;
  if (thread?.kind !== 'wave' || thread.state === 'exited' || kind === 'continue') return;
  const frame = session.focusedFrame();
  if (kind === 'finish' && frame) {
    out.line(`${move.reverse ? 'Run back to call of' : 'Run till exit from'} ${numberedFrameText(terminal, frame)}`);
  }
  if ('signal' in move) out.line(`Continuing with ${move.signal === '0' ? 'no signal' : `signal ${move.signal}`}.`);
  if ((kind === 'step' || kind === 'next') && frame?.function && !frame.function.type && !frame.position) {
    out.line(`Single stepping until exit from function ${frame.function.name},\nwhich has no line number information.`);
  }
}

function counted(kind: 'step' | 'next' | 'stepi' | 'nexti'): TerminalCommand['run'] {
  return moving(async (terminal, argument) => ({ kind, count: await numberOf(terminal, argument, 1) }));
}

function located(kind: 'until' | 'advance' | 'jump'): TerminalCommand['run'] {
  return moving((_, location) => {
    if (!location && kind !== 'until') throw errors.argumentRequired('a location');
    return { kind, location };
  });
}

export async function continueMove(terminal: Terminal, argument: string): Promise<Move> {
  const { session, out } = terminal;
  const { flags, rest } = takeFlags(argument, ['-a']);
  if (rest) {
    const count = await numberOf(terminal, rest);
    const stoppedAt = session.lastStop ? breakpointsOf(session.lastStop.reason) : [];
    if (stoppedAt.length === 0) out.line('Not stopped at any breakpoint; argument ignored.');
    for (const breakpoint of stoppedAt) {
      await session.breakpoints.setIgnoreCount(breakpoint, count - 1);
      out.write(`${ignoreText(breakpoint.number, count - 1)}  `);
    }
  }
  return { kind: 'continue', all: flags.has('-a') };
}

async function run(terminal: Terminal, whole: string, stopsAtStart = false): Promise<void> {
  const { session, out } = terminal;
  const { settings } = session;
  const [args, background] = splitBackground(whole);
  if (args && session.program?.kind === 'kernel') throw sessionErrors.kernelTakesNoArguments();
  const question = 'The program being debugged has been started already.\nStart it from the beginning?';
  const { live, core } = session.inferior;
  if (core && !session.program) throw coreErrors.nothingToRun();
  if (live && !core && !(await terminal.confirm(question))) throw errors.notConfirmed();
  await session.inferior.kill();
  await reloadIfChanged(terminal);
  const { program } = session;
  if (!program) throw sessionErrors.noProgram();
  if (args) settings.args = args;
  if (stopsAtStart) {
    const location = program.kind === 'kernel' ? program.launch.kernel.name : 'main';
    announceBreakpoint(terminal, await session.breakpoints.create({ location, temporary: true }));
  }
  const name = program.kind === 'kernel' ? program.launch.kernel.name : program.executable;
  out.line(
    `Starting ${program.kind === 'kernel' ? 'kernel' : 'program'}: ${terminal.style.file(name)} ${settings.args}`.trimEnd(),
  );
  await terminal.resume(() => session.run(), background);
}

const FOLLOWS_LANE =
  'On a wave it follows the lane in focus: it runs on through code where that lane is off, and first waits for the ' +
  'lane if it is off already. The whole wave moves.';

export const RUNNING_COMMANDS: readonly TerminalCommand[] = [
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
    run: (terminal, argument) => run(terminal, argument),
  },
  {
    name: 'start',
    category: 'running',
    usage: '[ARGUMENTS] [&]',
    summary: 'Start the program and stop in main, or at the start of a lone kernel.',
    repeat: false,
    run: (terminal, argument) => run(terminal, argument, true),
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
    run: moving(continueMove),
  },
  {
    name: 'next',
    aliases: ['n'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run to the next source line, over any calls.',
    details: FOLLOWS_LANE,
    run: counted('next'),
  },
  {
    name: 'step',
    aliases: ['s'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run to the next source line, into any calls.',
    details: `${FOLLOWS_LANE} It passes over HIP's own headers; see "set step-into-headers".`,
    run: counted('step'),
  },
  {
    name: 'stepi',
    aliases: ['si'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run one instruction, whichever lanes are on.',
    run: counted('stepi'),
  },
  {
    name: 'nexti',
    aliases: ['ni'],
    category: 'running',
    usage: '[N] [&]',
    summary: 'Run one instruction, or a whole call.',
    run: counted('nexti'),
  },
  {
    name: 'finish',
    aliases: ['fin'],
    category: 'running',
    usage: '[&]',
    summary: 'Run until the frame in focus returns, and show the value.',
    details: FOLLOWS_LANE,
    run: moving((_, argument) => {
      if (argument) throw errors.junk(argument);
      return { kind: 'finish' };
    }),
  },
  {
    name: 'until',
    aliases: ['u'],
    category: 'running',
    usage: '[LOCATION] [&]',
    summary: 'Run to a later line, as out of a loop, or to a location in this frame.',
    details: 'It also stops if the frame returns.',
    run: located('until'),
    complete: completeLocation,
  },
  {
    name: 'advance',
    category: 'running',
    usage: 'LOCATION [&]',
    summary: 'Run to a location, in any frame, or until this frame returns.',
    run: located('advance'),
    complete: completeLocation,
  },
  {
    name: 'jump',
    aliases: ['j'],
    category: 'running',
    usage: 'LOCATION [&]',
    summary: 'Resume a host thread at another place.',
    repeat: false,
    run: located('jump'),
    complete: completeLocation,
  },
  {
    name: 'signal',
    category: 'running',
    usage: 'SIGNAL | 0 [&]',
    summary: 'Resume with a signal, or with 0 withhold the one that the thread stopped for.',
    details: 'A wave whose fault is withheld tries the instruction again, so mend the cause first.',
    repeat: false,
    run: moving((_, signal) => {
      if (!signal) throw errors.argumentRequired('signal number');
      return { kind: 'signal', signal };
    }),
  },
  {
    name: 'interrupt',
    category: 'running',
    usage: '[-a]',
    summary: 'Stop a program that runs in the background.',
    details: 'In non-stop mode it stops the thread in focus, or with -a every thread.',
    repeat: false,
    async run({ session }, argument): Promise<void> {
      const { flags, rest } = takeFlags(argument, ['-a']);
      if (rest) throw errors.junk(rest);
      if (session.inferiors.live.length === 0) throw sessionErrors.notRunning();
      await session.control.interrupt({ all: flags.has('-a') });
    },
  },
  {
    name: 'kill',
    aliases: ['k'],
    category: 'running',
    summary: 'End the program.',
    repeat: false,
    async run(terminal, argument): Promise<void> {
      const { inferior } = terminal.session;
      if (argument) throw errors.junk(argument);
      if (!inferior.live || inferior.core) throw sessionErrors.notRunning();
      if (!(await terminal.confirm('Kill the program being debugged?'))) throw errors.notConfirmed();
      await killInferior(terminal, inferior);
    },
  },
];
