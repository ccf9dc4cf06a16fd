/**
 * Which work-group of a dispatch runs next.
 *
 * Groups are admitted in order and take turns in rounds. Without a seed, a round admits few: a group that ends in one
 * turn then has the CPU's cache to itself, while groups that wait for each other soon fill every slot. With a seed, all
 * slots fill at once and each round is shuffled.
 *
 * While groups end in one turn, a worker takes a row of them at once: the followers run in the first one's slot without
 * the lock. As soon as one of them has to wait, those behind it get slots of their own.
 */
import type { ArenaOffset, GroupRef, WaveRef, WordIndex } from '../common/addresses.js';
import type { Arena } from './arena.js';
import { GroupStarter } from './group-starter.js';
import { type Launch, mapAxes, waveIn } from './launch.js';
import type { DeviceOptions, DispatchProgress, Vector3 } from './model.js';
import { readLaunch } from './read-launch.js';
import { GroupRecord, MAX_RESIDENT_GROUPS, QueueRecord, WaveRecord } from './records.js';
import type { WaveTemplate } from './wave-template.js';

export const NO_GROUP = 0 as GroupRef;

const MOST_FOLLOWERS = 31;

/** With a seed, turns last from 1 up to 2 to this power. */
const SEEDED_SLICE_BITS = 14;

/**
 * Every other seeded dispatch begins with turns so short that waves change places at nearly every access. Long turns
 * alone would seldom fall between the load and the store of a small kernel. These take a few milliseconds in all.
 */
const ShortTurns = { count: 4096, instructions: 8 } as const;

/** A handle on the state in a queue's record. Any thread can make one. */
export class RunningDispatch {
  readonly launch: Launch;
  private readonly words: Int32Array;
  private readonly starter: GroupStarter;
  private readonly seeded: boolean;

  constructor(
    arena: Arena,
    template: WaveTemplate,
    options: DeviceOptions,
    readonly record: WordIndex,
  ) {
    this.words = arena.words;
    this.launch = readLaunch(arena, record, options.target);
    this.starter = new GroupStarter(arena, template, options.target, record, this.launch);
    this.seeded = options.seed !== undefined;
  }

  get admitted(): number {
    return this.words[this.record + QueueRecord.admitted];
  }

  get progress(): DispatchProgress {
    const { dispatch, groupCounts } = this.launch;
    const [width, height, depth] = groupCounts;
    const { words } = this;
    const [x, y, z] = mapAxes((axis) => words[this.record + QueueRecord.nextGroup + axis] >>> 0);
    const groups = width * height * depth;
    const started = Math.min(x + width * (y + height * z), groups);
    // Staged groups and followers have started too, although they take no turns yet.
    let open = 0;
    for (const slot of this.usedSlots()) {
      open += Math.min(words[(slot >> 2) + GroupRecord.liveWaves], 1) + words[(slot >> 2) + GroupRecord.followers];
    }
    return { dispatch, groups, started, done: Math.max(started - open, 0) };
  }

  get finished(): boolean {
    this.lock();
    const finished =
      this.admitted === 0 && !this.hasUnstarted && this.words[this.record + QueueRecord.firstStaged] === 0;
    this.unlock();
    return finished;
  }

  /**
   * Ends the turn of the group in slot `previous`, unless that is 0. With `wantsNext`, returns the slot of the group
   * whose turn it is, which is the caller's until it passes it back. Returns 0 if no group is free to run.
   */
  changeTurn(previous: GroupRef, wantsNext: boolean): GroupRef {
    const { words, starter } = this;
    const ended = previous !== 0 && words[(previous >> 2) + GroupRecord.liveWaves] === 0;
    const followed = ended && words[(previous >> 2) + GroupRecord.followers] > 0;
    if (followed) starter.assignFollower(previous, previous);
    const slot = followed && wantsNext ? previous : this.changeTurnLocked(previous, wantsNext, ended);
    if (slot !== 0) starter.setUpWaves(slot);
    return slot;
  }

  /** Returns what generated code can make the followers from, of the group whose turn it is. */
  templateOf(slot: GroupRef): ArenaOffset | undefined {
    return this.starter.templateOf(slot);
  }

  /** Sets up groups in all free slots, without changing when they first run. */
  stageGroups(): void {
    for (const slot of this.usedSlots()) this.stageFollowers(slot);
    for (let slot = this.startGroup(); slot !== 0; slot = this.startGroup()) this.stage(slot);
  }

