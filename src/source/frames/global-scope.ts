/** Looks names up outside functions, in one code object after another. */

import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { canonicalName, enclosingScopes, isNamedType, qualifiedName, splitName } from '../../dwarf/names.js';
import { isStaticMember } from '../../dwarf/type-reader.js';
import type { Type } from '../../dwarf/types.js';
import { sortedMatches } from '../symbols/code-symbols.js';
import { demangle } from '../symbols/demangle.js';
import { declarationPosition } from '../symbols/image.js';
import type { CodeSymbols, ProgramSymbols } from '../symbols/model.js';
import { fileMatcher } from '../symbols/source-text.js';
import { byteArray } from './builtin-types.js';
import type { Binding, Scope, Variable } from './model.js';
import { declaredIn, strayStatics } from './statics.js';
import { globalLocator } from './variable-locations.js';
import { isStatic, variableOf } from './variables.js';

const HIP_BUILTINS = ['threadIdx', 'blockIdx', 'blockDim', 'gridDim', 'warpSize'];

/** HIP's headers define these as empty objects. The debugger has its own, which give way only to a program's. */
function isHipBuiltin(die: Die): boolean {
  return (
    HIP_BUILTINS.includes(die.name ?? '') &&
    /\/(amd_detail\/|__clang_)[^/]*$/.test(declarationPosition(die)?.file.path ?? '')
  );
}

export function enumeratorBinding(code: CodeSymbols, enumerator: Die): Binding | undefined {
  const type = enumerator.parent && code.image.debugInfo()?.types.read(enumerator.parent);
  const value =
    type?.kind === 'enum' ? type.enumerators.find(({ name }) => name === enumerator.name)?.value : undefined;
  return type && value !== undefined ? { kind: 'enumerator', type, value } : undefined;
}

/** Whether an entry is declared in a file, or in a header that was compiled with it. */
function isFrom(file: string, die: Die): boolean {
  const declared = declarationPosition(die)?.file;
  return die.unit.root().name === file || (declared !== undefined && fileMatcher(file)(declared));
}

function isPlaced(die: Die): boolean {
  return die.has(At.location) || die.has(At.constValue);
}

function bindingOf(code: CodeSymbols, dies: readonly Die[]): Binding | undefined {
  const variables = dies.filter((die) => isStaticMember(die) && !isHipBuiltin(die));
  const variable = variables.find(isPlaced) ?? variables[0];
  if (variable) return { kind: 'variable', variable: variableOf(code, variable) };
  const enumerator = dies.find(({ tag }) => tag === Tag.enumerator);
  return enumerator && enumeratorBinding(code, enumerator);
}

export class GlobalScope implements Scope {
  constructor(
    protected readonly symbols: ProgramSymbols,
    /** Searched first, as each code object has its own copy of a static variable. */
    private readonly home?: CodeSymbols,
    /** The source file whose static variables hide those of other files. */
    private readonly homeFile?: string,
  ) {}

  parameters(): readonly Variable[] {
    return [];
  }

  locals(): readonly Variable[] {
    return [];
  }

