/** The debugger's side of an attach: it finds the `wavebreak run` of a process, and borrows the process's device. */

import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { CodeObject } from '../../binary/code-object.js';
import { Source } from '../../binary/source.js';
import { UserError } from '../../common/user-error.js';
import type { Fault } from '../../gpu/contract.js';
import { ARENA_LAYOUT, type BorrowedDevice, loadLoans } from '../../gpu/contract.js';
import { type Client, DEBUGGERS_SOCKET, type LoadedCode } from '../contract.js';
import { DeviceClient } from '../device-client.js';
import { isAlive, processTree } from '../process-tree.js';
import { Variable } from '../protocol.js';
import { type LenderMessage, messagesOf, type SentCode, send, type Update } from './channel.js';
import { errors } from './errors.js';

/** A lender answers at once unless it is suspended, or in the middle of a copy of gigabytes. */
const ANSWER_MILLISECONDS = 15_000;

function environmentOf(pid: number): Map<string, string> {
  try {
    const entries = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
    return new Map(entries.map((entry) => entry.split(/=(.*)/s, 2) as [string, string]));
  } catch {
    return new Map();
  }
}

/** `pid` may be the lender's own, which its descendants name. */
function socketOf(pid: number): string {
  const user = process.getuid?.();
  if (!isAlive(pid)) throw errors.noProcess(pid);
  if (statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid !== user) throw errors.otherUser(pid);
  const [own, ...below] = processTree(pid).map(environmentOf);
  const path = (below.find((each) => each.get(Variable.server) === String(pid)) ?? own).get(Variable.socket);
  if (path === undefined) throw errors.notOurs(pid);
  const folder = statSync(dirname(path), { throwIfNoEntry: false });
  if (folder && (folder.uid !== user || folder.mode & 0o077)) throw errors.notPrivate(pid, dirname(path));
  return join(dirname(path), DEBUGGERS_SOCKET);
}

function receivedCode({ name, bytes, ...code }: SentCode): LoadedCode {
  return { ...code, codeObject: new CodeObject(Source.fromBytes(Buffer.from(bytes), name)) };
}

class BorrowedClient extends DeviceClient {
  constructor(
    private readonly borrowed: BorrowedDevice,
    readonly pid: number,
    private readonly socket: Socket,
    code: readonly SentCode[],
  ) {
    super(borrowed.device);
    this.loadedCode.push(...code.map(receivedCode));
  }

  deliverFault(queueId: number, fault: Fault | 'queue_error'): void {
    send(this.socket, { kind: 'fault', queueId, fault });
  }

  terminate(): void {
    send(this.socket, { kind: 'terminate' });
  }

  async apply(update: Update): Promise<void> {
    const { loadedCode } = this;
    const indexOf = (start: number): number => loadedCode.findIndex(({ range }) => range.start === start);
    if (update.kind === 'gone' || this.closed) await this.close();
    else if (update.kind === 'changed') this.borrowed.apply(update.changes);
    else if (update.kind === 'queue-ends') this.device.removeQueue(update.id);
    else if (update.kind === 'copied') await this.notify((observer) => observer.copied?.(update.copy));
    else if (update.kind === 'loaded' && indexOf(update.code.range.start) < 0) {
      const code = receivedCode(update.code);
      loadedCode.push(code);
      await this.notify((observer) => observer.codeLoaded?.(code));
    } else if (update.kind === 'unloaded' && indexOf(update.start) >= 0) {
      const [code] = loadedCode.splice(indexOf(update.start), 1);
      await this.notify((observer) => observer.codeUnloaded?.(code));
    }
  }
}

export class Attachment {
  private client?: BorrowedClient;

  private constructor(
    readonly pid: number,
    private readonly socket: Socket,
    private readonly messages: AsyncGenerator<LenderMessage, undefined>,
  ) {}

  /** Reserves the process for this debugger, and leaves it running. For a `wavebreak run`, its one user of the GPU. */
  static async open(pid: number): Promise<Attachment> {
    const socket = connect(socketOf(pid));
    await once(socket, 'connect').catch(() => Promise.reject(errors.notUnderRun(pid)));
    socket.on('error', () => {});
    const timer = setTimeout(() => socket.destroy(), ANSWER_MILLISECONDS);
    const messages = messagesOf<LenderMessage>(socket);
    send(socket, { kind: 'ask', pid, tracer: process.pid, layout: ARENA_LAYOUT });
    const { value: answer } = await messages.next();
    clearTimeout(timer);
    if (answer?.kind === 'accepted') return new Attachment(answer.pid, socket, messages);
    socket.destroy();
    throw answer?.kind === 'refused' ? new UserError(answer.message) : errors.noAnswer(pid);
  }

  /**
   * `connected` gets the process's device, paused: before this resolves if it has one, and else when it comes to.
   * From then on this process and its children may trace it.
   */
  borrow(connected: (client: Client) => void, failed: (error: Error) => void): Promise<void> {
    send(this.socket, { kind: 'borrow' });
    return new Promise((lent) => {
      void this.listen(connected, lent)
        .catch(failed)
        .finally(() => this.close().then(lent));
    });
  }

  /** Gives the device back. */
  async close(): Promise<void> {
    await this.client?.close();
    this.socket.destroy();
  }

  private async listen(connected: (client: Client) => void, lent: () => void): Promise<void> {
    for await (const message of this.messages) {
      if (message.kind === 'lent') lent();
      if (message.kind === 'lent' || message.kind === 'accepted' || message.kind === 'refused') continue;
      if (message.kind === 'device') {
        const { borrowDevice } = await loadLoans();
        this.client = new BorrowedClient(borrowDevice(message.terms), this.pid, this.socket, message.code);
        connected(this.client);
      } else await this.client?.apply(message);
      send(this.socket, { kind: 'ack' });
    }
  }
}
