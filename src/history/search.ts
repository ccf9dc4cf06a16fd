/**
 * Finds what waves met on their way: breakpoints, watched memory, and the places of one wave. Only the epochs that can
 * hold such a thing are replayed. A search backwards replays ever longer stretches, each before the last.
 */

import { setImmediate } from 'node:timers/promises';
import { type DeviceAddress, isInArena, rangeAt, toOffsets } from '../common/addresses.js';
import { overlaps } from '../common/ranges.js';
import type { Change, WatchHit, Wave } from '../gpu/contract.js';
import type { PlacedWatch } from '../gpu/replay-contract.js';
import type { Epoch } from './epoch-log.js';
import { Cancelled } from './errors.js';
import type { Listener } from './replayer.js';
import type { Timeline } from './timeline.js';

/** Most steps end within the first stretch. */
const STRETCH = { first: 512, growth: 8 } as const;

/** How long a search may keep the event loop, and so Ctrl-C, waiting. */
const YIELD_MILLISECONDS = 30;

export type SearchMatch =
  /** The wave is about to execute the instruction. */
  | { readonly kind: 'arrival'; readonly tick: number; readonly wave: Wave }
  | { readonly kind: 'access'; readonly tick: number; readonly wave: Wave; readonly hits: readonly WatchHit[] }
  | { readonly kind: 'exit'; readonly tick: number }
  /** Watched memory may differ on the two sides of it. With no `change`, the host may have stored while waves ran. */
  | { readonly kind: 'change'; readonly tick: number; readonly change?: Change };

export interface SearchQuery {
  /** `arrives` is asked at each of this wave's instructions, while at most `maxDepth` calls are open. */
  readonly follows?: Listener['follows'];
  /** And at each instruction of these waves. */
  readonly traces?: Listener['traces'];
  /** Returns whether a wave of the kernel with this entry can come to a breakpoint. */
  breaksIn(kernel: DeviceAddress): boolean;
  /** The breakpoints of other waves do not count. */
  readonly onlyWave?: number;
  watches(): readonly PlacedWatch[];
  /** Whether an arrival is a match. It must change nothing, as it may be asked about ticks that are never reached. */
  arrives(wave: Wave, tick: number): boolean;
}

export class Search {
  /** How far it has come. Between matches, the timeline may be elsewhere. */
  tick: number;
  private cancelled = false;
  private lastYield = performance.now();
  private reported: number | undefined;

  constructor(private readonly timeline: Timeline) {
    this.tick = timeline.tick;
  }

  /** What is under way throws `Cancelled`. */
  cancel(): void {
    this.cancelled = true;
  }

  /** Goes to just after the next match, or to just before an arrival. Undefined once it is at the present. */
  async next(query: SearchQuery): Promise<SearchMatch | undefined> {
    const { timeline } = this;
    for (let epoch = timeline.log.holding(this.tick); epoch; epoch = timeline.log.holding(this.tick)) {
      await this.yieldIfDue();
      const found: SearchMatch[] = [];
      const watches = query.watches();
      if (mattersTo(query, epoch)) {
        timeline.seek(this.tick);
        timeline.play(epoch.end, { ...this.listenerFor(query, found, true), reported: this.reported });
        if (found.length > 0) {
          this.reported = found[0].kind === 'arrival' ? timeline.tick : undefined;
          this.moveTo(timeline.tick);
          return found[0];
        }
      }
      this.tick = epoch.end;
      if (movesCode(epoch)) this.moveTo(epoch.end);
      if (!changesWatched(epoch, watches)) continue;
      this.moveTo(epoch.end);
      return { kind: 'change', tick: epoch.start, change: epoch.change };
    }
    return undefined;
  }

