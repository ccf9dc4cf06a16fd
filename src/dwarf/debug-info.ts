import { posix } from 'node:path';
import { cached, lastAtOrBefore, lazy } from '../common/collections.js';
import type { AddressRange } from '../common/ranges.js';
import { At, Tag } from './constants.js';
import type { Die, Unit } from './die.js';
import {
  canonicalName,
  enclosingScopes,
  isNamedType,
  isRecord,
  qualifiedName,
  withoutTemplateArguments,
} from './names.js';
import type { Sections } from './sections.js';
import { TypeReader } from './type-reader.js';
import type { Type } from './types.js';
import { readUnits } from './unit.js';

interface Span<T> extends AddressRange {
  readonly item: T;
}

function spansOf<T>(items: readonly T[], rangesOf: (item: T) => readonly AddressRange[]): Span<T>[] {
  return items.flatMap((item) => rangesOf(item).map((range) => ({ ...range, item }))).sort((a, b) => a.start - b.start);
}

function itemAt<T>(spans: readonly Span<T>[], address: number): T | undefined {
  const span = spans[lastAtOrBefore(spans, address, ({ start }) => start)];
  return span && address < span.end ? span.item : undefined;
}

function isCodeScope(die: Die): boolean {
  return die.tag === Tag.lexicalBlock || die.tag === Tag.inlinedSubroutine;
}

function mayHoldTypes(die: Die): boolean {
  const isScope = isRecord(die) || die.tag === Tag.namespace || die.tag === Tag.lexicalBlock;
  return isScope || (die.tag === Tag.subprogram && !die.has(At.declaration));
}

/** The entries that are declared outside functions. */
function outerEntries(scope: Die, intoRecords: boolean, found: Die[] = []): Die[] {
  for (const child of scope.children) {
    found.push(child);
    const opens =
      child.tag === Tag.namespace || (intoRecords && (isRecord(child) || child.tag === Tag.enumerationType));
    if (opens) outerEntries(child, intoRecords, found);
  }
  return found;
}

function enclosingFunction(die: Die): Die | undefined {
  let scope = die.parent;
  while (scope && scope.tag !== Tag.subprogram) scope = scope.parent;
  return scope;
}

/** What two files have in common for the same class. Each function may have a class of its own by one name. */
function recordKey(die: Die): string {
  const owner = enclosingFunction(die);
  return `${owner ? (owner.linkageName ?? owner.name) : ''} ${canonicalName(qualifiedName(die) ?? '')}`;
}

/** Returns whether other source files mean the same class by its name. */
function isShared(die: Die): boolean {
  return !enclosingFunction(die) && !recordKey(die).includes('(anonymous namespace)');
}

/**
 * A lambda's type is named by its line, so each instance of a template around it gives classes of one name. Only the
 * linkage names of their methods tell them apart.
 */
function definitionAmong(candidates: readonly Die[], declaration: Die): Die | undefined {
  if (candidates.length < 2 || !declaration.name?.includes('(lambda at ')) return candidates[0];
  const methods = new Set(declaration.children.flatMap(({ linkageName }) => linkageName ?? []));
  return candidates.find(({ children }) => children.some(({ linkageName = '' }) => methods.has(linkageName)));
}

/** The blocks and inlined calls in a function, each before those that it holds. */
export function scopesWithin(scope: Die, found: Die[] = []): Die[] {
  for (const child of scope.children.filter(isCodeScope)) {
    found.push(child);
    scopesWithin(child, found);
  }
  return found;
}

/** The DWARF of one file, at the file's own addresses. Each index is built when it is first needed. */
export class DebugInfo {
  readonly units: readonly Unit[];
  readonly types = new TypeReader(
    (declaration) => this.definitionOf(declaration),
    (declaration) => this.foreignType(declaration),
  );
  private readonly recordsOfUnit = new Map<Unit, Map<string, Die[]>>();
  private readonly functionSpans = new Map<Unit, Span<Die>[]>();

  /** `others` are the program's other files, which may define a class that this one only declares. */
  constructor(
    sections: Sections,
    private readonly others: () => Iterable<DebugInfo> = () => [],
  ) {
    this.units = readUnits(sections);
  }

  private readonly unitSpans = lazy(() =>
    spansOf(this.units, (unit) => (unit.root().ranges.length > 0 ? unit.root().ranges : this.spansIn(unit))),
  );

  /** Everything with a name outside functions, by its last component without template arguments. */
  private readonly byName = lazy(() => {
    const index = new Map<string, Die[]>();
    for (const die of this.units.flatMap((unit) => outerEntries(unit.root(), true))) {
      const isField = die.tag === Tag.member && !die.has(At.declaration);
      const name = isField || die.tag === Tag.baseType ? undefined : die.name;
      if (name) cached(index, withoutTemplateArguments(canonicalName(name)), () => []).push(die);
    }
    return index;
  });

