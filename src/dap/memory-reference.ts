/** An address as text: `0x1000`, or for memory that depends on who looks, `local#0x40@THREAD.LANE`. */
import type { AddressSpace } from '../common/address-space.js';
import type { Viewpoint } from '../session/session.js';
import type { Address } from '../source/values/model.js';
import { addressText, advanced, resolved } from '../source/values/pointers.js';
import type { Debuggee } from './debuggee.js';
import { errors } from './errors.js';

const REFERENCE = /^(?:(global|generic|local|private_lane|private_wave)#)?(0x[\da-f]+|\d+)(?:@(\d+)\.(\d+))?$/i;

/** In the wave and lane that have the focus. */
export function memoryReference({ session, threads }: Debuggee, address: Address): string {
  const place = resolved(address);
  const thread = session.focus?.thread;
  const owner = place.space !== 'global' && thread?.kind === 'wave' ? `@${threads.idOf(thread)}.${thread.lane}` : '';
  return addressText(place) + owner;
}

export function parseReference(
  { threads }: Debuggee,
  reference: string,
  offset = 0,
): { address: Address; viewpoint: Viewpoint } {
  const [, space = 'global', digits, thread, lane] = REFERENCE.exec(reference.trim()) ?? [];
  if (digits === undefined) throw errors.badMemoryReference(reference);
  const start = { space: space.toLowerCase() as AddressSpace, offset: BigInt(digits) };
  return {
    address: advanced(start, offset),
    viewpoint: thread === undefined ? {} : { thread: threads.byId(Number(thread)), lane: Number(lane) },
  };
}
