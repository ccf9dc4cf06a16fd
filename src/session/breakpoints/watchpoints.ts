/**
 * Watchpoints on what the device can reach. Three things touch such memory: waves, which the device reports; copies,
 * which the runtime reports; and host threads, which gdb reports. After each, the expression is read again.
 */

import { isDeepStrictEqual } from 'node:util';
import { overlaps } from '../../common/ranges.js';
import { attempt, UserError } from '../../common/user-error.js';
import type { StepPlan, Watch, WatchHit, Wave } from '../../gpu/contract.js';
import type { Copy } from '../../runtime/contract.js';
import { activeLanes, laneBit } from '../../source/lanes.js';
import type { Context, Contexts } from '../context.js';
import { errors } from '../errors.js';
import type { StopReason, WatchReport } from '../events.js';
import type { WatchSample } from '../expressions/model.js';
import type { HostBreakpoints } from '../host/breakpoints.js';
import type { HostSlot } from '../host/slot.js';
import { WatchRegisters } from '../host/watch-registers.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { WaveThread } from '../threads.js';
import { type Breakpoint, type BreakpointOptions, commonFields, WATCH_COMMANDS, type Watchpoint } from './model.js';
import type { BreakpointSites } from './sites.js';
import { tritonTarget } from './statement-targets.js';
import { WatchConditions } from './watch-conditions.js';
import { deviceTarget, hasLapsed, sharedTarget, successorOf, type WatchTarget } from './watch-targets.js';

export interface WatchRequest extends BreakpointOptions, Pick<Watchpoint, 'access' | 'expression'> {
  readonly byLocation: boolean;
}

interface Binding {
  target: WatchTarget;
  sample: WatchSample;
  warned?: boolean;
  /** Set aside by `keepToMemory`. */
  expression?: WatchTarget;
}

export interface Trigger {
  /** Undefined if one of the runtime's own kernels did it. */
  readonly thread?: WaveThread;
  readonly lanes?: bigint;
  /** A register has changed, which is the wave's doing, so the stop shows the wave's place as `stepi` does. */
  readonly showsWave: boolean;
  readonly reason: StopReason;
}

export interface WatchNeeds extends Pick<SessionState, 'events' | 'threads' | 'list'> {
  readonly hosts: HostSlot;
  readonly contexts: Contexts;
  readonly sites: BreakpointSites;
  /** A watchpoint comes and goes as any breakpoint does. */
  readonly table: {
    readonly host: HostBreakpoints;
    add(breakpoint: Breakpoint): void;
    remove(breakpoint: Breakpoint): Promise<void>;
  };
}

/** The watchpoints of one inferior. */
export class Watchpoints {
  readonly conditions: WatchConditions;
  private readonly bound = new Map<Watchpoint, Binding>();
  /** Those on device variables, which are bound anew whenever their code is loaded. */
  private readonly lasting = new Set<Watchpoint>();
  /** gdb's own watchpoints, in case a pointer in one comes to point at device memory. */
  private readonly onHost = new WeakMap<Breakpoint, WatchRequest>();
  private readonly mirrors: WatchRegisters;

  constructor(
    private readonly needs: WatchNeeds,
    private readonly inferior: Inferior,
  ) {
    this.conditions = new WatchConditions(needs, inferior);
    this.mirrors = new WatchRegisters(needs.hosts, needs.list, inferior);
  }

  /** The addresses at which a watched frame has returned. */
  get frameEnds(): number[] {
    return [...this.bound.values()].flatMap(({ target }) => target.returnAddress ?? []);
  }

  /** The addresses between the statements of a Triton kernel whose variables are watched. */
  get statementStops(): number[] {
    return [...this.bound.values()].flatMap(({ target }) => target.stops ?? []);
  }

  async create(context: Context, request: WatchRequest): Promise<Breakpoint> {
    const { list, table } = this.needs;
    const { evaluator } = context;
    const { expression, byLocation } = request;
    const onDevice = context.focusedWave() || !context.host || (await evaluator.concernsDevice(expression));
    const forGdb = onDevice ? expression : await context.requireHost().withOperatorsNamed(expression);
    const frame = context.focusedFrame();
    const ownTarget = (): Promise<WatchTarget> =>
      frame?.triton
        ? tritonTarget(this.needs.threads, context, frame, expression)
        : deviceTarget(context, expression, byLocation);
    const target = onDevice ? await ownTarget() : await sharedTarget(context, forGdb, list.nextNumber);
    // To watch an mdspan's own members as well as its element, gdb would need more registers than there are.
    const byAddress = forGdb === expression ? request : { ...request, expression: forGdb, byLocation: true };
    if (!target) return this.createOnHost(context, byAddress);

    const isLoaded = !onDevice || this.inferior.code.loaded.codeObjects.length > 0;
    const sample = isLoaded ? await target.sample() : undefined;
    if (sample?.ownRanges.length === 0 && request.access !== 'write') throw errors.readWatchNeedsMemory();
    const watchpoint = this.describe(list.nextNumber, request, sample);
    if (onDevice && !byLocation && !frame?.triton && !target.frame && !target.lane) this.lasting.add(watchpoint);
    if (sample) this.bound.set(watchpoint, { target, sample });
    if (onDevice && sample) await this.conditions.noteSubject(context, watchpoint, expression, sample);
    await this.conditions.changed(context, watchpoint);
    table.add(watchpoint);
    await this.install();
    return watchpoint;
  }

