/** What only an object's vtable can tell: where its virtual bases are, which method a call means, and its real class. */
import { fromLittleEndian, toLittleEndian } from '../../common/bytes.js';
import type { BaseClass, RecordType, StaticMember, Type } from '../../dwarf/types.js';
import type { Address, Store, Value } from './model.js';
import { advanced, globalAddress } from './pointers.js';
import { signedOf } from './scalars.js';
import { asRecord, byteSize, LONG, sameType } from './types.js';
import { addressOf, bytesOf, bytesValue, memoryValue, partOf } from './value.js';

const SLOT_BYTES = 8;

function vtableOf(store: Store, object: Value): Address {
  return globalAddress(fromLittleEndian(bytesOf(store, partOf(object, LONG, 0))));
}

/** The word at a distance in bytes from where the object's vtable pointer points. */
function vtableWord(store: Store, object: Value, distance: number): bigint {
  return signedOf(store.readMemory(advanced(vtableOf(store, object), distance), SLOT_BYTES));
}

export function virtualEntry(store: Store, object: Value, slot: number): number {
  return Number(vtableWord(store, object, slot * SLOT_BYTES));
}

export function basePart(store: Store, object: Value, { type, offset, offsetSlot }: BaseClass): Value {
  return partOf(
    object,
    type,
    offset ?? (offsetSlot === undefined ? Number.NaN : Number(vtableWord(store, object, -offsetSlot))),
  );
}

/** The object itself, or the first of its bases, that `isWanted`. Only the vtables on the way there are read. */
export function partWhere(store: Store, object: Value, isWanted: (record: RecordType) => boolean): Value | undefined {
  const holds = (type: Type): boolean => {
    const record = asRecord(type);
    return record !== undefined && (isWanted(record) || record.bases.some((base) => holds(base.type)));
  };
  const record = asRecord(object.type);
  if (!record || isWanted(record)) return record && object;
  const base = record.bases.find(({ type }) => holds(type));
  return base && partWhere(store, basePart(store, object, base), isWanted);
}

export function partOfType(store: Store, object: Value, type: Type): Value | undefined {
  return partWhere(store, object, (record) => sameType(record, type));
}

function hasVtable(type: Type): boolean {
  const record = asRecord(type);
  return Boolean(
    record?.members.some(({ name }) => name?.startsWith('_vptr')) || record?.bases.some((base) => hasVtable(base.type)),
  );
}

/** The whole object that this one is a base of, with the class that it was made as. Undefined if that cannot be told. */
export function realObject(store: Store, object: Value): Value | undefined {
  const address = addressOf(object);
  if (!address || !hasVtable(object.type)) return undefined;
  // The pointer may lie just past the end of its table.
  const [, name] = /^vtable for (.*?)(\+\d+)?$/.exec(store.symbolAt(advanced(vtableOf(store, object), -1)) ?? '') ?? [];
  const type = name === undefined ? undefined : store.typeNamed(name);
  return type && memoryValue(type, advanced(address, vtableWord(store, object, -2 * SLOT_BYTES)));
}

/** A class that comes from the host's debug info has no entries on the device, but its constants are the same there. */
export function staticMemberOf(
  store: Store,
  owner: RecordType,
  { name, type, value }: StaticMember,
): Value | undefined {
  const own = store.staticValue(`${owner.name}::${name}`);
  return own ?? (value === undefined ? undefined : bytesValue(type, toLittleEndian(value, byteSize(type))));
}
