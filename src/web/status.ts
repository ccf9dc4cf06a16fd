/** Why the program stands where it does, in a few words. */
import type { StopReason } from '../session/events.js';
import { signalOfStop } from '../session/inspection/stop-summary.js';
import type { Session } from '../session/session.js';
import type { Occupied } from '../terminal/shared.js';
import type { Status } from './protocol.js';

export function statusOf({ inferior, lastStop, program, device }: Session, occupant?: Occupied['by']): Status {
  if (occupant) return occupant === 'program' ? { kind: 'running', text: 'Running' } : { kind: 'busy', text: 'Busy' };
  if (inferior.live || device) return lastStop ? stopStatus(lastStop.reason) : { kind: 'stopped', text: 'Started' };
  const { lastExit } = inferior;
  if (!lastExit) return { kind: 'unstarted', text: program ? 'Not started' : 'No program' };
  return { kind: 'exited', text: lastExit.signal ? `Ended by ${lastExit.signal}` : `Exited with ${lastExit.code}` };
}

function stopStatus(reason: StopReason): Status {
  const stopped = (text: string): Status => ({ kind: 'stopped', text });
  if ('hits' in reason && reason.hits.length > 0) return stopped(`Breakpoint ${reason.hits[0].breakpoint.number}`);
  if (reason.kind === 'watch') return stopped(`Watchpoint ${reason.reports[0].watchpoint.number}`);
  if (reason.kind === 'finding') return { kind: 'faulted', text: reason.findings[0]?.kind ?? 'Finding' };
  if (reason.kind === 'history-edge') return stopped('Edge of the recording');
  const signal = signalOfStop(reason);
  if (signal === 'SIGINT') return stopped('Interrupted');
  return signal ? { kind: 'faulted', text: signal } : stopped('Stopped');
}
