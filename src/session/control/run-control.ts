/**
 * Run control decides what runs when.
 *
 * Terms. A *resume* is a request to continue or to step. On a host thread it becomes a command of gdb's. On a wave, a
 * step becomes a *thread plan*, which yields *range steps* for the device to carry out. A *stop* is what the user hears
 * of; it is *pending* if it came while another was being announced. A wave is *held* if it is stopped while others run,
 * and a thread is *locked* if it alone may run.
 *
 * Invariants. Underneath, gdb is always non-stop and the device holds waves one by one, so all-stop mode is made here:
 * a stop on either side halts both before it is announced, and pending stops are announced by later resumes, before
 * anything runs. Resuming and halting take several exchanges with gdb, so they go through one queue and never
 * interleave. Only the `Announcer` tells of a stop, and moves the user's selection to it.
 */

import pLimit from 'p-limit';
import { UserError } from '../../common/user-error.js';
import type { Device } from '../../gpu/contract.js';
import type { Copy } from '../../runtime/contract.js';
import type { BreakpointSites } from '../breakpoints/sites.js';
import type { BreakpointTable } from '../breakpoints/table.js';
import type { Contexts } from '../context.js';
import { errors } from '../errors.js';
import type { StopReason } from '../events.js';
import type { Destination, PlannedReplay, TimeTravel } from '../history/time-travel.js';
import type { HostThreadStop } from '../host/events.js';
import type { Host } from '../host/host.js';
import type { HostSlot } from '../host/slot.js';
import type { Exit, Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Focus, HostThread, Thread, WaveThread } from '../threads.js';
import { Announcer } from './announcer.js';
import type { Checks } from './device-control.js';
import { DeviceControl } from './device-control.js';
import type { PlanMaker, Resume } from './resume.js';
import { countOf, hostCommandOf, isContinue, planFor } from './resume.js';
import { HOST_DELAY_MS, RunTimers } from './run-timers.js';
import { threadToResume, threadToShow } from './thread-choice.js';

const INTERRUPT: StopReason = { kind: 'signal', signal: 'SIGINT' };

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'recent' | 'inferiors' | 'threads'> {
  readonly hosts: HostSlot;
  readonly contexts: Contexts;
  readonly sites: BreakpointSites;
  readonly breakpoints: BreakpointTable;
  readonly timeTravel: TimeTravel;
}

export interface Interruption {
  /** In non-stop mode, this stops all threads and not the one in focus. */
  readonly all?: 'inferior' | 'session';
  /** The interrupt is Ctrl-C, which reports SIGINT. */
  readonly byKey?: boolean;
}

export class RunControl {
  /** When the device function that the user has called began to run. */
  callStart?: number;
  private readonly devices = new Map<Inferior, DeviceControl>();
  private locked?: Thread;
  private readonly stops: Announcer;
  private readonly timers = new RunTimers();

  private readonly queue = pLimit(1);

  constructor(private readonly needs: Needs) {
    this.stops = new Announcer(needs);
    needs.sites.addInternal((inferior) => this.devices.get(inferior)?.goals ?? []);
    needs.hosts.events.on('stopped', (stop) => this.hostStopped(stop));
  }

  private get nonStop(): boolean {
    return this.needs.settings.nonStop;
  }

  private get host(): Host | undefined {
    return this.needs.hosts.current;
  }

  deviceOf(inferior: Inferior): DeviceControl | undefined {
    return this.devices.get(inferior);
  }

  start(inferior: Inferior, launch: () => Promise<void>): Promise<void> {
    return this.queue(async () => {
      this.locked = undefined;
      inferior.isResumed = true;
      await this.host?.forks.prepare(false);
      await launch();
      if (!this.nonStop && inferior.isRunning) await this.resumeOthers(inferior);
    });
  }

  /** `accepted` is called once the resume is known to be possible, before anything runs. */
  resume(focus: Focus, resume: Resume, accepted = (): void => {}): Promise<void> {
    const { settings, inferiors, contexts, timeTravel } = this.needs;
    return this.queue(async () => {
      const context = contexts.at(focus);
      if (resume.reverse || focus.inferior.inPast)
        return this.replay(focus, await timeTravel.planResume(context, resume), accepted);
      const thread = threadToResume(settings, inferiors, focus, resume);
      const plan = thread?.kind === 'wave' ? await planFor(context, thread, resume) : undefined;
      accepted();
      await (this.nonStop
        ? this.resumeSome({ ...focus, thread }, resume, plan)
        : this.resumeAll({ ...focus, thread }, resume, plan));
    });
  }

