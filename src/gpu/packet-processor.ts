import { KERNEL_DESCRIPTOR_BYTES } from '../binary/kernel-descriptor.js';
import {
  type ArenaOffset,
  type DeviceAddress,
  isNear,
  type OffsetRange,
  offsetOfWord,
  plus,
  storedOffset,
  toWord,
  type WordIndex,
  withoutAlias,
} from '../common/addresses.js';
import { hex } from '../common/hex.js';
import type { AddressRange } from '../common/ranges.js';
import type { Arena } from './arena.js';
import type { DispatchTable } from './dispatch-table.js';
import { ExceptionUsers } from './exception-users.js';
import { replaceGridInfo, restoreStackLimit } from './hip-workarounds.js';
import { PACKET_BYTES, PacketField, PacketType, QueueField, QueueReader, SignalField } from './host-interface.js';
import { readImageCopy } from './image-kernels.js';
import type { Instrument } from './instrument.js';
import type { Launch } from './launch.js';
import type { MainLink } from './main-link.js';
import type { DeviceOptions, PacketRef, RuntimeKernel } from './model.js';
import { checkLaunch, PacketError } from './packet-checks.js';
import { readLaunch } from './read-launch.js';
import { Control, GROUP_STORAGE, INTERNAL_IDS, QueueRecord, QueueState, queueRecord } from './records.js';
import type { RunningDispatch } from './running-dispatch.js';
import { type Announce, readTransfers, runTransfer } from './transfer-kernels.js';
import { WaveSlots } from './wave-slots.js';

/** The vendor packet that waits for a signal to meet a condition. */
const BARRIER_VALUE = { format: 2, signal: 8, value: 16, mask: 24, condition: 32 } as const;
const DEPENDENCIES = [8, 16, 24, 32, 40];

const onHost = ({ start, end }: AddressRange): AddressRange => ({ start: withoutAlias(start), end: withoutAlias(end) });

