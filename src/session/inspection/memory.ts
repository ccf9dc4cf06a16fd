import { hex } from '../../common/hex.js';
import { attempt } from '../../common/user-error.js';
import { UnreadableMemory } from '../../source/values/errors.js';
import type { Address, Store } from '../../source/values/model.js';
import { resolved } from '../../source/values/pointers.js';
import { isInArena } from '../breakpoints/location.js';
import { tuplesOf } from '../host/mi.js';
import type { Session } from '../session.js';

/** The bytes at an address, as the lane in focus sees it, up to the first that cannot be read. */
export async function readableBytes(session: Session, address: Address, count: number): Promise<Uint8Array> {
  const { space, offset } = resolved(address);
  const { host } = session;
  // Only gdb knows what its breakpoints have overwritten.
  const isHosts = host && space === 'global' && !isInArena(Number(offset));
  const answer = isHosts && (await attempt(() => host.mi('-data-read-memory-bytes', hex(offset), String(count))));
  const [block] = answer ? tuplesOf(answer.memory) : [];
  if (block && Number(block.offset) === 0) return Buffer.from(String(block.contents), 'hex');
  return fromStore(session.evaluator.environment().store, address, count);
}

function fromStore(store: Store, address: Address, count: number): Uint8Array {
  try {
    return count > 0 ? store.readMemory(address, count) : new Uint8Array(0);
  } catch (error) {
    if (!(error instanceof UnreadableMemory)) throw error;
    const readable = Number(error.address.offset - address.offset);
    return readable < count ? fromStore(store, address, readable) : new Uint8Array(0);
  }
}
