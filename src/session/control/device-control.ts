/**
 * Drives one inferior's device, and decides which of its stops the user hears of. A stop that is of no interest, such as a false
 * condition or the end of a range step, is dealt with before the `stop` listener returns.
 */

import { EventEmitter } from 'node:events';
import type { CopyStop, Device, DeviceStop, Fault, InstrumentStop, Wave } from '../../gpu/contract.js';
import { DEBUG_TRAP, TRAP_BYTES } from '../../gpu/contract.js';
import { laneBit, laneState } from '../../source/lanes.js';
import type { BreakpointSites } from '../breakpoints/sites.js';
import type { Watchpoints } from '../breakpoints/watchpoints.js';
import { errors } from '../errors.js';
import type { StepEnd, StopReason } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Thread, WaveThread } from '../threads.js';
import { inOneGroup } from '../threads.js';
import { CatchUp } from './catch-up.js';
import type { PlanMaker } from './resume.js';
import { signalOf } from './signals.js';
import { hasEnded, type RangeStep, type ThreadPlan } from './thread-plans.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'threads'> {
  readonly sites: BreakpointSites;
  readonly watchpoints: Watchpoints;
  readonly checks?: Checks;
}

/** The checks of a device, as run control sees them. */
export interface Checks {
  /** Undefined if the wave may go on. */
  stopped(stop: InstrumentStop): { readonly thread: WaveThread; readonly reason: StopReason } | undefined;
}

/** A wave that is being stepped. */
interface Stepping {
  readonly thread: WaveThread;
  readonly makePlan: PlanMaker;
  stepsLeft: number;
  plan?: ThreadPlan;
  step?: RangeStep;
  /** The wave's depth when `step` began. */
  startDepth: number;
}

interface Call {
  readonly wave: Wave;
  end(error?: Error): void;
}

/** Any wave has more calls open than this allows. */
const ENDLESS: RangeStep = { ranges: [], maxDepth: -1 };

/** A step of a Triton program instance that takes more instructions than this may be waiting for another instance. */
const PATIENCE = 10_000_000;
const PATIENCE_POLL_MS = 100;

function* toTheEnd(): ThreadPlan {
  for (;;) yield ENDLESS;
}

type WaveStop = Exclude<DeviceStop, { kind: 'queue_error' | 'copy' }>;

