/** The element types of buffers and by-value arguments, under their OpenCL names. */
import { ArgumentError } from './errors.js';

export interface Scalar {
  readonly name: string;
  readonly size: number;
  /** Signed, unsigned or float, as NumPy spells them. */
  readonly kind: 'i' | 'u' | 'f';
}

const NAMES: Record<string, readonly string[]> = {
  i1: ['char', 'signed char', 'int8_t'],
  u1: ['uchar', 'unsigned char', 'uint8_t', 'bool'],
  i2: ['short', 'int16_t'],
  u2: ['ushort', 'unsigned short', 'uint16_t'],
  i4: ['int', 'int32_t'],
  u4: ['uint', 'unsigned', 'unsigned int', 'uint32_t'],
  i8: ['long', 'long long', 'int64_t'],
  u8: ['ulong', 'unsigned long', 'unsigned long long', 'uint64_t', 'size_t'],
  f2: ['half', '_Float16', '__half'],
  f4: ['float'],
  f8: ['double'],
};

export const SCALAR_NAMES = Object.values(NAMES).map(([name]) => name);

export function scalarOf(kind: Scalar['kind'], size: number): Scalar | undefined {
  const names = NAMES[kind + size];
  return names && { name: names[0], kind, size };
}

export function scalarNamed(name: string): Scalar | undefined {
  const code = Object.keys(NAMES).find((key) => NAMES[key].includes(name));
  return code === undefined ? undefined : scalarOf(code[0] as Scalar['kind'], Number(code[1]));
}

const HALF_INFINITY = 0x7c00;

function halfBits(value: number): number {
  if (Number.isNaN(value)) return HALF_INFINITY | 0x200;
  const magnitude = Math.min(Math.abs(value), 2 ** 16);
  const exponent = Math.max(Math.floor(Math.log2(magnitude)), -14);
  // Adding 2^52 rounds to an integer, with ties to even. A carry out of the fraction lands in the exponent.
  const significand = magnitude * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return (value < 0 || Object.is(value, -0) ? 0x8000 : 0) | ((exponent + 14) * 1024 + significand);
}

function halfValue(bits: number): number {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 1024 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 25);
}

/** Integers wrap, as a conversion in C does. */
export function writeScalar({ kind, size }: Scalar, bytes: Buffer, at: number, value: number | bigint): void {
  if (kind !== 'f') {
    if (size === 8) bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), at);
    else bytes.writeUIntLE((Number(value) >>> 0) % 2 ** (8 * size), at, size);
  } else if (size === 2) bytes.writeUInt16LE(halfBits(Number(value)), at);
  else if (size === 4) bytes.writeFloatLE(Number(value), at);
  else bytes.writeDoubleLE(Number(value), at);
}

/** Writes 0, 1, 2 and so on over zeros, quickly enough for a buffer that fills the device. */
export function writeIota({ kind, size }: Scalar, { buffer, byteOffset, length }: Buffer, first: number): void {
  const data = new DataView(buffer, byteOffset, length);
  for (let at = 0, index = first; at < length; at += size, index++) {
    if (size === 1) data.setUint8(at, index);
    else if (size === 2) data.setUint16(at, kind === 'f' ? halfBits(index) : index, true);
    else if (kind !== 'f' && size === 8 && index >= 2 ** 32) data.setBigUint64(at, BigInt(index), true);
    else if (kind !== 'f') data.setUint32(at, index, true);
    else if (size === 4) data.setFloat32(at, index, true);
    else data.setFloat64(at, index, true);
  }
}

export function readScalar({ kind, size }: Scalar, bytes: Buffer, at: number): number | bigint {
  if (kind === 'i') return size === 8 ? bytes.readBigInt64LE(at) : bytes.readIntLE(at, size);
  if (kind === 'u') return size === 8 ? bytes.readBigUInt64LE(at) : bytes.readUIntLE(at, size);
  return size === 2 ? halfValue(bytes.readUInt16LE(at)) : size === 4 ? bytes.readFloatLE(at) : bytes.readDoubleLE(at);
}

export const INTEGER = /^([+-]?)(0x[\da-f]+|\d+)$/i;
const FLOAT = /^([+-]?)(?:((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)f?|(inf)|nan)$/i;

export function parseScalar({ name, kind, size }: Scalar, text: string): number | bigint {
  const integer = INTEGER.exec(text);
  if (kind === 'f') {
    const [matched, sign, digits, infinity] = integer ?? FLOAT.exec(text) ?? [];
    if (matched) return (sign === '-' ? -1 : 1) * (infinity ? Number.POSITIVE_INFINITY : Number(digits));
  } else if (integer) {
    const value = (integer[1] === '-' ? -1n : 1n) * BigInt(integer[2]);
    // Hexadecimal gives the bits, whatever the sign.
    const isUnsigned = kind === 'u' || (value > 0n && /x/i.test(text));
    if (value === (isUnsigned ? BigInt.asUintN : BigInt.asIntN)(8 * size, value)) return value;
    throw new ArgumentError(`has ${text}, which is out of the range of ${name}`);
  }
  throw new ArgumentError(`has "${text}" where a number of type ${name} belongs`);
}

/** A float gets the fewest digits that read back as the same value. */
export function formatScalar(type: Scalar, value: number | bigint): string {
  if (typeof value === 'bigint' || type.kind !== 'f') return String(value);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value < 0 ? '-inf' : 'inf';
  if (Object.is(value, -0)) return '-0';
  if (type.size === 8 || (Number.isInteger(value) && Math.abs(value) < 1e9)) return String(value);
  const narrow = type.size === 4 ? Math.fround : (wide: number) => halfValue(halfBits(wide));
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (narrow(short) === value) return String(short);
  }
}
