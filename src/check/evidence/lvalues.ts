/** Reads from the source the chain of members and subscripts that an instruction's position lies in. */
import { ATOMIC_CALL, NAME, type Statement, UPDATE } from './subscripts.js';

export type LvalueStep =
  | { readonly kind: 'member'; readonly name: string }
  | { readonly kind: 'pointee' }
  /** `array` is the text before the bracket, and `index` has the tokens inside it. */
  | { readonly kind: 'subscript'; readonly array: string; readonly index: readonly string[] };

export interface Lvalue {
  /** This is undefined if the chain starts with a call, a cast or the like. */
  readonly root?: string;
  readonly steps: readonly LvalueStep[];
  /** The source takes the address, so what is added to that need not belong to the chain. */
  readonly isAddressTaken: boolean;
}

const POINTEE = { kind: 'pointee' } as const;
const KEYWORD = /^(if|else|for|while|do|switch|return)$/;

function endsOperand(text: string): boolean {
  return /^[\w\])>]/.test(text) && !KEYWORD.test(text) && !/^>[>=]?=$/.test(text);
}

/** A chain can start with `(*p)`, `(p + i)` or `(*(p + i))`. */
interface Pointee {
  readonly root: string;
  readonly step: LvalueStep;
  /** The `->` that follows belongs to the step. */
  readonly takesArrow: boolean;
}

function pointeeAt(statement: Statement, open: number): Pointee | undefined {
  if (statement.text(open) !== '(' || endsOperand(statement.text(open - 1))) return undefined;
  const close = statement.partner(open);
  const isStarred = statement.text(open + 1) === '*';
  if (isStarred && close === open + 3 && NAME.test(statement.text(open + 2)))
    return { root: statement.text(open + 2), step: POINTEE, takesArrow: false };
  const [start, end] = isStarred ? [open + 2, close - 1] : [open, close];
  const root = statement.text(start + 1);
  const isSum = statement.text(start) === '(' && statement.partner(start) === end && statement.text(start + 2) === '+';
  if (!isSum || !NAME.test(root) || (!isStarred && statement.text(close + 1) !== '->')) return undefined;
  const index = tokensBetween(statement, start + 3, end);
  return { root, step: { kind: 'subscript', array: root, index }, takesArrow: !isStarred };
}

/** Returns the first token of the chain that reaches `last`. That is a `)` if it closes a call, a cast or the like. */
function startOf(statement: Statement, last: number): number {
  for (let at = last; ; at -= 2) {
    while (statement.text(at) === ']') at = statement.partner(at) - 1;
    if (statement.text(at) === ')') return pointeeAt(statement, statement.partner(at)) ? statement.partner(at) : at;
    if (!NAME.test(statement.text(at))) return -1;
    if (!['.', '->', '::'].includes(statement.text(at - 1))) return at;
  }
}

function tokensBetween(statement: Statement, start: number, end: number): string[] {
  return Array.from({ length: end - start }, (_, offset) => statement.text(start + offset));
}

function lvalueFrom(statement: Statement, first: number): Lvalue | undefined {
  if (NAME.test(statement.text(first)) && statement.text(first + 1) === '(' && !KEYWORD.test(statement.text(first)))
    return lvalueFrom(statement, statement.partner(first + 1));
  const pointee = pointeeAt(statement, first);
  const isNamed = NAME.test(statement.text(first));
  if (!pointee && !isNamed && statement.text(first) !== ')') return undefined;
  let at = (pointee ? statement.partner(first) : first) + 1;
  while (isNamed && statement.text(at) === '::') at += 2;
  const root = isNamed ? statement.between(first, at) : pointee?.root;
  const opening = root === undefined ? statement.partner(first) : first;
  const written = root === undefined && NAME.test(statement.text(opening - 1)) ? opening - 1 : opening;
  const steps: LvalueStep[] = pointee ? [pointee.step] : [];
  for (;;) {
    const text = statement.text(at);
    if (text === '[') {
      const close = statement.partner(at);
      if (close < 0) return undefined;
      const index = tokensBetween(statement, at + 1, close);
      steps.push({ kind: 'subscript', array: statement.between(written, at), index });
      at = close + 1;
    } else if ((text === '.' || text === '->') && statement.text(at + 2) !== '(') {
      steps.push(...(text === '->' && !(pointee?.takesArrow && steps.length === 1) ? [POINTEE] : []), {
        kind: 'member',
        name: statement.text(at + 1),
      });
      at += 2;
    } else break;
  }
  const isFirstOfAtomic = statement.text(written - 1) === '(' && ATOMIC_CALL.test(statement.text(written - 2));
  if (isFirstOfAtomic && statement.text(at) === '+') {
    let end = at;
    while (statement.text(end) !== ',' && statement.text(++end) !== '')
      if (/^[([]$/.test(statement.text(end))) end = Math.max(statement.partner(end), end);
    const index = tokensBetween(statement, at + 1, end);
    steps.push({ kind: 'subscript', array: statement.between(written, at), index });
  }
  let before = written - 1;
  while (statement.text(before) === '(') before--;
  const hasAmpersand =
    statement.text(before) === '&' && !/^[\w\]]/.test(statement.text(before - 1).replace(KEYWORD, ''));
  // An address that is cast may be meant to lie past the array, as where data follows a header.
  const isCast = statement.text(before - 1) === ')' || statement.between(before - 2, before) === '>(';
  if (hasAmpersand && isCast && !isCondition(statement, before - 1)) return undefined;
  return { root, steps, isAddressTaken: hasAmpersand && ![',', ';'].includes(statement.text(at)) };
}

/** In `(a | b) & p->mask[i]`, the parentheses hold no type. */
function isCondition(statement: Statement, close: number): boolean {
  return statement.text(close) === ')' && statement.text(close - 1) !== '*' && statement.partner(close) < close - 2;
}

/** clang places the arithmetic and a load at one of the chain's names, and a store at its operator. */
export function lvalueAt(statement: Statement, at: number): Lvalue | undefined {
  const token = statement.text(at);
  if (pointeeAt(statement, at)) return lvalueFrom(statement, at);
  if (NAME.test(token)) return lvalueFrom(statement, startOf(statement, at));
  const isPrefix = (token === '++' || token === '--') && !endsOperand(statement.text(at - 1).replace(')', ''));
  if (isPrefix) return lvalueFrom(statement, at + 1);
  if (token === '=' || UPDATE.test(token)) return lvalueFrom(statement, startOf(statement, at - 1));
  const first = token === '+' ? startOf(statement, at - 1) : -1;
  return ATOMIC_CALL.test(statement.text(first - 2)) ? lvalueFrom(statement, first) : undefined;
}
