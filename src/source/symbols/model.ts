/**
 * What is known about device code without looking at a wave. Every address is the one that the device uses, or the
 * file's own for a code object that is not loaded.
 */

import type { AddressRange } from '../../common/ranges.js';
import type { Die } from '../../dwarf/die.js';
import type { FunctionType, Type } from '../../dwarf/types.js';
import type { Dispatch } from '../../gpu/contract.js';
import type { TritonLaunch } from '../../runtime/triton/model.js';
import type { CodeImage } from './image.js';
import type { LineSpan, SourceFile, SourcePosition } from './positions.js';

export type { LineSpan, SourceFile, SourcePosition };

export interface FunctionSymbol {
  /** As a frame shows it: `ns::sum<int>` with debug info, and the whole demangled name without. */
  readonly name: string;
  /** With its parameter types, as in `<scale(float*)+8>`. */
  readonly signature: string;
  readonly linkageName: string;
  readonly isKernel: boolean;
  /** Also true where there is no debug info to tell. */
  readonly isOptimized: boolean;
  /** True for a copy that the compiler placed inside another function. */
  readonly isInlined: boolean;
  readonly entry: number;
  readonly ranges: readonly AddressRange[];
  /** The address after the prologue, where a breakpoint or a step into the function lands. */
  readonly bodyStart: number;
  /** Undefined without debug info. A method's first parameter is `this`. */
  readonly type?: FunctionType;
  readonly declaredAt?: SourcePosition;
  readonly code: CodeSymbols;
  /** Its entry in the debug info. */
  readonly die?: Die;
}

/** One level of source at an address: a function, and the line in it. */
export interface SourceLevel {
  /** The same object for the same function or inlined copy, so levels can be compared with `===`. */
  readonly function: FunctionSymbol;
  /** For a level that has another inlined into it, the call. Undefined without line info. */
  readonly position?: SourcePosition;
}

export interface BreakpointSite {
  readonly address: number;
  /** The function that was asked for, or the one that holds the line. It may be an inlined copy. */
  readonly function: FunctionSymbol;
  readonly position?: SourcePosition;
}

export interface ElfSymbolAt {
  /** Demangled. */
  readonly name: string;
  readonly linkageName: string;
  readonly offset: number;
}

/** Questions that one code object and a whole set of them both answer. */
export interface Symbols {
  /** The function with code of its own that holds an address. */
  functionAt(address: number): FunctionSymbol | undefined;
  /** The inlined functions at an address, innermost first, and last the function that holds them. */
  levelsAt(address: number): SourceLevel[];
  /** The line table's own answer, which is that of the innermost level. `stand-ins.ts` places code of no line. */
  lineAt(address: number): LineSpan | undefined;
  /** The function or variable of the ELF symbol table that holds an address, for `<name+offset>`. */
  symbolAt(address: number): ElfSymbolAt | undefined;

  /**
   * Functions with code of their own. As in gdb, `f` finds `ns::f`, `f<int>` and every overload, while `::f`, `ns::f`,
   * `f<int>` and `f(int)` narrow the search. A linkage name works too.
   */
  functionsNamed(name: string): FunctionSymbol[];
  /** An assembler label, in code or in data. As in gdb, it is like a function that has no debug info and no length. */
  labelsNamed(name: string): FunctionSymbol[];
  /**
   * Where `break NAME` stops: in each of `functionsNamed`, in each inlined copy, and at an assembler label. `file`
   * narrows the search, or else is the function that has a C label of this name.
   */
  functionSites(name: string, file?: string): BreakpointSite[];
  /**
   * Where `break FILE:LINE` stops. `file` is a path or its last components. A line without code slides to the next one
   * with code, but only from within a device function: a line of host code has no site.
   */
  lineSites(file: string, line: number): BreakpointSite[];
  /** Every run of instructions of exactly this line, by rising address. */
  lineSpans(file: string, line: number): LineSpan[];
  /** The source files that have device code. With `file`, those that it names. */
  sourceFiles(file?: string): SourceFile[];

  /** A struct, class, union, enum or typedef, by its qualified name. */
  typeNamed(name: string): Type | undefined;
  /** Sorted names that start with `prefix`. */
  complete(prefix: string, kind: 'function' | 'variable' | 'type' | 'file'): string[];
}

export interface CodeSymbols extends Symbols {
  /** What was added to the file's addresses; 0 if it is not loaded. */
  readonly loadBias: number;
  /** From the first to the last instruction. */
  readonly textRange: AddressRange;
  readonly hasDebugInfo: boolean;
  /** The chip that it was compiled for. */
  readonly processor: string;
  /** The bytes that the file gives an address when it is loaded. Undefined unless one segment holds them all. */
  readImage(address: number, length: number): Uint8Array | undefined;
  /** The file itself, at its own addresses. */
  readonly image: CodeImage;
  /** The same code at another place. What has been parsed is shared. */
  loadedAt(loadBias: number): CodeSymbols;
}

/** The code objects that are loaded, or those that a program holds before it runs. */
export interface ProgramSymbols extends Symbols {
  readonly codeObjects: readonly CodeSymbols[];
  add(code: CodeSymbols): void;
  remove(code: CodeSymbols): void;
  codeAt(address: number): CodeSymbols | undefined;
  /** The session sets this, so that a Triton kernel's frames can tell of their launch. */
  tritonLaunch?: (dispatch: Dispatch) => TritonLaunch | undefined;
}
