import { lastAtOrBefore } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import type { Allocation, GlobalMemory, MemoryInventory } from '../../gpu/contract.js';
import { surroundingsOf, withoutAlias } from '../../gpu/contract.js';
import type { CoreReader } from './container.js';
import { errors } from './errors.js';
import type { Blob } from './format.js';

interface Part {
  readonly address: number;
  readonly bytes: Blob;
}

function partAt<T extends Part>(parts: readonly T[], address: number): T | undefined {
  const part = parts[lastAtOrBefore(parts, address, (each) => each.address)];
  return part && address < part.address + part.bytes.size ? part : undefined;
}

type Piece = [bytes: Blob, offset: number, length: number];

/** A range may run on from one mapping of a reservation into the next. It is undefined if any of it is in no part. */
function piecesIn(parts: readonly Part[], address: number, length: number): Piece[] | undefined {
  const pieces: Piece[] = [];
  let at = address;
  do {
    const part = partAt(parts, at);
    if (!part) return undefined;
    const end = Math.min(address + length, part.address + part.bytes.size);
    pieces.push([part.bytes, at - part.address, end - at]);
    at = end;
  } while (at < address + length);
  return pieces;
}

function refuse(): never {
  throw errors.readOnly();
}

/** The global memory in a core. */
export class SavedMemory implements GlobalMemory {
  readonly fd = -1;
  readonly capacity = 0;
  readonly available = 0;
  readonly hostCapacity = 0;
  readonly reserve = refuse;
  readonly unreserve = refuse;
  readonly allocateAt = refuse;
  readonly partsToFill = refuse;
  readonly overlays = [];
  readonly setReadOnly = refuse;
  readonly overlay = refuse;
  readonly saveTo = refuse;
  readonly takeFrom = refuse;
  readonly aliasesOf = (): AddressRange[] => [];
  readonly charge = refuse;
  readonly allocate = refuse;
  readonly free = refuse;
  readonly mapHost = refuse;
  readonly mapProcess = refuse;
  readonly unmapHost = refuse;
  readonly write = refuse;
  readonly hostAddressOf = withoutAlias;

  constructor(private readonly reader: CoreReader) {}

  allocationAt(address: number): Allocation | undefined {
    return partAt(this.reader.index.allocations, address);
  }

  surroundings(address: number): ReturnType<GlobalMemory['surroundings']> {
    return surroundingsOf(this.reader.index.allocations, this.reader.index.freed, address);
  }

  inventory(): MemoryInventory {
    const { allocations, freed, hostMemory } = this.reader.index;
    const mapped = hostMemory.map(({ address, bytes }) => ({ start: address, end: address + bytes.size }));
    return { allocations, freed, mapped };
  }

  touchedParts({ start, end }: AddressRange): AddressRange[] {
    const blocks = partAt(this.reader.index.allocations, start)?.bytes.blocks;
    return blocks?.map(([at, length]) => ({ start: start + at, end: start + at + length })) ?? [{ start, end }];
  }

  holds(address: number, length: number): boolean {
    return piecesIn(this.reader.index.allocations, address, length) !== undefined;
  }

  view(address: number, length: number): Uint8Array | undefined {
    return this.readFrom(this.reader.index.allocations, address, length);
  }

  read(address: number, length: number): Uint8Array | undefined {
    return this.view(address, length) ?? this.readFrom(this.reader.index.hostMemory, withoutAlias(address), length);
  }

  private readFrom(parts: readonly Part[], address: number, length: number): Uint8Array | undefined {
    const pieces = piecesIn(parts, address, length)?.map((piece) => this.reader.read(...piece));
    if (!pieces?.every((piece) => piece !== undefined)) return undefined;
    return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
  }
}
