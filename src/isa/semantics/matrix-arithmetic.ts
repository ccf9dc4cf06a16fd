/** The arithmetic of a matrix product. Between its steps a value is one word, or two for a double. */
import { DOUBLE, Float, single } from '../ir/float.js';
import type { Int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { fieldAt } from './bits.js';
import type { ExceptionLog } from './exceptions.js';
import { bitsOf, dropsDenormals, floatFactor, integerFactor, isInteger, sumOfProducts } from './factors.js';
import { toHalf } from './half.js';
import type { Operation } from './operation.js';
import { NAN_SCALE, nearestBrainFloat, SCALE_BIAS, timesPowerOfTwo } from './small-floats.js';
import { saturated } from './vector-integer.js';

export type Words = readonly Int[];

/** The number types of A, B and C. */
export type MatrixTypes = readonly [string, string, string];

export const ADDEND = 2;

/** So many factors share a scale. */
export const SCALE_BLOCK = 32;

export interface MatrixArithmetic {
  /** An element of A, B or C, from the registers of that source. */
  read(source: number, registers: Words, element: number): Words;
  /** The bits of an element of D. With `scales`, those of A and B apply to each block of the products. */
  sum(pairs: readonly (readonly [Words, Words])[], addend: Words, scales?: readonly (readonly Int[])[]): Words;
}

function locate(type: string, registers: Words, element: number): [word: Int, first: number] {
  const bit = element * bitsOf(type);
  return [registers[bit >> 5], bit & 31];
}

function integers(op: Operation, types: MatrixTypes): MatrixArithmetic {
  return {
    read: (source, registers, element) => [
      integerFactor(op, types[source], source, ...locate(types[source], registers, element)),
    ],
    sum(pairs, [addend]): Words {
      const products = pairs.map(([[a], [b]]) => a.mul(b)).reduce((sum, product) => sum.add(product));
      return [op.clamps ? saturated(Long.signed(products).add(Long.signed(addend)), true) : products.add(addend)];
    },
  };
}

/** `blgp` has a bit to negate each source. */
function doubles(op: Operation, log: ExceptionLog | undefined): MatrixArithmetic {
  const join = ([low, high]: Words): Float => Float.fromLong(new Long(low, high));
  const fused = (a: Float, b: Float, c: Float): Float => {
    const sum = a.fma(b, c);
    for (const operand of [a, b, c]) log?.operand(operand, DOUBLE.minNormal);
    log?.result(sum, sum, { minNormal: DOUBLE.minNormal, limit: Infinity });
    return sum;
  };
  return {
    read: (source, registers, element) => [
      registers[2 * element],
      registers[2 * element + 1].xor(((op.modifiers.blgp ?? 0) >> source) << 31),
    ],
    sum(pairs, addend): Words {
      const { low, high } = pairs.reduce((sum, [a, b]) => fused(join(a), join(b), sum), join(addend)).long;
      return [low, high];
    },
  };
}

/** Each step is a fused multiply-add that follows the mode's rule for denormals, and always rounds to nearest. */
function singles(op: Operation): MatrixArithmetic {
  const precision = op.precision(32).quiet();
  return {
    read: (_, registers, element) => [precision.decode(Long.unsigned(registers[element])).top],
    sum: (pairs, [addend]) => [
      pairs.reduce(
        (sum, [[a], [b]]) => precision.encode(Float.fromBits(a).fma(Float.fromBits(b), Float.fromBits(sum))).low,
        addend,
      ),
    ],
  };
}

/** `neg_lo` and `neg_hi` negate the even and the odd elements of A and B. For C, `neg_hi` stands for `abs`. */
function narrowFloats(op: Operation, types: MatrixTypes): MatrixArithmetic {
  const encode = (value: Float): Int => {
    if (types[ADDEND] === 'f16') return toHalf(value, 'nearest', op.precision(16).mode.saturates);
    if (types[ADDEND] === 'bf16') return nearestBrainFloat(value);
    return (dropsDenormals(op, types[0]) ? value.flushed() : value).top;
  };
  return {
    read(source, registers, element): Words {
      const bits = bitsOf(types[source]);
      const value = floatFactor(op, types[source], fieldAt(registers, element * bits, bits));
      const magnitude = source === ADDEND && op.has('negHi', source) ? value.abs() : value;
      const negated = op.has(source !== ADDEND && element % 2 === 1 ? 'negHi' : 'neg', source);
      return [(negated ? magnitude.neg() : magnitude).top];
    },
    sum(pairs, [addend], scales): Words {
      const floats = pairs.map(([[a], [b]]) => [Float.fromBits(a), Float.fromBits(b)] as const);
      if (!scales) return [encode(sumOfProducts(floats, Float.fromBits(addend)))];
      const blocks = scales.map(([a, b], block) => {
        const sum = sumOfProducts(floats.slice(block * SCALE_BLOCK, (block + 1) * SCALE_BLOCK), single(0));
        return a
          .maxU(b)
          .eq(NAN_SCALE)
          .select(single(Number.NaN), timesPowerOfTwo(sum, a.add(b).sub(2 * SCALE_BIAS)));
      });
      return [encode(blocks.reduce((sum, block) => sum.add(block)).add(Float.fromBits(addend)))];
    },
  };
}

export function matrixArithmetic(op: Operation, types: MatrixTypes, log?: ExceptionLog): MatrixArithmetic {
  if (isInteger(types[0])) return integers(op, types);
  if (types[0] === 'f64') return doubles(op, log);
  return types[0] === 'f32' ? singles(op) : narrowFloats(op, types);
}
