import { posix } from 'node:path';
import { cached } from '../../common/collections.js';
import { type AddressRange, contains } from '../../common/ranges.js';
import { At, Tag } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { isNamedType, qualifiedName, splitName, withoutTemplateArguments } from '../../dwarf/names.js';
import type { Type } from '../../dwarf/types.js';
import { demangle, withoutReturnType } from './demangle.js';
import { DeviceFunction, namesFunction, OPENCL_BODY_PREFIX } from './function-symbol.js';
import { type CodeImage, callPosition, type NamedRange } from './image.js';
import type { IndexedSpan } from './line-index.js';
import { chooseLineSites, innermostFunction } from './line-sites.js';
import type {
  BreakpointSite,
  CodeSymbols,
  ElfSymbolAt,
  FunctionSymbol,
  LineSpan,
  SourceFile,
  SourceLevel,
  SourcePosition,
  Symbols,
} from './model.js';
import { fileMatcher } from './source-text.js';
import { standInPosition } from './stand-ins.js';

export function sortedMatches(names: Iterable<string | undefined>, prefix: string): string[] {
  return [...new Set(names)].filter((name): name is string => name?.startsWith(prefix) ?? false).sort();
}

export function uniqueBy<T>(items: readonly T[], key: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

export class LoadedCode implements CodeSymbols {
  private readonly functions = new Map<Die | NamedRange, FunctionSymbol>();
  private readonly spans = new Map<number, LineSpan | undefined>();

  constructor(
    readonly image: CodeImage,
    readonly loadBias: number,
  ) {}

  get textRange(): AddressRange {
    const sections = this.image.textSections();
    if (sections.length === 0) return { start: this.loadBias, end: this.loadBias };
    return {
      start: this.loadBias + Math.min(...sections.map(({ address }) => address)),
      end: this.loadBias + Math.max(...sections.map(({ address, size }) => address + size)),
    };
  }

  get hasDebugInfo(): boolean {
    return this.image.codeObject.elf.section('.debug_info') !== undefined && this.image.debugInfo() !== undefined;
  }

  get processor(): string {
    return this.image.codeObject.target.processor;
  }

  readImage(address: number, length: number): Uint8Array | undefined {
    return this.image.read(address - this.loadBias, length);
  }

  loadedAt(loadBias: number): CodeSymbols {
    return new LoadedCode(this.image, loadBias);
  }

  functionAt(address: number): FunctionSymbol | undefined {
    const own = address - this.loadBias;
    const [die] = this.image.scopesAt(own);
    if (die) return this.functionOf(die);
    const symbol = this.image.functionAt(own);
    return symbol && cached(this.functions, symbol, () => new DeviceFunction(this, undefined, symbol));
  }

  levelsAt(address: number): SourceLevel[] {
    const dies = this.image.scopesAt(address - this.loadBias).filter(({ tag }) => tag !== Tag.lexicalBlock);
    const position = this.positionAt(address);
    const plain = dies.length === 0 ? this.functionAt(address) : undefined;
    if (plain) return [{ function: plain, position }];
    return dies.reverse().map((die, level) => ({
      function: this.functionOf(die),
      position: level === 0 ? position : callPosition(dies[level - 1]),
    }));
  }

  lineAt(address: number): LineSpan | undefined {
    const span = this.spanAt(address - this.loadBias);
    return span && this.loadedSpan(span);
  }

  symbolAt(address: number): ElfSymbolAt | undefined {
    const own = address - this.loadBias;
    const symbol = this.image.functionAt(own) ?? this.image.objectAt(own);
    const label = symbol ?? this.image.labels().find(({ start }) => start === own);
    return label && { name: demangle(label.name), linkageName: label.name, offset: own - label.start };
  }

  functionsNamed(name: string): FunctionSymbol[] {
    const wanted = splitName(name);
    const last = wanted.path[wanted.path.length - 1];
    // A mangled name holds the identifier as it is, which spares demangling all the others.
    const identifier = /^operator\b/.test(last) ? '' : withoutTemplateArguments(last).replace('~', '');
    const found = this.image
      .functions()
      .filter((symbol) => symbol.name.includes(identifier))
      .flatMap(({ start }) => this.functionAt(start + this.loadBias) ?? [])
      .filter((candidate) => candidate.linkageName === name || namesFunction(wanted, candidate));
    return [...new Set(found)];
  }

  labelsNamed(name: string): FunctionSymbol[] {
    return this.image
      .labels()
      .filter((label) => label.name === name)
      .map((label) => cached(this.functions, label, () => new DeviceFunction(this, undefined, label)));
  }

  functionSites(name: string, file?: string): BreakpointSite[] {
    const wanted = splitName(name);
    const info = this.image.debugInfo();
    const last = withoutTemplateArguments(wanted.path[wanted.path.length - 1]);
    const inlined = [...(info?.inlinedCopies() ?? [])]
      .filter(([declaration]) => declaration.name?.startsWith(last.split(' ')[0]) || declaration.linkageName === name)
      .flatMap(([, copies]) => copies.map((copy) => this.functionOf(copy)))
      .filter((copy) => copy.linkageName === name || namesFunction(wanted, copy));
    const sites = [...this.functionsNamed(name), ...inlined]
      .filter(({ declaredAt }) => file === undefined || (declaredAt && fileMatcher(file)(declaredAt.file)))
      .map((each) => {
        const level = this.levelsAt(each.bodyStart).find((candidate) => candidate.function === each);
        return { address: each.bodyStart, function: each, position: level?.position };
      });
    return this.tidied(sites.length > 0 ? sites : this.labelSites(name, file));
  }

  lineSites(file: string, line: number): BreakpointSite[] {
    const candidates = [...this.spansByPath(file).values()].flatMap((spans) =>
      chooseLineSites(this.image, spans, line),
    );
    const sites = candidates.flatMap(({ address: own, position, scopes }): BreakpointSite[] => {
      const address = own + this.loadBias;
      const die = innermostFunction(scopes);
      const owner = die ? this.functionOf(die) : this.functionAt(address);
      if (!owner) return [];
      if (owner.isInlined || address >= owner.bodyStart) return [{ address, function: owner, position }];
      return [{ address: owner.bodyStart, function: owner, position: this.levelsAt(owner.bodyStart).at(-1)?.position }];
    });
    return this.tidied(sites);
  }

  lineSpans(file: string, line: number): LineSpan[] {
    const spans = [...this.spansByPath(file).values()]
      .flat()
      .filter((span) => span.line === line && span.start < span.end);
    return spans
      .sort((a, b) => a.start - b.start)
      .map((span) => this.loadedSpan(this.image.lineAt(span.start) ?? span));
  }

  sourceFiles(file?: string): SourceFile[] {
    return [...this.spansByPath(file).values()].map(([first]) => first.file);
  }

  typeNamed(name: string): Type | undefined {
    const info = this.image.debugInfo();
    const { path } = splitName(name.replace(/^::/, ''));
    const die = info?.lookup(path).find(isNamedType);
    return die && info?.types.read(die);
  }

  complete(prefix: string, kind: Parameters<Symbols['complete']>[1]): string[] {
    const named = (keep: (die: Die) => boolean): (string | undefined)[] =>
      (this.image.debugInfo()?.allNamed() ?? []).filter(keep).map(qualifiedName);
    switch (kind) {
      case 'file':
        return sortedMatches(
          this.sourceFiles().flatMap(({ name }) => [name, posix.basename(name)]),
          prefix,
        );
      case 'type':
        return sortedMatches(named(isNamedType), prefix);
      case 'variable':
        return sortedMatches(
          named((die) => die.tag === Tag.variable && !die.has(At.declaration)),
          prefix,
        );
      case 'function': {
        const symbols = this.image.functions().map(({ name }) => withoutReturnType(demangle(name)));
        const inlined = [...(this.image.debugInfo()?.inlinedCopies().keys() ?? [])].map(qualifiedName);
        return sortedMatches([...symbols.map((name) => splitName(name).path.join('::')), ...inlined], prefix);
      }
    }
  }

  private labelSites(name: string, owner?: string): BreakpointSite[] {
    const inSource = (die: Die): number[] =>
      die.tag === Tag.label && die.name === name
        ? [(die.address(At.lowPc) ?? Number.NaN) + this.loadBias]
        : die.children.flatMap(inSource);
    const labels = owner === undefined ? this.labelsNamed(name) : [];
    const owners = owner === undefined ? [] : this.functionSites(owner).flatMap((site) => site.function.die ?? []);
    return [...labels.map(({ entry }) => entry), ...owners.flatMap(inSource)]
      .filter((address) => contains(this.textRange, address))
      .map((address) => ({ address, ...(this.levelsAt(address)[0] ?? { function: labels[0] }) }));
  }

  protected describe(die: Die, symbol: NamedRange | undefined): FunctionSymbol {
    return new DeviceFunction(this, die, symbol);
  }

  protected functionOf(die: Die): FunctionSymbol {
    return cached(this.functions, die, () => {
      const symbol = die.tag === Tag.subprogram ? this.image.functionAt(die.ranges[0].start) : undefined;
      return this.describe(die, symbol);
    });
  }

  private positionAt(address: number): SourcePosition | undefined {
    const span = this.spanAt(address - this.loadBias);
    return span && { file: span.file, line: span.line };
  }

  /** Stepping asks about the same few addresses again and again, and a stand-in takes long to find. */
  private spanAt(own: number): LineSpan | undefined {
    return cached(this.spans, own, () => this.findSpan(own));
  }

  private findSpan(own: number): LineSpan | undefined {
    const span = this.image.lineAt(own);
    const row = this.image.linesAround(own)?.rowAt(own);
    const standIn = row?.line === 0 ? standInPosition(this.image, own) : undefined;
    if (!row || !standIn || (standIn.line === span?.line && standIn.file.path === span.file.path)) return span;
    return { file: standIn.file, line: standIn.line, isStatement: false, start: row.address, end: own + 4 };
  }

  private loadedSpan({ file, line, isStatement, start, end }: LineSpan): LineSpan {
    return { file, line, isStatement, start: start + this.loadBias, end: end + this.loadBias };
  }

  /** The spans of each file that `typed` names, or of every file. */
  private spansByPath(typed?: string): Map<string, IndexedSpan[]> {
    const isNamed = typed === undefined ? (): boolean => true : fileMatcher(typed);
    const wanted = (file?: SourceFile): boolean => file !== undefined && isNamed(file);
    const found = new Map<string, IndexedSpan[]>();
    for (const unit of this.image.debugInfo()?.units ?? []) {
      if (!unit.lineTable()?.files.some(wanted)) continue;
      for (const [path, spans] of this.image.linesOf(unit)?.files ?? []) {
        if (wanted(spans[0].file)) found.set(path, (found.get(path) ?? []).concat(spans));
      }
    }
    return found;
  }

  /** One site for each address, by rising address, and none in the stub of an OpenCL kernel whose body has one. */
  private tidied(sites: BreakpointSite[]): BreakpointSite[] {
    const names = new Set(sites.map((site) => site.function.linkageName));
    const kept = sites.filter((site) => !names.has(OPENCL_BODY_PREFIX + site.function.linkageName));
    return uniqueBy(kept, ({ address }) => address).sort((a, b) => a.address - b.address);
  }
}
