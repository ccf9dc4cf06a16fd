/**
 * HIP's classes for floats of 8 bits and fewer, alone or packed, and its type for their scales.
 *
 * python/wavebreak_gdb/small_floats.py does the same for gdb.
 */
import { fromLittleEndian } from '../../common/bytes.js';
import { sizeOf, type Type } from '../../dwarf/types.js';
import { generalText } from './float-text.js';
import { asRecord } from './types.js';

export interface SmallFloats {
  readonly count: number;
  /** It prints in braces, even if it holds one number. */
  readonly isList: boolean;
  at(bytes: Uint8Array, index: number): number;
  text(value: number): string;
}

const CLASS_NAME = /^__hip(ext_ocp)?_fp([468])(?:x(\d+))?_e(\d)m(\d)(_fnuz)?$/;

/** Only e5m2 has infinities, and only 8-bit formats have NaNs. `fnuz` has one, in place of -0. */
export function smallFloatOf(bits: number, exponentBits: number, fractionBits: number, isFnuz: boolean): number {
  if (fractionBits === 0) return bits === 0xff ? Number.NaN : 2 ** (bits - 127);
  const signBit = 1 << (exponentBits + fractionBits);
  const sign = bits & signBit ? -1 : 1;
  const top = 2 ** exponentBits - 1;
  const exponent = (bits >> fractionBits) & top;
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  if (isFnuz ? bits === 0x80 : (bits & 0x7f) === 0x7f) return Number.NaN;
  if (!isFnuz && exponentBits === 5 && exponent === top) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - (top >> 1) - Number(isFnuz));
}

/** These digits show each of the numbers exactly, but for the smallest and largest scales. */
function exactText(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  const magnitude = Number.isFinite(value) ? generalText(Math.abs(value), 15) : 'inf';
  return (value < 0 || Object.is(value, -0) ? '-' : '') + magnitude;
}

/** HIP keeps a scale as the power of two itself, with no bias. */
const SCALE: SmallFloats = {
  count: 1,
  isList: false,
  at: ([bits]) => (bits === 0x80 ? Number.NaN : 2 ** ((bits << 24) >> 24)),
  text: exactText,
};

export function isScale(type: Type): boolean {
  if (type.kind === 'typedef' && type.name === '__amd_scale_t') return sizeOf(type) === 1;
  return (type.kind === 'typedef' || type.kind === 'qualified') && isScale(type.target);
}

export function asSmallFloats(type: Type): SmallFloats | undefined {
  const record = asRecord(type);
  if (!record) return isScale(type) ? SCALE : undefined;
  const [, isExtension, bits, digits = '1', exponentBits, fractionBits, fnuz] =
    CLASS_NAME.exec(record.name ?? '') ?? [];
  if (!bits) return undefined;
  const [width, count] = [Number(bits), Number(digits)];
  // Only the extension packs 6-bit floats tightly.
  const step = width === 6 && !isExtension ? 8 : width;
  if ((record.size ?? 0) * 8 < step * count) return undefined;
  return {
    count,
    isList: count > 1 || Boolean(isExtension),
    at(bytes, index): number {
      const start = (index * step) >> 3;
      const field = Number(fromLittleEndian(bytes.subarray(start, start + 2))) >> ((index * step) % 8);
      return smallFloatOf(field % 2 ** width, Number(exponentBits), Number(fractionBits), Boolean(fnuz));
    },
    // ROCgdb shows the extension's whole numbers with a point.
    text: (value) => exactText(value).replace(/^-?\d+$/, isExtension ? '$&.0' : '$&'),
  };
}

export function numbersIn(floats: SmallFloats, bytes: Uint8Array): number[] {
  return Array.from({ length: floats.count }, (_, index) => floats.at(bytes, index));
}

export function smallFloatsText(floats: SmallFloats, bytes: Uint8Array): string {
  const text = numbersIn(floats, bytes).map(floats.text).join(', ');
  return floats.isList ? `{${text}}` : text;
}
