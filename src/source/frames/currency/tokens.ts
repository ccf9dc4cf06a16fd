/** Splits a source file into the tokens of C++, as they stand before preprocessing. */
import { lastAtOrBefore } from '../../../common/collections.js';
import type { SourceFile } from '../../symbols/model.js';
import { codeLines } from '../../symbols/source-text.js';

export interface Token {
  readonly text: string;
  readonly line: number;
  readonly column: number;
  /** The index of the bracket that holds it, or -1. */
  readonly opener: number;
  /** For a bracket, the index of the one that matches it. Otherwise its own. */
  partner: number;
}

export interface Tokens {
  readonly all: readonly Token[];
  /** The text of each macro that the file defines, with all its definitions joined. */
  readonly macros: ReadonlyMap<string, string>;
}

const TOKEN = /\d[\w.']*|[\p{L}_$][\p{L}\w$]*|::|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>!=])=|\S/gu;
const OPENERS: Record<string, string> = { ')': '(', ']': '[', '}': '{' };

function tokenize(lines: readonly string[]): Tokens {
  const all: Token[] = [];
  const macros = new Map<string, string>();
  let [opener, inDirective, macro] = [-1, false, ''];
  for (const [index, code] of lines.entries()) {
    const [, directive, name] = inDirective ? [] : (/^\s*#\s*(\w*)\s*(\w*)/.exec(code) ?? []);
    if (!inDirective) macro = directive === 'define' ? name : '';
    if (macro) macros.set(macro, (macros.get(macro) ?? '') + code);
    if (inDirective || directive !== undefined) {
      inDirective = code.trimEnd().endsWith('\\');
      continue;
    }
    for (const { 0: text, index: offset } of code.matchAll(TOKEN)) {
      const token = { text, line: index + 1, column: offset + 1, opener, partner: all.length };
      if (opener >= 0 && all[opener].text === OPENERS[text]) {
        [token.partner, all[opener].partner] = [opener, all.length];
        opener = all[opener].opener;
      } else if ('([{'.includes(text)) opener = all.length;
      all.push(token);
    }
  }
  return { all, macros };
}

const tokenized = new WeakMap<readonly string[], Tokens>();

/** Undefined if the text that was built cannot be read. */
export function tokensOf(file: SourceFile): Tokens | undefined {
  const lines = codeLines(file);
  if (lines && !tokenized.has(lines)) tokenized.set(lines, tokenize(lines));
  return lines && tokenized.get(lines);
}

const LINE_WIDTH = 2 ** 20;

/** The index of the token at a position. Column 0 stands for the first of the line. */
export function tokenAt({ all }: Tokens, line: number, column: number): number {
  const index = lastAtOrBefore(all, line * LINE_WIDTH + column, (token) => token.line * LINE_WIDTH + token.column);
  return all[index]?.line === line ? index : index + 1;
}

export function isName(token: Token | undefined): boolean {
  return /^[\p{L}_$]/u.test(token?.text ?? '');
}
