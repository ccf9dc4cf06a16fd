import type { AddressSpace } from '../../common/address-space.js';
import { alignUp } from '../../common/ranges.js';
import type { CallRecord, Dispatch, Fault, GlobalMemory, RegisterBank, Vector3, Wave } from '../../gpu/contract.js';
import { groupExtent, resolveGeneric, workItemAt } from '../../gpu/contract.js';
import { FIRST_ACCUMULATOR, Scalar } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import type { CoreReader } from './container.js';
import { errors } from './errors.js';
import { type GroupEntry, SAVED_SCALARS, type WaveEntry } from './format.js';

/** A wave in a core. */
export class SavedWave implements Wave {
  readonly alive = true;
  readonly id: number;
  readonly groupId: Vector3;
  readonly indexInGroup: number;
  readonly size: WaveSize;
  readonly usedLanes: number;
  readonly registerCounts: Wave['registerCounts'];
  readonly atBarrier: boolean;
  readonly depth: number;
  readonly fault?: Fault;
  readonly chosenLane?: number;
  held = false;
  private registers?: Uint32Array;

  constructor(
    private readonly reader: CoreReader,
    private readonly memory: GlobalMemory,
    readonly dispatch: Dispatch,
    private readonly group: GroupEntry,
    private readonly entry: WaveEntry,
  ) {
    const { fault } = entry;
    this.id = entry.id;
    this.groupId = group.id;
    this.indexInGroup = entry.indexInGroup;
    this.size = entry.size;
    this.usedLanes = entry.usedLanes;
    this.registerCounts = entry.registerCounts;
    this.atBarrier = entry.atBarrier;
    this.depth = entry.depth;
    this.chosenLane = entry.lane;
    this.fault = fault?.kind === 'memory' ? { ...fault, address: BigInt(fault.address) } : fault;
  }

  get pc(): number {
    return this.entry.pc;
  }

  set pc(_: number) {
    throw errors.readOnly();
  }

  get exec(): bigint {
    return BigInt.asUintN(this.size, BigInt(this.scalar(Scalar.execLo)) | (BigInt(this.scalar(Scalar.execHi)) << 32n));
  }

  workItemId(lane: number): Vector3 {
    return workItemAt(groupExtent(this.dispatch, this.groupId), this.indexInGroup * this.size + lane);
  }

  scalar(index: number): number {
    const position = SAVED_SCALARS.indexOf(index);
    return position < 0 ? 0 : this.word(position);
  }

  /** Registers that the kernel did not ask for read as zero. */
  vector(index: number, lane: number): number {
    const row = this.rowOf(index);
    return row < 0 ? 0 : this.word(SAVED_SCALARS.length + row * this.size + lane);
  }

  isStale(bank: RegisterBank, index: number): boolean {
    const place = bank === 'scalar' ? SAVED_SCALARS.indexOf(index) : this.rowOf(index);
    return this.entry.stale?.[bank].includes(place) ?? false;
  }

  read(space: AddressSpace, address: number, length: number, lane: number): Uint8Array | undefined {
    const place = resolveGeneric(space, address);
    if (place.space === 'global') return this.memory.read(place.address, length);
    if (place.space === 'private_lane') return this.readPrivate(place.address, length, lane);
    return this.reader.read(place.space === 'local' ? this.group.local : this.entry.scratch, place.address, length);
  }

  calls(): CallRecord[] {
    return this.entry.calls.map((call) => ({
      ...call,
      firstArgument: BigInt(call.firstArgument),
      exec: BigInt(call.exec),
    }));
  }

  switchedOffAt(lane: number): { readonly pc: number; readonly depth: number } | undefined {
    return this.entry.switchedOff.find(({ lanes }) => (BigInt(lanes) >> BigInt(lane)) & 1n);
  }

  setScalar(): never {
    throw errors.readOnly();
  }

  setVector(): never {
    throw errors.readOnly();
  }

  write(): never {
    throw errors.readOnly();
  }

  enterFunction(): never {
    throw errors.cannotRun();
  }

  jump(): never {
    throw errors.cannotRun();
  }

  inOneChange(): never {
    throw errors.readOnly();
  }

  step(): void {}

  private rowOf(index: number): number {
    const { vector, accumulator } = this.registerCounts;
    if (index < FIRST_ACCUMULATOR) return index < vector ? index : -1;
    return index - FIRST_ACCUMULATOR < accumulator ? vector + index - FIRST_ACCUMULATOR : -1;
  }

  private word(position: number): number {
    this.registers ??= new Uint32Array(this.reader.whole(this.entry.registers).buffer);
    return this.registers[position];
  }

  private readPrivate(address: number, length: number, lane: number): Uint8Array | undefined {
    const { size } = this;
    const skipped = address % 4;
    const words = this.reader.read(this.entry.scratch, (address - skipped) * size, alignUp(skipped + length, 4) * size);
    if (!words || address < 0) return undefined;
    return Uint8Array.from({ length }, (_, index) => {
      const at = skipped + index;
      return words[(at & ~3) * size + lane * 4 + (at & 3)];
    });
  }
}
