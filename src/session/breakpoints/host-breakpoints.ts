/** The host's half of each breakpoint. gdb numbers its own breakpoints and threads, so its words are translated. */
import type { UserError } from '../../common/user-error.js';
import { sourcePath } from '../../source/symbols/index.js';
import { errors, UnresolvedLocation } from '../errors.js';
import type { BreakpointHit, StopReason } from '../events.js';
import { isOwnSource } from '../host/host-side.js';
import { type MiTuple, quote, textOf, tupleOf, tuplesOf } from '../host/mi.js';
import type { Session } from '../session.js';
import type { HostThread } from '../threads.js';
import { type LocationSpec, unquote } from './location.js';
import { type Breakpoint, type CodeBreakpoint, commonFields } from './model.js';

const UNRESOLVED = /^(Function .* not defined|No source file named|No line \d+ in|No symbol table is loaded)/;
const NUMBER_IN_TEXT = /\b([Bb]reakpoint|[Ww]atchpoint|[Cc]atchpoint|Dprintf) (\d+)(?:\.(\d+))?\b/;
const FORMAT = /^("(?:[^"\\]|\\.)*")\s*(?:,(.+))?$/;

export function checkFormat(format: string): void {
  if (!FORMAT.test(format)) throw errors.badFormat();
}

/** The places on the host where a breakpoint really stops. */
export function hostLocationsOf(breakpoint: Breakpoint): MiTuple[] {
  if (breakpoint.kind !== 'code') return [];
  return gdbLocationsOf(breakpoint).filter((location) => !isFalse(breakpoint, location));
}

function gdbLocationsOf({ host }: CodeBreakpoint): MiTuple[] {
  if (!host || host.pending !== undefined) return [];
  return host.locations ? tuplesOf(host.locations) : [host];
}

/**
 * gdb slides a line of device code on to the next host code. Under a kernel's name it finds the launch stub, and for a
 * name such as `fill` also dozens of functions in the libraries that the runtime loads. Under a C++ name it finds the
 * trampoline as well as the function.
 */
function isFalse(breakpoint: CodeBreakpoint, location: MiTuple): boolean {
  const { spec, device } = breakpoint;
  const isTrampoline = ({ at }: MiTuple): boolean => String(at).includes('@plt');
  if (isTrampoline(location) && !gdbLocationsOf(breakpoint).every(isTrampoline)) return true;
  if (device.length === 0) return false;
  if (/__device_stub_/.test(`${location.func} ${location.at}`)) return true;
  const positions = device.map(({ site }) => site.position);
  if (spec.kind === 'line') return positions.every((position) => Number(location.line) > (position?.line ?? 0));
  if (location.fullname === undefined) return positions.some(Boolean) || device[0].site.function.isKernel;
  return !isOwnSource(location) && !positions.some((each) => each && sourcePath(each.file) === location.fullname);
}

export class HostBreakpoints {
  /** gdb's numbers of the breakpoints that had only false locations. */
  private readonly dropped = new Set<number>();

  constructor(private readonly session: Session) {}

  /** Returns gdb's reason if it refuses. */
  async insert(breakpoint: CodeBreakpoint, allowsPending: boolean): Promise<UserError | undefined> {
    const host = this.session.requireHost();
    const threads = breakpoint.thread === undefined ? [] : this.session.threads.all();
    const thread = threads.find(({ number }) => number === breakpoint.thread);
    const onDevice = breakpoint.device.length > 0;
    if (onDevice && (thread?.kind === 'wave' || breakpoint.lane !== undefined)) return undefined;
    const [, format, values] = FORMAT.exec(breakpoint.format ?? '') ?? [];
    const command = [
      format ? '-dprintf-insert -d' : '-break-insert -d',
      breakpoint.afterHit === 'delete' && '-t',
      allowsPending && !onDevice && '-f',
      thread?.kind === 'host' && `-p ${thread.gdbId}`,
      gdbLocation(breakpoint.spec),
      format,
      values && quote(values),
    ];
    const { fields, error } = await host.gdb.ask(command.filter(Boolean).join(' '));
    breakpoint.host = tupleOf(fields.bkpt);
    // Another gdb counts from 1 again.
    this.dropped.delete(Number(breakpoint.host?.number));
    this.holdLibraries(breakpoint);
    if (error === undefined) return undefined;
    return UNRESOLVED.test(error) ? new UnresolvedLocation(error) : errors.fromGdb(error);
  }

  /** Switches off those of gdb's locations that are no real host code of the breakpoint. */
  async dropFalseLocations(breakpoint: CodeBreakpoint): Promise<void> {
    const locations = gdbLocationsOf(breakpoint);
    const wrong = locations.filter((location) => isFalse(breakpoint, location));
    if (wrong.length > 0 && wrong.length === locations.length) {
      this.dropped.add(Number(breakpoint.host?.number));
      return this.remove(breakpoint);
    }
    const numbers = wrong.filter((location) => location.enabled === 'y').map((location) => location.number);
    if (numbers.length > 0) await this.ask(`-break-disable ${numbers.join(' ')}`);
  }

  /** A library may bring a false location, and reach it before it has been switched off. */
  isFalseHit(fields: MiTuple): boolean {
    const breakpoint = this.find(fields.bkptno);
    if (breakpoint?.kind !== 'code') return !breakpoint && this.dropped.has(Number(fields.bkptno));
    const address = tupleOf(fields.frame)?.addr;
    const location = gdbLocationsOf(breakpoint).find(({ addr }) => addr === address);
    if (!location || !isFalse(breakpoint, location)) return false;
    breakpoint.hits--;
    return true;
  }

