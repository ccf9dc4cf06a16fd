/** One move through the past, in either direction. Breakpoints and watchpoints are judged as they are in the present. */

import type { Wave } from '../../gpu/contract.js';
import { INTERNAL_IDS } from '../../gpu/contract.js';
import type { Span } from '../../history/epoch-log.js';
import type { History } from '../../history/history.js';
import { Search, type SearchMatch, type SearchQuery } from '../../history/search.js';
import type { Move } from '../control/moves.js';
import { ANY_DEPTH, hasEnded, type Leg, type Motion } from '../control/stepping.js';
import type { StepEnd, StopReason } from '../events.js';
import type { Session } from '../session.js';
import { chooseLane, type ListedThread, type WaveEntry } from '../thread-list.js';
import type { Accounts } from './accounts.js';
import type { HistoryEdge } from './model.js';
import { type Goal, Trail } from './steps-back.js';

/** Every instruction that calls is this long. */
const CALL_BYTES = 4;

export interface TripStop {
  readonly thread?: ListedThread;
  readonly reason: StopReason;
  readonly frameLevel?: number;
}

/** What is left of a move that has come to the present. */
export interface Handover {
  readonly thread?: ListedThread;
  readonly move: Move;
  readonly motion?: () => Motion;
}

export type GoalFinder = (trail: Trail) => Promise<Goal | undefined>;

function isProgramWave(waveId: number): boolean {
  return waveId <= INTERNAL_IDS;
}

function* continued(leg: Leg, rest: Motion): Motion {
  yield leg;
  return yield* rest;
}

export class Trip {
  readonly search: Search;
  /** Addresses at which waves have to be looked at, besides those of breakpoints. */
  goals: readonly number[] = [];
  /** Where it is to stay if it is cut short, if that is not as far as the search has come. */
  fallback: number | undefined;

  /** `locked` is the only wave whose breakpoints count. */
  constructor(
    private readonly session: Session,
    readonly history: History,
    readonly accounts: Accounts,
    private readonly locked?: Wave,
  ) {
    this.search = new Search(history.timeline);
  }

  async continueBack(): Promise<TripStop> {
    const from = this.search.tick;
    const stop = await this.goBack(0);
    if (stop) return stop;
    // Before the first kernel there is nothing to look at.
    const first = this.firstOfProgram(this.history.log.start);
    if (first && first.start <= from) return this.stopIn(first, first.start, this.edge());
    this.search.moveTo(from);
    return { thread: this.session.focus?.thread, reason: this.edge() };
  }

  async stepBack(
    thread: WaveEntry,
    lane: number | undefined,
    count: number,
    finder: () => GoalFinder,
  ): Promise<TripStop> {
    const { search } = this;
    for (let left = count; ; ) {
      const from = search.tick;
      const trail = new Trail(this.history, search, thread.wave, lane);
      this.fallback = from;
      const goal = await finder()(trail);
      const edge: StopReason = !goal && trail.reachedBirth ? { kind: 'history-edge', edge: 'wave' } : this.edge();
      const tick = goal?.tick ?? (trail.reachedBirth ? undefined : trail.earliest?.tick) ?? from;
      search.tick = from;
      this.fallback = undefined;
      if (tick < from) thread.hiddenFrames = 0;
      const stop = await this.goBack(tick, thread);
      if (stop) return stop;
      search.moveTo(tick);
      if (!goal) return { thread, reason: edge };
      thread.hiddenFrames = goal.hiddenFrames ?? 0;
      if (--left <= 0) return { thread, reason: goal.end };
      this.passed(thread, goal.end);
    }
  }

  /** Undefined once it has come to the present. `thread` does not stop for the breakpoint that it is at. */
  async continueAhead(thread?: WaveEntry): Promise<TripStop | undefined> {
    const passes = thread && this.nextTickOf(thread.wave);
    const quest = this.quest();
    const { arrives } = quest;
    quest.arrives = (wave, tick) => tick !== passes && arrives(wave, tick);
    for (let met = await this.search.next(quest); met; met = await this.search.next(quest)) {
      const stop = await this.judge(met);
      if (stop) return stop;
    }
    return undefined;
  }

