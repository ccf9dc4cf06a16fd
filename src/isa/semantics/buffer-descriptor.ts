/** The four words through which buffer instructions address memory. */
import type { Architecture } from '../targets.js';

/** In word 3: the lane's number is added to the index. Only scratch is addressed that way. */
export const ADDS_LANE_BIT = 23;

/** What a kernel is given for its scratch: swizzled, with no base, as each wave has scratch of its own. */
export const SCRATCH_DESCRIPTOR: readonly number[] = [0, 1 << 31, -1, 1 << ADDS_LANE_BIT];

/**
 * Triton gives this size to a buffer that stands for a plain pointer, and masks a lane with an offset of 2^31. An offset
 * from `FIRST_NEGATIVE_OFFSET` on was meant to lead before the pointer.
 */
export const POINTER_RECORDS = 2 ** 31 - 2;
export const FIRST_NEGATIVE_OFFSET = 3 * 2 ** 30;

export interface BufferElement {
  readonly address: number;
  /** How many bytes from there are in range. The rest read as zero, and writes to them are dropped. */
  readonly bytesInRange: number;
}

/** Returns undefined for a swizzled buffer. */
export function bufferElement(
  architecture: Architecture,
  descriptor: readonly number[],
  scalarOffset: number,
  index: number | undefined,
  offset: number,
): BufferElement | undefined {
  if (descriptor[1] >>> 30 !== 0 && (architecture.hasWideSwizzleField || descriptor[1] >>> 31 !== 0)) return undefined;
  const base = (descriptor[0] >>> 0) + (descriptor[1] & 0xffff) * 2 ** 32;
  const stride = (descriptor[1] >>> 16) & 0x3fff;
  const records = descriptor[2] >>> 0;
  const address = base + scalarOffset + (index ?? 0) * stride + offset;
  const ifIndexInRange = (bytes: number): number => ((index ?? 0) < records ? bytes : 0);
  if (!architecture.hasBufferRangeModes) {
    return { address, bytesInRange: stride !== 0 && index !== undefined ? ifIndexInRange(Infinity) : records - offset };
  }
  const byRangeRule = [
    ifIndexInRange(stride - offset),
    ifIndexInRange(Infinity),
    records === 0 ? 0 : Infinity,
    records - scalarOffset - offset,
  ];
  return { address, bytesInRange: byRangeRule[(descriptor[3] >>> 28) & 3] };
}
