/**
 * The form that a segment's values have while nothing rare happens. Its loop then has no branch but one, by which it
 * gives up, and a second loop does the remaining lanes with every case.
 */
import { cached } from '../common/collections.js';
import { isConstant, type Node, VARYING } from '../isa/ir/node.js';
import { expansionOf } from './expansions.js';
import type { Simplifier } from './simplifier.js';
import { isTerm, type Term } from './term.js';

export class Speculation {
  /** The forms are right in each lane in which none of these holds. */
  readonly doubts = new Set<Term>();
  private readonly forms = new Map<Node, Term>();

  constructor(private readonly simplifier: Simplifier) {}

  formOf(node: Node): Term {
    if (isTerm(node) && !node.hasShortcut) return node;
    return cached(this.forms, node, () => this.shorten(node));
  }

  private shorten(node: Node): Term {
    const { operator, operands, immediate, double, traits } = node;
    if (operator === 'rarely' && traits & VARYING) {
      const doubt = this.formOf(operands[0]);
      if (isConstant(doubt)) return this.formOf(operands[doubt.immediate === 0 ? 2 : 1]);
      this.doubts.add(doubt);
      return this.formOf(operands[2]);
    }
    const term = this.simplifier.make(operator, operands.map((operand) => this.formOf(operand)), immediate, double);
    const expansion = term.hasShortcut ? expansionOf(term) : undefined;
    return expansion ? this.formOf(expansion) : term;
  }
}
