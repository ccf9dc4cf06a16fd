import type { UserRegister } from '../binary/kernel-descriptor.js';
import { alignUp } from '../common/ranges.js';
import { INDEX_MODE } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { SCRATCH_DESCRIPTOR } from '../isa/semantics/buffer-descriptor.js';
import type { Target } from '../isa/targets.js';
import { WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { Vector3 } from './contract.js';
import { groupExtent, type Launch, workItemAt } from './launch.js';
import { Control, GROUP_RECORD_BYTES, GroupRecord, StepState, WaveRecord } from './records.js';

function wordsOf(value: number): number[] {
  return [value % 2 ** 32, Math.floor(value / 2 ** 32)];
}

/** The first vector registers of every wave of a work-group with this extent, wave after wave. */
interface WorkItemIds {
  readonly count: number;
  readonly rows: Int32Array;
}

/** Puts a dispatch's work-groups into slots, with the registers that the kernel descriptor asks for. */
export class GroupStarter {
  private readonly userRegisters: Int32Array;
  private readonly idRowCount: number;
  private readonly fullGroup: WorkItemIds;
  private readonly hasPartialGroups: boolean;

  constructor(
    private readonly arena: Arena,
    private readonly target: Target,
    private readonly record: number,
    private readonly launch: Launch,
  ) {
    const { gridSize, groupSize } = launch.dispatch;
    this.userRegisters = this.readUserRegisters();
    this.idRowCount = target.packsWorkItemIds ? 1 : Math.min(launch.descriptor.workItemDimensions, 3);
    this.fullGroup = this.workItemIds(groupSize);
    this.hasPartialGroups = gridSize.some((size, axis) => size % groupSize[axis] !== 0);
  }

  start(slot: number, x: number, y: number, z: number): void {
    const { words } = this.arena;
    const { launch } = this;
    const ids = this.hasPartialGroups ? this.workItemIds(groupExtent(launch.dispatch, [x, y, z])) : this.fullGroup;
    const waveCount = Math.ceil(ids.count / launch.waveSize);
    const group = slot >> 2;
    words[group + GroupRecord.queue] = this.record;
    words[group + GroupRecord.id] = x;
    words[group + GroupRecord.id + 1] = y;
    words[group + GroupRecord.id + 2] = z;
    words[group + GroupRecord.waveCount] = waveCount;
    words[group + GroupRecord.liveWaves] = waveCount;
    words[group + GroupRecord.barrierArrived] = 0;
    words[group + GroupRecord.barrierGeneration] = 0;

    const firstId = Atomics.add(words, Control.wavesStarted, waveCount) + 1;
    for (let index = 0; index < waveCount; index++) {
      const wave = slot + launch.firstWaveOffset + index * launch.waveBytes;
      this.setRecord(wave, slot, index, firstId + index || 1);
      this.setScalars(wave >> 2, group, index);
      this.setLanes(wave >> 2, ids, index);
    }
  }

  private setRecord(wave: number, slot: number, index: number, id: number): void {
    const { words } = this.arena;
    const { launch } = this;
    const at = wave >> 2;
    this.arena.writeLong(wave + WaveField.pc, launch.dispatch.entryAddress);
    words[at + (WaveField.depth >> 2)] = 0;
    words[at + (WaveField.stopDepth >> 2)] = -1;
    words[at + (WaveField.callStack >> 2)] = wave + launch.callStackOffset;
    words[at + (WaveField.callCapacity >> 2)] = launch.callCapacity;
    words[at + (WaveField.localBase >> 2)] = slot + GROUP_RECORD_BYTES;
    words[at + (WaveField.localBytes >> 2)] = alignUp(launch.dispatch.localBytes, 16);
    words[at + (WaveField.privateBase >> 2)] = wave + launch.privateOffset;
    words[at + (WaveField.privateBytes >> 2)] = alignUp(launch.dispatch.privateBytes, 4);
    words[at + WaveRecord.id] = id;
    words[at + WaveRecord.group] = slot;
    words[at + WaveRecord.indexInGroup] = index;
    words[at + WaveRecord.size] = launch.waveSize;
    words[at + WaveRecord.held] = 0;
    words[at + WaveRecord.waitsOn] = 0;
    words[at + WaveRecord.arrivedIn] = -1;
    words[at + WaveRecord.stoppedAt] = 0;
    words[at + WaveRecord.stepState] = StepState.none;
    words[at + WaveRecord.sleeps] = 0;
  }

  private setScalars(at: number, group: number, index: number): void {
    const { words } = this.arena;
    const { descriptor } = this.launch;
    const { userRegisters } = this;
    for (let register = 0; register < userRegisters.length; register++) words[at + register] = userRegisters[register];

    let next = at + descriptor.userRegisterCount;
    for (let axis = 0; axis < 3; axis++) {
      if (descriptor.wantsGroupId[axis]) words[next++] = words[group + GroupRecord.id + axis];
    }
    if (descriptor.wantsGroupInfo) {
      words[next++] = (index === 0 ? 1 << 31 : 0) | (index << 20) | words[group + GroupRecord.waveCount];
    }
    // Each wave has scratch of its own, so its offset into scratch is zero.
    if (descriptor.wantsScratch) words[next] = 0;
    if (this.target.generation >= 12) {
      words[at + Scalar.ttmp0 + 7] = words[group + GroupRecord.id + 1] | (words[group + GroupRecord.id + 2] << 16);
      words[at + Scalar.ttmp0 + 8] = index << 25;
      words[at + Scalar.ttmp0 + 9] = words[group + GroupRecord.id];
    }
    words[at + Scalar.vccLo] = 0;
    words[at + Scalar.vccHi] = 0;
    words[at + Scalar.m0] = 0;
    words[at + Scalar.scc] = 0;
    words[at + Scalar.mode] = descriptor.mode;
    words[at + Scalar.trapStatus] = 0;
    words[at + INDEX_MODE] = 0;
  }

  private setLanes(at: number, ids: WorkItemIds, index: number): void {
    const { words } = this.arena;
    const { waveSize } = this.launch;
    const lanes = Math.min(waveSize, ids.count - index * waveSize);
    const low = lanes >= 32 ? -1 : (1 << lanes) - 1;
    const high = lanes <= 32 ? 0 : -1 >>> (64 - lanes);
    words[at + Scalar.execLo] = low;
    words[at + Scalar.execHi] = high;
    words[at + (WaveField.logicalExec >> 2)] = low;
    words[at + (WaveField.logicalExec >> 2) + 1] = high;

    const length = this.idRowCount * waveSize;
    const { rows } = ids;
    const from = index * length;
    const to = at + (WaveField.vectors >> 2);
    for (let word = 0; word < length; word++) words[to + word] = rows[from + word];
  }

  private workItemIds(extent: Vector3): WorkItemIds {
    const { waveSize } = this.launch;
    const count = extent[0] * extent[1] * extent[2];
    const rows = new Int32Array(alignUp(count, waveSize) * this.idRowCount);
    for (let item = 0; item < count; item++) {
      const id = workItemAt(extent, item);
      const at = (item - (item % waveSize)) * this.idRowCount + (item % waveSize);
      if (this.target.packsWorkItemIds) rows[at] = id[0] | (id[1] << 10) | (id[2] << 20);
      else for (let row = 0; row < this.idRowCount; row++) rows[at + row * waveSize] = id[row];
    }
    return { count, rows };
  }

  private readUserRegisters(): Int32Array {
    const { arena } = this;
    const { dispatch, descriptor } = this.launch;
    const values: Record<UserRegister, readonly number[]> = {
      scratchDescriptor: SCRATCH_DESCRIPTOR,
      packetAddress: wordsOf(dispatch.packetAddress),
      queueAddress: wordsOf(dispatch.queueAddress),
      kernargAddress: wordsOf(dispatch.kernargAddress),
      packetId: wordsOf(dispatch.packetId),
      flatScratch: [0, 0],
      privateBytes: [alignUp(dispatch.privateBytes, 4)],
    };
    const preloaded = Array.from({ length: descriptor.preload.count }, (_, index) => {
      const offset = arena.offsetOf(dispatch.kernargAddress + (descriptor.preload.first + index) * 4, 4);
      return offset === undefined ? 0 : arena.data.getInt32(offset, true);
    });
    return Int32Array.from([...descriptor.userRegisters.flatMap((name) => values[name]), ...preloaded]);
  }
}
