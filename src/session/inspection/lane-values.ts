/** One expression across a wave. */
import { cached } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { framesOf } from '../../source/frames/index.js';
import type { Frame } from '../../source/frames/model.js';
import { printedText } from '../../source/values/format.js';
import type { FormatLetter } from '../../source/values/model.js';
import type { Context } from '../context.js';
import { inspectionErrors } from './errors.js';

export interface LaneValue {
  /** Rising. */
  readonly lanes: readonly number[];
  /** Undefined for lanes that are switched off. */
  readonly text?: string;
}

/**
 * The lanes that hold a work-item, grouped by what the expression gives in the frame in focus. A lane that is switched
 * off has no value, unless `includesInactive` asks for the one at the place where it waits.
 */
export async function laneValues(
  context: Context,
  expression: string,
  letter: FormatLetter | undefined,
  includesInactive: boolean,
): Promise<LaneValue[]> {
  const { evaluator, symbols } = context;
  const focus = context.focusedFrame();
  if (!focus) throw inspectionErrors.needsWave();
  const { wave } = focus;
  const inFocus = await evaluator.prepare(expression);
  const errors = new Set<string>();
  let hasValue = false;

  const textIn = async (frame: Frame): Promise<string> => {
    const environment = { ...evaluator.environment(frame), hostNames: inFocus.environment.hostNames };
    try {
      const prepared =
        frame.pc === focus.pc ? { root: inFocus.root, environment } : await evaluator.prepare(expression, frame);
      const text = printedText(environment.store, await evaluator.run(prepared), environment.settings, letter);
      hasValue = true;
      return text;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      errors.add(error.message);
      return `<error: ${error.message}>`;
    }
  };

  const groups = new Map<string | undefined, number[]>();
  const { exec } = wave;
  for (let lane = 0; lane < wave.usedLanes; lane++) {
    let text: string | undefined;
    if (includesInactive || (exec >> BigInt(lane)) & 1n) {
      const frames = framesOf(symbols, wave, lane, { followWave: !context.settings.laneDivergence });
      const frame = frames.find((each) => each.depth === focus.depth && each.function === focus.function);
      text = frame ? await textIn(frame) : '<not in this frame>';
    }
    cached(groups, text, () => []).push(lane);
  }
  // The same error in every lane is a mistake in the expression.
  if (!hasValue && errors.size === 1) throw new UserError([...errors][0]);
  return [...groups].map(([text, lanes]) => ({ lanes, text }));
}
