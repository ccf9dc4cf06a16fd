import type { UserError } from '../../common/user-error.js';
import { numberOf, patternOf } from '../arguments.js';
import type { Command, Interpreter } from '../command.js';
import { completeLine } from '../completion.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';
import { QuitRequest } from '../jumps.js';
import { CATEGORY_TITLES, synopsisOf } from '../reference.js';
import { configurationText, versionText } from '../version.js';

const HELP_WIDTH = 100;

const ONE_PROCESS = 'wavebreak has to be the program\'s GPU. Use "run" or "attach"';
const OWN_TERMINAL = 'gdb does not have the terminal';

/** gdb's commands that would take it out of the session's hands. */
const UNSUPPORTED: Readonly<Record<string, readonly string[]>> = {
  [ONE_PROCESS]: ['target', 'checkpoint', 'exec-file'],
  [OWN_TERMINAL]: ['tui', 'layout', 'edit', 'python-interactive', 'pi', 'guile-repl', 'explore', 'compile', 'actions'],
  'use "shell make"': ['make'],
};

/** The error for one of those. */
export function unsupported(name: string): UserError {
  return errors.unsupported(name, Object.keys(UNSUPPORTED).find((why) => UNSUPPORTED[why].includes(name)) ?? '');
}

function wrap(text: string): string {
  return text
    .replace(new RegExp(`(.{1,${HELP_WIDTH}})(?: +|$)`, 'gm'), '$1\n')
    .replaceAll('\n\n', '\n')
    .trimEnd();
}

/** Indented, and never broken within a name. */
function wrapNames(names: readonly string[]): string {
  const unbroken = names.map((name) => name.replaceAll(' ', '\0'));
  return wrap(unbroken.join(', ')).replaceAll('\0', ' ').replace(/^/gm, '  ');
}

function listCommands({ out, style }: Interpreter, commands: readonly Command[]): void {
  for (const { name, summary } of commands) out.line(`${style.title(name)} -- ${summary}`);
}

async function help(interpreter: Interpreter, topic: string): Promise<void> {
  const { table, out, style, here } = interpreter;
  const inCategory = (category: string): Command[] => table.commands.filter((each) => each.category === category);
  if (!topic) {
    for (const [category, title] of Object.entries(CATEGORY_TITLES)) {
      const names = inCategory(category).map(({ name }) => name);
      if (names.length > 0) out.line(`${style.title(category)} -- ${title}\n${wrapNames(names)}`);
    }
    out.line('\nType "help" and a command or a class for more. Other commands go to gdb, and work on host threads.');
    return;
  }
  if (Object.hasOwn(CATEGORY_TITLES, topic)) return listCommands(interpreter, inCategory(topic));
  const { node, argument } = table.resolve(topic);
  if (argument) {
    const answer = await here.host?.tryConsole(`help ${topic}`);
    if (!answer || answer.error) throw errors.undefinedCommand(node.name, argument, table.suggestions(node, argument));
    return out.write(answer.text);
  }
  const { command } = node;
  if (command) {
    const aliases = command.aliases?.length ? `Also: ${command.aliases.join(', ')}` : '';
    out.line(
      [`Usage: ${synopsisOf(command)}`, wrap(command.summary), wrap(command.details ?? ''), aliases]
        .filter(Boolean)
        .join('\n'),
    );
  }
  const below = table.commands.filter(({ name }) => name.startsWith(`${node.name} `));
  if (command && below.length > 0) out.line();
  listCommands(interpreter, below);
}

async function apropos(interpreter: Interpreter, argument: string): Promise<void> {
  const { table, here, out } = interpreter;
  const pattern = new RegExp(patternOf(argument), 'i');
  const matches = ({ category, name, summary, details = '' }: Command): boolean =>
    category !== 'hidden' && [name, summary, details].some((text) => pattern.test(text));
  listCommands(interpreter, table.commands.filter(matches));
  const ofGdb = (await here.host?.tryConsole(`apropos ${argument}`))?.text.split('\n') ?? [];
  const names = new Set(table.commands.map(({ name }) => name));
  for (const line of ofGdb) if (line && !names.has(line.split(/,| -- /)[0])) out.line(line);
}

export const SUPPORT_COMMANDS: readonly Command[] = [
  {
    name: 'help',
    aliases: ['h'],
    category: 'support',
    usage: '[COMMAND | CLASS]',
    summary: 'List the commands, or explain one.',
    repeat: false,
    run: help,
    complete: completeLine,
  },
  {
    name: 'apropos',
    category: 'support',
    usage: 'REGEXP',
    summary: 'Search the commands and their help.',
    repeat: false,
    run: apropos,
  },
  {
    name: 'cd',
    category: 'support',
    usage: '[FOLDER]',
    summary: 'Work in another folder, by default the home folder. The next run starts there.',
    repeat: false,
    async run({ service, out }, argument): Promise<void> {
      await service.programs.changeFolder(pathOf(argument || '~'));
      out.line(`Working directory ${process.cwd()}.`);
    },
  },
  {
    name: 'complete',
    category: 'support',
    usage: 'TEXT',
    summary: 'List the ways to complete a line, as Tab does.',
    repeat: false,
    async run(interpreter, text): Promise<void> {
      for (const line of await completeLine(interpreter, text)) interpreter.out.line(line);
    },
  },
  {
    name: 'show version',
    category: 'hidden',
    summary: "wavebreak's version, and that of the GDB which it follows.",
    run: ({ out }) => out.write(versionText()),
  },
  {
    name: 'show configuration',
    category: 'hidden',
    summary: "What wavebreak can debug, in the words of GDB's configuration.",
    run: ({ out }) => out.write(configurationText()),
  },
  {
    name: 'quit',
    aliases: ['q', 'exit'],
    category: 'support',
    usage: '[STATUS]',
    summary: 'End the program and leave.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      const live = interpreter.service.liveInferiors.filter(({ corePath }) => !corePath);
      const status = argument ? await numberOf(interpreter, argument) : undefined;
      const fates = live.map(
        ({ number, pid, isAttached }) =>
          `\tInferior ${number} [${pid === undefined ? 'kernel' : `process ${pid}`}] will be ${isAttached ? 'detached' : 'killed'}.\n`,
      );
      const question = `A debugging session is active.\n\n${fates.join('')}\nQuit anyway?`;
      if (live.length > 0 && !(await interpreter.confirm(question))) throw errors.notConfirmed();
      throw new QuitRequest(status);
    },
  },
  ...Object.values(UNSUPPORTED)
    .flat()
    .map((name): Command => {
      const error = unsupported(name);
      return { name, category: 'hidden', summary: error.message, repeat: false, run: () => Promise.reject(error) };
    }),
];
