import type { AddressRange } from '../../../common/ranges.js';
import type { BlockMap } from '../blocks.js';
import type { Piece } from './layout.js';

/** Makes what a piece's memory held before count as uninitialized, unless that has been done. */
export function refresh(blocks: BlockMap, piece: Piece): void {
  const { stale } = piece;
  while (stale.length > 0 && stale[0].start < piece.end) {
    const { start, end } = stale.shift() as AddressRange;
    const range = { start, end: Math.min(end, piece.end) };
    for (const block of blocks.within(range)) {
      const { shadow, shadowStart, kind } = block;
      if (kind !== 'device' || !shadow || shadow.isShared) continue;
      shadow.reuse(Math.max(range.start, block.start) - shadowStart, Math.min(range.end, block.end) - shadowStart);
    }
  }
}
