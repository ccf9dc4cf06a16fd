import type { AddressRange } from '../../../common/ranges.js';

/** Rows of one length at even steps, as a copy of a rectangle or a loop over an array leaves them. */
export class Rows {
  readonly start: number;
  end: number;
  private rowBytes: number;
  private pitch = 0;
  private count = 1;

  constructor({ start, end }: AddressRange) {
    this.start = start;
    this.end = end;
    this.rowBytes = end - start;
  }

  /** Takes in a range if that lies in a row or continues the pattern, and returns whether it has. */
  extend({ start, end }: AddressRange): boolean {
    if (start < this.start) return false;
    if (this.count === 1 && start <= this.end) this.rowBytes = Math.max(this.rowBytes, end - this.start);
    else if (end - start !== this.rowBytes) return false;
    else if (this.count === 1) [this.pitch, this.count] = [start - this.start, 2];
    else if (start === this.start + this.count * this.pitch) this.count++;
    else return start < this.end && (start - this.start) % this.pitch === 0;
    this.end = Math.max(this.end, end);
    return true;
  }

  /** Returns the first byte of a range that lies in a row. */
  firstIn({ start, end }: AddressRange): number | undefined {
    if (start >= this.end || end <= this.start) return undefined;
    const row = this.count === 1 ? 0 : Math.max(Math.floor((start - this.start - this.rowBytes) / this.pitch) + 1, 0);
    const first = Math.max(start, this.start + row * this.pitch);
    return first < end ? first : undefined;
  }

  *[Symbol.iterator](): Generator<AddressRange> {
    for (let row = 0, { start } = this; row < this.count; row++, start += this.pitch)
      yield { start, end: start + this.rowBytes };
  }
}
