/** What the device code defines, for `info functions`, `info variables` and `info types`. */
import { cached } from '../../common/collections.js';
import { hex } from '../../common/hex.js';
import { At, Tag } from '../../dwarf/constants.js';
import { isNamedType, qualifiedName } from '../../dwarf/names.js';
import { demangle } from '../../source/symbols/demangle.js';
import { declarationPosition } from '../../source/symbols/image.js';
import type { CodeSymbols, SourcePosition } from '../../source/symbols/model.js';
import { BY_NAME, declaration } from '../../source/values/type-names.js';

export type SymbolKind = 'function' | 'variable' | 'type';

interface Entry {
  readonly name: string;
  readonly text: string;
  /** Undefined for a symbol without debug info. */
  readonly position?: SourcePosition;
}

function bareSymbol(name: string, address: number): Entry {
  return { name: demangle(name), text: `${hex(address, 16)}  ${demangle(name)}` };
}

function entriesOf(code: CodeSymbols, kind: SymbolKind): Entry[] {
  const { image, loadBias } = code;
  if (kind === 'function') {
    return image.functions().map((symbol) => {
      const { name = '', type, declaredAt } = code.functionAt(symbol.start + loadBias) ?? {};
      if (!type || !declaredAt) return bareSymbol(symbol.name, symbol.start + loadBias);
      return { name, text: `${declaration(type, name, BY_NAME)};`, position: declaredAt };
    });
  }
  const info = image.debugInfo();
  if (!info) return kind === 'type' ? [] : image.objects().map(({ name, start }) => bareSymbol(name, start + loadBias));
  return info.allNamed().flatMap((die) => {
    const [name = '', position] = [qualifiedName(die), declarationPosition(die)];
    if (!position || die.has(At.declaration) || (kind === 'type' ? !isNamedType(die) : die.tag !== Tag.variable))
      return [];
    if (isNamedType(die) && die.tag !== Tag.typedef) return [{ name, text: `${name};`, position }];
    const text = `${kind === 'type' ? 'typedef ' : ''}${declaration(info.types.typeOf(die), name, BY_NAME)};`;
    return [{ name, text, position }];
  });
}

/** As gdb lists them: file by file, each with a blank line before it. */
export function catalogueLines(codeObjects: readonly CodeSymbols[], kind: SymbolKind, pattern: RegExp): string[] {
  const files = new Map<string | undefined, Set<string>>();
  const entries = codeObjects.flatMap((code) => entriesOf(code, kind)).filter(({ name }) => pattern.test(name));
  for (const { text, position } of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    cached(files, position?.file.name, () => new Set()).add(position ? `${position.line}:\t${text}` : text);
  }
  return [...files.keys()]
    .sort()
    .flatMap((file) => [
      '',
      file === undefined ? 'Non-debugging symbols:' : `File ${file}:`,
      ...(files.get(file) ?? []),
    ]);
}
