/**
 * Builds the terms of a region. Equal expressions become one term, and each is put into its cheapest form.
 *
 * The IR's own `make` only folds what is plain, because the checks derive from an expression's form which of its bits
 * are defined. By now they have done so.
 */
import { cached } from '../common/collections.js';
import { COMMUTATIVE, isConstant, isInteger, type Node, type Operator, simplify } from '../isa/ir/node.js';
import type { WaveSize } from '../isa/targets.js';
import { simplifyFloat } from './float-rules.js';
import { lowBits, simplifyInteger, simplifySelect } from './integer-rules.js';
import { isTerm, newTerm, type Term } from './term.js';

const NO_OPERANDS: readonly Term[] = [];

export class Simplifier {
  private readonly constants = new Map<number, Term>();
  private readonly others = new Map<Operator, Term>();

  constructor(readonly waveSize: WaveSize) {}

  constant(value: number): Term {
    return this.constants.get(value | 0) ?? cached(this.constants, value | 0, () => this.leaf('constant', value | 0));
  }

  /** It is no other term, as a register holds something else in each segment. */
  leaf(operator: Operator, immediate: number): Term {
    return newTerm(operator, NO_OPERANDS, immediate, false, this.waveSize);
  }

  /** An operation on words, where a number stands for a constant. */
  word(operator: Operator, ...operands: readonly (Term | number)[]): Term {
    return this.make(operator, operands.map((each) => (typeof each === 'number' ? this.constant(each) : each)));
  }

  make(operator: Operator, operands: readonly Term[], immediate = 0, double = false): Term {
    if (operator === 'constant') return this.constant(immediate);
    if (operands.length === 0) return cached(this.others, operator, () => this.leaf(operator, 0));
    if (isConstant(operands[0]) && COMMUTATIVE.has(operator) && !isConstant(operands[1]))
      return this.make(operator, [operands[1], operands[0]]);
    const plain = simplify(operator, operands, immediate);
    if (plain) return this.adopt(plain);
    return this.applyRules(operator, operands, immediate, double) ?? this.intern(operator, operands, immediate, double);
  }

  /** Applies no rule. */
  intern(operator: Operator, operands: readonly Term[], immediate = 0, double = false): Term {
    const owner = operands.find((operand) => !isConstant(operand)) ?? operands[0];
    owner.users ??= [];
    for (const user of owner.users) {
      if (user.operator !== operator || user.immediate !== immediate || user.double !== double) continue;
      if (operands.every((operand, position) => operand === user.operands[position])) return user;
    }
    const term = newTerm(operator, operands, immediate, double, this.waveSize);
    if (term.ones === 0) return this.constant(0);
    if (term.lanes?.every((value) => value === term.ones)) return this.constant(term.ones);
    owner.users.push(term);
    return term;
  }

  private adopt(node: Node): Term {
    if (isTerm(node)) return node;
    return this.make(node.operator, node.operands.map((operand) => this.adopt(operand)), node.immediate, node.double);
  }

  private applyRules(operator: Operator, operands: readonly Term[], immediate: number, double: boolean): Term | undefined {
    if (isInteger(operator)) return simplifyInteger(this, operator, operands[0], operands[1]);
    if (operator === 'gather') return this.intern(operator, [lowBits(this, operands[0], this.waveSize - 1)], immediate);
    if (operator === 'select') return simplifySelect(this, operands, double) ?? simplifyFloat(this, operator, operands, 0, double);
    return simplifyFloat(this, operator, operands, immediate, double);
  }
}
