/** HIP's headers wrap numbers and vectors in classes and unions. Users mean the plain thing. */
import type { Type } from '../../dwarf/types.js';
import { findMember } from './members.js';
import { asSmallFloats } from './small-floats.js';
import { asRecord, BFLOAT16, byteSize, HALF, recordOf } from './types.js';

const COMPONENTS = ['x', 'y', 'z', 'w'];

const WRAPPERS = new Map<string, Type>([
  ...['__half', '__half_raw'].map((name) => [name, HALF] as const),
  ...['hip_bfloat16', '__hip_bfloat16', '__hip_bfloat16_raw'].map((name) => [name, BFLOAT16] as const),
  ['__half2', recordOf('__half2', ['x', 'y'], HALF)],
  ['__hip_bfloat162', recordOf('__hip_bfloat162', ['x', 'y'], BFLOAT16)],
]);

/** A type with the same layout: a float for `__half`, and a struct of x, y, z and w for `float4`. Else `type`. */
export function plainType(type: Type): Type {
  const record = asRecord(type);
  if (record?.name === undefined) return type;
  const wrapped = WRAPPERS.get(record.name);
  if (wrapped && byteSize(wrapped) === record.size) return wrapped;
  const count = hipVectorLength(type);
  const first = count && findMember(record, 'x');
  return first ? { ...recordOf(record.name, COMPONENTS.slice(0, count), first.type), size: record.size } : type;
}

export function hipVectorLength(type: Type): number | undefined {
  const found = /^HIP_vector_type<.*, ([1-4])[uU]?>$/.exec(asRecord(type)?.name ?? '');
  return found ? Number(found[1]) : undefined;
}

/** How to read one of the classes that hold a single float of 8 bits or fewer. Undefined for any other type. */
export function smallFloatDecoder(type: Type): ((bits: number) => number) | undefined {
  const floats = asRecord(type) && asSmallFloats(type);
  return floats?.count === 1 ? (bits) => floats.at(Uint8Array.of(bits), 0) : undefined;
}
