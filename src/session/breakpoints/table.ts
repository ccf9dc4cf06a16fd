/** The one list of breakpoints. Each lands on the device, on the host, or on both. */

import { isDeepStrictEqual } from 'node:util';
import { realPath } from '../../common/real-path.js';
import { UserError } from '../../common/user-error.js';
import type { LaneFilter, Wave } from '../../gpu/contract.js';
import { scopeAt } from '../../source/frames/index.js';
import { activeLanes, laneBit, lanesOf, usedLanes } from '../../source/lanes.js';
import { programSymbols } from '../../source/symbols/index.js';
import { framesStartingAt } from '../control/stepping.js';
import { errors, UnresolvedLocation } from '../errors.js';
import type { BreakpointHit, StopReason } from '../events.js';
import type { Condition } from '../expressions/model.js';
import type { Inferior } from '../inferior.js';
import type { Session } from '../session.js';
import type { WaveEntry } from '../thread-list.js';
import { checkFormat, HostBreakpoints, hostLocationsOf } from './host-breakpoints.js';
import { isInArena, type LocationSpec, parseLocation, sitesOf, slideToDevice } from './location.js';
import {
  type Breakpoint,
  type BreakpointOptions,
  type CodeBreakpoint,
  commonFields,
  type DeviceLocation,
} from './model.js';

export interface CodeRequest extends BreakpointOptions, Pick<CodeBreakpoint, 'lane' | 'format'> {
  readonly location: string;
  /** Keep it even if nothing matches yet. */
  readonly allowsPending?: boolean;
  /** Keep it even if its condition makes sense at no location yet. */
  readonly forcesCondition?: boolean;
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
  /** For each address at which nothing but one breakpoint wants waves to stop. */
  readonly sieves: Map<number, { misses: number; readonly made: LaneFilter[] }>;
}

export class BreakpointTable {
  readonly host: HostBreakpoints;
  all: Breakpoint[] = [];
  nextNumber = 1;
  private readonly installed = new WeakMap<Inferior, Installed>();

  constructor(private readonly session: Session) {
    this.host = new HostBreakpoints(session);
  }

  get(number: number): Breakpoint {
    const breakpoint = this.all.find((each) => each.number === number);
    if (!breakpoint) throw errors.noBreakpoint(number);
    return breakpoint;
  }

  add(breakpoint: Breakpoint): void {
    this.all.push(breakpoint);
    this.nextNumber = breakpoint.number + 1;
    this.install();
  }

  async create(request: CodeRequest): Promise<CodeBreakpoint> {
    if (!this.session.program && !request.allowsPending) throw new UnresolvedLocation(errors.noSourceFile().message);
    if (request.format !== undefined) checkFormat(request.format);
    if (request.thread !== undefined) this.session.threads.byNumber(request.thread);
    const breakpoint = await this.place(await parseLocation(this.session, request.location), request);
    try {
      await this.host.dropFalseLocations(breakpoint);
      if (request.condition) await this.setCondition(breakpoint, request.condition, request.forcesCondition);
      await this.host.setEnabled(breakpoint, true);
    } catch (error) {
      await this.host.remove(breakpoint);
      throw error;
    }
    this.add(breakpoint);
    return breakpoint;
  }

  async remove(breakpoint: Breakpoint): Promise<void> {
    this.all = this.all.filter((each) => each !== breakpoint);
    await this.changed(breakpoint);
    await this.host.remove(breakpoint);
  }

  /** The breakpoints that `clear LOCATION` deletes. */
  async at(text: string): Promise<Breakpoint[]> {
    const spec = await parseLocation(this.session, text);
    const probe = await this.place(spec, { location: text, allowsPending: true });
    const placesOf = (breakpoint: CodeBreakpoint): unknown[] => [
      breakpoint.spec.text,
      ...breakpoint.device.map(({ site }) => site.address),
      ...hostLocationsOf(breakpoint).map((location) => location.addr),
    ];
    await this.host.dropFalseLocations(probe);
    const places = placesOf(probe);
    await this.host.remove(probe);
    const found = this.all.filter((each) => each.kind === 'code' && placesOf(each).some((at) => places.includes(at)));
    if (found.length === 0) throw errors.noBreakpointAt(text);
    return found;
  }

