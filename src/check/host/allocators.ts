/** Follows the host's calls of the allocators whose blocks HSA does not see one by one (native/hip-calls-pools.c). */

import { isInArena } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import { counted } from '../../common/counted.js';
import { contains } from '../../common/ranges.js';
import type { HostCall } from '../../runtime/contract.js';
import type { HostStack } from '../../source/stacks/host-stacks.js';
import type { Access } from '../contract.js';
import { relativeToBlock } from '../describe/addresses.js';
import { type Misuse, misuseByCall, misuseByFree, misuseByUnorderedCopy } from '../describe/host-calls.js';
import { changed, infoOf, isLive, NO_POOLS, nesting, pieceAt, poolAt, poolFor } from '../instrument/pieces/layout.js';
import type { Operation } from '../operation.js';
import type { PoolChange } from '../pool-contract.js';
import { type BlockRegistry, type Call, HIP_RELEASE, type KnownBlock } from './blocks.js';
import { OrderedCopies } from './ordered-copies.js';

const STREAM_ORDERED = /^hipMalloc(FromPool)?Async$/;
const MANAGED_VARIABLE = '__managed__:';
/** This is `WAVEBREAK_POOL_KEEPS_CONTENTS` of include/wavebreak/pool.h. */
const KEEPS_CONTENTS = 1;

export interface AllocatorListener {
  changed(change: PoolChange): void;
  /** Returns what a thread has enqueued last. */
  lastOperation(threadId: number): Operation | undefined;
  /** The operation has allocated or freed a block in the order of a stream. */
  ordered(kind: 'allocatedBy' | 'freedBy', address: number, operation: Operation | undefined): void | Promise<void>;
  /** With `isFresh`, the instrument does not know the block yet. */
  allocated(block: KnownBlock, isFresh: boolean): void | Promise<void>;
  freed(address: number): void;
  misused(misuse: Misuse, stack: HostStack): void | Promise<void>;
}

/** The call was one of these allocators', and its thread waits for `done`. */
type Handled = { readonly done?: void | Promise<void> };

export class Allocators {
  readonly copies = new OrderedCopies((threadId) => this.listener.lastOperation(threadId));
  /** This is as of the host's latest call. */
  private layout = NO_POOLS;
  /** A piece of no bytes may share its address with another. This counts them by address. */
  private readonly emptyPieces = new Map<number, number>();

  constructor(
    private readonly blocks: BlockRegistry,
    private readonly pid: number | undefined,
    private readonly listener: AllocatorListener,
  ) {}

  /** Returns undefined if the call is left to the caller. */
  called(call: HostCall, stack: HostStack): Handled | undefined {
    const { function: name, address, size, values: [flags] = [] } = call;
    const { blocks, listener } = this;
    const made = { function: name, stack };
    if (name.startsWith('wavebreak_')) return { done: this.declared(made, address, size, flags) };
    if (name.startsWith(MANAGED_VARIABLE)) {
      const variable = name.slice(MANAGED_VARIABLE.length);
      return { done: listener.allocated(blocks.addHostMemory(address, size, made, this.pid, variable), true) };
    }
    if (name === 'hipHostRegister')
      return isInArena(address)
        ? {}
        : { done: listener.allocated(blocks.addHostMemory(address, size, made, this.pid), true) };
    if (name === 'hipHostUnregister') {
      if (!isInArena(address) && blocks.unregistered(address, made)) listener.freed(address);
      return {};
    }
    // The call has added a node to a graph. Releases of HIP that map nothing have allocated the block already.
    if (flags && /^hip(GraphAddMem|MallocAsync|MallocFromPool|FreeAsync)/.test(name)) {
      const given = blocks.planned(call, stack);
      return { done: given && listener.allocated(given.block, given.isFresh) };
    }
    if (name === 'freed-in-order') return { done: this.freedInOrder(address, listener.lastOperation(call.threadId)) };
    if (STREAM_ORDERED.test(name)) return this.allocatedInOrder(call, stack);
    return HIP_RELEASE.test(name) ? this.released(made, address) : undefined;
  }

  willCopy(threadId: number, call: Call, access: Access): void {
    const { pool, freed } = nesting(this.layout.at(Number(access.address))).at(-1) ?? {};
    if (pool?.allocator === 'stream' && freed === undefined)
      this.copies.willCopy(threadId, { block: pool.start, call, access });
  }

  /** Call this when a block comes or goes. A pool outlasts the mappings that lie in it. */
  forget(block: Pick<KnownBlock, 'address' | 'size' | 'room' | 'handle'> | undefined): void {
    if (!block || block.handle) return;
    const { address, room: size = block.size } = block;
    if (this.layout.within({ start: address, end: address + size }).length > 0)
      this.change({ kind: 'forget', address, size, call: 0 });
  }

