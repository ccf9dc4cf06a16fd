/** The operators that no one vector instruction carries out, or none quickly, in terms of those that one does. */
import { Float, SINGLE, single } from '../isa/ir/float.js';
import { Int, type IntLike, int } from '../isa/ir/integer.js';
import { Long } from '../isa/ir/long.js';
import { leaf, make, type Node, type Operator, SIGNED_FIELDS, VARYING } from '../isa/ir/node.js';
import { f32x4, i8x16, i16x8, i32x4 } from './opcodes.js';

const SIGN = 1 << 31;
const EACH_BYTE = 0x0101_0101;
const FLOAT_INFINITY = 0x7f80_0000;
const FRACTION_BITS = 23;
/** A float has this many more fraction bits than a half, and this much more bias. */
const EXTRA_BITS = 13;
const EXTRA_BIAS = (127 - 15) << FRACTION_BITS;
const HALF_MIN_NORMAL = 2 ** -14;
/** From here on, a float rounds to an infinite half. */
const HALF_OVERFLOW = 65520;

function simd(opcode: number, ...operands: readonly IntLike[]): Int {
  return new Int(make('simd', operands.map((operand) => int(operand).node), opcode));
}

function bitsOf(value: number): number {
  return single(value).node.immediate;
}

/** The value must fit. */
function truncated(value: Int): Int {
  return simd(i32x4.relaxed_trunc_f32x4_s, value);
}

/** Minus two to a power, which unlike the power itself always fits. */
function minusPowerOfTwo(count: Int): Int {
  return truncated(count.and(31).shl(FRACTION_BITS).add(bitsOf(-1)));
}

function shiftedRight(value: Int, count: Int): Int {
  return count.and(31).eq(0).select(value, value.mulHighU(minusPowerOfTwo(count.neg()).neg()));
}

/**
 * The CPU is slow with denormal floats, so a denormal half is first read as if it had a leading one. Doubling it and
 * taking that one away gives less, and for a normal half gives more.
 */
function fromHalf(bits: Int, quiet: boolean): Int {
  const high = bits.shl(16);
  const sign = high.and(SIGN);
  const magnitude = high.xor(sign).shr(16 - EXTRA_BITS);
  // With twice the extra bias, infinity and NaN have a float's exponent, which a product keeps.
  const normal = quiet ? Float.fromBits(magnitude.add(2 * EXTRA_BIAS)).mul(2 ** -112).top : magnitude.add(EXTRA_BIAS);
  const value = normal.minS(simd(f32x4.relaxed_madd, normal, bitsOf(2), bitsOf(-HALF_MIN_NORMAL)));
  const isSpecial = magnitude.gtS((0x7c00 << EXTRA_BITS) - 1);
  return (quiet ? value : value.add(isSpecial.toMask().and(EXTRA_BIAS))).or(sign);
}

/** The power of two at or below a magnitude, or the least normal half. */
function binadeOf(magnitude: Int): Int {
  return magnitude.and(FLOAT_INFINITY).maxS(bitsOf(HALF_MIN_NORMAL));
}

/** The last bit of the addend is worth that of the half, and its low bits hold the half's exponent. */
function toHalf(value: Float): Int {
  const magnitude = value.abs().top.minS(bitsOf(2 ** 16));
  const binade = binadeOf(magnitude);
  const addend = binade.add(binade.shr(EXTRA_BITS)).add((EXTRA_BITS << FRACTION_BITS) - (bitsOf(HALF_MIN_NORMAL) >> EXTRA_BITS));
  const number = Float.fromBits(magnitude).add(Float.fromBits(addend)).top.and(0xffff);
  const code = value.isNaN().rarely(value.top.field(EXTRA_BITS, 10).or(0x7e00), number);
  return code.or(value.top.and(SIGN).shr(16));
}

function roundToHalf(value: Float): Int {
  const magnitude = value.abs();
  const addend = Float.fromBits(binadeOf(value.top).add(EXTRA_BITS << FRACTION_BITS));
  const rounded = magnitude.add(addend).sub(addend).top.or(value.top.and(SIGN));
  return magnitude.top.gtS(bitsOf(HALF_OVERFLOW) - 1).rarely(fromHalf(toHalf(value), true), rounded);
}

