/** Linux tells which pages a process has touched, and only in those can it have stored anything. */

import { closeSync, openSync, readSync } from 'node:fs';
import { type ArenaOffset, type OffsetRange, plus, toAddress } from '../../common/addresses.js';
import { PAGE_BYTES } from '../../jit/layout.js';

const NO_FILE = -1;
const ENTRY_BYTES = 8;

/** Some sandboxes have no such file. */
export function openPageMap(pid: number): number {
  try {
    return openSync(`/proc/${pid}/pagemap`, 'r');
  } catch {
    return NO_FILE;
  }
}

export function closePageMap(fd: number): void {
  if (fd !== NO_FILE) closeSync(fd);
}

/** The arena offsets of the touched pages in a range. Without a map, as after the process has ended, that is all of them. */
export function touchedPages(fd: number, { start, end }: OffsetRange): ArenaOffset[] {
  const count = (end - start) / PAGE_BYTES;
  const entries = new Int32Array(2 * count);
  const position = (toAddress(start) / PAGE_BYTES) * ENTRY_BYTES;
  const isKnown = fd !== NO_FILE && readSync(fd, entries, 0, entries.byteLength, position) === entries.byteLength;
  const pages: ArenaOffset[] = [];
  // The top bit of an entry says that the page is present.
  for (let page = 0; page < count; page++) {
    if (!isKnown || entries[2 * page + 1] < 0) pages.push(plus(start, page * PAGE_BYTES));
  }
  return pages;
}