  /** It has been enabled, disabled or deleted. */
  async changed(watchpoint: Watchpoint): Promise<void> {
    const binding = this.bound.get(watchpoint);
    if (!this.needs.list.all.includes(watchpoint)) {
      this.bound.delete(watchpoint);
      this.lasting.delete(watchpoint);
      await this.mirrors.remove(watchpoint);
    } else if (binding && watchpoint.enabled) {
      binding.sample = await binding.target.sample();
    }
    await this.install();
  }

  /** The user has changed memory or registers, which is no hit. */
  async resample(): Promise<void> {
    for (const binding of this.bound.values()) binding.sample = await binding.target.sample();
    await this.install();
  }

  /**
   * This is for going backwards. That would soon come to where the variables in `out[i]` had no values yet, so what is watched
   * from now on is the memory that the expression stands for.
   */
  async keepToMemory(): Promise<void> {
    for (const binding of this.bound.values()) {
      const { afterFrame } = binding.target;
      const sample = await afterFrame?.sample();
      if (!isDeepStrictEqual(sample?.ownRanges, binding.sample.ownRanges)) continue;
      Object.assign(binding, { expression: binding.target, target: afterFrame, sample });
    }
    await this.install();
  }

  /** Undoes `keepToMemory`, unless the frame has ended. */
  followExpressions(): void {
    for (const binding of this.bound.values()) {
      if (binding.expression && !hasLapsed(this.inferior, binding.expression)) binding.target = binding.expression;
      binding.expression = undefined;
    }
  }

  async bindPending(): Promise<void> {
    const context = this.lastContext();
    for (const watchpoint of this.lasting) {
      if (this.bound.has(watchpoint) || context.focus.thread?.kind === 'wave') continue;
      const target = await attempt(() => deviceTarget(context, watchpoint.expression, false));
      if (target) this.bound.set(watchpoint, { target, sample: await target.sample() });
    }
    await this.install();
  }

  deviceGone(): void {
    for (const watchpoint of [...this.bound.keys()]) {
      this.bound.delete(watchpoint);
      if (this.lasting.has(watchpoint)) void this.mirrors.remove(watchpoint);
      else void this.needs.table.remove(watchpoint);
    }
  }

  /** The ids of the waves whose registers are watched. */
  get tracedWaves(): number[] {
    return this.enabled().flatMap(([, { sample, target }]) => (sample.registers && target.lane?.wave.id) || []);
  }

  registersWatchedIn(wave: Wave): StepPlan['watches'] {
    const each = this.enabled().flatMap(([, { sample, target }]) =>
      sample.registers && target.lane?.wave.id === wave.id ? sample.registers : [],
    );
    if (each.length === 0) return undefined;
    return each.every((one) => one !== 'all') ? each.flatMap(({ names }) => names) : 'all';
  }

  /** Whether `waveStopped` could find anything now. A replay asks at every instruction of a traced wave. */
  mayHaveChanged(wave: Wave): boolean {
    for (const { sample, target } of this.bound.values()) {
      if (target.lane?.wave.id !== wave.id) continue;
      const { registers = 'all' } = sample;
      if (registers === 'all' || registers.differIn(wave) || wave.depth < (target.frame?.depth ?? 0)) return true;
    }
    return false;
  }

  /** Whether `waveStopped` has anything to look at. */
  concerns(wave: Wave, hits: readonly WatchHit[]): boolean {
    return hits.length > 0 || [...this.bound.values()].some(({ target }) => target.lane?.wave.id === wave.id);
  }

