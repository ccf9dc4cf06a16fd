import type { AddressSpace } from '../common/address-space.js';
import type { AddressRange } from '../common/ranges.js';
import { FRAME_POINTER, Scalar, STACK_POINTER } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { CALL_RECORD_BYTES, CallField, SWITCHED_OFF_RECORD_BYTES, SwitchedOffField, WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { CallRecord, Dispatch, GlobalMemory, RegisterBank, StepPlan, Vector3, Wave } from './contract.js';
import { ARENA_ADDRESS } from './host-interface.js';
import { groupExtent, type Launch, mapAxes, workItemAt } from './launch.js';
import { DEBUGGER_STACK, GroupRecord, QueueRecord, WaveRecord } from './records.js';
import { localOffset, privateOffsets, resolveGeneric, scratchOffset } from './wave-memory.js';

/** The device as it is now, or as it was. */
export interface WaveScene {
  readonly arena: Arena;
  readonly memory: GlobalMemory;
  readonly staleRegisters?: { has(wave: Wave, bank: RegisterBank, index: number): boolean };
  setPlan(wave: WaveView, plan: StepPlan | undefined): void;
  /** Lets `action` write to these arena offsets, or throws. */
  changing(places: readonly AddressRange[], action: () => void): void;
}

/** The main thread's window on a wave's record. */
export class WaveView implements Wave {
  readonly dispatch: Dispatch;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  readonly size: WaveSize;
  readonly usedLanes: number;
  readonly registerCounts: Wave['registerCounts'];
  /** The work-group's slot. */
  readonly group: number;

  private readonly at: number;
  private readonly queue: number;
  private readonly extent: Vector3;

  constructor(
    private readonly stage: { readonly scene: WaveScene },
    private readonly launch: Launch,
    readonly record: number,
    readonly id: number,
  ) {
    this.at = record >> 2;
    this.group = this.words[this.at + WaveRecord.group];
    this.queue = this.words[(this.group >> 2) + GroupRecord.queue];
    this.dispatch = launch.dispatch;
    this.groupId = mapAxes((axis) => this.words[(this.group >> 2) + GroupRecord.id + axis] >>> 0);
    this.indexInGroup = this.words[this.at + WaveRecord.indexInGroup];
    this.size = launch.waveSize;
    this.registerCounts = launch.registerCounts;
    this.extent = groupExtent(this.dispatch, this.groupId);
    const workItems = this.extent[0] * this.extent[1] * this.extent[2];
    this.usedLanes = Math.min(this.size, workItems - this.indexInGroup * this.size);
  }

  private get arena(): Arena {
    return this.stage.scene.arena;
  }

  private get words(): Int32Array {
    return this.stage.scene.arena.words;
  }

  get alive(): boolean {
    const { words } = this;
    return (
      words[this.queue + QueueRecord.dispatchId] === this.dispatch.id && words[this.at + WaveRecord.id] === this.id
    );
  }

  get atBarrier(): boolean {
    const generation = this.words[this.at + WaveRecord.waitsOn];
    return generation !== 0 && this.words[generation] === this.words[this.at + WaveRecord.arrivedIn];
  }

  get pc(): number {
    return this.arena.readLong(this.record + WaveField.pc);
  }

  set pc(address: number) {
    this.change(this.record + WaveField.pc, 8, () => this.arena.writeLong(this.record + WaveField.pc, address));
  }

  get exec(): bigint {
    return this.laneMaskAt(this.record + Scalar.execLo * 4);
  }

  get held(): boolean {
    return this.alive && this.words[this.at + WaveRecord.held] !== 0;
  }

  set held(held: boolean) {
    if (!this.alive) return;
    Atomics.store(this.words, this.at + WaveRecord.held, held ? 1 : 0);
    if (!held) this.arena.wakeDevice();
  }

  get depth(): number {
    return this.words[this.at + (WaveField.depth >> 2)];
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
    return this.words[this.at + (WaveField.vectors >> 2) + index * this.size + lane] >>> 0;
  }

  setVector(index: number, lane: number, value: number): void {
    const offset = this.record + WaveField.vectors + (index * this.size + lane) * 4;
    this.change(offset, 4, () => this.arena.data.setInt32(offset, value, true));
  }

  isStale(bank: RegisterBank, index: number): boolean {
    return this.stage.scene.staleRegisters?.has(this, bank, index) ?? false;
  }

  read(space: AddressSpace, address: number, length: number, lane: number): Uint8Array | undefined {
    const place = resolveGeneric(space, address);
    if (place.space === 'global') return this.stage.scene.memory.read(place.address, length);
    if (place.space !== 'private_lane') return this.contiguous(place.space, place.address, length)?.slice();
    const offsets = privateOffsets(this.words, this.record, lane, place.address, length);
    if (!offsets) return undefined;
    const bytes = new Uint8Array(length);
    for (let index = 0; index < length; index++) bytes[index] = this.arena.bytes[offsets[index]];
    return bytes;
  }

  write(space: AddressSpace, address: number, bytes: Uint8Array, lane: number): boolean {
    const place = resolveGeneric(space, address);
    if (place.space === 'global') return this.stage.scene.memory.write(place.address, bytes);
    if (place.space !== 'private_lane') {
      const view = this.contiguous(place.space, place.address, bytes.length);
      if (view) this.change(view.byteOffset, view.length, () => view.set(bytes));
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
      const call = this.callRecord(index);
      return {
        returnAddress: ARENA_ADDRESS + data.getUint32(call + CallField.returnAddress, true),
        stackPointer: data.getUint32(call + CallField.stackPointer, true),
        framePointer: data.getUint32(call + CallField.framePointer, true),
        firstArgument: data.getBigUint64(call + CallField.firstArgument, true),
        exec: this.laneMaskAt(call + CallField.exec),
      };
    });
  }

  switchedOffAt(lane: number): { readonly pc: number; readonly depth: number } | undefined {
    const on = this.laneMaskAt(this.record + WaveField.logicalExec);
    if (lane >= this.usedLanes || (on >> BigInt(lane)) & 1n) return undefined;
    const field = (offset: number): number => this.words[offset >> 2];
    for (let at = 0; at < field(this.record + WaveField.switchedOffBytes); at += SWITCHED_OFF_RECORD_BYTES) {
      const note = this.record + WaveField.switchedOff + at;
      if (((this.laneMaskAt(note + SwitchedOffField.lanes) >> BigInt(lane)) & 1n) === 0n) continue;
      return {
        pc: ARENA_ADDRESS + (field(note + SwitchedOffField.pc) >>> 0),
        depth: field(note + SwitchedOffField.depth),
      };
    }
    return undefined;
  }

  step(plan: StepPlan | undefined): void {
    if (this.alive) this.stage.scene.setPlan(this, plan);
  }

  enterFunction(entry: number): () => void {
    const { bytes, data } = this.arena;
    const saveAll = (): void => this.change(this.record, this.launch.waveBytes, () => {});
    this.arena.recorder?.setInCall(true);
    saveAll();
    const saved = bytes.slice(this.record, this.record + this.launch.privateOffset);
    const call = this.callRecord(this.depth);
    data.setUint32(call + CallField.returnAddress, this.pc - ARENA_ADDRESS, true);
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

  private change(offset: number, length: number, action: () => void): void {
    this.stage.scene.changing([{ start: offset, end: offset + length }], action);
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

  private callRecord(index: number): number {
    return (
      this.record + this.launch.callStackOffset + Math.min(index, this.launch.callCapacity - 1) * CALL_RECORD_BYTES
    );
  }

  private laneMaskAt(offset: number): bigint {
    return BigInt.asUintN(this.size, this.arena.longs[offset >> 3]);
  }

  private contiguous(space: 'local' | 'private_wave', address: number, length: number): Uint8Array | undefined {
    const offset = (space === 'local' ? localOffset : scratchOffset)(this.words, this.record, address, length);
    return offset === undefined ? undefined : this.arena.bytes.subarray(offset, offset + length);
  }
}
