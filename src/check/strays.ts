/**
 * An address alone does not show that `m[i][j]` has left its row, or `p->a[i]` its member. So in unoptimised code the
 * index itself is checked, where it is scaled. The main thread plans that for each function (evidence/index-plans.ts),
 * and the instrument follows the plan (instrument/indices.ts).
 *
 * An index outside its array makes a *stray* address. That is no bug, as `&a[n]` shows, until an access goes through it,
 * which may be in another function.
 */
import type { AddressRange } from '../common/ranges.js';

/** One subscript of one expression. */
export interface IndexedArray {
  /** This is the array as the source writes it, such as `p->a` or `m[i]`. */
  readonly name: string;
  readonly count: number;
  /** A matrix whose first row is written `m[0]` may be meant as one long row, of this many elements. */
  readonly flatCount?: number;
  /** This instruction has the expression's position. */
  readonly pc: number;
}

/** Just before `pc`, a lane's index is `(register * scale + offset) / stride`. A constant index has no register. */
export interface IndexCheck {
  readonly array: IndexedArray;
  readonly pc: number;
  readonly register?: number;
  readonly scale: number;
  readonly offset: number;
  readonly stride: number;
  /** The expression names an object of this size. */
  readonly bytes: number;
}

/** An address comes from one of these, and lies at least `reach` bytes further on. */
export type AddressSource = { readonly reach: number } & (
  | { readonly kind: 'index'; readonly check: IndexCheck }
  | { readonly kind: 'parameter'; readonly register: number }
  | { readonly kind: 'result'; readonly returnAddress: number; readonly callee: number }
);

export interface PlannedAccess {
  readonly operation: 'read' | 'write' | 'atomic';
  readonly bytes: number;
  readonly sources: readonly AddressSource[];
  /** A lane's generic address is the pair of vector registers from this one on, plus the offset. */
  readonly register: number;
  readonly offset: number;
}

export interface IndexPlan {
  /** This is the function's code. */
  readonly range: AddressRange;
  readonly checks: readonly IndexCheck[];
  readonly accesses: ReadonlyMap<number, PlannedAccess>;
  /** The keys are return addresses, and then vector registers. */
  readonly passed: ReadonlyMap<number, ReadonlyMap<number, readonly AddressSource[]>>;
  readonly returned: readonly AddressSource[];
}

/** `stack` leads to the expression that has the index. */
export interface StrayIndex {
  readonly array: IndexedArray;
  readonly index: number;
  readonly stack: readonly number[];
}
