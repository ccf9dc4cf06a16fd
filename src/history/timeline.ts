/**
 * A private arena that can be moved to any tick of a recording. It maps the device's file copy-on-write, so it starts as
 * the present and costs only what differs. Putting an epoch's images back undoes it; a replay redoes a run.
 */
import type { AddressRange } from '../common/ranges.js';
import { UserError } from '../common/user-error.js';
import { Arena, reserveMemory } from '../gpu/arena.js';
import type { Allocation } from '../gpu/contract.js';
import { pagesOf } from '../gpu/global-memory.js';
import { HOST_VISIBLE } from '../gpu/host-interface.js';
import { flagsOf } from '../gpu/host-shadow.js';
import { discardPrivatePages, mapFileOver } from '../gpu/libc.js';
import type { Change } from '../gpu/recorded.js';
import { limitsOf, type RecordedDevice } from '../gpu/recording.js';
import { Control, GROUP_STORAGE, QueueRecord, queueRecord } from '../gpu/records.js';
import { BLOCK_BYTES, BlockFlag } from '../jit/tape.js';
import type { Epoch, EpochLog } from './epoch-log.js';
import { errors } from './errors.js';
import { capture, type Images, restore } from './images.js';
import { type Cursor, type Listener, Player, startOf } from './player.js';

const MAPPED = { start: GROUP_STORAGE.start, bytes: HOST_VISIBLE.end - GROUP_STORAGE.start };

/** Replaying an instruction takes about as long as copying this many bytes. */
const BYTES_PER_INSTRUCTION = 32;

/** A checkpoint has to save at least this many instructions, and lies this share of the way short of the goal. */
const CHECKPOINT = { instructions: 2000, shortBy: 1 / 8 } as const;

interface Checkpoint {
  readonly cursor: Readonly<Cursor>;
  readonly images: readonly Images[];
}

export class Timeline {
  readonly arena = new Arena(reserveMemory());
  readonly player: Player;
  allocations = new Set<Allocation>();
  /** Called once a move has crossed the loading or unloading of code. */
  onCodeChanged: () => void = () => {};

  /** The arena is as it was at `cursor` in the epoch of this ordinal. The one after the last is the present. */
  private ordinal = 0;
  private cursor: Cursor | undefined;
  private presentTick = 0;
  /** What no replay can redo, taken as each epoch was undone. */
  private readonly redos = new Map<Epoch, readonly Images[]>();
  /** Within the present epoch, by rising tick. */
  private checkpoints: Checkpoint[] = [];
  /** For the runs that have been tried: whether a replay leaves global memory as the run itself did. */
  private readonly isFaithful = new WeakMap<Epoch, boolean>();
  private codeHasChanged = false;

  constructor(
    readonly log: EpochLog,
    private readonly device: RecordedDevice,
  ) {
    mapFileOver(this.arena.base + MAPPED.start, MAPPED.bytes, device.memory.fd, MAPPED.start, true);
    this.player = new Player(this.arena, device.options);
  }

  get tick(): number {
    return this.cursor?.tick ?? this.presentTick;
  }

  /** Undefined at the present. */
  get epoch(): Epoch | undefined {
    return this.cursor && this.log.at(this.ordinal);
  }

  /** Becomes a copy of the present. The device must be paused, and the log must reach that far. */
  reset(): void {
    const { arena, device } = this;
    const copy = (start: number, end: number): void => arena.bytes.set(device.arena.bytes.subarray(start, end), start);
    const now = new Set(device.memory.inventory().allocations);
    this.release();
    for (const allocation of [...this.allocations]) if (!now.has(allocation)) this.setAllocated(allocation, false);
    for (const allocation of now) {
      for (const { start, end } of pageTablesOf(allocation)) copy(start, end);
      if (!this.allocations.has(allocation)) this.setAllocated(allocation, true);
    }
    arena.words[Control.queueCount] = device.arena.words[Control.queueCount];
    copy(queueRecord(0) * 4, queueRecord(arena.words[Control.queueCount]) * 4);
    this.ordinal = this.log.count;
    this.presentTick = this.log.end;
  }

  /** Gives back the memory of a visit. */
  release(): void {
    discardPrivatePages(this.arena.base + MAPPED.start, MAPPED.bytes);
    this.redos.clear();
    this.checkpoints = [];
    this.cursor = undefined;
  }

  /** Goes to the state just before the instruction or change of this tick, or `roughly` to a little before that. */
  seek(tick: number, roughly = false): void {
    const goal = this.log.holding(tick);
    const ordinal = goal?.ordinal ?? this.log.count;
    if (ordinal > this.ordinal && this.isQuickerFromPresent(ordinal, tick)) this.reset();
    if (ordinal < this.ordinal) this.rewind(ordinal);
    while (this.ordinal < ordinal) this.finishEpoch();
    if (goal) this.seekWithin(goal, tick, roughly);
    this.tellOfCode();
  }

  /** Replays up to a tick of the present epoch, or to its end. Returns whether the listener has stopped it. */
  play(to: number, listener: Listener): boolean {
    const { epoch, cursor } = this;
    return epoch !== undefined && cursor !== undefined && this.replay(epoch, cursor, to, listener);
  }

  private replay(epoch: Epoch, cursor: Cursor, to: number, listener?: Listener, roughly = false): boolean {
    try {
      if (to > epoch.start && this.isFaithful.get(epoch) === false) throw errors.diverged();
      return this.player.play(epoch, cursor, to, listener, roughly);
    } catch (error) {
      this.begin(epoch.ordinal);
      throw error;
    }
  }

