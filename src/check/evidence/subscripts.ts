/**
 * Reads from the source which array an access names. clang places a load at the name before its last subscripts, and a
 * store at its operator. Expressions more complex than `name[i].member[j]` are not recognised.
 */
import type { Access } from '../contract.js';

export interface Subscripted {
  readonly name: string;
  /** The path has each member's name, and `[]` for each subscript. */
  readonly path: readonly string[];
}

interface Token {
  readonly text: string;
  readonly start: number;
}

/** An expression may extend this many lines before and after its own. */
const REACH = 6;
const TOKEN = /\w+|->|::|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^=!<>])=|\S/g;
export const NAME = /^[A-Za-z_]\w*$/;
export const UPDATE = /^(\+\+|--|(<<|>>|[-+*/%&|^])=)$/;
export const ATOMIC_CALL = /^(unsafeAtomic|atomic|atom_|__(hip_)?atomic_)\w+$/;
const DEPTH_CHANGE: Readonly<Record<string, number>> = { '(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1 };

export class Statement {
  private readonly tokens: readonly Token[];

  constructor(text: string) {
    this.tokens = Array.from(text.matchAll(TOKEN), (match) => ({ text: match[0], start: match.index }));
  }

  indexAt(start: number): number {
    return this.tokens.findIndex((token) => token.start === start);
  }

  text(index: number): string {
    return this.tokens[index]?.text ?? '';
  }

  /** Returns the source from one token up to another, with each run of blanks as one space. */
  between(start: number, end: number): string {
    const tokens = this.tokens.slice(Math.max(start, 0), Math.max(end, 0));
    const follows = (at: number): boolean =>
      at === 0 || tokens[at - 1].start + tokens[at - 1].text.length === tokens[at].start;
    return tokens.map(({ text }, at) => (follows(at) ? text : ` ${text}`)).join('');
  }

  /** Returns the index of the bracket that matches this one, or -1. */
  partner(index: number): number {
    const step = this.depthChange(index);
    for (let at = index, depth = 0; this.tokens[at]; at += step) {
      depth += this.depthChange(at);
      if (depth === 0) return at;
    }
    return -1;
  }

  /** Returns the index of the first name in the chain of members and subscripts that reaches `last`, or -1. */
  chainStart(last: number): number {
    let at = last;
    for (;;) {
      while (this.text(at) === ']') at = this.partner(at) - 1;
      if (!NAME.test(this.text(at))) return -1;
      if (this.text(at - 1) !== '.') return ['->', '::'].includes(this.text(at - 1)) ? -1 : at;
      at -= 2;
    }
  }

  /** Returns the chain that starts here, and the index after it. */
  chainFrom(first: number): (Subscripted & { readonly end: number }) | undefined {
    if (!NAME.test(this.text(first))) return undefined;
    const path: string[] = [];
    let end = first + 1;
    while (this.text(end) === '[' || this.text(end) === '.') {
      const isMember = this.text(end) === '.';
      path.push(isMember ? this.text(end + 1) : '[]');
      end = isMember ? end + 2 : this.partner(end) + 1;
      if (end === 0) return undefined;
    }
    return ['(', '->', '::'].includes(this.text(end)) ? undefined : { name: this.text(first), path, end };
  }

  /** The load of `a[i] > 0 ? b[i] : c[i]` is placed at `a` too. */
  mayStartConditional(first: number): boolean {
    for (let at = first; this.tokens[at]; at++) {
      if (this.text(at) === '?') return true;
      if (this.depthChange(at) < 0 || [';', ',', ':'].includes(this.text(at))) return false;
      if (this.depthChange(at) > 0) at = this.partner(at);
      if (at < 0) break;
    }
    return true;
  }

  /** In `*a[i] = 0` and `*(T *)a[i] = 0`, the store goes elsewhere. */
  mayBeDereferenced(first: number): boolean {
    const before = this.text(first - 1);
    if (before === ')') return !['if', 'for', 'while'].includes(this.text(this.partner(first - 1) - 1));
    return before === '*';
  }

  private depthChange(index: number): number {
    const text = this.text(index);
    return text.length === 1 ? (DEPTH_CHANGE[text] ?? 0) : 0;
  }
}

/** `lines` have their comments blanked out. Returns undefined unless a token starts at the position. */
export function statementAt(lines: readonly string[], line: number, column: number): [Statement, number] | undefined {
  if (line > lines.length) return undefined;
  const before = lines.slice(Math.max(line - 1 - REACH, 0), line - 1).join(' ');
  const statement = new Statement(`${before} ${lines.slice(line - 1, line + REACH).join(' ')}`);
  const index = statement.indexAt(before.length + column);
  return index < 0 ? undefined : [statement, index];
}

export function subscriptedAt(
  lines: readonly string[],
  line: number,
  column: number,
  operation: Access['operation'],
): Subscripted | undefined {
  const [statement, index = 0] = statementAt(lines, line, column) ?? [];
  if (!statement) return undefined;
  const token = statement.text(index);
  if (ATOMIC_CALL.test(token) && statement.text(index + 1) === '(' && operation === 'atomic') {
    const takesAddress = statement.text(index + 2) === '&';
    const chain = statement.chainFrom(index + (takesAddress ? 3 : 2));
    const next = chain && statement.text(chain.end);
    if (takesAddress) return next === ',' || next === ')' ? chain : undefined;
    const isSum = next === '+' && !statement.mayStartConditional(index + 2);
    return chain && isSum ? { name: chain.name, path: [...chain.path, '[]'] } : undefined;
  }
  if (NAME.test(token)) {
    const first = statement.chainStart(index);
    const chain = operation === 'read' && first >= 0 ? statement.chainFrom(first) : undefined;
    return chain && !statement.mayStartConditional(first) ? chain : undefined;
  }
  if (!UPDATE.test(token) && !(token === '=' && operation === 'write')) return undefined;
  const isPrefix = !token.endsWith('=') && NAME.test(statement.text(index + 1));
  const first = isPrefix ? index + 1 : statement.chainStart(index - 1);
  return first < 0 || statement.mayBeDereferenced(first) ? undefined : statement.chainFrom(first);
}

/** Returns the wanted argument of the call at a position, if that argument is a bare name. */
export function argumentAt(
  lines: readonly string[],
  line: number,
  column: number,
  callee: string,
  wanted: { readonly index: number; readonly count: number },
): string | undefined {
  const [statement, index = 0] = statementAt(lines, line, column) ?? [];
  if (statement?.text(index) !== callee || statement.text(index + 1) !== '(') return undefined;
  const written: string[] = [''];
  const end = statement.partner(index + 1);
  for (let at = index + 2; at < end; at++) {
    const text = statement.text(at);
    if (text === ',') written.push('');
    else written[written.length - 1] += ` ${text}`;
    if (['(', '[', '{'].includes(text)) at = Math.max(statement.partner(at), at);
  }
  const name = written[wanted.index]?.trim();
  return written.length === wanted.count && NAME.test(name) ? name : undefined;
}