  /** Jumps to a moment of the recording. As a resume does, it ends with a stop. */
  goTo(focus: Focus, destination: Destination): Promise<void> {
    const { timeTravel, contexts } = this.needs;
    return this.queue(async () => this.replay(focus, await timeTravel.planGoto(contexts.at(focus), destination)));
  }

  /** This applies to the thread that is selected in the inferior once all earlier resumes are under way. */
  async interrupt(chosen: Inferior, { all, byKey = false }: Interruption): Promise<void> {
    const { threads, inferiors, timeTravel } = this.needs;
    this.host?.gdb.watchdog.arm();
    await this.queue(() => {});
    if (timeTravel.cancel() || !inferiors.running) return;
    if (!this.nonStop) {
      const inferior = [chosen, ...inferiors.all].find((each) => each.isRunning) ?? chosen;
      this.devices.get(inferior)?.halt();
      const { thread } = threads.focusIn(inferior);
      const other = (): Thread | undefined => threads.hostFocusIn(inferior)?.thread ?? threads.allOf(inferior)[0];
      this.report(inferior, thread && thread.state !== 'exited' ? thread : other(), INTERRUPT);
      return this.queue(() => {});
    }
    const reason: StopReason = byKey ? INTERRUPT : { kind: 'paused' };
    const focused = threads.focusIn(chosen).thread;
    const everything = all !== undefined || (byKey && focused?.state !== 'running');
    const isWanted = (thread: Thread): boolean => thread.state === 'running' && (everything || thread === focused);
    await this.queue(async () => {
      const targets = all === 'inferior' ? [chosen] : inferiors.live;
      const waves = everything ? targets.flatMap((inferior) => this.holdResident(inferior)) : [];
      if (!everything && focused?.kind === 'wave') waves.push(...(this.devices.get(chosen)?.holdAll([focused]) ?? []));
      const hosts = threads.hostThreadsOf(...targets).filter(isWanted);
      await this.host?.stop(() => hosts);
      const stopped = [...hosts.filter((thread) => thread.state === 'stopped'), ...waves];
      for (const thread of stopped) this.stops.announce(thread, everything ? { kind: 'paused' } : reason, false);
      if (stopped.length === 0 && byKey) this.stops.announce(undefined, reason, false);
    });
  }

  async runCall(thread: WaveThread): Promise<void> {
    const { host } = this;
    const { inferior } = thread;
    const device = this.devices.get(inferior);
    if (!device) throw errors.notRunning();
    const wake = (): unknown => this.queue(async () => host?.resume(await host.serviceThreads(inferior)));
    const timer = this.nonStop ? undefined : setTimeout(wake, HOST_DELAY_MS);
    this.callStart = performance.now();
    try {
      await device.runCall(thread);
    } finally {
      this.callStart = undefined;
      clearTimeout(timer);
      if (!this.nonStop) await this.queue(() => host?.stop(() => this.needs.threads.hostThreadsOf(inferior)));
    }
  }

  /** This is for a process that was running by itself, and has been stopped: in non-stop mode, thread by thread. */
  takeStopped(inferior: Inferior): void {
    const { threads } = this.needs;
    const [wave] = threads.focusIn(inferior).thread ? [] : threads.residentWaves(inferior);
    wave?.chooseLane();
    if (wave) threads.select(wave);
    if (!this.nonStop) return;
    inferior.isResumed = true;
    this.holdResident(inferior);
    this.devices.get(inferior)?.go();
  }

  /** gdb holds both sides now. In all-stop mode, only the one that it follows goes on. */
  forked(parent: Inferior, child: Inferior): void {
    const { settings, inferiors, threads } = this.needs;
    const { host } = this;
    const followsChild = settings.followForkMode === 'child';
    if (followsChild && inferiors.selected === parent) inferiors.select(child);
    if (this.nonStop) return;
    const held = host?.forks.holdsOtherSide(parent) ? [followsChild ? parent : child] : [];
    for (const inferior of held) this.haltDevice(inferior);
    this.inBackground(parent, async () => {
      await host?.readStates();
      await host?.stop(() => threads.hostThreads.filter((thread) => !thread.inferior.isRunning));
      if (held.length === 0) await this.wakeHost([child]);
    });
  }

