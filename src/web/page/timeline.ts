/** The dispatches in the order that they began and ended, with a row for each queue. */

import type { Dispatch, State } from '../protocol.js';
import { act, takeThread } from './api.js';
import { button, byId, fill, h, notice, refill, rove } from './dom.js';
import { blockCounts, focusedWave, volume } from './geometry.js';
import { abridged, counted, shapeText } from './words.js';

export class Timeline {
  private readonly track = h('div.track');
  private readonly count = h('span.detail');
  private lastCurrent?: number;

  constructor() {
    fill(byId('timeline'), [h('div.heading', {}, h('h2', {}, 'Dispatches'), this.count), this.track]);
    rove(this.track);
  }

  show(state: State): void {
    const { dispatches } = state;
    const queues = [...new Set(dispatches.map(({ queue }) => queue))].sort((a, b) => a - b);
    const current = focusedWave(state)?.dispatch;
    const columns = columnsOf(dispatches);
    const bars = dispatches.map((dispatch) => {
      const bar = barOf(state, dispatch, dispatch.id === current);
      bar.style.gridRow = `${queues.indexOf(dispatch.queue) + 1}`;
      bar.style.gridColumn = `${columns.get(dispatch.began)} / ${columns.get(dispatch.ended ?? Number.POSITIVE_INFINITY)}`;
      return bar;
    });
    const total = dispatches.at(-1)?.id ?? 0;
    this.count.textContent = total > dispatches.length ? `${dispatches.length} of ${total.toLocaleString('en')}` : '';
    refill(this.track, bars.length > 0 ? bars : [notice('No kernel has been launched.')]);
    const shown = current ?? total;
    if (shown !== this.lastCurrent) {
      bars[dispatches.findIndex(({ id }) => id === shown)]?.scrollIntoView({ block: 'nearest', inline: 'center' });
    }
    this.lastCurrent = shown;
  }
}

/** The grid line of each moment. A column is added only where a dispatch ends after another has begun. */
function columnsOf(dispatches: readonly Dispatch[]): Map<number, number> {
  const moments = dispatches
    .flatMap(({ began, ended = Number.MAX_VALUE }) => [
      { at: began, begins: true },
      { at: ended, begins: false },
    ])
    .sort((a, b) => a.at - b.at);
  const columns = new Map<number, number>();
  let line = 1;
  for (const [index, { at, begins }] of moments.entries()) {
    if (!begins && moments[index - 1].begins) line++;
    columns.set(at, line);
  }
  return columns.set(Number.POSITIVE_INFINITY, line);
}

function barOf({ waves, history }: State, dispatch: Dispatch, isCurrent: boolean): HTMLElement {
  const { id, kernel, queue, block, instructions, isOpen, blocksStarted } = dispatch;
  const counts = blockCounts(dispatch);
  const shape = `<<<${shapeText(counts)}, ${shapeText(block)}>>>`;
  const work = isOpen ? 'under way' : instructions === undefined ? 'unfinished' : `${abridged(instructions)} instr`;
  const wave = waves.find((each) => each.dispatch === id);
  const title = [
    `Dispatch ${id} on queue ${queue}: ${kernel}`,
    `${shapeText(counts)} blocks of ${shapeText(block)} threads`,
    blocksStarted !== undefined && `${counted(blocksStarted, 'block')} started`,
    instructions !== undefined && `The device ran ${counted(instructions, 'instruction')} meanwhile`,
    wave ? 'Click for its first wave' : history.canGoBack && 'Click to go to its start',
  ]
    .filter(Boolean)
    .join('\n');
  const choose = (): void => {
    if (wave) takeThread(wave.thread);
    else if (history.canGoBack) act({ kind: 'dispatch', id });
  };
  const attributes = {
    title,
    'aria-current': isCurrent,
    'aria-disabled': !wave && !history.canGoBack,
    'data-key': `${id}`,
  };
  const name = h('span.name', {}, h('span.id', {}, `${id}`), kernel);
  const bar = button(`dispatch.${isOpen ? 'open' : ''}`, attributes, choose, name, h('small', {}, `${shape} ${work}`));
  bar.style.setProperty('--progress', `${(100 * (blocksStarted ?? 0)) / volume(counts)}%`);
  return bar;
}
