/** Brain floats and 8-bit floats. Like halves, they are worked on as floats. */
import { Float, SINGLE, single } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import type { Architecture } from '../targets.js';
import type { FloatRange } from './exceptions.js';

/** Reads the low 16 bits. */
export function fromBrainFloat(bits: Int): Float {
  return Float.fromBits(bits.shl(16));
}

export function nearestBrainFloat(value: Float): Int {
  const kept = value.top.shr(16);
  return value.isNaN().select(kept.or(0x40), value.top.add(kept.and(1)).add(0x7fff).shr(16));
}

export interface ByteFormat {
  readonly fractionBits: number;
  readonly bias: number;
  /** The code of the largest finite value. */
  readonly largest: number;
  readonly nan: number;
  readonly infinity?: number;
}

const SIGN = 0x80;

/** The Open Compute Project's E4M3 and E5M2. */
const OPEN_FORMATS = {
  fp8: { fractionBits: 3, bias: 7, largest: 0x7e, nan: 0x7f },
  bf8: { fractionBits: 2, bias: 15, largest: 0x7b, nan: 0x7e, infinity: 0x7c },
} as const;

/** The FNUZ formats have no infinity, and their one NaN stands where -0 would. */
const UNSIGNED_ZERO_FORMATS = {
  fp8: { fractionBits: 3, bias: 8, largest: 0x7f, nan: SIGN },
  bf8: { fractionBits: 2, bias: 16, largest: 0x7f, nan: SIGN },
} as const;

export type ByteType = keyof typeof OPEN_FORMATS;

export function byteFormat(type: ByteType, { hasOcpByteFloats }: Architecture): ByteFormat {
  return (hasOcpByteFloats ? OPEN_FORMATS : UNSIGNED_ZERO_FORMATS)[type];
}

export function rangeOf({ bias, fractionBits, largest }: ByteFormat): FloatRange {
  return { minNormal: 2 ** (1 - bias), limit: 2 ** ((largest >> fractionBits) - bias + 1) };
}

function biasDifference({ bias }: ByteFormat): number {
  return (SINGLE.bias - bias) << SINGLE.fractionBits;
}

function smallestStep({ bias, fractionBits }: ByteFormat): number {
  return 2 ** (1 - bias - fractionBits);
}

/** Reads the low 8 bits. */
export function fromByteFloat(bits: Int, format: ByteFormat): Float {
  const { fractionBits, largest, nan, infinity } = format;
  const magnitude = bits.and(SIGN - 1);
  const normal = Float.fromBits(magnitude.shl(SINGLE.fractionBits - fractionBits).add(biasDifference(format)));
  const denormal = Float.fromSigned(magnitude, SINGLE).mul(smallestStep(format));
  const finite = magnitude.ltS(1 << fractionBits).select(denormal, normal);
  const number = infinity ? magnitude.eq(infinity).select(single(Infinity), finite) : finite;
  const isNotANumber = nan === SIGN ? bits.and(0xff).eq(nan) : magnitude.gtS(infinity ?? largest);
  return isNotANumber.select(single(Number.NaN), number).withSign(bits.shl(24));
}

/** The codes run on past the format's largest. */
function nearestCode(magnitude: Float, format: ByteFormat): Int {
  const dropped = SINGLE.fractionBits - format.fractionBits;
  const bits = magnitude.top.sub(biasDifference(format));
  const normal = bits.add(bits.field(dropped, 1)).add(2 ** (dropped - 1) - 1);
  // The last bit of this sum is worth the smallest step.
  const denormal = magnitude.add(smallestStep(format) * 2 ** SINGLE.fractionBits).top.and(0xff);
  return magnitude.lt(2 ** (1 - format.bias)).select(denormal, normal.shr(dropped));
}

/** The top bits of `seed` are added to those that are about to be cut off. */
function randomCode(magnitude: Float, format: ByteFormat, seed: Int): Int {
  const dropped = SINGLE.fractionBits - format.fractionBits;
  const denormal = magnitude.mul(2 ** dropped / smallestStep(format)).toSigned();
  const bits = magnitude.lt(2 ** (1 - format.bias)).select(denormal, magnitude.top.sub(biasDifference(format)));
  return bits.add(seed.shr(32 - dropped)).shr(dropped);
}

/** Rounds to nearest, or with a `seed` by chance. With `saturates`, a finite value stays finite. */
export function toByteFloat(value: Float, format: ByteFormat, saturates: boolean, seed?: Int): Int {
  const { largest, nan, infinity = nan } = format;
  const rounded = seed ? randomCode(value.abs(), format, seed) : nearestCode(value.abs(), format);
  const tooLarge = saturates ? value.isFinite().select(int(largest), int(infinity)) : int(infinity);
  const code = value.isNaN().select(int(nan), rounded.gtS(largest).select(tooLarge, rounded));
  const sign = value.top.shr(24).and(SIGN);
  return code.or(nan === SIGN ? code.eq(0).select(int(0), sign) : sign);
}
