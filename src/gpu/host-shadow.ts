/** The host stores to pinned and managed memory unseen. A copy of that memory shows afterwards what it has changed. */
import { type AddressRange, alignUp } from '../common/ranges.js';
import { PAGE_SHIFT } from '../jit/layout.js';
import { BLOCK_BYTES, TapeArea } from '../jit/tape.js';
import { Arena } from './arena.js';
import { copyBytes, dataInFile, discardPrivatePages } from './libc.js';
import type { RecordingSettings } from './recorded.js';

/** What differs is looked for in parts of these sizes in turn. */
const COMPARED_BYTES = [1 << 18, 1 << 13, BLOCK_BYTES];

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
    this.setFlags(range, 1);
    for (const data of dataInFile(this.fd, range)) this.update(data);
  }

  remove(range: AddressRange): void {
    this.setFlags(range, 0);
    discardPrivatePages(this.copy.base + range.start, range.end - range.start);
  }

  /** Does nothing for memory that the host cannot write. */
  update(range: AddressRange): void {
    const { bytes } = this.arena;
    if (bytes[TapeArea.hostPages + (range.start >>> PAGE_SHIFT)] === 0) return;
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

  private setFlags({ start, end }: AddressRange, flag: number): void {
    this.arena.bytes.fill(flag, TapeArea.hostPages + (start >>> PAGE_SHIFT), TapeArea.hostPages + (end >>> PAGE_SHIFT));
  }
}
