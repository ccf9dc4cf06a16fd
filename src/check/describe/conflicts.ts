/** Describes a race in which a copy, a fill or the host takes part. That side comes first, whichever ran first. */

import { counted } from '../../common/counted.js';
import { hex } from '../../common/hex.js';
import { whereText } from '../../source/stacks/symbolize.js';
import type { Backtrace, Description } from '../findings/model.js';
import { type Conflict, HOST } from '../operation.js';
import type { Accessor } from '../order/accessors.js';
import type { Describer } from './describer.js';

const NOT_AWAITED = 'The host has not waited for that work. Synchronise with its stream, or with an event after it.';
const APART =
  'The two are on different streams or branches of a graph, and no event, edge or wait of the host orders them.';
const NULL_STREAM =
  'A call with no stream uses the null stream, which neither waits for a non-blocking stream nor holds one up.';
const RETURNS_EARLY = 'hipMemset, and hipMemcpy within the device, return before they are done.';
const MAY_BE_SIGNALLED =
  "A flag in the host's ordinary memory, or a graph's host node, may order the two. Neither is followed.";

function nameOf({ function: name }: Accessor): string {
  return name ?? 'the host';
}

function backtraceOf(accessor: Accessor, isWrite: boolean, address: number): Backtrace {
  const title = `${isWrite ? 'write' : 'read'} by ${nameOf(accessor)}, at ${hex(address)}`;
  return { title, stack: accessor.stack.frames() };
}

export function launchBacktrace(title: string, launch: Accessor | undefined): Backtrace[] {
  const stack = launch?.stack.frames().filter((frame) => !frame.function?.includes('__device_stub__')) ?? [];
  return stack.length > 0 ? [{ title, stack }] : [];
}

function hintsFor({ range, other }: Conflict, sides: readonly (Accessor | undefined)[]): string[] {
  const names = sides
    .map((side) => side?.function ?? '')
    .filter((name) => /^hipMem(cpy|set)(?!.*(Async|Stream))/.test(name));
  const isFirst = range.operation.id < other.operation.id;
  const earlier = sides[isFirst ? 0 : 1]?.function ?? '';
  const early = names.includes(earlier) ? [RETURNS_EARLY] : [];
  if (range.operation.chain === HOST) return [NOT_AWAITED];
  return [APART, ...(names.length > 0 ? [NULL_STREAM] : []), ...early];
}

/** `rival` is the other side's call, which for a kernel is its launch. */
export function describeConflict(
  describer: Describer,
  conflict: Conflict,
  own: Accessor,
  rival: Accessor | undefined,
): Description {
  const { range, other, address, bytes } = conflict;
  const first = backtraceOf(own, range.isWrite, address);
  let second: Backtrace;
  let rivalText: string;
  let launch: Backtrace[] = [];
  if ('actor' in other) {
    const action = other.access.operation === 'atomic' ? 'atomic access' : other.access.operation;
    second = describer.backtrace(action, other.actor, `, at ${hex(address)}`);
    rivalText = `${action === 'atomic access' ? 'an' : 'a'} ${action} by a kernel`;
    launch = launchBacktrace('launched', rival);
  } else {
    second = backtraceOf(rival ?? own, other.isWrite, address);
    rivalText = `a ${other.isWrite ? 'write' : 'read'} by ${nameOf(rival ?? own)}`;
  }
  const target = describer.describeCopied(address);
  const action = `${range.isWrite ? 'write' : 'read'} of ${counted(bytes, 'byte')} by ${nameOf(own)}`;
  // Without -g the host's side may have no frames at all, and the kernel then gives the finding its place.
  const sides = first.stack.length > 0 ? ([first, second] as const) : ([second, first] as const);
  return {
    message: `${action} races with ${rivalText}${whereText(second.stack)}, ${target.text}`,
    backtraces: [...sides, ...launch, ...target.backtraces],
    hints: hintsFor(conflict, [own, rival]),
    warningHint: MAY_BE_SIGNALLED,
  };
}
