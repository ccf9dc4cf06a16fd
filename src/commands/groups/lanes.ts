import type { LaneState, Thread, Vector3, Wave } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { type IdRange, includesId, numberOf, takeFlags, takeIds } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { completeApplied } from '../completion.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { frameText } from '../present/frames.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';
import { showCurrentThread, switchTo } from './threads.js';

const FILTERS = ['-all', '-active', '-inactive'];
const STATE_LETTERS = { active: 'A', inactive: 'I', unused: 'U', running: 'R' };

/** The wave may be running. */
function waveInFocus({ service }: Interpreter, command: string): { thread: Thread; wave: Wave } {
  const { thread } = service.selection;
  if (!thread) throw sessionErrors.noThread();
  if (!thread.wave) throw sessionErrors.needsWave(`"${command}"`);
  if (thread.state === 'exited') throw sessionErrors.threadExited();
  return { thread, wave: thread.wave };
}

function chooseLanes(
  thread: Thread,
  wave: Wave,
  flags: Set<string>,
  ids: IdRange[],
): [number, LaneState | 'running'][] {
  const running = thread.state === 'running';
  const wanted = FILTERS.slice(1).filter((flag) => flags.has(flag));
  const lanes = Array.from({ length: wave.size }, (_, lane): [number, LaneState | 'running'] => {
    const state = wave.laneState(lane);
    return [lane, running && state !== 'unused' ? 'running' : state];
  });
  return lanes.filter(([lane, state]) => {
    if (ids.length > 0 && !includesId(ids, lane)) return false;
    if (wanted.length > 0) return wanted.includes(`-${state}`);
    return state !== 'unused' || flags.has('-all') || ids.length > 0;
  });
}

function laneFrameText(interpreter: Interpreter, wave: Wave, lane: number, state: LaneState | 'running'): string {
  if (state === 'unused' || state === 'running') return `(${state})`;
  const [frame] = wave.frames(lane);
  if (state === 'active') return frameText(interpreter, frame);
  return frame.isWaiting ? `(inactive) waits in ${frameText(interpreter, frame, !frame.position)}` : '(inactive)';
}

async function listLanes(interpreter: Interpreter, argument: string): Promise<void> {
  const { thread, wave } = waveInFocus(interpreter, 'info lanes');
  const before = takeFlags(argument, FILTERS);
  if (before.rest.startsWith('-')) throw errors.unknownOption(before.rest);
  const { ids, rest } = await takeIds(interpreter, before.rest, 'lane', false);
  const after = takeFlags(rest, FILTERS);
  if (after.rest) throw errors.badId('lane', after.rest);
  const rows = chooseLanes(thread, wave, new Set([...before.flags, ...after.flags]), ids).map(
    ([lane, state]): Row => ({
      current: lane === thread.lane,
      cells: [
        String(lane),
        STATE_LETTERS[state],
        wave.laneTargetId(lane),
        laneFrameText(interpreter, wave, lane, thread.state === 'running' ? 'running' : state),
      ],
    }),
  );
  if (rows.length > 0) interpreter.out.write(tableText(['Id  ', 'State', 'Target Id', 'Frame'], rows));
  else interpreter.out.line(before.rest ? `No lanes match '${before.rest}'.` : 'No lanes.');
}

async function applyToLanes(interpreter: Interpreter, argument: string): Promise<void> {
  const { thread, wave } = waveInFocus(interpreter, 'lane apply');
  const all = /^all(\s+|$)/.exec(argument);
  const { ids, rest } = all
    ? { ids: [], rest: argument.slice(all[0].length) }
    : await takeIds(interpreter, argument, 'lane', false);
  if (!all && ids.length === 0) throw errors.argumentRequired('a list of lane IDs, or "all"');
  const { flags, rest: command } = takeFlags(rest, [...APPLY_FLAGS, ...FILTERS]);
  if (!command) throw errors.needsCommand('lanes');
  for (const { first } of ids) if (first >= wave.size) throw sessionErrors.unknownLane(first);
  const targets = chooseLanes(thread, wave, flags, ids).map(([lane]) => ({
    focus: thread.focus(0, lane),
    heading: () => `\nLane ${lane} (${wave.laneTargetId(lane)}):`,
  }));
  await applyTo(interpreter, targets, flags, command);
}

async function selectLane(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(interpreter);
  const lane = await numberOf(interpreter, argument);
  interpreter.service.selection.thread?.selectLane(lane);
  await switchTo(interpreter, waveInFocus(interpreter, 'lane').thread, lane);
}

async function focusWorkItem(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(interpreter);
  const words = argument
    .replace(/[()[\]]|\b(block|thread)\b/g, ' ')
    .replace(/\s*,\s*/g, ',')
    .trim()
    .split(/\s+/);
  if (words.length !== 2 || !words.every((word) => /^\d+(,\d+){0,2}$/.test(word))) throw errors.badWorkItem();
  const [block, item] = words.map((word): Vector3 => {
    const [x, y = 0, z = 0] = word.split(',').map(Number);
    return [x, y, z];
  });
  const { thread, lane } = interpreter.service.threads.ofWorkItem(interpreter.service.selection, block, item);
  await switchTo(interpreter, thread, lane);
}

export const LANE_COMMANDS: readonly Command[] = [
  {
    name: 'lane',
    category: 'threads',
    usage: '[N]',
    summary: 'Move the focus to a lane of this wave, or show which has it.',
    run: selectLane,
  },
  {
    name: 'info lanes',
    category: 'threads',
    usage: '[-all | -active | -inactive] [IDS]',
    summary: 'List the lanes of the wave in focus, and where each inactive one waits.',
    details: 'The states are A (active), I (inactive), R (running) and U (unused, shown with -all).',
    run: listLanes,
  },
  {
    name: 'lane apply',
    category: 'threads',
    usage: 'all | IDS [-all | -active | -inactive] [-q] [-c] [-s] COMMAND',
    summary: 'Run a command in each of several lanes.',
    details: APPLY_DETAILS,
    run: applyToLanes,
    complete: completeApplied,
  },
  {
    name: 'focus',
    category: 'threads',
    usage: 'BLOCK THREAD',
    summary: 'Move the focus to a work-item, by its blockIdx and threadIdx.',
    details: 'Each is X, X,Y or X,Y,Z, as in "focus 2,1 7,3". The work-item\'s wave must be resident.',
    run: focusWorkItem,
  },
];
