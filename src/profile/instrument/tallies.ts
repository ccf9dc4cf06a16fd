/** The counts accumulate in these objects while waves run. */
import { cached } from '../../common/collections.js';
import type { WaveSize } from '../../isa/targets.js';
import type { CodeOffset, KernelCounts, Span, UnfinishedSpan } from '../contract.js';
import { type Counts, noCounts } from '../counts.js';

/** Waves mostly reach an instruction as the last one did, so it caches where that wave's counts went. */
export class CountedInstruction {
  spanContext?: CallContext;
  span?: SpanTally;
  countsContext?: CallContext;
  counts?: Counts;

  constructor(
    readonly codeOffset: CodeOffset,
    readonly size: number,
    readonly isVector: boolean,
  ) {}
}

export class SpanTally implements Span {
  executions = 0;
  /** These count the executions that were not spill code, and sum their active lanes. */
  laneExecutions = 0;
  activeLanes = 0;
  /** This is the context of the function that the span calls. */
  callee?: CallContext;

  constructor(
    readonly first: CodeOffset,
    readonly last: CodeOffset,
    /** These are the kernel's slots for the lines that the span enters. */
    readonly slots: readonly number[],
    readonly closingSlots: readonly number[],
    readonly callRank: number,
  ) {}
}

/** A context is a kernel, together with the call that the work of library code counts for. */
export class CallContext {
  /** The spans are keyed by their last code offset, and then by their first. */
  readonly spans = new Map<CodeOffset, Map<CodeOffset, SpanTally>>();
  readonly counts = new Map<CodeOffset, Counts>();

  constructor(
    readonly kernel: KernelTally,
    readonly call: CodeOffset | undefined,
    readonly rank: number,
  ) {}

  countsAt(codeOffset: CodeOffset): Counts {
    return cached(this.counts, codeOffset, noCounts);
  }

  calleeOf({ last, callRank }: SpanTally): CallContext {
    const { kernel } = this;
    return callRank < this.rank ? this : cached(kernel.contexts, last, () => new CallContext(kernel, last, callRank));
  }
}

export class KernelTally {
  dispatches = 0;
  waves = 0;
  workItems = 0;
  readonly root = new CallContext(this, undefined, 0);
  readonly contexts = new Map<CodeOffset, CallContext>();
  /** Lines get slots in the order in which they are met, so that a wave keeps masks for its own kernel's only. */
  readonly slotsOfLines = new Map<number, number>();
  readonly entered: number[] = [];
  readonly unfinishedSpans: UnfinishedSpan[] = [];

  constructor(
    readonly entry: CodeOffset,
    readonly waveSize: WaveSize,
  ) {}

  slotOf(line: number): number {
    return cached(this.slotsOfLines, line, () => this.entered.push(0) - 1);
  }

  /** Spreads the spans' counts over their instructions, and so must be called only once. */
  finish(instructions: ReadonlyMap<CodeOffset, CountedInstruction>): KernelCounts {
    const contexts = [this.root, ...this.contexts.values()];
    for (const context of contexts) {
      for (const span of [...context.spans.values()].flatMap((byFirst) => [...byFirst.values()])) {
        for (
          let counted = instructions.get(span.first);
          counted && counted.codeOffset <= span.last;
          counted = instructions.get(counted.codeOffset + counted.size)
        ) {
          const counts = context.countsAt(counted.codeOffset);
          counts.instructions += span.executions;
          if (!counted.isVector) continue;
          counts.vectorInstructions += span.laneExecutions;
          counts.activeLanes += span.activeLanes;
        }
      }
    }
    const { entry, waveSize, dispatches, waves, workItems, unfinishedSpans } = this;
    return {
      ...{ entry, waveSize, dispatches, waves, workItems, unfinishedSpans },
      entered: new Map(Array.from(this.slotsOfLines, ([line, slot]) => [line, this.entered[slot]])),
      instructions: contexts.flatMap(({ call, counts: all }) =>
        Array.from(all, ([codeOffset, counts]) => ({ codeOffset, call, counts })),
      ),
    };
  }
}
