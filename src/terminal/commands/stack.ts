import { hex } from '../../common/hex.js';
import { errors as sessionErrors } from '../../session/errors.js';
import type { WaveEntry } from '../../session/thread-list.js';
import type { Frame } from '../../source/frames/model.js';
import { numberOf, splitWord, takeFlags } from '../arguments.js';
import { errors } from '../errors.js';
import { noteHostSource, numberedFrameText, showFrame, styleHostText } from '../present/frames.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';

interface Stack {
  readonly thread: WaveEntry;
  readonly frames: Frame[];
  readonly level: number;
}

type StackHandler = (terminal: Terminal, argument: string, stack: Stack) => Promise<void> | void;

/** A host thread's stack is gdb's. */
function onEitherSide(name: string, onWave: StackHandler): Pick<TerminalCommand, 'name' | 'category' | 'run'> {
  const run = async (terminal: Terminal, argument: string): Promise<void> => {
    const { session, out } = terminal;
    if (!session.focus) throw sessionErrors.noStack();
    const thread = session.focusedWave();
    if (thread)
      return onWave(terminal, argument, { thread, frames: session.framesOf(thread), level: session.focus.frameLevel });
    const { text, failure } = await out.capture(() => terminal.forward(`${name} ${argument}`));
    out.write(styleHostText(terminal, text));
    if (failure) throw failure;
    if (/^(up|down|frame)$/.test(name)) await noteHostSource(terminal);
  };
  return { name, category: 'stack', run };
}

async function backtrace(terminal: Terminal, argument: string, { frames }: Stack): Promise<void> {
  const { session, out, style } = terminal;
  const words = argument.split(/\s+/).filter((word) => !/^-?(past-main|past-entry|no-filters|hide)$/.test(word));
  const rest = words.filter((word) => !/^-?full$/.test(word));
  const count = await numberOf(terminal, rest.join(' '), frames.length);
  for (const frame of count < 0 ? frames.slice(count) : frames.slice(0, count)) {
    out.line(numberedFrameText(terminal, frame));
    if (rest.length === words.length) continue;
    const locals = session.evaluator
      .frameLocals(frame)
      .map(({ name, value }) => `        ${style.variable(name)} = ${value}`);
    out.line(locals.join('\n') || 'No locals.');
  }
  if (count >= 0 && count < frames.length) out.line('(More stack frames follow...)');
}

async function frameNamed(terminal: Terminal, argument: string, { frames, level }: Stack): Promise<Frame> {
  const [word, rest] = splitWord(argument);
  if (word === 'function') {
    const frame = frames.find(
      (each) => each.function && [each.function.name, each.function.name.split('::').at(-1)].includes(rest),
    );
    if (!frame) throw errors.noFrameFor(rest);
    return frame;
  }
  const wanted = await numberOf(terminal, word === 'level' ? rest : argument, level);
  if (!frames[wanted]) throw sessionErrors.noFrameAtLevel(wanted);
  return frames[wanted];
}

function selecting(shows: boolean): StackHandler {
  return async (terminal, argument, stack) => {
    terminal.session.threads.setFocus(stack.thread, (await frameNamed(terminal, argument, stack)).level);
    if (shows) await showFrame(terminal);
  };
}

function climbing(direction: 1 | -1): StackHandler {
  return async (terminal, argument, { thread, frames, level }) => {
    const distance = direction * (await numberOf(terminal, argument, 1));
    const reached = Math.min(Math.max(level + distance, 0), frames.length - 1);
    if (reached === level && distance !== 0 && !argument)
      throw distance > 0 ? errors.initialFrame() : errors.bottomFrame();
    terminal.session.threads.setFocus(thread, reached);
    await showFrame(terminal);
  };
}

async function describeFrame(terminal: Terminal, argument: string, stack: Stack): Promise<void> {
  const { session, out } = terminal;
  const frame = await frameNamed(terminal, argument, stack);
  const [inner, outer] = [stack.frames[frame.level - 1], stack.frames[frame.level + 1]];
  const at = ({ base, wave }: Frame): string => `private_wave#${hex(base * wave.size)}`;
  const locals = `private_lane#${hex(frame.base)}`;
  const where = frame.position ? ` (${frame.position.file.name}:${frame.position.line})` : '';
  const isInlined = frame.function?.isInlined;
  const relations = [
    isInlined ? `inlined into frame ${frame.level + 1}` : outer && `called by frame at ${at(outer)}`,
    inner && `caller of frame at ${at(inner)}`,
  ].filter(Boolean);
  const args = session.evaluator.frameArguments(frame).map(({ name, value }) => `${name}=${value}`);
  const savedPc = stack.frames.find((each) => each.depth === frame.depth - 1)?.pc;
  out.line(`Stack level ${frame.level}, frame at ${at(frame)}:`);
  out.line(
    ` pc = ${hex(frame.pc)} in ${frame.function?.name ?? '??'}${where}; saved pc = ${savedPc ? hex(savedPc) : '<not saved>'}`,
  );
  if (!outer) out.line(' Outermost frame: outermost');
  if (relations.length > 0) out.line(` ${relations.join(', ')}`);
  out.line(` Arglist at ${locals}, args: ${args.join(', ')}`.trimEnd());
  out.line(` Locals at ${locals}`);
}

async function applyToFrames(terminal: Terminal, argument: string, { thread, frames }: Stack): Promise<void> {
  const [which, rest] = splitWord(argument);
  if (!which) throw errors.argumentRequired('a count of frames, or "all"');
  const count = which === 'all' ? frames.length : await numberOf(terminal, which);
  const { flags, rest: command } = takeFlags(rest, APPLY_FLAGS);
  if (!command) throw errors.needsCommand('frames');
  const chosen = count < 0 ? frames.slice(count) : frames.slice(0, count);
  const targets = chosen.map((frame) => ({
    thread,
    frameLevel: frame.level,
    heading: () => numberedFrameText(terminal, frame),
  }));
  await applyTo(terminal, targets, flags, command);
}

export const STACK_COMMANDS: readonly TerminalCommand[] = [
  {
    ...onEitherSide('backtrace', backtrace),
    aliases: ['bt', 'where', 'info stack', 'info s'],
    usage: '[full] [N | -N]',
    summary: 'Show the frames of the thread and lane in focus.',
    details:
      'An inactive lane shows where it waits. "full" adds the locals. N shows the innermost N frames, -N the outermost.',
  },
  {
    ...onEitherSide('frame', selecting(true)),
    aliases: ['f'],
    usage: '[LEVEL | function NAME]',
    summary: 'Move the focus to a frame, and show it.',
  },
  {
    ...onEitherSide('select-frame', selecting(false)),
    usage: 'LEVEL | function NAME',
    summary: 'Move the focus to a frame, silently.',
  },
  { ...onEitherSide('up', climbing(1)), usage: '[N]', summary: 'Move the focus to the caller.' },
  { ...onEitherSide('down', climbing(-1)), aliases: ['dow'], usage: '[N]', summary: 'Move the focus to the callee.' },
  { ...onEitherSide('info frame', describeFrame), aliases: ['info f'], usage: '[LEVEL]', summary: 'Describe a frame.' },
  {
    ...onEitherSide('frame apply', applyToFrames),
    usage: 'all | N | -N [-q] [-c] [-s] COMMAND',
    summary: 'Run a command in each of several frames.',
    details: APPLY_DETAILS,
  },
];
