/** The fields of `*stopped`. */
import type { Exit, StepEnd, Stop, StopReason } from '../../session/events.js';
import { tupleOf } from '../../session/host/mi.js';
import type { Session } from '../../session/session.js';
import { lanesOf } from '../../source/lanes.js';
import { DISPOSITIONS } from '../../terminal/present/breakpoints.js';
import { SIGNAL_MEANINGS } from '../../terminal/present/stops.js';
import { laneRanges } from '../../terminal/present/threads.js';
import type { Fields } from '../output.js';
import { watchFields } from './breakpoints.js';
import { focusedFrameFields } from './frames.js';
import { laneIdOf } from './threads.js';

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

/** The console does not tell of these, unless it asked for the step. */
export function isPlainStep(reason: StopReason): boolean {
  if (reason.kind === 'host') return /^(end-stepping-range|function-finished|location-reached)$/.test(reason.cause);
  return reason.kind === 'stepped' || reason.kind === 'arrived';
}

async function returnFields(
  session: Session,
  { returned }: StepEnd & { kind: 'arrived' },
  isRecorded: boolean,
): Promise<Fields> {
  const { evaluator } = session;
  const frame = session.focusedFrame();
  if (!returned || returned.location.kind === 'unknown' || !frame) return {};
  const value = evaluator.valueAt(returned.type, returned.location, frame);
  const number = isRecorded ? evaluator.environment().values.history.length : await evaluator.record(value);
  return { 'gdb-result-var': `$${number}`, 'return-value': evaluator.format(value) };
}

/** These are in gdb's own numbers, or say that it has stopped one thread only. */
const GDB_ONLY = ['thread-id', 'stopped-threads', 'core', 'locno'];

/** gdb's own record, in the session's numbers. */
function hostFields(session: Session, { fields, hits: [hit] }: StopReason & { kind: 'host' }): Fields {
  const rest = Object.fromEntries(Object.entries(fields).filter(([name]) => !GDB_ONLY.includes(name)));
  const watched = ['wpt', 'hw-rwpt', 'hw-awpt'].some((name) => tupleOf(fields[name]));
  const ended = fields.wpnum && (session.breakpoints.host.find(fields.wpnum)?.number ?? fields.wpnum);
  return {
    ...rest,
    ...(hit && (watched ? watchFields(hit.breakpoint) : { bkptno: hit.breakpoint.number })),
    ...(ended && { wpnum: ended }),
  };
}

function reasonFields(session: Session, reason: StopReason): Fields {
  switch (reason.kind) {
    case 'breakpoint': {
      const [{ breakpoint, location }] = reason.hits;
      const lanes = laneRanges(lanesOf(reason.lanes));
      const disp = DISPOSITIONS[breakpoint.afterHit];
      return { reason: 'breakpoint-hit', disp, bkptno: breakpoint.number, locno: location, 'hit-lanes': lanes };
    }
    case 'watch': {
      const [{ watchpoint, oldValue, value }] = reason.reports;
      const values = watchpoint.access === 'read' ? { value } : { old: oldValue, new: value };
      return { reason: WATCH_REASONS[watchpoint.access], ...watchFields(watchpoint), value: values };
    }
    case 'watch-ended':
      return { reason: 'watchpoint-scope', wpnum: reason.watchpoints[0].number };
    case 'stepped':
      return { reason: 'end-stepping-range' };
    case 'arrived':
      return { reason: reason.isReturn ? 'function-finished' : 'location-reached' };
    case 'signal':
      return { reason: 'signal-received', ...signalFields(reason.signal) };
    case 'finding': {
      const [{ kind, message, diagnosticId }] = reason.findings;
      return { reason: 'signal-received', ...signalFields('SIGTRAP'), finding: { id: diagnosticId, kind, message } };
    }
    case 'paused':
      return { reason: 'signal-received', ...signalFields('0') };
    case 'code-object':
      return { reason: 'solib-event', [reason.change === 'loaded' ? 'added' : 'removed']: [reason.uri] };
    case 'host':
      return hostFields(session, reason);
    case 'history-edge':
      return { reason: 'no-history' };
    case 'wave-exited':
      return { reason: 'no-resumed' };
    default:
      return {};
  }
}

/** The thread that stopped has the focus. `isPrinted` tells that the console has given its own account. */
export async function stopFields(session: Session, { reason, thread }: Stop, isPrinted: boolean): Promise<Fields> {
  const { level: _, ...frame } = (await focusedFrameFields(session)) ?? {};
  const live = thread?.state === 'exited' ? undefined : thread;
  const own = reason.kind === 'host' ? tupleOf(reason.fields.frame) : undefined;
  return {
    ...reasonFields(session, reason),
    frame: own ?? (frame.addr === undefined ? undefined : frame),
    ...(reason.kind === 'arrived' && (await returnFields(session, reason, isPrinted))),
    'thread-id': live?.number,
    'lane-id': laneIdOf(live),
    'stopped-threads': session.settings.nonStop ? (live ? [live.number] : []) : 'all',
  };
}
