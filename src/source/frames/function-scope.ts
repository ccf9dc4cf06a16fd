import { cached, lazy } from '../../common/collections.js';
import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { macrosOf } from '../../dwarf/macros.js';
import { canonicalName, enclosingScopes, isNamedType, splitName } from '../../dwarf/names.js';
import { type Type, underlying } from '../../dwarf/types.js';
import { analysisOf } from '../machine-code/code-analysis.js';
import { sortedMatches } from '../symbols/code-symbols.js';
import { declarationPosition } from '../symbols/image.js';
import type { CodeSymbols, FunctionSymbol, ProgramSymbols, SourceLevel, SourcePosition } from '../symbols/model.js';
import { builtinType } from './builtin-types.js';
import { type Definer, definingLevel, type Field, fieldsOf, isLambdaCall } from './captures.js';
import { currencyOf } from './currency/currency.js';
import { currentLocator } from './currency/current-location.js';
import { enumeratorBinding, GlobalScope } from './global-scope.js';
import { namedArguments, withKernelArguments } from './kernel-arguments.js';
import type { Binding, Scope, Variable } from './model.js';
import { dynamicArraysAt } from './shared-memory/declarations.js';
import { declaredIn, strayStatics } from './statics.js';
import { dynamicArrayOf, isStatic, membersOf, targetOf, variableOf } from './variables.js';
import type { CodePoint } from './wave-machine.js';

export interface ScopeOptions {
  /** Where the variables' locations are taken from, if not from the scope's own pc: where a lane was switched off. */
  readonly valuesAt?: number;
  /** The shared memory that the launch added to the kernel's own. */
  readonly dynamicBytes?: number;
}

/** What clang names the variables that it makes up for a range-based `for` and for an array of variable length. */
const COMPILER_VARIABLES = /^(__(range|begin|end)\d*|__vla_expr\d+)$/;

/** The names that one level of source sees at a pc. */
export class FunctionScope extends GlobalScope {
  readonly function: FunctionSymbol;
  private readonly code: CodeSymbols;
  private readonly position?: SourcePosition;
  private readonly point: CodePoint;
  /** The blocks around the pc, innermost first, and then the function. */
  private readonly blocks: readonly Die[];
  private readonly bindings = new Map<string, Binding | undefined>();

  constructor(
    private readonly program: ProgramSymbols,
    private readonly pc: number,
    level: SourceLevel,
    private readonly options: ScopeOptions = {},
  ) {
    super(program, level.function.code, level.function.die?.declaration.unit.root().name);
    ({ function: this.function, position: this.position } = level);
    const { code, die } = this.function;
    this.code = code;
    const owner = code.functionAt(pc) ?? this.function;
    this.point = options.valuesAt === undefined ? { owner, pc } : { owner, pc: options.valuesAt, resumesAt: pc };
    const scopes = code.image.scopesAt(pc - code.loadBias);
    const own = die ? scopes.slice(scopes.indexOf(die)) : [];
    const inlinedAt = own.findIndex((scope, index) => index > 0 && scope.tag === Tag.inlinedSubroutine);
    this.blocks = (inlinedAt < 0 ? own : own.slice(0, inlinedAt)).reverse();
  }

  override readonly parameters = lazy((): readonly Variable[] => {
    const { die } = this.function;
    const entries = die ? declaredIn(die).filter(({ tag }) => tag === Tag.formalParameter) : [];
    if (entries.length === 0) return namedArguments(this.function);
    const all = entries.map((entry) => ({ ...this.ownVariable(entry), die: entry }));
    return withKernelArguments(all, this.function, this.point).filter(({ name }) => name !== '' && name !== '@entry');
  });

  override readonly locals = lazy((): readonly Variable[] => {
    const declared = this.declared().filter(({ tag }) => tag === Tag.variable);
    const variables = declared.map((die) => this.ownVariable(die));
    const start = this.function.declaredAt?.line ?? 0;
    return [
      ...variables.flatMap((variable) => (variable.name === '' ? membersOf(variable) : [variable])),
      ...this.dynamicArrays().filter(({ declaredAt }) => (declaredAt?.line ?? 0) >= start),
    ].filter(({ name }) => !COMPILER_VARIABLES.test(name));
  });

  override lookup(name: string): Binding | undefined {
    return cached(this.bindings, name, () => this.lookupInFunction(name) ?? super.lookup(name));
  }

