/**
 * What runs when. Underneath, gdb is non-stop and the device holds waves one by one. All-stop mode is made here: a stop
 * on either side halts both before it is announced, and events that came meanwhile wait for the next resume.
 */
import { UserError } from '../../common/user-error.js';
import type { Device, Wave } from '../../gpu/contract.js';
import { errors } from '../errors.js';
import type { Exit, StopReason } from '../events.js';
import type { Destination, Journey } from '../history/time-travel.js';
import type { MiTuple } from '../host/mi.js';
import type { Inferior } from '../inferior.js';
import type { Session } from '../session.js';
import { chooseLane, type ListedThread, type WaveEntry } from '../thread-list.js';
import type { HostThread } from '../threads.js';
import { ForkCatcher } from './forks.js';
import { hostCommandOf, type Move, motionOf } from './moves.js';
import { HOST_DELAY_MS, RunTimers } from './run-timers.js';
import type { Motion } from './stepping.js';
import { threadToBlame, threadToMove } from './thread-choice.js';
import { releaseHeldWaves, releaseWaves, stopWaves } from './wave-holds.js';
import { WaveRunner } from './wave-runner.js';

const INTERRUPT: StopReason = { kind: 'signal', signal: 'SIGINT' };

interface PendingStop {
  readonly inferior: Inferior;
  readonly thread?: ListedThread;
  readonly reason: StopReason;
}

interface Interruption {
  readonly all?: boolean;
  /** Narrows `all` to the threads of one inferior. */
  readonly only?: Inferior;
  /** `Ctrl-C`, which reports SIGINT. */
  readonly byKey?: boolean;
}

export class Control {
  /** In all-stop mode, the inferiors that have been resumed. In non-stop mode, those that exist. */
  private readonly resumed = new Set<Inferior>();
  /** The only thread that may run. */
  private locked?: ListedThread;
  private pending: PendingStop[] = [];
  private readonly timers = new RunTimers();
  private laneAtResume?: number;
  /** Resuming and halting take several exchanges with gdb, and must not interleave. */
  private turn: Promise<unknown> = Promise.resolve();

  readonly forks: ForkCatcher;
  /** When the device function that the user has called began to run. */
  callStart?: number;

  constructor(private readonly session: Session) {
    this.forks = new ForkCatcher(session);
  }

  private get nonStop(): boolean {
    return this.session.settings.nonStop;
  }

  /** The current inferior's. */
  get runner(): WaveRunner | undefined {
    return this.session.inferior.runner;
  }

  /** Whether any inferior has been resumed. */
  get running(): boolean {
    return this.resumed.size > 0 || this.session.timeTravel.traveller !== undefined;
  }

  isRunning(inferior = this.session.inferior): boolean {
    return this.resumed.has(inferior) || this.session.timeTravel.traveller === inferior;
  }

  start(launch: () => Promise<void>): Promise<void> {
    const { inferior } = this.session;
    return this.inTurn(async () => {
      this.locked = undefined;
      this.resumed.add(inferior);
      await this.forks.prepare(false);
      await launch();
      if (!this.nonStop && this.isRunning(inferior)) await this.resumeOthers(inferior);
    });
  }

  /** For a process that was running by itself, and has been stopped: in non-stop mode, thread by thread. */
  takeStopped(): void {
    const { threads, inferior } = this.session;
    const [wave] = threads.focus ? [] : threads.residentWaves();
    if (wave) {
      chooseLane(wave);
      threads.setFocus(wave);
    }
    if (!this.nonStop) return;
    this.resumed.add(inferior);
    stopWaves(this.session);
    this.runner?.go();
  }

  runsWith(inferior: Inferior, other: Inferior): void {
    if (this.isRunning(other)) this.resumed.add(inferior);
  }

