/** Writes a file that a user named, so that it is either whole or as it was. */
import { randomUUID } from 'node:crypto';
import { accessSync, closeSync, constants, fsyncSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemReason } from '../binary/source.js';
import { realPath } from '../common/real-path.js';
import { UserError } from '../common/user-error.js';

function naming<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
    throw new UserError(`cannot write ${path}: ${systemReason(error)}`);
  }
}

/** Where a path leads, if a file can be put there. Call it early, so that a long run is not lost to a typing error. */
export function checkReplaceable(path: string): string {
  return naming(path, () => {
    const target = realPath(path);
    // Renaming onto a device or a pipe would remove it.
    if (!path || path.endsWith('/') || statSync(target, { throwIfNoEntry: false })?.isFile() === false) {
      throw new UserError(`cannot write ${path || '""'}: it is not a regular file`);
    }
    accessSync(`${dirname(target)}/`, constants.W_OK);
    return target;
  });
}

export function replaceFile(path: string, write: (fd: number) => void): void {
  const target = checkReplaceable(path);
  const partial = join(dirname(target), `.wavebreak-${randomUUID()}.partial`);
  naming(path, () => {
    const fd = openSync(partial, 'wx');
    try {
      write(fd);
      fsyncSync(fd);
      renameSync(partial, target);
    } finally {
      closeSync(fd);
      rmSync(partial, { force: true });
    }
  });
}
