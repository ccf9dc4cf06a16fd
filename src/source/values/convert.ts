/** C's conversions, for casts, assignments and arguments. */

import type { AddressSpace } from '../../common/address-space.js';
import { type PointerType, type Type, underlying } from '../../dwarf/types.js';
import { tensorErrors } from '../tensors/errors.js';
import { checkOneNumber, truthOf } from '../tensors/objects.js';
import { valueErrors } from './errors.js';
import { plainType, smallFloatDecoder } from './hip-types.js';
import { asMemberPointer, isNullMemberPointer, nullMemberPointer } from './member-pointers.js';
import { baseOffset, checkOneBase } from './members.js';
import type { Address, Store, Value } from './model.js';
import { partOfType } from './objects.js';
import { addressAt, advanced, asInteger, isNull, nullOffset, offsetIn } from './pointers.js';
import { typeName } from './type-names.js';
import {
  asArray,
  asPointer,
  asRecord,
  asReference,
  asVector,
  byteSize,
  checkComplete,
  DOUBLE,
  FLOAT,
  isArithmetic,
  isBoolean,
  isFloat,
  isIntegral,
  isScalar,
  isSigned,
  sameType,
} from './types.js';
import {
  addressOf,
  assigned,
  bytesOf,
  bytesValue,
  elementOf,
  floatValue,
  integerOf,
  integerValue,
  memberOf,
  memoryValue,
  numberOf,
  partOf,
  pointerValue,
  referent,
  targetOf,
  VOID_VALUE,
} from './value.js';

/** Follows a reference, and makes a number of a `__half` and its kin. */
export function unwrapped(store: Store, value: Value): Value {
  const target = referent(store, value);
  const decode = smallFloatDecoder(target.type);
  if (decode) return floatValue(FLOAT, decode(bytesOf(store, target)[0]));
  const plain = plainType(target.type);
  return isFloat(plain) ? { ...target, type: plain } : target;
}

/** The value as an operator sees it: `unwrapped`, and with an array or a function turned into a pointer. */
export function decayed(store: Store, value: Value): Value {
  const target = unwrapped(store, value);
  const bare = underlying(target.type);
  const address = addressOf(target);
  if (address && bare.kind === 'function') return pointerValue(target.type, address);
  if (address && bare.kind === 'array' && !asVector(bare)) return pointerValue(bare.element, address);
  return target;
}

export function isTrue(store: Store, value: Value): boolean {
  if (value.python) return truthOf(value.python.object);
  const operand = decayed(store, value);
  if (asPointer(operand.type)) return !isNull(targetOf(store, operand));
  if (isFloat(operand.type)) return numberOf(store, operand) !== 0;
  const memberPointer = asMemberPointer(operand.type);
  if (memberPointer) return !isNullMemberPointer(memberPointer, bytesOf(store, operand));
  if (asRecord(operand.type) || asVector(operand.type)) throw valueErrors.noTruth(typeName(operand.type));
  return asArray(operand.type) !== undefined || bytesOf(store, operand).some(Boolean);
}

/** The value as a whole number, the way that a cast gives it. */
export function wholeNumberOf(store: Store, value: Value): bigint {
  if (value.python) checkOneNumber(value.python.object);
  const operand = decayed(store, value);
  return asPointer(operand.type) ? asInteger(targetOf(store, operand)) : integerOf(store, operand);
}

/** An address as `x` and `disassemble` take it: a pointer's target, a function's entry, or any number. */
export function addressIn(store: Store, value: Value): Address {
  if (value.python && !addressOf(value) && !isScalar(value.type)) throw tensorErrors.noAddress();
  return targetOf(store, decayed(store, value));
}

/**
 * A `cast` keeps the space of a pointer unless the type names one. An `implicit` conversion must give the bytes that
 * the program expects, so it makes the pointer generic. `reinterpret` is a cast that ignores base classes.
 */
export type Conversion = 'implicit' | 'cast' | 'reinterpret';

