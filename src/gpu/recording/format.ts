/**
 * What a recording is made of. Time is cut into epochs. In a run, waves execute instructions, which can be replayed. A
 * change is anything else that writes to the device. Each epoch holds the memory that it wrote, as that was before.
 */
import { type ArenaOffset, asOffset, type OffsetRange } from '../../common/addresses.js';
import { BLOCK_BYTES } from '../../jit/tape.js';
import type { Change } from '../model.js';

/**
 * The words of an entry in `Piece.turns`. `pc` is the low word of the one that the wave came to. The start of a
 * work-group is two entries of no instructions: its slot, first wave id and queue record; and then its x, y and z.
 */
export const Turn = { wave: 0, waveId: 1, instructions: 2, pc: 3, words: 4 } as const;

/** A part of an epoch. Its arrays lie in a buffer. */
export interface Piece {
  /** Arena offsets with `BlockFlag`s. Those that are not zero have their images in this order. The host's come last. */
  readonly blocks: Float64Array;
  readonly images: Uint8Array;
  readonly turns: Int32Array;
  readonly values: Uint8Array;
  /** Only an epoch's last piece has this. */
  readonly ends?: { readonly instructions: number; readonly change?: Change };
}

export type Images = Pick<Piece, 'blocks' | 'images'>;

/** What each thread needs to record. */
export interface RecordingSettings {
  /** Laid out like the arena. It holds global memory, as the recording last saw it. */
  readonly shadow: WebAssembly.Memory;
  /** Where the shadow's far memory lies, if there is any. */
  readonly shadowFarBase?: number;
  /** These are the allocations from the host's pools. */
  readonly hostRanges: readonly OffsetRange[];
  /** It is undefined for a lone kernel, whose device memory needs no shadow. `regions` cover every near allocation. */
  readonly program?: { readonly pageMap: number; readonly regions: readonly OffsetRange[] };
}

/** The program's page map is read in parts of this size. */
export const REGION_BYTES = 1 << 23;

/** No run is longer, so that one fits a buffer. */
const MOST_BLOCKS = 1 << 22;

/** Calls `visit` for each run of blocks that lie side by side and have the same flags. */
export function eachRun(
  blocks: ArrayLike<number>,
  visit: (start: ArenaOffset, length: number, flags: number) => void,
): void {
  for (let index = 0; index < blocks.length; ) {
    const entry = blocks[index];
    let count = 1;
    while (count < MOST_BLOCKS && blocks[index + count] === entry + count * BLOCK_BYTES) count++;
    const flags = entry & (BLOCK_BYTES - 1);
    visit(asOffset(entry - flags), count * BLOCK_BYTES, flags);
    index += count;
  }
}
