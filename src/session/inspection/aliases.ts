/** The names that one place in memory has in each address space. */

import { ADDRESS_SPACES, type AddressSpace } from '../../common/address-space.js';
import type { LaneRef } from '../../source/frames/model.js';
import type { Address } from '../../source/values/model.js';
import { addressAt, addressBits, asInteger, isNull, nullOffset, resolved } from '../../source/values/pointers.js';

export interface Alias {
  readonly space: AddressSpace;
  /** Undefined if the space does not reach the place. */
  readonly address?: Address;
  /** How many bytes from there on lie side by side in both spaces. Undefined for null. */
  readonly span?: bigint;
}

/** The lanes' stacks are interleaved in pieces of this size. */
const PIECE = 4n;

export function aliasesOf(given: Address, { wave, lane }: LaneRef): Alias[] {
  if (isNull(given)) return ADDRESS_SPACES.map((space) => ({ space, address: addressAt(space, nullOffset(space)) }));
  const row = PIECE * BigInt(wave.size);
  const column = PIECE * BigInt(lane);
  const own = resolved(given);
  const within = own.offset % PIECE;
  const isLanes = own.space === 'private_wave' && (own.offset % row) - within === column;
  const plain = isLanes ? addressAt('private_lane', (own.offset / row) * PIECE + within) : own;

  const offsets = new Map([[plain.space, plain.offset]]);
  if (plain.space !== 'private_wave') offsets.set('generic', asInteger(plain));
  const interleaved = (plain.offset / PIECE) * row + column + within;
  if (plain.space === 'private_lane' && interleaved < nullOffset('private_wave'))
    offsets.set('private_wave', interleaved);

  const rest = (1n << BigInt(addressBits(own.space))) - 1n - own.offset;
  return ADDRESS_SPACES.map((space) => {
    const offset = offsets.get(space);
    if (offset === undefined) return { space, span: 0n };
    const crossesLayouts = (space === 'private_wave') !== (own.space === 'private_wave');
    return { space, address: { space, offset }, span: crossesLayouts ? PIECE - within : rest };
  });
}