export function converted(store: Store, value: Value, type: Type, how: Conversion): Value {
  const reference = asReference(type);
  if (reference) return bound(store, referent(store, value), type, reference, how);
  if (underlying(type).kind === 'void') return VOID_VALUE;
  const pointer = asPointer(type);
  if (pointer) return toPointer(store, value, type, pointer, how);

  const plain = plainType(type);
  const given = referent(store, value);
  const source = isArithmetic(plain) || asVector(type) ? operandFor(store, given, type) : given;
  if (how === 'reinterpret' && !asPointer(source.type) && !sameType(given.type, type)) throw valueErrors.invalidCast();
  if (isArithmetic(plain) && isScalar(source.type)) {
    const number = smallFloatDecoder(given.type) ? saturated(store, source, plain) : source;
    return { ...toNumber(store, number, plain), type };
  }
  const memberPointer = asMemberPointer(type);
  if (memberPointer && isIntegral(source.type) && !isTrue(store, source))
    return bytesValue(type, nullMemberPointer(memberPointer));
  if (isBoolean(type) && asMemberPointer(source.type)) return toNumber(store, source, type);
  const vector = asVector(type);
  if (vector && isArithmetic(source.type)) {
    const element = bytesOf(store, toNumber(store, source, vector.element));
    return bytesValue(type, Buffer.alloc(byteSize(type), element));
  }
  checkOneBase(source.type, type);
  const base = partOfType(store, source, type);
  if (base) return { ...base, type };
  if (sameType(source.type, type)) return { ...source, type };
  for (const each of [source.type, type]) checkComplete(each);
  return toOtherAggregate(store, source, type, how);
}

/** An array stays one where it is to fill a vector. */
function operandFor(store: Store, value: Value, type: Type): Value {
  return asVector(type) ? unwrapped(store, value) : decayed(store, value);
}

/** HIP's 8-bit floats give the nearest integer of the type that they are converted to. */
function saturated(store: Store, source: Value, type: Type): Value {
  if (!isIntegral(type) || isBoolean(type)) return source;
  const limit = 2 ** (8 * Math.min(byteSize(type), 4) - (isSigned(type) ? 1 : 0));
  return floatValue(DOUBLE, Math.max(isSigned(type) ? -limit : 0, Math.min(numberOf(store, source), limit - 1)));
}

/** Only two casts keep the bytes: clang's between vectors and numbers of one size, and GDB's to an array. */
function toOtherAggregate(store: Store, source: Value, type: Type, how: Conversion): Value {
  const isList = asArray(source.type) && !asVector(source.type) && (how === 'implicit' || !source.place);
  if (isList && (asArray(type) || asRecord(type))) return initialized(store, source, type);
  const isSameSize = byteSize(type) === byteSize(source.type);
  if (asVector(type) && asVector(source.type) && !isSameSize) throw valueErrors.vectorCast();
  const keepsBytes = asArray(type)
    ? isSameSize || addressOf(source)
    : isSameSize && asVector(source.type) && !asRecord(type);
  if (how !== 'implicit' && keepsBytes) return partOf(source, type, 0);
  if (asRecord(source.type) || asRecord(type)) throw valueErrors.noConversion(typeName(source.type), typeName(type));
  throw valueErrors.invalidCast();
}

function toNumber(store: Store, source: Value, type: Type): Value {
  if (isBoolean(type)) return integerValue(type, isTrue(store, source) ? 1 : 0);
  if (!isFloat(type)) return integerValue(type, wholeNumberOf(store, source));
  // Going through a double would lose the payload of a NaN.
  if (underlying(source.type) === underlying(type)) return bytesValue(type, bytesOf(store, source));
  return floatValue(type, numberOf(store, source, type));
}

