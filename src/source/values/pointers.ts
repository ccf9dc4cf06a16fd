/** Pointers and their address spaces. A pointer's space is part of its type; its bytes are the offset in that space. */
import { type AddressSpace, LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import { hex } from '../../common/hex.js';
import type { PointerType } from '../../dwarf/types.js';
import { valueErrors } from './errors.js';
import type { Address } from './model.js';

const APERTURES = new Map<AddressSpace, bigint>([
  ['local', BigInt(LOCAL_APERTURE)],
  ['private_lane', BigInt(PRIVATE_APERTURE)],
]);

export function addressBits(space: AddressSpace): number {
  return space === 'global' || space === 'generic' ? 64 : 32;
}

export function nullOffset(space: AddressSpace | undefined): bigint {
  return space === undefined || addressBits(space) === 64 ? 0n : 0xffff_ffffn;
}

export function isNull(address: Address): boolean {
  return address.offset === nullOffset(address.space);
}

export function globalAddress(offset: number | bigint): Address {
  return { space: 'global', offset: BigInt(offset) };
}

/** An offset wraps at the width of its space. */
export function addressAt(space: AddressSpace, offset: bigint): Address {
  return { space, offset: BigInt.asUintN(addressBits(space), offset) };
}

export function advanced({ space, offset }: Address, bytes: number | bigint): Address {
  return addressAt(space, offset + BigInt(bytes));
}

/** The global, local or private address that a generic one is a window on. */
export function resolved(address: Address): Address {
  if (address.space !== 'generic') return address;
  for (const [space, aperture] of APERTURES) {
    if (address.offset >> 32n === aperture) return { space, offset: BigInt.asUintN(32, address.offset) };
  }
  return globalAddress(address.offset);
}

/** Where a pointer of this type with these bits points. */
export function pointee(type: PointerType, offset: bigint): Address {
  if (type.space) return { space: type.space, offset };
  const generic: Address = { space: 'generic', offset };
  return resolved(generic).space === 'global' ? globalAddress(offset) : generic;
}

/** The same place as an offset in another space. Undefined stands for a pointer that names none, which is generic. */
export function offsetIn(space: AddressSpace | undefined, address: Address): bigint {
  const wanted = space ?? 'generic';
  if (wanted === address.space || (wanted === 'generic' && address.space === 'global')) return address.offset;
  const aperture = APERTURES.get(address.space);
  if (wanted !== 'generic' || aperture === undefined) throw valueErrors.pointerSpaces(address.space, wanted);
  return isNull(address) ? 0n : (aperture << 32n) | BigInt.asUintN(32, address.offset);
}

/** What a pointer gives as an integer: its generic address, so that a cast back to a pointer finds the same place. */
export function asInteger(address: Address): bigint {
  return APERTURES.has(address.space) ? offsetIn('generic', address) : address.offset;
}

export function spacePrefix(space: AddressSpace): string {
  return space === 'global' ? '' : `${space}#`;
}

export function addressText(address: Address, digits = 0): string {
  return spacePrefix(address.space) + hex(address.offset, digits);
}
