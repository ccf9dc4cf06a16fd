/** Halves are worked on as floats, which hold every one of them exactly. */
import { Float } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import type { Rounding } from './mode.js';
import { correction } from './rounding.js';

export const HALF_MIN_NORMAL = 2 ** -14;
export const HALF_RANGE = { minNormal: HALF_MIN_NORMAL, limit: 2 ** 16 };
const HALF_SIGN = 0x8000;
const HALF_INFINITY = 0x7c00;
const HALF_QUIET_NAN = 0x7e00;
const EXTRA_FRACTION_BITS = 13;
const BIAS_DIFFERENCE = (127 - 15) << 23;
const FLOAT_INFINITY = 0x7f80_0000;

/** Reads the low 16 bits. */
export function fromHalf(bits: Int): Float {
  const magnitude = bits.and(HALF_SIGN - 1);
  const shifted = magnitude.shl(EXTRA_FRACTION_BITS);
  const normal = magnitude.ltS(HALF_INFINITY).select(shifted.add(BIAS_DIFFERENCE), shifted.or(FLOAT_INFINITY));
  // The CPU is slow with denormal floats, so a denormal half borrows a leading one and gives it back.
  const denormal = Float.fromBits(shifted.add(BIAS_DIFFERENCE + (1 << 23))).sub(HALF_MIN_NORMAL).top;
  return Float.fromBits(magnitude.ltS(0x400).select(denormal, normal).or(bits.and(HALF_SIGN).shl(16)));
}

function nearestHalf(value: Float): Int {
  const magnitude = value.abs();
  const bits = magnitude.top;
  const kept = bits.shr(EXTRA_FRACTION_BITS);
  const normal = bits
    .add(0xfff - BIAS_DIFFERENCE)
    .add(kept.and(1))
    .shr(EXTRA_FRACTION_BITS)
    .minS(HALF_INFINITY);
  // The last bit of a float near 0.5 is worth the smallest half.
  const denormal = magnitude.add(0.5).top.and(0x7ff);
  const number = magnitude.lt(HALF_MIN_NORMAL).select(denormal, normal);
  return value.isNaN().select(kept.and(0x3ff).or(HALF_QUIET_NAN), number).or(value.top.shr(16).and(HALF_SIGN));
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