  /** The records of the waves that have not ended. It needs a paused device. */
  liveWaves(): WaveRef[] {
    const { words, launch } = this;
    const waves: WaveRef[] = [];
    for (const slot of this.usedSlots()) {
      this.starter.setUpWaves(slot);
      for (let inGroup = 0; inGroup < words[(slot >> 2) + GroupRecord.waveCount]; inGroup++) {
        const wave = waveIn(slot, launch, inGroup);
        if (words[(wave >> 2) + WaveRecord.id] !== 0) waves.push(wave);
      }
    }
    return waves;
  }

  /** Does for workers that have ended what they would have done with the groups that they held. */
  endOpenTurns(): void {
    const { words, record } = this;
    const length = words[record + QueueRecord.ringLength];
    const settled = new Set(Array.from({ length }, (_, position) => words[this.ringEntry(position)]));
    for (const list of [QueueRecord.firstStaged, QueueRecord.freeSlot]) {
      for (let slot = words[record + list]; slot !== 0; slot = words[(slot >> 2) + GroupRecord.next]) settled.add(slot);
    }
    for (const slot of this.usedSlots()) if (!settled.has(slot)) this.changeTurn(slot, false);
  }

  slotAt(index: number): GroupRef {
    return (this.words[this.record + QueueRecord.poolStart] + index * this.launch.slotBytes) as GroupRef;
  }

  /** Starts a work-group again, as a recording says that it started. */
  restartGroup(slot: GroupRef, id: Vector3, firstWaveId: number): void {
    this.starter.restart(slot, id, firstWaveId);
  }

