import { constant, type IntegerOperator, isConstant, make, type Node } from './node.js';

/** A value that `Bool.select` can choose between. */
export interface Selectable<T> {
  choose(operator: 'select' | 'rarely', condition: Node, otherwise: T): T;
}

export class Bool implements Selectable<Bool> {
  constructor(readonly node: Node) {}

  static of(value: boolean): Bool {
    return new Bool(constant(value ? -1 : 0));
  }

  and(other: Bool): Bool {
    return new Bool(make('and', [this.node, other.node]));
  }

  or(other: Bool): Bool {
    return new Bool(make('or', [this.node, other.node]));
  }

  xor(other: Bool): Bool {
    return new Bool(make('xor', [this.node, other.node]));
  }

  not(): Bool {
    return new Bool(make('not', [this.node]));
  }

  /** 1 or 0. */
  toInt(): Int {
    return this.toMask().and(1);
  }

  /** All ones or 0. */
  toMask(): Int {
    return new Int(this.node);
  }

  select<T extends Selectable<T>>(then: T, otherwise: T): T {
    return then.choose('select', this.node, otherwise);
  }

  /** A `select` whose `then` is costly and seldom needed. */
  rarely<T extends Selectable<T>>(then: T, otherwise: T): T {
    return then.choose('rarely', this.node, otherwise);
  }

  choose(operator: 'select' | 'rarely', condition: Node, otherwise: Bool): Bool {
    return new Bool(make(operator, [condition, this.node, otherwise.node]));
  }
}

export type IntLike = Int | number;

export function int(value: IntLike): Int {
  return typeof value === 'number' ? new Int(constant(value)) : value;
}

/** 32 bits. Methods that end in U or S take them as unsigned or signed. */
export class Int implements Selectable<Int> {
  constructor(readonly node: Node) {}

  /** The signed value, if it is known at translation time. */
  get known(): number | undefined {
    return isConstant(this.node) ? this.node.immediate : undefined;
  }

  add(other: IntLike): Int {
    return this.with('add', other);
  }

  sub(other: IntLike): Int {
    return this.with('sub', other);
  }

  neg(): Int {
    return int(0).sub(this);
  }

  abs(): Int {
    return this.maxS(this.neg());
  }

  mul(other: IntLike): Int {
    return this.with('mul', other);
  }

  mulHighU(other: IntLike): Int {
    return this.with('mulHighUnsigned', other);
  }

  mulHighS(other: IntLike): Int {
    return this.with('mulHighSigned', other);
  }

  and(other: IntLike): Int {
    return this.with('and', other);
  }

  or(other: IntLike): Int {
    return this.with('or', other);
  }

  xor(other: IntLike): Int {
    return this.with('xor', other);
  }

  not(): Int {
    return new Int(make('not', [this.node]));
  }

  /** Shifts use the low five bits of the count. */
  shl(count: IntLike): Int {
    return this.with('shl', count);
  }

  shr(count: IntLike): Int {
    return this.with('shr', count);
  }

  sar(count: IntLike): Int {
    return this.with('sar', count);
  }

  minS(other: IntLike): Int {
    return this.with('minSigned', other);
  }

  maxS(other: IntLike): Int {
    return this.with('maxSigned', other);
  }

  minU(other: IntLike): Int {
    return this.with('minUnsigned', other);
  }

  maxU(other: IntLike): Int {
    return this.with('maxUnsigned', other);
  }

  clampS(lowest: number, highest: number): Int {
    return this.maxS(lowest).minS(highest);
  }

  /** 32 for zero. */
  leadingZeros(): Int {
    return new Int(make('leadingZeros', [this.node]));
  }

  trailingZeros(): Int {
    return new Int(make('trailingZeros', [this.node]));
  }

  countOnes(): Int {
    return new Int(make('countOnes', [this.node]));
  }

  /** `width` bits from bit `first`, zero-extended. */
  field(first: number, width: number): Int {
    return first + width >= 32 ? this.shr(first) : this.shr(first).and(2 ** width - 1);
  }

  signedField(first: number, width: number): Int {
    return this.shl(32 - first - width).sar(32 - width);
  }

  withField(first: number, width: number, value: IntLike): Int {
    const mask = (2 ** width - 1) << first;
    return this.and(~mask).or(int(value).shl(first).and(mask));
  }

  bit(position: IntLike): Bool {
    return this.and(int(1).shl(position)).ne(0);
  }

  eq(other: IntLike): Bool {
    return new Bool(this.with('eq', other).node);
  }

  ne(other: IntLike): Bool {
    return this.eq(other).not();
  }

  ltS(other: IntLike): Bool {
    return new Bool(this.with('ltSigned', other).node);
  }

  ltU(other: IntLike): Bool {
    return new Bool(this.with('ltUnsigned', other).node);
  }

  gtS(other: IntLike): Bool {
    return int(other).ltS(this);
  }

  leS(other: IntLike): Bool {
    return this.gtS(other).not();
  }

  geS(other: IntLike): Bool {
    return this.ltS(other).not();
  }

  geU(other: IntLike): Bool {
    return this.ltU(other).not();
  }

  choose(operator: 'select' | 'rarely', condition: Node, otherwise: Int): Int {
    return new Int(make(operator, [condition, this.node, otherwise.node]));
  }

  private with(operator: IntegerOperator, other: IntLike): Int {
    return new Int(make(operator, [this.node, typeof other === 'number' ? constant(other) : other.node]));
  }
}
