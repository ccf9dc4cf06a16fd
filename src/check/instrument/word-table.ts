import { writeSync } from 'node:fs';
import {
  addressOf,
  bufferAt,
  createMemoryFile,
  mapFileOver,
  mapSparse,
  mapZerosOver,
  unmap,
} from '../../common/libc.js';
import { alignUp, piecesOf } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import { pointerTo } from '../../gpu/instrument-contract.js';

/** A shadow shows this many words at a time, from a multiple of half as many on. Their cells still fit one buffer. */
export const VIEW_WORDS = 2 ** 28;

/** The allocator may give a table memory that it has to clear, and so takes up at once. */
const LEAST_MAPPED_BYTES = 2 ** 18;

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
  /** It is undefined if the table is too long for one view. */
  private readonly words: Int32Array | undefined;
  private readonly base: number;
  /** It is 0 for a small table, which the garbage collector frees. */
  private readonly mappedBytes: number = 0;
  private readonly views = new Map<number, Int32Array>();

  /** It has `stride` entries for each word of a shadow, or with a fraction, one entry for several words. */
  constructor(
    private readonly count: number,
    private readonly stride = 1,
  ) {
    const bytes = 4 * Math.max(Math.ceil(count * stride), 1);
    if (bytes < LEAST_MAPPED_BYTES) {
      this.words = new Int32Array(new ArrayBuffer(bytes));
      this.base = addressOf(new Uint8Array(this.words.buffer));
      return;
    }
    this.mappedBytes = count > VIEW_WORDS ? alignUp(bytes, ONES_BYTES) : bytes;
    const base = mapSparse(this.mappedBytes);
    if (base === undefined) {
      throw new UserError('cannot reserve the address space to check a large buffer. Try ulimit -v unlimited');
    }
    this.base = base;
    if (count <= VIEW_WORDS) this.words = new Int32Array(bufferAt(base, bytes));
  }

  /** A shortcut reaches the whole table through this, for as long as the table is neither collected nor released. */
  get pointer(): number {
    return pointerTo(this.base);
  }

  /** The entries of up to `VIEW_WORDS` words. `first` must be a multiple of half that. */
  view(first: number): Int32Array {
    return this.words ?? this.views.get(first) ?? this.makeView(first);
  }

  at(index: number): number {
    if (this.words) return this.words[index];
    const place = index % (VIEW_WORDS * this.stride);
    return this.view((index - place) / this.stride)[place];
  }

  set(index: number, value: number): void {
    if (this.words) {
      this.words[index] = value;
      return;
    }
    const place = index % (VIEW_WORDS * this.stride);
    this.view((index - place) / this.stride)[place] = value;
  }

  private makeView(first: number): Int32Array {
    const { count, stride } = this;
    const length = Math.ceil(Math.min(VIEW_WORDS, count - first) * stride);
    const view = new Int32Array(bufferAt(this.base + 4 * first * stride, 4 * length));
    this.views.set(first, view);
    return view;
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
    if (this.mappedBytes > 0) unmap(this.base, this.mappedBytes);
  }
}
