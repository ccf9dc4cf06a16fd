import type { AddressSpace } from '../common/address-space.js';
import {
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  type GroupRef,
  type OffsetRange,
  offsetOfWord,
  plus,
  rangeAt,
  toOffset,
  toWord,
  type WaveRef,
  type WordIndex,
} from '../common/addresses.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { CallField, WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import { groupExtent, type Launch, workItemAt } from './launch.js';
import type { CallRecord, Dispatch, GlobalMemory, RegisterBank, StepPlan, Vector3, Wave } from './model.js';
import { type RecordReader, rowOf } from './record-reader.js';
import { DEBUGGER_STACK, QueueRecord, WaveRecord } from './records.js';
import { localOffset, privateOffsets, resolveGeneric, scratchOffset } from './wave-memory.js';

/** The device as it is now, or as it was. */
export interface DeviceState {
  readonly arena: Arena;
  readonly memory: GlobalMemory;
  readonly staleRegisters?: { has(wave: Wave, bank: RegisterBank, index: number): boolean };
  setPlan(wave: WaveView, plan: StepPlan | undefined): void;
  /** Lets `action` write to these arena offsets, or throws. */
  changing(places: readonly OffsetRange[], action: () => void): void;
}

/** Returns the record behind a wave of a live device, by which an instrument knows that wave. */
export function recordOf(wave: Wave): WaveRef | undefined {
  return wave instanceof WaveView ? wave.record : undefined;
}

/** The main thread's view of a wave's record. */
export class WaveView implements Wave {
  readonly dispatch: Dispatch;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  readonly size: WaveSize;
  readonly usedLanes: number;
  readonly registerCounts: Wave['registerCounts'];
  /** The work-group's slot. */
  readonly group: GroupRef;

  private readonly at: WordIndex;
  private readonly queue: WordIndex;
  private readonly extent: Vector3;
  /** A change of the whole record is in progress. */
  private isSaved = false;

  constructor(
    private readonly shown: { readonly state: DeviceState },
    private readonly launch: Launch,
    readonly record: WaveRef,
    readonly id: number,
  ) {
    this.at = toWord(record);
    this.group = this.records.groupOf(record);
    this.queue = this.records.queueOf(this.group);
    this.dispatch = launch.dispatch;
    this.groupId = this.records.groupId(this.group);
    this.indexInGroup = this.records.indexInGroup(record);
    this.size = launch.waveSize;
    this.registerCounts = launch.registerCounts;
    this.extent = groupExtent(this.dispatch, this.groupId);
    const workItems = this.extent[0] * this.extent[1] * this.extent[2];
    this.usedLanes = Math.min(this.size, workItems - this.indexInGroup * this.size);
  }

  private get arena(): Arena {
    return this.shown.state.arena;
  }

  private get words(): Int32Array {
    return this.shown.state.arena.words;
  }

  private get records(): RecordReader {
    return this.shown.state.arena.records;
  }

  get alive(): boolean {
    const { words } = this;
    return (
      words[this.queue + QueueRecord.dispatchId] === this.dispatch.id && words[this.at + WaveRecord.id] === this.id
    );
  }

  get atBarrier(): boolean {
    return this.records.waitsAtBarrier(this.record);
  }

  get pc(): DeviceAddress {
    return this.records.pc(this.record);
  }

  set pc(address: DeviceAddress) {
    this.change(plus(this.record, WaveField.pc), 8, () =>
      this.arena.writeLong(plus(this.record, WaveField.pc), address),
    );
  }

  get exec(): bigint {
    return this.records.laneMask(this.record, Scalar.execLo);
  }

  get held(): boolean {
    return this.alive && this.records.isHeld(this.record);
  }

  set held(held: boolean) {
    if (!this.alive) return;
    Atomics.store(this.words, this.at + WaveRecord.held, held ? 1 : 0);
    if (!held) this.arena.wakeDevice();
  }

  get depth(): number {
    return this.records.depth(this.record);
  }

  workItemId(lane: number): Vector3 {
    return workItemAt(this.extent, this.indexInGroup * this.size + lane);
  }

  scalar(index: number): number {
    return index === Scalar.null ? 0 : this.words[this.at + index] >>> 0;
  }

  setScalar(index: number, value: number): void {
    this.change(this.record, WaveField.resolved, () => {
      this.words[this.at + index] = value;
      if (index === Scalar.execLo || index === Scalar.execHi) {
        this.words[this.at + (WaveField.logicalExec >> 2) + index - Scalar.execLo] = value;
      }
    });
  }

  vector(index: number, lane: number): number {
    return this.words[rowOf(this.record, this.size, index) + lane] >>> 0;
  }

  setVector(index: number, lane: number, value: number): void {
    const offset = offsetOfWord(plus(rowOf(this.record, this.size, index), lane));
    this.change(offset, 4, () => this.arena.data.setInt32(offset, value, true));
  }

  isStale(bank: RegisterBank, index: number): boolean {
    return this.shown.state.staleRegisters?.has(this, bank, index) ?? false;
  }

