/** How clang passes values to and from an AMDGPU function. */
import { sizeOf, type Type, underlying } from '../../dwarf/types.js';
import { chunks, isEmptyClass, type Slot, slotsOf, takesNoRoom } from './llvm-layout.js';
import { declaredMembersOf } from './record-traits.js';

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

/** clang's estimate, which decides between registers and memory. It counts an array as words, and skips bases. */
function estimatedRegisters(type: Type): number {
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
  const [only, ...others] = [
    ...bare.bases.filter((base) => !isEmptyClass(base.type)),
    ...declaredMembersOf(bare).filter((member) => !takesNoRoom(member)),
  ];
  const element = only && others.length === 0 ? singleElement(only.type) : undefined;
  return element && sizeOf(element) === bare.size ? element : undefined;
}

function hasFlexibleArray(type: Type): boolean {
  const bare = underlying(type);
  return 'members' in bare
    ? bare.members.some((member) => hasFlexibleArray(member.type))
    : bare.kind === 'array' && bare.count === undefined;
}

/** `registersLeft` is what remains of `STRUCT_REGISTERS`. */
export function passingOf(type: Type, registersLeft = STRUCT_REGISTERS): Passing {
  const bare = underlying(type);
  const size = sizeOf(type);
  if (size === undefined) return { kind: 'unknown' };
  if ('members' in bare) {
    if (bare.passedByReference) return { kind: 'reference' };
    if (hasFlexibleArray(bare)) return { kind: 'memory' };
    if (isEmptyClass(bare)) return { kind: 'registers', slots: [] };
    const element = singleElement(bare);
    if (element) return passingOf(element);
    if (size <= 8) return { kind: 'registers', slots: chunks(0, size) };
    if (estimatedRegisters(bare) > registersLeft) return { kind: 'memory' };
  }
  const slots = slotsOf(type);
  return slots ? { kind: 'registers', slots } : { kind: 'unknown' };
}

/** LLVM returns what needs more registers through memory, behind clang's back and always by a private pointer. */
const RESULT_REGISTERS = 32;

export function resultPassingOf(type: Type): Passing | { readonly kind: 'demoted' } {
  const passing = passingOf(type);
  return passing.kind === 'registers' && passing.slots.length > RESULT_REGISTERS ? { kind: 'demoted' } : passing;
}

/** How many of `STRUCT_REGISTERS` an argument uses up. */
export function registersCharged(type: Type, passing: Passing): number {
  if (passing.kind !== 'registers') return 0;
  if (!('members' in underlying(type))) return estimatedRegisters(type);
  if (singleElement(type)) return 0;
  return (sizeOf(type) ?? 0) <= 8 ? passing.slots.length : estimatedRegisters(type);
}
