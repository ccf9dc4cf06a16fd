import { errors as sessionErrors } from '../../session/errors.js';
import { laneTargetId, waveNameOf, waveTargetId } from '../../session/target-ids.js';
import type { ListedThread, WaveEntry } from '../../session/thread-list.js';
import { activeLanes, laneState, lanesOf } from '../../source/lanes.js';
import { type IdRange, idFilter, includesId, patternOf, takeFlags, takeIds } from '../arguments.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { frameText, showFrame, styleHostText } from '../present/frames.js';
import { focusText } from '../present/threads.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';

export async function switchTo(terminal: Terminal, thread: ListedThread, lane?: number): Promise<void> {
  const { session, out } = terminal;
  if (thread.kind === 'wave' && lane !== undefined) thread.selectLane(lane);
  session.threads.setFocus(thread);
  const running = thread.state === 'running';
  out.line(`[Switching to thread ${await focusText(terminal, thread)}]${running ? '(running)' : ''}`);
  if (running) return;
  const state = thread.kind === 'wave' ? laneState(thread.wave, thread.lane) : 'active';
  if (state !== 'active') out.warning(`Current lane is ${state}.`);
  await showFrame(terminal);
}

export async function showCurrentThread(terminal: Terminal): Promise<void> {
  const thread = terminal.session.focus?.thread;
  if (!thread) throw sessionErrors.noThread();
  terminal.out.line(
    `[Current thread is ${await focusText(terminal, thread)}${thread.state === 'exited' ? ' (exited)' : ''}]`,
  );
}

async function selectThread(terminal: Terminal, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(terminal);
  const { ids, rest } = await takeIds(terminal, argument, 'thread');
  if (rest || ids.length > 2 || ids.some(({ first, last }) => first !== last)) throw errors.badId('thread', argument);
  await switchTo(terminal, terminal.session.threads.byId(ids[0].first, ids[0].inferior), ids[1]?.first);
}

/** Where the wave is: in the remembered lane if that is on, else in one that is. */
function waveFrameText(terminal: Terminal, thread: WaveEntry): string {
  if (thread.state === 'running') return '(running)';
  const active = lanesOf(activeLanes(thread.wave));
  const lane = active.includes(thread.lane) ? thread.lane : (active[0] ?? thread.lane);
  return thread.inferior.within(() => frameText(terminal, terminal.session.framesOf(thread, lane, true)[0]));
}

/** The Frame column of gdb's own list, by gdb's thread number. */
async function hostFrameTexts(terminal: Terminal): Promise<Map<number, string>> {
  const [heading = '', ...rows] = (await terminal.session.host?.console('info threads -gid'))?.split('\n') ?? [];
  const column = heading.indexOf('Frame');
  return new Map(rows.map((row) => [Number(row.slice(2).split(/ +/)[1]), styleHostText(terminal, row.slice(column))]));
}

/** Each thread with its target id and name. */
async function describeAll({
  session,
}: Terminal): Promise<{ thread: ListedThread; targetId: string; name?: string }[]> {
  const hosts = await session.host?.describeThreads();
  return session.threads.all().map((thread) => {
    if (thread.kind === 'wave')
      return { thread, targetId: waveTargetId(thread.wave), name: waveNameOf(session, thread) };
    return { thread, targetId: '', ...hosts?.get(thread.gdbId) };
  });
}

function fullName({ targetId, name }: { targetId: string; name?: string }): string {
  return name ? `${targetId} "${name}"` : targetId;
}

async function listThreads(terminal: Terminal, argument: string): Promise<void> {
  const { session, out } = terminal;
  const { flags, rest } = takeFlags(argument, ['-gid']);
  const global = (cell: string): string[] => (flags.has('-gid') ? [cell] : []);
  const shows = await idFilter(terminal, rest, 'thread');
  const chosen = (await describeAll(terminal)).filter(({ thread }) =>
    shows(thread.localNumber, thread.inferior.number),
  );
  const hostFrames = chosen.some(({ thread }) => thread.kind === 'host') ? await hostFrameTexts(terminal) : undefined;
  const current = session.focus?.thread;
  const rowOf = ({ thread, ...identity }: (typeof chosen)[number]): Row => {
    const frame = thread.kind === 'wave' ? waveFrameText(terminal, thread) : (hostFrames?.get(thread.gdbId) ?? '');
    const cells = [session.threads.idOf(thread), ...global(String(thread.number)), fullName(identity), frame];
    return { current: thread === current, cells };
  };
  const rows = session.inferiors.whilePaused(() => chosen.filter(({ thread }) => thread.state !== 'exited').map(rowOf));
  if (rows.length > 0) out.write(tableText(['Id  ', ...global('GId '), 'Target Id', 'Frame'], rows));
  else out.line(argument ? `No threads match '${argument}'.` : 'No threads.');
  if (!argument && current?.state === 'exited') {
    out.line(`\nThe current thread <Thread ID ${session.threads.idOf(current)}> has terminated.  See \`help thread'.`);
  }
}

