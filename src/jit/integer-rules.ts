/** Cheaper forms of integer operations. Each function returns undefined if it knows none. */
import { type IntegerOperator, isConstant, type Operator, VARYING } from '../isa/ir/node.js';
import type { Term } from './term.js';

/** What the rules need of a `Simplifier`. */
export interface Builder {
  constant(value: number): Term;
  word(operator: Operator, ...operands: readonly (Term | number)[]): Term;
  make(operator: Operator, operands: readonly Term[], immediate?: number, double?: boolean): Term;
  intern(operator: Operator, operands: readonly Term[], immediate?: number, double?: boolean): Term;
}

const SIGN = 1 << 31;

/** A test of a float's class selects among ten bits. */
const MOST_CHOICES = 12;

/** Returns the constant that is a term's second operand, if it has this operator. */
export function constantOf(term: Term, operator: Operator): number | undefined {
  return term.operator === operator && isConstant(term.operands[1]) ? term.operands[1].immediate : undefined;
}

/** Returns a term that is no costlier, and has the same bits where `wanted` has ones. */
function withBits(term: Term, wanted: number): Term {
  const { operator, operands: { 0: a, 1: b } } = term;
  if (((constantOf(term, 'and') ?? 0) & wanted) === wanted && operator === 'and') return withBits(a, wanted);
  if (operator === 'or' || operator === 'xor') {
    if ((a.ones & wanted) === 0) return withBits(b, wanted);
    if ((b.ones & wanted) === 0) return withBits(a, wanted);
  }
  const places = constantOf(term, 'sar');
  const onlyExtends = places !== undefined && places === constantOf(a, 'shl') && wanted >>> (32 - places) === 0;
  return onlyExtends ? withBits(a.operands[0], wanted) : term;
}

/** The same, for a `wanted` of any form. If it is the low bits, they depend on no higher ones in a sum or a product. */
export function lowBits(build: Builder, whole: Term, wanted: number): Term {
  const term = withBits(whole, wanted);
  const { operator, operands } = term;
  if (wanted !== 0xffff || (operator !== 'add' && operator !== 'sub' && operator !== 'mul')) return term;
  return build.make(operator, operands.map((operand) => withBits(operand, wanted)));
}

function simplifyShift(build: Builder, operator: 'shl' | 'shr' | 'sar', a: Term, b: Term): Term | undefined {
  if (operator === 'sar' && a.isMask) return a;
  if (operator === 'sar' && a.ones >= 0) return build.word('shr', a, b);
  if (!isConstant(b)) return withBits(b, 31) === b ? undefined : build.word(operator, a, withBits(b, 31));
  const places = b.immediate & 31;
  if (places !== b.immediate) return build.word(operator, a, places);
  const value = lowBits(build, a, operator === 'shl' ? -1 >>> places : -1 << places);
  if (value !== a) return build.word(operator, value, places);
  const earlier = constantOf(a, operator);
  if (earlier !== undefined && earlier + places < 32) return build.word(operator, a.operands[0], earlier + places);
  if (operator === 'sar' || constantOf(a, operator === 'shl' ? 'shr' : 'shl') !== places) return undefined;
  return build.word('and', a.operands[0], operator === 'shl' ? -1 << places : -1 >>> places);
}

function simplifyAnd(build: Builder, a: Term, bits: number): Term | undefined {
  if ((a.ones & ~bits) === 0) return a;
  if (a.isMask) return build.word('select', a, bits, 0);
  const earlier = constantOf(a, 'and');
  if (earlier !== undefined) return build.word('and', a.operands[0], earlier & bits);
  const value = lowBits(build, a, bits);
  return value === a ? undefined : build.word('and', value, bits);
}

