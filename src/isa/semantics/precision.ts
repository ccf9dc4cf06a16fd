import { DOUBLE, Float, type FloatFormat, SINGLE } from '../ir/float.js';
import type { Int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import type { ExceptionLog } from './exceptions.js';
import { flushedHalf, fromHalf, HALF_MIN_NORMAL, toHalf } from './half.js';
import { type Context, type FloatMode, type FloatWidth, floatMode } from './mode.js';
import {
  exactFmaOfDoubles,
  exactProduct,
  exactSum,
  narrow,
  round,
  roundToOdd,
  sumForHalf,
  withOverflow,
} from './rounding.js';

const SIGNIFICAND_BITS = { 16: 11, 32: 24, 64: 53 } as const;
const LIMITS = { 16: 2 ** 16, 32: 2 ** 128, 64: Infinity } as const;

/** Arithmetic on one float type under the wave's mode. A half is a float until `encode` rounds it. */
export class Precision {
  readonly format: FloatFormat;
  readonly minNormal: number;
  readonly significandBits: number;

  constructor(
    readonly width: FloatWidth,
    readonly mode: FloatMode,
    /** It hears of each value that is decoded or encoded. */
    readonly log?: ExceptionLog,
  ) {
    this.format = width === 64 ? DOUBLE : SINGLE;
    this.minNormal = width === 16 ? HALF_MIN_NORMAL : this.format.minNormal;
    this.significandBits = SIGNIFICAND_BITS[width];
  }

  static of(context: Context, width: FloatWidth, log?: ExceptionLog): Precision {
    return new Precision(width, floatMode(context, width), log);
  }

  /** Some instructions never see or make a denormal. */
  flushing(): Precision {
    return new Precision(this.width, { ...this.mode, flushesOperands: true, flushesResults: true }, this.log);
  }

  keepingDenormals(): Precision {
    return new Precision(this.width, { ...this.mode, flushesOperands: false, flushesResults: false }, this.log);
  }

  /** What is read or written through the result raises no exception. */
  quiet(): Precision {
    return new Precision(this.width, this.mode);
  }

  decode(bits: Long): Float {
    const { width } = this;
    const value = width === 64 ? Float.fromLong(bits) : width === 32 ? Float.fromBits(bits.low) : fromHalf(bits.low);
    const operand = this.mode.flushesOperands ? value.flushed(this.minNormal) : value;
    this.log?.operand(operand, this.minNormal);
    return operand;
  }

  encode(value: Float, isPartial = false): Long {
    this.log?.result(
      value,
      this.unsaturated(value),
      { minNormal: this.minNormal, limit: LIMITS[this.width] },
      isPartial,
    );
    const { rounding, saturates, flushesResults } = this.mode;
    if (this.width === 16) {
      const bits = toHalf(value, rounding, saturates);
      return Long.unsigned(flushesResults ? flushedHalf(bits) : bits);
    }
    const result = this.flushResult(value);
    return this.width === 64 ? result.long : Long.unsigned(result.top);
  }

  flushResult(value: Float): Float {
    return this.mode.flushesResults ? value.flushed(this.minNormal) : value;
  }

  /** Returns the value as it would be after a trip through a register. */
  stored(value: Float): Float {
    return this.decode(this.encode(value, true));
  }

  add(a: Float, b: Float): Float {
    const { rounding } = this.mode;
    if (rounding === 'nearest') return a.add(b);
    const sum = withOverflow(exactSum(a, b), a, b);
    const result = this.width === 16 ? roundToOdd(sum) : round(sum, rounding);
    return this.withSignOfZero(result, a.neg().sub(b));
  }

  sub(a: Float, b: Float): Float {
    return this.mode.rounding === 'nearest' ? a.sub(b) : this.add(a, b.isNaN().select(b, b.neg()));
  }

  mul(a: Float, b: Float): Float {
    const { rounding } = this.mode;
    if (rounding === 'nearest' || this.width === 16) return a.mul(b);
    if (this.width === 32) return narrow(a.widen().mul(b.widen()), rounding);
    return round(withOverflow(exactProduct(a, b), a, b), rounding);
  }

  fma(a: Float, b: Float, c: Float): Float {
    if (this.mode.rounding === 'nearest' && this.width !== 16) return a.fma(b, c);
    return this.withSignOfZero(this.fusedOnce(a, b, c), a.neg().fma(b, c.neg()));
  }

  fromInteger(value: Int, signed: boolean): Float {
    const convert = signed ? Float.fromSigned : Float.fromUnsigned;
    const directed = this.width === 32 && this.mode.rounding !== 'nearest';
    return directed ? narrow(convert(value, DOUBLE), this.mode.rounding) : convert(value, this.format);
  }

  clamp(value: Float): Float {
    const clamped = value.gt(0).select(value.lt(1).select(value, value.like(1)), value.like(0));
    return this.mode.clampsNaN ? clamped : value.isNaN().select(value, clamped);
  }

  /** The value that a register gets, but for a half that saturates. */
  private unsaturated(value: Float): Float {
    return this.flushResult(this.width === 16 ? fromHalf(toHalf(value, this.mode.rounding)) : value);
  }

  private fusedOnce(a: Float, b: Float, c: Float): Float {
    const { rounding } = this.mode;
    if (this.width === 16) return sumForHalf(a.mul(b), c);
    if (this.width === 32) return narrow(roundToOdd(exactSum(a.widen().mul(b.widen()), c.widen())), rounding);
    return round(withOverflow(exactFmaOfDoubles(a, b, c), a, b, c), rounding);
  }

  /** Terms that cancel give -0 when rounding down. */
  private withSignOfZero(result: Float, negated: Float): Float {
    return this.mode.rounding === 'down' ? result.eq(0).select(negated.neg(), result) : result;
  }
}