  /** The inlined copies of each function, by its declaration. */
  readonly inlinedCopies = lazy(() => {
    const copies = new Map<Die, Die[]>();
    for (const die of this.functions().flatMap((outer) => scopesWithin(outer))) {
      if (die.tag === Tag.inlinedSubroutine && die.ranges.length > 0)
        cached(copies, die.declaration, () => []).push(die);
    }
    return copies;
  });

  /** The functions that have code of their own. */
  readonly functions = lazy(() => [
    ...new Set(this.units.flatMap((unit) => this.spansIn(unit).map(({ item }) => item))),
  ]);

  /** Every struct, class and union that the file defines, in functions too. */
  recordTypes(): Type[] {
    const scopes = this.units.map((unit) => unit.root());
    for (const { children } of scopes) for (const child of children) if (mayHoldTypes(child)) scopes.push(child);
    return scopes.filter((die) => isRecord(die) && !die.has(At.declaration)).map((die) => this.types.read(die));
  }

  /** This is false for line tables alone. */
  readonly hasTypes = lazy(() =>
    this.units.some((unit) => unit.root().children.some(({ tag }) => tag === Tag.baseType)),
  );

  /** The entries of functions that have neither a name nor code. */
  namelessFunctions(): Die[] {
    const outer = this.units.flatMap((unit) => unit.root().children);
    return outer.filter((die) => die.tag === Tag.subprogram && die.abbreviation.attributes.length === 0);
  }

  unitAt(address: number): Unit | undefined {
    return itemAt(this.unitSpans(), address);
  }

  functionAt(address: number): Die | undefined {
    const unit = this.unitAt(address);
    return unit && itemAt(this.spansIn(unit), address);
  }

  /** The function at an address, then the blocks and inlined calls in it that hold the address, outermost first. */
  scopesAt(address: number): Die[] {
    const scopes: Die[] = [];
    for (let scope = this.functionAt(address); scope; ) {
      scopes.push(scope);
      scope = scope.children.find((child) => isCodeScope(child) && child.covers(address));
    }
    return scopes;
  }

  /** The entries outside functions whose own name is `component`, whatever their template arguments. */
  named(component: string): readonly Die[] {
    return this.byName().get(withoutTemplateArguments(component)) ?? [];
  }

  /** The entries of exactly this qualified name. Anonymous and inline namespaces may be left out of it. */
  lookup(path: readonly string[]): Die[] {
    const last = path[path.length - 1];
    return this.named(last).filter((die) => {
      if (canonicalName(die.name ?? '') !== last) return false;
      let matched = 0;
      for (const scope of enclosingScopes(die)) {
        if (matched < path.length - 1 && canonicalName(scope.name ?? '') === path[matched]) matched++;
        else if (scope.name !== undefined && !scope.flag(At.exportSymbols)) return false;
      }
      return matched === path.length - 1;
    });
  }

  /** Every entry outside functions that has a name. */
  allNamed(): Die[] {
    return [...this.byName().values()].flat();
  }

  /** The host's half of the same source file is searched first. It is the surest, and spares reading all the rest. */
  private foreignType(declaration: Die): Type | undefined {
    const key = recordKey(declaration);
    const source = posix.basename(declaration.unit.root().name ?? '');
    for (const wantsTwin of isShared(declaration) ? [true, false] : [true]) {
      for (const other of this.others()) {
        for (const unit of other === this ? [] : other.units) {
          const isTwin = posix.basename(unit.root().name ?? '') === source;
          const definition = isTwin === wantsTwin && definitionAmong(other.recordsOf(unit).get(key) ?? [], declaration);
          if (definition) return other.types.read(definition);
        }
      }
    }
    return undefined;
  }

  /** The keys come from `recordKey`. Records within functions are included. */
  private recordsOf(unit: Unit): Map<string, Die[]> {
    return cached(this.recordsOfUnit, unit, () => {
      const found = new Map<string, Die[]>();
      const scopes = [unit.root()];
      for (const scope of scopes) {
        if (isRecord(scope) && scope.name && !scope.has(At.declaration))
          cached(found, recordKey(scope), () => []).push(scope);
        for (const child of scope.children) if (mayHoldTypes(child)) scopes.push(child);
      }
      return found;
    });
  }

  private definitionOf(declaration: Die): Die | undefined {
    if (enclosingFunction(declaration)) return undefined;
    const name = qualifiedName(declaration);
    const candidates = this.named(canonicalName(declaration.name ?? '')).filter(
      (die) => isNamedType(die) && die.tag !== Tag.typedef && !die.has(At.declaration) && qualifiedName(die) === name,
    );
    return definitionAmong(candidates, declaration);
  }

  /** Compilers define even a method or a lambda outside its class, so only namespaces are searched. */
  private spansIn(unit: Unit): Span<Die>[] {
    return cached(this.functionSpans, unit, () => {
      const functions = outerEntries(unit.root(), false).filter((die) => die.tag === Tag.subprogram);
      return spansOf(functions, (die) => die.ranges);
    });
  }
}
