/** What /proc says about the memory of a process. */

import { readFileSync, statSync } from 'node:fs';
import { CodeObject } from '../binary/code-object.js';
import { Source } from '../binary/source.js';
import { isInArena } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import { hex } from '../common/hex.js';
import { readProcess } from '../common/libc.js';
import type { AddressRange } from '../common/ranges.js';
import { Status } from './hsa.js';
import { fileUri } from './loader.js';
import { refuse } from './protocol.js';

/** A read-only mapping of a file, whose bytes are therefore the file's. */
export interface FileMapping extends AddressRange {
  readonly offset: number;
  readonly inode: bigint;
  readonly path: string;
  readonly isExecutable: boolean;
}

/** Returns nothing for a process that has just ended. */
function mapsOf(pid: number, file: 'maps' | 'smaps' | 'status' = 'maps'): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export function isTraced(pid: number): boolean {
  return /^TracerPid:\s*[1-9]/m.test(mapsOf(pid, 'status'));
}

export function fileMappings(pid: number): FileMapping[] {
  const lines = mapsOf(pid).matchAll(/^(\w+)-(\w+) r-(.). (\w+) \S+ (\d+) +(\/.*)$/gm);
  return Array.from(lines, ([, start, end, execute, offset, inode, path]) => ({
    start: Number.parseInt(start, 16),
    end: Number.parseInt(end, 16),
    offset: Number.parseInt(offset, 16),
    inode: BigInt(inode),
    path,
    isExecutable: execute === 'x',
  }));
}

/** A mapping with more untouched bytes than this is a reservation, such as a sanitizer's shadow. */
const MOST_UNTOUCHED_BYTES = 2 ** 30;

/** Returns where a process keeps its variables: what it can write outside the arena, and its executable's constants. */
export function dataMappings(pid: number): AddressRange[] {
  const [executable] = mappedFiles(pid);
  const entries = mapsOf(pid, 'smaps').matchAll(/^(\w+)-(\w+) (\S+) \S+ \S+ \d+ *(.*)$[\s\S]*?^Rss: +(\d+)/gm);
  return [...entries].flatMap(([, first, last, access, path, kilobytes]) => {
    const [start, end] = [first, last].map((text) => Number.parseInt(text, 16));
    const isData = access.startsWith('rw') || (access.startsWith('r--') && path === executable);
    const isReservation = end - start - 1024 * Number(kilobytes) > MOST_UNTOUCHED_BYTES;
    return isData && !isReservation && !isInArena(start) ? [{ start, end }] : [];
  });
}

function isUnchanged({ path, inode }: FileMapping): boolean {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino === inode;
}

/** The executable and its libraries, by rising address, which puts the executable first. */
export function mappedFiles(pid: number): string[] {
  const starts = fileMappings(pid).filter((mapping) => mapping.offset === 0 && !mapping.path.startsWith('/dev/'));
  return [...new Set(starts.filter(isUnchanged).map((mapping) => mapping.path))];
}

/** A program may load one module over and over. It is then parsed once, and holds one descriptor. Oldest first. */
const recentlyRead = new Map<string, CodeObject>();
const KEPT_CODE_OBJECTS = 16;
/** A file that is younger could be written again, and keep its time stamp. */
const SETTLED_MILLISECONDS = 2000;

function codeObjectInFile(path: string, offset: number, size: number): CodeObject {
  const { ino, ctimeMs } = statSync(path);
  const read = (): CodeObject => new CodeObject(Source.fromFile(path).slice(offset, size));
  if (Date.now() - ctimeMs < SETTLED_MILLISECONDS) return read();
  const codeObject = cached(recentlyRead, [ino, ctimeMs, offset, size, path].join(), read);
  if (recentlyRead.size > KEPT_CODE_OBJECTS) recentlyRead.delete([...recentlyRead.keys()][0]);
  return codeObject;
}

/** Reads from the file where there is one, so that the parts which nobody asks for are never read. */
export function codeObjectIn(pid: number, address: number, size: number): { codeObject: CodeObject; uri: string } {
  const mapping = fileMappings(pid).find(({ start, end }) => start <= address && address + size <= end);
  if (mapping && isUnchanged(mapping)) {
    const offset = mapping.offset + address - mapping.start;
    const codeObject = codeObjectInFile(mapping.path, offset, size);
    return { codeObject, uri: fileUri(mapping.path, offset, size) };
  }
  if (size >= 2 ** 32) refuse(Status.INVALID_CODE_OBJECT);
  const bytes = Buffer.allocUnsafeSlow(size);
  if (!readProcess(pid, address, bytes)) refuse(Status.INVALID_CODE_OBJECT);
  const uri = `memory://${pid}#offset=${hex(address)}&size=${size}`;
  return { codeObject: new CodeObject(Source.fromBytes(bytes, `the code object at ${hex(address)}`)), uri };
}
