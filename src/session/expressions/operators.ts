/**
 * C's operators on values. Integers wrap at their own width, and a float is rounded to its own type after each step.
 */
import { type ArrayType, type PointerType, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { converted, decayed, isTrue, unwrapped } from '../../source/values/convert.js';
import { plainType } from '../../source/values/hip-types.js';
import { asMemberPointer, isNullMemberPointer } from '../../source/values/member-pointers.js';
import { baseOffset } from '../../source/values/members.js';
import type { Store, Value } from '../../source/values/model.js';
import { addressBits, advanced, asInteger, isNull, resolved } from '../../source/values/pointers.js';
import { typeName } from '../../source/values/type-names.js';
import {
  asArray,
  asPointer,
  asRecord,
  asVector,
  byteSize,
  commonType,
  isArithmetic,
  isBoolean,
  isFloat,
  isIntegral,
  isScalar,
  LONG,
  promoted,
  sameType,
  sizeOfComplete,
} from '../../source/values/types.js';
import {
  booleanValue,
  bytesOf,
  bytesValue,
  floatValue,
  integerOf,
  integerValue,
  numberOf,
  partOf,
  targetOf,
} from '../../source/values/value.js';
import { expressionErrors } from './errors.js';
import type { ArithmeticOperator, ComparisonOperator, UnaryOperator } from './syntax.js';

export interface Operands {
  readonly store: Store;
  /** Only the type of the result matters, and memory reads as zeros, so dividing by zero is no error. */
  readonly typesOnly?: boolean;
  warn(text: string): void;
}

export const FLOAT_OPERATIONS: Partial<Record<ArithmeticOperator, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

const INTEGER_OPERATIONS: Record<ArithmeticOperator, (a: bigint, b: bigint) => bigint> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
};

export const COMPARISONS: Record<ComparisonOperator, <T extends number | bigint>(a: T, b: T) => boolean> = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '>': (a, b) => a > b,
  '<=': (a, b) => a <= b,
  '>=': (a, b) => a >= b,
};

export function isShift(operator: ArithmeticOperator): boolean {
  return operator === '<<' || operator === '>>';
}

/** The type in which an operator works on two numbers, which is also that of its result. */
export function resultType(operator: ArithmeticOperator, left: Type, right: Type): Type {
  if (isShift(operator) && !isFloat(right)) return promoted(left);
  return '&|^'.includes(operator) && isBoolean(left) && isBoolean(right) ? left : commonType(left, right);
}

/** How far a pointer moves when one is added to it. */
export function strideOf(pointer: PointerType): number {
  if (asRecord(pointer.target) && sizeOf(pointer.target) === undefined) {
    throw expressionErrors.incompleteTarget(typeName(pointer.target));
  }
  return sizeOfComplete(pointer.target) || 1;
}

export function arithmetic(context: Operands, operator: ArithmeticOperator, first: Value, second: Value): Value {
  const { store } = context;
  const left = decayed(store, first);
  const right = decayed(store, second);
  if (isArithmetic(left.type) && isArithmetic(right.type)) return onNumbers(context, operator, left, right);
  if (vectorOf(left) || vectorOf(right)) return onVectors(context, operator, left, right);
  if (operator === '+' && isIntegral(left.type) && asPointer(right.type)) return moved(store, right, left, 1n);
  const pointer = asPointer(left.type);
  if (pointer && (operator === '+' || operator === '-') && isIntegral(right.type)) {
    return moved(store, left, right, operator === '+' ? 1n : -1n);
  }
  const other = asPointer(right.type);
  if (!pointer || !other || operator !== '-') throw expressionErrors.notArithmetic();
  const from = resolved(targetOf(store, right));
  const to = resolved(targetOf(store, left));
  const isComparable = strideOf(pointer) === strideOf(other) && (from.space === to.space || context.typesOnly);
  if (!isComparable) throw expressionErrors.pointerDifference();
  return integerValue(LONG, BigInt.asIntN(addressBits(to.space), to.offset - from.offset) / BigInt(strideOf(pointer)));
}

function moved(store: Store, pointer: Value, count: Value, sign: bigint): Value {
  const stride = BigInt(strideOf(underlying(pointer.type) as PointerType));
  return integerValue(pointer.type, advanced(targetOf(store, pointer), sign * integerOf(store, count) * stride).offset);
}

function onNumbers(context: Operands, operator: ArithmeticOperator, left: Value, right: Value): Value {
  const { store } = context;
  const type = resultType(operator, left.type, right.type);
  if (isFloat(type)) {
    const operation = FLOAT_OPERATIONS[operator];
    if (!operation) throw expressionErrors.integerOnly();
    return floatValue(type, operation(floatIn(store, left, type), floatIn(store, right, type)));
  }
  const a = integerIn(store, left, type);
  const b = isShift(operator) ? integerOf(store, right) : integerIn(store, right, type);
  if (context.typesOnly) return integerValue(type, 0);
  if (b === 0n && (operator === '/' || operator === '%')) throw expressionErrors.divisionByZero();
  if (isShift(operator) && (b < 0n || b >= byteSize(type) * 8)) {
    context.warn(`${operator === '<<' ? 'left' : 'right'} shift count ${b < 0n ? 'is negative' : '>= width of type'}`);
    return integerValue(type, operator === '>>' && a < 0n ? -1 : 0);
  }
  return integerValue(type, INTEGER_OPERATIONS[operator](a, b));
}

function floatIn(store: Store, value: Value, type: Type): number {
  return numberOf(store, converted(store, value, type, 'cast'));
}

function integerIn(store: Store, value: Value, type: Type): bigint {
  return integerOf(store, converted(store, value, type, 'cast'));
}

