/**
 * Whether two conflicting accesses that nothing orders are a bug, or are the very means of ordering. Machine code marks
 * atomic updates, and most atomic loads of global memory. Other atomic loads and stores are known only by their use.
 */
import type { WaveSize } from '../../../isa/targets.js';
import { ERROR, type Ruling } from '../diagnostics.js';
import type { Site } from '../sites.js';
import type { Surroundings } from './loops.js';

const NO_BUG: Ruling = { severity: 'none' };
const MAYBE_FLAG: Ruling = { severity: 'warning', doubt: 'maybe-flag' };
const OPEN: Ruling = { severity: 'open' };

const RANK = { read: 0, atomic: 1, write: 2 } as const;

/** In the LDS, the mark only tells that the code is unoptimised. */
export function isCoherent({ nature, use }: Site): boolean {
  return nature.coherent && use.onGlobal;
}

export class Verdicts {
  constructor(private readonly surroundings: Surroundings) {}

  /** Whether a wave may be looking at a flag here, so that what it sees orders what follows. */
  mayPoll(site: Site, waveSize: WaveSize): boolean {
    const { use } = site;
    return isCoherent(site) || (!use.scatters && !use.strides && this.surroundings.isInLoop(site, waveSize));
  }

  rule(first: Site, second: Site, waveSize: WaveSize, settled: boolean): Ruling {
    const [a, b] = [first, second].sort((x, y) => RANK[x.nature.operation] - RANK[y.nature.operation]);
    const ruling = this.rulingOn(a, b, waveSize);
    const isLoad = a.nature.operation === 'read';
    const maySeed =
      isLoad &&
      (b.use.unlocks || (b.nature.update ?? 'counts') !== 'counts') &&
      this.surroundings.mayUpdate(a, waveSize);
    const isCertain = ruling === ERROR && !maySeed && !(isLoad && this.mayPoll(a, waveSize));
    return settled || isCertain ? ruling : OPEN;
  }

  private rulingOn(a: Site, b: Site, waveSize: WaveSize): Ruling {
    const store = b.use;
    if (a.nature.operation === 'write') {
      if (a.use.unlocks || store.unlocks) return NO_BUG;
      return isCoherent(a) && isCoherent(b) && !a.use.updates && !store.updates ? MAYBE_FLAG : ERROR;
    }
    if (this.polls(a, waveSize)) return NO_BUG;
    const isPublished = store.followsFence || isCoherent(b);
    if (a.nature.operation === 'atomic') return store.unlocks ? NO_BUG : isPublished ? MAYBE_FLAG : ERROR;
    if (b.nature.operation === 'atomic') {
      if (a.use.seeds || isCoherent(a)) return NO_BUG;
      return b.nature.update === 'compares' && b.use.seeded && this.surroundings.mayUpdate(a, waveSize)
        ? MAYBE_FLAG
        : ERROR;
    }
    if (a.use.seeds && store.unlocks) return NO_BUG;
    if (!isCoherent(a) || (store.updates && !store.followsFence)) return ERROR;
    return store.followsFence ? NO_BUG : MAYBE_FLAG;
  }

  /** A wait that ends at the first look leaves no trace but the shape of its loop. */
  private polls(site: Site, waveSize: WaveSize): boolean {
    const { nature, use } = site;
    const waits = this.surroundings.onlyWaits(site, waveSize);
    if (nature.operation === 'atomic')
      return nature.returns && waits && !use.seeded && (!use.strides || use.seesChange);
    if (use.seesChange && (waits || nature.coherent)) return true;
    if (!waits || use.strides) return false;
    return nature.coherent || (!use.scatters && !use.repeats);
  }
}
