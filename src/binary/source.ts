import { close, closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { systemReason } from '../common/user-error.js';
import { errors } from './errors.js';

type Reader = (offset: number, length: number) => Buffer;

const CHUNK_BYTES = 1 << 22;

const descriptors = new FinalizationRegistry<number>((fd) => close(fd, () => {}));

/** Bytes that are read only when asked for, so that a huge file costs no more than the parts that are used. */
export class Source {
  private constructor(
    /** What error messages call it. */
    readonly name: string,
    readonly size: number,
    private readonly reader: Reader,
    private readonly start: number,
    /** The bytes were written no later than this, in milliseconds since 1970. */
    readonly modified: number,
    /** The file that holds these very bytes. It is undefined for memory, and for what was decompressed. */
    readonly path?: string,
  ) {}

  /** The file stays open while a slice of it is in use, so replacing it on disk changes nothing here. */
  static fromFile(path: string): Source {
    const { fd, size, modified } = openRegularFile(path);
    const reader: Reader = (offset, length) => {
      const bytes = Buffer.allocUnsafeSlow(length);
      for (let done = 0; done < length; ) {
        const count = readSync(fd, bytes, done, Math.min(length - done, 1 << 30), offset + done);
        if (count === 0) throw errors.corrupt(path, 'it shrank while it was being read');
        done += count;
      }
      return bytes;
    };
    descriptors.register(reader, fd);
    return new Source(path, size, reader, 0, modified, path);
  }

  static fromBytes(bytes: Uint8Array, name: string, modified = Date.now()): Source {
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    return new Source(name, bytes.length, (offset, length) => buffer.subarray(offset, offset + length), 0, modified);
  }

  /** Where these bytes start in `path`. */
  get fileOffset(): number {
    return this.start;
  }

  read(offset = 0, length = this.size - offset): Buffer {
    this.check(offset, length);
    return this.reader(this.start + offset, length);
  }

  /** It needs little memory besides the target. */
  copyTo(target: Uint8Array): void {
    for (let at = 0; at < this.size; at += CHUNK_BYTES)
      target.set(this.read(at, Math.min(CHUNK_BYTES, this.size - at)), at);
  }

  slice(offset: number, length = this.size - offset): Source {
    this.check(offset, length);
    return new Source(this.name, length, this.reader, this.start + offset, this.modified, this.path);
  }

  startsWith(magic: string): boolean {
    return this.size >= magic.length && this.read(0, magic.length).toString('latin1') === magic;
  }

  private check(offset: number, length: number): void {
    if (offset < 0 || length < 0 || offset + length > this.size) {
      throw errors.corrupt(this.name, 'a part of it lies past its end');
    }
  }
}

function openRegularFile(path: string): { fd: number; size: number; modified: number } {
  let fd: number;
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    throw errors.unreadable(path, systemReason(error));
  }
  const status = fstatSync(fd);
  if (status.isFile()) return { fd, size: status.size, modified: status.mtimeMs };
  closeSync(fd);
  throw errors.unreadable(path, 'it is not a regular file');
}

/** A 64-bit offset, size or address. All that are valid fit a number. */
export function readWord(bytes: Buffer, offset: number): number {
  return bytes.readUInt32LE(offset) + bytes.readUInt32LE(offset + 4) * 2 ** 32;
}
