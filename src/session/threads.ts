import type { Wave } from '../gpu/contract.js';
import type { Inferior } from './inferior.js';

export type ThreadState = 'stopped' | 'running' | 'exited';

interface Numbered {
  /** Its number in the one list that holds the host threads and waves of all inferiors. */
  readonly number: number;
  /** The N of `INF.N`. It is the same while there is one inferior. */
  readonly localNumber: number;
}

/** One of the program's CPU threads. gdb owns it. */
export interface HostThread extends Numbered {
  readonly kind: 'host';
  readonly inferior: Inferior;
  /** gdb's own number for it. */
  readonly gdbId: number;
  state: ThreadState;
}

export interface WaveThread extends Numbered {
  readonly kind: 'wave';
  readonly wave: Wave;
  /** Each wave remembers the lane that last had the focus. */
  lane: number;
  readonly state: ThreadState;
}

export type Thread = HostThread | WaveThread;

/** What commands apply to. A wave's lane is `thread.lane`. */
export interface Focus {
  readonly thread: Thread;
  /** 0 is the innermost frame. */
  readonly frameLevel: number;
}
