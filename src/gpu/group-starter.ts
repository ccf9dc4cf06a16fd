import type { UserRegister } from '../binary/kernel-descriptor.js';
import { type ArenaOffset, type GroupRef, plus, type WaveRef, type WordIndex } from '../common/addresses.js';
import { alignUp } from '../common/ranges.js';
import { KEEPS_FLAGS } from '../isa/exceptions.js';
import { COMPUTE_UNIT } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { SCRATCH_DESCRIPTOR } from '../isa/semantics/buffer-descriptor.js';
import type { Target } from '../isa/targets.js';
import { WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import { groupExtent, type Launch, waveIn, workItemAt } from './launch.js';
import type { Vector3 } from './model.js';
import {
  COMPUTE_UNITS,
  Control,
  GROUP_RECORD_BYTES,
  GroupRecord,
  INTERNAL_IDS,
  QueueRecord,
  WaveRecord,
} from './records.js';
import { TEMPLATE_ROWS, TemplateField, type WaveTemplate } from './wave-template.js';

function wordsOf(value: number): number[] {
  return [value % 2 ** 32, Math.floor(value / 2 ** 32)];
}

function volume([x, y, z]: Vector3): number {
  return x * y * z;
}

/** Puts a dispatch's work-groups into slots, with the registers that the kernel descriptor asks for. */
export class GroupStarter {
  readonly hasPartialGroups: boolean;
  private readonly idRowCount: number;
  private readonly fullGroupKey: string;
  /** The slot that was set up last, if its waves are plain copies of the template. */
  private newest: GroupRef | undefined;

  constructor(
    private readonly arena: Arena,
    private readonly template: WaveTemplate,
    private readonly target: Target,
    private readonly record: WordIndex,
    private readonly launch: Launch,
  ) {
    const { gridSize, groupSize } = launch.dispatch;
    this.idRowCount = target.packsWorkItemIds ? 1 : Math.min(launch.descriptor.workItemDimensions, 3);
    this.hasPartialGroups = gridSize.some((size, axis) => size % groupSize[axis] !== 0);
    this.fullGroupKey = this.keyOfRows(groupSize);
  }

  /** The part that other workers have to wait for. */
  assign(slot: GroupRef, x: number, y: number, z: number): void {
    this.writeGroup(slot, x, y, z);
    const { words } = this.arena;
    words[(slot >> 2) + GroupRecord.pendingWaveId] = this.takeWaveIds(words[(slot >> 2) + GroupRecord.waveCount]);
    words[(slot >> 2) + GroupRecord.followers] = 0;
  }

  /** The grid must have no partial groups. */
  addFollowers(slot: GroupRef, count: number): void {
    const { words } = this.arena;
    const { wavesPerGroup } = this.launch;
    words[(slot >> 2) + GroupRecord.followers] = count;
    words[(slot >> 2) + GroupRecord.lastFollowerWaveId] =
      this.takeWaveIds(count * wavesPerGroup) + (count - 1) * wavesPerGroup;
  }

  /** Puts the next follower of the group in slot `from` into slot `to`, which may be the same. The others go with it. */
  assignFollower(from: GroupRef, to: GroupRef): void {
    const { words } = this.arena;
    const [leader, group] = [from >> 2, to >> 2];
    const followers = words[leader + GroupRecord.followers] - 1;
    const lastId = words[leader + GroupRecord.lastFollowerWaveId];
    const id = leader + GroupRecord.id;
    this.writeGroup(to, words[id] + 1, words[id + 1], words[id + 2]);
    words[leader + GroupRecord.followers] = 0;
    words[group + GroupRecord.followers] = followers;
    words[group + GroupRecord.lastFollowerWaveId] = lastId;
    words[group + GroupRecord.pendingWaveId] = lastId - followers * this.launch.wavesPerGroup;
  }

  /** Starts a group again, as a recording says that it started. */
  restart(slot: GroupRef, [x, y, z]: Vector3, firstWaveId: number): void {
    this.writeGroup(slot, x, y, z);
    this.arena.words[(slot >> 2) + GroupRecord.pendingWaveId] = firstWaveId;
    this.setUpWaves(slot);
  }

  /** Does nothing if the group's waves are there already. */
  setUpWaves(slot: GroupRef): void {
    const { arena, launch, template } = this;
    const { words } = arena;
    const group = slot >> 2;
    this.newest = undefined;
    if (words[group + GroupRecord.pendingWaveId] === 0) return;
    arena.recorder?.groupStarting(slot, launch);
    const extent = this.extentOf(slot);
    const rowsKey = this.hasPartialGroups ? this.keyOfRows(extent) : this.fullGroupKey;
    if (template.rowsKey !== rowsKey) this.writeWorkItemIds(extent);
    if (template.recordOwner !== this) this.writeDispatchFields();
    template.rowsKey = rowsKey;
    template.recordOwner = this;
    this.writeGroupFields(slot);

    const count = words[group + GroupRecord.waveCount];
    const first = waveIn(slot, launch, 0);
    template.copyWaves(template.offset, slot, first, launch.waveBytes);
    words[group + GroupRecord.pendingWaveId] = 0;
    const lanesInLast = volume(extent) & (launch.waveSize - 1);
    if (lanesInLast !== 0) this.switchOn(waveIn(slot, launch, count - 1), lanesInLast);
    if (launch.descriptor.wantsGroupInfo) this.writeGroupInfo(first, count);
    else if (lanesInLast === 0) this.newest = slot;
  }

  /** Returns the template, if it holds the group in a slot so that generated code can make its followers. */
  templateOf(slot: GroupRef): ArenaOffset | undefined {
    return slot === this.newest && this.template.recordOwner === this ? this.template.offset : undefined;
  }

  private writeGroup(slot: GroupRef, x: number, y: number, z: number): void {
    const { words } = this.arena;
    const { waveSize, wavesPerGroup } = this.launch;
    const group = slot >> 2;
    this.arena.recorder?.saveBlocks(slot, GROUP_RECORD_BYTES);
    words[group + GroupRecord.queue] = this.record;
    words[group + GroupRecord.id] = x;
    words[group + GroupRecord.id + 1] = y;
    words[group + GroupRecord.id + 2] = z;
    const waveCount = this.hasPartialGroups ? Math.ceil(volume(this.extentOf(slot)) / waveSize) : wavesPerGroup;
    words[group + GroupRecord.waveCount] = waveCount;
    words[group + GroupRecord.liveWaves] = waveCount;
    words[group + GroupRecord.barrierArrived] = 0;
    words[group + GroupRecord.barrierGeneration] = 0;
    words[group + GroupRecord.spentInRound] = 0;
    words[group + GroupRecord.spentBeforeFollower] = 0;
  }

  /** Returns the first. When the count wraps round, no wave may get the id 0. */
  private takeWaveIds(count: number): number {
    const { words } = this.arena;
    if (this.launch.dispatch.id > INTERNAL_IDS)
      return INTERNAL_IDS + Atomics.add(words, Control.internalWaves, count) + 1;
    const before = Atomics.add(words, Control.wavesStarted, count);
    return before < 0 && before + count >= 0 ? this.takeWaveIds(count) : before + 1;
  }

  private extentOf(slot: GroupRef): Vector3 {
    const { dispatch } = this.launch;
    if (!this.hasPartialGroups) return dispatch.groupSize;
    return groupExtent(dispatch, this.arena.records.groupId(slot));
  }

  private keyOfRows(extent: Vector3): string {
    return [...extent, this.launch.waveSize, this.idRowCount].join();
  }

  /** What is not set here is zero, such as the wave's offset into scratch: each wave has scratch of its own. */
  private writeDispatchFields(): void {
    const { arena, launch, template } = this;
    const { words } = arena;
    const at = template.offset >> 2;
    words.fill(0, at, at + (TEMPLATE_ROWS >> 2));
    words.set(this.readUserRegisters(), at);
    words[at + Scalar.mode] = launch.descriptor.mode | (words[this.record + QueueRecord.keepsFlags] ? KEEPS_FLAGS : 0);
    arena.writeLong(plus(template.offset, WaveField.pc), launch.dispatch.entryAddress);
    words[at + (WaveField.stopDepth >> 2)] = -1;
    words[at + (WaveField.callCapacity >> 2)] = launch.callCapacity;
    words[at + (WaveField.localBytes >> 2)] = alignUp(launch.dispatch.localBytes + launch.descriptor.spareBytes, 16);
    words[at + (WaveField.privateBytes >> 2)] = alignUp(launch.dispatch.privateBytes, 4);
    words[at + WaveRecord.size] = launch.waveSize;
    words[at + WaveRecord.arrivedIn] = -1;
    this.switchOn(template.offset, launch.waveSize);
    words[at + (TemplateField.rowBytes >> 2)] = this.idRowCount * launch.waveSize * 4;
    const { wantsGroupId, userRegisterCount } = launch.descriptor;
    const groupIds = [
      wantsGroupId[0] ? userRegisterCount * 4 : TemplateField.unused,
      this.target.hasArchitectedGroupIds ? (Scalar.ttmp0 + 9) * 4 : TemplateField.unused,
    ];
    words.set(groupIds, at + (TemplateField.groupIds >> 2));
  }

  private writeGroupFields(slot: GroupRef): void {
    const { words } = this.arena;
    const { descriptor, firstWaveOffset, callStackOffset, privateOffset, wavesPerGroup } = this.launch;
    const at = this.template.offset >> 2;
    const id = (slot >> 2) + GroupRecord.id;
    const firstWaveId = words[(slot >> 2) + GroupRecord.pendingWaveId];
    words[at + (WaveField.callStack >> 2)] = slot + firstWaveOffset + callStackOffset;
    words[at + (WaveField.privateBase >> 2)] = slot + firstWaveOffset + privateOffset;
    words[at + (WaveField.localBase >> 2)] = slot + GROUP_RECORD_BYTES;
    words[at + WaveRecord.id] = firstWaveId;
    words[at + WaveRecord.group] = slot;
    words[at + COMPUTE_UNIT] = ((firstWaveId - 1) / wavesPerGroup) & (COMPUTE_UNITS - 1);

    let next = at + descriptor.userRegisterCount;
    for (let axis = 0; axis < 3; axis++) if (descriptor.wantsGroupId[axis]) words[next++] = words[id + axis];
    if (this.target.hasArchitectedGroupIds) {
      words[at + Scalar.ttmp0 + 7] = words[id + 1] | (words[id + 2] << 16);
      words[at + Scalar.ttmp0 + 9] = words[id];
    }
  }

  private writeGroupInfo(firstWave: WaveRef, count: number): void {
    const { descriptor, waveBytes } = this.launch;
    const register = descriptor.userRegisterCount + descriptor.wantsGroupId.filter(Boolean).length;
    for (let index = 0; index < count; index++) {
      this.arena.words[((firstWave + index * waveBytes) >> 2) + register] =
        (index === 0 ? 1 << 31 : 0) | (index << 20) | count;
    }
  }

  private switchOn(wave: ArenaOffset, lanes: number): void {
    const { words } = this.arena;
    for (const mask of [(wave >> 2) + Scalar.execLo, (wave + WaveField.logicalExec) >> 2]) {
      words[mask] = lanes >= 32 ? -1 : (1 << lanes) - 1;
      words[mask + 1] = lanes <= 32 ? 0 : -1 >>> (64 - lanes);
    }
  }

  private writeWorkItemIds(extent: Vector3): void {
    const { waveSize } = this.launch;
    const count = volume(extent);
    const rows = new Int32Array(alignUp(count, waveSize) * this.idRowCount);
    for (let item = 0; item < count; item++) {
      const id = workItemAt(extent, item);
      const at = (item - (item % waveSize)) * this.idRowCount + (item % waveSize);
      if (this.target.packsWorkItemIds) rows[at] = id[0] | (id[1] << 10) | (id[2] << 20);
      else for (let row = 0; row < this.idRowCount; row++) rows[at + row * waveSize] = id[row];
    }
    this.arena.words.set(rows, (this.template.offset + TEMPLATE_ROWS) >> 2);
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
      return offset === undefined ? 0 : arena.wordAt(offset);
    });
    return Int32Array.from([...descriptor.userRegisters.flatMap((name) => values[name]), ...preloaded]);
  }
}