  /** `location` counts from 1, the host's first. */
  async setEnabled(breakpoint: Breakpoint, enabled: boolean, location?: number): Promise<void> {
    if (location === undefined) {
      breakpoint.enabled = enabled;
      await this.changed(breakpoint);
      return this.host.setEnabled(breakpoint, enabled);
    }
    const onHost = hostLocationsOf(breakpoint);
    if (onHost[location - 1]) return this.host.setEnabled(breakpoint, enabled, onHost[location - 1]);
    const onDevice = breakpoint.kind === 'code' ? breakpoint.device[location - 1 - onHost.length] : undefined;
    if (!onDevice) throw errors.noLocation(location);
    onDevice.enabled = enabled;
    this.install();
  }

  /** A condition is refused only if it makes sense at none of the locations, and is not `forced`. */
  async setCondition(breakpoint: Breakpoint, condition: string | undefined, forced = false): Promise<void> {
    const locations = breakpoint.kind === 'code' ? breakpoint.device : [];
    const compiled = locations.map((location) => this.compile(location, condition));
    const invalid = compiled.length > 0 && compiled.every((each) => each instanceof Error);
    if (invalid && !breakpoint.host && !forced) throw compiled[0];
    await this.host.setCondition(breakpoint, condition, forced || (!invalid && locations.length > 0));
    breakpoint.condition = condition;
    if (breakpoint.kind === 'watch') await this.session.watchpoints.conditions.changed(breakpoint);
    for (const [index, location] of locations.entries()) location.condition = compiled[index];
    this.install();
  }

  async setIgnoreCount(breakpoint: Breakpoint, count: number): Promise<void> {
    breakpoint.ignoreCount = Math.max(count, 0);
    await this.host.setIgnoreCount(breakpoint);
  }

  /** After another program has been loaded. */
  async placeAnew(): Promise<void> {
    for (const breakpoint of this.all) {
      if (breakpoint.kind === 'host' && !this.session.host) await this.remove(breakpoint);
      if (breakpoint.kind !== 'code') continue;
      await this.host.remove(breakpoint);
      const { host, device } = await this.place(breakpoint.spec, {
        ...breakpoint,
        temporary: breakpoint.afterHit === 'delete',
        location: '',
        allowsPending: true,
      });
      Object.assign(breakpoint, { host, device });
      await this.host.dropFalseLocations(breakpoint);
      await this.setCondition(breakpoint, breakpoint.condition).catch((error) => this.session.warn(error.message));
      await this.host.setIgnoreCount(breakpoint);
      await this.host.setEnabled(breakpoint, breakpoint.enabled);
    }
  }

  /** After a code object has come or gone. `coming` is a breakpoint that may not be in the list yet. */
  resolveOnDevice(...coming: CodeBreakpoint[]): void {
    for (const breakpoint of new Set([...this.all, ...coming])) {
      if (breakpoint.kind !== 'code') continue;
      this.locate(breakpoint);
      void this.host.dropFalseLocations(breakpoint);
      const fresh = breakpoint.device.filter((location) => location.loaded && location.condition instanceof Error);
      if (fresh.length > 0 && fresh.length === breakpoint.device.length && !breakpoint.host) {
        this.session.warn(errors.conditionInvalid(breakpoint.number, fresh[0].condition as Error).message);
      }
    }
    this.install();
  }

  /** Tells the devices where to stop. */
  install(): void {
    for (const inferior of this.session.inferiors.all) inferior.within(() => this.installIn(inferior));
  }

  private installIn(inferior: Inferior): void {
    const { device, control, watchpoints, timeTravel } = this.session;
    const { byAddress, sieves }: Installed = { byAddress: new Map(), sieves: new Map() };
    this.installed.set(inferior, { byAddress, sieves });
    for (const breakpoint of this.all) {
      if (breakpoint.kind !== 'code' || !breakpoint.enabled) continue;
      for (const location of breakpoint.device.filter((each) => each.inferior === inferior)) {
        if (!location.loaded || !location.enabled || location.condition instanceof Error) continue;
        const { address } = location.site;
        byAddress.set(address, [...(byAddress.get(address) ?? []), { breakpoint, location }]);
      }
    }
    const others = [...(control.runner?.goals ?? []), ...timeTravel.goals, ...watchpoints.frameEnds];
    for (const [address, here] of byAddress) {
      if (here.length === 1 && !others.includes(address)) sieves.set(address, { misses: 0, made: [] });
    }
    device?.whilePaused(() => {
      device.setBreakpoints([...new Set([...byAddress.keys(), ...others])]);
      device.setFilters(new Map());
    });
  }

