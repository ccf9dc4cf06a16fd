import { idFilter } from '../../commands/arguments.js';
import { removeInferior } from '../../commands/groups/inferiors.js';
import { attempt } from '../../common/user-error.js';
import type { Focus, Inferior, Wave } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { type Commands, forward } from '../command.js';
import { errors } from '../errors.js';
import { integerOf, takeOptions } from '../input.js';
import type { Fields } from '../output.js';
import { frameFields, selectedFrameFields } from '../records/frames.js';
import { exitCodeText } from '../records/stops.js';
import { groupOf, inferiorNamed, pidOf, threadFields } from '../records/threads.js';

function currentId({ thread }: Focus): number | undefined {
  return thread?.state === 'exited' ? undefined : thread?.number;
}

/** Beyond ROCgdb, an inactive lane has `waits-in`: the frame in which it waits. */
function laneFields(wave: Wave, isRunning: boolean, lane: number): Fields {
  const used = wave.laneState(lane);
  const state = isRunning && used !== 'unused' ? 'running' : used;
  const [frame] = state === 'active' || state === 'inactive' ? wave.frames(lane) : [];
  const name = state === 'active' ? 'frame' : frame?.isWaiting && 'waits-in';
  return {
    id: lane,
    state: state[0].toUpperCase(),
    'target-id': wave.laneTargetId(lane),
    ...(name && { [name]: frameFields(frame, state === 'active') }),
  };
}

export const THREAD_COMMANDS: Commands = {
  'thread-info': async ({ service, console }, { words }, { focus }) => {
    if (words.length > 1) throw errors.usage('[THREAD_ID]');
    const shows = await idFilter(console, words[0] ?? '', 'thread');
    const threads = await threadFields(
      service,
      service.threads.all().filter(({ number }) => shows(number)),
    );
    return { threads, 'current-thread-id': words.length === 0 ? currentId(focus) : undefined };
  },

  'thread-list-ids': ({ service }, _, { focus }) => {
    const ids = service.threads.all().map(({ number }) => number);
    return { 'thread-ids': ids, 'current-thread-id': currentId(focus), 'number-of-threads': ids.length };
  },

  'thread-select': async ({ service }, { words }, { focus }) => {
    const { options, operands } = takeOptions(words, '-l=');
    if (operands.length !== 1) throw errors.misuse('USAGE: [-l LANE] threadnum.');
    const thread = await attempt(async () => service.threads.byNumber(integerOf(operands[0])));
    if (!thread) throw errors.unknownThread(operands[0]);
    if (options.has('-l')) thread.selectLane(integerOf(options.get('-l') ?? ''));
    if (options.has('-l') || thread !== focus.thread) service.select(thread.focus());
    return {
      'new-thread-id': thread.number,
      'lane-id': thread.lane,
      frame: await selectedFrameFields(service),
    };
  },

  'lane-info': async ({ service, console }, { words }, { focus: { thread } }) => {
    if (words.length > 1) throw errors.invalidCommand();
    if (!thread) throw sessionErrors.noThread();
    if (thread.state === 'exited') throw sessionErrors.threadExited();
    const shows = await idFilter(console, words[0] ?? '', 'lane');
    const { wave, state } = thread;
    if (!wave) return { lanes: [] };
    const lanes = Array.from({ length: words.length > 0 ? wave.size : wave.usedLanes }, (_, lane) => lane).filter(
      (lane) => shows(lane),
    );
    return {
      lanes: service.threads.whilePaused(() => lanes.map((lane) => laneFields(wave, state === 'running', lane))),
    };
  },

  'list-thread-groups': async (mi, request, view) => {
    const { service } = mi;
    const { options, operands } = takeOptions(request.words, '--available --recurse=');
    if (options.has('--available')) return forward(mi, request, view);
    const threadsOf = (inferior: Inferior): Promise<Fields[]> => threadFields(service, service.threads.all(inferior));
    const named = operands.map((id) => inferiorNamed(service, id));
    if (named.length === 1) return { threads: await threadsOf(named[0]) };
    const groups: Fields[] = [];
    for (const inferior of named.length > 0 ? named : service.inferiors) {
      groups.push({
        id: groupOf(inferior),
        type: 'process',
        'exit-code': exitCodeText(inferior.lastExit?.code),
        pid: pidOf(inferior),
        executable: inferior.executable ?? inferior.program?.path,
        threads: named.length > 0 || options.get('--recurse') === '1' ? await threadsOf(inferior) : undefined,
      });
    }
    return { groups };
  },

  'add-inferior': async ({ service }) => ({ inferior: groupOf(await service.programs.addInferior()) }),
  'remove-inferior': ({ service, console }, { text }) => removeInferior(console, inferiorNamed(service, text)),
};
