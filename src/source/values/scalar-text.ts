/** One number, character, enumerator or address as text, plain or under a format letter. */
import { fromLittleEndian } from '../../common/bytes.js';
import { hex } from '../../common/hex.js';
import { type EnumType, type Type, underlying } from '../../dwarf/types.js';
import { floatText } from './float-text.js';
import type { Address, FormatLetter, Store } from './model.js';
import { addressText, pointee, spacePrefix } from './pointers.js';
import { floatOf, signedOf } from './scalars.js';
import { characterText } from './strings.js';
import {
  asPointer,
  baseType,
  type FlagsType,
  isBoolean,
  isCharacter,
  isFloat,
  isSigned,
  pointerTo,
  VOID,
} from './types.js';

/** `0x1008 <table+8>`. */
export function symbolicAddress(store: Store, address: Address, demangles = true): string {
  const symbol = store.symbolAt(address, demangles);
  return addressText(address) + (symbol ? ` <${symbol}>` : '');
}

function integerIn(bytes: Uint8Array, type: Type): bigint {
  return isSigned(type) ? signedOf(bytes) : fromLittleEndian(bytes);
}

export function plainScalarText(bytes: Uint8Array, type: Type): string {
  const bare = underlying(type);
  if (isFloat(bare)) return floatText(bytes, bare);
  if (bare.kind === 'base' && bare.encoding === 'complex') {
    const part = baseType('', bare.size / 2, 'float');
    return `${floatText(bytes.subarray(0, part.size), part)} + ${floatText(bytes.subarray(part.size), part)}i`;
  }
  const value = integerIn(bytes, bare);
  if (bare.kind === 'enum') return enumText(value, bare);
  if ('fields' in bare) return flagsText(value, bare as FlagsType);
  if (isBoolean(bare)) return ['false', 'true'][Number(value)] ?? String(value);
  return isCharacter(bare) ? `${value} ${characterText(bytes[0])}` : String(value);
}

/** `padded` keeps the leading zeros of hex and binary, as `x` does. */
export function letterText(store: Store, bytes: Uint8Array, type: Type, letter: FormatLetter, padded = false): string {
  const bits = fromLittleEndian(bytes);
  const pointer = asPointer(type);
  const prefix = pointer ? spacePrefix(pointee(pointer, bits).space) : '';
  switch (letter) {
    case 'x':
    case 'z':
      return prefix + hex(bits, padded || letter === 'z' ? bytes.length * 2 : 0);
    case 'o':
      return `${prefix}${bits ? '0' : ''}${bits.toString(8)}`;
    case 't':
      return prefix + bits.toString(2).padStart(padded ? bytes.length * 8 : 0, '0');
    case 'd':
      return prefix + signedOf(bytes);
    case 'u':
      return prefix + bits;
    case 'a':
      return symbolicAddress(store, pointee(pointer ?? pointerTo(VOID), BigInt.asUintN(64, integerIn(bytes, type))));
    case 'c': {
      const byte = Uint8Array.of(isFloat(type) ? floatOf(bytes, type) : bytes[0]);
      return `${isSigned(type) || isFloat(type) ? signedOf(byte) : byte[0]} ${characterText(byte[0])}`;
    }
    case 'f':
      if (isFloat(type)) return floatText(bytes, type);
      if (bytes.length === 4 || bytes.length === 8) return floatText(bytes, baseType('', bytes.length, 'float'));
      return String(integerIn(bytes, type));
    default:
      return plainScalarText(bytes, type);
  }
}

/** An enumerator as C++ would name it from outside: with its enum's name if scoped, else with the enum's namespace. */
export function enumeratorName(type: EnumType, name: string): string {
  const owner = type.scoped ? type.name : /^(.*)::\w+$/.exec(type.name ?? '')?.[1];
  return owner && !name.includes('::') ? `${owner}::${name}` : name;
}

function enumText(value: bigint, type: EnumType): string {
  const exact = type.enumerators.find((enumerator) => enumerator.value === value);
  if (exact) return enumeratorName(type, exact.name);
  const isFlags = type.enumerators.every(({ value: flag }) => flag >= 0n && (flag & (flag - 1n)) === 0n);
  if (!isFlags || value <= 0n) return String(value);
  const parts: string[] = [];
  let rest = value;
  for (const { name, value: flag } of type.enumerators) {
    if (rest & flag) parts.push(enumeratorName(type, name));
    rest &= ~flag;
  }
  if (rest) parts.push(`unknown: ${hex(rest)}`);
  return `(${parts.join(' | ')})`;
}

function flagsText(value: bigint, type: FlagsType): string {
  const fields = type.fields.map(({ name, bit, width, choices }) => {
    const field = BigInt.asUintN(width, value >> BigInt(bit));
    if (width > 1) return `${name}=${choices?.words[Number(field)] ?? field} `;
    return field ? `${name} ` : '';
  });
  return `[ ${fields.join('')}]`;
}