  /** `atPresent` tells why the trip is to stop once it is there, if it is. */
  async stepAhead(
    thread: WaveEntry,
    move: Move,
    begin: () => Motion,
    atPresent: () => Promise<TripStop | undefined>,
  ): Promise<TripStop | Handover> {
    const count = 'count' in move ? move.count : 1;
    for (let left = count; ; ) {
      const motion = begin();
      let next = motion.next();
      for (; !next.done; next = motion.next()) {
        const leg = next.value;
        const hasMoved = this.nextTickOf(thread.wave) !== undefined;
        const beganAtDepth = hasMoved ? thread.wave.depth : undefined;
        const outcome = await this.travel(thread, leg, atPresent);
        if (outcome === 'ended') continue;
        if (outcome) return outcome;
        const first = [continued({ ...leg, beganAtDepth }, motion)];
        return {
          thread,
          move: 'count' in move ? { ...move, count: left } : move,
          motion: () => first.pop() ?? begin(),
        };
      }
      if (--left <= 0) return { thread, reason: next.value };
      this.passed(thread, next.value);
    }
  }

  firstOfProgram(tick: number): Span | undefined {
    return this.history.log.firstSpan(tick, isProgramWave);
  }

  lastOfProgram(tick: number): Span | undefined {
    return this.history.log.lastSpan(tick, isProgramWave);
  }

  /** Goes to a tick of a turn, and gives the focus to its wave. */
  stopIn({ record }: Span, tick: number, reason: StopReason): TripStop & { readonly thread: WaveEntry } {
    this.search.moveTo(tick);
    const thread = this.session.threads.entryOf(this.history.replica.viewOf(record));
    thread.hiddenFrames = 0;
    chooseLane(thread);
    return { thread, reason };
  }

  async breakpointAt(wave: Wave, stepped?: WaveEntry): Promise<TripStop | undefined> {
    const { breakpoints, threads } = this.session;
    const found = (this.locked ?? wave).id === wave.id ? breakpoints.waveArrived(wave) : undefined;
    if (!found) return undefined;
    const thread = threads.entryOf(wave);
    await breakpoints.print(thread, found.prints);
    if (found.hits.length === 0) return undefined;
    chooseLane(thread, found.lanes, { isStepping: thread === stepped, atBreakpoint: true });
    thread.hiddenFrames = found.hiddenFrames;
    return { thread, reason: { kind: 'breakpoint', hits: found.hits, lanes: found.lanes } };
  }

  private edge(): StopReason {
    const edge: HistoryEdge = this.history.log.start > 0 ? 'budget' : 'start';
    return { kind: 'history-edge', edge };
  }

  private passed(thread: WaveEntry, end: StepEnd): void {
    this.session.emit({ kind: 'passed', thread, frame: this.session.framesOf(thread)[0], end });
  }

  private nextTickOf({ id }: Wave): number | undefined {
    return this.history.log.firstSpan(this.search.tick, (waveId) => waveId === id)?.start;
  }

  private setGoals(goals: readonly number[]): void {
    if (goals.length === 0 && this.goals.length === 0) return;
    this.goals = goals;
    this.session.breakpoints.install();
  }

  /** Undefined if nothing has stopped it by `limit`. Backwards, a watched frame ends at the call that opened it. */
  private async goBack(limit: number, stepped?: WaveEntry): Promise<TripStop | undefined> {
    this.setGoals(this.session.watchpoints.frameEnds.map((address) => address - CALL_BYTES));
    for await (const met of this.search.previous(this.quest(), limit)) {
      this.search.moveTo(met.tick);
      const stop = await this.judge(met, stepped);
      if (stop) return stop;
    }
    return undefined;
  }

