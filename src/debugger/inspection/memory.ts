import { UnreadableMemory } from '../values/errors.js';
import type { Address, Store } from '../values/model.js';

/** The bytes at an address, up to the first that cannot be read. */
export function readableBytes(store: Store, address: Address, count: number): Uint8Array {
  try {
    return count > 0 ? store.readMemory(address, count) : new Uint8Array(0);
  } catch (error) {
    if (!(error instanceof UnreadableMemory)) throw error;
    const readable = Number(error.address.offset - address.offset);
    return readable < count ? readableBytes(store, address, readable) : new Uint8Array(0);
  }
}
