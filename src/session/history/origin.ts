/** Finds the last write of some memory. It follows copies within the device back to what wrote their source. */
import { isInArena } from '../../common/addresses.js';
import { type AddressRange, overlaps } from '../../common/ranges.js';
import type { Change } from '../../gpu/contract.js';
import type { SearchMatch, SearchQuery } from '../../history/search.js';
import { laneBit, lanesOf } from '../../source/lanes.js';
import { valueErrors } from '../../source/values/errors.js';
import { deviceTarget, sharedTarget, type WatchTarget } from '../breakpoints/watch-targets.js';
import type { WatchedRange } from '../expressions/model.js';
import type { Session } from '../session.js';
import { chooseLane } from '../thread-list.js';
import { errors } from './errors.js';
import type { Account, Origin } from './model.js';
import type { Trip, TripStop } from './trip.js';

/** Of lanes that all write a value this small, the last has its way. For more, they are likely to share the work. */
const SCALAR_BYTES = 8;

export interface Subject {
  readonly expression: string;
  readonly target: WatchTarget;
  readonly range: WatchedRange;
  readonly value: string;
}

/** In the frame in focus, on either side. */
export async function subjectOf(session: Session, expression: string): Promise<Subject> {
  const onDevice =
    session.focusedWave() ||
    !session.inferior.live ||
    !session.host ||
    (await session.evaluator.concernsDevice(expression));
  if (!onDevice) await session.requireHost().evaluate(`&(${expression})`);
  const target = await (onDevice
    ? deviceTarget(session, expression, true)
    : sharedTarget(session, expression, 0)
  ).catch((error) => {
    throw error.message === valueErrors.notInMemory().message ? errors.notInMemory(expression) : error;
  });
  const sample = await target?.sample();
  const [range] = sample?.ownRanges ?? [];
  if (sample && !range) throw errors.notInMemory(expression);
  const isOutside = range?.space === 'global' && !isInArena(range.start);
  if (!target || !sample || isOutside) throw errors.hostMemory(expression);
  return { expression, target, range, value: sample.text };
}

/** Where in device memory a copy took all of a range from. */
function sourceOf(trip: Trip, change: Change | undefined, { start, end }: AddressRange): number | undefined {
  if (change?.kind !== 'copy') return undefined;
  const row = change.written.findLastIndex((each) => each.start <= start && end <= each.end);
  const source = change.read[row] && change.read[row].start + start - change.written[row].start;
  const kind = source ? trip.history.replica.memory.allocationAt(source)?.kind : undefined;
  return kind === 'device' || kind === 'code' ? source : undefined;
}

/** Leaves the trip just before it. */
async function lastWrite(trip: Trip, { target }: Subject, range: WatchedRange): Promise<SearchMatch | undefined> {
  const { search } = trip;
  const { replica } = trip.history;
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
  const quest: SearchQuery = { breaksIn: () => false, watches: () => watches, arrives: () => false };
  for await (const met of search.previous(quest, 0, owner && owner.wave.id - owner.wave.indexInGroup)) {
    if (met.kind === 'access' && bytesAt(met.tick + 1) !== now) return { kind: 'change', tick: met.tick };
    const change = met.kind === 'change' ? met.change : undefined;
    const names = change && 'written' in change && change.written.some((row) => overlaps(row, range));
    if (bytesAt(met.tick) !== now || names || met.kind === 'access') return met;
  }
  return undefined;
}

/** It moves only if a wave of the program made the write. */
export async function findOrigin(session: Session, trip: Trip, subject: Subject): Promise<TripStop> {
  const { accounts, search, history } = trip;
  const { expression, value } = subject;
  const { focus } = session;
  const from = search.tick;
  const copies: Account[] = [];
  const stay = (end: Origin['end']): TripStop => {
    search.moveTo(from);
    return { ...focus, reason: { kind: 'moment', origin: { expression, value, copies, end } } };
  };
  trip.fallback = from;
  for (let { range } = subject; ; ) {
    const met = await lastWrite(trip, subject, range);
    if (met?.kind === 'change') {
      const source = sourceOf(trip, met.change, range);
      const account = accounts.ofChange(met.change, source);
      if (source === undefined) return stay({ kind: 'other', account });
      copies.push(account);
      range = { space: 'global', start: source, end: source + range.end - range.start };
    } else if (met?.kind !== 'access') {
      const isOwn = range.space !== 'global' && search.tick > history.log.start;
      return stay({ kind: isOwn ? 'never' : history.log.start > 0 ? 'budget' : 'start' });
    } else if (session.code.isInternal(met.wave.pc)) {
      return stay({ kind: 'other', account: accounts.ofRuntimeWave(met.wave) });
    } else {
      const thread = session.threads.entryOf(met.wave);
      const { lanes } = met.hits[0];
      const last = laneBit(lanesOf(lanes).at(-1) ?? 0);
      chooseLane(thread, range.end - range.start <= SCALAR_BYTES ? last : lanes);
      thread.hiddenFrames = 0;
      const oldValue = copies.length === 0 ? (await subject.target.sample()).text : undefined;
      return {
        thread,
        reason: { kind: 'moment', origin: { expression, value, copies, end: { kind: 'wave', lanes, oldValue } } },
      };
    }
  }
}
