/** The run and step controls. Each has a key. */

import type { Action, State, Status } from '../protocol.js';
import { act, interrupt, start } from './api.js';
import { button, byId, type Child, h, refill, rove, single } from './dom.js';
import { type IconName, icon } from './icons.js';
import type { Shortcut } from './shortcuts.js';

interface ResumeControl {
  readonly icon: IconName;
  readonly how: Omit<Action & { kind: 'resume' }, 'kind'>;
  readonly label: string;
  readonly key: string;
}

/** With Shift, each goes backwards. */
const RESUME_CONTROLS: readonly ResumeControl[] = [
  { icon: 'continue', how: {}, label: 'Continue', key: 'c' },
  { icon: 'next', how: { step: 'line' }, label: 'Next', key: 'n' },
  { icon: 'step', how: { step: 'line', into: true }, label: 'Step', key: 's' },
  { icon: 'finish', how: { step: 'out' }, label: 'Finish', key: 'f' },
  { icon: 'stepi', how: { step: 'instruction', into: true }, label: 'Instruction', key: 'i' },
];

/** `gone` is a session that has ended. */
export type Mode = Status['kind'] | 'gone';

export class Toolbar {
  readonly shortcuts: readonly Shortcut[] = [
    ...RESUME_CONTROLS.flatMap((move) => [
      {
        key: move.key,
        label: move.key === 'c' ? 'Run or continue' : move.label,
        act: ({ repeat }: KeyboardEvent) => this.forwards(move, repeat),
      },
      { key: move.key.toUpperCase(), label: `${move.label}, backwards`, act: () => this.backwards(move) },
    ]),
    { key: 'p', label: 'Pause', act: interrupt },
    { key: 'r', label: 'Record', act: () => this.canRecord && this.toggleRecording() },
    { key: 'e', label: 'Back to the present', act: () => this.state?.history.isInPast && act({ kind: 'present' }) },
  ];
  private readonly controls = byId('controls');
  private mode: Mode = 'busy';
  private state?: State;
  /** What the main button said at the first of a series of clicks. */
  private firstClicked = '';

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

  private get canRecord(): boolean {
    return (this.isStopped || this.canStart) && !this.state?.history.obstacle;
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

    const reverse = RESUME_CONTROLS.toReversed().map((move) => {
      const title = `${move.label}, backwards (Shift+${move.key.toUpperCase()})`;
      return control(title, this.canGoBack, () => this.backwards(move), icon(move.icon, 'reverse'));
    });
    const forward = RESUME_CONTROLS.slice(1).map((move) => {
      const title = `${move.label} (${move.key.toUpperCase()})`;
      return control(title, this.isStopped, () => this.forwards(move), icon(move.icon), h('span', {}, move.label));
    });
    refill(this.controls, [
      isInPast ? presentControl() : this.recordControl(),
      h('div.group', {}, ...reverse),
      this.mainControl(),
      h('div.group', {}, ...forward),
      control(
        'Start again',
        this.isStopped,
        single(() => act({ kind: 'run' })),
        icon('restart'),
      ),
    ]);
  }

  private mainControl(): HTMLElement {
    const label = this.isMoving ? 'Pause' : this.canStart ? 'Run' : 'Continue';
    const act = ({ detail }: MouseEvent): void => {
      // The button may have changed under the second half of a double click.
      if (detail <= 1) this.firstClicked = label;
      else if (label !== this.firstClicked || label === 'Run') return;
      if (label === 'Pause') interrupt();
      else this.forwards(RESUME_CONTROLS[0]);
    };
    const main = this.isMoving
      ? control('Pause (P)', true, act, icon('pause'), label)
      : control(`${label} (C)`, this.isStopped || this.canStart, act, icon('continue'), label);
    main.classList.add('primary');
    main.dataset.key = 'main';
    return main;
  }

  private recordControl(): HTMLElement {
    const obstacle = this.state?.history.obstacle;
    const title = obstacle ? `Record: ${obstacle}` : 'Record, to be able to go backwards (R)';
    const face = [icon('record'), h('span', {}, 'Record')];
    const record = control(
      title,
      this.canRecord,
      single(() => this.toggleRecording()),
      ...face,
    );
    record.ariaPressed = String(Boolean(this.state?.history.isRecording));
    return record;
  }

  /** Stopping deletes the recording, which a stray key must not do. */
  private toggleRecording(): void {
    if (!this.state?.history.isRecording) act({ kind: 'record', on: true });
    else if (!this.canGoBack || confirm('Stop recording, and delete what has been recorded?'))
      act({ kind: 'record', on: false });
  }

  /** A key that is held down until the program exits does not start it again. */
  private forwards(move: ResumeControl, isHeld = false): void {
    if (this.isStopped) act({ kind: 'resume', ...move.how });
    else if (this.canStart && !move.how.step && !isHeld) start();
  }

  /** With no recording, the terminal says how to start one. */
  private backwards(move: ResumeControl): void {
    if (this.isStopped || this.canGoBack) act({ kind: 'resume', ...move.how, reverse: true });
  }
}

function control(title: string, enabled: boolean, act: (event: MouseEvent) => void, ...face: Child[]): HTMLElement {
  const attributes = { title, 'aria-label': title, 'aria-disabled': !enabled, 'data-key': title };
  return button('control', attributes, (event) => enabled && act(event), ...face);
}

function presentControl(): HTMLElement {
  const face = [icon('present'), h('span', {}, 'Present')];
  return control(
    'Back to the present (E)',
    true,
    single(() => act({ kind: 'present' })),
    ...face,
  );
}
