/**
 * Maps global memory to its allocations and `__device__` variables, exact to the byte. Freed blocks stay in the map.
 */
import { cached, lastAtOrBefore } from '../../common/collections.js';
import { type AddressRange, alignUp, contains, overlaps } from '../../common/ranges.js';
import type { BlockInfo } from '../contract.js';
import { Shadow } from './shadow.js';

const PAGE_BYTES = 4096;

/** All mappings of a handle have its one shadow, which outlasts them as its contents do. */
interface ShadowedHandle {
  readonly shadow: Shadow;
  /** The address of its first mapping, by which the race detector knows its words. */
  readonly home: number;
}

export class ShadowedBlock implements AddressRange {
  freed = false;
  /** The shadow starts at the word that holds `start`. Only the user's blocks have one. */
  shadow: Shadow | undefined;
  handle: ShadowedHandle | undefined;
  /** A pool lies in it, or the device's `malloc` has cut a piece from it (pieces/pieces.ts). */
  isDivided = false;
  holdsHeap = false;
  /** It is this process's own memory, which lies outside the arena. */
  ownedBy: number | undefined = undefined;

  constructor(
    readonly kind: 'device' | 'host' | 'variable',
    readonly start: number,
    readonly end: number,
    isUserBlock: boolean,
    /** The memory from `end` up to here belongs to nothing. */
    readonly slackEnd: number = alignUp(end, PAGE_BYTES),
  ) {
    this.shadow = isUserBlock ? new Shadow(Math.ceil((end - this.shadowStart) / 4)) : undefined;
  }

  get shadowStart(): number {
    return this.start - (this.start % 4);
  }
}

const startOf = (block: ShadowedBlock): number => block.start;

export class BlockMap {
  /** The blocks are in address order. */
  readonly all: ShadowedBlock[] = [];
  private readonly code = new Map<number, AddressRange>();
  private readonly handles = new Map<number, ShadowedHandle>();

  /** With `undefines`, device memory starts out undefined. */
  allocate(
    { address, size, room = size, onHost, isUserBlock, handle, ownedBy }: BlockInfo,
    undefines: boolean,
  ): ShadowedBlock {
    const end = address + size;
    // Other registered ranges may share a page with this one.
    const slackEnd = ownedBy === undefined ? alignUp(address + room, PAGE_BYTES) : end;
    const block = new ShadowedBlock(onHost ? 'host' : 'device', address, end, isUserBlock && !handle, slackEnd);
    block.ownedBy = ownedBy;
    const isNew = !handle || !this.handles.has(handle.id);
    if (handle) {
      block.handle = cached(this.handles, handle.id, () => ({ shadow: new Shadow(handle.size / 4), home: address }));
      block.shadow = block.handle.shadow;
    }
    if (isNew && !onHost && undefines) block.shadow?.undefine(0, block.shadow.words);
    this.add(block);
    return block;
  }

  share(address: number): void {
    const shadow = this.holding(address)?.shadow;
    if (!shadow) return;
    shadow.isShared = true;
    shadow.defineAll();
  }

  releaseHandle(id: number): void {
    this.handles.get(id)?.shadow.defineAll();
    this.handles.delete(id);
  }

  /** Returns how far an address lies from the end of its mapping, if another follows at once, and otherwise infinity. */
  bytesToSeam(address: number): number {
    const block = this.holding(address);
    return block?.handle && this.holding(block.end) ? block.end - address : Infinity;
  }

  private add(block: ShadowedBlock): void {
    this.clear({ start: block.start, end: block.slackEnd });
    this.all.splice(lastAtOrBefore(this.all, block.start, startOf) + 1, 0, block);
  }

  /** A gap is padding if the next variable's alignment explains it. Any other may hold data that has no symbol. */
  addCode(range: AddressRange, variables: readonly AddressRange[]): void {
    this.code.set(range.start, range);
    this.clear(range);
    const sorted = variables.filter(({ start, end }) => end > start).sort((a, b) => a.start - b.start);
    for (const [index, { start, end }] of sorted.entries()) {
      const next = sorted[index + 1]?.start;
      const alignment = next === undefined ? 0 : Math.min(next & -next, 256) >>> 0;
      const padded = next !== undefined && next >= end && next - end < alignment ? next : end;
      this.add(new ShadowedBlock('variable', start, end, true, end === range.end ? undefined : padded));
    }
  }

  /** Returns the range of the code object that was there, if one was. */
  free(address: number): AddressRange | undefined {
    const code = this.code.get(address);
    const block = this.atOrBefore(address);
    this.code.delete(address);
    if (code) this.clear(code);
    else if (block?.start === address) retire(block);
    return code;
  }

  atOrBefore(address: number): ShadowedBlock | undefined {
    return this.all[lastAtOrBefore(this.all, address, startOf)];
  }

  /** Returns the memory around an address that belongs to no block, as far as its code object or its page goes. */
  gapAround(address: number): AddressRange {
    const index = lastAtOrBefore(this.all, address, startOf);
    const [before, after] = [this.all[index], this.all[index + 1]];
    const page = { start: address - (address % PAGE_BYTES), end: alignUp(address + 1, PAGE_BYTES) };
    const { start, end } = [...this.code.values()].find((code) => contains(code, address)) ?? page;
    return {
      start: Math.max(start, before && !before.freed ? before.slackEnd : 0),
      end: Math.min(end, after?.start ?? end),
    };
  }

  /** Returns the live block that holds an address. */
  holding(address: number): ShadowedBlock | undefined {
    const block = this.atOrBefore(address);
    return block && !block.freed && contains(block, address) ? block : undefined;
  }

  /** Returns the live blocks that overlap a range. */
  within(range: AddressRange): ShadowedBlock[] {
    const first = Math.max(lastAtOrBefore(this.all, range.start, startOf), 0);
    const candidates = this.all.slice(first, lastAtOrBefore(this.all, range.end - 1, startOf) + 1);
    return candidates.filter((block) => !block.freed && overlaps(block, range));
  }

  /** Tells whether the page of an address has a registered range in it, for whose sake the device can reach it all. */
  sharesPageWithRegistered(address: number): boolean {
    const start = address - (address % PAGE_BYTES);
    return this.within({ start, end: start + PAGE_BYTES }).some(({ ownedBy }) => ownedBy !== undefined);
  }

  private clear({ start, end }: AddressRange): void {
    const last = lastAtOrBefore(this.all, end - 1, startOf);
    let first = last + 1;
    while (first > 0 && this.all[first - 1].end > start) first--;
    for (const block of this.all.splice(first, last + 1 - first)) retire(block);
  }
}

function retire(block: ShadowedBlock): void {
  block.freed = true;
  if (!block.handle) block.shadow?.defineAll();
  block.shadow?.forgetAccesses();
  block.shadow = undefined;
}