/** Reads the AQL rings. A queue's packets are carried out one at a time, and different queues' side by side. */
export class PacketProcessor {
  /** A queue waits for a signal, which the host may change with a plain store. */
  waitsForSignal = false;
  private readonly words: Int32Array;
  private readonly slots: WaveSlots;
  private readonly exceptionUsers: ExceptionUsers;
  /** The records of the queues whose last kernel was HIP's `initHeap`. */
  private readonly afterInitHeap = new Set<WordIndex>();
  /** For a queue whose copy of an array has stopped the device, this has the time at which it began. */
  private readonly watchedCopies = new Map<WordIndex, bigint>();

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
    private readonly link: MainLink,
    private readonly dispatches: DispatchTable,
    private readonly instrument: Instrument | undefined,
  ) {
    this.words = arena.words;
    this.slots = new WaveSlots(arena, options.target, dispatches);
    this.exceptionUsers = new ExceptionUsers(arena, options.target);
  }

  /** Returns whether anything moved. */
  poll(): boolean {
    const { words } = this;
    let moved = false;
    this.waitsForSignal = false;
    for (let index = 0; index < words[Control.queueCount]; index++) {
      const record = queueRecord(index);
      if (Atomics.load(words, record + QueueRecord.id) === 0) continue;
      try {
        while (this.advance(record)) moved = true;
      } catch (error) {
        if (!(error instanceof PacketError)) throw error;
        words[record + QueueRecord.state] = QueueState.failed;
        this.link.reportStop({ kind: 'queue_error', queueId: words[record + QueueRecord.id], message: error.message });
        return true;
      }
    }
    return moved;
  }

  private advance(record: WordIndex): boolean {
    const { words } = this;
    const dispatch = this.dispatches.at(record);
    if (dispatch) {
      if (!dispatch.finished) return this.slots.topUp(dispatch, true);
      this.retire(dispatch);
      return true;
    }
    const copyStart = this.watchedCopies.get(record);
    if (copyStart !== undefined && words[record + QueueRecord.state] === QueueState.serving) {
      return this.completeWatchedCopy(record, copyStart);
    }
    this.watchedCopies.delete(record);
    if (words[record + QueueRecord.state] === QueueState.removed) Atomics.store(words, record + QueueRecord.id, 0);
    if (words[record + QueueRecord.state] !== QueueState.serving) return false;
    if (!this.claimPacket(record)) return false;

    const packet = this.nextPacket(record);
    const type = Atomics.load(words, toWord(packet)) & 0xff;
    if (type === PacketType.dispatch) return this.transfer(record, packet) || this.startDispatch(record, packet);
    const awaited = this.signalsThatOpen(type, packet);
    if (!awaited) {
      this.waitsForSignal = true;
      return false;
    }
    this.complete(record, process.hrtime.bigint(), awaited);
    return true;
  }

  /** Returns whether there is a packet. The host then leaves the queue alone until that is complete. */
  private claimPacket(record: WordIndex): boolean {
    const { arena, words } = this;
    const queue = storedOffset(words[record + QueueRecord.address]);
    const reader = toWord(plus(queue, QueueField.reader));
    const hasPacket = (): boolean =>
      (Atomics.load(words, toWord(this.nextPacket(record))) & 0xff) !== PacketType.invalid &&
      arena.readLong(plus(queue, QueueField.readIndex)) < arena.readLong(plus(queue, QueueField.writeIndex));
    if (!hasPacket()) return false;
    if (Atomics.compareExchange(words, reader, QueueReader.nobody, QueueReader.device) === QueueReader.host)
      return false;
    if (hasPacket()) return true;
    Atomics.store(words, reader, QueueReader.nobody);
    return false;
  }

  private nextPacketRef(record: WordIndex): PacketRef {
    const queue = storedOffset(this.words[record + QueueRecord.address]);
    return {
      queueId: this.words[record + QueueRecord.id],
      packetId: this.arena.readLong(plus(queue, QueueField.readIndex)),
    };
  }

  private nextPacket(record: WordIndex): ArenaOffset {
    const { arena } = this;
    const queue = storedOffset(this.words[record + QueueRecord.address]);
    const count = arena.data.getUint32(queue + QueueField.packetCount, true);
    if (count === 0) throw new PacketError("A queue's size has been overwritten with 0.");
    const index = arena.readLong(plus(queue, QueueField.readIndex)) % count;
    return this.offsetOf(arena.readLong(plus(queue, QueueField.ring)) + index * PACKET_BYTES, 'ring');
  }

  /** Packets, kernel descriptors and signals have one size, to which they are aligned. */
  private offsetOf(address: DeviceAddress, what: string): ArenaOffset {
    const offset = this.arena.offsetOf(address, PACKET_BYTES);
    const isPlaced = offset !== undefined && isNear(offset);
    if (isPlaced && offset % PACKET_BYTES === 0) return offset;
    const flaw = isPlaced ? `is not aligned to ${PACKET_BYTES} bytes` : 'is not in device memory';
    throw new PacketError(`A packet's ${what} at ${hex(address)} ${flaw}.`);
  }

  private signalValue(handle: DeviceAddress): bigint {
    return Atomics.load(this.arena.longs, (this.offsetOf(handle, 'signal') + SignalField.value) / 8);
  }

  /** Returns undefined while the barrier is shut. */
  private signalsThatOpen(type: number, packet: ArenaOffset): number[] | undefined {
    const { arena } = this;
    if (type === PacketType.barrierAnd || type === PacketType.barrierOr) {
      const signals = DEPENDENCIES.map((at) => arena.readLong(plus(packet, at))).filter((handle) => handle !== 0);
      const done = signals.filter((handle) => this.signalValue(handle) === 0n);
      return done.length >= (type === PacketType.barrierOr ? 1 : signals.length) ? done : undefined;
    }
    if (type !== PacketType.vendor || arena.bytes[packet + 2] !== BARRIER_VALUE.format) {
      throw new PacketError(`Packets of type ${type}, format ${arena.bytes[packet + 2]}, are not supported.`);
    }
    const handle = arena.readLong(plus(packet, BARRIER_VALUE.signal));
    if (handle === 0) return [];
    const actual = this.signalValue(handle) & arena.data.getBigInt64(packet + BARRIER_VALUE.mask, true);
    const wanted = arena.data.getBigInt64(packet + BARRIER_VALUE.value, true);
    const byCondition = [actual === wanted, actual !== wanted, actual < wanted, actual >= wanted];
    return byCondition[arena.data.getUint32(packet + BARRIER_VALUE.condition, true) & 3] ? [handle] : undefined;
  }

  private runtimeKernelOf(packet: ArenaOffset): RuntimeKernel | undefined {
    this.link.receiveMessages();
    const descriptor = this.arena.readLong(plus(packet, PacketField.descriptor));
    const isIt = (kernel: RuntimeKernel): boolean => kernel.descriptorAddress === descriptor;
    return this.link.settings.code.find(({ runtimeKernels }) => runtimeKernels.some(isIt))?.runtimeKernels.find(isIt);
  }

  /** Makes a copy or fill of HIP's in place of its kernel. It still counts, so that a watch changes no schedule. */
  private transfer(record: WordIndex, packet: ArenaOffset): boolean {
    const { arena, link, words } = this;
    const kernel = this.runtimeKernelOf(packet);
    const { hostMappings, watches } = link.settings;
    if (!kernel) return false;
    const startTime = process.hrtime.bigint();
    const kernarg = arena.readLong(plus(packet, PacketField.kernarg));
    const imageCopy = readImageCopy(arena, kernel, kernarg);
    if (!imageCopy && watches.length > 0) return false;
    const gridRows = arena.wordAt(plus(packet, PacketField.gridSize + 4));
    const transfers = imageCopy ? [imageCopy] : readTransfers(arena, kernel, kernarg, gridRows);
    if (transfers.length === 0) return false;
    const [written, read]: AddressRange[][] = [[], []];
    const ref = this.nextPacketRef(record);
    const announce: Announce = (to, from, changed) => {
      this.instrument?.transferring?.(ref, to, from);
      if (!arena.recorder && watches.length === 0) return;
      for (const part of changed) arena.recorder?.saveGlobal(part);
      written.push(to);
      if (from !== undefined) read.push({ start: from, end: from + to.end - to.start });
    };
    const move = (): boolean => transfers.every((each) => runTransfer(arena, hostMappings, each, announce));
    arena.recorder?.noticeDeviceStores();
    if (!(arena.recorder?.change({ kind: 'copy', written, read, packet: ref }, move) ?? move())) {
      if (imageCopy) throw new PacketError('A copy to or from an array reaches memory that is not allocated.');
      return false;
    }
    words[record + QueueRecord.dispatchCount]++;
    words[Control.internalDispatches]++;
    if (watches.length === 0) this.complete(record, startTime);
    else {
      this.watchedCopies.set(record, startTime);
      link.reportStop({ kind: 'copy', written: written.map(onHost), read: read.map(onHost) });
    }
    return true;
  }

  /** The host must not learn that the copy is done before the debugger has looked at its watches. */
  private completeWatchedCopy(record: WordIndex, startTime: bigint): boolean {
    if (Atomics.load(this.words, Control.pause) !== 0) return false;
    this.watchedCopies.delete(record);
    this.complete(record, startTime);
    return true;
  }

  /** Returns false if it has to wait for storage. */
  private startDispatch(record: WordIndex, packet: ArenaOffset): boolean {
    const { arena, words, options } = this;
    const descriptor = this.offsetOf(arena.readLong(plus(packet, PacketField.descriptor)), 'kernel');
    arena.bytes.copyWithin((record + QueueRecord.packet) * 4, packet, packet + PACKET_BYTES);
    arena.bytes.copyWithin((record + QueueRecord.descriptor) * 4, descriptor, descriptor + KERNEL_DESCRIPTOR_BYTES);
    restoreStackLimit(arena, record);
    const launch = readLaunch(arena, record, options.target);
    checkLaunch(launch, options.target, this.link.settings.code);
    const running = this.dispatches.all();
    const gap = this.largestGap(running);
    const slotCount = this.slotsFor(launch, gap.end - gap.start);
    if (slotCount === 0) return false;

    const now = process.hrtime.bigint();
    const queue = storedOffset(words[record + QueueRecord.address]);
    const packetId = arena.readLong(plus(queue, QueueField.readIndex));
    words.fill(0, record + QueueRecord.poolStart, record + QueueRecord.gpu);
    words[record + QueueRecord.poolStart] = gap.start;
    words[record + QueueRecord.poolEnd] = gap.start + slotCount * launch.slotBytes;
    words[record + QueueRecord.slotsWanted] = slotCount;
    this.slots.grant(record, launch);
    const { code, reporting } = this.link.settings;
    words[record + QueueRecord.keepsFlags] = Number(
      reporting.exceptionFlags || this.exceptionUsers.includes(launch, code),
    );
    words[record + QueueRecord.random] = mix(
      options.seed ?? 0,
      words[record + QueueRecord.id],
      ++words[record + QueueRecord.dispatchCount],
    );
    arena.writeLong(offsetOfWord(plus(record, QueueRecord.packetId)), packetId);
    arena.longs[(record + QueueRecord.startTime) >> 1] = now;
    if (running.length === 0) arena.longs[Control.busySince >> 1] = now;
    const runtimeKernel = this.runtimeKernelOf(packet);
    if (runtimeKernel?.name === 'initHeap') this.afterInitHeap.add(record);
    else if (!runtimeKernel && this.afterInitHeap.delete(record)) replaceGridInfo(arena, launch);
    const id = runtimeKernel ? INTERNAL_IDS + ++words[Control.internalDispatches] : ++words[Control.dispatchesStarted];
    const start = (): void => void Atomics.store(words, record + QueueRecord.dispatchId, id);
    if (!arena.recorder) start();
    else arena.recorder.dispatchStarting(record, { ...readLaunch(arena, record, options.target).dispatch, id }, start);
    this.slots.publish(words[record + QueueRecord.gpu]);
    this.instrument?.dispatchStarted?.(readLaunch(arena, record, options.target));
    if (options.tracksLanes) this.announce(readLaunch(arena, record, options.target), false);
    return true;
  }

  private announce({ dispatch }: Launch, hasEnded: boolean): void {
    const instructions = Number(this.arena.longs[Control.instructions >> 1]);
    if (dispatch.id < INTERNAL_IDS) this.link.tell({ kind: 'dispatch', dispatch, hasEnded, instructions });
  }

  private largestGap(running: readonly RunningDispatch[]): OffsetRange {
    const pools = running
      .map(({ record }) => ({
        start: storedOffset(this.words[record + QueueRecord.poolStart]),
        end: storedOffset(this.words[record + QueueRecord.poolEnd]),
      }))
      .sort((a, b) => a.start - b.start);
    const starts = [GROUP_STORAGE.start, ...pools.map((pool) => pool.end)];
    const gaps = starts.map((start, index) => ({ start, end: pools[index]?.start ?? GROUP_STORAGE.end }));
    return gaps.reduce((largest, gap) => (gap.end - gap.start > largest.end - largest.start ? gap : largest));
  }

  /** Each dispatch may fill the device, as if the hardware were switching between queues. */
  private slotsFor(launch: Launch, bytes: number): number {
    const [x, y, z] = launch.groupCounts;
    return Math.min(Math.max(x * y * z, 1), this.slots.groupsThatFit(launch, bytes));
  }

  private retire(dispatch: RunningDispatch): void {
    const { words } = this;
    const { longs } = this.arena;
    const { record } = dispatch;
    const end = (): void => {
      dispatch.lock();
      Atomics.store(words, record + QueueRecord.dispatchId, 0);
      dispatch.unlock();
    };
    if (this.arena.recorder) this.arena.recorder.dispatchEnding(record, dispatch.launch.dispatch, end);
    else end();
    this.slots.publish(words[record + QueueRecord.gpu]);
    this.instrument?.dispatchEnded?.(dispatch.launch);
    if (this.options.tracksLanes) this.announce(dispatch.launch, true);
    if (this.dispatches.all().length === 0) {
      longs[Control.busyNanoseconds >> 1] += process.hrtime.bigint() - longs[Control.busySince >> 1];
      longs[Control.busySince >> 1] = 0n;
    }
    if (words[record + QueueRecord.state] === QueueState.serving)
      this.complete(record, longs[(record + QueueRecord.startTime) >> 1]);
  }

  private complete(record: WordIndex, startTime: bigint, awaited: readonly number[] = []): void {
    const { arena, words } = this;
    const packet = this.nextPacket(record);
    const handle = arena.readLong(plus(packet, PacketField.completionSignal));
    const mark = this.instrument?.packetDone?.(this.nextPacketRef(record), awaited, handle) ?? 0;
    Atomics.store(words, toWord(packet), PacketType.invalid);
    const queue = storedOffset(words[record + QueueRecord.address]);
    Atomics.add(arena.longs, (queue + QueueField.readIndex) / 8, 1n);
    if (handle !== 0) this.signalCompletion(handle, mark, startTime);
    // This comes last, so that no barrier that the host passes overtakes the signal.
    Atomics.store(words, toWord(plus(queue, QueueField.reader)), QueueReader.nobody);
    if (handle !== 0) arena.wakeHost();
  }

  private signalCompletion(handle: DeviceAddress, mark: number, startTime: bigint): void {
    const { arena, words } = this;
    const signal = this.offsetOf(handle, 'completion signal');
    words[(signal + SignalField.mark) / 4] = mark;
    arena.longs[(signal + SignalField.startTime) / 8] = startTime;
    arena.longs[(signal + SignalField.endTime) / 8] = process.hrtime.bigint();
    Atomics.sub(arena.longs, (signal + SignalField.value) / 8, 1n);
  }
}

/** Never 0, where xorshift would stay. */
function mix(...values: readonly number[]): number {
  let state = 0x9e37_79b9;
  for (const value of values) {
    state = Math.imul(state ^ value ^ (value / 2 ** 32), 0x85eb_ca6b);
    state = Math.imul(state ^ (state >>> 13), 0xc2b2_ae35);
    state ^= state >>> 16;
  }
  return state || 1;
}
