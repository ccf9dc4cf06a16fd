/** Packed operands: each half of the result picks a half of each source. */
import type { Float } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { joinHalves } from './half.js';
import { DESTINATION, type Operation } from './operation.js';
import type { Precision } from './precision.js';

export type Half = 0 | 1;

export function pickedHalf(op: Operation, source: number, half: Half): number {
  if (op.instruction.encoding !== 'vop3p' || source === DESTINATION) return half;
  return Number(op.has(half === 0 ? 'opSel' : 'opSelHi', source));
}

export function packedShort(op: Operation, source: number, half: Half, signed = false, holdsHalf = false): Int {
  const word = op.word(source, holdsHalf);
  const first = pickedHalf(op, source, half) * 16;
  return signed ? word.signedField(first, 16) : word.field(first, 16);
}

/** A constant fills only the low word of a pair. */
export function wordOfPair(op: Operation, source: number, position: number): Int {
  if (position === 0) return op.word(source);
  return op.source(source).kind === 'float' ? int(0) : op.long(source).high;
}

export function packedFloat(op: Operation, source: number, half: Half, precision: Precision): Float {
  const bits =
    precision.width === 16
      ? packedShort(op, source, half, false, true)
      : wordOfPair(op, source, pickedHalf(op, source, half));
  const value = precision.decode(Long.unsigned(bits));
  return op.has(half === 0 ? 'neg' : 'negHi', source) ? value.neg() : value;
}

export function setPackedFloats(op: Operation, precision: Precision, resultFor: (half: Half) => Float): void {
  const [low, high] = ([0, 1] as const).map(
    (half) => precision.encode(op.clamps ? precision.clamp(resultFor(half)) : resultFor(half)).low,
  );
  op.setWords(precision.width === 16 ? [joinHalves(low, high)] : [low, high]);
}
