/** Python's expressions, with GDB's `$NAME`, `*POINTER` and `&ELEMENT`, and with assignment. */

import type { Constant } from '../../../source/tensors/model.js';
import { constant, NONE } from '../../../source/tensors/objects.js';
import type { BinaryOperator, Comparison, UnaryOperator } from '../../../source/tensors/operators.js';
import { expressionErrors } from '../errors.js';
import { LONGEST_EXPRESSION, unescaped } from '../tokens.js';
import { pythonErrors } from './errors.js';
import type { PythonNode } from './syntax.js';

const DEEPEST_NESTING = 100;
const LONGEST_NUMBER = 1000;

const TOKEN = new RegExp(
  [
    String.raw`(?<number>0[xX]\w*|\.?\d(?:[eE][-+]|\w|\.(?![a-df-zA-DF-Z_]))*)`,
    String.raw`(?<name>[\p{L}_][\p{L}\p{N}_]*)`,
    String.raw`(?<dollar>\$\$?\w*)`,
    String.raw`(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`,
    String.raw`(?<operator>\.\.\.|&&|\|\||->|(?:\*\*|//|<<|>>|[-+*/%&|^<>=!])=?|\S)`,
  ].join('|'),
  'gsu',
);

interface Token {
  readonly kind: 'number' | 'name' | 'dollar' | 'string' | 'operator' | 'end';
  readonly text: string;
  readonly start: number;
}

/** Loosest first. */
const LEVELS = ['|', '^', '&', '<< >>', '+ -', '* / // % @'];
const PRECEDENCE = new Map(LEVELS.flatMap((level, rank) => level.split(' ').map((operator) => [operator, rank])));
const COMPARISONS = ['==', '!=', '<', '<=', '>', '>=', 'in'];
const KEYWORDS = ['and', 'or', 'not', 'if', 'else', 'in', 'is', 'for', 'lambda'];
const CONSTANTS = new Map(Object.entries({ True: constant(true), False: constant(false), None: NONE }));
const ABSENT: PythonNode = { kind: 'literal', object: NONE, operands: [] };

