/** The three instructions around the Newton steps with which compilers divide. They keep those steps in range. */
import type { Float } from '../ir/float.js';
import type { Bool } from '../ir/integer.js';
import { laneBit } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { FloatWidth } from './mode.js';
import { forEach, type Meanings, named, type Operation } from './operation.js';
import { laneMask } from './sources.js';

const LIMITS = {
  32: { scale: 2 ** 64, largestGap: 96, smallNumerator: 23 },
  64: { scale: 2 ** 128, largestGap: 768, smallNumerator: 53 },
} as const;

/** Scales the numerator or the denominator, and notes in the mask whether the quotient has to be scaled back. */
function scaleOperand(op: Operation, width: 32 | 64): void {
  const precision = op.precision(width).keepingDenormals();
  const { scale, largestGap, smallNumerator } = LIMITS[width];
  const { minNormal, bias } = precision.format;
  const [value, denominator, numerator] = [0, 1, 2].map((source) => op.float(source, op.precision(width)));
  const [up, down] = [value.mul(scale), value.mul(1 / scale)];
  const gap = numerator.exponent.sub(denominator.exponent);

  const hasZero = numerator.eq(0).or(denominator.eq(0));
  const hugeQuotient = gap.geS(largestGap);
  const tinyDenominator = denominator.abs().lt(minNormal);
  const hugeDenominator = denominator.abs().gt(1 / minNormal);
  const tinyQuotient = numerator.div(denominator).abs().lt(minNormal);
  const tinyNumerator = numerator.exponent.leS(smallNumerator);
  const isDenominator = value.eq(denominator);
  const cases = [
    [hasZero, value.like(Number.NaN)],
    [hugeQuotient, isDenominator.select(up, value)],
    [tinyDenominator, up],
    [hugeDenominator.and(tinyQuotient), isDenominator.select(down, value)],
    [hugeDenominator, down],
    [tinyQuotient, isDenominator.select(value, up)],
    [tinyNumerator, up],
  ] as const;
  const result = cases.reduceRight((otherwise, [condition, then]) => condition.select(then, otherwise), value);
  const rescales = hasZero.not().and(hugeQuotient.or(tinyQuotient.and(tinyDenominator.not())));

  const nearOne = (operand: Float): Bool =>
    operand.exponent
      .sub(bias)
      .abs()
      .ltS(largestGap / 2);
  const unusual = nearOne(numerator).and(nearOne(denominator)).not();
  op.setFloat(unusual.rarely(result, value), precision);
  op.setMask(unusual.rarely(rescales, unusual));
}

/** The last Newton step, scaled back with a single rounding. */
function finishQuotient(op: Operation, width: 32 | 64): void {
  const precision = op.precision(width);
  const { scale } = LIMITS[width];
  const [a, b, c] = [0, 1, 2].map((source) => op.float(source, precision.keepingDenormals()));
  const sum = precision.fma(a, b, c);
  const small = sum.mul(1 / scale);
  // Only a sum that lands halfway between two denormals can have been rounded the wrong way by the two steps.
  const lost = sum.sub(small.mul(scale));
  const error = a.fma(b, c.sub(sum));
  const halfway = lost.abs().eq(precision.minNormal * scale * 2 ** -precision.significandBits);
  const wrongWay = halfway.and(error.ne(0)).and(error.negative.xor(lost.negative).not());
  const down = wrongWay.select(sum.add(lost).mul(1 / scale), small);
  const rescaled = c.abs().ge(1).select(sum.mul(scale), down);
  op.setFloat(laneBit(laneMask(Scalar.vccLo, op.waveSize), op.waveSize).rarely(rescaled, sum), precision);
}

/** Gives the quotient its sign, and its value where the Newton steps could not. */
function fixQuotient(op: Operation, width: FloatWidth): void {
  const precision = op.precision(width);
  const { bias, fractionBits } = precision.format;
  const [quotient, denominator, numerator] = [0, 1, 2].map((source) => op.float(source, precision));
  const sign = numerator.top.xor(denominator.top);
  const isOrdinary = (value: Float): Bool => value.isFinite().and(value.ne(0));
  const underflows = numerator.exponent.sub(denominator.exponent).ltS(-bias - fractionBits - 1);
  const ordinary = isOrdinary(numerator).and(isOrdinary(denominator)).and(quotient.isFinite()).and(underflows.not());
  // What is left is an overflow, an underflow or a special operand, for all of which IEEE division gives the answer.
  op.setFloat(ordinary.not().rarely(numerator.div(denominator), quotient.withSign(sign)), precision);
}

export const DIVISION: Meanings = {
  ...forEach([32, 64] as const, (width) => ({
    [`v_div_scale_f${width}`]: (op) => scaleOperand(op, width),
    [`v_div_fmas_f${width}`]: (op) => finishQuotient(op, width),
  })),
  ...forEach([16, 32, 64] as const, (width) => ({
    [named(`v_*_f${width}`, 'div_fixup div_fixup_legacy')]: (op) => fixQuotient(op, width),
  })),
};
