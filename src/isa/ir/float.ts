import { Bool, Int, type IntLike, int, type Selectable } from './integer.js';
import { Long } from './long.js';
import { type FloatOperator, make, type Node } from './node.js';

export interface FloatFormat {
  readonly double: boolean;
  readonly bias: number;
  readonly fractionBits: number;
  /** How many of those lie in the word that holds the sign and the exponent. */
  readonly fractionBitsInTop: number;
  readonly minNormal: number;
}

export const SINGLE: FloatFormat = {
  double: false,
  bias: 127,
  fractionBits: 23,
  fractionBitsInTop: 23,
  minNormal: 2 ** -126,
};
export const DOUBLE: FloatFormat = {
  double: true,
  bias: 1023,
  fractionBits: 52,
  fractionBitsInTop: 20,
  minNormal: 2 ** -1022,
};

export type FloatLike = Float | number;

const SIGN = 1 << 31;
const scratch = new DataView(new ArrayBuffer(8));

export function single(value: number): Float {
  scratch.setFloat32(0, value);
  return Float.fromBits(scratch.getInt32(0));
}

export function double(value: number): Float {
  scratch.setFloat64(0, value);
  return Float.fromLong(new Long(int(scratch.getInt32(4)), int(scratch.getInt32(0))));
}

/** A float or a double, with IEEE arithmetic that rounds to nearest and keeps denormals. */
export class Float implements Selectable<Float> {
  constructor(readonly node: Node) {}

  static fromBits(bits: IntLike): Float {
    return new Float(int(bits).node);
  }

  static fromLong(bits: Long): Float {
    return new Float(make('fromWords', [bits.low.node, bits.high.node], 0, true));
  }

  static fromSigned(value: Int, format: FloatFormat): Float {
    return new Float(make('fromSigned', [value.node], 0, format.double));
  }

  static fromUnsigned(value: Int, format: FloatFormat): Float {
    return new Float(make('fromUnsigned', [value.node], 0, format.double));
  }

  /** Two to a power within the range of normal numbers. */
  static powerOfTwo(exponent: Int, format: FloatFormat): Float {
    const top = exponent.add(format.bias).shl(format.fractionBitsInTop);
    return format.double ? Float.fromLong(new Long(int(0), top)) : Float.fromBits(top);
  }

  get format(): FloatFormat {
    return this.node.double ? DOUBLE : SINGLE;
  }

  /** All the bits of a float, or the high word of a double. */
  get top(): Int {
    return new Int(this.node.double ? make('highWord', [this.node]) : this.node);
  }

  /** The bits of a double. */
  get long(): Long {
    return new Long(new Int(make('lowWord', [this.node])), this.top);
  }

  /** Biased. */
  get exponent(): Int {
    return this.top.and(~SIGN).shr(this.format.fractionBitsInTop);
  }

  /** The sign bit is set. */
  get negative(): Bool {
    return this.top.ltS(0);
  }

  /** A number in this value's format. */
  like(value: FloatLike): Float {
    if (typeof value !== 'number') return value;
    return this.node.double ? double(value) : single(value);
  }

  withTop(top: Int): Float {
    return this.node.double ? Float.fromLong(new Long(this.long.low, top)) : Float.fromBits(top);
  }

  /** Takes the sign bit of `word`. */
  withSign(word: Int): Float {
    return this.withTop(this.top.and(~SIGN).or(word.and(SIGN)));
  }

  /** The value that many places further from zero. */
  stepped(places: Int): Float {
    return this.node.double ? Float.fromLong(this.long.add(Long.signed(places))) : Float.fromBits(this.top.add(places));
  }

  add(other: FloatLike): Float {
    return this.apply('fadd', other);
  }

  sub(other: FloatLike): Float {
    return this.apply('fsub', other);
  }

  mul(other: FloatLike): Float {
    return this.apply('fmul', other);
  }

  div(other: FloatLike): Float {
    return this.apply('fdiv', other);
  }

  /** this * factor + addend, rounded once. */
  fma(factor: FloatLike, addend: FloatLike): Float {
    return this.apply('fma', factor, addend);
  }

  sqrt(): Float {
    return this.apply('sqrt');
  }

  neg(): Float {
    return this.node.double ? this.apply('fneg') : Float.fromBits(this.top.xor(SIGN));
  }

  abs(): Float {
    return this.node.double ? this.apply('fabs') : Float.fromBits(this.top.and(~SIGN));
  }

  floor(): Float {
    return this.apply('floor');
  }

  ceil(): Float {
    return this.apply('ceil');
  }

  trunc(): Float {
    return this.apply('trunc');
  }

  nearest(): Float {
    return this.apply('nearest');
  }

  eq(other: FloatLike): Bool {
    return this.compare('feq', this, other);
  }

  /** Returns true for NaN. */
  ne(other: FloatLike): Bool {
    return this.compare('fne', this, other);
  }

  lt(other: FloatLike): Bool {
    return this.compare('flt', this, other);
  }

  le(other: FloatLike): Bool {
    return this.compare('fle', this, other);
  }

  gt(other: FloatLike): Bool {
    return this.compare('flt', other, this);
  }

  ge(other: FloatLike): Bool {
    return this.compare('fle', other, this);
  }

  isNaN(): Bool {
    return this.ne(this);
  }

  isSignaling(): Bool {
    return this.isNaN().and(this.top.bit(this.format.fractionBitsInTop - 1).not());
  }

  isInfinite(): Bool {
    return this.abs().eq(Infinity);
  }

  isFinite(): Bool {
    return this.abs().lt(Infinity);
  }

  /** Makes a NaN quiet. */
  quieted(): Float {
    return this.withTop(this.top.or(1 << (this.format.fractionBitsInTop - 1)));
  }

  /** Puts a zero of the same sign in place of anything that is nearer to it than `minNormal`. */
  flushed(minNormal = this.format.minNormal): Float {
    return this.abs().lt(minNormal).select(this.like(0).withSign(this.top), this);
  }

  toSigned(): Int {
    return new Int(make('toSigned', [this.node]));
  }

  toUnsigned(): Int {
    return new Int(make('toUnsigned', [this.node]));
  }

  widen(): Float {
    return new Float(make('widen', [this.node], 0, true));
  }

  narrow(): Float {
    return new Float(make('narrow', [this.node]));
  }

  choose(operator: 'select' | 'rarely', condition: Node, otherwise: Float): Float {
    return new Float(make(operator, [condition, this.node, otherwise.node], 0, this.node.double));
  }

  private apply(operator: FloatOperator, ...others: FloatLike[]): Float {
    return new Float(make(operator, [this.node, ...others.map((other) => this.like(other).node)], 0, this.node.double));
  }

  private compare(operator: FloatOperator, left: FloatLike, right: FloatLike): Bool {
    return new Bool(make(operator, [this.like(left).node, this.like(right).node]));
  }
}
