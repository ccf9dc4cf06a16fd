/** A site is an instruction together with a chain of calls that leads to it. Diagnostics and cells refer to sites. */
import { cached } from '../../common/collections.js';
import { type AddressRange, contains } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import type { Access, VariableBounds } from '../contract.js';
import type { ShadowedBlock } from './blocks.js';
import { readLong, SITE_WORDS, SiteWords, writeLong } from './records.js';
import { WordTable } from './word-table.js';

/** A shadow cell has this many bits for a site. Past that, callers are no longer told apart. */
export const SITE_BITS = 20;
const SITES_WITH_CALLERS = 2 ** (SITE_BITS - 1);

const tooManySites = (): UserError =>
  new UserError(
    `The checks can tell ${2 ** SITE_BITS} places in the code apart, and the program has run more. Each load of a module ` +
      'counts anew, so load it less often, or check a part of the program.',
  );

/** The traits are what an instruction's encoding says about its access. */
export interface AccessTraits {
  readonly operation: Access['operation'];
  readonly bytes: number;
  /**
   * The access bypasses the compute unit's cache, as volatile and atomic loads do, and on newer targets such stores.
   */
  readonly coherent: boolean;
  /** An atomic that `counts` adds or subtracts, and one that `returns` hands the old value to the wave. */
  readonly update?: 'counts' | 'swaps' | 'compares' | 'other';
  readonly returns: boolean;
}

const NO_ACCESS: AccessTraits = { operation: 'read', bytes: 0, coherent: false, returns: false };

/** These record how a site has been used, from which races/classifier.ts tells flags and locks from data. */
export const Use = {
  onGlobal: 1,
  scatters: 2,
  /** One wave came back for another address, the same address, or the same with a new value in it. */
  strides: 4,
  repeats: 8,
  seesChange: 16,
  /** A load seeds if its wave goes on to update the word atomically, and that atomic is then seeded. */
  seeds: 32,
  seeded: 64,
  /** A store goes to a word that its wave had exchanged, or had loaded, or it comes straight after a fence. */
  unlocks: 128,
  updates: 256,
  followsFence: 512,
} as const;

/** This holds the return addresses of open calls, innermost first. Equal chains are one object. */
export class Callers {
  private static count = 0;
  readonly id = ++Callers.count;
  readonly sites = new Map<ProbePoint, Site>();
  private readonly inner = new Map<number, Callers>();

  constructor(readonly stack: readonly number[]) {}

  calling(returnAddress: number): Callers {
    return cached(this.inner, returnAddress, () => new Callers([returnAddress, ...this.stack]));
  }
}

/** A probe point is one phase of one instruction. */
export class ProbePoint {
  private static count = 0;
  readonly id = ++ProbePoint.count;
  lastCallers: Callers | undefined = undefined;
  lastSite: Site | undefined = undefined;

  constructor(
    readonly pc: number,
    readonly traits: AccessTraits,
  ) {}
}

export class Site {
  lastBlock: ShadowedBlock | undefined = undefined;
  /** This is null if the main thread knows of no variable. Private addresses count from the frame's base. */
  variable: VariableBounds | null | undefined = undefined;
  /** Of the barriers that waves have passed last on their way here, this one comes last in the code. */
  afterBarrier: Site | undefined = undefined;

  private readonly at: number;

  /** `records` has the `SiteWords` of all sites. */
  constructor(
    readonly id: number,
    /** The stack holds the instruction, and then its callers. */
    readonly stack: readonly number[],
    readonly traits: AccessTraits,
    private readonly records: Int32Array,
  ) {
    this.at = id * SITE_WORDS;
  }

  get lastWave(): number {
    return this.records[this.at + SiteWords.lastWave];
  }

  set lastWave(serial: number) {
    this.records[this.at + SiteWords.lastWave] = serial;
  }

  has(use: number): boolean {
    return (this.records[this.at + SiteWords.use] & use) !== 0;
  }

  note(use: number): void {
    this.records[this.at + SiteWords.use] |= use;
  }

  /** Notes a read of a word of the arena, and whether its wave has read another here since the barrier. */
  noteRead(serial: number, clock: number, barrierClock: number, arenaWord: number): void {
    const { records, at } = this;
    const isBack = this.lastWave === serial && records[at + SiteWords.lastClock] > barrierClock;
    if (isBack && readLong(records, at + SiteWords.lastArenaWord) !== arenaWord) this.note(Use.strides);
    this.lastWave = serial;
    records[at + SiteWords.lastClock] = clock;
    writeLong(records, at + SiteWords.lastArenaWord, arenaWord);
  }

  /** Compares addresses, from the outermost caller inwards. */
  comesAfter(other: Site): boolean {
    const [own, others] = [this.stack.toReversed(), other.stack.toReversed()];
    const level = own.findIndex((pc, index) => pc !== others[index]);
    return level >= 0 && own[level] > others[level];
  }
}

export class Sites {
  readonly noCallers = new Callers([]);
  readonly all: Site[] = [];
  readonly records = new WordTable(SITE_WORDS * 2 ** SITE_BITS);
  /** Each key is a pc plus a fraction for the phase, so that code which is translated again keeps its sites. */
  private readonly points = new Map<number, ProbePoint>();

  pointAt(pc: number, phase = 0, traits = NO_ACCESS): ProbePoint {
    return cached(this.points, pc + phase / 64, () => new ProbePoint(pc, traits));
  }

  of(point: ProbePoint, callers: Callers): Site {
    if (point.lastCallers === callers && point.lastSite) return point.lastSite;
    const known = this.all.length < SITES_WITH_CALLERS || callers.sites.has(point) ? callers : this.noCallers;
    point.lastCallers = callers;
    point.lastSite = cached(known.sites, point, () => {
      if (this.all.length === 2 ** SITE_BITS) throw tooManySites();
      const site = new Site(this.all.length, [point.pc, ...known.stack], point.traits, this.records.view(0));
      this.all.push(site);
      return site;
    });
    return point.lastSite;
  }

  forget(code: AddressRange): void {
    for (const [key, { pc }] of this.points) if (contains(code, pc)) this.points.delete(key);
  }
}
