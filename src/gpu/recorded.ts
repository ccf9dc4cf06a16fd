/**
 * What a recording is made of. Time is cut into epochs. In a run, waves execute instructions, which can be replayed. A
 * change is anything else that writes to the device. Each epoch holds the memory that it wrote, as that was before.
 */
import type { AddressRange } from '../common/ranges.js';
import { BLOCK_BYTES } from '../jit/tape.js';
import type { Allocation } from './contract.js';
import type { PacketRef } from './instrument.js';

export interface Copying {
  readonly kind: 'copy';
  /** One range for each row. A fill reads none. */
  readonly written: readonly AddressRange[];
  readonly read: readonly AddressRange[];
  /** The return addresses of the host thread that asked for it, or else the packet that did. */
  readonly callers?: readonly number[];
  readonly packet?: PacketRef;
}

/** The host's own stores are noticed only afterwards, and become part of the next `start` or `host`. */
export type Change =
  | Copying
  | { readonly kind: 'debugger'; readonly written: readonly AddressRange[] }
  | { readonly kind: 'allocation' | 'free'; readonly allocation: Allocation }
  | { readonly kind: 'start' | 'end'; readonly dispatchId: number; readonly kernel: number }
  /** With `isLate`, waves may have read these stores before they were noticed, so no earlier run can be replayed. */
  | { readonly kind: 'host'; readonly isLate?: boolean }
  | { readonly kind: 'queue' };

/**
 * The words of an entry in `Piece.turns`. `pc` is the low word of the one that the wave came to. The start of a
 * work-group is two entries of no instructions: its slot, first wave id and queue record; and then its x, y and z.
 */
export const Turn = { wave: 0, waveId: 1, instructions: 2, pc: 3, words: 4 } as const;

/** A part of an epoch. Its arrays lie in a reel. */
export interface Piece {
  /** Arena offsets with `BlockFlag`s. Those that are not zero have their images in this order. */
  readonly blocks: Uint32Array;
  readonly images: Uint8Array;
  readonly turns: Int32Array;
  readonly values: Uint8Array;
  /** Set on an epoch's last piece. */
  readonly ends?: { readonly instructions: number; readonly change?: Change };
}

/** What each thread needs to record. */
export interface RecordingSettings {
  /** The arena's file. */
  readonly fd: number;
  /** Laid out like the arena. It holds global memory, as the recording last saw it. */
  readonly shadow: WebAssembly.Memory;
  /** The arena offsets of the allocations from the host's pools. */
  readonly hostRanges: readonly AddressRange[];
  /** Undefined for a lone kernel, whose device memory needs no shadow. `regions` cover every allocation. */
  readonly program?: { readonly pageMap: number; readonly regions: readonly AddressRange[] };
}

/** Calls `visit` for each run of blocks that lie side by side and have the same flags. */
export function eachRun(
  blocks: ArrayLike<number>,
  visit: (start: number, length: number, flags: number) => void,
): void {
  for (let index = 0; index < blocks.length; ) {
    const entry = blocks[index];
    let count = 1;
    while (blocks[index + count] === entry + count * BLOCK_BYTES) count++;
    const flags = entry & (BLOCK_BYTES - 1);
    visit(entry - flags, count * BLOCK_BYTES, flags);
    index += count;
  }
}
