import { ftruncateSync, writeSync } from 'node:fs';
import {
  ARENA_BYTES,
  type ArenaOffset,
  type DeviceAddress,
  isInArena,
  type OffsetRange,
  offsetRange,
  storedOffset,
  toOffset,
  toWord,
} from '../common/addresses.js';
import {
  addressOf,
  createMemoryFile,
  discardPages,
  discardPrivatePages,
  futexWait,
  futexWakeAll,
  mapFileOver,
} from '../common/libc.js';
import { UserError } from '../common/user-error.js';
import { PAGE_BYTES, PAGE_LIMITS, PAGE_SHIFT } from '../jit/layout.js';
import { HOST_VISIBLE, Wakeup } from './host-interface.js';
import { RecordReader } from './record-reader.js';
import type { RecorderHooks } from './recording/hooks.js';
import { GROUP_STORAGE, SHARED_SLOTS } from './records.js';

const WASM_PAGES = ARENA_BYTES / 0x1_0000;

function withinLimit<T>(flag: string, reserve: () => T): T {
  try {
    return reserve();
  } catch {
    throw new UserError(`cannot reserve the device's 4 GiB of address space. Try ulimit ${flag} unlimited`);
  }
}

export function reserveMemory(): WebAssembly.Memory {
  return withinLimit('-v', () => new WebAssembly.Memory({ initial: WASM_PAGES, maximum: WASM_PAGES, shared: true }));
}

/** One thread's view of the 4 GiB in which the whole device lives. */
export class Arena {
  readonly bytes: Uint8Array;
  readonly words: Int32Array;
  readonly longs: BigInt64Array;
  readonly data: DataView;
  readonly records: RecordReader;
  /** Where the arena lies in this process. */
  readonly base: number;
  /** Set while the device is recorded. */
  recorder: RecorderHooks | undefined;
  private storageIsInFile = false;
  private isAllInFile = false;

  constructor(readonly memory: WebAssembly.Memory) {
    this.bytes = new Uint8Array(memory.buffer);
    this.words = new Int32Array(memory.buffer);
    this.longs = new BigInt64Array(memory.buffer);
    this.data = new DataView(memory.buffer);
    this.records = new RecordReader(this.words);
    this.base = addressOf(this.bytes.subarray(0, 1));
  }

  /** A new arena, and the memfd behind its host-visible part. */
  static create(): { arena: Arena; fd: number } {
    const arena = new Arena(reserveMemory());
    const fd = createMemoryFile('wavebreak-arena');
    withinLimit('-f', () => ftruncateSync(fd, ARENA_BYTES));
    mapFileOver(arena.base + HOST_VISIBLE.start, HOST_VISIBLE.end - HOST_VISIBLE.start, fd, HOST_VISIBLE.start);
    return { arena, fd };
  }

  /** One whose file holds all of it. */
  static open(fd: number): Arena {
    const arena = new Arena(reserveMemory());
    mapFileOver(arena.base, HOST_VISIBLE.end, fd, 0);
    return arena;
  }

  /** The range must be in the file. It reads as zeros afterwards. */
  discard({ start, end }: OffsetRange): void {
    discardPages(this.base + start, end - start);
  }

  /** Gives the bulk of it back now. The garbage collector may not come to it until many more devices have been used. */
  release(): void {
    const discard = this.storageIsInFile ? discardPages : discardPrivatePages;
    discard(this.base + GROUP_STORAGE.start, GROUP_STORAGE.end - GROUP_STORAGE.start);
    discardPages(this.base + HOST_VISIBLE.start, HOST_VISIBLE.end - HOST_VISIBLE.start);
  }

  /** Lets another memory map the registers, LDS and scratch too. Only the ranges in `kept` keep their contents. */
  moveStorageToFile(fd: number, kept: readonly OffsetRange[]): void {
    if (this.storageIsInFile) return;
    this.storageIsInFile = true;
    this.moveToFile(fd, GROUP_STORAGE, kept);
  }

  /** Lets another process map all of it. */
  moveAllToFile(fd: number, storageKept: readonly OffsetRange[]): void {
    this.moveStorageToFile(fd, storageKept);
    if (this.isAllInFile) return;
    this.isAllInFile = true;
    const before = offsetRange(0, SHARED_SLOTS);
    const after = offsetRange(SHARED_SLOTS + PAGE_BYTES, GROUP_STORAGE.start);
    for (const range of [before, after]) this.moveToFile(fd, range, [range]);
  }

  private moveToFile(fd: number, range: OffsetRange, kept: readonly OffsetRange[]): void {
    const zeros = new Uint8Array(1 << 16);
    for (const { start, end } of kept) {
      for (let at: number = start; at < end; at += zeros.length) {
        const part = this.bytes.subarray(at, Math.min(at + zeros.length, end));
        if (Buffer.compare(part, zeros) !== 0) writeSync(fd, part, 0, part.length, at);
      }
    }
    mapFileOver(this.base + range.start, range.end - range.start, fd, range.start);
  }

  /** Where the allocation that holds a global address ends in the arena, or 0 if there is none. */
  limitAt(address: DeviceAddress): ArenaOffset {
    return storedOffset(isInArena(address) ? this.words[(PAGE_LIMITS >> 2) + (toOffset(address) >>> PAGE_SHIFT)] : 0);
  }

  /** The arena offset of a range of global memory, if one allocation's pages hold all of it. */
  offsetOf(address: DeviceAddress, length: number): ArenaOffset | undefined {
    const limit = this.limitAt(address);
    return limit !== 0 && toOffset(address) + length <= limit ? toOffset(address) : undefined;
  }

  /** Returns the bytes from a pc up to `end`. */
  codeView(pc: DeviceAddress, end: DeviceAddress): DataView {
    return new DataView(this.memory.buffer, toOffset(pc), end - pc);
  }

  view(address: DeviceAddress, length: number): Uint8Array | undefined {
    const offset = this.offsetOf(address, length);
    return offset === undefined ? undefined : this.bytes.subarray(offset, offset + length);
  }

  /** An unsigned 64-bit value, which is exact if it is an address or a count. */
  readLong(offset: ArenaOffset): number {
    return (this.words[toWord(offset)] >>> 0) + (this.words[toWord(offset) + 1] >>> 0) * 2 ** 32;
  }

  writeLong(offset: ArenaOffset, value: number): void {
    this.words[toWord(offset)] = value % 2 ** 32;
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
  sleepDevice(epoch: number, milliseconds: number): void {
    Atomics.add(this.words, Wakeup.deviceSleepers >> 2, 1);
    futexWait(this.base + Wakeup.deviceEpoch, epoch, milliseconds);
    Atomics.sub(this.words, Wakeup.deviceSleepers >> 2, 1);
  }

  private wake(epoch: number, sleepers: number): void {
    Atomics.add(this.words, epoch >> 2, 1);
    if (Atomics.load(this.words, sleepers >> 2) !== 0) futexWakeAll(this.base + epoch);
  }
}
