import { cached, lastAtOrBefore } from '../../../common/collections.js';
import type { Operation } from '../../operation.js';
import type { PoolChange } from '../../pool-contract.js';
import { changed, type Layout, NO_POOLS } from './layout.js';

/** A queue holds far fewer packets, so this matters only where the host never waits for some stream. */
const LAYOUTS_KEPT = 1 << 15;

/** Keeps the layout that each operation was enqueued under, until the host knows that the operation is done. */
export class LayoutHistory {
  latest: Layout = NO_POOLS;
  /** The program enqueues its work through HIP. */
  hasOperations = false;
  /** An entry holds for the operations after the previous entry's, up to and including `last`. */
  private earlier: { readonly last: number; readonly layout: Layout }[] = [];
  /** These copies and fills have been handed to HSA. A key has the addresses that they write and read first. */
  private readonly transfers = new Map<string, Operation[]>();

  change(change: PoolChange, after: number): void {
    const { earlier } = this;
    this.hasOperations ||= after > 0;
    if (earlier.at(-1)?.last !== after) earlier.push({ last: after, layout: this.latest });
    if (earlier.length > 2 * LAYOUTS_KEPT) earlier.splice(0, LAYOUTS_KEPT);
    this.latest = changed(this.latest, change);
  }

  /** Work that has no operation sees the latest layout. */
  asOf(operation: Operation | undefined): Layout {
    return (operation && this.earlier[this.lastUpTo(operation.id - 1) + 1]?.layout) ?? this.latest;
  }

  /** All operations up to this id are done. */
  progress(base: number): void {
    this.earlier.splice(0, this.lastUpTo(base) + 1);
    for (const [key, operations] of this.transfers)
      if ((operations.at(-1)?.id ?? 0) <= base) this.transfers.delete(key);
  }

  noteTransfer(to: number, from: number, operation: Operation): void {
    cached(this.transfers, `${to} ${from}`, () => []).push(operation);
  }

  /** Returns the operation of a transfer that is about to be made. */
  takeTransfer(to: number, from: number): Operation | undefined {
    const key = `${to} ${from}`;
    const operations = this.transfers.get(key);
    if (operations?.length === 1) this.transfers.delete(key);
    return operations?.shift();
  }

  private lastUpTo(id: number): number {
    return lastAtOrBefore(this.earlier, id, ({ last }) => last);
  }
}
