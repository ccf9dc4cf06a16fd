/** A table of any size, of which only the cells in sight exist. It scrolls by whole rows and columns. */
import { type Child, fill, h } from './dom.js';
import { clamp, isActivation, moved, type Position } from './navigation.js';

export interface CellLook {
  readonly className: string;
  readonly text?: string;
  readonly colour?: string;
}

/** The ends are exclusive. */
export interface Sight {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

export interface GridModel {
  readonly rows: number;
  readonly columns: number;
  /** In pixels. Cells widen from the first width to the second to fill the room. */
  readonly cellWidths: readonly [number, number];
  readonly rowHeight: number;
  readonly headWidth: number;
  readonly tailWidth?: number;
  columnHead(column: number): string;
  rowHead(row: number): readonly Child[];
  rowTail?(row: number): string;
  rowClass?(row: number): string;
  /** Undefined where there is no cell. */
  cell(position: Position): CellLook | undefined;
  describe(position: Position): string;
  activate?(position: Position): void;
  /** Called with what has just been drawn. */
  seen?(sight: Sight): void;
}

/** Browsers cap an element's size at some millions of pixels. */
const MAX_SCROLL_PIXELS = 4_000_000;
const HEAD_HEIGHT = 20;

let gridCount = 0;

export class CellGrid {
  readonly element: HTMLElement;
  cursor: Position = { row: 0, column: 0 };
  private readonly sheet = h('div.sheet', { role: 'rowgroup' });
  private readonly spacer = h('div', { role: 'presentation' }, this.sheet);
  private readonly cursorId = `cursor-${++gridCount}`;
  private model?: GridModel;
  private corner: Position = { row: 0, column: 0 };
  private room = { rows: 1, columns: 1 };
  /** Until the user scrolls away, the cursor stays in sight whatever changes size. */
  private followsCursor = true;
  /** Where we last put the scroll bars, which may be too coarse to tell the corner. */
  private placed = { top: 0, left: 0 };