async function applyToThreads(terminal: Terminal, argument: string): Promise<void> {
  const all = /^all(\s+|$)/.exec(argument);
  const { ids, rest } = all
    ? { ids: [], rest: argument.slice(all[0].length) }
    : await takeIds(terminal, argument, 'thread');
  if (!all && ids.length === 0) throw errors.argumentRequired('a list of thread IDs, or "all"');
  const { flags, rest: command } = takeFlags(rest, [...APPLY_FLAGS, '-ascending']);
  if (!command) throw errors.needsCommand('threads');
  const threads = await describeAll(terminal);
  const { session } = terminal;
  const inRange = (range: IdRange): typeof threads => {
    const { first, last, inferior = session.inferior.number } = range;
    const found = threads.filter(
      ({ thread }) => thread.inferior.number === inferior && includesId([range], thread.localNumber),
    );
    const prefix = range.inferior !== undefined || session.inferiors.areSeveral ? `${inferior}.` : '';
    if (first === last && found.length === 0) terminal.out.warning(`Unknown thread ${prefix}${first}`);
    return found;
  };
  const chosen = all ? threads : ids.flatMap(inRange);
  if (all && !flags.has('-ascending')) chosen.reverse();
  const targets = chosen.map((each) => ({
    ...each,
    heading: () => `\nThread ${session.threads.idOf(each.thread)} (${fullName(each)}):`,
  }));
  await applyTo(terminal, targets, flags, command);
}

async function findThreads(terminal: Terminal, argument: string): Promise<void> {
  const pattern = patternOf(argument);
  const lines: string[] = [];
  const test = (who: string, what: string, text?: string): void => {
    if (text && pattern.test(text)) lines.push(`Thread ${who} has ${what} '${text}'`);
  };
  for (const { thread, targetId, name } of await describeAll(terminal)) {
    const id = terminal.session.threads.idOf(thread);
    test(id, 'target name', name);
    test(id, 'target id', targetId);
    for (let lane = 0; thread.kind === 'wave' && lane < thread.wave.usedLanes; lane++) {
      test(`${id}, lane ${lane}`, 'target id', laneTargetId(thread.wave, lane));
    }
  }
  terminal.out.line(lines.join('\n') || `No threads match '${argument}'`);
}

export const THREAD_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'thread',
    aliases: ['t'],
    category: 'threads',
    usage: '[ID [LANE]]',
    summary: 'Move the focus to a host thread or a wave, or show which has it.',
    run: selectThread,
  },
  {
    name: 'info threads',
    aliases: ['info th'],
    category: 'threads',
    usage: '[-gid] [IDS]',
    summary: 'List the host threads and the resident waves.',
    run: listThreads,
  },
  {
    name: 'thread apply',
    category: 'threads',
    usage: 'all | IDS [-ascending] [-q] [-c] [-s] COMMAND',
    summary: 'Run a command in each of several threads.',
    details: APPLY_DETAILS,
    run: applyToThreads,
  },
  {
    name: 'taas',
    category: 'threads',
    usage: 'COMMAND',
    summary: 'Short for "thread apply all -s".',
    run: (terminal, command) => applyToThreads(terminal, `all -s ${command}`),
  },
  {
    name: 'thread find',
    category: 'threads',
    usage: 'REGEXP',
    summary: 'Find threads and lanes by name or target id.',
    run: findThreads,
  },
  {
    name: 'thread name',
    category: 'threads',
    usage: '[NAME]',
    summary: 'Name the thread in focus, or take its name away.',
    forwardsOnHost: true,
    run({ session }, name): void {
      const thread = session.focus?.thread;
      if (thread?.kind !== 'wave') throw sessionErrors.noThread();
      thread.name = name || undefined;
    },
  },
];
