/** Several programs and processes in one session. */

import type { Inferior } from '../../service/index.js';
import { sessionErrors } from '../../service/index.js';
import { includesId, numberOf, takeIds } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';
import { type Row, tableText } from '../present/columns.js';
import { inferiorLabel } from '../present/stops.js';
import { switchTo } from './threads.js';

/** Each copy costs a gdb inferior with its own symbols. */
const MOST_COPIES = 100;

const OPTION = /^-(?:(copies|exec)\s+("[^"]*"|'[^']*'|\S+)|(no-connection))(?:\s+|$)/;

/** These have been connected to the native target without a process. That changes only what GDB says of them. */
const connected = new WeakSet<Inferior>();

function connectionText(inferior: Inferior): string {
  if (inferior.corePath) return '1 (core)';
  return inferior.live || connected.has(inferior) ? '1 (native)' : '';
}

function processText({ live, pid, corePath }: Inferior): string {
  if (corePath) return 'core';
  if (!live) return '<null>';
  return pid === undefined ? 'kernel' : `process ${pid}`;
}

function fileText(inferior: Inferior): string | undefined {
  return inferior.executable ?? inferior.program?.path;
}

function titleOf(inferior: Inferior): string {
  return `${inferior.number} [${processText(inferior)}] (${fileText(inferior) ?? '<noexec>'})`;
}

function inferiorNumbered({ service }: Interpreter, wanted: number): Inferior {
  const inferior = service.inferiors.find(({ number }) => number === wanted);
  if (!inferior) throw sessionErrors.unknownInferior(wanted);
  return inferior;
}

/** An id that names no inferior draws a warning, as in GDB. */
async function inferiorsNamed(interpreter: Interpreter, list: string, purpose: string): Promise<Inferior[]> {
  const { inferiors } = interpreter.service;
  const { ids, rest } = await takeIds(interpreter, list, 'inferior', false);
  if (rest) throw errors.badId('inferior', rest);
  if (ids.length === 0) throw errors.needsInferiors(purpose);
  for (const { first, last } of ids) {
    if (first === last && !inferiors.some(({ number }) => number === first))
      interpreter.out.warning(sessionErrors.unknownInferior(first).message);
  }
  return inferiors.filter(({ number }) => includesId(ids, number));
}

async function listInferiors(interpreter: Interpreter, argument: string): Promise<void> {
  const { service, out } = interpreter;
  const { ids, rest } = await takeIds(interpreter, argument, 'inferior', false);
  if (rest) throw errors.badId('inferior', rest);
  const rows = service.inferiors
    .filter(({ number }) => ids.length === 0 || includesId(ids, number))
    .map((inferior): Row => {
      const cells = [inferior.number, processText(inferior), connectionText(inferior), fileText(inferior) ?? ''];
      return { current: inferior === service.selection.inferior, cells: cells.map(String) };
    });
  if (rows.length === 0) out.line('No inferiors.');
  else out.write(tableText(['Num ', 'Description      ', 'Connection          ', 'Executable'], rows));
}

async function selectInferior(interpreter: Interpreter, argument: string): Promise<void> {
  const { service, out } = interpreter;
  if (!argument) return out.line(`[Current inferior is ${titleOf(service.selection.inferior)}]`);
  const inferior = inferiorNumbered(interpreter, await numberOf(interpreter, argument));
  service.select({ inferior, frame: 0 });
  service.noteSourceShown(undefined);
  out.line(`[Switching to inferior ${titleOf(inferior)}]`);
  const last = service.selection.thread;
  const thread = last && last.state !== 'exited' ? last : service.threads.all(inferior)[0];
  if (thread) await switchTo(interpreter, thread);
}

interface AddOptions {
  readonly copies: number;
  readonly path?: string;
  readonly connects: boolean;
  readonly rest: string;
}

async function takeOptions(interpreter: Interpreter, text: string): Promise<AddOptions> {
  const values: Record<string, string | undefined> = {};
  let rest = text;
  for (let found = OPTION.exec(rest); found; found = OPTION.exec(rest)) {
    values[found[1] ?? found[3]] = found[2];
    rest = rest.slice(found[0].length);
  }
  const copies = await numberOf(interpreter, values.copies ?? '', 1);
  if (copies < 1 || copies > MOST_COPIES) throw errors.badCopies(MOST_COPIES);
  return { copies, path: values.exec && pathOf(values.exec), connects: !('no-connection' in values), rest };
}

async function addInferior({ service, out }: Interpreter, { connects }: AddOptions): Promise<Inferior> {
  const selected = service.selection.inferior;
  const inferior = await service.programs.addInferior();
  out.line(`[New inferior ${inferior.number}]`);
  if (connects && !selected.corePath && connectionText(selected)) connected.add(inferior);
  const connection = connectionText(inferior);
  out.line(`Added inferior ${inferior.number}${connection && ` on connection ${connection}`}`);
  return inferior;
}

export async function readSymbols(
  { service, out, style }: Interpreter,
  inferior: Inferior,
  path: string,
): Promise<void> {
  out.line(`Reading symbols from ${style.file(path)}...`);
  await service.programs.load(inferior, path);
  if (await service.programs.lacksDebugInfo(inferior)) out.line(`(No debugging symbols found in ${style.file(path)})`);
}

async function changeFile(interpreter: Interpreter, argument: string): Promise<void> {
  const { service, out } = interpreter;
  const { inferior } = service.selection;
  const insist = async (question: string): Promise<void> => {
    if (!(await interpreter.confirm(question))) throw errors.notConfirmed();
  };
  const [old, path] = [fileText(inferior), pathOf(argument)];
  if (inferior.live) await insist('A program is being debugged already.\nAre you sure you want to change the file?');
  if (old) await insist(path ? `Load new symbol table from "${path}"?` : `Discard symbol table from \`${old}'?`);
  if (path) return readSymbols(interpreter, inferior, path);
  await service.programs.unload(inferior);
  out.line('No executable file now.\nNo symbol file now.');
}

/** A command that needs the inferior for something else asks this first. */
export async function confirmKill(interpreter: Interpreter, { live, corePath }: Inferior): Promise<void> {
  const question = 'A program is being debugged already.  Kill it?';
  if (live && !corePath && !(await interpreter.confirm(question))) throw errors.notConfirmed();
}

/** Ends the program of the inferior in focus, and returns the inferior. */
async function vacate(interpreter: Interpreter, argument: string): Promise<Inferior> {
  const { programs, selection } = interpreter.service;
  if (argument) throw errors.junk(argument);
  await confirmKill(interpreter, selection.inferior);
  await programs.kill(selection.inferior);
  return selection.inferior;
}

export async function killInferior({ service, out }: Interpreter, inferior: Inferior): Promise<void> {
  const label = inferiorLabel(inferior.number, inferior.pid);
  await service.programs.kill(inferior);
  out.line(`[${label} killed]`);
}

async function detachInferior({ service, out }: Interpreter, inferior: Inferior): Promise<void> {
  const label = inferiorLabel(inferior.number, inferior.pid);
  const { pid, executable } = inferior;
  await service.programs.detach(inferior);
  out.line(`Detaching from ${executable ? `program: ${executable}, ` : ''}process ${pid}`);
  out.line(`[${label} detached]`);
}

export async function removeInferior({ service, out }: Interpreter, inferior: Inferior): Promise<void> {
  if (inferior === service.selection.inferior) out.warning(`Can not remove current inferior ${inferior.number}.`);
  else if (inferior.live) out.warning(`Can not remove active inferior ${inferior.number}.`);
  else await service.programs.removeInferior(inferior);
}

function forEachLive(purpose: string, act: typeof killInferior): Command['run'] {
  return async (interpreter, list) => {
    for (const inferior of await inferiorsNamed(interpreter, list, purpose)) {
      if (inferior.live) await act(interpreter, inferior);
      else interpreter.out.warning(`Inferior ID ${inferior.number} is not running.`);
    }
  };
}

export const INFERIOR_COMMANDS: readonly Command[] = [
  {
    name: 'file',
    category: 'support',
    usage: '[PROGRAM]',
    summary: 'Load another program, the same one after a rebuild, or none.',
    details: 'Breakpoints are kept. "run" does this by itself when the file has changed.',
    repeat: false,
    run: changeFile,
  },
  {
    name: 'target native',
    category: 'support',
    summary: 'Connect to this machine, as "run" and "attach" do by themselves.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      connected.add(await vacate(interpreter, argument));
      interpreter.out.line('Done.  Use the "run" command to start a process.');
    },
  },
  {
    name: 'disconnect',
    category: 'support',
    summary: 'End the program, and undo "target native".',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      connected.delete(await vacate(interpreter, argument));
    },
  },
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
    usage: '[-copies N] [-exec PROGRAM] [-no-connection]',
    summary: 'Make room for another program. It shares the GPU with the others.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const options = await takeOptions(interpreter, argument);
      if (options.rest) throw errors.junk(options.rest);
      for (let copy = 0; copy < options.copies; copy++) {
        const inferior = await addInferior(interpreter, options);
        if (options.path !== undefined) await readSymbols(interpreter, inferior, options.path);
      }
    },
  },
  {
    name: 'clone-inferior',
    category: 'threads',
    usage: '[-copies N] [ID]',
    summary: 'Add an inferior with the program, the arguments and the settings of another.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const { service } = interpreter;
      const options = await takeOptions(interpreter, argument);
      const { copies, rest } = options;
      const model = inferiorNumbered(interpreter, await numberOf(interpreter, rest, service.selection.inferior.number));
      for (let copy = 0; copy < copies; copy++) {
        const inferior = await addInferior(interpreter, options);
        if (model.executable !== undefined) await service.programs.load(inferior, model.executable);
        service.configureInferior(inferior, model.settings);
      }
    },
  },
  {
    name: 'remove-inferiors',
    category: 'threads',
    usage: 'IDS',
    summary: 'Forget inferiors that are not running.',
    repeat: false,
    async run(interpreter, list): Promise<void> {
      for (const inferior of await inferiorsNamed(interpreter, list, 'remove'))
        await removeInferior(interpreter, inferior);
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
    run(interpreter, argument): Promise<void> {
      if (argument) throw errors.junk(argument);
      return detachInferior(interpreter, interpreter.service.selection.inferior);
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