function toPointer(store: Store, value: Value, type: Type, pointer: PointerType, how: Conversion): Value {
  const source = decayed(store, value);
  if (isIntegral(source.type)) {
    const offset = integerOf(store, source);
    return integerValue(
      type,
      offset === 0n ? nullOffset(pointer.space) : addressAt(pointer.space ?? 'generic', offset).offset,
    );
  }
  const literal = asVector(source.type) ? undefined : asArray(source.type);
  if (literal) return pointing(store, store.allocate(bytesOf(store, source)), literal.element, type, pointer, how);
  const from = asPointer(source.type);
  if (!from && asRecord(source.type)) throw valueErrors.noConversion(typeName(source.type), typeName(type));
  if (!from) throw valueErrors.invalidCast();
  const address = targetOf(store, source);
  // A pointer of the program's that names no space is generic, wherever it points now.
  const isGeneric = pointer.space && !from.space && source.place;
  return pointing(store, isGeneric ? { ...address, space: 'generic' } : address, from.target, type, pointer, how);
}

/** A reference to `source`. A temporary, or a number of another type, is first copied to memory. */
function bound(store: Store, source: Value, type: Type, reference: PointerType, how: Conversion): Value {
  const address = source.bitField ? undefined : addressOf(source);
  const isRelated = sameType(source.type, reference.target) || baseOffset(source.type, reference.target) !== undefined;
  if (address && (isRelated || how !== 'implicit')) return pointing(store, address, source.type, type, reference, how);
  if (how !== 'implicit') throw valueErrors.notInMemory();
  const copy = store.allocate(bytesOf(store, converted(store, source, reference.target, how)));
  return pointing(store, copy, reference.target, type, reference, how);
}

function pointing(
  store: Store,
  address: Address,
  from: Type,
  type: Type,
  pointer: PointerType,
  how: Conversion,
): Value {
  const isAdjusted = how !== 'reinterpret' && !isNull(address);
  if (isAdjusted) checkRelation(from, pointer.target);
  const base = isAdjusted ? partOfType(store, memoryValue(from, address), pointer.target) : undefined;
  const shift = isAdjusted && !base ? -(baseOffset(pointer.target, from) ?? 0) : 0;
  if (Number.isNaN(shift)) throw valueErrors.invalidCast();
  const target = (base && addressOf(base)) ?? advanced(address, shift);
  if (how === 'implicit' || pointer.space || target.space === 'global') {
    return integerValue(type, offsetIn(pointer.space, target));
  }
  return integerValue(inSpace(type, pointer, target.space), target.offset);
}

/** Refuses a conversion between two classes if it cannot be told how far it moves the pointer. */
function checkRelation(from: Type, to: Type): void {
  if (!asRecord(from) || !asRecord(to)) return;
  checkOneBase(from, to);
  checkOneBase(to, from);
  if (baseOffset(from, to) !== undefined || baseOffset(to, from) !== undefined) return;
  for (const each of [from, to]) checkComplete(each);
}

function inSpace(type: Type, pointer: PointerType, space: AddressSpace): Type {
  const target = { ...pointer, space };
  return type.kind === 'typedef' ? { ...type, target } : target;
}

/** Fills an array, a vector or a struct from `{A, B, ...}` or a string. As in C, the rest is zeros. */
function initialized(store: Store, source: Value, type: Type): Value {
  const size = byteSize(type);
  if (size > store.maxValueSize) throw valueErrors.tooLarge(size);
  const bytes = new Uint8Array(size);
  const write = (part: Uint8Array, offset: number): void => bytes.set(part, offset);
  const whole: Value = { type: plainType(type), place: { kind: 'cell', offset: 0, write } };
  const record = asRecord(whole.type);
  const room = record?.bases.length === 0 ? record.members.length : asArray(type)?.count;
  const count = asArray(source.type)?.count ?? 0;
  if (room === undefined) throw valueErrors.invalidCast();
  if (count > room) throw valueErrors.tooManyElements();
  for (let index = 0; index < count; index++) {
    const slot = record ? memberOf(whole, record.members[index]) : elementOf(whole, index);
    assigned(store, slot, bytesOf(store, converted(store, elementOf(source, index), slot.type, 'implicit')));
  }
  return bytesValue(type, bytes);
}
