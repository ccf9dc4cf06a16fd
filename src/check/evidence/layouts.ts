/** Says which bits of a type a correct program may leave unwritten. */

import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';

/** A larger type counts as having no padding. */
const LARGEST_BYTES = 1 << 20;

/** Each array has a bit for each of the type's. */
interface Layout {
  /** These are not padding. A union has data only where all of its members do, since any of them may be in use. */
  readonly data: Uint8Array;
  /** These are in bit-fields and strings, of which only a part may be in use. */
  readonly optional: Uint8Array;
  /** A bit-field starts here, or has ended just before. */
  readonly edges: Uint8Array;
}

const layouts = new WeakMap<Type, Layout>();

function setBits(bytes: Uint8Array, start: number, count: number): void {
  for (let bit = start; bit < Math.min(start + count, 8 * bytes.length); bit++) bytes[bit >> 3] |= 1 << (bit & 7);
}

function emptyLayout(size: number): Layout {
  return { data: new Uint8Array(size), optional: new Uint8Array(size), edges: new Uint8Array(size) };
}

function place(whole: Layout, part: Layout, start: number): void {
  for (const kind of ['data', 'optional', 'edges'] as const)
    for (const [byte, bits] of part[kind].entries()) whole[kind][start + byte] |= bits;
}

function makeLayout(type: Type): Layout {
  const bare = underlying(type);
  const size = sizeOf(bare) ?? 0;
  const layout = emptyLayout(size > LARGEST_BYTES ? 0 : size);
  if (layout.data.length === 0) return layout;
  if (bare.kind === 'array') {
    const element = layoutOf(bare.element);
    for (let index = 0; index < (bare.count ?? 0); index++) place(layout, element, index * element.data.length);
    if (element.data.length === 1 && !bare.vectorSize) layout.optional.fill(0xff);
  } else if ('members' in bare) {
    const inAll = new Uint8Array(size).fill(0xff);
    for (const { type: part, bitOffset, bitSize } of partsOf(bare)) {
      const own = bare.kind === 'union' ? emptyLayout(size) : layout;
      if (bitSize) {
        for (const bits of [own.data, own.optional]) setBits(bits, bitOffset, bitSize);
        for (const edge of [bitOffset, bitOffset + bitSize]) setBits(own.edges, edge, 1);
      } else if (sizeOf(part) === undefined) own.data.fill(0xff, bitOffset >> 3);
      else place(own, layoutOf(part), bitOffset >> 3);
      if (own === layout) continue;
      place(layout, own, 0);
      for (const [byte, bits] of own.data.entries()) inAll[byte] &= bits;
    }
    for (const [byte, bits] of inAll.entries()) layout.data[byte] &= bits;
  } else layout.data.fill(0xff);
  return layout;
}

function layoutOf(type: Type): Layout {
  const layout = layouts.get(type) ?? makeLayout(type);
  layouts.set(type, layout);
  return layout;
}

/** Returns the bytes of one element, with a bit set wherever it has data. A type of no known size counts as bytes. */
export function dataBitsOf(type: Type): Uint8Array {
  const { data } = layoutOf(type);
  return data.length > 0 ? data : Uint8Array.of(0xff);
}

/** Tells whether an array of such structs has a word in which just these bits may be left unwritten. */
export function mayLeaveUnwritten(type: Type, mask: number): boolean {
  const { data, optional, edges } = layoutOf(type);
  const size = data.length;
  // An empty struct would explain anything.
  if (!('members' in underlying(type)) || data.every((bits) => bits === 0)) return false;
  const changes = mask ^ (mask << 1);
  const fitsAt = (start: number): boolean =>
    [0, 1, 2, 3].every((byte) => {
      const at = (start + byte) % size;
      const [own, ownChanges] = [mask, changes].map((bits) => (bits >>> (8 * byte)) & 0xff);
      return (own & data[at] & ~optional[at]) === 0 && (ownChanges & ~edges[at] & ~1) === 0;
    });
  for (let start = 0; start < (size % 4 === 0 ? size : 4 * size); start += 4) if (fitsAt(start)) return true;
  return false;
}
