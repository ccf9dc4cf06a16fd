/** Location descriptions, as the heterogeneous extensions define them: some storage, and a bit offset into it. */

export type Storage =
  /** `space` is DWARF's number, and 0 is the default. */
  | { readonly kind: 'memory'; readonly space: number; readonly address: bigint }
  /** `isIndexed` tells that the expression picks a part of it by an offset, even one of 0. */
  | { readonly kind: 'register'; readonly register: number; readonly isIndexed?: boolean }
  | { readonly kind: 'implicit'; readonly bytes: Uint8Array }
  | { readonly kind: 'composite'; readonly parts: readonly Part[] }
  | { readonly kind: 'undefined' };

export type Place = Storage & { readonly bitOffset: number };

export interface Part {
  readonly place: Place;
  readonly bitSize: number;
}

export const UNDEFINED: Place = { kind: 'undefined', bitOffset: 0 };

export function memoryAt(space: number, address: bigint): Place {
  return { kind: 'memory', space, address: BigInt.asUintN(64, address), bitOffset: 0 };
}

export function implicit(bytes: Uint8Array): Place {
  return { kind: 'implicit', bytes, bitOffset: 0 };
}

export function composite(parts: readonly Part[]): Place {
  return { kind: 'composite', parts, bitOffset: 0 };
}

/** For memory, whole bytes go into the address. */
export function advance(place: Place, bits: bigint): Place {
  const total = BigInt(place.bitOffset) + bits;
  if (place.kind !== 'memory') return { ...place, bitOffset: Number(total) };
  return { ...memoryAt(place.space, place.address + (total >> 3n)), bitOffset: Number(total & 7n) };
}

/** This is `advance` for an operation that picks a part of the storage, such as one lane of a vector register. */
export function indexed(place: Place, bits: bigint): Place {
  return advance(place.kind === 'register' ? { ...place, isIndexed: true } : place, bits);
}
