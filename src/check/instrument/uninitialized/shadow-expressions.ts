/**
 * Derives, from an instruction's own expressions, those that say which bits of its results are undefined. Logic, shifts,
 * selections and comparisons are exact to the bit, so that bit-fields and conditions which do not matter raise no alarm.
 */
import { cached } from '../../../common/collections.js';
import { Bool, Int, int } from '../../../isa/ir/integer.js';
import { isConstant, make, type Node } from '../../../isa/ir/node.js';
import { scalar, TEMPORARY_SCALAR, vector } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import { type ShadowLayout, shadowRow } from '../shadow-registers.js';

/**
 * A taint is either the undefined bits, or a set that means "all bits if any of these has one". Sets keep long float
 * formulas short.
 */
type Taint = Int | ReadonlySet<Int>;

const DEFINED: ReadonlySet<Int> = new Set();
const SIGN = 1 << 31;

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

  constructor(private readonly layout: ShadowLayout) {}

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

  /** Returns the latest origin among the registers that the expressions read. */
  originOf(roots: readonly Node[]): Int {
    const { layout } = this;
    const origins = new Set<number>();
    const nodes = new Set(roots);
    for (const { operator, immediate, operands } of nodes) {
      if (operator === 'scalar' && hasShadow(immediate)) origins.add(layout.scalarOrigins + immediate);
      if (['vector', 'gather', 'gatherForQuad', 'readLane'].includes(operator))
        origins.add(layout.rowOrigins + immediate);
      for (const operand of operands) nodes.add(operand);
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
      return new Int(make(operator, operands, shadowRow(immediate)));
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
      case 'mul': {
        // A carry only goes upwards.
        const any = bits(a).or(bits(b));
        return any.or(any.neg());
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
