/** The types that need no debug info, and the questions that C asks of any type. */
import type { AddressSpace } from '../../common/address-space.js';
import {
  type ArrayType,
  type BaseType,
  type FunctionType,
  type PointerType,
  type RecordType,
  sizeOf,
  type Type,
  underlying,
} from '../../dwarf/types.js';
import { valueErrors } from './errors.js';

export function baseType(name: string, size: number, encoding: BaseType['encoding']): BaseType {
  return { kind: 'base', name, size, encoding };
}

export const VOID: Type = { kind: 'void' };
export const BOOL = baseType('bool', 1, 'boolean');
export const CHAR = baseType('char', 1, 'signed_char');
export const SIGNED_CHAR = baseType('signed char', 1, 'signed_char');
export const UNSIGNED_CHAR = baseType('unsigned char', 1, 'unsigned_char');
export const SHORT = baseType('short', 2, 'signed');
export const UNSIGNED_SHORT = baseType('unsigned short', 2, 'unsigned');
export const INT = baseType('int', 4, 'signed');
export const UNSIGNED = baseType('unsigned int', 4, 'unsigned');
export const LONG = baseType('long', 8, 'signed');
export const UNSIGNED_LONG = baseType('unsigned long', 8, 'unsigned');
export const LONG_LONG = baseType('long long', 8, 'signed');
export const UNSIGNED_LONG_LONG = baseType('unsigned long long', 8, 'unsigned');
export const INT128 = baseType('__int128', 16, 'signed');
export const UNSIGNED_INT128 = baseType('unsigned __int128', 16, 'unsigned');
export const HALF = baseType('_Float16', 2, 'float');
export const BFLOAT16 = baseType('__bf16', 2, 'float');
export const FLOAT = baseType('float', 4, 'float');
export const DOUBLE = baseType('double', 8, 'float');

export function sizedInteger(size: number, signed: boolean): BaseType {
  return baseType(`${signed ? '' : 'u'}int${size * 8}_t`, size, signed ? 'signed' : 'unsigned');
}

/** Code about which nothing is known, which prints as `void ()`. */
export const UNKNOWN_FUNCTION: FunctionType = { kind: 'function', returns: VOID, parameters: [] };

/** A status register, which prints as its fields. */
export interface FlagsType extends BaseType {
  readonly fields: readonly FlagsField[];
}

export interface FlagsField {
  readonly name: string;
  readonly bit: number;
  readonly width: number;
  /** The field is an enumeration, with a word for each value from 0 up. */
  readonly choices?: { readonly name: string; readonly words: readonly string[] };
}

export function pointerTo(target: Type, space?: AddressSpace): PointerType {
  return { kind: 'pointer', size: 8, target, space };
}

export function arrayOf(element: Type, count: number | undefined): ArrayType {
  return { kind: 'array', element, count };
}

export function recordOf(name: string, fields: readonly string[], type: Type): RecordType {
  const size = sizeOf(type) ?? 0;
  const members = fields.map((field, index) => ({ name: field, type, bitOffset: index * size * 8 }));
  return { kind: 'struct', name, size: size * fields.length, bases: [], members };
}

/** As `sizeof` has it in GNU C, where `void` and functions take one byte. */
export function byteSize(type: Type): number {
  const { kind } = underlying(type);
  return sizeOf(type) ?? (kind === 'void' || kind === 'function' ? 1 : 0);
}

/** Refuses a class that is only declared, and an array of one. */
export function checkComplete(type: Type): void {
  const bare = underlying(type);
  if (bare.kind === 'array') checkComplete(bare.element);
  else if ('members' in bare && bare.size === undefined) throw valueErrors.incompleteType(bare.name ?? bare.kind);
}

/** As `byteSize`, for a use that would go wrong with a size of 0. */
export function sizeOfComplete(type: Type): number {
  checkComplete(type);
  return byteSize(type);
}

export function isBfloat(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'base' && bare.encoding === 'float' && bare.size === 2 && bare.name.includes('bf');
}

export function isFloat(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'base' && bare.encoding === 'float';
}

export function isBoolean(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'base' && bare.encoding === 'boolean';
}

export function isIntegral(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'enum' || (bare.kind === 'base' && !['float', 'complex', 'member'].includes(bare.encoding));
}

export function isArithmetic(type: Type): boolean {
  return isIntegral(type) || isFloat(type);
}

export function isSigned(type: Type): boolean {
  const bare = underlying(type);
  if (bare.kind === 'enum') return bare.signed;
  return bare.kind === 'base' && (bare.encoding === 'signed' || bare.encoding === 'signed_char');
}

export function isCharacter(type: Type): boolean {
  const bare = underlying(type);
  return bare.kind === 'base' && (bare.encoding === 'signed_char' || bare.encoding === 'unsigned_char');
}

export function isScalar(type: Type): boolean {
  return isArithmetic(type) || underlying(type).kind === 'pointer';
}

export function asPointer(type: Type): PointerType | undefined {
  const bare = underlying(type);
  return bare.kind === 'pointer' ? bare : undefined;
}

export function asReference(type: Type): PointerType | undefined {
  const bare = underlying(type);
  return bare.kind === 'reference' || bare.kind === 'rvalue_reference' ? bare : undefined;
}

export function asArray(type: Type): ArrayType | undefined {
  const bare = underlying(type);
  return bare.kind === 'array' ? bare : undefined;
}

export function asVector(type: Type): ArrayType | undefined {
  const array = asArray(type);
  return array?.vectorSize === undefined ? undefined : array;
}

export function asRecord(type: Type): RecordType | undefined {
  const bare = underlying(type);
  return bare.kind === 'struct' || bare.kind === 'class' || bare.kind === 'union' ? bare : undefined;
}

/** Each compilation unit has its own copy of a type, so identity is not enough. Qualifiers and spaces do not count. */
export function sameType(first: Type, second: Type): boolean {
  const a = underlying(first);
  const b = underlying(second);
  if (a === b) return true;
  if (a.kind === 'base' && b.kind === 'base') {
    if (a.pointsTo && b.pointsTo)
      return sameType(a.pointsTo.owner, b.pointsTo.owner) && sameType(a.pointsTo.member, b.pointsTo.member);
    return a.size === b.size && a.encoding === b.encoding && isBfloat(a) === isBfloat(b);
  }
  if (a.kind === 'array' && b.kind === 'array') return a.count === b.count && sameType(a.element, b.element);
  if (a.kind !== b.kind) return false;
  if ('target' in a && 'target' in b) return sameType(a.target, b.target);
  if (a.kind === 'void' || a.kind === 'function') return true;
  return 'name' in a && 'name' in b && a.name !== undefined && a.name === b.name;
}

/** C's integer promotion. As in GDB, a result is named by its size, so `long long` gives `long`. */
export function promoted(type: Type): BaseType {
  const size = byteSize(type);
  if (isFloat(type)) return underlying(type) as BaseType;
  if (size < 4) return INT;
  if (size === 4) return isSigned(type) ? INT : UNSIGNED;
  if (size === 8) return isSigned(type) ? LONG : UNSIGNED_LONG;
  return isSigned(type) ? INT128 : UNSIGNED_INT128;
}

/** C's usual arithmetic conversions. */
export function commonType(first: Type, second: Type): BaseType {
  const a = promoted(first);
  const b = promoted(second);
  if (isFloat(a) !== isFloat(b)) return isFloat(a) ? a : b;
  if (a.size !== b.size) return a.size > b.size ? a : b;
  // Neither kind of 16-bit float holds all values of the other.
  if (isBfloat(a) !== isBfloat(b)) return FLOAT;
  return isSigned(a) ? b : a;
}
