/** Copies and fills that no wave makes. Undefined bits travel with them, and are a warning once they reach the host. */
import type { AddressRange } from '../../common/ranges.js';
import { ARENA_ADDRESS } from '../../gpu/host-interface.js';
import type { Block, Blocks } from '../blocks.js';
import { type Findings, keyOf, Topic, WARNING } from '../findings.js';
import { SITE_BITS } from '../sites.js';
import { type Origins, UNKNOWN_ORIGIN } from './origins.js';

function bytesOf(words: Int32Array): Uint8Array {
  return new Uint8Array(words.buffer);
}

export class Copies {
  /** Numbers the blocks that have been warned of. */
  private readonly warned = new WeakMap<Block, number>();
  private warnings = 0;

  constructor(
    private readonly words: Int32Array,
    private readonly blocks: Blocks,
    private readonly origins: Origins,
    private readonly findings: Findings,
  ) {}

  /** `from` is undefined for a fill. */
  copy(to: AddressRange, from: number | undefined, id?: number): void {
    const source = from === undefined ? undefined : this.blocks.holding(from);
    const target = this.blocks.holding(to.start);
    const length = Math.min(to.end - to.start, (target?.end ?? Infinity) - to.start);
    const range =
      source?.shadow?.defined && from !== undefined
        ? { start: from, end: Math.min(from + length, source.end) }
        : undefined;
    const missing = source && range && this.findUndefined(source, range);
    if (!target || target.kind === 'host') {
      if (source && missing?.wholeWords) this.warn(source, missing, id);
    } else if (source && range && missing) {
      this.copyShadows(target, to.start, source, range);
    } else {
      define(target, to.start, length);
    }
  }

  /** Bytes that share their word with defined ones are most likely padding. */
  private findUndefined({ shadow, shadowStart }: Block, { start, end }: AddressRange): Missing | undefined {
    if (!shadow?.defined) return undefined;
    const { defined, origins } = shadow;
    const data = (shadowStart - ARENA_ADDRESS) / 4;
    let missing: Missing | undefined;
    for (let word = Math.floor((start - shadowStart) / 4); shadowStart + word * 4 < end; word++) {
      if (defined[word] === -1) continue;
      const origin = origins?.[word] ?? 0;
      if (origin === 0 && (this.words[data + word] & ~defined[word]) !== 0) continue;
      for (let byte = 0; byte < 4; byte++) {
        const address = shadowStart + word * 4 + byte;
        if (address < start || address >= end || ((defined[word] >>> (8 * byte)) & 0xff) === 0xff) continue;
        missing ??= { address, bytes: 0, origin, wholeWords: false };
        missing.bytes++;
        missing.wholeWords ||= defined[word] === 0;
      }
    }
    return missing;
  }

  private copyShadows(target: Block, to: number, source: Block, { start, end }: AddressRange): void {
    if (!target.shadow || !source.shadow) return;
    const [from, at] = [start - source.shadowStart, to - target.shadowStart];
    bytesOf(target.shadow.definedBits()).set(
      bytesOf(source.shadow.definedBits()).subarray(from, from + end - start),
      at,
    );
    const { origins } = source.shadow;
    const [first, count] = [Math.floor(at / 4), Math.floor((end - start) / 4)];
    if (origins && (from - at) % 4 === 0)
      target.shadow.originWords().set(origins.subarray(from >>> 2, (from >>> 2) + count), first);
    else if (origins) target.shadow.originWords().fill(UNKNOWN_ORIGIN, first, first + count);
    else target.shadow.origins?.fill(0, first, first + count);
  }

  private warn(source: Block, { address, bytes, origin }: Missing, copy: number | undefined): void {
    const site = this.origins.siteOf(origin);
    if (!this.warned.has(source)) this.warned.set(source, ++this.warnings % 2 ** SITE_BITS);
    const key = site ? keyOf(Topic.undefinedCopy, site.id) : keyOf(Topic.undefinedCopy, 0, this.warned.get(source));
    this.findings.addWithoutStop(key, () => ({
      trouble: {
        kind: 'uninitialized',
        use: 'copy-to-host',
        copy,
        address,
        bytes,
        origin: this.origins.deedOf(origin),
      },
      rule: () => WARNING,
    }));
  }
}

interface Missing {
  readonly address: number;
  readonly origin: number;
  bytes: number;
  wholeWords: boolean;
}

function define({ shadow, shadowStart, start, end }: Block, address: number, length: number): void {
  if (!shadow?.defined) return;
  if (address === start && length === end - start) shadow.defined = shadow.origins = undefined;
  else bytesOf(shadow.defined).fill(0xff, address - shadowStart, address - shadowStart + length);
}
