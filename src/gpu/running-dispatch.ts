/**
 * Which work-group of a dispatch runs next.
 *
 * Groups are admitted in order and take turns in rounds. Without a seed, a round admits few: a group that ends in one
 * turn then has the CPU's cache to itself, while groups that wait for each other soon fill every slot. With a seed, all
 * slots fill at once and each round is shuffled.
 */
import type { Arena } from './arena.js';
import type { DeviceOptions } from './contract.js';
import { GroupStarter } from './group-starter.js';
import { type Launch, readLaunch } from './launch.js';
import { LaunchPad } from './launch-pad.js';
import { Control, GroupRecord, MAX_RESIDENT_GROUPS, QueueRecord, queueRecord, WaveRecord } from './records.js';

/** A handle on the state in a queue's record. Any thread can make one. */
export class RunningDispatch {
  readonly launch: Launch;
  private readonly words: Int32Array;
  private readonly starter: GroupStarter;
  private readonly seeded: boolean;

  constructor(
    arena: Arena,
    pad: LaunchPad,
    options: DeviceOptions,
    readonly record: number,
  ) {
    this.words = arena.words;
    this.launch = readLaunch(arena, record, options.target);
    this.starter = new GroupStarter(arena, pad, options.target, record, this.launch);
    this.seeded = options.seed !== undefined;
  }

  get admitted(): number {
    return this.words[this.record + QueueRecord.admitted];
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
  changeTurn(previous: number, wantsNext: boolean): number {
    const { words, record } = this;
    this.lock();
    if (previous !== 0) this.endTurn(previous);
    let slot = 0;
    if (wantsNext && words[record + QueueRecord.dispatchId] === this.launch.dispatch.id) {
      if (words[record + QueueRecord.turnsLeftInRound] === 0) this.beginRound();
      if (words[record + QueueRecord.turnsLeftInRound] > 0) slot = this.takeFromRing();
    }
    this.unlock();
    if (slot !== 0) this.starter.setUpWaves(slot);
    return slot;
  }

  /** Sets up groups in all free slots, without changing when they first run. */
  stageGroups(): void {
    const { words, record } = this;
    for (let slot = this.startGroup(); slot !== 0; slot = this.startGroup()) {
      words[(slot >> 2) + GroupRecord.next] = 0;
      if (words[record + QueueRecord.firstStaged] === 0) words[record + QueueRecord.firstStaged] = slot;
      else words[(words[record + QueueRecord.lastStaged] >> 2) + GroupRecord.next] = slot;
      words[record + QueueRecord.lastStaged] = slot;
    }
  }

  /** The records of the waves that have not ended. Needs a paused device. */
  liveWaves(): number[] {
    const { words, record, launch } = this;
    const waves: number[] = [];
    for (let index = 0; index < words[record + QueueRecord.slotsTouched]; index++) {
      const slot = words[record + QueueRecord.poolStart] + index * launch.slotBytes;
      this.starter.setUpWaves(slot);
      for (let inGroup = 0; inGroup < words[(slot >> 2) + GroupRecord.waveCount]; inGroup++) {
        const wave = slot + launch.firstWaveOffset + inGroup * launch.waveBytes;
        if (words[(wave >> 2) + WaveRecord.id] !== 0) waves.push(wave);
      }
    }
    return waves;
  }

  /** Ends every wave and starts no more. Needs a paused device. */
  cancel(): void {
    const { words, record } = this;
    for (const wave of this.liveWaves()) {
      words[(wave >> 2) + WaveRecord.id] = 0;
      words[(words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.liveWaves] = 0;
    }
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

  private endTurn(slot: number): void {
    const { words, record } = this;
    if (words[(slot >> 2) + GroupRecord.liveWaves] > 0) {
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
      let slot = words[record + QueueRecord.firstStaged];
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

  private addToRing(slot: number): void {
    this.words[this.ringEntry(this.words[this.record + QueueRecord.ringLength]++)] = slot;
  }

  private takeFromRing(): number {
    const { words, record } = this;
    const chosen = this.ringEntry(this.seeded ? this.random(words[record + QueueRecord.turnsLeftInRound]) : 0);
    const slot = words[chosen];
    words[chosen] = words[this.ringEntry(0)];
    words[record + QueueRecord.ringHead]++;
    words[record + QueueRecord.ringLength]--;
    words[record + QueueRecord.turnsLeftInRound]--;
    return slot;
  }

  /** The slot of the grid's next group, or 0 if there is no such group or no free slot. */
  private startGroup(): number {
    const { words, record, launch } = this;
    if (!this.hasUnstarted) return 0;
    let slot = words[record + QueueRecord.freeSlot];
    if (slot !== 0) {
      words[record + QueueRecord.freeSlot] = words[(slot >> 2) + GroupRecord.next];
    } else {
      if (words[record + QueueRecord.slotsTouched] === words[record + QueueRecord.slotCount]) return 0;
      slot = words[record + QueueRecord.poolStart] + words[record + QueueRecord.slotsTouched]++ * launch.slotBytes;
    }
    const next = record + QueueRecord.nextGroup;
    this.starter.assign(slot, words[next] >>> 0, words[next + 1] >>> 0, words[next + 2] >>> 0);
    for (let axis = 0; axis < 3; axis++) {
      if (++words[next + axis] >>> 0 < launch.groupCounts[axis] || axis === 2) break;
      words[next + axis] = 0;
    }
    return slot;
  }
}

/** One thread's handles on the dispatches that are running. */
export class DispatchTable {
  private readonly handles = new Map<number, RunningDispatch>();
  private readonly pad: LaunchPad;

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
    thread: number,
  ) {
    this.pad = new LaunchPad(arena.memory, thread);
  }

  /** The dispatch that a queue is running. */
  at(record: number): RunningDispatch | undefined {
    const { words } = this.arena;
    const id = Atomics.load(words, record + QueueRecord.dispatchId);
    if (id === 0) return undefined;
    const known = this.handles.get(record);
    if (known?.launch.dispatch.id === id) return known;
    // The lock keeps the dispatch from being retired, and its record reused, while it is read.
    while (Atomics.compareExchange(words, record + QueueRecord.lock, 0, 1) !== 0);
    const handle =
      words[record + QueueRecord.dispatchId] === id
        ? new RunningDispatch(this.arena, this.pad, this.options, record)
        : undefined;
    Atomics.store(words, record + QueueRecord.lock, 0);
    if (handle) this.handles.set(record, handle);
    return handle;
  }

  ofWave(wave: number): RunningDispatch {
    const { words } = this.arena;
    const dispatch = this.at(words[(words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.queue]);
    if (!dispatch) throw new Error('A wave outlived its dispatch');
    return dispatch;
  }

  all(): RunningDispatch[] {
    const running: RunningDispatch[] = [];
    for (let index = 0; index < this.arena.words[Control.queueCount]; index++) {
      const dispatch = this.at(queueRecord(index));
      if (dispatch) running.push(dispatch);
    }
    return running;
  }
}
