import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { systemReason } from '../binary/source.js';
import { errors } from './errors.js';

/** LD_PRELOAD splits at spaces and colons, and a socket's path has 108 bytes at most. */
const USABLE_PATH = /^\/[\w./+-]{0,60}$/;

let root: string | undefined;

function makeRoot(): string {
  const parent = USABLE_PATH.test(tmpdir()) ? tmpdir() : '/tmp';
  try {
    const folder = mkdtempSync(join(parent, 'wavebreak-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    return folder;
  } catch (error) {
    throw errors.noTemporaryFolder(parent, systemReason(error));
  }
}

/** A new folder that only this user can enter. It lasts until wavebreak exits. */
export function temporaryFolder(): string {
  root ??= makeRoot();
  return mkdtempSync(`${root}/`);
}
