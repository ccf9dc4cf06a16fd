/** The host stores to global memory unseen. A copy of that memory shows afterwards what it has changed. */
import { type AddressRange, alignUp } from '../common/ranges.js';
import { PAGE_SHIFT } from '../jit/layout.js';
import { BLOCK_BYTES, HostPage, TapeArea } from '../jit/tape.js';
import { Arena } from './arena.js';
import { ARENA_ADDRESS } from './host-interface.js';
import { copyBytes, dataInFile, discardPrivatePages } from './libc.js';
import { touchedPages } from './page-map.js';
import type { RecordingSettings } from './recorded.js';

/** What differs is looked for in parts of these sizes in turn. */
const COMPARED_BYTES = [1 << 18, 1 << 13, BLOCK_BYTES];

const PAGE_BYTES = 1 << PAGE_SHIFT;

/** Where the `HostPage`s of whole pages lie. */
export function flagsOf({ start, end }: AddressRange): AddressRange {
  return { start: TapeArea.hostPages + (start >>> PAGE_SHIFT), end: TapeArea.hostPages + (end >>> PAGE_SHIFT) };
}

/** Ranges are arena offsets. */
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

  /** For whole pages. */
  add(range: AddressRange): void {
    for (const data of dataInFile(this.fd, range)) this.take(data);
  }

  remove(range: AddressRange): void {
    this.setFlags(range, HostPage.never);
    discardPrivatePages(this.copy.base + range.start, range.end - range.start);
  }

  flagAt(offset: number): number {
    return this.arena.bytes[TapeArea.hostPages + (offset >>> PAGE_SHIFT)];
  }

  /** Does nothing for memory that the host is taken to leave alone. */
  update(range: AddressRange): void {
    if (this.flagAt(range.start) !== HostPage.never) this.take(range);
  }

  /** The counterpart of `update`, for what the device has written to the rest of global memory. */
  follow(range: AddressRange): void {
    if (this.flagAt(range.start) === HostPage.never && this.limitAt(range.start) !== 0) this.take(range);
  }

  /** The runs of blocks in device memory and code that the host has changed. The range is of whole pages. */
  deviceStores(pageMap: number, range: AddressRange): AddressRange[] {
    const runs: { start: number; end: number }[] = [];
    for (const page of touchedPages(pageMap, range)) {
      if (this.flagAt(page) === HostPage.pinned || this.limitAt(page) === 0) continue;
      const last = runs.at(-1);
      if (last?.end === page) last.end += PAGE_BYTES;
      else runs.push({ start: page, end: page + PAGE_BYTES });
    }
    return runs.flatMap((run) => this.differences(run));
  }

  /** The pages of the allocation that holds an offset. */
  allocationAt(offset: number): AddressRange {
    const end = this.limitAt(offset);
    let start = offset - (offset % PAGE_BYTES);
    while (this.limitAt(start - PAGE_BYTES) === end) start -= PAGE_BYTES;
    return { start, end };
  }

  private limitAt(offset: number): number {
    return this.arena.limitAt(ARENA_ADDRESS + offset);
  }

  private take(range: AddressRange): void {
    const { bytes } = this.arena;
    const start = range.start - (range.start % BLOCK_BYTES);
    const end = alignUp(range.end, BLOCK_BYTES);
    copyBytes(this.copy.bytes.subarray(start, end), bytes.subarray(start, end));
  }

  view({ start, end }: AddressRange): Uint8Array {
    return this.copy.bytes.subarray(start, end);
  }

  isZero(block: number): boolean {
    const { words } = this.copy;
    for (let at = block / 4; at < (block + BLOCK_BYTES) / 4; at++) if (words[at] !== 0) return false;
    return true;
  }

  /** The runs of blocks in which the arena and the copy differ. The range is of whole blocks. */
  differences(range: AddressRange): AddressRange[] {
    const found: { start: number; end: number }[] = [];
    const search = (from: number, to: number, level: number): void => {
      for (let start = from; start < to; start += COMPARED_BYTES[level]) {
        const end = Math.min(start + COMPARED_BYTES[level], to);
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

  setFlags(range: AddressRange, flag: number): void {
    const { start, end } = flagsOf(range);
    this.arena.bytes.fill(flag, start, end);
  }
}
