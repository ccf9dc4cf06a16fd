import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { USUAL_SAFE_PATH } from './preferences.js';

/** The release of GDB whose commands and machine interface are followed. */
const GDB_VERSION = '13.1';

/** Tools that take the path of a gdb read the first line, to learn what they may ask of it. */
export function versionText(): string {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  return `GNU gdb (wavebreak ${version}) ${GDB_VERSION}\nThis is wavebreak, which takes the commands of that GDB. It is no part of GNU.\n`;
}

/** Scripts look for `--with-amd-dbgapi` here, to learn whether a gdb can debug AMD's GPUs. */
export function configurationText(): string {
  // The Python is that of the host's gdb.
  const ofHost = spawnSync('gdb', ['--configuration'], { encoding: 'utf8' }).stdout ?? '';
  const python = /--with-python=\S+/.exec(ofHost)?.[0] ?? '--without-python';
  return `This is wavebreak, which is not built from GDB. It stands for a GDB that was configured as follows:
   configure --host=x86_64-linux-gnu --target=x86_64-linux-gnu
\t     --enable-targets=amdgcn-amd-amdhsa
\t     --with-amd-dbgapi
\t     --with-auto-load-safe-path=${USUAL_SAFE_PATH}
\t     ${python}
\t     --without-guile
\t     --disable-tui
`;
}
