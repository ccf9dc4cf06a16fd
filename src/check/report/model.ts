import type { Finding } from '../findings/model.js';

export interface Reported extends Finding {
  /** Reopens it in the debugger. */
  readonly command: string;
  /** The rule that leaves it out. */
  readonly suppressedBy?: string;
}

export interface Report {
  readonly findings: readonly Reported[];
  /** Why there may be more to find, such as `the run timed out`. */
  readonly shortfall?: string;
}

export function standing(findings: readonly Reported[]): Reported[] {
  return findings.filter(({ suppressedBy }) => suppressedBy === undefined);
}