  /** gdb holds both sides now. In all-stop mode, only the one that it follows goes on. */
  forked(parent: Inferior, child: Inferior): void {
    const { settings, inferiors, threads, host } = this.session;
    const followsChild = settings.followForkMode === 'child';
    this.runsWith(child, parent);
    if (followsChild && inferiors.selected === parent) inferiors.selected = child;
    if (this.nonStop) return;
    const held = this.forks.holdsOtherSide(parent) ? [followsChild ? parent : child] : [];
    for (const inferior of held) this.haltDevice(inferior);
    void this.inTurn(async () => {
      await host?.readStates();
      await host?.stop(() => threads.hostThreads.filter((thread) => !this.isRunning(thread.inferior)));
      if (held.length === 0) await this.wakeHost(undefined, [child]);
    }).catch((error) => this.failed(error));
  }

  /** An inferior is no longer live. */
  forget(inferior: Inferior): void {
    this.resumed.delete(inferior);
    if (this.locked?.inferior === inferior) this.locked = undefined;
    this.pending = this.pending.filter((stop) => stop.inferior !== inferior);
    if (!this.running) this.timers.cancel();
  }

  /** In all-stop mode an exit stops the other inferiors, as any event does. */
  exited(inferior: Inferior, exit: Exit): void {
    const { session } = this;
    const tell = (): void =>
      session.inferiors.asCommand(() => {
        session.lastExit = exit;
        if (!this.nonStop) session.inferiors.select(inferior);
        session.emit(exit);
      });
    if (this.nonStop || !this.running) tell();
    else {
      this.halt();
      void this.inTurn(() => this.stopHostThreads().then(tell));
    }
  }

  deviceConnected(device: Device): void {
    const { inferior } = this.session;
    inferior.runner = new WaveRunner(this.session, device);
    this.session.breakpoints.install();
    if (this.isRunning() && !this.locked) inferior.runner.go();
  }

  deviceGone(): void {
    const { inferior } = this.session;
    inferior.runner?.abandonCall('lost its process');
    inferior.runner = undefined;
    if (this.locked?.inferior === inferior) this.timers.cancel();
  }

  /** `accepted` is called once the move is known to be possible, before anything runs. */
  resume(move: Move, accepted = (): void => {}): Promise<void> {
    const { inferior, timeTravel } = this.session;
    const act = async (): Promise<void> => {
      if (move.reverse || timeTravel.inPast) return this.travel(await timeTravel.planMove(move), accepted);
      const thread = threadToMove(this.session, move);
      const motion = thread?.kind === 'wave' ? await motionOf(this.session, thread, move) : undefined;
      accepted();
      if (this.nonStop) await this.resumeSome(thread, move, motion);
      else await this.resumeAll(thread, move, motion);
    };
    return this.inTurn(() => inferior.within(act));
  }

  /** Jumps to a moment of the recording. As a move does, it ends with a stop. */
  goTo(destination: Destination): Promise<void> {
    return this.inTurn(async () => this.travel(await this.session.timeTravel.planGoto(destination)));
  }

  /** What is left of a move that comes to the present goes on there. */
  private travel(journey: Journey, accepted?: () => void): void {
    const { inferior, threads } = this.session;
    const focused = threads.focus?.thread;
    const arrive = async (): Promise<void> => {
      const end = await journey();
      if (!end) return;
      if ('move' in end) return this.inTurn(() => this.resumeAll(end.thread, end.move, end.motion));
      this.announce(end.thread, end.reason, true, end.frameLevel);
    };
    accepted?.();
    this.laneAtResume = focused?.kind === 'wave' ? focused.lane : undefined;
    inferior.within(arrive).catch((error) => {
      this.failed(error);
      this.announce(threads.focus?.thread, { kind: 'moment' }, false);
    });
  }

