/**
 * Time travel keeps the session's recording, and moves through it.
 *
 * Terms. The *recording* holds what one inferior's device has done, and a *tick* counts its instructions. The *present*
 * is its end, where the real device stands. The *past* is a second device that shows an earlier tick. A *replay* is one
 * pass through the recording, in either direction. It ends in a stop, or comes to the present and leaves a
 * *continuation* for run control.
 *
 * Invariants. There is at most one recording and one replay, and only in all-stop mode. While the past is shown, it is
 * the inferior's `device`, the loaded code is that of the tick shown, and both the real device and the host stand
 * still. Nothing in the past can be written. A replay is planned first, which may refuse it and changes nothing.
 */

import { UserError } from '../../common/user-error.js';
import type { Allocation } from '../../gpu/contract.js';
import { Cancelled } from '../../history/errors.js';
import { History } from '../../history/history.js';
import type { Client, LoadedCode } from '../../runtime/contract.js';
import type { BreakpointSites } from '../breakpoints/sites.js';
import type { BreakpointTable } from '../breakpoints/table.js';
import type { Context } from '../context.js';
import type { Resume } from '../control/resume.js';
import { commandOf, isContinue, planFor } from '../control/resume.js';
import { errors as sessionErrors } from '../errors.js';
import type { Stop, StopReason } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Focus, Thread, WaveThread } from '../threads.js';
import { type Bookmark, Bookmarks } from './bookmarks.js';
import { errors } from './errors.js';
import { HostWrites } from './host-writes.js';
import { findOrigin, subjectOf } from './origin.js';
import { type Continuation, Replay, type ReplayStop } from './replay.js';
import { lastOf, planBack } from './reverse.js';

/** One dispatch can need this many bytes. */
export const LEAST_BUDGET = 1e6;

export type Destination =
  | { readonly kind: 'begin' | 'end' }
  | { readonly kind: 'bookmark'; readonly name: string }
  | { readonly kind: 'dispatch'; readonly id: number }
  | { readonly kind: 'origin'; readonly expression: string };

/** A replay that has been found possible. It comes to nothing if the program ends or starts anew in the meantime. */
export type PlannedReplay = () => Promise<ReplayStop | Continuation | undefined>;

export interface RecordingStatus {
  readonly instructions: number;
  readonly bytes: number;
  readonly hasDropped: boolean;
  /** Between the moment that is shown and the present. */
  readonly instructionsBack: number;
}

interface Needs extends SessionState {
  readonly sites: BreakpointSites;
  readonly breakpoints: BreakpointTable;
}

interface Recorded {
  readonly inferior: Inferior;
  readonly history: History;
  readonly hostWrites: HostWrites;
  /** All that has been loaded during the recording. */
  readonly code: Map<LoadedCode, Allocation | undefined>;
}

export class TimeTravel {
  bookmarks = new Bookmarks();

  private recorded?: Recorded;
  private shownCode = new Set<LoadedCode>();
  private replay?: Replay;
  /** The stop at which the present was left. */
  private presentStop?: Stop & Partial<Pick<WaveThread, 'lane' | 'hiddenFrames'>>;
  private readonly ownReasons = new WeakSet<StopReason>();

  constructor(private readonly needs: Needs) {
    needs.sites.addInternal((inferior) => (inferior.inPast && this.replay?.goals) || []);
  }

  /** Why nothing can be recorded. */
  get obstacle(): UserError | undefined {
    return this.needs.settings.nonStop ? errors.nonStop() : undefined;
  }

  /** Whether the recording begins where it does because of a store of the host's, and not because of the budget. */
  get beginsAtHostStore(): boolean {
    return this.recorded?.history.log.beginsAtHostStore ?? false;
  }

  status(): RecordingStatus | undefined {
    const history = this.recorded?.history;
    if (!history) return undefined;
    const now = history.now();
    const { instructions, bytes, start } = history.log;
    return { instructions, bytes, hasDropped: start > 0, instructionsBack: history.log.instructionsSince(now) };
  }

  start(inferior: Inferior): void {
    const { settings } = this.needs;
    if (this.needs.settings.recording) throw errors.alreadyRecording();
    if (settings.nonStop) throw errors.nonStop();
    if (inferior.client) this.begin(inferior, inferior.client);
    this.needs.settings.recording = true;
  }

