/** Making values, reading and writing them, and taking them apart. Nothing is read before it is needed. */
import { fromLittleEndian, toLittleEndian } from '../../common/bytes.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { offsetLocation } from '../frames/index.js';
import type { Contents, Location } from '../frames/model.js';
import { bytesOfObject, snapshotOf } from '../tensors/objects.js';
import { valueErrors } from './errors.js';
import type { FoundMember } from './members.js';
import type { Address, Place, Store, Value } from './model.js';
import { advanced, pointee } from './pointers.js';
import { floatBytes, floatOf, integerAsFloat, signedOf } from './scalars.js';
import {
  arrayOf,
  asArray,
  asReference,
  BOOL,
  byteSize,
  CHAR,
  checkComplete,
  DOUBLE,
  isFloat,
  isScalar,
  isSigned,
  pointerTo,
  sizeOfComplete,
  VOID,
} from './types.js';

export function bytesValue(type: Type, bytes: Uint8Array): Value {
  return { type, contents: { bytes } };
}

export const VOID_VALUE = bytesValue(VOID, new Uint8Array(1));

export function integerValue(type: Type, value: bigint | number): Value {
  return bytesValue(type, toLittleEndian(BigInt(value), byteSize(type)));
}

export function floatValue(type: Type, value: number): Value {
  return bytesValue(type, floatBytes(value, type));
}

export function booleanValue(value: boolean): Value {
  return integerValue(BOOL, value ? 1 : 0);
}

export function stringValue(text: string | Uint8Array): Value {
  const bytes = Uint8Array.from([...Buffer.from(text), 0]);
  return bytesValue(arrayOf(CHAR, bytes.length), bytes);
}

export function pointerValue(target: Type, address: Address): Value {
  return integerValue(pointerTo(target, address.space === 'global' ? undefined : address.space), address.offset);
}

export function memoryValue(type: Type, address: Address): Value {
  return { type, place: { kind: 'memory', address } };
}

export function locatedValue(type: Type, location: Location): Value {
  if (location.kind !== 'memory') return { type, place: location };
  return memoryValue(type, { space: location.space, offset: BigInt(location.address) });
}

export function addressOf(value: Value): Address | undefined {
  return value.place?.kind === 'memory' ? value.place.address : undefined;
}

function readPlace(store: Store, place: Place | undefined, size: number): Contents {
  if (size > store.maxValueSize) throw valueErrors.tooLarge(size);
  if (!place || place.kind === 'cell') throw valueErrors.unavailable();
  if (place.kind !== 'memory') return store.readLocation(place, size);
  return { bytes: size === 0 ? new Uint8Array(0) : store.readMemory(place.address, size) };
}

function bitSpan(field: NonNullable<Value['bitField']>): number {
  return Math.ceil((field.offset + field.size) / 8);
}

function widened(raw: Contents, field: NonNullable<Value['bitField']>, type: Type): Contents {
  const bitsOf = (bytes: Uint8Array): bigint =>
    BigInt.asUintN(field.size, fromLittleEndian(bytes) >> BigInt(field.offset));
  const size = byteSize(type);
  const bits = bitsOf(raw.bytes);
  const bytes = toLittleEndian(isSigned(type) ? BigInt.asIntN(field.size, bits) : bits, size);
  return raw.missing && bitsOf(raw.missing) ? { bytes, missing: new Uint8Array(size).fill(0xff) } : { bytes };
}

export function contentsOf(store: Store, value: Value): Contents {
  if (value.contents) return value.contents;
  if (value.python) return { bytes: bytesOfObject(value.python.object) };
  const { bitField, place, type } = value;
  if (bitField) return widened(readPlace(store, place, bitSpan(bitField)), bitField, type);
  return readPlace(store, place, byteSize(type));
}

/** The value with its bytes read, so that it outlives changes to its place. */
export function fetched(store: Store, value: Value): Value {
  if (value.python) {
    const object = snapshotOf(value.python.object);
    return {
      ...value,
      python: { ...value.python, object },
      contents: value.contents ?? { bytes: bytesOfObject(object) },
    };
  }
  const { kind } = underlying(value.type);
  const isAbsent = value.unavailable || value.place?.kind === 'optimized_out';
  return isAbsent || kind === 'function' ? value : { ...value, contents: contentsOf(store, value) };
}

/** Throws unless every bit is known. */
export function bytesOf(store: Store, value: Value): Uint8Array {
  checkComplete(value.type);
  const { bytes, missing } = contentsOf(store, value);
  if (missing?.some(Boolean)) throw valueErrors.optimizedOut();
  return bytes;
}

