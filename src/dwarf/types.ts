import type { AddressSpace } from '../common/address-space.js';
import type { Die } from './die.js';

/** A source-language type. Types can be cyclic, so a reader may compute `target` and `members` on first use. */
export type Type =
  VoidType | BaseType | PointerType | ArrayType | RecordType | EnumType | FunctionType | TypedefType | QualifiedType;

export interface VoidType {
  readonly kind: 'void';
}

export interface BaseType {
  readonly kind: 'base';
  readonly name: string;
  readonly size: number;
  readonly encoding:
    | 'signed'
    | 'unsigned'
    | 'signed_char'
    | 'unsigned_char'
    | 'boolean'
    | 'float'
    | 'complex'
    | 'member';
  /** Set for a pointer to a member, whose encoding is `member`. */
  readonly pointsTo?: { readonly owner: Type; readonly member: Type };
}

export interface PointerType {
  readonly kind: 'pointer' | 'reference' | 'rvalue_reference';
  readonly size: number;
  readonly target: Type;
  /** Undefined where the debug info names no space. Such a pointer is generic, and prints with no prefix if global. */
  readonly space?: AddressSpace;
}

export interface ArrayType {
  readonly kind: 'array';
  readonly element: Type;
  /** It is undefined for `T[]`. */
  readonly count?: number;
  /** The size in bytes of an `ext_vector_type` or an OpenCL vector, where three elements take the room of four. */
  readonly vectorSize?: number;
}

export interface RecordType {
  readonly kind: 'struct' | 'class' | 'union';
  /** It includes the namespaces. An anonymous type has none. */
  readonly name?: string;
  /** It is undefined if the type is only declared. */
  readonly size?: number;
  /** It has one only if the source asks for it. */
  readonly alignment?: number;
  readonly bases: readonly BaseClass[];
  readonly members: readonly Member[];
  /** Look one up as `RECORD::NAME` to get its value. */
  readonly staticMembers?: readonly StaticMember[];
  /** Find one's code under the name `RECORD::NAME`. Unless it is static, its first parameter is `this`. */
  readonly methods?: readonly Method[];
  /** The ABI passes it through memory, as it has a copy constructor or destructor of its own. */
  readonly passedByReference?: boolean;
  /** It is undefined for a type that the debugger made up. */
  readonly die?: Die;
}

export interface Method {
  readonly name: string;
  readonly type: FunctionType;
  readonly isStatic: boolean;
  /** The compiler made it up. */
  readonly isImplicit: boolean;
  /** It is a constructor or a conversion that only a cast calls. */
  readonly isExplicit: boolean;
  /** A virtual method has this entry in the vtable. */
  readonly slot?: number;
  readonly access?: Access;
}

/** Undefined stands for the default: private in a class, and otherwise public. */
export type Access = 'public' | 'protected' | 'private';

export interface BaseClass {
  readonly access?: Access;
  readonly type: Type;
  /** It counts bytes. A virtual base has none. */
  readonly offset?: number;
  /** For a virtual base, how many bytes before the start of the vtable its offset is. */
  readonly offsetSlot?: number;
}

export interface Member {
  readonly access?: Access;
  /** It is undefined for an anonymous struct or union. */
  readonly name?: string;
  readonly type: Type;
  /** It counts from the start of the record. */
  readonly bitOffset: number;
  /** Only a bit-field has one. */
  readonly bitSize?: number;
  /** It has one only if the source asks for it. */
  readonly alignment?: number;
}

export interface StaticMember {
  readonly access?: Access;
  readonly name: string;
  readonly type: Type;
  /** Only a constant that the debug info gives has one. */
  readonly value?: bigint;
  /** How many of the record's `members` are declared before it. */
  readonly position: number;
}

export interface EnumType {
  readonly kind: 'enum';
  readonly name?: string;
  readonly size: number;
  readonly signed: boolean;
  readonly base?: Type;
  /** An `enum class`. */
  readonly scoped: boolean;
  readonly enumerators: readonly { readonly name: string; readonly value: bigint }[];
}

export interface FunctionType {
  readonly kind: 'function';
  readonly returns: Type;
  readonly parameters: readonly Type[];
}

export interface TypedefType {
  readonly kind: 'typedef';
  readonly name: string;
  readonly target: Type;
}

export interface QualifiedType {
  readonly kind: 'qualified';
  readonly qualifier: 'const' | 'volatile' | 'restrict' | '_Atomic';
  readonly target: Type;
}

/** The type behind any typedefs and qualifiers. */
export function underlying(type: Type): Exclude<Type, TypedefType | QualifiedType> {
  let bare = type;
  while (bare.kind === 'typedef' || bare.kind === 'qualified') bare = bare.target;
  return bare;
}

/** Returns the bytes, or undefined for `void`, a function, `T[]`, or a record that is only declared. */
export function sizeOf(type: Type): number | undefined {
  const bare = underlying(type);
  if (bare.kind === 'void' || bare.kind === 'function') return undefined;
  if (bare.kind !== 'array') return bare.size;
  const elementSize = sizeOf(bare.element);
  return (
    bare.vectorSize ?? (bare.count === undefined || elementSize === undefined ? undefined : bare.count * elementSize)
  );
}

/** The record's parts that hold data: its bases, then its members. */
export function partsOf(record: RecordType): Member[] {
  return [...record.bases.map(({ type, offset = 0 }) => ({ type, bitOffset: 8 * offset })), ...record.members];
}

/** The alignment in bytes that a type has on the device. DWARF does not mark a packed record, so its offsets tell. */
export function alignmentOf(type: Type): number {
  const bare = underlying(type);
  if (bare.kind === 'void' || bare.kind === 'function') return 1;
  if (bare.kind === 'array') return bare.vectorSize ?? alignmentOf(bare.element);
  if (bare.kind === 'base' && bare.pointsTo) return Math.min(bare.size, 8);
  if (!('members' in bare)) return bare.kind === 'base' && bare.encoding === 'complex' ? bare.size / 2 : bare.size;
  const parts = partsOf(bare);
  const natural = parts.reduce((largest, part) => Math.max(largest, alignmentOf(part.type)), 1);
  const isMisplaced = (part: Member): boolean => !part.bitSize && part.bitOffset % (8 * alignmentOf(part.type)) !== 0;
  const isPacked = (bare.size ?? 0) % natural !== 0 || parts.some(isMisplaced);
  const asked = parts.map(({ alignment = 1 }) => alignment);
  return bare.alignment ?? Math.max(isPacked ? 1 : natural, ...asked);
}
