/** A barrier that threads miss leaves the accesses around it unordered. What follows from that is no finding of its own. */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import type { Diagnostic } from './model.js';

type Stack = readonly SymbolizedFrame[];

/** Compares two stacks of one kernel from the outermost frame inwards, by lines or else by addresses. */
export function sourceOrder(a: Stack, b: Stack): number {
  const others = b.toReversed();
  const orders = a.toReversed().map(({ position, column = 0, offset }, level) => {
    const other = others[level];
    if (!other) return 0;
    if (!position || !other.position) return offset - other.offset;
    return position.line - other.position.line || column - (other.column ?? 0);
  });
  return orders.find((order) => order !== 0) ?? 0;
}

function isSameKernel(a: Stack, b: Stack): boolean {
  const [first, second] = [a.at(-1), b.at(-1)];
  return first !== undefined && first.function === second?.function && first.module === second?.module;
}

function follows({ needsBarrier }: Diagnostic, { unorders, backtraces: [{ stack }] }: Diagnostic): boolean {
  if (!needsBarrier?.every((access) => isSameKernel(access, stack))) return false;
  const later = needsBarrier.filter((access) => sourceOrder(access, stack) > 0).length;
  return unorders === 'all' || later === 1 || (later > 0 && unorders === 'later');
}

/** Returns the diagnostics that stand by themselves, and those at fault for the others. */
export function withoutConsequences<C extends Diagnostic>(all: readonly C[]): { left: C[]; causes: Set<C> } {
  const barriers = all.filter(({ unorders, status }) => unorders && status.severity === 'error');
  const causes = new Set<C>();
  const left = all.filter((each) => {
    const cause = barriers.find((barrier) => follows(each, barrier));
    if (cause) causes.add(cause);
    return !cause;
  });
  return { left, causes };
}
