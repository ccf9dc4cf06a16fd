/** Works out how many steps one access of a wave takes. docs/profiling.md states these rules. */
import { cached } from '../common/collections.js';
import type { Target } from '../isa/targets.js';
import { excessOf, type Traffic } from './counts.js';

const LANES = 64;
export const BANKS = 32;
const MOST_BANKS = 2 * BANKS;
export const BANK_BYTES = 4;

const IN_ORDER = Uint8Array.from({ length: LANES }, (_, lane) => lane);

/** CDNA serves a read of 16 bytes to two distant sets of four lanes at a time. */
const CDNA_WIDE_READS = IN_ORDER.map((at) => (at & 32) + [0, 20, 4, 16, 8, 28, 12, 24][(at >> 2) & 7] + (at & 3));

/** With twice the banks, it serves four such sets at a time. */
const DOUBLED_WIDE_READS = IN_ORDER.map((at) => (at & 32) + [0, 12, 20, 24, 4, 8, 16, 28][(at >> 2) & 7] + (at & 3));

/** A segment is a line of the chip's first cache. */
export function segmentBytesOf({ cacheLineBytes }: Target): number {
  return cacheLineBytes;
}

/** A request holds the lanes of one access that go to one kind of memory. It is filled in anew for each access. */
abstract class Request {
  protected count = 0;
  protected readonly lanes = new Uint8Array(LANES);
  protected readonly addresses = new Float64Array(LANES);

  /** Lanes come in rising order. */
  add(lane: number, address: number): void {
    this.lanes[this.count] = lane;
    this.addresses[this.count++] = address;
  }

  protected settle(traffic: Traffic, bytes: number, steps: number, fewestSteps: number, banks?: number): void {
    traffic.accesses++;
    traffic.steps += steps;
    traffic.fewestSteps += fewestSteps;
    if (steps - fewestSteps > excessOf(traffic.worst))
      traffic.worst = { steps, fewestSteps, bytes, stride: this.usualStride(), banks };
    this.count = 0;
  }

  private usualStride(): number | undefined {
    const strides = new Map<number, { times: number }>();
    for (let index = 1; index < this.count; index++) {
      cached(strides, this.addresses[index] - this.addresses[index - 1], () => ({ times: 0 })).times++;
    }
    return [...strides].find(([, { times }]) => 2 * times >= this.count)?.[0];
  }
}

/** A global request takes a transaction for each aligned segment that it touches. */
export class GlobalRequest extends Request {
  private readonly sorted = new Float64Array(LANES);
  private readonly perSegment: number;

  constructor(target: Target) {
    super();
    this.perSegment = 1 / segmentBytesOf(target);
  }

  countInto(traffic: Traffic, bytes: number): void {
    const { count, addresses, sorted, perSegment } = this;
    if (count === 0) return;
    // Lanes are mostly in order already.
    for (let index = 0; index < count; index++) {
      const address = addresses[index];
      let at = index;
      for (; at > 0 && sorted[at - 1] > address; at--) sorted[at] = sorted[at - 1];
      sorted[at] = address;
    }
    let segments = 0;
    let usedBytes = 0;
    let coveredEnd = 0;
    let nextSegment = 0;
    for (let index = 0; index < count; index++) {
      const start = sorted[index];
      const end = start + bytes;
      usedBytes += start < coveredEnd ? end - coveredEnd : bytes;
      coveredEnd = end;
      if (end * perSegment <= nextSegment) continue;
      const first = Math.max(Math.floor(start * perSegment), nextSegment);
      nextSegment = Math.ceil(end * perSegment);
      segments += nextSegment - first;
    }
    this.settle(traffic, bytes, segments, Math.ceil(usedBytes * perSegment));
  }
}

/** Lanes are served in sets that could fill the banks once. A set takes a pass for each word of its busiest bank. */
export class SharedRequest extends Request {
  private readonly byLane = new Float64Array(LANES);
  private readonly wordsInBank = new Uint8Array(MOST_BANKS);
  private readonly words = new Int32Array(MOST_BANKS * LANES);

  constructor(private readonly target: Target) {
    super();
  }

  countInto(traffic: Traffic, bytes: number, reads: boolean): void {
    const { count, lanes, addresses, byLane } = this;
    if (count === 0) return;
    byLane.fill(-1);
    for (let index = 0; index < count; index++) byLane[lanes[index]] = addresses[index];
    const { interleavesWideLdsReads, doublesWideLdsReads } = this.target;
    const banks = reads && doublesWideLdsReads && (bytes === 8 || bytes === 16) ? MOST_BANKS : BANKS;
    const interleaved = banks === BANKS ? CDNA_WIDE_READS : DOUBLED_WIDE_READS;
    const order = reads && bytes === 16 && interleavesWideLdsReads ? interleaved : IN_ORDER;
    const setSize = banks / (bytes <= 4 ? 1 : bytes <= 8 ? 2 : 4);
    let passes = 0;
    let sets = 0;
    for (let first = 0; first < LANES; first += setSize) {
      const depth = this.busiestBank(order, first, first + setSize, bytes, banks);
      passes += depth;
      if (depth > 0) sets++;
    }
    this.settle(traffic, bytes, passes, sets, banks);
  }

  private busiestBank(order: Uint8Array, first: number, end: number, bytes: number, banks: number): number {
    const { byLane, wordsInBank, words } = this;
    wordsInBank.fill(0);
    let most = 0;
    for (let position = first; position < end; position++) {
      const address = byLane[order[position]];
      if (address < 0) continue;
      const lastWord = (address + bytes - 1) >>> 2;
      for (let word = address >>> 2; word <= lastWord; word++) {
        const bank = word & (banks - 1);
        const known = wordsInBank[bank];
        let index = 0;
        while (index < known && words[index * banks + bank] !== word) index++;
        if (index < known) continue;
        words[known * banks + bank] = word;
        wordsInBank[bank] = known + 1;
        if (known >= most) most = known + 1;
      }
    }
    return most;
  }
}
