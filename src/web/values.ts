/** The answers for the page's view of values. */

import { Busy } from '../commands/shared-interpreter.js';
import type { Dispatch, LaneCell, NumberArray, PassiveExpression, Service, Thread } from '../service/index.js';
import { addressText, NoElements } from '../service/index.js';
import type * as protocol from './protocol.js';
import { nextOutlier, survey } from './survey.js';
import { isRunning } from './terms.js';

export async function valuesOf(
  service: Service,
  request: protocol.ValuesRequest,
  giveWay: () => Promise<void>,
): Promise<ReturnType<protocol.Calls['values']>> {
  const value = await prepare(service, request.expression);
  const { type, hasElements: isArray } = value;
  const { inferior, thread } = service.selection;
  const wave = service.at(service.selection).waveFrame() && thread?.wave;
  let whyNoElements: string | undefined;
  if (isArray && (request.showsMemory || !wave || value.isPython)) {
    try {
      const array = value.numbers(request.field, request.plane);
      const launch = wave?.dispatch ?? inferior.dispatchLog().at(-1)?.dispatch;
      return await arrayValues(array, request.columns ?? naturalColumns(array, launch), giveWay);
    } catch (error) {
      if (!(error instanceof NoElements)) throw error;
      whyNoElements = error.message;
    }
  }
  if (!thread || !wave || value.isPython) return { kind: 'single', type, text: value.text(), whyNoElements };
  const isSibling = (other: Thread): boolean => wave.sharesBlockWith(other.wave);
  const waves = request.scope === 'block' ? service.threads.waves(inferior).filter(isSibling) : [thread];
  return { kind: 'lanes', type, isArray, cells: (await value.inLanes(waves)).map(laneCell), whyNoElements };
}

export async function cellsOf(service: Service, request: protocol.CellsRequest): Promise<protocol.Cell[][]> {
  const array = (await prepare(service, request.expression)).numbers(request.field, request.plane);
  return request.starts.map((start) => cellsAt(array, start, Math.min(request.count, array.length - start)));
}

export async function outlierOf(
  service: Service,
  { expression, field, plane, kind, after }: Parameters<protocol.Calls['outlier']>[0],
  giveWay: () => Promise<void>,
): Promise<{ index?: number }> {
  const array = (await prepare(service, expression)).numbers(field, plane);
  return { index: await nextOutlier(array, kind, after, giveWay) };
}

function prepare(service: Service, expression: string): Promise<PassiveExpression> {
  if (isRunning(service)) throw new Busy('program');
  return service.at(service.selection).expressions.passive(expression);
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
    type: array.type,
    address: array.address && addressText(array.address),
    shape: array.shape,
    rank: array.rank,
    tensor: array.tensor,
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

function laneCell({ thread, lane, text, hasValue, number, elsewhere }: LaneCell): protocol.LaneCell {
  return {
    thread: thread.id,
    lane,
    item: thread.wave?.workItem(lane) ?? [0, 0, 0],
    text,
    hasValue,
    number: number === undefined ? undefined : numeric(number),
    elsewhere: elsewhere && (elsewhere.position ? `line ${elsewhere.position.line}` : 'another place'),
  };
}
