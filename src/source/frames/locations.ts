/** Reads and writes the bytes at a `Location`. */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import { fromLittleEndian } from '../../common/bytes.js';
import { errors } from './errors.js';
import type { Contents, LaneRef, Location, Piece } from './model.js';

type RegisterLocation = Extract<Location, { kind: 'register' }>;

export const OPTIMIZED_OUT: Location = { kind: 'optimized_out' };

const WORD = 2 ** 32;
export const PRIVATE_WINDOW = PRIVATE_APERTURE * WORD;

export function privateMemory(address: number): Location {
  return { kind: 'memory', space: 'private_lane', address };
}

export function registerLocation(bank: 'scalar' | 'vector', index: number): RegisterLocation {
  return { kind: 'register', bank, index, offset: 0 };
}

export function piece(location: Location, bytes: number): Piece {
  return { location, bitSize: 8 * bytes, bitOffset: 0 };
}

/** What a generic address points to. */
export function flatMemory(address: number): Extract<Location, { kind: 'memory' }> {
  const high = Math.floor(address / WORD);
  if (high === PRIVATE_APERTURE) return { kind: 'memory', space: 'private_lane', address: address % WORD };
  if (high === LOCAL_APERTURE) return { kind: 'memory', space: 'local', address: address % WORD };
  return { kind: 'memory', space: 'global', address };
}

/** The location of a member or an element. */
export function offsetLocation(location: Location, bytes: number): Location {
  switch (location.kind) {
    case 'memory':
      return { ...location, address: location.address + bytes };
    case 'register':
      return { ...location, offset: location.offset + bytes };
    case 'constant':
      return bytes < 0 ? OPTIMIZED_OUT : { kind: 'constant', bytes: location.bytes.subarray(bytes) };
    case 'pieces':
      return bytes < 0 ? OPTIMIZED_OUT : { kind: 'pieces', pieces: slicePieces(location.pieces, 8 * bytes, Infinity) };
    default:
      return location;
  }
}

export function slicePieces(pieces: readonly Piece[], firstBit: number, bitCount: number): Piece[] {
  const kept: Piece[] = [];
  let start = 0;
  for (const each of pieces) {
    const [from, to] = [Math.max(firstBit - start, 0), Math.min(firstBit + bitCount - start, each.bitSize)];
    if (from < to) kept.push({ location: each.location, bitOffset: each.bitOffset + from, bitSize: to - from });
    start += each.bitSize;
  }
  return kept;
}

/** Throws a `UserError` for memory that cannot be read, and for an `unknown` location. */
export function readLocation(location: Location, size: number, from: LaneRef): Contents {
  switch (location.kind) {
    case 'memory': {
      const bytes = size === 0 ? new Uint8Array() : from.wave.read(location.space, location.address, size, from.lane);
      if (!bytes) throw errors.cannotAccess(location.space, location.address);
      return { bytes };
    }
    case 'register':
      if (isStale(location, size, from)) return readPieces([], size, from);
      return { bytes: readRegisters(location, size, from) };
    case 'constant':
      if (location.bytes.length >= size) return { bytes: location.bytes.subarray(0, size) };
      return readPieces([piece(location, location.bytes.length)], size, from);
    case 'pieces':
      return readPieces(location.pieces, size, from);
    case 'optimized_out':
      return readPieces([], size, from);
    case 'unknown':
      throw errors.unknownLocation(location.reason);
  }
}

/** The unsigned number at a location. Undefined unless all of it can be read. */
export function readNumber(location: Location, size: number, from: LaneRef): number | undefined {
  const bytes = readWhole(location, size, from);
  return bytes && Number(fromLittleEndian(bytes));
}

/** Undefined unless every byte can be read. */
export function readWhole(location: Location, size: number, from: LaneRef): Uint8Array | undefined {
  if (location.kind === 'unknown') return undefined;
  if (location.kind === 'memory') return from.wave.read(location.space, location.address, size, from.lane);
  const { bytes, missing } = readLocation(location, size, from);
  return missing ? undefined : bytes;
}

/** Throws a `UserError`, and writes nothing, unless every byte has a place. */
export function writeLocation(location: Location, bytes: Uint8Array, from: LaneRef): void {
  if (readLocation(location, bytes.length, from).missing) throw errors.optimizedOut();
  if (!isStored(location, 0, 8 * bytes.length)) throw errors.notStored();
  store(location, bytes, from);
}

