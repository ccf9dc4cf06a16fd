/** gdb cannot parse `view(2, 5)` or `span[2, 5]` as C++ does. It can call both operators by their names. */
import { attemptNow } from '../../common/user-error.js';
import { type Token, tokenize } from '../expressions/tokens.js';

const CLOSERS: Readonly<Record<string, string | undefined>> = { '(': ')', '[': ']' };

/** The index of the bracket that pairs with each bracket. */
function partners(tokens: readonly Token[]): Map<number, number> {
  const pairs = new Map<number, number>();
  const open: number[] = [];
  for (const [index, { kind, text }] of tokens.entries()) {
    if (kind === 'operator' && CLOSERS[text]) open.push(index);
    const start = kind === 'operator' && ')]'.includes(text) ? open.pop() : undefined;
    if (start !== undefined) pairs.set(start, index).set(index, start);
  }
  return pairs;
}

/** Where the postfix expression that ends before this token starts. Undefined if none ends there. */
function operandStart(tokens: readonly Token[], pairs: Map<number, number>, end: number): number | undefined {
  const last = tokens[end - 1];
  if (!last || last.text === 'sizeof') return undefined;
  const opener = pairs.get(end - 1);
  if (opener !== undefined && opener < end - 1) return operandStart(tokens, pairs, opener) ?? opener;
  if (last.kind === 'dollar') return /^\$_/.test(last.text) ? undefined : end - 1;
  if (last.kind !== 'name' && last.kind !== 'quoted') return undefined;
  const isMember = ['.', '->', '::'].includes(tokens[end - 2]?.text);
  return isMember ? (operandStart(tokens, pairs, end - 2) ?? end - 2) : end - 1;
}

/** The expression, with each such operator of an mdspan called by its name. */
export async function withOperatorsNamed(
  expression: string,
  isMdspan: (operand: string) => Promise<boolean>,
  from = 0,
): Promise<string> {
  const tokens = attemptNow(() => tokenize(expression)) ?? [];
  const pairs = partners(tokens);
  for (const [index, { text, start }] of tokens.entries()) {
    const close = pairs.get(index) ?? 0;
    const hasComma = (): boolean => tokens.slice(index, close).some((token) => token.text === ',');
    if (start < from || close < index || !(text === '(' || (text === '[' && hasComma()))) continue;
    const first = tokens[index - 1]?.text === 'operator' ? undefined : operandStart(tokens, pairs, index);
    if (first === undefined || !(await isMdspan(expression.slice(tokens[first].start, start)))) continue;
    const head = `${expression.slice(0, start)}.operator${text}${CLOSERS[text]}(`;
    const rest = `${expression.slice(start + 1, tokens[close].start)})${expression.slice(tokens[close].end)}`;
    return withOperatorsNamed(head + rest, isMdspan, head.length);
  }
  return expression;
}
