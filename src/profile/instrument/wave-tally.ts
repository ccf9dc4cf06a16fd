import type { CodeOffset, UnfinishedSpan } from '../contract.js';
import type { CallContext, KernelTally, SpanTally } from './tallies.js';

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x5555_5555);
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

function maskOf(low: number, high: number): bigint {
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
}

/** Tracks the wave in one slot: where its span began, and which lanes have entered which lines. */
export class WaveTally {
  /** The id is 0 once the wave has ended. */
  id = 0;
  kernel!: KernelTally;
  first: CodeOffset = 0;
  /** There is a context for each depth of calls. */
  readonly contexts: CallContext[] = [];
  /** Spill code has borrowed exec, so the lanes that count are still those from before. */
  isSpilling = false;
  private low = 0;
  private high = 0;
  /** These lanes have a work-item. */
  private usedLow = 0;
  private usedHigh = 0;
  /** There are two words of lanes for each of the kernel's slots. */
  private entered = new Int32Array(0);

  begin(id: number, kernel: KernelTally, low: number, high: number): void {
    // Only the slots of the last wave's kernel can be in use.
    if (this.contexts.length > 0) this.entered.fill(0, 0, 2 * this.kernel.entered.length);
    this.id = id;
    this.kernel = kernel;
    this.first = kernel.entry;
    this.contexts[0] = kernel.root;
    this.isSpilling = false;
    this.usedLow = low;
    this.usedHigh = high;
    kernel.waves++;
    kernel.workItems += countBits(low) + countBits(high);
  }

  noteExec(low: number, high: number): void {
    if (this.isSpilling) return;
    this.low = low;
    this.high = high;
  }

  count(span: SpanTally): void {
    const { low, high } = this;
    span.executions++;
    this.enter(span.slots, low, high);
    if (this.isSpilling) return;
    span.laneExecutions++;
    span.activeLanes += countBits(low) + countBits(high);
  }

  end(span: SpanTally): void {
    this.enter(span.closingSlots, this.usedLow, this.usedHigh);
    this.id = 0;
  }

  cutAt(last: CodeOffset): UnfinishedSpan {
    const { entered, kernel } = this;
    const lanesIn = (slot: number): bigint => maskOf(entered[2 * slot] ?? 0, entered[2 * slot + 1] ?? 0);
    return {
      first: this.first,
      last,
      lanes: maskOf(this.low, this.high),
      entered: new Map(Array.from(kernel.slotsOfLines, ([line, slot]) => [line, lanesIn(slot)])),
    };
  }

  private enter(slots: readonly number[], low: number, high: number): void {
    if (this.entered.length < 2 * this.kernel.entered.length) this.grow();
    const { entered, kernel } = this;
    for (const slot of slots) {
      const newLow = low & ~entered[2 * slot];
      const newHigh = high & ~entered[2 * slot + 1];
      if ((newLow | newHigh) === 0) continue;
      entered[2 * slot] |= newLow;
      entered[2 * slot + 1] |= newHigh;
      kernel.entered[slot] += countBits(newLow) + countBits(newHigh);
    }
  }

  private grow(): void {
    const larger = new Int32Array(4 * this.kernel.entered.length);
    larger.set(this.entered);
    this.entered = larger;
  }
}
