/**
 * Decides whether two conflicting, unordered accesses are a bug, or are themselves the means of ordering. Machine code
 * marks atomic updates, and most atomic loads of global memory. Other atomic loads and stores are known only by their
 * use.
 */
import type { WaveSize } from '../../../isa/targets.js';
import { type Classification, ERROR } from '../diagnostics.js';
import type { Site } from '../sites.js';
import type { LoopAnalysis } from './loops.js';

const NO_BUG: Classification = { severity: 'none' };
const MAYBE_FLAG: Classification = { severity: 'warning', doubt: 'maybe-flag' };
const OPEN: Classification = { severity: 'open' };

const RANK = { read: 0, atomic: 1, write: 2 } as const;

/** In the LDS, the cache bits only tell that the code is unoptimised. */
export function isCoherent({ traits, use }: Site): boolean {
  return traits.coherent && use.onGlobal;
}

export class RaceClassifier {
  constructor(private readonly loops: LoopAnalysis) {}

  /** Tells whether a wave may be polling a flag here, so that what it sees orders what follows. */
  mayPoll(site: Site, waveSize: WaveSize): boolean {
    const { use } = site;
    return isCoherent(site) || (!use.scatters && !use.strides && this.loops.isInLoop(site, waveSize));
  }

  classify(first: Site, second: Site, waveSize: WaveSize, settled: boolean): Classification {
    const [a, b] = [first, second].sort((x, y) => RANK[x.traits.operation] - RANK[y.traits.operation]);
    const classification = this.classifyPair(a, b, waveSize);
    const isLoad = a.traits.operation === 'read';
    const maySeed =
      isLoad && (b.use.unlocks || (b.traits.update ?? 'counts') !== 'counts') && this.loops.mayUpdate(a, waveSize);
    const isCertain = classification === ERROR && !maySeed && !(isLoad && this.mayPoll(a, waveSize));
    return settled || isCertain ? classification : OPEN;
  }

  private classifyPair(a: Site, b: Site, waveSize: WaveSize): Classification {
    const store = b.use;
    if (a.traits.operation === 'write') {
      if (a.use.unlocks || store.unlocks) return NO_BUG;
      return isCoherent(a) && isCoherent(b) && !a.use.updates && !store.updates ? MAYBE_FLAG : ERROR;
    }
    if (this.polls(a, waveSize)) return NO_BUG;
    const isPublished = store.followsFence || isCoherent(b);
    if (a.traits.operation === 'atomic') return store.unlocks ? NO_BUG : isPublished ? MAYBE_FLAG : ERROR;
    if (b.traits.operation === 'atomic') {
      if (a.use.seeds || isCoherent(a)) return NO_BUG;
      return b.traits.update === 'compares' && b.use.seeded && this.loops.mayUpdate(a, waveSize) ? MAYBE_FLAG : ERROR;
    }
    if (a.use.seeds && store.unlocks) return NO_BUG;
    if (!isCoherent(a) || (store.updates && !store.followsFence)) return ERROR;
    return store.followsFence ? NO_BUG : MAYBE_FLAG;
  }

  /** A wait that ends at the first read leaves no trace but the shape of its loop. */
  private polls(site: Site, waveSize: WaveSize): boolean {
    const { traits, use } = site;
    const waits = this.loops.onlyWaits(site, waveSize);
    if (traits.operation === 'atomic')
      return traits.returns && waits && !use.seeded && (!use.strides || use.seesChange);
    if (use.seesChange && (waits || traits.coherent)) return true;
    if (!waits || use.strides) return false;
    return traits.coherent || (!use.scatters && !use.repeats);
  }
}
