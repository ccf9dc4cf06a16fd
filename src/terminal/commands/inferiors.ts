/** Several programs and processes in one session. */
import { errors as sessionErrors } from '../../session/errors.js';
import type { Inferior } from '../../session/inferior.js';
import { includesId, numberOf, takeIds } from '../arguments.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';
import { loadedFileOf, loadProgram } from '../loading.js';
import { type Row, tableText } from '../present/columns.js';
import { inferiorLabel } from '../present/stops.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';
import { switchTo } from './threads.js';

/** Each copy costs a gdb inferior with its own symbols. */
const MOST_COPIES = 100;

const OPTION = /^-(?:(copies|exec)\s+("[^"]*"|'[^']*'|\S+)|no-connection)(?:\s+|$)/;

function processText({ live, pid, core }: Inferior): string {
  if (core) return 'core';
  if (!live) return '<null>';
  return pid === undefined ? 'kernel' : `process ${pid}`;
}

function fileText(inferior: Inferior): string | undefined {
  return inferior.executable ?? loadedFileOf(inferior)?.path;
}

function titleOf(inferior: Inferior): string {
  return `${inferior.number} [${processText(inferior)}] (${fileText(inferior) ?? '<noexec>'})`;
}

/** An id that names no inferior draws a warning, as in GDB. */
async function inferiorsNamed(terminal: Terminal, list: string, purpose: string): Promise<Inferior[]> {
  const { inferiors } = terminal.session;
  const { ids, rest } = await takeIds(terminal, list, 'inferior', false);
  if (rest) throw errors.badId('inferior', rest);
  if (ids.length === 0) throw errors.argumentRequired(`the inferiors to ${purpose}`);
  for (const { first, last } of ids) {
    if (first === last && !inferiors.find(first)) terminal.out.warning(sessionErrors.unknownInferior(first).message);
  }
  return inferiors.all.filter(({ number }) => includesId(ids, number));
}

async function listInferiors(terminal: Terminal, argument: string): Promise<void> {
  const { session, out } = terminal;
  const { ids, rest } = await takeIds(terminal, argument, 'inferior', false);
  if (rest) throw errors.badId('inferior', rest);
  const rows = session.inferiors.all
    .filter(({ number }) => ids.length === 0 || includesId(ids, number))
    .map((inferior): Row => {
      const cells = [
        inferior.number,
        processText(inferior),
        inferior.live ? `1 (${inferior.core ? 'core' : 'native'})` : '',
        fileText(inferior) ?? '',
      ];
      return { current: inferior === session.inferior, cells: cells.map(String) };
    });
  if (rows.length === 0) out.line('No inferiors.');
  else out.write(tableText(['Num ', 'Description      ', 'Connection          ', 'Executable'], rows));
}

async function selectInferior(terminal: Terminal, argument: string): Promise<void> {
  const { session, out } = terminal;
  if (!argument) return out.line(`[Current inferior is ${titleOf(session.inferior)}]`);
  const inferior = session.inferiors.get(await numberOf(terminal, argument));
  session.inferiors.select(inferior);
  session.lastSource = undefined;
  out.line(`[Switching to inferior ${titleOf(inferior)}]`);
  const last = session.focus?.thread;
  const thread = last && last.state !== 'exited' ? last : session.threads.allOf(inferior)[0];
  if (thread) await switchTo(terminal, thread);
}

async function takeOptions(terminal: Terminal, text: string): Promise<{ copies: number; path?: string; rest: string }> {
  const values: Record<string, string | undefined> = {};
  let rest = text;
  for (let found = OPTION.exec(rest); found; found = OPTION.exec(rest)) {
    values[found[1]] = found[2];
    rest = rest.slice(found[0].length);
  }
  const copies = await numberOf(terminal, values.copies ?? '', 1);
  if (copies < 1 || copies > MOST_COPIES) throw errors.badCopies(MOST_COPIES);
  return { copies, path: values.exec && pathOf(values.exec), rest };
}

async function addInferior(terminal: Terminal, path?: string): Promise<Inferior> {
  const { session, out, style } = terminal;
  const { inferiors } = session;
  const { selected } = inferiors;
  session.requireHost();
  const inferior = await inferiors.add();
  out.line(`[New inferior ${inferior.number}]`);
  out.line(`Added inferior ${inferior.number}${selected.live ? ' on connection 1 (native)' : ''}`);
  if (path === undefined) return inferior;
  out.line(`Reading symbols from ${style.file(path)}...`);
  inferiors.select(inferior);
  try {
    await loadProgram(terminal, path);
  } finally {
    inferiors.select(selected);
  }
  return inferior;
}

export async function killInferior({ out }: Terminal, inferior: Inferior): Promise<void> {
  const label = inferiorLabel(inferior.number, inferior.pid);
  await inferior.kill();
  out.line(`[${label} killed]`);
}

async function detachInferior({ out }: Terminal, inferior: Inferior): Promise<void> {
  if (!inferior.live || inferior.core) throw sessionErrors.notRunning();
  if (inferior.pid === undefined) throw sessionErrors.noProcessToDetach();
  const label = inferiorLabel(inferior.number, inferior.pid);
  await inferior.detach();
  out.line(`[${label} detached]`);
}

function forEachLive(purpose: string, act: typeof killInferior): TerminalCommand['run'] {
  return async (terminal, list) => {
    for (const inferior of await inferiorsNamed(terminal, list, purpose)) {
      if (inferior.live) await act(terminal, inferior);
      else terminal.out.warning(`Inferior ID ${inferior.number} is not running.`);
    }
  };
}

export const INFERIOR_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'info inferiors',
    category: 'status',
    usage: '[IDS]',
    summary: 'List the programs and their processes.',
    run: listInferiors,
  },
  {
    name: 'inferior',
    category: 'threads',
    usage: '[ID]',
    summary: 'Move the focus to another inferior, or show which has it.',
    details: 'With several inferiors, a thread is named INFERIOR.N, and a bare N is one of the current inferior.',
    run: selectInferior,
  },
  {
    name: 'add-inferior',
    category: 'threads',
    usage: '[-copies N] [-exec PROGRAM]',
    summary: 'Make room for another program. It shares the GPU with the others.',
    repeat: false,
    async run(terminal, argument): Promise<void> {
      const { copies, path, rest } = await takeOptions(terminal, argument);
      if (rest) throw errors.junk(rest);
      for (let copy = 0; copy < copies; copy++) await addInferior(terminal, path);
    },
  },
  {
    name: 'clone-inferior',
    category: 'threads',
    usage: '[-copies N] [ID]',
    summary: 'Add an inferior with the program, the arguments and the settings of another.',
    repeat: false,
    async run(terminal, argument): Promise<void> {
      const { inferiors } = terminal.session;
      const { copies, rest } = await takeOptions(terminal, argument);
      const model = inferiors.get(await numberOf(terminal, rest, inferiors.current.number));
      for (let copy = 0; copy < copies; copy++) {
        Object.assign((await addInferior(terminal, model.executable)).settings, model.settings);
      }
    },
  },
  {
    name: 'remove-inferiors',
    category: 'threads',
    usage: 'IDS',
    summary: 'Forget inferiors that are not running.',
    repeat: false,
    async run(terminal, list): Promise<void> {
      const { session, out } = terminal;
      for (const inferior of await inferiorsNamed(terminal, list, 'remove')) {
        if (inferior === session.inferior) out.warning(`Can not remove current inferior ${inferior.number}.`);
        else if (inferior.live) out.warning(`Can not remove active inferior ${inferior.number}.`);
        else await session.inferiors.remove(inferior);
      }
    },
  },
  {
    name: 'kill inferiors',
    category: 'running',
    usage: 'IDS',
    summary: 'End the programs of some inferiors.',
    repeat: false,
    run: forEachLive('kill', killInferior),
  },
  {
    name: 'detach',
    category: 'running',
    summary: 'Let the program go on by itself.',
    details: 'A program that this session started still has the session as its GPU, so "quit" waits for it to end.',
    repeat: false,
    run(terminal, argument): Promise<void> {
      if (argument) throw errors.junk(argument);
      return detachInferior(terminal, terminal.session.inferior);
    },
  },
  {
    name: 'detach inferiors',
    category: 'running',
    usage: 'IDS',
    summary: 'Let the programs of some inferiors go on by themselves.',
    repeat: false,
    run: forEachLive('detach', detachInferior),
  },
];