  /** Undefined if the wave just goes on. This runs for every wave that passes, so a false condition must cost little. */
  waveArrived(wave: Wave): Arrival | undefined {
    const here = this.installed.get(this.session.inferior)?.byAddress.get(wave.pc);
    if (!here) return undefined;
    let arrival: Arrival | undefined;
    for (const { breakpoint, location } of here) {
      const lanes = this.passingLanes(breakpoint, location, wave);
      if (lanes === 0n || !this.countHit(breakpoint)) continue;
      arrival ??= { hits: [], prints: [], lanes: 0n, hiddenFrames: 0 };
      if (breakpoint.format !== undefined) {
        for (const lane of lanesOf(lanes)) arrival.prints.push({ format: breakpoint.format, lane });
      } else if (!arrival.hits.some((hit) => hit.breakpoint === breakpoint)) {
        const onHost = hostLocationsOf(breakpoint).length;
        const several = onHost + breakpoint.device.length > 1;
        const number = onHost + breakpoint.device.indexOf(location) + 1;
        if (arrival.hits.length === 0) {
          arrival.hiddenFrames = framesStartingAt(this.session.code.loaded.levelsAt(wave.pc), location.site.function);
          arrival.lanes = lanes;
        }
        arrival.hits.push({ breakpoint, location: several ? number : undefined });
      }
    }
    return arrival;
  }

  /** As `waveArrived`, but it counts no hit and prints nothing. */
  concerns(wave: Wave): boolean {
    const here = this.installed.get(this.session.inferior)?.byAddress.get(wave.pc) ?? [];
    return here.some(({ breakpoint, location }) => this.passingLanes(breakpoint, location, wave, true) !== 0n);
  }

  async print(thread: WaveEntry, prints: readonly Print[]): Promise<void> {
    const { session } = this;
    for (const { format, lane } of prints) {
      const text = await session.inspect({ thread, lane }, () => session.evaluator.printf(format));
      session.emit({ kind: 'output', text, stream: 'stdout' });
    }
  }

  /** Counts a hit on the device, and returns whether it is to be acted on. */
  countHit(breakpoint: Breakpoint): boolean {
    breakpoint.hits++;
    if (breakpoint.ignoreCount === 0) return true;
    void this.setIgnoreCount(breakpoint, breakpoint.ignoreCount - 1);
    return false;
  }

  /** Deletes or disables what was meant for one stop. */
  afterStop(reason: StopReason): void {
    for (const breakpoint of breakpointsOf(reason)) {
      if (breakpoint.afterHit === 'delete') void this.remove(breakpoint);
      else if (breakpoint.afterHit === 'disable') void this.setEnabled(breakpoint, false);
    }
  }

  /** Whether a stop that had to wait is still wanted. */
  stillHolds(reason: StopReason): boolean {
    const causes = breakpointsOf(reason);
    const holds = (each: Breakpoint): boolean =>
      each.afterHit === 'delete' || (each.enabled && this.all.includes(each));
    return causes.length === 0 || causes.some(holds);
  }

  private async changed(breakpoint: Breakpoint): Promise<void> {
    if (breakpoint.kind === 'watch') {
      for (const inferior of this.session.inferiors.all)
        await inferior.within(() => inferior.watchpoints.changed(breakpoint));
    }
    this.install();
  }

  private async place(spec: LocationSpec, request: CodeRequest): Promise<CodeBreakpoint> {
    const { lane, format, allowsPending = false } = request;
    const common = commonFields(this.nextNumber, { ...request, condition: undefined });
    const breakpoint: CodeBreakpoint = {
      kind: 'code',
      ...common,
      spec,
      lane,
      format,
      device: [],
    };
    this.locate(breakpoint);
    const { host, program } = this.session;
    let failure: UserError | undefined;
    if (host && !(spec.kind === 'address' && isInArena(spec.address)))
      failure = await this.host.insert(breakpoint, allowsPending);
    else if (!allowsPending) failure = this.unresolved(spec);
    if (breakpoint.device.length > 0) return breakpoint;

    // A line just above a device function slides into that, and not on to the next host code.
    const knowsHostLines = host !== undefined || program?.kind === 'kernel';
    const slid =
      knowsHostLines && slideToDevice(this.session, spec, Number(hostLocationsOf(breakpoint)[0]?.line ?? Infinity));
    if (!slid && failure) throw failure;
    if (!slid) return breakpoint;
    await this.host.remove(breakpoint);
    return this.place(slid, request);
  }

