/** Rounding other than to nearest, built from arithmetic that rounds to nearest and the error that it makes. */
import { Float } from '../ir/float.js';
import { Bool, type Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import type { Rounding } from './mode.js';

export interface Rounded {
  readonly nearest: Float;
  /** Has the sign of the exact value minus `nearest`, or is zero. NaN counts as zero. */
  readonly error: Float;
}

/** The error of a product of doubles below `TINY` could underflow, unless the factors are scaled by `BOOST`. */
export const TINY = 2 ** -900;
export const BOOST = 2 ** 600;

export function exactSum(a: Float, b: Float): Rounded {
  const nearest = a.add(b);
  const partOfB = nearest.sub(a);
  return { nearest, error: a.sub(nearest.sub(partOfB)).add(b.sub(partOfB)) };
}

/** The factors are doubles. A tiny product is scaled up first, or its error would underflow. */
export function exactProduct(a: Float, b: Float): Rounded {
  const nearest = a.mul(b);
  const tiny = nearest.abs().lt(TINY);
  const scale = tiny.select(a.like(BOOST), a.like(1));
  return { nearest, error: a.mul(scale).fma(b.mul(scale), nearest.neg().mul(scale).mul(scale)) };
}

/** Boldo and Muller's error of a fused multiply-add. It is exact unless it underflows. */
export function exactFma(a: Float, b: Float, c: Float): Rounded {
  const nearest = a.fma(b, c);
  const product = a.mul(b);
  const low = exactSum(c, a.fma(b, product.neg()));
  const high = exactSum(product, low.nearest);
  return { nearest, error: high.nearest.sub(nearest).add(high.error).add(low.error) };
}

/** The same for doubles of any size. A product that is tiny, or overflows by itself, is scaled first. */
export function exactFmaOfDoubles(a: Float, b: Float, c: Float): Rounded {
  const nearest = a.fma(b, c);
  const product = a.mul(b).abs();
  const scale = product.lt(TINY).select(a.like(BOOST), product.isFinite().select(a.like(1), a.like(0.5)));
  const scaled = (value: Float): Float => value.mul(scale).mul(scale);
  const exact = exactFma(a.mul(scale), b.mul(scale), scaled(c));
  // Beside an addend that cannot be scaled up, all of a tiny product is lost.
  const isLost = product
    .lt(TINY)
    .and(c.isFinite())
    .and(c.abs().gt(1 / 2 ** 300));
  const error = isLost.select(a.mul(scale).mul(b.mul(scale)), exact.nearest.sub(scaled(nearest)).add(exact.error));
  return { nearest, error };
}

/** An infinity that came from finite operands lies beyond the exact value. */
export function withOverflow({ nearest, error }: Rounded, ...operands: readonly Float[]): Rounded {
  const overflowed = operands.reduce((all, operand) => all.and(operand.isFinite()), nearest.isInfinite());
  return { nearest, error: overflowed.select(nearest.neg(), error) };
}

function sides({ nearest, error }: Rounded): { short: Bool; beyond: Bool } {
  const outwards = nearest.negative.select(error.neg(), error);
  return { short: outwards.gt(0), beyond: outwards.lt(0) };
}

/** How many places further from zero than `nearest` the result lies: -1, 0 or 1. */
export function correction(value: Rounded, rounding: Rounding): Int {
  if (rounding === 'nearest') return int(0);
  const { short, beyond } = sides(value);
  const { negative } = value.nearest;
  const outwards = { up: negative.not(), down: negative, zero: Bool.of(false) }[rounding];
  return outwards.select(short.toInt(), beyond.toMask());
}

export function round(value: Rounded, rounding: Rounding): Float {
  return rounding === 'nearest' ? value.nearest : value.nearest.stepped(correction(value, rounding));
}

/** An inexact value gets an odd last bit, after which rounding it to a shorter format is as good as rounding once. */
export function roundToOdd({ nearest, error }: Rounded): Float {
  const isInexact = error.abs().gt(0);
  const cut = nearest.stepped(isInexact.and(error.top.xor(nearest.top).ltS(0)).toMask());
  const odd = isInexact.toInt();
  return cut.format.double ? Float.fromLong(cut.long.or(Long.unsigned(odd))) : Float.fromBits(cut.top.or(odd));
}

/** A float that rounds to the same half as the exact sum does. Only a sum that looks like a half, or a tie, can mislead. */
export function sumForHalf(a: Float, b: Float): Float {
  const exact = exactSum(a, b);
  const { nearest } = exact;
  const isInexact = nearest.sub(a).ne(b).or(nearest.sub(b).ne(a));
  return nearest.top.shl(20).eq(0).and(isInexact).rarely(roundToOdd(exact), nearest);
}

/** A double as a float. */
export function narrow(value: Float, rounding: Rounding): Float {
  const nearest = value.narrow();
  const step = correction({ nearest: nearest.widen(), error: value.sub(nearest.widen()) }, rounding);
  return nearest.stepped(step);
}
