/**
 * Executes a wave's instructions, and applies their effects to the device. A worker's `WaveRunner` and a replay both
 * execute waves through this class, and differ only in which wave goes next and in who hears of its stops.
 */

import { type DeviceAddress, plus, type WaveRef } from '../common/addresses.js';
import { exceptionsIn } from '../isa/exceptions.js';
import { EXCEPTION_ROW, TEMPORARY_SCALAR } from '../isa/ir/state.js';
import { Engine, type EngineOptions, Flag } from '../jit/engine.js';
import { type EngineHost, Exit, type OtherService } from '../jit/host.js';
import { CONSTANT_POOL_BYTES, ENTRY_CACHE_BYTES, WaveField } from '../jit/layout.js';
import type { Tape } from '../jit/tape.js';
import type { Arena } from './arena.js';
import { leaveBarrier, waitAtGridBarrier } from './barriers.js';
import type { DispatchTable } from './dispatch-table.js';
import { DEBUG_TRAP, TRAP_BYTES } from './host-interface.js';
import { rejectsWave } from './lane-filters.js';
import type { Fault } from './model.js';
import { rowOf } from './record-reader.js';
import { BOUNCE_BUFFERS, BOUNCE_BYTES, ENTRY_CACHES, WaveRecord } from './records.js';
import { buildSettle } from './rounds.js';
import { type AccessLink, type SkipsFault, SlowAccess } from './slow-access.js';

export interface ExecutorOptions extends Omit<EngineOptions, 'memory' | 'cacheAddress' | 'windowRow'> {
  /** It picks the entry cache and the bounce buffer, of which each worker has its own. */
  readonly worker: number;
  readonly link: AccessLink;
  readonly skipsFault?: SkipsFault;
  readonly codeAt: EngineHost['codeAt'];
  readonly readClock: EngineHost['readClock'];
}

export class WaveExecutor {
  readonly engine: Engine;
  /** After an access, this holds its fault or the watches that it hit. */
  readonly slow: SlowAccess;
  breakpoints: ReadonlySet<DeviceAddress> = new Set();

  private readonly words: Int32Array;
  private readonly link: AccessLink;
  private readonly callSettle: (wave: WaveRef, exit: number) => void;

  constructor(
    private readonly arena: Arena,
    private readonly dispatches: DispatchTable,
    { worker, link, skipsFault, codeAt, readClock, ...options }: ExecutorOptions,
  ) {
    const { memory } = arena;
    const bounceBuffer = plus(BOUNCE_BUFFERS, worker * BOUNCE_BYTES);
    const slow = new SlowAccess(
      arena,
      options.target,
      link,
      bounceBuffer,
      (wave) => dispatches.ofWave(wave).launch.dispatch,
      skipsFault,
    );
    this.words = arena.words;
    this.link = link;
    this.slow = slow;
    const cacheAddress = ENTRY_CACHES + worker * (ENTRY_CACHE_BYTES + CONSTANT_POOL_BYTES);
    this.engine = new Engine(
      { ...options, memory, cacheAddress, windowRow: slow.windowRow },
      {
        codeAt,
        readClock,
        isBreakpoint: (pc) => this.breakpoints.has(pc),
        resolveAccess: (wave, access, low, high) => slow.resolve(wave, access, low, high),
        finishAccess: () => slow.finish(),
        loadScalars: (wave, load, low, high) => slow.loadScalars(wave, load, low, high),
      },
    );
    this.callSettle = buildSettle().link(memory).call as WaveExecutor['callSettle'];
  }

  setBreakpoints(addresses: readonly DeviceAddress[]): void {
    const earlier = this.breakpoints;
    this.breakpoints = new Set(addresses);
    const changed = [...earlier, ...addresses].filter((pc) => earlier.has(pc) !== this.breakpoints.has(pc));
    this.engine.forget(changed.map((pc) => ({ start: pc, end: pc + 1 })));
  }

  /** From now on, waves reach the far memory that is mapped at this address. */
  useFar(base: number | undefined): void {
    if (base === undefined) return;
    this.arena.useFar(base);
    this.engine.changeAccesses({ reach: this.arena.reach });
  }

  /** With a tape, waves are recorded or replayed from now on. */
  setTape(tape: Tape | undefined): void {
    this.engine.changeAccesses({ tape });
    this.slow.taped = tape !== undefined;
  }

  /**
   * Runs a wave until it has spent `budget` instructions or has a reason to stop, and returns that `Exit`. A return that
   * leaves at most `stopDepth` calls open is such a reason. The caller goes on to `applyExit`.
   */
  execute(wave: WaveRef, budget: number, stepping: boolean, stopDepth: number, pastBreakpoint: boolean): number {
    const { words } = this;
    const at = wave >> 2;
    leaveBarrier(words, wave);
    words[at + (WaveField.budget >> 2)] = budget;
    words[at + (WaveField.stopDepth >> 2)] = Math.min(stopDepth, 2 ** 30);
    this.slow.stepping = stepping;
    const flags = (words[at + WaveRecord.size] === 32 ? Flag.wave32 : 0) | (stepping ? Flag.stepping : 0);
    return this.engine.run(wave, flags, pastBreakpoint);
  }

  /** The result is below 0 if the wave has overspent. */
  budgetLeft(wave: WaveRef): number {
    return this.words[(wave + WaveField.budget) >> 2];
  }

  /** Does what an exit does to the device: the wave ends, comes to a barrier, or moves past a debug trap. */
  applyExit(wave: WaveRef, exit: number): void {
    const { words } = this;
    if (exit < Exit.firstService) {
      if (exit >= Exit.end) this.callSettle(wave, exit);
      return;
    }
    const service = this.engine.serviceOf(exit);
    if (service.kind === 'gridBarrier') {
      waitAtGridBarrier(words, wave, this.dispatches.ofWave(wave), this.arena.records.scalar(wave, TEMPORARY_SCALAR));
    } else if (isDebugTrap(service)) {
      words[(wave + WaveField.pc) >> 2] += TRAP_BYTES;
    }
  }

  /** Describes the exception for which the wave has just left its code. */
  exceptionOf(wave: WaveRef, pc: number): Fault {
    const { records } = this.arena;
    const [lanes, raised] = [records.laneMask(wave, TEMPORARY_SCALAR), records.scalar(wave, TEMPORARY_SCALAR + 2)];
    if (lanes === 0n) return { kind: 'arithmetic', pc, exceptions: exceptionsIn(raised) };
    const lane = (lanes & -lanes).toString(2).length - 1;
    const inLane = this.words[rowOf(wave, this.dispatches.ofWave(wave).launch.waveSize, EXCEPTION_ROW) + lane];
    return { kind: 'arithmetic', pc, exceptions: exceptionsIn(raised & inLane), lane };
  }

  isAtBreakpoint(wave: WaveRef): boolean {
    return this.breakpoints.size > 0 && this.breakpoints.has(this.arena.records.pc(wave));
  }

  /** Returns whether a filter shows that the condition of the breakpoint at the wave's pc holds in no lane. */
  isFilteredOut(wave: WaveRef): boolean {
    const filters = this.link.settings.filters.get(this.arena.records.pc(wave)) ?? [];
    return filters.some((filter) => rejectsWave(filter, this.arena, wave, this.dispatches.ofWave(wave).launch));
  }
}

export function isDebugTrap(service: OtherService): boolean {
  return service.kind === 'trap' && service.number === DEBUG_TRAP;
}
