/** Puts a code object into the arena and relocates it. */
import type { CodeObject } from '../binary/code-object.js';
import { ABSOLUTE_SECTION, type ElfSymbol, type Segment, SegmentFlag, SegmentType } from '../binary/elf.js';
import { errors as binaryErrors } from '../binary/errors.js';
import { formatTargetId } from '../binary/processors.js';
import type { AddressRange } from '../common/ranges.js';
import type { Device, RuntimeKernel } from '../gpu/contract.js';
import { allocateBlock, type Block } from './arena.js';
import type { LoadedCode } from './contract.js';
import { errors } from './errors.js';
import { kernelAt } from './kernels.js';
import { u32, u64 } from './protocol.js';
import { runsOn } from './target-choice.js';

const INTERNAL_PREFIX = '__amd_rocclr_';

/** What each dynamic relocation type stores, given its symbol's address plus the addend. */
const RELOCATIONS: Record<number, (value: bigint, place: bigint) => Uint8Array> = {
  0: () => new Uint8Array(), // NONE
  1: (value) => u32(Number(BigInt.asUintN(32, value))), // ABS32_LO
  2: (value) => u32(Number(BigInt.asUintN(32, value >> 32n))), // ABS32_HI
  3: (value) => u64(value), // ABS64
  4: (value, place) => u32(Number(BigInt.asUintN(32, value - place))), // REL32
  5: (value, place) => u64(value - place), // REL64
  6: (value) => u32(Number(BigInt.asUintN(32, value))), // ABS32
  13: (value) => u64(value), // RELATIVE64, whose symbol is the load address
};

/** The address of a symbol that the code object does not define. */
export type Resolver = (name: string) => number | undefined;

export function addressOf(symbol: ElfSymbol, loadBias: number): number {
  return symbol.sectionIndex === ABSOLUTE_SECTION ? symbol.value : loadBias + symbol.value;
}

function loadableSegments({ elf }: CodeObject): Segment[] {
  return elf.segments.filter((segment) => segment.type === SegmentType.load);
}

function executableRanges({ codeObject, loadBias }: LoadedCode): AddressRange[] {
  return loadableSegments(codeObject)
    .filter((segment) => segment.flags & SegmentFlag.execute && segment.memorySize > 0)
    .map(({ address, memorySize }) => ({ start: loadBias + address, end: loadBias + address + memorySize }));
}

function copySegment({ source }: CodeObject, segment: Segment, image: Block): void {
  if (segment.fileSize > segment.memorySize) throw binaryErrors.corrupt(source.name, 'a segment overflows its place');
  source.slice(segment.offset, segment.fileSize).copyTo(image.bytes.subarray(segment.address));
}

function relocate({ elf, source }: CodeObject, image: Block, resolve: Resolver): void {
  const locate = (symbol: ElfSymbol): number => {
    if (symbol.sectionIndex !== 0) return addressOf(symbol, image.address);
    const address = resolve(symbol.name) ?? (symbol.binding === 'weak' ? 0 : undefined);
    if (address === undefined) throw errors.undefinedSymbol(source.name, symbol.name);
    return address;
  };
  for (const { type, symbol, addend, offset } of elf.dynamicRelocations()) {
    const base = symbol ? locate(symbol) : image.address;
    const bytes = RELOCATIONS[type]?.(BigInt(base) + addend, BigInt(image.address + offset));
    if (!bytes || offset + bytes.length > image.bytes.length) throw errors.badRelocation(source.name, type);
    image.bytes.set(bytes, offset);
  }
}

function runtimeKernelsOf({ codeObject, loadBias }: LoadedCode): RuntimeKernel[] {
  return codeObject.elf.dynamicSymbols.flatMap((symbol) => {
    const kernel = kernelAt(codeObject, symbol);
    if (!kernel?.name.startsWith(INTERNAL_PREFIX)) return [];
    const args = kernel.args.filter((arg) => !arg.hidden);
    return [{ name: kernel.name.slice(INTERNAL_PREFIX.length), descriptorAddress: addressOf(symbol, loadBias), args }];
  });
}

export function loadCode(device: Device, codeObject: CodeObject, uri: string, resolve: Resolver): LoadedCode {
  const { name } = codeObject.source;
  if (!runsOn(codeObject.target, device.target)) {
    throw errors.wrongTarget(name, formatTargetId(codeObject.target), device.target.name + device.target.idSuffix);
  }
  const segments = loadableSegments(codeObject);
  if (segments.length === 0) throw errors.notLinked(name);
  const size = Math.max(...segments.map((segment) => segment.address + segment.memorySize));
  const alignment = Math.max(...segments.map((segment) => segment.alignment), 4096);
  if (!Number.isInteger(Math.log2(alignment))) throw binaryErrors.corrupt(name, 'a segment has no valid alignment');
  const isInternal = codeObject.elf.dynamicSymbols.some((symbol) => symbol.name.startsWith(INTERNAL_PREFIX));

  const image = allocateBlock(device.memory, size, 'code', name, alignment);
  try {
    for (const segment of segments) copySegment(codeObject, segment, image);
    relocate(codeObject, image, resolve);
  } catch (error) {
    device.memory.free(image.address);
    throw error;
  }
  const range = { start: image.address, end: image.address + size };
  const code = { codeObject, uri, loadBias: image.address, range, isInternal };
  for (const text of executableRanges(code)) device.addCode(text, isInternal ? runtimeKernelsOf(code) : []);
  return code;
}

export function unloadCode(device: Device, code: LoadedCode): void {
  for (const text of executableRanges(code)) device.removeCode(text);
  device.memory.free(code.range.start);
}

export function fileUri(path: string, offset: number, size: number): string {
  return `file://${path.split('/').map(encodeURIComponent).join('/')}#offset=${offset}&size=${size}`;
}
