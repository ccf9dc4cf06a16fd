/**
 * Stop control decides what halts when either side stops, or the user interrupts. `run-control.ts` has the terms, and the
 * invariants that the two keep together.
 */

import pLimit from 'p-limit';
import { UserError } from '../../common/user-error.js';
import type { Device } from '../../gpu/contract.js';
import type { Copy } from '../../runtime/contract.js';
import type { BreakpointSites } from '../breakpoints/sites.js';
import type { BreakpointTable } from '../breakpoints/table.js';
import type { StopReason } from '../events.js';
import type { TimeTravel } from '../history/time-travel.js';
import type { HostThreadStop } from '../host/events.js';
import type { Host } from '../host/host.js';
import type { HostSlot } from '../host/slot.js';
import type { Exit, Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Thread, WaveThread } from '../threads.js';
import { Announcer } from './announcer.js';
import type { Checks } from './device-control.js';
import { DeviceControl } from './device-control.js';
import { RunTimers } from './run-timers.js';
import { threadToShow } from './thread-choice.js';

const INTERRUPT: StopReason = { kind: 'signal', signal: 'SIGINT' };

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'recent' | 'inferiors' | 'threads'> {
  readonly hosts: HostSlot;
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

export class StopControl {
  /** The thread that alone may run. A resume sets it, and the thread's end clears it. */
  locked?: Thread;
  readonly announcer: Announcer;
  readonly timers = new RunTimers();
  /** Resumes and halts take their turns here. */
  readonly queue = pLimit(1);
  private readonly devices = new Map<Inferior, DeviceControl>();

  constructor(private readonly needs: Needs) {
    this.announcer = new Announcer(needs);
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
      for (const thread of stopped) this.announcer.announce(thread, everything ? { kind: 'paused' } : reason, false);
      if (stopped.length === 0 && byKey) this.announcer.announce(undefined, reason, false);
    });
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

  /** An inferior is no longer live. */
  forget(inferior: Inferior): void {
    inferior.isResumed = false;
    if (this.locked?.inferior === inferior) this.locked = undefined;
    this.announcer.drop((stop) => stop.inferior === inferior);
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
    const { settings, events, threads, sites, breakpoints } = this.needs;
    const watchpoints = breakpoints.watchpointsOf(inferior);
    const control = new DeviceControl({ settings, events, threads, sites, watchpoints, checks }, inferior, device)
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
  async stopHost(inferior: Inferior, reason: StopReason, threadId?: number): Promise<void> {
    const named = threadId === undefined ? undefined : await this.host?.threadWithId(threadId);
    const thread = named ?? this.needs.threads.hostFocusIn(inferior)?.thread;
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
    if (!inferior.isRunning) this.announcer.announcePending((stop) => stop.thread === thread);
  }

  /** Takes back a resume that gdb has refused. */
  async takeBack(error: Error): Promise<never> {
    this.halt();
    await this.stopHostThreads();
    throw error;
  }

  haltDevice(inferior: Inferior): void {
    inferior.isResumed = false;
    this.devices.get(inferior)?.halt();
  }

  inBackground(inferior: Inferior, action: () => Promise<void>): void {
    this.queue(action).catch((error) => this.failed(inferior, error));
  }

  /** Something went wrong while nobody waited for it. The program stops, so that nothing is missed. */
  failed(inferior: Inferior, error: Error): void {
    this.needs.events.warn(error instanceof UserError ? error.message : `Internal error: ${error.stack}`);
    void this.interrupt(inferior, { all: 'session' });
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
      this.announcer.announce(thread, reason, !threads.selection.thread);
      return;
    }
    if (!inferior.isResumed) {
      this.announcer.postpone({ inferior, thread, reason });
      return;
    }
    this.halt();
    void this.queue(async () => {
      await this.stopHostThreads();
      const isHipError = reason.kind === 'host' && reason.hipError !== undefined;
      const inRuntime = reason.kind === 'finding' || (reason.kind === 'watch' && reason.byCopy) || isHipError;
      const inWave = reason.kind === 'finding' ? reason.frameLevel : 0;
      const frame = inRuntime && thread?.kind === 'host' ? await this.host?.programFrameOf(thread) : inWave;
      const shown =
        reason === INTERRUPT ? await threadToShow(this.host, threads.residentWaves(inferior), thread) : thread;
      if (inferior.live) this.announcer.announce(shown, reason, true, frame);
    });
  }

  /** Halts every device. The host threads take longer. */
  private halt(): void {
    this.timers.cancel();
    for (const inferior of this.needs.inferiors.all) this.haltDevice(inferior);
  }

  private holdResident(inferior: Inferior): WaveThread[] {
    return inferior.whilePaused(
      () => this.devices.get(inferior)?.holdAll(this.needs.threads.residentWaves(inferior)) ?? [],
    );
  }

  private async stopHostThreads(): Promise<void> {
    await this.host?.stop(() => this.needs.threads.hostThreads);
  }
}