  /** An inferior is no longer live. */
  forget(inferior: Inferior): void {
    inferior.isResumed = false;
    if (this.locked?.inferior === inferior) this.locked = undefined;
    this.stops.drop((stop) => stop.inferior === inferior);
    if (!this.needs.inferiors.running) this.timers.cancel();
  }

  /** In all-stop mode an exit stops the other inferiors, as any event does. */
  exited(inferior: Inferior, exit: Exit): void {
    const { recent, inferiors, events } = this.needs;
    const tell = (): void => {
      recent.exit = exit;
      if (!this.nonStop) inferiors.select(inferior);
      events.emit('exited', exit);
    };
    if (this.nonStop || !inferiors.running) tell();
    else {
      this.halt();
      void this.queue(() => this.stopHostThreads().then(tell));
    }
  }

  deviceConnected(inferior: Inferior, device: Device, checks?: Checks): void {
    const { events, threads, sites, breakpoints } = this.needs;
    const watchpoints = breakpoints.watchpointsOf(inferior);
    const control = new DeviceControl({ events, threads, sites, watchpoints, checks }, inferior, device)
      .on('stopped', (thread, reason) => this.report(inferior, thread, reason))
      .on('hostMustStop', (reason) => void this.stopHost(inferior, reason))
      .on('failed', (error) => this.failed(inferior, error));
    this.devices.set(inferior, control);
    sites.install();
    if (inferior.isRunning && !this.locked) control.go();
  }

  deviceGone(inferior: Inferior): void {
    this.devices.get(inferior)?.abandonCall('lost its process');
    this.devices.delete(inferior);
    if (this.locked?.inferior === inferior) this.timers.cancel();
  }

  /** The runtime has made a copy, which a watchpoint may have to stop for. */
  async copied(inferior: Inferior, copy: Copy): Promise<void> {
    const reports = inferior.inPast ? [] : await this.needs.breakpoints.watchpointsOf(inferior).examineCopy(copy);
    if (reports.length > 0) await this.stopHost(inferior, { kind: 'watch', reports, byCopy: true });
  }

  /** Reports something that the runtime did on the host's behalf, and returns once the host has stopped. */
  async stopHost(inferior: Inferior, reason: StopReason): Promise<void> {
    const thread = this.needs.threads.hostFocusIn(inferior)?.thread;
    if (this.nonStop && thread) await this.queue(() => this.host?.stop(() => [thread]));
    this.report(inferior, thread, reason);
    await this.queue(() => {});
  }

  /** Reports a wave that the device did not stop for by itself. The caller has paused the device. */
  stopWave(thread: WaveThread, reason: StopReason): void {
    this.report(thread.inferior, thread, reason);
    if (this.nonStop) this.devices.get(thread.inferior)?.go();
  }

  /** A host function that the user called may have stopped, while the program counted as stopped. */
  reportStopInCall(inferior: Inferior): void {
    const thread = this.needs.threads.hostFocusIn(inferior)?.thread;
    if (!inferior.isRunning) this.stops.announcePending((stop) => stop.thread === thread);
  }

  /** What is left of a resume that comes to the present goes on there. */
  private replay(focus: Focus, run: PlannedReplay, accepted?: () => void): void {
    const finish = async (): Promise<void> => {
      const end = await run();
      if (!end) return;
      if ('resume' in end)
        return this.queue(() => this.resumeAll({ ...focus, thread: end.thread }, end.resume, end.plan));
      this.stops.announce(end.thread, end.reason, true, end.frame);
    };
    accepted?.();
    this.stops.noteResume(focus.thread);
    finish().catch((error) => {
      this.failed(focus.inferior, error);
      this.stops.announce(focus.thread, { kind: 'moment' }, false);
    });
  }

