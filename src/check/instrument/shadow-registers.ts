/**
 * Lays out the checks' state in a wave's spare rows. Each register has a shadow, whose bits are set where the
 * register's are undefined, and the number of the read that those bits came from (uninitialized/origins.ts).
 */
import { FIRST_SPARE_ROW, scalarInRow } from '../../gpu/instrument-contract.js';
import { VECTOR_ROWS } from '../../isa/ir/state.js';
import { SCALAR_REGISTER_COUNT } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import { GROUP_WORDS, WAVE_WORDS } from './records.js';

/** These are bits of `INSTRUMENT_MODE`. Most waves never need either, and so run code that has no shadows in it. */
export const Mode = { holdsUndefined: 1, awaitsLoad: 2 } as const;

const SINGLE_WORDS = 12;
export const TABLE_WORDS = 2 * SCALAR_REGISTER_COUNT + VECTOR_ROWS;
export const SHADOW_ROWS = VECTOR_ROWS + Math.ceil((SINGLE_WORDS + WAVE_WORDS + GROUP_WORDS + TABLE_WORDS) / 32);

export function shadowRow(row: number): number {
  return FIRST_SPARE_ROW + row;
}

/** The fields are numbers of scalar registers, which are also word indices from the wave's record. */
export interface ShadowLayout {
  /** Each of these is a pair: the mask of the lanes that go ahead with an access, and its base address. */
  readonly kept: number;
  readonly base: number;
  /** A pair holds the undefined bits of what is about to be used, and one word their origin. */
  readonly used: number;
  readonly usedOrigin: number;
  /** This is not 0 while some lanes are astray (lanes/uses.ts). */
  readonly astray: number;
  /** This pair has the lanes that have been on since the shadows began. No other lane holds undefined bits. */
  readonly everOn: number;
  /** This is 0 unless an index of the wave's may have strayed (indices.ts). */
  readonly mayStray: number;
  /** These are the records of records.ts. Only a group's first wave has the second. */
  readonly wave: number;
  readonly group: number;
  /** These three tables take `TABLE_WORDS` in all. Add a register's number to a table's start. */
  readonly scalarShadows: number;
  readonly scalarOrigins: number;
  readonly rowOrigins: number;
}

function layoutFor(waveSize: WaveSize): ShadowLayout {
  const first = scalarInRow(shadowRow(VECTOR_ROWS), waveSize);
  const scalarShadows = first + SINGLE_WORDS + WAVE_WORDS + GROUP_WORDS;
  return {
    kept: first,
    base: first + 2,
    used: first + 4,
    usedOrigin: first + 6,
    astray: first + 8,
    everOn: first + 10,
    mayStray: first + 7,
    wave: first + SINGLE_WORDS,
    group: first + SINGLE_WORDS + WAVE_WORDS,
    scalarShadows,
    scalarOrigins: scalarShadows + SCALAR_REGISTER_COUNT,
    rowOrigins: scalarShadows + 2 * SCALAR_REGISTER_COUNT,
  };
}

export const SHADOW_LAYOUTS: Readonly<Record<WaveSize, ShadowLayout>> = { 32: layoutFor(32), 64: layoutFor(64) };
