import { errors } from './errors.js';

/** Reads little-endian data from a section, and never past its end. */
export class Cursor {
  constructor(
    readonly data: Buffer,
    public offset = 0,
  ) {}

  get atEnd(): boolean {
    return this.offset >= this.data.length;
  }

  /** Returns where the skipped bytes start. */
  skip(length: number): number {
    const start = this.offset;
    if (!(length >= 0 && start >= 0 && start + length <= this.data.length))
      throw errors.corrupt('a section ends early');
    this.offset += length;
    return start;
  }

  byte(): number {
    return this.data[this.skip(1)];
  }

  signedByte(): number {
    return this.data.readInt8(this.skip(1));
  }

  /** Exact below 2^53, which holds for every address, offset and size. */
  unsigned(size: number): number {
    const start = this.skip(size);
    let value = 0;
    for (let at = start + size - 1; at >= start; at--) value = value * 256 + this.data[at];
    return value;
  }

  bytes(length: number): Buffer {
    const start = this.skip(length);
    return this.data.subarray(start, start + length);
  }

  uleb(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  sleb(): number {
    return Number(this.bigLeb(true));
  }

  bigLeb(signed: boolean): bigint {
    let value = 0n;
    for (let bits = 7; bits < 140; bits += 7) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << BigInt(bits - 7);
      if (byte < 128) return signed ? BigInt.asIntN(bits, value) : value;
    }
    throw errors.corrupt('a number has no end');
  }

  string(): string {
    const end = this.data.indexOf(0, this.offset);
    return this.data.toString('utf8', this.skip(end + 1 - this.offset || -1), end);
  }

  /** The length that starts a unit or a table. It also tells 32-bit from 64-bit DWARF. */
  initialLength(): { readonly end: number; readonly offsetSize: number } {
    const short = this.unsigned(4);
    const offsetSize = short === 0xffffffff ? 8 : 4;
    const length = offsetSize === 8 ? this.unsigned(8) : short;
    if (this.offset + length > this.data.length) throw errors.corrupt('a section ends early');
    return { end: this.offset + length, offsetSize };
  }
}
