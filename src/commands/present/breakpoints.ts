import { hex } from '../../common/hex.js';
import type { Breakpoint, BreakpointLocation, BreakpointSummary } from '../../service/index.js';
import type { Interpreter } from '../command.js';
import { pcText } from './frames.js';

export const DISPOSITIONS = { keep: 'keep', delete: 'del', disable: 'dis' };

const WATCH_COMMANDS = { write: 'watch', read: 'rwatch', access: 'awatch' };
const WATCH_TITLES: Readonly<Record<string, string>> = {
  'hw watchpoint': 'Hardware watchpoint',
  'read watchpoint': 'Hardware read watchpoint',
  'acc watchpoint': 'Hardware access (read/write) watchpoint',
};
const STATE_MARKS = { enabled: 'y', disabled: 'n', invalid: 'N*' };

export function watchpointTitle({ type, number, what }: BreakpointSummary): string {
  return `${WATCH_TITLES[type] ?? 'Watchpoint'} ${number}: ${what}`;
}

/** The locations that the console lists for a breakpoint in code. */
export function shownLocations({ kind, locations }: Breakpoint): BreakpointLocation[] {
  return kind === 'code' ? locations.filter(({ isPending }) => !isPending) : [];
}

/** Tells which other breakpoints are at each address of a new one. */
export function notesOnOthers(made: Breakpoint, all: readonly Breakpoint[]): string {
  const isAt = (breakpoint: Breakpoint, { side, address }: BreakpointLocation): boolean =>
    shownLocations(breakpoint).some((location) => location.side === side && location.address === address);
  const notes = shownLocations(made).map((location) => {
    const names = all
      .filter((other) => other.number !== made.number && isAt(other, location))
      .map(({ number, thread, enabled }) => {
        const everywhere = made.thread === undefined ? '' : ' (all threads)';
        return `${number}${thread === undefined ? everywhere : ` (thread ${thread})`}${enabled ? '' : ' (disabled)'}`;
      });
    if (names.length === 0) return '';
    const list = names.length > 1 ? `s ${names.slice(0, -1).join(', ')} and ${names.at(-1)}` : ` ${names[0]}`;
    return `Note: breakpoint${list} also set at pc ${hex(location.address)}.\n`;
  });
  return notes.join('');
}

export function breakpointTable(interpreter: Interpreter, breakpoints: readonly Breakpoint[]): string {
  const typeWidth = Math.max(14, ...breakpoints.map(({ type }) => type.length));
  const row = (number: string, type: string, disposition: string, enabled: string, rest: string): string =>
    `${number.padEnd(7)} ${type.padEnd(typeWidth)} ${disposition.padEnd(4)} ${enabled.padEnd(3)} ${rest}`.trimEnd();
  const lines = [row('Num', 'Type', 'Disp', 'Enb', `${'Address'.padEnd(18)} What`)];
  for (const breakpoint of breakpoints) {
    const { number, type, enabled, afterHit, kind } = breakpoint;
    const locations = kind === 'other' ? breakpoint.locations : shownLocations(breakpoint);
    const where =
      locations.length === 1 ? locationText(interpreter, locations[0]) : summaryOf(breakpoint, locations.length);
    lines.push(row(String(number), type, DISPOSITIONS[afterHit], enabled ? 'y' : 'n', where));
    lines.push(...detailsOf(interpreter, breakpoint));
    for (const [index, location] of locations.length > 1 && kind === 'code' ? locations.entries() : []) {
      const mark = STATE_MARKS[location.state] + (enabled ? '' : '-');
      lines.push(row(`${number}.${index + 1}`, '', '', mark, locationText(interpreter, location)));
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
  const { location, format, lane, afterHit, access, what, event } = breakpoint;
  const thread = breakpoint.thread === undefined ? '' : ` thread ${breakpoint.thread}`;
  if (access) return `${WATCH_COMMANDS[access]} ${what}${thread}`;
  if (breakpoint.kind === 'catch') {
    const subject = /^(syscall|signal)$/.test(String(event)) && !what?.startsWith('<') ? what : breakpoint.pattern;
    return `catch ${event} ${subject?.replaceAll(',', '') ?? ''}`.trimEnd();
  }
  if (format !== undefined) return `dprintf ${location},${format}`;
  return `${afterHit === 'delete' ? 'tbreak' : 'break'} ${location}${thread}${lane === undefined ? '' : ` -lane ${lane}`}`;
}

function locationText(
  interpreter: Interpreter,
  { address, position, symbol = '', inferiors, function: name = '??' }: BreakpointLocation,
): string {
  const { style, service } = interpreter;
  const what = position ? `in ${style.function(name)} at ${style.file(position.file.name)}:${position.line}` : symbol;
  return `${pcText(interpreter, address)} ${what}${service.hasSeveralInferiors && inferiors.length > 0 ? ` inf ${inferiors}` : ''}`;
}

function summaryOf({ kind, what = '', location }: Breakpoint, count: number): string {
  if (kind === 'watch' || kind === 'catch') return `${''.padEnd(18)} ${what}`;
  return count > 0 ? '<MULTIPLE>' : `${'<PENDING>'.padEnd(18)} ${location}`;
}

function detailsOf({ service }: Interpreter, breakpoint: Breakpoint): string[] {
  const { condition, thread, lane, format, hits, ignoreCount, enableCount, commands } = breakpoint;
  const only = thread === undefined ? undefined : service.threads.all().find(({ number }) => number === thread);
  const noun = breakpoint.kind === 'catch' ? 'catchpoint' : 'breakpoint';
  const details = [
    condition && `\tstop only if ${condition}`,
    thread !== undefined && `\tstop only in thread ${only?.id ?? thread}`,
    lane !== undefined && `\tstop only in lane ${lane}`,
    hits > 0 && `\t${noun} already hit ${hits} time${hits === 1 ? '' : 's'}`,
    ignoreCount > 0 && `\tignore next ${ignoreCount} hits`,
    enableCount > 1 && `\tdisable after ${ignoreCount > 0 ? 'additional' : 'next'} ${enableCount} hits`,
    format && `        printf ${format}`,
    ...commands.map((line) => `        ${line.trim()}`),
  ];
  return details.filter((line) => typeof line === 'string');
}
