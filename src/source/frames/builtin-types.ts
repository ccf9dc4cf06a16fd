/** Types that are known by name alone: from a kernel's metadata, or from a declaration that the debug info lacks. */
import type { BaseType, Type } from '../../dwarf/types.js';

const SCALARS: readonly (readonly [names: string[], size: number, encoding: BaseType['encoding']])[] = [
  [['bool'], 1, 'boolean'],
  [['char', 'signed char', 'int8_t'], 1, 'signed_char'],
  [['unsigned char', 'uchar', 'uint8_t', 'byte'], 1, 'unsigned_char'],
  [['short', 'short int', 'int16_t'], 2, 'signed'],
  [['unsigned short', 'unsigned short int', 'ushort', 'uint16_t'], 2, 'unsigned'],
  [['int', 'int32_t'], 4, 'signed'],
  [['unsigned', 'unsigned int', 'uint', 'uint32_t'], 4, 'unsigned'],
  [['long', 'long int', 'long long', 'long long int', 'int64_t'], 8, 'signed'],
  [['unsigned long', 'unsigned long int', 'unsigned long long', 'unsigned long long int'], 8, 'unsigned'],
  [['ulong', 'size_t', 'uint64_t'], 8, 'unsigned'],
  [['half', '_Float16'], 2, 'float'],
  [['float'], 4, 'float'],
  [['double'], 8, 'float'],
];

export const BYTE: Type = { kind: 'base', name: 'unsigned char', size: 1, encoding: 'unsigned_char' };

/** A scalar of C or OpenCL, or one of OpenCL's vectors. */
export function builtinType(name: string): Type | undefined {
  const scalar = SCALARS.find(([names]) => names.includes(name));
  if (scalar) return { kind: 'base', name, size: scalar[1], encoding: scalar[2] };
  const [, elementName, digits] = /^([a-z]+)(2|3|4|8|16)$/.exec(name) ?? [];
  const element = elementName === undefined ? undefined : builtinType(elementName);
  if (element?.kind !== 'base') return undefined;
  const count = Number(digits);
  return {
    kind: 'typedef',
    name,
    target: { kind: 'array', element, count, vectorSize: element.size * (count === 3 ? 4 : count) },
  };
}

export function byteArray(count: number): Type {
  return { kind: 'array', element: BYTE, count };
}
