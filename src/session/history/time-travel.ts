/**
 * The session's recording, and its moves through the past. While the past is visited, it is the session's `device`, and
 * both the real device and the host stand still.
 */

import { contains } from '../../common/ranges.js';
import { attempt, UserError } from '../../common/user-error.js';
import type { Allocation, Device } from '../../gpu/contract.js';
import { withoutAlias } from '../../gpu/contract.js';
import { Cancelled, errors as pastErrors } from '../../history/errors.js';
import { History } from '../../history/history.js';
import type { Client, LoadedCode } from '../../runtime/contract.js';
import { type Move, motionOf } from '../control/moves.js';
import { errors as sessionErrors } from '../errors.js';
import type { Stop, StopReason } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { Session } from '../session.js';
import type { ListedThread, WaveEntry } from '../thread-list.js';
import { Accounts } from './accounts.js';
import { type Bookmark, Bookmarks } from './bookmarks.js';
import { errors } from './errors.js';
import { lastOf, planBack } from './moves-back.js';
import { findOrigin, subjectOf } from './origin.js';
import { type Handover, Trip, type TripStop } from './trip.js';

/** In bytes. One dispatch can need this much. */
export const LEAST_BUDGET = 1e6;

export type Destination =
  | { readonly kind: 'begin' | 'end' }
  | { readonly kind: 'bookmark'; readonly name: string }
  | { readonly kind: 'dispatch'; readonly id: number }
  | { readonly kind: 'origin'; readonly expression: string };

/** A move that has been found possible. It comes to nothing if the program ends or starts anew in the meantime. */
export type Journey = () => Promise<TripStop | Handover | undefined>;

export interface RecordingStatus {
  readonly instructions: number;
  readonly bytes: number;
  readonly hasDropped: boolean;
  /** Between the moment that is shown and the present. */
  readonly instructionsBack: number;
}

interface Recorded {
  readonly inferior: Inferior;
  readonly history: History;
  readonly accounts: Accounts;
  /** All that has been loaded during the recording. */
  readonly code: Map<LoadedCode, Allocation | undefined>;
}

export class TimeTravel {
  /** It stays on from run to run, and begins with each device. */
  recording = false;
  bookmarks: Bookmarks;

  private recorded?: Recorded;
  private shownCode = new Set<LoadedCode>();
  private trip?: Trip;
  /** The stop at which the present was left. */
  private presentStop?: Stop & Partial<Pick<WaveEntry, 'lane' | 'hiddenFrames'>>;
  private readonly ownReasons = new WeakSet<StopReason>();

  constructor(private readonly session: Session) {
    this.bookmarks = new Bookmarks(session);
  }

  /** The current inferior's device as it was, while that is visited. */
  get past(): Device | undefined {
    return this.recorded?.inferior === this.session.inferior ? this.recorded.history.past : undefined;
  }

  get inPast(): boolean {
    return this.past !== undefined;
  }

  /** Why the program's present run cannot be recorded or, if there is none, its next. */
  get obstacle(): UserError | undefined {
    const { inferior, settings } = this.session;
    if (settings.nonStop) return errors.nonStop();
    return (inferior.live ? inferior.launch?.checking : settings.check) ? errors.instrumented() : undefined;
  }

  get goals(): readonly number[] {
    return (this.inPast && this.trip?.goals) || [];
  }

  /** The inferior that is on its way through the past. */
  get traveller(): Inferior | undefined {
    return this.trip && this.recorded?.inferior;
  }

  /** Whether the past is shown, and the address is in memory of the host's own that waves could reach. */
  isUnrecorded(address: number): boolean {
    const mapped = this.inPast ? this.recorded?.history.mappedRanges : undefined;
    return mapped?.some((range) => contains(range, withoutAlias(address))) ?? false;
  }

