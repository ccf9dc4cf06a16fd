/** The `find` command's walk through memory. */
import type { Address, Store } from '../values/model.js';
import { advanced } from '../values/pointers.js';

const CHUNK_BYTES = 1 << 20;

/** Each place in the `length` bytes from `start` that holds the pattern. Matches may overlap. */
export function* matchesOf(store: Store, start: Address, length: number, pattern: Uint8Array): Generator<Address> {
  for (let done = 0; done + pattern.length <= length; done += CHUNK_BYTES) {
    const from = advanced(start, done);
    const chunk = Buffer.from(store.readMemory(from, Math.min(CHUNK_BYTES + pattern.length - 1, length - done)));
    for (let at = chunk.indexOf(pattern); at >= 0; at = chunk.indexOf(pattern, at + 1)) yield advanced(from, at);
  }
}
