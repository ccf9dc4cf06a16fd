/**
 * One pass through the recording, in either direction. Breakpoints and watchpoints are judged as they are in the
 * present.
 */

import type { Wave } from '../../gpu/contract.js';
import { INTERNAL_IDS } from '../../gpu/contract.js';
import type { Span } from '../../history/epoch-log.js';
import type { History } from '../../history/history.js';
import { Search, type SearchMatch, type SearchQuery } from '../../history/search.js';
import type { BreakpointSites } from '../breakpoints/sites.js';
import type { Watchpoints } from '../breakpoints/watchpoints.js';
import type { PlanMaker, Resume } from '../control/resume.js';
import { countOf } from '../control/resume.js';
import { hasEnded, type RangeStep, type ThreadPlan } from '../control/thread-plans.js';
import type { StepEnd, StopReason } from '../events.js';
import type { SessionState } from '../state.js';
import type { Focus, Thread, WaveThread } from '../threads.js';
import type { HostWrites } from './host-writes.js';
import type { HistoryEdge } from './model.js';
import { type Goal, ReverseTrace } from './reverse-steps.js';

/** Every instruction that calls is this long. */
const CALL_BYTES = 4;

export interface ReplayStop {
  readonly thread?: Thread;
  readonly reason: StopReason;
  readonly frame?: number;
}

/** What is left of a resume that has come to the present. */
export interface Continuation {
  readonly thread?: Thread;
  readonly resume: Resume;
  readonly plan?: PlanMaker;
}

interface Needs extends Pick<SessionState, 'events' | 'threads'> {
  readonly sites: BreakpointSites;
  readonly watchpoints: Watchpoints;
}

export type GoalFinder = (trace: ReverseTrace) => Promise<Goal | undefined>;

function isProgramWave(waveId: number): boolean {
  return waveId <= INTERNAL_IDS;
}

function* continued(step: RangeStep, rest: ThreadPlan): ThreadPlan {
  yield step;
  return yield* rest;
}

export class Replay {
  readonly search: Search;
  /** Addresses at which waves have to be looked at, besides those of breakpoints. */
  goals: readonly number[] = [];
  /** Where it is to stay if it is cut short, if that is not as far as the search has come. */
  fallback: number | undefined;

  /** `locked` is the only wave whose breakpoints count. */
  constructor(
    private readonly needs: Needs,
    /** Where the user was when the replay began. */
    readonly focus: Focus,
    readonly history: History,
    readonly hostWrites: HostWrites,
    private readonly locked?: Wave,
  ) {
    this.search = new Search(history.timeline);
  }

  async continueBack(): Promise<ReplayStop> {
    const from = this.search.tick;
    const stop = await this.goBack(0);
    if (stop) return stop;
    // Before the first kernel there is nothing to look at.
    const first = this.firstOfProgram(this.history.log.start);
    if (first && first.start <= from) return this.stopIn(first, first.start, this.edge());
    this.search.moveTo(from);
    return { thread: this.focus.thread, reason: this.edge() };
  }

