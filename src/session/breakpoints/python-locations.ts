/** A Triton kernel is compiled only as it is launched, so until then its source has to tell what a location is. */
import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { UserError } from '../../common/user-error.js';
import type { SourceFile, SourcePosition } from '../../source/symbols/model.js';
import { fileMatcher, sourceLines } from '../../source/symbols/source-text.js';
import { definitionAt, definitionsIn } from '../../source/triton/python-source.js';
import { errors } from '../errors.js';
import type { Inferior } from '../inferior.js';
import type { LocationSpec } from './model.js';

export function isPythonFile(path: string | undefined): path is string {
  return path?.endsWith('.py') ?? false;
}

function fileAt(path: string): SourceFile {
  return { name: basename(path), path: resolve(path) };
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The Python files that the command line names, pytest's `file.py::test` included. */
export function scriptsOf({ program, settings }: Inferior): SourceFile[] {
  if (program?.kind !== 'host') return [];
  const words = Array.from(
    settings.args.matchAll(/'([^']*)'|"([^"]*)"|(\S+)/g),
    (word) => word[1] ?? word[2] ?? word[3],
  );
  const paths = [program.script, program.executable, ...words].map((word) => word?.split('::')[0]);
  return paths.filter(isPythonFile).filter(isFile).map(fileAt);
}

export function runsPython(inferior: Inferior): boolean {
  const { program } = inferior;
  if (program?.kind !== 'host') return false;
  return /^(python|pytest|ipython|torchrun)/.test(basename(program.executable)) || scriptsOf(inferior).length > 0;
}

/** The scripts, the files of loaded kernels, and what lies beside the scripts or in the working folder. */
function nearbyFiles(inferior: Inferior): SourceFile[] {
  const scripts = scriptsOf(inferior);
  const beside = [...new Set([process.cwd(), ...scripts.map(({ path }) => dirname(path))])].flatMap((folder) => {
    try {
      return readdirSync(folder).map((name) => fileAt(join(folder, name)));
    } catch {
      return [];
    }
  });
  return [...scripts, ...inferior.code.loaded.sourceFiles(), ...beside].filter(({ path }) => isPythonFile(path));
}

/** The Python files that a location may mean. Undefined if it is not Python's. */
function textsFor(
  inferior: Inferior,
  name: string | undefined,
): { file: SourceFile; lines: readonly string[] }[] | undefined {
  if (name === undefined ? !runsPython(inferior) : !isPythonFile(name)) return undefined;
  const named =
    name === undefined ? nearbyFiles(inferior) : [fileAt(name), ...nearbyFiles(inferior)].filter(fileMatcher(name));
  return named.flatMap((file) => {
    const lines = isFile(file.path) ? sourceLines(file) : undefined;
    return lines ? [{ file, lines }] : [];
  });
}

/**
 * `kernel` means that a launch may bring code there, and an error that it is host Python. Undefined for a location that
 * is not known to be Python's.
 */
export function judgePythonLocation(inferior: Inferior, spec: LocationSpec): 'kernel' | UserError | undefined {
  if (spec.kind !== 'line' && spec.kind !== 'function') return undefined;
  const texts = textsFor(inferior, spec.file);
  if (!texts) return undefined;
  if (spec.file !== undefined && texts.length === 0) return 'kernel';
  if (spec.kind === 'line') {
    if (texts.some(({ lines }) => definitionAt(lines, spec.line)?.isJit)) return 'kernel';
    if (texts.every(({ lines }) => spec.line > lines.length)) return errors.noLine(spec.line, spec.file);
    return errors.hostPython(`Line ${spec.line} of ${basename(spec.file)}`);
  }
  const definitions = texts.flatMap(({ lines }) => definitionsIn(lines).filter(({ name }) => name === spec.name));
  if (definitions.some(({ isJit }) => isJit)) return 'kernel';
  if (definitions.length > 0) return errors.hostPython(`"${spec.name}"`);
  return spec.file === undefined ? undefined : errors.noFunction(spec.name);
}

/** What `list` takes `FILE:LINE`, `FUNCTION` or `FILE:FUNCTION` for. With no text, it is the script's first kernel. */
export function pythonPosition(inferior: Inferior, text: string): SourcePosition | undefined {
  const [, name = text ? undefined : scriptsOf(inferior)[0]?.path, rest = text] = /^([^:]+):\s*(.+)$/.exec(text) ?? [];
  const texts = text || name ? textsFor(inferior, name) : undefined;
  return texts?.flatMap(({ file, lines }) => {
    const found = definitionsIn(lines).find((each) => (text ? each.name === rest : each.isJit))?.line;
    const line = /^\d+$/.test(rest) ? Number(rest) : (found ?? (text ? undefined : 1));
    return line === undefined ? [] : [{ file, line }];
  })[0];
}

/** The line that a location names in a kernel's source, which may not have been compiled yet. */
export function kernelLineOf(inferior: Inferior, spec: LocationSpec): SourcePosition | undefined {
  if (spec.kind !== 'line' || judgePythonLocation(inferior, spec) !== 'kernel') return undefined;
  const file = textsFor(inferior, spec.file)?.at(0)?.file;
  return file && { file, line: spec.line };
}
