/** Supervises a run of `check` or `profile`, whose devices stop for their instruments. */
import type { InstrumentStop } from '../gpu/contract.js';
import type { Client } from '../runtime/contract.js';
import { ExitStatus, KILLED } from './exit.js';
import { Supervisor } from './supervisor.js';

export abstract class InstrumentSupervisor extends Supervisor {
  private hasClients = false;

  /** Starts to follow a client, and returns the function that handles its instrument's stops. */
  protected abstract follow(client: Client): (stop: InstrumentStop) => void;

  /** Says why the run ended early, given that wavebreak itself did not fail. */
  protected earlyEnd(programStatus: number): string | undefined {
    if (programStatus > KILLED) return 'a signal ended the program';
    return this.hasUnfinishedKernel ? 'a process ended before its kernel' : undefined;
  }

  override connected(client: Client): void {
    super.connected(client);
    this.hasClients = true;
    const handle = this.follow(client);
    const { device } = client;
    device.on('stop', (stop) => {
      if (stop.kind !== 'instrument') return;
      try {
        handle(stop);
        device.resume();
      } catch (error) {
        this.failed(error as Error);
      }
    });
  }

  /** Says why the report may not cover a whole run. */
  shortfall(programStatus: number): string | undefined {
    if (this.status === ExitStatus.timedOut) return 'the run timed out';
    if (this.status !== undefined) return 'wavebreak could not finish the run';
    const unused = this.hasClients ? undefined : 'no process used the GPU';
    return this.earlyEnd(programStatus) ?? (this.usedOtherOpenCl ? 'OpenCL went to another platform' : unused);
  }
}
