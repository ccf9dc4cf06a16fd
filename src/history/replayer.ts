/** Replays a run. There is no scheduler: each wave runs for as many instructions as the recording says. */

import type { WaveRef } from '../common/addresses.js';
import type { WatchHit } from '../gpu/contract.js';
import { Exit, type PlacedWatch, type Replica, Turn } from '../gpu/replay-contract.js';
import type { Epoch } from './epoch-log.js';
import { errors } from './errors.js';

/** How far a replay has come within its epoch. */
export interface Cursor {
  tick: number;
  /** The index of the turn in `Epoch.turns`, and how many of its instructions are done. */
  turn: number;
  spent: number;
  /** The piece whose values are being read, and how many of their bytes have been. */
  piece: number;
  valuesRead: number;
}

/** A result of true ends the replay there. */
export interface Listener {
  /** The wave that `arrived` hears of at every instruction, while at most `maxDepth` calls are open. */
  readonly follows?: { readonly waveId: number; readonly maxDepth: number };
  /** The ids of more waves that it hears of at every instruction, at any depth. */
  readonly traces?: readonly number[];
  readonly watches: readonly PlacedWatch[];
  /** `arrived` has been called for this tick already. */
  readonly reported?: number;
  /** This comes before the instruction of the tick, which is a followed wave's or has a breakpoint. */
  arrived(wave: WaveRef, tick: number): boolean;
  /** This comes after the instruction of the tick. */
  touched(wave: WaveRef, tick: number, hits: readonly WatchHit[]): boolean;
  /** This comes after the followed wave's last instruction. */
  ended(tick: number): boolean;
}

export function startOf(epoch: Epoch): Cursor {
  return { tick: epoch.start, turn: 0, spent: 0, piece: -1, valuesRead: 0 };
}

export class Replayer {
  private playing!: { readonly epoch: Epoch; readonly cursor: Cursor };

  constructor(private readonly replica: Replica) {}

  /**
   * Moves the cursor on to the tick `to`, or `roughly` to a little before it, which needs no new code. Returns whether
   * the listener has stopped it.
   */
  play(epoch: Epoch, cursor: Cursor, to: number, listener?: Listener, roughly = false): boolean {
    const { replica } = this;
    replica.setWatches(listener?.watches ?? []);
    replica.loadValues(epoch.pieces[cursor.piece]?.values, cursor.valuesRead);
    this.playing = { epoch, cursor };
    try {
      return this.playTurns(epoch, cursor, to, listener, roughly);
    } finally {
      cursor.valuesRead = replica.valueBytesRead;
    }
  }

  loadNextValues(): void {
    const { epoch, cursor } = this.playing;
    cursor.piece = epoch.pieces.findIndex(({ values }, index) => index > cursor.piece && values.length > 0);
    if (cursor.piece < 0) throw errors.diverged();
    this.replica.loadValues(epoch.pieces[cursor.piece].values, 0);
  }

  private playTurns(
    { turns }: Epoch,
    cursor: Cursor,
    to: number,
    listener: Listener | undefined,
    roughly: boolean,
  ): boolean {
    const { records, executor } = this.replica;
    const { slow } = executor;
    const follows = listener?.follows;
    let reported = listener?.reported;
    /** Instructions go one by one up to this tick. */
    let stepsUntil = 0;
    for (;;) {
      this.startGroups(turns, cursor);
      if (cursor.tick >= to) return false;
      const wave = turns[cursor.turn + Turn.wave] as WaveRef;
      const waveId = turns[cursor.turn + Turn.waveId];
      if (records.waveId(wave) !== waveId) throw errors.diverged();
      const left = Math.min(turns[cursor.turn + Turn.instructions] - cursor.spent, to - cursor.tick);
      const isFollowed = waveId === follows?.waveId;
      const isShallow =
        (isFollowed && records.depth(wave) <= follows.maxDepth) || Boolean(listener?.traces?.includes(waveId));
      const atBreakpoint = executor.isAtBreakpoint(wave);
      if (listener && reported !== cursor.tick && (isShallow || (atBreakpoint && !executor.isFilteredOut(wave)))) {
        reported = cursor.tick;
        if (listener.arrived(wave, cursor.tick)) return true;
      }

      const before = cursor.tick;
      const stepping = isShallow || before < stepsUntil;
      const budget = stepping ? 1 : left;
      const stopDepth = isFollowed && !isShallow ? follows.maxDepth : -1;
      const exit = executor.execute(wave, budget, stepping, stopDepth, atBreakpoint);
      this.advance(wave, turns, cursor, budget - executor.budgetLeft(wave));
      executor.applyExit(wave, exit);
      if (exit === Exit.refused) {
        if (slow.fault) throw errors.diverged();
        slow.hits = [];
        stepsUntil = cursor.tick + 1;
      } else if (slow.hits.length > 0) {
        if (listener?.touched(wave, before, slow.hits.splice(0))) return this.startGroups(turns, cursor);
      } else if (exit === Exit.end) {
        if (isFollowed && listener?.ended(cursor.tick - 1)) return this.startGroups(turns, cursor);
      } else if (cursor.tick === before) {
        if (exit !== Exit.outOfBudget) throw errors.diverged();
        if (roughly && before + left === to) return false;
        stepsUntil = before + left;
      }
    }
  }

  private advance(wave: WaveRef, turns: Int32Array, cursor: Cursor, spent: number): void {
    cursor.tick += spent;
    cursor.spent += spent;
    if (cursor.spent !== turns[cursor.turn + Turn.instructions]) return;
    if (this.replica.records.pcLowWord(wave) !== turns[cursor.turn + Turn.pc]) throw errors.diverged();
    cursor.turn += Turn.words;
    cursor.spent = 0;
  }

  private startGroups(turns: Int32Array, cursor: Cursor): true {
    for (; turns[cursor.turn + Turn.instructions] === 0; cursor.turn += 2 * Turn.words) {
      if (!this.replica.startGroup(turns, cursor.turn)) throw errors.diverged();
    }
    return true;
  }
}
