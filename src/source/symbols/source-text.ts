/** The text of source files. A file may be edited while its old code is debugged, so the text that was built is kept. */
import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import { cached } from '../../common/collections.js';
import type { SourceFile } from './positions.js';
import { findSource } from './source-search.js';

export interface SourceText {
  /** From index 0, without their ends. */
  readonly lines: readonly string[];
  /**
   * Set if the file has changed since its code was built. `kept` means that the lines are still the built ones, and
   * `lost` that they are the file's present ones.
   */
  readonly edit?: 'kept' | 'lost';
}

/** One state of a file on disk, and the times between which the file is known to have had it. */
interface Revision {
  readonly lines: readonly string[];
  readonly checksums: readonly string[];
  readonly modified: number;
  lastSeen: number;
}

/** A cache of the disk, by path and oldest first. Which revision was built follows from the `SourceFile` alone. */
const revisionsRead = new Map<string, Revision[]>();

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

/** A checkout may add a BOM or change the ends of lines, and the text is the same for all that. */
function checksumsOf(bytes: Buffer): string[] {
  const raw = bytes.toString('latin1');
  const plain = raw.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n');
  const spellings = [plain, plain.replaceAll('\n', '\r\n')].flatMap((text) => [text, `\xef\xbb\xbf${text}`]);
  return [...new Set([raw, ...spellings])].map((text) => createHash('md5').update(text, 'latin1').digest('hex'));
}

/** Those that have been read, with the present one last. A file that has been deleted keeps them. */
function revisionsOf(path: string): readonly Revision[] {
  const revisions = cached(revisionsRead, path, () => []);
  // The clock is rounded down, and a file's time is not.
  const lastSeen = Date.now() + 1;
  try {
    const modified = statSync(path).mtimeMs;
    const latest = revisions.at(-1);
    if (latest?.modified === modified) latest.lastSeen = lastSeen;
    else {
      const bytes = readFileSync(path);
      const lines = split(new TextDecoder().decode(bytes));
      revisions.push({ lines, checksums: checksumsOf(bytes), modified, lastSeen });
    }
  } catch {
    // The callers say that it cannot be read.
  }
  return revisions;
}

/** Reads files that have just been compiled, before they can be edited. */
export function keepSources(paths: readonly string[]): void {
  for (const path of paths) revisionsOf(path);
}

/** Clang gives HIP code no checksums, so times decide there. */
function wasBuilt({ checksum, builtAt }: SourceFile, { checksums, modified, lastSeen }: Revision): boolean {
  if (checksum) return checksums.includes(checksum);
  return builtAt !== undefined && modified <= builtAt && builtAt <= lastSeen;
}

/** Where the file is on this machine, or else where it was compiled. */
export function sourcePath(file: SourceFile): string {
  return savedTexts.has(file.path) ? file.path : (findSource(file) ?? file.path);
}

/** Undefined if the file cannot be read. */
export function sourceText(file: SourceFile): SourceText | undefined {
  const saved = savedTexts.get(file.path);
  if (saved) return { lines: saved };
  const revisions = revisionsOf(sourcePath(file));
  const present = revisions.at(-1);
  if (!present) return undefined;
  const built = revisions.findLast((each) => wasBuilt(file, each));
  if (built) return { lines: built.lines, edit: present.checksums.includes(built.checksums[0]) ? undefined : 'kept' };
  const isEdited = file.checksum !== undefined || present.modified > (file.builtAt ?? Number.POSITIVE_INFINITY);
  return { lines: present.lines, edit: isEdited ? 'lost' : undefined };
}

/** The lines of `sourceText`. */
export function sourceLines(file: SourceFile): readonly string[] | undefined {
  return sourceText(file)?.lines;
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

/**
 * Like `sourceLines`, with comments and literals blanked out. Facts about the code are read from these, so a text that
 * is known not to be the built one gives none. A later time alone does not show that, as a copy or a checkout has one.
 */
export function codeLines(file: SourceFile): readonly string[] | undefined {
  const { lines, edit } = sourceText(file) ?? {};
  if (edit === 'lost' && file.checksum) return undefined;
  if (lines && !codeTexts.has(lines)) {
    const code = lines.join('\n').replace(NOT_CODE, (text) => text.replace(/[^\n]/g, ' '));
    codeTexts.set(lines, code.split('\n'));
  }
  return lines && codeTexts.get(lines);
}
