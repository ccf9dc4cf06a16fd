/** The minimum and maximum of floats. They differ in what they make of NaN; -0 is always less than +0. */
import type { Float } from '../ir/float.js';
import type { Bool } from '../ir/integer.js';

/** What an operand that is NaN does to the result: nothing, or nothing unless it is signalling, or make it NaN. */
export type NaNRule = 'ignored' | 'ieee' | 'spreads';

function withNaNs(a: Float, b: Float, ordered: Float, rule: NaNRule): Float {
  const spreads = (value: Float): Bool => (rule === 'ieee' ? value.isSignaling() : value.isNaN());
  const other = a.isNaN().select(b.isNaN().select(a.quieted(), b), a);
  const result = rule === 'ignored' ? other : spreads(a).select(a.quieted(), spreads(b).select(b.quieted(), other));
  return a.isNaN().or(b.isNaN()).rarely(result, ordered);
}

export function minimum(a: Float, b: Float, rule: NaNRule): Float {
  return withNaNs(a, b, a.lt(b).or(a.eq(b).and(a.negative)).select(a, b), rule);
}

export function maximum(a: Float, b: Float, rule: NaNRule): Float {
  return withNaNs(a, b, a.gt(b).or(a.eq(b).and(b.negative)).select(a, b), rule);
}

/** With a NaN among them it is their minimum. */
export function median(a: Float, b: Float, c: Float, rule: NaNRule): Float {
  const lower = minimum(a, b, rule);
  const middle = maximum(lower, minimum(maximum(a, b, rule), c, rule), rule);
  return a
    .isNaN()
    .or(b.isNaN())
    .or(c.isNaN())
    .rarely(minimum(lower, c, rule), middle);
}
