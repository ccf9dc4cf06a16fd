/** The system calls that Node lacks. */

import { readSync, writeSync } from 'node:fs';
import koffi from 'koffi';
import { type OffsetRange, offsetRange } from './addresses.js';
import { piecesOf } from './ranges.js';

const libc = koffi.load('libc.so.6');

const memfdCreate = libc.func('int memfd_create(const char *name, unsigned int flags)');
const mmap = libc.func('intptr_t mmap(uintptr_t at, size_t length, int protection, int flags, int fd, long offset)');
const munmap = libc.func('int munmap(uintptr_t at, size_t length)');
const fallocate = libc.func('int fallocate(int fd, int mode, long offset, long length)');
const madvise = libc.func('int madvise(uintptr_t at, size_t length, int advice)');
const lseek = libc.func('long lseek(int fd, long offset, int whence)');
const memset = libc.func('uintptr_t memset(void *bytes, int value, size_t length)');
const pointerTo = libc.func('void *memset(uintptr_t at, int value, size_t length)');
const memcpy = libc.func('uintptr_t memcpy(uintptr_t to, uintptr_t from, size_t length)');
const memmove = libc.func('uintptr_t memmove(void *to, const void *from, size_t length)');
const futex = libc.func('long syscall(long number, uintptr_t word, long operation, long value, const void *timeout)');
const fnmatch = libc.func('int fnmatch(const char *pattern, const char *text, int flags)');
const IOVEC_CALL = '(int pid, const void *local, long localCount, const void *remote, long remoteCount, long flags)';
const processRead = libc.func(`long process_vm_readv${IOVEC_CALL}`);
const processWrite = libc.func(`long process_vm_writev${IOVEC_CALL}`);

const MFD_CLOEXEC = 1;
const PROT_READ_WRITE = 3;
const MAP_SHARED = 1;
const MAP_PRIVATE_NORESERVE = 0x4002;
const MAP_FIXED = 0x10;
const MAP_ANONYMOUS = 0x20;
const FALLOC_PUNCH_HOLE_KEEP_SIZE = 3;
const MADV_DONTNEED = 4;
const MADV_DONTDUMP = 16;
const SEEK_DATA = 3;
const SEEK_HOLE = 4;
const FNM_PATHNAME_NOESCAPE_LEADING_DIR = 0xb;
const SYS_FUTEX = 202;
const FUTEX_WAIT = 0;
const FUTEX_WAKE = 1;

export function createMemoryFile(name: string): number {
  const fd: number = memfdCreate(name, MFD_CLOEXEC);
  if (fd < 0) throw new Error(`memfd_create failed with errno ${koffi.errno()}`);
  return fd;
}

function mappingFlags(fd: number, isPrivate: boolean): number {
  return (isPrivate ? MAP_PRIVATE_NORESERVE : MAP_SHARED) | (fd < 0 ? MAP_ANONYMOUS : 0);
}

/** A page of a private mapping shows the file until it is written. */
export function mapFileOver(address: number, length: number, fd: number, offset: number, isPrivate = false): void {
  const flags = MAP_FIXED | mappingFlags(fd, isPrivate);
  if (Number(mmap(address, length, PROT_READ_WRITE, flags, fd, offset)) !== address) {
    throw new Error(`mmap failed with errno ${koffi.errno()}`);
  }
}

export function mapZerosOver(address: number, length: number): void {
  mapFileOver(address, length, -1, 0, true);
}

/**
 * Maps a file, or without one zeros, which take memory only where they are touched. Returns the address, or undefined if
 * the system allows no mapping of that size.
 */
export function mapSparse(length: number, fd = -1, isPrivate = true): number | undefined {
  const address = Number(mmap(0, length, PROT_READ_WRITE, mappingFlags(fd, isPrivate), fd, 0));
  if (address < 0) return undefined;
  advise(address, length, MADV_DONTDUMP);
  return address;
}

export function unmap(address: number, length: number): void {
  munmap(address, length);
}

/** Node 20 has no longer buffer. */
export const LONGEST_BUFFER = 2 ** 32;

/** The memory at an address of this process, not a copy. It must not be used once it is unmapped. */
export function bufferAt(address: number, length: number): ArrayBuffer {
  return koffi.view(pointerTo(address, 0, 0), length);
}

/** Returns the first offset from `at` on that is in no hole of a sparse file, or infinity. */
export function nextData(fd: number, at: number): number {
  const data = Number(lseek(fd, at, SEEK_DATA));
  if (data < 0 && koffi.errno() !== koffi.os.errno.ENXIO) throw new Error(`lseek failed with errno ${koffi.errno()}`);
  return data < 0 ? Number.POSITIVE_INFINITY : data;
}

