/**
 * The transcendental unit. Hardware is within one unit in the last place, by tables that are not published. These
 * functions are all but correctly rounded, so a last bit can differ from a chip's.
 */
import { DOUBLE, Float, single } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { split } from './exponents.js';

/** The coefficients start with the constant term. */
function polynomial(x: Float, coefficients: readonly number[]): Float {
  return coefficients
    .slice(0, -1)
    .reduceRight((sum, coefficient) => sum.fma(x, coefficient), x.like(coefficients[coefficients.length - 1]));
}

function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

function series(terms: number, coefficient: (n: number) => number): number[] {
  return Array.from({ length: terms }, (_, n) => coefficient(n));
}

const EXP2 = series(10, (n) => Math.LN2 ** n / factorial(n));
const LOG2_BY_ATANH = series(7, (n) => 2 / Math.LN2 / (2 * n + 1));
const SINE_OF_TURNS = series(8, (n) => ((-1) ** n * (2 * Math.PI) ** (2 * n + 1)) / factorial(2 * n + 1));

/** Two to a power beyond this is zero or infinite as a float. */
const EXP2_REACH = 200;

/** Adding this rounds a small float to a whole number, which the sum's low bits then hold. */
const WHOLE_IN_LOW_BITS = 1.5 * 2 ** 23;

export function exp2(x: Float): Float {
  const [lowest, highest] = [single(-EXP2_REACH), single(EXP2_REACH)];
  const raised = x.lt(lowest).select(lowest, x);
  const bounded = highest.lt(raised).select(highest, raised);
  const rounded = bounded.add(WHOLE_IN_LOW_BITS);
  const fraction = bounded.sub(rounded.sub(WHOLE_IN_LOW_BITS));
  const power = Float.powerOfTwo(rounded.top, DOUBLE);
  return polynomial(fraction.widen(), EXP2).mul(power).narrow();
}

export function log2(x: Float): Float {
  const { fraction, exponent } = split(x);
  const isLow = fraction.lt(Math.SQRT1_2);
  const nearOne = isLow.select(fraction.add(fraction), fraction).widen();
  const ratio = nearOne.sub(1).div(nearOne.add(1));
  const whole = Float.fromSigned(exponent.add(isLow.toMask()), DOUBLE);
  const ordinary = polynomial(ratio.mul(ratio), LOG2_BY_ATANH).fma(ratio, whole).narrow();
  return x
    .gt(0)
    .and(x.isFinite())
    .not()
    .rarely(x.eq(0).select(single(-Infinity), x.sqrt()), ordinary);
}

/** The angle must be at most a quarter turn either way. */
function nearSine(turns: Float): Float {
  return polynomial(turns.mul(turns), SINE_OF_TURNS).mul(turns).narrow();
}

export function sineOfTurns(x: Float): Float {
  const turns = x.sub(x.nearest());
  const folded = turns.abs().gt(0.25).select(single(0.5).withSign(turns.top).sub(turns), turns);
  return x.eq(0).select(x, nearSine(folded.widen()));
}

export function cosineOfTurns(x: Float): Float {
  const turns = x.sub(x.nearest());
  return turns.isNaN().select(turns, nearSine(turns.abs().widen().neg().add(0.25)));
}

/** Dividing by the root rounds twice, so one Newton step takes out both errors. */
export function reciprocalRoot(x: Float): Float {
  const root = x.sqrt();
  const estimate = x.like(1).div(root);
  const rootError = root.fma(root, x.neg()).mul(estimate).mul(estimate);
  const refined = estimate.fma(rootError.fma(0.5, estimate.neg().fma(root, 1)), estimate);
  return refined.isNaN().select(estimate, refined);
}

const TWO_OVER_PI_WORDS = 40;

/** The first bits of 2/π after the point, by Machin's formula. */
function twoOverPi(): number[] {
  const bits = BigInt(TWO_OVER_PI_WORDS * 32);
  const one = 1n << (bits + 64n);
  const arctanOfInverse = (n: bigint): bigint => {
    let sum = 0n;
    for (let term = one / n, odd = 1n; term !== 0n; term /= -n * n, odd += 2n) sum += term / odd;
    return sum;
  };
  const digits = ((2n * one) << bits) / (16n * arctanOfInverse(5n) - 4n * arctanOfInverse(239n));
  return series(TWO_OVER_PI_WORDS, (word) => Number(BigInt.asIntN(32, digits >> (bits - BigInt(word * 32 + 32)))));
}

/** 53 bits of 2/π from bit `first` on, as a whole number. */
export function bitsOfTwoOverPi(first: Int): Float {
  const table = twoOverPi();
  const isAt = table.map((_, position) => first.shr(5).eq(position));
  const [a, b, c] = [0, 1, 2].map((ahead) =>
    table.slice(ahead).reduce((word, entry, position) => word.or(isAt[position].toMask().and(entry)), int(0)),
  );
  const [high, low] = [new Long(b, a), new Long(c, b)].map((pair) => pair.shl(first.and(31)).high);
  return Float.fromUnsigned(high, DOUBLE).fma(2 ** 21, Float.fromUnsigned(low.shr(11), DOUBLE));
}
