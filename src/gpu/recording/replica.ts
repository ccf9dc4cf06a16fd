/**
 * A private copy of a recorded device, which a replay moves through time. It maps the device's file copy-on-write, so it
 * starts as the present and costs only what differs. It has no scheduler: its owner says which wave executes.
 */

import {
  ARENA_BYTES,
  type GroupRef,
  type OffsetRange,
  offsetOfWord,
  storedOffset,
  toAddress,
  toAddresses,
  toOffset,
  toWord,
  type WaveRef,
  type WordIndex,
} from '../../common/addresses.js';
import { copyBytes, discardPrivatePages, LONGEST_BUFFER, mapFileOver, mapSparse } from '../../common/libc.js';
import { type AddressRange, contains, overlaps, piecesOf } from '../../common/ranges.js';
import { BLOCK_BYTES, BlockFlag, Tape, TapeArea, TapeField } from '../../jit/tape.js';
import { limitsOf, pagesOf, surroundingsOf } from '../allocations.js';
import { Arena, noFarMemory, reserveMemory } from '../arena.js';
import type { VirtualDevice } from '../device.js';
import { DispatchTable } from '../dispatch-table.js';
import { HOST_VISIBLE } from '../host-interface.js';
import { waveIn } from '../launch.js';
import type { PlacedWatch, Settings } from '../messages.js';
import type { Allocation, Dispatch, GlobalMemory, Watch } from '../model.js';
import { Control, GROUP_STORAGE, GroupRecord, QueueRecord, queueRecord } from '../records.js';
import { placeWatch, publishWatchBounds } from '../watches.js';
import { WaveExecutor } from '../wave-executor.js';
import { type DeviceState, WaveView } from '../wave-view.js';
import { eachRun, type Images, Turn } from './format.js';
import { flagsOf } from './host-shadow.js';
import type { Recording } from './recording.js';

const MAPPED = { start: GROUP_STORAGE.start, bytes: HOST_VISIBLE.end - GROUP_STORAGE.start };

const ZEROS = Buffer.alloc(1 << 16);

export interface ReplicaOwner {
  /** A wave has read the last of the values that were loaded. The owner loads more, or throws. */
  loadNextValues(): void;
  /** The debugger has tried to change the past. */
  refuseWrite(): never;
}

export class Replica implements DeviceState {
  readonly arena: Arena;
  readonly records: Arena['records'];
  readonly executor: WaveExecutor;
  readonly memory: GlobalMemory;
  readonly allocations = new Set<Allocation>();
  /** This is set when code is loaded or unloaded, and is for the owner to clear. */
  hasCodeChanged = false;

  private readonly device: VirtualDevice;
  private readonly aliased: Recording['aliased'];
  private readonly running: DispatchTable;
  private readonly settings: { -readonly [Key in 'watches' | 'filters']: Settings[Key] } = {
    watches: [],
    filters: new Map(),
  };
  private readonly views = new Map<WaveRef, WaveView>();
  private loadedValues: Uint8Array | undefined;

  constructor(
    { device, aliased }: Recording,
    private readonly owner: ReplicaOwner,
  ) {
    const arena = new Arena(reserveMemory(), device.arena.fd);
    this.arena = arena;
    this.records = arena.records;
    // Waves lie as far apart here as on the device.
    arena.words[Control.spareRows] = device.arena.words[Control.spareRows];
    mapFileOver(arena.base + MAPPED.start, MAPPED.bytes, device.memory.fd, MAPPED.start, true);
    this.device = device;
    this.aliased = aliased;
    this.running = new DispatchTable(arena, device.options, 0);
    this.memory = this.pastMemory();
    this.executor = new WaveExecutor(arena, this.running, {
      worker: 0,
      target: device.target,
      debuggable: true,
      preemptive: false,
      // What came from the host's own memory is on the tape, and what went there is not to go again.
      link: {
        settings: this.settings,
        receiveMessages: () => {},
        tell: () => {},
        readHost: (_, length) => new Uint8Array(length),
        writeHost: () => {},
      },
      // An access that faults is in the recording only if an instrument let the wave go on.
      skipsFault: device.options.instrument && (() => true),
      // A wave that ran there was in code, so the end of the allocation is bound enough.
      codeAt: (pc) =>
        arena.offsetOf(pc, 4) === undefined ? undefined : arena.codeView(pc, toAddress(arena.limitAt(pc))),
      readClock: () => this.readClock(),
    });
    this.executor.setTape(new Tape(arena.memory, true, () => owner.loadNextValues()));
  }

