import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Inferior } from '../debugger/inferior.js';
import { keepSources } from '../debugger/symbols/source-text.js';
import type { Program } from '../runtime/contract.js';
import { dependenciesOf } from '../runtime/dependencies.js';
import { prepareProgram } from '../runtime/program.js';
import { mirrorSettings } from './commands/settings.js';
import { mirrorSkips } from './commands/skips.js';
import { mirrorSourceSearch } from './commands/source-search.js';
import type { Terminal } from './terminal.js';

export interface LoadedFile {
  /** As the user named it: for a source, not what it was compiled to. */
  readonly path: string;
  /** The file and, for a source, the user's headers, each with its time of modification. */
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
  const output = program.kind === 'host' ? program.executable : program.codeObjects()[0].source.path;
  const sources = output ? dependenciesOf(output) : [];
  keepSources(sources);
  await session.load(program);
  const inputs = new Map([[path, modified]]);
  for (const each of sources) if (each !== resolve(path)) inputs.set(each, modificationTime(each));
  loadedFiles.set(program, { path, inputs });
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
  const [changed] = [...(file?.inputs ?? [])].find(([path, modified]) => modificationTime(path) !== modified) ?? [];
  if (!file || changed === undefined) return;
  terminal.out.line(`\`${changed}' has changed; re-reading symbols.`);
  await loadProgram(terminal, file.path);
}

function modificationTime(path: string): number | undefined {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return undefined;
  }
}
