/** Where each stepping command takes a Triton program instance that keeps its values: from one marker to another. */
import type { Frame } from '../../source/frames/model.js';
import { type Call, isStatement, type Marker, type Markers, stackOf } from '../../source/triton/markers.js';
import { keptValue } from '../../source/triton/scopes.js';
import { ANY_DEPTH, type RangeStep, type StepContext, type ThreadPlan } from './thread-plans.js';

function toAnyOf(addresses: readonly number[]): RangeStep {
  return { ranges: [], maxDepth: -1, goal: { addresses, depth: ANY_DEPTH } };
}

function* runToStop({ thread: { wave } }: StepContext, markers: Markers, addresses: number[]): Generator<RangeStep> {
  // The frames show this statement already, so coming to its stop is no step.
  const ahead = markers.stopAhead(wave);
  if (ahead !== undefined) yield toAnyOf([ahead]);
  yield toAnyOf(addresses);
}

/** Tells at which markers a step from `start` may end, in either direction. */
export function stepEndsFrom(
  { treatmentOf }: StepContext,
  start: Marker | undefined,
  entersCalls: boolean,
): (marker: Marker) => boolean {
  const open = start ? stackOf(start).map(({ call }) => call) : [];
  const isReachable = (call: Call): boolean =>
    open.includes(call) || !call.caller || (entersCalls && treatmentOf(call.symbol) === 'stop');
  return (marker) => isStatement(marker) && stackOf(marker).every(({ call }) => isReachable(call));
}

/** `until` is a `next` that does not stop on the way back up a loop. */
export function* stepStatement(context: StepContext, markers: Markers, kind: 'step' | 'next' | 'until'): ThreadPlan {
  const { wave } = context.thread;
  const start = markers.current(wave);
  const mayEnd = stepEndsFrom(context, start, kind === 'step');
  const goesBack = ({ call, line, kind }: Marker): boolean =>
    call === start.call && line <= start.line && kind !== 'exit';
  const goals = markers.stopsOf((marker) => mayEnd(marker) && !(kind === 'until' && goesBack(marker)));
  yield* runToStop(context, markers, goals);
  return { kind: 'stepped', unit: 'line', frameChanged: markers.current(wave).call !== start.call };
}

/** Runs to one of `addresses`, or until the frame returns. */
export function* leaveFrame(context: StepContext, markers: Markers, frame: Frame, addresses?: number[]): ThreadPlan {
  const { wave } = context.thread;
  const endsFrame = ({ kind, callee }: Marker): boolean => kind === 'exit' || callee?.symbol === frame.function;
  yield* runToStop(context, markers, [...(addresses ?? []), ...markers.stopsOf(endsFrame)]);
  if (addresses) return { kind: 'arrived' };
  const value = keptValue(wave, markers.table.values[markers.current(wave).result ?? -1]);
  const isNone = value.kind === 'constant' && value.value === null;
  return { kind: 'arrived', isReturn: true, returned: isNone ? undefined : { triton: value } };
}
