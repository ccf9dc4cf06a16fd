/** How an inferior becomes live, gets and loses its device, forks, calls exec, and ends. */

import type { DeviceStatistics } from '../gpu/contract.js';
import { Attachment } from '../runtime/attach/borrower.js';
import type { Client, LoadedCode, Program } from '../runtime/contract.js';
import { isAlive, signalAll } from '../runtime/process-tree.js';
import { programIfValid } from '../runtime/program.js';
import { runningKernel, unfinishedText } from '../runtime/running-kernels.js';
import type { BreakpointTable } from './breakpoints/table.js';
import { CodeTable } from './code-table.js';
import { FindingStops } from './control/finding-stops.js';
import type { RunControl } from './control/run-control.js';
import type { StopControl } from './control/stop-control.js';
import { DispatchLog } from './dispatch-log.js';
import { errors } from './errors.js';
import type { TimeTravel } from './history/time-travel.js';
import type { HostSlot } from './host/slot.js';
import type { Exit, ExitStatus, Inferior } from './inferior.js';
import { Launch } from './launch.js';
import type { SessionState } from './state.js';
import { clearDevice, leaveUndebugged } from './undebugged.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'recent' | 'inferiors' | 'threads'> {
  readonly hosts: HostSlot;
  readonly breakpoints: BreakpointTable;
  readonly timeTravel: TimeTravel;
  readonly stops: StopControl;
  readonly control: RunControl;
}

export class Lifecycle {
  /** The figures of each device that has closed. */
  readonly statistics: DeviceStatistics[] = [];
  /** The launches that have not closed yet. */
  private readonly launches = new Set<Launch<Inferior>>();
  private readonly checks = new WeakMap<Inferior, FindingStops>();
  /** What to say of the kernel that an inferior's process has left unfinished. */
  private readonly unfinished = new WeakMap<Inferior, string | undefined>();
  private readonly cleanUps = new WeakMap<Inferior, Promise<void>>();

  constructor(private readonly needs: Needs) {
    needs.hosts.events
      .on('forked', (parent, child, pid) => {
        this.descend(parent, child, pid);
        needs.control.forked(parent, child);
      })
      .on('executed', (inferior, program) => this.executed(inferior, program))
      .on('executedAs', (inferior, successor, program) => this.handOver(inferior, successor, program))
      .on('detached', (inferior) => this.detached(inferior))
      .on('removed', (inferior) => this.forget(inferior))
      .on('exited', (inferior, status) => this.processExited(inferior, status))
      .on('lost', (inferior) => this.ended(inferior, { signal: 'SIGKILL' }))
      .on('died', () => this.gdbDied());
  }

  /** The checks of an inferior's latest run, if that was checked. */
  checksOf(inferior: Inferior): FindingStops | undefined {
    return this.checks.get(inferior);
  }

  /** Adds an inferior with no program. */
  async add(): Promise<Inferior> {
    const { hosts, inferiors } = this.needs;
    return inferiors.numbered((await hosts.current?.processes.add()) ?? inferiors.highestNumber + 1);
  }

  async addGuest(launch: Launch<Inferior>, client: Client): Promise<void> {
    const guest = await this.add();
    if (client.closed) return this.remove(guest);
    this.setProgram(guest, programIfValid(`/proc/${client.pid}/exe`, client.device.target));
    this.join(guest, launch, client.pid);
    guest.isGuest = true;
    guest.isResumed ||= launch.first.isRunning;
    this.connect(guest, client);
    this.needs.events.print(`[New inferior ${guest.number} (process ${client.pid})]\n`);
  }

  /** The inferior must not be live. */
  async remove(inferior: Inferior): Promise<void> {
    this.forget(inferior);
    await this.needs.hosts.current?.processes.remove(inferior);
  }

  setProgram(inferior: Inferior, program: Program | undefined): void {
    this.needs.timeTravel.discard(inferior);
    inferior.program = program;
    inferior.executable = program?.kind === 'host' ? program.executable : undefined;
    inferior.code = new CodeTable(program);
  }

