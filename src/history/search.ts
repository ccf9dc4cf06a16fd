/**
 * Finds what waves met on their way: breakpoints, watched memory, and the places of one wave. Only the epochs that can
 * hold such a thing are replayed. A search backwards replays ever longer stretches, each before the last.
 */
import { setImmediate } from 'node:timers/promises';
import { type AddressRange, overlaps } from '../common/ranges.js';
import type { WatchHit, Wave } from '../gpu/contract.js';
import { ARENA_ADDRESS } from '../gpu/host-interface.js';
import type { PlacedWatch } from '../gpu/messages.js';
import type { Change } from '../gpu/recorded.js';
import { WaveRecord } from '../gpu/records.js';
import type { Epoch } from './epoch-log.js';
import { Cancelled } from './errors.js';
import type { PastScene } from './past-device.js';
import type { Listener } from './player.js';

/** Most steps end within the first stretch. */
const STRETCH = { first: 512, growth: 8 } as const;

/** How long a search may keep the event loop, and so Ctrl-C, waiting. */
const BREATH_MILLISECONDS = 30;

export type Encounter =
  /** The wave is about to execute the instruction. */
  | { readonly kind: 'arrival'; readonly tick: number; readonly wave: Wave }
  | { readonly kind: 'access'; readonly tick: number; readonly wave: Wave; readonly hits: readonly WatchHit[] }
  | { readonly kind: 'exit'; readonly tick: number }
  /** Watched memory may differ on the two sides of it. With no `change`, the host may have stored while waves ran. */
  | { readonly kind: 'change'; readonly tick: number; readonly change?: Change };

export interface Quest {
  /** `arrives` is asked at each of this wave's instructions, while at most `maxDepth` calls are open. */
  readonly follows?: Listener['follows'];
  /** Whether a wave of the kernel with this entry can come to a breakpoint. */
  breaksIn(kernel: number): boolean;
  /** The breakpoints of other waves do not count. */
  readonly onlyWave?: number;
  watches(): readonly PlacedWatch[];
  /** Whether an arrival is an encounter. It must change nothing, as it may be asked about ticks that are never reached. */
  arrives(wave: Wave, tick: number): boolean;
}

export class Search {
  /** How far it has come. Between encounters, the timeline may be elsewhere. */
  tick: number;
  private cancelled = false;
  private breathed = performance.now();
  private heard: number | undefined;

  constructor(private readonly scene: PastScene) {
    this.tick = scene.timeline.tick;
  }

  /** What is under way throws `Cancelled`. */
  cancel(): void {
    this.cancelled = true;
  }

