/** Tracks the order that atomics, flags and fences give to waves which no barrier or stream orders. */
import { cached } from '../../../common/collections.js';
import type { Group, WaveState } from '../wave-state.js';
import { AcquiredReleases, type Release } from './releases.js';
import type { KernelRun, StreamOrder } from './stream-order.js';

/** These limit memory and time. Past them, a group that has acquired anything is taken to follow everything. */
const MOST_RELEASES = 2_000_000;
const SEARCH_STEPS = 2_000_000;
const STEPS_FOR_EACH_SEARCH = 16;

/** This outlives a group that has fenced or acquired, since one of its plain stores may turn out to release. */
interface GroupSync {
  fenceClock: number;
  acquired?: AcquiredReleases;
  /** These are the group's clocks at the last two grid barriers, indexed by the barrier's number modulo two. */
  readonly gridClocks: [number, number];
  gridBarriers: number;
}

export type Order = 'ordered' | 'acquired' | 'unordered';

function groupOf({ first, launch }: KernelRun, serial: number): number {
  return serial - ((serial - first) % launch.wavesPerGroup);
}

export class Synchronisation {
  /** This maps a word's index in the arena to the latest release there. */
  private readonly latest = new Map<number, Release>();
  /** Each key is the serial of a group's first wave. */
  private readonly groups = new Map<number, GroupSync>();
  private releases = 0;
  private stepsLeft = SEARCH_STEPS;
  private lastRun: KernelRun | undefined = undefined;
  private readonly spend = (): boolean => this.stepsLeft-- > 0;

  constructor(private readonly streams: StreamOrder) {}

  /** Call this when all that has run is ordered before all that will. */
  reset(): void {
    if (this.latest.size + this.groups.size > 0) {
      this.latest.clear();
      this.groups.clear();
    }
    this.releases = 0;
    this.stepsLeft = SEARCH_STEPS;
    this.lastRun = undefined;
  }

  runOf(serial: number): KernelRun | undefined {
    const { lastRun } = this;
    if (!lastRun || serial < lastRun.first || serial >= lastRun.end) this.lastRun = this.streams.runOf(serial);
    return this.lastRun;
  }

  /** Tells whether the order of dispatches, or a barrier of the grid, puts another wave's access before `group`. */
  precedes(group: Group, serial: number, clock: number): boolean {
    const run = this.runOf(serial);
    if (!run) return true;
    if (run === group.run) return this.isBeforeGridBarrier(group, groupOf(run, serial), clock);
    if (!group.run.follows(run)) return false;
    group.notePreceding(run);
    return true;
  }

  /** Tells how another wave's access is ordered before `group`, given that no barrier orders it. */
  orderOf(group: Group, serial: number, clock: number): Order {
    const run = this.runOf(serial);
    if (!run || this.precedes(group, serial, clock)) return 'ordered';
    if (!group.acquired) return 'unordered';
    this.stepsLeft += STEPS_FOR_EACH_SEARCH;
    const isCovered =
      this.releases >= MOST_RELEASES || group.acquired.covers(run, groupOf(run, serial), serial, clock, this.spend);
    return isCovered ? 'acquired' : 'unordered';
  }

  /** Tells whether a write that `group` has acquired is sure to be seen by a load that goes through its cache. */
  isVisible(group: Group, serial: number, clock: number): boolean {
    const run = this.runOf(serial);
    const writer = run ? groupOf(run, serial) : group.first;
    return (
      writer === group.first ||
      run !== group.run ||
      group.fenceClock > 0 ||
      (this.groups.get(writer)?.fenceClock ?? 0) > clock
    );
  }

  fence({ group }: WaveState): void {
    this.stateOf(group).fenceClock = group.fence();
  }

  /** One wave arrives for its whole group, between two of the group's own barriers. */
  arriveAtGridBarrier({ group }: WaveState): void {
    const state = this.stateOf(group);
    state.gridBarriers = ++group.gridBarriers;
    state.gridClocks[group.gridBarriers % 2] = group.clock;
  }

  acquire(wave: WaveState, word: number, isLocal: boolean): void {
    const release = this.latestAt(word, wave.group, isLocal);
    if (release && (release.wave !== wave.serial || release.earlier))
      this.addAcquired(wave, release.wave === wave.serial ? release.earlier : release);
  }

  /** The storing group's barrier clock is not known, so all that the group did before the store counts. */
  acquireStore(wave: WaveState, serial: number, clock: number): void {
    const run = this.runOf(serial);
    if (!run) return;
    const group = groupOf(run, serial);
    const inherited = this.groups.get(group)?.acquired?.head;
    this.releases++;
    this.addAcquired(wave, {
      run,
      group,
      groupClock: clock,
      wave: serial,
      clock,
      earlier: undefined,
      inherited,
      isAcquired: true,
    });
  }

  release({ group, serial }: WaveState, word: number, isLocal: boolean): void {
    const { run, first, barrierClock, clock, acquired } = group;
    const earlier = this.latestAt(word, group, isLocal);
    const inherited = acquired?.head;
    if (earlier?.wave === serial && !earlier.isAcquired && earlier.inherited === inherited) {
      earlier.clock = clock;
      earlier.groupClock = barrierClock;
    } else if (this.releases++ < MOST_RELEASES) {
      this.latest.set(word, {
        run,
        group: first,
        groupClock: barrierClock,
        wave: serial,
        clock,
        earlier,
        inherited,
        isAcquired: false,
      });
    }
  }

  private isBeforeGridBarrier({ gridBarriers }: Group, other: number, clock: number): boolean {
    const state = gridBarriers > 0 ? this.groups.get(other) : undefined;
    return state !== undefined && state.gridBarriers >= gridBarriers && clock <= state.gridClocks[gridBarriers % 2];
  }

  /** One slot's LDS serves many groups in turn. */
  private latestAt(word: number, group: Group, isLocal: boolean): Release | undefined {
    const release = this.latest.get(word);
    return isLocal && release?.group !== group.first ? undefined : release;
  }

  private addAcquired({ group }: WaveState, release: Release | undefined): void {
    if (!group.acquired) {
      group.acquired = new AcquiredReleases();
      this.stateOf(group).acquired = group.acquired;
    }
    if (release && this.releases < MOST_RELEASES) group.acquired.acquire(release);
  }

  private stateOf(group: Group): GroupSync {
    return cached(this.groups, group.first, () => ({ fenceClock: 0, gridClocks: [0, 0], gridBarriers: 0 }));
  }
}
