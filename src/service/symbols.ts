/** What the device code defines, and its source. */

import { basename } from 'node:path';
import { attempt } from '../common/user-error.js';
import { userPattern } from '../common/user-pattern.js';
import { At } from '../dwarf/constants.js';
import { pythonPosition, scriptsOf } from '../session/breakpoints/python-locations.js';
import type { Context } from '../session/context.js';
import { SYSTEM_SOURCE } from '../session/fault-report.js';
import { catalogueLines, type SymbolKind } from '../session/inspection/catalogue.js';
import { inspectionErrors } from '../session/inspection/errors.js';
import type { ListPosition } from '../session/inspection/listing.js';
import { Listing } from '../session/inspection/listing.js';
import { addressDescription, symbolDescription } from '../session/inspection/symbol-info.js';
import { scopeAt } from '../source/frames/index.js';
import { sourceLines, sourcePath } from '../source/symbols/index.js';
import type { LineSpan, SourceFile, SourcePosition } from '../source/symbols/model.js';
import type { SourceText } from '../source/symbols/source-text.js';
import { sourceText } from '../source/symbols/source-text.js';
import { TritonCode } from '../source/triton/code.js';
import { definitionsIn, isTritonLibrary } from '../source/triton/python-source.js';
import type { Address } from '../source/values/model.js';
import { globalAddress } from '../source/values/pointers.js';
import { typeName } from '../source/values/type-names.js';
import { byteSize, VOID } from '../source/values/types.js';
import { pointerValue } from '../source/values/value.js';

export type Side = 'host' | 'device';

export interface SourceDescription {
  readonly name: string;
  /** Set if the file can be read. */
  readonly found?: { readonly path: string; readonly lines: number };
  readonly unit?: { readonly producer: string; readonly dwarfVersion: number };
}

/** A program with more kernels than this is not searched to its end for one of the user's. */
const MOST_KERNELS = 100;

export class Symbols {
  constructor(
    private readonly context: Context,
    private readonly listed: ListPosition,
  ) {}

  complete(prefix: string, kind: 'function' | 'file'): string[] {
    return this.context.symbols.complete(prefix, kind);
  }

  /** The functions of both sides whose names match. */
  async functionsMatching(pattern: string): Promise<string[]> {
    const matcher = userPattern(pattern);
    const names = [...this.complete('', 'function'), ...((await this.context.host?.functionsMatching(pattern)) ?? [])];
    return [...new Set(names.filter((name) => !name.includes('__device_stub_') && matcher.test(name)))];
  }

  /** All the source files, or those that a name could mean. */
  sourceFiles(name?: string): readonly SourceFile[] {
    return this.context.symbols.sourceFiles(name);
  }

  /** The source files that are not the toolchain's. */
  ownSourceFiles(): SourceFile[] {
    const compiled = this.sourceFiles().filter(({ path }) => !SYSTEM_SOURCE.test(path) && !isTritonLibrary(path));
    const scripts = scriptsOf(this.context.inferior);
    return [...compiled, ...scripts.filter(({ path }) => !compiled.some((file) => file.path === path))];
  }

  /** `isOnlyOne` tells that no other file has its base name. */
  source(path: string): { text?: SourceText; isOnlyOne: boolean } {
    const namesakes = this.sourceFiles(basename(path));
    // A file that has only host code was built with the program's device code.
    const builtAt = this.context.inferior.program?.codeObjects()[0]?.source.modified;
    const file = namesakes.find((each) => each.path === path) ?? { path, name: path, builtAt };
    return { text: sourceText(file), isOnlyOne: namesakes.length === 1 && namesakes[0] === file };
  }

  /** Where the lone kernel is declared, or else the first kernel that the user wrote. */
  firstKernel(): SourcePosition | undefined {
    const { program, code } = this.context.inferior;
    const kernels =
      program?.kind === 'kernel'
        ? [program.launch.kernel]
        : (program?.codeObjects()[0]?.kernels.slice(0, MOST_KERNELS) ?? []);
    for (const { name } of kernels) {
      const position = code.held.functionsNamed(name)[0]?.declaredAt;
      if (position && !SYSTEM_SOURCE.test(position.file.path)) return position;
    }
    const [script] = scriptsOf(this.context.inferior);
    return (
      script && { file: script, line: definitionsIn(sourceLines(script) ?? []).find(({ isJit }) => isJit)?.line ?? 1 }
    );
  }

