/** The elements of an array as a table. Only those in sight are fetched. */
import type { ArrayName, ArrayValues, Cell } from '../protocol.js';
import { call, oneAtATime, Refused } from './api.js';
import { type CellGrid, type GridModel, range, type Sight } from './cell-grid.js';
import { briefText, HeatScale, outlierOf, widthFor } from './heat.js';
import type { Position } from './navigation.js';

const MAX_KEPT_CELLS = 20_000;

function indicesOf(shape: readonly number[], index: number): number[] {
  let rest = index;
  const parts = shape.toReversed().map((size) => {
    const part = rest % size;
    rest = Math.floor(rest / size);
    return part;
  });
  return parts.reverse();
}

/** `[2][5].x`, or `[2, 5]` for a tensor. */
export function subscriptOf({ shape, field, tensor }: ArrayValues, index: number): string {
  if (tensor) return `[${[...tensor.plane, ...indicesOf(shape, index)].join(', ')}]`;
  return `[${indicesOf(shape, index).join('][')}]${field}`;
}

/** The expression for one element of `operand`. */
export function elementOf(operand: string, array: ArrayValues, index: number): string {
  const { shape, rank, field } = array;
  if (rank === undefined) return operand + subscriptOf(array, index);
  return `${operand}(${indicesOf(shape, index).slice(0, rank).join(', ')})${field}`;
}

export function scaleOf({ smallest, largest, tiles }: ArrayValues): HeatScale {
  return new HeatScale([
    smallest?.number,
    largest?.number,
    ...tiles.values.filter((_, tile) => tiles.indices[tile] >= 0),
  ]);
}

export class ArrayTable implements GridModel {
  readonly length: number;
  readonly rows: number;
  readonly columns: number;
  readonly rowHeight = 22;
  readonly headWidth: number;
  cellWidths: [number, number] = [0, 96];
  private readonly cells = new Map<number, Cell>();
  private readonly scale: HeatScale;
  private readonly hasOwnRows: boolean;
  private sight?: Sight;
  private readonly load = oneAtATime(() => this.fetchMissing());

  constructor(
    private readonly grid: CellGrid,
    private readonly name: ArrayName,
    private readonly array: ArrayValues,
    /** What was shown before, which stays until the new values come, so that the table does not flicker. */
    private earlier?: ArrayTable,
  ) {
    this.length = array.length;
    this.columns = array.columns;
    this.rows = Math.ceil(array.length / array.columns);
    this.hasOwnRows = array.shape.length > 1 && array.shape.at(-1) === array.columns;
    this.headWidth = widthFor(this.rowHead(this.rows - 1), 40) + 12;
    this.scale = scaleOf(array);
    if (earlier) earlier.earlier = undefined;
    this.widen([array.smallest, array.largest, ...(earlier?.cells.values() ?? [])]);
  }

  positionOf(index: number): Position {
    return { row: Math.floor(index / this.columns), column: index % this.columns };
  }

  indexOf({ row, column }: Position): number {
    return row * this.columns + column;
  }

  columnHead(column: number): string {
    return this.hasOwnRows ? `[${column}]` : `+${column}`;
  }

  rowHead(row: number): string[] {
    const subscript = subscriptOf({ ...this.array, field: '' }, row * this.columns);
    return [this.hasOwnRows ? subscript.replace(/\[0\]$|, 0(?=\]$)/, '') : subscript];
  }

  cell(position: Position): ReturnType<GridModel['cell']> {
    const index = this.indexOf(position);
    if (index >= this.array.length) return undefined;
    const cell = this.cells.get(index) ?? this.earlier?.cells.get(index);
    const className = `value ${outlierOf(cell?.number) ?? ''}`;
    return { className, text: cell && briefText(cell), colour: this.scale.colour(cell?.number) };
  }

  describe(position: Position): string {
    const index = this.indexOf(position);
    return `${subscriptOf(this.array, index)} = ${this.cells.get(index)?.text ?? '…'}`;
  }

  seen(sight: Sight): void {
    this.sight = sight;
    this.load();
  }

  private widen(cells: readonly (Cell | undefined)[]): void {
    const width = Math.max(this.cellWidths[0], widthFor(cells.map((cell) => cell && briefText(cell))));
    this.cellWidths = [width, Math.max(width, 96)];
  }

  private async fetchMissing(): Promise<void> {
    if (!this.sight) return;
    const { top, bottom, left, right } = this.sight;
    const { length } = this.array;
    if (this.cells.size > MAX_KEPT_CELLS) this.cells.clear();
    const lacks = (start: number): boolean =>
      range(start, Math.min(start + right - left, length)).some((index) => !this.cells.has(index));
    const starts = range(top, bottom)
      .map((row) => row * this.columns + left)
      .filter((start) => start < length && lacks(start));
    // The line below the table tells of the cursor, even if that has been scrolled away.
    const cursor = this.indexOf(this.grid.cursor);
    if (cursor < length && !this.cells.has(cursor)) starts.push(cursor);
    if (starts.length === 0) return;
    const count = right - left;
    const runs = await call('cells', { ...this.name, starts, count }).catch((error): Cell[][] => {
      if (!(error instanceof Refused)) throw error;
      return starts.map(() => range(0, count).map(() => ({ text: error.message })));
    });
    if (!runs?.flat().length) return;
    for (const [at, run] of runs.entries()) {
      for (const [offset, cell] of run.entries()) this.cells.set(starts[at] + offset, cell);
    }
    this.earlier = undefined;
    this.widen(runs.flat());
    this.grid.draw();
  }
}
