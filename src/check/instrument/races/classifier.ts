/**
 * Decides whether two conflicting, unordered accesses are a bug, or are themselves the means of ordering. Machine code
 * marks atomic updates, and most atomic loads of global memory. Other atomic loads and stores are known only by their
 * use.
 */
import type { WaveSize } from '../../../isa/targets.js';
import { type Classification, ERROR } from '../diagnostics.js';
import { type Site, Use } from '../sites.js';
import type { LoopAnalysis } from './loops.js';

const NO_BUG: Classification = { severity: 'none' };
const MAYBE_FLAG: Classification = { severity: 'warning', doubt: 'maybe-flag' };
const OPEN: Classification = { severity: 'open' };

const RANK = { read: 0, atomic: 1, write: 2 } as const;

/** In the LDS, the cache bits only tell that the code is unoptimised. */
export function isCoherent(site: Site): boolean {
  return site.traits.coherent && site.has(Use.onGlobal);
}

export class RaceClassifier {
  constructor(private readonly loops: LoopAnalysis) {}

  /** Tells whether a wave may be polling a flag here, so that what it sees orders what follows. */
  mayPoll(site: Site, waveSize: WaveSize): boolean {
    return (
      isCoherent(site) || (!site.has(Use.scatters) && !site.has(Use.strides) && this.loops.isInLoop(site, waveSize))
    );
  }

  classify(first: Site, second: Site, waveSize: WaveSize, settled: boolean): Classification {
    const [a, b] = [first, second].sort((x, y) => RANK[x.traits.operation] - RANK[y.traits.operation]);
    const classification = this.classifyPair(a, b, waveSize);
    const isLoad = a.traits.operation === 'read';
    const maySeed =
      isLoad && (b.has(Use.unlocks) || (b.traits.update ?? 'counts') !== 'counts') && this.loops.mayUpdate(a, waveSize);
    const isCertain = classification === ERROR && !maySeed && !(isLoad && this.mayPoll(a, waveSize));
    return settled || isCertain ? classification : OPEN;
  }

  private classifyPair(a: Site, b: Site, waveSize: WaveSize): Classification {
    if (a.traits.operation === 'write') {
      if (a.has(Use.unlocks) || b.has(Use.unlocks)) return NO_BUG;
      return isCoherent(a) && isCoherent(b) && !a.has(Use.updates) && !b.has(Use.updates) ? MAYBE_FLAG : ERROR;
    }
    if (this.polls(a, waveSize)) return NO_BUG;
    const isPublished = b.has(Use.followsFence) || isCoherent(b);
    if (a.traits.operation === 'atomic') return b.has(Use.unlocks) ? NO_BUG : isPublished ? MAYBE_FLAG : ERROR;
    if (b.traits.operation === 'atomic') {
      if (a.has(Use.seeds) || isCoherent(a)) return NO_BUG;
      return b.traits.update === 'compares' && b.has(Use.seeded) && this.loops.mayUpdate(a, waveSize)
        ? MAYBE_FLAG
        : ERROR;
    }
    if (a.has(Use.seeds) && b.has(Use.unlocks)) return NO_BUG;
    if (!isCoherent(a) || (b.has(Use.updates) && !b.has(Use.followsFence))) return ERROR;
    return b.has(Use.followsFence) ? NO_BUG : MAYBE_FLAG;
  }

  /** A wait that ends at the first read leaves no trace but the shape of its loop. */
  private polls(site: Site, waveSize: WaveSize): boolean {
    const { traits } = site;
    const waits = this.loops.onlyWaits(site, waveSize);
    if (traits.operation === 'atomic')
      return traits.returns && waits && !site.has(Use.seeded) && (!site.has(Use.strides) || site.has(Use.seesChange));
    if (site.has(Use.seesChange) && (waits || traits.coherent)) return true;
    if (!waits || site.has(Use.strides)) return false;
    return traits.coherent || (!site.has(Use.scatters) && !site.has(Use.repeats));
  }
}
