/** What the host's adapter announces to the rest of the session. */

import { EventEmitter } from 'node:events';
import type { Program } from '../../runtime/contract.js';
import type { StopReason } from '../events.js';
import type { ExitStatus, Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { HostThread } from '../threads.js';
import type { GdbBreakpoint } from './model.js';

export interface HostThreadStop {
  readonly thread: HostThread;
  readonly reason: StopReason;
  /** gdb's number of the breakpoint that was hit, and the thread's pc. */
  readonly breakpoint: number;
  readonly address?: string;
  /** gdb's numbers of all the watchpoints that the access has set off. */
  readonly watchpoints: readonly number[];
  /** The stop is at a catchpoint that the user knows nothing of. */
  readonly isInternal: boolean;
}

export class HostEvents extends EventEmitter<{
  stopped: [stop: HostThreadStop];
  /** gdb has made a breakpoint for a command that was handed to it. */
  breakpointCreated: [breakpoint: GdbBreakpoint];
  breakpointChanged: [breakpoint: GdbBreakpoint];
  breakpointDeleted: [gdbNumber: number];
  forked: [parent: Inferior, child: Inferior, pid: number];
  executed: [inferior: Inferior, program: Program | undefined];
  /** With `follow-exec-mode new`, the process is another inferior after an exec. */
  executedAs: [inferior: Inferior, successor: Inferior, program: Program | undefined];
  detached: [inferior: Inferior];
  removed: [inferior: Inferior];
  exited: [inferior: Inferior, status: ExitStatus];
  /** The process has ended, and gdb has missed its status. */
  lost: [inferior: Inferior];
  died: [];
}> {}

export type HostNeeds = Pick<SessionState, 'settings' | 'events' | 'inferiors' | 'threads' | 'list'>;
