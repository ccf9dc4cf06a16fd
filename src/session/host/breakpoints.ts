/** The host's half of each breakpoint, which gdb holds. */

import { quote } from '../../common/quote.js';
import type { UserError } from '../../common/user-error.js';
import type { BreakpointList } from '../breakpoints/list.js';
import { isFalseLocation } from '../breakpoints/list.js';
import { unquote } from '../breakpoints/location.js';
import type { Breakpoint, CodeBreakpoint, LocationSpec } from '../breakpoints/model.js';
import { errors, UnresolvedLocation } from '../errors.js';
import type { ThreadList } from '../thread-list.js';
import type { Focus } from '../threads.js';
import type { HostThreadStop } from './events.js';
import { conditionInHook, HIP_ERROR_EVENT, HIP_ERROR_HOOK } from './hip-errors.js';
import { tupleOf, tuplesOf } from './mi.js';
import type { GdbBreakpoint, HostLocation } from './model.js';
import { breakpointOf } from './records.js';
import type { HostSlot } from './slot.js';

const UNRESOLVED =
  /^(Function .* not defined|No source file named|No label|No (compiled code for )?line \d+ in|No symbol table is loaded)/;

const FORMAT = /^("(?:[^"\\]|\\.)*")\s*(?:,(.+))?$/;

export function checkFormat(format: string): void {
  if (!FORMAT.test(format)) throw errors.badFormat();
}

export class HostBreakpoints {
  /** gdb's numbers of the breakpoints that had only false locations. */
  private readonly dropped = new Set<number>();

  constructor(
    private readonly hosts: HostSlot,
    private readonly threads: ThreadList,
    private readonly list: BreakpointList,
  ) {}

  /** Returns gdb's reason if it refuses. */
  async insert(breakpoint: CodeBreakpoint, allowsPending: boolean, condition = ''): Promise<UserError | undefined> {
    const host = this.hosts.require();
    const threads = breakpoint.thread === undefined ? [] : this.threads.all();
    const thread = threads.find(({ number }) => number === breakpoint.thread);
    const onDevice = breakpoint.device.length > 0;
    if (onDevice && (thread?.kind === 'wave' || breakpoint.lane !== undefined)) return undefined;
    const [, format, values] = FORMAT.exec(breakpoint.format ?? '') ?? [];
    const command = [
      format ? '-dprintf-insert -d' : '-break-insert -d',
      breakpoint.afterHit === 'delete' && '-t',
      allowsPending && !onDevice && '-f',
      thread?.kind === 'host' && `-p ${thread.gdbId}`,
      condition && `-c ${quote(condition)}`,
      gdbLocation(breakpoint.spec),
      format,
      values && quote(values),
    ];
    const { fields, error } = await host.gdb.ask(command.filter(Boolean).join(' '));
    const record = tupleOf(fields.bkpt);
    breakpoint.host = record && breakpointOf(record);
    // Another gdb counts from 1 again.
    this.dropped.delete(Number(breakpoint.host?.number));

    if (error === undefined) return undefined;
    return UNRESOLVED.test(error) ? new UnresolvedLocation(error) : errors.fromGdb(error);
  }

  /** gdb announces the catchpoint, and the table takes it from there. */
  async insertCatchpoint(focus: Focus, event: string, pattern: string, isTemporary: boolean): Promise<void> {
    const t = isTemporary ? 't' : '';
    const onHook = `with breakpoint pending on -- ${t}break ${HIP_ERROR_HOOK}`;
    const host = this.hosts.require().at(focus);
    const { error } = await host.tryConsole(event === HIP_ERROR_EVENT ? onHook : `${t}catch ${event} ${pattern}`);
    if (error !== undefined) throw errors.fromGdb(error);
  }

  /** Switches off those of gdb's locations that are no real host code of the breakpoint. */
  async dropFalseLocations(breakpoint: CodeBreakpoint): Promise<void> {
    const locations = breakpoint.host?.locations ?? [];
    const wrong = locations.filter((location) => isFalseLocation(breakpoint, location));
    if (wrong.length > 0 && wrong.length === locations.length) {
      this.dropped.add(Number(breakpoint.host?.number));
      return this.remove(breakpoint);
    }
    const numbers = wrong.filter((location) => location.enabled === 'y').map((location) => location.number);
    if (numbers.length > 0) await this.ask(`-break-disable ${numbers.join(' ')}`);
  }