  /** In non-stop mode it stops the thread in focus, or with `all` every thread. */
  async interrupt({ all = false, byKey = false, only }: Interruption): Promise<void> {
    this.session.host?.gdb.watchdog.arm();
    await this.turn;
    if (this.session.timeTravel.cancel() || !this.running) return;
    const { threads, inferiors } = this.session;
    if (!this.nonStop) {
      const [inferior] = this.isRunning() ? [inferiors.current] : this.resumed;
      inferior.within(() => {
        this.runner?.halt();
        const focused = threads.focus?.thread;
        const other = (): ListedThread | undefined => threads.hostFocus?.thread ?? threads.allOf(inferior)[0];
        this.report(focused && focused.state !== 'exited' ? focused : other(), INTERRUPT);
      });
      await this.turn;
      return;
    }
    const reason: StopReason = byKey ? INTERRUPT : { kind: 'paused' };
    const focused = threads.focus?.thread;
    const everything = all || (byKey && focused?.state !== 'running');
    await this.inTurn(async () => {
      const chosen = only ? [only] : inferiors.live;
      const stopped = everything
        ? chosen.flatMap((inferior) => inferior.within(() => stopWaves(this.session)))
        : stopWaves(this.session, [focused]);
      const hosts = threads
        .hostThreadsOf(...chosen)
        .filter((each) => each.state === 'running' && (everything || each === focused));
      await this.session.host?.stop(() => hosts);
      const all = [...hosts.filter((thread) => thread.state === 'stopped'), ...stopped];
      for (const thread of all) this.announce(thread, everything ? { kind: 'paused' } : reason, false);
      if (all.length === 0 && byKey) this.announce(undefined, reason, false);
    });
  }

  async runCall(thread: WaveEntry): Promise<void> {
    const { host, threads } = this.session;
    if (!this.runner) throw errors.notRunning();
    const wake = (): unknown => this.inTurn(async () => host?.resume(await host.serviceThreads()));
    const timer = this.nonStop ? undefined : setTimeout(wake, HOST_DELAY_MS);
    this.callStart = performance.now();
    try {
      await this.runner.runCall(thread);
    } finally {
      this.callStart = undefined;
      clearTimeout(timer);
      if (!this.nonStop) await this.inTurn(async () => host?.stop(() => threads.hostThreadsOf(thread.inferior)));
    }
  }

  hostStopped(thread: HostThread, fields: MiTuple, text: string): void {
    const { breakpoints, watchpoints } = this.session;
    const reason = breakpoints.host.reasonOf(thread, fields, text);
    const isOurs = this.forks.caught(thread, fields) || breakpoints.host.isFalseHit(fields);
    const judged = isOurs ? Promise.resolve(undefined) : watchpoints.hostStopped(text);
    if (!judged) {
      this.report(thread, reason);
      return;
    }
    const decide = async (): Promise<void> => {
      const trigger = await judged;
      if (trigger) this.report(thread, trigger);
      else if (this.isRunning(thread.inferior)) await this.session.host?.resume([thread]);
    };
    this.inTurn(decide).catch((error) => this.failed(error));
  }

  /** Reports something that the runtime did on the host's behalf, and returns once the host has stopped. */
  async stopHost(reason: StopReason): Promise<void> {
    const thread = this.session.threads.hostFocus?.thread;
    if (this.nonStop && thread) await this.inTurn(async () => this.session.host?.stop(() => [thread]));
    this.report(thread, reason);
    await this.turn;
  }

  /** Something went wrong while nobody waited for it. The program stops, so that nothing is missed. */
  failed(error: Error): void {
    this.session.warn(error instanceof UserError ? error.message : `Internal error: ${error.stack}`);
    void this.interrupt({ all: true });
  }

