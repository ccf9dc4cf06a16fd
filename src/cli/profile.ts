/** `wavebreak profile`. */

import type { InstrumentStop } from '../gpu/contract.js';
import { jsonReport, lcovReport, Profiler, textReport, withCounter, worstLines } from '../profile/index.js';
import type { Client } from '../runtime/contract.js';
import { exitOnEndingSignal, say } from './exit.js';
import { InstrumentSupervisor } from './instrument-supervisor.js';
import { prepareRun } from './prepare-run.js';
import { openReport, whereIsReport } from './report-file.js';
import type { ProfileOptions } from './requests.js';
import { runProgram } from './run.js';

class ProfileSupervisor extends InstrumentSupervisor {
  readonly profiler = new Profiler(say);

  constructor(private readonly options: ProfileOptions) {
    super(options.timeout);
  }

  protected follow(client: Client): (stop: InstrumentStop) => void {
    this.profiler.follow(client);
    if (this.options.format === 'lcov') this.profiler.coverFilesOf(client);
    return (stop) => this.profiler.answer(client, stop);
  }

  protected override earlyEnd(programStatus: number): string | undefined {
    return this.hasExplained ? 'a kernel faulted' : super.earlyEnd(programStatus);
  }
}

export async function profile(command: string, args: string[], options: ProfileOptions): Promise<number> {
  exitOnEndingSignal();
  const program = await prepareRun(command, args, options);
  const write = openReport(options.output);
  const supervisor = new ProfileSupervisor(options);
  if (options.format === 'lcov') supervisor.profiler.cover(program.codeObjects());
  const status = await runProgram(program, args, withCounter(options.seed), supervisor);

  const { profiler } = supervisor;
  const shortfall = supervisor.shortfall(status);
  if (options.format === 'lcov') write(lcovReport(profiler.coverage(), say));
  else {
    const kernels = profiler.kernels();
    write((options.format === 'json' ? jsonReport : textReport)({ kernels, worst: worstLines(kernels), shortfall }));
  }
  if (options.output !== undefined) say(`${whereIsReport(options.output)}${shortfall ? `, but ${shortfall}` : ''}`);
  if (options.stats) supervisor.printStatistics();
  return supervisor.status ?? status;
}
