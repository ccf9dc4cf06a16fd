/** The device code that the program holds, and the part of it that is loaded. */
import type { CodeObject } from '../binary/code-object.js';
import { contains } from '../common/ranges.js';
import { UserError } from '../common/user-error.js';
import type { DebugInfo } from '../dwarf/debug-info.js';
import type { Target } from '../isa/targets.js';
import type { LoadedCode, Program } from '../runtime/contract.js';
import { codeObjectsFor, targetOfFile } from '../runtime/target-choice.js';
import { HostDebugInfo } from '../source/symbols/host-types.js';
import { programSymbols, readSymbols, withoutSymbols } from '../source/symbols/index.js';
import type { CodeSymbols, ProgramSymbols } from '../source/symbols/model.js';

export class CodeTable {
  /** The runtime's own kernels are left out. */
  readonly loaded: ProgramSymbols = programSymbols();
  private readonly entries = new Map<LoadedCode, CodeSymbols | undefined>();
  /** The symbols that the user has had us forget. */
  private readonly setAside = new Map<LoadedCode, CodeSymbols>();
  private readonly libraries = new Set<string>();
  private readonly hostFiles = new HostDebugInfo(() => this.debugInfos());
  private heldSymbols?: ProgramSymbols;
  private savedTypes?: () => readonly DebugInfo[];

  constructor(
    private readonly program?: Program,
    private readonly warn?: (message: string) => void,
    private readonly parsed = new WeakMap<CodeObject, CodeSymbols>(),
  ) {}

  /** What the program's files hold, at the files' own addresses. */
  get held(): ProgramSymbols {
    this.heldSymbols ??= programSymbols(this.program?.codeObjects().map((object) => this.symbolsOf(object)));
    return this.heldSymbols;
  }

  /** Adds the code of a library that the program has opened, and returns whether there was any that is new. */
  holdLibrary(path: string, deviceTarget?: Target): boolean {
    if (this.libraries.has(path)) return false;
    this.libraries.add(path);
    try {
      const wanted = deviceTarget ?? this.program?.target;
      const target = targetOfFile(path, wanted);
      const objects = target ? codeObjectsFor(path, target) : [];
      for (const object of objects) this.held.add(this.symbolsOf(object));
      return objects.length > 0;
    } catch (error) {
      // The runtime says what is wrong with it, if the program comes to use it.
      if (error instanceof UserError) return false;
      throw error;
    }
  }

  /** A core's own types count instead of the program's files, which may have been rebuilt. The result ends that. */
  useSavedTypes(types: () => readonly DebugInfo[]): () => void {
    this.savedTypes = types;
    return () => {
      this.savedTypes = undefined;
    };
  }

  /** This is for a child, which has the program's files but none of its device. */
  unloadedCopy(): CodeTable {
    return new CodeTable(this.program, this.warn, this.parsed);
  }

  get current(): ProgramSymbols {
    return this.loaded.codeObjects.length > 0 ? this.loaded : this.held;
  }

  /** All that is loaded, the runtime's own kernels included. */
  list(): { readonly uri: string; readonly symbols: CodeSymbols; readonly isRead: boolean }[] {
    return Array.from(this.entries, ([code, symbols]) => ({
      uri: code.uri,
      symbols: symbols ?? this.symbolsOf(code.codeObject).loadedAt(code.loadBias),
      isRead: !this.setAside.has(code),
    }));
  }

  forgetSymbols(): void {
    for (const [code, symbols] of this.entries) {
      if (!symbols || this.setAside.has(code)) continue;
      this.setAside.set(code, symbols);
      this.replace(code, withoutSymbols(symbols));
    }
  }

  /** Undoes `forgetSymbols` for the code objects whose URI matches. */
  recallSymbols(pattern?: RegExp): void {
    for (const [code, symbols] of this.setAside) {
      if (pattern?.test(code.uri) === false) continue;
      this.setAside.delete(code);
      this.replace(code, symbols);
    }
  }

  /** The linkage name of a loaded kernel of the program's, even if its symbols are forgotten. */
  kernelNameAt(entry: number): string | undefined {
    return (this.loaded.functionAt(entry) ?? programSymbols([...this.setAside.values()]).functionAt(entry))
      ?.linkageName;
  }

  add(code: LoadedCode): void {
    const symbols = code.isInternal ? undefined : this.symbolsOf(code.codeObject).loadedAt(code.loadBias);
    this.entries.set(code, symbols);
    if (symbols) this.loaded.add(symbols);
  }

  remove(code: LoadedCode): void {
    const symbols = this.entries.get(code);
    if (symbols) this.loaded.remove(symbols);
    this.entries.delete(code);
    this.setAside.delete(code);
  }

  clear(): void {
    for (const code of [...this.entries.keys()]) this.remove(code);
  }

  isInternal(address: number): boolean {
    for (const code of this.entries.keys()) if (contains(code.range, address)) return code.isInternal;
    return false;
  }

  private replace(code: LoadedCode, symbols: CodeSymbols): void {
    this.loaded.remove(this.entries.get(code) as CodeSymbols);
    this.entries.set(code, symbols);
    this.loaded.add(symbols);
  }

  /** Where a class may be defined, likeliest first. `home` is the code object that asks. */
  private *debugInfos(home?: CodeObject): Generator<DebugInfo> {
    const { program, hostFiles, savedTypes } = this;
    const host = program?.kind === 'host' && !savedTypes ? program : undefined;
    yield* savedTypes?.() ?? [];
    yield* hostFiles.of([home?.source.path, host?.executable]);
    for (const { image } of this.current.codeObjects) {
      const info = image.debugInfo();
      if (info) yield info;
    }
    if (!savedTypes) yield* hostFiles.of([...this.libraries, ...(host?.files() ?? [])]);
  }

  private symbolsOf(object: CodeObject): CodeSymbols {
    const symbols = this.parsed.get(object) ?? readSymbols(object, this.warn, () => this.debugInfos(object));
    this.parsed.set(object, symbols);
    return symbols;
  }
}
