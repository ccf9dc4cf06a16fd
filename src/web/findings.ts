/** What has been found wrong in the latest run: by the checks, and by the device itself. */

import type * as checks from '../check/index.js';
import { findingText } from '../check/index.js';
import type { DeviceWarning } from '../gpu/contract.js';
import type { SessionEvent, Stop } from '../session/events.js';
import { describeFault, describeWarning } from '../session/fault-report.js';
import { LaneGrouper } from '../session/inspection/lane-groups.js';
import type { Session } from '../session/session.js';
import { userFrame } from '../source/stacks/symbolize.js';
import type { Finding } from './protocol.js';
import { placeOf } from './terms.js';

const MAX_FINDINGS = 500;

export class FindingList {
  private ofChecks: Finding[] = [];
  private checkCount = 0;
  private readonly ofDevice = new Map<string, Finding>();
  /** Stands for the device that they are of, as each has a log of its own. */
  private run?: object;

  constructor(private readonly session: Session) {}

  get listed(): readonly Finding[] {
    this.forgetEarlierRun();
    return [...this.ofDevice.values(), ...this.ofChecks].slice(0, MAX_FINDINGS);
  }

  get count(): number {
    this.forgetEarlierRun();
    return this.ofDevice.size + this.checkCount;
  }

  /** For when the program is at rest. A core has a stop, but has sent no event. */
  update(): void {
    const { session } = this;
    if (session.lastStop) this.receive(session.lastStop);
    this.forgetEarlierRun();
    const found = session.whilePaused(() => session.inferior.checks?.findings ?? []);
    this.ofChecks = found.slice(0, MAX_FINDINGS).map(checkFinding);
    this.checkCount = found.length;
  }

  receive(event: SessionEvent): void {
    this.forgetEarlierRun();
    if (this.session.timeTravel.inPast || this.ofDevice.size >= MAX_FINDINGS) return;
    const finding =
      event.kind === 'device-warning'
        ? warningFinding(this.session, event.warning)
        : event.kind === 'stopped' && faultFinding(event);
    if (finding && !this.ofDevice.has(finding.title)) this.ofDevice.set(finding.title, finding);
  }

  private forgetEarlierRun(): void {
    const { dispatchLog } = this.session.inferior;
    if (dispatchLog === this.run) return;
    this.run = dispatchLog;
    this.ofChecks = [];
    this.checkCount = 0;
    this.ofDevice.clear();
  }
}

function checkFinding(finding: checks.Finding): Finding {
  const { severity, kind, message, diagnosticId: moment, backtraces } = finding;
  const places = backtraces.flatMap(({ stack }) => placeOf(userFrame(stack)?.position) ?? []);
  const distinct = new Map(places.map((place) => [`${place.line} ${place.path}`, place]));
  return { severity, kind, title: message, text: findingText(finding), places: [...distinct.values()], moment };
}

function warningFinding({ inferior, code }: Session, warning: DeviceWarning): Finding {
  const text = describeWarning(inferior.client?.loadedCode ?? [], warning).replace(/^warning: /, '');
  const place = placeOf(code.loaded.lineAt(warning.pc));
  return { severity: 'warning', kind: 'warning', title: text.split('\n')[0], text, places: place ? [place] : [] };
}

function faultFinding({ thread, reason }: Stop): Finding | undefined {
  const client = thread?.inferior.client;
  if (!client || thread?.kind !== 'wave' || thread.state !== 'stopped') return undefined;
  if (reason.kind !== 'signal' || !reason.fault) return undefined;
  const text = describeFault(client, thread.wave, reason.fault);
  const place = placeOf(new LaneGrouper(thread.inferior.code.loaded).groupsOf(thread)[0]?.position);
  return { severity: 'error', kind: 'fault', title: text.split('\n')[0], text, places: place ? [place] : [] };
}