function numberOf(text: string): Constant {
  if (text.length > LONGEST_NUMBER) throw expressionErrors.numberTooLarge();
  const digits = text.replace(/(?<=[\da-fxo])_(?=[\da-f])/gi, '');
  if (/^(0+|[1-9]\d*|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.test(digits)) return constant(BigInt(digits));
  if (/^\d+$/.test(digits) || Number.isNaN(Number(digits))) throw expressionErrors.invalidNumber(text);
  return constant(Number(digits));
}

export class PythonParser {
  private readonly tokens: Token[];
  private readonly heights = new Map<PythonNode, number>();
  private at = 0;
  private depth = 0;

  constructor(private readonly source: string) {
    if (source.length > LONGEST_EXPRESSION) throw expressionErrors.tooLong(LONGEST_EXPRESSION);
    this.tokens = [...source.matchAll(TOKEN)].map(({ 0: text, index, groups = {} }) => ({
      kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) as Token['kind'],
      text,
      start: index,
    }));
    this.tokens.push({ kind: 'end', text: '', start: source.length });
  }

  expression(): PythonNode {
    return this.ended(this.assignment(''));
  }

  /** Expressions that commas separate, as `printf` takes them. */
  expressions(): PythonNode[] {
    return this.ended(this.list('', () => this.conditional()).items);
  }

  private get token(): Token {
    return this.tokens[this.at];
  }

  private accept(text: string): boolean {
    const sees = this.token.text === text;
    if (sees) this.at++;
    return sees;
  }

  private expect(text: string): void {
    if (!this.accept(text)) throw this.syntaxError();
  }

  private syntaxError(): Error {
    const { text, start } = this.token;
    if (text === 'for' || text === 'lambda') return pythonErrors.unsupported(text);
    if (text === '"' || text === "'") return expressionErrors.unterminatedString();
    return pythonErrors.syntax(text, this.source.slice(start));
  }

  private ended<T>(result: T): T {
    if (this.token.kind !== 'end') throw this.syntaxError();
    return result;
  }

  /** A long chain such as `a + b + ...` makes a deep tree although the parser does not recurse. */
  private node(node: PythonNode): PythonNode {
    const height = node.operands.reduce((most, operand) => Math.max(most, this.heights.get(operand) ?? 0), 0) + 1;
    if (height > DEEPEST_NESTING) throw expressionErrors.tooDeep(DEEPEST_NESTING);
    this.heights.set(node, height);
    return node;
  }

  private nested(parse: () => PythonNode): PythonNode {
    if (++this.depth > 2 * DEEPEST_NESTING) throw expressionErrors.tooDeep(DEEPEST_NESTING);
    const node = parse();
    this.depth--;
    return node;
  }

  /** The items up to `closer`, which stays. */
  private list<T>(closer: string, item: () => T): { items: T[]; hasComma: boolean } {
    const items: T[] = [];
    let hasComma = false;
    while (this.token.text !== closer) {
      items.push(item());
      if (!this.accept(',')) break;
      hasComma = true;
    }
    return { items, hasComma };
  }

  private assignment(closer: string): PythonNode {
    const { items, hasComma } = this.list(closer, () => this.conditional());
    if (items.length === 0 && !closer) throw this.syntaxError();
    const left = items.length === 1 && !hasComma ? items[0] : this.node({ kind: 'tuple', operands: items });
    const found = /^(\*\*|\/\/|<<|>>|[-+*/%&|^])?=$/.exec(this.token.text);
    if (!found) return left;
    this.at++;
    if (this.token.text === closer) throw this.syntaxError();
    const operands = [left, this.nested(() => this.assignment(closer))];
    return this.node({ kind: 'assignment', operator: found[1] as BinaryOperator | undefined, operands });
  }

  private conditional(): PythonNode {
    return this.nested(() => {
      const chosen = this.logical('or');
      if (!this.accept('if')) return chosen;
      const test = this.logical('or');
      this.expect('else');
      return this.node({ kind: 'conditional', operands: [test, chosen, this.conditional()] });
    });
  }

  private logical(operator: 'or' | 'and'): PythonNode {
    const operands: PythonNode[] = [];
    do operands.push(operator === 'or' ? this.logical('and') : this.negation());
    while (this.accept(operator));
    return operands.length === 1 ? operands[0] : this.node({ kind: 'logical', operator, operands });
  }

  private negation(): PythonNode {
    if (!this.accept('not')) return this.comparison();
    return this.node({ kind: 'unary', operator: 'not', operands: [this.nested(() => this.negation())] });
  }

  private comparison(): PythonNode {
    const operands = [this.binary(0)];
    const operators: Comparison[] = [];
    for (let operator = this.comparisonOperator(); operator; operator = this.comparisonOperator()) {
      operators.push(operator);
      operands.push(this.binary(0));
    }
    return operators.length === 0 ? operands[0] : this.node({ kind: 'comparison', operators, operands });
  }

  private comparisonOperator(): Comparison | undefined {
    if (this.accept('is')) return this.accept('not') ? 'is not' : 'is';
    if (!this.accept('not')) return COMPARISONS.find((operator) => this.accept(operator)) as Comparison | undefined;
    this.expect('in');
    return 'not in';
  }

  private binary(loosest: number): PythonNode {
    let left = this.unary();
    for (let rank = PRECEDENCE.get(this.token.text); rank !== undefined && rank >= loosest; ) {
      const operator = this.tokens[this.at++].text as BinaryOperator;
      left = this.node({ kind: 'binary', operator, operands: [left, this.binary(rank + 1)] });
      rank = PRECEDENCE.get(this.token.text);
    }
    return left;
  }

  private unary(): PythonNode {
    const operand = (): PythonNode[] => [this.nested(() => this.unary())];
    if (this.accept('*')) return this.node({ kind: 'dereference', operands: operand() });
    if (this.accept('&')) return this.node({ kind: 'address', operands: operand() });
    const operator = ['-', '+', '~'].find((each) => this.accept(each)) as UnaryOperator | undefined;
    if (operator) return this.node({ kind: 'unary', operator, operands: operand() });
    const base = this.postfix();
    return this.accept('**') ? this.node({ kind: 'binary', operator: '**', operands: [base, ...operand()] }) : base;
  }

  private postfix(): PythonNode {
    for (let node = this.atom(); ; ) {
      if (this.accept('.')) {
        if (this.token.kind !== 'name') throw this.syntaxError();
        node = this.node({ kind: 'attribute', name: this.tokens[this.at++].text, operands: [node] });
      } else if (this.accept('[')) {
        if (this.token.text === ']') throw this.syntaxError();
        const { items, hasComma } = this.list(']', () => this.index());
        this.expect(']');
        node = this.node({ kind: 'subscript', hasComma, operands: [node, ...items] });
      } else if (this.accept('(')) {
        const { items } = this.list(')', () => ({ keyword: this.keyword(), value: this.conditional() }));
        this.expect(')');
        const keywords = items.map(({ keyword }) => keyword);
        node = this.node({ kind: 'call', keywords, operands: [node, ...items.map(({ value }) => value)] });
      } else return node;
    }
  }

  private keyword(): string | undefined {
    const { kind, text } = this.token;
    if (kind !== 'name' || this.tokens[this.at + 1].text !== '=') return undefined;
    this.at += 2;
    return text;
  }

  private index(): PythonNode {
    if (this.accept('...')) return { kind: 'ellipsis', operands: [] };
    const bound = (): PythonNode => ([':', ',', ']'].includes(this.token.text) ? ABSENT : this.conditional());
    const start = this.token.text === ':' ? ABSENT : this.conditional();
    if (!this.accept(':')) return start;
    return this.node({ kind: 'slice', operands: [start, bound(), this.accept(':') ? bound() : ABSENT] });
  }

  private atom(): PythonNode {
    if (this.accept('(')) {
      const inside = this.assignment(')');
      this.expect(')');
      return inside;
    }
    if (this.accept('[')) {
      const { items } = this.list(']', () => this.conditional());
      this.expect(']');
      return this.node({ kind: 'tuple', isList: true, operands: items });
    }
    const { kind, text } = this.token;
    if (kind === 'operator' || kind === 'end' || KEYWORDS.includes(text)) throw this.syntaxError();
    this.at++;
    const literal = (object: Constant): PythonNode => ({ kind: 'literal', object, operands: [] });
    if (kind === 'number') return literal(numberOf(text));
    if (kind === 'string') return literal(constant(Buffer.from(unescaped(text.slice(1, -1))).toString()));
    if (kind === 'dollar') return { kind, name: text.slice(1), operands: [] };
    const known = CONSTANTS.get(text);
    return known ? literal(known) : { kind, name: text, operands: [] };
  }
}
