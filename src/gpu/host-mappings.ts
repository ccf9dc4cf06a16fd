import type { DeviceAddress } from '../common/addresses.js';
import { withoutAlias } from '../common/addresses.js';
import { readProcess, writeProcess } from '../common/libc.js';
import type { AddressRange } from '../common/ranges.js';
import { PAGE_BYTES } from '../jit/layout.js';

/** Memory of the program that lies outside the arena, and that the device may reach. */
export interface HostMapping extends AddressRange {
  readonly pid: number;
}

/** Hardware maps whole pages, and copy kernels count on it. */
function mappingOf(mappings: readonly HostMapping[], page: number): HostMapping | undefined {
  return mappings.find(({ start, end }) => start < (page + 1) * PAGE_BYTES && end > page * PAGE_BYTES);
}

function ownerOf(mappings: readonly HostMapping[], start: number, length: number): number | undefined {
  let mapping: HostMapping | undefined;
  for (let page = Math.floor(start / PAGE_BYTES); page * PAGE_BYTES < start + Math.max(length, 1); ) {
    mapping = mappingOf(mappings, page);
    if (!mapping) return undefined;
    page = Math.ceil(mapping.end / PAGE_BYTES);
  }
  return mapping?.pid;
}

export function isMapped(mappings: readonly HostMapping[], address: DeviceAddress, length: number): boolean {
  return ownerOf(mappings, withoutAlias(address), length) !== undefined;
}

export function readMapped(
  mappings: readonly HostMapping[],
  address: DeviceAddress,
  length: number,
): Uint8Array | undefined {
  const pid = ownerOf(mappings, withoutAlias(address), length);
  if (pid === undefined) return undefined;
  const bytes = new Uint8Array(length);
  return readProcess(pid, withoutAlias(address), bytes) ? bytes : undefined;
}

export function writeMapped(mappings: readonly HostMapping[], address: DeviceAddress, bytes: Uint8Array): boolean {
  const pid = ownerOf(mappings, withoutAlias(address), bytes.length);
  return pid !== undefined && writeProcess(pid, withoutAlias(address), bytes);
}
