import { attempt } from '../../common/user-error.js';
import { errors as sessionErrors } from '../../session/errors.js';
import type { Inferior } from '../../session/inferior.js';
import type { Session } from '../../session/session.js';
import { laneTargetId } from '../../session/target-ids.js';
import type { WaveEntry } from '../../session/thread-list.js';
import { laneState } from '../../source/lanes.js';
import { idFilter } from '../../terminal/arguments.js';
import { loadedFileOf } from '../../terminal/loading.js';
import { type Commands, forward } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';
import type { Fields } from '../output.js';
import { focusedFrameFields, frameFields } from '../records/frames.js';
import { exitCodeText } from '../records/stops.js';
import { groupOf, inferiorNamed, laneIdOf, pidOf, threadFields } from '../records/threads.js';

function currentId({ focus }: Session): number | undefined {
  return focus?.thread.state === 'exited' ? undefined : focus?.thread.number;
}

/** Beyond ROCgdb, an inactive lane has `waits-in`: the frame in which it waits. */
function laneFields(session: Session, thread: WaveEntry, lane: number): Fields {
  const used = laneState(thread.wave, lane);
  const state = thread.state === 'running' && used !== 'unused' ? 'running' : used;
  const [frame] = state === 'active' || state === 'inactive' ? session.framesOf(thread, lane, false) : [];
  const name = state === 'active' ? 'frame' : frame?.parked && 'waits-in';
  return {
    id: lane,
    state: state[0].toUpperCase(),
    'target-id': laneTargetId(thread.wave, lane),
    ...(name && { [name]: frameFields(session, frame, state === 'active') }),
  };
}

export const THREAD_COMMANDS: Commands = {
  'thread-info': async ({ session, terminal }, { words }) => {
    if (words.length > 1) throw errors.usage('[THREAD_ID]');
    const shows = await idFilter(terminal, words[0] ?? '', 'thread');
    const threads = await threadFields(
      session,
      session.threads.all().filter(({ number }) => shows(number)),
    );
    return { threads, 'current-thread-id': words.length === 0 ? currentId(session) : undefined };
  },

  'thread-list-ids': ({ session }) => {
    const ids = session.threads.all().map(({ number }) => number);
    return { 'thread-ids': ids, 'current-thread-id': currentId(session), 'number-of-threads': ids.length };
  },

  'thread-select': async ({ session }, { words }) => {
    const { options, operands } = takeOptions(words, '-l=');
    if (operands.length !== 1) throw errors.misuse('USAGE: [-l LANE] threadnum.');
    const thread = await attempt(async () => session.threads.byNumber(integerOf(operands[0])));
    if (!thread) throw errors.unknownThread(operands[0]);
    if (options.has('-l')) {
      const lane = integerOf(options.get('-l') ?? '');
      if (thread.kind !== 'wave') throw sessionErrors.unknownLane(lane);
      thread.selectLane(lane);
    }
    if (options.has('-l') || thread !== session.focus?.thread) session.threads.setFocus(thread);
    return { 'new-thread-id': thread.number, 'lane-id': laneIdOf(thread), frame: await focusedFrameFields(session) };
  },

  'lane-info': async ({ session, terminal }, { words }) => {
    const thread = session.focus?.thread;
    if (words.length > 1) throw errors.usage('[LANE_IDS]');
    if (!thread) throw sessionErrors.noThread();
    if (thread.state === 'exited') throw sessionErrors.threadExited();
    if (/(^|\s)-\d/.test(words[0] ?? '')) throw errors.negativeValue();
    const shows = await idFilter(terminal, words[0] ?? '', 'lane');
    if (thread.kind === 'host') return { lanes: [] };
    const count = words.length > 0 ? thread.wave.size : thread.wave.usedLanes;
    const lanes = Array.from({ length: count }, (_, lane) => lane).filter((lane) => shows(lane));
    return { lanes: session.whilePaused(() => lanes.map((lane) => laneFields(session, thread, lane))) };
  },

  'list-thread-groups': async (mi, request) => {
    const { session } = mi;
    const { options, operands } = takeOptions(request.words, '--available --recurse=');
    if (options.has('--available')) return forward(mi, request);
    const threadsOf = (inferior: Inferior): Promise<Fields[]> => threadFields(session, session.threads.allOf(inferior));
    const named = operands.map((id) => inferiorNamed(session, id));
    if (named.length === 1) return { threads: await threadsOf(named[0]) };
    const groups: Fields[] = [];
    for (const inferior of named.length > 0 ? named : session.inferiors.all) {
      groups.push({
        id: groupOf(inferior),
        type: 'process',
        'exit-code': exitCodeText(inferior.lastExit?.code),
        pid: pidOf(inferior),
        executable: inferior.executable ?? loadedFileOf(inferior)?.path,
        threads: named.length > 0 || options.get('--recurse') === '1' ? await threadsOf(inferior) : undefined,
      });
    }
    return { groups };
  },

  'add-inferior': async ({ session, terminal }) => {
    await terminal.quietly('add-inferior');
    return { inferior: groupOf(session.inferiors.all.at(-1) ?? session.inferior) };
  },

  'remove-inferior': async ({ session, terminal }, { text }) => {
    await terminal.quietly(`remove-inferiors ${inferiorNamed(session, text).number}`);
  },
};
