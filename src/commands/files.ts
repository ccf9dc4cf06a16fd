/** The files that commands name. */

import { openSync } from 'node:fs';
import { homedir } from 'node:os';
import { MAX_TEXT_BYTES, readUpTo } from '../common/read-up-to.js';
import { writeOutput } from '../common/replace-file.js';
import { systemReason } from '../common/user-error.js';
import { errors } from './errors.js';

export function pathOf(argument: string): string {
  return argument.replace(/^(["'])(.*)\1$/, '$2').replace(/^~(?=\/|$)/, homedir());
}

export function readUserBytes(path: string, limit = 1 << 30): Uint8Array {
  return naming(path, () => readUpTo(path, limit));
}

export function readUserFile(path: string): string {
  return new TextDecoder().decode(readUserBytes(path, MAX_TEXT_BYTES));
}

export function writeUserFile(path: string, contents: string | Uint8Array): void {
  naming(path, () => writeOutput(path, contents));
}

export function openUserFile(path: string, flag: 'w' | 'a'): number {
  return naming(path, () => openSync(path, flag));
}

function naming<T>(path: string, access: () => T): T {
  try {
    return access();
  } catch (error) {
    throw errors.unusableFile(path, systemReason(error));
  }
}
