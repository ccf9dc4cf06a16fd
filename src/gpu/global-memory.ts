import { EventEmitter } from 'node:events';
import { fstatSync } from 'node:fs';
import {
  ALIAS_OFFSET,
  ARENA_ADDRESS,
  ARENA_BYTES,
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  GRANULE_BYTES,
  isNear,
  type OffsetRange,
  offsetRange,
  rangeAt,
  toAddress,
  toAddresses,
  toOffset,
  toOffsets,
  withoutAlias,
} from '../common/addresses.js';
import { copyData, dataInFile, punchHole } from '../common/libc.js';
import { type AddressRange, contains, overlaps } from '../common/ranges.js';
import { PAGE_BYTES, READ_ONLY_BOUNDS } from '../jit/layout.js';
import { limitsOf, mappedBytes, pagesOf, surroundingsOf } from './allocations.js';
import { type Arena, noFarMemory } from './arena.js';
import { FAR_VISIBLE, HOST_VISIBLE } from './host-interface.js';
import { type HostMapping, readMapped, writeMapped } from './host-mappings.js';
import { defaultCapacity, machineBytes } from './machine-memory.js';
import type {
  Allocation,
  AllocationKind,
  Copying,
  DeviceOptions,
  GlobalMemory,
  MemoryInventory,
  Overlay,
} from './model.js';
import { addOverlay, aliasesOf, drainBeneath, removeOverlay, reopen, reopenIfKept } from './overlays.js';
import type { RecordingHooks } from './recording/hooks.js';
import { Zone } from './zone.js';

/** How many freed allocations a fault report can still name. */
const FREED_REMEMBERED = 4096;

/** Under `guardsMemory`, a red zone is as long as its allocation, within these bounds. */
const RedZone = { least: 1 << 16, most: 1 << 22 } as const;

/** A 32-bit index can overflow in an allocation this large, which therefore goes far, behind and before a wide gap. */
const HUGE_BYTES = 2 ** 31;
const HUGE_RED_ZONE = 2 ** 36;

/** Code, queues and signals have to be near, so the pools leave them this much. */
const NEAR_SPARE_BYTES = 2 ** 29;

/** The first page holds the futex words, and the second guards them. */
const NEAR_ALLOCATABLE: OffsetRange = offsetRange(HOST_VISIBLE.start + 2 * PAGE_BYTES, HOST_VISIBLE.end);

/** HIP 5.2 takes this much just before the program's first allocation, which may still be of the whole device. */
const RUNTIME_BYTES = 2 ** 20;

/** `fstat` counts a file's memory in blocks of this size. */
const STAT_BLOCK_BYTES = 512;

interface MemoryEvents {
  allocation: [allocation: Allocation, isLive: boolean];
  mappings: [mappings: readonly HostMapping[]];
  /** The arena has just mapped far memory. Nothing is allocated there until the listeners have returned. */
  far: [];
  /** The device is paused, and `overlays` has changed. */
  overlays: [];
  /** The device is paused. */
  readOnly: [ranges: readonly AddressRange[]];
}

export class ArenaMemory extends EventEmitter<MemoryEvents> implements GlobalMemory {
  readonly fd: number;
  readonly capacity: number;
  readonly hostCapacity: number;

  recording: RecordingHooks | undefined;
  /** Another process runs the waves, and only that one can hold them while an allocation moves into an overlay. */
  isLent = false;

  private readonly near: Zone;
  private readonly far: Zone;
  private readonly guarded: boolean;
  /** What is touched and what is asked for must fit in this together. A user who has chosen a size has no such limit. */
  private readonly backedBytes: number;
  private readonly charged = { device: 0, host: 0 };
  private readonly byLimit = new Map<ArenaOffset, Allocation>();
  /** The keys are starts. */
  private readonly reservations = new Map<DeviceAddress, AddressRange>();
  private readonly freed: Allocation[] = [];
  private readonly readOnly = new Set<Allocation>();
  private mappings: readonly HostMapping[] = [];