  /** The process runs another executable now. "run" still starts the program that was loaded. */
  changeExecutable(inferior: Inferior, running: Program | undefined): void {
    const { program } = inferior;
    const loaded = inferior.client?.loadedCode ?? [];
    this.setProgram(inferior, running);
    inferior.program = program;
    for (const code of loaded) inferior.code.add(code);
    this.needs.breakpoints.resolveOnDevice();
  }

  /** Makes an inferior live, as the first of a new launch, which `open` has to give a process or a device. */
  async begin(inferior: Inferior, open: (launch: Launch<Inferior>) => Promise<void> | void): Promise<void> {
    await this.cleanUps.get(inferior);
    const launch = new Launch(inferior);
    this.launches.add(launch);
    launch.on('guestLeft', (guest) => void this.kill(guest)).on('closed', () => this.launches.delete(launch));
    this.join(inferior, launch);
    try {
      await open(launch);
    } catch (error) {
      await (inferior.isAttached ? this.detach(inferior) : this.kill(inferior));
      throw error;
    }
  }

  /** Takes over the device of a process that another wavebreak runs, now or whenever it gets one. */
  async borrow(launch: Launch<Inferior>, attachment: Attachment): Promise<void> {
    const { pid } = attachment;
    if (!launch.memberWith(pid)) return attachment.close();
    launch.attachments.set(pid, attachment);
    const connect = (client: Client): void => {
      const member = launch.memberWith(pid);
      if (member) this.connect(member, client);
    };
    await attachment.borrow(connect, (error) => this.needs.events.warn(error.message));
  }

  connect(inferior: Inferior, client: Client): void {
    const { settings, events, threads, inferiors, breakpoints, timeTravel, stops, hosts } = this.needs;
    const { device } = client;
    const whileConnected = <T>(action: () => T): T | undefined => (inferior.client === client ? action() : undefined);
    this.disconnect(inferior);
    timeTravel.discard(inferior);
    if (client.loadedCode.length === 0) device.firstAgentId = inferiors.nextAgentId;
    inferior.client = client;
    inferior.latestClient = client;
    const checking = inferior.launch?.checking;
    const checks =
      checking && new FindingStops({ settings, events, threads, stops, hosts }, inferior, client, checking);
    this.setChecks(inferior, checks);
    inferior.dispatchLog = new DispatchLog();
    device.on('warning', (warning) =>
      whileConnected(() => events.emit('notice', { kind: 'device-warning', inferior, warning })),
    );
    device.on('dispatch', (event) =>
      whileConnected(() => inferior.dispatchLog.note(event, inferior.code.loaded.codeAt(event.dispatch.entryAddress))),
    );
    device.on('error', (error) => whileConnected(() => this.fail(inferior, error)));
    client.observe({
      codeLoaded: (code) => whileConnected(() => this.codeChanged(inferior, code, 'loaded')),
      codeUnloaded: (code) => whileConnected(() => this.codeChanged(inferior, code, 'unloaded')),
      copied: (copy) => whileConnected(() => stops.copied(inferior, copy)),
      exitDelayed: (message) => whileConnected(() => events.warn(message)),
      gone: () =>
        whileConnected(() => (inferior.isGuest ? this.ended(inferior, {}) : this.clientGone(inferior, client))),
    });
    for (const code of client.loadedCode) inferior.code.add(code);
    timeTravel.deviceConnected(inferior, client);
    stops.deviceConnected(inferior, device, checks);
    if (client.loadedCode.length > 0) breakpoints.resolveOnDevice();
  }

  async kill(inferior: Inferior): Promise<void> {
    const { launch, pid } = inferior;
    if (launch) {
      inferior.launch = undefined;
      this.disconnect(inferior);
      const wasHeld = await this.needs.hosts.current?.processes.kill(inferior);
      if (pid !== undefined && !wasHeld) signalAll([pid], 'SIGKILL');
      this.leave(inferior, launch);
    }
    await this.cleanUps.get(inferior);
  }

