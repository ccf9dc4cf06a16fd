/** The half of the parser that reads names and types. C cannot be parsed without knowing which names are types. */

import type { Type } from '../../dwarf/types.js';
import { builtinType } from '../../source/frames/builtin-types.js';
import type { Binding, Scope } from '../../source/frames/model.js';
import * as types from '../../source/values/types.js';
import { expressionErrors } from './errors.js';
import { type Token, tokenize } from './tokens.js';

/** Deeper than anything written by hand or by a macro, and shallow enough for the stack. */
export const DEEPEST_NESTING = 400;

export type Names = Pick<Scope, 'lookup' | 'lookupType'>;

const TYPE_WORDS = new Set([
  'void',
  'bool',
  '_Bool',
  'char',
  'short',
  'int',
  'long',
  'signed',
  'unsigned',
  'float',
  'double',
  '__int128',
]);
/** A cast keeps the address space of the pointer that it is given. */
const IGNORED_QUALIFIERS = ['restrict', '__restrict', '__restrict__', '__global', '__local', '__private', '__constant'];

const TAGS = new Set(['struct', 'class', 'union', 'enum']);

/** The keys are the words other than `int`, sorted. */
const BUILT_IN = new Map<string, Type>([
  ['void', types.VOID],
  ['bool', types.BOOL],
  ['_Bool', types.BOOL],
  ['char', types.CHAR],
  ['char signed', types.SIGNED_CHAR],
  ['char unsigned', types.UNSIGNED_CHAR],
  ['short', types.SHORT],
  ['short unsigned', types.UNSIGNED_SHORT],
  ['', types.INT],
  ['unsigned', types.UNSIGNED],
  ['long', types.LONG],
  ['long unsigned', types.UNSIGNED_LONG],
  ['long long', types.LONG_LONG],
  ['long long unsigned', types.UNSIGNED_LONG_LONG],
  ['__int128', types.INT128],
  ['__int128 unsigned', types.UNSIGNED_INT128],
  ['float', types.FLOAT],
  ['double', types.DOUBLE],
  ['double long', types.baseType('long double', 8, 'float')],
]);

function alias(name: string, target: Type): [string, Type] {
  return [name, { kind: 'typedef', name, target }];
}

/**
 * Debug info holds only the types that a program uses, but a cast may well want these. The program's own come first.
 */
const WELL_KNOWN = new Map<string, Type>([
  ['_Float16', types.HALF],
  ['__bf16', types.BFLOAT16],
  alias('half', types.HALF),
  alias('int8_t', types.SIGNED_CHAR),
  alias('int16_t', types.SHORT),
  alias('int32_t', types.INT),
  alias('uint8_t', types.UNSIGNED_CHAR),
  alias('uint16_t', types.UNSIGNED_SHORT),
  alias('uint32_t', types.UNSIGNED),
  ...['int64_t', 'intptr_t', 'ptrdiff_t'].map((name) => alias(name, types.LONG)),
  ...['uint64_t', 'uintptr_t', 'size_t'].map((name) => alias(name, types.UNSIGNED_LONG)),
]);

const OPENCL_TYPES = /^(u(char|short|int|long)|[a-z]+(2|4|8|16))$/;

type Derivation = (inner: Type) => Type;

export abstract class TypeParser {
  protected readonly tokens: Token[];
  protected at = 0;
  private depth = 0;

  constructor(
    protected readonly source: string,
    protected readonly names: Names,
  ) {
    this.tokens = tokenize(source);
  }

  /** Reads an expression, and gives its type without running it. */
  protected abstract typeOfExpression(): Type;

  protected get token(): Token {
    return this.tokens[this.at];
  }

  protected sees(text: string, ahead = 0): boolean {
    const token = this.tokens[this.at + ahead];
    return token?.text === text && (token.kind === 'operator' || token.kind === 'name');
  }

  protected accept(text: string): boolean {
    const found = this.sees(text);
    if (found) this.at++;
    return found;
  }

  protected expect(text: string): void {
    if (!this.accept(text)) throw this.syntaxError();
  }

  protected syntaxError(): Error {
    return expressionErrors.syntax(this.source.slice(this.token.start));
  }

  protected nested<T>(parse: () => T): T {
    if (++this.depth > DEEPEST_NESTING) throw expressionErrors.tooDeep(DEEPEST_NESTING);
    const result = parse();
    this.depth--;
    return result;
  }

  protected identifier(): string {
    if (this.token.kind !== 'name') throw this.syntaxError();
    return this.tokens[this.at++].text;
  }

  protected bindingOf(name: string): Binding | undefined {
    const type =
      WELL_KNOWN.get(name.replace(/^std::/, '')) ?? (OPENCL_TYPES.test(name) ? builtinType(name) : undefined);
    return this.names.lookup(name) ?? (type && { kind: 'type', type });
  }

  /** `a`, `::a`, or `ns::Box<int>::limit`. */
  protected qualifiedName(): string {
    let name = this.accept('::') ? '::' : '';
    for (;;) {
      const isFile =
        name === '' && this.token.kind === 'quoted' && /\.\w+$/.test(this.token.text) && this.sees('::', 1);
      name += this.token.kind === 'quoted' ? this.tokens[this.at++].text : this.identifier();
      if (isFile) name = `'${name}'`;
      if (/(^|:)operator$/.test(name)) name += this.operatorSign();
      name += this.templateArguments(name);
      if (!this.accept('::')) return name;
      name += '::';
    }
  }

