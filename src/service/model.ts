/** Threads and frames, which have one interface on the host and on the device. */

import type { Dispatch, Vector3 } from '../gpu/contract.js';
import type { PythonFrame } from '../runtime/triton/model.js';
import type { NamedText } from '../session/expressions/model.js';
import type { HostRecord } from '../session/host/model.js';
import type { ThreadState } from '../session/threads.js';
import type { LaneState } from '../source/lanes.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { Inferior } from './inferior.js';

/** Where something is to be done. A focus never changes, and to use one selects nothing. */
export interface Focus {
  readonly inferior: Inferior;
  /** Undefined while the inferior has no thread. */
  readonly thread?: Thread;
  /** Undefined for the lane that the thread remembers. */
  readonly lane?: number;
  /** The frame's level. 0 is the innermost. */
  readonly frame: number;
}

/** A host thread or a wave. Each is one object for as long as it lives. */
export interface Thread {
  /** Its number in the one list that holds the threads of all inferiors. */
  readonly number: number;
  /** The N of `INF.N`. */
  readonly localNumber: number;
  /** `N`, or `INF.N` if there are several inferiors. */
  readonly id: string;
  readonly inferior: Inferior;
  readonly state: ThreadState;
  /** The lane that it remembers. A host thread has none. */
  readonly lane?: number;
  /** What only a wave has. */
  readonly wave?: Wave;
  focus(frame?: number, lane?: number): Focus;
  /** Throws if there is no such lane. */
  selectLane(lane: number): void;
  /** The frames of the stopped thread from level `from` up to, but not including, level `to`. */
  stack(from: number, to: number): Promise<Frame[]>;
  /** How many frames it has, counting no further than `most`. */
  depth(most: number, lane?: number): Promise<number>;
}

export interface ThreadDescription {
  readonly thread: Thread;
  readonly targetId: string;
  readonly name?: string;
  /** Set for a host thread, for MI to pass on. */
  readonly record?: HostRecord;
}

export interface Frame {
  readonly level: number;
  readonly pc: number;
  readonly function?: string;
  readonly position?: SourcePosition;
  /** The shared library or the code object, for a frame with no position. */
  readonly library?: string;
  /** This is the innermost frame of a lane that is switched off, and waits here. */
  readonly isWaiting?: boolean;
  /** The arguments and the locals. */
  variables(): Promise<NamedText[]>;
}

export interface Wave {
  readonly dispatch: Dispatch;
  readonly block: Vector3;
  /** Its place among the waves of its block. */
  readonly index: number;
  readonly size: number;
  /** How many lanes hold a work-item. */
  readonly usedLanes: number;
  /** It is part of a program instance of a Triton kernel. */
  readonly isTriton: boolean;
  /** In non-stop mode, whether it is stopped while others run. */
  readonly isHeld: boolean;
  readonly targetId: string;
  /** The name that the user gave it, or else its kernel's. */
  readonly name: string;
  /** What it has stopped for, if that is a fault which has not been delivered. */
  readonly fault?: Fault;
  /** Whether the two are waves of one work-group. */
  sharesBlockWith(other: Wave | undefined): boolean;
  rename(name: string | undefined): void;
  laneState(lane: number): LaneState;
  laneTargetId(lane: number): string;
  workItem(lane: number): Vector3;
  /** The frames as a lane sees them, innermost first. By default that is the lane that the thread remembers. */
  frames(lane?: number): WaveFrame[];
  /** Where the wave itself is: in the remembered lane if that is on, else in one that is. */
  ownFrame(): WaveFrame;
}

export interface Fault {
  readonly signal: string;
  /** These are undefined once the process has gone. */
  summary(): string | undefined;
  report(): { readonly text: string; readonly position?: SourcePosition } | undefined;
}

/** A wave's frames can be read at once, and say more than the host's. */
export interface WaveFrame extends Frame {
  /** Whether the frame line goes without an address, by gdb's rule. */
  readonly atLineStart: boolean;
  readonly hasDebugInfo: boolean;
  readonly isInlined: boolean;
  /** How many calls are open. An inlined frame has its caller's. */
  readonly depth: number;
  /** The frame's base in `private_lane`. */
  readonly base: number;
  readonly architecture?: string;
  /** Set in a Triton kernel. */
  readonly instance?: ProgramInstance;
  /** What a frame line shows between its parentheses. */
  argumentSummaries(): NamedText[];
  parameters(): Variable[];
  locals(): Variable[];
}

export interface ProgramInstance {
  readonly id: Vector3;
  readonly grid: Vector3;
  /** It has run its last statement. */
  readonly hasFinished: boolean;
  /** The user's Python frames that launched it, innermost first, if they are known. */
  readonly launchStack: readonly PythonFrame[];
}

/** Its value is read when it is first asked for. */
export interface Variable extends NamedText {
  readonly type: string;
  /** It is no array and no record. */
  readonly isSimple: boolean;
}