  override lookupType(name: string): Type | undefined {
    const types = this.code.image.debugInfo()?.types;
    const die = this.surroundings().find(
      (each) => (isNamedType(each) || each.tag === Tag.templateTypeParameter) && each.name === name,
    );
    if (die) return isNamedType(die) ? types?.read(die) : types?.typeOf(die);
    return super.lookupType(name);
  }

  override complete(prefix: string): string[] {
    const own = [...this.locals(), ...this.parameters(), ...this.members(), ...this.dynamicArrays()];
    return sortedMatches([...own.map(({ name }) => name), ...super.complete(prefix)], prefix);
  }

  protected override prefixes(): (readonly string[])[] {
    // A lambda is in the namespaces of the function that it is written in.
    const outermost = this.enclosingFunctions().at(-1) ?? this.function.die;
    const names = outermost ? enclosingScopes(outermost).flatMap(({ name }) => (name ? canonicalName(name) : [])) : [];
    return [...names.map((_, dropped) => names.slice(0, names.length - dropped)), []];
  }

  private ownVariable(entry: Die): Variable {
    const variable = variableOf(this.code, entry, this.point);
    const { die } = this.function;
    const { type, locate } = variable;
    if (!die || !variable.livesInFrame || !this.point.owner.isOptimized || locate().kind === 'optimized_out')
      return variable;
    return { ...variable, locate: currentLocator(locate, entry, type, die, this.point) };
  }

  /** The entries of the blocks and the function. */
  private readonly declared = lazy((): Die[] => {
    const [info, die] = [this.code.image.debugInfo(), this.function.die];
    // The optimiser lists variables as it meets them.
    const byLine = (a: Die, b: Die): number =>
      (declarationPosition(a)?.line ?? 0) - (declarationPosition(b)?.line ?? 0);
    const entries = [
      ...this.blocks.flatMap((block) => declaredIn(block).toSorted(byLine)),
      ...(info && die ? strayStatics(info, die) : []),
    ];
    return entries.filter((entry) => entry.tag !== Tag.variable || !this.isOutranked(entry, entries));
  });

  /** clang lists the statics of all blocks with the function. Of two with one name, the one declared last so far counts. */
  private isOutranked(entry: Die, entries: readonly Die[]): boolean {
    const rivals = entries.filter(
      (other) => other.tag === Tag.variable && other.parent === entry.parent && other.name === entry.name,
    );
    if (rivals.length < 2 || entry.name === undefined) return false;
    const isBehind = (die: Die): boolean => (declarationPosition(die)?.line ?? 0) <= (this.position?.line ?? 0);
    return entry !== (rivals.findLast(isBehind) ?? rivals[0]);
  }

  private enclosingFunctions(): Die[] {
    const found: Die[] = [];
    for (let scope = this.function.die?.declaration.parent; scope; scope = scope.declaration.parent) {
      if (scope.tag === Tag.subprogram) found.push(scope);
    }
    return found;
  }

  /** The entries of the function, the template arguments of its classes, and what the functions around it declare. */
  private readonly surroundings = lazy((): Die[] => {
    const { die } = this.function;
    const isTemplateArgument = ({ tag }: Die): boolean =>
      tag === Tag.templateTypeParameter || tag === Tag.templateValueParameter;
    const functions = [...(die ? [die] : []), ...this.enclosingFunctions()];
    const templates = functions
      .flatMap((each) => [...each.origins, ...enclosingScopes(each).reverse()])
      .filter(({ tag }) => tag !== Tag.namespace);
    const outer = this.enclosingFunctions().flatMap(declaredIn);
    return [
      ...this.declared(),
      ...templates.flatMap((each) => each.children.filter(isTemplateArgument)),
      ...outer.filter(
        (each) =>
          each.tag !== Tag.formalParameter &&
          (each.tag !== Tag.variable || each.has(At.constValue) || isStatic(this.code, each)),
      ),
    ];
  });

  private readonly dynamicArrays = lazy((): Variable[] =>
    (this.position ? dynamicArraysAt(this.position) : []).map((array) => {
      const element = this.typeWritten(array.elementType);
      return dynamicArrayOf(this.code, array, element, this.options.dynamicBytes);
    }),
  );

