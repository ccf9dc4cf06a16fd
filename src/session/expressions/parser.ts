/** C and C++ expressions with GDB's additions, by precedence climbing. */

import { ADDRESS_SPACES } from '../../common/address-space.js';
import type { Type } from '../../dwarf/types.js';
import { declaredAlignment } from '../../source/frames/record-traits.js';
import type { Conversion } from '../../source/values/convert.js';
import type { Value } from '../../source/values/model.js';
import { asReference, checkComplete, INT, LONG, sizeOfComplete, UNSIGNED_LONG } from '../../source/values/types.js';
import { booleanValue, integerValue, stringValue } from '../../source/values/value.js';
import { expressionErrors } from './errors.js';
import type { ArithmeticOperator, ComparisonOperator, NameNode, Node, Operation } from './syntax.js';
import { DEEPEST_NESTING, type Names, TypeParser } from './type-parser.js';

/** Loosest first. */
const LEVELS = ['||', '&&', '|', '^', '&', '== !=', '< > <= >=', '<< >>', '@', '+ -', '* / %', '.* ->*'];
const PRECEDENCE = new Map(LEVELS.flatMap((level, rank) => level.split(' ').map((operator) => [operator, rank])));

const CASTS = new Map<string, Conversion>([
  ['static_cast', 'cast'],
  ['const_cast', 'cast'],
  ['reinterpret_cast', 'reinterpret'],
]);

const CONSTANTS = new Map<string, Value>([
  ['true', booleanValue(true)],
  ['false', booleanValue(false)],
  ['nullptr', integerValue(LONG, 0)],
  ['NULL', integerValue(LONG, 0)],
]);

const ONE: Node = { kind: 'literal', value: integerValue(INT, 1) };

export class Parser extends TypeParser {
  private readonly heights = new Map<Node, number>();

  constructor(
    source: string,
    names: Names,
    /** `typeof` needs this. */
    private readonly typeOf: (node: Node) => Type,
  ) {
    super(source, names);
  }

  expression(): Node {
    return this.ended(this.comma());
  }

  /** Expressions that commas separate, as `printf` takes them. */
  expressions(): Node[] {
    return this.ended(this.list());
  }

  /** The type, if the whole text is one. */
  wholeType(): Type | undefined {
    const type = this.type();
    if (this.token.kind === 'end') return type;
    this.at = 0;
    return undefined;
  }

  protected typeOfExpression(): Type {
    return this.typeOf(this.comma());
  }

  private ended<T>(result: T): T {
    if (this.sees(')')) throw expressionErrors.junk();
    if (this.token.kind !== 'end') throw this.syntaxError();
    return result;
  }

  /** A long chain such as `a + b + ...` makes a deep tree although the parser does not recurse. */
  private node(operation: Operation): Node {
    const height = operation.operands.reduce((most, operand) => Math.max(most, this.heights.get(operand) ?? 0), 0) + 1;
    if (height > DEEPEST_NESTING) throw expressionErrors.tooDeep(DEEPEST_NESTING);
    this.heights.set(operation, height);
    return operation;
  }

  private list(): Node[] {
    const items = [this.assignment()];
    while (this.accept(',')) items.push(this.assignment());
    return items;
  }

  private comma(): Node {
    const operands = this.list();
    return operands.length === 1 ? operands[0] : this.node({ kind: 'comma', operands });
  }

  private assignment(): Node {
    return this.nested(() => {
      const left = this.binary(0);
      if (this.accept('?')) {
        const chosen = this.comma();
        this.expect(':');
        return this.node({ kind: 'conditional', operands: [left, chosen, this.assignment()] });
      }
      const found = this.token.kind === 'operator' ? /^([-+*/%&|^]|<<|>>)?=$/.exec(this.token.text) : null;
      if (!found) return left;
      this.at++;
      const operator = found[1] as ArithmeticOperator | undefined;
      return this.node({ kind: 'assignment', operator, operands: [left, this.assignment()] });
    });
  }

