/** The number types that dot and matrix products multiply, by the names that their mnemonics give them. */
import { Float, SINGLE } from '../ir/float.js';
import type { Int } from '../ir/integer.js';
import { fromHalf, HALF_MIN_NORMAL } from './half.js';
import type { Operation } from './operation.js';
import { fromBrainFloat, fromSmallFloat, isSmallType, smallFormat } from './small-floats.js';

/** xf32 has the ten fraction bits of a half, and ignores the rest. */
const XF32_BITS = ~0x1fff;

export function bitsOf(type: string): number {
  return Number(type.replace(/^\D+/, ''));
}

export function isInteger(type: string): boolean {
  return !type.includes('f');
}

/** A source of type `iu` is signed if its `neg` bit is set. */
export function isSigned(op: Operation, type: string, source: number): boolean {
  return type.startsWith('iu') ? op.has('neg', source) : type.startsWith('i');
}

export function integerFactor(op: Operation, type: string, source: number, word: Int, first: number): Int {
  return isSigned(op, type, source) ? word.signedField(first, bitsOf(type)) : word.field(first, bitsOf(type));
}

export function dropsDenormals(op: Operation, type: string): boolean {
  return op.context.target.dropsProductDenormals && bitsOf(type) === 16;
}

/** A float of at most 32 bits, from the low bits. */
export function floatFactor(op: Operation, type: string, bits: Int): Float {
  if (isSmallType(type)) return fromSmallFloat(bits, smallFormat(type, op.context.target));
  if (bitsOf(type) === 32) return Float.fromBits(type === 'xf32' ? bits.and(XF32_BITS) : bits);
  const value = type === 'f16' ? fromHalf(bits) : fromBrainFloat(bits);
  return dropsDenormals(op, type) ? value.flushed(type === 'f16' ? HALF_MIN_NORMAL : SINGLE.minNormal) : value;
}

/** A source that holds floats of `type`. An inline constant is one of them, in the low bits. */
export function floatWord(op: Operation, type: string, source: number): Int {
  const word = op.word(source, type === 'f16');
  return type === 'bf16' && op.source(source).kind === 'float' ? word.shr(16) : word;
}

/**
 * Products of narrow floats are exact. The chips add them with extra bits that are not documented, so they are added
 * to each other first, and meet the addend, which is mostly far larger, in a single rounding.
 */
export function sumOfProducts([first, ...rest]: readonly (readonly [Float, Float])[], addend: Float): Float {
  return rest.reduce((sum, [a, b]) => a.fma(b, sum), first[0].mul(first[1])).add(addend);
}
