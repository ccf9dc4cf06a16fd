/** The epochs of a recording, in order. */
import type { DeviceAddress, OffsetRange, WaveRef } from '../common/addresses.js';
import { lastAtOrBefore } from '../common/collections.js';
import type { Change } from '../gpu/contract.js';
import { BLOCK_BYTES, BlockFlag, bytesOf, discardThrough, type Piece, Turn } from '../gpu/replay-contract.js';

/** About what the objects around a piece's arrays take. */
const PIECE_OVERHEAD_BYTES = 1024;

function sizeOf(piece: Piece): number {
  return bytesOf(piece) + PIECE_OVERHEAD_BYTES;
}

/** The ticks during which one wave ran. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly record: WaveRef;
  readonly waveId: number;
}

export class Epoch {
  readonly end: number;
  readonly turns: Int32Array;

  constructor(
    readonly ordinal: number,
    readonly start: number,
    readonly pieces: readonly Piece[],
    instructions: number,
    /** It is undefined for a run. */
    readonly change: Change | undefined,
    /** The entries of the kernels that were running. */
    readonly kernels: readonly DeviceAddress[],
  ) {
    this.end = start + (change ? 1 : instructions);
    const lists = change ? [] : pieces.map(({ turns }) => turns);
    this.turns = lists.length === 1 ? lists[0] : joined(lists);
  }

  /** Returns whether it saved any of these arena offsets, as it must have if it wrote there. */
  saves({ start, end }: OffsetRange, flags = 0): boolean {
    const first = start - (start % BLOCK_BYTES);
    for (const { blocks } of this.pieces) {
      for (let index = 0; index < blocks.length; index++) {
        const entry = blocks[index];
        if (entry >= first && entry - (entry & (BLOCK_BYTES - 1)) < end && (entry & flags) === flags) return true;
      }
    }
    return false;
  }

  /** The host may have stored there while this ran. */
  sharesWithHost(range: OffsetRange): boolean {
    return this.saves(range, BlockFlag.hostWritable);
  }

  runsWave(waveId: number): boolean {
    const { turns } = this;
    for (let at = 0; at < turns.length; at += Turn.words) {
      if (turns[at + Turn.waveId] === waveId && turns[at + Turn.instructions] > 0) return true;
    }
    return false;
  }

  /** The tick at which the work-group with this first wave started, if that was in this epoch. */
  startOfGroup(firstWaveId: number): number | undefined {
    const { turns } = this;
    for (let at = 0, tick = this.start; at < turns.length; at += Turn.words) {
      tick += turns[at + Turn.instructions];
      if (turns[at + Turn.instructions] > 0) continue;
      if (turns[at + Turn.waveId] === firstWaveId) return tick;
      at += Turn.words;
    }
    return undefined;
  }

  /** The ticks of each turn. */
  *spans(): Generator<Span, void, void> {
    const { turns } = this;
    for (let at = 0, start = this.start; at < turns.length; at += Turn.words) {
      const end = start + turns[at + Turn.instructions];
      if (end > start) yield { start, end, record: turns[at + Turn.wave] as WaveRef, waveId: turns[at + Turn.waveId] };
      start = end;
    }
  }
}

function joined(lists: readonly Int32Array[]): Int32Array {
  const all = new Int32Array(lists.reduce((sum, list) => sum + list.length, 0));
  lists.reduce((at, list) => {
    all.set(list, at);
    return at + list.length;
  }, 0);
  return all;
}

export class EpochLog {
  /** The tick of the present. */
  end = 0;
  bytes = 0;
  /** This counts only the epochs that are kept. */
  instructions = 0;
  /** The last time that epochs were dropped, it was for a store of the host's that was noticed late. */
  beginsAtHostStore = false;
  private epochs: (Epoch | undefined)[] = [];
  /** How many at the front of the list have been dropped, and the ordinal of its first entry. */
  private dropped = 0;
  private base = 0;
  private open: Piece[] = [];
  /** The epoch that is open has outgrown the budget all by itself. */
  private overflowed = false;

