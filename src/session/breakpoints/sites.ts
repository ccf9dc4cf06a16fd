/** The addresses at which each device has been told to stop, and what it means when a wave arrives at one. */

import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import type { LaneFilter, Wave } from '../../gpu/contract.js';
import { activeLanes, laneBit, lanesOf, usedLanes } from '../../source/lanes.js';
import { TritonCode } from '../../source/triton/code.js';
import { isLeader } from '../../source/triton/markers.js';
import type { Contexts } from '../context.js';
import { framesStartingAt } from '../control/thread-plans.js';
import { errors } from '../errors.js';
import type { BreakpointHit } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { ThreadList } from '../thread-list.js';
import type { WaveThread } from '../threads.js';
import { focusOn } from '../threads.js';
import { hostLocationsOf } from './list.js';
import type { Breakpoint, CodeBreakpoint, DeviceLocation } from './model.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'inferiors' | 'threads' | 'list'> {
  readonly contexts: Contexts;
}

interface Print {
  readonly format: string;
  readonly lane: number;
}

export interface Arrival {
  readonly hits: BreakpointHit[];
  readonly prints: Print[];
  lanes: bigint;
  hiddenFrames: number;
}

/** What one inferior's device has been told. */
interface Installed {
  readonly byAddress: Map<number, { breakpoint: CodeBreakpoint; location: DeviceLocation }[]>;
  /** There is an entry for each address at which nothing but one breakpoint wants waves to stop. */
  readonly filters: Map<number, { misses: number; readonly made: LaneFilter[] }>;
}

export class BreakpointSites extends EventEmitter<{ ignored: [breakpoint: Breakpoint] }> {
  private readonly installed = new WeakMap<Inferior, Installed>();
  private readonly internal: ((inferior: Inferior) => readonly number[])[] = [];

  constructor(private readonly needs: Needs) {
    super();
  }

  /** Adds a source of addresses at which the debugger itself has to look at waves. Each `install` asks it again. */
  addInternal(addressesIn: (inferior: Inferior) => readonly number[]): void {
    this.internal.push(addressesIn);
  }

  /** Tells the devices where to stop. */
  install(): void {
    for (const inferior of this.needs.inferiors.all) this.installIn(inferior);
  }

  /**
   * Undefined if the wave just goes on. This runs for every wave that passes, so a false condition must cost little.
   */
  waveArrived(inferior: Inferior, wave: Wave): Arrival | undefined {
    const here = this.installed.get(inferior)?.byAddress.get(wave.pc);
    if (!here) return undefined;
    let arrival: Arrival | undefined;
    for (const { breakpoint, location } of here) {
      const lanes = this.passingLanes(breakpoint, location, wave);
      if (lanes === 0n || !this.countHit(breakpoint)) continue;
      arrival ??= { hits: [], prints: [], lanes: 0n, hiddenFrames: 0 };
      if (breakpoint.format !== undefined) {
        const printing = lanesOf(lanes).slice(0, location.site.function.code instanceof TritonCode ? 1 : undefined);
        for (const lane of printing) arrival.prints.push({ format: breakpoint.format, lane });
      } else if (!arrival.hits.some((hit) => hit.breakpoint === breakpoint)) {
        const onHost = hostLocationsOf(breakpoint).length;
        const several = onHost + breakpoint.device.length > 1;
        const number = onHost + breakpoint.device.indexOf(location) + 1;
        if (arrival.hits.length === 0) {
          arrival.hiddenFrames = framesStartingAt(inferior.code.loaded.levelsAt(wave.pc), location.site.function);
          arrival.lanes = lanes;
        }
        arrival.hits.push({ breakpoint, location: several ? number : undefined });
      }
    }
    return arrival;
  }

  /** This is as `waveArrived`, but it counts no hit and prints nothing. */
  concerns(inferior: Inferior, wave: Wave): boolean {
    const here = this.installed.get(inferior)?.byAddress.get(wave.pc) ?? [];
    return here.some(({ breakpoint, location }) => this.passingLanes(breakpoint, location, wave, true) !== 0n);
  }

  async print(thread: WaveThread, prints: readonly Print[]): Promise<void> {
    const { contexts, events } = this.needs;
    for (const { format, lane } of prints)
      events.print(await contexts.atPaused(focusOn(thread, 0, lane)).evaluator.printf(format));
  }

