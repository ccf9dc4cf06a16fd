/**
 * What runs when. Underneath, gdb is non-stop and the device holds waves one by one. All-stop mode is made here: a stop
 * on either side halts both before it is announced, and events that came meanwhile wait for the next resume.
 */
import { UserError } from '../../common/user-error.js';
import type { Device, Wave } from '../../gpu/contract.js';
import { errors } from '../errors.js';
import type { StopReason } from '../events.js';
import type { MiTuple } from '../host/mi.js';
import type { Session } from '../session.js';
import { chooseLane, type ListedThread, type WaveEntry } from '../thread-list.js';
import type { HostThread } from '../threads.js';
import { hostCommandOf, type Move, motionOf } from './moves.js';
import type { Motion } from './stepping.js';
import { WaveRunner } from './wave-runner.js';

/**
 * Waking the host threads and stopping them again takes longer than most steps of a wave. So they join in only once
 * waves have been stepped for this long without them.
 */
const HOST_DELAY_MS = 30;

/** How often a wave that runs alone is checked for waiting at a barrier. */
const BARRIER_CHECK_MS = 250;

const INTERRUPT: StopReason = { kind: 'signal', signal: 'SIGINT' };

interface PendingStop {
  readonly thread?: ListedThread;
  readonly reason: StopReason;
}

export class Control {
  runner?: WaveRunner;
  /** In all-stop mode, whether the program has been resumed. In non-stop mode, whether it exists. */
  running = false;
  /** The only thread that may run. */
  private locked?: ListedThread;
  private pending: PendingStop[] = [];
  private hostDelay = HOST_DELAY_MS;
  private cancelTimers: (() => void)[] = [];
  private laneAtResume?: number;
  /** Resuming and halting take several exchanges with gdb, and must not interleave. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Session) {}

  private get nonStop(): boolean {
    return this.session.settings.nonStop;
  }

  start(launch: () => Promise<void>): Promise<void> {
    return this.inTurn(async () => {
      this.running = true;
      await launch();
    });
  }

  reset(): void {
    this.running = false;
    this.locked = undefined;
    this.pending = [];
    this.clearTimers();
  }

  deviceConnected(device: Device): void {
    this.runner = new WaveRunner(this.session, device);
    this.session.breakpoints.install();
    if (this.running && !this.locked) this.runner.go();
  }

  deviceGone(): void {
    this.runner?.abandonCall('lost its process');
    this.runner = undefined;
    this.clearTimers();
  }

  /** `accepted` is called once the move is known to be possible, before anything runs. */
  resume(move: Move, accepted = (): void => {}): Promise<void> {
    return this.inTurn(async () => {
      const thread = this.threadToMove(move);
      const motion = thread?.kind === 'wave' ? await motionOf(this.session, thread, move) : undefined;
      accepted();
      if (this.nonStop) await this.resumeSome(thread, move, motion);
      else await this.resumeAll(thread, move, motion);
    });
  }

