/** Tells the code that a user has written from that of the headers which it is built on. */
import { lastAtOrBefore } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import { Tag } from '../../dwarf/constants.js';
import { scopesWithin } from '../../dwarf/debug-info.js';
import type { FunctionSymbol } from './model.js';
import { sourceLines } from './source-text.js';

const LIBRARY_HEADER = new RegExp(
  [
    '/include/(hip|cuda_wrappers|([^/]+/)?c\\+\\+)/',
    '/lib/clang/[^/]+/include/',
    '/hip/amd_detail/',
    '/Kokkos(Exp)?_\\w+\\.hpp$',
    '/desul/atomics',
    '/experimental/__p\\d+_bits/',
  ].join('|'),
);

export function sourcePathOf({ declaredAt, code, entry }: FunctionSymbol): string | undefined {
  return (declaredAt ?? code.lineAt(entry))?.file.path;
}

/** Whether it is HIP's, the compiler's, the standard library's or Kokkos's. */
export function isLibraryFunction(symbol: FunctionSymbol): boolean {
  return LIBRARY_HEADER.test(sourcePathOf(symbol) ?? '');
}

/** The function's code, without that of the functions which are inlined into it. */
export function ownRanges({ ranges, die, code: { loadBias } }: FunctionSymbol): AddressRange[] {
  const inlined = (die ? scopesWithin(die) : []).filter(({ tag }) => tag === Tag.inlinedSubroutine);
  return inlined
    .flatMap((each) => each.ranges)
    .reduce<AddressRange[]>(
      (left, hole) =>
        left
          .flatMap(({ start, end }) => [
            { start, end: Math.min(end, hole.start + loadBias) },
            { start: Math.max(start, hole.end + loadBias), end },
          ])
          .filter(({ start, end }) => start < end),
      [...ranges],
    );
}

/** Whether a header's function does nothing in this build: all the code of its body belongs to the closing brace. */
export function isEmptyHelper(symbol: FunctionSymbol): boolean {
  const { code, die, ranges, bodyStart } = symbol;
  const table = /\.(h|hh|hpp|hxx|cuh|inl)$/.test(sourcePathOf(symbol) ?? '') ? die?.unit.lineTable() : undefined;
  if (!table) return false;
  const rows = table.rows();
  const rowAt = (pc: number): number => lastAtOrBefore(rows, pc - code.loadBias, ({ address }) => address);
  return ranges.every(({ start, end }) =>
    rows.slice(rowAt(Math.max(start, bodyStart)), rowAt(end - 1) + 1).every(({ file, line, column }) => {
      const source = table.files[file];
      return line === 0 || (source && sourceLines(source)?.[line - 1]?.[column - 1] === '}');
    }),
  );
}
