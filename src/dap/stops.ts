/** A stop in the protocol's terms. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import { hipErrorText } from '../commands/present/stops.js';
import { instanceOf, lanesText, programText } from '../commands/present/threads.js';
import type { Stop } from '../service/index.js';
import type { BreakpointSets } from './breakpoint-sets.js';

export interface StopDescription {
  readonly event: DebugProtocol.StoppedEvent['body'];
  /** Whether the console's account says more than the editor shows by itself. */
  readonly isNoteworthy: boolean;
  readonly exception?: { readonly id: string; readonly description: string };
}

export function describeStop(breakpoints: BreakpointSets, stop: Stop, expectsEntry: boolean): StopDescription {
  const { reason, thread } = stop;

  const threadId = thread?.number;
  const plain = (name: string, isNoteworthy: boolean, description?: string): StopDescription => ({
    event: { reason: name, threadId, description },
    isNoteworthy,
  });
  const exception = (id: string, description: string): StopDescription => ({
    event: { reason: 'exception', threadId, text: id, description: `Paused on ${id}` },
    isNoteworthy: true,
    exception: { id, description },
  });

  const causes = stop.breakpoints;
  if (causes.length > 0) {
    if (expectsEntry && causes.some(({ afterHit }) => afterHit === 'delete')) return plain('entry', false);
    const name = breakpoints.reasonOf(causes[0]);
    if (reason.kind === 'host' && reason.hipError)
      return exception(reason.hipError.name, `${reason.hipError.call}: ${hipErrorText(reason.hipError)}`);
    if (name === 'exception') return exception('throw', 'A C++ exception has been thrown.');
    const instance = instanceOf(thread);
    const part = reason.kind === 'breakpoint' && (instance ? programText(instance) : lanesText(reason.lanes));
    const description = part ? `Paused on ${name}, in ${part}` : undefined;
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
    case 'signal':
      if (!reason.fault && reason.signal === 'SIGINT') return plain('pause', false);
      return exception(reason.signal, reason.fault?.summary() ?? reason.signal);
    case 'finding':
      return exception(
        reason.findings[0].kind,
        reason.findings.flatMap((each) => [each.message, ...each.details]).join('\n'),
      );
    case 'host':
      if (reason.signal) return exception(reason.signal, reason.signalMeaning ?? reason.signal);
      if (stop.isStepEnd) return plain('step', reason.hasReturnValue);
      return plain(reason.cause === 'watchpoint-scope' ? 'data breakpoint' : 'pause', true);
    default:
      return plain('pause', reason.kind !== 'paused');
  }
}
