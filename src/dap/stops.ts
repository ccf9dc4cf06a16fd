/** A stop in the protocol's terms. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import { detailLines } from '../check/index.js';
import { breakpointsOf } from '../session/breakpoints/table.js';
import type { Stop } from '../session/events.js';
import { summarizeFault } from '../session/fault-report.js';
import { textOf } from '../session/host/mi.js';
import { lanesText } from '../terminal/present/threads.js';
import type { Debuggee } from './debuggee.js';

export interface StopDescription {
  readonly event: DebugProtocol.StoppedEvent['body'];
  /** Whether the terminal's account says more than the editor shows by itself. */
  readonly isNoteworthy: boolean;
  readonly exception?: { readonly id: string; readonly description: string };
}

const HOST_STEP_ENDS = ['end-stepping-range', 'function-finished', 'location-reached'];

export function describeStop(debuggee: Debuggee, stop: Stop, expectsEntry: boolean): StopDescription {
  const { reason, thread } = stop;
  const { session, breakpoints, threads } = debuggee;
  const threadId = thread && threads.idOf(thread);
  const plain = (name: string, isNoteworthy: boolean, description?: string): StopDescription => ({
    event: { reason: name, threadId, description },
    isNoteworthy,
  });
  const exception = (id: string, description: string): StopDescription => ({
    event: { reason: 'exception', threadId, text: id, description: `Paused on ${id}` },
    isNoteworthy: true,
    exception: { id, description },
  });

  const causes = breakpointsOf(reason);
  if (causes.length > 0) {
    if (expectsEntry && causes.some(({ afterHit }) => afterHit === 'delete')) return plain('entry', false);
    const name = breakpoints.reasonOf(causes[0]);
    if (name === 'exception') return exception('throw', 'A C++ exception has been thrown.');
    const description = reason.kind === 'breakpoint' ? `Paused on ${name}, in ${lanesText(reason.lanes)}` : undefined;
    const hitBreakpointIds = causes.flatMap((each) => breakpoints.idOf(each) ?? []);
    return { event: { reason: name, threadId, description, hitBreakpointIds }, isNoteworthy: true };
  }
  switch (reason.kind) {
    case 'stepped':
      return plain('step', false);
    case 'arrived':
      return plain('step', reason.returned !== undefined);
    case 'wave-exited':
      return plain('step', true, 'The wave has ended');
    case 'history-edge':
      return plain('step', true, 'The recording ends here');
    case 'moment':
      return plain('goto', true);
    case 'watch-ended':
      return plain('data breakpoint', true, 'The watched variable has gone out of scope');
    case 'signal': {
      const { client } = session.inferior;
      if (!reason.fault && reason.signal === 'SIGINT') return plain('pause', false);
      const hasFault = reason.fault && client && thread?.kind === 'wave';
      return exception(reason.signal, hasFault ? summarizeFault(client, thread.wave, reason.fault) : reason.signal);
    }
    case 'finding':
      return exception(
        reason.findings[0].kind,
        reason.findings.flatMap((each) => [each.message, ...detailLines(each)]).join('\n'),
      );
    case 'host': {
      const signal = textOf(reason.fields['signal-name']);
      if (signal) return exception(signal, textOf(reason.fields['signal-meaning']) ?? signal);
      if (HOST_STEP_ENDS.includes(reason.cause)) return plain('step', 'return-value' in reason.fields);
      return plain(reason.cause === 'watchpoint-scope' ? 'data breakpoint' : 'pause', true);
    }
    default:
      return plain('pause', reason.kind !== 'paused');
  }
}
