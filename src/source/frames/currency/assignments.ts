/** Finds the statements of a function's source that may change a variable. In doubt, a statement counts. */
import { At, Tag } from '../../../dwarf/constants.js';
import type { DebugInfo } from '../../../dwarf/debug-info.js';
import type { Die } from '../../../dwarf/die.js';
import { partsOf, type RecordType, sizeOf, type Type, underlying } from '../../../dwarf/types.js';
import { declarationPosition } from '../../symbols/image.js';
import { isKeyword, type Outline, type Statement } from './outline.js';
import { isName, type Token, tokenAt } from './tokens.js';

/** Bytes of a variable. */
export interface Part {
  readonly offset: number;
  readonly size: number;
}

export interface Assignment extends Part {
  readonly statement: Statement;
  /**
   * `unset` is a declaration without a value, and `overwrites` a plain `=` of exactly these bytes.
   * `may change` hands the variable to other code, and `reads` only tells that the statement needs its value.
   */
  readonly kind: 'unset' | 'overwrites' | 'changes' | 'may change' | 'reads';
  /** The number that it is set to, if the source spells one out. */
  readonly literal?: number;
  /** It may only pass on a value that was made earlier. */
  readonly mayCopy: boolean;
}

/** A name with the members and subscripts that follow it. */
interface Path extends Part {
  readonly end: number;
  readonly type?: Type;
  readonly isExact: boolean;
  /** Set where the path ends in a call, or leaves the variable through a pointer. */
  readonly effect?: 'changes' | 'reads';
}

