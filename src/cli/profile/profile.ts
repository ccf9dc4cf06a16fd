/** `wavebreak profile`. */
import type { CodeObject } from '../../binary/code-object.js';
import { UserError } from '../../common/user-error.js';
import { withCounter } from '../../profile/contract.js';
import type { Client } from '../../runtime/contract.js';
import { mappedFiles } from '../../runtime/process-memory.js';
import { codeObjectsFor } from '../../runtime/target-choice.js';
import { Catalogue } from '../../session/profile/catalogue.js';
import { Profiler } from '../../session/profile/profiler.js';
import { worstLines } from '../../session/profile/worst-lines.js';
import { ExitStatus, exitOnEndingSignal, KILLED, say } from '../exit.js';
import { prepareRun } from '../prepare-run.js';
import type { ProfileOptions } from '../profile-command.js';
import { openReport, whereIsReport } from '../report-file.js';
import { runProgram } from '../run.js';
import { Supervisor } from '../supervisor.js';
import { jsonReport } from './json.js';
import { lcovReport } from './lcov.js';
import { textReport } from './text.js';

class ProfileSupervisor extends Supervisor {
  private readonly catalogue = new Catalogue(say);
  readonly profiler = new Profiler(this.catalogue);
  private readonly filesRead = new Set<string>();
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
    if (this.options.format === 'lcov') this.coverFilesOf(client);
  }

  /** HIP loads code only when a kernel in it is launched, and the lines of the rest must count as missed. */
  cover(codeObjects: readonly CodeObject[]): void {
    for (const code of codeObjects) if (code.elf.section('.debug_line')) this.catalogue.add(code);
  }

  shortfall(programStatus: number): string | undefined {
    if (this.status === ExitStatus.timedOut) return 'the run timed out';
    if (this.status !== undefined) return 'wavebreak could not finish the run';
    if (this.hasExplained) return 'a kernel faulted';
    if (programStatus > KILLED) return 'a signal ended the program';
    if (this.hasUnfinishedKernel) return 'a process ended before its kernel';
    return this.hasClients ? undefined : 'no process used the GPU';
  }

  private coverFilesOf({ pid, device: { target } }: Client): void {
    for (const path of pid === undefined ? [] : mappedFiles(pid)) {
      const key = `${target.name} ${path}`;
      if (this.filesRead.has(key)) continue;
      this.filesRead.add(key);
      try {
        this.cover(codeObjectsFor(path, target));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        say(`${error.message}. Its lines are left out`);
      }
    }
  }
}

export async function profile(command: string, args: string[], options: ProfileOptions): Promise<number> {
  exitOnEndingSignal();
  const program = await prepareRun(command, args, options);
  const write = openReport(options.output);
  const supervisor = new ProfileSupervisor(options);
  if (options.format === 'lcov') supervisor.cover(program.codeObjects());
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