  async waveStopped(wave: Wave, hits: readonly WatchHit[]): Promise<Trigger | undefined> {
    const { threads, events } = this.needs;
    const ended = await this.retireFrames();
    const own = ended.filter(({ waveId }) => waveId === wave.id).map(({ watchpoint }) => watchpoint);
    for (const { watchpoint } of ended)
      if (!own.includes(watchpoint)) events.emit('notice', { kind: 'watch-ended', watchpoint });
    const byCopy = this.inferior.code.isInternal(wave.pc);
    const reports: WatchReport[] = [];
    let lanes: bigint | undefined;
    let showsWave = false;
    for (const [watchpoint, { sample, target }] of this.enabled()) {
      const touches = hits.filter((hit) => Math.abs(hit.id) === watchpoint.number);
      const stepped = (sample.registers || target.stops?.includes(wave.pc)) && target.lane?.wave.id === wave.id;
      if (touches.length === 0 && !stepped) continue;
      const report = await this.examine(
        watchpoint,
        touches.some((hit) => hit.id > 0),
      );
      const touching =
        touches.reduce((mask, hit) => mask | hit.lanes, 0n) || (target.lane && laneBit(target.lane.lane));
      const passing =
        report && (await this.passing(watchpoint, byCopy ? undefined : wave, touching || activeLanes(wave)));
      if (!report || !passing) continue;
      reports.push(report);
      lanes ??= passing;
      showsWave ||= touches.length === 0 && !(passing & activeLanes(wave));
    }
    await this.install();
    if (reports.length === 0 && own.length === 0) return undefined;
    const reason: StopReason =
      reports.length > 0 ? { kind: 'watch', reports, byCopy } : { kind: 'watch-ended', watchpoints: own };
    return { thread: byCopy ? undefined : threads.threadOf(this.inferior, wave), lanes, showsWave, reason };
  }

  /** With no copy, anything may have been written. */
  async examineCopy(copy?: Copy): Promise<WatchReport[]> {
    await this.dropLapsed();
    const reports: WatchReport[] = [];
    for (const [watchpoint, { sample }] of this.enabled()) {
      const touches = (rows: Copy['read'], ranges: WatchSample['ranges']): boolean =>
        ranges.some((range) => range.space === 'global' && rows.some((row) => overlaps(row, range)));
      const read = watchpoint.access !== 'write' && touches(copy?.read ?? [], sample.ownRanges);
      const written = watchpoint.access !== 'read' && touches(copy?.written ?? [], sample.ownRanges);
      if (copy && !read && !touches(copy.written, sample.ranges)) continue;
      const report = await this.examine(watchpoint, read || written);
      if (report && (await this.passing(watchpoint))) reports.push(report);
    }
    if (this.bound.size > 0) await this.install();
    return reports;
  }

  /** Undefined if the stop is not for one of ours. Otherwise it comes to the reason to stop, if there is one. */
  hostStopped(gdbNumbers: readonly number[]): Promise<StopReason | undefined> | undefined {
    const touched = gdbNumbers.flatMap((number) => this.mirrors.ownerOf(number) ?? []);
    return touched.length > 0 ? this.examineForHost(touched) : undefined;
  }

  /** Before anything resumes, this drops what has lost its frame, and takes over what has come to lie on the device. */
  async syncHost(): Promise<void> {
    const { list, table } = this.needs;
    const context = this.lastContext();
    await this.dropLapsed();
    for (const [index, breakpoint] of list.all.entries()) {
      const request = this.onHost.get(breakpoint);
      const target = request && (await sharedTarget(context, request.expression, breakpoint.number));
      if (!request || !target) continue;
      const sample = await target.sample();
      await table.host.remove(breakpoint);
      const watchpoint = {
        ...this.describe(breakpoint.number, request, sample),
        ...breakpoint,
        kind: 'watch',
      } as const;
      list.all[index] = watchpoint;
      await this.conditions.changed(context, watchpoint);
      this.bound.set(watchpoint, { target, sample });
    }
    if (this.bound.size > 0) await this.install();
  }

  /** An expression that has to be bound later is read where the user last looked in this inferior. */
  private lastContext(): Context {
    return this.needs.contexts.at(this.needs.threads.focusIn(this.inferior));
  }

  private describe(number: number, request: WatchRequest, sample?: WatchSample): Watchpoint {
    const expression = request.byLocation ? `-location ${request.expression}` : request.expression;
    const software = sample?.registers !== undefined || sample?.ranges.length === 0;
    return { kind: 'watch', ...commonFields(number, request), access: request.access, expression, software };
  }

  private async createOnHost(context: Context, request: WatchRequest): Promise<Breakpoint> {
    const { list, threads } = this.needs;
    const thread = request.thread === undefined ? undefined : threads.byNumber(request.thread);
    const words = [
      WATCH_COMMANDS[request.access],
      request.byLocation && '-location',
      request.expression,
      thread?.kind === 'host' && `thread ${thread.gdbId}`,
      request.condition && `if ${await context.requireHost().withOperatorsNamed(request.condition)}`,
    ];
    const number = list.nextNumber;
    await context.requireHost().console(words.filter(Boolean).join(' '));
    const breakpoint = list.get(number);
    if (!request.byLocation) this.onHost.set(breakpoint, request);
    return breakpoint;
  }

