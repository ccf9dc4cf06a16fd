/** Sums up the undefined bits of a copy to the host, so that the program's types can say whether they are padding. */
import type { AddressRange } from '../../../common/ranges.js';
import type { FoldedHoles, Holes } from '../../contract.js';
import { History } from './origins.js';

/** These sizes are in words. An element may be larger if it is all that is copied. */
const LARGEST_ELEMENT = 1 << 14;
const LARGEST_OBJECT = 1 << 18;
/** This much can follow a member that is aligned to 256 bytes. */
const LONGEST_PADDING = 63;
const MASKS_KEPT = 32;

interface Missing {
  /** These describe the first byte. */
  readonly address: number;
  readonly origin: number;
  bytes: number;
}

/** The holes, as they lie in elements of one size. */
class Fold {
  readonly bits: Int32Array;
  private readonly counts: Uint32Array;

  constructor(stride: number) {
    this.bits = new Int32Array(stride);
    this.counts = new Uint32Array(stride);
  }

  add(word: number, bits: number): void {
    this.bits[word % this.bits.length] |= bits;
    this.counts[word % this.bits.length]++;
  }

  summary(copiedWords: number): FoldedHoles {
    const { bits, counts } = this;
    const stride = bits.length;
    const words = [...bits.keys()].filter((word) => bits[word] !== 0);
    const repeats = copiedWords / stride;
    const isRegular = words.every((word) => 2 * counts[word] > repeats);
    return { stride, words: words.map((word) => [word, bits[word]]), isRegular, isArray: repeats > 1 };
  }
}

function stridesOf(words: number): number[] {
  const strides = words > LARGEST_ELEMENT && words <= LARGEST_OBJECT ? [words] : [];
  for (let stride = 1; stride <= Math.min(words, LARGEST_ELEMENT); stride++)
    if (words % stride === 0) strides.push(stride);
  return strides;
}

/** Returns the bits of the word at an address that lie in a range. */
export function bitsWithin({ start, end }: AddressRange, address: number): number {
  return (-1 << (8 * Math.max(start - address, 0))) & (-1 >>> (8 * Math.max(address + 4 - end, 0)));
}

function tally(missing: Missing | undefined, address: number, bits: number, origin: number): Missing {
  const found = missing ?? { address: address + ((31 - Math.clz32(bits & -bits)) >> 3), origin, bytes: 0 };
  for (let rest = bits; rest !== 0; rest >>>= 8) if (rest & 0xff) found.bytes++;
  return found;
}

/**
 * A word is *suspect* if it is wholly undefined, or if its undefined bits were computed. Any other word with undefined
 * bits is *partly written*, as most padding is.
 */
export class HoleFinder {
  private suspect: Missing | undefined;
  private partlyWritten: Missing | undefined;
  private readonly masks = new Set<number>();
  private folds: Fold[] | undefined;
  private isComputed = false;
  private lastAddress = -Infinity;
  private run = 0;

  constructor(private readonly range: AddressRange) {}

  /** The words must come in the order of their addresses. */
  add(address: number, all: number, origin: number): void {
    const { start } = this.range;
    const bits = all & bitsWithin(this.range, address);
    const followsData = address > start && address - 4 !== this.lastAddress;
    this.run = address - 4 === this.lastAddress && all === -1 ? this.run + 1 : Number(all === -1);
    this.lastAddress = address;
    if (bits === 0 || (origin & History.updated && isEndOfBitmap(all, followsData))) return;
    const isComputed = (origin & History.computed) !== 0;
    if (all === -1 || isComputed) {
      this.suspect = tally(this.suspect, address, bits, origin);
      this.isComputed ||= isComputed;
      this.fold((address - start) / 4, bits);
    } else {
      this.partlyWritten = tally(this.partlyWritten, address, bits, origin);
      if (this.masks.size < MASKS_KEPT) this.masks.add(bits);
    }
  }

  result(): (Missing & { holes: Holes }) | undefined {
    const { suspect, partlyWritten, isComputed, folds = [] } = this;
    if (!suspect) return partlyWritten && { ...partlyWritten, holes: { masks: [...this.masks] } };
    const holes = { isComputed, folds: folds.map((fold) => fold.summary(this.copiedWords)) };
    const bytes = suspect.bytes + (partlyWritten?.bytes ?? 0);
    return { ...suspect, bytes, holes };
  }

  /** It is 0 unless the copy is of whole words. */
  private get copiedWords(): number {
    const { start, end } = this.range;
    return start % 4 === 0 && end % 4 === 0 ? (end - start) / 4 : 0;
  }

  /** No element begins with padding. */
  private fold(word: number, bits: number): void {
    if (this.folds?.length === 0) return;
    this.folds ??= stridesOf(this.copiedWords).map((stride) => new Fold(stride));
    for (const fold of this.folds) fold.add(word, bits);
    const isPossible = (fold: Fold): boolean => (fold.bits[0] & 1) === 0 && this.run <= LONGEST_PADDING;
    if (!this.folds.every(isPossible)) this.folds = this.folds.filter(isPossible);
  }
}

/** A bitmap leaves the high bits of its last word unused. One flag that is set in an unwritten word is no bitmap. */
function isEndOfBitmap(bits: number, followsData: boolean): boolean {
  return bits !== -1 && (bits | (bits - 1)) === -1 && (followsData || (bits & 0xff) === 0);
}
