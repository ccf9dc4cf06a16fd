import { asOffset, plus } from '../../common/addresses.js';
import { readProcess } from '../../common/libc.js';
import type { WorkerContext } from '../../gpu/instrument-contract.js';
import type { Transfer } from '../../isa/ir/effects.js';
import type { Access, ObservedAccess } from '../contract.js';
import { BYTES_MASK, bytesFrom, detailsOf, NO_LANE } from './races/details.js';
import type { Shadow } from './shadow.js';
import type { Site } from './sites.js';
import type { WaveState } from './wave-state.js';

/** One access has at most 64 lanes, each with 16 words that may straddle 17. */
const MOST_WORDS = 64 * 17;

/**
 * A batch is the lanes of one access that lie in one block or segment. A lane's bytes start at `offsets[row + lane] +
 * delta` in its shadow. There is one instance, which is filled in anew for each access.
 */
export class AccessBatch {
  wave!: WaveState;
  site!: Site;
  transfer!: Transfer;
  space: Access['space'] = 'global';
  shadow!: Shadow;
  isOnHost = false;
  /** These are the address and the arena offset of the shadow's `first` word. Private memory has no arena offset. */
  start = 0;
  arenaStart = asOffset(0);
  /** The memory is this process's own, and not in the arena. */
  ownedBy: number | undefined = undefined;
  /** This leads from a mapping to its handle's first, so that a flag is one word at whichever address it is reached. */
  aliasShift = 0;

  readonly lanes = new Uint8Array(64);
  count = 0;
  row = 0;
  delta = 0;
  bytes = 0;
  /** Each lane moves whole words. */
  aligned = false;
  /** All of the instruction's lanes go to one address. */
  uniform = false;
  /** The whole wave makes the access, and counts as lane 0. */
  isScalar = false;
  hasLaneAddresses = false;

  /** The footprint holds pairs: a word of the shadow that a lane reaches, and the details for its cell. */
  readonly footprint = new Int32Array(2 * MOST_WORDS);
  footprintEnd = 0;

  readonly words: Int32Array;
  /** This is the arena, where `row` is a register, unless the offsets have had to be worked out. */
  offsets: Int32Array;

  constructor(readonly arena: WorkerContext['arena']) {
    this.words = this.offsets = arena.words;
  }

  /** Returns the index in the arena of a word of the shadow. */
  arenaWord(word: number): number {
    return (this.arenaStart + this.aliasShift) / 4 + word;
  }

  /** Returns what memory holds at a word of the shadow. */
  dataAt(word: number): number {
    if (this.ownedBy === undefined) return this.arena.wordAt(plus(this.arenaStart, 4 * word));
    const data = new Int32Array(1);
    readProcess(this.ownedBy, this.start + 4 * word, new Uint8Array(data.buffer));
    return data[0];
  }

  /** Lanes are interleaved in scratch, which has no cells. */
  listPrivateFootprint(): void {
    const { offsets, lanes, count, row, delta, bytes, footprint } = this;
    const { size } = this.wave;
    const { uniform } = this;
    const first = (offsets[row + lanes[0]] + delta) | 0;
    let end = 0;
    if (uniform) {
      for (let word = first >> 2; word * 4 < first + bytes; word++) {
        for (let index = 0; index < count; index++, end += 2) footprint[end] = word * size + lanes[index];
      }
    } else {
      for (let index = 0; index < count; index++) {
        const start = (offsets[row + lanes[index]] + delta) | 0;
        for (let word = start >> 2; word * 4 < start + bytes; word++, end += 2)
          footprint[end] = word * size + lanes[index];
      }
    }
    this.footprintEnd = end;
  }

  /** Lanes that read or update one address count as one. */
  listFootprint(): void {
    const { offsets, lanes, row, delta, bytes, footprint } = this;
    const count = this.uniform && this.transfer.kind !== 'store' ? 1 : this.count;
    const common = detailsOf(this.site.id, 0, this.aligned ? BYTES_MASK : 0) | (this.isScalar ? NO_LANE : 0);
    let end = 0;
    if (this.aligned && bytes === 4) {
      for (let index = 0; index < count; index++) {
        const lane = lanes[index];
        footprint[end++] = ((offsets[row + lane] + delta) | 0) >>> 2;
        footprint[end++] = common | detailsOf(0, lane, 0);
      }
    } else {
      for (let index = 0; index < count; index++) {
        const lane = lanes[index];
        const start = (offsets[row + lane] + delta) | 0;
        const stop = (start & 3) + bytes;
        for (let at = start & 3; at < stop; at = (at | 3) + 1) {
          footprint[end++] = (start >>> 2) + (at >> 2);
          footprint[end++] = common | detailsOf(0, lane, bytesFrom(at, stop));
        }
      }
    }
    this.footprintEnd = end;
  }

  offsetOf(lane: number): number {
    return (this.offsets[this.row + lane] + this.delta) >>> 0;
  }

  observed(lane: number): ObservedAccess {
    const { wave, site, space, bytes } = this;
    const address = BigInt(this.start + this.offsetOf(lane));
    const access = { space, address, bytes, operation: site.traits.operation };
    return { actor: wave.actor(site.stack, this.isScalar ? undefined : lane), access };
  }
}
