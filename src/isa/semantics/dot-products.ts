/** Dot products of the elements that two registers hold, within each lane. */
import { type Float, SINGLE } from '../ir/float.js';
import { Int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { make, SIGNED_FIELDS } from '../ir/node.js';
import {
  bitsOf,
  dropsDenormals,
  floatFactor,
  floatWord,
  integerFactor,
  isInteger,
  isSigned,
  sumOfProducts,
} from './factors.js';
import { HALF_MIN_NORMAL, toHalf } from './half.js';
import { DESTINATION, type Meaning, type Operation } from './operation.js';
import { type Half, pickedHalf } from './packed.js';
import { nearestBrainFloat } from './small-floats.js';
import { setSaturated } from './vector-integer.js';

const NAME = /^v_dot\d(c|acc)?_([a-z]+\d+)_([a-z]+\d+)(?:_([a-z]+8))?$/;

function elementsOf(type: string): number[] {
  return Array.from({ length: 32 / bitsOf(type) }, (_, element) => element);
}

function firstBit(op: Operation, type: string, source: number, element: number): number {
  return bitsOf(type) * (bitsOf(type) === 16 ? pickedHalf(op, source, element as Half) : element);
}

function integerDot(op: Operation, signed: boolean, type: string, addend: number): void {
  const widened = signed ? Long.signed : Long.unsigned;
  const factor = (source: number, element: number): Int =>
    integerFactor(op, type, source, op.word(source), firstBit(op, type, source, element));
  const form = SIGNED_FIELDS.reduce((all, flag, source) => all | (isSigned(op, type, source) ? flag : 0), bitsOf(type));
  // The sum of two products of 16 bits may not fit in a word.
  const products =
    bitsOf(type) === 16
      ? elementsOf(type).map((element) => factor(0, element).mul(factor(1, element)))
      : [new Int(make('dot', [op.word(0).node, op.word(1).node], form))];
  const sum = products.reduce((total, product) => total.add(widened(product)), widened(op.word(addend)));
  setSaturated(op, sum, signed);
}

function withSign(value: Float, absolute: boolean, negated: boolean): Float {
  const magnitude = absolute ? value.abs() : value;
  return negated ? magnitude.neg() : magnitude;
}

function floatFactorOf(op: Operation, type: string, source: number, element: number): Float {
  const value = floatFactor(op, type, floatWord(op, type, source).shr(firstBit(op, type, source, element)));
  const negation = op.instruction.encoding === 'vop3p' && element === 1 ? 'negHi' : 'neg';
  return withSign(value, op.has('abs', source), op.has(negation, source));
}

function floatDot(op: Operation, result: string, types: readonly string[], addend: number): void {
  const pairs = elementsOf(types[0]).map(
    (element) => [floatFactorOf(op, types[0], 0, element), floatFactorOf(op, types[1], 1, element)] as const,
  );
  const bits = floatWord(op, result, addend).shr(result !== 'f32' && op.has('opSel', addend) ? 16 : 0);
  // For the addend of a packed instruction, `neg_hi` stands for `abs`.
  const absolute = op.has('abs', addend) || op.has('negHi', addend);
  const start = withSign(floatFactor(op, result, bits), absolute, op.has('neg', addend));
  const sum = sumOfProducts(pairs, start);
  // Those with a result of 16 bits raise no exceptions.
  if (result === 'f32') {
    for (const factor of pairs.flat())
      op.exceptions?.operand(factor, types[0] === 'f16' ? HALF_MIN_NORMAL : SINGLE.minNormal);
    op.exceptions?.operand(start, SINGLE.minNormal);
  }
  const precision = op.precision(32);
  if (result === 'f32') op.setFloat(sum, dropsDenormals(op, types[0]) ? precision.flushing() : precision);
  else op.setShort(result === 'f16' ? toHalf(sum, 'nearest', op.precision(16).mode.saturates) : nearestBrainFloat(sum));
}

export function dotProduct(name: string): Meaning | undefined {
  const [, accumulates, result, a, b = a] = NAME.exec(name) ?? [];
  if (!result) return undefined;
  const addend = accumulates ? DESTINATION : 2;
  if (isInteger(result)) return (op) => integerDot(op, result === 'i32', a, addend);
  return (op) => floatDot(op, result, [a, b], addend);
}
