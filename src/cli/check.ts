/** `wavebreak check`. */
import {
  checkedSettings,
  type Diagnostic,
  KINDS,
  type Kind,
  ProcessChecker,
  parseKinds,
  parseSuppression,
  REPORT_FORMATS,
  Reporter,
  readSuppressions,
  summary,
} from '../check/index.js';
import type { InstrumentStop } from '../gpu/contract.js';
import type { Client } from '../runtime/contract.js';

import { exitOnEndingSignal, say } from './exit.js';
import { InstrumentSupervisor } from './instrument-supervisor.js';
import { prepareRun } from './prepare-run.js';
import { openReport, whereIsReport } from './report-file.js';
import type { CheckOptions } from './requests.js';
import { runProgram } from './run.js';

const FOUND_ERRORS = 1;

class CheckSupervisor extends InstrumentSupervisor {
  private hasEndedDeadlock = false;

  constructor(
    timeoutSeconds: number | undefined,
    private readonly kinds: readonly Kind[],
    private readonly reporter: Reporter,
  ) {
    super(timeoutSeconds);
  }

  override get hasExplained(): boolean {
    return this.hasEndedDeadlock || super.hasExplained;
  }

  protected follow(client: Client): (stop: InstrumentStop) => void {
    let isEnded = false;
    const noticed = ({ kind }: Diagnostic): void => {
      if (kind !== 'deadlock' || isEnded) return;
      isEnded = true;
      this.hasEndedDeadlock = true;
      say('the program is deadlocked, and is ended');
      client.terminate();
    };
    const checks = new ProcessChecker(client, this.kinds).on('found', noticed);
    this.reporter.add(client, checks.diagnostics);
    return (stop) => checks.stopped(stop);
  }

  protected override earlyEnd(programStatus: number): string | undefined {
    return this.hasEndedDeadlock ? undefined : super.earlyEnd(programStatus);
  }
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
  const reporter = new Reporter({ program, words: [command, ...args], options }, suppressions);
  const supervisor = new CheckSupervisor(options.timeout, kinds, reporter);
  const settings = checkedSettings({ seed: options.seed }, kinds);
  const status = await runProgram(program, args, settings, supervisor);

  const findings = reporter.findings();
  const report = { findings, program: command, shortfall: supervisor.shortfall(status) };
  write(REPORT_FORMATS[options.format](report));
  if (options.output !== undefined) say(`${summary(report)}; ${whereIsReport(options.output)}`);
  if (options.stats) supervisor.printStatistics();
  const hasErrors = findings.some(({ severity, suppressedBy }) => severity === 'error' && suppressedBy === undefined);
  return supervisor.status ?? (hasErrors ? FOUND_ERRORS : status);
}
