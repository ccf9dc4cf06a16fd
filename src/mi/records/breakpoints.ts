import { DISPOSITIONS, shownLocations } from '../../commands/present/breakpoints.js';
import { hex } from '../../common/hex.js';
import type { Breakpoint, BreakpointLocation, BreakpointSummary, Service } from '../../service/index.js';
import type { Fields } from '../output.js';
import { groupOf } from './threads.js';

const COLUMNS = [
  [7, 'number', 'Num'],
  [14, 'type', 'Type'],
  [4, 'disp', 'Disp'],
  [3, 'enabled', 'Enb'],
  [18, 'addr', 'Address'],
  [40, 'what', 'What'],
] as const;

const STATE_MARKS = { enabled: 'y', disabled: 'n', invalid: 'N' };

function addressField({ address }: BreakpointLocation): string {
  return Number.isNaN(address) ? '<PENDING>' : hex(address, 16);
}

function locationFields(location: BreakpointLocation, groups: string[]): Fields {
  const { state, symbol, position, path, side, isLoaded, inferiors } = location;
  return {
    enabled: STATE_MARKS[state],
    addr: addressField(location),
    func: location.function,
    at: side === 'device' ? symbol?.replace(/(?<!\+\d+)>$/, '+0>') : symbol,
    file: position?.file.name,
    fullname: path,
    line: position?.line,
    'thread-groups': side === 'device' && isLoaded ? inferiors.map((number) => groupOf({ number })) : groups,
  };
}

/** A lone location is listed too if it is off, which the breakpoint's own fields could not tell. */
const needsList = (locations: readonly Fields[]): boolean =>
  locations.length > 1 || locations.some(({ enabled }) => enabled !== 'y');

function placeFields(breakpoint: Breakpoint, locations: readonly Fields[], groups: string[]): Fields {
  const { kind, what, event, pattern: regexp } = breakpoint;
  if (kind !== 'code') {
    const addr = breakpoint.locations.length > 1 ? '<MULTIPLE>' : breakpoint.locations.map(addressField)[0];
    return { addr, what, 'catch-type': event, regexp, 'thread-groups': groups };
  }
  if (locations.length === 0) return { addr: '<PENDING>', pending: breakpoint.location };
  const [{ enabled: _, ...only }] = locations;
  return needsList(locations) ? { addr: '<MULTIPLE>' } : only;
}

export function breakpointFields(service: Service, breakpoint: Breakpoint): Fields {
  const { number, type, afterHit, enabled, condition, thread, lane, format, hits, ignoreCount, commands } = breakpoint;
  const groups = service.inferiors.map(groupOf);
  const locations = shownLocations(breakpoint).map((each) => locationFields(each, groups));
  const script = [...(format ? [`printf ${format}`] : []), ...commands];
  return {
    number,
    type,
    disp: DISPOSITIONS[afterHit],
    enabled: enabled ? 'y' : 'n',
    ...placeFields(breakpoint, locations, groups),
    cond: condition,
    thread,
    lane,
    times: hits,
    ignore: ignoreCount || undefined,
    script: script.length > 0 ? script : undefined,
    'original-location': breakpoint.location,
    locations: needsList(locations)
      ? locations.map((each, index) => ({ number: `${number}.${index + 1}`, ...each }))
      : undefined,
  };
}

export function tableFields(body: readonly Fields[]): Fields {
  const hdr = COLUMNS.map(([width, name, title]) => {
    return { width, alignment: name === 'what' ? 2 : -1, col_name: name, colhdr: title };
  });
  return { BreakpointTable: { nr_rows: body.length, nr_cols: hdr.length, hdr, body } };
}

/** The name of the field that tells of a watchpoint, when it is made and when it is hit. */
export function watchFields(breakpoint: BreakpointSummary): Fields {
  const name = { 'read watchpoint': 'hw-rwpt', 'acc watchpoint': 'hw-awpt' }[breakpoint.type] ?? 'wpt';
  return { [name]: { number: breakpoint.number, exp: breakpoint.what } };
}
