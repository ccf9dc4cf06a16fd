/** Writes a file that a user named, so that it is either whole or as it was. */

import { randomUUID } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { destinationOf, isSameFile, statusOf } from './file-identity.js';
import { systemReason, UserError } from './user-error.js';

const STANDARD_OUTPUTS = [1, 2];
/** A folder takes no new file, or a file cannot be renamed over, as when it alone is mounted into a container. */
const CANNOT_REPLACE = ['EACCES', 'EPERM', 'EROFS', 'EBUSY'];
/** One call writes less than 2 GiB. */
const MAX_WRITE_BYTES = 1 << 30;

function naming<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
    throw new UserError(`cannot write ${path}: ${systemReason(error)}`);
  }
}

/** Throws the system's error if `writeOutput` cannot succeed. Call it early, so that no long run is lost to a typo. */
export function checkWritable(path: string): void {
  const status = statSync(path, { throwIfNoEntry: false });
  if (!path || path.endsWith('/') || status?.isDirectory()) throw new Error('it is a folder');
  accessSync(status ? path : `${dirname(destinationOf(path))}/`, constants.W_OK);
}

/** This is `checkWritable` for `replaceFile`. It returns where the path leads. */
export function checkReplaceable(path: string): string {
  return naming(path, () => {
    // Renaming onto a device or a pipe would remove it.
    if (!path || path.endsWith('/') || statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
      throw new UserError(`cannot write ${path || '""'}: it is not a regular file`);
    }
    const target = destinationOf(path);
    checkWritable(target);
    accessSync(`${dirname(target)}/`, constants.W_OK);
    return target;
  });
}

function renameOver(target: string, write: (fd: number) => void): void {
  const partial = join(dirname(target), `.wavebreak-${randomUUID()}.partial`);
  const old = statusOf(target);
  const fd = openSync(partial, 'wx');
  try {
    if (old) fchmodSync(fd, Number(old.mode) & 0o777);
    write(fd);
    fsyncSync(fd);
    renameSync(partial, target);
  } finally {
    closeSync(fd);
    rmSync(partial, { force: true });
  }
}

export function replaceFile(path: string, write: (fd: number) => void): void {
  const target = checkReplaceable(path);
  naming(path, () => renameOver(target, write));
}

function couldReplace(path: string, write: (fd: number) => void): boolean {
  checkWritable(path);
  if (statusOf(path)?.isFile() === false) return false;
  try {
    renameOver(destinationOf(path), write);
    return true;
  } catch (error) {
    if (CANNOT_REPLACE.includes((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}

/** Replaces a regular file where that can be done, and writes into any other. Throws the system's error. */
export function writeOutput(path: string, ...parts: readonly (string | Uint8Array)[]): void {
  const write = (fd: number): void => {
    for (const bytes of parts.map((part) => (typeof part === 'string' ? Buffer.from(part) : part))) {
      for (let at = 0; at < bytes.length; at += MAX_WRITE_BYTES)
        writeFileSync(fd, bytes.subarray(at, at + MAX_WRITE_BYTES));
    }
  };
  // What the program has printed to that file must stay.
  const stream = STANDARD_OUTPUTS.find((fd) => isSameFile(path, fd));
  if (stream === undefined && couldReplace(path, write)) return;
  const fd = stream ?? openSync(path, 'w');
  try {
    write(fd);
  } finally {
    if (stream === undefined) closeSync(fd);
  }
}
