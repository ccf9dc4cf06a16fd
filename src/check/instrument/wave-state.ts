/** What the checks know of one wave and of one work-group. The part that shortcuts need lies in records (records.ts). */

import { codeAddress, plus, type WaveRef, type WordIndex } from '../../common/addresses.js';
import { groupExtent, workItemAt } from '../../gpu/contract.js';
import { registersOf, rowOf } from '../../gpu/instrument-contract.js';
import type { WaveSize } from '../../isa/targets.js';
import type { Access, Actor } from '../contract.js';
import type { AcquiredReleases } from './races/releases.js';
import type { KernelRun } from './races/stream-order.js';
import { GROUP_WORDS, GroupWords, LATE_CLOCK, readLong, WaveWords, writeLong } from './records.js';
import type { Shadow } from './shadow.js';
import { SHADOW_LAYOUTS, type ShadowLayout } from './shadow-registers.js';
import type { Callers, ProbePoint, Site } from './sites.js';

/** These lanes were off when their wave passed a barrier. */
export interface MissedBarrier {
  readonly barrier: Site;
  readonly lanes: bigint;
}

/** These lanes have taken a branch, or not, by a value that a shuffle did not get. */
export interface Astray {
  readonly site: Site;
  readonly lanes: bigint;
  readonly origin: number;
  /** These lanes were on before the branch, in a function this many calls deep. */
  readonly entry: bigint;
  readonly depth: number;
  /** This counts the branches since then, with that one. */
  branches: number;
}

/** Its record is valid only until the group's slot is used again. */
export class Group {
  /** This is the word index of its `GroupWords`. */
  readonly at: number;
  acquired: AcquiredReleases | undefined = undefined;
  /** The group has come to this many of the grid's barriers. */
  gridBarriers = 0;
  /** The index is a wave's in the group. */
  readonly waves: (WaveState | undefined)[] = [];

  constructor(
    private readonly words: Int32Array,
    private readonly firstWave: WaveRef,
    readonly tag: number,
    readonly run: KernelRun,
    /** This is the serial of the group's first wave. */
    readonly first: number,
    readonly waveCount: number,
    readonly local: Shadow,
  ) {
    const at = registersOf(firstWave) + SHADOW_LAYOUTS[run.launch.waveSize].group;
    this.at = at;
    for (let word = 0; word < GROUP_WORDS; word++) words[at + word] = 0;
    words[at + GroupWords.first] = first;
    words[at + GroupWords.waveCount] = waveCount;
    words[at + GroupWords.liveWaves] = waveCount;
    words[at + GroupWords.floor] = run.floor;
    words[at + GroupWords.localBytes] = run.launch.dispatch.localBytes;
    words[at + GroupWords.tag] = tag;
    words[at + GroupWords.run] = run.first;
    writeLong(words, at + GroupWords.local, local.pointer);
  }

  get clock(): number {
    return this.words[this.at + GroupWords.clock] >>> 0;
  }

  get barrierClock(): number {
    return this.words[this.at + GroupWords.barrierClock] >>> 0;
  }

  get fenceClock(): number {
    return this.words[this.at + GroupWords.fenceClock] >>> 0;
  }

  get liveWaves(): number {
    return this.words[this.at + GroupWords.liveWaves];
  }

  recordOf(index: number): WaveRef {
    return plus(this.firstWave, index * this.run.launch.waveBytes) as WaveRef;
  }

  /** Returns the word index of a wave's `WaveWords`. */
  stateOf(index: number): number {
    return registersOf(this.recordOf(index)) + SHADOW_LAYOUTS[this.run.launch.waveSize].wave;
  }

  /** Returns the clock of a new access. */
  tick(): number {
    const { clock } = this;
    this.words[this.at + GroupWords.clock] = (clock + 1) | (clock & LATE_CLOCK);
    return this.clock;
  }

  /** Returns the fence's clock. */
  fence(): number {
    this.words[this.at + GroupWords.fenceClock] = this.tick();
    return this.clock;
  }

  arrive({ serial }: WaveState, site: Site): void {
    const { words, at } = this;
    if (words[at + GroupWords.arrived]++ === 0) {
      words[at + GroupWords.arrivalSite] = site.id + 1;
      words[at + GroupWords.firstArrival] = serial;
    }
    this.openIfFull();
  }

  openIfFull(): void {
    const { words, at } = this;
    const arrived = words[at + GroupWords.arrived];
    if (arrived === 0 || arrived < this.liveWaves) return;
    words[at + GroupWords.arrived] = 0;
    words[at + GroupWords.barrierClock] = this.clock;
  }

  /** Saves shortcuts from asking again whether the group follows this dispatch. */
  notePreceding({ first, end }: KernelRun): void {
    this.words[this.at + GroupWords.precedingFirst] = first;
    this.words[this.at + GroupWords.precedingCount] = end - first;
  }
}

