/** Finds the last write of some memory. It follows copies within the device back to what wrote their source. */

import { isInArena } from '../../common/addresses.js';
import { type AddressRange, overlaps } from '../../common/ranges.js';
import type { Change, Wave } from '../../gpu/contract.js';
import type { SearchMatch, SearchQuery } from '../../history/search.js';
import { laneBit, lanesOf } from '../../source/lanes.js';
import type { Markers } from '../../source/triton/markers.js';
import { valueErrors } from '../../source/values/errors.js';
import { tritonTarget } from '../breakpoints/statement-targets.js';
import { deviceTarget, sharedTarget, type WatchTarget } from '../breakpoints/watch-targets.js';
import type { Context } from '../context.js';
import type { WatchedRange } from '../expressions/model.js';
import type { ThreadList } from '../thread-list.js';
import { errors } from './errors.js';
import type { HostWrite, Origin } from './model.js';
import type { Replay, ReplayStop } from './replay.js';
import { markerBack, ReverseTrace } from './reverse-steps.js';
import { spareRangeOf } from './variable-origin.js';

/** Of lanes that all write a value this small, the last has its way. For more, they are likely to share the work. */
const SCALAR_BYTES = 8;

export interface Subject {
  readonly expression: string;
  readonly target: WatchTarget;
  readonly range: WatchedRange;
  readonly value: string;
  /** Set for a variable of a Triton kernel. */
  readonly markers?: Markers;
}

/** The expression is read in the frame in focus, on either side. */
export async function subjectOf(threads: ThreadList, context: Context, expression: string): Promise<Subject> {
  const frame = context.focusedFrame();
  const kept = frame?.triton && (await tritonTarget(threads, context, frame, expression));
  const markers = kept?.stops && context.focusedWave()?.tritonCode?.markers();
  if (frame && kept && markers) {
    const range = spareRangeOf(markers, frame, expression);
    if (!range) throw errors.notAssigned(expression);
    return { expression, target: kept, range, value: (await kept.sample()).text, markers };
  }
  const onDevice =
    context.focusedWave() ||
    !context.inferior.live ||
    !context.host ||
    (await context.evaluator.concernsDevice(expression));
  const forGdb = onDevice ? expression : await context.requireHost().withOperatorsNamed(expression);
  if (!onDevice) await context.requireHost().evaluate(`&(${forGdb})`);
  const target = await (onDevice ? deviceTarget(context, expression, true) : sharedTarget(context, forGdb, 0)).catch(
    (error) => {
      throw error.message === valueErrors.notInMemory().message ? errors.notInMemory(expression) : error;
    },
  );
  const sample = await target?.sample();
  const [range] = sample?.ownRanges ?? [];
  if (sample && !range) throw errors.notInMemory(expression);
  const isOutside = range?.space === 'global' && !isInArena(range.start);
  if (!target || !sample || isOutside) throw errors.hostMemory(expression);
  return { expression, target, range, value: sample.text };
}

/** Where in device memory a copy took all of a range from. */
function sourceOf(replay: Replay, change: Change | undefined, { start, end }: AddressRange): number | undefined {
  if (change?.kind !== 'copy') return undefined;
  const row = change.written.findLastIndex((each) => each.start <= start && end <= each.end);
  const source = change.read[row] && change.read[row].start + start - change.written[row].start;
  const kind = source ? replay.history.replica.memory.allocationAt(source)?.kind : undefined;
  return kind === 'device' || kind === 'code' ? source : undefined;
}

/** Leaves the replay just before it. */
async function lastWrite(replay: Replay, { target }: Subject, range: WatchedRange): Promise<SearchMatch | undefined> {
  const { search } = replay;
  const { replica } = replay.history;
  const owner = range.space === 'global' ? undefined : target.lane;
  const bytesAt = (tick: number): string => {
    search.moveTo(tick);
    const length = range.end - range.start;
    const bytes =
      owner?.wave.read(range.space, range.start, length, owner.lane) ?? replica.memory.read(range.start, length);
    return bytes ? Buffer.from(bytes).toString('latin1') : '';
  };
  const now = bytesAt(search.tick);
  const watches = replica.place([{ ...range, id: 1, on: 'write', waveId: owner?.wave.id, lane: owner?.lane }]);
  const query: SearchQuery = { breaksIn: () => false, watches: () => watches, arrives: () => false };
  for await (const match of search.previous(query, 0, owner && owner.wave.id - owner.wave.indexInGroup)) {
    if (match.kind === 'access' && bytesAt(match.tick + 1) !== now) return { kind: 'change', tick: match.tick };
    const change = match.kind === 'change' ? match.change : undefined;
    const names = change && 'written' in change && change.written.some((row) => overlaps(row, range));
    if (bytesAt(match.tick) !== now || names || match.kind === 'access') return match;
  }
  return undefined;
}