  private unresolved(spec: LocationSpec): UserError {
    const { code, whyNoHost, program } = this.session;
    let error = errors.notInDeviceCode(spec.text);
    if (spec.kind === 'function') error = errors.noFunction(spec.name);
    if (spec.kind === 'line') {
      const known = code.current.sourceFiles(spec.file).length > 0;
      error = known ? errors.noLine(spec.line, spec.file) : errors.noSourceFile(spec.file);
    }
    const remark = program?.kind === 'host' && whyNoHost ? `\n${whyNoHost.message}` : '';
    return new UnresolvedLocation(error.message + remark);
  }

  /** Code that is not loaded is listed once, however many inferiors hold it. */
  private locate(breakpoint: CodeBreakpoint): void {
    const { all } = this.session.inferiors;
    const loadedSites = all.map(({ code }) => sitesOf(code.loaded, breakpoint.spec));
    const files = all.map(({ executable }) => executable && realPath(executable));
    const listed = new Set(files.filter((_, index) => loadedSites[index].length > 0));
    breakpoint.device = all.flatMap((inferior, index) => {
      const loaded = loadedSites[index].length > 0;
      if (!loaded && listed.has(files[index])) return [];
      listed.add(files[index]);
      const sites = loaded ? loadedSites[index] : sitesOf(inferior.code.held, breakpoint.spec);
      const earlier = breakpoint.device.filter((location) => location.inferior === inferior);
      return sites.map((site, place) => {
        const enabled = earlier.length !== sites.length || earlier[place].enabled;
        const location: DeviceLocation = { inferior, site, loaded, enabled };
        location.condition = this.compile(location, breakpoint.condition);
        return location;
      });
    });
  }

  private compile({ inferior, site, loaded }: DeviceLocation, condition?: string): DeviceLocation['condition'] {
    if (!condition) return undefined;
    // Code objects that are not loaded all start at 0, so an address means something only within one of them.
    const symbols = loaded ? inferior.code.loaded : programSymbols([site.function.code]);
    try {
      const scope = scopeAt(symbols, site.address, site.function);
      return inferior.within(() => this.session.evaluator.compileCondition(condition, scope));
    } catch (error) {
      if (error instanceof UserError) return error;
      throw error;
    }
  }

  /** A sieve fits one kernel and one frame address. One is added each time that the count of misses has doubled. */
  private addSieve(condition: Condition, wave: Wave): void {
    const sieves = this.installed.get(this.session.inferior)?.sieves;
    const here = sieves?.get(wave.pc);
    if (!sieves || !here || !Number.isInteger(Math.log2(++here.misses))) return;
    const sieve = condition.sieveFor(new Passerby(wave, this.session));
    if (!sieve || here.made.some((each) => isDeepStrictEqual(each, sieve))) return;
    here.made.push(sieve);
    this.session.device?.setFilters(new Map([...sieves].map(([address, { made }]) => [address, made])));
  }

  private passingLanes(breakpoint: CodeBreakpoint, { condition }: DeviceLocation, wave: Wave, quietly = false): bigint {
    const { threads, settings } = this.session;
    if (breakpoint.thread !== undefined && threads.known(wave)?.number !== breakpoint.thread) return 0n;
    let lanes = activeLanes(wave);
    if (lanes === 0n && !settings.laneDivergence) lanes = usedLanes(wave);
    if (breakpoint.lane !== undefined) lanes &= laneBit(breakpoint.lane);
    if (lanes === 0n || !condition || condition instanceof Error) return lanes;
    try {
      const passing = condition.passing(new Passerby(wave, this.session), lanes);
      if (passing === 0n) this.addSieve(condition, wave);
      return passing;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const text = `${errors.conditionFailed(breakpoint.number, error).message}\n`;
      if (!quietly) this.session.emit({ kind: 'output', text, stream: 'stderr' });
      return lanes;
    }
  }
}

/** A wave that gets a thread number only if a condition asks for it. */
class Passerby {
  constructor(
    readonly wave: Wave,
    private readonly session: Session,
  ) {}

  get number(): number {
    return this.session.threads.entryOf(this.wave).number;
  }

  get localNumber(): number {
    return this.session.threads.entryOf(this.wave).localNumber;
  }
}

export function breakpointsOf(reason: StopReason): Breakpoint[] {
  if (reason.kind === 'watch') return reason.reports.map((report) => report.watchpoint);
  return 'hits' in reason ? reason.hits.map((hit) => hit.breakpoint) : [];
}
