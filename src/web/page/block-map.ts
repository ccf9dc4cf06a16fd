/** All the blocks of a dispatch, in launch order, with several to a tile if there are many. */
import type { Activity, Dispatch, State, Wave } from '../protocol.js';
import { takeThread } from './api.js';
import { range } from './cell-grid.js';
import { h } from './dom.js';
import { blockCounts, flatIndex, indexAt, lanesOf, volume } from './geometry.js';
import { ACTIVITIES, counted, indexText, shapeText } from './words.js';

const MAX_TILES = 128;

/** A tile takes the colour of the first of these that any of its lanes has. */
const PRECEDENCE: readonly Activity[] = ['faulted', 'running', 'active', 'barrier', 'waiting', 'ready'];

function absentLook(block: number, { blocksStarted }: Dispatch): [className: string, words: string] {
  if (blocksStarted === undefined) return ['unborn', 'not on the device'];
  return block < blocksStarted ? ['ended', 'ended'] : ['unborn', 'waiting for room on the device'];
}

export function blockMap(state: State, dispatch: Dispatch, readout: HTMLElement): HTMLElement[] {
  const counts = blockCounts(dispatch);
  const total = volume(counts);
  const perTile = Math.ceil(total / MAX_TILES);
  const waves = state.waves.filter((wave) => wave.dispatch === dispatch.id);
  const byTile = range(0, Math.ceil(total / perTile)).map((): Wave[] => []);
  for (const wave of waves) byTile[Math.floor(flatIndex(wave.block, counts) / perTile)].push(wave);
  const started = dispatch.blocksStarted ?? 0;

  const tiles = byTile.map((own, index) => {
    const [first, last] = [index * perTile, Math.min((index + 1) * perTile, total) - 1];
    const activity = PRECEDENCE.find((each) => own.some(({ groups }) => groups.some((it) => it.activity === each)));
    const [className, words] = activity ? [activity, ACTIVITIES[activity]] : absentLook(first, dispatch);
    const isFocus = own.some(({ thread }) => thread === state.focus?.thread);
    const tile = h(`i.tile.${className}.${isFocus ? 'focus' : ''}`);
    const [from, to] = [first, last].map((block) => indexText(indexAt(block, counts), counts));
    tile.onpointerenter = (): void => {
      readout.textContent = `${first === last ? `Block ${from}` : `Blocks ${from} to ${to}`} · ${words}`;
    };
    const wave = own.find(({ groups }) => groups.some((group) => group.activity === activity));
    const group = wave?.groups.find((each) => each.activity === activity);
    if (wave && group) tile.onclick = (): void => takeThread(wave.thread, lanesOf(group)[0]);
    return tile;
  });

  const resident = new Set(waves.map(({ block }) => `${block}`)).size;
  const shape = `${shapeText(counts)} block${total === 1 ? '' : 's'} of ${shapeText(dispatch.block)}`;
  const parts = [
    started > resident && `${(started - resident).toLocaleString('en')} ended`,
    resident < total && `${resident.toLocaleString('en')} resident`,
    perTile > 1 && `${counted(perTile, 'block')} a tile`,
  ];
  const caption = h(
    'div.caption',
    {},
    h('b', {}, dispatch.kernel),
    h('span', {}, [shape, ...parts].filter(Boolean).join(' · ')),
  );
  return total > 1 ? [caption, h('div.tiles', { 'aria-hidden': true }, ...tiles)] : [caption];
}
