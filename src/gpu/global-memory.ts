import { EventEmitter } from 'node:events';
import {
  ALIAS_OFFSET,
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  type OffsetRange,
  offsetRange,
  plus,
  rangeAt,
  toAddress,
  toAddresses,
  toOffset,
  toOffsets,
  withoutAlias,
} from '../common/addresses.js';
import { dataInFile, discardPages } from '../common/libc.js';
import { type AddressRange, alignUp } from '../common/ranges.js';
import { PAGE_BYTES, PAGE_LIMITS } from '../jit/layout.js';
import { mappedBytes, pagesOf, surroundingsOf } from './allocations.js';
import type { Arena } from './arena.js';
import { HOST_VISIBLE } from './host-interface.js';
import { type HostMapping, readMapped, writeMapped } from './host-mappings.js';
import type { Allocation, AllocationKind, Copying, GlobalMemory, MemoryInventory } from './model.js';
import type { RecordingHooks } from './recording/hooks.js';

/** Large blocks come from the top and small ones from the bottom, so that small ones do not split the free space. */
const LARGE_BYTES = 1 << 21;

/** How many freed allocations a fault report can still name. */
const FREED_REMEMBERED = 4096;

/** A red zone is as long as its allocation, within these bounds, while all of them together stay within the last. */
const RedZone = { least: 1 << 16, most: 1 << 22, total: 1 << 28 } as const;
const QUARANTINE_BYTES = 1 << 30;

/** The first page holds the futex words, and the second guards them. */
const ALLOCATABLE: OffsetRange = offsetRange(HOST_VISIBLE.start + 2 * PAGE_BYTES, HOST_VISIBLE.end);

interface MemoryEvents {
  allocation: [allocation: Allocation, isLive: boolean];
  mappings: [mappings: readonly HostMapping[]];
}

export class ArenaMemory extends EventEmitter<MemoryEvents> implements GlobalMemory {
  readonly capacity = ALLOCATABLE.end - ALLOCATABLE.start;

  recording: RecordingHooks | undefined;

  private unused = this.capacity;
  /** The gaps are sorted. */
  private readonly gaps: OffsetRange[] = [ALLOCATABLE];
  private readonly byLimit = new Map<ArenaOffset, Allocation>();
  /** This lists the allocations that have more than the one unmapped page behind them. */
  private readonly redZones = new Map<DeviceAddress, number>();
  private redZoneBytes = 0;
  /** Oldest first. */
  private readonly quarantine: OffsetRange[] = [];
  private quarantinedBytes = 0;
  private readonly freed: Allocation[] = [];
  private mappings: readonly HostMapping[] = [];

  constructor(
    private readonly arena: Arena,
    readonly fd: number,
    private readonly guarded: boolean,
  ) {
    super();
  }

  get available(): number {
    return this.unused + this.quarantinedBytes;
  }

  allocate(size: number, kind: AllocationKind, alignment = PAGE_BYTES): Allocation | undefined {
    const length = mappedBytes(size);
    const take = (redZone: number): ArenaOffset | undefined =>
      this.take(length + PAGE_BYTES + redZone, Math.max(alignment, PAGE_BYTES));
    let redZone = this.guarded ? Math.min(Math.max(length, RedZone.least), RedZone.most) : 0;
    if (this.redZoneBytes + redZone > RedZone.total) redZone = 0;
    let start = take(redZone);
    if (start === undefined) {
      this.shrinkQuarantine(0);
      redZone = 0;
      start = take(0);
    }
    if (start === undefined) return undefined;
    const allocation = { address: toAddress(start), size, kind };
    if (redZone > 0) this.redZones.set(allocation.address, redZone);
    this.redZoneBytes += redZone;
    const map = (): void => {
      this.byLimit.set(plus(start, length), allocation);
      this.setLimits(start, length, start + length);
    };
    if (this.recording) this.recording.allocating(allocation, map);
    else map();
    this.emit('allocation', allocation, true);
    return allocation;
  }

  free(address: DeviceAddress): boolean {
    const allocation = this.allocationAt(address);
    if (allocation?.address !== address) return false;
    if (this.recording) this.recording.freeing(allocation, () => this.unmap(allocation));
    else this.unmap(allocation);
    this.emit('allocation', allocation, false);
    return true;
  }

  /** Keeps addresses for a borrower to allocate from, if there are that many. */
  setAside(bytes: number): OffsetRange[] {
    const start = this.take(bytes, PAGE_BYTES);
    return start === undefined ? [] : [rangeAt(start, bytes)];
  }

  confineTo(room: readonly OffsetRange[]): void {
    this.gaps.splice(0, this.gaps.length, ...room);
  }

  /** Notes what the lender has done to the arena. */
  mirror(allocation: Allocation, isLive: boolean): void {
    const { end } = pagesOf(allocation);
    if (isLive) this.byLimit.set(end, allocation);
    else this.byLimit.delete(end);
    if (!isLive && this.freed.push(allocation) > FREED_REMEMBERED) this.freed.shift();
  }

