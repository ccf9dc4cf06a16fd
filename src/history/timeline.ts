/** Moves the replica to any tick of a recording. Restoring an epoch's images undoes it, and a replay redoes a run. */
import { EventEmitter } from 'node:events';
import { UserError } from '../common/user-error.js';
import { type Change, HOST_VISIBLE } from '../gpu/contract.js';
import { BLOCK_BYTES, BlockFlag, type Images, type Recording, Replica } from '../gpu/replay-contract.js';
import type { Epoch, EpochLog } from './epoch-log.js';
import { errors, refuseWrite } from './errors.js';
import { type Cursor, type Listener, Replayer, startOf } from './replayer.js';

/** Replaying an instruction takes about as long as copying this many bytes. */
const BYTES_PER_INSTRUCTION = 32;

/** A checkpoint has to save at least this many instructions, and lies this share of the way short of the goal. */
const CHECKPOINT = { instructions: 2000, shortBy: 1 / 8 } as const;

interface Checkpoint {
  readonly cursor: Readonly<Cursor>;
  readonly images: readonly Images[];
}

interface TimelineEvents {
  /** A move has crossed the loading or unloading of code. */
  codeChanged: [];
}

export class Timeline extends EventEmitter<TimelineEvents> {
  readonly replica: Replica;

  private readonly replayer: Replayer;
  /** The replica is as it was at `cursor` in the epoch of this ordinal. The one after the last is the present. */
  private ordinal = 0;
  private cursor: Cursor | undefined;
  private presentTick = 0;
  /** What no replay can redo, taken as each epoch was undone. */
  private readonly redos = new Map<Epoch, readonly Images[]>();
  /** They lie within the replica's epoch, by rising tick. */
  private checkpoints: Checkpoint[] = [];
  /** For each run that has been tried, this says whether a replay leaves global memory as the run itself did. */
  private readonly isFaithful = new WeakMap<Epoch, boolean>();

  constructor(
    readonly log: EpochLog,
    recording: Recording,
  ) {
    super();
    this.replica = new Replica(recording, { loadNextValues: () => this.replayer.loadNextValues(), refuseWrite });
    this.replayer = new Replayer(this.replica);
  }

  get tick(): number {
    return this.cursor?.tick ?? this.presentTick;
  }

  /** Returns undefined at the present. */
  get epoch(): Epoch | undefined {
    return this.cursor && this.log.at(this.ordinal);
  }

  /** Becomes a copy of the present. The device must be paused, and the log must reach that far. */
  reset(): void {
    this.release();
    this.replica.copyPresent();
    this.ordinal = this.log.count;
    this.presentTick = this.log.end;
  }

  /** Gives back the memory that the replica and its checkpoints take. */
  release(): void {
    this.replica.release();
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
    this.announceCodeChange();
  }

  /** Replays up to a tick of the present epoch, or to its end. Returns whether the listener has stopped it. */
  play(to: number, listener: Listener): boolean {
    const { epoch, cursor } = this;
    return epoch !== undefined && cursor !== undefined && this.replay(epoch, cursor, to, listener);
  }

  private replay(epoch: Epoch, cursor: Cursor, to: number, listener?: Listener, roughly = false): boolean {
    try {
      if (to > epoch.start && this.isFaithful.get(epoch) === false) throw errors.diverged();
      return this.replayer.play(epoch, cursor, to, listener, roughly);
    } catch (error) {
      this.begin(epoch.ordinal);
      throw error;
    }
  }

  private seekWithin(epoch: Epoch, tick: number, roughly: boolean): void {
    this.checkpoints = this.checkpoints.filter(({ cursor }) => cursor.tick <= tick);
    const last = this.checkpoints.at(-1);
    if (tick < this.tick && last) {
      for (const images of last.images) this.replica.restore(images);
      this.cursor = { ...last.cursor };
    } else if (tick < this.tick) {
      this.begin(epoch.ordinal);
    }
    const cursor = this.cursor as Cursor;
    const worthwhile = Math.max(CHECKPOINT.instructions, (4 * bytesSavedBy(epoch)) / BYTES_PER_INSTRUCTION);
    while (tick - cursor.tick > worthwhile) {
      this.replay(epoch, cursor, tick - Math.floor((tick - cursor.tick) * CHECKPOINT.shortBy), undefined, true);
      const images = epoch.pieces.map(({ blocks }) => this.replica.capture(blocks));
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
   * The replica must be at the end of the run. If the host stored to a block of device memory that the run wrote too, the
   * recording took that for the device's doing, and only a replay tells.
   */
  private verify(epoch: Epoch): void {
    if (epoch.change || this.isFaithful.has(epoch)) return;
    const isDevices = (entry: number): boolean => entry >= HOST_VISIBLE.start && !(entry & BlockFlag.hostWritable);
    const lists = epoch.pieces.map(({ blocks }) => blocks.filter(isDevices));
    if (lists.every((blocks) => blocks.length === 0)) return;
    const results = lists.map((blocks) => this.replica.capture(blocks));
    this.begin(epoch.ordinal);
    this.announceCodeChange();
    try {
      this.replayer.play(epoch, this.cursor as Cursor, epoch.end);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.isFaithful.set(epoch, false);
      return;
    }
    const isSame = ({ blocks, images }: Images): boolean =>
      Buffer.compare(this.replica.capture(blocks).images, images) === 0;
    this.isFaithful.set(epoch, results.every(isSame));
  }

  private captureRedo({ pieces, change }: Epoch): Images[] {
    const wanted = pieces.map((piece) => (change ? piece.blocks : hostWritableBlocks(piece)));
    return wanted.filter((blocks) => blocks.length > 0).map((blocks) => this.replica.capture(blocks));
  }

  private undo({ pieces }: Epoch): void {
    for (const piece of pieces.toReversed()) this.replica.restore(piece);
  }

  /** Its images go back even on the way forwards, as a replay leaves out what only the scheduler keeps. */
  private begin(ordinal: number): void {
    const epoch = this.log.at(ordinal);
    this.ordinal = ordinal;
    this.cursor = epoch && startOf(epoch);
    this.checkpoints = [];
    if (epoch) this.undo(epoch);
    this.replica.unlockQueues();
  }

  private finishEpoch(): void {
    const epoch = this.epoch as Epoch;
    if (!epoch.change) this.replay(epoch, this.cursor as Cursor, epoch.end);
    for (const images of this.redos.get(epoch) ?? []) this.replica.restore(images);
    this.noteAllocation(epoch.change, true);
    this.begin(epoch.ordinal + 1);
  }

  private noteAllocation(change: Change | undefined, forwards: boolean): void {
    if (change && 'allocation' in change)
      this.replica.setAllocated(change.allocation, (change.kind === 'allocation') === forwards);
  }

  private announceCodeChange(): void {
    if (!this.replica.hasCodeChanged) return;
    this.replica.hasCodeChanged = false;
    this.emit('codeChanged');
  }
}

function hostWritableBlocks({ blocks }: Images): Float64Array {
  let first = blocks.length;
  while (first > 0 && blocks[first - 1] & BlockFlag.hostWritable) first--;
  return blocks.subarray(first);
}

function bytesSavedBy({ pieces }: Epoch): number {
  return pieces.reduce((sum, { blocks }) => sum + blocks.length * BLOCK_BYTES, 0);
}
