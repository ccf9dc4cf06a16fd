/** The answers for the page's view of values. */

import type { Dispatch } from '../gpu/contract.js';
import { typeOf } from '../session/expressions/evaluate.js';
import type { Prepared } from '../session/expressions/model.js';
import { type LaneCell, laneTable } from '../session/inspection/lane-table.js';
import { NoElements, type NumberArray, numberArrayOf } from '../session/inspection/number-array.js';
import { passiveValue, preparePassive } from '../session/inspection/passive.js';
import { nextOutlier, survey } from '../session/inspection/survey.js';
import type { Session } from '../session/session.js';
import { valueText } from '../source/values/format.js';
import { addressText } from '../source/values/pointers.js';
import { typeName } from '../source/values/type-names.js';
import { asArray, asPointer, asReference, asVector } from '../source/values/types.js';
import { Occupied } from '../terminal/shared.js';
import type * as protocol from './protocol.js';
import { isRunning, threadId } from './terms.js';

export async function valuesOf(
  session: Session,
  request: protocol.ValuesRequest,
  giveWay: () => Promise<void>,
): Promise<ReturnType<protocol.Calls['values']>> {
  const prepared = await prepare(session, request.expression);
  const declared = typeOf(prepared.root, prepared.environment);
  const type = asReference(declared)?.target ?? declared;
  const isArray = Boolean(asPointer(type) ?? asArray(type)) && !asVector(type);
  const focus = session.focusedWave();
  let whyNoElements: string | undefined;
  if (isArray && (request.showsMemory || !focus)) {
    try {
      const array = numberArrayOf(session, prepared, request.field);
      const launch = focus?.wave.dispatch ?? session.inferior.dispatchLog.all.at(-1)?.dispatch;
      return await arrayValues(array, request.columns ?? naturalColumns(array, launch), giveWay);
    } catch (error) {
      if (!(error instanceof NoElements)) throw error;
      whyNoElements = error.message;
    }
  }
  if (!focus) {
    const text = valueText(prepared.environment.store, passiveValue(prepared), session.settings);
    return { kind: 'single', type: typeName(type), text, whyNoElements };
  }
  const { dispatch, groupId } = focus.wave;
  const waves =
    request.scope === 'block'
      ? session.threads
          .residentWaves()
          .filter(({ wave }) => wave.dispatch.id === dispatch.id && `${wave.groupId}` === `${groupId}`)
      : [focus];
  const cells = (await laneTable(session, request.expression, waves)).map((cell) => laneCell(session, cell));
  return { kind: 'lanes', type: typeName(type), isArray, cells, whyNoElements };
}

export async function cellsOf(session: Session, request: protocol.CellsRequest): Promise<protocol.Cell[][]> {
  const array = numberArrayOf(session, await prepare(session, request.expression), request.field);
  return request.starts.map((start) => cellsAt(array, start, Math.min(request.count, array.length - start)));
}

export async function outlierOf(
  session: Session,
  { expression, field, kind, after }: Parameters<protocol.Calls['outlier']>[0],
  giveWay: () => Promise<void>,
): Promise<{ index?: number }> {
  const array = numberArrayOf(session, await prepare(session, expression), field);
  return { index: await nextOutlier(array, kind, after, giveWay) };
}

function prepare(session: Session, expression: string): Promise<Prepared> {
  if (isRunning(session)) throw new Occupied('program');
  return preparePassive(session, expression);
}

function numeric(value: number): protocol.Numeric {
  return Number.isFinite(value) ? value : (String(value) as protocol.Numeric);
}

function cellsAt(array: NumberArray, start: number, count: number): protocol.Cell[] {
  if (count <= 0) return [];
  const numbers = array.numbers(start, count);
  return array.texts(start, count).map((text, index) => ({ text, number: numeric(numbers[index]) }));
}

/** A guess at the length of a row: by the type, by the shape of the launch, or else for a square. */
function naturalColumns({ shape, length }: NumberArray, launch?: Dispatch): number {
  if (shape.length > 1) return shape[shape.length - 1];
  if (length <= 256) return 8;
  const [width = 0, height = 0] = launch?.gridSize ?? [];
  const guesses = [height > 1 ? width : 0, Math.sqrt(length), launch?.groupSize[0] ?? 0];
  const fits = (count: number): boolean =>
    Number.isInteger(count) && length % count === 0 && length / count <= 4 * count;
  return guesses.find(fits) ?? 2 ** Math.ceil(Math.log2(length) / 2);
}

async function arrayValues(
  array: NumberArray,
  wanted: number,
  giveWay: () => Promise<void>,
): Promise<protocol.ArrayValues> {
  const columns = Math.max(Math.min(wanted, array.length), 1);
  const found = await survey(array, columns, giveWay);
  const [smallest, largest] = [found.smallest, found.largest].map((index) =>
    index === undefined ? undefined : cellsAt(array, index, 1)[0],
  );
  return {
    kind: 'array',
    type: typeName(array.element),
    address: array.address && addressText(array.address),
    shape: array.shape,
    length: array.length,
    reachesEndOf: array.reachesEndOf,
    fields: array.fields.map(({ name }) => name),
    field: array.field.name,
    columns,
    smallest,
    largest,
    nans: found.nans,
    infinities: found.infinities,
    tiles: {
      width: found.tileWidth,
      height: found.tileHeight,
      across: found.tilesAcross,
      values: Array.from(found.values, numeric),
      indices: [...found.indices],
    },
  };
}

function laneCell(session: Session, { thread, lane, text, hasValue, number, elsewhere }: LaneCell): protocol.LaneCell {
  return {
    thread: threadId(session, thread),
    lane,
    item: thread.wave.workItemId(lane),
    text,
    hasValue,
    number: number === undefined ? undefined : numeric(number),
    elsewhere: elsewhere && (elsewhere.position ? `line ${elsewhere.position.line}` : 'another place'),
  };
}
