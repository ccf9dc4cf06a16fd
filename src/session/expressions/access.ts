/** The operators that reach into memory or into a value: `*`, `&`, `[]`, `.`, `@` and `{A, B}`. */

import { type RecordType, underlying } from '../../dwarf/types.js';
import { converted, decayed } from '../../source/values/convert.js';
import { valueErrors } from '../../source/values/errors.js';
import { asMemberPointer, isNullMemberPointer, pointsToMethod } from '../../source/values/member-pointers.js';
import { findMember, hierarchy } from '../../source/values/members.js';
import type { Store, Value } from '../../source/values/model.js';
import { partOfType, partWhere, staticMemberOf } from '../../source/values/objects.js';
import { advanced } from '../../source/values/pointers.js';
import { signedOf } from '../../source/values/scalars.js';
import { typeName } from '../../source/values/type-names.js';
import {
  arrayOf,
  asArray,
  asPointer,
  asRecord,
  asVector,
  byteSize,
  checkComplete,
  INT,
  isIntegral,
} from '../../source/values/types.js';
import {
  addressOf,
  bytesOf,
  bytesValue,
  contentsOf,
  elementOf,
  integerOf,
  memberOf,
  memoryValue,
  partOf,
  pointerValue,
  referent,
  targetOf,
} from '../../source/values/value.js';
import { expressionErrors } from './errors.js';
import { strideOf, vectorOf } from './operators.js';
import { splitName } from './parser.js';

export function dereferenced(store: Store, value: Value): Value {
  const operand = decayed(store, value);
  if (asArray(operand.type)) return elementOf(operand, 0);
  const target = asPointer(operand.type)?.target;
  if (!target && !isIntegral(operand.type)) throw expressionErrors.notAPointer();
  if (target && underlying(target).kind === 'void') throw expressionErrors.genericPointer();
  return memoryValue(target ?? INT, targetOf(store, operand));
}

export function addressed(store: Store, value: Value): Value {
  const target = referent(store, value);
  const address = addressOf(target);
  if (address) return pointerValue(target.type, address);
  // A variable whose place cannot be told has its own reason, which reading it gives.
  if (target.place?.kind === 'unknown') store.readLocation(target.place, 1);
  throw valueErrors.notInMemory();
}

export function indexed(store: Store, container: Value, subscript: Value): Value {
  const whole = referent(store, container);
  const position = referent(store, subscript);
  const pointer = asPointer(whole.type);
  const vector = vectorOf(whole);
  if (!pointer && !vector && !asArray(whole.type)) throw expressionErrors.cannotSubscript(typeName(whole.type));
  if (!isIntegral(position.type)) throw expressionErrors.notArithmetic();
  const index = integerOf(store, position);
  if (vector) {
    if (index < 0n || index >= (vector.count ?? 0)) throw valueErrors.noSuchElement();
    return partOf(whole, vector.element, Number(index) * byteSize(vector.element));
  }
  if (!pointer) return unplaced(whole) ?? elementOf(whole, index);
  if (underlying(pointer.target).kind === 'void') throw expressionErrors.genericPointer();
  return memoryValue(pointer.target, advanced(targetOf(store, whole), index * BigInt(strideOf(pointer))));
}

/** Any element of an array that has no place has none either, for the same reason. */
function unplaced(array: Value): Value | undefined {
  const kind = array.place?.kind;
  const element = asArray(array.type)?.element;
  return element && (kind === 'unknown' || kind === 'optimized_out')
    ? { type: element, place: array.place }
    : undefined;
}

/** The object on the left of `.` or `->`. As in GDB, either one follows pointers. */
export function objectOf(store: Store, value: Value): Value {
  let object = referent(store, value);
  while (asPointer(object.type) || (asArray(object.type) && !asVector(object.type))) {
    object = dereferenced(store, object);
  }
  return object;
}

/** The base class that `Base::name` picks, with the bare name. */
export function narrowed(store: Store, object: Value, record: RecordType, name: string): [Value, RecordType, string] {
  const [owner, member] = splitName(name) ?? [];
  if (!owner || !member) return [object, record, name];
  const squeezed = (text = ''): string => `::${text.replaceAll(' ', '')}`;
  const base = hierarchy(record).find((entry) => squeezed(entry.record.name).endsWith(squeezed(owner)));
  if (!base) throw expressionErrors.noMember(name);
  return [partOfType(store, object, base.record) ?? object, base.record, member];
}