  stop(): void {
    if (!this.needs.settings.recording) throw errors.noRecording();
    if (this.replay) throw sessionErrors.programRunning();
    if (this.recorded?.history.past && this.recorded.inferior.client) throw errors.stopsInPast();
    this.needs.settings.recording = false;
    this.discard();
  }

  setBudget(bytes: number): void {
    const history = this.recorded?.history;
    if (history?.past && bytes < history.log.bytes) throw errors.stopsInPast();
    if (history) history.log.budget = bytes;
    history?.log.trim();
  }

  /** This does nothing while another inferior's device is being recorded. */
  deviceConnected(inferior: Inferior, client: Client): void {
    if (!this.needs.settings.recording || (this.recorded?.inferior.client && this.recorded.inferior !== inferior))
      return;
    try {
      this.discard();
      if (this.needs.settings.nonStop) throw errors.nonStop();
      this.begin(inferior, client);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.needs.events.warn(error.message);
    }
  }

  /** The recording outlives its device. */
  deviceGoing(inferior: Inferior): void {
    if (this.recorded?.inferior !== inferior) return;
    this.replay?.search.cancel();
    this.leave();
  }

  /** With an inferior, only if the recording is that one's. */
  discard(inferior?: Inferior): void {
    const { recorded } = this;
    if (!recorded || recorded.inferior !== (inferior ?? recorded.inferior)) return;
    this.deviceGoing(recorded.inferior);
    if (!recorded.inferior.client) this.needs.breakpoints.deviceGone(recorded.inferior);
    if (!recorded.inferior.live) this.needs.threads.clear(recorded.inferior);
    recorded.history.stop();
    recorded.inferior.history = undefined;
    recorded.inferior.isReplaying = false;
    this.recorded = undefined;
    this.bookmarks = new Bookmarks();
  }

  /** Returns whether a replay was under way. */
  cancel(): boolean {
    this.replay?.search.cancel();
    return this.replay !== undefined;
  }

  addBookmark({ inferior, thread }: Focus, name?: string): Bookmark {
    return this.bookmarks.add(this.require(inferior).history.now(), thread, name);
  }

  /** This is for a resume backwards, or one that begins in the past. */
  async planResume(context: Context, resume: Resume): Promise<PlannedReplay> {
    const { focus, inferior, settings } = context;
    const { thread } = focus;
    this.require(inferior);
    const isForwardOnly = 'location' in resume || (!resume.step && !isContinue(resume));
    if (resume.reverse && isForwardOnly) throw errors.forwardOnly(commandOf(resume));
    if (!resume.step && resume.signal !== undefined) throw errors.signalInPast();
    if (!resume.step && resume.all) throw sessionErrors.allStopContinue();
    const locks = resume.step ? settings.schedulerLocking !== 'off' : settings.schedulerLocking === 'on';
    const go = resume.reverse ? planBack(context, resume) : await this.planAhead(context, resume);
    const watchpoints = this.needs.breakpoints.watchpointsOf(inferior);
    const run = async (replay: Replay): Promise<ReplayStop | Continuation> => {
      await watchpoints.syncHost();
      if (resume.reverse) await watchpoints.keepToMemory();
      return go(replay);
    };
    return this.planned(focus, run, locks && thread?.kind === 'wave' ? thread : undefined);
  }

