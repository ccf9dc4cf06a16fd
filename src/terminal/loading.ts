import { statSync } from 'node:fs';
import type { Inferior } from '../debugger/inferior.js';
import type { Program } from '../runtime/contract.js';
import { prepareProgram } from '../runtime/program.js';
import { mirrorSettings } from './commands/settings.js';
import { mirrorSkips } from './commands/skips.js';
import { mirrorSourceSearch } from './commands/source-search.js';
import type { Terminal } from './terminal.js';

export interface LoadedFile {
  /** As the user named it: for a source, not what it was compiled to. */
  readonly path: string;
  readonly modified?: number;
}

const loadedFiles = new WeakMap<Program, LoadedFile>();

export function loadedFileOf({ program }: Inferior): LoadedFile | undefined {
  return program && loadedFiles.get(program);
}

export async function loadProgram(terminal: Terminal, path: string): Promise<void> {
  const { session, options, out } = terminal;
  const modified = modificationTime(path);
  const program = await prepareProgram(path, options);
  await session.load(program);
  loadedFiles.set(program, { path, modified });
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
  const { path, modified } = loadedFileOf(terminal.session.inferior) ?? {};
  if (path === undefined || modificationTime(path) === modified) return;
  terminal.out.line(`\`${path}' has changed; re-reading symbols.`);
  await loadProgram(terminal, path);
}

function modificationTime(path: string): number | undefined {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return undefined;
  }
}
