/** Fine-grained memory stays coherent with the host while a kernel runs, and coarse-grained memory does not. */

import type { AddressRange } from './ranges.js';

/** `host` is the ordinary memory of the process. */
export type FineMemory = 'device' | 'pinned' | 'managed' | 'registered' | 'host';

/** All of this range has one grain. */
export interface Grain extends AddressRange {
  /** This is undefined for coarse-grained memory, and where there is none. */
  readonly fineMemory?: FineMemory;
  /** The grain stays until the block is freed. */
  readonly isFixed: boolean;
}
