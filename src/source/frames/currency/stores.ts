/**
 * Decides which bytes are current of a variable that lives in memory, such as an array with a varying index. Its
 * description never changes, so the stores of each assignment stand for its updates.
 */
import { cached } from '../../../common/collections.js';
import { type Block, forwardPredecessors } from '../../machine-code/flow-graph.js';
import { type Assignment, overlap, type Part } from './assignments.js';
import type { CodeMap } from './code-map.js';
import type { Outline, Statement } from './outline.js';

const MAY_STORE = /^((scratch|buffer|flat)_(store|atomic)|s_swappc)/;

interface Store {
  readonly block: Block;
  readonly address: number;
}

function covers(outer: Part, inner: Part): boolean {
  return outer.offset <= inner.offset && inner.offset + inner.size <= outer.offset + outer.size;
}

export class Stores {
  private readonly byStatement = new Map<Statement, Store[]>();
  private readonly earlier = new Map<Block, Set<Block>>();

  constructor(
    private readonly map: CodeMap,
    private readonly outline: Outline,
    private readonly uses: readonly Assignment[],
  ) {
    for (const block of map.ownBlocks()) {
      for (const { address, instruction } of block.code) {
        const statement = MAY_STORE.test(instruction.name) ? map.statementAt(address) : undefined;
        if (statement) cached(this.byStatement, statement, () => []).push({ block, address });
      }
    }
  }

  /** What is left of `whole` without the bytes that may be ahead of the statement shown at `now`, or behind it. */
  currentParts(whole: Part, shown: Statement, now: Store): Part[] {
    const stale = this.uses.filter(
      (use) => use.kind !== 'reads' && use.kind !== 'unset' && !this.isInStep(use, shown, now),
    );
    const parts: Part[] = [];
    let offset = whole.offset;
    for (const gap of [
      ...stale.toSorted((a, b) => a.offset - b.offset),
      { offset: whole.offset + whole.size, size: 0 },
    ]) {
      if (gap.offset > offset) parts.push({ offset, size: gap.offset - offset });
      offset = Math.max(offset, gap.offset + gap.size);
    }
    return parts;
  }

  private precedes(first: Store, second: Store): boolean {
    if (first.block === second.block) return first.address < second.address;
    const before = cached(this.earlier, second.block, () => {
      const blocks = new Set(forwardPredecessors(second.block));
      for (const block of blocks) for (const each of forwardPredecessors(block)) blocks.add(each);
      return blocks;
    });
    return before.has(first.block);
  }

  private isInStep(assignment: Assignment, shown: Statement, now: Store): boolean {
    const { map, outline } = this;
    const { statement } = assignment;
    const stores = this.byStatement.get(statement);
    if (!stores) return !this.isMissed(assignment, shown);
    for (const loop of statement.loops.filter((each) => shown.loops.includes(each))) {
      const round = map.machineLoop(now.block, loop);
      if (map.mixesRounds(now.block, loop) || !stores.some(({ block }) => round?.blocks.has(block))) return false;
    }
    if (statement === shown) return true;
    const isPast =
      outline.leadsTo(statement, shown) ||
      statement.loops.some((loop) => loop.latch && !shown.loops.includes(loop) && outline.leadsTo(loop.latch, shown));
    return !stores.some((store) =>
      isPast
        ? store.address === now.address || this.precedes(now, store)
        : outline.leadsTo(shown, statement) && this.precedes(store, now),
    );
  }

  /** An assignment without a store was dropped, or merged into the store of a statement near it. */
  private isMissed(assignment: Assignment, shown: Statement): boolean {
    const { statement, kind } = assignment;
    const isNeeded = this.uses.some(
      (use) => overlap(use, assignment) && this.outline.leadsTo(statement, use.statement),
    );
    // Code that is handed the variable may well have left it alone, and would have a store if its change were needed.
    if (kind === 'may change' && isNeeded) return false;
    if (statement === this.outline.entry) return false;
    const isAlongside =
      shown.loops.at(-1) === statement.loops.at(-1) && shown.branches.at(-1) === statement.branches.at(-1);
    if (isAlongside && isNeeded && shown.order <= statement.order) return true;
    const passed = new Set([shown]);
    for (const each of passed) {
      if (each.predecessors.includes(statement)) return true;
      for (const before of each.predecessors) {
        const isOverwritten = this.uses.some(
          (use) => use.statement === before && use.kind === 'overwrites' && covers(use, assignment),
        );
        if (!isOverwritten) passed.add(before);
      }
    }
    return false;
  }
}