/** The shape of an OpenCL or `ext_vector_type` vector, or of one of HIP's classes such as `float4`. */
export function vectorOf(value: Value): Pick<ArrayType, 'element' | 'count'> | undefined {
  const plain = plainType(value.type);
  const members = plain === value.type ? undefined : asRecord(plain)?.members;
  return members ? { element: members[0].type, count: members.length } : asVector(value.type);
}

function componentwise(store: Store, vector: Value, compute: (component: (of: Value) => Value) => Value): Value {
  const { element, count = 0 } = vectorOf(vector) as ArrayType;
  const size = byteSize(element);
  const bytes = new Uint8Array(byteSize(vector.type));
  for (let offset = 0; offset < count * size; offset += size) {
    const result = compute((of) =>
      vectorOf(of) ? partOf(of, element, offset) : converted(store, of, element, 'cast'),
    );
    bytes.set(bytesOf(store, converted(store, result, element, 'cast')), offset);
  }
  return bytesValue(vector.type, bytes);
}

function onVectors(context: Operands, operator: ArithmeticOperator, left: Value, right: Value): Value {
  const [a, b] = [left, right].map(vectorOf);
  if (a && b && (a.count !== b.count || !sameType(a.element, b.element))) throw expressionErrors.vectorMismatch();
  if (!(a && b) && !isArithmetic((a ? right : left).type)) throw expressionErrors.notArithmetic();
  return componentwise(context.store, a ? left : right, (of) => arithmetic(context, operator, of(left), of(right)));
}

export function compared(store: Store, operator: ComparisonOperator, first: Value, second: Value): boolean {
  const holds = COMPARISONS[operator];
  const isEquality = operator === '==' || operator === '!=';
  const [a, b] = [first, second].map((value) => unwrapped(store, value));
  const areEqual = isEquality ? equalWholes(store, a, b) : undefined;
  if (areEqual !== undefined) return areEqual === (operator === '==');
  const [left, right] = [a, b].map((value) => decayed(store, value));
  if (!isScalar(left.type) || !isScalar(right.type)) throw expressionErrors.notComparable(isEquality);
  if (isArithmetic(left.type) && isArithmetic(right.type)) {
    const type = commonType(left.type, right.type);
    const read = isFloat(type) ? floatIn : integerIn;
    return holds(read(store, left, type), read(store, right, type));
  }
  if (isFloat(left.type) || isFloat(right.type)) throw expressionErrors.notComparable(isEquality);
  const bothPointers = asPointer(left.type) !== undefined && asPointer(right.type) !== undefined;
  const rank = (side: Value, other: Value): bigint =>
    addressRank(
      store,
      pointsToBaseOf(other.type, side.type) ? converted(store, side, other.type, 'implicit') : side,
      bothPointers,
    );
  return holds(rank(left, right), rank(right, left));
}

/** A pointer to a derived class moves to its base before it is compared with a pointer to that. */
export function pointsToBaseOf(pointer: Type, other: Type): boolean {
  const [base, derived] = [pointer, other].map((type) => asPointer(type)?.target);
  return Boolean(base && derived && !sameType(base, derived) && baseOffset(derived, base) !== undefined);
}

/** For vectors, arrays and pointers to members. Undefined for any other operands. */
function equalWholes(store: Store, a: Value, b: Value): boolean | undefined {
  const memberPointer = asMemberPointer(a.type) ?? asMemberPointer(b.type);
  if (memberPointer) {
    const [left, right] = [a, b].map((each) => bytesOf(store, converted(store, each, memberPointer, 'implicit')));
    const areNull = [left, right].every((bytes) => isNullMemberPointer(memberPointer, bytes));
    return areNull || Buffer.compare(left, right) === 0;
  }
  if (!sameType(a.type, b.type)) return undefined;
  const vector = vectorOf(a);
  // As in GDB, arrays of one type are equal if their bytes are.
  if (!vector) return asArray(a.type) && Buffer.compare(bytesOf(store, a), bytesOf(store, b)) === 0;
  const { element, count = 0 } = vector;
  const offsets = Array.from({ length: count }, (_, index) => index * byteSize(element));
  return offsets.every((offset) => compared(store, '==', partOf(a, element, offset), partOf(b, element, offset)));
}

const SPACE_RANKS = { global: 0n, generic: 0n, local: 1n, private_lane: 2n, private_wave: 3n };

/** A number that is the same for two pointers to one place, whatever their spaces, and 0 for any null pointer. */
function addressRank(store: Store, value: Value, amongPointers: boolean): bigint {
  const address = targetOf(store, value);
  if (isNull(address)) return 0n;
  // Only `private_wave#0` gives 0 here, and it is not null.
  if (!amongPointers) return asInteger(address) || 1n << 64n;
  const { space, offset } = resolved(address);
  return (SPACE_RANKS[space] << 64n) | offset;
}

export function unary(store: Store, operator: UnaryOperator, value: Value): Value {
  if (operator === '!') return booleanValue(!isTrue(store, value));
  const operand = decayed(store, value);
  if (vectorOf(operand)) return componentwise(store, operand, (of) => unary(store, operator, of(operand)));
  if (operator === '~' && !isIntegral(operand.type)) throw expressionErrors.cannotComplement();
  if (operator === '+' && asPointer(operand.type)) return bytesValue(operand.type, bytesOf(store, operand));
  if (!isArithmetic(operand.type)) throw expressionErrors.cannotNegate();
  const type = promoted(operand.type);
  if (operator === '+') return converted(store, operand, type, 'cast');
  if (isFloat(type)) return floatValue(type, -numberOf(store, operand));
  return integerValue(type, operator === '-' ? -integerOf(store, operand) : ~integerOf(store, operand));
}
