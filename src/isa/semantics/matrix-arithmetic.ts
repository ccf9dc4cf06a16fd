/** The arithmetic of a matrix product. Between its steps a value is one word, or two for a double. */
import { DOUBLE, Float, single } from '../ir/float.js';
import type { Int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import type { ProductStep } from '../ir/subroutine-steps.js';
import { fieldAt } from './bits.js';
import { ExceptionLog } from './exceptions.js';
import { bitsOf, dropsDenormals, floatFactor, integerFactor, isInteger } from './factors.js';
import { HALF_MIN_NORMAL, toHalf } from './half.js';
import type { Operation } from './operation.js';
import { NAN_SCALE, nearestBrainFloat, SCALE_BIAS, timesPowerOfTwo } from './small-floats.js';
import { saturated } from './vector-integer.js';

export type Words = readonly Int[];

/** The number types of A, B and C. */
export type MatrixTypes = readonly [string, string, string];

export const ADDEND = 2;

const SIGN = 1 << 31;

export interface MatrixArithmetic {
  /** An element of A, B or C, from the registers of that source. */
  read(source: number, registers: Words, element: number): Words;
  readonly summing: Pick<ProductStep, 'numbers' | 'addendFirst' | 'flushes'>;
  /**
   * The bits of an element of D, where it takes more than adding C. There is one sum of products, or with `scales` one
   * for each block, to which the scales of A and B apply.
   */
  readonly finish?: (sums: Words, addend: Int, scales: readonly Words[]) => Int;
}

function locate(type: string, registers: Words, element: number): [word: Int, first: number] {
  const bit = element * bitsOf(type);
  return [registers[bit >> 5], bit & 31];
}

function integers(op: Operation, types: MatrixTypes): MatrixArithmetic {
  const clamped = ([sum]: Words, addend: Int): Int => saturated(Long.signed(sum).add(Long.signed(addend)), true);
  return {
    read: (source, registers, element) => [
      integerFactor(op, types[source], source, ...locate(types[source], registers, element)),
    ],
    summing: { numbers: 'shortPairs' },
    finish: op.clamps ? clamped : undefined,
  };
}

/** `blgp` has a bit to negate each source. */
function doubles(op: Operation): MatrixArithmetic {
  return {
    read: (source, registers, element) => [
      registers[2 * element],
      registers[2 * element + 1].xor(((op.modifiers.blgp ?? 0) >> source) << 31),
    ],
    summing: { numbers: 'doubles', addendFirst: true },
  };
}

/** The exceptions that a lane's sums of doubles raise. */
export function exceptionsOf(sums: readonly { pairs: readonly (readonly Words[])[]; addend: Words }[]): Int {
  const log = new ExceptionLog();
  const join = ([low, high]: Words): Float => Float.fromLong(new Long(low, high));
  for (const { pairs, addend } of sums) {
    let sum = join(addend);
    for (const [a, b] of pairs.map((pair) => pair.map(join))) {
      for (const operand of [a, b, sum]) log.operand(operand, DOUBLE.minNormal);
      sum = a.fma(b, sum);
      log.result(sum, sum, { minNormal: DOUBLE.minNormal, limit: Infinity });
    }
  }
  return log.bits;
}

/** Each step is a fused multiply-add that follows the mode's rule for denormals, and always rounds to nearest. */
function singles(op: Operation): MatrixArithmetic {
  const precision = op.precision(32).quiet();
  return {
    read: (_, registers, element) => [precision.decode(Long.unsigned(registers[element])).top],
    summing: { numbers: 'singles', addendFirst: true, flushes: precision.mode.flushesResults },
  };
}

/**
 * Reads the high 16 bits. It takes half the work of `fromHalf`, and differs only in making a NaN quiet, as the
 * arithmetic that follows would.
 */
function halfFactor(word: Int, flushes: boolean): Float {
  // With ones in front of the exponent, the largest is that of a float's infinity. The sign falls among those ones.
  const normal = Float.fromBits(word.shr(3).or(0x7000_0000)).mul(2 ** -112);
  // A denormal has been given a leading one. Without it, only a denormal is the smaller.
  const magnitude = flushes
    ? normal.top.and(normal.top.gtS(single(HALF_MIN_NORMAL).top.sub(1)).toMask())
    : normal.top.minS(normal.sub(HALF_MIN_NORMAL).add(normal).top);
  return Float.fromBits(magnitude.or(word.and(SIGN)));
}

function narrowFloat(op: Operation, type: string, registers: Words, element: number): Float {
  const bits = bitsOf(type);
  if (bits !== 16) return floatFactor(op, type, fieldAt(registers, element * bits, bits));
  const word = registers[element >> 1];
  const high = element % 2 === 0 ? word.shl(16) : word.and(~0xffff);
  if (type === 'f16') return halfFactor(high, dropsDenormals(op, type));
  return dropsDenormals(op, type) ? Float.fromBits(high).flushed() : Float.fromBits(high);
}

function scaled(sum: Int, [a, b]: Words): Float {
  // A block's sum starts from +0.
  const value = timesPowerOfTwo(Float.fromBits(sum).add(0), a.add(b).sub(2 * SCALE_BIAS));
  return a.maxU(b).eq(NAN_SCALE).select(single(Number.NaN), value);
}

/**
 * The products are added as `sumOfProducts` does. `neg_lo` and `neg_hi` negate the even and the odd elements of A and B.
 * For C, `neg_hi` stands for `abs`.
 */
function narrowFloats(op: Operation, types: MatrixTypes): MatrixArithmetic {
  const finish = (sums: Words, addend: Int, scales: readonly Words[]): Int => {
    const blocks = sums.map((sum, block) => (scales[block] ? scaled(sum, scales[block]) : Float.fromBits(sum)));
    const value = blocks.reduce((sum, block) => sum.add(block)).add(Float.fromBits(addend));
    if (types[ADDEND] === 'f16') return toHalf(value, 'nearest', op.precision(16).mode.saturates);
    return types[ADDEND] === 'bf16' ? nearestBrainFloat(value) : value.top;
  };
  return {
    read(source, registers, element): Words {
      const value = narrowFloat(op, types[source], registers, element);
      const magnitude = source === ADDEND && op.has('negHi', source) ? value.abs() : value;
      const negated = op.has(source !== ADDEND && element % 2 === 1 ? 'negHi' : 'neg', source);
      return [(negated ? magnitude.neg() : magnitude).top];
    },
    summing: { numbers: 'singles', flushes: dropsDenormals(op, types[0]) },
    finish: op.operands.scaleA || bitsOf(types[ADDEND]) === 16 ? finish : undefined,
  };
}

export function matrixArithmetic(op: Operation, types: MatrixTypes): MatrixArithmetic {
  if (isInteger(types[0])) return integers(op, types);
  if (types[0] === 'f64') return doubles(op);
  return types[0] === 'f32' ? singles(op) : narrowFloats(op, types);
}