  /** With `forced`, a condition that only the device understands rules the host out, and is no error. */
  async setCondition(breakpoint: Breakpoint, condition = '', forced = false): Promise<void> {
    if (!breakpoint.host) return;
    const force = forced && condition ? '-force ' : '';
    const { error } = await this.session
      .requireHost()
      .tryConsole(`condition ${force}${breakpoint.host.number} ${condition}`);
    if (error !== undefined) throw errors.fromGdb(error);
  }

  async setEnabled(breakpoint: Breakpoint, enabled: boolean, location = breakpoint.host): Promise<void> {
    if (!location) return;
    await this.ask(`-break-${enabled ? 'enable' : 'disable'} ${location.number}`);
    const { fields } = (await this.session.host?.gdb.ask(`-break-info ${breakpoint.host?.number}`)) ?? {};
    breakpoint.host &&= tuplesOf(tupleOf(fields?.BreakpointTable)?.body)[0] ?? breakpoint.host;
  }

  async setIgnoreCount({ host, ignoreCount }: Breakpoint): Promise<void> {
    if (host) await this.ask(`-break-after ${host.number} ${ignoreCount}`);
  }

  async remove(breakpoint: Breakpoint): Promise<void> {
    const { host } = breakpoint;
    breakpoint.host = undefined;
    if (host) await this.ask(`-break-delete ${host.number}`);
  }

  /** gdb has changed a breakpoint, or has made one for a command that was handed to it. */
  changed(description: MiTuple, isNew: boolean): void {
    const { breakpoints } = this.session;
    const known = this.find(description.number);
    if (isNew && this.session.control.forks.claims(description)) return;
    if (isNew) {
      const options = { condition: textOf(description.cond), temporary: description.disp === 'del' };
      breakpoints.add({ kind: 'host', ...commonFields(breakpoints.nextNumber, options), host: description });
    } else if (known) {
      const newHits = Number(description.times) - Number(known.host?.times);
      if (newHits > 0) known.hits += newHits;
      if (newHits > 0) known.ignoreCount = Number(description.ignore ?? 0);
      known.host = description;
      if (known.kind !== 'code') return;
      this.holdLibraries(known);
      void this.dropFalseLocations(known);
    }
  }

  /** A library that the program has opened may hold device code for the place that gdb has found in it. */
  private holdLibraries(breakpoint: CodeBreakpoint): void {
    const { code, host, device, breakpoints } = this.session;
    for (const location of breakpoint.device.length === 0 ? gdbLocationsOf(breakpoint) : []) {
      const isNew = isOwnSource(location) && code.held.sourceFiles(String(location.fullname)).length === 0;
      const library = isNew ? host?.libraryAt(Number(location.addr)) : undefined;
      if (library && code.holdLibrary(library, device?.target)) breakpoints.resolveOnDevice(breakpoint);
    }
  }

  deleted(gdbNumber: number): void {
    const breakpoint = this.find(gdbNumber);
    if (!breakpoint) return;
    breakpoint.host = undefined;
    void this.session.breakpoints.remove(breakpoint);
  }

  find(gdbNumber: unknown): Breakpoint | undefined {
    return this.session.breakpoints.all.find(({ host }) => host && Number(host.number) === Number(gdbNumber));
  }

  reasonOf(thread: HostThread, fields: MiTuple, text: string): StopReason {
    const breakpoint = this.find(fields.bkptno ?? watchNumberOf(fields));
    const hits: BreakpointHit[] = breakpoint ? [{ breakpoint }] : [];
    const lines = text.split('\n').map((line) => {
      if (!/^(Thread \d|Temporary |Breakpoint \d|Catchpoint \d|Hardware |Watchpoint \d|Error in test)/.test(line))
        return line;
      return this.renumber(line.replace(/^Thread [\d.]+/, `Thread ${this.session.threads.idOf(thread)}`), true);
    });
    return { kind: 'host', cause: textOf(fields.reason) ?? '', report: lines.join('\n'), hits, fields };
  }

  /** Puts the session's number for gdb's in one line of gdb's output. */
  renumber(line: string, withLocation = false): string {
    return line.replace(NUMBER_IN_TEXT, (whole, word: string, number: string, place?: string) => {
      const breakpoint = this.find(number);
      if (!breakpoint) return whole;
      const locations = hostLocationsOf(breakpoint);
      const several = breakpoint.kind === 'code' && locations.length + breakpoint.device.length > 1;
      const index = place ? locations.findIndex((location) => location.number === `${number}.${place}`) : 0;
      return `${word} ${breakpoint.number}${several && withLocation ? `.${index + 1}` : ''}`;
    });
  }

  private async ask(command: string): Promise<void> {
    await this.session.host?.gdb.ask(command);
  }
}

export function watchNumberOf(fields: MiTuple): number {
  return Number(tupleOf(fields.wpt ?? fields['hw-rwpt'] ?? fields['hw-awpt'])?.number);
}

function gdbLocation(spec: LocationSpec): string {
  if (spec.kind === 'line') return `--source ${quote(spec.file)} --line ${spec.line}`;
  // Over MI, each option of an explicit location is a word of its own, with two dashes.
  const parts = spec.text.replace(/^-q\s/, '-qualified ').split(/(?:^|\s+)-(source|function|label|line|qualified)\s+/);
  if (parts.length === 1) return quote(spec.text);
  return parts.map((part, index) => (index % 2 ? `--${part}` : part && quote(unquote(part)))).join(' ');
}
