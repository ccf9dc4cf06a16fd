/** The `find` command's walk through memory. */
import { UnreadableMemory } from '../../source/values/errors.js';
import type { Address, Store } from '../../source/values/model.js';
import { advanced } from '../../source/values/pointers.js';

const CHUNK_BYTES = 1 << 20;

/** Returns as many of the bytes as can be read. */
function readable(store: Store, from: Address, size: number): Uint8Array {
  try {
    return store.readMemory(from, size);
  } catch (error) {
    if (!(error instanceof UnreadableMemory)) throw error;
    const length = Number(error.address.offset - from.offset);
    return length > 0 ? store.readMemory(from, length) : new Uint8Array();
  }
}

/**
 * Each place in the `length` bytes from `start` that holds the pattern. `onEnd` is told if memory ends before they do.
 */
export function* matchesOf(
  store: Store,
  start: Address,
  length: number,
  pattern: Uint8Array,
  onEnd: (end: Address) => void,
): Generator<Address> {
  for (let done = 0; done + pattern.length <= length; done += CHUNK_BYTES) {
    const [from, size] = [advanced(start, done), Math.min(CHUNK_BYTES + pattern.length - 1, length - done)];
    const chunk = Buffer.from(readable(store, from, size));
    for (let at = chunk.indexOf(pattern); at >= 0; at = chunk.indexOf(pattern, at + 1)) yield advanced(from, at);
    if (chunk.length < size) return onEnd(advanced(from, chunk.length));
  }
}
