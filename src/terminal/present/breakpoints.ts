import { hostLocationsOf } from '../../session/breakpoints/host-breakpoints.js';
import { type Breakpoint, type CodeBreakpoint, WATCH_COMMANDS } from '../../session/breakpoints/model.js';
import { type MiTuple, textOf } from '../../session/host/mi.js';
import type { Terminal } from '../terminal.js';
import { addressText } from './frames.js';

/** One location of a breakpoint, on either side. */
export interface Place {
  readonly address: number;
  readonly enabled: 'y' | 'n' | 'N*';
  readonly function?: string;
  readonly file?: string;
  readonly line?: number;
  /** `<name+offset>`, for code with no lines. */
  readonly symbol?: string;
  /** Set if there are several. */
  readonly inferior?: string;
}

const WATCH_TYPES = { write: 'hw watchpoint', read: 'read watchpoint', access: 'acc watchpoint' };
const WATCH_ACCESSES = ['write', 'read', 'access'] as const;
export const DISPOSITIONS = { keep: 'keep', delete: 'del', disable: 'dis' };
const HOST_TITLES: Readonly<Record<string, string>> = {
  'hw watchpoint': 'Hardware watchpoint',
  'read watchpoint': 'Hardware read watchpoint',
  'acc watchpoint': 'Hardware access (read/write) watchpoint',
};

export function isWatchpoint({ kind, host }: Breakpoint): boolean {
  return kind === 'watch' || String(host?.type).endsWith('watchpoint');
}

export function hostWatchpointTitle({ number, host }: Breakpoint): string {
  return `${HOST_TITLES[String(host?.type)] ?? 'Watchpoint'} ${number}: ${host?.what}`;
}

/** The host's first. As in ROCgdb, a device function is pending until its code is loaded. */
export function placesOf({ session }: Terminal, breakpoint: CodeBreakpoint): Place[] {
  const ifSeveral = (text: string): string | undefined => (session.inferiors.areSeveral ? text : undefined);
  const onHost = hostLocationsOf(breakpoint).map(
    (location): Place => ({
      address: Number(location.addr),
      enabled: location.enabled === 'N' ? 'N*' : location.enabled === 'y' ? 'y' : 'n',
      function: textOf(location.func),
      file: textOf(location.file),
      line: Number(location.line),
      symbol: textOf(location.at),
      inferior: ifSeveral(String(location['thread-groups']).replaceAll('i', '')),
    }),
  );
  const isPending = breakpoint.spec.kind === 'function' && session.program?.kind === 'host' && onHost.length === 0;
  const onDevice = breakpoint.device.filter(({ loaded }) => loaded || !isPending);
  const placeOf = ({ inferior, site, enabled, condition }: (typeof onDevice)[number]): Place => ({
    address: site.address,
    enabled: condition instanceof Error ? 'N*' : enabled ? 'y' : 'n',
    function: site.function.signature,
    file: site.position?.file.name,
    line: site.position?.line,
    inferior: ifSeveral(String(inferior.number)),
    symbol: `<${site.function.signature}${site.address > site.function.entry ? `+${site.address - site.function.entry}` : ''}>`,
  });
  return [...onHost, ...onDevice.map(placeOf)];
}

export function breakpointTable(terminal: Terminal, breakpoints: readonly Breakpoint[]): string {
  const typeWidth = Math.max(14, ...breakpoints.map((breakpoint) => typeOf(breakpoint).length));
  const row = (number: string, type: string, disposition: string, enabled: string, rest: string): string =>
    `${number.padEnd(7)} ${type.padEnd(typeWidth)} ${disposition.padEnd(4)} ${enabled.padEnd(3)} ${rest}`.trimEnd();
  const lines = [row('Num', 'Type', 'Disp', 'Enb', `${'Address'.padEnd(18)} What`)];
  for (const breakpoint of breakpoints) {
    const { number, enabled, afterHit } = breakpoint;
    const places = breakpoint.kind === 'code' ? placesOf(terminal, breakpoint) : [];
    const where = places.length === 1 ? placeText(terminal, places[0]) : summaryOf(breakpoint, places.length);
    lines.push(row(String(number), typeOf(breakpoint), DISPOSITIONS[afterHit], enabled ? 'y' : 'n', where));
    lines.push(...detailsOf(terminal, breakpoint));
    for (const [index, place] of places.length > 1 ? places.entries() : []) {
      lines.push(
        row(`${number}.${index + 1}`, '', '', place.enabled + (enabled ? '' : '-'), placeText(terminal, place)),
      );
    }
  }
  if (lines.some((line) => / N\* /.test(line))) lines.push('(*): Breakpoint condition is invalid at this location.');
  return `${lines.join('\n')}\n`;
}

