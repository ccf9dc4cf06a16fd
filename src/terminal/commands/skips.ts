/** `skip` and its kin. gdb is given the whole list after each change, so that host threads follow it too. */
import type { Skip } from '../../session/control/skips.js';
import { idFilter, patternOf, splitWord } from '../arguments.js';
import { errors } from '../errors.js';
import { tableText } from '../present/columns.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

const OPTION = /(?:^|\s)-(g?fi|r?fu)\w*\s+("[^"]*"|'[^']*'|\S+)/g;

function parseSkip({ session }: Terminal, argument: string, number: number): Skip {
  const [word, rest] = splitWord(argument);
  const options = new Map(
    [...argument.matchAll(OPTION)].map(([, key, text]) => [key, text.replace(/^["']|["']$/g, '')]),
  );
  if (options.size === 0) {
    const frame = session.focusedFrame();
    const named = word === 'file' || word === 'function' ? rest : argument;
    const subject = named || (word === 'file' ? frame?.position?.file.path : frame?.function?.name);
    if (!subject || subject.startsWith('-')) throw errors.argumentRequired('a function or a file');
    options.set(word === 'file' ? 'fi' : 'fu', subject);
  }
  if (options.has('rfu')) patternOf(options.get('rfu') ?? '');
  return {
    number,
    enabled: true,
    file: options.get('gfi') ?? options.get('fi'),
    fileIsGlob: options.has('gfi'),
    function: options.get('rfu') ?? options.get('fu'),
    functionIsPattern: options.has('rfu'),
  };
}

export async function mirrorSkips({ session: { host, settings } }: Terminal): Promise<void> {
  await host?.tryConsole('skip delete');
  for (const skip of settings.skips.filter(({ enabled }) => enabled)) {
    const file = skip.file && `-${skip.fileIsGlob ? 'g' : ''}file ${JSON.stringify(skip.file)}`;
    const name = skip.function && `-${skip.functionIsPattern ? 'r' : ''}function ${JSON.stringify(skip.function)}`;
    await host?.tryConsole(['skip', file, name].filter(Boolean).join(' '));
  }
}

async function addSkip(terminal: Terminal, argument: string): Promise<void> {
  const { skips } = terminal.session.settings;
  const skip = parseSkip(terminal, argument, (skips.at(-1)?.number ?? 0) + 1);
  skips.push(skip);
  await mirrorSkips(terminal);
  const name = `Function${skip.functionIsPattern ? '(s)' : ''} ${skip.function}`;
  const file = `ile${skip.fileIsGlob ? '(s)' : ''} ${skip.file}`;
  const subject = skip.file === undefined ? name : skip.function === undefined ? `F${file}` : `${name} in f${file}`;
  terminal.out.line(`${subject} will be skipped when stepping.`);
}

function changing(verb: string, change: (skip: Skip) => Skip[]): TerminalCommand {
  return {
    name: `skip ${verb.toLowerCase()}`,
    category: 'running',
    usage: '[NUMBERS]',
    summary: `${verb} some skips, or all.`,
    repeat: false,
    async run(terminal, argument): Promise<void> {
      const { settings } = terminal.session;
      const isChosen = await idFilter(terminal, argument, 'skip');
      settings.skips = settings.skips.flatMap((skip) => (isChosen(skip.number) ? change(skip) : [skip]));
      await mirrorSkips(terminal);
    },
  };
}

function listSkips({ session, out }: Terminal): void {
  const mark = (on: boolean): string => (on ? 'y' : 'n');
  const rows = session.settings.skips.map((skip) => ({
    cells: [
      ...[String(skip.number), mark(skip.enabled), mark(skip.fileIsGlob), skip.file ?? '<none>'],
      ...[mark(skip.functionIsPattern), skip.function ?? '<none>'],
    ],
  }));
  if (rows.length === 0) out.line('Not skipping any files or functions.');
  else out.write(tableText(['Num  ', 'Enb', 'Glob', 'File', 'RE', 'Function'], rows, false));
}

export const SKIP_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'skip',
    category: 'running',
    usage: '[FUNCTION | file FILE | -gfile GLOB | -rfunction REGEXP]',
    summary: 'Make "step" pass over a function or a file, on both sides.',
    repeat: false,
    run: addSkip,
  },
  changing('Delete', () => []),
  changing('Disable', (skip) => [{ ...skip, enabled: false }]),
  changing('Enable', (skip) => [{ ...skip, enabled: true }]),
  { name: 'info skip', category: 'running', summary: 'List what "step" passes over.', run: listSkips },
];
