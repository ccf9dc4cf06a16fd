/**
 * Drives the device, and decides which of its stops the user hears of. A stop that is of no interest, such as a false
 * condition or the end of one leg of a step, is dealt with before the `stop` listener returns.
 */
import type { Device, DeviceStop, Fault, Wave } from '../../gpu/contract.js';
import { laneBit, laneState } from '../../source/lanes.js';
import { errors } from '../errors.js';
import type { StepEnd, StopReason } from '../events.js';
import type { Session } from '../session.js';
import { chooseLane, type WaveEntry } from '../thread-list.js';
import { DEBUG_TRAP, signalOf } from './signals.js';
import { ANY_DEPTH, hasEnded, type Leg, type Motion } from './stepping.js';

const TRAP_BYTES = 4;

interface Journey {
  readonly thread: WaveEntry;
  readonly begin: () => Motion;
  stepsLeft: number;
  motion?: Motion;
  leg?: Leg;
  legDepth: number;
}

interface Call {
  readonly wave: Wave;
  end(error?: Error): void;
}

type WaveStop = Exclude<DeviceStop, { kind: 'queue_error' }>;

export class WaveRunner {
  /** Whether waves that are not held may run. */
  private going = false;
  private only?: Wave;
  /** A stop is being looked into, which needs the device as it is. */
  private deciding = false;
  private call?: Call;
  private readonly journeys = new Map<number, Journey>();
  private readonly failedQueues = new Set<number>();

  constructor(
    private readonly session: Session,
    private readonly device: Device,
  ) {
    const { inferior } = session;
    device.on('stop', (stop) => inferior.within(() => this.handle(stop)));
    device.setDebugTraps(true);
    device.pause();
  }

  /** Addresses at which a motion needs to look at its wave. */
  get goals(): number[] {
    return [...this.journeys.values()].flatMap((journey) => journey.leg?.goal?.addresses ?? []);
  }

  isStepping({ wave }: WaveEntry): boolean {
    return this.journeys.has(wave.id);
  }

  go(only?: Wave): void {
    this.going = true;
    this.only = only;
    this.proceed();
  }

  /** Stops every wave, and ends every motion. */
  halt(): void {
    this.going = false;
    this.device.pause();
    for (const { thread } of [...this.journeys.values()]) this.endJourney(thread);
  }

  hold(thread: WaveEntry): void {
    this.device.whilePaused(() => {
      thread.wave.held = true;
      thread.stoppedAlone = true;
      this.endJourney(thread);
    });
  }