  /**
   * Returns the piece that a copy or a fill is checked against, or undefined if only its block counts. An allocator may
   * well clear or copy its whole pool, or several whole pieces at once.
   */
  pieceUnder(address: number, size: number): KnownBlock | undefined {
    const stretch = this.layout.at(address) ?? this.layout.at(address - 1);
    if (!stretch) return undefined;
    const { pool, piece } = stretch;
    if (pool.allocator === 'stream') {
      const own = pieceAt(this.layout, pool.start, 'stream');
      return own && contains(pool, address) ? this.blocks.ofPiece(infoOf(own)) : undefined;
    }
    const end = address + size;
    if (!piece || !contains(stretch, address)) return undefined;
    const last = this.layout.at(end - 1);
    const endsWithPiece = end > piece.end && isLive(last) && last.piece.end === end;
    const isSeveralPieces = isLive(stretch) && address === piece.start && endsWithPiece;
    // A copy from the start of an empty pool has nothing to do with the piece that lay there.
    const coversPool =
      address === pool.start && (isLive(stretch) ? !pool.isImplicit && end >= pool.end : end > piece.end);
    return isSeveralPieces || coversPool ? undefined : this.blocks.ofPiece(infoOf(stretch));
  }

  private change(change: PoolChange): void {
    this.layout = changed(this.layout, change);
    this.listener.changed(change);
  }

  private allocatedInOrder(call: HostCall, stack: HostStack): Handled {
    const given = this.blocks.called(call, stack);
    if (!given) return {};
    const { block, isFresh } = given;
    const room = block.room ?? block.size;
    // The instrument knows the whole block, and this use of it as a piece.
    const done = this.listener.allocated({ ...block, size: room }, isFresh);
    this.change({
      kind: 'reuse',
      address: block.address,
      size: block.size,
      room,
      call: this.blocks.numberOf(block.allocated),
    });
    void this.listener.ordered('allocatedBy', block.address, this.listener.lastOperation(call.threadId));
    this.copies.freed(block.address, undefined);
    return { done };
  }

  private released(made: Call, address: number): Handled | undefined {
    const stretch = pieceAt(this.layout, address, 'stream');
    if (!stretch) return undefined;
    if (stretch.freed !== undefined) return { done: this.freedAgain(made, this.blocks.ofPiece(infoOf(stretch))) };
    this.change({ kind: 'free', allocator: 'stream', address, size: 0, call: this.blocks.numberOf(made) });
    this.blocks.released(address, made);
    return {};
  }

  private freedInOrder(address: number, free: Operation | undefined): void | Promise<void> {
    const stretch = pieceAt(this.layout, address, 'stream');
    for (const { call, access } of this.copies.freed(address, free))
      if (stretch?.freed !== undefined)
        void this.listener.misused(
          misuseByUnorderedCopy(call, access, this.blocks.ofPiece(infoOf(stretch))),
          call.stack,
        );
    return this.listener.ordered('freedBy', address, free);
  }

  private freedAgain(made: Call, block: KnownBlock): void | Promise<void> {
    const misuse = misuseByFree(made, block);
    return misuse && this.listener.misused(misuse, made.stack);
  }

  private declared(made: Call, address: number, size: number, flags = 0): void | Promise<void> {
    const { layout, emptyPieces } = this;
    const common = { address, size, call: this.blocks.numberOf(made) };
    switch (made.function) {
      case 'wavebreak_pool_create':
        if (size === 0) return;
        return this.change({ kind: 'create', keepsContents: (flags & KEEPS_CONTENTS) !== 0, ...common });
      case 'wavebreak_pool_reset':
      case 'wavebreak_pool_destroy': {
        const pool = poolAt(layout, address);
        for (const empty of emptyPieces.keys()) if (pool && contains(pool, empty)) emptyPieces.delete(empty);
        return this.change({ kind: made.function === 'wavebreak_pool_reset' ? 'reset' : 'destroy', ...common });
      }
      case 'wavebreak_piece_alloc':
        if (size === 0) return void emptyPieces.set(address, cached(emptyPieces, address, () => 0) + 1);
        return this.cut(made, { kind: 'alloc', ...common });
      case 'wavebreak_piece_resize':
        return this.cut(made, { kind: 'resize', ...common });
      case 'wavebreak_piece_free': {
        const empties = emptyPieces.get(address) ?? 0;
        if (empties > 0)
          return void (empties > 1 ? emptyPieces.set(address, empties - 1) : emptyPieces.delete(address));
        const stretch = pieceAt(layout, address, 'program');
        if (stretch?.isFreedAlone) return this.freedAgain(made, this.blocks.ofPiece(infoOf(stretch)));
        return this.change({ kind: 'free', allocator: 'program', ...common });
      }
    }
  }

  /** A piece that sticks out of its pool is a fault of the allocator's, and is taken to end with the pool. */
  private cut(made: Call, change: PoolChange): void | Promise<void> {
    const { address, size } = change;
    const pool = poolFor(this.layout, address);
    const fits = !pool || address + size <= pool.end;
    this.change(fits ? change : { ...change, size: pool.end - address });
    if (fits) return undefined;
    const access: Access = { space: 'global', address: BigInt(address), bytes: size, operation: 'write' };
    const { text, backtraces } = relativeToBlock(this.blocks.ofPiece(infoOf({ ...pool, pool })), access);
    const message = `${made.function} declares ${counted(size, 'byte')}, ${text}`;
    return this.listener.misused(misuseByCall('out-of-bounds', message, made, backtraces), made.stack);
  }
}
