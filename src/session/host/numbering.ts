/** gdb numbers its own breakpoints and threads, so its words are translated into the session's numbers. */

import type { BreakpointList } from '../breakpoints/list.js';
import { hostLocationsOf } from '../breakpoints/list.js';
import type { StopReason } from '../events.js';
import type { MiTuple } from './mi.js';
import { textOf } from './mi.js';
import { watchNumberOf } from './records.js';

const NUMBER_IN_TEXT = /\b([Bb]reakpoint|[Ww]atchpoint|[Cc]atchpoint|Dprintf) (\d+)(?:\.(\d+))?\b/;
const NAMES_NUMBER = /^(Thread \d|Temporary |Breakpoint \d|Catchpoint \d|Hardware |Watchpoint \d|Error in test)/;

/** These fields of a stop are in gdb's own numbers, or say that it has stopped one thread only. */
const GDB_ONLY = ['thread-id', 'stopped-threads', 'core', 'locno'];

/** The cause of a stop that an error of gdb's has brought about. */
export const GDB_ERROR = 'error';

/** Puts the session's number for gdb's in one line of gdb's output. */
export function renumber(list: BreakpointList, line: string, withLocation = false): string {
  return line.replace(NUMBER_IN_TEXT, (whole, word: string, number: string, place?: string) => {
    const breakpoint = list.byGdbNumber(Number(number));
    if (!breakpoint) return whole;
    const locations = hostLocationsOf(breakpoint);
    const several = breakpoint.kind === 'code' && locations.length + breakpoint.device.length > 1;
    const index = place ? locations.findIndex((location) => location.number === `${number}.${place}`) : 0;
    return `${word} ${breakpoint.number}${several && withLocation ? `.${index + 1}` : ''}`;
  });
}

/** `threadId` is the session's name for the thread, and `text` is gdb's account of the stop. */
export function stopReasonOf(
  list: BreakpointList,
  threadId: string,
  fields: MiTuple,
  text: string,
): StopReason & { readonly kind: 'host' } {
  const breakpoint = list.byGdbNumber(Number(fields.bkptno ?? watchNumberOf(fields)));
  const lines = text
    .split('\n')
    .map((line) =>
      NAMES_NUMBER.test(line) ? renumber(list, line.replace(/^Thread [\d.]+/, `Thread ${threadId}`), true) : line,
    );
  const locno = NUMBER_IN_TEXT.exec(lines.find((line) => NAMES_NUMBER.test(line)) ?? '')?.[3];
  const record = Object.fromEntries(
    Object.entries(fields)
      .filter(([name]) => !GDB_ONLY.includes(name))
      .flatMap((field) => (field[0] === 'bkptno' && locno ? [field, ['locno', locno]] : [field])),
  );
  if (record.wpnum) record.wpnum = String(list.byGdbNumber(Number(record.wpnum))?.number ?? record.wpnum);
  return {
    kind: 'host',
    cause: textOf(fields.reason) ?? '',
    report: lines.join('\n'),
    hits: breakpoint ? [{ breakpoint }] : [],
    signal: textOf(fields['signal-name']),
    signalMeaning: textOf(fields['signal-meaning']),
    hasReturnValue: 'return-value' in fields,
    error: fields.reason === GDB_ERROR ? String(fields.msg) : undefined,
    record,
  };
}
