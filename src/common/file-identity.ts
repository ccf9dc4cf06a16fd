/** Tells whether two paths mean one file, through links and other spellings, and even if it does not exist yet. */
import { type BigIntStats, fstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';

/** Linux follows this many. */
const MAX_LINKS = 40;

function orUndefined<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** Where writing to a path would put the file. A link counts even if nothing is at its end yet. */
export function destinationOf(path: string): string {
  let target = path;
  for (let links = 0; links < MAX_LINKS; links++) {
    const folder = orUndefined(() => realpathSync.native(dirname(target)));
    if (folder === undefined) break;
    target = join(folder, basename(target));
    const next = orUndefined(() => readlinkSync(target));
    if (next === undefined) break;
    target = isAbsolute(next) ? next : `${folder}/${next}`;
  }
  return target;
}

/** A number is one of our descriptors. */
export function statusOf(file: string | number): BigIntStats | undefined {
  const options = { bigint: true } as const;
  return orUndefined(() => (typeof file === 'number' ? fstatSync(file, options) : statSync(file, options)));
}

/** Returns undefined for a device, a pipe or a folder, which have no contents to lose. */
function identityOf(file: string | number): string | undefined {
  const status = statusOf(file);
  if (status) return status.isFile() ? `${status.dev}:${status.ino}` : undefined;
  return typeof file === 'string' ? destinationOf(file) : undefined;
}

export function isSameFile(a: string | number, b: string | number): boolean {
  const identity = identityOf(a);
  return identity !== undefined && identity === identityOf(b);
}
