/** Why the program stands where it does, in a few words. */

import type { Busy } from '../commands/shared-interpreter.js';
import type { Service, Stop } from '../service/index.js';
import type { Status } from './protocol.js';

export function statusOf({ selection: { inferior }, lastStop }: Service, busyWith?: Busy['by']): Status {
  if (busyWith) return busyWith === 'program' ? { kind: 'running', text: 'Running' } : { kind: 'busy', text: 'Busy' };
  if (inferior.live || inferior.hasDevice)
    return lastStop ? stopStatus(lastStop) : { kind: 'stopped', text: 'Started' };
  const { lastExit } = inferior;
  if (!lastExit) return { kind: 'unstarted', text: inferior.program ? 'Not started' : 'No program' };
  return { kind: 'exited', text: lastExit.signal ? `Ended by ${lastExit.signal}` : `Exited with ${lastExit.code}` };
}

function stopStatus({ reason, signal, breakpoints: [hit] }: Stop): Status {
  const stopped = (text: string): Status => ({ kind: 'stopped', text });
  if (hit) return stopped(`${reason.kind === 'watch' ? 'Watchpoint' : 'Breakpoint'} ${hit.number}`);
  if (reason.kind === 'finding') return { kind: 'faulted', text: reason.findings[0]?.kind ?? 'Finding' };
  if (reason.kind === 'history-edge') return stopped('Edge of the recording');

  if (signal === 'SIGINT') return stopped('Interrupted');
  return signal ? { kind: 'faulted', text: signal } : stopped('Stopped');
}
