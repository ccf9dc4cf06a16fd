/** A struct that is written member by member keeps its padding unwritten. The kernels' types tell where that is. */

import { fromLittleEndian } from '../../common/bytes.js';
import { lazy } from '../../common/collections.js';
import { partsOf, sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Wave } from '../../gpu/contract.js';
import { isEmptyRecord } from '../../source/frames/kernel-arguments.js';
import type { CodeSymbols, FunctionSymbol, ProgramSymbols } from '../../source/symbols/model.js';
import type { ArgumentArray, ArgumentTypes, FoldedHoles, Holes, UndefinedRead } from '../contract.js';
import { dataBitsOf, mayLeaveUnwritten } from './layouts.js';

/** The instrument is told of no larger struct, unless an argument leads to it. */
const LARGEST_PADDED_BYTES = 1 << 16;
/** HIP's own kernels for copies and fills have these names. */
const RUNTIME_KERNEL = /^__amd_rocclr_/;
/** Arguments are searched through this many pointers in a row, and through this many elements of a member array. */
const POINTER_DEPTH = 3;
const ELEMENTS_SEARCHED = 64;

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

function argumentArrays(symbols: ProgramSymbols, wave: Wave): ArgumentArray[] {
  const { entryAddress, kernargAddress } = wave.dispatch;
  const kernel = symbols.functionAt(entryAddress);
  const args = kernel?.code.image.kernelNamed(kernel.linkageName)?.args.filter(({ hidden }) => !hidden) ?? [];
  const declared = kernel?.type?.parameters ?? [];
  const types = declared.length === args.length ? declared : declared.filter((type) => !isEmptyRecord(type));
  if (types.length !== args.length) return [];
  return types
    .flatMap((type, index) => arraysFrom(wave, type, kernargAddress + args[index].offset, POINTER_DEPTH))
    .map(({ start, element }) => ({ start, dataBits: dataBitsOf(element) }));
}

/** Returns the types that the kernels' arguments point to, also through views and a lambda's captures. */
function elementTypes(kernels: readonly FunctionSymbol[]): Type[] {
  const pending = kernels.flatMap(({ type }) => type?.parameters ?? []);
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

/** It takes a while to find these in a large program. */
interface ProgramTypes {
  elements(): readonly Type[];
  /** These are all the structs, whether a kernel takes them, casts a pointer to them or has them as variables. */
  records(): readonly Type[];
  padded(): readonly Uint8Array[];
}

const programTypes = new WeakMap<CodeSymbols, ProgramTypes>();

function typesOf(code: CodeSymbols): ProgramTypes {
  const known = programTypes.get(code);
  if (known) return known;
  const elements = lazy(() =>
    elementTypes(code.image.codeObject.kernels.flatMap(({ name }) => code.functionsNamed(name))),
  );
  const records = lazy(() => [...elements(), ...(code.image.debugInfo()?.recordTypes() ?? [])]);
  const padded = lazy(() => {
    const small = records().filter((type) => (sizeOf(type) ?? Infinity) <= LARGEST_PADDED_BYTES);
    const layouts = small.map(dataBitsOf).filter((bits) => bits[0] !== 0 && bits.some((byte) => byte !== 0xff));
    return [...new Map(layouts.map((bits) => [bits.join(), bits])).values()];
  });
  programTypes.set(code, { elements, records, padded });
  return { elements, records, padded };
}

/** Line tables alone, such as Triton's, describe no types. */
function hasTypes(code: CodeSymbols): boolean {
  return code.image.debugInfo()?.hasTypes() ?? false;
}

/** Returns what the wave's kernel may store to, or undefined if the debug info does not say. */
export function argumentTypes(symbols: ProgramSymbols, wave: Wave): ArgumentTypes | undefined {
  const code = symbols.codeAt(wave.dispatch.entryAddress);
  return code && hasTypes(code) ? { arrays: argumentArrays(symbols, wave), padded: typesOf(code).padded() } : undefined;
}

function fits({ stride, words }: FoldedHoles, type: Type): boolean {
  // Two or four elements may be needed to fill whole words.
  const size = sizeOf(type) ?? 0;
  if (size * (size % 4 === 0 ? 1 : size % 2 === 0 ? 2 : 4) !== 4 * stride) return false;
  const dataBits = dataBitsOf(type);
  return words.every(([word, bits]) =>
    [0, 1, 2, 3].every((byte) => ((bits >>> (8 * byte)) & dataBits[(4 * word + byte) % dataBits.length]) === 0),
  );
}

/** Every element has a hole just where a member of 8 bytes would leave one. */
function followsAlignment({ stride, words, isRegular, isArray }: FoldedHoles): boolean {
  const isShort = stride % 2 === 0 && stride > 2 && 2 * words.length < stride;
  return isShort && isRegular && isArray && words.every(([word]) => word % 2 === 1);
}

/** Tells whether the undefined bits of a copy to the host are all likely to be padding. */
export function isPadding(symbols: ProgramSymbols, holes: Holes, origin: UndefinedRead | undefined): boolean {
  const own = symbols.codeObjects.filter(
    ({ image }) => !image.codeObject.kernels.some(({ name }) => RUNTIME_KERNEL.test(name)),
  );
  const typed = own.filter(hasTypes).map(typesOf);
  const hasTypeThat = (list: 'elements' | 'records', test: (type: Type) => boolean): boolean =>
    typed.some((types) => types[list]().some(test));
  if ('masks' in holes) {
    const isExplained = (mask: number): boolean =>
      (['elements', 'records'] as const).some((list) => hasTypeThat(list, (type) => mayLeaveUnwritten(type, mask)));
    return typed.length === 0 || typed.length < own.length || holes.masks.every(isExplained);
  }
  if (typed.length === 0) return !holes.isComputed && holes.folds.some(followsAlignment);
  // Padding may get a register's old result. That is only likely in the structs that the kernel itself works on.
  const kernel = holes.isComputed && origin ? symbols.functionAt(origin.actor.stack.at(-1) ?? 0) : undefined;
  const taken = kernel?.isKernel && kernel.type ? elementTypes([kernel]) : undefined;
  const mayCast = taken?.some((type) => (sizeOf(type) ?? 1) === 1) ?? true;
  const isTaken = (fold: FoldedHoles): boolean =>
    taken?.some((type) => fits(fold, type)) ?? hasTypeThat('elements', (type) => fits(fold, type));
  // Some struct of a large program would explain any one hole, so for the others the holes have to recur.
  const isKnown = (fold: FoldedHoles): boolean => fold.isRegular && hasTypeThat('records', (type) => fits(fold, type));
  return holes.folds.some(isTaken) || (mayCast && holes.folds.some(isKnown));
}
