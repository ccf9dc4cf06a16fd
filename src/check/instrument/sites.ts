/** Places in the code, as reached through a chain of calls. Findings are counted by site, and shadows name sites. */
import { cached } from '../../common/collections.js';
import { type AddressRange, contains } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import type { Access, VariableBounds } from '../contract.js';
import type { ShadowedBlock } from './blocks.js';

/** A shadow cell has this many bits for a site. Past that, callers are no longer told apart. */
export const SITE_BITS = 20;
const SITES_WITH_CALLERS = 2 ** (SITE_BITS - 1);

const tooManySites = (): UserError =>
  new UserError(
    `The checks can tell ${2 ** SITE_BITS} places in the code apart, and the program has run more. Each load of a module ` +
      'counts anew, so load it less often, or check a part of the program.',
  );

/** What an access's encoding says about it. */
export interface AccessTraits {
  readonly operation: Access['operation'];
  readonly bytes: number;
  /** It bypasses the compute unit's cache, as volatile and atomic loads do, and on newer targets such stores. */
  readonly coherent: boolean;
  /** For an atomic: `counts` adds or subtracts, and `returns` hands the old value to the wave. */
  readonly update?: 'counts' | 'swaps' | 'compares' | 'other';
  readonly returns: boolean;
}

const NO_ACCESS: AccessTraits = { operation: 'read', bytes: 0, coherent: false, returns: false };

/** The return addresses of open calls, innermost first. Equal chains are one object. */
export class Callers {
  readonly sites = new Map<ProbePoint, Site>();
  private readonly inner = new Map<number, Callers>();

  constructor(readonly stack: readonly number[]) {}

  calling(returnAddress: number): Callers {
    return cached(this.inner, returnAddress, () => new Callers([returnAddress, ...this.stack]));
  }
}

/** One phase of one instruction. */
export class ProbePoint {
  lastCallers: Callers | undefined = undefined;
  lastSite: Site | undefined = undefined;

  constructor(
    readonly pc: number,
    readonly traits: AccessTraits,
  ) {}
}

export class Site {
  lastBlock: ShadowedBlock | undefined = undefined;
  /** Null if the main thread knows of none. Private addresses count from the frame's base. */
  variable: VariableBounds | null | undefined = undefined;
  /** The barrier that was last passed on the way here, among those met so far, that comes last in the code. */
  afterBarrier: Site | undefined = undefined;

  /** How the site has been seen to be used, from which races/verdicts.ts tells flags and locks from data. */
  readonly use = {
    onGlobal: false,
    scatters: false,
    /** One wave came back for another address, the same address, or the same with a new value in it. */
    strides: false,
    repeats: false,
    seesChange: false,
    /** A load whose wave went on to update the place atomically, and an atomic after such a load. */
    seeds: false,
    seeded: false,
    /** A store to a place that its wave took with an exchange, had loaded, or reached straight after a fence. */
    unlocks: false,
    updates: false,
    followsFence: false,
  };
  lastWave = 0;
  lastClock = 0;
  lastArenaWord = 0;

  constructor(
    readonly id: number,
    /** The instruction, and then its callers. */
    readonly stack: readonly number[],
    readonly traits: AccessTraits,
  ) {}

  /** By address, from the outermost caller inwards. */
  comesAfter(other: Site): boolean {
    const [own, others] = [this.stack.toReversed(), other.stack.toReversed()];
    const level = own.findIndex((pc, index) => pc !== others[index]);
    return level >= 0 && own[level] > others[level];
  }
}

export class Sites {
  readonly noCallers = new Callers([]);
  readonly all: Site[] = [];
  /** By pc plus a fraction for the phase, so that code which is translated again keeps its sites. */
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
      const site = new Site(this.all.length, [point.pc, ...known.stack], point.traits);
      this.all.push(site);
      return site;
    });
    return point.lastSite;
  }

  forget(code: AddressRange): void {
    for (const [key, { pc }] of this.points) if (contains(code, pc)) this.points.delete(key);
  }
}