  constructor(
    private readonly arena: Arena,
    { memory, guardsMemory = false }: DeviceOptions,
    private readonly whilePaused: (action: () => void) => void,
  ) {
    super();
    const machine = machineBytes();
    this.fd = arena.fd;
    this.capacity = memory ?? defaultCapacity(machine);
    this.hostCapacity = Math.max(this.capacity, defaultCapacity(machine));
    this.backedBytes = memory === undefined ? (machine + this.capacity) / 2 : Number.POSITIVE_INFINITY;
    this.guarded = guardsMemory;
    const quarantine = (bytes: number): number => (guardsMemory ? bytes : 0);
    this.near = new Zone(NEAR_ALLOCATABLE, {
      unit: PAGE_BYTES,
      redZoneBudget: 2 ** 28,
      quarantineBytes: quarantine(2 ** 30),
    });
    this.far = new Zone(FAR_VISIBLE, {
      unit: GRANULE_BYTES,
      redZoneBudget: 12 * HUGE_RED_ZONE,
      quarantineBytes: quarantine(8 * HUGE_RED_ZONE),
    });
  }

  get available(): number {
    return Math.max(this.capacity - this.charged.device, 0);
  }

  charge(kind: AllocationKind, bytes: number): boolean {
    if (kind !== 'device' && kind !== 'host') return true;
    const limit = kind === 'device' ? this.capacity : this.hostCapacity;
    const used = bytes >= HUGE_BYTES && this.charged[kind] <= RUNTIME_BYTES ? 0 : this.charged[kind];
    const fits = (): boolean =>
      used + bytes <= limit && fstatSync(this.fd).blocks * STAT_BLOCK_BYTES + bytes <= this.backedBytes;
    if (bytes > 0 && !fits()) return false;
    this.charged[kind] += bytes;
    return true;
  }

  allocate(size: number, kind: AllocationKind, alignment = PAGE_BYTES): Allocation | undefined {
    const length = mappedBytes(size);
    if (!this.charge(kind, length)) return undefined;
    const redZone = this.guarded ? Math.min(Math.max(length, RedZone.least), RedZone.most) : 0;
    const mayBeFar = kind === 'device' || kind === 'host';
    const start = mayBeFar ? this.place(length, alignment, redZone) : this.near.take(length, alignment, redZone);
    if (start !== undefined) return this.map({ address: toAddress(start), size, kind });
    this.charge(kind, -length);
    return undefined;
  }

  free(address: DeviceAddress): boolean {
    const allocation = this.allocationAt(address);
    if (allocation?.address !== address) return false;
    if (this.recording) this.recording.freeing(allocation, () => this.unmap(allocation));
    else this.unmap(allocation);
    this.emit('allocation', allocation, false);
    return true;
  }

  trim(address: DeviceAddress, size: number): void {
    const whole = this.allocationAt(address);
    if (whole?.address !== address || mappedBytes(size) !== mappedBytes(whole.size)) return;
    const allocation = { ...whole, size };
    this.byLimit.set(pagesOf(allocation).end, allocation);
    this.emit('allocation', allocation, true);
  }

  reserve(size: number, alignment = GRANULE_BYTES): DeviceAddress | undefined {
    const start = this.place(mappedBytes(size), Math.max(alignment, GRANULE_BYTES), this.guarded ? RedZone.least : 0);
    if (start === undefined) return undefined;
    this.reservations.set(toAddress(start), toAddresses(rangeAt(start, mappedBytes(size))));
    return toAddress(start);
  }

  unreserve(address: DeviceAddress): boolean {
    const reservation = this.reservations.get(address);
    if (!reservation || this.isInUse(reservation)) return false;
    this.reservations.delete(address);
    this.release(toOffset(address));
    return true;
  }

  allocateAt(address: DeviceAddress, size: number, kind: AllocationKind): Allocation | undefined {
    const pages = { start: address, end: address + mappedBytes(size) };
    const fits = address % GRANULE_BYTES === 0 && pages.end <= (this.reservationAt(address)?.end ?? 0);
    if (!fits || this.isInUse(pages)) return undefined;
    this.arena.discard(toOffsets(pages));
    return this.map({ address, size, kind });
  }