  /** gdb is about to assign to this, and writes where no recording would see it. */
  async hostAssigns(target: string): Promise<void> {
    const { recorded, session } = this;
    if (this.inPast) throw pastErrors.writesInPast();
    if (recorded?.inferior !== session.inferior || !session.inferior.client) return;
    const numberOf = async (text: string): Promise<number> =>
      Number(await attempt(() => session.requireHost().evaluate(`(unsigned long) ${text}`)));
    // Asking for the address must not repeat a side effect.
    const start = /\+\+|--|\w\(/.test(target) ? Number.NaN : await numberOf(`&(${target})`);
    if (!session.device?.memory.allocationAt(start)) return;
    const written = [{ start, end: start + (await numberOf(`sizeof (${target})`)) }];
    recorded.history.recording.change({ kind: 'debugger', written }, () => {});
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

  start(): void {
    const { inferior, settings } = this.session;
    if (this.recording) throw errors.alreadyRecording();
    if (settings.nonStop) throw errors.nonStop();
    if (inferior.client) this.begin(inferior, inferior.client);
    this.recording = true;
  }

  stop(): void {
    if (!this.recording) throw errors.noRecording();
    if (this.trip) throw sessionErrors.programRunning();
    if (this.recorded?.history.past && this.recorded.inferior.client) throw errors.stopsInPast();
    this.recording = false;
    this.discard();
  }

  setBudget(bytes: number): void {
    const history = this.recorded?.history;
    if (history?.past && bytes < history.log.bytes) throw errors.stopsInPast();
    if (history) history.log.budget = bytes;
    history?.log.trim();
  }

  /** Of another inferior that is being recorded, it takes no notice. */
  deviceConnected(inferior: Inferior, client: Client): void {
    if (!this.recording || (this.recorded?.inferior.client && this.recorded.inferior !== inferior)) return;
    try {
      this.discard();
      if (this.session.settings.nonStop) throw errors.nonStop();
      this.begin(inferior, client);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.session.warn(error.message);
    }
  }

  /** The recording outlives its device. */
  deviceGoing(inferior: Inferior): void {
    if (this.recorded?.inferior !== inferior) return;
    this.trip?.search.cancel();
    this.leave();
  }

  /** With an inferior, only if the recording is that one's. */
  discard(inferior?: Inferior): void {
    const { recorded } = this;
    if (!recorded || recorded.inferior !== (inferior ?? recorded.inferior)) return;
    this.deviceGoing(recorded.inferior);
    if (!recorded.inferior.client) recorded.inferior.within(() => this.session.deviceGone());
    if (!recorded.inferior.live) this.session.threads.clear(recorded.inferior);
    recorded.history.stop();
    this.recorded = undefined;
    this.bookmarks = new Bookmarks(this.session);
  }

  /** Returns whether a trip was under way. */
  cancel(): boolean {
    this.trip?.search.cancel();
    return this.trip !== undefined;
  }

  addBookmark(name?: string): Bookmark {
    return this.bookmarks.add(this.require().history.now(), name);
  }

  /** For a move backwards, or one that begins in the past. */
  async planMove(move: Move): Promise<Journey> {
    const { session } = this;
    this.require();
    const thread = session.focus?.thread;
    if (move.kind === 'signal') throw move.reverse ? errors.forwardOnly(move.kind) : errors.signalInPast();
    if (move.kind === 'continue' && move.all) throw sessionErrors.allStopContinue();
    if (move.reverse && 'location' in move) throw errors.forwardOnly(move.kind);
    const isWhole = move.kind === 'continue' || thread?.kind !== 'wave';
    const { schedulerLocking } = session.settings;
    const locks = thread?.kind === 'wave' && (isWhole ? schedulerLocking === 'on' : schedulerLocking !== 'off');
    const go = move.reverse ? planBack(session, thread, move) : await this.planAhead(thread, move);
    return this.journey(locks ? thread : undefined, async (trip) => {
      await session.watchpoints.syncHost();
      if (move.reverse) await session.watchpoints.keepToMemory();
      return go(trip);
    });
  }

  async planGoto(destination: Destination): Promise<Journey> {
    const { threads } = this.session;
    const { history } = this.require();
    const { log } = history;
    const reason = { kind: 'moment' } as const;
    history.now();
    if (destination.kind === 'origin') {
      const subject = await subjectOf(this.session, destination.expression);
      return this.journey(undefined, (trip) => findOrigin(this.session, trip, subject));
    }
    if (destination.kind === 'end') {
      return this.journey(undefined, async () => {
        this.leave();
        if (!this.session.inferior.live) threads.clear(this.session.inferior);
        return { thread: this.presentThread(), reason: { kind: 'moment' } };
      });
    }
    if (destination.kind === 'bookmark') {
      const { tick, waveId, lane, hiddenFrames } = this.bookmarks.get(destination.name);
      if (tick < log.start) throw errors.bookmarkDropped(destination.name);
      return this.journey(undefined, async (trip) => {
        trip.search.moveTo(tick);
        const thread = threads.residentWaves().find(({ wave }) => wave.id === waveId);
        if (thread) Object.assign(thread, { lane, hiddenFrames, showsWave: false });
        return { thread: thread ?? threads.hostFocus?.thread, reason };
      });
    }
    const id = destination.kind === 'dispatch' ? destination.id : undefined;
    const started = log.findLast(({ change }) => change?.kind === 'start' && change.dispatchId === id);
    if (id !== undefined && !started) throw errors.noDispatch(id);
    return this.journey(undefined, async (trip) => {
      let span = trip.firstOfProgram(started?.start ?? log.start);
      for (; span; span = trip.firstOfProgram(span.end)) {
        trip.search.moveTo(span.start);
        if (history.replica.viewOf(span.record).dispatch.id === id || id === undefined) break;
      }
      if (!span) throw errors.noWaveRecorded();
      return trip.stopIn(span, span.start, reason);
    });
  }

  private require(): Recorded {
    const { recorded, session } = this;
    if (!this.recording) throw errors.notRecording();
    if (session.control.running) throw sessionErrors.programRunning();
    if (session.settings.nonStop) throw errors.nonStop();
    if (!recorded) throw errors.nothingYet();
    if (recorded.inferior !== session.inferior) throw errors.otherInferior(recorded.inferior.number);
    return recorded;
  }

  private begin(inferior: Inferior, client: Client): void {
    const { device } = client;
    if (inferior.launch?.checking) throw errors.instrumented();
    if (!History.canRecord(device)) throw errors.cannotRecord();
    const history = new History(device, this.session.settings.recordBudget, client.pid);
    const code = new Map<LoadedCode, Allocation | undefined>();
    const codeLoaded = (each: LoadedCode): void => {
      code.set(each, device.memory.allocationAt(each.range.start));
      history.recording.noteCode(each.range, each.isInternal);
    };
    client.loadedCode.forEach(codeLoaded);
    client.observe({ codeLoaded });
    history.timeline.on('codeChanged', () => this.showCode());
    this.recorded = { inferior, history, accounts: new Accounts(client), code };
  }

  /** A host thread moves once the device has caught up with it. */
  private async planAhead(
    thread: ListedThread | undefined,
    move: Move,
  ): Promise<(trip: Trip) => Promise<TripStop | Handover>> {
    const { session } = this;
    const wave = thread?.kind === 'wave' && thread.state === 'stopped' ? thread : undefined;
    if (move.kind !== 'continue' && thread?.state !== 'stopped') throw sessionErrors.threadExited();
    const motion = wave && (await motionOf(session, wave, move));
    if (wave && motion) return (trip) => trip.stepAhead(wave, move, motion, () => this.arrive(trip, wave));
    return async (trip) => {
      const stop = (await trip.continueAhead(wave)) ?? (await this.arrive(trip));
      return stop ?? { thread: thread?.state === 'exited' ? undefined : thread, move };
    };
  }

  /** What stopped the program at the present lies on the way, and so stops it again. */
  private async arrive(trip: Trip, stepped?: WaveEntry): Promise<TripStop | undefined> {
    if (!this.session.inferior.client) return lastOf(trip);
    if (!this.inPast) return undefined;
    const { thread, reason } = this.presentStop ?? {};
    this.leave();
    await this.session.watchpoints.resample();
    if (!thread || !reason || thread.state === 'exited') return undefined;
    if (thread.kind === 'wave' && thread.fault) return { thread, reason };
    if (thread.kind === 'wave') return trip.breakpointAt(thread.wave, stepped);
    const { all } = this.session.breakpoints;
    const holds =
      reason.kind === 'host' && reason.hits.some(({ breakpoint }) => breakpoint.enabled && all.includes(breakpoint));
    return holds || (reason.kind === 'host' && reason.cause === 'signal-received') ? { thread, reason } : undefined;
  }

  private presentThread(): ListedThread | undefined {
    const { thread, lane, hiddenFrames } = this.presentStop ?? {};
    if (thread?.kind === 'wave') Object.assign(thread, { lane, hiddenFrames });
    return thread && thread.state !== 'exited' ? thread : this.session.threads.hostFocus?.thread;
  }

  private journey(locked: WaveEntry | undefined, go: (trip: Trip) => Promise<TripStop | Handover>): Journey {
    const { session } = this;
    const recorded = this.require();
    const { history } = recorded;
    return async () => {
      const { focus } = session;
      const { client } = recorded.inferior;
      const wasInPast = history.past !== undefined;
      if (!wasInPast) this.enter(history);
      const trip = new Trip(session, history, recorded.accounts, locked?.wave);
      const from = trip.search.tick;
      let end: TripStop | Handover;
      this.trip = trip;
      try {
        await (wasInPast || session.watchpoints.resample());
        end = await go(trip);
      } catch (error) {
        end = this.cutShort(trip, error as Error, from, focus?.thread);
      }
      this.trip = undefined;
      if (this.recorded !== recorded || recorded.inferior.client !== client) return undefined;
      if ('reason' in end) this.ownReasons.add(end.reason);
      if (history.past && history.timeline.tick === history.log.end && (session.inferior.client || !end.thread))
        this.leave();
      session.breakpoints.install();
      for (const each of session.threads.residentWaves()) if (each !== end.thread) each.hiddenFrames = 0;
      await session.watchpoints.resample().catch((error) => session.warn(error.message));
      return end;
    };
  }

  private cutShort(trip: Trip, error: Error, from: number, thread: ListedThread | undefined): TripStop {
    const isCancelled = error instanceof Cancelled;
    const reason = isCancelled ? ({ kind: 'signal', signal: 'SIGINT' } as const) : ({ kind: 'moment' } as const);
    if (!isCancelled) this.session.warn(error instanceof UserError ? error.message : `Internal error: ${error.stack}`);
    if (!trip.history.past) return { thread, reason };
    try {
      const tick = isCancelled ? (trip.fallback ?? trip.search.tick) : from;
      trip.search.moveTo(tick);
      const span = tick === from ? undefined : trip.firstOfProgram(tick);
      return span ? trip.stopIn(span, span.start, reason) : { thread, reason };
    } catch {
      this.leave();
      return { thread: this.presentThread(), reason };
    }
  }

  private enter(history: History): void {
    const { session } = this;
    const { lastStop } = session;
    const wave = lastStop?.thread?.kind === 'wave' ? lastStop.thread : undefined;
    if (!lastStop || !this.ownReasons.has(lastStop.reason)) {
      this.presentStop = lastStop && { ...lastStop, lane: wave?.lane, hiddenFrames: wave?.hiddenFrames };
    }
    this.shownCode = new Set(session.inferior.client?.loadedCode);
    history.enter();
    this.showCode();
    session.breakpoints.install();
  }

  private leave(): void {
    if (!this.recorded?.history.past) return;
    this.recorded.history.leave();
    this.recorded.inferior.within(() => {
      this.showCode();
      this.session.watchpoints.followExpressions();
    });
    this.session.breakpoints.install();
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
    if (gone.length + come.length > 0) this.session.breakpoints.resolveOnDevice();
  }
}
