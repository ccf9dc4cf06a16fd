/**
 * Derives, from an instruction's own expressions, those that say which bits of its results are undefined. Logic, shifts,
 * selections and comparisons are exact to the bit, so that bit-fields and conditions which do not matter raise no alarm.
 */
import { cached } from '../../../common/collections.js';
import { Bool, Int, int } from '../../../isa/ir/integer.js';
import { BITWISE, isConstant, make, type Node, type Operator } from '../../../isa/ir/node.js';
import { scalar, TEMPORARY_SCALAR, vector } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import type { ZeroEffects } from '../lanes/addends.js';
import { type ShadowLayout, shadowRow } from '../shadow-registers.js';
import { History } from './origins.js';

/**
 * A taint is either the undefined bits, or a set that means "all bits if any of these has one". Sets keep long float
 * formulas short.
 */
type Taint = Int | ReadonlySet<Int>;

const DEFINED: ReadonlySet<Int> = new Set();
const SIGN = 1 << 31;
const LANE_BITS = 63;

const ROW_READERS: ReadonlySet<Operator> = new Set(['vector', 'gather', 'gatherForQuad', 'readLane']);
/** A struct can go through these as it is copied, taken apart or has a bit-field set. */
const MOVES: ReadonlySet<Operator> = new Set([
  ...ROW_READERS,
  ...BITWISE,
  ...(['shl', 'shr', 'sar', 'select', 'rarely', 'permuteBytes', 'laneBit'] as const),
]);

function reached(roots: readonly Node[], entersNode: (node: Node) => boolean): Set<Node> {
  const nodes = new Set(roots);
  for (const node of nodes) if (entersNode(node)) for (const operand of node.operands) nodes.add(operand);
  return nodes;
}

function isSmeared(taint: Taint): taint is ReadonlySet<Int> {
  return !(taint instanceof Int);
}

function exact(bits: Int): Taint {
  return bits.known === 0 ? DEFINED : bits;
}

function smeared(taints: readonly Taint[]): Taint {
  const sets = taints.filter((taint) => taint !== DEFINED);
  if (sets.length === 0) return DEFINED;
  if (sets.every((taint) => taint === sets[0]) && isSmeared(sets[0])) return sets[0];
  return new Set(sets.flatMap((taint) => (isSmeared(taint) ? [...taint] : [taint])));
}

/** A carry only goes upwards. */
function withCarries(bits: Int): Int {
  return bits.or(bits.neg());
}

/** The result is defined if the two numbers have the same order for all values of their undefined bits. */
function orderShadow(a: Int, aBits: Int, b: Int, bBits: Int): Int {
  return a
    .and(aBits.not())
    .ltU(b.or(bBits))
    .xor(a.or(aBits).ltU(b.and(bBits.not())))
    .toMask();
}

/** One instance serves the expressions of one phase. */
export class ShadowExpressions {
  private readonly taints = new Map<Node, Taint>();
  private readonly spread = new Map<ReadonlySet<Int>, Int>();

  constructor(
    private readonly layout: ShadowLayout,
    private readonly zeros: ZeroEffects = { addends: [], converted: [] },
  ) {}

  bitsOf(node: Node): Int {
    const taint = this.taintOf(node);
    if (!isSmeared(taint)) return taint;
    return cached(this.spread, taint, () =>
      [...taint]
        .reduce((all, each) => all.or(each), int(0))
        .ne(0)
        .toMask(),
    );
  }

  /** Returns the latest origin among the registers that the expressions read, with what they add to its history. */
  originOf(roots: readonly Node[]): Int {
    const moved = this.latestOrigin(reached(roots, ({ operator }) => MOVES.has(operator)));
    const all = [...reached(roots, () => true)];
    const operands = all.flatMap(({ operator, operands: own }) => (MOVES.has(operator) ? [] : own));
    const computed = this.latestOrigin(reached(operands, () => true));
    const among = (rows: readonly number[]): Int =>
      this.latestOrigin(all.filter(({ operator, immediate }) => operator === 'vector' && rows.includes(immediate)));
    const isRawShuffle = (origin: Int): Bool =>
      origin.and(History.fromShuffle | History.computed).eq(History.fromShuffle);
    const [addend, converted] = [this.zeros.addends, this.zeros.converted].map(among);
    const origins = [
      moved,
      computed.or(computed.minU(History.computed)),
      isRawShuffle(addend).select(addend.or(History.computed | History.added), int(0)),
    ];
    const [first = int(0), ...others] = origins.filter(({ known }) => known !== 0);
    const latest = others.reduce((greatest, each) => greatest.maxU(each), first);
    return isRawShuffle(converted).select(converted, latest);
  }

