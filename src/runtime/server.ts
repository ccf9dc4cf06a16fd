/** Serves the HSA stand-ins of a program's processes over a Unix socket. */

import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { embedsDeviceCode } from '../binary/offload.js';
import { temporaryFolder } from '../common/temporary.js';
import { UserError } from '../common/user-error.js';
import type { Device } from '../gpu/contract.js';
import { startDevice } from '../gpu/contract.js';
import type { Target } from '../isa/targets.js';
import type { Lender } from './attach/lender.js';
import {
  DEBUGGERS_SOCKET,
  type DeviceSettings,
  type HostProgram,
  type Server,
  type ServerHandlers,
} from './contract.js';
import { StatusError, warnings } from './errors.js';
import { Status } from './hsa.js';
import { ImportStubs } from './import-stubs.js';
import { describeDevice, withoutOuterDevice } from './nesting.js';
import type { ProcessClient } from './process-client.js';
import { type Answer, ATTACH_FIELDS, encodeReply, HsaError, parseRequest, type Request, u64 } from './protocol.js';
import { shareWaveSlots } from './slot-accounts.js';
import { standInEnvironment } from './stand-in.js';
import {
  checkRuntimeKnows,
  defaultTargetFor,
  filesWithoutCodeFor,
  hasHip,
  targetOfProcess,
  withXnack,
} from './target-choice.js';

class HsaServer implements Server {
  hasGuessedTarget = false;
  private readonly listener = createServer((socket) => this.serve(socket));
  private readonly debuggers = createServer((socket) => this.handlers.debuggerCame?.(this.serveDebugger(socket)));
  /** Its modules load when the first debugger comes. */
  private lender?: Promise<Lender>;
  private readonly sockets = new Set<Socket>();
  private readonly clients = new Map<number, ProcessClient>();
  private nextClient = 1;
  private readonly toldOfMissingCode = new WeakSet<ProcessClient>();
  /** Starts while the program does, which hides most of its start-up time. */
  private spareDevice?: Promise<Device>;

  constructor(
    private readonly program: HostProgram,
    private settings: DeviceSettings,
    private readonly handlers: ServerHandlers,
    readonly environment: Readonly<Record<string, string>>,
    private readonly stubs: ImportStubs,
  ) {}

  async listen(path: string): Promise<void> {
    if (this.handlers.debuggerCame) this.debuggers.listen(join(dirname(path), DEBUGGERS_SOCKET));
    await once(this.listener.listen(path), 'listening');
    const { target } = this.program;
    if (!target) return;
    this.spareDevice = new Promise(setImmediate).then(() => startDevice({ ...this.settings, target }));
    // Whoever takes the device hears of its failure.
    this.spareDevice.catch(() => {});
  }

  async close(): Promise<void> {
    this.listener.close();
    this.debuggers.close();
    for (const socket of this.sockets) socket.destroy();
    const spare = this.takeSpare()?.catch(() => undefined);
    await Promise.all([...Array.from(this.clients.values(), (client) => client.close()), (await spare)?.close()]);
  }

  pids(): number[] {
    return [...this.clients.values()].flatMap((client) => (client.closed ? [] : client.pid));
  }

  changeSettings(settings: DeviceSettings): boolean {
    if (this.nextClient > 1) return false;
    this.settings = { ...this.settings, ...settings };
    void this.takeSpare()
      ?.then((device) => device.close())
      .catch(this.handlers.failed);
    return true;
  }

  private takeSpare(): Promise<Device> | undefined {
    const device = this.spareDevice;
    this.spareDevice = undefined;
    return device;
  }

  /** A stand-in sends its next request only once it has the answer to the last. */
  private serve(socket: Socket): void {
    let client: ProcessClient | undefined;
    const answer = async (request: Request): Promise<Answer> => {
      if (client) return client.answer(request);
      if (request.operation !== 'attach') return this.answerApart(request);
      const id = this.nextClient++;
      const [pid, wantsXnack] = request.args;
      const files = (await import('./process-memory.js')).mappedFiles(pid);
      const target = this.targetOf(files);
      const xnackTarget = wantsXnack ? withXnack(target, files) : undefined;
      const sharesHeap = xnackTarget !== undefined;
      client = await this.attach(socket, id, pid, xnackTarget ?? target, sharesHeap);
      const { memory, gpus } = client.device;
      const tracesHost = this.settings.tracesHost ?? false;
      const mayLackCode = !this.program.gpu && !embedsDeviceCode(files[0]);
      const fields = {
        mayLackCode,
        sharesHeap,
        client: id,
        arenaFd: memory.fd,
        hasHip5: hasHip('5', files),
        gpus,
        tracesHost,
      };
      return u64(...ATTACH_FIELDS.map((name) => Number(fields[name])));
    };

    let pending: Buffer = Buffer.alloc(0);
    socket.on('data', (data: Buffer) => {
      pending = pending.length === 0 ? data : Buffer.concat([pending, data]);
      const parsed = parseRequest(pending);
      if (!parsed) return;
      const { request, size } = parsed;
      pending = pending.subarray(size);
      if (request.operation === 'listen') this.clients.get(request.args[0])?.listen(socket.removeAllListeners('data'));
      else {
        answer(request).then(
          (bytes) => socket.write(encodeReply(Status.SUCCESS, bytes)),
          (error: Error) => socket.destroyed || socket.write(encodeReply(this.statusOf(error, request))),
        );
      }
    });
    // The process has died, and 'close' follows.
    socket.on('error', () => {});
    socket.on('close', () => this.sockets.delete(socket));
    this.sockets.add(socket);
  }

