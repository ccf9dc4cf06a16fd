/**
 * An *origin* is a word that goes along with undefined bits. Its high bits number the read of unwritten memory or the
 * shuffle that they came from, so that the latest of several is the greatest. Its low bits are their `History`. 0 stands for none.
 */
import { cached } from '../../../common/collections.js';
import type { Access, Actor, UndefinedRead } from '../../contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { Gap } from '../lanes/gaps.js';
import type { KernelRun } from '../races/stream-order.js';
import type { Site } from '../sites.js';
import { actorOf, type WaveState } from '../wave-state.js';

const ORIGINS_KEPT = 1 << 14;

/** These bits of an origin say what has happened to the undefined bits, which tells a result from padding. */
export const History = {
  /** They went through arithmetic, or were masked or shifted on their way to another place. Padding is only copied. */
  computed: 1,
  /** They were loaded from a word that had defined bits too. */
  besideData: 2,
  /** Other bits of their word were set in place, as those of a bit-field or a bitmap are. */
  updated: 4,
  /** They stand for the value of a lane that a shuffle did not find. */
  fromShuffle: 8,
  /** The first arithmetic on those was to add them. */
  added: 16,
} as const;
const HISTORY_BITS = 5;
const STEP = 1 << HISTORY_BITS;

/** This marks undefined bits that were stored, and whose read is not known. No read has this number. */
export const UNKNOWN_ORIGIN = STEP;

export function withoutHistory(origin: number): number {
  return origin & -STEP;
}

interface Origin {
  readonly id: number;
  readonly run: KernelRun;
  readonly serial: number;
  readonly site: Site;
  readonly space: Access['space'];
  readonly isScalar: boolean;
  readonly isRacing: boolean;
  /** This maps each lane that got undefined bits to its address. */
  readonly addresses: Map<number, number>;
}

/** One wave's shuffle, in which some lanes got no value. */
export interface ShuffleOrigin {
  readonly id: number;
  readonly run: KernelRun;
  readonly serial: number;
  readonly gap: Gap;
  /** This is the origin of the register that was shuffled. */
  readonly earlier: number;
  /** This store has put the value into global memory. */
  readonly store?: { readonly site: Site; readonly actor: Actor; readonly isSurplus: boolean };
}

/** A reduction has no more steps than this, and a loop around it makes the chain endless. */
const SHUFFLES_SEARCHED = 16;

export class Origins {
  private latest = UNKNOWN_ORIGIN;
  private readonly ring: (Origin | ShuffleOrigin)[] = [];
  /** Bits in global memory may be used much later. So each site's first read stays, and each shuffle's first store. */
  private readonly lasting = new Map<number, Origin | ShuffleOrigin>();
  private readonly readingSites = new Set<Site>();
  private readonly lastingIds = new Map<string, number>();

  add({ wave, site, space, isScalar }: AccessBatch, isRacing = false): Origin {
    const { serial, group } = wave;
    const origin = { id: this.next(), run: group.run, serial, site, space, isScalar, isRacing, addresses: new Map() };
    this.ring[(origin.id / STEP) % ORIGINS_KEPT] = origin;
    if (!this.readingSites.has(site)) this.lasting.set(origin.id, origin);
    this.readingSites.add(site);
    return origin;
  }

  addShuffle({ group, serial }: WaveState, gap: Gap, earlier: number): ShuffleOrigin {
    const origin = { id: this.next() | History.fromShuffle, run: group.run, serial, gap, earlier };
    this.ring[(origin.id >> HISTORY_BITS) % ORIGINS_KEPT] = origin;
    return origin;
  }

  /** A register has one origin for all its lanes, so this looks back for the first shuffle in which `lane` got nothing. */
  shuffleOf(id: number, lane: number): ShuffleOrigin | undefined {
    const chain: ShuffleOrigin[] = [];
    for (
      let each = this.findShuffle(id);
      each && chain.length < SHUFFLES_SEARCHED;
      each = this.findShuffle(each.earlier)
    )
      chain.push(each);
    return chain.findLast(({ gap }) => gap.lacks.has(lane)) ?? chain[0];
  }

  /** Returns the origin for bits from a shuffle that a lane stores to global memory. */
  stored(id: number, { wave, site }: AccessBatch, lane: number, isSurplus: boolean): number {
    const shuffle = this.shuffleOf(id, lane);
    if (!shuffle || shuffle.store) return id;
    const lasting = cached(this.lastingIds, `${shuffle.gap.site.id} ${site.id} ${isSurplus} ${lane >> 5}`, () => {
      const store = { site, actor: wave.actor(site.stack, lane), isSurplus };
      const own = this.next();
      this.lasting.set(own, { ...shuffle, id: own, earlier: 0, store });
      return own;
    });
    return lasting | (id - withoutHistory(id));
  }

  /** Tells whether the bits are likely to be a struct's padding, on the stack or beside its members. */
  mayBePadding(id: number): boolean {
    return (id & History.besideData) !== 0 || this.find(id)?.space === 'private_lane';
  }

  siteOf(id: number): Site | undefined {
    return this.find(id)?.site;
  }

  /** A register has one origin for all its lanes, so this prefers `lane` if that lane took part in the read. */
  readOf(id: number, lane?: number): UndefinedRead | undefined {
    const origin = this.find(id);
    if (!origin) return undefined;
    const { run, serial, site, space, isScalar, isRacing, addresses } = origin;
    const [reader] = lane !== undefined && addresses.has(lane) ? [lane] : addresses.keys();
    const { bytes, operation } = site.traits;
    const access = { space, address: BigInt(addresses.get(reader) ?? 0), bytes, operation };
    return { actor: actorOf(run, serial, site.stack, isScalar ? undefined : reader), access, isRacing };
  }

  /** Tells whether a lane is about to store its undefined bits just where it has read them. */
  wasReadAt(id: number, batch: AccessBatch, lane: number): boolean {
    const origin = this.find(id);
    return origin?.space === batch.space && origin.addresses.get(lane) === batch.start + batch.offsetOf(lane);
  }

  private next(): number {
    this.latest = this.latest + STEP < 2 ** 31 ? this.latest + STEP : UNKNOWN_ORIGIN + STEP;
    return this.latest;
  }

  private remembered(id: number): Origin | ShuffleOrigin | undefined {
    const origin = this.ring[(id >> HISTORY_BITS) % ORIGINS_KEPT];
    return origin && withoutHistory(origin.id) === withoutHistory(id) ? origin : this.lasting.get(withoutHistory(id));
  }

  private find(id: number): Origin | undefined {
    const origin = this.remembered(id);
    return origin && 'addresses' in origin ? origin : undefined;
  }

  private findShuffle(id: number): ShuffleOrigin | undefined {
    const origin = this.remembered(id);
    return origin && 'gap' in origin ? origin : undefined;
  }
}
