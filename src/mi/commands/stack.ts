import type { Variable, WaveFrame } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, type PrintValues, printValuesOf } from '../input.js';
import type { Field, Fields } from '../output.js';
import { frameFields } from '../records/frames.js';

interface Stack {
  readonly frames: readonly WaveFrame[];
  readonly selected: WaveFrame;
}

const IGNORED_OPTIONS = ['--no-frame-filters', '--skip-unavailable'];

/** A host thread's stack is gdb's. */
function onEitherSide(onWave: (stack: Stack, words: readonly string[]) => Fields): Handler {
  return (mi, request, view) => {
    if (!view.focus.thread) throw errors.noRegisters();
    const frames = view.waveFrames();
    if (!frames) return forward(mi, request, view);
    const words = request.words.filter((word) => !IGNORED_OPTIONS.includes(word));
    return onWave({ frames, selected: frames[view.focus.frame] ?? frames[frames.length - 1] }, words);
  };
}

function framesIn({ frames }: Stack, range: readonly string[], usage: string): readonly WaveFrame[] {
  if (range.length === 0) return frames;
  if (range.length !== 2) throw errors.usage(usage);
  const [low, high] = range.map(integerOf);
  if (low >= frames.length) throw errors.misuse('Not enough frames in stack.');
  return frames.slice(Math.max(low, 0), high < 0 ? undefined : high + 1);
}

function variableFields(variables: readonly Variable[], values: PrintValues, arg?: 1): Fields[] {
  return variables.map((variable) => {
    const { name, type, isSimple } = variable;
    const hasValue = values === 'all' || (values === 'simple' && isSimple);
    return { name, arg, type: values === 'simple' ? type : undefined, value: hasValue ? variable.value : undefined };
  });
}

/** With no values, the two older commands list bare names. */
function plain(variables: Fields[], values: PrintValues): Field[] {
  return values === 'none' ? variables.map(({ name }) => String(name)) : variables;
}

function onlyPrintValues(words: readonly string[]): PrintValues {
  if (words.length !== 1) throw errors.usage('[--no-frame-filters] [--skip-unavailable] PRINT_VALUES');
  return printValuesOf(words[0]);
}

export const STACK_COMMANDS: Commands = {
  'stack-info-frame': onEitherSide(({ selected }) => ({ frame: frameFields(selected, false) })),

  'stack-info-depth': onEitherSide(({ frames }, [limit]) => {
    const most = limit === undefined ? -1 : integerOf(limit);
    return { depth: most < 0 ? frames.length : Math.min(frames.length, most) };
  }),

  'stack-list-frames': onEitherSide((stack, words) => {
    const frames = framesIn(stack, words, '[--no-frame-filters] [FRAME_LOW FRAME_HIGH]');
    return { stack: frames.map((frame) => frameFields(frame, false)) };
  }),

  'stack-list-arguments': onEitherSide((stack, [word, ...range]) => {
    const usage = '[--no-frame-filters] [--skip-unavailable] PRINT_VALUES [FRAME_LOW FRAME_HIGH]';
    if (word === undefined) throw errors.usage(usage);
    const values = printValuesOf(word);
    const argumentsIn = (frame: WaveFrame): Fields => ({
      level: frame.level,
      args: plain(variableFields(frame.parameters(), values), values),
    });
    return { 'stack-args': framesIn(stack, range, usage).map(argumentsIn) };
  }),

  'stack-list-locals': onEitherSide(({ selected }, words) => {
    const values = onlyPrintValues(words);
    return { locals: plain(variableFields(selected.locals(), values), values) };
  }),

  'stack-list-variables': onEitherSide(({ selected }, words) => {
    const values = onlyPrintValues(words);
    return {
      variables: [...variableFields(selected.parameters(), values, 1), ...variableFields(selected.locals(), values)],
    };
  }),

  'stack-select-frame': async ({ service }, { words }, view) => {
    const { thread } = view.focus;
    if (words.length !== 1) throw errors.usage('FRAME_SPEC');
    if (!thread) throw errors.noRegisters();
    const level = integerOf(words[0]);
    const frames = view.waveFrames();
    if (frames && !frames[level]) throw sessionErrors.noFrameAtLevel(level);
    if (!frames) await view.requireHost().mi('-stack-select-frame', String(level));
    service.select(thread.focus(level));
  },
};
