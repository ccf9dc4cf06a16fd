/** Reads where the lanes of an access go, and counts it. A lane's private memory is not counted. */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../common/address-space.js';
import type { Workplace } from '../gpu/instrument.js';
import { laneRequests } from '../gpu/lane-requests.js';
import type { LaneAccess } from '../isa/ir/effects.js';
import { Scalar } from '../isa/registers.js';
import type { WaveSize } from '../isa/targets.js';
import { rowOffset } from '../jit/wave-code.js';
import type { Counts } from './counts.js';
import { GlobalRequest, SharedRequest } from './memory-model.js';

const WORD = 2 ** 32;

/** What a probe needs of a `LaneAccess`, always in one shape. Places are word indices from the wave's record. */
export class AccessShape {
  readonly isLocal: boolean;
  readonly isGeneric: boolean;
  readonly hasDescriptor: boolean;
  readonly mask: number;
  readonly offsets: number;
  readonly offsetWords: number;
  readonly bytes: number;
  readonly reads: boolean;

  constructor(
    readonly access: LaneAccess,
    readonly waveSize: WaveSize,
  ) {
    this.isLocal = access.space === 'local';
    this.isGeneric = access.space === 'generic';
    this.hasDescriptor = access.buffer !== undefined;
    this.mask = access.lanes ?? Scalar.execLo;
    this.offsets = rowOffset(access.offset?.row ?? 0, waveSize) >> 2;
    this.offsetWords = access.offset?.words ?? 0;
    this.bytes = access.transfer.bytes;
    this.reads = access.transfer.kind === 'load';
  }
}

export class Accesses {
  private readonly words: Int32Array;
  private readonly global: GlobalRequest;
  private readonly shared: SharedRequest;

  constructor(private readonly workplace: Workplace) {
    this.words = workplace.arena.words;
    this.global = new GlobalRequest(workplace.target);
    this.shared = new SharedRequest(workplace.target);
  }

  count(counts: Counts, wave: number, shape: AccessShape, baseLow: number, baseHigh: number): void {
    if (shape.hasDescriptor) this.readBufferLanes(wave, shape, baseLow, baseHigh);
    else this.readLanes(wave >> 2, shape, baseLow >>> 0, baseHigh);
    this.global.countInto(counts.global, shape.bytes);
    this.shared.countInto(counts.shared, shape.bytes, shape.reads);
  }

  private readLanes(at: number, shape: AccessShape, baseLow: number, baseHigh: number): void {
    const { words, global, shared } = this;
    const { waveSize, offsetWords, isLocal, isGeneric } = shape;
    const offsets = at + shape.offsets;
    for (let half = 0; half < waveSize; half += 32) {
      for (let rest = words[at + shape.mask + (half >> 5)]; rest !== 0; rest &= rest - 1) {
        const lane = half + 31 - Math.clz32(rest & -rest);
        const sum = baseLow + (offsetWords > 0 ? words[offsets + lane] >>> 0 : 0);
        const high = (baseHigh + (offsetWords > 1 ? words[offsets + waveSize + lane] : 0) + (sum < WORD ? 0 : 1)) | 0;
        if (isLocal || (isGeneric && high === LOCAL_APERTURE)) shared.add(lane, sum >>> 0);
        // An address has 48 bits. Any more would not be exact, and the access is about to fault.
        else if (!isGeneric || high !== PRIVATE_APERTURE) global.add(lane, (high & 0xffff) * WORD + (sum >>> 0));
      }
    }
  }

  private readBufferLanes(wave: number, { access }: AccessShape, baseLow: number, baseHigh: number): void {
    const requests = laneRequests(this.words, this.workplace.target, wave, access, baseLow, baseHigh) ?? [];
    for (const { lane, address, bytes } of requests) if (bytes > 0) this.global.add(lane, address);
  }
}
