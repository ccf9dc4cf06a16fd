/** All that the page shows of a session, but for source text and values. */

import { basename } from 'node:path';
import type { Busy, SharedInterpreter } from '../commands/shared-interpreter.js';
import { cached } from '../common/collections.js';
import type { Inferior, Service } from '../service/index.js';
import type { FindingList } from './findings.js';
import { focusOf } from './focus.js';
import type { Breakpoint, Dispatch, SourceLine, State, Wave } from './protocol.js';
import { statusOf } from './status.js';
import { isRunning, placeOf } from './terms.js';

/** What can be told in the middle of a command, as it does not depend on the focus. */
export function outlineOf(
  { service, here, waiting }: SharedInterpreter,
  findings: FindingList,
  busyWith?: Busy['by'],
): State {
  const { inferior } = here.focus;
  const { obstacle } = service.history;
  return {
    program: basename(inferior.program?.path ?? inferior.corePath ?? ''),
    isCore: inferior.corePath !== undefined,
    target: inferior.target,
    status: statusOf(service, busyWith),
    files: here.symbols.ownSourceFiles(),
    home: placeOf(here.symbols.firstKernel()),
    breakpoints: breakpointsOf(service),
    dispatches: dispatchesOf(inferior),
    findings: findings.listed,
    findingCount: findings.count,
    checks: !service.settings.check ? 'off' : inferior.isChecked ? 'on' : 'next run',
    history: {
      isRecording: service.settings.recording && !obstacle,
      obstacle,
      canGoBack: Boolean(service.history.status()),
      isInPast: inferior.inPast,
    },
    hostThread: service.threads.lastOnHost(inferior)?.id,
    waiting,
    waves: [],
    places: [],
  };
}

export async function stateOf(interpreter: SharedInterpreter, findings: FindingList): Promise<State> {
  const { service } = interpreter;
  if (isRunning(service)) return outlineOf(interpreter, findings, 'program');
  findings.update();
  const focus = await focusOf(service);
  const waves = service.threads.whilePaused(() => wavesOf(service));
  return { ...outlineOf(interpreter, findings), ...waves, focus };
}

function wavesOf({ threads, selection }: Service): Pick<State, 'waves' | 'places'> {
  const places: SourceLine[] = [];
  const indices = new Map<string, number>();
  const indexOf = (place: SourceLine | undefined): number | undefined =>
    place && cached(indices, `${place.line} ${place.path}`, () => places.push(place) - 1);
  const waves = threads.laneGroups(selection.inferior).flatMap(({ thread: { id, wave }, groups }): Wave[] => {
    if (!wave) return [];
    const { dispatch, block, index, size } = wave;
    const shown = groups.map(({ activity, lanes, position }) => ({
      activity,
      lanes: lanes.toString(16),
      place: indexOf(placeOf(position)),
    }));
    return [{ thread: id, dispatch: dispatch.id, block, index, size, groups: shown }];
  });
  return { waves, places };
}

function dispatchesOf(inferior: Inferior): Dispatch[] {
  return inferior.dispatchLog().map(({ dispatch, kernel = '??', instructions, ...progress }) => ({
    id: dispatch.id,
    queue: dispatch.queueId,
    kernel,
    grid: dispatch.gridSize,
    block: dispatch.groupSize,
    ...progress,
    instructions: progress.ended === undefined ? undefined : instructions,
  }));
}

function breakpointsOf({ breakpoints }: Service): Breakpoint[] {
  return breakpoints.all().flatMap(({ kind, number, enabled, condition, locations }) => {
    const positions = kind === 'code' ? [breakpoints.awaited(number), ...locations] : [];
    const places = positions.flatMap(({ position }) => placeOf(position) ?? []);
    const distinct = new Map(places.map((place) => [`${place.line} ${place.path}`, place]));
    return [...distinct.values()].map((place) => ({ ...place, number, enabled, condition }));
  });
}
