/** What has been found wrong in the latest run: by the checks, and by the device itself. */

import type { Finding as CheckFinding, Service, SourcePosition, Stop } from '../service/index.js';
import type { Finding } from './protocol.js';
import { placeOf } from './terms.js';

const MAX_FINDINGS = 500;

export class FindingList {
  private ofChecks: Finding[] = [];
  private checkCount = 0;
  private readonly ofDevice = new Map<string, Finding>();
  /** Stands for the device that they are of. */
  private run?: object;

  constructor(private readonly service: Service) {
    service.on('stopped', (stop) => this.add(() => faultFinding(stop)));
    service.on('notice', (notice) =>
      this.add(() => (notice.kind === 'device-warning' ? ownFinding('warning', notice) : undefined)),
    );
  }

  get listed(): readonly Finding[] {
    this.forgetEarlierRun();
    return [...this.ofDevice.values(), ...this.ofChecks].slice(0, MAX_FINDINGS);
  }

  get count(): number {
    this.forgetEarlierRun();
    return this.ofDevice.size + this.checkCount;
  }

  /** Call this when the program is at rest. A core has a stop, but has sent no event. */
  update(): void {
    const { lastStop, selection } = this.service;
    this.add(() => lastStop && faultFinding(lastStop));
    const found = selection.inferior.findings();
    this.ofChecks = found.slice(0, MAX_FINDINGS).map(checkFinding);
    this.checkCount = found.length;
  }

  private add(find: () => Finding | undefined): void {
    this.forgetEarlierRun();
    if (this.service.selection.inferior.inPast || this.ofDevice.size >= MAX_FINDINGS) return;
    const finding = find();
    if (finding && !this.ofDevice.has(finding.title)) this.ofDevice.set(finding.title, finding);
  }

  private forgetEarlierRun(): void {
    const { device } = this.service.selection.inferior.identities;
    if (device === this.run) return;
    this.run = device;
    this.ofChecks = [];
    this.checkCount = 0;
    this.ofDevice.clear();
  }
}

function checkFinding({ severity, kind, message, id, text, positions }: CheckFinding): Finding {
  const distinct = new Map(positions.map(({ file: { path }, line }) => [`${line} ${path}`, { path, line }]));
  return { severity, kind, title: message, text, places: [...distinct.values()], moment: id };
}

function ownFinding(
  kind: 'warning' | 'fault',
  report: { readonly text: string; readonly position?: SourcePosition },
): Finding {
  const text = report.text.replace(/^warning: /, '');
  const place = placeOf(report.position);
  return {
    severity: kind === 'fault' ? 'error' : kind,
    kind,
    title: text.split('\n')[0],
    text,
    places: place ? [place] : [],
  };
}

function faultFinding({ thread, reason }: Stop): Finding | undefined {
  const report = reason.kind === 'signal' && thread?.state === 'stopped' ? reason.fault?.report() : undefined;
  return report && ownFinding('fault', report);
}
