/** The system calls that Node lacks. */

import koffi from 'koffi';
import { type OffsetRange, offsetRange } from './addresses.js';

const libc = koffi.load('libc.so.6');

const memfdCreate = libc.func('int memfd_create(const char *name, unsigned int flags)');
const mmap = libc.func('intptr_t mmap(uintptr_t at, size_t length, int protection, int flags, int fd, long offset)');
const madvise = libc.func('int madvise(uintptr_t at, size_t length, int advice)');
const lseek = libc.func('long lseek(int fd, long offset, int whence)');
const memset = libc.func('uintptr_t memset(void *bytes, int value, size_t length)');
const memcpy = libc.func('uintptr_t memcpy(uintptr_t to, uintptr_t from, size_t length)');
const memmove = libc.func('uintptr_t memmove(void *to, const void *from, size_t length)');
const futex = libc.func('long syscall(long number, uintptr_t word, long operation, long value, const void *timeout)');
const fnmatch = libc.func('int fnmatch(const char *pattern, const char *text, int flags)');
const IOVEC_CALL = '(int pid, const void *local, long localCount, const void *remote, long remoteCount, long flags)';
const processRead = libc.func(`long process_vm_readv${IOVEC_CALL}`);
const processWrite = libc.func(`long process_vm_writev${IOVEC_CALL}`);

const MFD_CLOEXEC = 1;
const PROT_READ_WRITE = 3;
const MAP_SHARED_FIXED = 0x11;
const MAP_PRIVATE_FIXED_NORESERVE = 0x4012;
const MADV_DONTNEED = 4;
const MADV_REMOVE = 9;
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

/** A page of a private mapping shows the file until it is written. */
export function mapFileOver(address: number, length: number, fd: number, offset: number, isPrivate = false): void {
  const flags = isPrivate ? MAP_PRIVATE_FIXED_NORESERVE : MAP_SHARED_FIXED;
  if (Number(mmap(address, length, PROT_READ_WRITE, flags, fd, offset)) !== address) {
    throw new Error(`mmap failed with errno ${koffi.errno()}`);
  }
}

/** Returns the parts of a range of the arena's sparse file that are not holes. */
export function dataInFile(fd: number, { start, end }: OffsetRange): OffsetRange[] {
  const parts: OffsetRange[] = [];
  for (let at: number = start; at < end; ) {
    const data = Number(lseek(fd, at, SEEK_DATA));
    if (data < 0 && koffi.errno() !== koffi.os.errno.ENXIO) throw new Error(`lseek failed with errno ${koffi.errno()}`);
    if (data < 0 || data >= end) break;
    at = Math.min(Number(lseek(fd, data, SEEK_HOLE)), end);
    parts.push(offsetRange(data, at));
  }
  return parts;
}

function advise(address: number, length: number, advice: number): void {
  if (madvise(address, length, advice) !== 0) throw new Error(`madvise failed with errno ${koffi.errno()}`);
}

/** Gives shared pages back to the system. They read as zeros afterwards. */
export function discardPages(address: number, length: number): void {
  advise(address, length, MADV_REMOVE);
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