  /** Ends every wave and starts no more. It needs a paused device. */
  cancel(): void {
    const { words, record } = this;
    for (const wave of this.liveWaves()) {
      words[(wave >> 2) + WaveRecord.id] = 0;
      words[(words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.liveWaves] = 0;
    }
    for (const slot of this.usedSlots()) words[(slot >> 2) + GroupRecord.followers] = 0;
    words[record + QueueRecord.nextGroup + 2] = this.launch.groupCounts[2];
  }

  /** A number from 0 up to `limit`, from the dispatch's own xorshift sequence. */
  random(limit: number): number {
    let state = this.words[this.record + QueueRecord.random];
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    this.words[this.record + QueueRecord.random] = state;
    return (state >>> 1) % limit;
  }

  /** The instructions of a wave's next turn. */
  randomSlice(): number {
    const { words } = this;
    const taken = this.record + QueueRecord.shortTurns;
    if (words[taken] === 0 && this.random(2) === 0) words[taken] = ShortTurns.count;
    if (words[taken] === ShortTurns.count) return 1 + this.random(2 << this.random(SEEDED_SLICE_BITS));
    words[taken]++;
    return 1 + this.random(ShortTurns.instructions);
  }

  /** Keeps the other workers out of the record. Nothing that can block happens before `unlock`. */
  lock(): void {
    while (Atomics.compareExchange(this.words, this.record + QueueRecord.lock, 0, 1) !== 0);
  }

  unlock(): void {
    Atomics.store(this.words, this.record + QueueRecord.lock, 0);
  }

  private get hasUnstarted(): boolean {
    const { groupCounts } = this.launch;
    const z = this.words[this.record + QueueRecord.nextGroup + 2] >>> 0;
    return z < groupCounts[2] && groupCounts[0] > 0 && groupCounts[1] > 0;
  }

  private usedSlots(): GroupRef[] {
    const length = this.words[this.record + QueueRecord.slotsTouched];
    return Array.from({ length }, (_, index) => this.slotAt(index));
  }

  private changeTurnLocked(previous: GroupRef, wantsNext: boolean, ended: boolean): GroupRef {
    const { words, record } = this;
    this.lock();
    if (previous !== 0) this.endTurn(previous);
    let slot = NO_GROUP;
    if (wantsNext && words[record + QueueRecord.dispatchId] === this.launch.dispatch.id) {
      const nobodyWaits = words[record + QueueRecord.ringLength] === 0 && words[record + QueueRecord.firstStaged] === 0;
      if (words[record + QueueRecord.turnsLeftInRound] === 0) this.beginRound();
      if (words[record + QueueRecord.turnsLeftInRound] > 0) slot = this.takeFromRing();
      if (slot !== 0 && ended && nobodyWaits && !this.seeded) this.takeFollowers(slot);
    }
    this.unlock();
    return slot;
  }

  /** The last group of a row is left to `startGroup`, which moves on to the next row. */
  private takeFollowers(slot: GroupRef): void {
    const { words, record, launch, starter } = this;
    const next = words[record + QueueRecord.nextGroup];
    const count = Math.min(
      MOST_FOLLOWERS,
      words[record + QueueRecord.slotCount] >> 1,
      launch.groupCounts[0] - (next >>> 0) - 1,
    );
    if (
      count <= 0 ||
      starter.hasPartialGroups ||
      !this.hasUnstarted ||
      next !== words[(slot >> 2) + GroupRecord.id] + 1
    )
      return;
    words[record + QueueRecord.nextGroup] = next + count;
    starter.addFollowers(slot, count);
  }

  private stageFollowers(first: GroupRef): void {
    for (let leader = first; this.words[(leader >> 2) + GroupRecord.followers] > 0; ) {
      const slot = this.takeSlot();
      if (slot === 0) return;
      this.starter.assignFollower(leader, slot);
      this.stage(slot);
      leader = slot;
    }
  }

  private stage(slot: GroupRef): void {
    const { words, record } = this;
    words[(slot >> 2) + GroupRecord.next] = 0;
    if (words[record + QueueRecord.firstStaged] === 0) words[record + QueueRecord.firstStaged] = slot;
    else words[(words[record + QueueRecord.lastStaged] >> 2) + GroupRecord.next] = slot;
    words[record + QueueRecord.lastStaged] = slot;
  }

  private endTurn(slot: GroupRef): void {
    const { words, record } = this;
    if (words[(slot >> 2) + GroupRecord.liveWaves] > 0) {
      if (words[(slot >> 2) + GroupRecord.pendingWaveId] === 0) this.stageFollowers(slot);
      this.addToRing(slot);
    } else {
      words[(slot >> 2) + GroupRecord.next] = words[record + QueueRecord.freeSlot];
      words[record + QueueRecord.freeSlot] = slot;
      words[record + QueueRecord.admitted]--;
    }
  }

  private beginRound(): void {
    const { words, record } = this;
    for (let wanted = this.seeded ? MAX_RESIDENT_GROUPS : 1 + (this.admitted >> 2); wanted > 0; wanted--) {
      let slot = words[record + QueueRecord.firstStaged] as GroupRef;
      if (slot !== 0) words[record + QueueRecord.firstStaged] = words[(slot >> 2) + GroupRecord.next];
      else slot = this.startGroup();
      if (slot === 0) break;
      words[record + QueueRecord.admitted]++;
      this.addToRing(slot);
    }
    words[record + QueueRecord.turnsLeftInRound] = words[record + QueueRecord.ringLength];
  }

  private ringEntry(position: number): number {
    const index = (this.words[this.record + QueueRecord.ringHead] + position) & (MAX_RESIDENT_GROUPS - 1);
    return this.record + QueueRecord.ring + index;
  }

  private addToRing(slot: GroupRef): void {
    this.words[this.ringEntry(this.words[this.record + QueueRecord.ringLength]++)] = slot;
  }

  private takeFromRing(): GroupRef {
    const { words, record } = this;
    const chosen = this.ringEntry(this.seeded ? this.random(words[record + QueueRecord.turnsLeftInRound]) : 0);
    const slot = words[chosen] as GroupRef;
    words[chosen] = words[this.ringEntry(0)];
    words[record + QueueRecord.ringHead]++;
    words[record + QueueRecord.ringLength]--;
    words[record + QueueRecord.turnsLeftInRound]--;
    return slot;
  }

  /** Returns 0 if none is free. */
  private takeSlot(): GroupRef {
    const { words, record } = this;
    const freed = words[record + QueueRecord.freeSlot] as GroupRef;
    if (freed !== 0) words[record + QueueRecord.freeSlot] = words[(freed >> 2) + GroupRecord.next];
    if (freed !== 0 || words[record + QueueRecord.slotsTouched] === words[record + QueueRecord.slotCount]) return freed;
    return this.slotAt(words[record + QueueRecord.slotsTouched]++);
  }

  /** The slot of the grid's next group, or 0 if there is no such group or no free slot. */
  private startGroup(): GroupRef {
    const { words, record, launch } = this;
    const slot = this.hasUnstarted ? this.takeSlot() : NO_GROUP;
    if (slot === 0) return slot;
    const next = record + QueueRecord.nextGroup;
    this.starter.assign(slot, words[next] >>> 0, words[next + 1] >>> 0, words[next + 2] >>> 0);
    for (let axis = 0; axis < 3; axis++) {
      if (++words[next + axis] >>> 0 < launch.groupCounts[axis] || axis === 2) break;
      words[next + axis] = 0;
    }
    return slot;
  }
}
