/** `wavebreak check`. */

import { systemReason } from '../../binary/source.js';
import { MAX_TEXT_BYTES, readUpTo } from '../../common/read-up-to.js';
import { UserError } from '../../common/user-error.js';
import type { Client } from '../../runtime/contract.js';
import { parseKinds, parseSuppression, parseSuppressions, type Suppression } from '../../session/findings/choices.js';
import { ClientChecks, checkedSettings } from '../../session/findings/client-checks.js';
import { findingOf, mergeCases } from '../../session/findings/merging.js';
import { type Case, KINDS, type Kind } from '../../session/findings/model.js';
import type { CheckOptions } from '../check-command.js';
import { ExitStatus, exitOnEndingSignal, KILLED, say } from '../exit.js';
import { prepareRun } from '../prepare-run.js';
import { openReport, whereIsReport } from '../report-file.js';
import { runProgram } from '../run.js';
import { Supervisor } from '../supervisor.js';
import { type Reopen, reopener } from './reopening.js';
import { jsonReport, type Reported, summary, textReport } from './reports.js';
import { sarifReport } from './sarif.js';

const FOUND_ERRORS = 1;
const FORMATS = { text: textReport, json: jsonReport, sarif: sarifReport };

class CheckSupervisor extends Supervisor {
  private readonly checked: { readonly checks: ClientChecks; readonly reopen: Reopen }[] = [];
  private hasEndedDeadlock = false;

  constructor(
    timeoutSeconds: number | undefined,
    private readonly kinds: readonly Kind[],
    private readonly reopenerOf: (client: Client) => Reopen,
  ) {
    super(timeoutSeconds);
  }

  override get hasExplained(): boolean {
    return this.hasEndedDeadlock || super.hasExplained;
  }

  override connected(client: Client): void {
    super.connected(client);
    const { device } = client;
    let isEnded = false;
    const noticed = ({ kind }: Case): void => {
      if (kind !== 'deadlock' || isEnded) return;
      isEnded = true;
      this.hasEndedDeadlock = true;
      say('the program is deadlocked, and is ended');
      client.terminate();
    };
    const checks = new ClientChecks(client, this.kinds, { noticed });
    this.checked.push({ checks, reopen: this.reopenerOf(client) });
    const { onStop } = device;
    device.onStop = (stop) => {
      if (stop.kind !== 'instrument') return onStop(stop);
      try {
        checks.stopped(stop);
        device.resume();
      } catch (error) {
        this.failed(error as Error);
      }
    };
  }

  shortfall(programStatus: number): string | undefined {
    if (this.status === ExitStatus.timedOut) return 'the run timed out';
    if (this.status !== undefined) return 'wavebreak could not finish the run';
    if (this.hasEndedDeadlock) return undefined;
    if (programStatus > KILLED) return 'a signal ended the program';
    if (this.hasUnfinishedKernel) return 'a process ended before its kernel';
    return this.checked.length === 0 ? 'no process used the GPU' : undefined;
  }

  /** A case is suppressed by its own backtraces, so the same line is still reported when it is reached another way. */
  findings(suppressions: readonly Suppression[]): Reported[] {
    const cases = this.checked.flatMap(({ checks, reopen }) =>
      checks.cases.map((each) => {
        const suppressedBy = suppressions.find(({ matches }) => matches(findingOf(each)))?.text;
        return { ...each, reopen, suppressedBy };
      }),
    );
    return [false, true]
      .flatMap((suppressed) => mergeCases(cases.filter((each) => (each.suppressedBy !== undefined) === suppressed)))
      .map(({ finding, shown }) => ({
        ...finding,
        command: shown.reopen(finding.moment),
        suppressedBy: shown.suppressedBy,
      }));
  }
}

function readSuppressions(path: string): Suppression[] {
  let bytes: Buffer;
  try {
    bytes = readUpTo(path, MAX_TEXT_BYTES);
  } catch (error) {
    throw new UserError(`cannot read the suppressions in ${path}: ${systemReason(error)}`);
  }
  return parseSuppressions(new TextDecoder().decode(bytes), path);
}

export async function check(command: string, args: string[], options: CheckOptions): Promise<number> {
  const kinds = options.kinds === undefined ? KINDS : parseKinds(options.kinds);
  const suppressions = [
    ...(options.suppress ?? []).map(parseSuppression),
    ...(options.suppressions ?? []).flatMap(readSuppressions),
  ];
  exitOnEndingSignal();
  const program = await prepareRun(command, args, options);
  const write = openReport(options.output);
  const supervisor = new CheckSupervisor(options.timeout, kinds, (client) =>
    reopener(client, program, [command, ...args], options),
  );
  const settings = checkedSettings({ seed: options.seed, jobs: 1, tracksLanes: true }, kinds);
  const status = await runProgram(program, args, settings, supervisor);

  const findings = supervisor.findings(suppressions);
  const report = { findings, shortfall: supervisor.shortfall(status) };
  write(FORMATS[options.format](report));
  if (options.output !== undefined) say(`${summary(report)}; ${whereIsReport(options.output)}`);
  if (options.stats) supervisor.printStatistics();
  const hasErrors = findings.some(({ severity, suppressedBy }) => severity === 'error' && suppressedBy === undefined);
  return supervisor.status ?? (hasErrors ? FOUND_ERRORS : status);
}