export function overlap(a: Part, b: Part): boolean {
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

const ASSIGNS = /^(\+\+|--|([-+*/%&|^]|<<|>>)?=)$/;
/** These leave no code, and so no entry in the debug info. */
const STANDARD_WRITERS = /^(swap|exchange|tie|advance)$/;

export function isConst(type: Type): boolean {
  if (type.kind === 'qualified') return type.qualifier === 'const' || isConst(type.target);
  return type.kind === 'typedef' ? isConst(type.target) : type.kind === 'array' && isConst(type.element);
}

function memberNamed(record: RecordType, name: string): { offset: number; type: Type } | undefined {
  for (const { name: own, type, bitOffset } of partsOf(record)) {
    const bare = underlying(type);
    const found = own === name ? { offset: 0, type } : !own && 'members' in bare && memberNamed(bare, name);
    if (found) return { ...found, offset: found.offset + (bitOffset >> 3) };
  }
  return undefined;
}

/** Whether all the methods of this name are `const`. Undefined if there is none. */
function onlyReads(record: RecordType, name: string): boolean | undefined {
  const own = (record.methods ?? []).filter((method) => method.name.split('<')[0] === name);
  if (own.length > 0)
    return own.every(({ isStatic, type }) => {
      const self = type.parameters[0] && underlying(type.parameters[0]);
      return isStatic || (self?.kind === 'pointer' && isConst(self.target));
    });
  const bases = record.bases.map(({ type }) => underlying(type));
  return bases
    .map((base) => ('members' in base ? onlyReads(base, name) : undefined))
    .find((each) => each !== undefined);
}

class Finder {
  private readonly found: Assignment[] = [];
  private readonly tokens: readonly Token[];
  private readonly whole: Part;

  constructor(
    private readonly outline: Outline,
    private readonly info: DebugInfo,
    private readonly name: string,
    private readonly type: Type,
  ) {
    this.tokens = outline.source.all;
    this.whole = { offset: 0, size: sizeOf(type) ?? Infinity };
  }

  private text(index: number): string {
    return this.tokens[index]?.text ?? '';
  }

  private *mentions(name: string, start: number, end: number): Generator<number> {
    for (let index = start; index < end; index++) {
      if (this.text(index) !== name || /^(\.|->|::)$/.test(this.text(index - 1))) continue;
      const before = this.tokens[index - 1];
      if (!isName(before) || isKeyword(before)) yield index;
      else {
        // Another variable of this name hides ours to the end of its own scope.
        const statement = this.outline.statementOf(index);
        index = this.inLambda(index, statement)?.partner ?? statement?.scopeEnd ?? index;
      }
    }
  }

  /** The innermost brace around a token, within its statement. */
  private inLambda(index: number, statement: Statement | undefined): Token | undefined {
    let { opener } = this.tokens[index];
    while (statement && opener >= statement.start && this.text(opener) !== '{') opener = this.tokens[opener].opener;
    const isBody =
      statement && opener >= statement.start && /^([)\]]|mutable|noexcept|__\w+)$/.test(this.text(opener - 1));
    return isBody ? this.tokens[opener] : undefined;
  }

  private note(index: number, kind: Assignment['kind'], { offset, size }: Part, equals?: number): void {
    const literal = equals === undefined ? undefined : this.literalAt(equals);
    const mayCopy = kind !== 'changes' && (equals === undefined || !this.computes(equals));
    const statement = this.outline.statementOf(index);
    const latch = statement === statement?.headerOf?.guard ? statement?.headerOf?.latch : undefined;
    for (const each of [statement, latch])
      if (each) this.found.push({ statement: each, kind, offset, size, literal, mayCopy });
  }

  /** Whether what follows is `= EXPRESSION`, where the expression has an operator outside any call or braces. */
  private computes(equals: number): boolean {
    if (!/^[=(]$/.test(this.text(equals))) return false;
    for (let index = equals + 1; this.tokens[index].partner >= index && !/^[;,]$/.test(this.text(index)); index++) {
      if (/^[-+*/%&|^]$/.test(this.text(index)) && /^[\w)\]]/.test(this.text(index - 1))) return true;
      if (this.text(index) !== '(' || isName(this.tokens[index - 1])) index = this.tokens[index].partner;
      else if (this.computes(index)) return true;
      else index = this.tokens[index].partner;
    }
    return false;
  }

  /** The number in `= NUMBER;`, if that follows. */
  private literalAt(equals: number): number | undefined {
    const next = this.tokens.slice(equals, equals + 4).map(({ text }) => text);
    const [, sign, digits] = /^=(-?)(0x[\da-f]+|0|[1-9]\d*|\d+\.\d*)[ulf]*[;,]/i.exec(next.join('')) ?? [];
    return digits === undefined ? undefined : Number(digits) * (sign ? -1 : 1);
  }

  /** `declaration` is the token that declares the variable, or the function's brace for a parameter. */
  from(declaration: number): Assignment[] {
    let next = declaration + 1;
    while (this.text(next) === '[') next = this.tokens[next].partner + 1;
    const isLocal = declaration !== this.outline.body;
    const isUnset = isLocal && /^[;,]$/.test(this.text(next)) && !this.outline.statementOf(declaration)?.isCondition;
    this.note(declaration, isUnset ? 'unset' : 'overwrites', this.whole, isLocal ? next : undefined);
    const scopeEnd = this.outline.statementOf(declaration)?.scopeEnd ?? 0;
    if (!isConst(this.type))
      for (const index of this.mentions(this.name, declaration + 1, scopeEnd)) this.use(index, scopeEnd);
    return this.found;
  }

  private pathAt(index: number): Path {
    let path: Path = { ...this.whole, end: index + 1, type: this.type, isExact: true };
    for (;;) {
      const { end, offset, isExact } = path;
      const bare = path.type && underlying(path.type);
      const step = this.text(end);
      if (bare?.kind.endsWith('reference') || step === '->') return { ...path, effect: 'reads' };
      if (!/^[.[(]$/.test(step)) return path;
      if (bare?.kind === 'pointer') return { ...path, effect: 'reads' };
      const next = step === '.' ? end + (this.text(end + 1) === 'template' ? 3 : 2) : this.tokens[end].partner + 1;
      const name = { '[': 'operator[]', '(': 'operator()' }[step] ?? this.text(next - 1);
      const record = bare && 'members' in bare ? bare : undefined;
      const position = next === end + 3 && /^\d+$/.test(this.text(end + 1)) ? Number(this.text(end + 1)) : undefined;
      const inner =
        bare?.kind === 'array' && step === '['
          ? { type: bare.element, offset: position === undefined ? undefined : position * (sizeOf(bare.element) ?? 0) }
          : record && memberNamed(record, name);
      if (!inner && record && onlyReads(record, name)) return { ...path, effect: 'reads' };
      if (!inner && (step === '(' || (step === '.' && /^[(<]$/.test(this.text(next)) && record)))
        return { ...path, effect: 'changes' };
      path =
        isExact && inner?.offset !== undefined
          ? {
              end: next,
              type: inner.type,
              offset: offset + inner.offset,
              size: sizeOf(inner.type) ?? path.size,
              isExact,
            }
          : { ...path, end: next, type: inner?.type, isExact: false };
    }
  }

  private use(index: number, scopeEnd: number): void {
    const path = this.pathAt(index);
    const [before, after] = [this.text(index - 1), this.text(path.end)];
    const followsOperand =
      /^[\w\])]/.test(this.text(index - 2)) && !/^(\*\)|.*return)$/.test(this.text(index - 3) + this.text(index - 2));
    const isAddressed =
      (before === '&' && !followsOperand) ||
      (path.type && underlying(path.type).kind === 'array' && !this.isVector(path));
    const isAssigned =
      /^(\+\+|--)$/.test(before) || (ASSIGNS.test(after) && (before !== '*' || /^(\+\+|--)$/.test(after)));
    const statement = this.outline.statementOf(index);
    const bound = statement && this.nameBoundBy(statement, index);

    if (path.effect === 'reads') this.note(index, 'reads', path);
    else if (path.effect || isAssigned || this.isWrittenArgument(index, path, isAddressed ?? false)) {
      if (bound !== undefined && this.inLambda(index, statement)) this.noteAlias(bound, scopeEnd, path);
      else if (after === '=' && path.isExact) this.note(index, 'overwrites', path, path.end);
      else this.note(index, isAssigned ? 'changes' : 'may change', path);
    } else if (bound !== undefined && (isAddressed || (this.text(bound - 1) === '&' && /^[;,)]$/.test(after)))) {
      this.noteAlias(bound, scopeEnd, isAddressed ? this.whole : path);
    } else
      this.note(
        index,
        isAddressed && !this.isArgument(index) && !this.isAfterEquals(index) ? 'may change' : 'reads',
        path,
      );
  }

  private isVector({ type }: Path): boolean {
    const bare = type && underlying(type);
    return bare?.kind === 'array' && bare.vectorSize !== undefined;
  }

  private isAfterEquals(index: number): boolean {
    const start = this.outline.statementOf(index)?.start ?? index;
    return this.tokens.slice(start, index).some(({ text }) => ASSIGNS.test(text) || text === 'return');
  }

  /** The token of the name that a statement sets to a pointer, a reference or a lambda that `index` is part of. */
  private nameBoundBy({ start }: Statement, index: number): number | undefined {
    const { opener } = this.tokens[start];
    const equals = this.tokens
      .slice(start, index)
      .findIndex((token) => /^[=:]$/.test(token.text) && token.opener <= Math.max(opener, start + 1));
    const name = start + equals - 1;
    if (equals < 0 || !isName(this.tokens[name]) || this.text(name + 2) === '*') return undefined;
    return this.text(name + 2) === '[' || !this.isArgument(index) ? name : undefined;
  }

  private noteAlias(name: number, scopeEnd: number, part: Part): void {
    for (const index of this.mentions(this.text(name), name + 1, scopeEnd)) this.note(index, 'may change', part);
  }

  /** The name of the function whose arguments hold a token. A cast is none. */
  private calleeOf(index: number): string | undefined {
    const { opener } = this.tokens[index];
    if (this.text(opener) !== '(') return undefined;
    let name = opener - 1;
    for (let depth = 0; name > this.outline.body && (depth > 0 || this.text(name) === '>'); name--)
      depth += this.text(name) === '>' ? 1 : this.text(name) === '<' ? -1 : 0;
    const token = this.tokens[name];
    return isName(token) && !isKeyword(token) && !token.text.endsWith('_cast') ? token.text : undefined;
  }

  private isArgument(index: number): boolean {
    return this.calleeOf(index) !== undefined;
  }

  private isWrittenArgument(index: number, path: Path, isAddressed: boolean): boolean {
    const isAlone = /^[(,]$/.test(this.text(index - 1)) && /^[),]$/.test(this.text(path.end));
    if (isAlone && /^_*asm/.test(this.text(this.outline.statementOf(index)?.start ?? 0))) return true;
    const callee = this.calleeOf(index);
    if (callee === undefined || callee === 'sizeof' || !(isAlone || isAddressed)) return false;
    const { opener } = this.tokens[index];
    const position = this.tokens
      .slice(opener, index)
      .filter((each) => each.text === ',' && each.opener === opener).length;
    const overloads = this.info.named(callee).filter(({ tag }) => tag === Tag.subprogram);
    if (overloads.length === 0)
      return (
        isAddressed ||
        this.isWritingMacro(callee, opener) ||
        STANDARD_WRITERS.test(callee) ||
        this.isDeclaredToWrite(callee, position)
      );
    return overloads.some((overload) => {
      const parameters = overload.childrenTagged(Tag.formalParameter).filter((each) => !each.flag(At.artificial));
      const type = parameters[position] && underlying(this.info.types.typeOf(parameters[position]));
      if (!type) return isAddressed;
      return (type.kind === 'reference' || (isAddressed && type.kind === 'pointer')) && !isConst(type.target);
    });
  }

  /** A macro from another file is taken to write only if its use is a whole statement, as in `SWAP(a, b);`. */
  private isWritingMacro(name: string, opener: number): boolean {
    const definition = this.outline.source.macros.get(name);
    if (definition !== undefined) return /(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--|[(,]\s*&|asm/.test(definition);
    return (
      /^[A-Z\d_]+$/.test(name) &&
      !/ASSERT|CHECK|PRINT|LOG|UNUSED/.test(name) &&
      this.outline.statementOf(opener)?.start === opener - 1
    );
  }

  /** Whether this file has a function or a lambda of that name with a reference there. */
  private isDeclaredToWrite(callee: string, position: number): boolean {
    return this.tokens.some(({ text }, index) => {
      if (text !== callee) return false;
      const open = this.text(index + 2) === '[' ? this.tokens[index + 2].partner + 1 : index + 1;
      if (this.text(open) !== '(') return false;
      const list = this.tokens.slice(open + 1, this.tokens[open].partner).map((token) => token.text);
      return /^(?!.*\bconst\b).*[\w>*] &&? \w+ ?$/.test(list.join(' ').split(',')[position] ?? '');
    });
  }
}

/** In the order of the source. Undefined if the declaration cannot be found, as when a macro holds it. */
export function assignmentsTo(variable: Die, type: Type, outline: Outline, info: DebugInfo): Assignment[] | undefined {
  const { name = '' } = variable;
  const finder = new Finder(outline, info, name, type);
  if (variable.tag === Tag.formalParameter) return finder.from(outline.body);
  const { all } = outline.source;
  const line = declarationPosition(variable)?.line ?? 0;
  for (let index = Math.max(tokenAt(outline.source, line, 0), outline.body); all[index]?.line === line; index++) {
    const isDeclared = all[index].text === name && /^([\w*&>,[(]|&&)/.test(all[index - 1].text);
    if (isDeclared && outline.statementOf(index)) return finder.from(index);
  }
  return undefined;
}
