/** Where source files are looked for. A program is often built elsewhere: in a container, or in CI. */
import { accessSync, constants, statSync } from 'node:fs';
import { posix } from 'node:path';
import type { SourceFile } from './model.js';

/** What `directory` and `set substitute-path` have said. */
export const sourceSearch = {
  directories: [] as string[],
  substitutions: new Map<string, string>(),
};

/** The first rule that matches whole components applies. */
function substituted(path: string): string {
  const rule = [...sourceSearch.substitutions].find(([from]) => `${path}/`.startsWith(`${from}/`));
  return rule ? rule[1] + path.slice(rule[0].length) : path;
}

function isReadableFile(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** It tries the places that gdb does, in the same order, so that both sides show one file. */
export function findSource({ name, path }: SourceFile): string | undefined {
  const { directories } = sourceSearch;
  const [whole, base] = [substituted(path), posix.basename(name)];
  const under = (tail: string): string[] => directories.map((folder) => posix.join(folder, tail));
  const byName = posix.isAbsolute(name) ? [whole, ...under(whole)] : [...under(name), whole, name];
  const found = [...byName, ...under(base), base].find(isReadableFile);
  return found && posix.resolve(found);
}
