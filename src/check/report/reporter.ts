/** Gathers the diagnostics of all the processes of one run of `wavebreak check` into a report. */
import type { Client } from '../../runtime/contract.js';
import type { Suppression } from '../findings/filters.js';
import { findingOf, mergeDiagnostics } from '../findings/merging.js';
import type { Diagnostic } from '../findings/model.js';
import { type DebugCommand, debugCommandFor, type Invocation } from './debug-command.js';
import { jsonReport } from './json.js';
import type { ReportedFinding } from './model.js';
import { sarifReport } from './sarif.js';
import { textReport } from './text.js';

export const REPORT_FORMATS = { text: textReport, json: jsonReport, sarif: sarifReport };

export class Reporter {
  private readonly processes: { readonly diagnostics: readonly Diagnostic[]; readonly debugCommand: DebugCommand }[] =
    [];

  constructor(
    private readonly invocation: Invocation,
    private readonly suppressions: readonly Suppression[],
  ) {}

  /** Call this while the process is alive. `diagnostics` is the list that its checker goes on adding to. */
  add(client: Client, diagnostics: readonly Diagnostic[]): void {
    this.processes.push({ diagnostics, debugCommand: debugCommandFor(client, this.invocation) });
  }

  /** A diagnostic is suppressed by its own backtraces, so its line is still reported when it is reached another way. */
  findings(): ReportedFinding[] {
    const all = this.processes.flatMap(({ diagnostics, debugCommand }) =>
      diagnostics.map((each) => {
        const suppressedBy = this.suppressions.find(({ matches }) => matches(findingOf(each)))?.text;
        return { ...each, debugCommand, suppressedBy };
      }),
    );
    return [false, true]
      .flatMap((suppressed) => mergeDiagnostics(all.filter((each) => (each.suppressedBy !== undefined) === suppressed)))
      .map(({ finding, shown }) => ({
        ...finding,
        command: shown.debugCommand(finding.diagnosticId),
        suppressedBy: shown.suppressedBy,
      }));
  }
}
