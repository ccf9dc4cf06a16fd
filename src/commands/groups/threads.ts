import type { Thread, ThreadDescription } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { type IdRange, idFilter, includesId, patternOf, takeFlags, takeIds } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { completeApplied } from '../completion.js';
import { errors } from '../errors.js';
import { type Row, tableText } from '../present/columns.js';
import { frameText, showFrame, styleHostText } from '../present/frames.js';
import { focusText } from '../present/threads.js';
import { APPLY_DETAILS, APPLY_FLAGS, applyTo } from './apply.js';

export async function switchTo(interpreter: Interpreter, thread: Thread, lane?: number): Promise<void> {
  const { service, out } = interpreter;
  service.select(thread.focus(0, lane));
  const running = thread.state === 'running';
  out.line(`[Switching to thread ${await focusText(interpreter, thread)}]${running ? '(running)' : ''}`);
  if (running) return;
  const state = thread.wave?.laneState(thread.lane ?? 0) ?? 'active';
  if (state !== 'active') out.warning(`Current lane is ${state}.`);
  await showFrame(interpreter);
}

export async function showCurrentThread(interpreter: Interpreter): Promise<void> {
  const thread = interpreter.service.selection.thread;
  if (!thread) throw sessionErrors.noThread();
  interpreter.out.line(
    `[Current thread is ${await focusText(interpreter, thread)}${thread.state === 'exited' ? ' (exited)' : ''}]`,
  );
}

async function selectThread(interpreter: Interpreter, argument: string): Promise<void> {
  if (!argument) return showCurrentThread(interpreter);
  const { ids, rest } = await takeIds(interpreter, argument, 'thread');
  if (rest || ids.length > 2 || ids.some(({ first, last }) => first !== last)) throw errors.badId('thread', argument);
  await switchTo(interpreter, interpreter.service.threads.byId(ids[0].first, ids[0].inferior), ids[1]?.first);
}

function describeAll({ service: { threads } }: Interpreter): Promise<ThreadDescription[]> {
  return threads.describe(threads.all());
}

function fullName({ targetId, name }: { targetId: string; name?: string }): string {
  return name ? `${targetId} "${name}"` : targetId;
}

async function listThreads(interpreter: Interpreter, argument: string): Promise<void> {
  const { service, out } = interpreter;
  const { flags, rest } = takeFlags(argument, ['-gid']);
  const global = (cell: string): string[] => (flags.has('-gid') ? [cell] : []);
  const shows = await idFilter(interpreter, rest, 'thread');
  const chosen = (await describeAll(interpreter)).filter(({ thread }) =>
    shows(thread.localNumber, thread.inferior.number),
  );
  const hostFrames = chosen.some(({ thread }) => !thread.wave) ? await service.threads.hostFrameTexts() : undefined;
  const current = service.selection.thread;
  const frameOf = (thread: Thread): string => {
    const { wave } = thread;
    if (!wave) return styleHostText(interpreter, hostFrames?.get(thread) ?? '');
    return thread.state === 'running' ? '(running)' : frameText(interpreter, wave.ownFrame());
  };
  const rowOf = ({ thread, ...identity }: ThreadDescription): Row => {
    const frame = frameOf(thread);
    const cells = [thread.id, ...global(String(thread.number)), fullName(identity), frame];
    return { current: thread === current, cells };
  };
  const rows = service.threads.whilePaused(() => chosen.filter(({ thread }) => thread.state !== 'exited').map(rowOf));
  if (rows.length > 0) out.write(tableText(['Id  ', ...global('GId '), 'Target Id', 'Frame'], rows));
  else out.line(argument ? `No threads match '${argument}'.` : 'No threads.');
  if (!argument && current?.state === 'exited') {
    out.line(`\nThe current thread <Thread ID ${current.id}> has terminated.  See \`help thread'.`);
  }
}

async function applyToThreads(interpreter: Interpreter, argument: string): Promise<void> {
  const all = /^all(\s+|$)/.exec(argument);
  const { ids, rest } = all
    ? { ids: [], rest: argument.slice(all[0].length) }
    : await takeIds(interpreter, argument, 'thread');
  if (!all && ids.length === 0) throw errors.argumentRequired('a list of thread IDs, or "all"');
  const { flags, rest: command } = takeFlags(rest, [...APPLY_FLAGS, '-ascending']);
  if (!command) throw errors.needsCommand('threads');
  const threads = await describeAll(interpreter);
  const { service } = interpreter;
  const inRange = (range: IdRange): typeof threads => {
    const { first, last, inferior = service.selection.inferior.number } = range;
    const found = threads.filter(
      ({ thread }) => thread.inferior.number === inferior && includesId([range], thread.localNumber),
    );
    const prefix = range.inferior !== undefined || service.hasSeveralInferiors ? `${inferior}.` : '';
    if (first === last && found.length === 0) interpreter.out.warning(`Unknown thread ${prefix}${first}`);
    return found;
  };
  const chosen = all ? threads : ids.flatMap(inRange);
  if (all && !flags.has('-ascending')) chosen.reverse();
  const targets = chosen.map((each) => ({
    focus: each.thread.focus(),
    heading: () => `\nThread ${each.thread.id} (${fullName(each)}):`,
  }));
  await applyTo(interpreter, targets, flags, command);
}

async function findThreads(interpreter: Interpreter, argument: string): Promise<void> {
  const pattern = patternOf(argument);
  const lines: string[] = [];
  const test = (who: string, what: string, text?: string): void => {
    if (text && pattern.test(text)) lines.push(`Thread ${who} has ${what} '${text}'`);
  };
  for (const { thread, targetId, name } of await describeAll(interpreter)) {
    const { id, wave } = thread;
    test(id, 'target name', name);
    test(id, 'target id', targetId);
    for (let lane = 0; wave && lane < wave.usedLanes; lane++) {
      test(`${id}, lane ${lane}`, 'target id', wave.laneTargetId(lane));
    }
  }
  interpreter.out.line(lines.join('\n') || `No threads match '${argument}'`);
}

export const THREAD_COMMANDS: readonly Command[] = [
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
    complete: completeApplied,
  },
  {
    name: 'taas',
    category: 'threads',
    usage: 'COMMAND',
    summary: 'Short for "thread apply all -s".',
    run: (interpreter, command) => applyToThreads(interpreter, `all -s ${command}`),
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
    run({ service }, name): void {
      const wave = service.selection.thread?.wave;
      if (!wave) throw sessionErrors.noThread();
      wave.rename(name || undefined);
    },
  },
];
