import type { Finding } from '../findings/model.js';

export interface ReportedFinding extends Finding {
  /** This shell command opens the finding in the debugger. */
  readonly command: string;
  /** This is the text of the rule that suppresses the finding. */
  readonly suppressedBy?: string;
}

export interface Report {
  readonly findings: readonly ReportedFinding[];
  /** This is PROGRAM, as the user typed it. */
  readonly program: string;
  /** This says why there may be more to find, as in `the run timed out`. */
  readonly shortfall?: string;
}

export function unsuppressed(findings: readonly ReportedFinding[]): ReportedFinding[] {
  return findings.filter(({ suppressedBy }) => suppressedBy === undefined);
}
