/** Halves are worked on as floats, which hold every one of them exactly. */
import { Float } from '../ir/float.js';
import { Int, int } from '../ir/integer.js';
import { make } from '../ir/node.js';
import type { Rounding } from './mode.js';
import { correction } from './rounding.js';

export const HALF_MIN_NORMAL = 2 ** -14;
export const HALF_RANGE = { minNormal: HALF_MIN_NORMAL, limit: 2 ** 16 };
const HALF_SIGN = 0x8000;
const HALF_INFINITY = 0x7c00;

/** Reads the low 16 bits. */
export function fromHalf(bits: Int): Float {
  return new Float(make('fromHalf', [bits.and(0xffff).node]));
}

/** A half is quicker to read if a signalling NaN may come out quiet. Any other float is returned as it is. */
export function maybeQuiet(value: Float): Float {
  return value.node.operator === 'fromHalf' ? new Float(make('fromHalf', value.node.operands, 1)) : value;
}

/** The checks learn from the mask that the high bits are defined. */
function nearestHalf(value: Float): Int {
  return new Int(make('toHalf', [value.node])).and(0xffff);
}

/** With `saturates`, only an infinity gives one. */
export function toHalf(value: Float, rounding: Rounding, saturates = false): Int {
  const bits = nearestHalf(value);
  const nearest = fromHalf(bits);
  const rounded = bits.add(correction({ nearest, error: value.sub(nearest) }, rounding));
  if (!saturates) return rounded;
  return rounded.add(
    value
      .isFinite()
      .and(rounded.and(HALF_SIGN - 1).eq(HALF_INFINITY))
      .toMask(),
  );
}

export function flushedHalf(bits: Int): Int {
  return bits.and(bits.and(HALF_INFINITY).eq(0).select(int(HALF_SIGN), int(-1)));
}

export function joinHalves(low: Int, high: Int): Int {
  return low.and(0xffff).or(high.shl(16));
}