  constructor(
    public budget: number,
    private kernels: readonly DeviceAddress[],
  ) {}

  /** The earliest tick that can be reached. It is 0 unless epochs have been dropped. */
  get start(): number {
    return this.epochs[this.dropped]?.start ?? this.end;
  }

  /** The ordinal that the next epoch will have. */
  get count(): number {
    return this.base + this.epochs.length;
  }

  at(ordinal: number): Epoch | undefined {
    return this.epochs[ordinal - this.base];
  }

  /** The epoch that holds the instruction or change of this tick. */
  holding(tick: number): Epoch | undefined {
    if (tick < this.start || tick >= this.end) return undefined;
    return this.epochs[lastAtOrBefore(this.epochs, tick, (epoch) => epoch?.start ?? -1)];
  }

  instructionsSince(tick: number): number {
    let sum = 0;
    for (let epoch = this.holding(tick); epoch; epoch = this.at(epoch.ordinal + 1)) {
      if (!epoch.change) sum += epoch.end - Math.max(epoch.start, tick);
    }
    return sum;
  }

  findLast(test: (epoch: Epoch) => boolean): Epoch | undefined {
    return this.epochs.findLast((epoch) => epoch && test(epoch));
  }

  /** The first turn that passes the test, cut to begin no earlier than `tick`. */
  firstSpan(tick: number, test: (waveId: number) => boolean): Span | undefined {
    for (let epoch = this.holding(tick); epoch; epoch = this.at(epoch.ordinal + 1)) {
      for (const span of epoch.spans()) {
        if (span.end > tick && test(span.waveId)) return { ...span, start: Math.max(span.start, tick) };
      }
    }
    return undefined;
  }

  /** The last turn that passes the test, cut to end no later than `tick`. */
  lastSpan(tick: number, test: (waveId: number) => boolean): Span | undefined {
    for (let epoch = this.holding(tick - 1); epoch; epoch = this.at(epoch.ordinal - 1)) {
      const span = [...epoch.spans()].findLast(({ start, waveId }) => start < tick && test(waveId));
      if (span) return { ...span, end: Math.min(span.end, tick) };
    }
    return undefined;
  }

  add(piece: Piece): void {
    if (!this.overflowed) {
      this.open.push(piece);
      this.bytes += sizeOf(piece);
    } else discardThrough(piece);
    if (piece.ends) this.close(piece.ends);
    this.trim();
  }

  trim(): void {
    while (this.bytes > this.budget && this.dropped < this.epochs.length) this.dropOldest();
    if (this.bytes <= this.budget) return;
    this.open.splice(0).forEach(discardThrough);
    this.bytes = 0;
    this.overflowed = true;
  }

  /** Forgets all that has happened so far. */
  clear(): void {
    while (this.dropped < this.epochs.length) this.dropOldest();
  }

  private close({ instructions, change }: NonNullable<Piece['ends']>): void {
    const epoch = new Epoch(this.count, this.end, this.open, instructions, change, this.kernels);
    if (change?.kind === 'start') this.kernels = [...this.kernels, change.kernel];
    if (change?.kind === 'end') this.kernels = this.kernels.toSpliced(this.kernels.indexOf(change.kernel), 1);
    this.epochs.push(epoch);
    this.end = epoch.end;
    this.instructions += change ? 0 : instructions;
    this.open = [];
    if (this.overflowed) this.dropOldest();
    this.overflowed = false;
    if (change?.kind !== 'host' || !change.isLate) return;
    this.clear();
    this.beginsAtHostStore = true;
  }

  private dropOldest(): void {
    const epoch = this.epochs[this.dropped] as Epoch;
    this.epochs[this.dropped++] = undefined;
    this.beginsAtHostStore = false;
    for (const piece of epoch.pieces) this.bytes -= sizeOf(piece);
    epoch.pieces.forEach(discardThrough);
    this.instructions -= epoch.change ? 0 : epoch.end - epoch.start;
    if (this.dropped * 2 < this.epochs.length) return;
    this.epochs = this.epochs.slice(this.dropped);
    this.base += this.dropped;
    this.dropped = 0;
  }
}
