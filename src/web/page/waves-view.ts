/** The grid: its blocks, and a row of lanes for each resident wave. */
import type { Activity, State, Wave } from '../protocol.js';
import { takeThread } from './api.js';
import { blockMap } from './block-map.js';
import { CellGrid, type CellLook, type GridModel } from './cell-grid.js';
import { byId, fill, h, heading, notice } from './dom.js';
import { blockCounts, dispatchOf, focusedWave, groupOf, threadIndex } from './geometry.js';
import { ACTIVITIES, counted, indexText, placeText } from './words.js';

const LEGEND: readonly Activity[] = ['active', 'waiting', 'barrier', 'faulted', 'ready'];

export class WavesView {
  private readonly summary = h('span.detail');
  private readonly blocks = h('div.blocks');
  private readonly readout = h('span.readout');
  private readonly empty = notice('');
  private readonly grid = new CellGrid('Waves and lanes', this.readout);
  private lastFocus = '';

  constructor() {
    const legend = LEGEND.map((activity) => h('span', {}, h(`i.swatch.${activity}`), ACTIVITIES[activity]));
    const top = heading('Grid', this.summary, h('div.legend', {}, ...legend));
    fill(byId('waves'), [top, this.blocks, this.empty, this.grid.element, h('div.footer', {}, this.readout)]);
  }

  show(state: State): void {
    const { waves, focus, status } = state;
    const isLive = status.kind === 'stopped' || status.kind === 'faulted';
    this.empty.textContent = isLive ? 'No kernel is running.' : 'Waves appear here when a kernel stops.';
    this.empty.hidden = waves.length > 0;
    this.grid.element.hidden = waves.length === 0;
    this.summary.textContent = waves.length > 0 ? counted(waves.length, 'wave') : '';
    this.readout.textContent = '';
    const dispatch = dispatchOf(state, focusedWave(state) ?? waves[0]);
    fill(this.blocks, dispatch ? blockMap(state, dispatch, this.readout) : []);

    const row = waves.findIndex(({ thread }) => thread === focus?.thread);
    const here = `${row} ${focus?.lane}`;
    this.grid.show(modelOf(state), row >= 0 && here !== this.lastFocus ? { row, column: focus?.lane ?? 0 } : undefined);
    this.lastFocus = here;
  }
}

function modelOf(state: State): GridModel {
  const { waves, places, focus } = state;
  const hasSeveralDispatches = waves.some(({ dispatch }) => dispatch !== waves[0].dispatch);
  const blockText = (wave: Wave): string => {
    const dispatch = dispatchOf(state, wave);
    return indexText(wave.block, dispatch ? blockCounts(dispatch) : wave.block);
  };
  const labelOf = (wave: Wave): string => `${hasSeveralDispatches ? `#${wave.dispatch}` : 'block'} ${blockText(wave)}`;
  const startsBlock = (row: number): boolean => row === 0 || labelOf(waves[row]) !== labelOf(waves[row - 1]);
  const widest = [waves[0], waves.at(-1)].reduce((most, wave) => Math.max(most, wave ? labelOf(wave).length : 0), 0);
  return {
    rows: waves.length,
    columns: waves.reduce((most, { size }) => Math.max(most, size), 0),
    cellWidths: [4, 14],
    rowHeight: 17,
    headWidth: 42 + 6.7 * widest,
    tailWidth: 44,
    columnHead: (lane) => (lane % 8 === 0 ? String(lane) : ''),
    rowHead: (row) => [h('span', {}, startsBlock(row) && labelOf(waves[row])), h('span', {}, `${waves[row].index}`)],
    rowTail: (row) => `${places[waves[row].groups[0]?.place ?? -1]?.line ?? ''}`.replace(/^\d/, ':$&'),
    rowClass: (row) => (waves[row].thread === focus?.thread ? 'current' : ''),
    cell({ row, column }): CellLook | undefined {
      const group = waves[row] && groupOf(waves[row], column);
      const isFocus = waves[row]?.thread === focus?.thread && column === focus?.lane;
      return group && { className: `lane ${group.activity}${isFocus ? ' focus' : ''}` };
    },
    describe({ row, column }): string {
      const wave = waves[row];
      const group = groupOf(wave, column);
      const dispatch = dispatchOf(state, wave);
      if (!group) return 'An unused lane';
      const item = dispatch && `threadIdx ${indexText(threadIndex(dispatch, wave, column), dispatch.block)}`;
      const place = group.place === undefined ? '' : `, ${placeText(places[group.place])}`;
      const parts = [`Thread ${wave.thread}, lane ${column}`, `blockIdx ${blockText(wave)}`, item];
      return [...parts, ACTIVITIES[group.activity] + place].filter(Boolean).join(' · ');
    },
    activate({ row, column }): void {
      if (groupOf(waves[row], column)) takeThread(waves[row].thread, column);
    },
  };
}
