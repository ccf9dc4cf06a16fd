/** The three instructions around the Newton steps with which compilers divide. They keep those steps in range. */
import type { Instruction } from '../instruction.js';
import type { Phase } from '../ir/effects.js';
import type { Float } from '../ir/float.js';
import { Bool } from '../ir/integer.js';
import { laneBit } from '../ir/state.js';
import { Scalar } from '../registers.js';
import {
  hasOverflowed,
  hugeDenominatorFactor,
  isHugeDenominator,
  isTinyNumerator,
  needsRescaling,
  rescalesUpwards,
} from './errata.js';
import type { Context, FloatWidth } from './mode.js';
import { forEach, type Meanings, named, Operation } from './operation.js';
import type { Precision } from './precision.js';
import { exactFma, round } from './rounding.js';
import { laneMask } from './sources.js';

const LIMITS = {
  32: { scale: 2 ** 64, largestGap: 96 },
  64: { scale: 2 ** 128, largestGap: 768 },
} as const;

/** Returns whether an operand is so far from 1 that any step may have more to do than pass its value on. */
function isUnusual(numerator: Float, denominator: Float): Bool {
  const { bias, fractionBitsInTop, double } = numerator.format;
  const reach = LIMITS[double ? 64 : 32].largestGap / 2;
  const atExponent = (exponent: number): number => exponent << (fractionBitsInTop + 1);
  const isNearOne = ({ top }: Float): Bool =>
    top
      .shl(1)
      .sub(atExponent(bias - reach + 1))
      .ltU(atExponent(2 * reach - 1));
  return isNearOne(numerator).and(isNearOne(denominator)).not();
}

/** Scales the numerator or the denominator, and notes in the mask whether the quotient has to be scaled back. */
function scaleOperand(op: Operation, width: 32 | 64): void {
  // Its NaN for a zero is quiet, so that only the last step raises what the division should.
  const precision = op.precision(width).quiet();
  const { scale, largestGap } = LIMITS[width];
  const [value, denominator, numerator] = [0, 1, 2].map((source) => op.float(source, precision));
  const gap = numerator.exponent.sub(denominator.exponent);
  const rescales = needsRescaling(gap, largestGap);

  const [up, down, same] = [scale, hugeDenominatorFactor(scale), 1].map((factor) => value.like(factor));
  const isDenominator = value.eq(denominator);
  const isHuge = isHugeDenominator(denominator);
  const forHugeQuotient = isDenominator.select(up, same);
  const forTinyQuotient = isHuge.select(isDenominator.select(down, same), isDenominator.select(same, up));
  const forBoth = isHuge.select(down, denominator.exponent.eq(0).or(isTinyNumerator(numerator)).select(up, same));
  const factor = rescales.select(gap.gtS(0).select(forHugeQuotient, forTinyQuotient), forBoth);
  const hasZero = numerator.eq(0).or(denominator.eq(0));
  const result = hasZero.select(value.like(Number.NaN).neg(), precision.flushResult(value.mul(factor)));

  const unusual = isUnusual(numerator, denominator);
  op.setFloat(unusual.rarely(result, value), precision.keepingDenormals());
  op.setMask(unusual.rarely(rescales, Bool.of(false)));
}

/** (a * b + c) / scale, rounded once although it may be denormal. */
function scaledDown(precision: Precision, a: Float, b: Float, c: Float, scale: number): Float {
  // Two roundings in one direction are as good as one.
  if (precision.mode.rounding !== 'nearest') return precision.mul(precision.fma(a, b, c), a.like(1 / scale));
  const { nearest: sum, error } = exactFma(a, b, c);
  const small = sum.mul(1 / scale);
  // Only a sum that lands halfway between two denormals can have been rounded the wrong way by the two steps.
  const lost = sum.sub(small.mul(scale));
  const halfway = lost.abs().eq(precision.minNormal * scale * 2 ** -precision.significandBits);
  const wrongWay = halfway.and(error.ne(0)).and(error.negative.xor(lost.negative).not());
  return wrongWay.select(sum.add(lost).mul(1 / scale), small);
}

/** The last Newton step, scaled back with a single rounding. */
function finishQuotient(op: Operation, width: 32 | 64): void {
  const precision = op.precision(width);
  const { scale } = LIMITS[width];
  const [a, b, c] = [0, 1, 2].map((source) => op.float(source, precision.keepingDenormals()));
  const sum = precision.fma(a, b, c);
  // A product that may overflow is scaled first. Beside it the addend only breaks ties, which it does at either size.
  const isHuge = sum
    .abs()
    .ge(2 ** precision.format.bias)
    .and(b.isFinite());
  const down = isHuge.select(precision.fma(a.mul(1 / scale), b, c), scaledDown(precision, a, b, c, scale));
  const rescaled = rescalesUpwards(c).select(precision.mul(sum, sum.like(scale)), down);
  op.setFloat(laneBit(laneMask(Scalar.vccLo, op.waveSize), op.waveSize).rarely(rescaled, sum), precision);
}

/** Gives the quotient its sign, and its value where the Newton steps could not. */
function fixQuotient(op: Operation, width: FloatWidth): void {
  const precision = op.precision(width);
  const { bias, fractionBits } = precision.format;
  const quotient = op.float(0, precision.keepingDenormals().quiet());
  const [denominator, numerator] = [1, 2].map((source) => op.float(source, precision));
  const signed = (value: number): Float => quotient.like(value).withSign(numerator.top.xor(denominator.top));
  const isOrdinary = (value: Float): Bool => value.isFinite().and(value.ne(0));
  const ordinary = isOrdinary(numerator).and(isOrdinary(denominator));
  const underflows = numerator.exponent.sub(denominator.exponent).ltS(-bias - fractionBits);

  const { rounding } = precision.mode;
  const underflow = precision.flushResult(round({ nearest: signed(0), error: signed(1) }, rounding));
  const overflow = round({ nearest: signed(Infinity), error: signed(1).neg() }, rounding);
  op.exceptions?.assume(underflow, { inexact: Bool.of(true), tooLarge: Bool.of(false) });
  op.exceptions?.assume(overflow, { inexact: Bool.of(true), tooLarge: Bool.of(true) });
  // For a zero, an infinity or a NaN, IEEE division gives the answer.
  const special = ordinary.select(underflows.select(underflow, overflow), numerator.div(denominator));
  const unusual = ordinary.not().or(underflows).or(hasOverflowed(quotient));
  const usual = quotient.withSign(numerator.top.xor(denominator.top));
  const result = isUnusual(numerator, denominator)
    .or(hasOverflowed(quotient))
    .rarely(unusual.select(special, usual), usual);
  // A denormal quotient stays in every mode, unless an output multiplier flushes it.
  op.setFloat(result, op.modifiers.omod ? precision : precision.keepingDenormals());
}

/** What `v_div_fixup` comes to after all the steps of a division. It is undefined where the mode makes that differ. */
export function plainQuotient(instruction: Instruction, pc: number, context: Context): Phase[] | undefined {
  if (instruction.extension || instruction.modifiers.omod || context.indexMode !== 0) return undefined;
  const op = new Operation(instruction, pc, context);
  const precision = op.precision(instruction.name.endsWith('64') ? 64 : 32);
  const { rounding, flushesOperands, flushesResults } = precision.mode;
  if (op.exceptions || rounding !== 'nearest' || flushesOperands || flushesResults) return undefined;
  op.setFloat(op.float(2, precision).div(op.float(1, precision)), precision);
  return op.finish();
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
