import type { CodeObject } from '../../binary/code-object.js';
import { UserError } from '../../common/user-error.js';
import type { LoadedCode } from '../../runtime/contract.js';
import { readSymbols, sourceLines } from '../../source/symbols/index.js';
import type { SourceFile } from '../../source/symbols/model.js';

export function sourceFilesOf(codeObject: CodeObject): SourceFile[] {
  try {
    return readSymbols(codeObject).sourceFiles();
  } catch (error) {
    // Damaged debug info is no reason to lose the waves.
    if (error instanceof UserError) return [];
    throw error;
  }
}

/** The text of each file that has device code, by its path. Finding some variables takes it, as listing does. */
export function sourcesOf(code: readonly LoadedCode[]): Map<string, string> {
  const files = code.filter(({ isInternal }) => !isInternal).flatMap(({ codeObject }) => sourceFilesOf(codeObject));
  return new Map(
    files.flatMap((file) => {
      const lines = sourceLines(file);
      return lines ? [[file.path, `${lines.join('\n')}\n`]] : [];
    }),
  );
}
