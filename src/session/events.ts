/** What a session announces: stops and their reasons, exits, and notices. */

import { EventEmitter } from 'node:events';
import type { Finding } from '../check/index.js';
import type { Type } from '../dwarf/types.js';
import type { DeviceWarning, Fault } from '../gpu/contract.js';
import type { Location } from '../source/frames/model.js';
import type { TritonValue } from '../source/triton/values.js';
import type { Address } from '../source/values/model.js';
import type { Breakpoint, Watchpoint } from './breakpoints/model.js';
import type { HistoryEdge, HostWrite, Origin } from './history/model.js';
import type { HostStop } from './host/model.js';
import type { Exit, Inferior } from './inferior.js';
import type { Focus, Thread, WaveThread } from './threads.js';

export interface BreakpointHit {
  readonly breakpoint: Breakpoint;
  /** This counts from 1. Undefined if the breakpoint has only one location. */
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
  /** In the past, `write` says who made an access that was no wave's. */
  | {
      readonly kind: 'watch';
      readonly reports: readonly WatchReport[];
      readonly byCopy: boolean;
      readonly write?: HostWrite;
    }
  | { readonly kind: 'watch-ended'; readonly watchpoints: readonly Watchpoint[] }
  | StepEnd
  | { readonly kind: 'signal'; readonly signal: string; readonly fault?: Fault }
  /**
   * The checks have found something. `isPast` is set if only later events have shown it to be a bug. `frameLevel` is
   * the user's, in a wave.
   */
  | {
      readonly kind: 'finding';
      readonly findings: readonly Finding[];
      readonly isPast: boolean;
      readonly frameLevel?: number;
    }
  /** The thread was stopped by `interrupt`, in non-stop mode. */
  | { readonly kind: 'paused' }
  | { readonly kind: 'wave-exited' }
  | { readonly kind: 'history-edge'; readonly edge: HistoryEdge }
  /** The end of a jump through the recording. */
  | { readonly kind: 'moment'; readonly origin?: Origin }
  | { readonly kind: 'code-object'; readonly change: 'loaded' | 'unloaded'; readonly uri: string }
  | (HostStop & { readonly kind: 'host'; readonly hits: readonly BreakpointHit[] });

export type StepEnd =
  | { readonly kind: 'stepped'; readonly unit: 'line' | 'instruction'; readonly frameChanged: boolean }
  /** The end of `until LOCATION`, `advance`, or with `isReturn`, `finish`. */
  | {
      readonly kind: 'arrived';
      readonly isReturn?: boolean;
      readonly returned?: { readonly type: Type; readonly location: Location } | { readonly triton: TritonValue };
    };

export interface Stop {
  readonly kind: 'stopped';
  /** Undefined if the program has no thread that the session can show, as happens without gdb. */
  readonly thread?: Thread;
  readonly reason: StopReason;
  /** The focus has moved to another thread or lane. */
  readonly switched: boolean;
  /** This is the level of the frame that was shown. */
  readonly frame?: number;
}

/** Something that the user is to hear of, and that stops nothing. */
export type Notice =
  /** An inferior that had not been resumed, or a guest, has exited. Other inferiors live on. */
  | { readonly kind: 'exited-aside'; readonly exit: Exit }
  /** One of several steps has ended. The wave stands there only during the call. */
  | { readonly kind: 'passed'; readonly thread: WaveThread; readonly end: StepEnd }
  /** The watchpoint went with its frame, its wave or its process, at no stop. */
  | { readonly kind: 'watch-ended'; readonly watchpoint: Watchpoint }
  /** The text comes from gdb, `dprintf` or a lone kernel. */
  | { readonly kind: 'output'; readonly text: string; readonly stream: 'stdout' | 'stderr' }
  | { readonly kind: 'warning'; readonly message: string }
  | { readonly kind: 'device-warning'; readonly inferior: Inferior; readonly warning: DeviceWarning };

export class SessionEvents extends EventEmitter<{
  stopped: [stop: Stop];
  exited: [exit: Exit];
  notice: [notice: Notice];
  /** The user has changed memory. */
  written: [focus: Focus, address: Address, size: number];
}> {
  warn(message: string): void {
    this.emit('notice', { kind: 'warning', message });
  }

  print(text: string, stream: 'stdout' | 'stderr' = 'stdout'): void {
    this.emit('notice', { kind: 'output', text, stream });
  }
}

/** What happened last. Convenience variables and default arguments refer to it. */
export interface Recent {
  stop?: Stop;
  /** The latest exit of any inferior, since the last "run". */
  exit?: Exit;
  /** The source line that was last shown, which a bare line number counts from. */
  source?: { readonly path: string; readonly line: number };
}

export function breakpointsOf(reason: StopReason): Breakpoint[] {
  if (reason.kind === 'watch') return reason.reports.map((report) => report.watchpoint);
  return 'hits' in reason ? reason.hits.map((hit) => hit.breakpoint) : [];
}
