/** C's arithmetic on JavaScript's numbers, for compiled conditions. A 64-bit integer is one only while it is exact. */
import { type Type, underlying } from '../../dwarf/types.js';
import { floatBytes, floatOf } from '../../source/values/scalars.js';
import { byteSize, isBoolean, isFloat, isIntegral, isSigned } from '../../source/values/types.js';
import { FLOAT_OPERATIONS } from './operators.js';
import type { ArithmeticOperator } from './syntax.js';

/** Thrown where the short cut does not reach. It is no `Error`, as a stack trace would cost more than the long way. */
export const UNSURE = Symbol('unsure');

export function unsure(): never {
  throw UNSURE;
}

export type NumberFunction = (value: number) => number;

const scratch = new DataView(new ArrayBuffer(8));

function word(bytes: Uint8Array, at: number): number {
  return bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
}

/** How to read a scalar of this type. The reader gives undefined for an integer that a number cannot hold. */
export function decoder(type: Type): ((bytes: Uint8Array) => number | undefined) | undefined {
  const size = byteSize(type);
  if (isFloat(type) && size === 4) {
    return (bytes) => {
      scratch.setInt32(0, word(bytes, 0));
      return scratch.getFloat32(0);
    };
  }
  if (isFloat(type)) return (bytes) => floatOf(bytes, type);
  if ((!isIntegral(type) && !('target' in underlying(type))) || size > 8) return undefined;
  const signed = isSigned(type);
  if (size === 8) {
    return (bytes) => {
      const value = (signed ? word(bytes, 4) : word(bytes, 4) >>> 0) * 2 ** 32 + (word(bytes, 0) >>> 0);
      return Number.isSafeInteger(value) ? value : undefined;
    };
  }
  const wrap = wrapping(type);
  if (size === 4) return (bytes) => wrap(word(bytes, 0));
  return (bytes) => wrap(size === 1 ? bytes[0] : bytes[0] | (bytes[1] << 8));
}

/** Brings an exact integer into the range of a type. */
function wrapping(type: Type): NumberFunction {
  const unused = 32 - 8 * byteSize(type);
  if (unused >= 0)
    return isSigned(type) ? (value) => (value << unused) >> unused : (value) => (value << unused) >>> unused;
  const least = isSigned(type) ? Number.MIN_SAFE_INTEGER : 0;
  // Adding 0 turns -0 into the only zero that integers have.
  return (value) => (value >= least && value <= Number.MAX_SAFE_INTEGER ? value + 0 : unsure());
}

function rounding(type: Type): NumberFunction {
  const size = byteSize(type);
  if (size === 4) return Math.fround;
  return size === 8 ? (value) => value : (value) => floatOf(floatBytes(value, type), type);
}

export function conversion(from: Type, to: Type): NumberFunction | undefined {
  if (isBoolean(to)) return (value) => (value !== 0 ? 1 : 0);
  if (isFloat(to)) return rounding(to);
  if (!isIntegral(to)) return undefined;
  const wrap = wrapping(to);
  return isFloat(from) ? (value) => wrap(Math.trunc(value)) : wrap;
}

type Operation = (a: number, b: number) => number;

/** Both operands have been converted to `type`, but for the count of a shift. */
export function binaryOperation(operator: ArithmeticOperator, type: Type): Operation | undefined {
  const isReal = isFloat(type);
  const operation = isReal ? FLOAT_OPERATIONS[operator] : integerOperation(operator, 8 * byteSize(type));
  const fit = isReal ? rounding(type) : wrapping(type);
  return operation && ((a, b) => fit(operation(a, b)));
}

function integerOperation(operator: ArithmeticOperator, bits: number): Operation {
  const isWide = bits > 32;
  const count = (b: number): number => (b >= 0 && b < bits ? b : unsure());
  const bitwise = (on: Operation): Operation =>
    isWide ? (a, b) => on(Math.floor(a / 2 ** 32), Math.floor(b / 2 ** 32)) * 2 ** 32 + (on(a, b) >>> 0) : on;
  const operations: Record<ArithmeticOperator, Operation> = {
    '+': (a, b) => a + b,
    '-': (a, b) => a - b,
    '*': isWide ? (a, b) => a * b : Math.imul,
    '/': (a, b) => (b === 0 ? unsure() : (a - (a % b)) / b),
    '%': (a, b) => (b === 0 ? unsure() : a % b),
    '&': bitwise((a, b) => a & b),
    '|': bitwise((a, b) => a | b),
    '^': bitwise((a, b) => a ^ b),
    '<<': isWide ? (a, b) => a * 2 ** count(b) : (a, b) => a << count(b),
    '>>': (a, b) => Math.floor(a / 2 ** count(b)),
  };
  return operations[operator];
}
