import { WordTable } from '../word-table.js';

/**
 * A cell holds one access to one word: the wave's serial, its group's clock, and the details, which say which bytes
 * were touched, by which lane, at which site.
 */
export const CELL_WORDS = 3;

const LANE_SHIFT = 4;
const SITE_SHIFT = 11;

export const BYTES_MASK = 0xf;

/** Several lanes have each touched some of the bytes, or the whole wave has. */
export const NO_LANE = 1 << 10;

/** This holds a cell for each word of a shadow. */
export class Cells {
  readonly table: WordTable;
  /** The cells from the shadow's `first` word on. */
  words: Int32Array;
  /** These summaries often show that no cell needs to be read. */
  highestSerial = 0;
  lastSerial = 0;
  lastClock = 0;

  constructor(count: number, first: number) {
    this.table = new WordTable(count, CELL_WORDS);
    this.words = this.table.view(first);
  }

  show(first: number): void {
    this.words = this.table.view(first);
  }

  note(serial: number, clock: number): void {
    if (serial > this.highestSerial) this.highestSerial = serial;
    this.lastSerial = serial;
    this.lastClock = clock;
  }
}

export function detailsOf(site: number, lane: number, bytes: number): number {
  return (site << SITE_SHIFT) | (lane << LANE_SHIFT) | bytes;
}

export function siteIn(details: number): number {
  return details >>> SITE_SHIFT;
}

export function firstLaneIn(details: number): number {
  return (details >> LANE_SHIFT) & 63;
}

export function laneIn(details: number): number | undefined {
  return details & NO_LANE ? undefined : firstLaneIn(details);
}

/** Returns a mask of the bytes in the word that holds `at`, from there up to `end`. */
export function bytesFrom(at: number, end: number): number {
  return (((1 << Math.min(end - at, 4)) - 1) << (at & 3)) & BYTES_MASK;
}
