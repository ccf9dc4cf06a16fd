/** The frames and the variables of the lane or host thread in focus. */

import type { State } from '../protocol.js';
import { act, takeThread } from './api.js';
import { button, byId, fill, h, heading, notice, refill, rove } from './dom.js';
import { blockCounts, dispatchOf, focusedWave, threadIndex } from './geometry.js';
import { indexText, placeText } from './words.js';

export class StackView {
  private readonly who = h('div.who');
  private readonly other = h('div.end');
  private readonly frames = h('div.list');
  private readonly variables = h('div.list');

  constructor(private readonly watch: (expression: string) => void) {
    fill(byId('stack'), [heading('Stack', this.other), this.who, this.frames]);
    fill(byId('variables'), [heading('Variables'), this.variables]);
    rove(this.frames);
    rove(this.variables);
  }

  show(state: State): void {
    const { focus, hostThread } = state;
    const wave = focusedWave(state);
    const dispatch = dispatchOf(state, wave);
    const lane = focus?.lane ?? 0;
    const part = focus?.program ? `program (${focus.program.join(', ')})` : `lane ${lane}`;
    const toHost = (): void => takeThread(hostThread ?? '');
    fill(this.other, [wave && hostThread && button('quiet', { title: 'Move the focus to the CPU' }, toHost, 'Host')]);
    fill(this.who, [
      focus && h('b', {}, wave ? `Thread ${focus.thread}, ${part}` : `Host thread ${focus.thread}`),
      wave &&
        !focus?.program &&
        dispatch &&
        h(
          'span',
          {},
          `blockIdx ${indexText(wave.block, blockCounts(dispatch))} · `,
          `threadIdx ${indexText(threadIndex(dispatch, wave, lane), dispatch.block)}`,
        ),
    ]);

    const frames = focus?.frames.map(({ function: name, place }, level) =>
      button(
        'item',
        { 'aria-current': level === focus.level, 'data-key': `${level}`, title: name },
        () => act({ kind: 'frame', level }),
        h('span.name', {}, name),
        h('span.place', {}, place && placeText(place)),
      ),
    );
    refill(this.frames, frames ?? [notice('No thread is stopped.')]);

    const variables = (focus?.variables ?? []).map(({ name, value }, index, all) => {
      const isShadowed = all.findIndex((each) => each.name === name) < index;
      const attributes = { 'data-key': name, title: `${name} = ${value}`, disabled: isShadowed };
      return button(
        'item',
        attributes,
        () => this.watch(name),
        h('span.variable', {}, name),
        h('span.text', {}, value),
      );
    });
    refill(this.variables, variables.length > 0 || !focus ? variables : [notice('None in this frame.')]);
  }
}
