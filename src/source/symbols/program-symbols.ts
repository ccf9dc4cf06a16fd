import { contains } from '../../common/ranges.js';
import type { Type } from '../../dwarf/types.js';
import { sortedMatches, uniqueBy } from './code-symbols.js';
import type {
  BreakpointSite,
  CodeSymbols,
  ElfSymbolAt,
  FunctionSymbol,
  LineSpan,
  ProgramSymbols,
  SourceFile,
  SourceLevel,
  Symbols,
} from './model.js';

export class CodeSet implements ProgramSymbols {
  constructor(public codeObjects: readonly CodeSymbols[]) {}

  add(code: CodeSymbols): void {
    this.codeObjects = [...this.codeObjects, code];
  }

  remove(code: CodeSymbols): void {
    this.codeObjects = this.codeObjects.filter((each) => each !== code);
  }

  codeAt(address: number): CodeSymbols | undefined {
    return this.codeObjects.find((code) => contains(code.textRange, address));
  }

  functionAt(address: number): FunctionSymbol | undefined {
    return this.codeAt(address)?.functionAt(address);
  }

  levelsAt(address: number): SourceLevel[] {
    return this.codeAt(address)?.levelsAt(address) ?? [];
  }

  lineAt(address: number): LineSpan | undefined {
    return this.codeAt(address)?.lineAt(address);
  }

  symbolAt(address: number): ElfSymbolAt | undefined {
    return this.first((code) => code.symbolAt(address));
  }

  functionsNamed(name: string): FunctionSymbol[] {
    return this.codeObjects.flatMap((code) => code.functionsNamed(name));
  }

  labelsNamed(name: string): FunctionSymbol[] {
    return this.codeObjects.flatMap((code) => code.labelsNamed(name));
  }

  functionSites(name: string, file?: string): BreakpointSite[] {
    return this.codeObjects.flatMap((code) => code.functionSites(name, file));
  }

  /** Each code object is asked by itself, so that a breakpoint does not move when another is loaded. */
  lineSites(file: string, line: number): BreakpointSite[] {
    return this.codeObjects.flatMap((code) => code.lineSites(file, line));
  }

  lineSpans(file: string, line: number): LineSpan[] {
    return this.codeObjects.flatMap((code) => code.lineSpans(file, line)).sort((a, b) => a.start - b.start);
  }

  sourceFiles(file?: string): SourceFile[] {
    return uniqueBy(
      this.codeObjects.flatMap((code) => code.sourceFiles(file)),
      ({ path }) => path,
    );
  }

  typeNamed(name: string): Type | undefined {
    return this.first((code) => code.typeNamed(name));
  }

  complete(prefix: string, kind: Parameters<Symbols['complete']>[1]): string[] {
    return sortedMatches(
      this.codeObjects.flatMap((code) => code.complete(prefix, kind)),
      prefix,
    );
  }

  private first<T>(ask: (code: CodeSymbols) => T | undefined): T | undefined {
    for (const code of this.codeObjects) {
      const answer = ask(code);
      if (answer) return answer;
    }
    return undefined;
  }
}
