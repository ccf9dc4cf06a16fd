/** The files that commands name. */
import { openSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { systemReason } from '../binary/source.js';
import { errors } from './errors.js';

export function pathOf(argument: string): string {
  return argument.replace(/^(["'])(.*)\1$/, '$2').replace(/^~(?=\/|$)/, homedir());
}

export function readUserFile(path: string): string {
  return naming(path, () => new TextDecoder().decode(readFileSync(path)));
}

export function writeUserFile(path: string, text: string): void {
  naming(path, () => writeFileSync(path, text));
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
