/** Where blocks, waves and lanes lie in a dispatch. */
import type { Dispatch, LaneGroup, State, Triple, Wave } from '../protocol.js';

export function volume([x, y, z]: readonly number[]): number {
  return x * y * z;
}

export function blockCounts({ grid, block }: Dispatch): number[] {
  return grid.map((size, axis) => Math.ceil(size / block[axis]));
}

export function flatIndex([x, y, z]: Triple, [width, height]: readonly number[]): number {
  return x + width * (y + height * z);
}

export function indexAt(flat: number, [width, height]: readonly number[]): Triple {
  return [flat % width, Math.floor(flat / width) % height, Math.floor(flat / (width * height))];
}

/** A block at the grid's edge may be cut short. */
export function threadIndex({ grid, block }: Dispatch, wave: Wave, lane: number): Triple {
  const extent = block.map((size, axis) => Math.min(size, grid[axis] - wave.block[axis] * size));
  return indexAt(wave.index * wave.size + lane, extent);
}

export function lanesOf({ lanes }: LaneGroup): number[] {
  return [...BigInt(`0x${lanes}`).toString(2)].reverse().flatMap((bit, lane) => (bit === '1' ? [lane] : []));
}

export function groupOf(wave: Wave, lane: number): LaneGroup | undefined {
  return wave.groups.find(({ lanes }) => (BigInt(`0x${lanes}`) >> BigInt(lane)) & 1n);
}

export function focusedWave({ waves, focus }: State): Wave | undefined {
  return waves.find(({ thread }) => thread === focus?.thread);
}

export function dispatchOf({ dispatches }: State, wave: Wave | undefined): Dispatch | undefined {
  return dispatches.findLast(({ id }) => id === wave?.dispatch);
}