  /** `readout` tells of the cursor's cell, and of the one under the pointer unless that has a readout of its own. */
  constructor(
    label: string,
    private readonly readout: HTMLElement,
    private readonly pointerReadout = readout,
  ) {
    const attributes = { role: 'grid', tabindex: 0, 'aria-label': label, 'aria-activedescendant': this.cursorId };
    this.element = h('div.cells', attributes, this.spacer);
    this.element.onscroll = (): void => this.scrolled();
    this.element.onkeydown = (event): void => this.keyPressed(event);
    this.element.onpointerover = (event): void => this.tell(positionOf(event));
    this.element.onpointerleave = (): void => this.tell();
    this.element.onpointerdown = (event): void => {
      const position = event.button === 0 ? positionOf(event) : undefined;
      if (!position || !this.model?.cell(position)) return;
      // The cell is about to be replaced, and the browser would then not know what to give the keyboard to.
      event.preventDefault();
      this.element.focus({ focusVisible: false } as FocusOptions);
      this.moveTo(position);
      this.model?.activate?.(position);
    };
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  show(model: GridModel, cursor?: Position): void {
    this.model = model;
    this.element.ariaRowCount = String(model.rows);
    this.element.ariaColCount = String(model.columns);
    const { row, column } = this.cursor;
    this.cursor = { row: clamp(row, 0, model.rows - 1), column: clamp(column, 0, model.columns - 1) };
    if (cursor) this.moveTo(cursor);
    else this.draw();
  }

  moveTo(cursor: Position): void {
    this.cursor = cursor;
    this.followsCursor = true;
    this.draw();
  }

  draw(movesScrollBars = true): void {
    const { model, element, cursor } = this;
    if (!model || element.clientHeight === 0) return;
    const hidden = this.measure();
    if (this.followsCursor) {
      this.corner = {
        row: firstToShow(cursor.row, this.corner.row, this.room.rows),
        column: firstToShow(cursor.column, this.corner.column, this.room.columns),
      };
    }
    const top = clamp(this.corner.row, 0, hidden.rows);
    const left = clamp(this.corner.column, 0, hidden.columns);
    this.corner = { row: top, column: left };
    const sight = {
      top,
      left,
      bottom: Math.min(top + this.room.rows + 1, model.rows),
      right: Math.min(left + this.room.columns + 1, model.columns),
    };
    const columns = range(left, sight.right);
    const heads = columns.map((column) => h('span', { role: 'columnheader' }, model.columnHead(column)));
    fill(this.sheet, [
      h('div.row.heads', { role: 'row' }, h('span.head', { role: 'columnheader' }), ...heads),
      ...range(top, sight.bottom).map((row) => this.rowOf(model, row, columns)),
    ]);
    if (movesScrollBars) {
      element.scrollTop = (top / (hidden.rows || 1)) * (element.scrollHeight - element.clientHeight);
      element.scrollLeft = (left / (hidden.columns || 1)) * (element.scrollWidth - element.clientWidth);
    }
    this.placed = { top: element.scrollTop, left: element.scrollLeft };
    this.tell();
    model.seen?.(sight);
  }

  private rowOf(model: GridModel, row: number, columns: readonly number[]): HTMLElement {
    const cells = columns.map((column) => {
      const look = model.cell({ row, column });
      const isCursor = row === this.cursor.row && column === this.cursor.column;
      const cell = h('span', { role: 'gridcell', 'data-row': row, 'data-column': column }, look?.text);
      cell.className = `cell ${look?.className ?? 'none'}${isCursor ? ' cursor' : ''}`;
      if (isCursor) Object.assign(cell, { id: this.cursorId, ariaLabel: model.describe(this.cursor) });
      if (look?.colour) cell.style.setProperty('--heat', look.colour);
      return cell;
    });
    const head = h('span.head', { role: 'rowheader' }, ...model.rowHead(row));
    const tail = model.rowTail && h('span.tail', {}, model.rowTail(row));
    return h(`div.row.${model.rowClass?.(row) ?? ''}`, { role: 'row', 'aria-rowindex': row + 1 }, head, ...cells, tail);
  }

  /** Sizes the cells and the scroll bars. Returns how many rows and columns do not fit. */
  private measure(): { rows: number; columns: number } {
    const { model, element } = this;
    if (!model) return { rows: 0, columns: 0 };
    const { clientWidth, clientHeight } = element;
    const width = clientWidth - model.headWidth - (model.tailWidth ?? 8);
    const cellWidth = clamp(Math.floor(width / model.columns), ...model.cellWidths);
    this.room = {
      rows: Math.max(Math.floor((clientHeight - HEAD_HEIGHT) / model.rowHeight), 1),
      columns: Math.max(Math.floor(width / cellWidth), 1),
    };
    const rows = Math.max(model.rows - this.room.rows, 0);
    const columns = Math.max(model.columns - this.room.columns, 0);
    const pixels = {
      cell: cellWidth,
      row: model.rowHeight,
      head: model.headWidth,
      'sight-width': clientWidth,
      'sight-height': clientHeight,
      'hidden-width': Math.min(columns * cellWidth, MAX_SCROLL_PIXELS),
      'hidden-height': Math.min(rows * model.rowHeight, MAX_SCROLL_PIXELS),
    };
    for (const [name, value] of Object.entries(pixels)) element.style.setProperty(`--${name}`, `${value}px`);
    return { rows, columns };
  }

  private scrolled(): void {
    const { scrollTop, scrollLeft, scrollHeight, scrollWidth, clientHeight, clientWidth } = this.element;
    const hidden = this.measure();
    const row = Math.round((scrollTop / (scrollHeight - clientHeight || 1)) * hidden.rows);
    const column = Math.round((scrollLeft / (scrollWidth - clientWidth || 1)) * hidden.columns);
    const { corner, placed } = this;
    if (scrollTop === placed.top && scrollLeft === placed.left) return;
    this.corner = {
      row: scrollTop === placed.top ? corner.row : row,
      column: scrollLeft === placed.left ? corner.column : column,
    };
    this.followsCursor = false;
    this.draw(false);
  }

  private keyPressed(event: KeyboardEvent): void {
    if (!this.model) return;
    const target = moved(event, this.cursor, this.model, this.room.rows);
    if (target) this.moveTo(target);
    else if (isActivation(event)) this.model.activate?.(this.cursor);
  }

  private tell(pointed?: Position): void {
    const { model, cursor } = this;
    const textOf = (position: Position): string => (model?.cell(position) ? model.describe(position) : '');
    this.pointerReadout.textContent = '';
    this.readout.textContent = textOf(cursor);
    if (pointed && textOf(pointed) !== textOf(cursor)) this.pointerReadout.textContent = textOf(pointed);
  }
}

/** A cell that is far out of sight comes to the middle. */
function firstToShow(at: number, first: number, count: number): number {
  return at < first - 1 || at > first + count ? at - (count >> 1) : clamp(first, at - count + 1, at);
}

function positionOf({ target }: Event): Position | undefined {
  const { row, column } = (target as HTMLElement).dataset;
  return row === undefined ? undefined : { row: Number(row), column: Number(column) };
}

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, index) => start + index);
}