  async planGoto(context: Context, destination: Destination): Promise<PlannedReplay> {
    const { threads } = this.needs;
    const { focus, inferior } = context;
    const { history } = this.require(inferior);
    const { log } = history;
    const reason = { kind: 'moment' } as const;
    history.now();
    if (destination.kind === 'origin') {
      const subject = await subjectOf(threads, context, destination.expression);
      return this.planned(focus, (replay) => findOrigin(replay, subject));
    }
    if (destination.kind === 'end') {
      return this.planned(focus, async () => {
        this.leave();
        if (!inferior.live) threads.clear(inferior);
        return { thread: this.presentThread(inferior), reason: { kind: 'moment' } };
      });
    }
    if (destination.kind === 'bookmark') {
      const { tick, waveId, lane, hiddenFrames } = this.bookmarks.get(destination.name);
      if (tick < log.start) throw errors.bookmarkDropped(destination.name);
      return this.planned(focus, async (replay) => {
        replay.search.moveTo(tick);
        const thread = threads.residentWaves(inferior).find(({ wave }) => wave.id === waveId);
        if (thread) Object.assign(thread, { lane, hiddenFrames, showsWave: false });
        return { thread: thread ?? threads.hostFocusIn(inferior)?.thread, reason };
      });
    }
    const id = destination.kind === 'dispatch' ? destination.id : undefined;
    const started = log.findLast(({ change }) => change?.kind === 'start' && change.dispatchId === id);
    if (id !== undefined && !started) throw errors.noDispatch(id);
    return this.planned(focus, async (replay) => {
      let span = replay.firstOfProgram(started?.start ?? log.start);
      for (; span; span = replay.firstOfProgram(span.end)) {
        replay.search.moveTo(span.start);
        if (history.replica.viewOf(span.record).dispatch.id === id || id === undefined) break;
      }
      if (!span) throw errors.noWaveRecorded();
      return replay.stopIn(span, span.start, reason);
    });
  }

  private require(inferior: Inferior): Recorded {
    const { recorded } = this;
    const { settings, inferiors } = this.needs;
    if (!settings.recording) throw errors.notRecording();
    if (inferiors.running) throw sessionErrors.programRunning();
    if (settings.nonStop) throw errors.nonStop();
    if (!recorded) throw errors.nothingYet();
    if (recorded.inferior !== inferior) throw errors.otherInferior(recorded.inferior.number);
    return recorded;
  }

  private begin(inferior: Inferior, client: Client): void {
    const { device } = client;
    if (!History.canRecord(device)) throw errors.cannotRecord();
    const history = new History(device, this.needs.settings.recordBudget, client.pid);
    const code = new Map<LoadedCode, Allocation | undefined>();
    const codeLoaded = (each: LoadedCode): void => {
      code.set(each, device.memory.allocationAt(each.range.start));
      history.recording.noteCode(each.range, each.isInternal);
    };
    client.loadedCode.forEach(codeLoaded);
    client.observe({ codeLoaded });
    history.timeline.on('codeChanged', () => this.showCode());
    inferior.history = history;
    this.recorded = { inferior, history, hostWrites: new HostWrites(client), code };
  }

  /** A host thread moves once the device has caught up with it. */
  private async planAhead(
    context: Context,
    resume: Resume,
  ): Promise<(replay: Replay) => Promise<ReplayStop | Continuation>> {
    const { thread } = context.focus;
    const wave = thread?.kind === 'wave' && thread.state === 'stopped' ? thread : undefined;
    if (resume.step && thread?.state !== 'stopped') throw sessionErrors.threadExited();
    const plan = wave && (await planFor(context, wave, resume));
    if (wave && plan) return (replay) => replay.stepAhead(wave, resume, plan, () => this.arrive(replay, wave));
    return async (replay) => {
      const stop = (await replay.continueAhead(wave)) ?? (await this.arrive(replay));
      return stop ?? { thread: thread?.state === 'exited' ? undefined : thread, resume };
    };
  }

  /** What stopped the program at the present lies on the way, and so stops it again. */
  private async arrive(replay: Replay, stepped?: WaveThread): Promise<ReplayStop | undefined> {
    const { breakpoints, list } = this.needs;
    const { inferior } = replay.focus;
    if (!inferior.client) return lastOf(replay);
    if (!inferior.inPast) return undefined;
    const { thread, reason, frame } = this.presentStop ?? {};
    this.leave();
    const changed = await replay.lastRegisterChange(stepped);
    await breakpoints.watchpointsOf(inferior).resample();
    if (changed) return changed;
    if (!thread || !reason || thread.state === 'exited') return undefined;
    if (reason.kind === 'finding' && this.needs.settings.check)
      return { thread: this.presentThread(inferior), reason, frame };
    if (thread.kind === 'wave') return thread.fault ? { thread, reason } : replay.breakpointAt(thread.wave, stepped);
    if (reason.kind !== 'host') return undefined;
    const holds = reason.cause === 'signal-received' || reason.hits.some(({ breakpoint }) => list.isActive(breakpoint));
    return holds ? { thread, reason } : undefined;
  }

