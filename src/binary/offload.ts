/** Finds device code in the containers that compilers wrap it in. */
import { alignUp } from '../common/ranges.js';
import { type Compression, decompress } from './decompress.js';
import { ElfFile, isElf64, Machine } from './elf.js';
import { errors } from './errors.js';
import { type TargetId, targetIdOfFlags } from './processors.js';
import { readWord, Source } from './source.js';

const BUNDLE = '__CLANG_OFFLOAD_BUNDLE__';
const COMPRESSED_BUNDLE = 'CCOB';
const OFFLOAD_IMAGE = '\x10\xff\x10\xad';
const MAGICS = [BUNDLE, COMPRESSED_BUNDLE, OFFLOAD_IMAGE];
const SECTIONS = ['.hip_fatbin', '.llvm.offloading'];
const COMPRESSIONS: readonly Compression[] = ['zlib', 'zstd'];
/** The compiler aligns each bundle of a section to this. */
const BUNDLE_ALIGNMENT = 4096;

export interface EmbeddedCode {
  readonly target: TargetId;
  readonly source: Source;
}

interface Container {
  readonly size: number;
  readonly images: readonly Source[];
}

function readBundle(source: Source): Container {
  const count = readWord(source.read(BUNDLE.length, 8), 0);
  const images: Source[] = [];
  let at = BUNDLE.length + 8;
  if (at + count * 24 > source.size) throw errors.corrupt(source.name, 'an offload bundle lists more than it holds');
  let end = 0;
  for (let index = 0; index < count; index++) {
    const entry = source.read(at, 24);
    const [offset, size] = [readWord(entry, 0), readWord(entry, 8)];
    if (size > 0) {
      images.push(source.slice(offset, size));
      end = Math.max(end, offset + size);
    }
    at += 24 + readWord(entry, 16);
  }
  return { size: Math.max(at, end), images };
}

/** Version 1 does not state its length, so it reaches to the next bundle. */
function sizeUpToNextBundle(source: Source): number {
  let at = BUNDLE_ALIGNMENT;
  while (at < source.size && !isContainer(source.slice(at))) at += BUNDLE_ALIGNMENT;
  return Math.min(at, source.size);
}

function compressedLayout(source: Source, version: number): { header: number; size: number; plainSize: number } {
  const sizes = source.read(8, 16);
  if (version === 1) return { header: 20, size: sizeUpToNextBundle(source), plainSize: sizes.readUInt32LE(0) };
  if (version === 2) return { header: 24, size: sizes.readUInt32LE(0), plainSize: sizes.readUInt32LE(4) };
  if (version === 3) return { header: 32, size: readWord(sizes, 0), plainSize: readWord(sizes, 8) };
  throw errors.unknownCompression(source.name);
}

function readCompressedBundle(source: Source): Container {
  const start = source.read(0, 8);
  const { header, size, plainSize } = compressedLayout(source, start.readUInt16LE(4));
  const packed = source.read(header, size - header);
  const plain = decompress(COMPRESSIONS[start.readUInt16LE(6)], packed, plainSize, source.name);
  const bundle = Source.fromBytes(plain, source.name, source.modified);
  if (!bundle.startsWith(BUNDLE)) throw errors.corrupt(source.name, 'a compressed bundle holds no bundle');
  return { size, images: readBundle(bundle).images };
}

/** OpenMP's container, and that of clang's newer offload driver. */
function readOffloadImage(source: Source): Container {
  const header = source.read(0, 32);
  const entry = source.read(readWord(header, 16), 40);
  const images = [source.slice(readWord(entry, 24), readWord(entry, 32))];
  return { size: Math.max(readWord(header, 8), header.length), images };
}

function isContainer(source: Source): boolean {
  return MAGICS.some((magic) => source.startsWith(magic));
}

/** Containers follow one another, with zeros between them. */
function skipPadding(source: Source, from: number): number {
  for (let at = from; at < source.size; at += BUNDLE_ALIGNMENT) {
    const index = source.read(at, Math.min(BUNDLE_ALIGNMENT, source.size - at)).findIndex((byte) => byte !== 0);
    if (index >= 0) return at + index;
  }
  return source.size;
}

function readContainer(source: Source): Container {
  if (source.startsWith(BUNDLE)) return readBundle(source);
  if (source.startsWith(COMPRESSED_BUNDLE)) return readCompressedBundle(source);
  if (source.startsWith(OFFLOAD_IMAGE)) return readOffloadImage(source);
  throw errors.corrupt(source.name, 'its device code is in no known container');
}

function asDeviceCode(source: Source): EmbeddedCode[] {
  if (!isElf64(source)) return [];
  const { machine, flags } = new ElfFile(source);
  return machine === Machine.amdgpu ? [{ target: targetIdOfFlags(flags), source }] : [];
}

function* codeInContainers(source: Source): Generator<EmbeddedCode[]> {
  for (let at = skipPadding(source, 0); at < source.size; ) {
    const { size, images } = readContainer(source.slice(at));
    yield images.flatMap(asDeviceCode);
    at = skipPadding(source, alignUp(at + size, 4));
  }
}

/**
 * The device code in an executable, a shared library, a bundle or a bare code object. Each item is one bundle: the
 * same code for each of its targets. A compressed bundle is unpacked only when its turn comes.
 */
export function* findBundles(source: Source): Generator<readonly EmbeddedCode[]> {
  if (isContainer(source)) yield* codeInContainers(source);
  if (!isElf64(source)) return;
  const elf = new ElfFile(source);
  if (elf.machine === Machine.amdgpu) yield asDeviceCode(source);
  for (const section of elf.sections) {
    if (SECTIONS.includes(section.name)) yield* codeInContainers(elf.sectionSource(section));
  }
}

/** Whether a host file has device code for any target. None of that code is read. */
export function embedsDeviceCode(path: string | undefined): boolean {
  const source = path === undefined ? undefined : Source.fromFile(path);
  if (!source || !isElf64(source)) return false;
  return new ElfFile(source).sections.some(({ name, size }) => size > 0 && SECTIONS.includes(name));
}
