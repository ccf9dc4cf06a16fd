import type { KernelDescriptor } from '../binary/kernel-descriptor.js';
import type { GroupRef, WaveRef } from '../common/addresses.js';
import type { WaveSize } from '../isa/targets.js';
import type { Dispatch, Vector3, Wave } from './model.js';

/** What the compiler itself assumes for recursion and indirect calls, before code object version 5. */
export const DYNAMIC_STACK_BYTES = 16384;

/** Everything about a dispatch that never changes, worked out from its queue's record. */
export interface Launch {
  readonly dispatch: Dispatch;
  readonly descriptor: KernelDescriptor;
  readonly waveSize: WaveSize;
  readonly groupCounts: Vector3;
  readonly wavesPerGroup: number;
  readonly registerCounts: Wave['registerCounts'];
  /** These lead from a slot's start to its first wave, and from one wave to the next. */
  readonly firstWaveOffset: number;
  readonly waveBytes: number;
  readonly slotBytes: number;
  /** The offsets lead from a wave's record to its shadow call stack and to its scratch. */
  readonly callStackOffset: number;
  readonly callCapacity: number;
  readonly privateOffset: number;
}

export function mapAxes(value: (axis: number) => number): Vector3 {
  return [value(0), value(1), value(2)];
}

export function waveIn(slot: GroupRef, { firstWaveOffset, waveBytes }: Launch, index: number): WaveRef {
  return (slot + firstWaveOffset + index * waveBytes) as WaveRef;
}

/** The size of one work-group, which is cut short at the grid's edge. */
export function groupExtent(dispatch: Dispatch, groupId: Vector3): Vector3 {
  const { groupSize, gridSize } = dispatch;
  return mapAxes((axis) => Math.min(groupSize[axis], gridSize[axis] - groupId[axis] * groupSize[axis]));
}

export function workItemAt(extent: Vector3, index: number): Vector3 {
  return [index % extent[0], Math.floor(index / extent[0]) % extent[1], Math.floor(index / (extent[0] * extent[1]))];
}
