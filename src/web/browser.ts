import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from '../common/temporary.js';

/** Any user can read a command line, so the browser gets the address through a private file. */
export function openBrowser(url: string): void {
  const path = join(temporaryFolder(), 'wavebreak.html');
  writeFileSync(path, `<!doctype html><meta http-equiv="refresh" content="0;url=${url}">`);
  // If there is no browser, the address has been printed.
  spawn('xdg-open', [path], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
