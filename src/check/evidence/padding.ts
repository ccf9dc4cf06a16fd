/** A struct that is written member by member keeps its padding unwritten. The kernels' types tell where that is. */

import { fromLittleEndian } from '../../common/bytes.js';
import { cached } from '../../common/collections.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { isEmptyRecord } from '../../source/frames/kernel-arguments.js';
import type { CodeSymbols, ProgramSymbols } from '../../source/symbols/model.js';
import type { ArgumentArray, Holes } from '../contract.js';

/** A larger element counts as having no padding. */
const LARGEST_ELEMENT_BYTES = 1 << 20;
/** Arguments are searched through this many pointers in a row, and through this many elements of a member array. */
const POINTER_DEPTH = 3;
const ELEMENTS_SEARCHED = 64;

function setBits(bytes: Uint8Array, start: number, count: number): void {
  for (let bit = start; bit < Math.min(start + count, 8 * bytes.length); bit++) bytes[bit >> 3] |= 1 << (bit & 7);
}

/** Sets the bits of all the members of a type that begins `start` bits into `bytes`. */
function markData(bytes: Uint8Array, type: Type, start: number): void {
  const bare = underlying(type);
  const stride = bare.kind === 'array' ? 8 * (sizeOf(bare.element) ?? 0) : 0;
  if (bare.kind === 'array' && bare.count !== undefined && stride > 0) {
    for (let index = 0; index < bare.count; index++) markData(bytes, bare.element, start + index * stride);
  } else if ('members' in bare && bare.size !== undefined) {
    for (const { type: part, bitOffset, bitSize } of partsOf(bare)) {
      if (bitSize) setBits(bytes, start + bitOffset, bitSize);
      else markData(bytes, part, start + bitOffset);
    }
  } else setBits(bytes, start, 8 * (sizeOf(type) ?? Infinity));
}

function dataBitsOf(type: Type): Uint8Array {
  const size = sizeOf(type);
  if (!size || size > LARGEST_ELEMENT_BYTES) return Uint8Array.of(0xff);
  const bytes = new Uint8Array(size);
  markData(bytes, type, 0);
  return bytes;
}

/** Finds the arrays that the pointers in the object at a global address lead to. */
function arraysFrom(wave: Wave, type: Type, address: number, depth: number): { start: number; element: Type }[] {
  const bare = underlying(type);
  if ('members' in bare)
    return partsOf(bare).flatMap((part) => arraysFrom(wave, part.type, address + (part.bitOffset >> 3), depth));
  if (bare.kind === 'array') {
    const stride = sizeOf(bare.element) ?? 0;
    const indices = [...Array(Math.min(bare.count ?? 0, ELEMENTS_SEARCHED)).keys()];
    return indices.flatMap((index) => arraysFrom(wave, bare.element, address + index * stride, depth));
  }
  if (!('target' in bare)) return [];
  const bytes = wave.read('global', address, bare.size, 0);
  const start = bytes ? Number(fromLittleEndian(bytes)) : 0;
  if (start === 0) return [];
  return [{ start, element: bare.target }, ...(depth > 1 ? arraysFrom(wave, bare.target, start, depth - 1) : [])];
}

/** Returns the arrays that the arguments of the wave's kernel lead to. Without debug info there are none. */
export function argumentArrays(symbols: ProgramSymbols, wave: Wave): ArgumentArray[] {
  const { entryAddress, kernargAddress } = wave.dispatch;
  const kernel = symbols.functionAt(entryAddress);
  const args = kernel?.code.image.kernelNamed(kernel.linkageName)?.args.filter(({ hidden }) => !hidden) ?? [];
  const declared = kernel?.type?.parameters ?? [];
  const types = declared.length === args.length ? declared : declared.filter((type) => !isEmptyRecord(type));
  if (types.length !== args.length) return [];
  const dataBits = new Map<Type, Uint8Array>();
  return types
    .flatMap((type, index) => arraysFrom(wave, type, kernargAddress + args[index].offset, POINTER_DEPTH))
    .map(({ start, element }) => ({ start, dataBits: cached(dataBits, element, () => dataBitsOf(element)) }));
}

/** Returns the types that the kernels' arguments point to, also through views and a lambda's captures. */
function elementTypes(code: CodeSymbols): Type[] {
  const pending = code.image.codeObject.kernels.flatMap(({ name }) =>
    code.functionsNamed(name).flatMap(({ type }) => type?.parameters ?? []),
  );
  const reached = new Set(pending.map(underlying));
  const elements = new Set<Type>();
  for (const type of reached) {
    if (type.kind === 'array') reached.add(underlying(type.element));
    else if ('members' in type) for (const part of partsOf(type)) reached.add(underlying(part.type));
    else if ('target' in type) {
      reached.add(underlying(type.target));
      elements.add(underlying(type.target));
    }
  }
  return [...elements];
}

export class Padding {
  private readonly types = new WeakMap<CodeSymbols, Type[]>();

  constructor(private readonly symbols: ProgramSymbols) {}

  /** Tells whether the kernels work on a type of one of these sizes that has nothing but padding in those words. */
  explains(candidates: readonly Holes[]): boolean {
    const fits = ({ stride, words }: Holes, type: Type): boolean => {
      const dataWords = sizeOf(type) === 4 * stride && new Int32Array(dataBitsOf(type).buffer);
      return dataWords && words.every((word) => dataWords[word] === 0);
    };
    return candidates.some((holes) =>
      this.symbols.codeObjects.some((code) => this.typesOf(code).some((type) => fits(holes, type))),
    );
  }

  private typesOf(code: CodeSymbols): Type[] {
    const types = this.types.get(code) ?? (code.hasDebugInfo ? elementTypes(code) : []);
    this.types.set(code, types);
    return types;
  }
}
