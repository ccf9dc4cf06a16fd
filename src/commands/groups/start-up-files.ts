/** GDB's start-up files, and the safe path that says whose `.gdbinit` may run. */

import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isUnderPattern } from '../../common/libc.js';
import { realPath } from '../../common/real-path.js';
import type { Command, Interpreter } from '../command.js';
import { errors } from '../errors.js';
import { pathOf } from '../files.js';
import { USUAL_SAFE_PATH } from '../preferences.js';
import type { Setting } from '../setting.js';
import { SWITCH } from '../setting.js';
import { sourceFile } from './scripts.js';

type Name = 'gdbearlyinit' | 'gdbinit';

function homePaths(name: Name): string[] {
  return [join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'gdb', name), join(homedir(), `.${name}`)];
}

export function homeFile(name: Name): string | undefined {
  return homePaths(name).find(existsSync);
}

/** The working folder's `.gdbinit`, unless that is the user's own. */
export function localFile(): string | undefined {
  const path = resolve('.gdbinit');
  const own = homeFile('gdbinit');
  return existsSync(path) && !(own && realPath(own) === realPath(path)) ? path : undefined;
}

/** Whoever wrote the working folder could run any program with it, so the user must have named that folder. */
export async function sourceLocalFile(interpreter: Interpreter, path: string): Promise<void> {
  const { preferences, out } = interpreter;
  if (!preferences.loadsLocalInit) return;
  if (isSafe(realPath(path), preferences.safePath)) return sourceFile(interpreter, path);
  out.warning(
    `File "${realPath(path)}" auto-loading has been declined by your \`auto-load safe-path' set to "${preferences.safePath}".`,
  );
  const own = homeFile('gdbinit') ?? homePaths('gdbinit')[0];
  out.line(`If you trust it, put this line into "${own}":\n\tadd-auto-load-safe-path ${realPath(path)}`);
}

/** As in GDB, "/" allows every file. An empty entry allows none here, since it is more likely a slip. */
function isSafe(path: string, safePath: string): boolean {
  const entries = safePath.split(':').filter((entry) => entry !== '' && !entry.startsWith('$'));
  const patterns = entries.map(pathOf).flatMap((entry) => [entry, realPath(entry)]);
  return patterns.some((pattern) => pattern === '/' || isUnderPattern(path, pattern.replace(/\/+$/, '')));
}

/** The host's gdb loads the scripts that come with programs and libraries, under the same rules. */
async function tellGdb({ here }: Interpreter, line: string): Promise<void> {
  await here.host?.console(line);
}

export const AUTO_LOAD_SETTINGS: readonly Setting[] = [
  {
    name: 'auto-load safe-path',
    key: 'safePath',
    kind: { usage: '[FOLDER:...]', parse: (text) => text || USUAL_SAFE_PATH },
    shown: 'List of directories from which it is safe to auto-load files is %.',
    summary: 'The folders whose ".gdbinit" and other scripts may run unasked. "/" allows all.',
    apply: (interpreter, value) => tellGdb(interpreter, `set auto-load safe-path ${value}`),
  },
  {
    name: 'auto-load local-gdbinit',
    key: 'loadsLocalInit',
    kind: SWITCH,
    shown: 'Auto-loading of .gdbinit script from current directory is %.',
    summary: 'Whether the working folder\'s ".gdbinit" is looked at.',
  },
];

export const START_UP_COMMANDS: readonly Command[] = [
  {
    name: 'add-auto-load-safe-path',
    category: 'scripts',
    usage: 'FOLDER',
    summary: 'Let the ".gdbinit" in a folder, or in any below it, run at start-up.',
    repeat: false,
    run(interpreter, folder): Promise<void> {
      if (!folder) throw errors.argumentRequired('a folder');
      return interpreter.execute(`set auto-load safe-path ${interpreter.preferences.safePath}:${folder}`);
    },
  },
  {
    name: 'set auto-load',
    category: 'hidden',
    summary: 'With "off", no script is loaded unasked.',
    async run(interpreter, argument): Promise<void> {
      if (/^(off|no|0|disable)$/.test(argument)) interpreter.preferences.loadsLocalInit = false;
      await tellGdb(interpreter, `set auto-load ${argument}`);
    },
  },
];
