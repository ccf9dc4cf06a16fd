/** A struct that is written member by member keeps its padding unwritten. The kernels' types tell where that is. */

import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { CodeSymbols, ProgramSymbols } from '../../source/symbols/model.js';
import type { Holes } from '../contract.js';

const WORD_BITS = 32;

/** Tells whether a member lies in the word that begins `start` bits into the type. */
function holdsData(type: Type, start: number): boolean {
  const bare = underlying(type);
  const overlaps = (offset: number, bits: number): boolean => start < offset + bits && offset < start + WORD_BITS;
  if (!overlaps(0, 8 * (sizeOf(type) ?? Infinity))) return false;
  if (bare.kind === 'array') {
    const stride = 8 * (sizeOf(bare.element) ?? 0);
    const index = Math.max(Math.floor(start / stride), 0);
    const reached = [index, index + 1].filter((each) => each < (bare.count ?? Infinity));
    return stride === 0 || reached.some((each) => holdsData(bare.element, start - each * stride));
  }
  if (!('members' in bare) || bare.size === undefined) return true;
  return partsOf(bare).some(({ type: part, bitOffset, bitSize }) =>
    bitSize ? overlaps(bitOffset, bitSize) : holdsData(part, start - bitOffset),
  );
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
    const fits = ({ stride, words }: Holes, type: Type): boolean =>
      sizeOf(type) === 4 * stride && !words.some((word) => holdsData(type, WORD_BITS * word));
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
