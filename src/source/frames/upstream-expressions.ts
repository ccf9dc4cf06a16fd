/** The habits of upstream clang's location expressions, which mean something else than DWARF says. */
import { isExtension, type Operation } from '../../dwarf/operations.js';
import { sizeOf, type Type, underlying } from '../../dwarf/types.js';
import type { Dialect } from './wave-machine.js';

/** The tags of shared memory: before clang 22, and since. */
const LOCAL_TAGS = [2n, 3n];
const DWARF_LOCAL = 3n;

/** AMD's clang 20 describes one lane as upstream does, but ends a list of pieces with an extension. */
export function dialectOf(operations: readonly Operation[]): Dialect {
  const described = operations.filter(({ name }) => name !== 'piece_end');
  return described.some((each) => isExtension(each) || each.name.startsWith('call')) ? 'wave' : 'lane';
}

/** `lit N, swap, xderef` names an address space, and dereferences nothing. */
function isTagAt(operations: readonly Operation[], index: number): boolean {
  return ['const', 'swap', 'xderef'].every((name, step) => operations[index + step]?.name === name);
}

/** Whether an expression puts a symbol in shared memory. */
export function namesLocalSymbol(operations: readonly Operation[]): boolean {
  const isLocal = ({ name, operands }: Operation, index: number): boolean =>
    (isTagAt(operations, index) && LOCAL_TAGS.includes(operands[0])) ||
    (name === 'const' && operands[0] === DWARF_LOCAL && operations[index + 1]?.name === 'form_aspace_address');
  return operations.some(({ name }) => name === 'addr') && operations.some(isLocal);
}

/** Drops the tags. To put one after a register that holds the value itself, clang has to write it as `breg N+0`. */
export function withoutTags(operations: readonly Operation[], type: Type): Operation[] {
  const bare = underlying(type);
  const fitsRegister = (sizeOf(type) ?? 0) <= 4 && !('members' in bare && bare.passedByReference);
  const kept: Operation[] = [];
  for (let index = 0; index < operations.length; index++) {
    if (!isTagAt(operations, index)) {
      kept.push(operations[index]);
      continue;
    }
    index += 2;
    const [before, after] = [kept.at(-1), operations[index + 1]];
    const isValue = after ? after.name.endsWith('piece') : fitsRegister;
    if (before?.name === 'breg' && before.operands[1] === 0n && isValue)
      kept[kept.length - 1] = { ...before, name: 'reg' };
  }
  return kept;
}

const WIDTH_MATTERS = new Set<Operation['name']>(['div', 'mod', 'shr', 'shra']);
const COMPARISONS = new Set<Operation['name']>(['eq', 'ne', 'lt', 'le', 'gt', 'ge']);

/**
 * For a variable whose computation was dropped, clang writes the operators of its own code without their width. That is
 * 32 bits if they lead straight to an `int`. Undefined if the width does not matter.
 */
export function arithmeticWidth(operations: readonly Operation[], type: Type): 32 | 'unknown' | undefined {
  const names = operations.map(({ name }) => name);
  if (names.some((name) => COMPARISONS.has(name))) return 'unknown';
  if (!names.some((name) => WIDTH_MATTERS.has(name))) return undefined;
  const changesWidth = names.some((name) => name === 'convert' || name === 'dup' || name.endsWith('piece'));
  return sizeOf(type) === 4 && !changesWidth ? 32 : 'unknown';
}
