import { ftruncateSync, writeSync } from 'node:fs';
import {
  ARENA_BYTES,
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  GRANULE_BYTES,
  isInArena,
  isNear,
  NEAR_BYTES,
  type OffsetRange,
  offsetRange,
  plus,
  storedOffset,
  toAddress,
  toAddresses,
  toOffset,
  toOffsets,
  toWord,
} from '../common/addresses.js';
import {
  addressOf,
  createMemoryFile,
  dataInFile,
  discardPrivatePages,
  futexWait,
  futexWakeAll,
  LONGEST_BUFFER,
  mapFileOver,
  mapSparse,
  punchHole,
  unmap,
} from '../common/libc.js';
import { type AddressRange, overlaps } from '../common/ranges.js';
import { UserError } from '../common/user-error.js';
import { GRANULE_LIMITS, PAGE_BYTES, PAGE_LIMITS, PAGE_SHIFT } from '../jit/layout.js';
import { createReach, prepareWideCode } from '../jit/prepare.js';
import type { WideReach } from '../jit/wide.js';
import { FarMapping } from './far-mapping.js';
import { HOST_VISIBLE, IDLE_SLEEPER, Wakeup } from './host-interface.js';
import type { Overlay } from './model.js';
import { RecordReader } from './record-reader.js';
import type { RecorderHooks } from './recording/hooks.js';
import { GROUP_STORAGE, SHARED_SLOTS } from './records.js';

const WASM_PAGES = NEAR_BYTES / 0x1_0000;

function withinLimit<T>(flag: string, reserve: () => T): T {
  try {
    return reserve();
  } catch {
    throw new UserError(`cannot reserve the device's 4 GiB of address space. Try ulimit ${flag} unlimited`);
  }
}

export function noFarMemory(): UserError {
  return new UserError("cannot reserve the address space for the program's large buffers. Try ulimit -v unlimited");
}

export function reserveMemory(): WebAssembly.Memory {
  return withinLimit('-v', () => new WebAssembly.Memory({ initial: WASM_PAGES, maximum: WASM_PAGES, shared: true }));
}

/**
 * One thread's view of the memory in which the whole device lives. The typed arrays show near memory, which has all
 * records, code, queues and signals. An offset in any other allocation may be far, and needs the methods.
 */
export class Arena {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly longs: BigInt64Array;
  readonly data: DataView;
  readonly records: RecordReader;
  /** Where near memory lies in this process. */
  readonly base: number;
  /** Set while the device is recorded. */
  recorder: RecorderHooks | undefined;
  /** They are in address order. */
  overlays: readonly Overlay[] = [];
  private far: FarMapping | undefined;
  private wideReach: WideReach | undefined;
  private storageIsInFile = false;
  private isAllInFile = false;

  /** `fd` is the memfd behind the host-visible parts. */
  constructor(
    readonly memory: WebAssembly.Memory,
    readonly fd: number,
  ) {
    this.bytes = new Uint8Array(memory.buffer);
    this.words = new Int32Array(memory.buffer);
    this.longs = new BigInt64Array(memory.buffer);
    this.data = new DataView(memory.buffer);
    this.records = new RecordReader(this.words);
    this.base = addressOf(this.bytes.subarray(0, 1));
  }

  static create(): Arena {
    const arena = new Arena(reserveMemory(), createMemoryFile('wavebreak-arena'));
    const { fd } = arena;
    withinLimit('-f', () => ftruncateSync(fd, NEAR_BYTES));
    mapFileOver(arena.base + HOST_VISIBLE.start, HOST_VISIBLE.end - HOST_VISIBLE.start, fd, HOST_VISIBLE.start);
    return arena;
  }

  /** One whose file holds all of it. */
  static open(fd: number): Arena {
    const arena = new Arena(reserveMemory(), fd);
    mapFileOver(arena.base, HOST_VISIBLE.end, fd, 0);
    return arena;
  }

  /** Where far offsets count from in this process. It is undefined until there is far memory. */
  get farBase(): number | undefined {
    return this.far?.base;
  }

