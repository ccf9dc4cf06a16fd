/** The run and step controls. Each gives the terminal a command, and has a key. */
import type { State, Status } from '../protocol.js';
import { command, interrupt } from './api.js';
import { button, byId, h, refill, rove } from './dom.js';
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
  ];
  private readonly controls = byId('controls');
  private mode: Mode = 'busy';
  private state?: State;

  constructor() {
    rove(this.controls);
  }

  private get isStopped(): boolean {
    return this.mode === 'stopped' || this.mode === 'faulted';
  }

  private get isMoving(): boolean {
    return this.mode === 'running' || this.mode === 'busy';
  }

  private get canStart(): boolean {
    return this.mode === 'unstarted' || this.mode === 'exited';
  }

  show(mode: Mode, text: string, state = this.state): void {
    this.mode = mode;
    this.state = state;
    const isInPast = Boolean(state?.history?.isInPast) && this.isStopped;
    Object.assign(byId('status'), {
      className: isInPast ? 'past' : mode,
      textContent: text + (isInPast ? ', in the past' : ''),
    });
    document.body.dataset.mode = mode;
    const isRecording = Boolean(state?.history?.isRecording);
    const control = (
      name: string,
      title: string,
      enabled: boolean,
      act: () => void,
      ...face: (Node | string)[]
    ): HTMLElement =>
      button(
        'control',
        { title, 'aria-label': title, 'aria-disabled': !enabled, 'data-key': name },
        () => enabled && act(),
        ...face,
      );

    const reverse = MOVES.toReversed().map((move) => {
      const title = `${move.label}, backwards (Shift+${move.key.toUpperCase()})`;
      const face = icon(move.command, 'reverse');
      return control(`reverse-${move.command}`, title, this.isStopped && isRecording, () => this.backwards(move), face);
    });
    const [go, ...steps] = MOVES;
    const label = this.isMoving ? 'Pause' : this.canStart ? 'Run' : go.label;
    const main = this.isMoving
      ? control('main', 'Pause (P)', true, interrupt, icon('pause'), label)
      : control('main', `${label} (C)`, mode !== 'gone', () => this.forwards(go), icon('continue'), label);
    main.classList.add('primary');
    const forward = steps.map((move) => {
      const title = `${move.label} (${move.key.toUpperCase()})`;
      return control(
        move.command,
        title,
        this.isStopped,
        () => this.forwards(move),
        icon(move.command),
        h('span', {}, move.label),
      );
    });
    const toggle = (): void => command(isRecording ? 'record stop' : 'record');
    const record = control(
      'record',
      'Record, to be able to go backwards',
      this.isStopped || this.canStart,
      toggle,
      icon('record'),
      h('span', {}, 'Record'),
    );
    record.ariaPressed = String(isRecording);
    const restart = control('restart', 'Start again', this.isStopped, () => command('run'), icon('restart'));
    refill(this.controls, [record, h('div.group', {}, ...reverse), main, h('div.group', {}, ...forward), restart]);
  }

  private forwards(move: Move): void {
    if (this.isStopped) command(move.command);
    else if (this.canStart && move.command === 'continue') command('run');
  }

  /** With no recording, the terminal says how to start one. */
  private backwards(move: Move): void {
    if (this.isStopped) command(`reverse-${move.command}`);
  }
}
