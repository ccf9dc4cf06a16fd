/** What each atomic operation stores. */
import type { AtomicUpdate } from '../ir/effects.js';
import { Float } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { maximum, minimum } from './extremes.js';
import { fromHalf, joinHalves, toHalf } from './half.js';
import { fromBrainFloat, nearestBrainFloat } from './small-floats.js';

/** A 32-bit value comes extended to 64. `second` is what a compare-and-swap compares with. */
type Update = (old: Long, data: Long, second: Long) => Long;

const INTEGER_UPDATES: Readonly<Record<string, Update>> = {
  swap: (_, data) => data,
  cmpswap: (old, data, second) => old.eq(second).select(data, old),
  add: (old, data) => old.add(data),
  sub: (old, data) => old.sub(data),
  rsub: (old, data) => data.sub(old),
  sub_clamp: (old, data) => old.ltU(data).select(long(0), old.sub(data)),
  cond_sub: (old, data) => old.ltU(data).select(old, old.sub(data)),
  wrap: (old, data, second) => old.ltU(data).select(old.add(second), old.sub(data)),
  inc: (old, data) => old.ltU(data).select(old.add(1), long(0)),
  dec: (old, data) => old.eq(0).or(data.ltU(old)).select(data, old.sub(1)),
  min: (old, data) => data.ltU(old).select(data, old),
  max: (old, data) => old.ltU(data).select(data, old),
  and: (old, data) => old.and(data),
  or: (old, data) => old.or(data),
  xor: (old, data) => old.xor(data),
  mskor: (old, data, second) => old.and(data.not()).or(second),
};

const SIGNED_UPDATES: Readonly<Record<string, Update>> = {
  min: (old, data) => data.ltS(old).select(data, old),
  max: (old, data) => old.ltS(data).select(data, old),
};

const FLOAT_UPDATES: Readonly<Record<string, (old: Float, data: Float, second: Float) => Float>> = {
  add: (old, data) => old.add(data),
  min: (old, data) => minimum(old, data, 'ignored'),
  max: (old, data) => maximum(old, data, 'ignored'),
  cmpswap: (old, data, second) => old.eq(second).select(data, old),
};

const PAIR_SUMS: Readonly<Record<string, (a: Int, b: Int) => Int>> = {
  f16: (a, b) => toHalf(fromHalf(a).add(fromHalf(b)), 'nearest'),
  bf16: (a, b) => nearestBrainFloat(fromBrainFloat(a).add(fromBrainFloat(b))),
};

function updateOf(operation: string, type: string): Update | undefined {
  if (operation === 'pk_add') {
    const sum = PAIR_SUMS[type];
    return ({ low: a }, { low: b }) => Long.unsigned(joinHalves(sum(a, b), sum(a.shr(16), b.shr(16))));
  }
  if (!type.startsWith('f')) return (type.startsWith('i') ? SIGNED_UPDATES : INTEGER_UPDATES)[operation];
  const update = FLOAT_UPDATES[operation];
  if (!update) return undefined;
  if (type === 'f64')
    return (old, data, second) => update(Float.fromLong(old), Float.fromLong(data), Float.fromLong(second)).long;
  return (old, data, second) =>
    Long.unsigned(update(Float.fromBits(old.low), Float.fromBits(data.low), Float.fromBits(second.low)).top);
}

/** `type` is one such as `u32` or `f64`. */
export function atomicUpdate(operation: string, type: string): AtomicUpdate | undefined {
  const update = updateOf(operation, type);
  const words = type.endsWith('64') ? 2 : 1;
  const join = ([low = int(0), high = int(0)]: readonly Int[]): Long =>
    words === 2 ? new Long(low, high) : Long[type.startsWith('i') ? 'signed' : 'unsigned'](low);
  return (
    update && {
      name: `${operation}_${type}`,
      words,
      apply(old, data, second): Int[] {
        const { low, high } = update(join(old), join(data), join(second));
        return [low, high].slice(0, words);
      },
    }
  );
}