  setReadOnly(allocation: Allocation, isReadOnly: boolean): void {
    if (isReadOnly === this.readOnly.has(allocation)) return;
    if (isReadOnly) this.readOnly.add(allocation);
    else this.readOnly.delete(allocation);
    const pages = [...this.readOnly].map(pagesOf);
    this.whilePaused(() => {
      this.arena.writeLong(asOffset(READ_ONLY_BOUNDS), Math.min(ARENA_BYTES, ...pages.map(({ start }) => start)));
      this.arena.writeLong(asOffset(READ_ONLY_BOUNDS + 8), Math.max(0, ...pages.map(({ end }) => end)));
      this.emit('readOnly', pages.map(toAddresses));
    });
  }

  get overlays(): readonly Overlay[] {
    return this.arena.overlays;
  }

  overlay(allocation: Allocation, fd: number): void {
    if (this.overlayOf(allocation)) return;
    const lay = (): void => {
      const overlay = addOverlay(this.arena, pagesOf(allocation), reopen(process.pid, fd));
      if (!this.isLent) drainBeneath(this.arena, overlay);
      this.emit('overlays');
    };
    this.whilePaused(() => (this.recording ? this.recording.overlaying(allocation, lay) : lay()));
  }

  saveTo(allocation: Allocation, fd: number): void {
    if (!this.overlayOf(allocation)) copyData(this.fd, pagesOf(allocation), fd, 0);
  }

  takeFrom(allocation: Allocation, fd: number): void {
    const { address } = allocation;
    const pages = pagesOf(allocation);
    const inFile = offsetRange(0, pages.end - pages.start);
    const written = dataInFile(fd, inFile).map(({ start, end }) => ({ start: address + start, end: address + end }));
    this.copying({ kind: 'copy', written, read: [] }, () => copyData(fd, inFile, this.fd, pages.start));
    punchHole(fd, inFile);
  }

  aliasesOf(range: AddressRange): AddressRange[] {
    return aliasesOf(this.overlays, range);
  }

  /** Keeps addresses for a borrower to allocate from, if there are that many. */
  setAside(bytes: number): OffsetRange[] {
    const start = this.near.take(bytes, PAGE_BYTES);
    return start === undefined ? [] : [rangeAt(start, bytes)];
  }

  confineTo(room: readonly OffsetRange[]): void {
    this.near.confineTo(room);
    this.far.confineTo([]);
  }

  /** Notes what the lender has done to the arena. */
  mirror(allocation: Allocation, isLive: boolean): void {
    const { end } = pagesOf(allocation);
    if (!isNear(end) && !this.hasFar()) throw noFarMemory();
    if (isLive) this.byLimit.set(end, allocation);
    else this.byLimit.delete(end);
    if (!isLive && this.freed.push(allocation) > FREED_REMEMBERED) this.freed.shift();
  }

  /** The device must be paused. The descriptors are those of the lender, process `pid`. */
  mirrorOverlays(wanted: readonly Overlay[], pid: number): void {
    const { arena } = this;
    const lacks = (list: readonly Overlay[], { start, end, inode }: Overlay): boolean =>
      !list.some((each) => each.start === start && each.end === end && each.inode === inode);
    for (const overlay of this.overlays) if (lacks(wanted, overlay)) removeOverlay(arena, overlay);
    for (const overlay of wanted) {
      const fd = lacks(this.overlays, overlay) ? reopenIfKept(pid, overlay) : undefined;
      if (fd !== undefined) drainBeneath(arena, addOverlay(arena, overlay, fd));
    }
    this.emit('overlays');
  }

  copying(copy: Copying, action: () => void): void {
    if (this.recording) this.recording.change(copy, action);
    else action();
  }

  private hasFar(): boolean {
    if (this.arena.farBase !== undefined) return true;
    if (!this.arena.mapFar()) return false;
    this.emit('far');
    return true;
  }