  /** What generated code needs to reach far memory, if there is any. */
  get reach(): WideReach | undefined {
    this.wideReach ??= this.far && createReach(this.base, this.far.base);
    return this.wideReach;
  }

  /** Maps far memory. Returns false if a limit of the system, or this version of Node, does not allow it. */
  mapFar(): boolean {
    try {
      ftruncateSync(this.fd, ARENA_BYTES);
    } catch {
      return false;
    }
    this.useFar(mapSparse(ARENA_BYTES, this.fd, false));
    if (this.far && !prepareWideCode(this.far.base + GRANULE_LIMITS)) this.unmapFar();
    return this.far !== undefined;
  }

  /** Takes a mapping of `ARENA_BYTES` that has been made already, perhaps by another thread. */
  useFar(base: number | undefined): void {
    if (base === this.farBase) return;
    this.far = base === undefined ? undefined : new FarMapping(base);
    this.wideReach = undefined;
  }

  /** No other thread may be using it. */
  unmapFar(): void {
    if (this.far) unmap(this.far.base, ARENA_BYTES);
    this.useFar(undefined);
  }

  /** The range must be in the file. It reads as zeros afterwards. */
  discard(range: OffsetRange): void {
    punchHole(this.fd, range);
  }

  /** The parts of a host-visible range that may hold anything but zeros. Reading the others would use memory up. */
  dataIn(range: OffsetRange): OffsetRange[] {
    const parts: OffsetRange[][] = [];
    let at = range.start;
    for (const { start, end, fd } of this.overlays.filter((overlay) => overlaps(overlay, range))) {
      const shown = offsetRange(Math.max(at - start, 0), Math.min(end, range.end) - start);
      const own = dataInFile(fd, shown).map((part) => offsetRange(start + part.start, start + part.end));
      parts.push(dataInFile(this.fd, offsetRange(at, start)), own);
      at = end;
    }
    return [...parts, dataInFile(this.fd, offsetRange(at, range.end))].flat();
  }

  /** The parts of a range that a fill has to write. Zeros leave the holes of far memory alone, which may be vast. */
  partsToFill(range: AddressRange, pattern: Uint8Array): AddressRange[] {
    const offset = this.offsetOf(range.start, range.end - range.start);
    const keepsHoles = offset !== undefined && !isNear(offset) && pattern.every((byte) => byte === 0);
    return keepsHoles ? this.dataIn(toOffsets(range)).map(toAddresses) : [range];
  }

  /** Gives the bulk of it back now. The garbage collector may not come to it until many more devices have been used. */
  release(): void {
    discardPrivatePages(this.base + GROUP_STORAGE.start, GROUP_STORAGE.end - GROUP_STORAGE.start);
    this.discard(offsetRange(GROUP_STORAGE.start, ARENA_BYTES));
  }

  /** Lets another memory map the registers, LDS and scratch too. Only the ranges in `kept` keep their contents. */
  moveStorageToFile(kept: readonly OffsetRange[]): void {
    if (this.storageIsInFile) return;
    this.storageIsInFile = true;
    this.moveToFile(GROUP_STORAGE, kept);
  }

  /** Lets another process map all of it. */
  moveAllToFile(storageKept: readonly OffsetRange[]): void {
    this.moveStorageToFile(storageKept);
    if (this.isAllInFile) return;
    this.isAllInFile = true;
    const before = offsetRange(0, SHARED_SLOTS);
    const after = offsetRange(SHARED_SLOTS + PAGE_BYTES, GROUP_STORAGE.start);
    for (const range of [before, after]) this.moveToFile(range, [range]);
  }

  private moveToFile(range: OffsetRange, kept: readonly OffsetRange[]): void {
    const zeros = new Uint8Array(1 << 16);
    for (const { start, end } of kept) {
      for (let at: number = start; at < end; at += zeros.length) {
        const part = this.bytes.subarray(at, Math.min(at + zeros.length, end));
        if (Buffer.compare(part, zeros) !== 0) writeSync(this.fd, part, 0, part.length, at);
      }
    }
    mapFileOver(this.base + range.start, range.end - range.start, this.fd, range.start);
  }

