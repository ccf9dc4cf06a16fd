import { writeSync } from 'node:fs';
import { cached } from '../../common/collections.js';
import { bufferAt, createMemoryFile, mapFileOver, mapSparse, mapZerosOver, unmap } from '../../common/libc.js';
import { alignUp, piecesOf } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';

/** A shadow shows this many words at a time, from a multiple of half as many on. Their cells still fit one buffer. */
export const VIEW_WORDS = 2 ** 28;

/** A long run of set bits is this much of a file, mapped over and over. */
const ONES_BYTES = 2 ** 25;
let onesFile: number | undefined;

function mapOnes(address: number): void {
  if (onesFile === undefined) {
    onesFile = createMemoryFile('wavebreak-ones');
    writeSync(onesFile, Buffer.alloc(ONES_BYTES, 0xff));
  }
  mapFileOver(address, ONES_BYTES, onesFile, 0, true);
}

/** An array of words that starts as zeros, may be longer than a typed array, and takes memory only where it is written. */
export class WordTable {
  private readonly words: Int32Array | undefined;
  private readonly base: number = 0;
  private readonly views = new Map<number, Int32Array>();

  /** It has `stride` words for each of a shadow's. */
  constructor(
    private readonly count: number,
    private readonly stride = 1,
  ) {
    if (count <= VIEW_WORDS) {
      this.words = new Int32Array(count * stride);
      return;
    }
    const base = mapSparse(this.mappedBytes);
    if (base === undefined) {
      throw new UserError('cannot reserve the address space to check a large buffer. Try ulimit -v unlimited');
    }
    this.base = base;
  }

  private get mappedBytes(): number {
    return alignUp(4 * this.count * this.stride, ONES_BYTES);
  }

  /** The entries of up to `VIEW_WORDS` words. `first` must be a multiple of half that. */
  view(first: number): Int32Array {
    const { count, stride } = this;
    const length = Math.min(VIEW_WORDS, count - first) * stride;
    return (
      this.words ??
      cached(this.views, first, () => new Int32Array(bufferAt(this.base + 4 * first * stride, 4 * length)))
    );
  }

  /** At most a view's length of the table's bytes. */
  bytes(start: number, length: number): Uint8Array {
    if (this.words) return new Uint8Array(this.words.buffer, start, length);
    return new Uint8Array(length > 0 ? bufferAt(this.base + start, length) : new ArrayBuffer(0));
  }

  /** Sets or clears all bits in a range of bytes. */
  fill(isSet: boolean, start: number, end: number): void {
    if (this.words) {
      this.bytes(start, end - start).fill(isSet ? 0xff : 0);
      return;
    }
    for (const piece of piecesOf({ start, end }, ONES_BYTES)) {
      const length = piece.end - piece.start;
      if (length < ONES_BYTES) this.bytes(piece.start, length).fill(isSet ? 0xff : 0);
      else if (isSet) mapOnes(this.base + piece.start);
      else mapZerosOver(this.base + piece.start, length);
    }
  }

  /** No view may be used afterwards. */
  release(): void {
    if (!this.words) unmap(this.base, this.mappedBytes);
  }
}