  /** Near memory comes first, since generated code is a little quicker as long as there is no other. */
  private place(length: number, alignment: number, redZone: number): ArenaOffset | undefined {
    const isHuge = length >= HUGE_BYTES;
    const near = (): ArenaOffset | undefined => this.near.take(length, alignment, redZone);
    const far = (): ArenaOffset | undefined =>
      this.hasFar() ? this.far.take(length, alignment, isHuge ? HUGE_RED_ZONE : redZone) : undefined;
    return isHuge || this.near.available - length < NEAR_SPARE_BYTES ? (far() ?? near()) : (near() ?? far());
  }

  /** The unused bytes behind it go too: the host can have written there, and the next owner expects zeros. */
  private release(start: ArenaOffset): void {
    const range = (isNear(start) ? this.near : this.far).release(start);
    if (range) this.arena.discard(range);
  }

  private overlayOf({ address }: Allocation): Overlay | undefined {
    return this.overlays.find(({ start }) => start === toOffset(address));
  }

  private reservationAt(address: DeviceAddress): AddressRange | undefined {
    return [...this.reservations.values()].find((reservation) => contains(reservation, address));
  }

  private isInUse(range: AddressRange): boolean {
    return [...this.byLimit.values()].some((allocation) => overlaps(pagesOf(allocation), toOffsets(range)));
  }

  private map(allocation: Allocation): Allocation {
    const pages = pagesOf(allocation);
    const map = (): void => {
      this.byLimit.set(pages.end, allocation);
      this.setLimits(pages, isNear(pages.start) ? pages.end : pages.end / PAGE_BYTES);
    };
    if (this.recording) this.recording.allocating(allocation, map);
    else map();
    this.emit('allocation', allocation, true);
    return allocation;
  }

  private unmap(allocation: Allocation): void {
    const pages = pagesOf(allocation);
    this.byLimit.delete(pages.end);
    this.setLimits(pages, 0);
    this.setReadOnly(allocation, false);
    const overlay = this.overlayOf(allocation);
    if (overlay) {
      this.whilePaused(() => {
        removeOverlay(this.arena, overlay);
        this.emit('overlays');
      });
    }
    if (this.reservationAt(allocation.address)) {
      this.arena.discard(pages);
    } else {
      this.release(pages.start);
      this.charge(allocation.kind, pages.start - pages.end);
    }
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
    return this.arena.dataIn(toOffsets(pages)).map(toAddresses);
  }

  partsToFill(range: AddressRange, pattern: Uint8Array): AddressRange[] {
    return this.arena.partsToFill(range, pattern);
  }

  mapHost(pid: number, range: AddressRange): number {
    this.setMappings([...this.mappings, { pid, start: range.start, end: range.end }]);
    return range.start + ALIAS_OFFSET;
  }

  get pageableOwner(): number | undefined {
    return this.mappings.find(({ end }) => end === ALIAS_OFFSET)?.pid;
  }

  mapProcess(pid: number): void {
    const below = { pid, start: PAGE_BYTES, end: ARENA_ADDRESS };
    const above = { pid, start: ARENA_ADDRESS + ARENA_BYTES, end: ALIAS_OFFSET };
    this.setMappings([...this.mappings, below, above]);
  }

  unmapHost(address: DeviceAddress): boolean {
    const index = this.mappings.findLastIndex((mapping) => mapping.start === address);
    if (index >= 0) this.setMappings(this.mappings.toSpliced(index, 1));
    return index >= 0;
  }

  hostAddressOf(address: DeviceAddress): number {
    return withoutAlias(address);
  }

  holds(address: DeviceAddress, length: number): boolean {
    return this.arena.offsetOf(address, length) !== undefined;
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

  private setLimits(pages: OffsetRange, entry: number): void {
    const { buffer, byteOffset, length } = this.arena.bytesIn(limitsOf(pages));
    new Int32Array(buffer, byteOffset, length / 4).fill(entry);
  }
}
