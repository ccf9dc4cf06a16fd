import { readFileSync } from 'node:fs';

/** The release of GDB whose commands and machine interface are followed. */
const GDB_VERSION = '13.1';

/** Tools that take the path of a gdb read the first line, to learn what they may ask of it. */
export function versionText(): string {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  return `GNU gdb (wavebreak ${version}) ${GDB_VERSION}\nThis is wavebreak, which takes the commands of that GDB. It is no part of GNU.\n`;
}
