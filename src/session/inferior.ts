/** A program, and the process or lone kernel that runs it. */
import { shellQuote } from '../common/shell.js';
import type { DeviceStatistics } from '../gpu/contract.js';
import type { Client, LoadedCode, Program } from '../runtime/contract.js';
import { signalAll } from '../runtime/process-tree.js';
import { runningKernel, unfinishedText } from '../runtime/running-kernels.js';
import { Watchpoints } from './breakpoints/watchpoints.js';
import { CodeTable } from './code-table.js';
import type { WaveRunner } from './control/wave-runner.js';
import type { Core } from './cores/core.js';
import { DispatchLog } from './dispatch-log.js';
import type { Exit } from './events.js';
import { FindingStops } from './findings/finding-stops.js';
import { Launch } from './launch.js';
import type { Session } from './session.js';
import { defaultInferiorSettings, type StreamPaths } from './settings.js';
import { clearDevice, leaveUndebugged } from './undebugged.js';

/** What a shell needs before a command, to give it these streams. */
export function redirections(paths: StreamPaths | undefined): string {
  return paths?.map((path, index) => `${['<', '>', '2>'][index]}${shellQuote(path)} `).join('') ?? '';
}

export class Inferior {
  readonly settings = defaultInferiorSettings();
  readonly watchpoints: Watchpoints;
  program?: Program;
  /** The executable that it runs now, which an exec changes. */
  executable?: string;
  code = new CodeTable();
  /** Of its latest device. */
  dispatchLog = new DispatchLog();
  /** Set while it is live. */
  launch?: Launch;
  /** Undefined for a lone kernel. */
  pid?: number;
  /** The user of the device that is debugged: the process itself, or a child if the program only starts others. */
  client?: Client;
  runner?: WaveRunner;
  /** Of the latest run, if that was checked. */
  checks?: FindingStops;
  /** It is live with no process, and cannot move. */
  core?: Core;
  /** One more child of a program that only starts others. gdb does not hold it, and it runs whenever its parent does. */
  isGuest = false;
  /** It ran before the session came, and is to outlive it. */
  isAttached = false;
  /** How the latest run ended. Undefined if it was killed, or has not ended. */
  lastExit?: Exit;
  /** What to say of the kernel that its process has left unfinished. */
  private unfinished?: string;
  private cleanUp: Promise<void> = Promise.resolve();

  constructor(
    private readonly session: Session,
    /** gdb has the same number for it. */
    public number: number,
  ) {
    this.watchpoints = new Watchpoints(session);
  }

  get live(): boolean {
    return this.launch !== undefined;
  }

  /** Of each device of the session that has closed. */
  get statistics(): DeviceStatistics[] {
    return this.session.inferiors.statistics;
  }

  /** Makes this the inferior that the session's members mean, for `action` and all that it awaits. */
  within<T>(action: () => T): T {
    return this.session.inferiors.within(this, action);
  }

  setProgram(program: Program | undefined): void {
    this.session.timeTravel.discard(this);
    this.program = program;
    this.executable = program?.kind === 'host' ? program.executable : undefined;
    this.code = new CodeTable(program);
  }

  /** Makes it live, as the first of a new launch, which `open` has to give a process or a device. */
  async begin(open: (launch: Launch) => Promise<void> | void): Promise<void> {
    await this.cleanUp;
    const launch = new Launch(this.session, this);
    this.join(launch);
    try {
      await open(launch);
    } catch (error) {
      await (this.isAttached ? this.detach() : this.kill());
      throw error;
    }
  }

  start(program: Program): Promise<void> {
    if (program.kind === 'host' && this.executable !== program.executable) this.changeProgram(program, program);
    return this.begin((launch) => launch.start(program));
  }

  join(launch: Launch, pid?: number): void {
    this.session.timeTravel.discard(this);
    this.launch = launch;
    this.pid = pid;
    this.checks = undefined;
    this.lastExit = undefined;
    this.unfinished = undefined;
    this.isGuest = false;
    this.isAttached = false;
    launch.members.add(this);
  }

  /** Makes it the child that `parent` has forked. */
  descendFrom(parent: Inferior, launch: Launch, pid: number): void {
    this.program = parent.program;
    this.executable = parent.executable;
    this.code = parent.code.unloadedCopy();
    Object.assign(this.settings, parent.settings);
    this.join(launch, pid);
    this.isAttached = parent.isAttached;
    if (this.isAttached) launch.borrowFor(pid);
  }

  /** The process has called exec. "run" still starts the program that was loaded. */
  executed(program: Program | undefined): void {
    if (this.client?.pid === this.pid) this.disconnect();
    this.changeProgram(this.program, program);
  }

  /** With `follow-exec-mode new`, gdb gives the process another inferior at an exec. */
  handOver(successor: Inferior, program: Program | undefined): void {
    const { launch, pid, session } = this;
    if (!launch || pid === undefined) return;
    successor.descendFrom(this, launch, pid);
    successor.setProgram(program);
    session.control.runsWith(successor, this);
    if (session.inferiors.selected === this) session.inferiors.select(successor);
    this.launch = undefined;
    this.leave(launch);
    session.breakpoints.resolveOnDevice();
  }

