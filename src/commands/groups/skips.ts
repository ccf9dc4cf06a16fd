/** `skip` and its kin. Host threads follow them too. */
import type { Skip } from '../../service/index.js';
import { idFilter, patternOf, splitWord } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { tableText } from '../present/columns.js';

const OPTION = /(?:^|\s)-(g?fi|r?fu)\w*\s+("[^"]*"|'[^']*'|\S+)/g;

function parseSkip({ here }: Interpreter, argument: string, number: number): Skip {
  const [word, rest] = splitWord(argument);
  const options = new Map(
    [...argument.matchAll(OPTION)].map(([, key, text]) => [key, text.replace(/^["']|["']$/g, '')]),
  );
  if (options.size === 0) {
    const frame = here.waveFrame();
    const named = word === 'file' || word === 'function' ? rest : argument;
    const subject = named || (word === 'file' ? frame?.position?.file.path : frame?.function);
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

async function addSkip(interpreter: Interpreter, argument: string): Promise<void> {
  const { skips } = interpreter.service.settings;
  const skip = parseSkip(interpreter, argument, (skips.at(-1)?.number ?? 0) + 1);
  await interpreter.service.configure('skips', [...skips, skip]);
  const name = `Function${skip.functionIsPattern ? '(s)' : ''} ${skip.function}`;
  const file = `ile${skip.fileIsGlob ? '(s)' : ''} ${skip.file}`;
  const subject = skip.file === undefined ? name : skip.function === undefined ? `F${file}` : `${name} in f${file}`;
  interpreter.out.line(`${subject} will be skipped when stepping.`);
}

function changing(verb: string, change: (skip: Skip) => Skip[]): Command {
  return {
    name: `skip ${verb.toLowerCase()}`,
    category: 'running',
    usage: '[NUMBERS]',
    summary: `${verb} some skips, or all.`,
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const { service } = interpreter;
      const isChosen = await idFilter(interpreter, argument, 'skip');
      await service.configure(
        'skips',
        service.settings.skips.flatMap((skip) => (isChosen(skip.number) ? change(skip) : [skip])),
      );
    },
  };
}

function listSkips({ service, out }: Interpreter): void {
  const mark = (on: boolean): string => (on ? 'y' : 'n');
  const rows = service.settings.skips.map((skip) => ({
    cells: [
      ...[String(skip.number), mark(skip.enabled), mark(skip.fileIsGlob), skip.file ?? '<none>'],
      ...[mark(skip.functionIsPattern), skip.function ?? '<none>'],
    ],
  }));
  if (rows.length === 0) out.line('Not skipping any files or functions.');
  else out.write(tableText(['Num  ', 'Enb', 'Glob', 'File', 'RE', 'Function'], rows, false));
}

export const SKIP_COMMANDS: readonly Command[] = [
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
