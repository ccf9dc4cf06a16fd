/** HIP's headers wrap numbers and vectors in classes and unions. Users mean the plain thing. */
import type { Type } from '../../dwarf/types.js';
import { findMember } from './members.js';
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

/** HIP's 8-bit floats. `fnuz` has no infinity, and its one NaN in place of -0. */
const SMALL_FLOATS = /^__hip_fp8_e(4m3|5m2)(_fnuz)?$/;

/** How to read one of the classes that hold an 8-bit float. Undefined for any other type. */
export function smallFloatDecoder(type: Type): ((bits: number) => number) | undefined {
  const record = asRecord(type);
  const [, format, fnuz] = SMALL_FLOATS.exec(record?.name ?? '') ?? [];
  if (!format || record?.size !== 1) return undefined;
  const fractionBits = format === '4m3' ? 3 : 2;
  const top = 0x7f >> fractionBits;
  const bias = (top >> 1) + (fnuz ? 1 : 0);
  return (bits) => {
    const sign = bits & 0x80 ? -1 : 1;
    const exponent = (bits & 0x7f) >> fractionBits;
    const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
    if (fnuz ? bits === 0x80 : (bits & 0x7f) === 0x7f) return Number.NaN;
    if (!fnuz && format === '5m2' && exponent === top) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
    return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - bias);
  };
}
