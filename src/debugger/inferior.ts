/** One run of the program: under gdb, by itself when there is no gdb, or as a lone kernel. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { DeviceStatistics } from '../gpu/contract.js';
import type { Client, DeviceSettings, HostProgram, KernelProgram, LoadedCode, Program } from '../runtime/contract.js';
import { startKernel } from '../runtime/lone/launch.js';
import { startServer } from '../runtime/server.js';
import { errors } from './errors.js';
import type { Exit } from './events.js';
import type { Session } from './session.js';
import type { StreamPaths } from './settings.js';

interface Run {
  pid?: number;
  /** Releases what the run holds, ending the program if it still runs. */
  readonly cleanUps: (() => Promise<void> | void)[];
}

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** What a shell needs before a command, to give it these streams. */
export function redirections(paths: StreamPaths | undefined): string {
  return paths?.map((path, index) => `${['<', '>', '2>'][index]}${shellQuote(path)} `).join('') ?? '';
}

export class Inferior {
  /** The process whose device is debugged: the first to use the GPU, and after its end the next. */
  client?: Client;
  /** How the latest run ended. Undefined if it was killed, or has not ended. */
  lastExit?: Exit;
  /** Of each device that has closed. */
  readonly statistics: DeviceStatistics[] = [];
  private run?: Run;
  private cleanUp: Promise<void> = Promise.resolve();

  constructor(
    private readonly session: Session,
    private readonly deviceSettings: DeviceSettings,
  ) {}

  get live(): boolean {
    return this.run !== undefined;
  }

  get pid(): number | undefined {
    return this.run?.pid;
  }

  async start(program: Program): Promise<void> {
    await this.cleanUp;
    const run: Run = { cleanUps: [] };
    this.run = run;
    this.lastExit = undefined;
    try {
      await (program.kind === 'kernel' ? this.startKernel(program, run) : this.startProcess(program, run));
    } catch (error) {
      await this.kill();
      throw error;
    }
  }

  async kill(): Promise<void> {
    const run = this.run;
    this.run = undefined;
    if (run) {
      this.disconnect();
      await this.session.host?.kill();
      this.release(run);
    }
    await this.cleanUp;
  }

  ended(how: Pick<Exit, 'code' | 'signal'>, run = this.run): void {
    if (!run || run !== this.run) return;
    this.run = undefined;
    this.lastExit = { kind: 'exited', pid: run.pid ?? this.session.host?.pid, ...how };
    run.pid = undefined;
    this.release(run);
    this.session.emit(this.lastExit);
  }

  killNow(): void {
    killGroup(this.run?.pid ?? this.session.host?.pid);
  }

  private release(run: Run): void {
    this.disconnect();
    if (this.session.host) this.session.host.pid = undefined;
    this.session.runEnded();
    killGroup(run.pid);
    this.cleanUp = (async () => {
      for (const cleanUp of run.cleanUps) await cleanUp();
    })();
  }

  private async startProcess(program: HostProgram, run: Run): Promise<void> {
    const { session } = this;
    const server = await startServer(program, this.deviceSettings, {
      connected: (client) => (this.client || run !== this.run ? leaveUndebugged(client) : this.connect(client)),
      refused: (message) => session.warn(message),
      failed: (error) => this.fail(error),
    });
    run.cleanUps.push(() => server.close());
    const variables = Object.entries(server.environment).map(([name, value]) => shellQuote(`${name}=${value}`));
    const wrapper = `${redirections(session.settings.streams)}/bin/sh -c ${shellQuote(`export ${variables.join(' ')}; exec "$0" "$@"`)}`;
    if (session.host) {
      await session.host.run(wrapper, session.settings.args);
      if (run === this.run) run.pid = session.host.pid;
      return;
    }
    const command = `exec ${wrapper} ${shellQuote(program.executable)} ${session.settings.args}`;
    const child = spawn('/bin/sh', ['-c', command], { stdio: 'inherit', detached: true });
    child.on('exit', (code, signal) => this.ended({ code: code ?? undefined, signal: signal ?? undefined }, run));
    await once(child, 'spawn');
    run.pid = child.pid;
  }

  private async startKernel(program: KernelProgram, run: Run): Promise<void> {
    if (this.session.settings.args) throw errors.kernelTakesNoArguments();
    const kernel = await startKernel(program, this.deviceSettings);
    run.cleanUps.push(() => kernel.close());
    this.connect(kernel.client);
    kernel.run().then(
      ({ end, output }) => {
        if (run !== this.run) return;
        this.session.emit({ kind: 'output', text: output, stream: 'stdout' });
        this.ended(end === 'completed' ? { code: 0 } : { signal: 'SIGABRT' }, run);
      },
      (error) => this.fail(error),
    );
  }

  private connect(client: Client): void {
    const { session } = this;
    const isCurrent = (): boolean => this.client === client;
    this.client = client;
    client.device.onWarning = (warning) => session.emit({ kind: 'device-warning', warning });
    client.device.onFailure = (error) => this.fail(error);
    client.observe({
      codeLoaded: (code) => (isCurrent() ? this.codeChanged(code, 'loaded') : undefined),
      codeUnloaded: (code) => (isCurrent() ? this.codeChanged(code, 'unloaded') : undefined),
      copied: (copy) => (isCurrent() ? session.watchpoints.copied(copy) : undefined),
      gone: () => {
        if (isCurrent()) this.disconnect();
      },
    });
    session.control.deviceConnected(client.device);
  }

  private async codeChanged(code: LoadedCode, change: 'loaded' | 'unloaded'): Promise<void> {
    const { session } = this;
    if (change === 'loaded') session.code.add(code);
    else session.code.remove(code);
    if (code.isInternal) return;
    session.breakpoints.resolveOnDevice();
    await session.watchpoints.bindPending();
    if (session.settings.stopOnCodeObjects)
      await session.control.stopHost({ kind: 'code-object', change, uri: code.uri });
  }

  private disconnect(): void {
    if (!this.client) return;
    this.client.device.onStop = () => {};
    this.statistics.push(this.client.device.statistics());
    this.client = undefined;
    this.session.deviceGone();
  }

  private fail(error: Error): void {
    if (!this.run) return;
    this.session.warn(`The virtual device has failed, so the program is ended: ${error.message}`);
    if (this.run.pid === undefined) this.ended({ signal: 'SIGKILL' });
    else killGroup(this.run.pid);
  }
}

/** The program leads a process group, so its children end with it. */
function killGroup(pid: number | undefined): void {
  for (const target of pid === undefined ? [] : [-pid, pid]) {
    try {
      process.kill(target, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  }
}

/** Serves another process as hardware would with no debugger. */
function leaveUndebugged(client: Client): void {
  const { device } = client;
  device.onStop = (stop) => {
    if (stop.kind === 'fault') client.deliverFault(stop.wave.dispatch.queueId, stop.fault);
    else if (stop.kind === 'queue_error') client.deliverFault(stop.queueId, 'queue_error');
    else device.resume();
  };
}
