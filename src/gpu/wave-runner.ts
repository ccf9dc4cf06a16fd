import { asOffset, type GroupRef, type WaveRef } from '../common/addresses.js';
import { contains } from '../common/ranges.js';
import { Scalar } from '../isa/registers.js';
import { Flag } from '../jit/engine.js';
import { Exit, type OtherService } from '../jit/host.js';
import { WaveField } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { DispatchTable } from './dispatch-table.js';
import { noteSleep } from './dormancy.js';
import { SHADER_CLOCK_MHZ, WALL_CLOCK_MHZ } from './host-interface.js';
import type { Instrument, InstrumentModule } from './instrument.js';
import type { Launch } from './launch.js';
import type { MainLink } from './main-link.js';
import type { PlacedPlan, Settings, WaveStop, WorkerStart } from './messages.js';
import type { Fault } from './model.js';
import { Recorder } from './recording/recorder.js';
import { Control, GroupRecord, StepState, WaveRecord } from './records.js';
import { hasChanged } from './register-watches.js';
import { buildRounds, type RunRounds } from './rounds.js';
import type { RunningDispatch } from './running-dispatch.js';
import type { SlowAccess } from './slow-access.js';
import { SteppedSleeps } from './stepped-sleeps.js';
import { isDebugTrap, WaveExecutor } from './wave-executor.js';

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

/** The values of `executed` at which a work-group gets no further round, and a dispatch no further work-group. */
export interface TurnEnds {
  group: number;
  dispatch: number;
}

/** Runs a wave's turn for the scheduler. It follows step plans, counts time, records, and reports stops. */
export class WaveRunner {
  /** What the wave that ran last has left. */
  budget = 0;
  /** Instructions run by this worker. */
  executed = 0;
  /** What `executed` was when generated code last started a work-group. It grows with each, as the one before has run. */
  executedAtFollower = 0;
  readonly instrument: Instrument | undefined;

  private readonly words: Int32Array;
  private readonly executor: WaveExecutor;
  private readonly slow: SlowAccess;
  private readonly rounds: RunRounds;
  private recorder: Recorder | undefined;
  private readonly steppedSleeps = new SteppedSleeps();
  private published = 0;
  private cyclesSlept = 0;
  private readonly launchOf = (wave: WaveRef): Launch => this.dispatches.ofWave(wave).launch;

  constructor(
    private readonly arena: Arena,
    { options, index }: WorkerStart,
    private readonly link: MainLink,
    private readonly dispatches: DispatchTable,
    module?: InstrumentModule,
  ) {
    this.words = arena.words;
    const instrument = module?.createInstrument(
      {
        arena,
        target: options.target,
        launchOf: this.launchOf,
        codeAt: (pc) => this.codeAt(pc),
        isMapped: (address, length) => link.readHost(address, length) !== undefined,
        tell: (message) => link.tell({ kind: 'fromInstrument', message }),
        receiveMessages: () => link.receiveMessages(),
        retranslate: (code) => this.executor.engine.forget([code]),
      },
      options.instrument?.options,
    );
    this.instrument = instrument;
    this.executor = new WaveExecutor(arena, dispatches, {
      worker: index,
      link,
      target: options.target,
      debuggable: options.tracksLanes,
      preemptive: options.seed !== undefined,
      rewrite: instrument && ((original) => instrument.rewrite(original)),
      skipsFault: instrument?.skipsFault?.bind(instrument),
      codeAt: (pc) => this.codeAt(pc),
      readClock: (wave, wall, budgetLeft) => this.readClock(wave, wall, budgetLeft),
    });
    this.slow = this.executor.slow;
    this.rounds = buildRounds(this.executor.engine);
    this.executor.setBreakpoints(link.settings.breakpoints);
    this.executor.useFar(link.settings.farBase);
    if (link.settings.readOnly) this.executor.engine.changeAccesses({ guardsWrites: true });
    arena.overlays = link.settings.overlays ?? [];
    this.adoptRecording(link.settings);
    link.on('settings', (before, after) => this.adopt(before, after));
    link.on('instrumentInput', (input) =>
      input.kind === 'message' ? instrument?.receive?.(input.message) : instrument?.hostSaw?.(input),
    );
    link.on('close', () => instrument?.flush?.(true));
  }

