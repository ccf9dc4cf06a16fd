/** Keeps the checks' state for each resident wave and work-group. */

import { plus, type WaveRef } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import { INTERNAL_IDS } from '../../gpu/contract.js';
import { type RecordReader, registersOf, type WorkerContext } from '../../gpu/instrument-contract.js';
import { INSTRUMENT_TAG } from '../../isa/ir/state.js';
import type { StreamOrder } from './races/stream-order.js';
import { GroupWords, WaveWords, writeLong } from './records.js';
import { Shadow } from './shadow.js';
import { SHADOW_LAYOUTS } from './shadow-registers.js';
import type { Callers, ProbePoint, Site, Sites } from './sites.js';
import { Group, WaveState } from './wave-state.js';

/** Only the innermost calls tell sites apart, so that a recursion has few. */
const CALLERS_KEPT = 16;

/** Shadows of LDS and scratch are used again, for this many different sizes. */
const SIZES_KEPT = 16;

/** Some waves of a group wait at this barrier. */
export interface BarrierArrivals {
  readonly site: Site;
  readonly firstWave: WaveState;
}

export class Waves {
  private readonly words: Int32Array;
  private readonly records: RecordReader;
  /** A wave's `INSTRUMENT_TAG` is the index of its group here. */
  private readonly tagged: (Group | undefined)[] = [undefined];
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

  /** A wave that has only taken shortcuts has no `WaveState` until it is asked for. */
  at(record: WaveRef): WaveState {
    const { records } = this;
    const group = this.tagged[records.scalar(record, INSTRUMENT_TAG)] ?? this.register(record);
    const index = records.indexInGroup(record);
    return group.waves[index] ?? this.makeState(group, index);
  }

  groupTagged(tag: number): Group {
    return this.tagged[tag] as Group;
  }

  /** Returns the waves that have come to a probe, in the order in which they did. */
  seenIn(group: Group): WaveState[] {
    const all = Array.from({ length: group.waveCount }, (_, index) => index);
    const seen = all.filter((index) => this.words[group.stateOf(index) + WaveWords.rank] !== 0);
    return seen.map((index) => group.waves[index] ?? this.makeState(group, index)).sort((a, b) => a.rank - b.rank);
  }

  /** Returns those of all groups whose dispatch is running. */
  running(): WaveState[] {
    return this.tagged.flatMap((group) => (group && this.isRunning(group) ? this.seenIn(group) : []));
  }

  arrivalsOf(group: Group): BarrierArrivals | undefined {
    const { words } = this;
    if (words[group.at + GroupWords.arrived] === 0) return undefined;
    const index = words[group.at + GroupWords.firstArrival] - group.first;
    const firstWave = group.waves[index] ?? this.makeState(group, index);
    return { site: this.sites.all[words[group.at + GroupWords.arrivalSite] - 1], firstWave };
  }

  /** Returns true if the wave was not cleared for shortcuts and now is, as at a group's start or after a call. */
  clearAnew(record: WaveRef): boolean {
    if (this.records.scalar(record, INSTRUMENT_TAG) === 0) return !isInternal(this.register(record));
    const wave = this.at(record);
    if (wave.isCleared || this.records.isInDebuggerCall(record)) return false;
    wave.callers ??= this.callersOf(wave, this.depthOf(wave));
    this.updateClearance(wave);
    return wave.isCleared;
  }

