/** Reads where the lanes of an access go, and counts it. A lane's private memory is not counted. */

import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import type { WaveRef, WordIndex } from '../../common/addresses.js';
import { laneRequests, registersOf, scalarInRow, type WorkerContext } from '../../gpu/instrument-contract.js';
import type { LaneAccess } from '../../isa/ir/effects.js';
import { Scalar } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import type { Counts, Traffic } from '../counts.js';
import { BANK_BYTES, GlobalRequest, SharedRequest, segmentBytesOf } from '../memory-model.js';

const WORD = 2 ** 32;

function lowestBit(word: number): number {
  return 31 - Math.clz32(word & -word);
}

/**
 * An instruction's next access mostly has the same lanes at the same distances, and so takes as many steps as this one.
 */
class PreviousAccess {
  /** The access was counted here. This is undefined if its counts cannot be reused. */
  traffic?: Traffic = undefined;
  lowLanes = 0;
  highLanes = 0;
  /** The first lane lay at this offset in a segment, or in a bank's word. */
  alignment = 0;
  readonly distances = new Int32Array(64);
  steps = 0;
  fewestSteps = 0;
}

/**
 * These are the parts of a `LaneAccess` that a probe needs. `mask` and `offsets` are word indices in the wave's record.
 */
export class AccessShape {
  readonly isLocal: boolean;
  readonly isGeneric: boolean;
  readonly hasDescriptor: boolean;
  readonly mask: number;
  readonly offsets: number;
  readonly offsetWords: number;
  readonly bytes: number;
  readonly reads: boolean;
  readonly last = new PreviousAccess();

  constructor(
    readonly access: LaneAccess,
    readonly waveSize: WaveSize,
  ) {
    this.isLocal = access.space === 'local';
    this.isGeneric = access.space === 'generic';
    this.hasDescriptor = access.buffer !== undefined;
    this.mask = access.lanes ?? Scalar.execLo;
    this.offsets = scalarInRow(access.offset?.row ?? 0, waveSize);
    this.offsetWords = access.offset?.words ?? 0;
    this.bytes = access.transfer.bytes;
    this.reads = access.transfer.kind === 'load';
  }
}

export class AccessCounter {
  private readonly words: Int32Array;
  private readonly global: GlobalRequest;
  private readonly shared: SharedRequest;
  private readonly segmentBytes: number;

  constructor(private readonly worker: WorkerContext) {
    this.words = worker.arena.words;
    this.global = new GlobalRequest(worker.target);
    this.shared = new SharedRequest(worker.target);
    this.segmentBytes = segmentBytesOf(worker.target);
  }

  count(counts: Counts, wave: WaveRef, shape: AccessShape, baseLow: number, baseHigh: number): void {
    if (shape.hasDescriptor) {
      this.readBufferLanes(wave, shape, baseLow, baseHigh);
      this.global.countInto(counts.global, shape.bytes);
    } else if (!this.repeat(counts, registersOf(wave), shape, baseLow, baseHigh)) {
      const { last } = shape;
      const { steps, fewestSteps } = last.traffic ?? counts.global;
      this.readLanes(registersOf(wave), shape, baseLow >>> 0, baseHigh);
      this.global.countInto(counts.global, shape.bytes);
      this.shared.countInto(counts.shared, shape.bytes, shape.reads);
      if (!last.traffic) return;
      last.steps = last.traffic.steps - steps;
      last.fewestSteps = last.traffic.fewestSteps - fewestSteps;
    }
  }

  /**
   * Handles an access that is like the previous one, or needs no counting. Any other is remembered, and gives false.
   */
  private repeat(counts: Counts, at: WordIndex, shape: AccessShape, baseLow: number, baseHigh: number): boolean {
    const { words } = this;
    const { waveSize, offsetWords, last } = shape;
    const lowLanes = words[at + shape.mask];
    const highLanes = waveSize === 64 ? words[at + shape.mask + 1] : 0;
    if ((lowLanes | highLanes) === 0) return true;
    if (offsetWords === 0) return false;
    const { distances } = last;
    const offsets = at + shape.offsets;
    const highs = offsets + waveSize;
    const firstLane = lowLanes !== 0 ? lowestBit(lowLanes) : 32 + lowestBit(highLanes);
    const first = words[offsets + firstLane];
    const firstHigh = offsetWords > 1 ? words[highs + firstLane] : 0;
    let changes = (lowLanes ^ last.lowLanes) | (highLanes ^ last.highLanes);
    let highsDiffer = 0;
    for (let lane = firstLane; lane < waveSize; lane++) {
      if ((((lane < 32 ? lowLanes : highLanes) >>> lane) & 1) === 0) continue;
      const distance = (words[offsets + lane] - first) | 0;
      changes |= distance ^ distances[lane];
      distances[lane] = distance;
      if (offsetWords > 1) highsDiffer |= words[highs + lane] ^ firstHigh;
    }
    const carry = (baseLow >>> 0) + (first >>> 0) < WORD ? 0 : 1;
    const aperture = shape.isGeneric ? baseHigh + firstHigh + carry : 0;
    const isShared = shape.isLocal || aperture === LOCAL_APERTURE;
    const isPrivate = aperture === PRIVATE_APERTURE;
    const traffic = highsDiffer !== 0 || isPrivate ? undefined : isShared ? counts.shared : counts.global;
    const alignment = (baseLow + first) & ((isShared ? BANK_BYTES : this.segmentBytes) - 1);
    if (traffic && traffic === last.traffic && changes === 0 && alignment === last.alignment) {
      traffic.accesses++;
      traffic.steps += last.steps;
      traffic.fewestSteps += last.fewestSteps;
      return true;
    }
    last.traffic = traffic;
    last.lowLanes = lowLanes;
    last.highLanes = highLanes;
    last.alignment = alignment;
    return isPrivate && highsDiffer === 0;
  }

  private readLanes(at: WordIndex, shape: AccessShape, baseLow: number, baseHigh: number): void {
    const { words, global, shared } = this;
    const { waveSize, offsetWords, isLocal, isGeneric } = shape;
    const offsets = at + shape.offsets;
    for (let half = 0; half < waveSize; half += 32) {
      for (let rest = words[at + shape.mask + (half >> 5)]; rest !== 0; rest &= rest - 1) {
        const lane = half + lowestBit(rest);
        const sum = baseLow + (offsetWords > 0 ? words[offsets + lane] >>> 0 : 0);
        const high = (baseHigh + (offsetWords > 1 ? words[offsets + waveSize + lane] : 0) + (sum < WORD ? 0 : 1)) | 0;
        if (isLocal || (isGeneric && high === LOCAL_APERTURE)) shared.add(lane, sum >>> 0);
        // An address has 48 bits. Any more would not be exact, and the access is about to fault.
        else if (!isGeneric || high !== PRIVATE_APERTURE) global.add(lane, (high & 0xffff) * WORD + (sum >>> 0));
      }
    }
  }

  private readBufferLanes(wave: WaveRef, { access }: AccessShape, baseLow: number, baseHigh: number): void {
    const requests = laneRequests(this.words, this.worker.target, wave, access, baseLow, baseHigh) ?? [];
    for (const { lane, address, bytes } of requests) if (bytes > 0) this.global.add(lane, address);
  }
}
