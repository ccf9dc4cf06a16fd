/** `directory` and `substitute-path`. gdb is given both lists after each change, so that the host's sources follow. */
import { resolve } from 'node:path';
import { quote } from '../../session/host/mi.js';
import { sourceSearch } from '../../source/symbols/source-search.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';
import type { TerminalCommand } from '../table.js';
import type { Terminal } from '../terminal.js';

/** gdb's names for where a file was compiled and for the current directory. They are always searched. */
const IMPLIED = ['$cdir', '$cwd'];

const pathsIn = (argument: string): string[] => argument.match(/"[^"]*"|'[^']*'|\S+/g)?.map(pathOf) ?? [];
const withoutEndSlash = (path: string): string => path.replace(/\/$/, '');

export const searchPathText = (): string => [...sourceSearch.directories, ...IMPLIED].join(':');

export async function mirrorSourceSearch({ session: { host } }: Terminal): Promise<void> {
  await host?.mi('-environment-directory', '-r', ...sourceSearch.directories.map(quote));
  await host?.tryConsole('unset substitute-path');
  for (const rule of sourceSearch.substitutions)
    await host?.tryConsole(
      `set substitute-path ${rule.map((path) => `"${(path || '/').replace(/["\\]/g, '\\$&')}"`).join(' ')}`,
    );
}

/** They go before those that are kept. */
export async function addDirectories(terminal: Terminal, paths: readonly string[], keeps: boolean): Promise<void> {
  const added = paths.flatMap((path) => path.split(':')).filter((path) => path !== '' && !IMPLIED.includes(path));
  sourceSearch.directories = [
    ...new Set([...added.map((path) => resolve(path)), ...(keeps ? sourceSearch.directories : [])]),
  ];
  await mirrorSourceSearch(terminal);
}

function showDirectories({ out }: Terminal): void {
  out.line(`Source directories searched: ${searchPathText()}`);
}

export const SOURCE_SEARCH_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'directory',
    aliases: ['dir'],
    category: 'settings',
    usage: '[DIRECTORY]...',
    summary: 'Look for source files in these directories first. With none, forget those that were given.',
    repeat: false,
    async run(terminal, argument): Promise<void> {
      await addDirectories(terminal, pathsIn(argument), argument !== '');
      showDirectories(terminal);
    },
  },
  {
    name: 'set directories',
    category: 'hidden',
    summary: 'Replace the directories in which source files are looked for.',
    run: (terminal, argument) => addDirectories(terminal, [pathOf(argument)], false),
  },
  { name: 'show directories', category: 'hidden', summary: 'Where source files are looked for.', run: showDirectories },
  {
    name: 'set substitute-path',
    category: 'settings',
    usage: 'FROM TO',
    summary: 'Look under TO for the source files that were compiled under FROM.',
    run(terminal, argument): Promise<void> {
      const [from, to, ...rest] = pathsIn(argument);
      if (!from || to === undefined) throw errors.argumentRequired('FROM TO');
      if (rest.length > 0) throw errors.junk(rest.join(' '));
      sourceSearch.substitutions.set(withoutEndSlash(from), withoutEndSlash(to));
      return mirrorSourceSearch(terminal);
    },
  },
  {
    name: 'unset substitute-path',
    category: 'settings',
    usage: '[FROM]',
    summary: 'Drop one such rule, or all.',
    run(terminal, argument): Promise<void> {
      const { substitutions } = sourceSearch;
      if (!argument) substitutions.clear();
      else if (!substitutions.delete(withoutEndSlash(pathOf(argument)))) throw errors.noSubstitution(argument);
      return mirrorSourceSearch(terminal);
    },
  },
  {
    name: 'show substitute-path',
    category: 'hidden',
    summary: 'The rules of "set substitute-path".',
    run({ out }): void {
      out.line('List of all source path substitution rules:');
      for (const [from, to] of sourceSearch.substitutions) out.line(`  \`${from}' -> \`${to}'.`);
    },
  },
];