  /** Makes the views of all of the device's waves show this replica, or the present again. */
  show(isShown: boolean): void {
    this.device.shown.state = isShown ? this : this.device;
  }

  setPlan(): void {}

  changing(): void {
    this.owner.refuseWrite();
  }

  /** Becomes a copy of the present, once it has been released. The device must be paused. */
  copyPresent(): void {
    const { arena, device } = this;
    if (device.arena.farBase !== undefined && arena.farBase === undefined) {
      this.executor.useFar(mapSparse(ARENA_BYTES, arena.fd));
      if (arena.farBase === undefined) throw noFarMemory();
    }
    this.copyAllocations();
    // The arena's file, which the replica maps, has holes beneath the overlays.
    for (const data of device.memory.overlays.flatMap((overlay) => device.arena.dataIn(overlay))) {
      for (const piece of piecesOf(data, LONGEST_BUFFER)) this.copy(piece);
    }
    const queueCount = device.arena.words[Control.queueCount];
    arena.words[Control.queueCount] = queueCount;
    this.copy({ start: offsetOfWord(queueRecord(0)), end: offsetOfWord(queueRecord(queueCount)) });
  }

  /** Translates one more region that the device has run, if there is any. It must have been released. */
  translateAhead(): boolean {
    this.copyAllocations((allocation) => allocation.kind === 'code');
    return this.executor.engine.translateLike(this.device.arena.words);
  }

  /** Returns the memory that is allocated at this moment, and whose past is unknown because it has had an alias. */
  aliasedRanges(): AddressRange[] {
    return [...this.allocations].filter((each) => this.aliased.has(each)).map((each) => toAddresses(pagesOf(each)));
  }

  /** Gives back the memory in which it differs from the present. */
  release(): void {
    discardPrivatePages(this.arena.base + MAPPED.start, MAPPED.bytes);
    if (this.arena.farBase !== undefined) discardPrivatePages(this.arena.farBase, ARENA_BYTES);
  }

  setAllocated(allocation: Allocation, isAllocated: boolean): void {
    if (isAllocated) this.allocations.add(allocation);
    else this.allocations.delete(allocation);
    if (!isAllocated) for (const range of pageTablesOf(allocation)) this.arena.bytesIn(range).fill(0);
    if (allocation.kind !== 'code') return;
    this.executor.engine.forget([{ start: allocation.address, end: allocation.address + allocation.size }]);
    this.hasCodeChanged = true;
  }

  restore({ blocks, images }: Images): void {
    let at = 0;
    eachRun(blocks, (start, length, flags) => {
      const bytes = this.arena.bytesAt(start, length);
      if (flags & BlockFlag.zero) {
        clear(bytes);
      } else {
        copyBytes(bytes, images.subarray(at, at + length));
        at += length;
      }
    });
  }

  /** Returns what these blocks now hold. */
  capture(listed: Float64Array): Images {
    const blocks = listed.map((entry) => entry - (entry & (BLOCK_BYTES - 1)));
    const images = Buffer.allocUnsafeSlow(blocks.length * BLOCK_BYTES);
    let at = 0;
    eachRun(blocks, (start, length) => {
      copyBytes(images, this.arena.bytesAt(start, length), at);
      at += length;
    });
    return { blocks, images };
  }

  /** An image may have been taken while a worker held a queue's lock. */
  unlockQueues(): void {
    const { words } = this.arena;
    for (let index = 0; index < words[Control.queueCount]; index++) words[queueRecord(index) + QueueRecord.lock] = 0;
  }

  /** Starts the work-group that two entries of a list of turns describe. Returns false if its dispatch is not running. */
  startGroup(turns: Int32Array, at: number): boolean {
    const [slot, firstWaveId, , queue, x, y, , z] = turns.subarray(at, at + 2 * Turn.words);
    const dispatch = this.running.at(queue as WordIndex);
    dispatch?.restartGroup(slot as GroupRef, [x >>> 0, y >>> 0, z >>> 0], firstWaveId);
    return dispatch !== undefined;
  }

  /** Puts recorded values on the tape, of which waves have read `bytesRead` already. */
  loadValues(values: Uint8Array | undefined, bytesRead: number): void {
    const { bytes, words } = this.arena;
    if (values && values !== this.loadedValues) bytes.set(values, TapeArea.values);
    this.loadedValues = values ?? this.loadedValues;
    words[TapeField.values >> 2] = TapeArea.values + bytesRead;
    words[TapeField.valuesEnd >> 2] = TapeArea.values + (values?.length ?? 0);
  }

