/**
 * A block from `hipMallocAsync` lives from one operation to another, and each use has to be ordered between the two. A use
 * that is enqueued after the free finds no live piece in its view. This finds those that are enqueued before it.
 */
import type { ObservedAccess } from '../../contract.js';
import { areOrdered, type Operation } from '../../operation.js';
import type { PieceInfo, PoolChange } from '../../pool-contract.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Diagnostics, ERROR, keyOf, type NewDiagnostic, WARNING } from '../diagnostics.js';
import { infoOf, isLive, type Layout, nesting, type Piece, type PieceStretch, pieceAt } from './layout.js';

interface Use {
  readonly operation: Operation;
  readonly site: number;
  readonly observed: ObservedAccess;
}

interface Lifetime {
  readonly allocation: Operation;
  readonly info: PieceInfo;
  /** This has the last use on each chain, which is ordered before the free only if the earlier ones there are. */
  readonly uses: Map<number, Use>;
  freed?: { readonly call: number; operation?: Operation };
}

/** These tell the diagnostics of a site apart. */
const Unordered = { free: 1, allocation: 2 } as const;

export class StreamLifetimes {
  private readonly lifetimes = new WeakMap<Piece, Lifetime>();
  /** This has the lifetime that has ended last at each address. */
  private readonly ended = new Map<number, Lifetime>();
  /** This has the latest operation of each node that frees a graph's block, by the block's address. */
  private readonly nodes = new Map<number, { readonly free: Operation; readonly info?: PieceInfo }>();

  constructor(private readonly diagnostics: Diagnostics) {}

  /** Returns true if only HIP knows that the block's earlier uses are over: it has seen them end, and the program has not. */
  allocated(layout: Layout, address: number, allocation: Operation): boolean {
    const stretch = pieceAt(layout, address, 'stream');
    if (stretch) this.lifetimes.set(stretch.piece, { allocation, info: infoOf(stretch), uses: new Map() });
    const free = this.ended.get(address)?.freed?.operation;
    return free !== undefined && !areOrdered(free, allocation);
  }

  willFree(layout: Layout, { address, call }: PoolChange): void {
    const stretch = pieceAt(layout, address, 'stream');
    const lifetime = isLive(stretch) ? this.lifetimes.get(stretch.piece) : undefined;
    if (!lifetime) return;
    lifetime.freed = { call };
    this.ended.set(address, lifetime);
  }

  /** The call that frees a block has become this operation. */
  freedBy(address: number, operation: Operation): void {
    const lifetime = this.ended.get(address);
    if (!lifetime?.freed || lifetime.freed.operation) return;
    lifetime.freed.operation = operation;
    const info = { ...lifetime.info, freed: lifetime.freed.call };
    for (const use of lifetime.uses.values()) {
      if (!areOrdered(use.operation, operation))
        this.diagnostics.addWithoutStop(keyOf(Category.useAfterFree, use.site, Unordered.free), () =>
          diagnosticOf(use.observed, info, 'free'),
        );
    }
    lifetime.uses.clear();
  }

  forget(address: number): void {
    this.ended.delete(address);
  }

  nodeFrees(address: number, operation: Operation): void {
    this.nodes.set(address, { ...this.nodes.get(address), free: operation });
  }

  /** Returns whether the new block is one that a graph with branches frees. */
  mapped(address: number, info: PieceInfo | undefined): boolean {
    const node = this.nodes.get(address);
    if (node && info) this.nodes.set(address, { ...node, info });
    else this.nodes.delete(address);
    return this.nodes.has(address);
  }

  /** HIP unmaps such a block when its node's turn comes, which may be after a kernel that nothing orders before it. */
  noteUseOfPlanned(batch: AccessBatch, address: number, block: number): void {
    const { free, info } = this.nodes.get(block) ?? {};
    const { operation } = batch.wave.group.run;
    if (free && info && operation && !areOrdered(operation, free)) this.report(batch, address, info, 'free');
  }

  noteUse(batch: AccessBatch, address: number, stretch: PieceStretch): void {
    const { operation } = batch.wave.group.run;
    const { piece } = nesting(stretch).at(-1) as PieceStretch;
    const lifetime = this.lifetimes.get(piece);
    if (!lifetime || !operation || lifetime.uses.get(operation.chain)?.operation === operation) return;
    const { info, allocation, freed, uses } = lifetime;
    uses.set(operation.chain, { operation, site: batch.site.id, observed: observedAt(batch, address) });
    if (freed?.operation && !areOrdered(operation, freed.operation))
      this.report(batch, address, { ...info, freed: freed.call }, 'free');
    else if (!areOrdered(operation, allocation)) this.report(batch, address, info, 'allocation');
  }

  private report(batch: AccessBatch, address: number, info: PieceInfo, unordered: keyof typeof Unordered): void {
    const key = keyOf(Category.useAfterFree, batch.site.id, Unordered[unordered]);
    this.diagnostics.add(key, 1, () => diagnosticOf(observedAt(batch, address), info, unordered));
  }
}

function observedAt({ wave, site, lanes, bytes, isScalar }: AccessBatch, address: number): ObservedAccess {
  const access = { space: 'global', address: BigInt(address), bytes, operation: site.traits.operation } as const;
  return { actor: wave.actor(site.stack, isScalar ? undefined : lanes[0]), access };
}

/** HIP has a block ready when its call returns, though the interface does not promise that. */
function diagnosticOf(
  { actor, access }: ObservedAccess,
  info: PieceInfo,
  unordered: keyof typeof Unordered,
): NewDiagnostic {
  return {
    violation: { kind: 'use-after-free', actor, access: { ...access, piece: { ...info, unordered } } },
    classify: () => (unordered === 'free' ? ERROR : WARNING),
  };
}
