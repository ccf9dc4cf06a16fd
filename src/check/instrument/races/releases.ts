/**
 * Tracks what a work-group has acquired through atomics and flags. Releases form a graph that only grows, so passing
 * one on costs nothing, and a group searches the graph only as far as its conflicts require.
 */
import type { KernelRun } from './stream-order.js';

/**
 * A release covers its wave's accesses up to `clock`, its group's up to `groupClock`, and all that its parents cover.
 */
export interface Release {
  readonly run: KernelRun;
  readonly group: number;
  groupClock: number;
  readonly wave: number;
  clock: number;
  readonly earlier: Release | undefined;
  readonly inherited: Release | undefined;
  /** Once another wave has acquired the release, it cannot be updated in place. */
  isAcquired: boolean;
}

export class AcquiredReleases {
  /** This release covers all that the group has acquired. */
  head: Release | undefined = undefined;
  private last: Release | undefined = undefined;
  /** This maps a wave's serial, or the negative of a group's, to the latest clock that is covered. */
  private readonly clocks = new Map<number, number>();
  private readonly runs = new Set<KernelRun>();
  private readonly visited = new Set<Release>();
  private readonly unvisited: Release[] = [];

  acquire(release: Release): void {
    if (release === this.last) return;
    this.last = release;
    release.isAcquired = true;
    this.unvisited.push(release);
    this.head = this.head ? { ...release, earlier: release, inherited: this.head } : release;
  }

  /** `spend` is called for each step of the search. If it returns false, the access is taken to be covered. */
  covers(run: KernelRun, group: number, wave: number, clock: number, spend: () => boolean): boolean {
    const { clocks, runs, visited, unvisited } = this;
    for (const other of runs) if (other.follows(run)) return true;
    while ((clocks.get(wave) ?? 0) < clock && (clocks.get(-group) ?? 0) < clock) {
      const release = unvisited.pop();
      if (!release) return false;
      if (visited.has(release)) continue;
      visited.add(release);
      runs.add(release.run);
      clocks.set(release.wave, Math.max(release.clock, clocks.get(release.wave) ?? 0));
      clocks.set(-release.group, Math.max(release.groupClock, clocks.get(-release.group) ?? 0));
      if (release.inherited) unvisited.push(release.inherited);
      if (release.earlier) unvisited.push(release.earlier);
      if (release.run.follows(run) || !spend()) return true;
    }
    return true;
  }

  /** Frees the search's state once the group has ended, when only `head` is still needed. */
  shrink(): void {
    this.clocks.clear();
    this.visited.clear();
    this.unvisited.length = 0;
  }
}
