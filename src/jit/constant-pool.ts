import { CONSTANT_POOL_BYTES } from './layout.js';

/** Tables leave this much to single constants, which save more for their size. */
const KEPT_FOR_CONSTANTS = CONSTANT_POOL_BYTES / 4;

/**
 * An engine's constants, in memory. One load is cheaper than the three instructions that V8 builds a vector with, and
 * takes no register while it is not needed. Once the pool is full, code works new constants out itself.
 */
export class ConstantPool {
  private readonly addresses = new Map<number | string, number>();
  private used = 0;

  constructor(
    private readonly words: Int32Array,
    private readonly start: number,
  ) {}

  addressOf(values: Int32Array | readonly number[]): number | undefined {
    const key = values.length === 1 ? values[0] : values.join();
    const known = this.addresses.get(key);
    if (known !== undefined) return known;
    const bytes = values.length * 4;
    const at = this.used + (-this.used & (Math.min(bytes, 16) - 1));
    if (at + bytes > CONSTANT_POOL_BYTES - (bytes > 8 ? KEPT_FOR_CONSTANTS : 0)) return undefined;
    this.words.set(values, (this.start + at) >> 2);
    this.addresses.set(key, this.start + at);
    this.used = at + bytes;
    return this.start + at;
  }
}
