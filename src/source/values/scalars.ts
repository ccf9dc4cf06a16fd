/** Numbers to and from their little-endian bytes. */
import { fromLittleEndian } from '../../common/bytes.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { valueErrors } from './errors.js';
import { byteSize, isBfloat } from './types.js';

export function signedOf(bytes: Uint8Array): bigint {
  return BigInt.asIntN(bytes.length * 8, fromLittleEndian(bytes));
}

export interface FloatLayout {
  readonly exponentBits: number;
  readonly fractionBits: number;
  /** How many significant digits tell any two values apart. */
  readonly digits: number;
}

const LAYOUTS: Readonly<Record<string, FloatLayout | undefined>> = {
  bfloat: { exponentBits: 8, fractionBits: 7, digits: 4 },
  2: { exponentBits: 5, fractionBits: 10, digits: 5 },
  4: { exponentBits: 8, fractionBits: 23, digits: 9 },
  8: { exponentBits: 11, fractionBits: 52, digits: 17 },
};

export function floatLayout(type: Type): FloatLayout {
  const bare = underlying(type);
  const size = byteSize(bare);
  const layout = LAYOUTS[isBfloat(bare) ? 'bfloat' : size];
  if (!layout) throw valueErrors.unknownFloat(size);
  return layout;
}

const scratch = Buffer.alloc(8);

export function floatOf(bytes: Uint8Array, type: Type): number {
  const { exponentBits, fractionBits } = floatLayout(type);
  scratch.set(bytes);
  if (bytes.length === 8) return scratch.readDoubleLE();
  if (bytes.length === 4) return scratch.readFloatLE();
  const bits = scratch.readUInt16LE();
  const sign = bits >> 15 ? -1 : 1;
  const top = 2 ** exponentBits - 1;
  const exponent = (bits >> fractionBits) & top;
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  if (exponent === top) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - (top >> 1));
}

/** Rounds to nearest, ties to even. */
export function floatBytes(value: number, type: Type): Uint8Array {
  const size = byteSize(type);
  const layout = floatLayout(type);
  if (size === 8) scratch.writeDoubleLE(value);
  else if (size === 4) scratch.writeFloatLE(value);
  else scratch.writeUInt16LE(sixteenBits(value, layout));
  return Uint8Array.from(scratch.subarray(0, size));
}

export function sixteenBits(value: number, { exponentBits, fractionBits }: FloatLayout): number {
  const infinity = (2 ** exponentBits - 1) << fractionBits;
  if (Number.isNaN(value)) return infinity | (1 << (fractionBits - 1));
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  scratch.writeDoubleLE(Math.abs(value));
  const bias = 2 ** (exponentBits - 1) - 1;
  const exponent = Math.max((scratch.readUInt16LE(6) >> 4) - 1023, 1 - bias);
  if (exponent > bias) return sign | infinity;
  const steps = Math.abs(value) / 2 ** (exponent - fractionBits);
  const rounded = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  // A carry out of the fraction raises the exponent, up to infinity, which is what rounding means.
  return sign | (((exponent + bias - 1) << fractionBits) + rounded);
}

/** A double that rounds to `type` as the integer itself would. Plain `Number` could round twice. */
export function integerAsFloat(value: bigint, type: Type): number {
  const magnitude = value < 0n ? -value : value;
  const excess = BigInt(magnitude.toString(2).length - 53);
  if (excess <= 0n || byteSize(type) >= 8) return Number(value);
  const sticky = magnitude % (1n << excess) === 0n ? 0n : 1n;
  return Math.sign(Number(value)) * Number(((magnitude >> excess) | sticky) << excess);
}
