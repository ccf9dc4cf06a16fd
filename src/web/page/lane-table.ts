/** An expression across the lanes of a wave or a block. */

import type { LaneCell, LaneValues, Outlier, State } from '../protocol.js';
import { act, takeThread } from './api.js';
import type { CellLook, GridModel } from './cell-grid.js';
import { type Child, h } from './dom.js';
import { dispatchOf, flatIndex, focusedWave, indexAt } from './geometry.js';
import { briefText, HeatScale, outlierBadge, outlierOf, scaleLegend, widthFor } from './heat.js';
import type { Position } from './navigation.js';
import { counted, indexText } from './words.js';

export interface LaneTable {
  readonly model: GridModel;
  readonly focus?: Position;
  readonly summary: readonly Child[];
}

/** A block of more than one dimension keeps its shape. Anything else is folded to fit `width` pixels. */
export function laneTable(
  { cells, type }: LaneValues,
  state: State,
  options: { readonly wholeBlock: boolean; readonly isHeatMap: boolean; readonly width: number },
): LaneTable {
  const { wholeBlock, isHeatMap } = options;
  const block = dispatchOf(state, focusedWave(state))?.block ?? [cells.length, 1, 1];
  const isShaped = wholeBlock && block[1] * block[2] > 1;
  const textWidth = widthFor(
    cells.map((cell) => (cell.hasValue ? briefText(cell) : '')),
    60,
  );
  const fitting = isHeatMap ? (cells.length > 256 ? 32 : 16) : Math.min((options.width - 80) / textWidth, 16);
  const columns = isShaped ? block[0] : 2 ** Math.max(Math.floor(Math.log2(fitting)) || 0, 0);
  const byIndex = new Map(cells.map((cell) => [wholeBlock ? flatIndex(cell.item, block) : cell.lane, cell]));
  const cellAt = ({ row, column }: Position): LaneCell | undefined => byIndex.get(row * columns + column);
  const isFocus = ({ thread, lane }: LaneCell): boolean => thread === state.focus?.thread && lane === state.focus.lane;

  const take = ({ thread, lane, elsewhere, hasValue }: LaneCell): void => {
    const level = state.focus?.level ?? 0;
    if (elsewhere || !hasValue) takeThread(thread, lane);
    else act({ kind: 'thread', thread, lane }, ...(level > 0 ? [{ kind: 'frame', level } as const] : []));
  };

  const finite = cells
    .filter(({ number }) => typeof number === 'number')
    .sort((a, b) => Number(a.number) - Number(b.number));
  const scale = new HeatScale(finite.map(({ number }) => number));
  const model: GridModel = {
    rows: Math.ceil((Math.max(...byIndex.keys()) + 1) / columns),
    columns,
    cellWidths: isHeatMap ? [8, 36] : [textWidth, Math.max(textWidth, 96)],
    rowHeight: isHeatMap && cells.length > 256 ? 12 : 22,
    headWidth: 72,
    columnHead: (column) => (isHeatMap && column % 4 ? '' : isShaped ? `${column}` : `+${column}`),
    rowHead(row): string[] {
      if (!isShaped) return [`${wholeBlock ? 'x' : 'lane'} ${row * columns}`];
      const [, y, z] = indexAt(row * columns, block);
      return [block[2] > 1 ? `y ${y} z ${z}` : `y ${y}`];
    },
    cell(position): CellLook | undefined {
      const cell = cellAt(position);
      if (!cell) return undefined;
      const classes = [isHeatMap ? 'heat' : 'value', outlierOf(cell.number), isFocus(cell) && 'focus'];
      classes.push(cell.elsewhere && 'elsewhere', !cell.hasValue && 'lacking');
      const text = isHeatMap ? undefined : cell.hasValue ? briefText(cell) : '–';
      return { className: classes.filter(Boolean).join(' '), text, colour: scale.colour(cell.number) };
    },
    describe(position): string {
      const cell = cellAt(position);
      if (!cell) return 'An unused lane';
      const where = cell.elsewhere ? ` · at ${cell.elsewhere}` : '';
      return `Thread ${cell.thread}, lane ${cell.lane} · threadIdx ${indexText(cell.item, block)}${where} · ${cell.text}`;
    },
    activate(position): void {
      const cell = cellAt(position);
      if (cell) take(cell);
    },
  };

  const [focus] = [...byIndex].find(([, cell]) => isFocus(cell)) ?? [];
  const badge = (kind: Outlier): Child => {
    const found = cells.filter(({ number }) => outlierOf(number) === kind);
    const next = found.find((cell) => cells.indexOf(cell) > cells.findIndex(isFocus)) ?? found[0];
    return outlierBadge(kind, found.length, () => take(next));
  };
  const elsewhere = cells.filter((cell) => cell.elsewhere).length;
  return {
    model,
    focus: focus === undefined ? undefined : { row: Math.floor(focus / columns), column: focus % columns },
    summary: [
      h('span.typed', {}, type),
      h('span', {}, counted(cells.length, 'lane'), elsewhere > 0 && h('em', {}, `, ${elsewhere} elsewhere`)),
      scaleLegend(finite[0], finite.at(-1)),
      badge('nan'),
      badge('infinity'),
    ],
  };
}
