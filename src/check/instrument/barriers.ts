/**
 * Finds barriers that part of a work-group misses. That is an error if the absent threads go on to share the others'
 * work, or wait at another barrier. If they have only returned, hardware opens the barrier, and it is a warning.
 *
 * Only the first barrier that threads miss is reported. Those that are still away miss the next ones too, and waves that
 * have met at two different barriers stay out of step.
 */

import { cached } from '../../common/collections.js';
import { groupExtent } from '../../gpu/contract.js';
import type { RecordReader } from '../../gpu/instrument-contract.js';
import { Scalar } from '../../isa/registers.js';
import type { Actor, Violation } from '../contract.js';
import { Category, type Diagnostics, ERROR, keyOf, WARNING } from './diagnostics.js';
import type { ProbePoint, Site } from './sites.js';
import { firstLane, type Group, laneCount, type MissedBarrier, type WaveState } from './wave-state.js';
import type { Waves } from './waves.js';

interface Evidence {
  /** Some threads that missed the barrier were seen to carry on. */
  carriedOn: boolean;
  /** These are the last accesses of waves that ended without the barrier, and those of lanes alone after missing it. */
  readonly lastSites: Set<Site>;
}

type Absent = Extract<Violation, { kind: 'barrier-divergence' }>['absentIs'];

export class Barriers {
  private readonly evidence = new Map<Site, Evidence>();
  /** The lanes of these waves have been reported as absent from this barrier, and have not come back. */
  private readonly away = new WeakMap<WaveState, MissedBarrier>();
  /** These groups have been split between these two barriers. */
  private readonly outOfStep = new WeakMap<Group, readonly Site[]>();

