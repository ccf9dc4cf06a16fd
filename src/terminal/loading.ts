import { statSync } from 'node:fs';
import { prepareProgram } from '../runtime/program.js';
import { mirrorSettings } from './commands/settings.js';
import { mirrorSkips } from './commands/skips.js';
import type { Terminal } from './terminal.js';

export interface LoadedFile {
  /** As the user named it: for a source, not what it was compiled to. */
  readonly path: string;
  readonly modified?: number;
}

export async function loadProgram(terminal: Terminal, path: string): Promise<void> {
  const { session, options, out } = terminal;
  const modified = modificationTime(path);
  await session.load(await prepareProgram(path, options));
  terminal.loadedFile = { path, modified };
  if (session.program?.kind === 'host' && session.whyNoHost) {
    out.warning(`${session.whyNoHost.message}\nDevice code can still be debugged.`);
  }
  await mirrorSettings(terminal);
  if (session.settings.skips.length > 0) await mirrorSkips(terminal);
}

export async function reloadIfChanged(terminal: Terminal): Promise<void> {
  const { path, modified } = terminal.loadedFile ?? {};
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
