import type { Dispatch, Vector3 } from '../gpu/contract.js';
import { errors } from './errors.js';
import type { ThreadList } from './thread-list.js';
import type { Focus, WaveThread } from './threads.js';

/** Finds the lane that runs a work-item, in the dispatch in focus or else in any. */
export function findWorkItem(
  threads: ThreadList,
  { inferior, thread: focused }: Focus,
  block: Vector3,
  item: Vector3,
): { thread: WaveThread; lane: number } {
  if (!inferior.live && !inferior.device) throw errors.notRunning();
  const all = threads.residentWaves(inferior);
  const own = all.filter(({ wave }) => focused?.kind === 'wave' && wave.dispatch.id === focused.wave.dispatch.id);
  const waves = own.length > 0 ? own : all;
  for (const thread of waves.filter(({ wave }) => same(wave.groupId, block))) {
    for (let lane = 0; lane < thread.wave.usedLanes; lane++) {
      if (same(thread.wave.workItemId(lane), item)) return { thread, lane };
    }
  }
  const name = `thread (${item}) of block (${block})`;
  const dispatch = waves[0]?.wave.dispatch;
  if (!dispatch || holds(dispatch, block, item)) throw errors.noWorkItem(name);
  const blocks = dispatch.gridSize.map((size, axis) => Math.ceil(size / dispatch.groupSize[axis]));
  throw errors.outsideLaunch(name, `(${blocks}) blocks of (${dispatch.groupSize}) threads`);
}

function holds({ gridSize, groupSize }: Dispatch, block: Vector3, item: Vector3): boolean {
  return item.every((id, axis) => id < groupSize[axis] && block[axis] * groupSize[axis] + id < gridSize[axis]);
}

function same(a: Vector3, b: Vector3): boolean {
  return a.every((value, axis) => value === b[axis]);
}
