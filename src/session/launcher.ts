/** Gives an inferior a program, and then a process or a lone kernel: by starting one, or by attaching to one. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { checkedSettings, parseKinds } from '../check/index.js';
import { shellQuote } from '../common/shell.js';
import { Attachment } from '../runtime/attach/borrower.js';
import type {
  Client,
  DeviceSettings,
  HostProgram,
  KernelProgram,
  Program,
  ServerHandlers,
} from '../runtime/contract.js';
import { startKernel } from '../runtime/lone/launch.js';
import { programIfValid } from '../runtime/program.js';
import { DEBUGGED, Variable } from '../runtime/protocol.js';
import { startServer } from '../runtime/server.js';
import type { BreakpointTable } from './breakpoints/table.js';
import type { RunControl } from './control/run-control.js';
import type { StopControl } from './control/stop-control.js';
import { errors } from './errors.js';
import type { HostSlot } from './host/slot.js';
import { wrapperOf } from './host/start-command.js';
import type { Inferior } from './inferior.js';
import type { Launch } from './launch.js';
import type { Lifecycle } from './lifecycle.js';
import type { StreamPaths } from './settings.js';
import type { SessionState } from './state.js';
import { leaveUndebugged } from './undebugged.js';

interface Needs extends Pick<SessionState, 'settings' | 'events' | 'recent' | 'inferiors' | 'list'> {
  readonly deviceSettings: DeviceSettings;
  readonly hosts: HostSlot;
  readonly breakpoints: BreakpointTable;
  readonly stops: StopControl;
  readonly control: RunControl;
  readonly lifecycle: Lifecycle;
}

export class Launcher {
  constructor(private readonly needs: Needs) {}

  /** Breakpoints are placed anew in the program that is loaded. */
  async load(inferior: Inferior, program: Program): Promise<void> {
    const { hosts, inferiors, lifecycle, recent, breakpoints } = this.needs;
    await lifecycle.kill(inferior);
    if (program.kind === 'host') await hosts.open();
    const refusal =
      program.kind === 'host' ? await hosts.current?.load(inferior, program.executable) : errors.noHostCode();
    if (refusal && hosts.current && inferiors.all.length > 1) throw errors.needsGdbProgram(refusal.message);
    lifecycle.setProgram(inferior, program);
    recent.source = undefined;
    if (refusal) {
      await lifecycle.closeHost();
      hosts.whyNone = refusal;
    }
    await breakpoints.placeAnew(inferior);
  }

  /** With `stopsAtEntry`, a host program stops at its first instruction. */
  /** Breakpoints become pending. */
  async unload(inferior: Inferior): Promise<void> {
    const { hosts, lifecycle, recent, breakpoints } = this.needs;
    await lifecycle.kill(inferior);
    await hosts.current?.at({ inferior, frame: 0 }).mi('-file-exec-and-symbols');
    lifecycle.setProgram(inferior, undefined);
    recent.source = undefined;
    await breakpoints.placeAnew(inferior);
  }

  async run(inferior: Inferior, stopsAtEntry = false): Promise<void> {
    const { lifecycle, recent, inferiors, list, control } = this.needs;
    const { program } = inferior;
    if (!program) throw errors.noProgram();
    await lifecycle.kill(inferior);
    recent.exit = undefined;
    if (inferiors.live.length === 0) for (const breakpoint of list.all) breakpoint.hits = 0;
    await control.start(inferior, () => {
      if (program.kind === 'kernel') return lifecycle.begin(inferior, (launch) => this.startKernel(launch, program));
      if (inferior.executable !== program.executable) lifecycle.changeExecutable(inferior, program);
      return lifecycle.begin(inferior, (launch) => this.startProcess(launch, program, stopsAtEntry));
    });
  }

  /**
   * Takes on a process that `wavebreak run` has started, and stops it: gdb gets its threads, and the session borrows its
   * device. `loaded` is called once its program has been read.
   */
  async attach(inferior: Inferior, pid: number, loaded: (pid: number) => Promise<void>): Promise<void> {
    const { hosts, lifecycle, recent, events, stops } = this.needs;
    const attachment = await Attachment.open(pid);
    try {
      await this.load(inferior, programOf(attachment.pid));
      await loaded(attachment.pid);
    } catch (error) {
      await attachment.close();
      throw error;
    }
    recent.exit = undefined;
    await lifecycle.begin(inferior, async (launch) => {
      inferior.pid = attachment.pid;
      inferior.isAttached = true;
      await lifecycle.borrow(launch, attachment);
      const refusal = hosts.current ? await hosts.current.attach(inferior) : hosts.whyNone;
      if (!refusal) return;
      events.warn(errors.deviceOnly(refusal.message).message);
      void launch.endOf(attachment.pid).then((member) => member && lifecycle.ended(member, {}));
    });
    stops.takeStopped(inferior);
  }

  /** Returns false if it is too late, as a process has a device without checks. */
  beginChecks(launch: Launch<Inferior>): boolean {
    const kinds = parseKinds(this.needs.settings.checkKinds);
    if (!launch.checking && launch.server?.changeSettings(checkedSettings(this.needs.deviceSettings, kinds)))
      launch.checking = { kinds, hearsOfCalls: false };
    return launch.checking !== undefined;
  }

  private chooseSettings(launch: Launch<Inferior>): DeviceSettings {
    const { settings, deviceSettings } = this.needs;
    if (settings.check) launch.checking = { kinds: parseKinds(settings.checkKinds), hearsOfCalls: true };
    return launch.checking ? checkedSettings(deviceSettings, launch.checking.kinds) : deviceSettings;
  }

  private async startProcess(launch: Launch<Inferior>, program: HostProgram, stopsAtEntry: boolean): Promise<void> {
    const { settings, events, hosts, lifecycle } = this.needs;
    const { first } = launch;
    if (stopsAtEntry) hosts.require();
    const { args } = first.settings;
    const handlers: ServerHandlers = {
      connected: (client) => this.connected(launch, client, program),
      refused: (message) => events.warn(message),
      failed: (error) => lifecycle.fail(first, error),
    };
    const inherited = await hosts.current?.environmentOf(first);
    const server = await startServer(program, this.chooseSettings(launch), handlers, inherited);
    launch.server = server;
    launch.cleanUps.push(() => server.close());
    const start = {
      environment: { ...server.environment, ...DEBUGGED, [Variable.exactCode]: settings.exactCode ? '1' : '0' },
      redirections: redirections(settings.streams),
      args: program.script ? `${shellQuote(program.script)} ${args}` : args,
      stopsAtEntry,
    };
    if (hosts.current) return hosts.current.run(first, program.executable, start);
    const command = `exec ${wrapperOf(start)} ${shellQuote(program.executable)} ${start.args}`;
    const child = spawn('/bin/sh', ['-c', command], { stdio: 'inherit', detached: true });
    child.on('exit', (code, signal) => {
      if (launch.members.has(first))
        lifecycle.processExited(first, { code: code ?? undefined, signal: signal ?? undefined });
    });
    await once(child, 'spawn');
    first.pid = child.pid;
    launch.leader = child.pid;
  }

  private async startKernel(launch: Launch<Inferior>, program: KernelProgram): Promise<void> {
    const { events, lifecycle } = this.needs;
    const { first } = launch;
    if (first.settings.args) throw errors.kernelTakesNoArguments();
    const kernel = await startKernel(program, this.chooseSettings(launch));
    launch.cleanUps.push(() => kernel.close());
    lifecycle.connect(first, kernel.client);
    kernel.run().then(
      ({ end, output }) => {
        if (!launch.members.has(first)) return;
        events.print(output);
        lifecycle.ended(first, end === 'completed' ? { code: 0 } : { signal: 'SIGABRT' });
      },
      (error) => lifecycle.fail(first, error),
    );
  }

  /**
   * gdb's settings say which children are debugged. But a script or a test runner is started for its children's sake,
   * so their devices are debugged unless the user has said otherwise.
   */
  private async connected(launch: Launch<Inferior>, client: Client, program: HostProgram): Promise<void> {
    const { settings, events, hosts, lifecycle } = this.needs;
    const { first, members } = launch;
    const owner = launch.memberWith(client.pid);
    const startsOthers = !hosts.current || (!settings.hasForkPolicy && program.codeObjects().length === 0);
    // The finding may lie in any process.
    const isSearched = settings.check && settings.checkFrom !== '' && !startsOthers && members.has(first);
    if (owner) lifecycle.connect(owner, client);
    else if (isSearched) await lifecycle.addGuest(launch, client);
    else if (!startsOthers || !members.has(first) || launch.detached.size > 0) leaveUndebugged(events, client);
    else if (!first.client) lifecycle.connect(first, client);
    else await lifecycle.addGuest(launch, client);
  }
}

/** What a shell needs before a command, to give it these streams. */
function redirections(paths: StreamPaths | undefined): string {
  return paths?.map((path, index) => `${['<', '>', '2>'][index]}${shellQuote(path)} `).join('') ?? '';
}

function programOf(pid: number): Program {
  // The process's own link still leads to a program that has been rebuilt or removed.
  const executable = `/proc/${pid}/exe`;
  return programIfValid(executable) ?? { kind: 'host', executable, files: () => [], codeObjects: () => [] };
}
