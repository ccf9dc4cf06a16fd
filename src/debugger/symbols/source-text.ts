import { readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import type { SourceFile } from './model.js';
import { findSource } from './source-search.js';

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
    if (texts.get(path)?.modified !== status.mtimeMs) {
      texts.set(path, { modified: status.mtimeMs, lines: split(new TextDecoder().decode(readFileSync(path))) });
    }
    return texts.get(path)?.lines;
  } catch {
    return undefined;
  }
}

/** Where the file is on this machine, or else where it was compiled. */
export function sourcePath(file: SourceFile): string {
  return savedTexts.has(file.path) ? file.path : (findSource(file) ?? file.path);
}

/** The lines of a source file, from index 0, without their ends. Undefined if it cannot be read. */
export function sourceLines(file: SourceFile): readonly string[] | undefined {
  return savedTexts.get(file.path) ?? linesOf(sourcePath(file));
}

/** Tells whether what a user typed is a file's path, or its last components. */
export function fileMatcher(typed: string): (file: SourceFile) => boolean {
  const [tail, whole] = [`/${posix.normalize(typed)}`, posix.resolve(typed)];
  const base = `/${posix.basename(whole)}`;
  return (file) =>
    file.name === typed ||
    (file.path.endsWith(base) && (file.path.endsWith(tail) || file.path === whole || sourcePath(file) === whole));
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
