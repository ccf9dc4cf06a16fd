/** Replays a run. There is no scheduler: each wave runs for as many instructions as the recording says. */

import type { Arena } from '../gpu/arena.js';
import { leaveBarrier, waitAtGridBarrier } from '../gpu/barriers.js';
import type { DeviceOptions, Sieve, WatchHit } from '../gpu/contract.js';
import { DispatchTable } from '../gpu/dispatch-table.js';
import { GroupStarter } from '../gpu/group-starter.js';
import { LaunchPad } from '../gpu/launch-pad.js';
import type { PlacedWatch } from '../gpu/messages.js';
import { Turn } from '../gpu/recorded.js';
import { BOUNCE_BUFFERS, ENTRY_CACHES, WaveRecord } from '../gpu/records.js';
import { buildSettle } from '../gpu/rounds.js';
import type { RunningDispatch } from '../gpu/running-dispatch.js';
import { siftsOut } from '../gpu/sieves.js';
import { SlowAccess } from '../gpu/slow-access.js';
import { publishWatchBounds } from '../gpu/watches.js';
import { DEBUG_TRAP, TRAP_BYTES } from '../gpu/wave-runner.js';
import { TEMPORARY_SCALAR } from '../isa/ir/state.js';
import { Engine, Flag } from '../jit/engine.js';
import { Exit } from '../jit/host.js';
import { WaveField } from '../jit/layout.js';
import { Tape, TapeArea, TapeField } from '../jit/tape.js';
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

/** Waves are the addresses of their records. A result of true ends the replay there. */
export interface Listener {
  /** The wave that `arrived` hears of at every instruction, while at most `maxDepth` calls are open. */
  readonly follows?: { readonly waveId: number; readonly maxDepth: number };
  readonly watches: readonly PlacedWatch[];
  /** `arrived` has heard of this tick already. */
  readonly heard?: number;
  /** Before the instruction of this tick, which is a followed wave's or has a breakpoint. */
  arrived(wave: number, tick: number): boolean;
  /** After the instruction of this tick. */
  touched(wave: number, tick: number, hits: readonly WatchHit[]): boolean;
  /** After the followed wave's last instruction. */
  ended(tick: number): boolean;
}

export function startOf(epoch: Epoch): Cursor {
  return { tick: epoch.start, turn: 0, spent: 0, piece: -1, valuesRead: 0 };
}

export class Player {
  readonly dispatches: DispatchTable;
  breakpoints: ReadonlySet<number> = new Set();
  sieves: ReadonlyMap<number, readonly Sieve[]> = new Map();

  private readonly words: Int32Array;
  private readonly engine: Engine;
  private readonly slow: SlowAccess;
  private readonly settle: (wave: number, exit: number) => void;
  private readonly settings: { watches: readonly PlacedWatch[] } = { watches: [] };
  private readonly pad: LaunchPad;
  private readonly starters = new WeakMap<RunningDispatch, GroupStarter>();
  private playing!: { readonly epoch: Epoch; readonly cursor: Cursor };
  /** Those that are on the tape. */
  private loadedValues: Uint8Array | undefined;

  constructor(
    private readonly arena: Arena,
    private readonly options: DeviceOptions,
  ) {
    const { memory } = arena;
    this.words = arena.words;
    this.dispatches = new DispatchTable(arena, options, 0);
    this.pad = new LaunchPad(memory, 1);
    // What came from the host's own memory is on the tape, and what went there is not to go again.
    const link = {
      settings: this.settings,
      readMail: (): void => {},
      tell: (): void => {},
      readHost: (_: number, length: number): Uint8Array => new Uint8Array(length),
      writeHost: (): void => {},
    };
    const slow = new SlowAccess(arena, options.target, link, BOUNCE_BUFFERS, (wave) => {
      return this.dispatches.ofWave(wave).launch.dispatch;
    });
    slow.taped = true;
    this.slow = slow;
    this.engine = new Engine(
      { memory, target: options.target, debuggable: true, preemptive: false, cacheAddress: ENTRY_CACHES },
      {
        codeAt: (pc) => this.codeAt(pc),
        isBreakpoint: (pc) => this.breakpoints.has(pc),
        resolveAccess: (wave, access, low, high) => slow.resolve(wave, access, low, high),
        finishAccess: () => slow.finish(),
        loadScalars: (wave, load, low, high) => slow.loadScalars(wave, load, low, high),
        readClock: () => this.readClock(),
      },
    );
    this.engine.setTape(new Tape(memory, true, () => this.nextValues()));
    this.settle = buildSettle().link(memory).call as Player['settle'];
  }

