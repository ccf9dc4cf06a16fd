/** The order that atomics, flags and fences give to waves which no barrier or stream orders. */
import { cached } from '../../../common/collections.js';
import type { Group, WaveState } from '../waves.js';
import { Knowledge, type Release } from './releases.js';
import type { Run, StreamOrder } from './stream-order.js';

/** These bound memory and time. Past them, a group that has acquired anything is taken to follow everything. */
const MOST_RELEASES = 2_000_000;
const SEARCH_STEPS = 2_000_000;
const STEPS_FOR_EACH_SEARCH = 16;

/** What is kept of a group that has fenced or acquired, since a plain store of its own may turn out to release. */
interface Legacy {
  fenceClock: number;
  knowledge?: Knowledge;
  /** Its clock at the last two of the grid's barriers, by their number modulo two, and how many it has come to. */
  readonly gridClocks: [number, number];
  gridBarriers: number;
}

export type Order = 'ordered' | 'acquired' | 'unordered';

function groupOf({ first, launch }: Run, serial: number): number {
  return serial - ((serial - first) % launch.wavesPerGroup);
}

export class Synchronisation {
  /** By the word's offset in the arena. */
  private readonly latest = new Map<number, Release>();
  /** By the serial of the group's first wave. */
  private readonly legacies = new Map<number, Legacy>();
  private releases = 0;
  private stepsLeft = SEARCH_STEPS;
  private lastRun: Run | undefined = undefined;
  private readonly spend = (): boolean => this.stepsLeft-- > 0;

  constructor(private readonly streams: StreamOrder) {}

  /** For when all that has run is over before all that will. */
  reset(): void {
    if (this.latest.size + this.legacies.size > 0) {
      this.latest.clear();
      this.legacies.clear();
    }
    this.releases = 0;
    this.stepsLeft = SEARCH_STEPS;
    this.lastRun = undefined;
  }

  runOf(serial: number): Run | undefined {
    const { lastRun } = this;
    if (!lastRun || serial < lastRun.first || serial >= lastRun.end) this.lastRun = this.streams.runOf(serial);
    return this.lastRun;
  }

  /** Of an access by another wave, which no barrier has put behind `group`. */
  orderOf(group: Group, serial: number, clock: number): Order {
    const run = this.runOf(serial);
    if (!run || group.run.follows(run)) return 'ordered';
    if (run === group.run && this.isBeforeGridBarrier(group, groupOf(run, serial), clock)) return 'ordered';
    if (!group.knowledge) return 'unordered';
    this.stepsLeft += STEPS_FOR_EACH_SEARCH;
    const isCovered =
      this.releases >= MOST_RELEASES || group.knowledge.covers(run, groupOf(run, serial), serial, clock, this.spend);
    return isCovered ? 'acquired' : 'unordered';
  }

  /** Whether a write that `group` has acquired is sure to be seen by a load that goes through its cache. */
  isVisible(group: Group, serial: number, clock: number): boolean {
    const run = this.runOf(serial);
    const writer = run ? groupOf(run, serial) : group.first;
    return (
      writer === group.first ||
      run !== group.run ||
      group.fenceClock > 0 ||
      (this.legacies.get(writer)?.fenceClock ?? 0) > clock
    );
  }

  fence({ group }: WaveState): void {
    group.fenceClock = ++group.clock;
    this.legacyOf(group).fenceClock = group.fenceClock;
  }

  /** One wave comes to it for its whole group, between two of the group's own barriers. */
  meetGrid({ group }: WaveState): void {
    const legacy = this.legacyOf(group);
    legacy.gridBarriers = ++group.gridBarriers;
    legacy.gridClocks[group.gridBarriers % 2] = group.clock;
  }

  acquire(wave: WaveState, word: number, isLocal: boolean): void {
    const release = this.latestAt(word, wave.group, isLocal);
    if (release && (release.wave !== wave.serial || release.earlier))
      this.learn(wave, release.wave === wave.serial ? release.earlier : release);
  }

  /** When the storing group's barrier last opened is not known, so all that it did before the store counts. */
  acquireStore(wave: WaveState, serial: number, clock: number): void {
    const run = this.runOf(serial);
    if (!run) return;
    const group = groupOf(run, serial);
    const learnt = this.legacies.get(group)?.knowledge?.head;
    this.releases++;
    this.learn(wave, { run, group, groupClock: clock, wave: serial, clock, earlier: undefined, learnt, taken: true });
  }

  release({ group, serial }: WaveState, word: number, isLocal: boolean): void {
    const { run, first, barrierClock, clock, knowledge } = group;
    const earlier = this.latestAt(word, group, isLocal);
    const learnt = knowledge?.head;
    if (earlier?.wave === serial && !earlier.taken && earlier.learnt === learnt) {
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
        learnt,
        taken: false,
      });
    }
  }

  private isBeforeGridBarrier({ gridBarriers }: Group, other: number, clock: number): boolean {
    const legacy = gridBarriers > 0 ? this.legacies.get(other) : undefined;
    return legacy !== undefined && legacy.gridBarriers >= gridBarriers && clock <= legacy.gridClocks[gridBarriers % 2];
  }

  /** One slot's LDS serves many groups in turn. */
  private latestAt(word: number, group: Group, isLocal: boolean): Release | undefined {
    const release = this.latest.get(word);
    return isLocal && release?.group !== group.first ? undefined : release;
  }

  private learn({ group }: WaveState, release: Release | undefined): void {
    if (!group.knowledge) {
      group.knowledge = new Knowledge();
      this.legacyOf(group).knowledge = group.knowledge;
    }
    if (release && this.releases < MOST_RELEASES) group.knowledge.acquire(release);
  }

  private legacyOf(group: Group): Legacy {
    return cached(this.legacies, group.first, () => ({ fenceClock: 0, gridClocks: [0, 0], gridBarriers: 0 }));
  }
}
