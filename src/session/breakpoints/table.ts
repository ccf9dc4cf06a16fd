/** Makes and changes breakpoints. Each lands on the device, on the host, or on both. */

import pLimit from 'p-limit';
import { isInArena } from '../../common/addresses.js';
import { realPath } from '../../common/real-path.js';
import { UserError } from '../../common/user-error.js';
import { scopeAt } from '../../source/frames/index.js';
import { programSymbols } from '../../source/symbols/index.js';
import type { Context } from '../context.js';
import { errors, UnresolvedLocation } from '../errors.js';
import type { StopReason } from '../events.js';
import { breakpointsOf } from '../events.js';
import { checkKernelSyntax } from '../expressions/conditions.js';
import { checkFormat, HostBreakpoints } from '../host/breakpoints.js';
import type { GdbBreakpoint } from '../host/model.js';
import { isOwnSource } from '../host/model.js';
import type { Inferior } from '../inferior.js';
import type { InferiorList } from '../inferior-list.js';
import { hostLocationsOf } from './list.js';
import { missingPart, parseLocation, sitesOf, slideToDevice } from './location.js';
import type { LocationSpec } from './model.js';
import {
  type Breakpoint,
  type BreakpointOptions,
  type CodeBreakpoint,
  commonFields,
  type DeviceLocation,
} from './model.js';
import { judgePythonLocation, runsPython } from './python-locations.js';
import type { WatchNeeds } from './watchpoints.js';
import { Watchpoints } from './watchpoints.js';

export interface CodeRequest extends BreakpointOptions, Pick<CodeBreakpoint, 'lane' | 'format'> {
  readonly location: string;
  /** Keep it even if nothing matches yet. */
  readonly allowsPending?: boolean;
  /** Keep it even if its condition makes sense at no location yet. */
  readonly forcesCondition?: boolean;
}

interface Needs extends Omit<WatchNeeds, 'table'> {
  readonly inferiors: InferiorList;
}

export class BreakpointTable {
  readonly host: HostBreakpoints;
  private readonly watchpoints = new WeakMap<Inferior, Watchpoints>();
  /** The breakpoints that have had code on a device. */
  private readonly placed = new WeakSet<CodeBreakpoint>();
  private readonly resampling = pLimit(1);

  constructor(private readonly needs: Needs) {
    const { hosts, threads, list, sites } = needs;
    this.host = new HostBreakpoints(hosts, threads, list);
    sites.addInternal((inferior) => this.watchpointsOf(inferior).frameEnds);
    sites.addInternal((inferior) => this.watchpointsOf(inferior).statementStops);
    sites.on('ignored', (breakpoint) => void this.host.setIgnoreCount(breakpoint));
    needs.events.on('exited', (exit) => this.warnOfUnplaced(needs.inferiors.find(exit.inferior)));
    hosts.events
      .on('breakpointCreated', (host) => {
        const options = { condition: host.condition, temporary: host.isTemporary };
        this.add({ kind: 'host', ...commonFields(list.nextNumber, options), host });
      })
      .on('breakpointChanged', (host) => this.changedOnHost(host))
      .on('breakpointDeleted', (gdbNumber) => {
        const breakpoint = list.byGdbNumber(gdbNumber);
        if (!breakpoint) return;
        breakpoint.host = undefined;
        void this.remove(breakpoint);
      });
  }

  watchpointsOf(inferior: Inferior): Watchpoints {
    const watchpoints = this.watchpoints.get(inferior) ?? new Watchpoints({ ...this.needs, table: this }, inferior);
    this.watchpoints.set(inferior, watchpoints);
    return watchpoints;
  }

  /** The user has changed registers or memory, so watched values are read again. That is no hit. */
  noteChange(inferior: Inferior): void {
    this.resampling(() => this.watchpointsOf(inferior).resample()).catch((error) =>
      this.needs.events.warn(error.message),
    );
  }

  /** Resolves once what `noteChange` began is done. */
  settle(): Promise<void> {
    return this.resampling(() => {});
  }

