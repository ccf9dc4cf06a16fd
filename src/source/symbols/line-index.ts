import { cached, lastAtOrBefore } from '../../common/collections.js';
import type { AddressRange } from '../../common/ranges.js';
import type { LineRow, LineTable } from '../../dwarf/line-table.js';
import type { LineSpan, SourcePosition } from './positions.js';

export interface IndexedSpan extends LineSpan {
  readonly endsPrologue: boolean;
}

/** A unit's line table as runs of one line each, at the file's own addresses. */
export class LineIndex {
  /** By rising address. A line whose code was all merged into another's has an empty span. */
  readonly spans: readonly IndexedSpan[];
  private byPath?: Map<string, IndexedSpan[]>;

  constructor(private readonly table: LineTable) {
    const spans: IndexedSpan[] = [];
    let open: Omit<IndexedSpan, 'end'> | undefined;
    for (const { address, line, isStatement, endsPrologue, endsSequence, ...row } of table.rows()) {
      const file = table.files[row.file];
      const goesOn = line === 0 || (!isStatement && line === open?.line && file?.path === open.file.path);
      if (goesOn && !endsSequence && !endsPrologue) continue;
      if (open) spans.push({ ...open, end: address });
      const position = line === 0 ? open : file && { file, line };
      open = endsSequence || !position ? undefined : { ...position, start: address, isStatement, endsPrologue };
    }
    this.spans = spans;
  }

  at(address: number): IndexedSpan | undefined {
    const span = this.spans[this.indexAt(address)];
    return span && address < span.end ? span : undefined;
  }

  /** Unlike `at`, undefined for code that the compiler gave to no line. */
  exactlyAt(address: number): SourcePosition | undefined {
    const row = this.rowAt(address);
    const file = row && row.line !== 0 ? this.table.files[row.file] : undefined;
    return row && file && { file, line: row.line };
  }

  rowAt(address: number): LineRow | undefined {
    const rows = this.table.rows();
    const row = rows[lastAtOrBefore(rows, address, (each) => each.address)];
    return row?.endsSequence ? undefined : row;
  }

  /** The spans that start in a range. */
  within({ start, end }: AddressRange): IndexedSpan[] {
    return this.spans.slice(this.indexAt(start - 1) + 1, this.indexAt(end - 1) + 1);
  }

  /** The spans of each file that has code, by its path. */
  get files(): ReadonlyMap<string, readonly IndexedSpan[]> {
    if (!this.byPath) {
      this.byPath = new Map();
      for (const span of this.spans) cached(this.byPath, span.file.path, () => []).push(span);
    }
    return this.byPath;
  }

  private indexAt(address: number): number {
    return lastAtOrBefore(this.spans, address, ({ start }) => start);
  }
}