  copying(copy: Copying, action: () => void): void {
    if (this.recording) this.recording.change(copy, action);
    else action();
  }

  private unmap(allocation: Allocation): void {
    const { address } = allocation;
    const start = toOffset(address);
    const length = mappedBytes(allocation.size);
    this.byLimit.delete(plus(start, length));
    this.setLimits(start, length, 0);
    // The guard page goes too: the host can have written there, and the next owner expects zeros.
    const redZone = this.redZones.get(address) ?? 0;
    const taken = length + PAGE_BYTES + redZone;
    discardPages(this.arena.base + start, taken);
    this.redZones.delete(address);
    this.redZoneBytes -= redZone;
    this.quarantine.push(rangeAt(start, taken));
    this.quarantinedBytes += taken;
    this.shrinkQuarantine(this.guarded ? Math.max(QUARANTINE_BYTES, taken) : 0);
    if (this.freed.push(allocation) > FREED_REMEMBERED) this.freed.shift();
  }

  allocationAt(address: DeviceAddress): Allocation | undefined {
    return this.byLimit.get(this.arena.limitAt(address));
  }

  surroundings(address: DeviceAddress): { readonly nearest?: Allocation; readonly freed?: Allocation } {
    return surroundingsOf(this.byLimit.values(), this.freed, address);
  }

  inventory(): MemoryInventory {
    return { allocations: [...this.byLimit.values()], freed: this.freed, mapped: this.mappings };
  }

  touchedParts(pages: AddressRange): AddressRange[] {
    return dataInFile(this.fd, toOffsets(pages)).map(toAddresses);
  }

  mapHost(pid: number, range: AddressRange): number {
    this.setMappings([...this.mappings, { pid, start: range.start, end: range.end }]);
    return range.start + ALIAS_OFFSET;
  }

  unmapHost(address: DeviceAddress): boolean {
    const index = this.mappings.findLastIndex((mapping) => mapping.start === address);
    if (index >= 0) this.setMappings(this.mappings.toSpliced(index, 1));
    return index >= 0;
  }

  hostAddressOf(address: DeviceAddress): number {
    return withoutAlias(address);
  }

  view(address: DeviceAddress, length: number): Uint8Array | undefined {
    return this.arena.view(address, length);
  }

  read(address: DeviceAddress, length: number): Uint8Array | undefined {
    return this.view(address, length)?.slice() ?? readMapped(this.mappings, address, length);
  }

  write(address: DeviceAddress, bytes: Uint8Array): boolean {
    const view = this.view(address, bytes.length);
    const written = [{ start: address, end: address + bytes.length }];
    if (view && this.recording) this.recording.change({ kind: 'debugger', written }, () => view.set(bytes));
    else view?.set(bytes);
    return view !== undefined || writeMapped(this.mappings, address, bytes);
  }

  setMappings(mappings: readonly HostMapping[]): void {
    this.mappings = mappings;
    this.emit('mappings', mappings);
  }

  private setLimits(start: ArenaOffset, length: number, limit: number): void {
    const first = (PAGE_LIMITS >> 2) + start / PAGE_BYTES;
    this.arena.words.fill(limit, first, first + length / PAGE_BYTES);
  }

  private shrinkQuarantine(bytes: number): void {
    while (this.quarantinedBytes > bytes) {
      const [range] = this.quarantine.splice(0, 1);
      this.quarantinedBytes -= range.end - range.start;
      this.giveBack(range);
    }
  }

  private take(length: number, alignment: number): ArenaOffset | undefined {
    const fits = (gap: OffsetRange): boolean => alignUp(gap.start, alignment) + length <= gap.end;
    const large = length >= LARGE_BYTES;
    const index = large ? this.gaps.findLastIndex(fits) : this.gaps.findIndex(fits);
    if (index < 0) return undefined;
    const gap = this.gaps[index];
    const start = asOffset(
      large ? Math.floor((gap.end - length) / alignment) * alignment : alignUp(gap.start, alignment),
    );
    const rest = [
      { start: gap.start, end: start },
      { start: plus(start, length), end: gap.end },
    ];
    this.gaps.splice(index, 1, ...rest.filter((part) => part.end > part.start));
    this.unused -= length;
    return start;
  }

  private giveBack(range: OffsetRange): void {
    const index = this.gaps.findLastIndex((gap) => gap.end <= range.start) + 1;
    const before = this.gaps[index - 1]?.end === range.start ? 1 : 0;
    const after = this.gaps[index]?.start === range.end ? 1 : 0;
    const merged = {
      start: before ? this.gaps[index - 1].start : range.start,
      end: after ? this.gaps[index].end : range.end,
    };
    this.gaps.splice(index - before, before + after, merged);
    this.unused += range.end - range.start;
  }
}
