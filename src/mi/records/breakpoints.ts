import { hex } from '../../common/hex.js';
import { hostLocationsOf } from '../../session/breakpoints/host-breakpoints.js';
import type { Breakpoint, CodeBreakpoint } from '../../session/breakpoints/model.js';
import type { Session } from '../../session/session.js';
import { DISPOSITIONS, typeOf } from '../../terminal/present/breakpoints.js';
import type { Fields } from '../output.js';
import { positionFields } from './frames.js';
import { groupOf } from './threads.js';

const COLUMNS = [
  [7, 'number', 'Num'],
  [14, 'type', 'Type'],
  [4, 'disp', 'Disp'],
  [3, 'enabled', 'Enb'],
  [18, 'addr', 'Address'],
  [40, 'what', 'What'],
] as const;

/** The host's first, as the console numbers them. */
function locationsOf(breakpoint: CodeBreakpoint, groups: string[]): Fields[] {
  const onHost = hostLocationsOf(breakpoint).map(({ enabled, addr, func, at, file, fullname, line }) => {
    return { enabled, addr, func, at, file, fullname, line, 'thread-groups': groups };
  });
  const onDevice = breakpoint.device.map(({ site, enabled, condition, loaded, inferior }) => {
    const { address, position, function: symbol } = site;
    return {
      enabled: condition instanceof Error ? 'N' : enabled ? 'y' : 'n',
      addr: hex(address, 16),
      ...(position ? { func: symbol.signature } : { at: `<${symbol.signature}+${address - symbol.entry}>` }),
      ...positionFields(position),
      'thread-groups': loaded ? [groupOf(inferior)] : groups,
    };
  });
  return [...onHost, ...onDevice];
}

/** A lone location is listed too if it is off, which the breakpoint's own fields could not tell. */
const needsList = (locations: readonly Fields[]): boolean =>
  locations.length > 1 || locations.some(({ enabled }) => enabled !== 'y');

function placeFields(breakpoint: Breakpoint, locations: readonly Fields[], groups: string[]): Fields {
  if (breakpoint.kind === 'watch') return { what: breakpoint.expression, 'thread-groups': groups };
  if (breakpoint.kind === 'host') {
    const { what, addr, regexp, 'catch-type': event } = breakpoint.host ?? {};
    return { addr, what, 'catch-type': event, regexp, 'thread-groups': groups };
  }
  if (locations.length === 0) return { addr: '<PENDING>', pending: breakpoint.spec.text };
  const [{ enabled: _, ...only }] = locations;
  return needsList(locations) ? { addr: '<MULTIPLE>' } : only;
}

export function breakpointFields(session: Session, breakpoint: Breakpoint): Fields {
  const { number, afterHit, enabled, condition, thread, hits, ignoreCount, commands } = breakpoint;
  const code = breakpoint.kind === 'code' ? breakpoint : undefined;
  const groups = session.inferiors.all.map(groupOf);
  const locations = code ? locationsOf(code, groups) : [];
  const script = [...(code?.format ? [`printf ${code.format}`] : []), ...commands];
  const origin = breakpoint.kind === 'watch' ? breakpoint.expression : breakpoint.host?.['original-location'];
  return {
    number,
    type: typeOf(breakpoint),
    disp: DISPOSITIONS[afterHit],
    enabled: enabled ? 'y' : 'n',
    ...placeFields(breakpoint, locations, groups),
    cond: condition,
    thread,
    lane: code?.lane,
    times: hits,
    ignore: ignoreCount || undefined,
    script: script.length > 0 ? script : undefined,
    'original-location': code?.spec.text ?? origin,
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
export function watchFields(breakpoint: Breakpoint): Fields {
  const name = { 'read watchpoint': 'hw-rwpt', 'acc watchpoint': 'hw-awpt' }[typeOf(breakpoint)] ?? 'wpt';
  const exp = breakpoint.kind === 'watch' ? breakpoint.expression : breakpoint.host?.what;
  return { [name]: { number: breakpoint.number, exp } };
}
