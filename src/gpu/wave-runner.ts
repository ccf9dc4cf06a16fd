import { contains } from '../common/ranges.js';
import { TEMPORARY_SCALAR } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { Engine, Flag } from '../jit/engine.js';
import { Exit, type OtherService } from '../jit/host.js';
import { ENTRY_CACHE_BYTES, WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import { leaveBarrier, waitAtGridBarrier } from './barriers.js';
import type { Fault } from './contract.js';
import type { DispatchTable } from './dispatch-table.js';
import { noteSleep } from './dormancy.js';
import { ARENA_ADDRESS, SHADER_CLOCK_MHZ, WALL_CLOCK_MHZ } from './host-interface.js';
import type { Instrument, InstrumentModule } from './instrument.js';
import type { Launch } from './launch.js';
import type { MainLink } from './main-link.js';
import type { PlacedPlan, Settings, WaveStop, WorkerStart } from './messages.js';
import { Recorder } from './recorder.js';
import { BOUNCE_BUFFERS, BOUNCE_BYTES, Control, ENTRY_CACHES, GroupRecord, StepState, WaveRecord } from './records.js';
import { buildRound, buildSettle, type RunRound } from './rounds.js';
import { siftsOut } from './sieves.js';
import { SlowAccess } from './slow-access.js';
import { SteppedSleeps } from './stepped-sleeps.js';

/** Why a wave gave way. */
export const Outcome = {
  /** It has ended, or reached a barrier. */
  blocked: 0,
  /** It used its budget up, or slept. */
  yielded: 1,
  /** It slept, and has been getting nowhere. */
  dormant: 2,
  /** It has paused the device. */
  stopped: 3,
} as const;

export type Outcome = (typeof Outcome)[keyof typeof Outcome];

/** At about the speed at which we run instructions, a kernel that waits for a time takes about that long. */
const CYCLES_PER_INSTRUCTION = 16;

/** The budget of a wave that hit a watch with the last instruction of its turn. */
const TURN_IS_OVER = -(2 ** 30);

export const DEBUG_TRAP = 3;
export const TRAP_BYTES = 4;

/** Runs one wave at a time, and does for it whatever generated code leaves to JavaScript. */
export class WaveRunner {
  /** What the wave that ran last has left. */
  budget = 0;
  /** Instructions run by this worker. */
  executed = 0;
  readonly instrument: Instrument | undefined;

  private readonly words: Int32Array;
  private readonly engine: Engine;
  private readonly slow: SlowAccess;
  private readonly settle: (wave: number, exit: number) => void;
  private readonly round: RunRound;
  private breakpoints: ReadonlySet<number>;
  private readonly steppedSleeps = new SteppedSleeps();
  private published = 0;
  private cyclesSlept = 0;
  private readonly launchOf = (wave: number): Launch => this.dispatches.ofWave(wave).launch;

  constructor(
    private readonly arena: Arena,
    { options, index, memory }: WorkerStart,
    private readonly link: MainLink,
    private readonly dispatches: DispatchTable,
    module?: InstrumentModule,
  ) {
    this.words = arena.words;
    this.breakpoints = new Set(link.settings.breakpoints);
    const slow = new SlowAccess(
      arena,
      options.target,
      link,
      BOUNCE_BUFFERS + index * BOUNCE_BYTES,
      (wave) => dispatches.ofWave(wave).launch.dispatch,
    );
    this.slow = slow;
    const instrument = module?.createInstrument(
      {
        arena,
        target: options.target,
        launchOf: this.launchOf,
        codeAt: (pc) => this.codeAt(pc),
        isMapped: (address, length) => link.readHost(address, length) !== undefined,
        tell: (message) => link.tell({ kind: 'observation', message }),
        readMail: () => link.readMail(),
      },
      options.instrument?.options,
    );
    this.instrument = instrument;
    this.engine = new Engine(
      {
        memory,
        target: options.target,
        debuggable: options.tracksLanes,
        preemptive: options.seed !== undefined,
        cacheAddress: ENTRY_CACHES + index * ENTRY_CACHE_BYTES,
        rewrite: instrument && ((original) => instrument.rewrite(original)),
      },
      {
        codeAt: (pc) => this.codeAt(pc),
        isBreakpoint: (pc) => this.breakpoints.has(pc),
        resolveAccess: (wave, access, low, high) => slow.resolve(wave, access, low, high),
        finishAccess: () => slow.finish(),
        loadScalars: (wave, load, low, high) => slow.loadScalars(wave, load, low, high),
        readClock: (wave, wall, budgetLeft) => this.readClock(wave, wall, budgetLeft),
      },
    );
    const settle = buildSettle().link(memory);
    this.settle = settle.call as WaveRunner['settle'];
    this.round = buildRound(this.engine.dispatcher, settle).link(memory).call as RunRound;
    this.adoptRecording(link.settings);
    link.onChange = (before, after) => this.adopt(before, after);
    link.onInstrumentMail = (mail) =>
      mail.kind === 'message' ? instrument?.receive?.(mail.message) : instrument?.hostSaw?.(mail);
    link.onClose = () => instrument?.flush?.(true);
  }

  /** Runs a group's waves from `first` up to `end`. Returns `end`, or the wave whose turn `finishTurn` has to finish. */
  runRound(slot: number, first: number, end: number, { waveBytes, waveSize }: Launch, slice: number): number {
    const { words } = this;
    const spentAt = (slot >> 2) + GroupRecord.spentInRound;
    // The generated round keeps no record of its turns.
    if (this.arena.recorder) {
      words[(first >> 2) + WaveRecord.pendingExit] = Exit.next;
      return first;
    }
    this.budget = slice;
    this.slow.stepping = false;
    const wave = this.round(first, end, waveBytes, slot, waveSize === 32 ? Flag.wave32 : 0, slice);
    this.executed += words[spentAt];
    words[spentAt] = 0;
    return wave;
  }

  /** Undefined if the turn has not begun. */
  finishTurn(wave: number): Outcome | undefined {
    const exit = this.words[(wave >> 2) + WaveRecord.pendingExit];
    if (exit === Exit.next) return undefined;
    this.countSpent(wave);
    const needsEngine = exit === Exit.unknownPc || (exit === Exit.refused && !this.slow.fault);
    return (needsEngine ? undefined : this.handle(wave, exit)) ?? this.run(wave, this.budget);
  }

  run(wave: number, budget: number): Outcome {
    const { words, slow } = this;
    const at = wave >> 2;
    const sizeFlag = words[at + WaveRecord.size] === 32 ? Flag.wave32 : 0;
    if (budget === TURN_IS_OVER) return Outcome.yielded;
    this.budget = budget;
    let alone = false;
    for (;;) {
      const plan = this.planOf(wave);
      if (plan && this.steppedSleeps.skipsTurn(plan, this.executed)) return Outcome.yielded;
      if (plan && words[at + WaveRecord.stepState] === StepState.moved && !this.excuses(plan, wave))
        return this.endStep(wave);
      const stepping: boolean = alone || (plan !== undefined && words[at + (WaveField.depth >> 2)] <= plan.maxDepth);
      words[at + (WaveField.stopDepth >> 2)] = plan && !stepping ? Math.min(plan.maxDepth, 2 ** 30) : -1;

      const exit = this.runEngine(wave, stepping ? sizeFlag | Flag.stepping : sizeFlag, alone);
      alone = exit === Exit.refused && !slow.fault;
      if (alone) continue;
      if (slow.hits.length > 0 && exit !== Exit.refused) {
        if (exit === Exit.outOfBudget) this.budget = TURN_IS_OVER;
        return this.stop(wave, { kind: 'watch', hits: slow.hits.splice(0) });
      }
      const outcome = this.handle(wave, exit);
      if (outcome !== undefined) return outcome;
    }
  }

  /** Adds this worker's instructions and cycles to the device's. */
  publishCounts(): void {
    const instructions = this.executed - this.published;
    if (instructions === 0) return;
    Atomics.add(this.arena.longs, Control.instructions >> 1, BigInt(instructions));
    Atomics.add(
      this.arena.longs,
      Control.cycles >> 1,
      BigInt(instructions * CYCLES_PER_INSTRUCTION + this.cyclesSlept),
    );
    this.published = this.executed;
    this.cyclesSlept = 0;
  }

  private runEngine(wave: number, flags: number, pastBreakpoint: boolean): number {
    const { words, slow } = this;
    const at = wave >> 2;
    const { recorder } = this.arena;
    recorder?.beforeRun(wave, this.launchOf);
    leaveBarrier(words, wave);
    const stoppedHere = words[at + WaveRecord.stoppedAt] === words[at + (WaveField.pc >> 2)];
    words[at + (WaveField.budget >> 2)] = this.budget;
    words[at + WaveRecord.stoppedAt] = 0;
    slow.stepping = (flags & Flag.stepping) !== 0;
    const exit = this.engine.run(wave, flags, pastBreakpoint || stoppedHere);
    const spent = this.countSpent(wave);
    recorder?.afterRun(wave, spent);
    if (spent > 0 && words[at + WaveRecord.stepState] === StepState.planned)
      words[at + WaveRecord.stepState] = StepState.moved;
    return exit;
  }

  private countSpent(wave: number): number {
    const spent = this.budget - this.words[(wave + WaveField.budget) >> 2];
    this.budget -= spent;
    this.executed += spent;
    return spent;
  }

  /** Undefined if the wave goes on. */
  private handle(wave: number, exit: number): Outcome | undefined {
    if (exit >= Exit.firstService) return this.serve(wave, this.engine.serviceOf(exit));
    this.words[(wave >> 2) + WaveRecord.sleeps] = 0;
    switch (exit) {
      case Exit.end:
        return this.end(wave);
      case Exit.arriveAtBarrier:
      case Exit.waitAtBarrier:
      case Exit.barrier:
        this.settle(wave, exit);
        return exit === Exit.arriveAtBarrier ? undefined : Outcome.blocked;
      case Exit.outOfBudget:
        return Outcome.yielded;
      case Exit.breakpoint:
        return this.reachBreakpoint(wave);
      case Exit.probed:
        return this.interrupt(wave);
      case Exit.noCode:
        return this.fault(wave, { kind: 'bad_jump' });
      case Exit.refused:
        this.slow.hits = [];
        return this.slow.fault && this.fault(wave, this.slow.fault);
      default:
        return undefined;
    }
  }

  private reachBreakpoint(wave: number): Outcome | undefined {
    const { words } = this;
    const sieves = this.link.settings.sieves.get(this.arena.readLong(wave + WaveField.pc));
    if (!sieves?.some((sieve) => siftsOut(sieve, this.arena, wave, this.dispatches.ofWave(wave).launch)))
      return this.stop(wave, { kind: 'breakpoint' });
    words[(wave >> 2) + WaveRecord.stoppedAt] = words[(wave + WaveField.pc) >> 2];
    return undefined;
  }

  private interrupt(wave: number): Outcome | undefined {
    const { words } = this;
    const message = this.instrument?.interrupted?.(wave);
    if (message !== undefined) return this.stop(wave, { kind: 'instrument', message });
    words[(wave >> 2) + WaveRecord.stoppedAt] = words[(wave + WaveField.pc) >> 2];
    return undefined;
  }

  private serve(wave: number, service: OtherService): Outcome | undefined {
    const { words } = this;
    const at = wave >> 2;
    if (service.kind !== 'sleep') words[at + WaveRecord.sleeps] = 0;
    switch (service.kind) {
      case 'gridBarrier':
        waitAtGridBarrier(words, wave, this.dispatches.ofWave(wave), words[at + TEMPORARY_SCALAR]);
        return Outcome.blocked;
      case 'sleep':
        this.cyclesSlept += service.cycles;
        this.steppedSleeps.begin(this.planOf(wave), this.executed);
        return noteSleep(words, wave, this.dispatches.ofWave(wave).launch) ? Outcome.dormant : Outcome.yielded;
      case 'interruptHost':
        this.arena.wakeHost();
        return undefined;
      case 'trap':
        if (service.number === DEBUG_TRAP) words[at + (WaveField.pc >> 2)] += TRAP_BYTES;
        if (service.number === DEBUG_TRAP && !this.link.settings.debugTraps) return undefined;
        return this.fault(wave, { kind: 'trap', number: service.number });
      case 'unimplemented':
        return this.fault(wave, service);
      case 'illegal':
        return this.fault(wave, { kind: 'illegal_instruction' });
    }
  }

  private end(wave: number): Outcome {
    const { words } = this;
    const waveId = words[(wave >> 2) + WaveRecord.id];
    const followed = words[(wave >> 2) + WaveRecord.stepState] !== StepState.none || words[Control.onlyWave] === wave;
    this.settle(wave, Exit.end);
    if (!followed) return Outcome.blocked;
    words[(wave >> 2) + WaveRecord.stepState] = StepState.none;
    this.link.reportStop({ kind: 'exited', wave, waveId });
    return Outcome.stopped;
  }

  private fault(wave: number, fault: Fault): Outcome {
    return this.stop(wave, { kind: 'fault', fault });
  }

  private stop(wave: number, stop: WaveStop): Outcome {
    const { words } = this;
    const at = wave >> 2;
    // After a watch, a breakpoint on the next instruction is still to come.
    if (stop.kind !== 'watch') words[at + WaveRecord.stoppedAt] = words[at + (WaveField.pc >> 2)];
    this.publishCounts();
    this.link.reportStop({ ...stop, wave, waveId: words[at + WaveRecord.id] });
    return Outcome.stopped;
  }

  private planOf(wave: number): PlacedPlan | undefined {
    if (this.words[(wave >> 2) + WaveRecord.stepState] === StepState.none) return undefined;
    this.link.readMail();
    return this.link.settings.plans.get(wave);
  }

  private excuses({ ranges, maxDepth, lane, startDepth }: PlacedPlan, wave: number): boolean {
    const { words } = this;
    const depth = words[(wave + WaveField.depth) >> 2];
    const pc = this.arena.readLong(wave + WaveField.pc);
    if (depth > maxDepth || (depth >= startDepth && ranges.some((range) => contains(range, pc)))) return true;
    if (lane === undefined) return false;
    const exec = words[((wave + WaveField.scalars) >> 2) + Scalar.execLo + (lane >> 5)];
    return (exec & words[((wave + WaveField.logicalExec) >> 2) + (lane >> 5)] & (1 << lane)) === 0;
  }

  /** A step that ends on a breakpoint reports that first. If the wave is resumed with its plan kept, the step ends then. */
  private endStep(wave: number): Outcome {
    const { words } = this;
    const at = wave >> 2;
    const reported = words[at + WaveRecord.stoppedAt] === words[at + (WaveField.pc >> 2)];
    if (!reported && this.breakpoints.has(this.arena.readLong(wave + WaveField.pc)))
      return this.stop(wave, { kind: 'breakpoint' });
    words[at + WaveRecord.stepState] = StepState.none;
    return this.stop(wave, { kind: 'stepped' });
  }

  private readClock(wave: number, wall: boolean, budgetLeft: number): number {
    const inRound = this.words[(this.words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.spentInRound];
    const instructions = this.executed - this.published + inRound + this.budget - budgetLeft;
    const unpublished = instructions * CYCLES_PER_INSTRUCTION + this.cyclesSlept;
    const cycles = Number(Atomics.load(this.arena.longs, Control.cycles >> 1)) + unpublished;
    const time = wall ? Math.floor((cycles * WALL_CLOCK_MHZ) / SHADER_CLOCK_MHZ) : cycles;
    this.arena.recorder?.noteClock(time);
    return time;
  }

  private codeAt(pc: number): DataView | undefined {
    const code = this.link.settings.code.find((range) => contains(range, pc));
    return code && pc % 4 === 0 ? new DataView(this.arena.memory.buffer, pc - ARENA_ADDRESS, code.end - pc) : undefined;
  }

  private adoptRecording({ recording }: Settings): void {
    const { arena, link } = this;
    if (recording && arena.recorder) arena.recorder.settings = recording;
    else if (recording || arena.recorder) {
      const announce = (reel: SharedArrayBuffer): void => link.tell({ kind: 'recorded', reel });
      arena.recorder = recording && new Recorder(arena, recording, { announce });
      this.engine.setTape(arena.recorder?.tape);
      this.slow.taped = recording !== undefined;
    }
  }

  private adopt(before: Settings, after: Settings): void {
    if (before.recording !== after.recording) this.adoptRecording(after);
    if (before.code !== after.code) {
      this.engine.forget(before.code.filter(({ serial }) => !after.code.some((code) => code.serial === serial)));
    }
    if (before.breakpoints !== after.breakpoints) {
      const earlier = this.breakpoints;
      this.breakpoints = new Set(after.breakpoints);
      const changed = [...earlier, ...this.breakpoints].filter((pc) => earlier.has(pc) !== this.breakpoints.has(pc));
      this.engine.forget(changed.map((pc) => ({ start: pc, end: pc + 1 })));
    }
  }
}
