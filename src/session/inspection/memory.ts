import { isInArena } from '../../common/addresses.js';
import { UnreadableMemory } from '../../source/values/errors.js';
import type { Address, Store } from '../../source/values/model.js';
import { resolved } from '../../source/values/pointers.js';
import type { Context } from '../context.js';

/** The bytes at an address, as the lane in focus sees it, up to the first that cannot be read. */
export async function readableBytes(context: Context, address: Address, count: number): Promise<Uint8Array> {
  const { space, offset } = resolved(address);
  const { host } = context;
  // Only gdb knows what its breakpoints have overwritten.
  const isHosts = host && space === 'global' && !isInArena(Number(offset));
  const bytes = isHosts ? await host.read(offset, count) : undefined;
  return bytes ?? fromStore(context.evaluator.environment().store, address, count);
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
