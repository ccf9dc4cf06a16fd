/** What a session tells its front end. */

import type { Finding } from '../check/index.js';
import type { Type } from '../dwarf/types.js';
import type { DeviceWarning, Fault } from '../gpu/contract.js';
import type { Frame, Location } from '../source/frames/model.js';
import type { Breakpoint, Watchpoint } from './breakpoints/model.js';
import type { Account, HistoryEdge, Origin } from './history/model.js';
import type { MiTuple } from './host/mi.js';
import type { ListedThread, WaveEntry } from './thread-list.js';

export interface BreakpointHit {
  readonly breakpoint: Breakpoint;
  /** From 1. Undefined if the breakpoint has only one location. */
  readonly location?: number;
}

export interface WatchReport {
  readonly watchpoint: Watchpoint;
  /** Undefined if the value has not changed. */
  readonly oldValue?: string;
  readonly value: string;
}

export type StopReason =
  | { readonly kind: 'breakpoint'; readonly hits: readonly BreakpointHit[]; readonly lanes: bigint }
  /** In the past, `account` says who made an access that was no wave's. */
  | {
      readonly kind: 'watch';
      readonly reports: readonly WatchReport[];
      readonly byCopy: boolean;
      readonly account?: Account;
    }
  | { readonly kind: 'watch-ended'; readonly watchpoints: readonly Watchpoint[] }
  | StepEnd
  | { readonly kind: 'signal'; readonly signal: string; readonly fault?: Fault }
  /** Of the checks. `isPast` if only later events have shown it to be a bug. `frameLevel` is the user's, in a wave. */
  | {
      readonly kind: 'finding';
      readonly findings: readonly Finding[];
      readonly isPast: boolean;
      readonly frameLevel?: number;
    }
  /** By `interrupt`, in non-stop mode. */
  | { readonly kind: 'paused' }
  | { readonly kind: 'wave-exited' }
  | { readonly kind: 'history-edge'; readonly edge: HistoryEdge }
  /** The end of a jump through the recording. */
  | { readonly kind: 'moment'; readonly origin?: Origin }
  | { readonly kind: 'code-object'; readonly change: 'loaded' | 'unloaded'; readonly uri: string }
  /** An event of gdb's. `report` is its own account, in the session's numbers, and `fields` its record. */
  | {
      readonly kind: 'host';
      readonly cause: string;
      readonly report: string;
      readonly hits: readonly BreakpointHit[];
      readonly fields: MiTuple;
    };

export type StepEnd =
  | { readonly kind: 'stepped'; readonly unit: 'line' | 'instruction'; readonly frameChanged: boolean }
  /** The end of `until LOCATION`, `advance`, or with `isReturn`, `finish`. */
  | {
      readonly kind: 'arrived';
      readonly isReturn?: boolean;
      readonly returned?: { readonly type: Type; readonly location: Location };
    };

export interface Stop {
  readonly kind: 'stopped';
  /** Undefined if the program has no thread that the session can show, as happens without gdb. */
  readonly thread?: ListedThread;
  readonly reason: StopReason;
  /** The focus has moved to another thread or lane. */
  readonly switched: boolean;
}

export interface Exit {
  readonly kind: 'exited';
  readonly inferior: number;
  /** Undefined for a lone kernel. */
  readonly pid?: number;
  readonly code?: number;
  readonly signal?: string;
}

export type SessionEvent =
  | Stop
  | Exit
  /** Of an inferior that had not been resumed, or was a guest. Nothing stops, and other inferiors live on. */
  | { readonly kind: 'exited-aside'; readonly exit: Exit }
  /** One of several steps has ended. The frame is valid only during the call. */
  | { readonly kind: 'passed'; readonly thread: WaveEntry; readonly frame: Frame; readonly end: StepEnd }
  /** The watchpoint went with its frame, its wave or its process, at no stop. */
  | { readonly kind: 'watch-ended'; readonly watchpoint: Watchpoint }
  /** From gdb, `dprintf` or a lone kernel. */
  | { readonly kind: 'output'; readonly text: string; readonly stream: 'stdout' | 'stderr' }
  | { readonly kind: 'warning'; readonly message: string }
  | { readonly kind: 'device-warning'; readonly warning: DeviceWarning };
