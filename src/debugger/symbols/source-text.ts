import { readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import type { SourceFile } from './model.js';

const texts = new Map<string, { readonly modified: number; readonly lines: readonly string[] }>();

const savedTexts = new Map<string, readonly string[]>();

function split(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** While a core is open, the files that it holds count instead of what is at their paths today. The result ends that. */
export function useSavedSources(sources: ReadonlyMap<string, string>): () => void {
  for (const [path, text] of sources) savedTexts.set(path, split(text));
  return () => {
    for (const path of sources.keys()) savedTexts.delete(path);
  };
}

function linesOf(path: string): readonly string[] | undefined {
  try {
    const status = statSync(path);
    if (!status.isFile()) return undefined;
    if (texts.get(path)?.modified !== status.mtimeMs) {
      texts.set(path, { modified: status.mtimeMs, lines: split(new TextDecoder().decode(readFileSync(path))) });
    }
    return texts.get(path)?.lines;
  } catch {
    return undefined;
  }
}

/**
 * The lines of a source file, from index 0, without their ends. Like gdb, it looks where the file was compiled and then
 * in the current directory. Undefined if it cannot be read.
 */
export function sourceLines(file: SourceFile): readonly string[] | undefined {
  return savedTexts.get(file.path) ?? linesOf(file.path) ?? linesOf(file.name) ?? linesOf(posix.basename(file.name));
}

/** Tells whether what a user typed is a file's path, or its last components. */
export function fileMatcher(typed: string): (file: SourceFile) => boolean {
  const [tail, whole] = [`/${posix.normalize(typed)}`, posix.resolve(typed)];
  return ({ name, path }) => name === typed || path.endsWith(tail) || path === whole;
}

const NOT_CODE = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'/g;
const codeTexts = new WeakMap<readonly string[], readonly string[]>();

/** Like `sourceLines`, with comments and literals blanked out. */
export function codeLines(file: SourceFile): readonly string[] | undefined {
  const lines = sourceLines(file);
  if (lines && !codeTexts.has(lines)) {
    const code = lines.join('\n').replace(NOT_CODE, (text) => text.replace(/[^\n]/g, ' '));
    codeTexts.set(lines, code.split('\n'));
  }
  return lines && codeTexts.get(lines);
}