  /** Goes to just after the next encounter, or to just before an arrival. Undefined once it is at the present. */
  async next(quest: Quest): Promise<Encounter | undefined> {
    const { timeline } = this.scene;
    for (let epoch = timeline.log.holding(this.tick); epoch; epoch = timeline.log.holding(this.tick)) {
      await this.breathe();
      const found: Encounter[] = [];
      const watches = quest.watches();
      if (mattersTo(quest, epoch)) {
        timeline.seek(this.tick);
        timeline.play(epoch.end, { ...this.listenerFor(quest, found, true), heard: this.heard });
        if (found.length > 0) {
          this.heard = found[0].kind === 'arrival' ? timeline.tick : undefined;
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
   * The encounters before `tick` and not before `limit`, latest first. It is for the caller to `moveTo` them. With
   * `group`, the id of a work-group's first wave, it ends where that group began.
   */
  async *previous(quest: Quest, limit: number, group?: number): AsyncGenerator<Encounter, void, void> {
    const { timeline } = this.scene;
    const { log } = timeline;
    let stretch: number = STRETCH.first;
    for (let end = this.tick; end > Math.max(limit, log.start); ) {
      await this.breathe();
      const epoch = log.holding(end - 1);
      if (!epoch) return;
      const groupStart = group === undefined ? undefined : this.startOfGroupIn(epoch, group);
      const floor = Math.max(epoch.start, limit, groupStart ?? 0);
      const watches = quest.watches();
      const found: Encounter[] = [];
      let start = floor;
      if (mattersTo(quest, epoch) && floor < end) {
        timeline.seek(Math.max(floor, end - stretch), end - stretch > floor);
        start = Math.max(timeline.tick, floor);
        timeline.play(end, this.listenerFor(quest, found, false));
        stretch *= STRETCH.growth;
      }
      if (start === epoch.start && changesWatched(epoch, watches)) {
        found.unshift({ kind: 'change', tick: epoch.start, change: epoch.change });
      }
      end = start;
      for (const encounter of found.reverse()) {
        if (encounter.tick < start) break;
        yield encounter;
        await this.breathe();
        // What was found with other watches no longer holds.
        if (quest.watches() === watches) continue;
        end = encounter.tick;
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
    this.scene.timeline.seek(tick);
  }

  /** A run of no instructions, in which the debugger had groups set up, is never the one that holds a tick. */
  private startOfGroupIn(epoch: Epoch, group: number): number | undefined {
    const { log } = this.scene.timeline;
    for (let each: Epoch | undefined = epoch; each; ) {
      const start = each.startOfGroup(group);
      if (start !== undefined) return start;
      each = log.at(each.ordinal - 1);
      if (each?.start !== epoch.start) return undefined;
    }
    return undefined;
  }

  private listenerFor(quest: Quest, found: Encounter[], stops: boolean): Listener {
    const { scene } = this;
    const { words } = scene.arena;
    return {
      follows: quest.follows,
      watches: quest.watches(),
      arrived(record, tick): boolean {
        if ((quest.onlyWave ?? words[(record >> 2) + WaveRecord.id]) !== words[(record >> 2) + WaveRecord.id])
          return false;
        const wave = scene.viewOf(record);
        return quest.arrives(wave, tick) && found.push({ kind: 'arrival', tick, wave }) > 0 && stops;
      },
      touched(record, tick, hits): boolean {
        found.push({ kind: 'access', tick, wave: scene.viewOf(record), hits });
        return stops;
      },
      ended: (tick) => stops && found.push({ kind: 'exit', tick }) > 0,
    };
  }

  private async breathe(): Promise<void> {
    if (performance.now() - this.breathed > BREATH_MILLISECONDS) {
      await setImmediate();
      this.breathed = performance.now();
    }
    if (this.cancelled) throw new Cancelled();
  }
}

function inArena({ start, end }: AddressRange): AddressRange {
  return { start: start - ARENA_ADDRESS, end: end - ARENA_ADDRESS };
}

/** Breakpoints have to be placed anew on its other side. */
function movesCode({ change }: Epoch): boolean {
  return change !== undefined && 'allocation' in change && change.allocation.kind === 'code';
}

function mattersTo(quest: Quest, epoch: Epoch): boolean {
  if (epoch.change) return false;
  const { follows, onlyWave } = quest;
  const breaks = epoch.kernels.some((kernel) => quest.breaksIn(kernel));
  if (breaks && (onlyWave === undefined || epoch.runsWave(onlyWave))) return true;
  return (
    (follows !== undefined && epoch.runsWave(follows.waveId)) || quest.watches().some((watch) => mayHit(watch, epoch))
  );
}

/** A group's record is saved whenever one of its waves runs, and a wave's when it does. Loads leave no trace. */
function mayHit(watch: PlacedWatch, epoch: Epoch): boolean {
  if (watch.owner !== undefined) return epoch.saves({ start: watch.owner, end: watch.owner + 1 });
  const isOutside = watch.start < ARENA_ADDRESS || watch.start >= ARENA_ADDRESS + 2 ** 32;
  return watch.space !== 'global' || watch.on !== 'write' || isOutside || epoch.saves(inArena(watch));
}

function changesWatched(epoch: Epoch, watches: readonly PlacedWatch[]): boolean {
  const { change } = epoch;
  return watches.some((watch) => {
    if (watch.space !== 'global') return change?.kind === 'debugger';
    if (!change) return epoch.sharesWithHost(inArena(watch));
    if ('allocation' in change)
      return overlaps(watch, {
        start: change.allocation.address,
        end: change.allocation.address + change.allocation.size,
      });
    return epoch.saves(inArena(watch)) || (change.kind === 'copy' && change.read.some((row) => overlaps(row, watch)));
  });
}
