/**
 * Keeps the writes to one work-group's LDS that may still be in flight. A barrier does not wait for them, so it orders
 * a write only if its wave has waited before it arrives.
 *
 * A *direct* write is that of a load from memory into the LDS. Its own wave has to wait for it too, while the LDS takes
 * a wave's other accesses in order. Barriers are numbered from when the group was first followed.
 */

import type { AddressRange } from '../../../common/ranges.js';
import type { LaneRequest } from '../../../gpu/instrument-contract.js';
import type { Site } from '../sites.js';
import type { WaveState } from '../wave-state.js';
import type { InFlight } from './counters.js';

export interface LdsWrite {
  readonly wave: WaveState;
  readonly site: Site;
  readonly isDirect: boolean;
  readonly bytes: LaneRanges;
  /** This is undefined once the wave has waited. */
  inFlight: InFlight | undefined;
  /** This is how it would stand if the wave had also issued the loads that it has jumped over with no lane on. */
  hoped: InFlight | undefined;
  /** It was in flight at its wave's last barrier only for lack of those loads. */
  wasMiscounted?: boolean;
  /** This is the first barrier that the wave came to with the write in flight, and the first that it came to without. */
  passed?: { readonly barrier: number; readonly site: Site };
  safeFrom: number;
}

/** These are the bytes of the LDS that the lanes of one access reach. */
export class LaneRanges implements AddressRange {
  readonly start: number;
  readonly end: number;

  constructor(readonly requests: readonly LaneRequest[]) {
    this.start = requests.reduce((least, { address }) => Math.min(least, address), Infinity);
    this.end = requests.reduce((most, { address, bytes }) => Math.max(most, address + bytes), 0);
  }

  /** Returns the first lane here that shares a byte with one of the other's, and that one. */
  meeting(other: LaneRanges): [own: LaneRequest, other: LaneRequest] | undefined {
    if (this.start >= other.end || other.start >= this.end) return undefined;
    for (const own of this.requests) {
      const end = own.address + own.bytes;
      if (own.address >= other.end || end <= other.start) continue;
      const met = other.requests.find(({ address, bytes }) => address < end && own.address < address + bytes);
      if (met) return [own, met];
    }
    return undefined;
  }
}

export class LdsWrites {
  writes: LdsWrite[] = [];
  /** Some wave has come to this many barriers. */
  private begun = 0;

  /** `isFirst` says that no other wave is at the barrier yet. */
  arrive(wave: WaveState, site: Site, isFirst: boolean): void {
    if (isFirst || this.begun === 0) this.begun++;
    this.writes = this.writes.filter(({ safeFrom }) => safeFrom >= this.begun);
    for (const write of this.writes) {
      if (write.wave !== wave) continue;
      if (write.inFlight) write.wasMiscounted = !write.hoped;
      if (write.inFlight) write.passed ??= { barrier: this.begun, site };
      else write.safeFrom = Math.min(write.safeFrom, this.begun);
    }
  }

  /** Drops the writes that were waited for before any barrier. The race detector judges those. */
  dropWaited(): void {
    this.writes = this.writes.filter(({ inFlight, passed }) => inFlight || passed);
  }

  /** The wave may be telling the others by a flag that it has waited, and so it is when it ends. */
  publish(wave: WaveState, hasEnded: boolean): void {
    this.writes = this.writes.filter((write) => write.wave !== wave || (write.inFlight && !hasEnded));
  }

  /** Returns the writes that an access by this wave may overtake. */
  unsafeFor(wave: WaveState, isBarrierOpen: boolean): LdsWrite[] {
    const passed = this.begun - Number(!isBarrierOpen);
    return this.writes.filter((write) =>
      write.wave === wave
        ? write.isDirect && write.inFlight
        : write.passed && write.passed.barrier <= passed && passed < write.safeFrom,
    );
  }
}
