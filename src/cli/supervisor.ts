/** Watches the devices of a run that has no debugger, and says what goes wrong on them. */
import { EventEmitter } from 'node:events';
import { basename } from 'node:path';
import pLimit from 'p-limit';
import type { DeviceStatistics, DeviceStop } from '../gpu/contract.js';
import type { Client, ServerHandlers } from '../runtime/contract.js';
import { warnings } from '../runtime/errors.js';
import { runningKernel, unfinishedText } from '../runtime/running-kernels.js';
import { ExitStatus, reportError, say } from './exit.js';
import { showProgress } from './progress.js';

type Reports = typeof import('../session/fault-report.js');

/**
 * HIP aborts when it is told of a fault. A program that carries on would wait for its kernel for ever, unless it has
 * destroyed the queue, and the device runs again.
 */
const ABORT_MILLISECONDS = 3000;

export function sayStatistics(statistics: readonly DeviceStatistics[], startTime: number): void {
  const total = (field: keyof DeviceStatistics): number => statistics.reduce((sum, each) => sum + each[field], 0);
  const seconds = (performance.now() - startTime) / 1000;
  const rate = total('instructions') / 1e6 / (total('busySeconds') || 1);
  say(
    `${total('dispatches')} dispatches, ${total('waves')} waves, ${total('instructions')} instructions, ` +
      `${total('busySeconds').toFixed(3)} s on the device (${rate.toFixed(1)} M instructions/s), ` +
      `${seconds.toFixed(3)} s in all`,
  );
}

export class Supervisor
  extends EventEmitter<{
    /** A fault or a timeout has been reported, and the device is still as it was. */
    failure: [client: Client, stop?: DeviceStop];
  }>
  implements ServerHandlers
{
  /** Set when the exit status is not to be the program's own. */
  status?: number;

  private readonly clients = new Map<Client, Promise<void>>();
  private readonly statistics: DeviceStatistics[] = [];
  private readonly startTime = performance.now();
  private readonly debuggers = new Set<Promise<unknown>>();
  private hasFaulted = false;
  private readonly otherOpenClDrivers = new Set<string>();
  /** What there is to say of each process that has left a kernel unfinished. */
  private readonly unfinished: string[] = [];
  private readonly reporting = pLimit(1);
  private end!: () => void;
  private readonly ending = new Promise<void>((resolve) => {
    this.end = resolve;
  });

  constructor(private readonly timeoutSeconds?: number) {
    super();
    showProgress({ clients: () => this.clients.keys(), isRunning: ({ device }) => !device.paused, say });
  }

  /** Starts the clock of `--timeout`, and resolves when the program has to be ended. */
  mustEnd(): Promise<void> {
    const seconds = this.timeoutSeconds;
    if (seconds !== undefined) setTimeout(() => this.timeOut(seconds), seconds * 1000).unref();
    return this.ending;
  }

  /** Whether the user has been told why the program ends. */
  get hasExplained(): boolean {
    return this.hasFaulted || this.status !== undefined;
  }

  get hasUnfinishedKernel(): boolean {
    return this.unfinished.length > 0;
  }

  /** Whether the program has run no kernel here, and has opened an OpenCL platform that is not AMD's. */
  get usedOtherOpenCl(): boolean {
    return this.otherOpenClDrivers.size > 0 && this.statistics.every(({ dispatches }) => dispatches === 0);
  }

  openClDriver(name: string): void {
    if (!name.includes('amdocl')) this.otherOpenClDrivers.add(basename(name));
  }

  letClientsExit(): void {
    for (const client of this.clients.keys()) client.letExit?.();
  }

  usesDevice(pid: number): boolean {
    return [...this.clients.keys()].some((client) => client.pid === pid);
  }

  async terminateClients(): Promise<void> {
    for (const client of this.clients.keys()) client.terminate();
    await Promise.all(this.clients.values());
  }

  connected(client: Client): void {
    const { device } = client;
    device.on('stop', (stop) => {
      // The commands that have an instrument listen for its stops.
      if (stop.kind !== 'instrument') this.report((reports) => this.stopped(reports, client, stop));
    });
    device.on('warning', (warning) => {
      // The code may be unloaded by the time that the report is made.
      const code = [...client.loadedCode];
      this.report((reports) => say(reports.describeWarning(code, warning)));
    });
    device.on('error', (error) => this.failed(error));
    const gone = new Promise<void>((resolve) => client.observe({ gone: resolve }));
    this.clients.set(client, gone);
    client.observe({
      exitDelayed: say,
      recovered: () => device.resume(),
      gone: () => {
        const kernel = runningKernel(client);
        if (kernel) this.unfinished.push(unfinishedText(client.pid, kernel));
        this.clients.delete(client);
        this.statistics.push(device.statistics());
      },
    });
  }

  debuggerCame(left: Promise<void>): void {
    const forgotten: Promise<unknown> = left.then(() => this.debuggers.delete(forgotten));
    this.debuggers.add(forgotten);
  }

  refused(message: string): void {
    say(message);
  }

  failed(error: Error): void {
    reportError(error);
    this.status = ExitStatus.refused;
    this.end();
  }

  /**
   * Waits for the reports that are still being made. That a signal or a fault cuts kernels short goes without saying.
   */
  async finish(wasKilled: boolean): Promise<void> {
    await this.reporting(() => {});
    if (wasKilled || this.hasExplained) return;
    for (const message of this.unfinished) say(message);
    if (this.usedOtherOpenCl) say(warnings.otherOpenCl([...this.otherOpenClDrivers]));
  }

  printStatistics(): void {
    sayStatistics(this.statistics, this.startTime);
  }

  /** The readers of debug info are loaded only when there is something to report. */
  private report(action: (reports: Reports) => void): void {
    this.reporting(async () => action(await import('../session/fault-report.js'))).catch((error) => this.failed(error));
  }

  private stopped(reports: Reports, client: Client, stop: DeviceStop): void {
    if (!this.clients.has(client)) return;
    if (stop.kind !== 'queue_error' && stop.kind !== 'fault') {
      throw new Error(`the device stopped for no debugger: ${stop.kind}`);
    }
    this.hasFaulted = true;
    const { queueId } = stop.kind === 'fault' ? stop.wave.dispatch : stop;
    if (stop.kind === 'queue_error') {
      say(stop.message);
      this.emit('failure', client, stop);
      client.deliverFault(queueId, 'queue_error');
      client.device.resume();
    } else {
      say(reports.describeFault(client, stop.wave, stop.fault));
      this.emit('failure', client, stop);
      // The program has done no wrong, so the failure is ours.
      if (stop.fault.kind === 'unimplemented') {
        this.status = ExitStatus.refused;
        client.terminate();
      } else client.deliverFault(queueId, stop.fault);
    }
    const hasRecovered = (): boolean =>
      client.closed || (!client.device.paused && !client.device.queues().some(({ id }) => id === queueId));
    setTimeout(() => hasRecovered() || client.terminate(), ABORT_MILLISECONDS).unref();
  }

  /** It waits while a debugger is attached. */
  private async timeOut(seconds: number): Promise<void> {
    for (const left of this.debuggers) await left;
    for (const { device } of this.clients.keys()) device.pause();
    this.status = ExitStatus.timedOut;
    this.report((reports) => {
      say(`timed out after ${seconds} s\n${reports.describeWaves([...this.clients.keys()])}`);
      for (const client of this.clients.keys()) this.emit('failure', client);
      this.end();
    });
  }
}
