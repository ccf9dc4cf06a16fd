/** The host stores to global memory unseen. A copy of that memory shows afterwards what it has changed. */

import {
  type ArenaOffset,
  asOffset,
  type OffsetRange,
  offsetRange,
  plus,
  rangeAt,
  toAddress,
} from '../../common/addresses.js';
import { copyBytes, dataInFile, discardPrivatePages } from '../../common/libc.js';
import { alignUp } from '../../common/ranges.js';
import { PAGE_BYTES, PAGE_SHIFT } from '../../jit/layout.js';
import { BLOCK_BYTES, HostPage, TapeArea } from '../../jit/tape.js';
import { Arena } from '../arena.js';
import type { RecordingSettings } from './format.js';
import { touchedPages } from './page-map.js';

/** What differs is looked for in parts of these sizes in turn. */
const COMPARED_BYTES = [1 << 18, 1 << 13, BLOCK_BYTES];

/** Where the `HostPage`s of whole pages lie. */
export function flagsOf({ start, end }: OffsetRange): OffsetRange {
  return offsetRange(TapeArea.hostPages + (start >>> PAGE_SHIFT), TapeArea.hostPages + (end >>> PAGE_SHIFT));
}

export class HostShadow {
  private readonly copy: Arena;
  private readonly fd: number;

  constructor(
    private readonly arena: Arena,
    { shadow, fd }: RecordingSettings,
  ) {
    this.copy = new Arena(shadow);
    this.fd = fd;
  }

  /** The range must be of whole pages. */
  add(range: OffsetRange): void {
    for (const data of dataInFile(this.fd, range)) this.take(data);
  }

  remove(range: OffsetRange): void {
    this.setFlags(range, HostPage.never);
    discardPrivatePages(this.copy.base + range.start, range.end - range.start);
  }

  flagAt(offset: ArenaOffset): number {
    return this.arena.bytes[TapeArea.hostPages + (offset >>> PAGE_SHIFT)];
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
    while (this.limitAt(plus(start, -PAGE_BYTES)) === end) start = plus(start, -PAGE_BYTES);
    return { start, end };
  }

  private limitAt(offset: ArenaOffset): ArenaOffset {
    return this.arena.limitAt(toAddress(offset));
  }

  private take(range: OffsetRange): void {
    const { bytes } = this.arena;
    const start = range.start - (range.start % BLOCK_BYTES);
    const end = alignUp(range.end, BLOCK_BYTES);
    copyBytes(this.copy.bytes.subarray(start, end), bytes.subarray(start, end));
  }

  view({ start, end }: OffsetRange): Uint8Array {
    return this.copy.bytes.subarray(start, end);
  }

  isZero(block: number): boolean {
    const { words } = this.copy;
    for (let at = block / 4; at < (block + BLOCK_BYTES) / 4; at++) if (words[at] !== 0) return false;
    return true;
  }

  /** The runs of blocks in which the arena and the copy differ. The range is of whole blocks. */
  differences(range: OffsetRange): OffsetRange[] {
    const found: { start: ArenaOffset; end: ArenaOffset }[] = [];
    const search = (from: ArenaOffset, to: ArenaOffset, level: number): void => {
      for (let start = from; start < to; start = plus(start, COMPARED_BYTES[level])) {
        const end = asOffset(Math.min(start + COMPARED_BYTES[level], to));
        if (Buffer.compare(this.arena.bytes.subarray(start, end), this.copy.bytes.subarray(start, end)) === 0) continue;
        const last = found.at(-1);
        if (level + 1 < COMPARED_BYTES.length) search(start, end, level + 1);
        else if (last?.end === start) last.end = end;
        else found.push({ start, end });
      }
    };
    for (const { start, end } of dataInFile(this.fd, range)) search(start, end, 0);
    return found;
  }

  setFlags(range: OffsetRange, flag: number): void {
    const { start, end } = flagsOf(range);
    this.arena.bytes.fill(flag, start, end);
  }
}
