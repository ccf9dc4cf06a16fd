/** The fields of the MODE register that change what instructions do. */
import { ALL_EXCEPTIONS, ENABLE_BITS, FIRST_ENABLE_BIT, KEEPS_FLAGS } from '../exceptions.js';
import type { Architecture, WaveSize } from '../targets.js';

const DX10_CLAMP_BIT = 8;
const IEEE_BIT = 9;
const HALF_OVERFLOW_BIT = 23;

/** Code is translated anew when one of these changes. */
export const TRANSLATED_MODE_BITS =
  0xff | ENABLE_BITS | KEEPS_FLAGS | (1 << DX10_CLAMP_BIT) | (1 << IEEE_BIT) | (1 << HALF_OVERFLOW_BIT);

/** All that an instruction's meaning depends on, besides the instruction. */
export interface Context {
  readonly target: Architecture;
  readonly waveSize: WaveSize;
  readonly mode: number;
  /** See `INDEX_MODE`. */
  readonly indexMode: number;
}

function hasDx10Clamp({ mode, target }: Context): boolean {
  return target.hasIeeeMode && ((mode >> DX10_CLAMP_BIT) & 1) === 1;
}

/** The exceptions that stop the wave, as bits. */
export function enabledTraps(context: Context): number {
  return hasDx10Clamp(context) ? 0 : (context.mode >> FIRST_ENABLE_BIT) & ALL_EXCEPTIONS;
}

/** Returns whether instructions have to work out the exceptions that they raise. */
export function notesExceptions(context: Context): boolean {
  if (context.target.clampHidesExceptions && hasDx10Clamp(context)) return false;
  return (context.mode & KEEPS_FLAGS) !== 0 || enabledTraps(context) !== 0;
}

export type FloatWidth = 16 | 32 | 64;

const ROUNDINGS = ['nearest', 'up', 'down', 'zero'] as const;

export type Rounding = (typeof ROUNDINGS)[number];

export interface FloatMode {
  readonly rounding: Rounding;
  readonly flushesOperands: boolean;
  readonly flushesResults: boolean;
  /** Minimum and maximum return NaN for a signalling one, and output multipliers do not apply. */
  readonly ieee: boolean;
  /** A clamped NaN is zero. */
  readonly clampsNaN: boolean;
  /** A half that overflows stays finite. */
  readonly saturates: boolean;
}

export function floatMode({ mode, target }: Context, width: FloatWidth): FloatMode {
  const fields = mode >> (width === 32 ? 0 : 2);
  const isSet = (bit: number): boolean => ((mode >> bit) & 1) === 1;
  return {
    rounding: ROUNDINGS[fields & 3],
    flushesOperands: (fields & 0x10) === 0,
    flushesResults: (fields & 0x20) === 0,
    ieee: target.hasIeeeMode && isSet(IEEE_BIT),
    clampsNaN: !target.hasIeeeMode || isSet(DX10_CLAMP_BIT),
    saturates: width === 16 && isSet(HALF_OVERFLOW_BIT),
  };
}
