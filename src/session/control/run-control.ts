/**
 * Run control decides what runs at a resume, and `StopControl` what halts at a stop.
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

import { isLeader } from '../../source/triton/markers.js';
import type { BreakpointTable } from '../breakpoints/table.js';
import type { Contexts } from '../context.js';
import { errors } from '../errors.js';
import type { Destination, PlannedReplay, TimeTravel } from '../history/time-travel.js';
import type { Host } from '../host/host.js';
import type { HostSlot } from '../host/slot.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Focus, HostThread, Thread, WaveThread } from '../threads.js';
import { inOneGroup } from '../threads.js';
import type { PlanMaker, Resume } from './resume.js';
import { countOf, hostCommandOf, isContinue, planFor } from './resume.js';
import { HOST_DELAY_MS } from './run-timers.js';
import type { StopControl } from './stop-control.js';
import { threadToResume } from './thread-choice.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'inferiors' | 'threads'> {
  readonly hosts: HostSlot;
  readonly contexts: Contexts;
  readonly breakpoints: BreakpointTable;
  readonly timeTravel: TimeTravel;
  readonly stops: StopControl;
}

export class RunControl {
  /** When the device function that the user has called began to run. */
  callStart?: number;
  private readonly stops: StopControl;

  constructor(private readonly needs: Needs) {
    this.stops = needs.stops;
  }

  private get nonStop(): boolean {
    return this.needs.settings.nonStop;
  }

  private get host(): Host | undefined {
    return this.needs.hosts.current;
  }

  start(inferior: Inferior, launch: () => Promise<void>): Promise<void> {
    return this.stops.queue(async () => {
      this.stops.locked = undefined;
      inferior.isResumed = true;
      await this.host?.forks.prepare(false);
      await launch();
      if (!this.nonStop && inferior.isRunning) await this.resumeOthers(inferior);
    });
  }

  /** `accepted` is called once the resume is known to be possible, before anything runs. */
  resume(given: Focus, resume: Resume, accepted = (): void => {}): Promise<void> {
    const { settings, inferiors, contexts, timeTravel } = this.needs;
    return this.stops.queue(async () => {
      const focus = this.onLeader(given, resume);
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
    return this.stops.queue(async () => this.replay(focus, await timeTravel.planGoto(contexts.at(focus), destination)));
  }

  async runCall(thread: WaveThread): Promise<void> {
    const { host } = this;
    const { inferior } = thread;
    const device = this.stops.deviceOf(inferior);
    if (!device) throw errors.notRunning();
    const wake = (): unknown => this.stops.queue(async () => host?.resume(await host.serviceThreads(inferior)));
    const timer = this.nonStop ? undefined : setTimeout(wake, HOST_DELAY_MS);
    this.callStart = performance.now();
    try {
      await device.runCall(thread);
    } finally {
      this.callStart = undefined;
      clearTimeout(timer);
      if (!this.nonStop) await this.stops.queue(() => host?.stop(() => this.needs.threads.hostThreadsOf(inferior)));
    }
  }

  /** gdb holds both sides now. In all-stop mode, only the one that it follows goes on. */
  forked(parent: Inferior, child: Inferior): void {
    const { settings, inferiors, threads } = this.needs;
    const { host } = this;
    const followsChild = settings.followForkMode === 'child';
    if (followsChild && inferiors.selected === parent) inferiors.select(child);
    if (this.nonStop) return;
    const held = host?.forks.holdsOtherSide(parent) ? [followsChild ? parent : child] : [];
    for (const inferior of held) this.stops.haltDevice(inferior);
    this.stops.inBackground(parent, async () => {
      await host?.readStates();
      await host?.stop(() => threads.hostThreads.filter((thread) => !thread.inferior.isRunning));
      if (held.length === 0) await this.wakeHost([child]);
    });
  }

  /** Whichever wave of a Triton program instance has the focus, the first one steps from statement to statement. */
  private onLeader(focus: Focus, { step }: Resume): Focus {
    const { threads, settings } = this.needs;
    const { thread, inferior } = focus;
    if (!step || step === 'instruction' || step === 'jump' || thread?.kind !== 'wave' || settings.nonStop) return focus;
    if (thread.state !== 'stopped' || isLeader(thread.wave) || !thread.tritonCode?.markers()) return focus;
    if (thread.fault && !inferior.history) return focus;
    const leader = threads.residentWaves(inferior).find(({ wave }) => isLeader(wave) && inOneGroup(wave, thread.wave));
    return leader ? { ...focus, thread: leader, lane: undefined } : focus;
  }

  /** What is left of a resume that comes to the present goes on there. */
  private replay(focus: Focus, run: PlannedReplay, accepted?: () => void): void {
    const finish = async (): Promise<void> => {
      const end = await run();
      if (!end) return;
      if ('resume' in end)
        return this.stops.queue(() => this.resumeAll({ ...focus, thread: end.thread }, end.resume, end.plan));
      this.stops.announcer.announce(end.thread, end.reason, true, end.frame);
    };
    accepted?.();
    this.stops.announcer.noteResume(focus.thread);
    finish().catch((error) => {
      this.stops.failed(focus.inferior, error);
      this.stops.announcer.announce(focus.thread, { kind: 'moment' }, false);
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
      for (const inferior of chosen) this.stops.deviceOf(inferior)?.releaseHeld();
      await this.host?.resume(threads.hostThreadsOf(...chosen));
    }
    for (const inferior of chosen) {
      threads.resetFrames(inferior);
      this.stops.deviceOf(inferior)?.go();
    }
  }

  private async resumeAll(focus: Focus, resume: Resume, plan?: PlanMaker): Promise<void> {
    const { threads, settings, breakpoints } = this.needs;
    const { inferior, thread } = focus;
    const stepping = resume.step !== undefined && resume.step !== 'jump';
    const locks = settings.schedulerLocking === 'on' || (settings.schedulerLocking === 'step' && stepping);
    this.stops.locked = locks ? thread : undefined;
    this.stops.announcer.noteResume(thread);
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
    if (!inferior.isRunning || this.stops.locked?.kind === 'host') return;
    const device = this.stops.deviceOf(inferior);
    const instance = thread?.kind === 'wave' && thread.tritonCode && (stepping || locks) ? thread : undefined;
    if (this.stops.locked && !instance) this.watchForBarrier(this.stops.locked);
    else device?.releaseOthers(thread);
    if (instance) device?.holdOtherInstances(instance, locks);
    if (thread?.kind === 'wave' && (stepping || this.stops.locked))
      this.stops.timers.whenHostIsDue(() => this.stops.inBackground(inferior, () => this.wakeHost([inferior])));
    else await this.wakeHost([inferior], thread).catch((error) => this.stops.takeBack(error));
    if (!this.stops.locked && inferior.isRunning) await this.resumeOthers(inferior);
    if (inferior.isRunning) this.stops.deviceOf(inferior)?.go(instance ? undefined : this.stops.locked?.wave);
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
      this.stops.deviceOf(inferior)?.releaseOthers();
      this.stops.deviceOf(inferior)?.go();
    }
    await this.wakeHost(others).catch((error) => this.stops.takeBack(error));
  }

  /** Returns false if the step is over already. */
  private resumeWave(thread: WaveThread, resume: Resume, plan?: PlanMaker): boolean {
    const device = this.stops.deviceOf(thread.inferior);
    const end = plan && device?.startStepping(thread, plan, countOf(resume));
    if (end) this.stops.announcer.announce(thread, end, !this.nonStop);
    // Delivering a fault needs the host, which a lock would hold back.
    else if (!device?.release(thread, !resume.step && resume.signal === '0')) this.stops.locked = undefined;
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
    const { host } = this;
    const { locked } = this.stops;
    this.stops.timers.hostWoke();
    const chosen = locked
      ? await host?.serviceThreads(locked.inferior)
      : this.needs.threads.hostThreadsOf(...inferiors);
    const isDue = (thread: HostThread): boolean =>
      thread.inferior.isRunning && !this.stops.announcer.hasPending(thread);
    await host?.resume(chosen?.filter((thread) => thread !== resumed && isDue(thread)) ?? []);
  }

  private watchForBarrier({ inferior, wave }: WaveThread): void {
    this.stops.timers.whileWaveIsAlone(() => {
      if (!inferior.device?.whilePaused(() => wave.alive && wave.atBarrier)) return;
      this.needs.events.warn(errors.lockedAtBarrier().message);
      void this.stops.interrupt(inferior, {});
    });
  }

  private reportPending(inferior: Inferior): boolean {
    const { breakpoints } = this.needs;
    this.stops.announcer.drop(({ thread, reason }) => thread?.state === 'exited' || !breakpoints.stillHolds(reason));
    const resumed = this.resumedWith(inferior);
    return this.stops.announcer.announcePending((stop) =>
      this.stops.locked ? stop.thread === this.stops.locked : resumed.includes(stop.inferior),
    );
  }
}
