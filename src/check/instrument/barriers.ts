/**
 * Barriers that part of a work-group misses. That is an error if those who missed it go on to share the others' work,
 * or wait at another barrier. If they have only returned, hardware lets the barrier open, and it is a warning.
 */

import { cached } from '../../common/collections.js';
import { ARENA_ADDRESS } from '../../gpu/host-interface.js';
import { groupExtent } from '../../gpu/launch.js';
import { Scalar } from '../../isa/registers.js';
import { SWITCHED_OFF_RECORD_BYTES, SwitchedOffField, WaveField } from '../../jit/layout.js';
import type { Actor, Trouble } from '../contract.js';
import { ERROR, type Findings, keyOf, Topic, WARNING } from './diagnostics.js';
import type { Site, Spot } from './sites.js';
import { firstLane, type Group, laneCount, type WaveState, type Waves } from './waves.js';

/** The waves of a group that wait at its barrier. */
export interface Meeting {
  readonly site: Site;
  readonly host: WaveState;
  arrived: number;
}

/** Lanes that were off when their wave passed a barrier. */
export interface Absence {
  readonly barrier: Site;
  readonly lanes: bigint;
}

interface Evidence {
  /** Some that missed the barrier were seen to carry on. */
  carriedOn: boolean;
  /** The last accesses of waves that ended without it, and those that lanes made by themselves after missing it. */
  readonly lastSites: Set<Site>;
}

type Absent = Extract<Trouble, { kind: 'barrier-divergence' }>['absentIs'];

export class Barriers {
  private readonly evidence = new Map<Site, Evidence>();

  constructor(
    private readonly words: Int32Array,
    private readonly waves: Waves,
    private readonly findings: Findings,
  ) {}

  arrive(wave: WaveState, spot: Spot, site: Site): boolean {
    const { group } = wave;
    const { meeting } = group;
    this.findings.begin(wave, spot);
    if (!this.hasAllOn(wave) || group.liveWaves < group.waveCount || (meeting && meeting.site !== site))
      this.lookInto(wave, site);
    if (wave.absence) this.noteReturn(wave, wave.absence);
    if (!this.findings.pass(wave, spot)) return false;
    wave.lastSite = undefined;
    wave.lastBarrier = site;
    if (meeting) meeting.arrived++;
    else group.meeting = { site, host: wave, arrived: 1 };
    openIfFull(group);
    return true;
  }

  end(wave: WaveState, spot: Spot): boolean {
    const { group } = wave;
    this.findings.begin(wave, spot);
    wave.endPc = spot.pc;
    if (group.meeting) this.reportEnded(group.meeting.host, group.meeting.site, wave);
    if (!this.findings.pass(wave, spot)) return false;
    this.waves.end(wave);
    openIfFull(group);
    return true;
  }

  /** To shared or global memory. */
  noteAccess(wave: WaveState, site: Site): void {
    const { lastBarrier } = wave;
    if (!lastBarrier) return;
    if (wave.absence) this.noteReturn(wave, wave.absence, site);
    else if (site.afterBarrier !== lastBarrier && !site.afterBarrier?.comesAfter(lastBarrier))
      site.afterBarrier = lastBarrier;
  }

  private hasAllOn({ at, size }: WaveState): boolean {
    return this.words[at + Scalar.execLo] === -1 && (size === 32 || this.words[at + Scalar.execHi] === -1);
  }

  private usedLanes(wave: WaveState): bigint {
    const { groupId, indexInGroup } = wave.actor([]);
    const [x, y, z] = groupExtent(wave.group.run.launch.dispatch, groupId);
    return (1n << BigInt(Math.min(x * y * z - indexInGroup * wave.size, wave.size))) - 1n;
  }

  private lookInto(wave: WaveState, site: Site): void {
    const { meeting, waves } = wave.group;
    const missing = this.usedLanes(wave) & ~this.waves.maskAt(wave, Scalar.execLo);
    if (meeting && meeting.site !== site) {
      this.evidenceOn(site).carriedOn = true;
      const absent = (): Actor => this.arriver(meeting.host, meeting.site);
      this.report(wave, site, 'at-another-barrier', laneCount(this.usedLanes(wave)), absent, meeting.site);
    } else if (missing !== 0n) {
      wave.absence ??= { barrier: site, lanes: missing };
      this.report(wave, site, 'switched-off', laneCount(missing), () => this.switchedOff(wave, firstLane(missing)));
    }
    if (!meeting) for (const other of waves) if (other.ended) this.reportEnded(wave, site, other);
  }

  /** Lanes that had returned never come on again together with the others, or at a barrier. */
  private noteReturn(wave: WaveState, { barrier, lanes }: Absence, access?: Site): void {
    const on = this.waves.maskAt(wave, Scalar.execLo);
    if ((on & lanes) === 0n) return;
    if (access && (on & ~lanes) === 0n) {
      this.evidenceOn(barrier).lastSites.add(access);
      return;
    }
    this.evidenceOn(barrier).carriedOn = true;
    this.findings.reconsider(keyOf(Topic.barrier, barrier.id, barrier.id));
    wave.absence = undefined;
  }

  private reportEnded(waiting: WaveState, site: Site, ended: WaveState): void {
    if (ended.lastSite) this.evidenceOn(site).lastSites.add(ended.lastSite);
    this.report(waiting, site, 'ended', laneCount(this.usedLanes(ended)), () => ended.actor([ended.endPc], 0));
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
    this.findings.add(keyOf(Topic.barrier, Math.min(site.id, other.id), Math.max(site.id, other.id)), count, () => ({
      trouble: { kind: 'barrier-divergence', actor: this.arriver(wave, site), absent: absent(), absentIs },
      rule: () => (evidence.carriedOn || [...evidence.lastSites].some(joinsIn) ? ERROR : WARNING),
    }));
  }

  private arriver(wave: WaveState, site: Site): Actor {
    const on = this.waves.maskAt(wave, Scalar.execLo);
    return wave.actor(site.stack, on === 0n ? undefined : firstLane(on));
  }

  private switchedOff(wave: WaveState, lane: number): Actor {
    const { words } = this;
    const first = wave.at + (WaveField.switchedOff >> 2);
    const end = first + (words[wave.at + (WaveField.switchedOffBytes >> 2)] >> 2);
    for (let record = first; record < end; record += SWITCHED_OFF_RECORD_BYTES >> 2) {
      if (((words[record + (SwitchedOffField.lanes >> 2) + (lane >> 5)] >>> lane) & 1) === 0) continue;
      const depth = Math.min(words[record + (SwitchedOffField.depth >> 2)], this.waves.depthOf(wave));
      const pc = ARENA_ADDRESS + (words[record + (SwitchedOffField.pc >> 2)] >>> 0);
      return wave.actor([pc, ...this.waves.callersOf(wave, depth).stack], lane);
    }
    return wave.actor([], lane);
  }

  private evidenceOn(barrier: Site): Evidence {
    return cached(this.evidence, barrier, () => ({ carriedOn: false, lastSites: new Set() }));
  }
}

function openIfFull(group: Group): void {
  if (!group.meeting || group.meeting.arrived < group.liveWaves) return;
  group.meeting = undefined;
  group.barrierClock = group.clock;
}
