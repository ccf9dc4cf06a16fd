/** On x86 and on older GPUs, a volatile or atomic access is a plain instruction, and only the source shows a flag. */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import { codeLines } from '../../source/symbols/source-text.js';

const SAYS_SO = /\bvolatile\b|atomic|__sync_|(\.|->)\s*(load|store|exchange|wait)\s*\(|\b(READ|WRITE|ACCESS)_ONCE\b/i;
/** This is a loop whose body does nothing but pass time. */
const SPINS = /^\s*while\s*\(.*\)\s*\{?\s*(;|\}|[\w:]*(yield|sleep|pause)\w*\s*\()/;
const LOOPS = /\b(while|do)\b|\bfor\s*\(\s*;/;
const LOOP_LINES = 6;

function linesAt(stack: readonly SymbolizedFrame[]): { lines: readonly string[]; index: number } | undefined {
  const position = userFrame(stack)?.position;
  const lines = position && codeLines(position.file);
  return lines && position.line > 0 && position.line <= lines.length ? { lines, index: position.line - 1 } : undefined;
}

/** A name's last declaration before its use counts. */
function isDeclaredAsFlag(name: string, before: string): boolean {
  const declarations = new RegExp(
    String.raw`([\w:<>\s]*[\w>])[\s*&]+(?:(?:const|__restrict__)\s+)?${name}\s*[=;,)[{]`,
    'g',
  );
  const types = Array.from(before.matchAll(declarations), ([, type]) => type);
  return /\bvolatile\b|atomic/.test(types.findLast((type) => !/\b(return|else|sizeof)$/.test(type)) ?? '');
}

/** Tells whether the line accesses something volatile or atomic. It is undefined if there is no source. */
export function isWrittenAsFlag(stack: readonly SymbolizedFrame[]): boolean | undefined {
  const source = linesAt(stack);
  if (!source) return undefined;
  const line = source.lines[source.index];
  if (SAYS_SO.test(line)) return true;
  const before = source.lines.slice(0, source.index + 1).join('\n');
  const declaresAny = before.split('\n').filter((each) => /\bvolatile\b|atomic/.test(each));
  const names = new Set(line.match(/[A-Za-z_]\w*/g));
  return [...names].some((name) => declaresAny.some((each) => each.includes(name)) && isDeclaredAsFlag(name, before));
}

/** Tells whether the line is a loop that only waits for its condition. */
export function spins(stack: readonly SymbolizedFrame[]): boolean {
  const source = linesAt(stack);
  return source !== undefined && SPINS.test(source.lines.slice(source.index, source.index + 3).join(' '));
}

/** Tells whether a loop with no count begins on the line or just before it. */
export function mayBePolled(stack: readonly SymbolizedFrame[]): boolean {
  const source = linesAt(stack);
  return (
    source?.lines.slice(Math.max(source.index - LOOP_LINES, 0), source.index + 1).some((line) => LOOPS.test(line)) ??
    false
  );
}

export function namesSystemScope(stack: readonly SymbolizedFrame[]): boolean {
  const source = linesAt(stack);
  return source !== undefined && /_system\b|SCOPE_SYSTEM|scope_system/.test(source.lines[source.index]);
}
