/** Breakpoints, watchpoints and catchpoints. Each is described as plain data, and changed by its number. */

import type { UserError } from '../common/user-error.js';
import type { BreakpointList } from '../session/breakpoints/list.js';
import { hostLocationsOf } from '../session/breakpoints/list.js';
import type { DeviceLocation, Breakpoint as OwnBreakpoint, Watchpoint } from '../session/breakpoints/model.js';
import { judgePythonLocation, kernelLineOf } from '../session/breakpoints/python-locations.js';
import type { BreakpointTable, CodeRequest } from '../session/breakpoints/table.js';
import type { WatchRequest } from '../session/breakpoints/watchpoints.js';
import { UnresolvedLocation } from '../session/errors.js';
import type { HostLocation } from '../session/host/model.js';
import type { SourcePosition } from '../source/symbols/model.js';
import { sourcePath } from '../source/symbols/source-text.js';
import type { Handles } from './handles.js';
import type { Focus } from './model.js';

/** A stop tells only this much, as a breakpoint in inlined code may have hundreds of locations. */
export interface BreakpointSummary
  extends Readonly<
    Pick<
      OwnBreakpoint,
      'number' | 'enabled' | 'afterHit' | 'enableCount' | 'condition' | 'thread' | 'hits' | 'ignoreCount' | 'commands'
    >
  > {
  /** `other` is a breakpoint that was made inside gdb, as by its Python. */
  readonly kind: 'code' | 'watch' | 'catch' | 'other';
  /** The type is as `info breakpoints` names it. */
  readonly type: string;
  /** The location as the user gave it. */
  readonly location?: string;
  readonly lane?: number;
  /** A `dprintf` has a format and its arguments. */
  readonly format?: string;
  /** The watched expression, or what is caught. */
  readonly what?: string;
  readonly access?: Watchpoint['access'];
  /** A catchpoint's event, and the pattern that narrows it. */
  readonly event?: string;
  readonly pattern?: string;
}

export interface Breakpoint extends BreakpointSummary {
  /** The host's locations come first. */
  readonly locations: readonly BreakpointLocation[];
}

export interface BreakpointLocation {
  readonly side: 'host' | 'device';
  /** NaN if its library has been unloaded. */
  readonly address: number;
  /** `invalid` if the condition makes no sense here. */
  readonly state: 'enabled' | 'disabled' | 'invalid';
  readonly function?: string;
  /** `<name+offset>`, for code with no lines. */
  readonly symbol?: string;
  /** The position is as the compiler named it, and `path` is where the file is now. */
  readonly position?: SourcePosition;
  readonly path?: string;
  readonly inferiors: readonly number[];
  /** False if `address` is only that in the file. */
  readonly isLoaded: boolean;
  /** As in ROCgdb, a device function counts as pending until its code is loaded. */
  readonly isPending: boolean;
}

const WATCH_TYPES = { write: 'hw watchpoint', read: 'read watchpoint', access: 'acc watchpoint' };

export function describeBreakpoint(own: OwnBreakpoint): Breakpoint {
  return { ...summaryOf(own), locations: locationsOf(own) };
}

export function summaryOf(own: OwnBreakpoint): BreakpointSummary {
  const { number, enabled, afterHit, enableCount, condition, thread, hits, ignoreCount, commands, host } = own;
  const common = { number, enabled, afterHit, enableCount, condition, thread, hits, ignoreCount, commands };
  if (own.kind === 'watch') {
    const { access, expression: what } = own;
    const type = own.software ? 'watchpoint' : WATCH_TYPES[access];
    return { kind: 'watch', type, access, what, location: what, ...common };
  }
  if (own.kind === 'code') {
    const { lane, format, spec } = own;
    const type = format === undefined ? 'breakpoint' : 'dprintf';
    return { kind: 'code', type, lane, format, location: spec.text, ...common };
  }
  const { type = '', what, event, pattern, originalLocation: location } = host ?? {};
  const kind = type.endsWith('watchpoint') ? 'watch' : type === 'catchpoint' ? 'catch' : 'other';
  const access = (['read', 'access'] as const).find((each) => WATCH_TYPES[each] === type) ?? 'write';
  return { kind, type, what, event, pattern, location, access: kind === 'watch' ? access : undefined, ...common };
}

function locationsOf(own: OwnBreakpoint): BreakpointLocation[] {
  if (own.kind === 'watch') return [];
  if (own.kind === 'host') return (own.host?.locations ?? []).filter(({ address }) => address).map(hostLocation);
  const onHost = hostLocationsOf(own).map(hostLocation);
  const mayBePending = (own.spec.kind === 'function' || own.spec.kind === 'symbol') && onHost.length === 0;
  return [...onHost, ...own.device.map((location) => deviceLocation(location, mayBePending))];
}