  private async answerApart({ operation, args: [pid], name }: Request): Promise<Answer> {
    if (operation === 'stubImports') return Buffer.from(`${(await this.stubs.forLibrary(name)) ?? ''}\0`);
    if (operation === 'refusal') this.handlers.refused(name);
    if (operation === 'openClDriver') this.handlers.openClDriver?.(name);
    const client = [...this.clients.values()].find((each) => each.pid === pid);
    if (operation !== 'foundNoCode' || !client || this.toldOfMissingCode.has(client)) return undefined;
    this.toldOfMissingCode.add(client);
    const { target } = client.device;
    const files = (await import('./process-memory.js')).mappedFiles(pid);
    this.handlers.refused(warnings.foundNoCode(target.name, filesWithoutCodeFor(target, files)));
    return undefined;
  }

  private async serveDebugger(socket: Socket): Promise<void> {
    socket.on('error', () => {});
    this.lender ??= import('./attach/lender.js').then(
      ({ Lender }) => new Lender(() => [...this.clients.values()], this.handlers, Boolean(this.settings.instrument)),
    );
    await (await this.lender).serve(socket).catch(this.handlers.failed);
  }

  private async attach(
    socket: Socket,
    id: number,
    pid: number,
    target: Target,
    sharesHeap: boolean,
  ): Promise<ProcessClient> {
    const { ProcessClient } = await import('./process-client.js');
    const spare = target === this.program.target ? this.takeSpare() : undefined;
    const client = new ProcessClient(await (spare ?? startDevice({ ...this.settings, target })), pid, sharesHeap);
    const drop = (): Promise<void> =>
      client
        .close()
        .catch(this.handlers.failed)
        .finally(() => this.clients.delete(id));

    this.clients.set(id, client);
    if (socket.destroyed) await drop();
    else {
      socket.on('close', drop);
      await this.handlers.connected(client);
      await (await this.lender)?.connected(client);
    }
    return client;
  }

  /** A process that PROGRAM has started holds code of its own. */
  private targetOf(files: readonly string[]): Target {
    const { executable, target: expected, gpu } = this.program;
    const isProgram = expected !== undefined && files[0] === realpathSync(executable);
    const target = (isProgram ? undefined : targetOfProcess(files, gpu)) ?? expected;
    if (!target) {
      this.hasGuessedTarget = true;
      return defaultTargetFor(files);
    }
    checkRuntimeKnows(target, files);
    return target;
  }

  private statusOf(error: Error, { operation }: Request): number {
    if (error instanceof HsaError) return error.status;
    if (!(error instanceof UserError)) {
      this.handlers.failed(error);
      return Status.ERROR;
    }
    this.handlers.refused(error.message);
    if (error instanceof StatusError) return error.status;
    return operation === 'loadCode' ? Status.INVALID_CODE_OBJECT : Status.OUT_OF_RESOURCES;
  }
}

export async function startServer(
  program: HostProgram,
  settings: DeviceSettings,
  handlers: ServerHandlers,
  inherited: NodeJS.ProcessEnv = process.env,
): Promise<Server> {
  const folder = temporaryFolder();
  const socketPath = join(folder, 'hsa');
  const own = withoutOuterDevice(inherited);
  const environment: Record<string, string> = {
    ...(await standInEnvironment(folder, socketPath, settings.tracesHost, own)),
    ...describeDevice(folder, program, own),
    ...(await shareWaveSlots(settings)),
  };
  const server = new HsaServer(
    program,
    { ...settings, gpus: program.gpus, memory: program.memory, sharesSlots: true },
    handlers,
    environment,
    new ImportStubs(folder),
  );
  await server.listen(socketPath);
  return server;
}
