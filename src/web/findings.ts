/** What has been found wrong in the present run. */
import type { SessionEvent } from '../debugger/events.js';
import { describeFault, describeWarning } from '../debugger/fault-report.js';
import { LaneGrouper } from '../debugger/inspection/lane-groups.js';
import type { Session } from '../debugger/session.js';
import type { Finding } from './protocol.js';
import { placeOf } from './terms.js';

const MAX_FINDINGS = 500;

export class FindingList {
  private found: Finding[] = [];
  private runHasEnded = false;

  constructor(private readonly session: Session) {}

  /** Those of a run stay until the next begins. */
  get all(): readonly Finding[] {
    if (this.runHasEnded && this.session.inferior.live) [this.found, this.runHasEnded] = [[], false];
    return this.found;
  }

  receive(event: SessionEvent): void {
    const finding = this.findingOf(event);
    const isNew = finding && !this.all.some(({ text }) => text === finding.text);
    if (isNew && this.found.length < MAX_FINDINGS) this.found.push(finding);
    if (event.kind === 'exited') this.runHasEnded = true;
  }

  private findingOf(event: SessionEvent): Finding | undefined {
    const { session } = this;
    const { client } = session.inferior;
    if (!client || session.timeTravel.inPast) return undefined;
    if (event.kind === 'device-warning') {
      const text = describeWarning(client.loadedCode, event.warning).replace(/^warning: /, '');
      const place = placeOf(session.code.loaded.lineAt(event.warning.pc));
      return { severity: 'warning', title: text.split('\n')[0], text, places: place ? [place] : [] };
    }
    if (event.kind !== 'stopped' || event.reason.kind !== 'signal' || event.thread?.kind !== 'wave') return undefined;
    const { thread, reason } = event;
    if (!reason.fault) return undefined;
    const text = describeFault(client, thread.wave, reason.fault);
    const place = placeOf(new LaneGrouper(session.code.loaded).groupsOf(thread)[0]?.position);
    return { severity: 'error', title: text.split('\n')[0], text, places: place ? [place] : [] };
  }
}