  /**
   * Runs a group's waves from `first` on, and further rounds and followers up to `ends`. Returns the end of the group's
   * waves, or the wave whose turn `finishTurn` has to finish.
   */
  runRounds(dispatch: RunningDispatch, slot: GroupRef, first: WaveRef, slice: number, ends: TurnEnds): WaveRef {
    const { words, executed } = this;
    const { firstWaveOffset, waveBytes, waveSize } = dispatch.launch;
    const group = slot >> 2;
    // The generated round keeps no record of its turns.
    if (this.recorder) {
      words[(first >> 2) + WaveRecord.pendingExit] = Exit.next;
      return first;
    }
    this.budget = slice;
    this.slow.stepping = false;
    const flags = waveSize === 32 ? Flag.wave32 : 0;
    const template = dispatch.templateOf(slot);
    // Only the scheduler knows whether a round that has begun calls for another.
    const groupLeft = first === slot + firstWaveOffset ? ends.group - executed : 0;
    const left = template === undefined ? 0 : ends.dispatch - executed;
    const wave = this.rounds(
      first,
      slot,
      firstWaveOffset,
      waveBytes,
      flags,
      slice,
      groupLeft,
      left,
      template ?? asOffset(0),
    );
    const spentBeforeFollower = words[group + GroupRecord.spentBeforeFollower];
    if (spentBeforeFollower > 0) this.executedAtFollower = executed + spentBeforeFollower - 1;
    this.executed += words[group + GroupRecord.spentInRound];
    words[group + GroupRecord.spentInRound] = 0;
    words[group + GroupRecord.spentBeforeFollower] = 0;
    return wave;
  }

  /** Returns undefined if the turn has not begun. */
  finishTurn(wave: WaveRef): Outcome | undefined {
    const exit = this.words[(wave >> 2) + WaveRecord.pendingExit];
    if (exit === Exit.next) return undefined;
    this.countSpent(wave);
    const needsEngine = exit === Exit.unknownPc || (exit === Exit.refused && !this.slow.fault);
    return (needsEngine ? undefined : this.handle(wave, exit)) ?? this.run(wave, this.budget);
  }

