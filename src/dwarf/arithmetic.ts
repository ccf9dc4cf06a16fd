/** The integers on the stack of a DWARF expression. */
import type { OperationName } from './operations.js';

export interface IntegerType {
  readonly bits: number;
  /** It is undefined for the generic type, where each operation decides. */
  readonly signed?: boolean;
  /** The value is the bits of a float, which can be moved but not computed with. */
  readonly isFloat?: boolean;
}

export interface Integer {
  readonly kind: 'integer';
  /** Never negative. */
  readonly value: bigint;
  readonly type: IntegerType;
}

export const GENERIC: IntegerType = { bits: 64 };

export function integer(value: bigint, type = GENERIC): Integer {
  return { kind: 'integer', value: BigInt.asUintN(type.bits, value), type };
}

/** The number that it stands for. One of the generic type counts as signed if `byDefault` says so. */
export function numberOf({ value, type }: Integer, byDefault: 'signed' | 'unsigned'): bigint {
  return (type.signed ?? byDefault === 'signed') ? BigInt.asIntN(type.bits, value) : value;
}

const MAX_SHIFT = 128n;
const limited = (shift: bigint): bigint => (shift < MAX_SHIFT ? shift : MAX_SHIFT);
const signed = (operand: Integer): bigint => numberOf(operand, 'signed');

export const UNARY: Partial<Record<OperationName, (a: Integer) => bigint>> = {
  abs: (a) => (signed(a) < 0n ? -signed(a) : a.value),
  neg: (a) => -a.value,
  not: (a) => ~a.value,
};

/** It is undefined where there is no result. */
export const BINARY: Partial<Record<OperationName, (a: Integer, b: Integer) => bigint | boolean | undefined>> = {
  and: (a, b) => a.value & b.value,
  or: (a, b) => a.value | b.value,
  xor: (a, b) => a.value ^ b.value,
  plus: (a, b) => a.value + b.value,
  minus: (a, b) => a.value - b.value,
  mul: (a, b) => a.value * b.value,
  div: (a, b) => (b.value === 0n ? undefined : signed(a) / signed(b)),
  mod: (a, b) => (b.value === 0n ? undefined : numberOf(a, 'unsigned') % numberOf(b, 'unsigned')),
  shl: (a, b) => a.value << limited(b.value),
  shr: (a, b) => a.value >> limited(b.value),
  shra: (a, b) => BigInt.asIntN(a.type.bits, a.value) >> limited(b.value),
  eq: (a, b) => a.value === b.value,
  ne: (a, b) => a.value !== b.value,
  lt: (a, b) => signed(a) < signed(b),
  le: (a, b) => signed(a) <= signed(b),
  gt: (a, b) => signed(a) > signed(b),
  ge: (a, b) => signed(a) >= signed(b),
};
