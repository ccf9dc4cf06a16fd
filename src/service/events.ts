/** What the service announces, as plain data. */

import { lazy } from '../common/collections.js';
import type { Context } from '../session/context.js';
import type * as own from '../session/events.js';
import { breakpointsOf } from '../session/events.js';
import { tritonVariableValue } from '../session/expressions/python/variables.js';
import { describeWarning } from '../session/fault-report.js';
import type { Exit } from '../session/inferior.js';
import type { WaveThread } from '../session/threads.js';
import { focusOn } from '../session/threads.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { Address } from '../source/values/model.js';
import { typeName } from '../source/values/type-names.js';
import type { BreakpointSummary } from './breakpoints.js';
import { summaryOf } from './breakpoints.js';
import type { Handles } from './handles.js';
import { faultOf } from './handles.js';
import type { Finding } from './inferior.js';
import { findingOf } from './inferior.js';
import type { Fault, Focus, Thread, WaveFrame } from './model.js';

export interface ServiceEvents {
  /** The program has been let go, whoever asked for that. */
  resumed: [];
  stopped: [stop: Stop];
  exited: [exit: Exit];
  notice: [notice: Notice];
  /** The user has changed memory. */
  written: [focus: Focus, address: Address, size: number];
}

export interface Stop {
  readonly kind: 'stopped';
  /** Undefined if the program has no thread that the session can show, as happens without gdb. */
  readonly thread?: Thread;
  readonly reason: StopReason;
  /** The selection has moved to another thread or lane. */
  readonly switched: boolean;
  /** The breakpoints and watchpoints that were hit, on either side. */
  readonly breakpoints: readonly BreakpointSummary[];
  /** The signal that the thread received, on either side. */
  readonly signal?: string;
  /** Whether this is the end of a step of any kind, on either side. */
  readonly isStepEnd: boolean;
}

type Own<Kind> = Extract<own.StopReason, { kind: Kind }>;

export type StopReason =
  | Own<'paused' | 'wave-exited' | 'history-edge' | 'moment' | 'code-object'>
  | StepEnd
  /** `location` counts from 1, and is undefined if the first breakpoint has only one. */
  | { readonly kind: 'breakpoint'; readonly location?: number; readonly lanes: bigint }
  | (Omit<Own<'watch'>, 'reports'> & { readonly reports: readonly WatchReport[] })
  | { readonly kind: 'watch-ended'; readonly numbers: readonly number[] }
  | { readonly kind: 'signal'; readonly signal: string; readonly fault?: Fault }
  | (Omit<Own<'finding'>, 'findings'> & { readonly findings: readonly Finding[] })
  | Omit<Own<'host'>, 'hits'>;

export type StepEnd =
  Own<'stepped'> | { readonly kind: 'arrived'; readonly isReturn?: boolean; readonly returned?: ReturnValue };

export interface WatchReport extends Omit<own.WatchReport, 'watchpoint'> {
  readonly watchpoint: BreakpointSummary;
}

export interface ReturnValue {
  readonly type: string;
  /** The first call adds it to the value history, as `$number`. Undefined if its contents cannot be determined. */
  record(): Promise<{ readonly number: number; readonly text: string } | undefined>;
}

export type Notice =
  | Extract<own.Notice, { kind: 'exited-aside' | 'output' | 'warning' }>
  /** One of several steps has ended. The frame is valid only during the call. */
  | { readonly kind: 'passed'; readonly frame: WaveFrame; readonly end: StepEnd }
  /** The watchpoint went with its frame, its wave or its process, at no stop. */
  | { readonly kind: 'watch-ended'; readonly number: number }
  | { readonly kind: 'device-warning'; readonly text: string; readonly position?: SourcePosition };

const HOST_STEP_ENDS = ['end-stepping-range', 'function-finished', 'location-reached'];

export function describeStop(handles: Handles, { thread, reason, switched }: own.Stop): Stop {
  return {
    kind: 'stopped',
    thread: thread && handles.thread(thread),
    reason: describeReason(handles, thread?.kind === 'wave' ? thread : undefined, reason),
    switched,
    breakpoints: breakpointsOf(reason).map(summaryOf),
    signal: 'signal' in reason ? reason.signal : undefined,
    isStepEnd:
      reason.kind === 'host'
        ? HOST_STEP_ENDS.includes(reason.cause)
        : reason.kind === 'stepped' || reason.kind === 'arrived',
  };
}

function describeReason(handles: Handles, wave: WaveThread | undefined, reason: own.StopReason): StopReason {
  switch (reason.kind) {
    case 'breakpoint':
      return { kind: 'breakpoint', location: reason.hits[0].location, lanes: reason.lanes };
    case 'watch':
      return {
        ...reason,
        reports: reason.reports.map((each) => ({ ...each, watchpoint: summaryOf(each.watchpoint) })),
      };
    case 'watch-ended':
      return { kind: 'watch-ended', numbers: reason.watchpoints.map(({ number }) => number) };
    case 'signal':
      return { ...reason, fault: wave && reason.fault && faultOf(wave, reason.fault) };
    case 'finding':
      return { ...reason, findings: reason.findings.map(findingOf) };
    case 'arrived':
      return {
        ...reason,
        returned: wave && reason.returned && returnValueOf(handles.session.contexts.at(focusOn(wave)), reason.returned),
      };
    default:
      return reason;
  }
}

function returnValueOf(context: Context, returned: NonNullable<Own<'arrived'>['returned']>): ReturnValue {
  const { evaluator } = context;
  if ('triton' in returned) {
    const result = { name: 'the result', isArgument: false, value: () => returned.triton };
    const value = tritonVariableValue(result, evaluator.environment());
    const record: ReturnValue['record'] = async () => ({
      number: await evaluator.record(value),
      text: evaluator.format(value),
    });
    return { type: typeName(value.type), record: lazy(record) };
  }
  const { type, location } = returned;
  const record: ReturnValue['record'] = async () => {
    const frame = context.focusedFrame();
    if (!frame || location.kind === 'unknown') return undefined;
    const value = evaluator.valueAt(type, location, frame);
    return { number: await evaluator.record(value), text: evaluator.format(value) };
  };
  return { type: typeName(type), record: lazy(record) };
}

export function describeNotice(handles: Handles, notice: own.Notice): Notice {
  switch (notice.kind) {
    case 'passed': {
      const { thread, end } = notice;
      return {
        kind: 'passed',
        frame: handles.frame(thread, thread.frames()[0]),
        end: end.kind === 'stepped' ? end : { kind: 'arrived' },
      };
    }
    case 'watch-ended':
      return { kind: 'watch-ended', number: notice.watchpoint.number };
    case 'device-warning': {
      const { inferior, warning } = notice;
      const text = describeWarning(inferior.client?.loadedCode ?? [], warning);
      return { kind: 'device-warning', text, position: inferior.code.loaded.lineAt(warning.pc) };
    }
    default:
      return notice;
  }
}
