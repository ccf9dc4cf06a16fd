/**
 * Where the checks keep things in a wave's spare rows. Each register has a shadow, whose bits are set where its own
 * are undefined, and the number of the read that those came from (origins.ts).
 */
import { VECTOR_ROWS } from '../../isa/ir/state.js';
import { SCALAR_REGISTER_COUNT } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import { FIRST_SPARE_ROW } from '../../jit/layout.js';
import { rowOffset } from '../../jit/wave-code.js';

/** Bits of `INSTRUMENT_MODE`. Most waves never need either, and so run code that has no shadows in it. */
export const Mode = { holdsUndefined: 1, awaitsLoad: 2 } as const;

const SINGLE_WORDS = 8;
export const TABLE_WORDS = 2 * SCALAR_REGISTER_COUNT + VECTOR_ROWS;
export const SHADOW_ROWS = VECTOR_ROWS + Math.ceil((SINGLE_WORDS + TABLE_WORDS) / 32);

export function shadowRow(row: number): number {
  return FIRST_SPARE_ROW + row;
}

/** Numbers of scalar registers, which are also word indices from the wave's record. Pairs hold 64 bits. */
export interface ShadowLayout {
  /** A pair each: the lanes that an access goes ahead in, and its base. */
  readonly kept: number;
  readonly base: number;
  /** A pair for the undefined bits of what is about to be used, and then their origin. */
  readonly used: number;
  readonly usedOrigin: number;
  /** The first of `TABLE_WORDS`. Add a register's number to each. */
  readonly scalarShadows: number;
  readonly scalarOrigins: number;
  readonly rowOrigins: number;
}

function layoutFor(waveSize: WaveSize): ShadowLayout {
  const first = rowOffset(shadowRow(VECTOR_ROWS), waveSize) >> 2;
  const scalarShadows = first + SINGLE_WORDS;
  return {
    kept: first,
    base: first + 2,
    used: first + 4,
    usedOrigin: first + 6,
    scalarShadows,
    scalarOrigins: scalarShadows + SCALAR_REGISTER_COUNT,
    rowOrigins: scalarShadows + 2 * SCALAR_REGISTER_COUNT,
  };
}

export const SHADOW_LAYOUTS: Readonly<Record<WaveSize, ShadowLayout>> = { 32: layoutFor(32), 64: layoutFor(64) };