  private async resumeSome(focus: Focus, resume: Resume, plan?: PlanMaker): Promise<void> {
    const { threads, inferiors, breakpoints } = this.needs;
    const { thread } = focus;
    const chosen = !resume.step && resume.all === 'session' ? inferiors.live : [focus.inferior];
    for (const inferior of chosen) await breakpoints.watchpointsOf(inferior).syncHost();
    await this.host?.forks.prepare(true);
    if (thread?.kind === 'host') await this.resumeHostThread(focus, thread, resume);
    else if (thread) this.resumeWave(thread, resume, plan);
    else {
      for (const inferior of chosen) this.devices.get(inferior)?.releaseHeld();
      await this.host?.resume(threads.hostThreadsOf(...chosen));
    }
    for (const inferior of chosen) {
      threads.resetFrames(inferior);
      this.devices.get(inferior)?.go();
    }
  }

  private async resumeAll(focus: Focus, resume: Resume, plan?: PlanMaker): Promise<void> {
    const { threads, settings, breakpoints } = this.needs;
    const { inferior, thread } = focus;
    const stepping = resume.step !== undefined && resume.step !== 'jump';
    const locks = settings.schedulerLocking === 'on' || (settings.schedulerLocking === 'step' && stepping);
    this.locked = locks ? thread : undefined;
    this.stops.noteResume(thread);
    if (this.reportPending(inferior)) return;
    await breakpoints.watchpointsOf(inferior).syncHost();
    await this.host?.forks.prepare(stepping && thread?.kind === 'host');

    if (thread?.kind === 'wave' && !this.resumeWave(thread, resume, plan)) return;
    inferior.isResumed = true;
    try {
      if (thread?.kind === 'host') await this.resumeHostThread(focus, thread, resume);
    } catch (error) {
      inferior.isResumed = false;
      throw error;
    }
    threads.resetFrames(inferior);
    if (!inferior.isRunning || this.locked?.kind === 'host') return;
    if (this.locked) this.watchForBarrier(this.locked);
    else this.devices.get(inferior)?.releaseOthers(thread);
    if (thread?.kind === 'wave' && (stepping || this.locked))
      this.timers.whenHostIsDue(() => this.inBackground(inferior, () => this.wakeHost([inferior])));
    else await this.wakeHost([inferior], thread).catch((error) => this.takeBack(error));
    if (!this.locked && inferior.isRunning) await this.resumeOthers(inferior);
    if (inferior.isRunning) this.devices.get(inferior)?.go(this.locked?.wave);
  }

  /** The inferiors that run when this one is resumed in all-stop mode, itself included. */
  private resumedWith(inferior: Inferior): Inferior[] {
    const { settings, inferiors } = this.needs;
    return settings.scheduleMultiple ? inferiors.live : inferiors.familyOf(inferior);
  }

  private async resumeOthers(first: Inferior): Promise<void> {
    const { inferiors, threads, breakpoints } = this.needs;
    const others = this.resumedWith(first).filter((inferior) => !inferior.isRunning);
    for (const inferior of others) await breakpoints.watchpointsOf(inferior).syncHost();
    if (others.length === 0 || !inferiors.running) return;
    for (const inferior of others) {
      inferior.isResumed = true;
      threads.resetFrames(inferior);
      this.devices.get(inferior)?.releaseOthers();
      this.devices.get(inferior)?.go();
    }
    await this.wakeHost(others).catch((error) => this.takeBack(error));
  }

  /** Returns false if the step is over already. */
  private resumeWave(thread: WaveThread, resume: Resume, plan?: PlanMaker): boolean {
    const device = this.devices.get(thread.inferior);
    const end = plan && device?.startStepping(thread, plan, countOf(resume));
    if (end) this.stops.announce(thread, end, !this.nonStop);
    // Delivering a fault needs the host, which a lock would hold back.
    else if (!device?.release(thread, !resume.step && resume.signal === '0')) this.locked = undefined;
    return !end;
  }

  private async resumeHostThread(focus: Focus, thread: HostThread, resume: Resume): Promise<void> {
    const host = this.needs.hosts.require();
    if (isContinue(resume)) return host.resume([thread]);
    const text = await host.at(focus).console(`${hostCommandOf(resume)} &`);
    if (text) host.printed(text, 'stdout');
  }