  /** Clears a wave for shortcuts after a probe, unless its next has more to do than they can. */
  updateClearance(wave: WaveState): void {
    const { callers, group } = wave;
    const frameBase = this.frameBase(wave);
    const isSpecial = wave.retrying || wave.astray || wave.missedBarrier || this.records.isInDebuggerCall(wave.record);
    if (!callers || isSpecial || frameBase < 0 || isInternal(group)) wave.withdrawClearance();
    else this.clear(wave.state, callers, !wave.justFenced && !wave.exchangedWords, frameBase, this.privateBytes(wave));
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

  privateBytes(wave: WaveState): number {
    return this.depthOf(wave) > 0 ? wave.group.run.launch.dispatch.stackBytes : kernelFrameBytes(wave.group);
  }

  /** Returns the mask of lanes in a pair of scalar registers. */
  maskAt({ record }: WaveState, register: number): bigint {
    return this.records.laneMask(record, register);
  }

  scratchOf(wave: WaveState): Shadow {
    if (wave.scratch) return wave.scratch;
    wave.scratch = this.takeShadow((wave.group.run.launch.dispatch.stackBytes >> 2) * wave.size);
    writeLong(this.words, wave.state + WaveWords.scratch, wave.scratch.pointer);
    return wave.scratch;
  }

  end(wave: WaveState): void {
    const { words } = this;
    const { group, scratch } = wave;
    words[wave.state + WaveWords.ended] = 1;
    if (scratch) this.giveBack(scratch, wave.scratchTop * wave.size);
    if (--words[group.at + GroupWords.liveWaves] === 0) this.forget(group);
  }

  dropSpareShadows(): void {
    for (const shadow of [...this.spareShadows.values()].flat()) {
      shadow.defineAll();
      shadow.forgetAccesses();
    }
    this.spareShadows.clear();
  }

  private isRunning(group: Group): boolean {
    return this.order.running.has(group.run.launch.dispatch.id);
  }

  private makeState(group: Group, index: number): WaveState {
    const { words } = this;
    const wave = new WaveState(words, this.sites.all, group, index);
    if (wave.rank === 0) words[wave.state + WaveWords.rank] = ++words[group.at + GroupWords.ranks];
    group.waves[index] = wave;
    return wave;
  }

  /** Sets up the records of a new group and of all its waves, which have yet to run. */
  private register(record: WaveRef): Group {
    const { words, records } = this;
    const slot = records.groupOf(record);
    const { dispatch, groupCounts, wavesPerGroup, waveBytes, waveSize } = this.worker.launchOf(record);
    const run = this.order.running.get(dispatch.id);
    if (!run) throw new Error('A wave ran before its dispatch started');
    const [x, y, z] = records.groupId(slot);
    const first = (run.first + ((z * groupCounts[1] + y) * groupCounts[0] + x) * wavesPerGroup) | 0;
    const local = this.takeShadow(Math.ceil(dispatch.localBytes / 4));
    const firstWave = plus(record, -records.indexInGroup(record) * waveBytes) as WaveRef;
    const tag = this.freeTags.pop() ?? this.tagged.length;
    const group = new Group(words, firstWave, tag, run, first, records.waveCount(slot), local);
    words[group.at + GroupWords.localBase] = records.localBase(record);
    this.tagged[tag] = group;
    for (let index = 0; index < group.waveCount; index++) {
      const at = registersOf(group.recordOf(index));
      const state = at + SHADOW_LAYOUTS[waveSize].wave;
      words[state + WaveWords.callers] = words[state + WaveWords.rank] = words[state + WaveWords.ended] = 0;
      words[state + WaveWords.lastBarrier] =
        words[state + WaveWords.lastSite] =
        words[state + WaveWords.scratchTop] =
          0;
      writeLong(words, state + WaveWords.scratch, 0);
      words[at + INSTRUMENT_TAG] = tag;
      words[state + WaveWords.serial] = first + index;
      words[state + WaveWords.group] = group.at;
      words[state + WaveWords.usedLanes] = words[state + WaveWords.usedLanes + 1] = -1;
      if (!isInternal(group)) this.clear(state, this.sites.noCallers, true, 0, kernelFrameBytes(group));
    }
    return group;
  }

  private forget(group: Group): void {
    this.tagged[group.tag] = undefined;
    this.freeTags.push(group.tag);
    this.giveBack(group.local, group.local.words);
  }

  private clear(state: number, callers: Callers, mayStore: boolean, frameBase: number, privateBytes: number): void {
    const { words } = this;
    words[state + WaveWords.callers] = callers.id;
    words[state + WaveWords.mayStore] = Number(mayStore);
    words[state + WaveWords.frameBase] = frameBase;
    words[state + WaveWords.privateBytes] = privateBytes;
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

function isInternal({ run }: Group): boolean {
  return run.launch.dispatch.id > INTERNAL_IDS;
}

function kernelFrameBytes({ run }: Group): number {
  return (run.launch.dispatch.privateBytes + 3) & ~3;
}
