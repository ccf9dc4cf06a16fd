import { createRequire } from 'node:module';
import { inflateSync } from 'node:zlib';
import type Koffi from 'koffi';
import { errors } from './errors.js';

export type Compression = 'zlib' | 'zstd';

/** More than device memory holds, and than one buffer may on Node 20. */
const MAX_BYTES = 2 ** 32 - 1;

interface Zstd {
  frameSize(packed: Uint8Array, length: number): number | bigint;
  decompress(into: Uint8Array, capacity: number, packed: Uint8Array, length: number): number | bigint;
}

let zstd: Zstd | undefined;

/** Node 20 has no zstd, but every system whose package manager uses it has the library. */
function loadZstd(name: string): Zstd {
  const koffi: typeof Koffi = createRequire(import.meta.url)('koffi');
  try {
    const library = koffi.load('libzstd.so.1');
    return {
      frameSize: library.func('size_t ZSTD_findFrameCompressedSize(const void *, size_t)'),
      decompress: library.func('size_t ZSTD_decompress(void *, size_t, const void *, size_t)'),
    };
  } catch {
    throw errors.noZstd(name);
  }
}

function unzstd(packed: Uint8Array, size: number, name: string): Buffer | undefined {
  zstd ??= loadZstd(name);
  const length = Number(zstd.frameSize(packed, packed.length));
  if (length > packed.length) return undefined;
  const bytes = Buffer.allocUnsafeSlow(size);
  return zstd.decompress(bytes, size, packed, length) === size ? bytes : undefined;
}

function unzlib(packed: Uint8Array, size: number): Buffer | undefined {
  try {
    return inflateSync(packed, { maxOutputLength: Math.max(size, 1) });
  } catch {
    return undefined;
  }
}

/** Padding may follow the compressed stream. `size` is what its header promises. */
export function decompress(method: Compression | undefined, packed: Uint8Array, size: number, name: string): Buffer {
  if (!method) throw errors.unknownCompression(name);
  if (size > MAX_BYTES) throw errors.corrupt(name, 'a compressed part claims to hold more than 4 GiB');
  const bytes = method === 'zlib' ? unzlib(packed, size) : unzstd(packed, size, name);
  if (bytes?.length !== size) throw errors.corrupt(name, `its ${method} data does not decompress`);
  return bytes;
}