  setBreakpoints(addresses: readonly number[]): void {
    const earlier = this.breakpoints;
    this.breakpoints = new Set(addresses);
    const changed = [...earlier, ...addresses].filter((pc) => earlier.has(pc) !== this.breakpoints.has(pc));
    this.engine.forget(changed.map((pc) => ({ start: pc, end: pc + 1 })));
  }

  /** Other code may come to lie there. */
  forgetCode(start: number, size: number): void {
    this.engine.forget([{ start, end: start + size }]);
  }

  /**
   * Moves the cursor on to the tick `to`, or `roughly` to a little before it, which needs no new code. Returns whether
   * the listener has stopped it.
   */
  play(epoch: Epoch, cursor: Cursor, to: number, listener?: Listener, roughly = false): boolean {
    const { words } = this;
    const watches = listener?.watches ?? [];
    if (this.settings.watches !== watches) publishWatchBounds(words, watches);
    this.settings.watches = watches;
    this.playing = { epoch, cursor };
    this.loadValues();
    try {
      return this.playTurns(epoch, cursor, to, listener, roughly);
    } finally {
      cursor.valuesRead = words[TapeField.values >> 2] - TapeArea.values;
    }
  }

  private playTurns(
    { turns }: Epoch,
    cursor: Cursor,
    to: number,
    listener: Listener | undefined,
    roughly: boolean,
  ): boolean {
    const { words, slow } = this;
    const follows = listener?.follows;
    let heard = listener?.heard;
    /** Instructions go one by one up to this tick. */
    let creepsTo = 0;
    for (;;) {
      this.startGroups(turns, cursor);
      if (cursor.tick >= to) return false;
      const wave = turns[cursor.turn + Turn.wave];
      const waveId = turns[cursor.turn + Turn.waveId];
      if (words[(wave >> 2) + WaveRecord.id] !== waveId) throw errors.diverged();
      const left = Math.min(turns[cursor.turn + Turn.instructions] - cursor.spent, to - cursor.tick);
      const isFollowed = waveId === follows?.waveId;
      const isShallow = isFollowed && words[(wave + WaveField.depth) >> 2] <= follows.maxDepth;
      const atBreakpoint = this.breakpoints.size > 0 && this.breakpoints.has(this.arena.readLong(wave + WaveField.pc));
      if (listener && heard !== cursor.tick && (isShallow || (atBreakpoint && !this.isSiftedOut(wave)))) {
        heard = cursor.tick;
        if (listener.arrived(wave, cursor.tick)) return true;
      }

      const stepping = isShallow || cursor.tick < creepsTo;
      words[(wave + WaveField.stopDepth) >> 2] = isFollowed && !isShallow ? follows.maxDepth : -1;
      const before = cursor.tick;
      const exit = this.run(wave, turns, cursor, stepping ? 1 : left, stepping, atBreakpoint);
      if (exit === Exit.refused) {
        if (slow.fault) throw errors.diverged();
        slow.hits = [];
        creepsTo = cursor.tick + 1;
      } else if (slow.hits.length > 0) {
        if (listener?.touched(wave, before, slow.hits.splice(0))) return this.startGroups(turns, cursor);
      } else if (exit === Exit.end) {
        if (isFollowed && listener?.ended(cursor.tick - 1)) return this.startGroups(turns, cursor);
      } else if (cursor.tick === before) {
        if (exit !== Exit.outOfBudget) throw errors.diverged();
        if (roughly && before + left === to) return false;
        creepsTo = before + left;
      }
    }
  }