  private enabled(): [Watchpoint, Binding][] {
    return [...this.bound].filter(([watchpoint]) => watchpoint.enabled);
  }

  private async examineForHost(touched: readonly Watchpoint[]): Promise<StopReason | undefined> {
    await this.dropLapsed();
    const reports: WatchReport[] = [];
    for (const [each, binding] of this.enabled()) {
      const before = binding.sample.key;
      const report = await this.examine(each, touched.includes(each));
      // The CPU does not tell a load from a store.
      if (each.access === 'read' && binding.sample.key !== before) continue;
      if (report && (await this.passing(each))) reports.push(report);
    }
    await this.install();
    return reports.length > 0 ? { kind: 'watch', reports, byCopy: false } : undefined;
  }

  /**
   * Reads the value again. `touched` tells that it was accessed in the way that a read or access watchpoint asks for.
   */
  private async examine(watchpoint: Watchpoint, touched: boolean): Promise<WatchReport | undefined> {
    const binding = this.bound.get(watchpoint);
    if (!binding) return undefined;
    const before = binding.sample;
    binding.sample = await binding.target.sample();
    const changed = binding.sample.key !== before.key && watchpoint.access !== 'read';
    if (!changed && (watchpoint.access === 'write' || !touched)) return undefined;
    return { watchpoint, oldValue: changed ? before.text : undefined, value: binding.sample.text };
  }

  /** Applies the thread, the condition and the ignore count. Returns the lanes that pass; for the host, 1 or 0. */
  private async passing(watchpoint: Watchpoint, wave?: Wave, lanes = 1n): Promise<bigint> {
    const { threads, events, sites } = this.needs;
    const thread = wave ? threads.threadOf(this.inferior, wave) : threads.hostFocusIn(this.inferior)?.thread;
    if (watchpoint.thread !== undefined && thread?.number !== watchpoint.thread) return 0n;
    const frame = this.bound.get(watchpoint)?.target.frame;
    const passing = await this.conditions.lanesThatHold(watchpoint, frame, wave, lanes).catch((error) => {
      if (!(error instanceof UserError)) throw error;
      const text = `${errors.conditionFailed(watchpoint.number, error).message}\n`;
      events.print(text, 'stderr');
      return lanes;
    });
    return passing !== 0n && sites.countHit(watchpoint) ? passing : 0n;
  }

  private async dropLapsed(): Promise<void> {
    for (const { watchpoint } of await this.retireFrames())
      this.needs.events.emit('notice', { kind: 'watch-ended', watchpoint });
  }

  /** Returns the watchpoints that have ended with their frame or their wave. */
  private async retireFrames(): Promise<{ watchpoint: Watchpoint; waveId?: number }[]> {
    const ended = [];
    for (const [watchpoint, binding] of [...this.bound]) {
      const { target, sample } = binding;
      if (!hasLapsed(this.inferior, target)) continue;
      const successor = await successorOf(this.needs, this.inferior, target, sample);
      if (successor) {
        binding.target = successor;
        binding.sample = { ...sample, ranges: sample.ownRanges, registers: undefined };
        this.needs.sites.install();
      } else {
        await this.needs.table.remove(watchpoint);
        ended.push({ watchpoint, waveId: (target.frame ?? target.lane)?.wave.id });
      }
    }
    return ended;
  }

  /** An id is the watchpoint's number, negated for a write that only makes a read watchpoint look again. */
  private async install(): Promise<void> {
    const { device } = this.inferior;
    const watches = this.enabled().flatMap(([{ number, access }, { sample, target }]): Watch[] => {
      const owner = { waveId: target.lane?.wave.id, lane: target.lane?.lane };
      const writes = sample.ranges.map((range) => ({ ...range, ...owner, id: -number, on: 'write' as const }));
      const own = sample.ownRanges.map((range) => ({ ...range, ...owner, id: number, on: access }));
      return access === 'write' ? writes : [...own, ...writes];
    });
    device?.whilePaused(() => device.setWatches(watches));
    if (this.inferior.inPast) return;
    for (const [watchpoint, binding] of this.bound) {
      const ranges = watchpoint.enabled ? binding.sample.ownRanges.filter((range) => range.space === 'global') : [];
      const problem = await this.mirrors.set(watchpoint, ranges, binding.sample.key);
      if (problem && !binding.warned)
        this.needs.events.warn(errors.hostStoresUnseen(watchpoint.number, problem).message);
      binding.warned ||= problem !== undefined;
    }
  }
}
