import type { Vector3 } from '../../gpu/contract.js';
import { errors as sessionErrors } from '../../session/errors.js';
import { laneTargetId } from '../../session/target-ids.js';
import type { WaveEntry } from '../../session/thread-list.js';
import { findWorkItem } from '../../session/work-items.js';
import { type LaneState, laneState } from '../../source/lanes.js';
import { type IdRange, includesId, numberOf, takeFlags, takeIds } from '../arguments.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { frameText } from '../present/frames.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';
import { showCurrentThread, switchTo } from './threads.js';

const FILTERS = ['-all', '-active', '-inactive'];
const STATE_LETTERS = { active: 'A', inactive: 'I', unused: 'U', running: 'R' };

/** It may be running. */
function waveInFocus({ session }: Terminal, command: string): WaveEntry {
  const thread = session.focus?.thread;
  if (!thread) throw sessionErrors.noThread();
  if (thread.kind !== 'wave') throw sessionErrors.needsWave(`"${command}"`);
  if (thread.state === 'exited') throw sessionErrors.threadExited();
  return thread;
}

function chooseLanes(thread: WaveEntry, flags: Set<string>, ids: IdRange[]): [number, LaneState | 'running'][] {
  const running = thread.state === 'running';
  const wanted = FILTERS.slice(1).filter((flag) => flags.has(flag));
  const lanes = Array.from({ length: thread.wave.size }, (_, lane): [number, LaneState | 'running'] => {
    const state = laneState(thread.wave, lane);
    return [lane, running && state !== 'unused' ? 'running' : state];
  });
  return lanes.filter(([lane, state]) => {
    if (ids.length > 0 && !includesId(ids, lane)) return false;
    if (wanted.length > 0) return wanted.includes(`-${state}`);
    return state !== 'unused' || flags.has('-all') || ids.length > 0;
  });
}

function laneFrameText(terminal: Terminal, thread: WaveEntry, lane: number, state: LaneState | 'running'): string {
  if (state === 'unused' || state === 'running') return `(${state})`;
  const [frame] = terminal.session.framesOf(thread, lane, false);
  if (state === 'active') return frameText(terminal, frame);
  return frame.parked ? `(inactive) waits in ${frameText(terminal, frame, !frame.position)}` : '(inactive)';
}

async function listLanes(terminal: Terminal, argument: string): Promise<void> {
  const thread = waveInFocus(terminal, 'info lanes');
  const before = takeFlags(argument, FILTERS);
  const { ids, rest } = await takeIds(terminal, before.rest, 'lane', false);
  const after = takeFlags(rest, FILTERS);
  if (after.rest) throw errors.badId('lane', after.rest);
  const rows = chooseLanes(thread, new Set([...before.flags, ...after.flags]), ids).map(
    ([lane, state]): Row => ({
      current: lane === thread.lane,
      cells: [
        String(lane),
        STATE_LETTERS[state],
        laneTargetId(thread.wave, lane),
        laneFrameText(terminal, thread, lane, state),
      ],
    }),
  );
  if (rows.length > 0) terminal.out.write(tableText(['Id  ', 'State', 'Target Id', 'Frame'], rows));
  else terminal.out.line(before.rest ? `No lanes match '${before.rest}'.` : 'No lanes.');
}

async function applyToLanes(terminal: Terminal, argument: string): Promise<void> {
  const thread = waveInFocus(terminal, 'lane apply');
  const all = /^all(\s+|$)/.exec(argument);
  const { ids, rest } = all
    ? { ids: [], rest: argument.slice(all[0].length) }
    : await takeIds(terminal, argument, 'lane', false);
  if (!all && ids.length === 0) throw errors.argumentRequired('a list of lane IDs, or "all"');
  const { flags, rest: command } = takeFlags(rest, [...APPLY_FLAGS, ...FILTERS]);
  if (!command) throw errors.needsCommand('lanes');
  for (const { first } of ids) if (first >= thread.wave.size) throw sessionErrors.unknownLane(first);
  const targets = chooseLanes(thread, flags, ids).map(([lane]) => ({
    thread,
    lane,
    heading: () => `\nLane ${lane} (${laneTargetId(thread.wave, lane)}):`,
  }));
  await applyTo(terminal, targets, flags, command);
}

async function selectLane(terminal: Terminal, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(terminal);
  const lane = await numberOf(terminal, argument);
  if (terminal.session.focus?.thread.kind === 'host') throw sessionErrors.unknownLane(lane);
  await switchTo(terminal, waveInFocus(terminal, 'lane'), lane);
}

async function focusWorkItem(terminal: Terminal, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(terminal);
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
  const { thread, lane } = findWorkItem(terminal.session, block, item);
  await switchTo(terminal, thread, lane);
}

export const LANE_COMMANDS: readonly TerminalCommand[] = [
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
