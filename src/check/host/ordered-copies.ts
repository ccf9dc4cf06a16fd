/** Finds the copies and fills that use a block from `hipMallocAsync`, and that nothing orders before its free. */

import { cached } from '../../common/collections.js';
import type { Access } from '../contract.js';
import { areOrdered, type Operation } from '../operation.js';
import type { Call } from './blocks.js';

export interface BlockCopy {
  /** This is the block's address. */
  readonly block: number;
  readonly call: Call;
  readonly access: Access;
}

export class OrderedCopies {
  /** These threads are in such a call, and had enqueued `before` when it began. */
  private readonly open = new Map<number, { readonly before?: Operation; readonly copies: BlockCopy[] }>();
  /** This has each block's last copy on each chain of operations. */
  private readonly byBlock = new Map<
    number,
    Map<number, { readonly operation: Operation; readonly copy: BlockCopy }>
  >();

  constructor(private readonly lastOperation: (threadId: number) => Operation | undefined) {}

  willCopy(threadId: number, copy: BlockCopy): void {
    cached(this.open, threadId, () => ({ before: this.lastOperation(threadId), copies: [] })).copies.push(copy);
  }

  /** A call on a stream that is being captured succeeds, and yet enqueues nothing. */
  returned(threadId: number, hasSucceeded: boolean): void {
    const { before, copies = [] } = this.open.get(threadId) ?? {};
    const operation = this.lastOperation(threadId);
    this.open.delete(threadId);
    if (!hasSucceeded || !operation || operation === before) return;
    for (const copy of copies)
      cached(this.byBlock, copy.block, () => new Map()).set(operation.chain, { operation, copy });
  }

  /** Forgets a block's copies, and returns those that may come after this free. */
  freed(block: number, free: Operation | undefined): BlockCopy[] {
    const all = [...(this.byBlock.get(block)?.values() ?? [])];
    this.byBlock.delete(block);
    return all.flatMap(({ operation, copy }) => (free && !areOrdered(operation, free) ? [copy] : []));
  }
}