function hostLocation({
  address,
  enabled,
  file,
  path,
  line = 0,
  symbol,
  inferiors,
  function: name,
}: HostLocation): BreakpointLocation {
  return {
    side: 'host',
    address: Number(address),
    state: enabled === 'N' ? 'invalid' : enabled === 'y' ? 'enabled' : 'disabled',
    function: name,
    symbol,
    position: file === undefined ? undefined : { file: { name: file, path: path ?? file }, line },
    path,
    inferiors,
    isLoaded: true,
    isPending: false,
  };
}

function deviceLocation(
  { inferior, site, loaded, enabled, condition }: DeviceLocation,
  mayBePending: boolean,
): BreakpointLocation {
  const { address, position, function: symbol } = site;
  return {
    side: 'device',
    address,
    state: condition instanceof Error ? 'invalid' : enabled ? 'enabled' : 'disabled',
    function: position && symbol.signature,
    symbol: position ? undefined : `<${symbol.signature}${address > symbol.entry ? `+${address - symbol.entry}` : ''}>`,
    position,
    path: position && sourcePath(position.file),
    inferiors: [inferior.number],
    isLoaded: loaded,
    isPending: mayBePending && !loaded && inferior.program?.kind === 'host',
  };
}

/** Changing a breakpoint that has gone does nothing, since a temporary breakpoint may go at any time. */
export class Breakpoints {
  private readonly list: BreakpointList;
  private readonly table: BreakpointTable;

  constructor(private readonly handles: Handles) {
    this.list = handles.session.list;
    this.table = handles.session.breakpoints;
  }

  /** For a breakpoint in Python that has no code yet: its line in a kernel, or why it will never get any. */
  awaited(number: number): { readonly position?: SourcePosition; readonly refusal?: string } {
    const own = this.list.all.find((each) => each.number === number);
    if (own?.kind !== 'code' || own.device.length > 0) return {};
    const inferior = this.handles.session.inferiors.selected;
    const verdict = judgePythonLocation(inferior, own.spec);
    return { position: kernelLineOf(inferior, own.spec), refusal: verdict === 'kernel' ? undefined : verdict?.message };
  }

  all(): Breakpoint[] {
    return this.list.all.map(describeBreakpoint);
  }

  /** Throws if there is none of that number. */
  get(number: number): Breakpoint {
    return describeBreakpoint(this.list.get(number));
  }

  /** The number of the one that was made last, or 0. */
  get lastNumber(): number {
    return this.list.nextNumber - 1;
  }

  /** The breakpoints at a location. Throws if there are none. */
  async at(focus: Focus, location: string): Promise<Breakpoint[]> {
    return (await this.table.at(this.handles.context(focus), location)).map(describeBreakpoint);
  }

  /** If nothing matches yet, `mayPend` is told why, and says whether to keep it. If not, that is the error. */
  async create(
    focus: Focus,
    request: CodeRequest,
    mayPend: (why: UserError) => boolean | Promise<boolean>,
  ): Promise<Breakpoint> {
    const context = this.handles.context(focus);
    const made = await this.table.create(context, request).catch(async (error) => {
      if (!(error instanceof UnresolvedLocation && (await mayPend(error)))) throw error;
      return this.table.create(context, { ...request, allowsPending: true });
    });
    return describeBreakpoint(made);
  }

  async watch(focus: Focus, request: WatchRequest): Promise<Breakpoint> {
    const context = this.handles.context(focus);
    return describeBreakpoint(await this.table.watchpointsOf(context.inferior).create(context, request));
  }

  /** Catches an event of the host's, such as `throw`. */
  async catch(focus: Focus, event: string, { temporary = false, pattern = '' } = {}): Promise<Breakpoint> {
    const number = this.list.nextNumber;
    const context = this.handles.context(focus);
    context.requireHost();
    await this.table.host.insertCatchpoint(context.focus, event, pattern, temporary);
    return this.get(number);
  }

  async remove(number: number): Promise<void> {
    await this.change(number, (own) => this.table.remove(own));
  }

  /** `location` counts from 1. */
  async setEnabled(number: number, enabled: boolean, location?: number): Promise<void> {
    await this.change(number, (own) => this.table.setEnabled(own, enabled, location));
  }

  /** A condition is refused only if it makes sense at none of the locations, and is not `forced`. */
  async setCondition(focus: Focus, number: number, condition: string | undefined, forced = false): Promise<void> {
    await this.change(number, (own) => this.table.setCondition(this.handles.context(focus), own, condition, forced));
  }

  async setIgnoreCount(number: number, count: number): Promise<void> {
    await this.change(number, (own) => this.table.setIgnoreCount(own, count));
  }

  /** Sets what happens once it has been hit. */
  setActions(number: number, actions: Partial<Pick<Breakpoint, 'afterHit' | 'enableCount' | 'commands'>>): void {
    this.change(number, (own) => Object.assign(own, actions));
  }

  private change<T>(number: number, action: (own: OwnBreakpoint) => T): T | undefined {
    const own = this.list.all.find((each) => each.number === number);
    return own && action(own);
  }
}
