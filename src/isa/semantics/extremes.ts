/** The minimum and maximum of floats. They differ in what they make of NaN; -0 is always less than +0. */
import { Float } from '../ir/float.js';
import type { Bool } from '../ir/integer.js';
import { maybeQuiet } from './half.js';

/** What an operand that is NaN does to the result: nothing, or nothing unless it is signalling, or make it NaN. */
export type NaNRule = 'ignored' | 'ieee' | 'spreads';

/** `first` and `second` are the result, found in both orders. They differ for two zeros, and are unordered for a NaN. */
function extreme(a: Float, b: Float, [first, second]: readonly Float[], signs: 'and' | 'or', rule: NaNRule): Float {
  const spreads = (value: Float): Bool => (rule === 'ieee' ? value.isSignaling() : value.isNaN());
  const other = a.isNaN().select(b.isNaN().select(a.quieted(), b), a);
  const result = rule === 'ignored' ? other : spreads(a).select(a.quieted(), spreads(b).select(b.quieted(), other));
  const ordered = a.format.double
    ? Float.fromLong(first.long[signs](second.long))
    : Float.fromBits(first.top[signs](second.top));
  return first.ne(second).rarely(result, ordered);
}

export function minimum(a: Float, b: Float, rule: NaNRule): Float {
  const [x, y] = [a, b].map(maybeQuiet);
  return extreme(a, b, [x.lt(y).select(x, y), y.lt(x).select(y, x)], 'or', rule);
}

export function maximum(a: Float, b: Float, rule: NaNRule): Float {
  const [x, y] = [a, b].map(maybeQuiet);
  return extreme(a, b, [x.lt(y).select(y, x), y.lt(x).select(x, y)], 'and', rule);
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
