/** One pass over an array of any size: its extremes, its NaNs, and a small picture of it that loses neither. */
import type { NumberArray } from '../service/index.js';

/** Read at once. In between, `giveWay` is called, which may end the pass by throwing. */
const CHUNK = 2 ** 18;
const MAX_TILES_A_SIDE = 256;

export interface Survey {
  /** Indices. Undefined if no element is finite. */
  readonly smallest?: number;
  readonly largest?: number;
  readonly nans: number;
  readonly infinities: number;
  /** A tile is a block of elements, when they are laid out in rows. */
  readonly tileWidth: number;
  readonly tileHeight: number;
  readonly tilesAcross: number;
  /** For each tile, the element that stands out most: a NaN, else an infinity, else the one furthest from 0. */
  readonly values: Float64Array;
  readonly indices: Float64Array;
}

export async function survey(array: NumberArray, columns: number, giveWay: () => Promise<void>): Promise<Survey> {
  const { length } = array;
  const rows = Math.ceil(length / columns);
  const [tileWidth, tileHeight] = [columns, rows].map((count) => Math.ceil(count / MAX_TILES_A_SIDE) || 1);
  const tilesAcross = Math.ceil(columns / tileWidth);
  const values = new Float64Array(tilesAcross * Math.ceil(rows / tileHeight));
  const indices = new Float64Array(values.length).fill(-1);
  const extremes = new Extremes();
  for (let start = 0; start < length; start += CHUNK) {
    if (start > 0) await giveWay();
    const numbers = array.numbers(start, Math.min(CHUNK, length - start));
    extremes.add(numbers, start);
    for (let at = 0; at < numbers.length; ) {
      const column = (start + at) % columns;
      const tile = Math.floor((start + at) / columns / tileHeight) * tilesAcross + Math.floor(column / tileWidth);
      const end = Math.min(at + tileWidth - (column % tileWidth), at + columns - column, numbers.length);
      let strongest = indices[tile] < 0 ? -1 : Math.abs(values[tile]);
      for (; at < end; at++) {
        const magnitude = Math.abs(numbers[at]);
        if (magnitude <= strongest || Number.isNaN(strongest)) continue;
        strongest = magnitude;
        values[tile] = numbers[at];
        indices[tile] = start + at;
      }
    }
  }
  const { smallest, largest, nans, infinities } = extremes;
  return { smallest, largest, nans, infinities, tileWidth, tileHeight, tilesAcross, values, indices };
}

/** The first NaN, or the first infinity, after an index. It goes round at the end. */
export async function nextOutlier(
  array: NumberArray,
  kind: 'nan' | 'infinity',
  after: number,
  giveWay: () => Promise<void>,
): Promise<number | undefined> {
  const { length } = array;
  const isWanted = kind === 'nan' ? Number.isNaN : (each: number) => Math.abs(each) === Number.POSITIVE_INFINITY;
  const middle = Math.min(after + 1, length);
  for (const [from, to] of [
    [middle, length],
    [0, middle],
  ]) {
    for (let start = from; start < to; start += CHUNK) {
      const found = array.numbers(start, Math.min(CHUNK, to - start)).findIndex(isWanted);
      if (found >= 0) return start + found;
      await giveWay();
    }
  }
  return undefined;
}

class Extremes {
  smallest?: number;
  largest?: number;
  nans = 0;
  infinities = 0;
  private least = Number.POSITIVE_INFINITY;
  private most = Number.NEGATIVE_INFINITY;

  add(numbers: Float64Array, start: number): void {
    for (let at = 0; at < numbers.length; at++) {
      const value = numbers[at];
      if (value >= this.least && value <= this.most) continue;
      if (Number.isNaN(value)) this.nans++;
      else if (!Number.isFinite(value)) this.infinities++;
      else {
        if (value < this.least) [this.least, this.smallest] = [value, start + at];
        if (value > this.most) [this.most, this.largest] = [value, start + at];
      }
    }
  }
}