  get valueBytesRead(): number {
    return this.arena.words[TapeField.values >> 2] - TapeArea.values;
  }

  setFilters(filters: Settings['filters']): void {
    this.settings.filters = filters;
  }

  setWatches(watches: readonly PlacedWatch[]): void {
    if (this.settings.watches !== watches) publishWatchBounds(this.arena, watches);
    this.settings.watches = watches;
  }

  /** Ties watches to the waves and work-groups that there are at this moment. */
  place(watches: readonly Watch[]): PlacedWatch[] {
    const waves = watches.some(({ space }) => space !== 'global') ? this.waves() : [];
    return watches.flatMap((watch) => placeWatch(watch, waves) ?? []);
  }

  dispatches(): Dispatch[] {
    return this.running.described();
  }

  viewOf(record: WaveRef): WaveView {
    const id = this.records.waveId(record);
    const known = this.views.get(record);
    if (known?.id === id) return known;
    const view = new WaveView(this.device.shown, this.running.ofWave(record).launch, record, id);
    this.views.set(record, view);
    return view;
  }

  /** A replay does not keep the lists of slots, so a slot counts as taken if its records agree with each other. */
  waves(): WaveView[] {
    const { words, records } = this.arena;
    const waves: WaveView[] = [];
    for (const dispatch of this.running.all()) {
      const { record, launch } = dispatch;
      for (let index = 0; index < words[record + QueueRecord.slotCount]; index++) {
        const slot = dispatch.slotAt(index);
        const isSetUp = words[toWord(slot) + GroupRecord.pendingWaveId] === 0;
        if (records.queueOf(slot) !== record || !isSetUp || records.liveWaves(slot) === 0) continue;
        for (let inGroup = 0; inGroup < Math.min(records.waveCount(slot), launch.wavesPerGroup); inGroup++) {
          const wave = waveIn(slot, launch, inGroup);
          if (records.waveId(wave) !== 0 && records.groupOf(wave) === slot) waves.push(this.viewOf(wave));
        }
      }
    }
    return waves.sort((a, b) => a.id - b.id);
  }

  private copy(range: OffsetRange): void {
    this.arena.bytesIn(range).set(this.device.arena.bytesIn(range));
  }

  private copyAllocations(isWanted = (_: Allocation): boolean => true): void {
    const now = new Set(this.device.memory.inventory().allocations);
    for (const allocation of [...this.allocations]) if (!now.has(allocation)) this.setAllocated(allocation, false);
    for (const allocation of [...now].filter(isWanted)) {
      for (const range of pageTablesOf(allocation)) this.copy(range);
      if (!this.allocations.has(allocation)) this.setAllocated(allocation, true);
    }
  }

  private readClock(): number {
    const { words } = this.arena;
    if (words[TapeField.values >> 2] >= words[TapeField.valuesEnd >> 2]) this.owner.loadNextValues();
    words[TapeField.values >> 2] += 8;
    return this.arena.readLong(storedOffset(words[TapeField.values >> 2] - 8));
  }

  /** What is not defined here is the present's, and cannot be told from it. */
  private pastMemory(): GlobalMemory {
    const { arena, allocations } = this;
    const refuse = (): never => this.owner.refuseWrite();
    const view = (start: number, length: number): Uint8Array | undefined =>
      this.aliasedRanges().some((range) => overlaps(range, { start, end: start + length }))
        ? undefined
        : arena.view(start, length);
    const memory: Partial<GlobalMemory> = {
      allocate: refuse,
      free: refuse,
      write: refuse,
      holds: (address, length) => arena.offsetOf(address, length) !== undefined,
      view,
      read: (address, length) => view(address, length)?.slice(),
      allocationAt: (address) =>
        [...allocations].find((allocation) => contains(pagesOf(allocation), toOffset(address))),
      surroundings: (address) => surroundingsOf(allocations, [], address),
      inventory: () => ({ allocations: [...allocations], freed: [], mapped: [] }),
    };
    return Object.assign(Object.create(this.device.memory), memory);
  }
}

/** Most of what a run saves as zeros still is, and to write there would make the replica copy the pages. */
function clear(bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length; at += ZEROS.length) {
    const part = bytes.subarray(at, at + ZEROS.length);
    if (ZEROS.compare(part, 0, part.length, 0, part.length) !== 0) copyBytes(part, ZEROS.subarray(0, part.length));
  }
}

function pageTablesOf(allocation: Allocation): OffsetRange[] {
  return [limitsOf(pagesOf(allocation)), flagsOf(pagesOf(allocation))];
}
