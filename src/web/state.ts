/** All that the page shows of a session, but for source text and values. */
import { basename } from 'node:path';
import { cached } from '../common/collections.js';
import { hostLocationsOf } from '../session/breakpoints/host-breakpoints.js';
import type { LoggedDispatch } from '../session/dispatch-log.js';
import { SYSTEM_SOURCE } from '../session/fault-report.js';
import { LaneGrouper } from '../session/inspection/lane-groups.js';
import type { Session } from '../session/session.js';
import { loadedFileOf } from '../terminal/loading.js';
import type { Occupied, SharedTerminal } from '../terminal/shared.js';
import type { FindingList } from './findings.js';
import { focusOf } from './focus.js';
import type { Breakpoint, Dispatch, History, Place, SourceFile, State, Wave } from './protocol.js';
import { statusOf } from './status.js';
import { isRunning, placeOf, threadId } from './terms.js';

/** What can be told in the middle of a command, as it does not depend on the focus. */
export function outlineOf(
  { session, waiting }: SharedTerminal,
  findings: FindingList,
  occupant?: Occupied['by'],
): State {
  const host = session.threads.hostFocus?.thread;
  return {
    program: basename(loadedFileOf(session.inferior)?.path ?? session.inferior.core?.path ?? ''),
    isCore: session.inferior.core !== undefined,
    target: (session.device?.target ?? session.program?.target)?.name,
    status: statusOf(session, occupant),
    files: filesOf(session),
    home: homeOf(session),
    breakpoints: breakpointsOf(session),
    dispatches: dispatchesOf(session),
    findings: findings.listed,
    findingCount: findings.count,
    checks: !session.settings.check ? 'off' : session.inferior.checks ? 'on' : 'next run',
    history: historyOf(session),
    hostThread: host && threadId(session, host),
    waiting,
    waves: [],
    places: [],
  };
}

export async function stateOf(terminal: SharedTerminal, findings: FindingList): Promise<State> {
  const { session } = terminal;
  if (isRunning(session)) return outlineOf(terminal, findings, 'program');
  findings.update();
  const focus = await focusOf(session);
  const waves = session.whilePaused(() => wavesOf(session));
  return { ...outlineOf(terminal, findings), ...waves, focus };
}

function wavesOf(session: Session): Pick<State, 'waves' | 'places'> {
  const grouper = new LaneGrouper(session.code.loaded);
  const places: Place[] = [];
  const indices = new Map<string, number>();
  const indexOf = (place: Place | undefined): number | undefined =>
    place && cached(indices, `${place.line} ${place.path}`, () => places.push(place) - 1);
  const waves = session.threads.residentWaves().map(
    (thread): Wave => ({
      thread: threadId(session, thread),
      dispatch: thread.wave.dispatch.id,
      block: thread.wave.groupId,
      index: thread.wave.indexInGroup,
      size: thread.wave.size,
      groups: grouper.groupsOf(thread).map(({ activity, lanes, position }) => ({
        activity,
        lanes: lanes.toString(16),
        place: indexOf(placeOf(position)),
      })),
    }),
  );
  return { waves, places };
}

/** A core, or a device that ran before the session came, has dispatches whose start was never heard of. */
function dispatchesOf({ inferior, device, code }: Session): Dispatch[] {
  const logged = inferior.dispatchLog.all;
  const open = device?.paused ? device.dispatches() : undefined;
  const progress = device?.progress?.() ?? [];
  const unheard = (open ?? [])
    .filter(({ id, entryAddress }) => !code.isInternal(entryAddress) && !logged.some((it) => it.dispatch.id === id))
    .map(
      (dispatch): LoggedDispatch => ({
        dispatch,
        code: code.loaded.codeAt(dispatch.entryAddress),
        began: 0,
        instructions: 0,
      }),
    );
  return [...unheard, ...logged].map(({ dispatch, code, began, ended, instructions }) => ({
    id: dispatch.id,
    queue: dispatch.queueId,
    kernel: code?.functionAt(dispatch.entryAddress)?.name ?? '??',
    grid: dispatch.gridSize,
    block: dispatch.groupSize,
    began,
    ended,
    isOpen: open?.some(({ id }) => id === dispatch.id) ?? (device !== undefined && ended === undefined),
    blocksStarted: progress.find((each) => each.dispatch.id === dispatch.id)?.started,
    instructions: ended === undefined ? undefined : instructions,
  }));
}

function historyOf({ timeTravel }: Session): History {
  const obstacle = timeTravel.obstacle?.message;
  return {
    isRecording: timeTravel.recording && !obstacle,
    obstacle,
    canGoBack: Boolean(timeTravel.status()),
    isInPast: timeTravel.inPast,
  };
}

function filesOf(session: Session): SourceFile[] {
  return session.symbols.sourceFiles().filter(({ path }) => !SYSTEM_SOURCE.test(path));
}

/** The first kernel that the user wrote. */
function homeOf({ program, code }: Session): Place | undefined {
  const kernels =
    program?.kind === 'kernel' ? [program.launch.kernel] : (program?.codeObjects()[0]?.kernels.slice(0, 100) ?? []);
  for (const { name } of kernels) {
    const place = placeOf(code.held.functionsNamed(name)[0]?.declaredAt);
    if (place && !SYSTEM_SOURCE.test(place.path)) return place;
  }
  return undefined;
}

function breakpointsOf(session: Session): Breakpoint[] {
  return session.breakpoints.all.flatMap((breakpoint) => {
    if (breakpoint.kind !== 'code') return [];
    const { number, enabled, condition } = breakpoint;
    const places = [
      ...breakpoint.device.flatMap(({ site }) => placeOf(site.position) ?? []),
      ...hostLocationsOf(breakpoint).map(({ fullname, line }) => ({ path: String(fullname), line: Number(line) })),
    ];
    const distinct = new Map(places.map((place) => [`${place.line} ${place.path}`, place]));
    return [...distinct.values()].map((place) => ({ ...place, number, enabled, condition }));
  });
}