/** The commands that make a breakpoint again. */
export function breakpointScript(breakpoint: Breakpoint): string {
  const { condition, ignoreCount, commands, enabled } = breakpoint;
  const lines = [
    creationOf(breakpoint),
    condition && `  condition $bpnum ${condition}`,
    ignoreCount > 0 && `  ignore $bpnum ${ignoreCount}`,
    ...(commands.length > 0 ? ['  commands', ...commands.map((line) => `    ${line.trim()}`), '  end'] : []),
    !enabled && 'disable $bpnum',
  ];
  return `${lines.filter(Boolean).join('\n')}\n`;
}

function creationOf(breakpoint: Breakpoint): string {
  const thread = breakpoint.thread === undefined ? '' : ` thread ${breakpoint.thread}`;
  if (breakpoint.kind === 'watch') return `${WATCH_COMMANDS[breakpoint.access]} ${breakpoint.expression}${thread}`;
  if (breakpoint.kind === 'host') {
    const { type, what } = breakpoint.host ?? {};
    const access = WATCH_ACCESSES.find((each) => WATCH_TYPES[each] === type) ?? 'write';
    return isWatchpoint(breakpoint) ? `${WATCH_COMMANDS[access]} ${what}` : catchOf(breakpoint.host ?? {});
  }
  const { spec, format, lane, afterHit } = breakpoint;
  if (format !== undefined) return `dprintf ${spec.text},${format}`;
  return `${afterHit === 'delete' ? 'tbreak' : 'break'} ${spec.text}${thread}${lane === undefined ? '' : ` -lane ${lane}`}`;
}

function catchOf({ 'catch-type': event, what, regexp }: MiTuple): string {
  const subject = /^(syscall|signal)$/.test(String(event)) && !String(what).startsWith('<') ? what : regexp;
  return `catch ${event} ${String(subject ?? '').replaceAll(',', '')}`.trimEnd();
}

export function typeOf(breakpoint: Breakpoint): string {
  if (breakpoint.kind === 'code') return breakpoint.format === undefined ? 'breakpoint' : 'dprintf';
  if (breakpoint.kind === 'host') return String(breakpoint.host?.type);
  return breakpoint.software ? 'watchpoint' : WATCH_TYPES[breakpoint.access];
}

function placeText(terminal: Terminal, { address, file, line, symbol, inferior, function: name }: Place): string {
  const { style } = terminal;
  const what = file ? `in ${style.function(name ?? '??')} at ${style.file(file)}:${line}` : (symbol ?? '');
  return `${addressText(terminal, address)} ${what}${inferior ? ` inf ${inferior}` : ''}`;
}

function summaryOf(breakpoint: Breakpoint, placeCount: number): string {
  const columns = (address: unknown, what: unknown): string => `${String(address ?? '').padEnd(18)} ${what ?? ''}`;
  if (breakpoint.kind === 'watch') return columns('', breakpoint.expression);
  if (breakpoint.kind === 'code') return placeCount > 0 ? '<MULTIPLE>' : columns('<PENDING>', breakpoint.spec.text);
  const { addr, what, func, file, line, at } = breakpoint.host ?? {};
  return columns(addr, what ?? (file ? `in ${func} at ${file}:${line}` : at));
}

function detailsOf({ session }: Terminal, breakpoint: Breakpoint): string[] {
  const { condition, thread, hits, ignoreCount, commands } = breakpoint;
  const code = breakpoint.kind === 'code' ? breakpoint : undefined;
  const only = thread === undefined ? undefined : session.threads.all().find(({ number }) => number === thread);
  const noun = breakpoint.host?.type === 'catchpoint' ? 'catchpoint' : 'breakpoint';
  const details = [
    condition && `\tstop only if ${condition}`,
    thread !== undefined && `\tstop only in thread ${only ? session.threads.idOf(only) : thread}`,
    code?.lane !== undefined && `\tstop only in lane ${code.lane}`,
    hits > 0 && `\t${noun} already hit ${hits} time${hits === 1 ? '' : 's'}`,
    ignoreCount > 0 && `\tignore next ${ignoreCount} hits`,
    code?.format && `        printf ${code.format}`,
    ...commands.map((line) => `        ${line.trim()}`),
  ];
  return details.filter((line) => typeof line === 'string');
}
