import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Program } from '../runtime/contract.js';
import { sourcesOfProgram } from '../runtime/dependencies.js';
import { prepareProgram } from '../runtime/program.js';
import type { Inferior } from '../session/inferior.js';
import { argumentFiles, checkOutputs, inputsOf, savedFiles } from '../session/overwrites.js';
import { keepSources } from '../source/symbols/source-text.js';
import { mirrorSettings } from './commands/settings.js';
import { mirrorSkips } from './commands/skips.js';
import { mirrorSourceSearch } from './commands/source-search.js';
import { scriptsOf } from './files.js';
import { enterFolder } from './setup.js';
import type { Terminal } from './terminal.js';

export interface LoadedFile {
  /** As the user named it: for a source, not what it was compiled to. */
  readonly path: string;
  /** The working folder at that time, from which `path` and the options count. */
  readonly folder: string;
  /** The file, the user's headers and the files of a kernel's arguments, each with its time of modification. */
  readonly inputs: ReadonlyMap<string, number | undefined>;
}

const loadedFiles = new WeakMap<Program, LoadedFile>();

export function loadedFileOf({ program }: Inferior): LoadedFile | undefined {
  return program && loadedFiles.get(program);
}

export async function loadProgram(terminal: Terminal, path: string): Promise<void> {
  const { session, options, out } = terminal;
  const modified = modificationTime(path);
  const program = await prepareProgram(path, options);
  checkOutputs(savedFiles(program), () => [...inputsOf(path, program, options.cflags), ...scriptsOf(terminal)]);
  const sources = sourcesOfProgram(program);
  keepSources(sources);
  await session.load(program);
  const inputs = new Map([[path, modified]]);
  for (const each of sources) if (each !== resolve(path)) inputs.set(each, modificationTime(each));
  for (const { file } of argumentFiles(program)) inputs.set(file, modificationTime(file));
  loadedFiles.set(program, { path, folder: process.cwd(), inputs });
  if (session.program?.kind === 'host' && session.whyNoHost) {
    out.warning(`${session.whyNoHost.message}\nDevice code can still be debugged.`);
  }
  await mirrorAll(terminal);
}

/** Brings a new gdb up to date. */
export async function mirrorAll(terminal: Terminal): Promise<void> {
  await mirrorSettings(terminal);
  if (terminal.session.settings.skips.length > 0) await mirrorSkips(terminal);
  await mirrorSourceSearch(terminal);
}

export async function reloadIfChanged(terminal: Terminal): Promise<void> {
  const file = loadedFileOf(terminal.session.inferior);
  if (!file) return;
  const [changed] =
    [...file.inputs].find(([path, modified]) => modificationTime(resolve(file.folder, path)) !== modified) ?? [];
  if (changed === undefined) return;
  terminal.out.line(`\`${changed}' has changed; re-reading symbols.`);
  const here = process.cwd();
  enterFolder(file.folder);
  try {
    await loadProgram(terminal, file.path);
  } finally {
    enterFolder(here);
  }
}

function modificationTime(path: string): number | undefined {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return undefined;
  }
}
