/** Turns device addresses into frames in the source, and picks the user's frame among them. */

import { basename } from 'node:path';
import { hex } from '../../common/hex.js';
import { At } from '../../dwarf/constants.js';
import type { Die } from '../../dwarf/die.js';
import { wasOptimized } from '../symbols/image.js';
import type { LineIndex } from '../symbols/line-index.js';
import type { ProgramSymbols } from '../symbols/model.js';
import { sourceLines } from '../symbols/source-text.js';
import { positionedAddress } from './access-positions.js';
import type { SymbolizedFrame } from './model.js';

/** This matches the compiler's own headers, HIP's, the sources of the device libraries, and Triton's library. */
const TOOLCHAIN_SOURCE =
  /\/include\/(hip|c\+\+)\/|\/lib\/clang\/|\/(ockl|ocml|opencl)\/src\/|\/DeviceRTL\/|\/triton\/(language|experimental|tools)\//;
const LIBRARY_SOURCE =
  /^\/usr\/include\/|^\/opt\/rocm[^/]*\/|\/include\/(roc[a-z]+|hip[a-z]+|desul|RAJA)\/|\/thrust\/(detail|system)\/|\/include\/thrust\/|\/Kokkos(Exp)?_\w+\.[ch]pp$/;
/** This matches the names of the toolchain's functions, for code without lines. */
const TOOLCHAIN_FUNCTION = /^(__|(unsafe|safe)?[aA]tomic[A-Z_]|(work_group_)?barrier\(|v(load|store)\w*\()/;

export function isInToolchain({
  position,
  function: name = '',
}: Pick<SymbolizedFrame, 'position' | 'function'>): boolean {
  return position ? TOOLCHAIN_SOURCE.test(position.file.path) : TOOLCHAIN_FUNCTION.test(name);
}

/** The result rises from the toolchain's code, through code without lines and a library's, to the user's own. */
export function nearnessToUser(frame: Pick<SymbolizedFrame, 'position' | 'function' | 'isInLibrary'>): number {
  if (isInToolchain(frame) || (frame.isInLibrary && !frame.position)) return 0;
  if (!frame.position) return 1;
  return frame.isInLibrary || LIBRARY_SOURCE.test(frame.position.file.path) ? 2 : 3;
}

/** Returns the innermost frame outside system headers, or else the best that there is. */
export function userFrame(stack: readonly SymbolizedFrame[]): SymbolizedFrame | undefined {
  return stack.toSorted((a, b) => nearnessToUser(b) - nearnessToUser(a))[0];
}

export function sourceLineOf({ position }: SymbolizedFrame): string | undefined {
  return position && sourceLines(position.file)?.[position.line - 1];
}

export function addressText({ module, offset }: SymbolizedFrame): string {
  return `${basename(module)}+${hex(offset)}`;
}

/** Returns a space and `at main.hip:31`, or `in main` without lines. An empty stack gives an empty text. */
export function whereText(stack: readonly SymbolizedFrame[]): string {
  const frame = userFrame(stack);
  if (!frame) return '';
  if (frame.position) return ` at ${basename(frame.position.file.name)}:${frame.position.line}`;
  return frame.function ? ` in ${frame.function}` : ` at ${addressText(frame)}`;
}

/** Returns the column of the instruction itself, or of the call that `inlined` stands for. */
export function columnOf(lines: LineIndex | undefined, address: number, inlined?: Die): number | undefined {
  const row = lines?.rowAt(address);
  return (inlined ? inlined.number(At.callColumn) : row?.line && row.column) || undefined;
}

/** `addresses` are an instruction's, and then the return addresses of the calls that led to it. */
export function deviceStack(symbols: ProgramSymbols, addresses: readonly number[]): SymbolizedFrame[] {
  return addresses.flatMap((given, depth): SymbolizedFrame[] => {
    const exact = depth === 0 ? given : given - 4;
    const code = symbols.codeAt(exact);
    if (!code) return [];
    const isMoved = depth === 0 && wasOptimized(code.functionAt(exact)?.die);
    const address = isMoved ? positionedAddress(code.image, exact - code.loadBias) + code.loadBias : exact;
    const { source } = code.image.codeObject;
    const frame = { module: source.path ?? source.name, offset: address - code.loadBias };
    const lines = code.image.linesAround(frame.offset);
    const levels = code.levelsAt(address).map(({ function: { name, declaredAt }, position }, level, all) => ({
      ...frame,
      function: name,
      position,
      isInferred: address !== exact,
      declaredLine: declaredAt?.file.path === position?.file.path ? declaredAt?.line : undefined,
      column: columnOf(lines, frame.offset, all[level - 1]?.function.die),
    }));
    return levels.length > 0 ? levels : [frame];
  });
}