  /** A library may bring a false location, and reach it before it has been switched off. */
  isFalseHit({ breakpoint: gdbNumber, address }: HostThreadStop): boolean {
    const breakpoint = this.list.byGdbNumber(gdbNumber);
    if (breakpoint?.kind !== 'code') return !breakpoint && this.dropped.has(gdbNumber);
    const location = breakpoint.host?.locations.find((each) => each.address === address);
    if (!location || !isFalseLocation(breakpoint, location)) return false;
    breakpoint.hits--;
    return true;
  }

  /** With `forced`, a condition that only the device understands rules the host out, and is no error. */
  async setCondition(breakpoint: Breakpoint, condition = '', forced = false): Promise<void> {
    if (!breakpoint.host) return;
    const force = forced && condition ? '-force ' : '';
    const { number, event, locations } = breakpoint.host;
    const host = this.hosts.require().anywhere;
    const addresses = breakpoint.kind === 'code' ? locations.map(({ address }) => Number(address)).filter(Boolean) : [];
    const text =
      event === HIP_ERROR_EVENT ? conditionInHook(condition) : await host.withOperatorsNamed(condition, addresses);
    const isOurs = breakpoint.kind === 'code' || event === HIP_ERROR_EVENT;
    if (text && isOurs && breakpoint.host.isPending) return this.insertAnew(breakpoint, text);
    const { error } = await host.tryConsole(`condition ${force}${number} ${text}`);
    if (error !== undefined) throw errors.fromGdb(error);
  }

  async setEnabled(
    breakpoint: Breakpoint,
    enabled: boolean,
    location: HostLocation | GdbBreakpoint | undefined = breakpoint.host,
  ): Promise<void> {
    if (!location) return;
    await this.ask(`-break-${enabled ? 'enable' : 'disable'} ${location.number}`);
    const { fields } = (await this.hosts.current?.gdb.ask(`-break-info ${breakpoint.host?.number}`)) ?? {};
    const [record] = tuplesOf(tupleOf(fields?.BreakpointTable)?.body);
    if (record) breakpoint.host &&= breakpointOf(record);
  }

  async setIgnoreCount({ host, ignoreCount }: Breakpoint): Promise<void> {
    if (host) await this.ask(`-break-after ${host.number} ${ignoreCount}`);
  }

  async remove(breakpoint: Breakpoint): Promise<void> {
    const { host } = breakpoint;
    breakpoint.host = undefined;
    if (host) await this.ask(`-break-delete ${host.number}`);
  }

  /** gdb 13 disables a pending breakpoint at the next library, if it has been given a condition since it was made. */
  private async insertAnew(breakpoint: Breakpoint, condition: string): Promise<void> {
    await this.remove(breakpoint);
    if (breakpoint.kind === 'code') await this.insert(breakpoint, true, condition);
    else {
      const flags = `-d -f ${breakpoint.afterHit === 'delete' ? '-t ' : ''}-c ${quote(condition)}`;
      const location = gdbLocation({ kind: 'host', text: HIP_ERROR_HOOK });
      const { fields } = await this.hosts.require().gdb.require(`-break-insert ${flags} ${location}`);
      breakpoint.host = breakpointOf(tupleOf(fields.bkpt) ?? {});
    }
    await this.setIgnoreCount(breakpoint);
    await this.setEnabled(breakpoint, breakpoint.enabled);
  }

  private async ask(command: string): Promise<void> {
    await this.hosts.current?.gdb.ask(command);
  }
}

function gdbLocation(spec: LocationSpec): string {
  if (spec.kind === 'line') return `--source ${quote(spec.file)} --line ${spec.line}`;
  // Over MI, each option of an explicit location is a word of its own, with two dashes.
  const parts = spec.text.replace(/^-q\s/, '-qualified ').split(/(?:^|\s+)-(source|function|label|line|qualified)\s+/);
  if (parts.length === 1) return quote(spec.text);
  return parts.map((part, index) => (index % 2 ? `--${part}` : part && quote(unquote(part)))).join(' ');
}