  /** Where each run of a file's code starts, in order of address. */
  lineStarts(name: string): { start: number; line: number }[] {
    const { symbols } = this.context;
    const spansOf = (file: SourceFile): LineSpan[] =>
      (sourceLines(file) ?? []).flatMap((_, index) => symbols.lineSpans(file.path, index + 1));
    return this.sourceFiles(name)
      .flatMap(spansOf)
      .sort((a, b) => a.start - b.start);
  }

  /** The lines of `info functions` and its kin. */
  catalogue(kind: SymbolKind, pattern: RegExp): string[] {
    return catalogueLines(this.context.symbols.codeObjects, kind, pattern);
  }

  /** The variables that are visible at `FUNCTION` or `[FILE:]LINE`. Undefined if only gdb may know the place. */
  scopeAt(place: string): { name: string; storage: string; type: string; size: number }[] | undefined {
    const { symbols, host } = this.context;
    const [, file, line] = /^(?:(.+):)?(\d+)$/.exec(place) ?? [];
    const path = file ?? this.context.focusedFrame()?.position?.file.path;
    const [site] = line && path ? symbols.lineSites(path, Number(line)) : symbols.functionSites(place);
    if (!site && !host) throw inspectionErrors.noFunction(place);
    if (!site) return undefined;
    if (site.function.code instanceof TritonCode) throw inspectionErrors.scopeOfTriton();
    const scope = scopeAt(symbols, site.address, site.function);
    return [...scope.parameters(), ...scope.locals()].map(({ name, type, livesInFrame, locate }) => ({
      name,
      storage: locate().kind === 'optimized_out' ? 'optimized out' : livesInFrame ? 'a variable' : 'static storage',
      type: typeName(type),
      size: byteSize(type),
    }));
  }

  /** The source file of the frame in focus. */
  currentSource(): SourceDescription | undefined {
    const frame = this.context.focusedFrame();
    const file = frame?.position?.file;
    if (!file) return undefined;
    const [unit, lines] = [frame.function?.die?.unit, sourceLines(file)];
    return {
      name: file.name,
      found: lines && { path: sourcePath(file), lines: lines.length },
      unit: unit && { producer: String(unit.root().attribute(At.producer)?.value), dwarfVersion: unit.version },
    };
  }

  /** The answer of `info symbol`. Undefined if no symbol of the device's holds the address. */
  describeAddress(address: Address): string | undefined {
    return symbolDescription(this.context.evaluator.environment(), address);
  }

  /** The answer of `info address`. */
  describeName(name: string): string {
    return addressDescription(this.context.evaluator.environment(), name);
  }

  /** Numbered lines. The argument is that of `list`. */
  list(argument: string): Promise<string[]> {
    return new Listing(this.context, this.listed).list(argument);
  }

  /** The answer of `info line`, and the address of the line, which `$_` is set to. */
  async describeLine(argument: string): Promise<{ lines: string[]; address?: Address }> {
    const { lines, address: start } = await new Listing(this.context, this.listed).lineInfo(argument);
    const address = start === undefined ? undefined : globalAddress(start);
    if (address) await this.context.evaluator.setVariables({ _: pointerValue(VOID, address) });
    return { lines, address };
  }

  /** Whose place an argument of `list` names. Where both know it, the side that has the focus answers. */
  async sideOf(argument: string, listedLast: Side | undefined): Promise<Side> {
    const { symbols, evaluator, host, device, focus } = this.context;
    if (!host) return 'device';
    const usual = focus.thread?.kind === 'wave' ? 'device' : 'host';
    const first = argument.split(',')[0].trim();
    const isNumber = /^[-+]?\d*$/.test(first);
    if (pythonPosition(this.context.inferior, isNumber ? '' : first)) return (isNumber && listedLast) || 'device';
    if (isNumber) return listedLast ?? usual;
    if (first.startsWith('*')) {
      const isOurs = await evaluator.concernsDevice(first.slice(1));
      const code = isOurs || device ? symbols.codeAt(Number(await evaluator.integer(first.slice(1)))) : undefined;
      return code && (isOurs || code.loadBias) ? 'device' : 'host';
    }
    const [, file, rest = first] = /^([^:]+):(?!:)\s*(.+)$/.exec(first) ?? [];
    if (file && /^\d+$/.test(rest)) {
      const matches = usual === 'device' ? symbols.sourceFiles(file) : symbols.lineSpans(file, Number(rest));
      return matches.length > 0 ? 'device' : 'host';
    }
    const sites = symbols.functionSites(rest, file);
    if (sites.length === 0) return 'host';
    if (usual === 'device' || sites.some((site) => site.function.isKernel)) return 'device';
    return (await attempt(() => host.console(`info address ${rest}`))) === undefined ? 'device' : 'host';
  }
}
