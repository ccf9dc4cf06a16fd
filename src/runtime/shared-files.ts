/** The files that hold memory while it is unmapped, mapped twice, or shared with another process. */

import { randomInt } from 'node:crypto';
import { fstatSync, ftruncateSync, openSync, readlinkSync } from 'node:fs';
import { createMemoryFile } from '../common/libc.js';
import { errors } from './errors.js';

/** This tells our files and IPC handles from those of another wavebreak. */
export const OWN_MARK = randomInt(1, 2 ** 48);

const NAME = `wavebreak-shared-${OWN_MARK}-pool-`;

export interface SharedFile {
  readonly fd: number;
  readonly size: number;
  /** The handle of the pool that the memory came from, which is the same in every process. */
  readonly pool: number;
}

/** The name has all that a process must know if it is given nothing but a descriptor. */
export function createSharedFile(size: number, pool: number): SharedFile {
  const fd = createMemoryFile(`${NAME}${pool}`);
  ftruncateSync(fd, size);
  return { fd, size, pool };
}

function nameOf(path: string): string {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}

/** Opens the file that a process has as its descriptor `theirs`. */
export function openSharedFile(pid: number, theirs: number): SharedFile {
  const path = `/proc/${pid}/fd/${theirs}`;
  const [, pool] = new RegExp(`^/memfd:${NAME}(\\d+)`).exec(nameOf(path)) ?? [];
  if (pool === undefined) throw errors.foreignDescriptor(theirs | 0);
  const fd = openSync(path, 'r+');
  return { fd, size: fstatSync(fd).size, pool: Number(pool) };
}
