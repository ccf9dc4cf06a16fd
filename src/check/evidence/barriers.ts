/**
 * In machine code, `if (c) { barrier }` at a kernel's end is the same as `if (!c) return; barrier`. Only the source
 * tells the two apart.
 */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { isInToolchain, sourceLineOf } from '../../source/stacks/symbolize.js';
import { codeLines } from '../../source/symbols/source-text.js';

const BARRIER_CALL = /(sync|barrier)\w*\s*\(/i;
const CONTROL = /\b(if|else|for|while|do|switch)\b/;

interface Enclosure {
  /** These are the heads of the branches and loops of its function that the position lies in. */
  readonly controls: readonly string[];
  /** A `return` comes before the position, or in a loop around it. */
  readonly mayReturn: boolean;
}

/** Returns the end of `text` since the last statement or brace, without what is in parentheses. */
function headOf(text: string): string {
  let head = text;
  for (let last = ''; last !== head; ) [last, head] = [head, head.replace(/\([^()]*\)/g, ' ')];
  return /[^;{}]*$/.exec(head)?.[0] ?? '';
}

function enclosureOf({ position, column, declaredLine }: SymbolizedFrame): Enclosure | undefined {
  const lines = position && codeLines(position.file);
  if (!lines || !column || !declaredLine || declaredLine > position.line) return undefined;
  const own = lines[position.line - 1] ?? '';
  const before = [...lines.slice(declaredLine - 1, position.line - 1), own.slice(0, column - 1)].join('\n');
  const open: number[] = [];
  for (const { 0: brace, index } of before.matchAll(/[{}]/g)) brace === '{' ? open.push(index) : open.pop();
  const heads = [...open.slice(1), before.length].map((end) => headOf(before.slice(0, end)));

  const after = [own.slice(column - 1), ...lines.slice(position.line)].join('\n');
  const loop = heads.findIndex((head) => /\b(for|while|do)\b/.test(head));
  let depth = loop < 0 ? 0 : open.length - 1 - loop;
  let loopEnd = 0;
  for (const { 0: brace, index } of after.matchAll(/[{}]/g)) {
    if (depth <= 0) break;
    depth += brace === '{' ? 1 : -1;
    loopEnd = index;
  }
  return {
    controls: heads.filter((head) => CONTROL.test(head)),
    // A macro that stands as a statement may hide a `return`.
    mayReturn: /\breturn\b|[;{}]\s*[A-Z][A-Z\d_]+\b\s*[(;]/.test(before + after.slice(0, loopEnd)),
  };
}

/** Returns the heads of the branches and loops around a barrier and around the calls that lead to it. */
export function controlAround(stack: readonly SymbolizedFrame[]): string[] {
  return stack.flatMap((frame) => (isInToolchain(frame) ? [] : (enclosureOf(frame)?.controls ?? [])));
}

/**
 * Tells whether the source shows that the threads which miss this barrier have branched around it, and not returned.
 */
export function isBranchedAround(stack: readonly SymbolizedFrame[]): boolean {
  const own = stack.filter((frame) => !isInToolchain(frame));
  // A runtime's barriers, such as OpenMP's, follow rules of their own.
  if (own.length === 0 || !BARRIER_CALL.test(sourceLineOf(own[0]) ?? '')) return false;
  const enclosures = own.map(enclosureOf);
  return enclosures.every((each) => each && !each.mayReturn) && enclosures.some((each) => each?.controls.length);
}
