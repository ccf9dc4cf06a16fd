/**
 * The memory that holds a recording's pieces. Each thread appends to a reel of its own, in shared memory, so a worker
 * sends no message for a piece.
 */
import { alignUp } from '../common/ranges.js';
import { addressOf, discardPrivatePages } from './libc.js';
import type { Piece } from './recorded.js';

/** Address space, which takes memory only as it is written. */
const REEL_BYTES = 1 << 28;

/** Pieces are announced, and their memory is given back, this much at a time. */
const BATCH_BYTES = 1 << 21;

/** The words before a piece. `next` is stored last, and is 0 until then. The others count the bytes of its parts. */
const Header = { next: 0, blocks: 1, turns: 2, values: 3, images: 4, ends: 5, words: 6 } as const;
const HEADER_BYTES = Header.words * 4;

export type PieceSizes = Readonly<Record<'blocks' | 'turns' | 'values' | 'images', number>>;

function pieceAt(reel: SharedArrayBuffer, start: number, sizes: PieceSizes, ends: Piece['ends']): Piece {
  const turns = start + HEADER_BYTES + sizes.blocks;
  const values = turns + sizes.turns;
  return {
    blocks: new Uint32Array(reel, start + HEADER_BYTES, sizes.blocks >> 2),
    turns: new Int32Array(reel, turns, sizes.turns >> 2),
    values: new Uint8Array(reel, values, sizes.values),
    images: new Uint8Array(reel, values + sizes.values, sizes.images),
    ends,
  };
}

function endOf({ images }: Piece): number {
  return images.byteOffset + images.length;
}

function baseOf(reel: ArrayBufferLike): number {
  return addressOf(new Uint8Array(reel, 0, 1));
}

/** Either the pieces are delivered, or a `ReelReader` in another thread is told of the reel every so often. */
export type ReelListener = { deliver(piece: Piece): void } | { announce(reel: SharedArrayBuffer): void };

export class ReelWriter {
  private reel = new SharedArrayBuffer(0);
  private used = 0;
  private announced = 0;

  constructor(private readonly listener: ReelListener) {}

  add(sizes: PieceSizes, ends: Piece['ends'], fill: (piece: Piece) => void): void {
    const { listener } = this;
    const text = ends && 'announce' in listener ? JSON.stringify(ends) : '';
    const bytes = alignUp(HEADER_BYTES + sizes.blocks + sizes.turns + sizes.values + sizes.images + text.length, 4);
    if (this.used + bytes + HEADER_BYTES > this.reel.byteLength) {
      this.reel = new SharedArrayBuffer(Math.max(REEL_BYTES, 2 * bytes));
      this.used = 0;
    }
    const { reel, used: start } = this;
    const piece = pieceAt(reel, start, sizes, ends);
    fill(piece);
    this.used += bytes;
    if ('deliver' in listener) {
      listener.deliver(piece);
      return;
    }
    const header = new Int32Array(reel, start, Header.words);
    Buffer.from(reel, endOf(piece), text.length).write(text, 'latin1');
    header.set([sizes.blocks, sizes.turns, sizes.values, sizes.images, text.length], Header.blocks);
    Atomics.store(header, Header.next, this.used);
    if (start > 0 && this.used - this.announced < BATCH_BYTES) return;
    this.announced = this.used;
    listener.announce(reel);
  }
}

export class ReelReader {
  private reel = new SharedArrayBuffer(HEADER_BYTES);
  private read = 0;

  constructor(private readonly deliver: (piece: Piece) => void) {}

  /** Delivers what has been added since the last call. `reel` is one that the writer has announced. */
  collect(reel?: SharedArrayBuffer): void {
    for (;;) {
      const header = new Int32Array(this.reel, this.read, Header.words);
      const next = Atomics.load(header, Header.next);
      if (next === 0) break;
      const [blocks, turns, values, images, length] = header.subarray(Header.blocks);
      const text = Buffer.from(this.reel, this.read + HEADER_BYTES + blocks + turns + values + images, length);
      const ends = length > 0 ? JSON.parse(text.toString('latin1')) : undefined;
      const piece = pieceAt(this.reel, this.read, { blocks, turns, values, images }, ends);
      this.read = next;
      this.deliver(piece);
    }
    if (!reel || baseOf(reel) === baseOf(this.reel)) return;
    this.reel = reel;
    this.read = 0;
    this.collect();
  }
}

export function bytesOf(piece: Piece): number {
  return endOf(piece) - piece.blocks.byteOffset;
}

/** For each reel, the address up to which its pages have been given back. */
const discarded = new WeakMap<ArrayBufferLike, { readonly base: number; end: number }>();

/** Gives back the memory of a piece and of all before it in its reel, without waiting for the garbage collector. */
export function discardThrough(piece: Piece): void {
  const reel = piece.images.buffer;
  const done = discarded.get(reel) ?? { base: baseOf(reel), end: alignUp(baseOf(reel), BATCH_BYTES) };
  discarded.set(reel, done);
  const end = alignUp(done.base + endOf(piece) + 1, BATCH_BYTES) - BATCH_BYTES;
  if (end <= done.end) return;
  discardPrivatePages(done.end, end - done.end);
  done.end = end;
}