  lookup(name: string): Binding | undefined {
    const [, file, rest] = /^'([^']+)'::(.+)$/.exec(name) ?? [];
    if (file) return this.inFile(file, rest);
    const path = this.withoutAlias(splitName(name).path);
    const exact = this.firstOf(this.pathsFor(path), (each) => this.bindingAt(each));
    return exact ?? this.staticOfFunction(path) ?? this.inAnyNamespace(path) ?? this.functionOrSymbol(name);
  }

  lookupType(name: string): Type | undefined {
    const path = this.withoutAlias(splitName(name).path);
    const exact = this.firstOf(this.pathsFor(path), (each) => this.typeAt(each));
    return exact ?? this.firstOf(this.importedPaths(path), (each) => this.typeAt(each));
  }

  complete(prefix: string): string[] {
    const kinds = ['variable', 'function', 'type'] as const;
    return sortedMatches(
      kinds.flatMap((kind) => this.symbols.complete(prefix, kind)),
      prefix,
    );
  }

  /** The namespaces and classes that a name may be relative to, innermost first. */
  protected prefixes(): (readonly string[])[] {
    return [[]];
  }

  private get codeObjects(): readonly CodeSymbols[] {
    const others = this.symbols.codeObjects.filter((code) => code !== this.home);
    return this.home ? [this.home, ...others] : others;
  }

  private pathsFor(path: readonly string[]): (readonly string[])[] {
    return path[0] === '' && path.length > 1 ? [path.slice(1)] : this.prefixes().map((prefix) => [...prefix, ...path]);
  }

  private firstOf<I, T>(items: readonly I[], find: (item: I) => T | undefined): T | undefined {
    for (const item of items) {
      const found = find(item);
      if (found) return found;
    }
    return undefined;
  }

  private entriesAt(code: CodeSymbols, path: readonly string[]): Die[] {
    const info = code.image.debugInfo();
    if (!info) return [];
    const direct = info.lookup(path);
    if (direct.length > 0 || path.length < 2) return direct;
    // The qualifier may be a typedef, an enum that is not scoped, or a class that inherits the name.
    const [qualifier] = this.entriesAt(code, path.slice(0, -1)).filter(isNamedType);
    const holders = qualifier ? [qualifier] : [];
    for (const holder of holders) {
      const sources = holder.tag === Tag.typedef ? [holder] : holder.childrenTagged(Tag.inheritance);
      holders.push(
        ...sources.flatMap((source) => source.reference(At.type) ?? []).filter((each) => !holders.includes(each)),
      );
    }
    const last = path[path.length - 1];
    return info
      .named(last)
      .filter((die) => canonicalName(die.name ?? '') === last && holders.includes(die.declaration.parent as Die));
  }

  private typeAt(path: readonly string[]): Type | undefined {
    return this.firstOf(this.codeObjects, (code) => {
      const die = this.entriesAt(code, path).find(isNamedType);
      return die && code.image.debugInfo()?.types.read(die);
    });
  }

  private bindingAt(path: readonly string[]): Binding | undefined {
    const value = this.valueAt(path, this.homeFile) ?? this.valueAt(path);
    if (value) return value;
    // A constructor has the name of its class, and in an expression the name means the class.
    const type = this.typeAt(path);
    if (type) return { kind: 'type', type };
    const isConstructor = path.length > 1 && path.at(-1) === path.at(-2)?.replace(/<.*/, '');
    const functions = isConstructor ? undefined : this.functionsAt(path);
    if (functions) return functions;
    const isNamespace = this.codeObjects.some((code) =>
      this.entriesAt(code, path).some(({ tag }) => tag === Tag.namespace),
    );
    return isNamespace ? { kind: 'namespace' } : undefined;
  }

  private valueAt(path: readonly string[], file?: string): Binding | undefined {
    const isWanted = (die: Die): boolean => file === undefined || isFrom(file, die);
    return this.firstOf(this.codeObjects, (code) => bindingOf(code, this.entriesAt(code, path).filter(isWanted)));
  }

  /** `'file.hip'::name`. */
  private inFile(file: string, name: string): Binding | undefined {
    const functions = this.codeObjects
      .flatMap((code) => code.functionsNamed(`::${name}`))
      .filter(({ declaredAt }) => declaredAt && fileMatcher(file)(declaredAt.file));
    return (
      this.valueAt(splitName(name).path, file) ?? (functions.length > 0 ? { kind: 'functions', functions } : undefined)
    );
  }

  /** Follows `namespace short = a::b`. */
  private withoutAlias(path: readonly string[]): readonly string[] {
    const entries = path.length > 1 ? this.codeObjects.flatMap((code) => this.entriesAt(code, [path[0]])) : [];
    const target = entries.find(({ tag }) => tag === Tag.importedDeclaration)?.reference(At.import);
    return target ? [...splitName(qualifiedName(target) ?? '').path, ...path.slice(1)] : path;
  }

  /** The path may leave out anonymous and inline namespaces, which only the debug info can tell. */
  private functionsAt(path: readonly string[]): Binding | undefined {
    const [qualifier, last] = [path.slice(0, -1), path[path.length - 1]];
    const isMeant = (code: CodeSymbols, die: Die): boolean =>
      die.tag === Tag.subprogram && this.entriesAt(code, [...qualifier, canonicalName(die.name ?? '')]).includes(die);
    const found = this.codeObjects.flatMap(
      (code) =>
        code.image
          .debugInfo()
          ?.named(last)
          .filter((die) => isMeant(code, die)) ?? [],
    );
    const spelled = found.map((die) => [...splitName(qualifiedName(die) ?? '').path.slice(0, -1), last]);
    const names = new Set([path, ...spelled].map((each) => each.join('::')));
    return this.firstOf([...names], (name) => this.functionsNamed(`::${name}`));
  }

  private functionsNamed(name: string): Binding | undefined {
    return this.firstOf(this.codeObjects, (code) => {
      const functions = code.functionsNamed(name);
      return functions.length > 0 ? { kind: 'functions', functions } : undefined;
    });
  }

  /** `kernel::tile`. */
  private staticOfFunction(path: readonly string[]): Binding | undefined {
    if (path.length < 2 || (path.length === 2 && path[0] === '')) return undefined;
    return this.firstOf(this.codeObjects, (code) => {
      const info = code.image.debugInfo();
      const [owner, ...overloads] = code.functionSites(path.slice(0, -1).join('::')).map((site) => site.function.die);
      if (!info || !owner || overloads.some((other) => other?.declaration !== owner.declaration)) return undefined;
      const die = [...declaredIn(owner), ...strayStatics(info, owner)].find(
        (each) => each.tag === Tag.variable && each.name === path.at(-1),
      );
      const variable = die && isStatic(code, die) ? variableOf(code, die) : undefined;
      return variable && { kind: 'variable', variable };
    });
  }

  /** What a using-directive could make of a name: its full path, if just one namespace has it. */
  private importedPaths(path: readonly string[]): (readonly string[])[] {
    if (path[0] === '') return [];
    const prefixes = this.codeObjects
      .flatMap((code) => code.image.debugInfo()?.named(path[0]) ?? [])
      .map(enclosingScopes)
      .filter((scopes) => scopes.length > 0 && scopes.every(({ tag }) => tag === Tag.namespace))
      .map((scopes) => scopes.flatMap(({ name }) => name ?? []));
    return new Set(prefixes.map(String)).size === 1 ? [[...prefixes[0], ...path]] : [];
  }

  private inAnyNamespace(path: readonly string[]): Binding | undefined {
    return this.firstOf(this.importedPaths(path), (each) => this.bindingAt(each));
  }

  /** Without debug info, a variable is just its bytes. */
  private functionOrSymbol(name: string): Binding | undefined {
    const data = this.firstOf(this.codeObjects, (code): Binding | undefined => {
      const symbol = HIP_BUILTINS.includes(name)
        ? undefined
        : code.image.objects().find((each) => demangle(each.name) === name);
      if (!symbol) return undefined;
      const [type, locate] = [byteArray(symbol.end - symbol.start), globalLocator(code, symbol.start, name)];
      return { kind: 'variable', variable: { name, type, livesInFrame: false, locate } };
    });
    if (data || name.startsWith('_Z') || name.includes('(')) return data ?? this.functionsNamed(name);
    const labels = this.codeObjects.flatMap((code) => code.labelsNamed(name));
    return labels.length > 0 ? { kind: 'functions', functions: labels } : undefined;
  }
}
