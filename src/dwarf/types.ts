import type { AddressSpace } from '../common/address-space.js';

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
  readonly encoding: 'signed' | 'unsigned' | 'signed_char' | 'unsigned_char' | 'boolean' | 'float' | 'complex';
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
  /** Undefined for `T[]`. */
  readonly count?: number;
  /** Set for `ext_vector_type` and OpenCL vectors, where three elements take the room of four. */
  readonly vectorSize?: number;
}

export interface RecordType {
  readonly kind: 'struct' | 'class' | 'union';
  /** With its namespaces. Undefined if anonymous. */
  readonly name?: string;
  /** Undefined if the type is only declared. */
  readonly size?: number;
  readonly bases: readonly BaseClass[];
  readonly members: readonly Member[];
  /** The ABI passes it through memory, as it has a copy constructor or destructor of its own. */
  readonly passedByReference?: boolean;
}

export interface BaseClass {
  readonly type: Type;
  /** In bytes. Undefined for a virtual base. */
  readonly offset?: number;
}

export interface Member {
  /** Undefined for an anonymous struct or union. */
  readonly name?: string;
  readonly type: Type;
  /** From the start of the record. */
  readonly bitOffset: number;
  /** Set for a bit-field. */
  readonly bitSize?: number;
}

export interface EnumType {
  readonly kind: 'enum';
  readonly name?: string;
  readonly size: number;
  readonly signed: boolean;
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