  run(wave: WaveRef, budget: number): Outcome {
    const { words, slow } = this;
    const at = wave >> 2;
    if (budget === TURN_IS_OVER) return Outcome.yielded;
    this.budget = budget;
    let alone = false;
    for (;;) {
      const plan = this.planOf(wave);
      if (plan && this.steppedSleeps.skipsTurn(plan, this.executed)) return Outcome.yielded;
      if (plan && words[at + WaveRecord.stepState] === StepState.moved && !this.keepsStepping(plan, wave))
        return this.endStep(wave);
      const isShallow = plan !== undefined && words[at + (WaveField.depth >> 2)] <= plan.maxDepth;
      const stepping: boolean = alone || isShallow || plan?.watched !== undefined;
      const exit = this.execute(wave, stepping, plan && !stepping ? plan.maxDepth : -1, alone);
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

  /** A turn that ends before a breakpoint, a watched access or a memory fault, as if the wave had yet to come to it. */
  runAhead(wave: WaveRef, budget: number): void {
    this.budget = budget;
    for (;;) {
      const exit = this.execute(wave, false, -1, false);
      if (exit === Exit.breakpoint || exit === Exit.refused || this.handle(wave, exit) !== undefined) return;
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

  private execute(wave: WaveRef, stepping: boolean, stopDepth: number, pastBreakpoint: boolean): number {
    const { words, recorder } = this;
    const at = wave >> 2;
    recorder?.beforeRun(wave, this.launchOf);
    const stoppedHere = words[at + WaveRecord.stoppedAt] === words[at + (WaveField.pc >> 2)];
    words[at + WaveRecord.stoppedAt] = 0;
    const exit = this.executor.execute(wave, this.budget, stepping, stopDepth, pastBreakpoint || stoppedHere);
    const spent = this.countSpent(wave);
    recorder?.afterRun(wave, spent);
    if (spent > 0 && words[at + WaveRecord.stepState] === StepState.planned)
      words[at + WaveRecord.stepState] = StepState.moved;
    return exit;
  }

  private countSpent(wave: WaveRef): number {
    const spent = this.budget - this.executor.budgetLeft(wave);
    this.budget -= spent;
    this.executed += spent;
    return spent;
  }

  /** Returns undefined if the wave goes on. */
  private handle(wave: WaveRef, exit: number): Outcome | undefined {
    if (exit === Exit.end) return this.end(wave);
    this.executor.applyExit(wave, exit);
    if (exit >= Exit.firstService) return this.serve(wave, this.executor.engine.serviceOf(exit));
    this.words[(wave >> 2) + WaveRecord.sleeps] = 0;
    switch (exit) {
      case Exit.waitAtBarrier:
      case Exit.barrier:
        return Outcome.blocked;
      case Exit.outOfBudget:
        return Outcome.yielded;
      case Exit.breakpoint:
        return this.executor.isFilteredOut(wave) ? this.passBreakpoint(wave) : this.stop(wave, { kind: 'breakpoint' });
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

  private interrupt(wave: WaveRef): Outcome | undefined {
    const message = this.instrument?.interrupted?.(wave);
    return message === undefined ? this.passBreakpoint(wave) : this.stop(wave, { kind: 'instrument', message });
  }

  /** A breakpoint at the wave's pc does not count until the wave has moved. */
  private passBreakpoint(wave: WaveRef): undefined {
    this.words[(wave >> 2) + WaveRecord.stoppedAt] = this.arena.records.pcLowWord(wave);
  }

  private serve(wave: WaveRef, service: OtherService): Outcome | undefined {
    const { words } = this;
    if (service.kind !== 'sleep') words[(wave >> 2) + WaveRecord.sleeps] = 0;
    switch (service.kind) {
      case 'gridBarrier':
        return Outcome.blocked;
      case 'sleep':
        this.cyclesSlept += service.cycles;
        this.steppedSleeps.begin(this.planOf(wave), this.executed);
        return noteSleep(words, wave, this.dispatches.ofWave(wave).launch) ? Outcome.dormant : Outcome.yielded;
      case 'interruptHost':
        this.arena.wakeHost();
        return undefined;
      case 'trap':
        if (isDebugTrap(service) && !this.link.settings.reporting.debugTraps) return undefined;
        return this.fault(wave, { kind: 'trap', number: service.number });
      case 'exception':
        return this.fault(wave, this.executor.exceptionOf(wave, service.pc));
      case 'unimplemented':
        return this.fault(wave, service);
      case 'illegal':
        return this.fault(wave, { kind: 'illegal_instruction' });
    }
  }

  private end(wave: WaveRef): Outcome {
    const { words } = this;
    const waveId = words[(wave >> 2) + WaveRecord.id];
    const followed = words[(wave >> 2) + WaveRecord.stepState] !== StepState.none || words[Control.onlyWave] === wave;
    this.executor.applyExit(wave, Exit.end);
    if (!followed) return Outcome.blocked;
    words[(wave >> 2) + WaveRecord.stepState] = StepState.none;
    this.link.reportStop({ kind: 'exited', wave, waveId });
    return Outcome.stopped;
  }

  private fault(wave: WaveRef, fault: Fault): Outcome {
    return this.stop(wave, { kind: 'fault', fault });
  }

  private stop(wave: WaveRef, stop: WaveStop): Outcome {
    // After a watch, a breakpoint on the next instruction is still to come.
    if (stop.kind !== 'watch') this.passBreakpoint(wave);
    this.publishCounts();
    this.link.reportStop({ ...stop, wave, waveId: this.arena.records.waveId(wave) });
    return Outcome.stopped;
  }

  private planOf(wave: WaveRef): PlacedPlan | undefined {
    if (this.words[(wave >> 2) + WaveRecord.stepState] === StepState.none) return undefined;
    this.link.receiveMessages();
    return this.link.settings.plans.get(wave);
  }

  private keepsStepping({ ranges, maxDepth, lane, startDepth, watched }: PlacedPlan, wave: WaveRef): boolean {
    const { words } = this;
    if (watched && hasChanged(words, watched)) return false;
    const depth = words[(wave + WaveField.depth) >> 2];
    const pc = this.arena.records.pc(wave);
    if (depth > maxDepth || (depth >= startDepth && ranges.some((range) => contains(range, pc)))) return true;
    if (lane === undefined) return false;
    const exec = words[((wave + WaveField.scalars) >> 2) + Scalar.execLo + (lane >> 5)];
    return (exec & words[((wave + WaveField.logicalExec) >> 2) + (lane >> 5)] & (1 << lane)) === 0;
  }

  /** A step that ends on a breakpoint reports that first. If the wave is resumed with its plan kept, the step ends then. */
  private endStep(wave: WaveRef): Outcome {
    const { words } = this;
    const at = wave >> 2;
    const reported = words[at + WaveRecord.stoppedAt] === words[at + (WaveField.pc >> 2)];
    if (!reported && this.executor.isAtBreakpoint(wave)) return this.stop(wave, { kind: 'breakpoint' });
    words[at + WaveRecord.stepState] = StepState.none;
    return this.stop(wave, { kind: 'stepped' });
  }

  private readClock(wave: WaveRef, wall: boolean, budgetLeft: number): number {
    const inRound = this.words[(this.words[(wave >> 2) + WaveRecord.group] >> 2) + GroupRecord.spentInRound];
    const instructions = this.executed - this.published + inRound + this.budget - budgetLeft;
    const unpublished = instructions * CYCLES_PER_INSTRUCTION + this.cyclesSlept;
    const cycles = Number(Atomics.load(this.arena.longs, Control.cycles >> 1)) + unpublished;
    const time = wall ? Math.floor((cycles * WALL_CLOCK_MHZ) / SHADER_CLOCK_MHZ) : cycles;
    this.recorder?.noteClock(time);
    return time;
  }

  private codeAt(pc: number): DataView | undefined {
    const code = this.link.settings.code.find((range) => contains(range, pc));
    return code && pc % 4 === 0 ? this.arena.codeView(pc, code.end) : undefined;
  }

  private adoptRecording({ recording }: Settings): void {
    if (recording && this.recorder) this.recorder.settings = recording;
    else if (recording || this.recorder) {
      const announce = (buffer: SharedArrayBuffer): void => this.link.tell({ kind: 'recorded', buffer });
      this.recorder = recording && new Recorder(this.arena, recording, { announce });
      this.arena.recorder = this.recorder;
      this.executor.setTape(this.recorder?.tape);
    }
  }

  private adopt(before: Settings, after: Settings): void {
    const { executor } = this;
    if (before.farBase !== after.farBase) executor.useFar(after.farBase);
    if (after.readOnly && !before.readOnly) executor.engine.changeAccesses({ guardsWrites: true });
    this.arena.overlays = after.overlays ?? [];
    if (before.recording !== after.recording) this.adoptRecording(after);
    if (before.code !== after.code) {
      executor.engine.forget(before.code.filter(({ serial }) => !after.code.some((code) => code.serial === serial)));
    }
    if (before.breakpoints !== after.breakpoints) executor.setBreakpoints(after.breakpoints);
  }
}
