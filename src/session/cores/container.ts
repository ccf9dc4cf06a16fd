/** The file around a core's index: a header, the blocks of its blobs, the index, and a checksum of all that. */
import { createHash } from 'node:crypto';
import { writeFileSync, writeSync } from 'node:fs';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as v from 'valibot';
import { readWord, Source } from '../../binary/source.js';
import { cached, lastAtOrBefore } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import { errors } from './errors.js';
import { BLOCK_BYTES, type Blob, type Block, CoreIndex, VERSION } from './format.js';

const MAGIC = 'wavebreak core\n\0';
const Header = { version: 16, indexOffset: 24, fileBytes: 32, checksum: 40, end: 72 } as const;

/** A device that is full of waves needs a few megabytes. */
const MAX_INDEX_BYTES = 1 << 28;
const ZEROS = Buffer.alloc(BLOCK_BYTES);
const CACHED_BLOCKS = 256;

/**
 * Deflate is ten times slower than a disk, except on what shrinks a lot. So in a blob above this size, a block is
 * packed only if a sample of it shrinks that much.
 */
const LARGE_BLOB_BYTES = 1 << 22;
const Sample = { pieces: 16, pieceBytes: 128, shrinks: 8 } as const;

const deflate = (bytes: Uint8Array): Buffer => deflateRawSync(bytes, { level: 1 });

function shrinksALot(bytes: Uint8Array): boolean {
  const starts = Array.from({ length: Sample.pieces }, (_, piece) => ((bytes.length / Sample.pieces) * piece) & ~15);
  const sample = Buffer.concat(starts.map((start) => bytes.subarray(start, start + Sample.pieceBytes)));
  return deflate(sample).length * Sample.shrinks < sample.length;
}

export class CoreWriter {
  private readonly hash = createHash('sha256');
  private offset: number = Header.end;

  constructor(private readonly fd: number) {
    writeFileSync(fd, Buffer.alloc(Header.end));
  }

  /** `read` is asked only for bytes within `parts`, and all others count as zero. */
  addSparse(size: number, parts: readonly AddressRange[], read: (start: number, length: number) => Uint8Array): Blob {
    const blocks: Block[] = [];
    for (const part of parts) {
      for (let start = part.start; start < part.end; start += BLOCK_BYTES) {
        const bytes = read(start, Math.min(BLOCK_BYTES, part.end - start));
        if (ZEROS.subarray(0, bytes.length).equals(bytes)) continue;
        const packed = size <= LARGE_BLOB_BYTES || shrinksALot(bytes) ? deflate(bytes) : bytes;
        const stored = packed.length < bytes.length ? packed : bytes;
        blocks.push([start, bytes.length, this.append(stored), stored.length]);
      }
    }
    return { size, blocks };
  }

  add(bytes: Uint8Array): Blob {
    const whole = { start: 0, end: bytes.length };
    return this.addSparse(bytes.length, [whole], (start, length) => bytes.subarray(start, start + length));
  }

  finish(index: CoreIndex): void {
    const indexOffset = this.append(deflateRawSync(JSON.stringify(index)));
    const header = Buffer.alloc(Header.end);
    header.write(MAGIC, 'latin1');
    header.writeUInt32LE(VERSION, Header.version);
    header.writeBigUInt64LE(BigInt(indexOffset), Header.indexOffset);
    header.writeBigUInt64LE(BigInt(this.offset), Header.fileBytes);
    this.hash.update(header.subarray(0, Header.checksum)).digest().copy(header, Header.checksum);
    writeSync(this.fd, header, 0, header.length, 0);
  }

  private append(bytes: Uint8Array): number {
    writeFileSync(this.fd, bytes);
    this.hash.update(bytes);
    this.offset += bytes.length;
    return this.offset - bytes.length;
  }
}

function checksumOf(file: Source): Buffer {
  const hash = createHash('sha256');
  for (let at: number = Header.end; at < file.size; at += BLOCK_BYTES) {
    hash.update(file.read(at, Math.min(BLOCK_BYTES, file.size - at)));
  }
  return hash.update(file.read(0, Header.checksum)).digest();
}

function checkedHeader(file: Source): Buffer {
  const { name, size } = file;
  if (file.startsWith('\x7fELF')) throw errors.systemCore(name);
  if (!file.startsWith(MAGIC.slice(0, size))) throw errors.notCore(name);
  if (size < Header.end) throw errors.cutShort(name, size);
  const header = file.read(0, Header.end);
  const expected = readWord(header, Header.fileBytes);
  if (size < expected) throw errors.cutShort(name, size, expected);
  if (!checksumOf(file).equals(header.subarray(Header.checksum))) throw errors.corrupt(name, 'its checksum is wrong');
  const version = header.readUInt32LE(Header.version);
  if (version > VERSION) throw errors.unknownVersion(name, version, VERSION);
  return header;
}

function readIndex(file: Source): CoreIndex {
  const packed = file.read(readWord(checkedHeader(file), Header.indexOffset));
  try {
    const text = inflateRawSync(packed, { maxOutputLength: MAX_INDEX_BYTES }).toString();
    return v.parse(CoreIndex, JSON.parse(text), { abortEarly: true });
  } catch (error) {
    const place = v.isValiError(error) && v.getDotPath(error.issues[0]);
    throw errors.corrupt(file.name, place ? `its index is wrong at ${place}` : 'its index cannot be read');
  }
}

/** The whole file is checked at once, so that no later answer comes from a damaged part. Blobs are read on demand. */
export class CoreReader {
  readonly index: CoreIndex;
  private readonly file: Source;
  private readonly unpacked = new Map<Block, Buffer>();

  constructor(readonly path: string) {
    this.file = Source.fromFile(path);
    this.index = readIndex(this.file);
  }

  whole(blob: Blob): Uint8Array {
    return this.read(blob, 0, blob.size) as Uint8Array;
  }

  /** Undefined unless the blob holds the whole range. */
  read({ size, blocks }: Blob, start: number, length: number): Uint8Array | undefined {
    if (start < 0 || start + length > size) return undefined;
    const bytes = new Uint8Array(length);
    const around = (offset: number): number => lastAtOrBefore(blocks, offset, ([first]) => first);
    for (const block of blocks.slice(Math.max(around(start), 0), around(start + length - 1) + 1)) {
      const skipped = Math.max(start - block[0], 0);
      if (skipped < block[1]) this.unpack(block).copy(bytes, Math.max(block[0] - start, 0), skipped);
    }
    return bytes;
  }

  private unpack(block: Block): Buffer {
    const [, length, fileOffset, fileLength] = block;
    if (this.unpacked.size >= CACHED_BLOCKS) this.unpacked.clear();
    return cached(this.unpacked, block, () => {
      const stored = this.file.read(fileOffset, fileLength);
      if (fileLength === length) return stored;
      try {
        const bytes = inflateRawSync(stored, { maxOutputLength: length });
        if (bytes.length === length) return bytes;
      } catch {}
      throw errors.corrupt(this.path, `its block at ${fileOffset} cannot be unpacked`);
    });
  }
}