  constructor(
    private readonly records: RecordReader,
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {}

  arrive(wave: WaveState, point: ProbePoint, site: Site): boolean {
    const { group } = wave;
    const arrivals = this.waves.arrivalsOf(group);
    this.diagnostics.begin(wave, point);
    if (!this.hasAllOn(wave) || group.liveWaves < group.waveCount || (arrivals && arrivals.site !== site))
      this.reportAbsentLanes(wave, site);
    if (wave.missedBarrier) this.noteReturn(wave, wave.missedBarrier);
    if (!this.diagnostics.pass(wave, point)) return false;
    wave.noteBarrier(site);
    group.arrive(wave, site);
    return true;
  }

  end(wave: WaveState, point: ProbePoint): boolean {
    const { group } = wave;
    this.diagnostics.begin(wave, point);
    wave.endPc = point.pc;
    const arrivals = this.waves.arrivalsOf(group);
    if (arrivals) this.reportEnded(arrivals.firstWave, arrivals.site, wave);
    if (!this.diagnostics.pass(wave, point)) return false;
    this.waves.end(wave);
    group.openIfFull();
    return true;
  }

  /** Notes an access to shared or global memory. */
  noteAccess(wave: WaveState, site: Site): void {
    const { lastBarrier } = wave;
    if (!lastBarrier) return;
    if (wave.missedBarrier) this.noteReturn(wave, wave.missedBarrier, site);
    else if (site.afterBarrier !== lastBarrier && !site.afterBarrier?.comesAfter(lastBarrier))
      site.afterBarrier = lastBarrier;
  }

  private hasAllOn({ record, size }: WaveState): boolean {
    return (
      this.records.scalar(record, Scalar.execLo) === -1 &&
      (size === 32 || this.records.scalar(record, Scalar.execHi) === -1)
    );
  }

  private usedLanes(wave: WaveState): bigint {
    const { groupId, indexInGroup } = wave.actor([]);
    const [x, y, z] = groupExtent(wave.group.run.launch.dispatch, groupId);
    return (1n << BigInt(Math.min(x * y * z - indexInGroup * wave.size, wave.size))) - 1n;
  }

  private reportAbsentLanes(wave: WaveState, site: Site): void {
    const arrivals = this.waves.arrivalsOf(wave.group);
    const used = this.usedLanes(wave);
    wave.noteUsedLanes(used);
    const missing = used & ~this.waves.maskAt(wave, Scalar.execLo);
    if (arrivals && arrivals.site !== site) {
      const split = this.outOfStep.get(wave.group) ?? [site, arrivals.site];
      this.outOfStep.set(wave.group, split);
      if (!split.includes(site) || !split.includes(arrivals.site)) return;
      this.evidenceOn(site).carriedOn = true;
      const absent = (): Actor => this.arriver(arrivals.firstWave, arrivals.site);
      this.report(wave, site, 'at-another-barrier', laneCount(used), absent, arrivals.site);
    } else if (missing !== 0n) {
      wave.missedBarrier ??= { barrier: site, lanes: missing };
      const lanes = this.newlyAbsent(wave, site, missing);
      if (lanes !== 0n)
        this.report(wave, site, 'switched-off', laneCount(lanes), () => this.switchedOff(wave, firstLane(lanes)));
    }
    if (!arrivals)
      for (const other of this.waves.seenIn(wave.group)) if (other.ended) this.reportEnded(wave, site, other);
  }

  /** Returns those of the missing lanes whose absence from an earlier barrier does not explain this one. */
  private newlyAbsent(wave: WaveState, barrier: Site, lanes: bigint): bigint {
    const earlier = this.away.get(wave);
    const fresh = earlier && earlier.barrier !== barrier ? lanes & ~earlier.lanes : lanes;
    if (fresh === 0n || this.outOfStep.get(wave.group)?.includes(barrier) === false) return 0n;
    this.away.set(wave, { barrier, lanes });
    return fresh;
  }

  /** Lanes that had returned are never again active together with the others, or at a barrier. */
  private noteReturn(wave: WaveState, { barrier, lanes }: MissedBarrier, access?: Site): void {
    const on = this.waves.maskAt(wave, Scalar.execLo);
    if ((on & lanes) === 0n) return;
    if (access && (on & ~lanes) === 0n) {
      this.evidenceOn(barrier).lastSites.add(access);
      return;
    }
    this.evidenceOn(barrier).carriedOn = true;
    this.diagnostics.reconsider(keyOf(Category.barrier, barrier.id, barrier.id));
    wave.missedBarrier = undefined;
    this.away.delete(wave);
  }

  private reportEnded(waiting: WaveState, site: Site, ended: WaveState): void {
    const lanes = this.outOfStep.has(ended.group) ? 0n : this.newlyAbsent(ended, site, this.usedLanes(ended));
    if (lanes === 0n) return;
    if (ended.lastSite) this.evidenceOn(site).lastSites.add(ended.lastSite);
    this.report(waiting, site, 'ended', laneCount(lanes), () => ended.actor([ended.endPc], 0));
  }

  private report(
    wave: WaveState,
    site: Site,
    absentIs: Absent,
    count: number,
    absent: () => Actor,
    other = site,
  ): void {
    const evidence = this.evidenceOn(site);
    const joinsIn = (last: Site): boolean =>
      last.comesAfter(site) && last.afterBarrier !== undefined && !site.comesAfter(last.afterBarrier);
    this.diagnostics.add(
      keyOf(Category.barrier, Math.min(site.id, other.id), Math.max(site.id, other.id)),
      count,
      () => ({
        violation: { kind: 'barrier-divergence', actor: this.arriver(wave, site), absent: absent(), absentIs },
        classify: () => (evidence.carriedOn || [...evidence.lastSites].some(joinsIn) ? ERROR : WARNING),
      }),
    );
  }

  private arriver(wave: WaveState, site: Site): Actor {
    const on = this.waves.maskAt(wave, Scalar.execLo);
    return wave.actor(site.stack, on === 0n ? undefined : firstLane(on));
  }

  private switchedOff(wave: WaveState, lane: number): Actor {
    const off = this.records.switchedOffAt(wave.record, lane);
    if (!off) return wave.actor([], lane);
    const depth = Math.min(off.depth, this.waves.depthOf(wave));
    return wave.actor([off.pc, ...this.waves.callersOf(wave, depth).stack], lane);
  }

  private evidenceOn(barrier: Site): Evidence {
    return cached(this.evidence, barrier, () => ({ carriedOn: false, lastSites: new Set() }));
  }
}
