import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { readUserFile } from '../commands/files.js';
import type { Preferences } from '../commands/preferences.js';

/** The commands that were typed, in this session and in earlier ones. */
export class History {
  /** The newest comes first. */
  readonly lines: string[] = [];

  constructor(private readonly preferences: Preferences) {
    try {
      this.lines = readUserFile(preferences.historyFile).split(/\r?\n/).filter(Boolean).reverse();
    } catch {
      // There is no file before the first session.
    }
    this.lines.splice(preferences.historySize);
  }

  add(line: string): void {
    const { historyFile, historySize, savesHistory } = this.preferences;
    if (line.trim() === '' || line === this.lines[0]) return;
    this.lines.unshift(line);
    this.lines.splice(historySize);
    if (!savesHistory) return;
    try {
      mkdirSync(dirname(historyFile), { recursive: true });
      appendFileSync(historyFile, `${line}\n`, { mode: 0o600 });
    } catch {
      // History is a convenience, and the home directory may be read-only.
    }
  }
}
