/**
 * Under `check`, PyTorch fills each new allocation on the CPU with one word (python/wavebreak_triton/adapt.py). What a
 * storage still has of that at a launch was never written.
 */
import { type AddressRange, piecesOf } from '../../common/ranges.js';
import type { Allocation, GlobalMemory } from '../../gpu/contract.js';
import { bytesAt } from '../../runtime/arena.js';
import { TORCH_JUNK } from '../contract.js';

const SEARCHED_BYTES = 2 ** 30;
/** Random data has any one word now and then, but not twice in a row. */
const PATTERN = Buffer.from(Int32Array.of(TORCH_JUNK, TORCH_JUNK).buffer);

export function unwrittenRanges(memory: GlobalMemory, { address, size }: Allocation): AddressRange[] {
  const ranges: AddressRange[] = [];
  for (const { start, end } of piecesOf({ start: address, end: address + size - (size % 4) }, SEARCHED_BYTES)) {
    const bytes = bytesAt(memory, start, end - start);
    const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
    // A sum is often a tensor of one element.
    if (size < PATTERN.length) return words[0] === TORCH_JUNK ? [{ start, end }] : [];
    for (let found = bytes.indexOf(PATTERN); found >= 0; ) {
      const first = Math.ceil(found / 4);
      let last = first;
      while (words[last] === TORCH_JUNK) last++;
      if (last > first) ranges.push({ start: start + 4 * first, end: start + 4 * last });
      found = bytes.indexOf(PATTERN, Math.max(4 * last, found + 1));
    }
  }
  return ranges;
}
