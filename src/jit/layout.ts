/** Where generated code finds things in the arena. All numbers are byte offsets. */
import { ARENA_ADDRESS, GRANULE_SHIFT, NEAR_BYTES } from '../common/addresses.js';
import { VECTOR_ROWS } from '../isa/ir/state.js';

/** The high word of every global address that lies in the WebAssembly memory. */
export const ARENA_HIGH_WORD = ARENA_ADDRESS / 2 ** 32;

export const PAGE_SHIFT = 12;
export const PAGE_BYTES = 1 << PAGE_SHIFT;

/** Sixteen vectors: entry n has all bits set in the lanes whose bit is set in n. */
export const QUAD_MASKS = 0x100;

/** The words 0 to 63. */
export const LANE_NUMBERS = 0x200;

/** For each address space, the lowest watched address and the end of the highest, in 64 bits each. */
export const WatchBounds = { global: 0x300, local: 0x310, private: 0x320 } as const;

/** These enclose the read-only mappings in the same way. */
export const READ_ONLY_BOUNDS = 0x330;

/** A table has a near and a far part. The entry of a page or granule lies at `start + (offset >> shift)`. */
export type Table = Readonly<Record<'near' | 'far', { readonly start: number; readonly shift: number }>>;

/** One word a page: where the page's allocation ends, or 0 if it is unmapped. */
export const PAGE_LIMITS = 0x40_0000;

/** Far memory has one word a granule, which counts pages. */
export const GRANULE_LIMITS = NEAR_BYTES;

export const LIMITS: Table = {
  near: { start: PAGE_LIMITS, shift: PAGE_SHIFT - 2 },
  far: { start: GRANULE_LIMITS, shift: GRANULE_SHIFT - 2 },
};

/** An engine's cache from pc to generated code. */
export const ENTRY_CACHE_BYTES = 0x2_0000;

/** An engine's constants follow its cache. */
export const CONSTANT_POOL_BYTES = 0x2_0000;

/** After a wave's registers come the rows that an instrument has asked for. */
export const FIRST_SPARE_ROW = VECTOR_ROWS;

/** The part of a wave that generated code uses. A wave is known by the address of this record. */
export const WaveField = {
  scalars: 0,
  /** 64 bits. */
  pc: 640,
  /** Instructions left before the wave yields. It goes below zero, as only backward jumps look at it. */
  budget: 648,
  /** Open calls. */
  depth: 652,
  /** A return that leaves this many calls open, or fewer, leaves the generated code. */
  stopDepth: 656,
  callStack: 660,
  callCapacity: 664,
  localBase: 668,
  localBytes: 672,
  privateBase: 676,
  /** Each lane has this much. */
  privateBytes: 680,
  /** The bytes in use at `switchedOff`. */
  switchedOffBytes: 684,
  /** 64 bits: exec, but for the moments in which spill code borrows it. */
  logicalExec: 688,
  /** 64 bytes that belong to the scheduler. */
  scheduling: 704,
  /** A word for each lane says where its part of the memory access in progress lies. */
  resolved: 768,
  /** A record for each set of lanes that went off together. No lane is in two. */
  switchedOff: 1024,
  /** One row for each vector register, a word for each lane. */
  vectors: 2048,
} as const;

/** The pc is a low word. */
export const SwitchedOffField = { lanes: 0, pc: 8, depth: 12 } as const;
export const SWITCHED_OFF_RECORD_BYTES = 16;

export const CallField = { returnAddress: 0, stackPointer: 4, framePointer: 8, exec: 16, firstArgument: 24 } as const;
export const CALL_RECORD_BYTES = 32;