  /** Counts a hit on the device, and returns whether it is to be acted on. */
  countHit(breakpoint: Breakpoint): boolean {
    breakpoint.hits++;
    if (breakpoint.ignoreCount === 0) return true;
    breakpoint.ignoreCount--;
    this.emit('ignored', breakpoint);
    return false;
  }

  private installIn(inferior: Inferior): void {
    const { device } = inferior;
    const { byAddress, filters }: Installed = { byAddress: new Map(), filters: new Map() };
    this.installed.set(inferior, { byAddress, filters });
    for (const breakpoint of this.needs.list.all) {
      if (breakpoint.kind !== 'code' || !breakpoint.enabled) continue;
      for (const location of breakpoint.device.filter((each) => each.inferior === inferior)) {
        if (!location.loaded || !location.enabled || location.condition instanceof Error) continue;
        cached(byAddress, location.site.address, () => []).push({ breakpoint, location });
      }
    }
    const others = this.internal.flatMap((addressesIn) => addressesIn(inferior));
    for (const [address, here] of byAddress) {
      if (here.length === 1 && !others.includes(address)) filters.set(address, { misses: 0, made: [] });
    }
    device?.whilePaused(() => {
      device.setBreakpoints([...new Set([...byAddress.keys(), ...others])]);
      device.setFilters(new Map());
    });
  }

  /** A filter fits one kernel and one frame address. One is added each time that the count of misses has doubled. */
  private addFilter(inferior: Inferior, wave: Wave, make: () => LaneFilter | undefined): void {
    const filters = this.installed.get(inferior)?.filters;
    const here = filters?.get(wave.pc);
    if (!filters || !here || !Number.isInteger(Math.log2(++here.misses))) return;
    const filter = make();
    if (!filter || here.made.some((each) => isDeepStrictEqual(each, filter))) return;
    here.made.push(filter);
    inferior.device?.setFilters(new Map([...filters].map(([address, { made }]) => [address, made])));
  }

  private passingLanes(
    breakpoint: CodeBreakpoint,
    { inferior, condition, site }: DeviceLocation,
    wave: Wave,
    quietly = false,
  ): bigint {
    const { threads, settings, events } = this.needs;
    if (breakpoint.thread !== undefined && threads.known(inferior, wave)?.number !== breakpoint.thread) return 0n;
    const isForInstance =
      site.function.code instanceof TritonCode && ['line', 'function'].includes(breakpoint.spec.kind);
    if (isForInstance && breakpoint.thread === undefined && !isLeader(wave)) {
      this.addFilter(inferior, wave, () => onlyLeaders(wave));
      return 0n;
    }
    let lanes = activeLanes(wave);
    if (lanes === 0n && (isForInstance || !settings.laneDivergence)) lanes = usedLanes(wave);
    if (breakpoint.lane !== undefined) lanes &= laneBit(breakpoint.lane);
    if (lanes === 0n || !condition || condition instanceof Error) return lanes;
    try {
      const thread = new UnnumberedWave(wave, inferior, threads);
      const passing = condition.passing(thread, lanes);
      if (passing === 0n) this.addFilter(inferior, wave, () => condition.filterFor(thread));
      return passing;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!quietly) events.print(`${errors.conditionFailed(breakpoint.number, error).message}\n`, 'stderr');
      return lanes;
    }
  }
}

function onlyLeaders({ dispatch, size }: Wave): LaneFilter {
  const [left, right] = [
    { kind: 'threadIdx', value: 0 },
    { kind: 'constant', value: size },
  ] as const;
  return { kernel: dispatch.entryAddress, scalars: [], tests: [{ left, operator: '<', right, as: 'unsigned' }] };
}

/** A wave that gets a thread number only if a condition asks for it. */
class UnnumberedWave {
  constructor(
    readonly wave: Wave,
    private readonly inferior: Inferior,
    private readonly threads: ThreadList,
  ) {}

  get number(): number {
    return this.threads.threadOf(this.inferior, this.wave).number;
  }

  get localNumber(): number {
    return this.threads.threadOf(this.inferior, this.wave).localNumber;
  }
}