  /** Where the allocation that holds a global address ends in the arena, or 0 if there is none. */
  limitAt(address: DeviceAddress): ArenaOffset {
    if (!isInArena(address)) return asOffset(0);
    const offset = toOffset(address);
    if (isNear(offset)) return storedOffset(this.words[(PAGE_LIMITS >> 2) + (offset >>> PAGE_SHIFT)]);
    const pages = this.far?.wordAt(asOffset(GRANULE_LIMITS + 4 * Math.floor(offset / GRANULE_BYTES))) ?? 0;
    return asOffset(offset < pages * PAGE_BYTES ? pages * PAGE_BYTES : 0);
  }

  /** The arena offset of a range of global memory, if all of it is allocated. Only in a reservation do allocations touch. */
  offsetOf(address: DeviceAddress, length: number): ArenaOffset | undefined {
    const offset = toOffset(address);
    let limit = this.limitAt(address);
    while (limit !== 0 && offset + length > limit) limit = this.limitAt(toAddress(limit));
    return limit !== 0 ? offset : undefined;
  }

  /** Where a byte lies in this process. */
  pointerTo(offset: ArenaOffset): number {
    return (this.farAt(offset)?.base ?? this.base) + offset;
  }

  /** The length is at most `LONGEST_BUFFER`. */
  bytesAt(offset: ArenaOffset, length: number): Uint8Array {
    return this.farAt(offset)?.bytesAt(offset, length) ?? this.bytes.subarray(offset, offset + length);
  }

  bytesIn({ start, end }: OffsetRange): Uint8Array {
    return this.bytesAt(start, end - start);
  }

  byteAt(offset: ArenaOffset): number {
    return this.farAt(offset)?.byteAt(offset) ?? this.bytes[offset];
  }

  wordAt(offset: ArenaOffset): number {
    return this.farAt(offset)?.wordAt(offset) ?? this.data.getInt32(offset, true);
  }

  private farAt(offset: ArenaOffset): FarMapping | undefined {
    return isNear(offset) ? undefined : this.far;
  }

  /** Returns the bytes from a pc up to `end`. */
  codeView(pc: DeviceAddress, end: DeviceAddress): DataView {
    return new DataView(this.memory.buffer, toOffset(pc), end - pc);
  }

  view(address: DeviceAddress, length: number): Uint8Array | undefined {
    const offset = this.offsetOf(address, length);
    return offset === undefined || length > LONGEST_BUFFER ? undefined : this.bytesAt(offset, length);
  }

  /** An unsigned 64-bit value, which is exact if it is an address or a count. */
  readLong(offset: ArenaOffset): number {
    if (!isNear(offset)) return (this.wordAt(offset) >>> 0) + (this.wordAt(plus(offset, 4)) >>> 0) * 2 ** 32;
    return (this.words[toWord(offset)] >>> 0) + (this.words[toWord(offset) + 1] >>> 0) * 2 ** 32;
  }

  /** The offset must be near. */
  writeLong(offset: ArenaOffset, value: number): void {
    this.words[toWord(offset)] = value;
    this.words[toWord(offset) + 1] = value / 2 ** 32;
  }

  wakeDevice(): void {
    this.wake(Wakeup.deviceEpoch, Wakeup.deviceSleepers);
  }

  wakeHost(): void {
    this.wake(Wakeup.hostEpoch, Wakeup.hostSleepers);
  }

  get deviceEpoch(): number {
    return Atomics.load(this.words, Wakeup.deviceEpoch >> 2);
  }

  /** Returns early if the device was woken since `epoch` was read. */
  sleepDevice(epoch: number, milliseconds: number, isIdle = false): void {
    const sleeper = isIdle ? IDLE_SLEEPER : 1;
    Atomics.add(this.words, Wakeup.deviceSleepers >> 2, sleeper);
    futexWait(this.base + Wakeup.deviceEpoch, epoch, milliseconds);
    Atomics.sub(this.words, Wakeup.deviceSleepers >> 2, sleeper);
  }

  private wake(epoch: number, sleepers: number): void {
    Atomics.add(this.words, epoch >> 2, 1);
    if (Atomics.load(this.words, sleepers >> 2) !== 0) futexWakeAll(this.base + epoch);
  }
}
