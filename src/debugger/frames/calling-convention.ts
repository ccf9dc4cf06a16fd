/** How clang passes values to and from an AMDGPU function. */
import { alignUp } from '../../common/ranges.js';
import {
  alignmentOf,
  type Member,
  partsOf,
  type RecordType,
  sizeOf,
  type Type,
  underlying,
} from '../../dwarf/types.js';
import { isEmptyRecord } from './kernel-arguments.js';

/** Some bytes of a value, which travel in the low bytes of one vector register. */
export interface Slot {
  readonly offset: number;
  readonly size: number;
  readonly isSigned?: boolean;
}

export type Passing =
  | { readonly kind: 'registers'; readonly slots: readonly Slot[] }
  /** The caller makes a copy, and passes its private address. */
  | { readonly kind: 'reference' }
  /** Too large for the registers that are left. */
  | { readonly kind: 'memory' }
  /** It depends on what the debug info does not tell. */
  | { readonly kind: 'unknown' };

/** A struct goes in registers only while the arguments have taken no more than this many. */
export const STRUCT_REGISTERS = 16;

function chunks(offset: number, size: number, step = 4): Slot[] {
  return Array.from({ length: Math.ceil(size / step) }, (_, index) => ({
    offset: offset + step * index,
    size: Math.min(step, size - step * index),
  }));
}

/** clang's estimate, which decides between registers and memory. It counts an array as words, and skips bases. */
export function estimatedRegisters(type: Type): number {
  const bare = underlying(type);
  if ('members' in bare) return bare.members.reduce((sum, member) => sum + estimatedRegisters(member.type), 0);
  if (bare.kind !== 'array' || !bare.vectorSize) return Math.ceil((sizeOf(type) ?? 0) / 4);
  const [count, elementSize] = [bare.count ?? 0, sizeOf(bare.element) ?? 0];
  return elementSize === 2 ? Math.ceil(count / 2) : count * Math.ceil(elementSize / 4);
}

/** The one scalar or vector that fills a struct, which is then passed in its place. */
function singleElement(type: Type): Type | undefined {
  const bare = underlying(type);
  if (bare.kind === 'array' && !bare.vectorSize) return bare.count === 1 ? singleElement(bare.element) : undefined;
  if (!('members' in bare)) return type;
  const [only, ...others] = partsOf(bare).filter((part) => !isEmptyRecord(part.type));
  const element = only && others.length === 0 ? singleElement(only.type) : undefined;
  return element && sizeOf(element) === bare.size ? element : undefined;
}

/** LLVM holds a union as its most aligned member, and among those the largest. */
function storedParts(record: RecordType): Member[] {
  const parts = partsOf(record).filter((part, index) => index >= record.bases.length || !isEmptyRecord(part.type));
  if (record.kind !== 'union') return parts;
  const ranked = parts.toSorted(
    (a, b) => alignmentOf(b.type) - alignmentOf(a.type) || (sizeOf(b.type) ?? 0) - (sizeOf(a.type) ?? 0),
  );
  return ranked.slice(0, 1);
}

/**
 * Puts one integer in place of each run of bit-fields. Undefined unless that is aligned and has its room to itself, as
 * releases of clang differ in all other cases.
 */
function withStorageUnits(parts: readonly Member[], record: RecordType): Member[] | undefined {
  const units: Member[] = [];
  for (let index = 0; index < parts.length; ) {
    const first = parts[index];
    let end = first.bitOffset;
    while (parts[index]?.bitSize && parts[index].bitOffset === end) end += parts[index++].bitSize ?? 0;
    if (!first.bitSize) {
      units.push(parts[index++]);
      continue;
    }
    const used = Math.ceil((end - first.bitOffset) / 8);
    const size = 2 ** Math.ceil(Math.log2(used));
    const next = parts[index];
    const room = next
      ? next.bitOffset - first.bitOffset
      : record.isPlain
        ? 8 * (record.size ?? 0) - first.bitOffset
        : 8 * used;
    if (next?.bitSize || size > Math.min(alignmentOf(record), 8, room / 8) || first.bitOffset % (8 * size) !== 0)
      return undefined;
    units.push({ bitOffset: first.bitOffset, type: { kind: 'base', name: '', size, encoding: 'unsigned' } });
  }
  return units;
}

