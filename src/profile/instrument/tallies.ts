/** Where the counts pile up while waves run. */
import { cached } from '../../common/collections.js';
import type { WaveSize } from '../../isa/targets.js';
import type { CutRun, KernelCounts, Run, Spot } from '../contract.js';
import { type Counts, noCounts } from '../counts.js';

/** One instruction. Waves mostly reach it as the last one did, so it remembers where that one's counts went. */
export class Site {
  runContext?: Context;
  run?: RunTally;
  countsContext?: Context;
  counts?: Counts;

  constructor(
    readonly spot: Spot,
    readonly size: number,
    readonly isVector: boolean,
  ) {}
}

export class RunTally implements Run {
  executions = 0;
  /** Those that were not spill code, and the sum of their active lanes. */
  laneExecutions = 0;
  activeLanes = 0;
  /** That of the function which the run calls. */
  callee?: Context;

  constructor(
    readonly first: Spot,
    readonly last: Spot,
    /** The kernel's slots for the lines that it enters. */
    readonly slots: readonly number[],
    readonly closingSlots: readonly number[],
    readonly callRank: number,
  ) {}
}

/** A kernel, and the call that the work of library code counts for. */
export class Context {
  /** By last spot, then by first. */
  readonly runs = new Map<Spot, Map<Spot, RunTally>>();
  readonly counts = new Map<Spot, Counts>();

  constructor(
    readonly kernel: KernelTally,
    readonly call: Spot | undefined,
    readonly rank: number,
  ) {}

  countsAt(spot: Spot): Counts {
    return cached(this.counts, spot, noCounts);
  }

  calleeOf({ last, callRank }: RunTally): Context {
    const { kernel } = this;
    return callRank < this.rank ? this : cached(kernel.contexts, last, () => new Context(kernel, last, callRank));
  }
}

export class KernelTally {
  dispatches = 0;
  waves = 0;
  workItems = 0;
  readonly root = new Context(this, undefined, 0);
  readonly contexts = new Map<Spot, Context>();
  /** Lines get slots in the order in which they are met, so that a wave keeps masks for its own kernel's only. */
  readonly slotsOfLines = new Map<number, number>();
  readonly entered: number[] = [];
  readonly cutRuns: CutRun[] = [];

  constructor(
    readonly entry: Spot,
    readonly waveSize: WaveSize,
  ) {}

  slotOf(line: number): number {
    return cached(this.slotsOfLines, line, () => this.entered.push(0) - 1);
  }

  /** Spreads the runs' counts over their instructions, and so is called once. */
  finish(sites: ReadonlyMap<Spot, Site>): KernelCounts {
    const contexts = [this.root, ...this.contexts.values()];
    for (const context of contexts) {
      for (const run of [...context.runs.values()].flatMap((byFirst) => [...byFirst.values()])) {
        for (let site = sites.get(run.first); site && site.spot <= run.last; site = sites.get(site.spot + site.size)) {
          const counts = context.countsAt(site.spot);
          counts.instructions += run.executions;
          if (!site.isVector) continue;
          counts.vectorInstructions += run.laneExecutions;
          counts.activeLanes += run.activeLanes;
        }
      }
    }
    const { entry, waveSize, dispatches, waves, workItems, cutRuns } = this;
    return {
      ...{ entry, waveSize, dispatches, waves, workItems, cutRuns },
      entered: new Map(Array.from(this.slotsOfLines, ([line, slot]) => [line, this.entered[slot]])),
      instructions: contexts.flatMap(({ call, counts: all }) =>
        Array.from(all, ([spot, counts]) => ({ spot, call, counts })),
      ),
    };
  }
}
