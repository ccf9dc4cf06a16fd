/** Where allocations lie, in the device as it is, as it was, or in a core. */

import {
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  GRANULE_BYTES,
  isNear,
  type OffsetRange,
  offsetRange,
  rangeAt,
  toOffset,
} from '../common/addresses.js';
import { alignUp } from '../common/ranges.js';
import { LIMITS, PAGE_BYTES, type Table } from '../jit/layout.js';
import type { Allocation, GlobalMemory } from './model.js';

export function mappedBytes(size: number): number {
  return alignUp(Math.max(size, 1), PAGE_BYTES);
}

export function pagesOf({ address, size }: Allocation): OffsetRange {
  return rangeAt(toOffset(address), mappedBytes(size));
}

/** Returns the byte of a table that stands for an offset. */
export function entryOf(table: Table, offset: ArenaOffset): ArenaOffset {
  const { start, shift } = isNear(offset) ? table.near : table.far;
  return asOffset(start + Math.floor(offset / (1 << shift)));
}

/** Returns where the entries of an allocation's pages lie in a table. */
export function entriesOf(table: Table, { start, end }: OffsetRange): OffsetRange {
  return offsetRange(
    entryOf(table, start),
    entryOf(table, isNear(start) ? end : asOffset(alignUp(end, GRANULE_BYTES))),
  );
}

export function limitsOf(pages: OffsetRange): OffsetRange {
  return entriesOf(LIMITS, pages);
}

/** The distance counts from the allocation's pages, since an overrun crosses the rest of the last one before it faults. */
function distance(allocation: Allocation, address: DeviceAddress): number {
  return Math.max(allocation.address - address, address - (allocation.address + mappedBytes(allocation.size) - 1), 0);
}

export function surroundingsOf(
  live: Iterable<Allocation>,
  freed: readonly Allocation[],
  address: DeviceAddress,
): ReturnType<GlobalMemory['surroundings']> {
  let nearest: Allocation | undefined;
  for (const allocation of live) {
    // A stray pointer seldom comes from code or a queue, unless it has only just left a variable there.
    const hasJustLeft = address >= allocation.address && distance(allocation, address) <= 2 * PAGE_BYTES;
    if (allocation.kind === 'system' || (allocation.kind === 'code' && !hasJustLeft)) continue;
    if (!nearest || distance(allocation, address) < distance(nearest, address)) nearest = allocation;
  }
  return { nearest, freed: freed.findLast((old) => address >= old.address && address < old.address + old.size) };
}
