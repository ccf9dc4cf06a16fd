/** Copies blocks between an arena and the images that a recording holds of them. */
import type { Arena } from '../gpu/arena.js';
import { eachRun, type Piece } from '../gpu/recorded.js';
import { BLOCK_BYTES, BlockFlag } from '../jit/tape.js';

export type Images = Pick<Piece, 'blocks' | 'images'>;

export function restore({ bytes }: Arena, { blocks, images }: Images): void {
  let at = 0;
  eachRun(blocks, (start, length, flags) => {
    if (flags & BlockFlag.zero) {
      bytes.fill(0, start, start + length);
    } else {
      bytes.set(images.subarray(at, at + length), start);
      at += length;
    }
  });
}

/** What the arena now holds in these blocks. */
export function capture({ bytes }: Arena, listed: Uint32Array): Images {
  const blocks = listed.map((entry) => entry - (entry & (BLOCK_BYTES - 1)));
  const images = Buffer.allocUnsafeSlow(blocks.length * BLOCK_BYTES);
  let at = 0;
  eachRun(blocks, (start, length) => {
    images.set(bytes.subarray(start, start + length), at);
    at += length;
  });
  return { blocks, images };
}
