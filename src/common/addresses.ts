/**
 * The three ways to name a byte of the device's memory, and every conversion between them. All are plain numbers at run
 * time. Arithmetic gives an untyped number, so use `plus` and `rangeAt` to stay within a type.
 */

/**
 * An address in the program, as a kernel's pointer holds it. Addresses come from users, registers and debug info, so any
 * plain number passes for one. An `ArenaOffset` or a `WordIndex` does not.
 */
export type DeviceAddress = number & { readonly unit?: 'address' };

/** A byte's distance from the start of the arena. In near memory, it is the address that generated code uses. */
export type ArenaOffset = number & { readonly unit: 'arena byte' };

/** An index into the arena's 32-bit words. */
export type WordIndex = number & { readonly unit: 'arena word' };

/** A wave is known by the offset of its record. */
export type WaveRef = ArenaOffset & { readonly record: 'wave' };

/** A work-group is known by the offset of its slot, which starts with its record. */
export type GroupRef = ArenaOffset & { readonly record: 'group' };

type Untyped = number & { readonly unit?: never };

/** The range from `start` up to, but not including, `end`. */
export interface Range<Unit extends number> {
  readonly start: Unit;
  readonly end: Unit;
}

export type OffsetRange = Range<ArenaOffset>;

/**
 * Where the arena starts in the program. It is 4 GiB-aligned, so a near pointer's low word is its offset in the arena,
 * and it lies clear of the executable, the mmap area and the sanitizers' shadows.
 */
export const ARENA_ADDRESS = 0x2000_0000_0000;
export const ARENA_BYTES = 2 ** 41;

/** Near memory is the part of the arena that lies in the WebAssembly memory. The rest is far. */
export const NEAR_BYTES = 2 ** 32;

/** Far memory's tables have an entry for each granule, so no two allocations there share one. */
export const GRANULE_SHIFT = 16;
export const GRANULE_BYTES = 1 << GRANULE_SHIFT;

export function isNear(offset: ArenaOffset): boolean {
  return offset < NEAR_BYTES;
}

export function isInArena(address: DeviceAddress): boolean {
  return address >= ARENA_ADDRESS && address < ARENA_ADDRESS + ARENA_BYTES;
}

/** This checks nothing. `Arena.offsetOf` also checks that the memory is allocated. */
export function toOffset(address: DeviceAddress): ArenaOffset {
  return (address - ARENA_ADDRESS) as ArenaOffset;
}

export function toAddress(offset: ArenaOffset): DeviceAddress {
  return ARENA_ADDRESS + offset;
}

export function toOffsets({ start, end }: Range<DeviceAddress>): OffsetRange {
  return { start: toOffset(start), end: toOffset(end) };
}

export function toAddresses({ start, end }: OffsetRange): Range<DeviceAddress> {
  return { start: toAddress(start), end: toAddress(end) };
}

/** An alias is the host's address with a bit set that no x86-64 user address has. */
export const ALIAS_OFFSET = 2 ** 47;

/** Returns the host's address for an alias of its memory, and any other address unchanged. */
export function withoutAlias(address: DeviceAddress): DeviceAddress {
  return address >= ALIAS_OFFSET && address < 2 * ALIAS_OFFSET ? address - ALIAS_OFFSET : address;
}

/** Returns the word that holds a byte of near memory. */
export function toWord(offset: ArenaOffset): WordIndex {
  return (offset >>> 2) as WordIndex;
}

export function offsetOfWord(word: WordIndex): ArenaOffset {
  return (word * 4) as ArenaOffset;
}

/** Gives a type to a constant of the arena's layout, or to the result of arithmetic on offsets. */
export function asOffset(value: Untyped): ArenaOffset {
  return value as number as ArenaOffset;
}

export function offsetRange(start: Untyped | ArenaOffset, end: Untyped | ArenaOffset): OffsetRange {
  return { start, end } as OffsetRange;
}

/** Reads an offset that a record keeps in one 32-bit word. */
export function storedOffset(word: number): ArenaOffset {
  return (word >>> 0) as ArenaOffset;
}

/** Generated code keeps only the low word of a pc. */
export function codeAddress(lowWord: number): DeviceAddress {
  return toAddress(storedOffset(lowWord));
}

/** Moves an offset on by bytes, or a word index by words. */
export function plus(offset: ArenaOffset, bytes: number): ArenaOffset;
export function plus(word: WordIndex, words: number): WordIndex;
export function plus(position: number, distance: number): number {
  return position + distance;
}

export function rangeAt(start: ArenaOffset, bytes: number): OffsetRange {
  return { start, end: plus(start, bytes) };
}
