/** One expression in each lane of some waves, as text and as a number. */

import { UserError } from '../../common/user-error.js';
import type { Frame } from '../../source/frames/model.js';
import { valueText } from '../../source/values/format.js';
import { plainType } from '../../source/values/hip-types.js';
import type { Store, Value } from '../../source/values/model.js';
import { asSmallFloats } from '../../source/values/small-floats.js';
import { isArithmetic } from '../../source/values/types.js';
import { bytesOf, fetched, numberOf } from '../../source/values/value.js';
import type { Context } from '../context.js';
import type { Prepared } from '../expressions/model.js';
import type { WaveThread } from '../threads.js';
import { focusOn } from '../threads.js';
import { inspectionErrors } from './errors.js';
import { passiveValue, preparePassive } from './passive.js';

export interface LaneCell {
  readonly thread: WaveThread;
  readonly lane: number;
  /** The value, or why there is none. */
  readonly text: string;
  readonly hasValue: boolean;
  readonly number?: number;
  /** Set if the lane is not at the place of the frame in focus. Its value is the one that it has where it is. */
  readonly elsewhere?: Frame;
}

/** Each lane is read in its own call of the function in focus. */
export async function laneTable(
  context: Context,
  expression: string,
  waves: readonly WaveThread[],
): Promise<LaneCell[]> {
  const focus = context.focusedFrame();
  if (!focus) throw inspectionErrors.needsWave();
  const byPlace = new Map<string, Prepared>([[placeOf(focus), await preparePassive(context, expression)]]);

  const cellOf = async (thread: WaveThread, lane: number): Promise<LaneCell> => {
    const inWave = context.at(focusOn(thread));
    const lacking = (text: string): LaneCell => ({ thread, lane, text, hasValue: false });
    if (thread.state !== 'stopped') return lacking('The wave is running.');
    const frames = thread.frames(lane, !context.settings.laneDivergence);
    const frame = frames.find((each) => each.depth === focus.depth && each.function === focus.function);
    if (!frame) return lacking('The lane is not in this function.');
    const isElsewhere = placeOf(frame) !== placeOf(focus);
    const { entry = 0, bodyStart = 0 } = frame.function ?? {};
    if (isElsewhere && frame.pc >= entry && frame.pc < bodyStart) return lacking('The lane has not got this far.');
    try {
      const prepared = byPlace.get(placeOf(frame)) ?? (await preparePassive(inWave, expression, frame));
      byPlace.set(placeOf(frame), prepared);
      const environment = { ...inWave.evaluator.environment(frame), hostNames: prepared.environment.hostNames };
      const { store, settings } = environment;
      const value = fetched(store, passiveValue({ root: prepared.root, environment }));
      const text = valueText(store, value, { ...settings, printPretty: false, printArray: false });
      if (!value.contents || text === '<optimized out>') return lacking(text);
      const number = value.contents.missing?.some(Boolean) ? undefined : numberIn(store, value);
      return { thread, lane, text, hasValue: true, number, elsewhere: isElsewhere ? frame : undefined };
    } catch (error) {
      if (error instanceof UserError) return lacking(error.message);
      throw error;
    }
  };

  const cells: LaneCell[] = [];
  for (const thread of waves) {
    for (let lane = 0; lane < thread.wave.usedLanes; lane++) cells.push(await cellOf(thread, lane));
  }
  return cells;
}

function numberIn(store: Store, value: Value): number | undefined {
  const floats = asSmallFloats(value.type);
  if (floats) return floats.count === 1 ? floats.at(bytesOf(store, value), 0) : undefined;
  const type = plainType(value.type);
  return isArithmetic(type) ? numberOf(store, { ...value, type }) : undefined;
}

function placeOf({ pc, parked }: Frame): string {
  return `${pc} ${parked}`;
}
