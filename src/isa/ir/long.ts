import { type Bool, type Int, type IntLike, int, type Selectable } from './integer.js';
import type { Node } from './node.js';

export type LongLike = Long | number;

export function long(value: LongLike): Long {
  if (typeof value !== 'number') return value;
  const high = Math.floor(value / 2 ** 32);
  return new Long(int(value - high * 2 ** 32), int(high));
}

/** 64 bits, as the pair of words that the registers hold. */
export class Long implements Selectable<Long> {
  constructor(
    readonly low: Int,
    readonly high: Int,
  ) {}

  static unsigned(value: Int): Long {
    return new Long(value, int(0));
  }

  static signed(value: Int): Long {
    return new Long(value, value.sar(31));
  }

  static productU(a: Int, b: Int): Long {
    return new Long(a.mul(b), a.mulHighU(b));
  }

  static productS(a: Int, b: Int): Long {
    return new Long(a.mul(b), a.mulHighS(b));
  }

  add(other: LongLike): Long {
    const { low, high } = long(other);
    const sum = this.low.add(low);
    return new Long(sum, this.high.add(high).sub(sum.ltU(low).toMask()));
  }

  sub(other: LongLike): Long {
    const { low, high } = long(other);
    return new Long(this.low.sub(low), this.high.sub(high).add(this.low.ltU(low).toMask()));
  }

  mul(other: Long): Long {
    const product = Long.productU(this.low, other.low);
    return new Long(product.low, product.high.add(this.low.mul(other.high)).add(this.high.mul(other.low)));
  }

  and(other: LongLike): Long {
    return new Long(this.low.and(long(other).low), this.high.and(long(other).high));
  }

  or(other: LongLike): Long {
    return new Long(this.low.or(long(other).low), this.high.or(long(other).high));
  }

  xor(other: LongLike): Long {
    return new Long(this.low.xor(long(other).low), this.high.xor(long(other).high));
  }

  not(): Long {
    return new Long(this.low.not(), this.high.not());
  }

  /** Shifts use the low six bits of the count. */
  shl(count: IntLike): Long {
    const low = this.low.shl(count);
    const carried = int(count)
      .and(31)
      .eq(0)
      .select(int(0), this.low.shr(int(count).neg()));
    return int(count)
      .bit(5)
      .select(new Long(int(0), low), new Long(low, this.high.shl(count).or(carried)));
  }

  shr(count: IntLike): Long {
    return this.shiftRight(int(count), this.high.shr(count), int(0));
  }

  sar(count: IntLike): Long {
    return this.shiftRight(int(count), this.high.sar(count), this.high.sar(31));
  }

  bit(position: IntLike): Bool {
    return int(position).bit(5).select(this.high, this.low).bit(position);
  }

  leadingZeros(): Int {
    return this.high.eq(0).select(this.low.leadingZeros().add(32), this.high.leadingZeros());
  }

  trailingZeros(): Int {
    return this.low.eq(0).select(this.high.trailingZeros().add(32), this.low.trailingZeros());
  }

  countOnes(): Int {
    return this.low.countOnes().add(this.high.countOnes());
  }

  eq(other: LongLike): Bool {
    const difference = this.xor(other);
    return difference.low.or(difference.high).eq(0);
  }

  ne(other: LongLike): Bool {
    return this.eq(other).not();
  }

  ltU(other: Long): Bool {
    return this.high.eq(other.high).select(this.low.ltU(other.low), this.high.ltU(other.high));
  }

  ltS(other: Long): Bool {
    return this.high.eq(other.high).select(this.low.ltU(other.low), this.high.ltS(other.high));
  }

  choose(operator: 'select' | 'rarely', condition: Node, otherwise: Long): Long {
    return new Long(
      this.low.choose(operator, condition, otherwise.low),
      this.high.choose(operator, condition, otherwise.high),
    );
  }

  private shiftRight(count: Int, high: Int, fill: Int): Long {
    const carried = count.and(31).eq(0).select(int(0), this.high.shl(count.neg()));
    return count.bit(5).select(new Long(high, fill), new Long(this.low.shr(count).or(carried), high));
  }
}