  /** Undefined if it has come to the present with the leg still under way. */
  private async travel(
    thread: WaveEntry,
    leg: Leg,
    atPresent: () => Promise<TripStop | undefined>,
  ): Promise<TripStop | 'ended' | undefined> {
    const { wave } = thread;
    const { depth } = wave;
    const passes = this.nextTickOf(wave);
    const isOver = (): boolean => hasEnded(leg, wave, depth);
    thread.hiddenFrames = 0;
    if (passes === undefined && !this.history.past) return undefined;
    this.setGoals(leg.goal?.addresses ?? []);
    const plain = this.quest();
    const stepsAlways = plain.follows?.waveId === wave.id;
    const quest: SearchQuery = {
      ...plain,
      follows: { waveId: wave.id, maxDepth: stepsAlways ? ANY_DEPTH : leg.maxDepth },
      arrives: (each, tick) => tick !== passes && ((each.id === wave.id && isOver()) || plain.arrives(each, tick)),
    };
    for (let met = await this.search.next(quest); met; met = await this.search.next(quest)) {
      if (met.kind === 'exit') return { thread, reason: { kind: 'wave-exited' } };
      const stop = await this.judge(met, thread);
      if (stop) return stop;
      if (met.kind === 'arrival' && met.wave.id === wave.id && isOver()) return 'ended';
    }
    return (await atPresent()) ?? (passes !== undefined && isOver() ? 'ended' : undefined);
  }

  private quest(): SearchQuery {
    const { breakpoints, watchpoints, threads, code } = this.session;
    const { history } = this;
    const watched = threads.numberedWaves.find(({ wave }) => watchpoints.watchesRegistersOf(wave))?.wave;
    const reaches = (kernel: number, address: number): boolean => {
      const holder = code.loaded.functionAt(address);
      return holder?.isKernel ? holder === code.loaded.functionAt(kernel) : !code.isInternal(kernel);
    };
    return {
      follows: watched && { waveId: watched.id, maxDepth: ANY_DEPTH },
      breaksIn: (kernel) => [...history.breakpoints].some((address) => reaches(kernel, address)),
      onlyWave: watched && watched.id !== this.locked?.id ? undefined : this.locked?.id,
      watches: () => history.watches,
      arrives: (wave) => watchpoints.concerns(wave, []) || breakpoints.concerns(wave),
    };
  }

  private async judge(met: SearchMatch, stepped?: WaveEntry): Promise<TripStop | undefined> {
    const { session, history } = this;
    const { watchpoints, threads } = session;
    if (met.kind === 'exit') return undefined;
    if (met.kind === 'change') {
      const { change } = met;
      if (change && 'allocation' in change) return void (await watchpoints.resample());
      const reports = await watchpoints.examineCopy(change?.kind === 'copy' ? change : undefined);
      if (reports.length === 0) return undefined;
      const account = this.accounts.ofChange(change);
      return { thread: threads.hostFocus?.thread, reason: { kind: 'watch', reports, byCopy: false, account } };
    }
    const hits = met.kind === 'access' ? met.hits : [];
    const trigger = watchpoints.concerns(met.wave, hits) ? await watchpoints.waveStopped(met.wave, hits) : undefined;
    if (trigger?.thread) {
      trigger.thread.hiddenFrames = 0;
      chooseLane(trigger.thread, trigger.lanes, { isStepping: trigger.thread === stepped });
      return { thread: trigger.thread, reason: trigger.reason };
    }
    if (trigger?.reason.kind === 'watch') {
      const account = this.accounts.ofRuntimeWave(met.wave);
      return { thread: threads.hostFocus?.thread, reason: { ...trigger.reason, byCopy: false, account } };
    }
    return met.kind === 'arrival' && history.past ? this.breakpointAt(met.wave, stepped) : undefined;
  }
}