  async kill(): Promise<void> {
    const { launch, pid } = this;
    if (launch) {
      this.launch = undefined;
      this.disconnect();
      const wasHeld = await this.session.host?.processes.kill(this);
      if (pid !== undefined && !wasHeld) signalAll([pid], 'SIGKILL');
      this.leave(launch);
    }
    await this.cleanUp;
  }

  /** Lets the process go on by itself. */
  async detach(): Promise<void> {
    await this.session.host?.processes.detach(this);
    this.detached();
    await this.cleanUp;
  }

  /** gdb has let go of the process. */
  detached(): void {
    const { launch, client, pid, session } = this;
    if (!launch) return;
    this.launch = undefined;
    this.disconnect();
    session.timeTravel.discard(this);
    if (client) clearDevice(client);
    if (!this.isAttached && pid !== undefined) launch.detached.add(pid);
    if (client && !this.isAttached) {
      leaveUndebugged(session, client);
      client.device.resume();
    }
    this.leave(launch);
  }

  /** Its process has exited. It stays live while children that it has left in the background need their GPU. */
  processExited(how: Pick<Exit, 'code' | 'signal'>): void {
    const { launch, client, session } = this;
    if (client && client.pid === this.pid) this.clientGone(client);
    if (this.unfinished && !how.signal) session.warn(this.unfinished);
    const waiting = how.signal ? undefined : launch?.awaitBackground(this);
    if (!waiting) this.ended(how);
    else void waiting.then(() => this.launch === launch && this.ended(how));
  }

  /** `how` is empty for a guest, whose status only its parent learns. */
  ended(how: Pick<Exit, 'code' | 'signal'>): void {
    const { launch, pid, session } = this;
    if (!launch) return;
    const aside = this.isGuest || (!session.control.isRunning(this) && session.inferiors.live.length > 1);
    this.lastExit = { kind: 'exited', inferior: this.number, pid, ...how };
    this.launch = undefined;
    this.leave(launch);
    if (aside) session.emit({ kind: 'exited-aside', exit: this.lastExit });
    else session.control.exited(this, this.lastExit);
    if (this.isGuest) void session.inferiors.remove(this);
  }

  fail(error: Error): void {
    if (!this.live) return;
    this.session.warn(`The virtual device has failed, so the program is ended: ${error.message}`);
    if (this.pid === undefined) this.ended({ signal: 'SIGKILL' });
    else signalAll([this.pid], 'SIGKILL');
  }

  connect(client: Client): void {
    const { session } = this;
    const heed = <T>(action: () => T): T | undefined => (this.client === client ? this.within(action) : undefined);
    this.disconnect();
    session.timeTravel.discard(this);
    if (client.loadedCode.length === 0) client.device.firstAgentId = session.inferiors.nextAgentId;
    this.client = client;
    const checking = this.launch?.checking;
    this.checks = checking && new FindingStops(session, this, client, checking);
    client.device.on('warning', (warning) => heed(() => session.emit({ kind: 'device-warning', warning })));
    this.dispatchLog = new DispatchLog();
    client.device.on('dispatch', (news) =>
      heed(() => this.dispatchLog.note(news, this.code.loaded.codeAt(news.dispatch.entryAddress))),
    );
    client.device.on('error', (error) => heed(() => this.fail(error)));
    client.observe({
      codeLoaded: (code) => heed(() => this.codeChanged(code, 'loaded')),
      codeUnloaded: (code) => heed(() => this.codeChanged(code, 'unloaded')),
      copied: (copy) => heed(() => this.watchpoints.copied(copy)),
      exitDelayed: (message) => heed(() => session.warn(message)),
      gone: () => heed(() => (this.isGuest ? this.ended({}) : this.clientGone(client))),
    });
    for (const code of client.loadedCode) this.code.add(code);
    this.within(() => session.timeTravel.deviceConnected(this, client));
    this.within(() => session.control.deviceConnected(client.device));
    if (client.loadedCode.length > 0) session.breakpoints.resolveOnDevice();
  }

  private changeProgram(toRun: Program | undefined, running: Program | undefined): void {
    const loaded = this.client?.loadedCode ?? [];
    this.setProgram(running);
    this.program = toRun;
    for (const code of loaded) this.code.add(code);
    this.session.breakpoints.resolveOnDevice();
  }

  private leave(launch: Launch): void {
    this.disconnect();
    this.pid = undefined;
    this.core = undefined;
    this.session.runEnded(this);
    this.cleanUp = launch.leave(this);
  }

  private async codeChanged(code: LoadedCode, change: 'loaded' | 'unloaded'): Promise<void> {
    const { session } = this;
    if (change === 'loaded') this.code.add(code);
    else this.code.remove(code);
    if (code.isInternal) return;
    session.breakpoints.resolveOnDevice();
    await this.watchpoints.bindPending();
    if (session.settings.stopOnCodeObjects)
      await session.control.stopHost({ kind: 'code-object', change, uri: code.uri });
  }

  private clientGone(client: Client): void {
    const kernel = client.pid === this.pid ? runningKernel(client) : undefined;
    this.unfinished = kernel && unfinishedText(client.pid, kernel);
    this.disconnect();
  }

  private disconnect(): void {
    if (!this.client) return;
    this.session.timeTravel.deviceGoing(this);
    this.client.device.removeAllListeners('stop');
    this.checks?.finish();
    this.statistics.push(this.client.device.statistics());
    this.client = undefined;
    this.within(() => this.session.deviceGone());
  }
}