export class DeviceControl extends EventEmitter<{
  stopped: [thread: WaveThread, reason: StopReason];
  /** One of the runtime's own kernels has done something that the host is to stop for. */
  hostMustStop: [reason: StopReason];
  failed: [error: Error];
}> {
  /** Whether waves that are not held may run. */
  private going = false;
  private only?: Wave;
  /** A stop is being looked into, which needs the device as it is. */
  private deciding = false;
  private call?: Call;
  private readonly steppings = new Map<number, Stepping>();
  /** The waves whose plan watches registers. */
  private readonly watching = new Set<number>();
  private readonly failedQueues = new Set<number>();
  private readonly catchUp: CatchUp;
  /** These waves wait while one Triton program instance moves. */
  private bystanders: Wave[] = [];
  private patience?: NodeJS.Timeout;

  constructor(
    private readonly needs: Needs,
    private readonly inferior: Inferior,
    private readonly device: Device,
  ) {
    super();
    this.catchUp = new CatchUp(needs.threads);
    device.on('stop', (stop) => this.handle(stop));
    this.applySettings();
    device.pause();
  }

  /** The addresses at which a plan needs to look at its wave. */
  get goals(): number[] {
    return [...this.steppings.values()].flatMap((stepping) => stepping.step?.goal?.addresses ?? []);
  }

  isStepping({ wave }: WaveThread): boolean {
    return this.steppings.has(wave.id);
  }

  go(only?: Wave): void {
    this.going = true;
    this.only = only;
    this.applySettings();
    this.proceed();
  }

  /** Stops every wave, and ends every plan. */
  halt(): void {
    this.going = false;
    this.device.pause();
    this.releaseBystanders();
    for (const { thread } of [...this.steppings.values()]) this.endStepping(thread);
  }

  /**
   * A program instance meets a barrier at each statement, where another could take over and hit a breakpoint. So the
   * others wait until the next halt or, unless it `isLocked`, until the step has taken so long that it may need them.
   */
  holdOtherInstances(thread: WaveThread, isLocked: boolean): void {
    this.device.whilePaused(() => {
      this.bystanders = this.device.waves().filter((wave) => !wave.held && !inOneGroup(wave, thread.wave));
      for (const wave of this.bystanders) wave.held = true;
      if (!this.isStepping(thread)) this.startStepping(thread, toTheEnd, 1);
    });
    const limit = this.device.statistics().instructions + PATIENCE;
    const look = (): void => {
      if (this.inferior.device !== this.device || this.device.statistics().instructions > limit)
        this.releaseBystanders();
    };
    if (!isLocked) this.patience = setInterval(look, PATIENCE_POLL_MS).unref();
  }

  /** Stops those of the waves that run, while others go on, and returns them. */
  holdAll(waves: readonly WaveThread[]): WaveThread[] {
    return this.device.whilePaused(() => {
      const running = waves.filter((thread) => thread.state === 'running');
      for (const thread of running) this.hold(thread);
      return running;
    });
  }

  releaseHeld(): void {
    const held = this.needs.threads.numberedWaves(this.inferior).filter((thread) => thread.stoppedAlone);
    this.device.whilePaused(() => held.map((thread) => this.release(thread)));
  }

  /** Readies every wave but `except` for an all-stop resume. Most need nothing. */
  releaseOthers(except?: Thread): void {
    const { threads, watchpoints } = this.needs;
    for (const thread of threads.numberedWaves(this.inferior)) {
      const isWatched = this.watching.has(thread.wave.id) || watchpoints.registersWatchedIn(thread.wave);
      const needsCare = thread.fault || thread.hiddenFrames > 0 || isWatched;
      if (thread !== except && needsCare && thread.wave.alive) this.release(thread);
    }
  }

  hold(thread: WaveThread): void {
    this.device.whilePaused(() => {
      thread.wave.held = true;
      thread.stoppedAlone = true;
      this.endStepping(thread);
    });
  }

  /** Readies a stopped wave to move. Returns false if its fault was delivered instead, which halts it for good. */
  release(thread: WaveThread, withholdsSignal = false): boolean {
    const { wave, fault } = thread;
    const delivers = fault !== undefined && !withholdsSignal && signalOf(fault) !== 'SIGTRAP';
    this.device.whilePaused(() => {
      if (fault?.kind === 'trap' && signalOf(fault) === 'SIGTRAP' && fault.number !== DEBUG_TRAP) wave.pc += TRAP_BYTES;
      if (delivers) this.deliver(wave.dispatch.queueId, fault);
      thread.fault = undefined;
      thread.stoppedAlone = false;
      thread.hiddenFrames = 0;
      wave.held = this.failedQueues.has(wave.dispatch.queueId);
      this.program(wave);
    });
    return !delivers;
  }

  /** Returns how the step ended, if it needs no instruction to run. */
  startStepping(thread: WaveThread, makePlan: PlanMaker, steps: number): StepEnd | undefined {
    const stepping: Stepping = { thread, makePlan, stepsLeft: steps, startDepth: 0 };
    return this.device.whilePaused(() => {
      this.steppings.set(thread.wave.id, stepping);
      try {
        return this.advance(stepping);
      } finally {
        if (!stepping.step) this.endStepping(thread);
      }
    });
  }

  /** Runs one wave until its innermost call returns. */
  runCall({ wave }: WaveThread): Promise<void> {
    return new Promise((resolve, reject) => {
      const wasHeld = wave.held;
      this.device.pause();
      this.call = {
        wave,
        end: (error) => {
          this.call = undefined;
          this.device.pause();
          if (wave.alive) {
            wave.step(undefined);
            wave.held = wasHeld;
          }
          this.proceed();
          if (error) reject(error);
          else resolve();
        },
      };
      wave.held = false;
      wave.step({ ranges: [], maxDepth: wave.depth - 1 });
      this.device.resume(wave);
    });
  }

  /** Returns whether a call was in progress. */
  abandonCall(why: string): boolean {
    const { call } = this;
    call?.end(errors.callAbandoned(why));
    return call !== undefined;
  }

  private releaseBystanders(): void {
    clearInterval(this.patience);
    const waves = this.bystanders.splice(0);
    if (waves.length === 0 || this.inferior.device !== this.device) return;
    this.device.whilePaused(() => {
      for (const wave of waves) if (wave.alive) wave.held = false;
    });
  }

  private applySettings(): void {
    const { ldsException, preciseAluExceptions } = this.inferior.settings;
    this.device.setReporting({ debugTraps: true, strayLocalReads: ldsException, exceptionFlags: preciseAluExceptions });
  }

  private proceed(): void {
    if (this.going && !this.deciding && !this.call && this.inferior.device === this.device)
      this.device.resume(this.only);
  }

  private handle(stop: DeviceStop): void {
    if (stop.kind === 'queue_error') {
      this.needs.events.warn(stop.message);
      this.deliver(stop.queueId, 'queue_error');
      this.proceed();
    } else if (stop.kind === 'copy') {
      if (this.call) this.device.resume(this.call.wave);
      else this.decide(() => this.judgeCopy(stop));
    } else if (this.call) {
      this.handleInCall(stop, this.call);
    } else {
      this.decide(() => this.judge(stop));
    }
  }

  private async judgeCopy(copy: CopyStop): Promise<void> {
    const reports = await this.needs.watchpoints.examineCopy(copy);
    if (reports.length > 0) this.emit('hostMustStop', { kind: 'watch', reports, byCopy: true });
  }

  private handleInCall(stop: WaveStop, call: Call): void {
    if (stop.kind === 'instrument') this.needs.checks?.stopped(stop);
    else if (stop.kind === 'stepped') call.end();
    else if (stop.kind === 'exited') call.end(errors.callAbandoned('ended the wave'));
    else if (stop.kind === 'fault') call.end(errors.callAbandoned(`received signal ${signalOf(stop.fault)}`));
    if (this.call) this.device.resume(call.wave);
  }

  /** Keeps the device paused for as long as `decision` takes, and then lets it go on unless a stop was reported. */
  private decide(decision: () => Promise<void> | void): void {
    const done = (): void => {
      this.deciding = false;
      this.proceed();
    };
    const failed = (error: Error): void => {
      this.emit('failed', error);
      done();
    };
    this.deciding = true;
    let outcome: Promise<void> | void;
    try {
      outcome = decision();
    } catch (error) {
      failed(error as Error);
      return;
    }
    if (outcome) outcome.then(done, failed);
    else done();
  }

  private judge(stop: WaveStop): Promise<void> | void {
    const { wave } = stop;
    if (stop.kind === 'exited') return this.exited(wave);
    if (this.failedQueues.has(wave.dispatch.queueId)) {
      wave.held = true;
      return undefined;
    }
    if (stop.kind === 'fault') return this.faulted(wave, stop.fault);
    if (stop.kind === 'instrument') {
      const found = this.needs.checks?.stopped(stop);
      return found && this.report(found.thread, found.reason);
    }
    const hits = stop.kind === 'watch' ? stop.hits : [];
    if (!this.needs.watchpoints.concerns(wave, hits)) return this.arrived(wave);
    return this.needs.watchpoints.waveStopped(wave, hits).then((trigger) => {
      // A breakpoint or the end of a step, just after the access, is still to come from the device.
      if (!trigger) return stop.kind === 'watch' ? undefined : this.arrived(wave);
      if (!trigger.thread) return void this.emit('hostMustStop', trigger.reason);
      trigger.thread.chooseLane(trigger.lanes, { isStepping: this.isStepping(trigger.thread) });
      trigger.thread.showsWave ||= trigger.showsWave;
      return this.report(trigger.thread, trigger.reason);
    });
  }

  private exited(wave: Wave): void {
    const thread = this.steppings.get(wave.id)?.thread ?? (this.only && this.needs.threads.known(this.inferior, wave));
    if (thread) this.report(thread, { kind: 'wave-exited' });
  }

  /** If several lanes are at fault, the stop tells of the one that the user follows. */
  private faulted(wave: Wave, first: Fault): void {
    const thread = this.needs.threads.threadOf(this.inferior, wave);
    const isStepping = this.isStepping(thread);
    const accesses = (first.kind === 'memory' && first.accesses) || [];
    const [own] = [...(isStepping ? [thread.lane] : []), ...thread.preferredLanes].flatMap((wanted) =>
      accesses.filter(({ lane }) => lane === wanted && laneState(wave, lane) === 'active'),
    );
    const fault: Fault = own ? { kind: 'memory', ...own } : first;
    thread.fault = fault;
    const lanes = 'lane' in fault && fault.lane !== undefined ? laneBit(fault.lane) : undefined;
    thread.chooseLane(lanes, { isStepping });
    this.report(thread, { kind: 'signal', signal: signalOf(fault), fault });
  }

  private arrived(wave: Wave): Promise<void> | void {
    const { sites } = this.needs;
    const found = sites.waveArrived(this.inferior, wave);
    if (!found) return this.checkStep(wave);
    const thread = this.needs.threads.threadOf(this.inferior, wave);
    const goOn = (): void => {
      if (found.hits.length === 0) {
        this.checkStep(wave);
        return;
      }
      // A lane that steps onto a breakpoint keeps the focus.
      thread.chooseLane(found.lanes, { isStepping: this.isStepping(thread), atBreakpoint: true });
      thread.hiddenFrames = found.hiddenFrames;
      if (this.going && !this.only && !this.needs.settings.nonStop) this.catchUp.atBreakpoint(thread);
      this.report(thread, { kind: 'breakpoint', hits: found.hits, lanes: found.lanes });
    };
    return found.prints.length > 0 ? sites.print(thread, found.prints).then(goOn) : goOn();
  }

  private checkStep(wave: Wave): void {
    const stepping = this.steppings.get(wave.id);
    const end =
      stepping?.step && hasEnded(stepping.step, wave, stepping.startDepth) ? this.advance(stepping) : undefined;
    if (stepping && end) this.report(stepping.thread, end);
    else this.program(wave);
  }

  /** Moves on to the next range step, or returns the end of the last step. */
  private advance(stepping: Stepping): StepEnd | undefined {
    const { thread } = stepping;
    for (;;) {
      stepping.plan ??= stepping.makePlan();
      const next = stepping.plan.next();
      if (!next.done) {
        thread.hiddenFrames = 0;
        this.setStep(stepping, next.value);
        return undefined;
      }
      if (--stepping.stepsLeft <= 0) return next.value;
      stepping.plan = undefined;
      this.needs.events.emit('notice', { kind: 'passed', thread, end: next.value });
    }
  }

  private setStep(stepping: Stepping, step: RangeStep | undefined): void {
    const { wave } = stepping.thread;
    const changesGoals = stepping.step?.goal ?? step?.goal;
    stepping.step = step;
    if (changesGoals) this.needs.sites.install();
    if (!wave.alive) return;
    stepping.startDepth = step?.beganAtDepth ?? wave.depth;
    this.program(wave);
  }

  private endStepping(thread: WaveThread): void {
    const stepping = this.steppings.get(thread.wave.id);
    this.steppings.delete(thread.wave.id);
    if (stepping) this.setStep(stepping, undefined);
  }

  /** A change of a watched register cuts a range step short, so `checkStep` has the last word on its end. */
  private program(wave: Wave): void {
    const watches = this.needs.watchpoints.registersWatchedIn(wave);
    const step = this.steppings.get(wave.id)?.step;
    if (watches) this.watching.add(wave.id);
    else this.watching.delete(wave.id);
    wave.step(watches ? { ...(step ?? ENDLESS), watches } : step);
  }

  private deliver(queueId: number, fault: Fault | 'queue_error'): void {
    if (!this.failedQueues.has(queueId)) this.inferior.client?.deliverFault(queueId, fault);
    this.failedQueues.add(queueId);
  }

  private report(thread: WaveThread, reason: StopReason): void {
    this.endStepping(thread);
    this.emit('stopped', thread, reason);
  }
}
