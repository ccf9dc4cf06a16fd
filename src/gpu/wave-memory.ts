/** How a wave's address spaces map onto the arena. */

import { type AddressSpace, LOCAL_APERTURE, PRIVATE_APERTURE } from '../common/address-space.js';
import { type ArenaOffset, asOffset, type WaveRef } from '../common/addresses.js';
import { WaveField } from '../jit/layout.js';
import { WaveRecord } from './records.js';

export interface SpacedAddress {
  readonly space: Exclude<AddressSpace, 'generic'>;
  readonly address: number;
}

export function resolveGeneric(space: AddressSpace, address: number): SpacedAddress {
  if (space !== 'generic') return { space, address };
  const high = Math.floor(address / 2 ** 32);
  if (high === LOCAL_APERTURE) return { space: 'local', address: address % 2 ** 32 };
  if (high === PRIVATE_APERTURE) return { space: 'private_lane', address: address % 2 ** 32 };
  return { space: 'global', address };
}

/** The arena offset of a range of the work-group's LDS. */
export function localOffset(
  words: Int32Array,
  wave: WaveRef,
  address: number,
  length: number,
): ArenaOffset | undefined {
  const inside = address >= 0 && address + length <= words[(wave + WaveField.localBytes) >> 2];
  return inside ? asOffset(words[(wave + WaveField.localBase) >> 2] + address) : undefined;
}

/** The arena offset of each byte of a range of a lane's private memory. Lanes are interleaved word by word. */
export function privateOffsets(
  words: Int32Array,
  wave: WaveRef,
  lane: number,
  address: number,
  length: number,
): ArenaOffset[] | undefined {
  if (address < 0 || address + length > words[(wave + WaveField.privateBytes) >> 2]) return undefined;
  const first = words[(wave + WaveField.privateBase) >> 2] + lane * 4;
  const size = words[(wave >> 2) + WaveRecord.size];
  const offsets: ArenaOffset[] = [];
  for (let at = address; at < address + length; at++) offsets.push(asOffset(first + (at & ~3) * size + (at & 3)));
  return offsets;
}

/** The arena offset of a range of the store behind all lanes' private memory. */
export function scratchOffset(
  words: Int32Array,
  wave: WaveRef,
  address: number,
  length: number,
): ArenaOffset | undefined {
  const bytes = words[(wave + WaveField.privateBytes) >> 2] * words[(wave >> 2) + WaveRecord.size];
  return address >= 0 && address + length <= bytes
    ? asOffset(words[(wave + WaveField.privateBase) >> 2] + address)
    : undefined;
}