  private typeWritten(text: string): Type | undefined {
    if (!text.endsWith('*'))
      return this.lookupType(text.replace(/^(struct|class|union|typename) /, '')) ?? builtinType(text);
    return { kind: 'pointer', size: 8, target: this.typeWritten(text.slice(0, -1).trim()) ?? { kind: 'void' } };
  }

  private readonly members = lazy((): Field[] => {
    const self = this.parameters().find(({ name }) => name === 'this');
    if (!self) return [];
    const levels = this.code.levelsAt(this.pc);
    const outer = levels.slice(levels.findIndex((level) => level.function === this.function) + 1);
    const level = definingLevel(this.function, this.enclosingFunctions()[0], outer);
    const definer = level && new FunctionScope(this.program, this.pc, level, this.options).asDefiner(level);
    return fieldsOf(self, { function: this.function, outer, definer });
  });

  private asDefiner(level: SourceLevel): Definer {
    const { code, die: owner } = this.function;
    const variable: Definer['variable'] = (name, line) => {
      const entries = [...this.declared(), ...(owner ? declaredIn(owner) : [])];
      const die = entries.find((each) => each.name === name && (declarationPosition(each)?.line ?? 0) <= line);
      const found = [...this.locals(), ...this.parameters()].find(
        (each) => die && each.name === name && each.declaredAt?.line === declarationPosition(die)?.line,
      );
      // The size of a wave changes only how wide some operands are.
      return (
        found &&
        die &&
        owner && { variable: found, currency: currencyOf(analysisOf(code.image, 64), owner, die, found.type) }
      );
    };
    return { level, pc: (this.point.resumesAt ?? this.pc) - code.loadBias, variable, fields: this.members };
  }

  captures(): readonly Variable[] {
    const self = this.parameters().find(({ name }) => name === 'this');
    const record = self && underlying(targetOf(self)?.type ?? self.type);
    const isLambda = record && 'members' in record && isLambdaCall(this.function, record);
    return isLambda ? this.members().filter(({ name }) => name !== 'this' && name !== '__this') : [];
  }

  get macro(): Scope['macro'] {
    const { position } = this;
    const unit = this.function.die?.declaration.unit;
    if (!unit || !position || macrosOf(unit).isEmpty) return undefined;
    return (name) => macrosOf(unit).at(name, position.file.path, position.line);
  }

  private lookupInFunction(name: string): Binding | undefined {
    const { path } = splitName(name);
    if (path.length > 1) return this.scopedEnumerator(path);
    const named = (variables: readonly Variable[]): Variable | undefined =>
      variables.find((each) => each.name === name);
    const passed = this.parameters().find((each) => `${each.name}@entry` === name);
    if (passed?.atEntry && !named(this.parameters()))
      return { kind: 'variable', variable: { ...passed, name, locate: passed.atEntry } };
    // In a lambda, `this` is the captured one, as it is in the source.
    const variable =
      named(this.locals()) ??
      (name === 'this' ? named(this.members()) : undefined) ??
      named(this.parameters()) ??
      named(this.members());
    if (variable) return { kind: 'variable', variable };

    const entries = this.surroundings();
    const value = entries.find(
      (die) => (die.tag === Tag.variable || die.tag === Tag.templateValueParameter) && die.name === name,
    );
    const other = value ? variableOf(this.code, value, this.point) : named(this.dynamicArrays());
    if (other) return { kind: 'variable', variable: other };
    const enums = entries.filter((die) => die.tag === Tag.enumerationType && !die.flag(At.enumClass));
    const enumerator = enums.flatMap(({ children }) => children).find((die) => die.name === name);
    if (enumerator) return enumeratorBinding(this.code, enumerator);
    const type = entries.some((die) => die.name === name) ? this.lookupType(name) : undefined;
    return type && { kind: 'type', type };
  }

  /** `Color::red`, where the enum is local or a template argument. */
  private scopedEnumerator([qualifier, name, ...rest]: readonly string[]): Binding | undefined {
    const type = rest.length === 0 && qualifier !== '' ? this.lookupType(qualifier) : undefined;
    const bare = type && underlying(type);
    const value = bare?.kind === 'enum' ? bare.enumerators.find((each) => each.name === name)?.value : undefined;
    return bare && value !== undefined ? { kind: 'enumerator', type: bare, value } : undefined;
  }
}
