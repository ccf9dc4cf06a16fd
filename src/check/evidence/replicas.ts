/**
 * Triton gives every wave a replica of a tensor that is too small to be spread over them all. A replica's load races
 * with the first wave's store in any kernel that works in place, but its value is mostly never used. So the instrument
 * makes that value undefined, and the race is reported only once the value reaches a branch, an address or a tensor.
 */

import type { ObservedAccess } from '../contract.js';

/**
 * Tells whether one side of a race reads a replica of the element that the other side stores. All waves load such an
 * element, in the same lane, and only the first of them stores it. Which bits of a wave's index tell replicas apart
 * depends on the layout.
 */
export function readsReplica(sides: readonly ObservedAccess[]): boolean {
  const reader = sides.find(({ access }) => access.operation === 'read')?.actor;
  const writer = sides.find(({ access }) => access.operation !== 'read')?.actor;
  if (!reader || !writer || reader.dispatchId !== writer.dispatchId || `${reader.groupId}` !== `${writer.groupId}`)
    return false;
  return (reader.lane ?? 0) === (writer.lane ?? 0) && (writer.indexInGroup & ~reader.indexInGroup) === 0;
}