/** Selectors from 8 to 11 spread the sign of a half, 12 gives zero, and those above give all ones. */
function permuteBytes(high: Int, low: Int, selectors: Int): Int {
  const bytes = new Long(low, high);
  if (selectors.known !== undefined) {
    const word = selectors.known;
    const halves = [word & 0xffff, word >>> 16].map((pair) => [0x100, 0x302, 0x504, 0x706].indexOf(pair));
    if (!halves.includes(-1)) return bytes.shr(16 * halves[0]).low.and(0xffff).or(bytes.shr(16 * halves[1]).low.shl(16));
  }
  const starts = new Int({ ...leaf('laneId', 0), operator: 'wordStarts' });
  const places = selectors.and(3 * EACH_BYTE).or(starts);
  const above = (value: Int, limit: number): Int => simd(i8x16.gt_u, value, limit * EACH_BYTE);
  const from = (word: Int, first: number): Int =>
    simd(i8x16.relaxed_swizzle, word, places.or(above(selectors.xor(first * EACH_BYTE), 3)));
  const plain = from(low, 0).or(from(high, 4)).or(above(selectors, 12));
  const signs = [bytes.low, bytes.high].map((word) => simd(i16x8.shr_s, word, 15));
  const wantsSign = simd(i8x16.eq, selectors.and(0xfc * EACH_BYTE), 8 * EACH_BYTE);
  return wantsSign.ne(0).rarely(plain.or(from(signs[0].shr(8).and(0xffff).or(signs[1].shl(8).and(0xffff_0000)), 8)), plain);
}

/** The CPU multiplies and adds pairs of signed 16-bit fields. */
function dot(words: readonly Int[], form: number): Int {
  const width = form & 0xff;
  const fields = (position: number, first: number): Int => {
    const word = words[position];
    if (!(form & SIGNED_FIELDS[position])) return word.shr(first).and((2 ** width - 1) * 0x1_0001);
    return simd(i16x8.shr_s, word.shl(16 - first - width), 16 - width);
  };
  const firsts = Array.from({ length: 16 / width }, (_, field) => field * width);
  return firsts.reduce((sum, first) => sum.add(simd(i32x4.dot_i16x8_s, fields(0, first), fields(1, first))), int(0));
}

function exponentOf(value: Int): Int {
  return Float.fromSigned(value, SINGLE).top.shr(FRACTION_BITS);
}

function toUnsigned(value: Int): Int {
  const positive = Float.fromBits(simd(f32x4.pmax, 0, value));
  const wrapped = positive.sub(positive.ge(2 ** 31).select(single(2 ** 32), single(0)));
  return truncated(wrapped.top).or(positive.ge(2 ** 32).toMask());
}

type Expansions = Partial<Record<Operator, (operands: readonly Int[], immediate: number) => Int>>;

const COMPOUNDS: Expansions = {
  fromHalf: ([bits], quiet) => fromHalf(bits, quiet === 1),
  toHalf: ([value]) => toHalf(Float.fromBits(value)),
  roundToHalf: ([value]) => roundToHalf(Float.fromBits(value)),
  permuteBytes: ([high, low, selectors]) => permuteBytes(high, low, selectors),
  dot,
};

/** These are for a last operand that differs between the lanes. */
const BY_LANES: Expansions = {
  shl: ([value, count]) => (value.known === undefined ? value.mul(minusPowerOfTwo(count)).neg() : minusPowerOfTwo(count).mul(-value.known)),
  shr: ([value, count]) => shiftedRight(value, count),
  sar: ([value, count]) => shiftedRight(value.xor(value.sar(31)), count).xor(value.sar(31)),
  countOnes: ([value]) => simd(i8x16.popcnt, value).mul(EACH_BYTE).shr(24),
  // With the ninth bit from the top cleared, the conversion cannot round up to the next power of two.
  leadingZeros: ([value]) => int(127 + 31).sub(exponentOf(value.and(value.shr(8).not()))).clampS(0, 32),
  trailingZeros: ([value]) => exponentOf(value.and(value.neg())).and(0xff).sub(127).minU(32),
  toUnsigned: ([value]) => toUnsigned(value),
  fromUnsigned: ([value]) => {
    const [high, low] = [value.shr(16), value.and(0xffff)].map((half) => Float.fromSigned(half, SINGLE).top);
    return simd(f32x4.relaxed_madd, high, bitsOf(2 ** 16), low);
  },
};

const EXPANDED: ReadonlySet<string> = new Set(Object.keys({ ...COMPOUNDS, ...BY_LANES }));

export function hasExpansion(operator: Operator, operands: readonly Node[]): boolean {
  if (!EXPANDED.has(operator)) return false;
  const last = operands[operands.length - 1];
  return operator in COMPOUNDS || ((last.traits & VARYING) !== 0 && !last.double);
}

export function expansionOf({ operator, operands, immediate, double }: Node): Node | undefined {
  if (double || !hasExpansion(operator, operands)) return undefined;
  return (COMPOUNDS[operator] ?? BY_LANES[operator])?.(operands.map((operand) => new Int(operand)), immediate).node;
}
