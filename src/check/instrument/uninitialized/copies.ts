/**
 * Follows the copies and fills that no wave makes. Undefined bits travel with them, and cause a warning at the host.
 */
import { toOffset } from '../../../common/addresses.js';
import { cached } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { WorkerContext } from '../../../gpu/instrument-contract.js';
import type { BlockMap, ShadowedBlock } from '../blocks.js';
import { Category, type Diagnostics, keyOf, WARNING } from '../diagnostics.js';
import type { LaneUses } from '../lanes/uses.js';
import type { Shadow } from '../shadow.js';
import { SITE_BITS, type Site } from '../sites.js';
import { VIEW_WORDS } from '../word-table.js';
import { bitsWithin, HoleFinder } from './holes.js';
import { History, type Origins, UNKNOWN_ORIGIN } from './origins.js';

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
    private readonly laneUses: LaneUses,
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

  /** The range is of whole words in one block, which nothing has written. */
  undefine({ start, end }: AddressRange): void {
    const { shadow, shadowStart = 0 } = this.blocks.holding(start) ?? {};
    const defined = shadow?.definedBits();
    for (let address = start; address < end; address += 4) defined?.set((address - shadowStart) / 4, 0);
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
    if (isForHost) {
      if (source && range) this.warn(source, range, id);
    } else if (source && range && !target.shadow?.isShared && this.visitUndefined(source, range, () => false)) {
      this.copyShadows(target, to.start, source, range);
    } else {
      define(target, to.start, length);
    }
  }

  /** Shows `visit` each word with undefined bits in the range, for as long as it returns true. Tells if there was one. */
  private visitUndefined(
    { shadow, shadowStart }: ShadowedBlock,
    { start, end }: AddressRange,
    visit: (address: number, bits: number, origin: number) => boolean,
  ): boolean {
    const defined = shadow?.defined;
    if (!defined) return false;
    let hasAny = false;
    const [first, last] = [Math.floor((start - shadowStart) / 4), Math.ceil((end - shadowStart) / 4)];
    for (let word = defined.nextUndefined(first, last); word < last; word = defined.nextUndefined(word + 1, last)) {
      const bits = ~defined.at(word);
      const origin = shadow.originTable?.at(word) ?? 0;
      const address = shadowStart + word * 4;
      if (origin === 0 && !shadow.isReused && (this.arena.wordAt(toOffset(address)) & bits) !== 0) continue;
      hasAny = true;
      if (!visit(address, bits, origin)) break;
    }
    return hasAny;
  }

  private copyShadows(target: ShadowedBlock, to: number, source: ShadowedBlock, { start, end }: AddressRange): void {
    if (!target.shadow || !source.shadow) return;
    for (let done = 0; done < end - start; done += 4 * VIEW_WORDS) {
      const [from, at] = [start + done - source.shadowStart, to + done - target.shadowStart];
      copyShadow(target.shadow, at, source.shadow, from, Math.min(4 * VIEW_WORDS, end - start - done));
    }
  }

  private warn(source: ShadowedBlock, range: AddressRange, copy: number | undefined): void {
    const finder = new HoleFinder(range);
    const shuffles = new Set<number>();
    this.visitUndefined(source, range, (address, bits, origin) => {
      if (!(origin & History.fromShuffle)) finder.add(address, bits, origin);
      else if (bits & bitsWithin(range, address)) shuffles.add(origin);
      return true;
    });
    for (const origin of shuffles) this.laneUses.copied(origin);
    const found = finder.result();
    if (!found) return;
    const { address, bytes, origin, holes } = found;
    const site = this.origins.siteOf(origin);
    const numbers = this.warned.get(site ?? source) ?? new Map<string, number>();
    this.warned.set(site ?? source, numbers);
    const number = cached(numbers, JSON.stringify([source.start, holes]), () => ++this.warnings % 2 ** SITE_BITS);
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
