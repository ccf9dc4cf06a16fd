/**
 * Memory that has several addresses, in one process or in several, lives in a file of its own. An overlay is a mapping
 * of such a file over an allocation's pages. The arena's own file has a hole beneath it.
 */

import { closeSync, fstatSync, openSync } from 'node:fs';
import { type OffsetRange, toAddresses } from '../common/addresses.js';
import { copyData, mapFileOver } from '../common/libc.js';
import { type AddressRange, overlaps } from '../common/ranges.js';
import type { Arena } from './arena.js';
import type { Overlay } from './model.js';

/** Returns a new descriptor for one of a process's. */
export function reopen(pid: number, fd: number): number {
  return openSync(`/proc/${pid}/fd/${fd}`, 'r+');
}

/** A lender goes on while its borrower starts. If it has closed the file since, the borrower will soon hear of that. */
export function reopenIfKept(pid: number, { fd, inode }: Overlay): number | undefined {
  try {
    const own = reopen(pid, fd);
    if (fstatSync(own).ino === inode) return own;
    closeSync(own);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EMFILE') throw error;
  }
  return undefined;
}

/** The descriptor becomes the overlay's own. */
export function addOverlay(arena: Arena, { start, end }: OffsetRange, fd: number): Overlay {
  const overlay = { start, end, fd, inode: fstatSync(fd).ino };
  mapFileOver(arena.pointerTo(start), end - start, fd, 0);
  arena.overlays = [...arena.overlays, overlay].sort((a, b) => a.start - b.start);
  return overlay;
}

/** Moves what the pages held into the overlay's file. No wave may be running. */
export function drainBeneath(arena: Arena, overlay: Overlay): void {
  copyData(arena.fd, overlay, overlay.fd, 0);
  arena.discard(overlay);
}

export function removeOverlay(arena: Arena, overlay: Overlay): void {
  mapFileOver(arena.pointerTo(overlay.start), overlay.end - overlay.start, arena.fd, overlay.start);
  arena.overlays = arena.overlays.filter((each) => each !== overlay);
  closeSync(overlay.fd);
}

/** Returns the other places in this arena that show any of the bytes of a range. */
export function aliasesOf(overlays: readonly Overlay[], range: AddressRange): AddressRange[] {
  return overlays
    .filter((overlay) => overlaps(toAddresses(overlay), range))
    .flatMap((own) =>
      overlays
        .filter((other) => other !== own && other.inode === own.inode)
        .map((other) => {
          const [{ start, end }, shift] = [toAddresses(own), other.start - own.start];
          return {
            start: Math.max(range.start, start) + shift,
            end: Math.min(Math.min(range.end, end) + shift, toAddresses(other).end),
          };
        }),
    )
    .filter(({ start, end }) => start < end);
}
