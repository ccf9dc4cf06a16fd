/**
 * Works out from an expression whether its value was rounded. Each float operator has a test of its own, a selection
 * takes after the branch that it selects, and anything else takes after its operands. So the meanings of instructions
 * need not say when they are inexact.
 */
import { cached } from '../../common/collections.js';
import { DOUBLE, Float } from '../ir/float.js';
import { Bool, Int } from '../ir/integer.js';
import type { Node, Operator } from '../ir/node.js';
import { BOOST, exactFmaOfDoubles, exactProduct, exactSum, type Rounded, round, TINY } from './rounding.js';

/** Both only have a meaning while the instruction's operands are finite. */
export interface Loss {
  readonly inexact: Bool;
  /** Some exact value was at least twice the largest power of two, and so overflows however it is rounded. */
  readonly tooLarge: Bool;
}

const NEVER = Bool.of(false);
export const EXACT: Loss = { inexact: NEVER, tooLarge: NEVER };

/** Their results are truth values, which carry no rounding error. */
const TESTS: ReadonlySet<Operator> = new Set(['feq', 'fne', 'flt', 'fle', 'eq', 'ltSigned', 'ltUnsigned']);

function isProduct(product: Float, a: Float, b: Float): Bool {
  if (!product.format.double) return a.widen().mul(b.widen()).eq(product.widen());
  const scale = product.abs().lt(TINY).select(a.like(BOOST), a.like(1));
  return product.eq(0).select(a.eq(0).or(b.eq(0)), a.mul(scale).fma(b, product.neg().mul(scale)).eq(0));
}

function isSum(sum: Float, a: Float, b: Float): Bool {
  return sum.sub(a).eq(b).and(sum.sub(b).eq(a));
}

function isFma(result: Float, a: Float, b: Float, c: Float): Bool {
  if (!result.format.double) return isSum(result.widen(), a.widen().mul(b.widen()), c.widen());
  return a
    .eq(0)
    .or(b.eq(0))
    .or(exactFmaOfDoubles(a, b, c).error.eq(0));
}

/** `half` is half of the exact value. */
function loss(result: Float, isExact: Bool, half: Rounded): Loss {
  const isBeyond = round(half, 'zero')
    .abs()
    .ge(2 ** result.format.bias);
  return { inexact: isExact.not(), tooLarge: result.isInfinite().rarely(isBeyond, NEVER) };
}

function lossOfSum(sum: Float, a: Float, b: Float): Loss {
  return loss(sum, isSum(sum, a, b), exactSum(a.mul(0.5), b.mul(0.5)));
}

function lossOfOperator(node: Node): Loss {
  const result = new Float(node);
  const [a, b, c] = node.operands.map((operand) => new Float(operand));
  switch (node.operator) {
    case 'fadd':
      return lossOfSum(result, a, b);
    case 'fsub':
      return lossOfSum(result, a, b.neg());
    // Products of floats that are not rounded to nearest are made as doubles, and then narrowed.
    case 'fmul':
      if (!node.double) return { inexact: isProduct(result, a, b).not(), tooLarge: NEVER };
      return loss(result, isProduct(result, a, b), exactProduct(a.mul(0.5), b));
    case 'fma':
      if (!node.double) return { inexact: isFma(result, a, b, c).not(), tooLarge: NEVER };
      return loss(result, isFma(result, a, b, c), exactFmaOfDoubles(a.mul(0.5), b, c.mul(0.5)));
    case 'fdiv':
      return {
        inexact: b
          .eq(0)
          .or(isProduct(a, result, b))
          .not(),
        tooLarge: NEVER,
      };
    case 'sqrt':
      return { inexact: isProduct(a, result, result).not(), tooLarge: NEVER };
    case 'narrow':
      return { inexact: result.widen().ne(a), tooLarge: a.abs().ge(2 ** 128) };
    case 'fromSigned':
    case 'fromUnsigned':
      if (node.double) return EXACT;
      return { inexact: result.widen().ne(Float[node.operator](new Int(a.node), DOUBLE)), tooLarge: NEVER };
    default:
      return EXACT;
  }
}

export class Losses {
  private readonly known = new Map<Node, Loss>();

  /** States what the expression does not show, such as that it is an operand. */
  assume(value: Float, assumed: Loss): void {
    this.known.set(value.node, assumed);
  }

  of(node: Node): Loss {
    return cached(this.known, node, () => {
      const { operator, operands } = node;
      if (TESTS.has(operator)) return EXACT;
      if (operator !== 'select' && operator !== 'rarely')
        return operands.map((operand) => this.of(operand)).reduce(either, lossOfOperator(node));
      const [chosen, other] = [this.of(operands[1]), this.of(operands[2])];
      const pick = (field: keyof Loss): Bool => chosen[field].choose(operator, operands[0], other[field]);
      return { inexact: pick('inexact'), tooLarge: pick('tooLarge') };
    });
  }
}

function either(a: Loss, b: Loss): Loss {
  return { inexact: a.inexact.or(b.inexact), tooLarge: a.tooLarge.or(b.tooLarge) };
}
