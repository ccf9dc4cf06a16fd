/** Taking floats apart into a fraction and a power of two, and putting them together. */
import { DOUBLE, Float } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import type { Precision } from './precision.js';
import { narrow } from './rounding.js';

/** Any half times two to this power, or its inverse, is far outside the halves and well inside the floats. */
const HALF_REACH = 60;
/** The same, for floats and doubles. */
const SINGLE_REACH = 300;

/** `value` times two to the `power`, rounded once. */
export function scaled(value: Float, power: Int, precision: Precision): Float {
  const { format } = value;
  const times = (factor: Float, exponent: Int): Float => precision.mul(factor, Float.powerOfTwo(exponent, format));
  if (precision.width === 16) return times(value, power.clampS(-HALF_REACH, HALF_REACH));
  // Far powers are no rare case for floats, since every exponential that underflows has one.
  if (precision.width === 32) {
    const factor = Float.powerOfTwo(power.clampS(-SINGLE_REACH, SINGLE_REACH), DOUBLE);
    return narrow(value.widen().mul(factor), precision.mode.rounding);
  }

  const [lowest, highest] = [1 - format.bias, format.bias];
  // A step down stops short of the denormals, unless the result will be zero anyway.
  const stepFor = (rest: Int): Int =>
    rest.gtS(highest).select(
      int(highest),
      rest
        .ltS(lowest)
        .toMask()
        .and(lowest + precision.significandBits),
    );
  const first = stepFor(power);
  const second = stepFor(power.sub(first));
  const inSteps = times(times(times(value, first), second), power.sub(first).sub(second).clampS(lowest, highest));
  const isFar = int(highest - lowest).ltU(power.sub(lowest));
  return isFar.rarely(inSteps, times(value, power));
}

export interface Split {
  /** Its magnitude is at least 0.5 and less than 1. Zero, infinity and NaN stay as they are. */
  readonly fraction: Float;
  /** It is 0 for those three. */
  readonly exponent: Int;
}

export function split(value: Float): Split {
  const { bias, fractionBitsInTop } = value.format;
  const parts = (normal: Float): Split => ({
    fraction: normal.withTop(normal.top.withField(fractionBitsInTop, 31 - fractionBitsInTop, bias - 1)),
    exponent: normal.exponent.sub(bias - 1),
  });
  const [usual, raised] = [parts(value), parts(value.mul(2 ** 64))];
  const isZero = value.eq(0);
  const unusual = int(2 * bias - 1)
    .ltU(value.exponent.sub(1))
    .and(isZero.not());
  return {
    fraction: unusual.rarely(value.isFinite().select(raised.fraction, value), isZero.select(value, usual.fraction)),
    exponent: unusual.rarely(
      value.isFinite().toMask().and(raised.exponent.sub(64)),
      isZero.select(int(0), usual.exponent),
    ),
  };
}
