/**
 * The memory that holds a recording's pieces. Each thread appends to a buffer of its own, in shared memory, so a worker
 * sends no message for a piece.
 */

import { addressOf, discardPrivatePages } from '../../common/libc.js';
import { alignUp } from '../../common/ranges.js';
import { BLOCK_ENTRY_BYTES } from '../../jit/tape.js';
import type { Piece } from './format.js';

/** Address space, which takes memory only as it is written. */
const BUFFER_BYTES = 1 << 28;

/** Pieces are announced, and their memory is given back, this much at a time. */
const BATCH_BYTES = 1 << 21;

/** The words before a piece. `next` is stored last, and is 0 until then. The others count the bytes of its parts. */
const Header = { next: 0, blocks: 1, turns: 2, values: 3, images: 4, ends: 5, words: 6 } as const;
const HEADER_BYTES = Header.words * 4;

export type PieceSizes = Readonly<Record<'blocks' | 'turns' | 'values' | 'images', number>>;

function pieceAt(buffer: SharedArrayBuffer, start: number, sizes: PieceSizes, ends: Piece['ends']): Piece {
  const turns = start + HEADER_BYTES + sizes.blocks;
  const values = turns + sizes.turns;
  return {
    blocks: new Float64Array(buffer, start + HEADER_BYTES, sizes.blocks / BLOCK_ENTRY_BYTES),
    turns: new Int32Array(buffer, turns, sizes.turns >> 2),
    values: new Uint8Array(buffer, values, sizes.values),
    images: new Uint8Array(buffer, values + sizes.values, sizes.images),
    ends,
  };
}

function endOf({ images }: Piece): number {
  return images.byteOffset + images.length;
}

function baseOf(buffer: ArrayBufferLike): number {
  return addressOf(new Uint8Array(buffer, 0, 1));
}

/** Either the pieces are delivered, or a `PieceReader` in another thread is told of the buffer every so often. */
export type PieceListener = { deliver(piece: Piece): void } | { announce(buffer: SharedArrayBuffer): void };

export class PieceWriter {
  private buffer = new SharedArrayBuffer(0);
  private used = 0;
  private announced = 0;

  constructor(private readonly listener: PieceListener) {}

  add(sizes: PieceSizes, ends: Piece['ends'], fill: (piece: Piece) => void): void {
    const { listener } = this;
    const text = ends && 'announce' in listener ? JSON.stringify(ends) : '';
    const length = HEADER_BYTES + sizes.blocks + sizes.turns + sizes.values + sizes.images + text.length;
    const bytes = alignUp(length, BLOCK_ENTRY_BYTES);
    if (this.used + bytes + HEADER_BYTES > this.buffer.byteLength) {
      this.buffer = new SharedArrayBuffer(Math.max(BUFFER_BYTES, 2 * bytes));
      this.used = 0;
    }
    const { buffer, used: start } = this;
    const piece = pieceAt(buffer, start, sizes, ends);
    fill(piece);
    this.used += bytes;
    if ('deliver' in listener) {
      listener.deliver(piece);
      return;
    }
    const header = new Int32Array(buffer, start, Header.words);
    Buffer.from(buffer, endOf(piece), text.length).write(text, 'latin1');
    header.set([sizes.blocks, sizes.turns, sizes.values, sizes.images, text.length], Header.blocks);
    Atomics.store(header, Header.next, this.used);
    if (start > 0 && this.used - this.announced < BATCH_BYTES) return;
    this.announced = this.used;
    listener.announce(buffer);
  }
}

export class PieceReader {
  private buffer = new SharedArrayBuffer(HEADER_BYTES);
  private read = 0;

  constructor(private readonly deliver: (piece: Piece) => void) {}

  /** Delivers what has been added since the last call. `buffer` is one that the writer has announced. */
  collect(buffer?: SharedArrayBuffer): void {
    for (;;) {
      const header = new Int32Array(this.buffer, this.read, Header.words);
      const next = Atomics.load(header, Header.next);
      if (next === 0) break;
      const [blocks, turns, values, images, length] = header.subarray(Header.blocks);
      const text = Buffer.from(this.buffer, this.read + HEADER_BYTES + blocks + turns + values + images, length);
      const ends = length > 0 ? JSON.parse(text.toString('latin1')) : undefined;
      const piece = pieceAt(this.buffer, this.read, { blocks, turns, values, images }, ends);
      this.read = next;
      this.deliver(piece);
    }
    if (!buffer || baseOf(buffer) === baseOf(this.buffer)) return;
    this.buffer = buffer;
    this.read = 0;
    this.collect();
  }
}

export function bytesOf(piece: Piece): number {
  return endOf(piece) - piece.blocks.byteOffset;
}

/** For each buffer, the address up to which its pages have been given back. */
const discarded = new WeakMap<ArrayBufferLike, { readonly base: number; end: number }>();

/** Gives back the memory of a piece and of all before it in its buffer, without waiting for the garbage collector. */
export function discardThrough(piece: Piece): void {
  const buffer = piece.images.buffer;
  const done = discarded.get(buffer) ?? { base: baseOf(buffer), end: alignUp(baseOf(buffer), BATCH_BYTES) };
  discarded.set(buffer, done);
  const end = alignUp(done.base + endOf(piece) + 1, BATCH_BYTES) - BATCH_BYTES;
  if (end <= done.end) return;
  discardPrivatePages(done.end, end - done.end);
  done.end = end;
}