/** Returns the parts of a range of the arena's sparse file that are not holes. */
export function dataInFile(fd: number, { start, end }: OffsetRange): OffsetRange[] {
  const parts: OffsetRange[] = [];
  for (let at: number = start; at < end; ) {
    const data = nextData(fd, at);
    if (data >= end) break;
    at = Math.min(Number(lseek(fd, data, SEEK_HOLE)), end);
    parts.push(offsetRange(data, at));
  }
  return parts;
}

const COPIED_BYTES = 1 << 20;

/** Copies a range of one sparse file to a position in another, but for its holes and runs of zeros. */
export function copyData(from: number, range: OffsetRange, to: number, position: number): void {
  const [buffer, zeros] = [Buffer.allocUnsafe(COPIED_BYTES), Buffer.alloc(COPIED_BYTES)];
  for (const data of dataInFile(from, range)) {
    for (const { start, end } of piecesOf(data, COPIED_BYTES)) {
      const length = readSync(from, buffer, 0, end - start, start);
      if (buffer.compare(zeros, 0, length, 0, length) !== 0)
        writeSync(to, buffer, 0, length, position + start - range.start);
    }
  }
}

function advise(address: number, length: number, advice: number): void {
  if (madvise(address, length, advice) !== 0) throw new Error(`madvise failed with errno ${koffi.errno()}`);
}

/** Gives a file's pages back to the system. They read as zeros afterwards. */
export function punchHole(fd: number, { start, end }: OffsetRange): void {
  if (fallocate(fd, FALLOC_PUNCH_HOLE_KEEP_SIZE, start, end - start) !== 0) {
    throw new Error(`fallocate failed with errno ${koffi.errno()}`);
  }
}

export function discardPrivatePages(address: number, length: number): void {
  advise(address, length, MADV_DONTNEED);
}

/** Where the bytes lie in this process. */
export function addressOf(bytes: Uint8Array): number {
  return Number(memset(bytes, 0, 0));
}

/** Below this, the calls into C cost more than they save. */
const LARGE_COPY_BYTES = 1 << 14;

/** The ranges must not overlap. `set` copies shared memory word by word, which takes several times as long. */
export function copyBytes(to: Uint8Array, from: Uint8Array, offset = 0): void {
  const fits = offset + from.length <= to.length;
  if (fits && from.length >= LARGE_COPY_BYTES) memcpy(addressOf(to) + offset, addressOf(from), from.length);
  else to.set(from, offset);
}

/** This copies with the CPU's vectors. `to` must be at least as long as `from`. */
export function moveBytes(to: Uint8Array, from: Uint8Array): void {
  if (from.length > to.length) throw new RangeError('the copy does not fit');
  memmove(to, from, from.length);
}

export function futexWait(address: number, expected: number, milliseconds: number): void {
  const timeout = BigInt64Array.of(
    BigInt(Math.floor(milliseconds / 1000)),
    BigInt(Math.round((milliseconds % 1000) * 1e6)),
  );
  futex(SYS_FUTEX, address, FUTEX_WAIT, expected, timeout);
}

export function futexWakeAll(address: number): void {
  futex(SYS_FUTEX, address, FUTEX_WAKE, 0x7fff_ffff, null);
}

/** The kernel moves at most 2 GiB in one call. */
const TRANSFER_BYTES = 1 << 30;

function transfer(call: typeof processRead, pid: number, address: number, bytes: Uint8Array): boolean {
  // Asking for the buffer moves a small array out of the JavaScript heap, where its address could change.
  const pinned = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let done = 0; done < bytes.length; done += TRANSFER_BYTES) {
    const part = pinned.subarray(done, done + TRANSFER_BYTES);
    const iovec = (start: number): BigUint64Array => BigUint64Array.of(BigInt(start), BigInt(part.length));
    if (Number(call(pid, iovec(addressOf(part)), 1, iovec(address + done), 1, 0)) !== part.length) return false;
  }
  return true;
}

export function readProcess(pid: number, address: number, into: Uint8Array): boolean {
  return transfer(processRead, pid, address, into);
}

export function writeProcess(pid: number, address: number, bytes: Uint8Array): boolean {
  return transfer(processWrite, pid, address, bytes);
}

/** Whether a shell pattern matches `path`, or a folder that holds it. */
export function isUnderPattern(path: string, pattern: string): boolean {
  return fnmatch(pattern, path, FNM_PATHNAME_NOESCAPE_LEADING_DIR) === 0;
}
