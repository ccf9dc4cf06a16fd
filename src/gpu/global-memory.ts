import { type AddressRange, alignUp } from '../common/ranges.js';
import { PAGE_LIMITS, PAGE_SHIFT } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { Allocation, AllocationKind, GlobalMemory, MemoryInventory } from './contract.js';
import { ARENA_ADDRESS, HOST_VISIBLE } from './host-interface.js';
import { ALIAS_OFFSET, type HostMapping, readMapped, withoutAlias, writeMapped } from './host-mappings.js';
import { dataInFile, discardPages } from './libc.js';
import type { Copying } from './recorded.js';
import type { Recording } from './recording.js';

const PAGE_BYTES = 1 << PAGE_SHIFT;

/** Large blocks come from the top and small ones from the bottom, so that small ones do not split the free space. */
const LARGE_BYTES = 1 << 21;

/** How many freed allocations a fault report can still name. */
const FREED_REMEMBERED = 4096;

/** A red zone is as long as its allocation, within these bounds, while all of them together stay within the last. */
const RedZone = { least: 1 << 16, most: 1 << 22, total: 1 << 28 } as const;
const QUARANTINE_BYTES = 1 << 30;

/** The first page holds the futex words, and the second guards them. */
const ALLOCATABLE: AddressRange = { start: HOST_VISIBLE.start + 2 * PAGE_BYTES, end: HOST_VISIBLE.end };

function mappedBytes(size: number): number {
  return alignUp(Math.max(size, 1), PAGE_BYTES);
}

/** In arena offsets. */
export function pagesOf({ address, size }: Allocation): AddressRange {
  return { start: address - ARENA_ADDRESS, end: address - ARENA_ADDRESS + mappedBytes(size) };
}

/** From the allocation's pages, since an overrun crosses the rest of the last one before it faults. */
function distance(allocation: Allocation, address: number): number {
  return Math.max(allocation.address - address, address - (allocation.address + mappedBytes(allocation.size) - 1), 0);
}

export function surroundingsOf(
  live: Iterable<Allocation>,
  freed: readonly Allocation[],
  address: number,
): ReturnType<GlobalMemory['surroundings']> {
  let nearest: Allocation | undefined;
  for (const allocation of live) {
    // A stray pointer seldom comes from code or a queue, unless it has only just left a variable there.
    const hasJustLeft = address >= allocation.address && distance(allocation, address) <= 2 * PAGE_BYTES;
    if (allocation.kind === 'system' || (allocation.kind === 'code' && !hasJustLeft)) continue;
    if (!nearest || distance(allocation, address) < distance(nearest, address)) nearest = allocation;
  }
  return { nearest, freed: freed.findLast((old) => address >= old.address && address < old.address + old.size) };
}

export class ArenaMemory implements GlobalMemory {
  readonly capacity = ALLOCATABLE.end - ALLOCATABLE.start;

  recording: Recording | undefined;
  /** Set while the device is lent. */
  onChange?: (allocation: Allocation, isLive: boolean) => void;

  private unused = this.capacity;
  /** In arena offsets, sorted. */
  private readonly gaps: AddressRange[] = [ALLOCATABLE];
  private readonly byLimit = new Map<number, Allocation>();
  /** By the allocation's address, for those that have more than the one unmapped page behind them. */
  private readonly redZones = new Map<number, number>();
  private redZoneBytes = 0;
  /** Oldest first. */
  private readonly quarantine: AddressRange[] = [];
  private quarantinedBytes = 0;
  private readonly freed: Allocation[] = [];
  private mappings: readonly HostMapping[] = [];

  constructor(
    private readonly arena: Arena,
    readonly fd: number,
    private readonly guarded: boolean,
    private readonly onMappingsChanged: (mappings: readonly HostMapping[]) => void,
  ) {}

  get available(): number {
    return this.unused + this.quarantinedBytes;
  }

  allocate(size: number, kind: AllocationKind, alignment = PAGE_BYTES): Allocation | undefined {
    const length = mappedBytes(size);
    const take = (redZone: number): number | undefined =>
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
    const allocation = { address: ARENA_ADDRESS + start, size, kind };
    if (redZone > 0) this.redZones.set(allocation.address, redZone);
    this.redZoneBytes += redZone;
    const map = (): void => {
      this.byLimit.set(start + length, allocation);
      this.setLimits(start, length, start + length);
    };
    if (this.recording) this.recording.allocating(allocation, map);
    else map();
    this.onChange?.(allocation, true);
    return allocation;
  }

