/** Keeps the checks' state for each resident wave and work-group. */

import type { GroupRef, WaveRef, WordIndex } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import { groupExtent, workItemAt } from '../../gpu/contract.js';
import { type RecordReader, registersOf, rowOf, type WorkerContext } from '../../gpu/instrument-contract.js';
import { INSTRUMENT_TAG } from '../../isa/ir/state.js';
import type { WaveSize } from '../../isa/targets.js';
import type { Access, Actor } from '../contract.js';
import type { AcquiredReleases } from './races/releases.js';
import type { KernelRun, StreamOrder } from './races/stream-order.js';
import { Shadow } from './shadow.js';
import { SHADOW_LAYOUTS, type ShadowLayout } from './shadow-registers.js';
import type { Callers, ProbePoint, Site, Sites } from './sites.js';
import type { PendingLoad } from './waits/pending-load.js';

/** Only the innermost calls tell sites apart, so that a recursion has few. */
const CALLERS_KEPT = 16;

/** Shadows of LDS and scratch are used again, for this many different sizes. */
const SIZES_KEPT = 16;

/** This counts the waves of a group that wait at its barrier. */
export interface BarrierArrivals {
  readonly site: Site;
  readonly firstWave: WaveState;
  arrived: number;
}

/** These lanes were off when their wave passed a barrier. */
export interface MissedBarrier {
  readonly barrier: Site;
  readonly lanes: bigint;
}

export class Group {
  /** The clock counts the group's accesses to shared and global memory. */
  clock = 0;
  /** These are the clocks when the barrier last opened, and when one of the waves last fenced the whole device. */
  barrierClock = 0;
  fenceClock = 0;
  liveWaves: number;
  acquired: AcquiredReleases | undefined = undefined;
  arrivals: BarrierArrivals | undefined = undefined;
  /** The group has come to this many of the grid's barriers. */
  gridBarriers = 0;
  readonly waves: WaveState[] = [];

  constructor(
    readonly run: KernelRun,
    /** This is the serial of the group's first wave. */
    readonly first: number,
    readonly waveCount: number,
    readonly local: Shadow,
  ) {
    this.liveWaves = waveCount;
  }
}

export class WaveState {
  /** A scalar register is the word at this index plus its number. */
  readonly at: WordIndex;
  readonly size: WaveSize;
  readonly layout: ShadowLayout;
  ended = false;
  endPc = 0;
  /** This is undefined after a call or a return. */
  callers: Callers | undefined = undefined;
  /** This probe has done its work, and has left the wave to start its instruction again. */
  retrying: ProbePoint | undefined = undefined;

  scratch: Shadow | undefined = undefined;
  /** The words of each lane's scratch from here on are unwritten. */
  scratchTop = 0;
  /** In these lanes, undefined bits with origins up to `reportedOrigin` have been reported. */
  reportedLanes = 0n;
  reportedOrigin = 0;

  /** These describe the wave's last access to shared or global memory since its last barrier. */
  lastSite: Site | undefined = undefined;
  lastSpace: Access['space'] = 'global';
  lastAddress = 0;
  lastLane = 0;
  /** The wave last read this word of the arena, and found `lastValue` there. */
  lastArenaWord = 0;
  lastValue = 0;
  justFenced = false;
  /** The wave has made an exchange at these words, as it would to take a lock. */
  exchangedWords: Set<number> | undefined = undefined;
  badAccesses = 0;

  lastBarrier: Site | undefined = undefined;
  missedBarrier: MissedBarrier | undefined = undefined;
  pendingLoads: readonly PendingLoad[] | undefined = undefined;
  countedPc = 0;

  constructor(
    readonly record: WaveRef,
    readonly group: Group,
    readonly serial: number,
  ) {
    this.at = registersOf(record);
    this.size = group.run.launch.waveSize;
    this.layout = SHADOW_LAYOUTS[this.size];
  }

  /** Returns the word index of a vector register's first lane. */
  rowAt(row: number): WordIndex {
    return rowOf(this.record, this.size, row);
  }

  actor(stack: readonly number[], lane?: number): Actor {
    return actorOf(this.group.run, this.serial, stack, lane);
  }
}

export function actorOf({ launch, first }: KernelRun, serial: number, stack: readonly number[], lane?: number): Actor {
  const { dispatch, wavesPerGroup, groupCounts, waveSize } = launch;
  const groupId = workItemAt(groupCounts, Math.floor((serial - first) / wavesPerGroup));
  const indexInGroup = (serial - first) % wavesPerGroup;
  const extent = groupExtent(dispatch, groupId);
  const item = indexInGroup * waveSize + (lane ?? Infinity);
  const who = { dispatchId: dispatch.id, groupId, indexInGroup, stack };
  return item < extent[0] * extent[1] * extent[2] ? { ...who, lane, workItem: workItemAt(extent, item) } : who;
}