  read(space: AddressSpace, address: number, length: number, lane: number): Uint8Array | undefined {
    const place = resolveGeneric(space, address);
    if (place.space === 'global') return this.shown.state.memory.read(place.address, length);
    if (place.space !== 'private_lane') return this.contiguous(place.space, place.address, length)?.slice();
    const offsets = privateOffsets(this.words, this.record, lane, place.address, length);
    if (!offsets) return undefined;
    const bytes = new Uint8Array(length);
    for (let index = 0; index < length; index++) bytes[index] = this.arena.bytes[offsets[index]];
    return bytes;
  }

  write(space: AddressSpace, address: number, bytes: Uint8Array, lane: number): boolean {
    const place = resolveGeneric(space, address);
    if (place.space === 'global') return this.shown.state.memory.write(place.address, bytes);
    if (place.space !== 'private_lane') {
      const view = this.contiguous(place.space, place.address, bytes.length);
      if (view) this.change(asOffset(view.byteOffset), view.length, () => view.set(bytes));
      return view !== undefined;
    }
    const offsets = privateOffsets(this.words, this.record, lane, place.address, bytes.length);
    if (!offsets) return false;
    this.change(offsets[0], offsets[offsets.length - 1] + 1 - offsets[0], () => {
      for (const [index, offset] of offsets.entries()) this.arena.bytes[offset] = bytes[index];
    });
    return true;
  }

  calls(): CallRecord[] {
    const { data } = this.arena;
    return Array.from({ length: Math.min(this.depth, this.launch.callCapacity) }, (_, index) => {
      const call = this.records.callRecord(this.record, index);
      return {
        returnAddress: this.records.returnAddress(this.record, index),
        stackPointer: data.getUint32(call + CallField.stackPointer, true),
        framePointer: data.getUint32(call + CallField.framePointer, true),
        firstArgument: data.getBigUint64(call + CallField.firstArgument, true),
        exec: BigInt.asUintN(this.size, data.getBigUint64(call + CallField.exec, true)),
      };
    });
  }

  switchedOffAt(lane: number): { readonly pc: number; readonly depth: number } | undefined {
    const isOff = lane < this.usedLanes && ((this.records.logicalExec(this.record) >> BigInt(lane)) & 1n) === 0n;
    return isOff ? this.records.switchedOffAt(this.record, lane) : undefined;
  }

  step(plan: StepPlan | undefined): void {
    if (this.alive) this.shown.state.setPlan(this, plan);
  }

  jump(pc: DeviceAddress, depth: number): void {
    this.change(this.record, WaveField.resolved, () => {
      this.arena.writeLong(plus(this.record, WaveField.pc), pc);
      this.words[this.at + (WaveField.depth >> 2)] = depth;
      this.words[this.at + WaveRecord.stoppedAt] = 0;
    });
  }

  inOneChange(action: () => void): void {
    this.change(this.record, this.launch.waveBytes, () => {
      this.isSaved = true;
      try {
        action();
      } finally {
        this.isSaved = false;
      }
    });
  }

  enterFunction(entry: number): () => void {
    const { bytes, data } = this.arena;
    const saveAll = (): void => this.change(this.record, this.launch.waveBytes, () => {});
    this.arena.recorder?.setInCall(true);
    saveAll();
    const saved = bytes.slice(this.record, this.record + this.launch.privateOffset);
    const call = this.records.callRecord(this.record, this.depth);
    data.setUint32(call + CallField.returnAddress, toOffset(this.pc), true);
    data.setUint32(call + CallField.stackPointer, this.scalar(STACK_POINTER), true);
    data.setUint32(call + CallField.framePointer, this.scalar(FRAME_POINTER), true);
    data.setBigUint64(call + CallField.exec, this.exec, true);
    this.words[this.at + (WaveField.depth >> 2)]++;
    this.words[this.at + WaveRecord.waitsOn] = 0;
    this.words[this.at + WaveRecord.stoppedAt] = 0;
    const moveBack = this.moveToDebuggerStack();
    this.pc = entry;
    return () => {
      if (this.alive) {
        const { held } = this;
        saveAll();
        moveBack();
        bytes.set(saved, this.record);
        this.held = held;
        this.step(undefined);
      }
      this.arena.recorder?.setInCall(false);
    };
  }

  private change(offset: ArenaOffset, length: number, action: () => void): void {
    if (this.isSaved) action();
    else this.shown.state.changing([rangeAt(offset, length)], action);
  }

  /** Returns the function that copies the scratch back. One that is too large to move stays where it is. */
  private moveToDebuggerStack(): () => void {
    const { start, end } = DEBUGGER_STACK;
    const home = this.record + this.launch.privateOffset;
    const length = this.dispatch.stackBytes * this.size;
    if (length > end - start) return () => {};
    this.arena.bytes.copyWithin(start, home, home + length);
    this.words[this.at + (WaveField.privateBase >> 2)] = start;
    this.words[this.at + (WaveField.privateBytes >> 2)] = (end - start) / this.size;
    return () => void this.arena.bytes.copyWithin(home, start, start + length);
  }

  private contiguous(space: 'local' | 'private_wave', address: number, length: number): Uint8Array | undefined {
    const offset = (space === 'local' ? localOffset : scratchOffset)(this.words, this.record, address, length);
    return offset === undefined ? undefined : this.arena.bytes.subarray(offset, offset + length);
  }
}
