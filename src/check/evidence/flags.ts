/** On x86 and on older GPUs, a volatile or atomic access is a plain instruction, and only the source shows a flag. */

import type { SymbolizedFrame } from '../../source/stacks/model.js';
import { userFrame } from '../../source/stacks/symbolize.js';
import { codeLines } from '../../source/symbols/source-text.js';

const SAYS_SO = /\bvolatile\b|atomic|__sync_|(\.|->)\s*(load|store|exchange|wait)\s*\(|\b(READ|WRITE|ACCESS)_ONCE\b/i;
/** This is a loop whose body does nothing but pass time. */
const SPINS = /^\s*while\s*\(.*\)\s*\{?\s*(;|\}|[\w:]*(yield|sleep|pause)\w*\s*\()/;
const LOOPS = /\b(while|do)\b|\bfor\s*\(\s*;/;
const LOOP_LINES = 6;

interface Source {
  readonly lines: readonly string[];
  readonly index: number;
  /** These are the line's statement that holds the access, and the line from that statement's start. */
  readonly statement: string;
  readonly rest: string;
}

function linesAt(stack: readonly SymbolizedFrame[]): Source | undefined {
  const { position, column = 0 } = userFrame(stack) ?? {};
  const lines = position && codeLines(position.file);
  const line = position && lines?.[position.line - 1];
  if (!position || !lines || line === undefined) return undefined;
  const head = line.slice(0, Math.max(column - 1, 0));
  const rest = line.slice(head.search(/[^;{}]*$/));
  // The brace before the `while` that ends a loop is kept, since that loop has a body.
  const brace = /\}\s*while\b[^;{}]*$/.test(head) && /\)\s*;/.test(rest.split('{')[0]) ? '}' : '';
  return { lines, index: position.line - 1, statement: column ? rest.split(/[;{}]/)[0] : line, rest: brace + rest };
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

/** Tells whether the statement accesses something volatile or atomic. It is undefined if there is no source. */
export function isWrittenAsFlag(stack: readonly SymbolizedFrame[]): boolean | undefined {
  const source = linesAt(stack);
  if (!source) return undefined;
  const { statement } = source;
  if (SAYS_SO.test(statement)) return true;
  const before = source.lines.slice(0, source.index + 1).join('\n');
  const declaresAny = before.split('\n').filter((each) => /\bvolatile\b|atomic/.test(each));
  const names = new Set(statement.match(/[A-Za-z_]\w*/g));
  return [...names].some((name) => declaresAny.some((each) => each.includes(name)) && isDeclaredAsFlag(name, before));
}

/** Tells whether the statement is a loop that only waits for its condition. */
export function spins(stack: readonly SymbolizedFrame[]): boolean {
  const source = linesAt(stack);
  return (
    source !== undefined &&
    SPINS.test([source.rest, ...source.lines.slice(source.index + 1, source.index + 3)].join(' '))
  );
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
  return source !== undefined && /_system\b|SCOPE_SYSTEM|scope_system/.test(source.statement);
}