  private binary(loosest: number): Node {
    let left = this.unary();
    for (;;) {
      const { kind, text } = this.token;
      const rank = kind === 'operator' ? PRECEDENCE.get(text) : undefined;
      if (rank === undefined || rank < loosest) return left;
      this.at++;
      left = this.node(binaryOperation(text, [left, this.binary(rank + 1)]));
    }
  }

  private operand(): Node[] {
    return [this.nested(() => this.unary())];
  }

  private unary(): Node {
    for (const operator of ['-', '+', '!', '~'] as const) {
      if (this.accept(operator)) return this.node({ kind: 'unary', operator, operands: this.operand() });
    }
    if (this.accept('*')) return this.node({ kind: 'dereference', operands: this.operand() });
    if (this.accept('&')) return this.node({ kind: 'address', operands: this.operand() });
    const step = this.step();
    if (step)
      return this.node({ kind: 'assignment', operator: step, isStep: true, operands: [...this.operand(), ONE] });
    if (this.accept('sizeof')) {
      const type = this.typeBetween('(', ')');
      if (!type) return this.node({ kind: 'sizeof', operands: this.operand() });
      return { kind: 'literal', value: integerValue(UNSIGNED_LONG, sizeOfComplete(asReference(type)?.target ?? type)) };
    }
    if (['alignof', '_Alignof', '__alignof__'].some((word) => this.accept(word))) {
      const type = this.typeBetween('(', ')') ?? this.typeOf(this.operand()[0]);
      const measured = asReference(type)?.target ?? type;
      checkComplete(measured);
      return { kind: 'literal', value: integerValue(UNSIGNED_LONG, declaredAlignment(measured)) };
    }
    if (this.token.kind === 'name' && this.sees('#', 1)) return this.spaceAddress();
    const cast = this.typeBetween('(', ')');
    if (cast) return this.node({ kind: 'cast', type: cast, how: 'cast', operands: this.operand() });
    const overlay = this.typeBetween('{', '}');
    return overlay ? this.node({ kind: 'at', type: overlay, operands: this.operand() }) : this.postfix();
  }

  private step(): '+' | '-' | undefined {
    return (['+', '-'] as const).find((sign) => this.accept(sign + sign));
  }

  private spaceAddress(): Node {
    const name = this.identifier();
    const space = ADDRESS_SPACES.find((each) => each === name);
    if (!space) throw expressionErrors.noSpace(name, ADDRESS_SPACES);
    this.expect('#');
    return this.node({ kind: 'space', space, operands: this.operand() });
  }

  private typeBetween(open: string, close: string): Type | undefined {
    const start = this.at;
    const type = this.accept(open) ? this.type() : undefined;
    if (type && this.accept(close)) return type;
    this.at = start;
    return undefined;
  }

  private postfix(): Node {
    for (let left = this.primary(); ; ) {
      const arrow = this.accept('->');
      if (arrow || this.accept('.')) {
        left = this.node({ kind: 'member', name: this.qualifiedName(), arrow, operands: [left] });
      } else if (this.accept('[')) {
        left = this.node({ kind: 'index', operands: [left, this.closedBy(']', this.comma())] });
      } else if (this.accept('(')) {
        left = this.node({ kind: 'call', operands: [left, ...this.closedBy(')', this.sees(')') ? [] : this.list())] });
      } else {
        const operator = this.step();
        if (!operator) return left;
        left = this.node({ kind: 'assignment', operator, isStep: true, givesOld: true, operands: [left, ONE] });
      }
    }
  }

  private closedBy<T>(close: string, inside: T): T {
    this.expect(close);
    return inside;
  }

