/**
 * Lays out the state that the probes in JavaScript share with their shortcuts in WebAssembly. Fields are word indices from
 * a record's start. A *long* field takes two words, and so does a pointer. A site is named by its id plus one, and 0 is none.
 */

/** A *tile* is 32 words of a shadow, from a multiple of 32. A mask with a bit for each stands for some of them. */
export const TILE_SHIFT = 5;
export const TILE_WORDS = 1 << TILE_SHIFT;

/** This lies in the wave's spare rows, and is valid once the wave has an `INSTRUMENT_TAG`. */
export const WaveWords = {
  /** The id of its `Callers`, or 0 while it may take no shortcuts. With the next word, this is its *context*. */
  callers: 0,
  lastBarrier: 1,
  /** Its stores may take shortcuts too. */
  mayStore: 2,
  /** It counts from 1, in the order in which the group's waves came to their first probe. */
  rank: 3,
  serial: 4,
  /** The word index of its group's record. */
  group: 5,
  ended: 6,
  endPc: 7,
  /** These describe its last access to shared or global memory since its last barrier. The address is long. */
  lastSite: 8,
  lastWasLocal: 9,
  lastAddress: 10,
  lastLane: 12,
  /** It last read a word of the arena, whose index is long, and found `lastValue` there. */
  lastValue: 13,
  lastArenaWord: 14,
  /** A pointer to the record of its scratch's shadow, or 0. The words of each lane from `scratchTop` on are unwritten. */
  scratch: 16,
  scratchTop: 18,
  /** This long mask has the lanes that hold work-items, or all lanes until JavaScript has seen that some do not. */
  usedLanes: 22,
  /** These hold for as long as `callers` does. */
  frameBase: 19,
  privateBytes: 20,
} as const;
export const WAVE_WORDS = 24;

/** Once a clock has this bit, it keeps it. A cell holds such a clock as a negative number, and so counts as ordered. */
export const LATE_CLOCK = 2 ** 31;

/** This follows the record of the group's first wave. */
export const GroupWords = {
  /** The clock counts the group's accesses to shared and global memory. */
  clock: 0,
  /** These are the clocks when the barrier last opened, and when one of the waves last fenced the whole device. */
  barrierClock: 1,
  fenceClock: 2,
  first: 3,
  waveCount: 4,
  floor: 5,
  /** A pointer to the record of its LDS's shadow. */
  local: 6,
  localBase: 8,
  localBytes: 9,
  liveWaves: 10,
  ranks: 11,
  /** So many waves wait at the barrier of this site, and this is the serial of the first. */
  arrived: 12,
  arrivalSite: 13,
  firstArrival: 14,
  /** Its waves' `INSTRUMENT_TAG`, and the first serial of its dispatch. */
  tag: 15,
  run: 16,
  /** These serials are at or above the floor, but belong to a dispatch that this one follows. */
  precedingFirst: 17,
  precedingCount: 18,
} as const;
export const GROUP_WORDS = 20;

export const SiteWords = {
  /** These are bits of `Use`. */
  use: 0,
  /** The last wave to come here, and for a read also its clock and the long index of its word in the arena. */
  lastWave: 1,
  lastClock: 2,
  lastArenaWord: 4,
} as const;
export const SITE_WORDS = 6;

/** The pointers lead to the start of each table, and are 0 until the cells are made. */
export const CellsWords = {
  heads: 0,
  spans: 2,
  words: 4,
  /** These summaries often show that no cell needs to be read. */
  highestSerial: 6,
  lastSerial: 7,
  lastClock: 8,
  /** The spans that are free form a list, and none after `lastSpan` has been used. */
  freeSpan: 9,
  lastSpan: 10,
  /** This is set only for an LDS. */
  tiles: 11,
} as const;
export const CELLS_WORDS = 12;

export const ShadowWords = {
  /** Each of these is a record of cells. An older kind follows its latest. */
  writes: 0,
  reads: CELLS_WORDS,
  olderReads: 2 * CELLS_WORDS,
  atomics: 3 * CELLS_WORDS,
  olderAtomics: 4 * CELLS_WORDS,
  /** These point to the two tables of `DefinedBits`, and are 0 while there is none. */
  whole: 5 * CELLS_WORDS,
  parts: 5 * CELLS_WORDS + 2,
  /** The rest is for an LDS's log of reads: a pointer to it, and the long first serial and barrier clock that it is for. */
  log: 5 * CELLS_WORDS + 4,
  logEpoch: 5 * CELLS_WORDS + 6,
  /** These long masks have a bit for each 64th of the LDS that the last wave to read has reached, and that others have. */
  readByLast: 5 * CELLS_WORDS + 8,
  readByOthers: 5 * CELLS_WORDS + 10,
  lastReader: 5 * CELLS_WORDS + 12,
  /** This is in bytes. */
  logLength: 5 * CELLS_WORDS + 13,
  /** A 64th of the LDS has at most two to the power of this many bytes. */
  sliceShift: 5 * CELLS_WORDS + 14,
} as const;
export const SHADOW_WORDS = 5 * CELLS_WORDS + 16;

export function readLong(words: Int32Array, at: number): number {
  return (words[at] >>> 0) + words[at + 1] * 2 ** 32;
}

export function writeLong(words: Int32Array, at: number, value: number): void {
  words[at] = value;
  words[at + 1] = Math.floor(value / 2 ** 32);
}
