import { existsSync, realpathSync } from 'node:fs';

/** Where the links in a path lead. A file that is gone, or is not there yet, keeps its path. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