  /** For an event of the current inferior. */
  report(thread: ListedThread | undefined, reason: StopReason): void {
    const { host, inferior, inferiors, threads } = this.session;
    if (this.nonStop) {
      if (thread?.kind === 'wave' && reason.kind !== 'wave-exited') this.runner?.hold(thread);
      this.announce(thread, reason, !inferiors.asCommand(() => threads.focus));
      return;
    }
    if (!this.resumed.has(inferior)) {
      this.pending.push({ inferior, thread, reason });
      return;
    }
    this.halt();
    void this.inTurn(async () => {
      await this.stopHostThreads();
      const inRuntime = reason.kind === 'finding' || (reason.kind === 'watch' && reason.byCopy);
      const inWave = reason.kind === 'finding' ? reason.frameLevel : 0;
      const frameLevel = inRuntime && thread?.kind === 'host' ? await host?.programFrameOf(thread) : inWave;
      const shown = reason === INTERRUPT ? await threadToBlame(this.session, thread) : thread;
      if (inferior.live) this.announce(shown, reason, true, frameLevel);
    });
  }

  /** Halts every device. The host threads take longer. */
  private halt(): void {
    this.timers.cancel();
    for (const inferior of this.session.inferiors.all) this.haltDevice(inferior);
  }

  private haltDevice(inferior: Inferior): void {
    this.resumed.delete(inferior);
    inferior.within(() => this.runner?.halt());
  }

  private async stopHostThreads(): Promise<void> {
    const { host, threads } = this.session;
    await host?.stop(() => threads.hostThreads);
  }

  /** A host function that the user called has stopped, while the program counted as stopped. */
  reportStrayStop(): void {
    const index = this.pending.findIndex((stop) => stop.thread === this.session.threads.hostFocus?.thread);
    if (index < 0 || this.isRunning()) return;
    const [{ thread, reason }] = this.pending.splice(index, 1);
    this.announce(thread, reason, true);
  }

  private announce(thread: ListedThread | undefined, reason: StopReason, takesFocus: boolean, frameLevel = 0): void {
    const { threads, inferiors } = this.session;
    inferiors.asCommand(() => {
      const laneMoved = thread?.kind === 'wave' && thread.lane !== this.laneAtResume;
      const switched = takesFocus && thread !== undefined && (thread !== threads.focus?.thread || laneMoved);
      if (thread && (takesFocus || thread === threads.focus?.thread)) threads.setFocus(thread, frameLevel);
      this.session.stopped({ kind: 'stopped', thread, reason, switched });
    });
  }

  private async resumeSome(thread: ListedThread | undefined, move: Move, motion?: () => Motion): Promise<void> {
    const { threads, host, inferiors } = this.session;
    const only = thread?.inferior ?? (move.kind === 'continue' ? move.only : undefined);
    const chosen = only ? [only] : inferiors.live;
    for (const inferior of chosen) await inferior.within(() => inferior.watchpoints.syncHost());
    await this.forks.prepare(true);
    if (thread?.kind === 'host') await this.moveHostThread(thread, move);
    else if (thread) this.moveWave(thread, move, motion);
    else {
      for (const inferior of chosen) inferior.within(() => releaseHeldWaves(this.session));
      await host?.resume(threads.hostThreadsOf(...chosen));
    }
    for (const inferior of chosen) {
      inferior.within(() => {
        threads.resetFrames();
        this.runner?.go();
      });
    }
  }

  private async resumeAll(thread: ListedThread | undefined, move: Move, motion?: () => Motion): Promise<void> {
    const { threads, settings, watchpoints, inferior } = this.session;
    const stepping = move.kind !== 'continue' && move.kind !== 'signal' && move.kind !== 'jump';
    const locks = settings.schedulerLocking === 'on' || (settings.schedulerLocking === 'step' && stepping);
    this.locked = locks ? thread : undefined;
    this.laneAtResume = thread?.kind === 'wave' ? thread.lane : undefined;
    if (this.reportPending()) return;
    await watchpoints.syncHost();
    await this.forks.prepare(stepping && thread?.kind === 'host');

    if (thread?.kind === 'wave' && !this.moveWave(thread, move, motion)) return;
    this.resumed.add(inferior);
    try {
      if (thread?.kind === 'host') await this.moveHostThread(thread, move);
    } catch (error) {
      this.resumed.delete(inferior);
      throw error;
    }
    threads.resetFrames();
    if (!this.isRunning(inferior)) return;
    if (this.locked?.kind === 'host') return;
    if (this.locked) this.watchForBarrier(this.locked.wave);
    else releaseWaves(this.session, thread);
    if (thread?.kind === 'wave' && (stepping || this.locked)) this.wakeHostLater();
    else await this.wakeHost(thread).catch((error) => this.giveUp(error));
    if (!this.locked && this.isRunning(inferior)) await this.resumeOthers(inferior);
    if (this.isRunning(inferior)) this.runner?.go(this.locked?.wave);
  }