/** Python fills a tensor's block just before a launch, so the next launch tells where it came from. */
function pythonsWrite(replay: Replay, { tick, change }: SearchMatch & { kind: 'change' }): HostWrite | undefined {
  const span = change?.kind === 'debugger' ? undefined : replay.firstOfProgram(tick);
  if (!span) return undefined;
  replay.search.moveTo(span.start);
  const write = replay.hostWrites.ofLaunch(
    replay.history.replica.viewOf(span.record).dispatch,
    'Python, before the launch',
  );
  replay.search.moveTo(tick);
  return write;
}

/** Goes from a store into spare memory to the statement that made it. Undefined if the launch passed the value. */
async function toAssignment(
  replay: Replay,
  subject: Subject,
  markers: Markers,
  leader: Wave,
): Promise<ReplayStop | undefined> {
  const { expression, value, target } = subject;
  const trace = new ReverseTrace(replay.history, replay.search, leader, undefined);
  const found = await markerBack(trace, markers, () => true);
  if (!found || found.marker.kind === 'entry') return undefined;
  const before = await target.sample();
  replay.search.moveTo(found.tick);
  const now = await target.sample();
  // The sample stays the same object if the variable does not exist yet.
  const end = { kind: 'statement', oldValue: now === before ? undefined : now.text } as const;
  return {
    thread: replay.threadOf(leader),
    reason: { kind: 'moment', origin: { expression, value, copies: [], end } },
  };
}

/** It moves only if a wave of the program made the write. */
export async function findOrigin(replay: Replay, subject: Subject): Promise<ReplayStop> {
  const { hostWrites, search, history, focus } = replay;
  const { expression, value } = subject;

  const from = search.tick;
  const copies: HostWrite[] = [];
  const stay = (end: Origin['end']): ReplayStop => {
    search.moveTo(from);
    return {
      thread: focus.thread,
      frame: focus.frame,
      reason: { kind: 'moment', origin: { expression, value, copies, end } },
    };
  };
  replay.fallback = from;
  for (let { range } = subject; ; ) {
    const match = await lastWrite(replay, subject, range);
    if (match?.kind === 'change') {
      const source = sourceOf(replay, match.change, range);
      const write = pythonsWrite(replay, match) ?? hostWrites.ofChange(match.change, source);
      if (source === undefined) return stay({ kind: 'other', write });
      copies.push(write);
      range = { space: 'global', start: source, end: source + range.end - range.start };
    } else if (match?.kind !== 'access') {
      const isOwn = range.space !== 'global' && search.tick > history.log.start;
      return stay({ kind: isOwn ? 'never' : history.log.start > 0 ? 'budget' : 'start' });
    } else if (subject.markers && subject.target.lane) {
      const stop = await toAssignment(replay, subject, subject.markers, subject.target.lane.wave);
      return (
        stop ??
        stay({
          kind: 'other',
          write: hostWrites.ofLaunch(match.wave.dispatch, 'the launch') ?? { writer: 'the launch' },
        })
      );
    } else if (focus.inferior.code.isInternal(match.wave.pc)) {
      return stay({ kind: 'other', write: hostWrites.ofRuntimeWave(match.wave) });
    } else {
      const thread = replay.threadOf(match.wave);
      const { lanes } = match.hits[0];
      const last = laneBit(lanesOf(lanes).at(-1) ?? 0);
      thread.chooseLane(range.end - range.start <= SCALAR_BYTES ? last : lanes);
      thread.hiddenFrames = 0;
      const oldValue = copies.length === 0 ? (await subject.target.sample()).text : undefined;
      return {
        thread,
        reason: { kind: 'moment', origin: { expression, value, copies, end: { kind: 'wave', lanes, oldValue } } },
      };
    }
  }
}
