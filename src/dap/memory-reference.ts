/** An address as text: `0x1000`, or for memory that depends on who looks, `local#0x40@THREAD.LANE`. */

import type { AddressSpace } from '../common/address-space.js';
import type { Address, Focus, Service } from '../service/index.js';
import { addressText, advanced, resolved } from '../service/index.js';
import { errors } from './errors.js';

const REFERENCE = /^(?:(global|generic|local|private_lane|private_wave)#)?(0x[\da-f]+|\d+)(?:@(\d+)\.(\d+))?$/i;

export function memoryReference({ thread, lane = thread?.lane }: Focus, address: Address): string {
  const place = resolved(address);
  const owner = place.space !== 'global' && thread?.lane !== undefined ? `@${thread.number}.${lane}` : '';
  return addressText(place) + owner;
}

export function parseReference(service: Service, reference: string, offset = 0): { address: Address; focus: Focus } {
  const [, space = 'global', digits, thread, lane] = REFERENCE.exec(reference.trim()) ?? [];
  if (digits === undefined) throw errors.badMemoryReference(reference);
  const start = { space: space.toLowerCase() as AddressSpace, offset: BigInt(digits) };
  return {
    address: advanced(start, offset),
    focus: thread === undefined ? service.selection : service.threads.byNumber(Number(thread)).focus(0, Number(lane)),
  };
}
