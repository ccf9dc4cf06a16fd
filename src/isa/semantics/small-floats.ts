/** Brain floats, and floats of 8 bits or fewer. Like halves, they are worked on as floats. */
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

/** The top bits of `seed` are added to those that are cut off. */
export function randomBrainFloat(value: Float, seed: Int): Int {
  return value.isNaN().select(nearestBrainFloat(value), value.top.add(seed.shr(16)).shr(16));
}

/** A block's scale is a bare exponent, which the Open Compute Project calls E8M0. */
export const SCALE_BIAS = 127;
export const NAN_SCALE = 255;

/** The power may be as far from 0 as the sum of two scales. */
export function timesPowerOfTwo(value: Float, power: Int): Float {
  const half = power.sar(1);
  return value.mul(Float.powerOfTwo(half, SINGLE)).mul(Float.powerOfTwo(power.sub(half), SINGLE));
}

export interface SmallFormat {
  readonly bits: number;
  readonly fractionBits: number;
  readonly bias: number;
  /** The code of the largest finite value. */
  readonly largest: number;
  /** A format with no NaN gives its largest value in its place, and in that of infinity. */
  readonly nan?: number;
  readonly infinity?: number;
}

const NEGATIVE_ZERO = 0x80;

export const HALF_FORMAT = { bits: 16, fractionBits: 10, bias: 15, largest: 0x7bff, nan: 0x7e00, infinity: 0x7c00 };

/** The Open Compute Project's E4M3, E5M2, E2M3, E3M2 and E2M1. */
const OPEN_FORMATS = {
  fp8: { bits: 8, fractionBits: 3, bias: 7, largest: 0x7e, nan: 0x7f },
  bf8: { bits: 8, fractionBits: 2, bias: 15, largest: 0x7b, nan: 0x7e, infinity: 0x7c },
  fp6: { bits: 6, fractionBits: 3, bias: 1, largest: 0x1f },
  bf6: { bits: 6, fractionBits: 2, bias: 3, largest: 0x1f },
  fp4: { bits: 4, fractionBits: 1, bias: 1, largest: 0x7 },
} as const;

/** The FNUZ formats have no infinity, and their one NaN stands where -0 would. */
const UNSIGNED_ZERO_FORMATS = {
  ...OPEN_FORMATS,
  fp8: { bits: 8, fractionBits: 3, bias: 8, largest: 0x7f, nan: NEGATIVE_ZERO },
  bf8: { bits: 8, fractionBits: 2, bias: 16, largest: 0x7f, nan: NEGATIVE_ZERO },
} as const;

export type SmallType = keyof typeof OPEN_FORMATS;

export function isSmallType(type: string): type is SmallType {
  return type in OPEN_FORMATS;
}

export function smallFormat(type: SmallType, { hasOcpByteFloats }: Architecture): SmallFormat {
  return (hasOcpByteFloats ? OPEN_FORMATS : UNSIGNED_ZERO_FORMATS)[type];
}

export function rangeOf({ bias, fractionBits, largest }: SmallFormat): FloatRange {
  return { minNormal: 2 ** (1 - bias), limit: 2 ** ((largest >> fractionBits) - bias + 1) };
}

function signOf({ bits }: SmallFormat): number {
  return 1 << (bits - 1);
}

function biasDifference({ bias }: SmallFormat): number {
  return (SINGLE.bias - bias) << SINGLE.fractionBits;
}

function smallestStep({ bias, fractionBits }: SmallFormat): number {
  return 2 ** (1 - bias - fractionBits);
}

/** Reads the low bits. */
export function fromSmallFloat(bits: Int, format: SmallFormat): Float {
  const { fractionBits, largest, nan, infinity } = format;
  const magnitude = bits.and(signOf(format) - 1);
  const normal = Float.fromBits(magnitude.shl(SINGLE.fractionBits - fractionBits).add(biasDifference(format)));
  const denormal = Float.fromSigned(magnitude, SINGLE).mul(smallestStep(format));
  const finite = magnitude.ltS(1 << fractionBits).select(denormal, normal);
  const number = infinity ? magnitude.eq(infinity).select(single(Infinity), finite) : finite;
  const isNotANumber = nan === NEGATIVE_ZERO ? bits.and(0xff).eq(nan) : magnitude.gtS(infinity ?? largest);
  return (nan ? isNotANumber.select(single(Number.NaN), number) : number).withSign(bits.shl(32 - format.bits));
}

/** The codes run on past the format's largest. */
function nearestCode(magnitude: Float, format: SmallFormat): Int {
  const dropped = SINGLE.fractionBits - format.fractionBits;
  const bits = magnitude.top.sub(biasDifference(format));
  const normal = bits.add(bits.field(dropped, 1)).add(2 ** (dropped - 1) - 1);
  // The last bit of this sum is worth the smallest step.
  const denormal = magnitude.add(smallestStep(format) * 2 ** SINGLE.fractionBits).top.and(0xff);
  return magnitude.lt(2 ** (1 - format.bias)).select(denormal, normal.shr(dropped));
}

/** The top bits of `seed` are added to those that are about to be cut off. */
function randomCode(magnitude: Float, format: SmallFormat, seed: Int): Int {
  const dropped = SINGLE.fractionBits - format.fractionBits;
  const denormal = magnitude.mul(2 ** dropped / smallestStep(format)).toSigned();
  const bits = magnitude.lt(2 ** (1 - format.bias)).select(denormal, magnitude.top.sub(biasDifference(format)));
  return bits.add(seed.shr(32 - dropped)).shr(dropped);
}

/** Rounds to nearest, or with a `seed` by chance. With `saturates`, a finite value stays finite. */
export function toSmallFloat(value: Float, format: SmallFormat, saturates: boolean, seed?: Int): Int {
  const { largest, nan = largest, infinity = nan } = format;
  const rounded = seed ? randomCode(value.abs(), format, seed) : nearestCode(value.abs(), format);
  const tooLarge = saturates ? value.isFinite().select(int(largest), int(infinity)) : int(infinity);
  const code = value.isNaN().select(int(nan), rounded.gtS(largest).select(tooLarge, rounded));
  const sign = value.top.shr(32 - format.bits).and(signOf(format));
  return code.or(nan === NEGATIVE_ZERO ? code.eq(0).select(int(0), sign) : sign);
}
