import { errors as sessionErrors } from '../../session/errors.js';
import type { NamedText } from '../../session/expressions/model.js';
import type { Session } from '../../session/session.js';
import type { Frame, Variable } from '../../source/frames/model.js';
import { plainType } from '../../source/values/hip-types.js';
import { typeName } from '../../source/values/type-names.js';
import { asArray, asRecord } from '../../source/values/types.js';
import { type Commands, forward, type Handler } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, type PrintValues, printValuesOf } from '../input.js';
import type { Field, Fields } from '../output.js';
import { frameFields } from '../records/frames.js';

interface Stack {
  readonly session: Session;
  readonly frames: readonly Frame[];
  readonly selected: Frame;
}

const IGNORED_OPTIONS = ['--no-frame-filters', '--skip-unavailable'];

/** A host thread's stack is gdb's. */
function onEitherSide(onWave: (stack: Stack, words: readonly string[]) => Fields): Handler {
  return (mi, request) => {
    const { session } = mi;
    if (!session.focus) throw errors.noRegisters();
    const [thread, selected] = [session.focusedWave(), session.focusedFrame()];
    if (!thread || !selected) return forward(mi, request);
    const words = request.words.filter((word) => !IGNORED_OPTIONS.includes(word));
    return onWave({ session, frames: session.framesOf(thread), selected }, words);
  };
}

function framesIn({ frames }: Stack, range: readonly string[], usage: string): readonly Frame[] {
  if (range.length === 0) return frames;
  if (range.length !== 2) throw errors.usage(usage);
  const [low, high] = range.map(integerOf);
  if (low >= frames.length) throw errors.misuse('Not enough frames in stack.');
  return frames.slice(Math.max(low, 0), high < 0 ? undefined : high + 1);
}

function variableFields(
  variables: readonly Variable[],
  texts: () => NamedText[],
  values: PrintValues,
  arg?: 1,
): Fields[] {
  const shown = values === 'none' ? [] : texts();
  return variables.map(({ name, type }, index) => {
    const isSimple = !asArray(type) && !asRecord(plainType(type));
    const value = values === 'all' || isSimple ? shown[index]?.value : undefined;
    return { name, arg, type: values === 'simple' ? typeName(type) : undefined, value };
  });
}

function argumentsOf({ evaluator }: Session, frame: Frame, values: PrintValues, arg?: 1): Fields[] {
  return variableFields(frame.scope.parameters(), () => evaluator.frameParameters(frame), values, arg);
}

function localsOf({ evaluator }: Session, frame: Frame, values: PrintValues): Fields[] {
  return variableFields(frame.scope.locals(), () => evaluator.frameLocals(frame), values);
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
  'stack-info-frame': onEitherSide(({ session, selected }) => ({ frame: frameFields(session, selected, false) })),

  'stack-info-depth': onEitherSide(({ frames }, [limit]) => {
    const most = limit === undefined ? -1 : integerOf(limit);
    return { depth: most < 0 ? frames.length : Math.min(frames.length, most) };
  }),

  'stack-list-frames': onEitherSide((stack, words) => {
    const frames = framesIn(stack, words, '[--no-frame-filters] [FRAME_LOW FRAME_HIGH]');
    return { stack: frames.map((frame) => frameFields(stack.session, frame, false)) };
  }),

  'stack-list-arguments': onEitherSide((stack, [word, ...range]) => {
    const usage = '[--no-frame-filters] [--skip-unavailable] PRINT_VALUES [FRAME_LOW FRAME_HIGH]';
    if (word === undefined) throw errors.usage(usage);
    const values = printValuesOf(word);
    const argumentsIn = (frame: Frame): Fields => ({
      level: frame.level,
      args: plain(argumentsOf(stack.session, frame, values), values),
    });
    return { 'stack-args': framesIn(stack, range, usage).map(argumentsIn) };
  }),

  'stack-list-locals': onEitherSide(({ session, selected }, words) => {
    const values = onlyPrintValues(words);
    return { locals: plain(localsOf(session, selected, values), values) };
  }),

  'stack-list-variables': onEitherSide(({ session, selected }, words) => {
    const values = onlyPrintValues(words);
    return { variables: [...argumentsOf(session, selected, values, 1), ...localsOf(session, selected, values)] };
  }),

  'stack-select-frame': async ({ session }, { words }) => {
    if (words.length !== 1) throw errors.usage('FRAME_SPEC');
    if (!session.focus) throw errors.noRegisters();
    const level = integerOf(words[0]);
    const wave = session.focusedWave();
    if (wave && !session.framesOf(wave)[level]) throw sessionErrors.noFrameAtLevel(level);
    if (!wave) await session.requireHost().mi('-stack-select-frame', String(level));
    session.threads.setFocus(session.focus.thread, level);
  },
};
