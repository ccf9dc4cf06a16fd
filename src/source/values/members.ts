/** Name lookup in a record, through its anonymous members and its base classes. */

import type { Member, RecordType, StaticMember, Type } from '../../dwarf/types.js';
import { valueErrors } from './errors.js';
import { asRecord, sameType } from './types.js';

export interface FoundMember {
  readonly type: Type;
  /** From the start of the record that was searched. NaN within a virtual base, whose place only the vtable tells. */
  readonly bitOffset: number;
  readonly bitSize?: number;
}

export function findMember(record: RecordType, name: string): FoundMember | undefined {
  for (const member of record.members) {
    if (member.name === name) return member;
    const anonymous = member.name === undefined ? asRecord(member.type) : undefined;
    const inner = anonymous && findMember(anonymous, name);
    if (inner) return { ...inner, bitOffset: inner.bitOffset + member.bitOffset };
  }
  const inherited = basesOf(record).flatMap((base) => {
    const inner = findMember(base.record, name);
    return inner ? [{ ...inner, bitOffset: inner.bitOffset + base.offset * 8 }] : [];
  });
  if (new Set(inherited.map((member) => member.bitOffset)).size > 1) {
    throw valueErrors.ambiguousMember(name, record.name ?? '');
  }
  return inherited[0];
}

/** Where `base` lies in `derived`, in bytes: 0 for the type itself, and NaN for a virtual base. */
export function baseOffset(derived: Type, base: Type): number | undefined {
  const record = asRecord(derived);
  if (!record || !asRecord(base)) return undefined;
  return hierarchy(record).find((entry) => sameType(entry.record, base))?.offset;
}

/** Refuses a base that a class has twice. A virtual one is shared. */
export function checkOneBase(derived: Type, base: Type): void {
  const record = asRecord(derived);
  const places = record && asRecord(base) ? hierarchy(record).filter((entry) => sameType(entry.record, base)) : [];
  if (new Set(places.map(({ offset }) => offset)).size > 1)
    throw valueErrors.ambiguousBase(places[0].record.name ?? '', record?.name ?? '');
}

export interface Subobject {
  readonly record: RecordType;
  readonly offset: number;
}

/** The record and all its bases, each before its own bases. */
export function hierarchy(record: RecordType, offset = 0): Subobject[] {
  return [{ record, offset }, ...basesOf(record).flatMap((base) => hierarchy(base.record, offset + base.offset))];
}

function basesOf(record: RecordType): Subobject[] {
  return record.bases.flatMap((base) => {
    const inner = asRecord(base.type);
    return inner ? [{ record: inner, offset: base.offset ?? Number.NaN }] : [];
  });
}

/** The record's own members, static or not, as it declares them. */
export function declaredMembers({ members, staticMembers = [] }: RecordType): (Member | StaticMember)[] {
  const all: (Member | StaticMember)[] = [...members];
  for (const each of staticMembers.toReversed()) all.splice(each.position, 0, each);
  return all;
}