  /** In non-stop mode it stops the thread in focus, or with `all` every thread. `Ctrl-C` reports SIGINT. */
  async interrupt({ all = false, byKey = false }): Promise<void> {
    await this.turn;
    if (!this.running) return;
    const { threads } = this.session;
    const reason: StopReason = this.nonStop && !byKey ? { kind: 'paused' } : INTERRUPT;
    const focused = threads.focus?.thread;
    if (!this.nonStop) {
      this.runner?.halt();
      const thread = focused && focused.state !== 'exited' ? focused : (threads.hostFocus?.thread ?? threads.all()[0]);
      this.report(thread, reason);
      await this.turn;
      return;
    }
    const everything = all || (byKey && focused?.state !== 'running');
    await this.inTurn(async () => {
      const stopped = this.stopWaves(everything ? undefined : [focused]);
      const hosts = threads.hostThreads.filter((each) => each.state === 'running' && (everything || each === focused));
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
    try {
      await this.runner.runCall(thread);
    } finally {
      clearTimeout(timer);
      if (!this.nonStop) await this.inTurn(async () => host?.stop(() => threads.hostThreads));
    }
  }

  hostStopped(thread: HostThread, fields: MiTuple, text: string): void {
    const { breakpoints, watchpoints } = this.session;
    const reason = breakpoints.host.reasonOf(thread, fields, text);
    const judged = breakpoints.host.isFalseHit(fields) ? Promise.resolve(undefined) : watchpoints.hostStopped(text);
    if (!judged) {
      this.report(thread, reason);
      return;
    }
    const decide = async (): Promise<void> => {
      const trigger = await judged;
      if (trigger) this.report(thread, trigger);
      else if (this.running) await this.session.host?.resume([thread]);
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

  report(thread: ListedThread | undefined, reason: StopReason): void {
    const { threads, host } = this.session;
    if (this.nonStop) {
      if (thread?.kind === 'wave' && reason.kind !== 'wave-exited') this.runner?.hold(thread);
      this.announce(thread, reason, !threads.focus);
      return;
    }
    if (!this.running) {
      this.pending.push({ thread, reason });
      return;
    }
    this.running = false;
    this.clearTimers();
    this.runner?.halt();
    void this.inTurn(async () => {
      await host?.stop(() => threads.hostThreads);
      const byCopy = reason.kind === 'watch' && reason.byCopy && thread?.kind === 'host';
      const frameLevel = byCopy ? await host?.programFrameOf(thread) : 0;
      const shown = reason === INTERRUPT ? await this.threadToBlame(thread) : thread;
      if (this.session.inferior.live) this.announce(shown, reason, true, frameLevel);
    });
  }

  /** A host thread that only waits for the device is of no interest, and nor is a wave that waits for other waves. */
  private async threadToBlame(thread: ListedThread | undefined): Promise<ListedThread | undefined> {
    const { threads, host } = this.session;
    const waves = threads.residentWaves();
    const waits = thread?.kind === 'host' && waves.length > 0 && (await host?.isInRuntime(thread));
    const blamed = waits ? (waves.find(({ wave }) => !wave.atBarrier) ?? waves[0]) : thread;
    if (blamed?.kind === 'wave') chooseLane(blamed);
    return blamed;
  }

  /** A host function that the user called has stopped, while the program counted as stopped. */
  reportStrayStop(): void {
    const index = this.pending.findIndex((stop) => stop.thread === this.session.threads.hostFocus?.thread);
    if (index < 0 || this.running) return;
    const [{ thread, reason }] = this.pending.splice(index, 1);
    this.announce(thread, reason, true);
  }

  private announce(thread: ListedThread | undefined, reason: StopReason, takesFocus: boolean, frameLevel = 0): void {
    const { threads } = this.session;
    const laneMoved = thread?.kind === 'wave' && thread.lane !== this.laneAtResume;
    const switched = takesFocus && thread !== undefined && (thread !== threads.focus?.thread || laneMoved);
    if (thread && (takesFocus || thread === threads.focus?.thread)) threads.setFocus(thread, frameLevel);
    this.session.stopped({ kind: 'stopped', thread, reason, switched });
  }

  private threadToMove(move: Move): ListedThread | undefined {
    if (!this.session.inferior.live) throw errors.notRunning();
    const all = move.kind === 'continue' && move.all;
    if (all && !this.nonStop) throw errors.allStopContinue();
    if (!this.nonStop && this.running) throw errors.programRunning();
    const thread = this.session.threads.focus?.thread;
    if (all) return undefined;
    if (thread?.state === 'running') throw errors.threadRunning();
    if (thread?.state === 'stopped') return thread;
    if (move.kind === 'continue' && !this.nonStop) return undefined;
    throw errors.threadExited();
  }

  private async resumeSome(thread: ListedThread | undefined, move: Move, motion?: () => Motion): Promise<void> {
    const { threads, host, watchpoints } = this.session;
    await watchpoints.syncHost();
    if (thread?.kind === 'host') await this.moveHostThread(thread, move);
    else if (thread) this.moveWave(thread, move, motion);
    else {
      const held = threads.numberedWaves.filter((wave) => wave.stoppedAlone);
      this.session.device?.whilePaused(() => held.map((wave) => this.runner?.release(wave)));
      await host?.resume(threads.hostThreads);
    }
    threads.resetFrames();
    this.runner?.go();
  }

  private async resumeAll(thread: ListedThread | undefined, move: Move, motion?: () => Motion): Promise<void> {
    const { threads, settings, watchpoints } = this.session;
    const stepping = move.kind !== 'continue' && move.kind !== 'signal' && move.kind !== 'jump';
    const locks = settings.schedulerLocking === 'on' || (settings.schedulerLocking === 'step' && stepping);
    this.locked = locks ? thread : undefined;
    this.laneAtResume = thread?.kind === 'wave' ? thread.lane : undefined;
    if (this.reportPending()) return;
    await watchpoints.syncHost();

    if (thread?.kind === 'wave' && !this.moveWave(thread, move, motion)) return;
    this.running = true;
    try {
      if (thread?.kind === 'host') await this.moveHostThread(thread, move);
    } catch (error) {
      this.running = false;
      throw error;
    }
    threads.resetFrames();
    if (!this.running) return;
    if (this.locked?.kind === 'host') return;
    if (this.locked) this.watchForBarrier(this.locked.wave);
    else this.releaseWaves(thread);
    if (thread?.kind === 'wave' && (stepping || this.locked)) this.wakeHostLater();
    else await this.wakeHost(thread).catch((error) => this.giveUp(error));
    if (this.running) this.runner?.go(this.locked?.wave);
  }

  /** Takes back a resume that gdb has refused. */
  private async giveUp(error: Error): Promise<never> {
    const { host, threads } = this.session;
    this.running = false;
    this.clearTimers();
    this.runner?.halt();
    await host?.stop(() => threads.hostThreads);
    throw error;
  }

  private reportPending(): boolean {
    const { breakpoints } = this.session;
    this.pending = this.pending.filter(
      ({ thread, reason }) => thread?.state !== 'exited' && breakpoints.stillHolds(reason),
    );
    const index = this.pending.findIndex(({ thread }) => !this.locked || thread === this.locked);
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

  private releaseWaves(moved?: ListedThread): void {
    const { threads, watchpoints } = this.session;
    for (const thread of threads.numberedWaves) {
      const needsCare = thread.fault || thread.hiddenFrames > 0 || watchpoints.watchesRegistersOf(thread.wave);
      if (thread !== moved && needsCare && thread.wave.alive) this.runner?.release(thread);
    }
  }

  /** A thread that has been moved already, or has an event waiting, is left alone. */
  private async wakeHost(moved?: ListedThread): Promise<void> {
    const { host, threads } = this.session;
    this.hostDelay = HOST_DELAY_MS;
    const chosen = this.locked ? ((await host?.serviceThreads()) ?? []) : threads.hostThreads;
    const waits = (thread: HostThread): boolean => this.pending.some((stop) => stop.thread === thread);
    if (this.running) await host?.resume(chosen.filter((thread) => thread !== moved && !waits(thread)));
  }

  private wakeHostLater(): void {
    const start = performance.now();
    const timer = setTimeout(
      () => void this.inTurn(() => this.wakeHost()).catch((error) => this.failed(error)),
      Math.max(this.hostDelay, 0),
    );
    this.cancelTimers.push(() => {
      clearTimeout(timer);
      this.hostDelay = Math.max(this.hostDelay - (performance.now() - start), 1);
    });
  }

  private watchForBarrier(wave: Wave): void {
    const timer = setInterval(() => {
      if (!this.session.device?.whilePaused(() => wave.alive && wave.atBarrier)) return;
      this.session.warn(errors.lockedAtBarrier().message);
      void this.interrupt({});
    }, BARRIER_CHECK_MS);
    this.cancelTimers.push(() => clearInterval(timer));
  }

  private stopWaves(chosen?: readonly (ListedThread | undefined)[]): WaveEntry[] {
    const stop = (): WaveEntry[] => {
      const waves = (chosen ?? this.session.threads.residentWaves()).filter(
        (thread): thread is WaveEntry => thread?.kind === 'wave' && thread.state === 'running',
      );
      for (const thread of waves) this.runner?.hold(thread);
      return waves;
    };
    return this.session.device?.whilePaused(stop) ?? [];
  }

  private clearTimers(): void {
    for (const cancel of this.cancelTimers.splice(0)) cancel();
  }

  private inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.turn.then(action);
    this.turn = result.catch(() => {});
    return result;
  }
}
