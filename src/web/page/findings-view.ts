/** What the checks and the device have found wrong. */
import type { Finding, Place, State } from '../protocol.js';
import { button, byId, fill, h, heading, notice, refill, rove } from './dom.js';
import { placeText } from './words.js';

export class FindingsView {
  private readonly count = h('span.end');
  private readonly list = h('div.list');

  constructor(
    private readonly open: (place: Place) => void,
    private readonly explain: (text: string) => void,
  ) {
    fill(byId('findings'), [heading('Findings', this.count), this.list]);
    rove(this.list);
  }

  show({ findings }: State): void {
    fill(this.count, [findings.length > 0 && h('span.badge.nan', {}, `${findings.length}`)]);
    const items = findings.map((finding, index) => this.itemOf(finding, index));
    refill(this.list, items.length > 0 ? items : [notice('None so far.')]);
  }

  private itemOf({ severity, title, text, places }: Finding, index: number): HTMLElement {
    const links = places.map((place, at) =>
      button('link', { 'data-key': `${index} ${at}` }, () => this.open(place), placeText(place)),
    );
    const details = button('link', { 'data-key': `${index}` }, () => this.explain(text), 'details');
    return h(`div.finding.${severity}`, {}, h('p', {}, title), h('div', {}, ...links, details));
  }
}
