import type { Wave } from '../gpu/contract.js';

export type LaneState = 'active' | 'inactive' | 'unused';

export function laneBit(lane: number): bigint {
  return 1n << BigInt(lane);
}

export function usedLanes(wave: Wave): bigint {
  return laneBit(wave.usedLanes) - 1n;
}

export function activeLanes(wave: Wave): bigint {
  return wave.exec & usedLanes(wave);
}

export function laneState(wave: Wave, lane: number): LaneState {
  if (lane >= wave.usedLanes) return 'unused';
  // Spill code switches every lane on for a moment.
  return wave.exec & laneBit(lane) && !wave.switchedOffAt(lane) ? 'active' : 'inactive';
}

export function lanesOf(mask: bigint): number[] {
  return [...mask.toString(2)].reverse().flatMap((bit, lane) => (bit === '1' ? [lane] : []));
}
