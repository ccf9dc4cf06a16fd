import { ARENA_BYTES, type ArenaOffset } from '../common/addresses.js';
import { bufferAt } from '../common/libc.js';

/** Each buffer is twice this long, so that it holds any range up to this length. A new one costs a garbage collection. */
const STRIDE_BYTES = 2 ** 31;

/** One thread's views of a mapping of the whole arena. Only its far offsets are used. */
export class FarMapping {
  private readonly views: (DataView | undefined)[] = [];

  constructor(readonly base: number) {}

  /** The length is at most `LONGEST_BUFFER`. */
  bytesAt(offset: ArenaOffset, length: number): Uint8Array {
    if (length > STRIDE_BYTES) return new Uint8Array(bufferAt(this.base + offset, length));
    return new Uint8Array(this.viewAt(offset).buffer, offset % STRIDE_BYTES, length);
  }

  byteAt(offset: ArenaOffset): number {
    return this.viewAt(offset).getUint8(offset % STRIDE_BYTES);
  }

  wordAt(offset: ArenaOffset): number {
    return this.viewAt(offset).getInt32(offset % STRIDE_BYTES, true);
  }

  private viewAt(offset: ArenaOffset): DataView {
    const index = Math.floor(offset / STRIDE_BYTES);
    const start = index * STRIDE_BYTES;
    this.views[index] ??= new DataView(bufferAt(this.base + start, Math.min(2 * STRIDE_BYTES, ARENA_BYTES - start)));
    return this.views[index];
  }
}