  private run(
    wave: number,
    turns: Int32Array,
    cursor: Cursor,
    budget: number,
    stepping: boolean,
    passes: boolean,
  ): number {
    const { words } = this;
    const at = wave >> 2;
    const flags = (words[at + WaveRecord.size] === 32 ? Flag.wave32 : 0) | (stepping ? Flag.stepping : 0);
    leaveBarrier(words, wave);
    words[at + (WaveField.budget >> 2)] = budget;
    this.slow.stepping = stepping;
    const exit = this.engine.run(wave, flags, passes);
    const spent = budget - words[at + (WaveField.budget >> 2)];
    cursor.tick += spent;
    cursor.spent += spent;
    if (cursor.spent === turns[cursor.turn + Turn.instructions]) {
      if (words[at + (WaveField.pc >> 2)] !== turns[cursor.turn + Turn.pc]) throw errors.diverged();
      cursor.turn += Turn.words;
      cursor.spent = 0;
    }
    if (exit >= Exit.firstService) this.serve(wave, exit);
    else if (exit >= Exit.end) this.settle(wave, exit);
    return exit;
  }

  private serve(wave: number, exit: number): void {
    const { words } = this;
    const service = this.engine.serviceOf(exit);
    if (service.kind === 'gridBarrier') {
      waitAtGridBarrier(words, wave, this.dispatches.ofWave(wave), words[(wave >> 2) + TEMPORARY_SCALAR]);
    } else if (service.kind === 'trap' && service.number === DEBUG_TRAP) {
      words[(wave + WaveField.pc) >> 2] += TRAP_BYTES;
    }
  }

  private startGroups(turns: Int32Array, cursor: Cursor): true {
    for (; turns[cursor.turn + Turn.instructions] === 0; cursor.turn += 2 * Turn.words) {
      const [slot, firstWaveId, , record, x, y, , z] = turns.subarray(cursor.turn, cursor.turn + 2 * Turn.words);
      const dispatch = this.dispatches.at(record);
      if (!dispatch) throw errors.diverged();
      const starter =
        this.starters.get(dispatch) ??
        new GroupStarter(this.arena, this.pad, this.options.target, record, dispatch.launch);
      this.starters.set(dispatch, starter);
      starter.restart(slot, [x >>> 0, y >>> 0, z >>> 0], firstWaveId);
    }
    return true;
  }

  private isSiftedOut(wave: number): boolean {
    const sieves = this.sieves.get(this.arena.readLong(wave + WaveField.pc)) ?? [];
    return sieves.some((sieve) => siftsOut(sieve, this.arena, wave, this.dispatches.ofWave(wave).launch));
  }

  private loadValues(): void {
    const { epoch, cursor } = this.playing;
    const values: Uint8Array | undefined = epoch.pieces[cursor.piece]?.values;
    if (values && values !== this.loadedValues) this.arena.bytes.set(values, TapeArea.values);
    this.loadedValues = values ?? this.loadedValues;
    this.words[TapeField.values >> 2] = TapeArea.values + cursor.valuesRead;
    this.words[TapeField.valuesEnd >> 2] = TapeArea.values + (values?.length ?? 0);
  }

  private nextValues(): void {
    const { epoch, cursor } = this.playing;
    cursor.piece = epoch.pieces.findIndex(({ values }, index) => index > cursor.piece && values.length > 0);
    cursor.valuesRead = 0;
    if (cursor.piece < 0) throw errors.diverged();
    this.loadValues();
  }

  private readClock(): number {
    const { words } = this;
    if (words[TapeField.values >> 2] >= words[TapeField.valuesEnd >> 2]) this.nextValues();
    words[TapeField.values >> 2] += 8;
    return this.arena.readLong(words[TapeField.values >> 2] - 8);
  }

  /** A wave that ran there was in code, so the end of the allocation is bound enough. */
  private codeAt(pc: number): DataView | undefined {
    const offset = this.arena.offsetOf(pc, 4);
    return offset === undefined
      ? undefined
      : new DataView(this.arena.memory.buffer, offset, this.arena.limitAt(pc) - offset);
  }
}
