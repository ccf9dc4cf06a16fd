/**
 * Follows the copies and fills that no wave makes. Undefined bits travel with them, and cause a warning at the host.
 */
import { toOffset } from '../../../common/addresses.js';
import { cached } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { WorkerContext } from '../../../gpu/instrument-contract.js';
import type { Holes } from '../../contract.js';
import type { BlockMap, ShadowedBlock } from '../blocks.js';
import { Category, type Diagnostics, keyOf, WARNING } from '../diagnostics.js';
import type { Shadow } from '../shadow.js';
import { SITE_BITS, type Site } from '../sites.js';
import { VIEW_WORDS } from '../word-table.js';
import { type Origins, UNKNOWN_ORIGIN } from './origins.js';

/** This size is in words. */
const LARGEST_ELEMENT = 1024;

/** Folds the unwritten words of a copy onto each size of element that the copy may have. */
class HoleFinder {
  hasWords = false;
  private candidates: Uint8Array[] = [];

  constructor({ start, end }: AddressRange) {
    const words = start % 4 === 0 ? (end - start) / 4 : 0;
    for (let stride = 2; stride <= Math.min(words, LARGEST_ELEMENT); stride++)
      if (words % stride === 0) this.candidates.push(new Uint8Array(stride));
  }

  /** `word` counts from the start of the copy. No element begins with padding. */
  add(word: number): void {
    this.hasWords = true;
    let isRuledOut = false;
    for (const marks of this.candidates) {
      marks[word % marks.length] = 1;
      isRuledOut ||= marks[0] === 1;
    }
    if (isRuledOut) this.candidates = this.candidates.filter((marks) => marks[0] === 0);
  }

  get holes(): Holes[] {
    return this.candidates.map((marks) => ({
      stride: marks.length,
      words: [...marks.keys()].filter((at) => marks[at]),
    }));
  }
}

export class Copies {
  /**
   * This numbers the warnings for each block, or for each instruction that read the bits. Holes that turn out to be
   * padding must not hide a later copy that has other holes.
   */
  private readonly warned = new WeakMap<ShadowedBlock | Site, Map<string, number>>();
  private warnings = 0;

  constructor(
    private readonly arena: WorkerContext['arena'],
    private readonly blocks: BlockMap,
    private readonly origins: Origins,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** `from` is undefined for a fill. */
  copy(to: AddressRange, from: number | undefined, id?: number): void {
    const { blocks } = this;
    for (let start = to.start; start < to.end; ) {
      const source = from === undefined ? undefined : from + start - to.start;
      const length = Math.min(to.end - start, blocks.bytesToSeam(start), blocks.bytesToSeam(source ?? start));
      this.copyWithinBlocks({ start, end: start + length }, source, id);
      start += length;
    }
  }

  private copyWithinBlocks(to: AddressRange, from: number | undefined, id: number | undefined): void {
    const source = from === undefined ? undefined : this.blocks.holding(from);
    const target = this.blocks.holding(to.start);
    const length = Math.min(to.end - to.start, (target?.end ?? Infinity) - to.start);
    const range =
      source?.shadow?.defined && from !== undefined
        ? { start: from, end: Math.min(from + length, source.end) }
        : undefined;
    const isForHost = !target || target.kind === 'host';
    const finder = isForHost && range ? new HoleFinder(range) : undefined;
    const missing = source && range && this.findUndefined(source, range, finder);
    if (isForHost) {
      if (source && missing && finder?.hasWords) this.warn(source, missing, finder.holes, id);
    } else if (source && range && missing && !target.shadow?.isShared) {
      this.copyShadows(target, to.start, source, range);
    } else {
      define(target, to.start, length);
    }
  }

  /** Bytes that share their word with defined ones are most likely padding. */
  private findUndefined(
    { shadow, shadowStart }: ShadowedBlock,
    { start, end }: AddressRange,
    finder?: HoleFinder,
  ): Missing | undefined {
    const defined = shadow?.defined;
    if (!defined) return undefined;
    let missing: Missing | undefined;
    const [first, last] = [Math.floor((start - shadowStart) / 4), Math.ceil((end - shadowStart) / 4)];
    for (let word = defined.nextUndefined(first, last); word < last; word = defined.nextUndefined(word + 1, last)) {
      const bits = defined.at(word);
      const origin = shadow.originTable?.at(word) ?? 0;
      const wordStart = shadowStart + word * 4;
      if (origin === 0 && (this.arena.wordAt(toOffset(wordStart)) & ~bits) !== 0) continue;
      for (let byte = 0; byte < 4; byte++) {
        const address = wordStart + byte;
        if (address < start || address >= end || ((bits >>> (8 * byte)) & 0xff) === 0xff) continue;
        missing ??= { address, bytes: 0, origin };
        missing.bytes++;
      }
      if (bits === 0) finder?.add(word - first);
    }
    return missing;
  }

  private copyShadows(target: ShadowedBlock, to: number, source: ShadowedBlock, { start, end }: AddressRange): void {
    if (!target.shadow || !source.shadow) return;
    for (let done = 0; done < end - start; done += 4 * VIEW_WORDS) {
      const [from, at] = [start + done - source.shadowStart, to + done - target.shadowStart];
      copyShadow(target.shadow, at, source.shadow, from, Math.min(4 * VIEW_WORDS, end - start - done));
    }
  }

  private warn(
    source: ShadowedBlock,
    { address, bytes, origin }: Missing,
    holes: readonly Holes[],
    copy: number | undefined,
  ): void {
    const site = this.origins.siteOf(origin);
    const numbers = this.warned.get(site ?? source) ?? new Map<string, number>();
    this.warned.set(site ?? source, numbers);
    const number = cached(numbers, JSON.stringify(holes), () => ++this.warnings % 2 ** SITE_BITS);
    this.diagnostics.addWithoutStop(keyOf(Category.undefinedCopy, 0, number), () => ({
      violation: {
        kind: 'uninitialized',
        use: 'copy-to-host',
        copy,
        address,
        bytes,
        holes,
        origin: this.origins.readOf(origin),
      },
      classify: () => WARNING,
    }));
  }
}

interface Missing {
  readonly address: number;
  readonly origin: number;
  bytes: number;
}

/** The positions count bytes. */
function copyShadow(target: Shadow, at: number, source: Shadow, from: number, length: number): void {
  target.definedBits().copy(at, source.definedBits(), from, length);
  const origins = source.originTable;
  if (!origins && !target.originTable) return;
  const { buffer, byteOffset } = target.wholeOrigins().bytes(at - (at % 4), length - (length % 4));
  const copies = new Int32Array(buffer, byteOffset, length >> 2);
  if (!origins || (from - at) % 4 !== 0) copies.fill(origins ? UNKNOWN_ORIGIN : 0);
  else new Uint8Array(buffer, byteOffset, copies.byteLength).set(origins.bytes(from - (from % 4), copies.byteLength));
}

function define({ shadow, shadowStart, start, end }: ShadowedBlock, address: number, length: number): void {
  if (!shadow?.defined) return;
  if (address === start && length === end - start) shadow.defineAll();
  else shadow.defined.defineBytes(address - shadowStart, address - shadowStart + length);
}