export class WaveState {
  readonly record: WaveRef;
  readonly serial: number;
  /** A scalar register is the word at this index plus its number. */
  readonly at: WordIndex;
  /** This is the word index of its `WaveWords`. */
  readonly state: number;
  readonly size: WaveSize;
  readonly layout: ShadowLayout;
  /** This is undefined after a call or a return. */
  callers: Callers | undefined = undefined;
  /** This probe has done its work, and has left the wave to start its instruction again. */
  retrying: ProbePoint | undefined = undefined;

  scratch: Shadow | undefined = undefined;
  /** In these lanes, undefined bits with origins up to `reportedOrigin` have been reported. */
  reportedLanes = 0n;
  reportedOrigin = 0;
  /** A shuffle has given some lanes no value. */
  hasMissedLanes = false;
  astray: Astray | undefined = undefined;

  justFenced = false;
  /** The wave has made an exchange at these words, as it would to take a lock. */
  exchangedWords: Set<number> | undefined = undefined;
  /** The current instruction is this load, whose result is to be undefined. */
  racingLoad: Site | undefined = undefined;
  badAccesses = 0;

  missedBarrier: MissedBarrier | undefined = undefined;

  constructor(
    private readonly words: Int32Array,
    private readonly sites: readonly Site[],
    readonly group: Group,
    index: number,
  ) {
    this.record = group.recordOf(index);
    this.serial = group.first + index;
    this.at = registersOf(this.record);
    this.size = group.run.launch.waveSize;
    this.layout = SHADOW_LAYOUTS[this.size];
    this.state = this.at + this.layout.wave;
  }

  /** A group's last wave may have fewer lanes than its size. */
  get laneCount(): number {
    const { launch, first } = this.group.run;
    const groupId = workItemAt(launch.groupCounts, Math.floor((this.serial - first) / launch.wavesPerGroup));
    const [x, y, z] = groupExtent(launch.dispatch, groupId);
    return Math.min(x * y * z - (this.serial - this.group.first) * this.size, this.size);
  }

  get isCleared(): boolean {
    return this.words[this.state + WaveWords.callers] !== 0;
  }

  get rank(): number {
    return this.words[this.state + WaveWords.rank];
  }

  get ended(): boolean {
    return this.words[this.state + WaveWords.ended] !== 0;
  }

  get endPc(): number {
    return codeAddress(this.words[this.state + WaveWords.endPc]);
  }

  set endPc(pc: number) {
    this.words[this.state + WaveWords.endPc] = pc;
  }

  get scratchTop(): number {
    return this.words[this.state + WaveWords.scratchTop];
  }

  set scratchTop(word: number) {
    this.words[this.state + WaveWords.scratchTop] = word;
  }

  get lastBarrier(): Site | undefined {
    return this.siteIn(WaveWords.lastBarrier);
  }

  get lastSite(): Site | undefined {
    return this.siteIn(WaveWords.lastSite);
  }

  /** This goes with `lastSite`. */
  get lastAccess(): { readonly space: Access['space']; readonly lane: number; readonly address: number } {
    const { words, state } = this;
    const space = words[state + WaveWords.lastWasLocal] ? 'local' : 'global';
    return { space, lane: words[state + WaveWords.lastLane], address: readLong(words, state + WaveWords.lastAddress) };
  }

  get lastArenaWord(): number {
    return readLong(this.words, this.state + WaveWords.lastArenaWord);
  }

  get lastValue(): number {
    return this.words[this.state + WaveWords.lastValue];
  }

  noteAccess(site: Site, space: Access['space'], lane: number, address: number): void {
    const { words, state } = this;
    words[state + WaveWords.lastSite] = site.id + 1;
    words[state + WaveWords.lastWasLocal] = Number(space === 'local');
    words[state + WaveWords.lastLane] = lane;
    writeLong(words, state + WaveWords.lastAddress, address);
  }

  noteRead(arenaWord: number, value: number): void {
    writeLong(this.words, this.state + WaveWords.lastArenaWord, arenaWord);
    this.words[this.state + WaveWords.lastValue] = value;
  }

  noteUsedLanes(lanes: bigint): void {
    this.words[this.state + WaveWords.usedLanes] = Number(lanes & 0xffff_ffffn);
    this.words[this.state + WaveWords.usedLanes + 1] = Number(lanes >> 32n);
  }

  noteBarrier(site: Site): void {
    this.words[this.state + WaveWords.lastSite] = 0;
    this.words[this.state + WaveWords.lastBarrier] = site.id + 1;
  }

  /** The wave takes no shortcut until `Waves.updateClearance` lets it. */
  withdrawClearance(): void {
    this.words[this.state + WaveWords.callers] = 0;
  }

  /** Returns the word index of a vector register's first lane. */
  rowAt(row: number): WordIndex {
    return rowOf(this.record, this.size, row);
  }

  actor(stack: readonly number[], lane?: number): Actor {
    return actorOf(this.group.run, this.serial, stack, lane);
  }

  private siteIn(field: number): Site | undefined {
    const number = this.words[this.state + field];
    return number === 0 ? undefined : this.sites[number - 1];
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