  /** A thread that has been resumed already, or has a pending stop, is left alone. */
  private async wakeHost(inferiors: readonly Inferior[], resumed?: Thread): Promise<void> {
    const { host, locked } = this;
    this.timers.hostWoke();
    const chosen = locked
      ? await host?.serviceThreads(locked.inferior)
      : this.needs.threads.hostThreadsOf(...inferiors);
    const isDue = (thread: HostThread): boolean => thread.inferior.isRunning && !this.stops.hasPending(thread);
    await host?.resume(chosen?.filter((thread) => thread !== resumed && isDue(thread)) ?? []);
  }

  private watchForBarrier({ inferior, wave }: WaveThread): void {
    this.timers.whileWaveIsAlone(() => {
      if (!inferior.device?.whilePaused(() => wave.alive && wave.atBarrier)) return;
      this.needs.events.warn(errors.lockedAtBarrier().message);
      void this.interrupt(inferior, {});
    });
  }

  /** Takes back a resume that gdb has refused. */
  private async takeBack(error: Error): Promise<never> {
    this.halt();
    await this.stopHostThreads();
    throw error;
  }

  private hostStopped(stop: HostThreadStop): void {
    const { breakpoints } = this.needs;
    const { thread } = stop;
    const { inferior } = thread;
    const isHidden = stop.isInternal || breakpoints.host.isFalseHit(stop);
    const judged = isHidden
      ? Promise.resolve(undefined)
      : breakpoints.watchpointsOf(inferior).hostStopped(stop.watchpoints);
    if (!judged) this.report(inferior, thread, stop.reason);
    else
      this.inBackground(inferior, async () => {
        const trigger = await judged;
        if (trigger) this.report(inferior, thread, trigger);
        else if (inferior.isRunning) await this.host?.resume([thread]);
      });
  }

  private report(inferior: Inferior, thread: Thread | undefined, reason: StopReason): void {
    const { threads } = this.needs;
    if (this.nonStop) {
      if (thread?.kind === 'wave' && reason.kind !== 'wave-exited') this.devices.get(inferior)?.hold(thread);
      this.stops.announce(thread, reason, !threads.selection.thread);
      return;
    }
    if (!inferior.isResumed) {
      this.stops.postpone({ inferior, thread, reason });
      return;
    }
    this.halt();
    void this.queue(async () => {
      await this.stopHostThreads();
      const inRuntime = reason.kind === 'finding' || (reason.kind === 'watch' && reason.byCopy);
      const inWave = reason.kind === 'finding' ? reason.frameLevel : 0;
      const frame = inRuntime && thread?.kind === 'host' ? await this.host?.programFrameOf(thread) : inWave;
      const shown =
        reason === INTERRUPT ? await threadToShow(this.host, threads.residentWaves(inferior), thread) : thread;
      if (inferior.live) this.stops.announce(shown, reason, true, frame);
    });
  }

  private reportPending(inferior: Inferior): boolean {
    const { breakpoints } = this.needs;
    this.stops.drop(({ thread, reason }) => thread?.state === 'exited' || !breakpoints.stillHolds(reason));
    const resumed = this.resumedWith(inferior);
    return this.stops.announcePending((stop) =>
      this.locked ? stop.thread === this.locked : resumed.includes(stop.inferior),
    );
  }

  /** Halts every device. The host threads take longer. */
  private halt(): void {
    this.timers.cancel();
    for (const inferior of this.needs.inferiors.all) this.haltDevice(inferior);
  }

  private haltDevice(inferior: Inferior): void {
    inferior.isResumed = false;
    this.devices.get(inferior)?.halt();
  }

  private holdResident(inferior: Inferior): WaveThread[] {
    return inferior.whilePaused(
      () => this.devices.get(inferior)?.holdAll(this.needs.threads.residentWaves(inferior)) ?? [],
    );
  }

  private async stopHostThreads(): Promise<void> {
    await this.host?.stop(() => this.needs.threads.hostThreads);
  }

  private inBackground(inferior: Inferior, action: () => Promise<void>): void {
    this.queue(action).catch((error) => this.failed(inferior, error));
  }

  /** Something went wrong while nobody waited for it. The program stops, so that nothing is missed. */
  private failed(inferior: Inferior, error: Error): void {
    this.needs.events.warn(error instanceof UserError ? error.message : `Internal error: ${error.stack}`);
    void this.interrupt(inferior, { all: 'session' });
  }
}