  private operatorSign(): string {
    const pair = ['()', '[]'].find(([open, close]) => this.sees(open) && this.sees(close, 1));
    if (this.token.kind !== 'operator') throw this.syntaxError();
    const sign = pair ?? this.token.text;
    this.at += pair ? 2 : 1;
    return sign;
  }

  /** Takes `<...>` only if that makes a name that exists, as `<` may as well be a comparison. */
  private templateArguments(name: string): string {
    if (!this.sees('<') || this.names.lookup(name)?.kind === 'variable') return '';
    let open = 0;
    for (let at = this.at; at < Math.min(this.tokens.length, this.at + DEEPEST_NESTING); at++) {
      const { text, end } = this.tokens[at];
      if (text === '<') open++;
      else if (text === '>' || text === '>>') open -= text.length;
      if (open > 0) continue;
      const list = this.source.slice(this.token.start, end);
      if (open < 0 || !this.names.lookup(name + list)) return '';
      this.at = at + 1;
      return list;
    }
    return '';
  }

  /** A whole type, such as `const int (*)[4]`. Undefined, with nothing read, if none starts here. */
  protected type(): Type | undefined {
    const specified = this.typeSpecifier();
    return specified && this.declarator().reduce((inner, derive) => derive(inner), specified);
  }

  /** The part of a type that comes before any `*`, `&`, `[` or `(`. */
  protected typeSpecifier(): Type | undefined {
    const start = this.at;
    const qualifiers = this.qualifiers();
    const type = TYPE_WORDS.has(this.token.text) ? this.builtInType(qualifiers) : this.namedType();
    if (type) return [...qualifiers, ...this.qualifiers()].reduce((inner, derive) => derive(inner), type);
    this.at = start;
    return undefined;
  }

  private qualifiers(): Derivation[] {
    const found: Derivation[] = [];
    for (;;) {
      const qualifier = (['const', 'volatile'] as const).find((word) => this.accept(word));
      if (qualifier) found.push((target) => ({ kind: 'qualified', qualifier, target }));
      else if (!IGNORED_QUALIFIERS.some((word) => this.accept(word))) return found;
    }
  }

  private builtInType(qualifiers: Derivation[]): Type {
    const words: string[] = [];
    while (TYPE_WORDS.has(this.token.text)) {
      words.push(this.identifier());
      qualifiers.push(...this.qualifiers());
    }
    const telling = words.filter((word) => word !== 'int' && (word !== 'signed' || words.includes('char')));
    const type = BUILT_IN.get(telling.sort().join(' '));
    if (!type) throw this.syntaxError();
    return type;
  }

  private namedType(): Type | undefined {
    if (this.token.kind !== 'name' && this.token.kind !== 'quoted' && !this.sees('::')) return undefined;
    if (['typeof', '__typeof__', 'decltype'].some((word) => this.accept(word))) {
      this.expect('(');
      const type = this.nested(() => this.type() ?? this.typeOfExpression());
      this.expect(')');
      return type;
    }
    const tag = TAGS.has(this.token.text) ? this.identifier() : undefined;
    const name = this.qualifiedName();
    if (!tag) {
      const binding = this.bindingOf(name);
      return binding?.kind === 'type' ? binding.type : undefined;
    }
    const type = this.names.lookupType(name);
    if (!type) throw expressionErrors.noTaggedType(tag, name);
    return type;
  }

  /** What an abstract declarator does to the type on its left, innermost first. */
  private declarator(): Derivation[] {
    const pointers: Derivation[] = [];
    for (;;) {
      const sign = ['*', '&', '&&'].find((each) => this.accept(each));
      if (!sign) break;
      const kind = sign === '*' ? 'pointer' : sign === '&' ? 'reference' : 'rvalue_reference';
      pointers.push((target) => ({ kind, size: 8, target }), ...this.qualifiers());
    }
    let inner: Derivation[] = [];
    if (this.sees('(') && (this.sees('*', 1) || this.sees('&', 1))) {
      this.at++;
      inner = this.nested(() => this.declarator());
      this.expect(')');
    }
    const suffixes: Derivation[] = [];
    for (let suffix = this.suffix(); suffix; suffix = this.suffix()) suffixes.push(suffix);
    const derivations = [...pointers, ...suffixes.reverse(), ...inner];
    if (derivations.length > DEEPEST_NESTING) throw expressionErrors.tooDeep(DEEPEST_NESTING);
    return derivations;
  }

  private suffix(): Derivation | undefined {
    const start = this.at;
    if (this.accept('[')) {
      const count = this.arrayLength();
      this.expect(']');
      return (element) => types.arrayOf(element, count);
    }
    if (!this.accept('(')) return undefined;
    const parameters: Type[] = [];
    do {
      const parameter = this.nested(() => this.type());
      if (parameter && parameter.kind !== 'void') parameters.push(parameter);
    } while (this.accept(','));
    if (this.accept(')')) return (returns) => ({ kind: 'function', returns, parameters });
    // It is a cast in function style, such as `float(x)`.
    this.at = start;
    return undefined;
  }

  private arrayLength(): number | undefined {
    const { token } = this;
    if (token.kind !== 'literal' || !types.isIntegral(token.value.type) || !token.value.contents) return undefined;
    this.at++;
    return token.value.contents.bytes.reduceRight((sum, byte) => sum * 256 + byte, 0);
  }
}