function withConstant(build: Builder, operator: IntegerOperator, a: Term, value: number): Term | undefined {
  const earlier = constantOf(a, operator);
  switch (operator) {
    case 'and':
      return simplifyAnd(build, a, value);
    case 'add':
      return earlier === undefined ? undefined : build.word('add', a.operands[0], earlier + value);
    case 'sub':
      return build.word('add', a, -value);
    case 'xor':
      if (value === -1) return build.word('not', a);
      if (value === SIGN && constantOf(a, 'add') !== undefined) return build.word('add', a, SIGN);
      return earlier === undefined ? undefined : build.word('xor', a.operands[0], earlier ^ value);
    case 'mul':
      return (value & (value - 1)) === 0 ? build.word('shl', a, 31 - Math.clz32(value)) : undefined;
    case 'eq':
      if ((value & ~a.ones) !== 0) return build.constant(0);
      if (a.operator === 'xor' && value === 0) return build.make('eq', a.operands);
      if (!a.isMask) return undefined;
      return value === 0 ? build.word('not', a) : value === -1 ? a : build.constant(0);
    case 'ltSigned':
      return a.ones >= 0 && (a.ones < value || value <= 0) ? build.constant(value > 0 ? -1 : 0) : undefined;
    case 'minUnsigned':
      return a.ones >>> 0 <= value >>> 0 ? a : undefined;
    default:
      return undefined;
  }
}

/** The CPU compares vectors only as signed numbers. */
function simplifyBelow(build: Builder, a: Term, b: Term): Term | undefined {
  if (a.ones >= 0 && b.ones >= 0) return build.word('ltSigned', a, b);
  if (!((a.traits | b.traits) & VARYING)) return undefined;
  // A sum has carried if one term is above what the other leaves room for.
  const other = a.operator === 'add' && a.operands.includes(b) ? a.operands[a.operands[0] === b ? 1 : 0] : undefined;
  if (other && !(other.traits & b.traits & VARYING)) {
    const [uniform, varying] = other.traits & VARYING ? [b, other] : [other, b];
    return build.word('ltUnsigned', build.word('not', uniform), varying);
  }
  if (a.traits & b.traits & VARYING) return build.word('not', build.word('eq', build.word('maxUnsigned', a, b), a));
  return build.word('ltSigned', build.word('xor', a, SIGN), build.word('xor', b, SIGN));
}

/** An operation on a choice among constants is a choice among its results. */
function distribute(build: Builder, operator: IntegerOperator, a: Term, b: Term): Term | undefined {
  if (a.choices < 2 && b.choices < 2) return undefined;
  const [tree, other] = isConstant(b) ? [a, b] : [b, a];
  const limit = operator === 'and' || operator === 'eq' ? MOST_CHOICES : 2;
  if (!isConstant(other) || tree.choices > limit) return undefined;
  const [condition, ...branches] = tree.operands;
  const results = branches.map((branch) => build.make(operator, tree === a ? [branch, b] : [a, branch]));
  return build.make('select', [condition, ...results]);
}

export function simplifyInteger(build: Builder, operator: IntegerOperator, a: Term, b: Term | undefined): Term | undefined {
  if (!b) return undefined;
  const distributed = distribute(build, operator, a, b);
  if (distributed) return distributed;
  if (operator === 'shl' || operator === 'shr' || operator === 'sar') return simplifyShift(build, operator, a, b);
  if (operator === 'ltUnsigned') return simplifyBelow(build, a, b);
  if (operator === 'mulHighSigned' && a.ones >= 0 && b.ones >= 0) return build.word('mulHighUnsigned', a, b);
  if (a === b && (operator === 'xor' || operator === 'sub')) return build.constant(0);
  return isConstant(b) ? withConstant(build, operator, a, b.immediate) : undefined;
}

export function simplifySelect(build: Builder, [condition, then, otherwise]: readonly Term[], double: boolean): Term | undefined {
  if (condition.operator === 'not') return build.make('select', [condition.operands[0], otherwise, then], 0, double);
  const chosen = (branch: Term, position: number): Term =>
    branch.operator === 'select' && branch.operands[0] === condition ? branch.operands[position] : branch;
  if (chosen(then, 1) !== then || chosen(otherwise, 2) !== otherwise)
    return build.make('select', [condition, chosen(then, 1), chosen(otherwise, 2)], 0, double);
  if (!isConstant(then) || !isConstant(otherwise) || !then.isMask || !otherwise.isMask) return undefined;
  return then.immediate === 0 ? build.word('not', condition) : condition;
}