  private async resumeOthers(first: Inferior): Promise<void> {
    const { inferiors, threads } = this.session;
    const others = inferiors.resumedWith(first).filter((inferior) => !this.isRunning(inferior));
    for (const inferior of others) await inferior.within(() => inferior.watchpoints.syncHost());
    if (others.length === 0 || !this.running) return;
    for (const inferior of others) {
      this.resumed.add(inferior);
      inferior.within(() => {
        threads.resetFrames();
        releaseWaves(this.session);
        this.runner?.go();
      });
    }
    await this.wakeHost(undefined, others).catch((error) => this.giveUp(error));
  }

  /** Takes back a resume that gdb has refused. */
  private async giveUp(error: Error): Promise<never> {
    this.halt();
    await this.stopHostThreads();
    throw error;
  }

  private reportPending(): boolean {
    const { breakpoints, inferiors } = this.session;
    this.pending = this.pending.filter(
      ({ thread, reason }) => thread?.state !== 'exited' && breakpoints.stillHolds(reason),
    );
    const resumed = inferiors.resumedWith(inferiors.current);
    const index = this.pending.findIndex(({ inferior, thread }) =>
      this.locked ? thread === this.locked : resumed.includes(inferior),
    );
    if (index < 0) return false;
    const [{ thread, reason }] = this.pending.splice(index, 1);
    this.announce(thread, reason, true);
    return true;
  }

  /** Returns false if the move is over already. */
  private moveWave(thread: WaveEntry, move: Move, motion?: () => Motion): boolean {
    const end = motion && this.runner?.startJourney(thread, motion, 'count' in move ? move.count : 1);
    if (end) this.announce(thread, end, !this.nonStop);
    // Delivering a fault needs the host, which a lock would hold back.
    else if (!this.runner?.release(thread, move.kind === 'signal' && move.signal === '0')) this.locked = undefined;
    return !end;
  }

  private async moveHostThread(thread: HostThread, move: Move): Promise<void> {
    const host = this.session.requireHost();
    if (move.kind === 'continue') return host.resume([thread]);
    const text = await host.console(`${hostCommandOf(move)} &`);
    if (text) host.printed(text, 'stdout');
  }

  /** A thread that has been moved already, or has an event waiting, is left alone. */
  private async wakeHost(moved?: ListedThread, inferiors = [this.session.inferior]): Promise<void> {
    const { host, threads } = this.session;
    this.timers.hostWoke();
    const chosen = this.locked ? ((await host?.serviceThreads()) ?? []) : threads.hostThreadsOf(...inferiors);
    const waits = (thread: HostThread): boolean => this.pending.some((stop) => stop.thread === thread);
    await host?.resume(
      chosen.filter((thread) => this.isRunning(thread.inferior) && thread !== moved && !waits(thread)),
    );
  }

  private wakeHostLater(): void {
    this.timers.whenHostIsDue(() => void this.inTurn(() => this.wakeHost()).catch((error) => this.failed(error)));
  }

  private watchForBarrier(wave: Wave): void {
    this.timers.whileWaveIsAlone(() => {
      if (!this.session.device?.whilePaused(() => wave.alive && wave.atBarrier)) return;
      this.session.warn(errors.lockedAtBarrier().message);
      void this.interrupt({});
    });
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.turn.then(action);
    this.turn = result.catch(() => {});
    return result;
  }
}
