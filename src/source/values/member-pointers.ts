/** Pointers to members. One to data is an offset, whose null is -1. One to a method is an entry and an adjustment. */
import { fromLittleEndian, toLittleEndian } from '../../common/bytes.js';
import { type BaseType, type Type, underlying } from '../../dwarf/types.js';
import { hierarchy } from './members.js';
import type { Store } from './model.js';
import { globalAddress } from './pointers.js';
import { symbolicAddress } from './scalar-text.js';
import { signedOf } from './scalars.js';
import { typeName } from './type-names.js';
import { asRecord, sameType } from './types.js';

export type MemberPointerType = BaseType & Required<Pick<BaseType, 'pointsTo'>>;

const WORD_BYTES = 8;

export function asMemberPointer(type: Type): MemberPointerType | undefined {
  const bare = underlying(type);
  return bare.kind === 'base' && bare.pointsTo ? (bare as MemberPointerType) : undefined;
}

export function pointsToMethod({ pointsTo }: MemberPointerType): boolean {
  return underlying(pointsTo.member).kind === 'function';
}

export function nullMemberPointer(type: MemberPointerType): Uint8Array {
  return toLittleEndian(pointsToMethod(type) ? 0n : -1n, type.size);
}

export function isNullMemberPointer(type: MemberPointerType, bytes: Uint8Array): boolean {
  return signedOf(bytes.subarray(0, WORD_BYTES)) === (pointsToMethod(type) ? 0n : -1n);
}

export function memberPointerText(store: Store, type: MemberPointerType, bytes: Uint8Array): string {
  if (isNullMemberPointer(type, bytes)) return 'NULL';
  const first = fromLittleEndian(bytes.subarray(0, WORD_BYTES));
  const { owner, member } = type.pointsTo;
  if (pointsToMethod(type)) {
    const adjustment = signedOf(bytes.subarray(WORD_BYTES));
    // An odd entry is one more than the method's offset in the vtable.
    const isVirtual = first % 2n === 1n;
    const entry = isVirtual
      ? `&virtual table offset ${first / BigInt(WORD_BYTES)}`
      : symbolicAddress(store, globalAddress(first));
    return adjustment ? `${entry}, this adjustment ${adjustment}` : entry;
  }
  const record = asRecord(owner);
  for (const { record: holder, offset } of record ? hierarchy(record) : []) {
    const found = holder.members.find(
      (each) => offset + each.bitOffset / 8 === Number(first) && sameType(each.type, member),
    );
    if (found?.name) return `&${typeName(holder)}::${found.name}`;
  }
  return String(first);
}
