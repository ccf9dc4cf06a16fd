import { hex } from '../../common/hex.js';
import type { Thread, WaveFrame } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { numberOf, splitWord, takeFlags } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { launchText, noteHostSource, numberedFrameText, showFrame, styleHostText } from '../present/frames.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';

interface Stack {
  readonly thread: Thread;
  readonly frames: WaveFrame[];
  readonly level: number;
}

type StackHandler = (interpreter: Interpreter, argument: string, stack: Stack) => Promise<void> | void;

/** A host thread's stack is gdb's. */
function onEitherSide(name: string, onWave: StackHandler): Pick<Command, 'name' | 'category' | 'run'> {
  const run = async (interpreter: Interpreter, argument: string): Promise<void> => {
    const { here, out } = interpreter;
    const { thread, frame: level } = here.focus;
    if (!thread) throw sessionErrors.noStack();
    const frames = here.waveFrames();
    if (frames) return onWave(interpreter, argument, { thread, frames, level });
    const { text, failure } = await out.capture(() => interpreter.forward(`${name} ${argument}`));
    out.write(styleHostText(interpreter, text));
    if (failure) throw failure;
    if (/^(up|down|frame)$/.test(name)) await noteHostSource(interpreter);
  };
  return { name, category: 'stack', run };
}

async function backtrace(interpreter: Interpreter, argument: string, { frames }: Stack): Promise<void> {
  const { out, style } = interpreter;
  const words = argument.split(/\s+/).filter((word) => !/^-?(past-main|past-entry|no-filters|hide)$/.test(word));
  const rest = words.filter((word) => !/^-?full$/.test(word));
  const count = await numberOf(interpreter, rest.join(' '), frames.length);
  for (const frame of count < 0 ? frames.slice(count) : frames.slice(0, count)) {
    out.line(numberedFrameText(interpreter, frame));
    if (rest.length === words.length) continue;
    const locals = frame.locals().map(({ name, value }) => `        ${style.variable(name)} = ${value}`);
    out.line(locals.join('\n') || 'No locals.');
  }
  if (count >= 0 && count < frames.length) out.line('(More stack frames follow...)');
  else out.write(launchText(interpreter, frames[0]));
}

async function frameNamed(interpreter: Interpreter, argument: string, { frames, level }: Stack): Promise<WaveFrame> {
  const [word, rest] = splitWord(argument);
  if (word === 'function') {
    const frame = frames.find(
      (each) => each.function && [each.function, each.function.split('::').at(-1)].includes(rest),
    );
    if (!frame) throw errors.noFrameFor(rest);
    return frame;
  }
  const wanted = await numberOf(interpreter, word === 'level' ? rest : argument, level);
  if (!frames[wanted]) throw sessionErrors.noFrameAtLevel(wanted);
  return frames[wanted];
}

function selecting(shows: boolean): StackHandler {
  return async (interpreter, argument, stack) => {
    interpreter.service.select(stack.thread.focus((await frameNamed(interpreter, argument, stack)).level));
    if (shows) await showFrame(interpreter);
  };
}

function climbing(direction: 1 | -1): StackHandler {
  return async (interpreter, argument, { thread, frames, level }) => {
    const distance = direction * (await numberOf(interpreter, argument, 1));
    const reached = Math.min(Math.max(level + distance, 0), frames.length - 1);
    if (reached === level && distance !== 0 && !argument)
      throw distance > 0 ? errors.initialFrame() : errors.bottomFrame();
    interpreter.service.select(thread.focus(reached));
    await showFrame(interpreter);
  };
}

/** Selects a frame of the selected thread, on either side, and shows it. `beyond` is the error if there is none. */
export async function goToFrame(
  interpreter: Interpreter,
  level: number,
  beyond = sessionErrors.noFrameAtLevel(level),
): Promise<void> {
  const { service } = interpreter;
  const { thread } = service.selection;
  if (!thread) throw sessionErrors.noStack();
  if (thread.state !== 'stopped')
    throw thread.state === 'running' ? sessionErrors.threadRunning() : sessionErrors.threadExited();
  if (level < 0 || level >= (await thread.depth(level + 1))) throw beyond;
  service.select(thread.focus(level));
  await showFrame(interpreter);
}

async function describeFrame(interpreter: Interpreter, argument: string, stack: Stack): Promise<void> {
  const { out } = interpreter;
  const frame = await frameNamed(interpreter, argument, stack);
  const [inner, outer] = [stack.frames[frame.level - 1], stack.frames[frame.level + 1]];
  const at = ({ base }: WaveFrame): string => `private_wave#${hex(base * (stack.thread.wave?.size ?? 0))}`;
  const locals = `private_lane#${hex(frame.base)}`;
  const where = frame.position ? ` (${frame.position.file.name}:${frame.position.line})` : '';
  const { isInlined } = frame;
  const relations = [
    isInlined ? `inlined into frame ${frame.level + 1}` : outer && `called by frame at ${at(outer)}`,
    inner && `caller of frame at ${at(inner)}`,
  ].filter(Boolean);
  const args = frame.argumentSummaries().map(({ name, value }) => `${name}=${value}`);
  const savedPc = stack.frames.find((each) => each.depth === frame.depth - 1)?.pc;
  out.line(`Stack level ${frame.level}, frame at ${at(frame)}:`);
  out.line(
    ` pc = ${hex(frame.pc)} in ${frame.function ?? '??'}${where}; saved pc = ${savedPc ? hex(savedPc) : '<not saved>'}`,
  );
  if (!outer) out.line(' Outermost frame: outermost');
  if (relations.length > 0) out.line(` ${relations.join(', ')}`);
  out.line(` Arglist at ${locals}, args: ${args.join(', ')}`.trimEnd());
  out.line(` Locals at ${locals}`);
}

async function applyToFrames(interpreter: Interpreter, argument: string, { thread, frames }: Stack): Promise<void> {
  const [which, rest] = splitWord(argument);
  if (!which) throw errors.argumentRequired('a count of frames, or "all"');
  const count = which === 'all' ? frames.length : await numberOf(interpreter, which);
  const { flags, rest: command } = takeFlags(rest, APPLY_FLAGS);
  if (!command) throw errors.needsCommand('frames');
  const chosen = count < 0 ? frames.slice(count) : frames.slice(0, count);
  const targets = chosen.map((frame) => ({
    focus: thread.focus(frame.level),
    heading: () => numberedFrameText(interpreter, frame),
  }));
  await applyTo(interpreter, targets, flags, command);
}

export const STACK_COMMANDS: readonly Command[] = [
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
