/** Hardware copies a flag or a counter in one piece, so a kernel can poll it. `set` may go byte by byte in shared memory. */
import { moveBytes } from './libc.js';

const SMALL_COPY_BYTES = 64;

const VIEWS = [BigInt64Array, Int32Array, Int16Array, Int8Array] as const;

/** Like `to.set(from)`, but it splits no element that is aligned on both sides. */
export function copyInPieces(to: Uint8Array, from: Uint8Array): void {
  if (from.length > SMALL_COPY_BYTES) {
    moveBytes(to, from);
    return;
  }
  let at = 0;
  while (at < from.length) {
    const offsets = (to.byteOffset + at) | (from.byteOffset + at);
    const fits = (bytes: number): boolean => offsets % bytes === 0 && at + bytes <= from.length;
    const View = VIEWS.find((view) => fits(view.BYTES_PER_ELEMENT)) as Int32ArrayConstructor;
    new View(to.buffer, to.byteOffset + at, 1)[0] = new View(from.buffer, from.byteOffset + at, 1)[0];
    at += View.BYTES_PER_ELEMENT;
  }
}
