/** The run and step controls. Each gives the terminal a command, and has a key. */
import type { State, Status } from '../protocol.js';
import { command, interrupt } from './api.js';
import { button, byId, type Child, h, refill, rove } from './dom.js';
import { type IconName, icon } from './icons.js';
import type { Shortcut } from './shortcuts.js';

interface Move {
  readonly command: IconName;
  readonly label: string;
  readonly key: string;
}

/** With Shift, each goes backwards. */
const MOVES: readonly Move[] = [
  { command: 'continue', label: 'Continue', key: 'c' },
  { command: 'next', label: 'Next', key: 'n' },
  { command: 'step', label: 'Step', key: 's' },
  { command: 'finish', label: 'Finish', key: 'f' },
  { command: 'stepi', label: 'Instruction', key: 'i' },
];

/** `busy` is a command that takes long, and `gone` a session that has ended. */
export type Mode = Status['kind'] | 'busy' | 'gone';

export class Toolbar {
  readonly shortcuts: readonly Shortcut[] = [
    ...MOVES.flatMap((move) => [
      { key: move.key, label: move.key === 'c' ? 'Run or continue' : move.label, act: () => this.forwards(move) },
      { key: move.key.toUpperCase(), label: `${move.label}, backwards`, act: () => this.backwards(move) },
    ]),
    { key: 'p', label: 'Pause', act: () => this.isMoving && interrupt() },
    { key: 'r', label: 'Record', act: () => (this.isStopped || this.canStart) && this.toggleRecording() },
    { key: 'e', label: 'Back to the present', act: () => this.state?.history.isInPast && command('record goto end') },
  ];
  private readonly controls = byId('controls');
  private mode: Mode = 'busy';
  private state?: State;

  constructor() {
    rove(this.controls);
  }

  private get isStopped(): boolean {
    return (this.mode === 'stopped' || this.mode === 'faulted') && !this.state?.isCore;
  }

  private get isMoving(): boolean {
    return this.mode === 'running' || this.mode === 'busy';
  }

  private get canStart(): boolean {
    return this.mode === 'unstarted' || this.mode === 'exited';
  }

  private get canGoBack(): boolean {
    return (this.isStopped || this.canStart) && Boolean(this.state?.history.canGoBack);
  }

  show(mode: Mode, text: string, state = this.state): void {
    this.mode = mode;
    this.state = state;
    const isInPast = Boolean(state?.history.isInPast) && this.isStopped;
    byId('status').className = isInPast ? 'past' : mode;
    byId('status').textContent = text + (isInPast ? ', in the past' : '');
    document.body.dataset.mode = mode;

    const reverse = MOVES.toReversed().map((move) => {
      const title = `${move.label}, backwards (Shift+${move.key.toUpperCase()})`;
      return control(title, this.canGoBack, () => this.backwards(move), icon(move.command, 'reverse'));
    });
    const forward = MOVES.slice(1).map((move) => {
      const title = `${move.label} (${move.key.toUpperCase()})`;
      return control(title, this.isStopped, () => this.forwards(move), icon(move.command), h('span', {}, move.label));
    });
    refill(this.controls, [
      isInPast ? presentControl() : this.recordControl(),
      h('div.group', {}, ...reverse),
      this.mainControl(),
      h('div.group', {}, ...forward),
      control('Start again', this.isStopped, () => command('run'), icon('restart')),
    ]);
  }

  private mainControl(): HTMLElement {
    const label = this.canStart ? 'Run' : 'Continue';
    const main = this.isMoving
      ? control('Pause (P)', true, interrupt, icon('pause'), 'Pause')
      : control(
          `${label} (C)`,
          this.isStopped || this.canStart,
          () => this.forwards(MOVES[0]),
          icon('continue'),
          label,
        );
    main.classList.add('primary');
    main.dataset.key = 'main';
    return main;
  }

  private recordControl(): HTMLElement {
    const title = 'Record, to be able to go backwards (R)';
    const face = [icon('record'), h('span', {}, 'Record')];
    const record = control(title, this.isStopped || this.canStart, () => this.toggleRecording(), ...face);
    record.ariaPressed = String(Boolean(this.state?.history.isRecording));
    return record;
  }

  /** Stopping deletes the recording, which a stray key must not do. */
  private toggleRecording(): void {
    if (!this.state?.history.isRecording) command('record');
    else if (!this.canGoBack || confirm('Stop recording, and delete what has been recorded?')) command('record stop');
  }

  private forwards(move: Move): void {
    if (this.isStopped) command(move.command);
    else if (this.canStart && move.command === 'continue') command('run');
  }

  /** With no recording, the terminal says how to start one. */
  private backwards(move: Move): void {
    if (this.isStopped || this.canGoBack) command(`reverse-${move.command}`);
  }
}

function control(title: string, enabled: boolean, act: () => void, ...face: Child[]): HTMLElement {
  const attributes = { title, 'aria-label': title, 'aria-disabled': !enabled, 'data-key': title };
  return button('control', attributes, () => enabled && act(), ...face);
}

function presentControl(): HTMLElement {
  const face = [icon('present'), h('span', {}, 'Present')];
  return control('Back to the present (E)', true, () => command('record goto end'), ...face);
}
