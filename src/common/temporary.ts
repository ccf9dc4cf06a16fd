/** wavebreak's temporary files, and the janitor that clears up after it even if it is killed. */

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemReason, UserError } from './user-error.js';

/** LD_PRELOAD splits at spaces and colons, and a socket's path has 108 bytes at most. */
const USABLE_PATH = /^\/[\w./+-]{0,60}$/;

/** Each wavebreak that has started anything has a child with this among its arguments. */
export const JANITOR_NAME = 'wavebreak-janitor';

const MARK = 'WAVEBREAK_FOLDER';

/** It waits until its input ends. It looks several times, since a process may fork while the list is read. */
const JANITOR = `
if ! read -r spare; then
  for round in 1 2 3 4 5; do
    marked=$(grep -lsxzF "${MARK}=$1" /proc/[0-9]*/environ | cut -d/ -f3)
    [ -n "$marked" ] || break
    kill -KILL $marked
  done
fi
exec rm -rf "$1"`;

let root: { readonly folder: string; readonly janitor: ChildProcess } | undefined;

function startJanitor(folder: string): ChildProcess {
  const janitor = spawn('/bin/sh', ['-c', JANITOR, JANITOR_NAME, folder], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: '/usr/bin:/bin' },
    cwd: '/',
    // A signal to wavebreak's process group must not reach it.
    detached: true,
  });
  janitor.unref();
  (janitor.stdin as Socket).on('error', () => {}).unref();
  return janitor;
}

function rootFolder(): string {
  const parent = USABLE_PATH.test(tmpdir()) ? tmpdir() : '/tmp';
  try {
    if (!root) {
      const folder = mkdtempSync(join(parent, 'wavebreak-'));
      root = { folder, janitor: startJanitor(folder) };
    }
    return root.folder;
  } catch (error) {
    throw new UserError(
      `cannot make a folder in ${parent}: ${systemReason(error)}. Set TMPDIR to a folder that you can write to`,
    );
  }
}

/** A new folder that only this user can enter. It lasts until wavebreak exits. */
export function temporaryFolder(): string {
  return mkdtempSync(`${rootFolder()}/`);
}

/** A process that has this variable, as all that it starts will, ends with wavebreak. */
export function markOfOurs(): Record<string, string> {
  return { [MARK]: rootFolder() };
}

/** Leaves marked processes running after all. */
export function spareProcesses(): void {
  root?.janitor.stdin?.write('\n');
}

/** Has the janitor do its work now, and waits for it. */
export async function clearUp(): Promise<void> {
  const janitor = root?.janitor;
  if (!janitor || janitor.exitCode !== null || janitor.signalCode !== null) return;
  janitor.ref();
  janitor.stdin?.end();
  await once(janitor, 'exit');
}