  private seekWithin(epoch: Epoch, tick: number, roughly: boolean): void {
    this.checkpoints = this.checkpoints.filter(({ cursor }) => cursor.tick <= tick);
    const last = this.checkpoints.at(-1);
    if (tick < this.tick && last) {
      for (const images of last.images) restore(this.arena, images);
      this.cursor = { ...last.cursor };
    } else if (tick < this.tick) {
      this.begin(epoch.ordinal);
    }
    const cursor = this.cursor as Cursor;
    const worthwhile = Math.max(CHECKPOINT.instructions, (4 * bytesSavedBy(epoch)) / BYTES_PER_INSTRUCTION);
    while (tick - cursor.tick > worthwhile) {
      this.replay(epoch, cursor, tick - Math.floor((tick - cursor.tick) * CHECKPOINT.shortBy), undefined, true);
      const images = epoch.pieces.map(({ blocks }) => capture(this.arena, blocks));
      this.checkpoints.push({ cursor: { ...cursor }, images });
    }
    this.replay(epoch, cursor, tick, undefined, roughly);
  }

  private isQuickerFromPresent(ordinal: number, tick: number): boolean {
    const { log } = this;
    let bytes = (tick - this.tick) * BYTES_PER_INSTRUCTION - (1 << 22);
    for (let later = ordinal; later < log.count && bytes > 0; later++) bytes -= bytesSavedBy(log.at(later) as Epoch);
    return bytes > 0;
  }

  private rewind(ordinal: number): void {
    if (this.epoch) this.undo(this.epoch);
    for (let earlier = this.ordinal - 1; earlier >= ordinal; earlier--) {
      const epoch = this.log.at(earlier) as Epoch;
      if (!this.redos.has(epoch)) this.redos.set(epoch, this.captureRedo(epoch));
      if (earlier > ordinal) this.undo(epoch);
      this.noteAllocation(epoch.change, false);
    }
    this.verify(this.log.at(ordinal) as Epoch);
    this.begin(ordinal);
  }

  /**
   * For a run at whose end the arena is. If the host stored to a block of device memory that the run wrote too, the
   * recording took that for the device's doing, and only a replay tells.
   */
  private verify(epoch: Epoch): void {
    if (epoch.change || this.isFaithful.has(epoch)) return;
    const isDevices = (entry: number): boolean => entry >= HOST_VISIBLE.start && !(entry & BlockFlag.hostWritable);
    const lists = epoch.pieces.map(({ blocks }) => blocks.filter(isDevices));
    if (lists.every((blocks) => blocks.length === 0)) return;
    const results = lists.map((blocks) => capture(this.arena, blocks));
    this.begin(epoch.ordinal);
    this.tellOfCode();
    try {
      this.player.play(epoch, this.cursor as Cursor, epoch.end);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.isFaithful.set(epoch, false);
      return;
    }
    const isSame = ({ blocks, images }: Images): boolean =>
      Buffer.compare(capture(this.arena, blocks).images, images) === 0;
    this.isFaithful.set(epoch, results.every(isSame));
  }

  private captureRedo({ pieces, change }: Epoch): Images[] {
    const wanted = pieces.map(({ blocks }) =>
      change ? blocks : blocks.filter((entry) => entry & BlockFlag.hostWritable),
    );
    return wanted.filter((blocks) => blocks.length > 0).map((blocks) => capture(this.arena, blocks));
  }

  private undo({ pieces }: Epoch): void {
    for (const piece of pieces.toReversed()) restore(this.arena, piece);
  }

  /** Its images go back even on the way forwards, as a replay leaves out what only the scheduler keeps. */
  private begin(ordinal: number): void {
    const { words } = this.arena;
    const epoch = this.log.at(ordinal);
    this.ordinal = ordinal;
    this.cursor = epoch && startOf(epoch);
    this.checkpoints = [];
    if (epoch) this.undo(epoch);
    for (let index = 0; index < words[Control.queueCount]; index++) words[queueRecord(index) + QueueRecord.lock] = 0;
  }

  private finishEpoch(): void {
    const epoch = this.epoch as Epoch;
    if (!epoch.change) this.replay(epoch, this.cursor as Cursor, epoch.end);
    for (const images of this.redos.get(epoch) ?? []) restore(this.arena, images);
    this.noteAllocation(epoch.change, true);
    this.begin(epoch.ordinal + 1);
  }

  private noteAllocation(change: Change | undefined, forwards: boolean): void {
    if (change && 'allocation' in change)
      this.setAllocated(change.allocation, (change.kind === 'allocation') === forwards);
  }

  private setAllocated(allocation: Allocation, isAllocated: boolean): void {
    if (isAllocated) this.allocations.add(allocation);
    else this.allocations.delete(allocation);
    if (!isAllocated) for (const { start, end } of pageTablesOf(allocation)) this.arena.bytes.fill(0, start, end);
    if (allocation.kind !== 'code') return;
    this.player.forgetCode(allocation.address, allocation.size);
    this.codeHasChanged = true;
  }

  private tellOfCode(): void {
    if (!this.codeHasChanged) return;
    this.codeHasChanged = false;
    this.onCodeChanged();
  }
}

function pageTablesOf(allocation: Allocation): AddressRange[] {
  return [limitsOf(pagesOf(allocation)), flagsOf(pagesOf(allocation))];
}

function bytesSavedBy({ pieces }: Epoch): number {
  return pieces.reduce((sum, { blocks }) => sum + blocks.length * BLOCK_BYTES, 0);
}
