/** `wavebreak profile`. */
import { jsonReport, lcovReport, Profiler, textReport, withCounter, worstLines } from '../profile/index.js';
import type { Client } from '../runtime/contract.js';
import { ExitStatus, exitOnEndingSignal, KILLED, say } from './exit.js';
import { prepareRun } from './prepare-run.js';
import type { ProfileOptions } from './profile-command.js';
import { openReport, whereIsReport } from './report-file.js';
import { runProgram } from './run.js';
import { Supervisor } from './supervisor.js';

class ProfileSupervisor extends Supervisor {
  readonly profiler = new Profiler(say);
  private hasClients = false;

  constructor(private readonly options: ProfileOptions) {
    super(options.timeout);
  }

  override connected(client: Client): void {
    super.connected(client);
    this.hasClients = true;
    this.profiler.follow(client);
    const { device } = client;
    const { onStop } = device;
    device.onStop = (stop) => {
      if (stop.kind !== 'instrument') return onStop(stop);
      try {
        this.profiler.answer(client, stop);
        device.resume();
      } catch (error) {
        this.failed(error as Error);
      }
    };
    if (this.options.format === 'lcov') this.profiler.coverFilesOf(client);
  }

  shortfall(programStatus: number): string | undefined {
    if (this.status === ExitStatus.timedOut) return 'the run timed out';
    if (this.status !== undefined) return 'wavebreak could not finish the run';
    if (this.hasExplained) return 'a kernel faulted';
    if (programStatus > KILLED) return 'a signal ended the program';
    if (this.hasUnfinishedKernel) return 'a process ended before its kernel';
    return this.hasClients ? undefined : 'no process used the GPU';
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