/** Each scalar takes registers of its own, and so does each byte of the padding that LLVM has to spell out. */
function flatten(type: Type, offset: number): Slot[] | undefined {
  const bare = underlying(type);
  const size = sizeOf(type);
  if (size === undefined) return undefined;
  if (bare.kind === 'array') {
    const [count, step] = [bare.count ?? 0, sizeOf(bare.element) ?? 0];
    if (bare.vectorSize) return chunks(offset, count * step, step === 1 ? 1 : 4);
    const elements = Array.from({ length: count }, (_, index) => flatten(bare.element, offset + index * step));
    return elements.includes(undefined) ? undefined : (elements.flat() as Slot[]);
  }
  if (!('members' in bare)) {
    const isSigned = bare.kind === 'enum' ? bare.signed : bare.kind === 'base' && bare.encoding.startsWith('signed');
    return chunks(offset, size).map((slot) => ({ ...slot, isSigned }));
  }

  const parts = withStorageUnits(storedParts(bare), bare);
  if (!parts) return undefined;
  const natural = parts.reduce((largest, part) => Math.max(largest, alignmentOf(part.type)), 1);
  const dataEnd = parts.reduce((end, part) => Math.max(end, part.bitOffset / 8 + (sizeOf(part.type) ?? 0)), 0);
  // A class whose tail padding a derived class may use is packed.
  const isPacked = alignmentOf(bare) < natural || (bare.isPlain === false && dataEnd % natural !== 0);
  const slots: Slot[] = [];
  let end = 0;
  const padTo = (start: number, alignment: number): void => {
    if (start !== alignUp(end, isPacked ? 1 : alignment)) slots.push(...chunks(offset + end, start - end, 1));
  };
  for (const part of parts) {
    const inner = part.bitOffset / 8 < end ? undefined : flatten(part.type, offset + part.bitOffset / 8);
    if (!inner) return undefined;
    padTo(part.bitOffset / 8, alignmentOf(part.type));
    slots.push(...inner);
    end = part.bitOffset / 8 + (sizeOf(part.type) ?? 0);
  }
  padTo(size, natural);
  return slots;
}

function hasFlexibleArray(type: Type): boolean {
  const bare = underlying(type);
  return 'members' in bare
    ? bare.members.some((member) => hasFlexibleArray(member.type))
    : bare.kind === 'array' && bare.count === undefined;
}

/** `registersLeft` is what remains of `STRUCT_REGISTERS`. A result has all of them. */
export function passingOf(type: Type, registersLeft = STRUCT_REGISTERS): Passing {
  const bare = underlying(type);
  const size = sizeOf(type);
  if (size === undefined) return { kind: 'unknown' };
  if ('members' in bare) {
    if (bare.passedByReference) return { kind: 'reference' };
    if (hasFlexibleArray(bare)) return { kind: 'memory' };
    if (isEmptyRecord(bare)) return { kind: 'registers', slots: [] };
    const element = singleElement(bare);
    if (element) return passingOf(element);
    if (size <= 8) return { kind: 'registers', slots: chunks(0, size) };
    if (estimatedRegisters(bare) > registersLeft) return { kind: 'memory' };
  }
  const slots = flatten(type, 0);
  return slots ? { kind: 'registers', slots } : { kind: 'unknown' };
}

/** How many of `STRUCT_REGISTERS` an argument uses up. */
export function registersCharged(type: Type, passing: Passing): number {
  if (passing.kind !== 'registers') return 0;
  if (!('members' in underlying(type))) return estimatedRegisters(type);
  if (singleElement(type)) return 0;
  return (sizeOf(type) ?? 0) <= 8 ? passing.slots.length : estimatedRegisters(type);
}