/** Any scalar as an integer. A float is truncated, and one that no integer is near gives 0. */
export function integerOf(store: Store, value: Value): bigint {
  if (!isScalar(value.type)) throw valueErrors.notANumber();
  const bytes = bytesOf(store, value);
  if (!isFloat(value.type)) return isSigned(value.type) ? signedOf(bytes) : fromLittleEndian(bytes);
  const number = floatOf(bytes, value.type);
  return Number.isFinite(number) ? BigInt(Math.trunc(number)) : 0n;
}

/** Any scalar as a double, ready to be rounded to `target`. */
export function numberOf(store: Store, value: Value, target: Type = DOUBLE): number {
  return isFloat(value.type)
    ? floatOf(bytesOf(store, value), value.type)
    : integerAsFloat(integerOf(store, value), target);
}

/** Where a pointer or a reference points. An integer is taken for a generic address. */
export function targetOf(store: Store, value: Value): Address {
  const bare = underlying(value.type);
  if ('target' in bare) return pointee(bare, fromLittleEndian(bytesOf(store, value)));
  return pointee(pointerTo(VOID), BigInt.asUintN(64, integerOf(store, value)));
}

/** What a reference refers to, and any other value unchanged. */
export function referent(store: Store, value: Value): Value {
  const reference = asReference(value.type);
  return reference ? memoryValue(reference.target, targetOf(store, value)) : value;
}

const IN_VIRTUAL_BASE: Place = { kind: 'unknown', reason: 'the place of a virtual base class is not known' };

function movedPlace(place: Place, bytes: number): Place {
  if (place.kind === 'memory') return { kind: 'memory', address: advanced(place.address, bytes) };
  if (place.kind === 'cell') return { ...place, offset: place.offset + bytes };
  return locatedValue(VOID, offsetLocation(place, bytes)).place as Place;
}

function sliced({ bytes, missing }: Contents, start: number, size: number): Contents | undefined {
  if (start < 0 || start + size > bytes.length) return undefined;
  return { bytes: bytes.subarray(start, start + size), missing: missing?.subarray(start, start + size) };
}

export function partOf(whole: Value, type: Type, offset: number): Value {
  if (Number.isNaN(offset)) return { type, place: IN_VIRTUAL_BASE };
  return {
    type,
    place: whole.place && movedPlace(whole.place, offset),
    contents: whole.contents && sliced(whole.contents, offset, byteSize(type)),
    frozen: whole.frozen,
    unavailable: whole.unavailable,
  };
}

export function memberOf(whole: Value, member: FoundMember): Value {
  const offset = Math.floor(member.bitOffset / 8);
  const part = partOf(whole, member.type, offset);
  if (member.bitSize === undefined || Number.isNaN(offset)) return part;
  const bitField = { offset: member.bitOffset % 8, size: member.bitSize };
  const raw = whole.contents && sliced(whole.contents, offset, bitSpan(bitField));
  return { ...part, bitField, contents: raw && widened(raw, bitField, member.type) };
}

/** As in C, an array in memory can be indexed past its end. */
export function elementOf(array: Value, index: bigint | number): Value {
  const { element, count = 0 } = asArray(array.type) ?? arrayOf(VOID, 0);
  const size = index ? sizeOfComplete(element) : byteSize(element);
  if (index >= 0 && index < count) return partOf(array, element, Number(index) * size);
  const address = addressOf(array);
  if (!address) throw valueErrors.noSuchElement();
  return memoryValue(element, advanced(address, BigInt(index) * BigInt(size)));
}

/** Stores bytes of the target's own type, and returns the target as it then is. */
export function assigned(store: Store, target: Value, bytes: Uint8Array): Value {
  const { place, bitField, type } = target;
  if (target.frozen) throw valueErrors.notModifiable();
  if (!place) throw valueErrors.notAnLvalue();
  if (place.kind === 'optimized_out') throw valueErrors.optimizedOut();
  let raw = bytes;
  if (bitField) {
    const span = bitSpan(bitField);
    const mask = ((1n << BigInt(bitField.size)) - 1n) << BigInt(bitField.offset);
    const old = fromLittleEndian(readPlace(store, place, span).bytes);
    raw = toLittleEndian((old & ~mask) | ((fromLittleEndian(bytes) << BigInt(bitField.offset)) & mask), span);
  }
  if (place.kind === 'memory') store.writeMemory(place.address, raw);
  else if (place.kind === 'cell') place.write(raw, place.offset);
  else store.writeLocation(place, raw);
  return { ...target, unavailable: false, contents: bitField ? widened({ bytes: raw }, bitField, type) : { bytes } };
}
