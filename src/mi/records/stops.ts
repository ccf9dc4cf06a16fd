/** The fields of `*stopped`. */

import { DISPOSITIONS } from '../../commands/present/breakpoints.js';
import { SIGNAL_MEANINGS } from '../../commands/present/stops.js';
import { laneRanges } from '../../commands/present/threads.js';
import type { Exit, HipError, Service, Stop } from '../../service/index.js';
import { lanesOf } from '../../service/index.js';
import type { Fields } from '../output.js';
import { watchFields } from './breakpoints.js';
import { selectedFrameFields } from './frames.js';

const WATCH_REASONS = {
  write: 'watchpoint-trigger',
  read: 'read-watchpoint-trigger',
  access: 'access-watchpoint-trigger',
};

export function exitCodeText(code: number | undefined): string | undefined {
  return code === undefined ? undefined : code === 0 ? '0' : `0${code.toString(8)}`;
}

function signalFields(signal: string): Fields {
  return { 'signal-name': signal, 'signal-meaning': SIGNAL_MEANINGS[signal] ?? `Signal ${signal}` };
}

export function exitFields({ code, signal }: Exit): Fields {
  if (signal) return { reason: 'exited-signalled', ...signalFields(signal) };
  return code ? { reason: 'exited', 'exit-code': exitCodeText(code) } : { reason: 'exited-normally' };
}

function hipErrorFields({ code, name, text }: HipError): Fields {
  return { 'hiperr-code': code, 'hiperr-name': name, 'hiperr-str': text };
}

function reasonFields({ reason, breakpoints: [breakpoint] }: Stop): Fields {
  switch (reason.kind) {
    case 'breakpoint': {
      const { location } = reason;
      const lanes = laneRanges(lanesOf(reason.lanes));
      const disp = DISPOSITIONS[breakpoint.afterHit];
      return { reason: 'breakpoint-hit', disp, bkptno: breakpoint.number, locno: location, 'hit-lanes': lanes };
    }
    case 'watch': {
      const [{ watchpoint, oldValue, value }] = reason.reports;
      const values = watchpoint.access === 'read' ? { value } : { old: oldValue, new: value };
      return { reason: WATCH_REASONS[watchpoint.access ?? 'write'], ...watchFields(watchpoint), value: values };
    }
    case 'watch-ended':
      return { reason: 'watchpoint-scope', wpnum: reason.numbers[0] };
    case 'stepped':
      return { reason: 'end-stepping-range' };
    case 'arrived':
      return { reason: reason.isReturn ? 'function-finished' : 'location-reached' };
    case 'signal':
      return { reason: 'signal-received', ...signalFields(reason.signal) };
    case 'finding': {
      const [{ kind, message, id }] = reason.findings;
      return { reason: 'signal-received', ...signalFields('SIGTRAP'), finding: { id, kind, message } };
    }
    case 'paused':
      return { reason: 'signal-received', ...signalFields('0') };
    case 'code-object':
      return { reason: 'solib-event', [reason.change === 'loaded' ? 'added' : 'removed']: [reason.uri] };
    case 'host':
      if (!breakpoint) return reason.record;
      return {
        ...reason.record,
        ...(reason.hipError && hipErrorFields(reason.hipError)),
        ...('bkptno' in reason.record ? { bkptno: breakpoint.number } : watchFields(breakpoint)),
      };
    case 'history-edge':
      return { reason: 'no-history' };
    case 'wave-exited':
      return { reason: 'no-resumed' };
    default:
      return {};
  }
}

/** The thread that stopped must be the selected one. */
export async function stopFields(service: Service, stop: Stop): Promise<Fields> {
  const { reason, thread } = stop;
  const { level: _, ...frame } = (await selectedFrameFields(service)) ?? {};
  const live = thread?.state === 'exited' ? undefined : thread;
  const own = reason.kind === 'host' ? reason.record.frame : undefined;
  const returned = reason.kind === 'arrived' ? await reason.returned?.record() : undefined;
  return {
    ...reasonFields(stop),
    frame: own ?? (frame.addr === undefined ? undefined : frame),
    ...(returned && { 'gdb-result-var': `$${returned.number}`, 'return-value': returned.text }),
    'thread-id': live?.number,
    'lane-id': live?.lane,
    'stopped-threads': service.settings.nonStop ? (live ? [live.number] : []) : 'all',
  };
}
