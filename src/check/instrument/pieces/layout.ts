/**
 * Says how allocators have divided their blocks. The main thread and the instrument apply the same changes to it.
 *
 * Terms:
 * - A *pool* is a range that may be touched only within its live *pieces*. It may lie in a piece of another pool.
 * - A *layout* maps each address of a pool to the piece that lies there or last lay there, if one ever did. A layout
 *   never changes, so queued work can keep the one from when it was enqueued.
 */
import { RangeMap } from '../../../common/range-map.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { Allocator, Caller, PieceInfo, PoolChange } from '../../pool-contract.js';

export interface Pool extends AddressRange {
  readonly allocator: Allocator;
  readonly created: Caller;
  readonly keepsContents: boolean;
  /** It was made for one piece, which was declared outside every pool. */
  readonly isImplicit: boolean;
  /** This lay here before, and comes back when the pool is destroyed. */
  readonly outer?: Stretch;
}

export interface Piece extends AddressRange {
  readonly allocated: Caller;
  /** These bytes have yet to be marked as uninitialized, which the first work that touches the piece does. */
  readonly stale: AddressRange[];
}

export interface Stretch extends AddressRange {
  readonly pool: Pool;
  readonly piece?: Piece;
  readonly freed?: Caller;
  /** The piece was freed by a call for it alone, so that another such call is a mistake. */
  readonly isFreedAlone?: boolean;
}

export interface PieceStretch extends Stretch {
  readonly piece: Piece;
}

export type Layout = RangeMap<Stretch>;

export const NO_POOLS: Layout = new RangeMap();

export function isLive(stretch: Stretch | undefined): stretch is PieceStretch & { freed: undefined } {
  return stretch?.piece !== undefined && stretch.freed === undefined;
}

/** Returns a stretch, and then those that its pools were made in, innermost first. */
export function nesting(stretch: Stretch | undefined): Stretch[] {
  return stretch ? [stretch, ...nesting(stretch.pool.outer)] : [];
}

/** Describes the stretch's piece, or its pool if it has none. */
export function infoOf({ pool, piece, freed }: Stretch): PieceInfo {
  const { start, end } = piece ?? pool;
  const { allocator } = pool;
  return {
    address: start,
    size: end - start,
    allocator,
    allocated: piece?.allocated ?? pool.created,
    freed,
    isPool: !piece,
  };
}

function rangeOf({ start, end }: AddressRange): AddressRange {
  return { start, end };
}

/** Returns the piece of this allocator that starts at an address. It may have been freed. */
export function pieceAt(layout: Layout, address: number, allocator: Allocator): PieceStretch | undefined {
  const isIt = (each: Stretch): each is PieceStretch =>
    each.piece?.start === address && each.pool.allocator === allocator;
  const all = nesting(layout.at(address)).filter(isIt);
  return all.find(isLive) ?? all[0];
}

export function poolAt(layout: Layout, address: number): Pool | undefined {
  const pools = nesting(layout.at(address)).map(({ pool }) => pool);
  return pools.find(({ start, allocator, isImplicit }) => start === address && allocator === 'program' && !isImplicit);
}

/** Returns the pool that a piece at this address is cut from. */
export function poolFor(layout: Layout, address: number): Pool | undefined {
  const pool = layout.at(address)?.pool;
  return pool?.allocator === 'program' && !pool.isImplicit ? pool : undefined;
}

function freePiece(layout: Layout, { pool, piece }: PieceStretch, freed: Caller, isFreedAlone = false): Layout {
  return layout.with({ ...rangeOf(piece), pool, piece, freed, isFreedAlone });
}

/** Frees the pool's own pieces in a range, and with them the pools that those hold. */
function freeWithin(layout: Layout, pool: Pool | undefined, range: AddressRange, call: Caller): Layout {
  const isOwn = (each: Stretch): boolean => (pool ? each.pool === pool : each.pool.isImplicit);
  const own = layout.within(range).map((stretch) => nesting(stretch).find(isOwn));
  return own.filter(isLive).reduce((rest, stretch) => freePiece(rest, stretch, call), layout);
}

function withPiece(layout: Layout, pool: Pool, range: AddressRange, allocated: Caller): Layout {
  const piece = { ...range, allocated, stale: pool.keepsContents ? [] : [range] };
  return layout.with({ ...range, pool, piece });
}

/** Makes a pool of its own for one piece. The rest of `room` is the piece's red zone. */
export function withLonePiece(
  layout: Layout,
  range: AddressRange,
  room: AddressRange,
  allocator: Allocator,
  created: Caller,
): Layout {
  const pool = { ...room, allocator, created, keepsContents: false, isImplicit: allocator === 'program' };
  return withPiece(layout.with({ ...room, pool }), pool, range, created);
}

function resized(layout: Layout, { pool, piece: old }: PieceStretch, end: number, call: Caller): Layout {
  const added = { start: old.end, end };
  const isGrown = end > old.end;
  // Work that was enqueued earlier may yet touch the old piece first, so the two share what is still stale.
  if (isGrown && !pool.keepsContents) old.stale.push(added);
  const piece = { ...old, end };
  const cleared = isGrown ? freeWithin(layout, pool, added, call) : layout.with({ start: end, end: old.end, pool });
  return cleared.with({ ...rangeOf(piece), pool, piece });
}

function destroyed(layout: Layout, pool: Pool): Layout {
  const { outer } = pool;
  return outer ? layout.with({ ...outer, ...rangeOf(pool) }) : layout.without(pool);
}

export function changed(layout: Layout, change: PoolChange): Layout {
  const { address, size, call } = change;
  const range = { start: address, end: address + size };
  switch (change.kind) {
    case 'create': {
      // A pool that is created again starts afresh.
      const old = poolAt(layout, address);
      const isAgain = old && !isLive(layout.at(address));
      const rest = old && (isAgain || old.end === range.end) ? destroyed(layout, old) : layout;
      const outer = rest.at(address);
      const { keepsContents } = change;
      const pool = { ...range, allocator: 'program', created: call, keepsContents, isImplicit: false } as const;
      return rest.with({ ...range, pool: isLive(outer) ? { ...pool, outer } : pool });
    }
    case 'reset': {
      const pool = poolAt(layout, address);
      return pool ? freeWithin(layout, pool, pool, call) : layout;
    }
    case 'destroy': {
      const pool = poolAt(layout, address);
      return pool ? destroyed(layout, pool) : layout;
    }
    case 'alloc': {
      const pool = poolFor(layout, address);
      const rest = freeWithin(layout, pool, range, call);
      if (pool) return withPiece(rest, pool, range, call);
      const outer = nesting(rest.at(address)).find(({ pool: { isImplicit } }) => !isImplicit);
      const own = { ...range, allocator: 'program', created: call, keepsContents: false, isImplicit: true } as const;
      return withPiece(rest, { ...own, outer }, range, call);
    }
    case 'resize': {
      const stretch = pieceAt(layout, address, 'program');
      return isLive(stretch) ? resized(layout, stretch, range.end, call) : layout;
    }
    case 'free': {
      const stretch = pieceAt(layout, address, change.allocator);
      return isLive(stretch) ? freePiece(layout, stretch, call, true) : layout;
    }
    case 'reuse':
      return withLonePiece(layout, range, { start: address, end: address + change.room }, 'stream', call);
    case 'forget':
      return layout.without(range);
  }
}
