/** C's conversions, for casts, assignments and arguments. */

import type { AddressSpace } from '../../common/address-space.js';
import { type PointerType, type Type, underlying } from '../../dwarf/types.js';
import { valueErrors } from './errors.js';
import { plainType } from './hip-types.js';
import { baseOffset } from './members.js';
import type { Address, Store, Value } from './model.js';
import { partOfType } from './objects.js';
import { advanced, isNull, nullOffset, offsetIn } from './pointers.js';
import {
  asArray,
  asPointer,
  asRecord,
  asReference,
  asVector,
  byteSize,
  isArithmetic,
  isBoolean,
  isFloat,
  isIntegral,
  isScalar,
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
  const operand = decayed(store, value);
  if (asPointer(operand.type)) return !isNull(targetOf(store, operand));
  if (isFloat(operand.type)) return numberOf(store, operand) !== 0;
  return bytesOf(store, operand).some(Boolean);
}

/** An address as `x` and `disassemble` take it: a pointer's target, a function's entry, or any number. */
export function addressIn(store: Store, value: Value): Address {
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
  const source = isArithmetic(plain) ? decayed(store, value) : referent(store, value);
  if (isArithmetic(plain) && isScalar(source.type)) return { ...toNumber(store, source, plain), type };
  const vector = asVector(type);
  if (vector && isArithmetic(source.type)) {
    const element = bytesOf(store, toNumber(store, source, vector.element));
    return bytesValue(type, Buffer.alloc(byteSize(type), element));
  }
  const base = partOfType(store, source, type);
  if (base) return { ...base, type };
  if (sameType(source.type, type)) return { ...source, type };
  if (asArray(source.type) && how === 'implicit') return initialized(store, source, type);
  if (asVector(type) && asVector(source.type) && byteSize(type) !== byteSize(source.type)) {
    throw valueErrors.vectorCast();
  }
  const fits = byteSize(type) === byteSize(source.type) || addressOf(source) !== undefined;
  if (how === 'implicit' || !fits) throw valueErrors.invalidCast();
  return partOf(source, type, 0);
}

function toNumber(store: Store, source: Value, type: Type): Value {
  if (isBoolean(type)) return integerValue(type, isTrue(store, source) ? 1 : 0);
  if (!isFloat(type)) return integerValue(type, integerOf(store, source));
  // Going through a double would lose the payload of a NaN.
  if (underlying(source.type) === underlying(type)) return bytesValue(type, bytesOf(store, source));
  return floatValue(type, numberOf(store, source, type));
}

function toPointer(store: Store, value: Value, type: Type, pointer: PointerType, how: Conversion): Value {
  const source = decayed(store, value);
  if (isIntegral(source.type)) {
    const offset = integerOf(store, source);
    return integerValue(type, offset === 0n ? nullOffset(pointer.space) : offset);
  }
  const literal = asVector(source.type) ? undefined : asArray(source.type);
  if (literal) return pointing(store, store.allocate(bytesOf(store, source)), literal.element, type, pointer, how);
  const from = asPointer(source.type);
  if (!from) throw valueErrors.invalidCast();
  return pointing(store, targetOf(store, source), from.target, type, pointer, how);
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
  const base = isAdjusted ? partOfType(store, memoryValue(from, address), pointer.target) : undefined;
  const shift = isAdjusted && !base ? -(baseOffset(pointer.target, from) ?? 0) : 0;
  if (Number.isNaN(shift)) throw valueErrors.invalidCast();
  const target = (base && addressOf(base)) ?? advanced(address, shift);
  if (how === 'implicit' || pointer.space || target.space === 'global') {
    return integerValue(type, offsetIn(pointer.space, target));
  }
  return integerValue(inSpace(type, pointer, target.space), target.offset);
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
