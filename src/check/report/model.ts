import type { Finding } from '../findings/model.js';

export interface ReportedFinding extends Finding {
  /** Reopens it in the debugger. */
  readonly command: string;
  /** The rule that leaves it out. */
  readonly suppressedBy?: string;
}

export interface Report {
  readonly findings: readonly ReportedFinding[];
  /** Why there may be more to find, such as `the run timed out`. */
  readonly shortfall?: string;
}

export function unsuppressed(findings: readonly ReportedFinding[]): ReportedFinding[] {
  return findings.filter(({ suppressedBy }) => suppressedBy === undefined);
}