export function firstLane(mask: bigint): number {
  return (mask & -mask).toString(2).length - 1;
}

export function laneCount(mask: bigint): number {
  return mask.toString(2).replaceAll('0', '').length;
}

export class Waves {
  readonly groups = new Map<GroupRef, Group>();
  private readonly words: Int32Array;
  private readonly records: RecordReader;
  /** A wave's `INSTRUMENT_TAG` is its index here. */
  private readonly tagged: (WaveState | undefined)[] = [undefined];
  private readonly freeTags: number[] = [];
  /** The keys are sizes. A spare shadow's words are all unwritten, and its cells belong to ended groups. */
  private readonly spareShadows = new Map<number, Shadow[]>();

  constructor(
    private readonly worker: WorkerContext,
    private readonly order: StreamOrder,
    private readonly sites: Sites,
  ) {
    this.words = worker.arena.words;
    this.records = worker.arena.records;
  }

  at(record: WaveRef): WaveState {
    return this.tagged[this.records.scalar(record, INSTRUMENT_TAG)] ?? this.register(record);
  }

  siteOf(wave: WaveState, point: ProbePoint): Site {
    wave.callers ??= this.callersOf(wave, this.depthOf(wave));
    return this.sites.of(point, wave.callers);
  }

  callersOf(wave: WaveState, depth: number): Callers {
    let callers = this.sites.noCallers;
    for (let call = Math.max(depth - CALLERS_KEPT, 0); call < depth; call++) {
      callers = callers.calling(this.records.returnAddress(wave.record, call));
    }
    return callers;
  }

  depthOf({ record }: WaveState): number {
    return this.records.depth(record);
  }

  /** Returns where the running function's frame starts in each lane's private memory. */
  frameBase(wave: WaveState): number {
    const depth = this.depthOf(wave);
    const pointer = depth === 0 ? 0 : this.records.stackPointerAtCall(wave.record, depth - 1);
    return this.worker.target.hasArchitectedScratch ? pointer : Math.floor(pointer / wave.size);
  }

  /** Returns the mask of lanes in a pair of scalar registers. */
  maskAt({ record }: WaveState, register: number): bigint {
    return this.records.laneMask(record, register);
  }

  scratchOf(wave: WaveState): Shadow {
    wave.scratch ??= this.takeShadow((wave.group.run.launch.dispatch.stackBytes >> 2) * wave.size);
    return wave.scratch;
  }

  end(wave: WaveState): void {
    const { words } = this;
    const { at, group, scratch } = wave;
    const tag = words[at + INSTRUMENT_TAG];
    this.tagged[tag] = undefined;
    this.freeTags.push(tag);
    wave.ended = true;
    if (scratch) this.giveBack(scratch, wave.scratchTop * wave.size);
    if (--group.liveWaves > 0) return;
    this.groups.delete(this.records.groupOf(wave.record));
    this.giveBack(group.local, group.local.words);
  }

  dropSpareShadows(): void {
    this.spareShadows.clear();
  }

  private register(record: WaveRef): WaveState {
    const slot = this.records.groupOf(record);
    const known = this.groups.get(slot);
    const group =
      known && this.order.running.has(known.run.launch.dispatch.id) ? known : this.registerGroup(record, slot);
    const wave = new WaveState(record, group, group.first + this.records.indexInGroup(record));
    const tag = this.freeTags.pop() ?? this.tagged.length;
    group.waves.push(wave);
    this.tagged[tag] = wave;
    this.words[wave.at + INSTRUMENT_TAG] = tag;
    return wave;
  }

  private registerGroup(record: WaveRef, slot: GroupRef): Group {
    const { dispatch, groupCounts, wavesPerGroup } = this.worker.launchOf(record);
    const run = this.order.running.get(dispatch.id);
    if (!run) throw new Error('A wave ran before its dispatch started');
    const [x, y, z] = this.records.groupId(slot);
    const first = (run.first + ((z * groupCounts[1] + y) * groupCounts[0] + x) * wavesPerGroup) | 0;
    const local = this.takeShadow(Math.ceil(dispatch.localBytes / 4));
    const group = new Group(run, first, this.records.waveCount(slot), local);
    this.groups.set(slot, group);
    return group;
  }

  private takeShadow(words: number): Shadow {
    const spare = this.spareShadows.get(words)?.pop();
    const shadow = spare ?? new Shadow(words);
    if (!spare) shadow.undefine(0, words);
    return shadow;
  }

  private giveBack(shadow: Shadow, written: number): void {
    if (written > 0) shadow.undefine(0, written);
    if (!this.spareShadows.has(shadow.words) && this.spareShadows.size >= SIZES_KEPT) this.dropSpareShadows();
    cached(this.spareShadows, shadow.words, () => []).push(shadow);
  }
}