  private presentThread(inferior: Inferior): Thread | undefined {
    const { thread, lane, hiddenFrames } = this.presentStop ?? {};
    if (thread?.kind === 'wave') Object.assign(thread, { lane, hiddenFrames });
    return thread && thread.state !== 'exited' ? thread : this.needs.threads.hostFocusIn(inferior)?.thread;
  }

  /** `locked` is the only wave whose breakpoints count. */
  private planned(
    focus: Focus,
    go: (replay: Replay) => Promise<ReplayStop | Continuation>,
    locked?: WaveThread,
  ): PlannedReplay {
    const { events, threads, sites, breakpoints } = this.needs;
    const recorded = this.require(focus.inferior);
    const { inferior, history } = recorded;
    const watchpoints = breakpoints.watchpointsOf(inferior);
    return async () => {
      const { client, inPast: wasInPast } = inferior;
      if (!wasInPast) this.enter(recorded);
      const replay = new Replay(
        { events, threads, sites, watchpoints },
        focus,
        history,
        recorded.hostWrites,
        locked?.wave,
      );
      const from = replay.search.tick;
      let end: ReplayStop | Continuation;
      this.replay = replay;
      inferior.isReplaying = true;
      try {
        await (wasInPast || watchpoints.resample());
        end = await go(replay);
      } catch (error) {
        end = this.cutShort(replay, error as Error, from);
      }
      this.replay = undefined;
      inferior.isReplaying = false;
      if (this.recorded !== recorded || inferior.client !== client) return undefined;
      if ('reason' in end) this.ownReasons.add(end.reason);
      if (history.past && history.timeline.tick === history.log.end && (inferior.client || !end.thread)) this.leave();
      sites.install();
      for (const each of threads.residentWaves(inferior)) if (each !== end.thread) each.hiddenFrames = 0;
      await watchpoints.resample().catch((error) => events.warn(error.message));
      return end;
    };
  }

  private cutShort(replay: Replay, error: Error, from: number): ReplayStop {
    const { inferior, thread } = replay.focus;
    const isCancelled = error instanceof Cancelled;
    const reason = isCancelled ? ({ kind: 'signal', signal: 'SIGINT' } as const) : ({ kind: 'moment' } as const);
    if (!isCancelled)
      this.needs.events.warn(error instanceof UserError ? error.message : `Internal error: ${error.stack}`);
    if (!replay.history.past) return { thread, reason };
    try {
      const tick = isCancelled ? (replay.fallback ?? replay.search.tick) : from;
      replay.search.moveTo(tick);
      const span = tick === from ? undefined : replay.firstOfProgram(tick);
      return span ? replay.stopIn(span, span.start, reason) : { thread, reason };
    } catch {
      this.leave();
      return { thread: this.presentThread(inferior), reason };
    }
  }

  private enter({ inferior, history }: Recorded): void {
    const lastStop = this.needs.recent.stop;
    const wave = lastStop?.thread?.kind === 'wave' ? lastStop.thread : undefined;
    if (!lastStop || !this.ownReasons.has(lastStop.reason)) {
      this.presentStop = lastStop && { ...lastStop, lane: wave?.lane, hiddenFrames: wave?.hiddenFrames };
    }
    this.shownCode = new Set(inferior.client?.loadedCode);
    history.enter();
    this.showCode();
    this.needs.sites.install();
  }

  private leave(): void {
    if (!this.recorded?.history.past) return;
    this.recorded.history.leave();
    this.showCode();
    this.needs.breakpoints.watchpointsOf(this.recorded.inferior).followExpressions();
    this.needs.sites.install();
  }

  /** Makes the symbols those of the code that was loaded at the moment that is shown. */
  private showCode(): void {
    if (!this.recorded) return;
    const { inferior, history, code } = this.recorded;
    const wasLoaded = (each: LoadedCode): boolean => history.replica.allocations.has(code.get(each) as Allocation);
    const wanted = new Set(history.past ? [...code.keys()].filter(wasLoaded) : inferior.client?.loadedCode);
    const gone = [...this.shownCode].filter((each) => !wanted.has(each));
    const come = [...wanted].filter((each) => !this.shownCode.has(each));
    this.shownCode = wanted;
    for (const each of gone) inferior.code.remove(each);
    for (const each of come) inferior.code.add(each);
    if (gone.length + come.length > 0) this.needs.breakpoints.resolveOnDevice();
  }
}