  async stepBack(
    thread: WaveThread,
    lane: number | undefined,
    count: number,
    finder: () => GoalFinder,
  ): Promise<ReplayStop> {
    const { search } = this;
    for (let left = count; ; ) {
      const from = search.tick;
      const trace = new ReverseTrace(this.history, search, thread.wave, lane);
      this.fallback = from;
      const goal = await finder()(trace);
      const edge: StopReason = !goal && trace.reachedBirth ? { kind: 'history-edge', edge: 'wave' } : this.edge();
      const tick = goal?.tick ?? (trace.reachedBirth ? undefined : trace.earliest?.tick) ?? from;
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
  async continueAhead(thread?: WaveThread): Promise<ReplayStop | undefined> {
    const passes = thread && this.nextTickOf(thread.wave);
    const query = this.query();
    const { arrives } = query;
    query.arrives = (wave, tick) => tick !== passes && arrives(wave, tick);
    for (let match = await this.search.next(query); match; match = await this.search.next(query)) {
      const stop = await this.judge(match);
      if (stop) return stop;
    }
    return undefined;
  }

  /** `atPresent` tells why the replay is to stop once it is there, if it is. */
  async stepAhead(
    thread: WaveThread,
    resume: Resume,
    makePlan: PlanMaker,
    atPresent: () => Promise<ReplayStop | undefined>,
  ): Promise<ReplayStop | Continuation> {
    for (let left = countOf(resume); ; ) {
      const plan = makePlan();
      let next = plan.next();
      for (; !next.done; next = plan.next()) {
        const step = next.value;
        const hasMoved = this.nextTickOf(thread.wave) !== undefined;
        const beganAtDepth = hasMoved ? thread.wave.depth : undefined;
        const outcome = await this.runStep(thread, step, atPresent);
        if (outcome === 'ended') continue;
        if (outcome) return outcome;
        const first = [continued({ ...step, beganAtDepth }, plan)];
        return {
          thread,
          resume: 'count' in resume ? { ...resume, count: left } : resume,
          plan: () => first.pop() ?? makePlan(),
        };
      }
      if (--left <= 0) return { thread, reason: next.value };
      this.passed(thread, next.value);
    }
  }

  /** A change shows at the wave's next instruction, so one by its last recorded instruction is found at the present. */
  async lastRegisterChange(stepped?: WaveThread): Promise<ReplayStop | undefined> {
    const { watchpoints, threads } = this.needs;
    const { tracedWaves } = watchpoints;
    for (const { wave } of threads.numberedWaves(this.focus.inferior)) {
      const stop =
        tracedWaves.includes(wave.id) && (await this.judge({ kind: 'arrival', tick: this.search.tick, wave }, stepped));
      if (stop) return stop;
    }
    return undefined;
  }

  threadOf(wave: Wave): WaveThread {
    return this.needs.threads.threadOf(this.focus.inferior, wave);
  }

  firstOfProgram(tick: number): Span | undefined {
    return this.history.log.firstSpan(tick, isProgramWave);
  }

  lastOfProgram(tick: number): Span | undefined {
    return this.history.log.lastSpan(tick, isProgramWave);
  }

  /** Goes to a tick of a turn, and gives the focus to its wave. */
  stopIn({ record }: Span, tick: number, reason: StopReason): ReplayStop & { readonly thread: WaveThread } {
    this.search.moveTo(tick);
    const thread = this.threadOf(this.history.replica.viewOf(record));
    thread.hiddenFrames = 0;
    thread.chooseLane();
    return { thread, reason };
  }

  async breakpointAt(wave: Wave, stepped?: WaveThread): Promise<ReplayStop | undefined> {
    const { sites } = this.needs;
    const found = (this.locked ?? wave).id === wave.id ? sites.waveArrived(this.focus.inferior, wave) : undefined;
    if (!found) return undefined;
    const thread = this.threadOf(wave);
    await sites.print(thread, found.prints);
    if (found.hits.length === 0) return undefined;
    thread.chooseLane(found.lanes, { isStepping: thread === stepped, atBreakpoint: true });
    thread.hiddenFrames = found.hiddenFrames;
    return { thread, reason: { kind: 'breakpoint', hits: found.hits, lanes: found.lanes } };
  }

  private edge(): StopReason {
    const edge: HistoryEdge = this.history.log.start > 0 ? 'budget' : 'start';
    return { kind: 'history-edge', edge };
  }

  private passed(thread: WaveThread, end: StepEnd): void {
    this.needs.events.emit('notice', { kind: 'passed', thread, end });
  }

  private nextTickOf({ id }: Wave): number | undefined {
    return this.history.log.firstSpan(this.search.tick, (waveId) => waveId === id)?.start;
  }

  private setGoals(goals: readonly number[]): void {
    if (goals.length === 0 && this.goals.length === 0) return;
    this.goals = goals;
    this.needs.sites.install();
  }

  /** Undefined if nothing has stopped it by `limit`. Backwards, a watched frame ends at the call that opened it. */
  private async goBack(limit: number, stepped?: WaveThread): Promise<ReplayStop | undefined> {
    this.setGoals(this.needs.watchpoints.frameEnds.map((address) => address - CALL_BYTES));
    for await (const match of this.search.previous(this.query(), limit)) {
      this.search.moveTo(match.tick);
      const stop = await this.judge(match, stepped);
      if (stop) return stop;
    }
    return undefined;
  }

  /** Undefined if it has come to the present with the range step still under way. */
  private async runStep(
    thread: WaveThread,
    step: RangeStep,
    atPresent: () => Promise<ReplayStop | undefined>,
  ): Promise<ReplayStop | 'ended' | undefined> {
    const { wave } = thread;
    const { depth } = wave;
    const passes = this.nextTickOf(wave);
    const isOver = (): boolean => hasEnded(step, wave, depth);
    thread.hiddenFrames = 0;
    if (passes === undefined && !this.history.past) return undefined;
    this.setGoals(step.goal?.addresses ?? []);
    const plain = this.query();
    const query: SearchQuery = {
      ...plain,
      follows: { waveId: wave.id, maxDepth: step.maxDepth },
      arrives: (each, tick) => tick !== passes && ((each.id === wave.id && isOver()) || plain.arrives(each, tick)),
    };
    for (let match = await this.search.next(query); match; match = await this.search.next(query)) {
      if (match.kind === 'exit') return { thread, reason: { kind: 'wave-exited' } };
      const stop = await this.judge(match, thread);
      if (stop) return stop;
      if (match.kind === 'arrival' && match.wave.id === wave.id && isOver()) return 'ended';
    }
    return (await atPresent()) ?? (passes !== undefined && isOver() ? 'ended' : undefined);
  }

  private query(): SearchQuery {
    const { sites, watchpoints } = this.needs;
    const { inferior } = this.focus;
    const { code } = inferior;
    const { history } = this;
    const traces = watchpoints.tracedWaves;
    const reaches = (kernel: number, address: number): boolean => {
      const holder = code.loaded.functionAt(address);
      return holder?.isKernel ? holder === code.loaded.functionAt(kernel) : !code.isInternal(kernel);
    };
    return {
      traces,
      breaksIn: (kernel) => [...history.breakpoints].some((address) => reaches(kernel, address)),
      onlyWave: traces.some((id) => id !== this.locked?.id) ? undefined : this.locked?.id,
      watches: () => history.watches,
      arrives: (wave) => watchpoints.mayHaveChanged(wave) || sites.concerns(inferior, wave),
    };
  }

  private async judge(match: SearchMatch, stepped?: WaveThread): Promise<ReplayStop | undefined> {
    const { history } = this;
    const { watchpoints, threads } = this.needs;
    if (match.kind === 'exit') return undefined;
    if (match.kind === 'change') {
      const { change } = match;
      if (change && 'allocation' in change) return void (await watchpoints.resample());
      const reports = await watchpoints.examineCopy(change?.kind === 'copy' ? change : undefined);
      if (reports.length === 0) return undefined;
      const write = this.hostWrites.ofChange(change);
      return {
        thread: threads.hostFocusIn(this.focus.inferior)?.thread,
        reason: { kind: 'watch', reports, byCopy: false, write },
      };
    }
    const hits = match.kind === 'access' ? match.hits : [];
    const trigger = watchpoints.concerns(match.wave, hits)
      ? await watchpoints.waveStopped(match.wave, hits)
      : undefined;
    if (trigger?.thread) {
      trigger.thread.hiddenFrames = 0;
      trigger.thread.chooseLane(trigger.lanes, { isStepping: trigger.thread === stepped });
      trigger.thread.showsWave ||= trigger.showsWave;
      return { thread: trigger.thread, reason: trigger.reason };
    }
    if (trigger?.reason.kind === 'watch') {
      const write = this.hostWrites.ofRuntimeWave(match.wave);
      return {
        thread: threads.hostFocusIn(this.focus.inferior)?.thread,
        reason: { ...trigger.reason, byCopy: false, write },
      };
    }
    return match.kind === 'arrival' && history.past ? this.breakpointAt(match.wave, stepped) : undefined;
  }
}