  /** Lets the process go on by itself. */
  async detach(inferior: Inferior): Promise<void> {
    await this.needs.hosts.current?.processes.detach(inferior);
    this.detached(inferior);
    await this.cleanUps.get(inferior);
  }

  /** The inferior stays live while children that its process has left in the background need their GPU. */
  processExited(inferior: Inferior, status: ExitStatus): void {
    const { events } = this.needs;
    const { launch, client } = inferior;
    if (client && client.pid === inferior.pid) this.clientGone(inferior, client);
    const unfinished = this.unfinished.get(inferior);
    if (unfinished && !status.signal) events.warn(unfinished);
    const say = (message: string): void => events.print(`wavebreak: ${message}\n`, 'stderr');
    const waiting = status.signal ? undefined : launch?.awaitBackground(inferior, say);
    if (!waiting) this.ended(inferior, status);
    else void waiting.then(() => inferior.launch === launch && this.ended(inferior, status));
  }

  /** `status` is empty for a guest, since only its parent learns that. */
  ended(inferior: Inferior, status: ExitStatus): void {
    const { events, inferiors, stops } = this.needs;
    const { launch, pid, isGuest } = inferior;
    if (!launch) return;
    const isAside = isGuest || (!inferior.isRunning && inferiors.live.length > 1);
    const exit: Exit = { kind: 'exited', inferior: inferior.number, pid, ...status };
    inferior.lastExit = exit;
    inferior.launch = undefined;
    this.leave(inferior, launch);
    if (isAside) events.emit('notice', { kind: 'exited-aside', exit });
    else stops.exited(inferior, exit);
    if (isGuest) void this.remove(inferior);
  }

  fail(inferior: Inferior, error: Error): void {
    if (!inferior.live) return;
    this.needs.events.warn(`The virtual device has failed, so the program is ended: ${error.message}`);
    if (inferior.pid === undefined) this.ended(inferior, { signal: 'SIGKILL' });
    else signalAll([inferior.pid], 'SIGKILL');
  }

  /** Ends every inferior, and gdb. */
  async closeHost(): Promise<void> {
    const { hosts, inferiors } = this.needs;
    // gdb is not asked to end them, as it may be busy with a call that never returns.
    const host = hosts.current;
    hosts.current = undefined;
    for (const inferior of inferiors.all) await this.kill(inferior);
    await host?.gdb.close();
  }

  /** Ends the programs that the session started. It waits for those that were detached, as it is their GPU. */
  async close(): Promise<void> {
    for (const inferior of this.needs.inferiors.live.filter((each) => each.isAttached)) await this.detach(inferior);
    await this.closeHost();
    await Promise.all([...this.launches].map((launch) => launch.closeWhenDone()));
  }

  /** This is for the last moment before wavebreak exits, when nothing can be awaited. */
  killNow(): void {
    const { inferiors, hosts } = this.needs;
    for (const launch of this.launches) launch.killNow();
    const attached = inferiors.live.filter((inferior) => inferior.isAttached);
    for (const { client } of attached) client?.device.pause();
    // Left to find its input ended, gdb takes its breakpoints out and detaches.
    if (attached.length === 0) void hosts.current?.gdb.close();
  }

  private setChecks(inferior: Inferior, checks: FindingStops | undefined): void {
    inferior.checker = checks?.checker;
    if (checks) this.checks.set(inferior, checks);
    else this.checks.delete(inferior);
  }

  private forget(inferior: Inferior): void {
    if (this.needs.inferiors.remove(inferior)) this.needs.breakpoints.resolveOnDevice();
  }

  private join(inferior: Inferior, launch: Launch<Inferior>, pid?: number): void {
    this.needs.timeTravel.discard(inferior);
    this.setChecks(inferior, undefined);
    this.unfinished.delete(inferior);
    inferior.launch = launch;
    inferior.pid = pid;
    inferior.lastExit = undefined;
    inferior.isGuest = false;
    inferior.isAttached = false;
    launch.members.add(inferior);
  }

