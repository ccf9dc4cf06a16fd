import { closeSync, openSync, readSync } from 'node:fs';

/** This limits a file that users type, such as a command script. */
export const MAX_TEXT_BYTES = 1 << 26;

/** All of a file, which may be a pipe or a device that never ends. */
export function readUpTo(path: string, limit: number): Buffer {
  const fd = openSync(path, 'r');
  try {
    // Only the pages that are written take memory.
    const bytes = Buffer.allocUnsafeSlow(limit + 1);
    for (let size = 0; size <= limit; ) {
      const count = readSync(fd, bytes, size, Math.min(bytes.length - size, 1 << 30), null);
      if (count === 0) return Buffer.from(bytes.subarray(0, size));
      size += count;
    }
    throw new Error(`it is larger than the limit of ${limit / 2 ** 20} MiB`);
  } finally {
    closeSync(fd);
  }
}
