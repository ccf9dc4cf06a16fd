import type { Wave } from '../gpu/contract.js';

export type ThreadState = 'stopped' | 'running' | 'exited';

/** One of the program's CPU threads. gdb owns it. */
export interface HostThread {
  readonly kind: 'host';
  /** Its number in the one list that holds host threads and waves. */
  readonly number: number;
  /** gdb's own number for it. */
  readonly gdbId: number;
  state: ThreadState;
}

export interface WaveThread {
  readonly kind: 'wave';
  readonly number: number;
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