  /** The waves and the loaded code go with a device, and so do the breakpoints' locations in them. */
  deviceGone(inferior: Inferior): void {
    this.needs.threads.forgetWaves(inferior);
    this.dropOrphans();
    inferior.code.clear();
    this.watchpointsOf(inferior).deviceGone();
    this.resolveOnDevice();
  }

  add(breakpoint: Breakpoint): void {
    this.needs.list.all.push(breakpoint);
    this.needs.list.nextNumber = breakpoint.number + 1;
    this.needs.sites.install();
  }

  async create(context: Context, request: CodeRequest): Promise<CodeBreakpoint> {
    if (!context.inferior.program && !request.allowsPending)
      throw new UnresolvedLocation(errors.noSourceFile().message);
    if (request.format !== undefined) checkFormat(request.format);
    if (request.thread !== undefined) this.needs.threads.byNumber(request.thread);
    const breakpoint = await this.place(context.inferior, await parseLocation(context, request.location), request);
    try {
      await this.host.dropFalseLocations(breakpoint);
      if (request.condition) await this.setCondition(context, breakpoint, request.condition, request.forcesCondition);
      await this.host.setEnabled(breakpoint, true);
    } catch (error) {
      await this.host.remove(breakpoint);
      throw error;
    }
    this.add(breakpoint);
    return breakpoint;
  }

  async remove(breakpoint: Breakpoint): Promise<void> {
    this.needs.list.all = this.needs.list.all.filter((each) => each !== breakpoint);
    await this.changed(breakpoint);
    await this.host.remove(breakpoint);
  }

  /** The breakpoints that `clear LOCATION` deletes. */
  async at(context: Context, text: string): Promise<Breakpoint[]> {
    const spec = await parseLocation(context, text);
    const probe = await this.place(context.inferior, spec, { location: text, allowsPending: true });
    const placesOf = (breakpoint: CodeBreakpoint): unknown[] => [
      breakpoint.spec.text,
      ...breakpoint.device.map(({ site }) => site.address),
      ...hostLocationsOf(breakpoint).map((location) => location.address),
    ];
    await this.host.dropFalseLocations(probe);
    const places = placesOf(probe);
    await this.host.remove(probe);
    const found = this.needs.list.all.filter(
      (each) => each.kind === 'code' && placesOf(each).some((at) => places.includes(at)),
    );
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
    this.needs.sites.install();
  }

  /** A condition is refused only if it makes sense at none of the locations, and is not `forced`. */
  async setCondition(
    context: Context,
    breakpoint: Breakpoint,
    condition: string | undefined,
    forced = false,
  ): Promise<void> {
    const locations = breakpoint.kind === 'code' ? breakpoint.device : [];
    const awaitsKernel = breakpoint.kind === 'code' && locations.length === 0 && !breakpoint.host;
    if (condition && !forced && awaitsKernel && judgePythonLocation(context.inferior, breakpoint.spec) === 'kernel')
      checkKernelSyntax(condition, context.evaluator.environment());
    const compiled = locations.map((location) => this.compile(location, condition));
    const invalid = compiled.length > 0 && compiled.every((each) => each instanceof Error);
    if (invalid && !breakpoint.host && !forced) throw compiled[0];
    await this.host.setCondition(breakpoint, condition, forced || (!invalid && locations.length > 0));
    breakpoint.condition = condition;
    if (breakpoint.kind === 'watch') await this.watchpointsOf(context.inferior).conditions.changed(context, breakpoint);
    for (const [index, location] of locations.entries()) location.condition = compiled[index];
    this.needs.sites.install();
  }

  async setIgnoreCount(breakpoint: Breakpoint, count: number): Promise<void> {
    breakpoint.ignoreCount = Math.max(count, 0);
    await this.host.setIgnoreCount(breakpoint);
  }