  free(address: number): boolean {
    const allocation = this.allocationAt(address);
    if (allocation?.address !== address) return false;
    if (this.recording) this.recording.freeing(allocation, () => this.unmap(allocation));
    else this.unmap(allocation);
    this.onChange?.(allocation, false);
    return true;
  }

  /** Keeps addresses for a borrower to allocate from, if there are that many. */
  setAside(bytes: number): AddressRange[] {
    const start = this.take(bytes, PAGE_BYTES);
    return start === undefined ? [] : [{ start, end: start + bytes }];
  }

  confineTo(room: readonly AddressRange[]): void {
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
    const start = address - ARENA_ADDRESS;
    const length = mappedBytes(allocation.size);
    this.byLimit.delete(start + length);
    this.setLimits(start, length, 0);
    // The guard page goes too: the host can have written there, and the next owner expects zeros.
    const redZone = this.redZones.get(address) ?? 0;
    const taken = length + PAGE_BYTES + redZone;
    discardPages(this.arena.base + start, taken);
    this.redZones.delete(address);
    this.redZoneBytes -= redZone;
    this.quarantine.push({ start, end: start + taken });
    this.quarantinedBytes += taken;
    this.shrinkQuarantine(this.guarded ? Math.max(QUARANTINE_BYTES, taken) : 0);
    if (this.freed.push(allocation) > FREED_REMEMBERED) this.freed.shift();
  }

  allocationAt(address: number): Allocation | undefined {
    return this.byLimit.get(this.arena.limitAt(address));
  }

  surroundings(address: number): { readonly nearest?: Allocation; readonly freed?: Allocation } {
    return surroundingsOf(this.byLimit.values(), this.freed, address);
  }

  inventory(): MemoryInventory {
    return { allocations: [...this.byLimit.values()], freed: this.freed, mapped: this.mappings };
  }

  touchedParts({ start, end }: AddressRange): AddressRange[] {
    const parts = dataInFile(this.fd, { start: start - ARENA_ADDRESS, end: end - ARENA_ADDRESS });
    return parts.map((part) => ({ start: ARENA_ADDRESS + part.start, end: ARENA_ADDRESS + part.end }));
  }

  mapHost(pid: number, range: AddressRange): number {
    this.setMappings([...this.mappings, { pid, start: range.start, end: range.end }]);
    return range.start + ALIAS_OFFSET;
  }

  unmapHost(address: number): boolean {
    const index = this.mappings.findLastIndex((mapping) => mapping.start === address);
    if (index >= 0) this.setMappings(this.mappings.toSpliced(index, 1));
    return index >= 0;
  }

  hostAddressOf(address: number): number {
    return withoutAlias(address);
  }

  view(address: number, length: number): Uint8Array | undefined {
    return this.arena.view(address, length);
  }

  read(address: number, length: number): Uint8Array | undefined {
    return this.view(address, length)?.slice() ?? readMapped(this.mappings, address, length);
  }

  write(address: number, bytes: Uint8Array): boolean {
    const view = this.view(address, bytes.length);
    const written = [{ start: address, end: address + bytes.length }];
    if (view && this.recording) this.recording.change({ kind: 'debugger', written }, () => view.set(bytes));
    else view?.set(bytes);
    return view !== undefined || writeMapped(this.mappings, address, bytes);
  }

  setMappings(mappings: readonly HostMapping[]): void {
    this.mappings = mappings;
    this.onMappingsChanged(mappings);
  }

  private setLimits(start: number, length: number, limit: number): void {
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

  private take(length: number, alignment: number): number | undefined {
    const fits = (gap: AddressRange): boolean => alignUp(gap.start, alignment) + length <= gap.end;
    const large = length >= LARGE_BYTES;
    const index = large ? this.gaps.findLastIndex(fits) : this.gaps.findIndex(fits);
    if (index < 0) return undefined;
    const gap = this.gaps[index];
    const start = large ? Math.floor((gap.end - length) / alignment) * alignment : alignUp(gap.start, alignment);
    const rest = [
      { start: gap.start, end: start },
      { start: start + length, end: gap.end },
    ];
    this.gaps.splice(index, 1, ...rest.filter((part) => part.end > part.start));
    this.unused -= length;
    return start;
  }

  private giveBack(range: AddressRange): void {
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