/** A data member, static or not, or components of a vector. Undefined if a record has none of that name. */
export function dataMember(store: Store, value: Value, name: string, arrow: boolean): Value | undefined {
  const whole = objectOf(store, value);
  if (asVector(whole.type)) return components(store, whole, name);
  const wholeRecord = asRecord(whole.type);
  if (!wholeRecord) throw expressionErrors.notAStructure(arrow);
  checkComplete(wholeRecord);
  const [object, record, bare] = narrowed(store, whole, wholeRecord, name);
  const member = findMember(record, bare);
  if (member && !Number.isNaN(member.bitOffset)) return memberOf(object, member);
  const holder = member && partWhere(store, object, (each) => findMember({ ...each, bases: [] }, bare) !== undefined);
  if (holder) return dataMember(store, holder, bare, arrow);
  for (const { record: owner } of hierarchy(record)) {
    const declared = owner.staticMembers?.find((each) => each.name === bare);
    if (!declared) continue;
    return staticMemberOf(store, owner, declared) ?? { type: declared.type, place: { kind: 'optimized_out' } };
  }
  return undefined;
}

export function memberAt(store: Store, value: Value, pointer: Value): Value {
  const source = referent(store, pointer);
  const type = asMemberPointer(source.type);
  const object =
    type && !pointsToMethod(type) ? partOfType(store, objectOf(store, value), type.pointsTo.owner) : undefined;
  if (!type || !object) throw expressionErrors.notAMemberPointer();
  const bytes = bytesOf(store, source);
  if (isNullMemberPointer(type, bytes)) throw expressionErrors.nullMemberPointer();
  return partOf(object, type.pointsTo.member, Number(signedOf(bytes)));
}

function componentIndices(name: string, count: number): number[] {
  const all = Array.from({ length: count === 3 ? 4 : count }, (_, index) => index);
  if (name === 'lo' || name === 'hi') return all.filter((index) => index < all.length / 2 === (name === 'lo'));
  if (name === 'even' || name === 'odd') return all.filter((index) => (index % 2 === 0) === (name === 'even'));
  const letters = /^[sS]./.test(name) ? '0123456789abcdef' : /^[rgba]/.test(name) ? 'rgba' : 'xyzw';
  const indices = [...name.replace(/^[sS](?=.)/, '').toLowerCase()].map((letter) => letters.indexOf(letter));
  if (indices.some((index) => index < 0 || index >= count)) throw expressionErrors.noMember(name);
  return indices;
}

/** `.x`, `.s3`, `.lo`, and swizzles such as `.zyx`. */
function components(store: Store, vector: Value, name: string): Value {
  const { element, count = 0 } = asVector(vector.type) ?? arrayOf(INT, 0);
  const size = byteSize(element);
  const parts = componentIndices(name, count).map((index) => partOf(vector, element, index * size));
  if (parts.length === 1) return parts[0];
  const vectorSize = (parts.length === 3 ? 4 : parts.length) * size;
  const type = { ...arrayOf(element, parts.length), vectorSize };
  const contents = parts.map((part) => contentsOf(store, part));
  const bytes = Buffer.concat(
    contents.map((each) => each.bytes),
    vectorSize,
  );
  const missing = Buffer.concat(
    contents.map((each) => each.missing ?? new Uint8Array(size)),
    vectorSize,
  );
  return { type, contents: missing.some(Boolean) ? { bytes, missing } : { bytes } };
}

export function repeated(store: Store, first: Value, length: Value): Value {
  const start = referent(store, first);
  const times = referent(store, length);
  const address = addressOf(start);
  if (start.place?.kind === 'unknown') store.readLocation(start.place, 1);
  if (!address) throw expressionErrors.repeatNotInMemory();
  if (!isIntegral(times.type)) throw expressionErrors.repeatNotIntegral();
  checkComplete(start.type);
  const count = integerOf(store, times);
  if (count < 1n) throw expressionErrors.repeatCount(count);
  return memoryValue(arrayOf(start.type, Number(count)), address);
}

/** `{A, B}`. GDB takes the first element's type; numbers of other types are converted to the widest. */
export function listed(store: Store, items: readonly Value[], common: Value['type']): Value {
  const parts = items.map((item) => bytesOf(store, converted(store, item, common, 'cast')));
  return bytesValue(arrayOf(common, items.length), Buffer.concat(parts));
}
