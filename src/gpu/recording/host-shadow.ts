/** The host stores to global memory unseen. A copy of that memory shows afterwards what it has changed. */

import {
  ARENA_BYTES,
  type ArenaOffset,
  asOffset,
  type OffsetRange,
  offsetRange,
  plus,
  rangeAt,
  toAddress,
} from '../../common/addresses.js';
import { copyBytes, discardPrivatePages } from '../../common/libc.js';
import { alignUp, piecesOf } from '../../common/ranges.js';
import { PAGE_BYTES } from '../../jit/layout.js';
import { BLOCK_BYTES, HOST_PAGES, HostPage } from '../../jit/tape.js';
import { entriesOf, entryOf } from '../allocations.js';
import { Arena } from '../arena.js';
import type { RecordingSettings } from './format.js';
import { touchedPages } from './page-map.js';

/** What differs is looked for in parts of these sizes in turn. */
const COMPARED_BYTES = [1 << 18, 1 << 13, BLOCK_BYTES];

const COPIED_BYTES = 1 << 30;

/** Where the `HostPage`s of whole pages lie. */
export function flagsOf(pages: OffsetRange): OffsetRange {
  return entriesOf(HOST_PAGES, pages);
}

export class HostShadow {
  readonly copy: Arena;

  constructor(
    private readonly arena: Arena,
    { shadow }: RecordingSettings,
  ) {
    this.copy = new Arena(shadow, -1);
  }

  /** The range must be of whole pages. */
  add(range: OffsetRange): void {
    for (const data of this.arena.dataIn(range)) this.take(data);
  }

  remove(range: OffsetRange): void {
    this.setFlags(range, HostPage.never);
    discardPrivatePages(this.copy.pointerTo(range.start), range.end - range.start);
  }

  flagAt(offset: ArenaOffset): number {
    return this.arena.byteAt(entryOf(HOST_PAGES, offset));
  }

  /** Does nothing for memory that the host is taken to leave alone. */
  update(range: OffsetRange): void {
    if (this.flagAt(range.start) !== HostPage.never) this.take(range);
  }

  /** The counterpart of `update`, for what the device has written to the rest of global memory. */
  follow(range: OffsetRange): void {
    if (this.flagAt(range.start) === HostPage.never && this.limitAt(range.start) !== 0) this.take(range);
  }

  /** The runs of blocks in device memory and code that the host has changed. The range is of whole pages. */
  deviceStores(pageMap: number, range: OffsetRange): OffsetRange[] {
    const runs: { start: ArenaOffset; end: ArenaOffset }[] = [];
    for (const page of touchedPages(pageMap, range)) {
      if (this.flagAt(page) === HostPage.pinned || this.limitAt(page) === 0) continue;
      const last = runs.at(-1);
      if (last?.end === page) last.end = plus(page, PAGE_BYTES);
      else runs.push(rangeAt(page, PAGE_BYTES));
    }
    return runs.flatMap((run) => this.differences(run));
  }

  /** The pages of the allocation that holds an offset. */
  allocationAt(offset: ArenaOffset): OffsetRange {
    const end = this.limitAt(offset);
    let start = plus(offset, -(offset % PAGE_BYTES));
    for (let step = ARENA_BYTES; step >= PAGE_BYTES; step /= 2) {
      if (this.limitAt(plus(start, -step)) === end) start = plus(start, -step);
    }
    return { start, end };
  }

  private limitAt(offset: ArenaOffset): ArenaOffset {
    return this.arena.limitAt(toAddress(offset));
  }

  private take(range: OffsetRange): void {
    const blocks = offsetRange(range.start - (range.start % BLOCK_BYTES), alignUp(range.end, BLOCK_BYTES));
    for (const piece of piecesOf(blocks, COPIED_BYTES)) copyBytes(this.copy.bytesIn(piece), this.arena.bytesIn(piece));
  }

  isZero(block: ArenaOffset): boolean {
    for (let at = 0; at < BLOCK_BYTES; at += 4) if (this.copy.wordAt(plus(block, at)) !== 0) return false;
    return true;
  }

  /** The runs of blocks in which the arena and the copy differ. The range is of whole blocks. */
  differences(range: OffsetRange): OffsetRange[] {
    const found: { start: ArenaOffset; end: ArenaOffset }[] = [];
    const search = (from: ArenaOffset, to: ArenaOffset, level: number): void => {
      for (let start = from; start < to; start = plus(start, COMPARED_BYTES[level])) {
        const end = asOffset(Math.min(start + COMPARED_BYTES[level], to));
        if (Buffer.compare(this.arena.bytesIn({ start, end }), this.copy.bytesIn({ start, end })) === 0) continue;
        const last = found.at(-1);
        if (level + 1 < COMPARED_BYTES.length) search(start, end, level + 1);
        else if (last?.end === start) last.end = end;
        else found.push({ start, end });
      }
    };
    for (const { start, end } of this.arena.dataIn(range)) search(start, end, 0);
    return found;
  }

  setFlags(range: OffsetRange, flag: number): void {
    this.arena.bytesIn(flagsOf(range)).fill(flag);
  }
}
