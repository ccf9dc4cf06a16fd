/** One start of a program, and every process that comes of it. They share the server that is their GPU. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { checkedSettings, parseKinds } from '../check/index.js';
import { shellQuote } from '../common/shell.js';
import { Attachment } from '../runtime/attach/borrower.js';
import { awaitBackground, backgroundOf } from '../runtime/background.js';
import type {
  Client,
  DeviceSettings,
  HostProgram,
  KernelProgram,
  Program,
  Server,
  ServerHandlers,
} from '../runtime/contract.js';
import { startKernel } from '../runtime/lone/launch.js';
import { isAlive, signalAll } from '../runtime/process-tree.js';
import { startServer } from '../runtime/server.js';
import { errors } from './errors.js';
import type { Checking } from './findings/finding-stops.js';
import { environmentOf, wrapperOf } from './host/start-command.js';
import { type Inferior, redirections } from './inferior.js';
import type { Session } from './session.js';
import { leaveUndebugged } from './undebugged.js';

const ALIVE_CHECK_MS = 50;

export class Launch {
  readonly members = new Set<Inferior>();
  /** The pids of members that were detached. They still need their GPU. */
  readonly detached = new Set<number>();
  /** What releases all that the launch holds. */
  readonly cleanUps: (() => Promise<void> | void)[] = [];
  /** The first process, which leads a process group. */
  leader?: number;
  /** Set if its devices have checks. */
  checking?: Checking;
  private server?: Server;
  /** By pid, for processes that another wavebreak runs. */
  private readonly attachments = new Map<number, Attachment>();
  private closing?: Promise<void>;

  constructor(
    private readonly session: Session,
    readonly first: Inferior,
  ) {
    session.inferiors.launches.add(this);
  }

  start(program: Program): Promise<void> {
    return program.kind === 'kernel' ? this.startKernel(program) : this.startProcess(program);
  }

  /** Takes over the device of a member, now or whenever it gets one. */
  async borrow(attachment: Attachment): Promise<void> {
    const { pid } = attachment;
    if (!this.memberWith(pid)) return attachment.close();
    this.attachments.set(pid, attachment);
    await attachment.borrow(
      (client) => this.memberWith(pid)?.connect(client),
      (error) => this.session.warn(error.message),
    );
  }

  /** For the child of a process that was attached to. */
  borrowFor(pid: number): void {
    if (this.attachments.has(pid)) return;
    Attachment.open(pid)
      .then((attachment) => this.borrow(attachment))
      .catch((error) => isAlive(pid) && this.session.warn(error.message));
  }

  /** For a member that neither gdb nor this process hears the end of. */
  async awaitEnd(pid: number): Promise<void> {
    while (this.memberWith(pid) && isAlive(pid)) await sleep(ALIVE_CHECK_MS);
    this.memberWith(pid)?.ended({});
  }

  /** For a member whose process has exited. Undefined if there is nothing to wait for, or others will do so. */
  awaitBackground(member: Inferior): Promise<void> | undefined {
    const { server, members, session } = this;
    const hasOthers = [...members].some((each) => each !== member && !each.isGuest) || [...this.detached].some(isAlive);
    if (!server || hasOthers || backgroundOf(server).length === 0) return undefined;
    return awaitBackground(server, {
      say: (message) => session.emit({ kind: 'output', text: `wavebreak: ${message}\n`, stream: 'stderr' }),
      isCancelled: () => !members.has(member),
    });
  }

  /** When the last member has left, what the program left running is ended. */
  async leave(member: Inferior): Promise<void> {
    this.members.delete(member);
    for (const [pid, attachment] of this.attachments) {
      if (!this.memberWith(pid) && this.attachments.delete(pid)) await attachment.close();
    }
    if ([...this.members].some((each) => !each.isGuest)) return;
    if ([...this.detached].some(isAlive)) void this.closeWhenDone();
    else await this.close();
  }

  async closeWhenDone(): Promise<void> {
    while (!this.closing && [...this.detached].some(isAlive)) await sleep(ALIVE_CHECK_MS);
    if ([...this.members].every((each) => each.isGuest)) await this.close();
  }

  /** False if it is too late, as a process has a device without them. */
  beginChecks(): boolean {
    const { settings, inferiors } = this.session;
    const kinds = parseKinds(settings.checkKinds);
    if (!this.checking && this.server?.changeSettings(checkedSettings(inferiors.deviceSettings, kinds)))
      this.checking = { kinds, hearsOfCalls: false };
    return this.checking !== undefined;
  }

  killNow(): void {
    const pids = [...this.members].flatMap((member) => (member.isAttached ? [] : (member.pid ?? [])));
    signalAll(this.leader === undefined ? pids : [-this.leader, ...pids], 'SIGKILL');
  }

  private memberWith(pid: number | undefined): Inferior | undefined {
    return [...this.members].find((member) => member.pid === pid);
  }

  private close(): Promise<void> {
    this.closing ??= (async () => {
      this.killNow();
      for (const guest of this.members) void guest.kill();
      for (const cleanUp of this.cleanUps) await cleanUp();
      this.session.inferiors.launches.delete(this);
    })();
    return this.closing;
  }

  private chooseSettings(): DeviceSettings {
    const { settings, inferiors } = this.session;
    if (settings.check) this.checking = { kinds: parseKinds(settings.checkKinds), hearsOfCalls: true };
    return this.checking ? checkedSettings(inferiors.deviceSettings, this.checking.kinds) : inferiors.deviceSettings;
  }

  private async startProcess(program: HostProgram): Promise<void> {
    const { session, first } = this;
    const { args, streams } = session.settings;
    const handlers: ServerHandlers = {
      connected: (client) => this.connected(client, program),
      refused: (message) => session.warn(message),
      failed: (error) => first.fail(error),
    };
    const inherited = session.host && (await environmentOf(session.host));
    const server = await startServer(program, this.chooseSettings(), handlers, inherited);
    this.server = server;
    this.cleanUps.push(() => server.close());
    const start = { environment: server.environment, redirections: redirections(streams), args };
    if (session.host) return session.host.run(program.executable, start);
    const command = `exec ${wrapperOf(start)} ${shellQuote(program.executable)} ${args}`;
    const child = spawn('/bin/sh', ['-c', command], { stdio: 'inherit', detached: true });
    child.on('exit', (code, signal) => {
      if (this.members.has(first)) first.processExited({ code: code ?? undefined, signal: signal ?? undefined });
    });
    await once(child, 'spawn');
    first.pid = child.pid;
    this.leader = child.pid;
  }

  private async startKernel(program: KernelProgram): Promise<void> {
    const { session, first } = this;
    if (session.settings.args) throw errors.kernelTakesNoArguments();
    const kernel = await startKernel(program, this.chooseSettings());
    this.cleanUps.push(() => kernel.close());
    first.connect(kernel.client);
    kernel.run().then(
      ({ end, output }) => {
        if (!this.members.has(first)) return;
        session.emit({ kind: 'output', text: output, stream: 'stdout' });
        first.ended(end === 'completed' ? { code: 0 } : { signal: 'SIGABRT' });
      },
      (error) => first.fail(error),
    );
  }

  /**
   * gdb's settings say which children are debugged. But a script or a test runner is started for its children's sake,
   * so their devices are debugged unless the user has said otherwise.
   */
  private async connected(client: Client, program: HostProgram): Promise<void> {
    const { session, first, members } = this;
    const owner = this.memberWith(client.pid);
    const isLauncher = !session.host || (!session.settings.hasForkPolicy && program.codeObjects().length === 0);
    // The finding may lie in any process.
    const isSearched = session.settings.check && session.settings.checkFrom !== '' && !isLauncher && members.has(first);
    if (owner) owner.connect(client);
    else if (isSearched) await session.inferiors.addGuest(this, client);
    else if (!isLauncher || !members.has(first) || this.detached.size > 0) leaveUndebugged(session, client);
    else if (!first.client) first.connect(client);
    else await session.inferiors.addGuest(this, client);
  }
}
