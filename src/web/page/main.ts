import type { State } from '../protocol.js';
import { act, takeThread } from './api.js';
import { ConsoleView } from './console-view.js';
import { addDividers } from './dividers.js';
import { button, byId, fill, h } from './dom.js';
import { FindingsView } from './findings-view.js';
import { focusedWave, groupOf } from './geometry.js';
import { icon } from './icons.js';
import { follow } from './link.js';
import { watchPresses } from './presses.js';
import { listenForKeys, type Shortcut, showDialog, showKeys } from './shortcuts.js';
import { SourceView } from './source-view.js';
import { StackView } from './stack-view.js';
import { Timeline } from './timeline.js';
import { Toolbar } from './toolbar.js';
import { ValuesView } from './values-view.js';
import { WavesView } from './waves-view.js';

const toolbar = new Toolbar();
const timeline = new Timeline();
const source = new SourceView();
const waves = new WavesView();
const values = new ValuesView();
const terminal = new ConsoleView();
const stack = new StackView((expression) => values.watch(expression));
const findings = new FindingsView(
  (place) => source.open(place),
  (text) => showDialog('Finding', h('pre', { tabindex: 0 }, text)),
);
let latest: State | undefined;

function show(state: State): void {
  document.title = `${state.program || 'wavebreak'} · ${state.status.text}`;
  byId('program').textContent = state.program || 'wavebreak';
  Object.assign(byId('target'), { textContent: state.target, hidden: !state.target });
  toolbar.show(state.status.kind, state.status.text, state);
  timeline.show(state);
  findings.show(state);
  terminal.showWaiting(state.waiting);
  // While the program runs, the last stop stays in sight, dimmed.
  if ((state.status.kind === 'running' || state.status.kind === 'busy') && latest) {
    source.show({ ...latest, breakpoints: state.breakpoints });
    return;
  }
  latest = state;
  for (const view of [source, waves, stack, values]) view.show(state);
}

function moveFocus(byWaves: number, byLanes: number): void {
  const current = latest && focusedWave(latest);
  const wave = latest?.waves[current ? latest.waves.indexOf(current) + byWaves : 0];
  const lane = current ? (latest?.focus?.lane ?? 0) + byLanes : 0;
  if (wave && (byWaves || groupOf(wave, lane))) takeThread(wave.thread, groupOf(wave, lane) ? lane : 0);
}

function switchTheme(): void {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  root.dataset.theme = localStorage.theme = (root.dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
}

const goTo = (selector: string) => (): void => document.querySelector<HTMLElement>(selector)?.focus();

const SHORTCUTS: readonly Shortcut[] = [
  ...toolbar.shortcuts,
  { key: 'b', label: 'Set or delete a breakpoint', act: () => source.toggleBreakpoint() },
  { key: 'a', label: 'Advance to the chosen line', act: () => source.atCursor('advance') },
  { key: 'o', label: 'Who wrote the chosen element?', act: () => values.findOrigin() },
  { key: '[', label: 'Previous lane', act: () => moveFocus(0, -1) },
  { key: ']', label: 'Next lane', act: () => moveFocus(0, 1) },
  { key: '{', label: 'Previous wave', act: () => moveFocus(-1, 0) },
  { key: '}', label: 'Next wave', act: () => moveFocus(1, 0) },
  { key: 'u', label: 'Up a frame', act: () => act({ kind: 'up' }) },
  { key: 'd', label: 'Down a frame', act: () => act({ kind: 'down' }) },
  { key: '1', label: 'Go to the source', act: goTo('#source .code') },
  { key: '2', label: 'Go to the grid', act: goTo('#waves .cells') },
  { key: '3', label: 'Go to the values', act: goTo('#values :is(.cells, .picture):not([hidden])') },
  { key: '4', label: 'Go to the variables', act: goTo('#variables .item') },
  { key: '/', label: 'Type an expression', act: () => values.edit() },
  { key: ':', label: 'Type a command', act: () => terminal.input.focus() },
  { key: 't', label: 'Light or dark', act: switchTheme },
  { key: '?', label: 'These keys', act: () => showKeys(SHORTCUTS) },
];

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
fill(byId('extras'), [
  button('control', { title: 'Light or dark (T)', 'aria-label': 'Light or dark' }, switchTheme, icon('theme')),
  button('control', { title: 'Keys (?)', 'aria-label': 'Keys' }, () => showKeys(SHORTCUTS), icon('keys')),
]);
for (const column of document.querySelectorAll('.column')) addDividers(column, 'height');
for (const row of document.querySelectorAll('main')) addDividers(row, 'width');
listenForKeys(SHORTCUTS);
watchPresses();
const complain = ({ message }: Error): void => terminal.add([{ kind: 'stderr', text: `${message}\n` }]);
addEventListener('unhandledrejection', ({ reason }) => complain(reason));
addEventListener('error', ({ error }) => error && complain(error));
follow({
  connected: () => terminal.clear(),
  said: (said) => terminal.add(said),
  state: show,
  busy: () => toolbar.show('busy', 'Busy'),
  gone: () => toolbar.show('gone', 'The session has ended'),
});
