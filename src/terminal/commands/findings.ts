import { findingText } from '../../check/index.js';
import type { TerminalCommand } from '../table.js';

export const FINDING_COMMANDS: readonly TerminalCommand[] = [
  {
    name: 'info findings',
    category: 'status',
    summary: 'Show all that the checks have found in the latest run. See "set check".',
    run({ session, out }): void {
      const { checks } = session.inferior;
      const findings = session.whilePaused(() => checks?.findings ?? []);
      for (const finding of findings) out.line(`${findingText(finding)}\n  Its id is ${finding.diagnosticId}.`);
      if (!checks) out.line('Nothing has been checked. Type "set check on", and then "run".');
      else if (findings.length === 0) out.line('No findings.');
    },
  },
];