  /** Readies a stopped wave to move. Returns false if its fault was delivered instead, which halts it for good. */
  release(thread: WaveEntry, withholdsSignal = false): boolean {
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

  /** Returns how the motion ended, if it needs no instruction to run. */
  startJourney(thread: WaveEntry, begin: () => Motion, steps: number): StepEnd | undefined {
    const journey: Journey = { thread, begin, stepsLeft: steps, legDepth: 0 };
    return this.device.whilePaused(() => {
      this.journeys.set(thread.wave.id, journey);
      try {
        return this.advance(journey);
      } finally {
        if (!journey.leg) this.endJourney(thread);
      }
    });
  }

  /** Runs one wave until its innermost call returns. */
  runCall({ wave }: WaveEntry): Promise<void> {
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

  private proceed(): void {
    if (this.going && !this.deciding && !this.call && this.session.device === this.device)
      this.device.resume(this.only);
  }

  private handle(stop: DeviceStop): void {
    if (stop.kind === 'queue_error') {
      this.session.warn(stop.message);
      this.deliver(stop.queueId, 'queue_error');
      this.proceed();
    } else if (this.call) {
      this.handleInCall(stop, this.call);
    } else {
      this.decide(() => this.judge(stop));
    }
  }

  private handleInCall(stop: WaveStop, call: Call): void {
    if (stop.kind === 'instrument') this.session.inferior.checks?.stopped(stop);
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
      this.session.control.failed(error);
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
      const found = this.session.inferior.checks?.stopped(stop);
      return found && this.report(found.thread, found.reason);
    }
    const hits = stop.kind === 'watch' ? stop.hits : [];
    if (!this.session.watchpoints.concerns(wave, hits)) return this.arrived(wave);
    return this.session.watchpoints.waveStopped(wave, hits).then((trigger) => {
      // A breakpoint or the end of a step, just after the access, is still to come from the device.
      if (!trigger) return stop.kind === 'watch' ? undefined : this.arrived(wave);
      if (!trigger.thread) return void this.session.control.stopHost(trigger.reason);
      chooseLane(trigger.thread, trigger.lanes, { isStepping: this.isStepping(trigger.thread) });
      return this.report(trigger.thread, trigger.reason);
    });
  }

  private exited(wave: Wave): void {
    const thread = this.journeys.get(wave.id)?.thread ?? (this.only && this.session.threads.known(wave));
    if (thread) this.report(thread, { kind: 'wave-exited' });
  }

  /** If several lanes are at fault, the stop tells of the one that the user follows. */
  private faulted(wave: Wave, first: Fault): void {
    const thread = this.session.threads.entryOf(wave);
    const isStepping = this.isStepping(thread);
    const accesses = (first.kind === 'memory' && first.accesses) || [];
    const [own] = [...(isStepping ? [thread.lane] : []), ...thread.preferredLanes].flatMap((wish) =>
      accesses.filter(({ lane }) => lane === wish && laneState(wave, lane) === 'active'),
    );
    const fault: Fault = own ? { kind: 'memory', ...own } : first;
    thread.fault = fault;
    const lanes = fault.kind === 'memory' && fault.lane !== undefined ? laneBit(fault.lane) : undefined;
    chooseLane(thread, lanes, { isStepping });
    this.report(thread, { kind: 'signal', signal: signalOf(fault), fault });
  }

  private arrived(wave: Wave): Promise<void> | void {
    const { breakpoints } = this.session;
    const found = breakpoints.waveArrived(wave);
    if (!found) return this.travel(wave);
    const thread = this.session.threads.entryOf(wave);
    const goOn = (): void => {
      if (found.hits.length === 0) {
        this.travel(wave);
        return;
      }
      // A lane that steps onto a breakpoint keeps the focus.
      chooseLane(thread, found.lanes, { isStepping: this.isStepping(thread), atBreakpoint: true });
      thread.hiddenFrames = found.hiddenFrames;
      this.report(thread, { kind: 'breakpoint', hits: found.hits, lanes: found.lanes });
    };
    return found.prints.length > 0 ? breakpoints.print(thread, found.prints).then(goOn) : goOn();
  }

  private travel(wave: Wave): void {
    const journey = this.journeys.get(wave.id);
    const end = journey?.leg && hasEnded(journey.leg, wave, journey.legDepth) ? this.advance(journey) : undefined;
    if (journey && end) this.report(journey.thread, end);
    else this.program(wave);
  }

  /** Moves on to the next leg, or returns the end of the last step. */
  private advance(journey: Journey): StepEnd | undefined {
    const { thread } = journey;
    for (;;) {
      journey.motion ??= journey.begin();
      const next = journey.motion.next();
      if (!next.done) {
        thread.hiddenFrames = 0;
        this.setLeg(journey, next.value);
        return undefined;
      }
      if (--journey.stepsLeft <= 0) return next.value;
      journey.motion = undefined;
      this.session.emit({ kind: 'passed', thread, frame: this.session.framesOf(thread)[0], end: next.value });
    }
  }

  private setLeg(journey: Journey, leg: Leg | undefined): void {
    const { wave } = journey.thread;
    const changesGoals = journey.leg?.goal ?? leg?.goal;
    journey.leg = leg;
    if (changesGoals) this.session.breakpoints.install();
    if (!wave.alive) return;
    journey.legDepth = leg?.beganAtDepth ?? wave.depth;
    this.program(wave);
  }

  private endJourney(thread: WaveEntry): void {
    const journey = this.journeys.get(thread.wave.id);
    this.journeys.delete(thread.wave.id);
    if (journey) this.setLeg(journey, undefined);
  }

  /** A watched register is looked at after every instruction, and the leg is then checked here. */
  private program(wave: Wave): void {
    const singleSteps = this.session.watchpoints.watchesRegistersOf(wave);
    wave.step(singleSteps ? { ranges: [], maxDepth: ANY_DEPTH } : this.journeys.get(wave.id)?.leg);
  }

  private deliver(queueId: number, fault: Fault | 'queue_error'): void {
    if (!this.failedQueues.has(queueId)) this.session.inferior.client?.deliverFault(queueId, fault);
    this.failedQueues.add(queueId);
  }

  private report(thread: WaveEntry, reason: StopReason): void {
    this.endJourney(thread);
    this.session.control.report(thread, reason);
  }
}