  /** Call this after another program has been loaded. */
  async placeAnew(inferior: Inferior): Promise<void> {
    const context = this.needs.contexts.at({ inferior, frame: 0 });
    for (const breakpoint of this.needs.list.all) {
      if (breakpoint.kind === 'host' && !context.host) await this.remove(breakpoint);
      if (breakpoint.kind !== 'code') continue;
      await this.host.remove(breakpoint);
      const { host, device } = await this.place(inferior, breakpoint.spec, {
        ...breakpoint,
        temporary: breakpoint.afterHit === 'delete',
        location: '',
        allowsPending: true,
      });
      Object.assign(breakpoint, { host, device });
      await this.host.dropFalseLocations(breakpoint);
      await this.setCondition(context, breakpoint, breakpoint.condition).catch((error) =>
        this.needs.events.warn(error.message),
      );
      await this.host.setIgnoreCount(breakpoint);
      await this.host.setEnabled(breakpoint, breakpoint.enabled);
    }
  }

  /** Call this after a code object has come or gone. `coming` is a breakpoint that may not be in the list yet. */
  resolveOnDevice(...coming: CodeBreakpoint[]): void {
    for (const breakpoint of new Set([...this.needs.list.all, ...coming])) {
      if (breakpoint.kind !== 'code') continue;
      this.locate(breakpoint);
      void this.host.dropFalseLocations(breakpoint);
      const fresh = breakpoint.device.filter((location) => location.loaded && location.condition instanceof Error);
      if (fresh.length > 0 && fresh.length === breakpoint.device.length && !breakpoint.host) {
        this.needs.events.warn(errors.conditionInvalid(breakpoint.number, fresh[0].condition as Error).message);
      }
    }
    this.needs.sites.install();
  }

  /** Deletes the breakpoints of waves that have ended, unless a recording can bring those back. gdb sees to its own. */
  dropOrphans(): void {
    const { list, threads, inferiors, events } = this.needs;
    for (const breakpoint of list.all) {
      const { kind, number, thread, host } = breakpoint;
      if (kind !== 'code' || thread === undefined || host || inferiors.all.some(({ history }) => history)) continue;
      if (threads.all().some((each) => each.number === thread && each.state !== 'exited')) continue;
      events.print(`Thread-specific breakpoint ${number} deleted - thread ${thread} no longer in the thread list.\n`);
      void this.remove(breakpoint);
    }
  }

  /** Deletes or disables what was meant for one stop. */
  afterStop(reason: StopReason): void {
    for (const breakpoint of breakpointsOf(reason)) {
      if (breakpoint.afterHit === 'delete') void this.remove(breakpoint);
      else if (breakpoint.afterHit === 'disable' && --breakpoint.enableCount <= 0)
        void this.setEnabled(breakpoint, false);
    }
  }

  /** Whether a stop that had to wait is still wanted. */
  stillHolds(reason: StopReason): boolean {
    const causes = breakpointsOf(reason);
    const holds = (each: Breakpoint): boolean => each.afterHit === 'delete' || this.needs.list.isActive(each);
    return causes.length === 0 || causes.some(holds);
  }

  private async changed(breakpoint: Breakpoint): Promise<void> {
    if (breakpoint.kind === 'watch') {
      for (const inferior of this.needs.inferiors.all) await this.watchpointsOf(inferior).changed(breakpoint);
    }
    this.needs.sites.install();
  }

  private async place(inferior: Inferior, spec: LocationSpec, request: CodeRequest): Promise<CodeBreakpoint> {
    const { lane, format } = request;
    // Nothing tells which kernels Python will come to compile.
    const allowsPending = request.allowsPending || (spec.kind === 'function' && runsPython(inferior));
    const common = commonFields(this.needs.list.nextNumber, { ...request, condition: undefined });
    const breakpoint: CodeBreakpoint = {
      kind: 'code',
      ...common,
      spec,
      lane,
      format,
      device: [],
    };
    this.locate(breakpoint);
    const python = judgePythonLocation(inferior, spec);
    if (python === 'kernel' || (python && breakpoint.device.length > 0)) return breakpoint;
    if (python && !request.allowsPending) throw python;
    if (python && spec.kind === 'line') return breakpoint;
    const host = this.needs.hosts.current;
    let failure: UserError | undefined;
    const isDevices = spec.kind === 'symbol' || (spec.kind === 'address' && isInArena(spec.address));
    if (host && !isDevices) {
      failure = await this.host.insert(breakpoint, allowsPending);
      this.holdLibraries(inferior, breakpoint);
    } else if (!allowsPending) failure = this.unresolved(inferior, spec);
    if (breakpoint.device.length > 0) return breakpoint;

    // A line just above a device function slides into that, and not on to the next host code.
    const knowsHostLines = host !== undefined || inferior.program?.kind === 'kernel';
    const slid =
      knowsHostLines && slideToDevice(inferior, spec, Number(hostLocationsOf(breakpoint)[0]?.line ?? Infinity));
    const missing =
      host && failure instanceof UnresolvedLocation ? missingPart(inferior.code.current, spec) : undefined;
    if (!slid && failure) throw missing ? new UnresolvedLocation(missing.message) : failure;
    if (!slid) return breakpoint;
    await this.host.remove(breakpoint);
    return this.place(inferior, slid, request);
  }

