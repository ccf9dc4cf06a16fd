/** Which variables are in shared memory. The debug info tells of some, and only the source tells of the rest. */
import { At, LANGUAGE_OPENCL, Tag } from '../../../dwarf/constants.js';
import type { Die } from '../../../dwarf/die.js';
import { parseExpression } from '../../../dwarf/operations.js';
import { type Type, underlying } from '../../../dwarf/types.js';
import { declarationPosition } from '../../symbols/image.js';
import type { SourcePosition } from '../../symbols/model.js';
import { codeLines } from '../../symbols/source-text.js';
import { namesLocalSymbol } from '../upstream-expressions.js';

/** From this release on, clang gives a shared variable no location at all. */
const FIRST_WITHOUT_LOCATIONS = 22;

/** The statement that declares `name` on a line, up to that name. */
function declarationText({ file, line }: SourcePosition, name: string): string {
  const lines = codeLines(file) ?? [];
  const column = (lines[line - 1] ?? '').search(new RegExp(String.raw`\b${name}\b`));
  if (column < 0) return '';
  const before = [...lines.slice(Math.max(line - 4, 0), line - 1), lines[line - 1].slice(0, column)].join(' ');
  return before.slice(before.search(/[^;{}]*$/));
}

/** What the optimiser may have made of a variable: it splits one whose parts are only reached by constant indexes. */
export type Form = 'whole' | 'split' | 'gone';

/** The forms that a variable may have, if it is in shared memory at an address that the debug info does not give. */
export function sharedForms(die: Die, type: Type): readonly Form[] | undefined {
  if (die.tag !== Tag.variable || die.has(At.constValue)) return undefined;
  const holder = die.holderOf(At.location);
  if (holder) {
    const expression = holder.expressionAt(At.location);
    const operations = expression ? parseExpression(expression, holder.unit) : [];
    if (!namesLocalSymbol(operations) || operations.some(({ name, operands }) => name === 'addr' && operands[0] !== 0n))
      return undefined;
    return operations.some(({ name }) => name === 'piece') ? ['split'] : ['whole', 'gone'];
  }
  const position = declarationPosition(die);
  const text = position && die.name ? declarationText(position, die.name.replace(/\W.*/, '')) : '';
  const isOpenClLocal = isOpenCl(die) && /\b(__)?local\b/.test(text) && underlying(type).kind !== 'pointer';
  if (!/\b__shared__\b/.test(text) && !isOpenClLocal) return undefined;
  const { clangVersion = 0, isAmd } = die.unit.compiler();
  return clangVersion >= FIRST_WITHOUT_LOCATIONS || isAmd ? ['whole', 'split', 'gone'] : ['split', 'gone'];
}

export function isOpenCl({ unit }: Die): boolean {
  return unit.root().number(At.language) === LANGUAGE_OPENCL;
}

/** An `extern __shared__` array, of which the debug info has no trace. */
export interface DynamicArray {
  readonly name: string;
  readonly elementType: string;
  /** The dimensions after the first. */
  readonly innerCounts: readonly number[];
  readonly declaredAt: SourcePosition;
}

const ATTRIBUTES =
  /\b(?:__attribute__\s*\(\(.*?\)\)+|(?:__align__|alignas)\s*\((?:[^()]|\([^()]*\))*\)|const\b|volatile\b|std::)/g;
const EXTERN_SHARED =
  /\b(?:extern\b[^;{}]*?\b__shared__|__shared__\s+extern)\b([^;[]*?)(\w+)\s*\[\s*\]((?:\s*\[\s*\d+\s*\])*)/g;
const DYNAMIC_SHARED_MACRO = /\bHIP_DYNAMIC_SHARED\s*\(([^;]*?),\s*(\w+)\s*\)()/g;

/** Those that are visible at a position: in the blocks around it, or at file scope. The nearest comes first. */
export function dynamicArraysAt({ file, line }: SourcePosition): DynamicArray[] {
  const text = (codeLines(file) ?? []).slice(0, line).join('\n');
  const matches = [...text.matchAll(EXTERN_SHARED), ...text.matchAll(DYNAMIC_SHARED_MACRO)];
  // The line itself may close the block, and its variables are still visible then.
  const end = text.lastIndexOf('\n');
  return matches
    .filter(({ index }) => staysOpen(text.slice(index, Math.max(end, index))))
    .sort((a, b) => b.index - a.index)
    .map(({ 1: type, 2: name, 3: dimensions, index }) => ({
      name,
      elementType: type.replace(ATTRIBUTES, '').trim().replace(/\s+/g, ' '),
      innerCounts: (dimensions.match(/\d+/g) ?? []).map(Number),
      declaredAt: { file, line: text.slice(0, index).split('\n').length },
    }));
}

function staysOpen(text: string): boolean {
  let depth = 0;
  return (text.match(/[{}]/g) ?? []).every((brace) => {
    depth += brace === '{' ? 1 : -1;
    return depth >= 0;
  });
}