  private descend(parent: Inferior, child: Inferior, pid: number): void {
    const { launch } = parent;
    if (!launch) return;
    child.program = parent.program;
    child.executable = parent.executable;
    child.code = parent.code.unloadedCopy();
    Object.assign(child.settings, parent.settings);
    this.join(child, launch, pid);
    child.isAttached = parent.isAttached;
    child.isResumed ||= parent.isRunning;
    if (!child.isAttached || launch.attachments.has(pid)) return;
    Attachment.open(pid)
      .then((attachment) => this.borrow(launch, attachment))
      .catch((error) => isAlive(pid) && this.needs.events.warn(error.message));
  }

  private executed(inferior: Inferior, program: Program | undefined): void {
    if (inferior.client?.pid === inferior.pid) this.disconnect(inferior);
    this.changeExecutable(inferior, program);
  }

  /** With `follow-exec-mode new`, gdb gives the process another inferior at an exec. */
  private handOver(inferior: Inferior, successor: Inferior, program: Program | undefined): void {
    const { inferiors, breakpoints } = this.needs;
    const { launch, pid } = inferior;
    if (!launch || pid === undefined) return;
    this.descend(inferior, successor, pid);
    this.setProgram(successor, program);
    if (inferiors.selected === inferior) inferiors.select(successor);
    inferior.launch = undefined;
    this.leave(inferior, launch);
    breakpoints.resolveOnDevice();
  }

  /** gdb has let go of the process. */
  private detached(inferior: Inferior): void {
    const { launch, client, pid, isAttached } = inferior;
    if (!launch) return;
    inferior.launch = undefined;
    this.disconnect(inferior);
    this.needs.timeTravel.discard(inferior);
    if (client) clearDevice(client);
    if (!isAttached && pid !== undefined) launch.detached.add(pid);
    if (client && !isAttached) {
      leaveUndebugged(this.needs.events, client);
      client.device.resume();
    }
    this.leave(inferior, launch);
  }

  private gdbDied(): void {
    const { inferiors, events } = this.needs;
    // Until there is a program, the one who loads it says why gdb did not take it.
    if (inferiors.selected.program) events.warn(errors.gdbDied().message);
    for (const launch of this.launches) launch.killNow();
    for (const inferior of inferiors.live) {
      if (inferior.isAttached) this.detached(inferior);
      else this.ended(inferior, { signal: 'SIGKILL' });
    }
  }

  private leave(inferior: Inferior, launch: Launch<Inferior>): void {
    const { stops, threads, recent } = this.needs;
    this.disconnect(inferior);
    inferior.pid = undefined;
    inferior.core = undefined;
    stops.forget(inferior);
    threads.clear(inferior);
    if ((recent.stop?.thread?.inferior ?? inferior) === inferior) recent.stop = undefined;
    this.cleanUps.set(inferior, launch.leave(inferior));
  }

  private async codeChanged(inferior: Inferior, code: LoadedCode, change: 'loaded' | 'unloaded'): Promise<void> {
    const { settings, breakpoints, stops } = this.needs;
    if (change === 'loaded') inferior.code.add(code);
    else inferior.code.remove(code);
    if (code.isInternal) return;
    breakpoints.resolveOnDevice();
    await breakpoints.watchpointsOf(inferior).bindPending();
    if (settings.stopOnCodeObjects) await stops.stopHost(inferior, { kind: 'code-object', change, uri: code.uri });
  }

  private clientGone(inferior: Inferior, client: Client): void {
    const kernel = client.pid === inferior.pid ? runningKernel(client) : undefined;
    this.unfinished.set(inferior, kernel && unfinishedText(client.pid, kernel));
    this.disconnect(inferior);
  }

  private disconnect(inferior: Inferior): void {
    const { timeTravel, stops, breakpoints } = this.needs;
    const { client } = inferior;
    if (!client) return;
    timeTravel.deviceGoing(inferior);
    client.device.removeAllListeners('stop');
    this.checks.get(inferior)?.finish();
    this.statistics.push(client.device.statistics());
    inferior.client = undefined;
    stops.deviceGone(inferior);
    breakpoints.deviceGone(inferior);
  }
}