  /**
   * The matches before `tick` and not before `limit`, latest first. It is for the caller to `moveTo` them. With
   * `group`, the id of a work-group's first wave, it ends where that group began.
   */
  async *previous(query: SearchQuery, limit: number, group?: number): AsyncGenerator<SearchMatch, void, void> {
    const { timeline } = this;
    const { log } = timeline;
    let stretch: number = STRETCH.first;
    for (let end = this.tick; end > Math.max(limit, log.start); ) {
      await this.yieldIfDue();
      const epoch = log.holding(end - 1);
      if (!epoch) return;
      const groupStart = group === undefined ? undefined : this.startOfGroupIn(epoch, group);
      const floor = Math.max(epoch.start, limit, groupStart ?? 0);
      const watches = query.watches();
      const found: SearchMatch[] = [];
      let start = floor;
      if (mattersTo(query, epoch) && floor < end) {
        timeline.seek(Math.max(floor, end - stretch), end - stretch > floor);
        start = Math.max(timeline.tick, floor);
        timeline.play(end, this.listenerFor(query, found, false));
        stretch *= STRETCH.growth;
      }
      if (start === epoch.start && changesWatched(epoch, watches)) {
        found.unshift({ kind: 'change', tick: epoch.start, change: epoch.change });
      }
      end = start;
      for (const match of found.reverse()) {
        if (match.tick < start) break;
        yield match;
        await this.yieldIfDue();
        // What was found with other watches no longer holds, nor what was found with a register's later value.
        if (query.watches() === watches && !query.traces?.length) continue;
        end = match.tick;
        stretch = STRETCH.first;
        break;
      }
      this.tick = end;
      if (movesCode(epoch)) this.moveTo(end);
      if (groupStart !== undefined && end <= groupStart) return;
    }
  }

  moveTo(tick: number): void {
    this.tick = tick;
    this.timeline.seek(tick);
  }

  /** A run of no instructions, in which the debugger had groups set up, is never the one that holds a tick. */
  private startOfGroupIn(epoch: Epoch, group: number): number | undefined {
    const { log } = this.timeline;
    for (let each: Epoch | undefined = epoch; each; ) {
      const start = each.startOfGroup(group);
      if (start !== undefined) return start;
      each = log.at(each.ordinal - 1);
      if (each?.start !== epoch.start) return undefined;
    }
    return undefined;
  }

  private listenerFor(query: SearchQuery, found: SearchMatch[], stops: boolean): Listener {
    const { replica } = this.timeline;
    return {
      follows: query.follows,
      traces: query.traces,
      watches: query.watches(),
      arrived(record, tick): boolean {
        if (query.onlyWave !== undefined && query.onlyWave !== replica.records.waveId(record)) return false;
        const wave = replica.viewOf(record);
        return query.arrives(wave, tick) && found.push({ kind: 'arrival', tick, wave }) > 0 && stops;
      },
      touched(record, tick, hits): boolean {
        found.push({ kind: 'access', tick, wave: replica.viewOf(record), hits });
        return stops;
      },
      ended: (tick) => stops && found.push({ kind: 'exit', tick }) > 0,
    };
  }

  private async yieldIfDue(): Promise<void> {
    if (performance.now() - this.lastYield > YIELD_MILLISECONDS) {
      await setImmediate();
      this.lastYield = performance.now();
    }
    if (this.cancelled) throw new Cancelled();
  }
}

/** Breakpoints have to be placed anew on its other side. */
function movesCode({ change }: Epoch): boolean {
  return change !== undefined && 'allocation' in change && change.allocation.kind === 'code';
}

function mattersTo(query: SearchQuery, epoch: Epoch): boolean {
  if (epoch.change) return false;
  const { follows, onlyWave, traces = [] } = query;
  if (traces.some((waveId) => epoch.runsWave(waveId))) return true;
  const breaks = epoch.kernels.some((kernel) => query.breaksIn(kernel));
  if (breaks && (onlyWave === undefined || epoch.runsWave(onlyWave))) return true;
  return (
    (follows !== undefined && epoch.runsWave(follows.waveId)) || query.watches().some((watch) => mayHit(watch, epoch))
  );
}

/** A group's record is saved whenever one of its waves runs, and a wave's when it does. Loads leave no trace. */
function mayHit(watch: PlacedWatch, epoch: Epoch): boolean {
  if (watch.owner !== undefined) return epoch.saves(rangeAt(watch.owner, 1));
  return watch.space !== 'global' || watch.on !== 'write' || !isInArena(watch.start) || epoch.saves(toOffsets(watch));
}

function changesWatched(epoch: Epoch, watches: readonly PlacedWatch[]): boolean {
  const { change } = epoch;
  return watches.some((watch) => {
    if (watch.space !== 'global') return change?.kind === 'debugger';
    if (!change) return epoch.sharesWithHost(toOffsets(watch));
    if ('allocation' in change)
      return overlaps(watch, {
        start: change.allocation.address,
        end: change.allocation.address + change.allocation.size,
      });
    return epoch.saves(toOffsets(watch)) || (change.kind === 'copy' && change.read.some((row) => overlaps(row, watch)));
  });
}
