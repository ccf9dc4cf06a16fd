/** The functions of a Python file, as its indentation tells them. */

export interface Definition {
  readonly name: string;
  /** The lines of its first decorator, of its `def`, and of the end of its body. */
  readonly first: number;
  readonly line: number;
  readonly last: number;
  /** This file hands it to Triton, or it does what only a kernel can. */
  readonly isJit: boolean;
}

export const NOT_CODE = /#.*|"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/g;

const KERNEL_CALL = /\b(tl|gl|ttgl)\.(program_id|arange|load|store)\(/;

interface LogicalLine {
  readonly first: number;
  last: number;
  readonly indent: number;
  text: string;
}

/** Brackets and backslashes join lines. A string that spans lines counts as brackets. */
function logicalLines(lines: readonly string[]): LogicalLine[] {
  const blank = (text: string): string => (text.startsWith('#') ? '' : `(${text.replace(/[^\n]/g, '')})`);
  const found: LogicalLine[] = [];
  let [depth, goesOn] = [0, false];
  for (const [index, text] of lines.join('\n').replace(NOT_CODE, blank).split('\n').entries()) {
    const open = goesOn ? found.at(-1) : undefined;
    if (open) Object.assign(open, { last: index + 1, text: open.text + text });
    else if (text.trim())
      found.push({ first: index + 1, last: index + 1, indent: text.search(/\S/), text: text.trim() });
    depth = Math.max(depth + text.split(/[([{]/).length - text.split(/[)\]}]/).length, 0);
    goesOn = depth > 0 || text.endsWith('\\');
  }
  return found;
}

const outlines = new WeakMap<readonly string[], Definition[]>();

export function definitionsIn(lines: readonly string[]): readonly Definition[] {
  const known = outlines.get(lines);
  if (known) return known;
  const logical = logicalLines(lines);
  const handedOver = logical.flatMap(({ text }) =>
    Array.from(text.matchAll(/(?:jit|JITFunction)\w*(?:\([^()]*\))?\(\s*(\w+)/g), ([, name]) => name),
  );
  const definitions = logical.flatMap(({ text, indent, first: line }, index): Definition[] => {
    const name = /^(?:async\s+)?def\s+([^\s([]+)/.exec(text)?.[1];
    if (!name) return [];
    let [start, end] = [index, index];
    while (logical[start - 1]?.text.startsWith('@')) start--;
    while (logical[end + 1]?.indent > indent) end++;
    const isDecorated = logical.slice(start, index).some((decorator) => /^@[\w.]*jit/i.test(decorator.text));
    const own = logical.slice(index + 1, end + 1).filter((each) => each.indent === logical[index + 1].indent);
    const isJit = isDecorated || handedOver.includes(name) || own.some((each) => KERNEL_CALL.test(each.text));
    return [{ name, first: logical[start].first, line, last: logical[end].last, isJit }];
  });
  outlines.set(lines, definitions);
  return definitions;
}

/** The innermost function that holds a line. */
export function definitionAt(lines: readonly string[] | undefined, line: number): Definition | undefined {
  return lines && definitionsIn(lines).findLast(({ first, last }) => first <= line && line <= last);
}

/** Whether a file is one of Triton's own, such as the one that defines `tl.sum`. */
export function isTritonLibrary(path: string): boolean {
  return /\/triton\/(language|experimental\/gluon)\//.test(path);
}
