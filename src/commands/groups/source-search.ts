/** `directory` and `substitute-path`. The host's sources follow them too. */

import { resolve } from 'node:path';
import type { Service } from '../../service/index.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';

/** gdb's names for where a file was compiled and for the current directory. They are always searched. */
const IMPLIED = ['$cdir', '$cwd'];

const pathsIn = (argument: string): string[] => argument.match(/"[^"]*"|'[^']*'|\S+/g)?.map(pathOf) ?? [];
const withoutEndSlash = (path: string): string => path.replace(/\/$/, '');

export const searchPathText = ({ sourceSearch }: Service): string =>
  [...sourceSearch.directories, ...IMPLIED].join(':');

/** They go before those that are kept. */
export async function addDirectories(
  { service }: Interpreter,
  paths: readonly string[],
  keeps: boolean,
): Promise<void> {
  const added = paths.flatMap((path) => path.split(':')).filter((path) => path !== '' && !IMPLIED.includes(path));
  const kept = keeps ? service.sourceSearch.directories : [];
  await service.setSourceSearch({ directories: [...new Set([...added.map((path) => resolve(path)), ...kept])] });
}

function showDirectories({ service, out }: Interpreter): void {
  out.line(`Source directories searched: ${searchPathText(service)}`);
}

export const SOURCE_SEARCH_COMMANDS: readonly Command[] = [
  {
    name: 'directory',
    aliases: ['dir'],
    category: 'settings',
    usage: '[DIRECTORY]...',
    summary: 'Look for source files in these directories first. With none, forget those that were given.',
    repeat: false,
    async run(interpreter, argument): Promise<void> {
      if (!argument && !(await interpreter.confirm('Reinitialize source path to empty?'))) return;
      await addDirectories(interpreter, pathsIn(argument), argument !== '');
      showDirectories(interpreter);
    },
  },
  {
    name: 'set directories',
    category: 'hidden',
    summary: 'Replace the directories in which source files are looked for.',
    run: (interpreter, argument) => addDirectories(interpreter, [pathOf(argument)], false),
  },
  { name: 'show directories', category: 'hidden', summary: 'Where source files are looked for.', run: showDirectories },
  {
    name: 'set substitute-path',
    category: 'settings',
    usage: 'FROM TO',
    summary: 'Look under TO for the source files that were compiled under FROM.',
    run({ service }, argument): Promise<void> {
      const [from, to, ...rest] = pathsIn(argument);
      if (!from || to === undefined) throw errors.argumentRequired('FROM TO');
      if (rest.length > 0) throw errors.junk(rest.join(' '));
      const substitutions = new Map(service.sourceSearch.substitutions).set(withoutEndSlash(from), withoutEndSlash(to));
      return service.setSourceSearch({ substitutions });
    },
  },
  {
    name: 'unset substitute-path',
    category: 'settings',
    usage: '[FROM]',
    summary: 'Drop one such rule, or all.',
    run({ service }, argument): Promise<void> {
      const substitutions = new Map(service.sourceSearch.substitutions);
      if (!argument) substitutions.clear();
      else if (!substitutions.delete(withoutEndSlash(pathOf(argument)))) throw errors.noSubstitution(argument);
      return service.setSourceSearch({ substitutions });
    },
  },
  {
    name: 'show substitute-path',
    category: 'hidden',
    summary: 'The rules of "set substitute-path".',
    run({ service, out }): void {
      out.line('List of all source path substitution rules:');
      for (const [from, to] of service.sourceSearch.substitutions) out.line(`  \`${from}' -> \`${to}'.`);
    },
  },
];