  private unresolved({ code, program }: Inferior, spec: LocationSpec): UserError {
    const whyNoHost = this.needs.hosts.whyNone;
    let error = errors.notInDeviceCode(spec.text);
    if (spec.kind === 'function') error = errors.noFunction(spec.name);
    if (spec.kind === 'line') error = errors.noSourceFile(spec.file);
    const remark = program?.kind === 'host' && whyNoHost ? `\n${whyNoHost.message}` : '';
    return new UnresolvedLocation((missingPart(code.current, spec) ?? error).message + remark);
  }

  /** Code that is not loaded is listed once, however many inferiors hold it. */
  private locate(breakpoint: CodeBreakpoint): void {
    const { all } = this.needs.inferiors;
    const loadedSites = all.map(({ code }) => sitesOf(code.loaded, breakpoint.spec));
    const files = all.map(({ executable }) => executable && realPath(executable));
    const listed = new Set(files.filter((_, index) => loadedSites[index].length > 0));
    breakpoint.device = all.flatMap((inferior, index) => {
      const loaded = loadedSites[index].length > 0;
      if (loaded) this.placed.add(breakpoint);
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

  /** A Triton kernel comes only with its launch, so a wrong name or a branch that is ruled out shows only at the end. */
  private warnOfUnplaced(inferior: Inferior | undefined): void {
    for (const breakpoint of inferior && runsPython(inferior) ? this.needs.list.all : []) {
      if (breakpoint.kind !== 'code' || !breakpoint.enabled || this.placed.has(breakpoint)) continue;
      if (breakpoint.host?.isPending !== false)
        this.needs.events.warn(errors.neverLaunched(breakpoint.number, breakpoint.spec.text).message);
    }
  }

  private compile({ inferior, site, loaded }: DeviceLocation, condition?: string): DeviceLocation['condition'] {
    if (!condition) return undefined;
    // Code objects that are not loaded all start at 0, so an address means something only within one of them.
    const symbols = loaded ? inferior.code.loaded : programSymbols([site.function.code]);
    try {
      const scope = scopeAt(symbols, site.address, site.function);
      return this.needs.contexts.at({ inferior, frame: 0 }).evaluator.compileCondition(condition, scope);
    } catch (error) {
      if (error instanceof UserError) return error;
      throw error;
    }
  }

  private changedOnHost(host: GdbBreakpoint): void {
    const { list, inferiors } = this.needs;
    const known = list.byGdbNumber(host.number);
    if (!known) return;
    const newHits = host.hits - Number(known.host?.hits);
    if (newHits > 0) known.hits += newHits;
    if (newHits > 0) known.ignoreCount = host.ignoreCount;
    known.host = host;
    if (known.kind !== 'code') return;
    this.holdLibraries(inferiors.selected, known);
    void this.host.dropFalseLocations(known);
  }

  /** A library that the program has opened may hold device code for the place that gdb has found in it. */
  private holdLibraries(inferior: Inferior, breakpoint: CodeBreakpoint): void {
    const { code, device } = inferior;
    for (const { path, address } of (breakpoint.device.length === 0 && breakpoint.host?.locations) || []) {
      const isNew = isOwnSource(path) && code.held.sourceFiles(path).length === 0;
      const library = isNew ? this.needs.hosts.current?.libraryAt(inferior, Number(address)) : undefined;
      if (library && code.holdLibrary(library, device?.target)) this.resolveOnDevice(breakpoint);
    }
  }
}
