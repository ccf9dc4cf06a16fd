import type { CodeSymbols, ProgramSymbols, SourceFile } from './model.js';

/** Reads nothing until asked. Call `loadedAt` on the result for a loaded code object. */
export function readSymbols(_elfImage: Uint8Array): CodeSymbols {
  throw new Error('not built yet');
}

export function programSymbols(_codeObjects: readonly CodeSymbols[] = []): ProgramSymbols {
  throw new Error('not built yet');
}

export function demangle(name: string): string {
  return name;
}

/** ROCgdb's name for the waves of a kernel, from its linkage name. */
export function waveName(linkageName: string): string {
  return linkageName;
}

/** The lines of a source file, from index 0, without their ends. Undefined if it cannot be read. */
export function sourceLines(_file: SourceFile): readonly string[] | undefined {
  return undefined;
}