function isStored(location: Location, firstBit: number, bitCount: number): boolean {
  if (location.kind !== 'pieces') return location.kind === 'memory' || location.kind === 'register';
  return slicePieces(location.pieces, firstBit, bitCount).every((each) =>
    isStored(each.location, each.bitOffset, each.bitSize),
  );
}

function store(location: Location, bytes: Uint8Array, from: LaneRef): void {
  if (location.kind === 'register') {
    writeRegisters(location, bytes, from);
  } else if (location.kind === 'memory') {
    const { space, address } = location;
    if (!from.wave.write(space, address, bytes, from.lane)) throw errors.cannotAccess(space, address);
  } else if (location.kind === 'pieces') {
    let done = 0;
    for (const each of slicePieces(location.pieces, 0, 8 * bytes.length)) {
      const { start, size, skip } = bytesOf(each);
      const merged = Uint8Array.from(readLocation(start, size, from).bytes);
      copyBits(merged, skip, bytes, done, each.bitSize);
      store(start, merged, from);
      done += each.bitSize;
    }
  }
}

/** The whole bytes that hold a piece. */
function bytesOf({ location, bitOffset, bitSize }: Piece): { start: Location; size: number; skip: number } {
  const skip = bitOffset % 8;
  return { start: offsetLocation(location, (bitOffset - skip) / 8), size: Math.ceil((skip + bitSize) / 8), skip };
}

function readPieces(pieces: readonly Piece[], size: number, from: LaneRef): Contents {
  const bytes = new Uint8Array(size);
  const missing = new Uint8Array(size).fill(0xff);
  let done = 0;
  for (const each of slicePieces(pieces, 0, 8 * size)) {
    const { start, size: length, skip } = bytesOf(each);
    const contents = readLocation(start, length, from);
    copyBits(bytes, done, contents.bytes, skip, each.bitSize);
    copyBits(missing, done, contents.missing ?? new Uint8Array(length), skip, each.bitSize);
    done += each.bitSize;
  }
  return missing.some((mask) => mask !== 0) ? { bytes, missing } : { bytes };
}

function copyBits(target: Uint8Array, targetBit: number, source: Uint8Array, sourceBit: number, count: number): void {
  if ((targetBit | sourceBit | count) % 8 === 0) {
    target.set(source.subarray(sourceBit / 8, (sourceBit + count) / 8), targetBit / 8);
    return;
  }
  for (let done = 0; done < count; done++) {
    const [to, from] = [targetBit + done, sourceBit + done];
    const bit = (source[from >> 3] >> (from & 7)) & 1;
    target[to >> 3] = (target[to >> 3] & ~(1 << (to & 7))) | (bit << (to & 7));
  }
}

function wordOf({ bank, index, lane }: RegisterLocation, word: number, from: LaneRef): number {
  return bank === 'scalar' ? from.wave.scalar(index + word) : from.wave.vector(index + word, lane ?? from.lane);
}

function isStale({ bank, index, offset }: RegisterLocation, size: number, { wave }: LaneRef): boolean {
  for (let word = offset >> 2; 4 * word < offset + size; word++) if (wave.isStale?.(bank, index + word)) return true;
  return false;
}

function readRegisters(location: RegisterLocation, size: number, from: LaneRef): Uint8Array {
  const bytes = new Uint8Array(size);
  let word = 0;
  for (let index = 0, at = location.offset; index < size; index++, at++) {
    if (index === 0 || at % 4 === 0) word = wordOf(location, at >> 2, from);
    bytes[index] = word >>> (8 * (at % 4));
  }
  return bytes;
}

function writeRegisters(location: RegisterLocation, bytes: Uint8Array, from: LaneRef): void {
  bytes.forEach((byte, index) => {
    const at = location.offset + index;
    const [word, shift] = [at >> 2, 8 * (at % 4)];
    const value = ((wordOf(location, word, from) & ~(0xff << shift)) | (byte << shift)) >>> 0;
    if (location.bank === 'scalar') from.wave.setScalar(location.index + word, value);
    else from.wave.setVector(location.index + word, location.lane ?? from.lane, value);
  });
}