  private latestOrigin(nodes: Iterable<Node>): Int {
    const { layout } = this;
    const origins = new Set<number>();
    for (const { operator, immediate } of nodes) {
      if (operator === 'scalar' && hasShadow(immediate)) origins.add(layout.scalarOrigins + immediate);
      if (ROW_READERS.has(operator)) origins.add(layout.rowOrigins + immediate);
    }
    const [first = int(0), ...others] = [...origins].map(scalar);
    return others.reduce((latest, each) => latest.maxU(each), first);
  }

  private taintOf(node: Node): Taint {
    return cached(this.taints, node, () => this.derive(node));
  }

  private derive(node: Node): Taint {
    const { operator, operands, immediate } = node;
    if (operator === 'scalar') return hasShadow(immediate) ? scalar(this.layout.scalarShadows + immediate) : DEFINED;
    if (operator === 'vector') return vector(shadowRow(immediate));
    if (operator === 'gather' || operator === 'gatherForQuad' || operator === 'readLane') {
      const moved = new Int(make(operator, operands, shadowRow(immediate)));
      return moved.or(this.bitsOf(operands[0]).and(LANE_BITS).ne(0).toMask());
    }
    const taints = operands.map((operand) => this.taintOf(operand));
    if (taints.every((taint) => taint === DEFINED)) return DEFINED;
    if (operator === 'ballot' || operator === 'laneBit') {
      return exact(
        new Int(
          make(
            operator,
            operands.map((operand) => this.bitsOf(operand).node),
            immediate,
          ),
        ),
      );
    }
    if (operator === 'not' || operator === 'fneg' || operator === 'fabs') return taints[0];
    const staysSmeared =
      taints.every(isSmeared) && !(['and', 'or', 'shl', 'shr'].includes(operator) && operands.some(isConstant));
    return (staysSmeared && operator !== 'select' ? undefined : this.exactly(node)) ?? smeared(taints);
  }

  private exactly({ operator, operands, double }: Node): Taint | undefined {
    const [a, b, c] = operands.map((operand) => new Int(operand));
    const bits = (value: Int): Int => this.bitsOf(value.node);
    switch (operator) {
      case 'and':
        return exact(
          bits(a)
            .and(b.or(bits(b)))
            .or(bits(b).and(a)),
        );
      case 'or':
        return exact(
          bits(a)
            .and(b.not().or(bits(b)))
            .or(bits(b).and(a.not())),
        );
      case 'xor':
        return bits(a).or(bits(b));
      case 'add':
      case 'sub':
        return withCarries(bits(a).or(bits(b)));
      case 'mul': {
        const isZero = a
          .or(bits(a))
          .minU(b.or(bits(b)))
          .eq(0);
        return isZero.select(int(0), withCarries(bits(a).or(bits(b))));
      }
      case 'shl':
      case 'shr':
      case 'sar':
        return exact(bits(a)[operator](b).or(bits(b).and(31).ne(0).toMask()));
      case 'eq': {
        const any = bits(a).or(bits(b));
        return any.ne(0).and(a.xor(b).and(any.not()).eq(0)).toMask();
      }
      case 'permuteBytes': {
        const picked = (...words: Int[]): Int =>
          new Int(
            make(
              operator,
              [...words, c].map((word) => word.node),
            ),
          );
        // Some selectors give ones whatever the words are.
        const moved = picked(bits(a), bits(b)).and(picked(int(0), int(0)).not());
        return moved.or(bits(c).ne(0).toMask());
      }
      case 'ltUnsigned':
        return orderShadow(a, bits(a), b, bits(b));
      case 'ltSigned':
        return orderShadow(a.xor(SIGN), bits(a), b.xor(SIGN), bits(b));
      case 'select': {
        const differing = double ? int(-1) : b.xor(c).or(bits(b)).or(bits(c));
        return exact(new Bool(a.node).select(bits(b), bits(c)).or(bits(a).and(differing)));
      }
      default:
        return undefined;
    }
  }
}

/** Undefined bits are reported on their way into exec, and so it never has any. Nor do the modes. */
export function hasShadow(register: number): boolean {
  return register < Scalar.null || register === Scalar.scc || register >= TEMPORARY_SCALAR;
}
