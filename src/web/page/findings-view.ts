/** What the checks and the device have found wrong. */

import type { Finding, SourceLine, State } from '../protocol.js';
import { act, actAtOnce } from './api.js';
import { button, byId, fill, h, heading, notice, refill, rove, single } from './dom.js';
import { placeText } from './words.js';

const NOTICES: Readonly<Record<State['checks'], string>> = {
  off: 'The checks find races, bad accesses and undefined values. They are off.',
  'next run': 'The checks begin with the next run.',
  on: 'None so far.',
};

export class FindingsView {
  private readonly count = h('span');
  private readonly switch = h('div.end');
  private readonly list = h('div.list');

  constructor(
    private readonly open: (place: SourceLine) => void,
    private readonly explain: (text: string) => void,
  ) {
    fill(byId('findings'), [heading('Findings', this.count, this.switch), this.list]);
    rove(this.list);
  }

  show({ findings, findingCount, checks }: State): void {
    const toggle = (): void => actAtOnce({ kind: 'check', on: checks === 'off' });
    const attributes = { 'aria-pressed': checks !== 'off', 'data-key': 'check', title: 'Stop at each finding' };
    refill(this.switch, [button('quiet', attributes, single(toggle), 'Check')]);
    const count = findingCount > findings.length ? `${findings.length} of ${findingCount}` : `${findingCount}`;
    fill(this.count, [findingCount > 0 && h('span.badge.nan', {}, count)]);
    const items = findings.map((finding, index) => this.itemOf(finding, index));
    refill(this.list, [...items, (items.length === 0 || checks === 'next run') && notice(NOTICES[checks])]);
  }

  private itemOf({ severity, kind, title, text, places, moment }: Finding, index: number): HTMLElement {
    const link = (label: string, act: () => void, hint?: string): HTMLElement =>
      button('link', { 'data-key': `${index} ${label}`, title: hint }, single(act), label);
    const rerun = (): void =>
      act(
        { kind: 'check', on: true },
        { kind: 'check-from', id: moment ?? '' },
        { kind: 'run' },
        { kind: 'check-from', id: '' },
      );
    const links = [
      ...places.map((place) => link(placeText(place), () => this.open(place))),
      link('details', () => this.explain(text)),
      moment && link('run to it', rerun, 'Start the program again, and stop where this happens'),
    ];
    return h(`div.finding.${severity}`, {}, h('b', {}, kind), h('p', { title }, title), h('div', {}, ...links));
  }
}
