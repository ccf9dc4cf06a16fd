/** C's `%f`, `%e` and `%g`. JavaScript's own round ties the other way, and stop at 100 digits. */
import { fromLittleEndian } from '../../common/bytes.js';
import type { Type } from '../../dwarf/types.js';
import { floatBytes, floatLayout, floatOf } from './scalars.js';
import { DOUBLE } from './types.js';

/** A finite magnitude times 10 to the `power`, rounded to an integer with ties to even. */
function scaled(magnitude: number, power: number): bigint {
  const bits = fromLittleEndian(floatBytes(magnitude, DOUBLE));
  const biased = Number(bits >> 52n);
  const exponent = Math.max(biased, 1) - 1075;
  const significand = BigInt.asUintN(52, bits) | (biased ? 1n << 52n : 0n);
  const numerator = (significand << BigInt(Math.max(exponent, 0))) * 10n ** BigInt(Math.max(power, 0));
  const denominator = (1n << BigInt(Math.max(-exponent, 0))) * 10n ** BigInt(Math.max(-power, 0));
  const quotient = numerator / denominator;
  const excess = (numerator % denominator) * 2n - denominator;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function withPoint(digits: bigint, decimals: number): string {
  const text = digits.toString().padStart(decimals + 1, '0');
  return decimals === 0 ? text : `${text.slice(0, -decimals)}.${text.slice(-decimals)}`;
}

/** The power of ten of the first digit, once rounded to that many decimals. */
function decimalExponent(magnitude: number, decimals: number): number {
  if (magnitude === 0) return 0;
  let exponent = Math.floor(Math.log10(magnitude)) - 1;
  while (scaled(magnitude, decimals - exponent) >= 10n ** BigInt(decimals + 1)) exponent++;
  return exponent;
}

export function fixedText(magnitude: number, decimals: number): string {
  return withPoint(scaled(magnitude, decimals), decimals);
}

export function scientificText(magnitude: number, decimals: number): string {
  const exponent = decimalExponent(magnitude, decimals);
  const suffix = `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
  return withPoint(scaled(magnitude, decimals - exponent), decimals) + suffix;
}

export function generalText(magnitude: number, digits: number, keepsZeros = false): string {
  const exponent = decimalExponent(magnitude, digits - 1);
  const isFixed = exponent >= -4 && exponent < digits;
  const text = isFixed ? fixedText(magnitude, digits - 1 - exponent) : scientificText(magnitude, digits - 1);
  return keepsZeros || !text.includes('.') ? text : text.replace(/\.?0*(e.*)?$/, '$1');
}

/** As GDB prints a float: with every digit that matters, and a NaN with its payload. */
export function floatText(bytes: Uint8Array, type: Type): string {
  const { digits, fractionBits } = floatLayout(type);
  const sign = bytes[bytes.length - 1] & 0x80 ? '-' : '';
  const magnitude = Math.abs(floatOf(bytes, type));
  if (Number.isNaN(magnitude))
    return `${sign}nan(0x${BigInt.asUintN(fractionBits, fromLittleEndian(bytes)).toString(16)})`;
  return sign + (Number.isFinite(magnitude) ? generalText(magnitude, digits) : 'inf');
}
