/** Explains an address that lies far from its block by an offset that did not fit in 32 bits. */

import { counted } from '../../common/counted.js';
import type { Access } from '../contract.js';
import { type BlockRegistry, gapTo, type KnownBlock } from '../host/blocks.js';

const WRAP = 2 ** 32;
/** A negative offset that is smaller than this is more likely meant, or a slip, than what is left of a large one. */
const LEAST_OVERFLOWED = 2 ** 20;
/** An unsigned index has gone below zero if it would lead at most this far before its block. */
const UNDERRUN_BYTES = 1 << 12;

export interface Overflow {
  readonly block: KnownBlock;
  /** This goes on from the finding's message. */
  readonly summary?: string;
  readonly hint: string;
}

const OVERFLOWED = 'a 32-bit offset has overflowed';
const WIDEN = 'Convert to a 64-bit type before multiplying.';

/** A pointer is mostly to what is accessed, and otherwise to bytes or to a struct. */
function elementSizes({ bytes }: Access): Set<number> {
  return new Set([bytes, 1, 2, 4, 8, 12, 16]);
}

const elements = (bytes: number): string => `with elements of ${counted(bytes, 'byte')}`;

/** The offset has passed 2^31, and was sign-extended. */
function signed(blocks: BlockRegistry, access: Access, origin: Origin | undefined): Overflow | undefined {
  const address = Number(access.address);
  for (const bytes of elementSizes(access)) {
    const meant = address + bytes * WRAP;
    const holder = blocks.userBlockAt(meant);
    const block = origin?.block ?? holder;
    // Mappings may follow each other, so that the pointer lies in one and the element in another.
    if (!block || !((block.handle && holder?.handle) || gapTo(block.address, block.size - 1, meant) === 0)) continue;
    const index = Math.floor((address - (origin?.pointer ?? block.address)) / bytes);
    if (index < -WRAP / 2 || index > -LEAST_OVERFLOWED) continue;
    const hint = `An index of ${index + WRAP} lies in the block, ${elements(bytes)}, but as an int it is ${index}. ${WIDEN}`;
    return { block, summary: OVERFLOWED, hint };
  }
  return undefined;
}

/** The offset has gone below zero, and was extended with zeros. */
function unsigned(blocks: BlockRegistry, access: Access, origin: Origin | undefined): Overflow | undefined {
  for (const bytes of elementSizes(access)) {
    const meant = Number(access.address) - bytes * WRAP;
    const isNear = ({ address, size }: KnownBlock): boolean =>
      meant < (origin?.pointer ?? address) && gapTo(address, size, meant) < UNDERRUN_BYTES;
    const block = origin ? origin.block : blocks.nearest(meant, (each) => each.isUserBlock && isNear(each));
    if (!block || !isNear(block)) continue;
    const index = Math.floor((meant - (origin?.pointer ?? block.address)) / bytes);
    if (index < -WRAP / 2) continue;
    const hint = `That is where an index of ${index} leads if it is unsigned, ${elements(bytes)}.`;
    return { block, summary: 'an unsigned 32-bit offset has wrapped around', hint };
  }
  return undefined;
}

/** The index that was meant would not lie in the block either, so the overflow is only likely. */
function likely(access: Access, { block, pointer }: Origin): Overflow | undefined {
  const offset = Number(access.address) - pointer;
  const bytes = [...elementSizes(access)].find((each) => offset % each === 0 && offset / each >= -WRAP / 2);
  if (bytes === undefined || offset / bytes > -LEAST_OVERFLOWED) return undefined;
  return {
    block,
    hint: `The index is ${offset / bytes}, ${elements(bytes)}. If it is computed as an int, it has probably overflowed.`,
  };
}

/** The address was made from this pointer, which lies in this block. */
export interface Origin {
  readonly pointer: number;
  readonly block: KnownBlock;
}

export function explainByOverflow(
  blocks: BlockRegistry,
  access: Access,
  origin: Origin | undefined,
): Overflow | undefined {
  return unsigned(blocks, access, origin) ?? signed(blocks, access, origin) ?? (origin && likely(access, origin));
}