  private primary(): Node {
    const { token } = this;
    if (this.accept('(')) return this.closedBy(')', this.comma());
    if (this.accept('{')) return this.node({ kind: 'list', operands: this.closedBy('}', this.list()) });
    if (token.kind === 'string') return { kind: 'literal', value: this.string() };
    const value = token.kind === 'literal' ? token.value : CONSTANTS.get(token.text);
    if (value || token.kind === 'dollar') {
      this.at++;
      return value ? { kind: 'literal', value } : { kind: 'dollar', name: token.text.slice(1) };
    }
    const how = CASTS.get(token.text);
    if (how) this.at++;
    const type = how ? this.castTarget() : this.typeSpecifier();
    if (!type) return this.name();
    if (this.token.kind === 'end') throw expressionErrors.typeAsExpression();
    this.expect('(');
    return this.node({ kind: 'cast', type, how: how ?? 'cast', operands: [this.closedBy(')', this.assignment())] });
  }

  private castTarget(): Type {
    this.expect('<');
    const type = this.type();
    if (type) return this.closedBy('>', type);
    throw this.token.kind === 'name' ? this.unknown(this.qualifiedName()) : this.syntaxError();
  }

  /** Adjacent literals are one string. */
  private string(): Value {
    const parts: Uint8Array[] = [];
    for (let token = this.token; token.kind === 'string'; token = this.tokens[++this.at]) parts.push(token.bytes);
    return stringValue(Buffer.concat(parts));
  }

  private name(): NameNode {
    const isQuoted = this.token.kind === 'quoted';
    const name = this.qualifiedName();
    if (this.sees('@') && this.sees('entry', 1)) return this.atEntry(name);
    const binding = this.bindingOf(name);
    if (binding?.kind === 'type' || binding?.kind === 'namespace') throw expressionErrors.typeAsExpression();
    if (!binding && isQuoted && !name.includes('::')) throw expressionErrors.invalidCharacterConstant();
    // An unknown name may be the host's, but not where only a type could stand, as in `(Typo *) p`.
    if (!binding && this.looksLikeCast()) throw this.unknown(name);
    return { kind: 'name', name, binding };
  }

  private atEntry(parameter: string): NameNode {
    this.at += 2;
    const name = `${parameter}@entry`;
    const binding = this.bindingOf(name);
    if (binding?.kind === 'variable') return { kind: 'name', name, binding };
    throw this.bindingOf(parameter) ? expressionErrors.entryOfOther(parameter) : this.unknown(parameter);
  }

  private looksLikeCast(): boolean {
    let ahead = 0;
    while (this.sees('*', ahead) || this.sees('&', ahead)) ahead++;
    if (!this.sees(')', ahead)) return false;
    return ahead > 0 || !['operator', 'end'].includes(this.tokens[this.at + 1].kind);
  }

  private unknown(name: string): Error {
    return unknownName(name, this.names);
  }
}

function binaryOperation(text: string, operands: Node[]): Operation {
  if (text === '&&' || text === '||') return { kind: 'logical', operator: text, operands };
  if (text === '.*' || text === '->*') return { kind: 'memberAt', operands };
  if (text === '@') return { kind: 'repeat', operands };
  if (/^([=!]=|[<>]=?)$/.test(text)) return { kind: 'comparison', operator: text as ComparisonOperator, operands };
  return { kind: 'arithmetic', operator: text as ArithmeticOperator, operands };
}

/** `ns::Box<int>::limit` gives `ns::Box<int>` and `limit`. Undefined for a name with no owner. */
export function splitName(name: string): [owner: string, member: string] | undefined {
  const found = /^(.+)::(\w+(?:<.*>)?)$/.exec(name);
  return found ? [found[1], found[2]] : undefined;
}

/** The error that says which part of a name is unknown. */
export function unknownName(name: string, names: Names): Error {
  const [owner, member] = splitName(name) ?? [];
  if (!owner || !member) return expressionErrors.noSymbol(name.replace(/^::/, ''));
  if (owner.startsWith("'")) return expressionErrors.notInFunction(member);
  const kind = names.lookup(owner)?.kind;
  if (kind === 'namespace') return expressionErrors.notInNamespace(member, owner);
  if (kind === 'type') return expressionErrors.noField(member);
  return kind === 'functions' ? expressionErrors.notInFunction(member) : unknownName(owner, names);
}
