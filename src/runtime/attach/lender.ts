/** The side of `wavebreak run` in an attach. It still answers the program's requests, and the debugger runs the waves. */

import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import { UserError } from '../../common/user-error.js';
import { ARENA_LAYOUT, type Loan, loadLoans } from '../../gpu/contract.js';
import type { LoadedCode, ServerHandlers } from '../contract.js';
import type { ProcessClient } from '../process-client.js';
import { processTree } from '../process-tree.js';
import { type DebuggerMessage, messagesOf, type SentCode, send, type Update } from './channel.js';
import { errors } from './errors.js';

function sentCode({ codeObject: { source }, ...code }: LoadedCode): SentCode {
  return { ...code, name: source.name, bytes: source.read() };
}

/** One debugger's attachment to one process, which has a new device after each exec. */
class DebuggerLink {
  client?: ProcessClient;
  borrows = false;
  private loan?: Loan;
  private readonly awaitingAck: (() => void)[] = [];
  /** Loans begin and end one at a time. */
  private readonly queue = pLimit(1);
  private isOver = false;

  constructor(
    private readonly socket: Socket,
    private readonly tracer: number,
    private readonly handlers: ServerHandlers,
  ) {}

  lend(client: ProcessClient): Promise<void> {
    return this.enqueue(async () => {
      const { Loan } = await loadLoans();
      if (this.isOver || client.closed || client.device.paused) return;
      let acknowledged: Promise<void> | undefined;
      await Loan.begin(client.device, (loan) => {
        this.client = client;
        this.loan = loan;
        acknowledged = this.tell({ kind: 'device', terms: loan.terms, code: client.loadedCode.map(sentCode) });
        this.forwardUpdates(client, loan);
      });
      await acknowledged;
      if (client.closed) await this.retire();
    });
  }

  /** Under Yama, only ancestors may trace a process, and one more that it names. Ours is its ancestor unless it is an orphan. */
  admitTracer(client: ProcessClient): Promise<void> {
    return client.allowTracer(processTree(process.pid).includes(client.pid) ? this.tracer : 'any');
  }

  acknowledge(): void {
    this.awaitingAck.shift()?.();
  }

  end(): Promise<void> {
    this.isOver = true;
    for (const resolve of this.awaitingAck.splice(0)) resolve();
    return this.enqueue(async () => this.takeBack());
  }

  private forwardUpdates(client: ProcessClient, loan: Loan): void {
    const pass = async (update?: () => Update): Promise<void> => {
      if (this.loan !== loan) return;
      const changes = loan.takeChanges();
      await Promise.all([changes && this.tell({ kind: 'changed', changes }), update && this.tell(update())]);
    };
    client.observe({
      codeLoaded: (code) => pass(() => ({ kind: 'loaded', code: sentCode(code) })),
      codeUnloaded: (code) => pass(() => ({ kind: 'unloaded', start: code.range.start })),
      copied: (copy) => pass(() => ({ kind: 'copied', copy })),
      gone: () => void this.enqueue(async () => (this.loan === loan ? this.retire() : undefined)),
    });
    client.borrower = {
      catchUp: () => pass(),
      queueEnds: (id) => pass(() => ({ kind: 'queue-ends', id })),
    };
  }

  private async retire(): Promise<void> {
    await this.tell({ kind: 'gone' });
    this.takeBack();
  }

  private takeBack(): void {
    const { client, loan } = this;
    if (!client || !loan) return;
    this.client = undefined;
    this.loan = undefined;
    client.borrower = undefined;
    void client.allowTracer(process.pid);
    if (loan.end() || client.closed) return;
    this.handlers.refused(errors.debuggerDied(client.pid));
    client.terminate();
  }

  private tell(update: Update): Promise<void> {
    send(this.socket, update);
    return this.isOver ? Promise.resolve() : new Promise((resolve) => this.awaitingAck.push(resolve));
  }

  private enqueue(action: () => Promise<void>): Promise<void> {
    return this.queue(action).catch((error) => this.handlers.failed(error));
  }
}

export class Lender {
  private readonly links = new Map<number, DebuggerLink>();

  constructor(
    private readonly clients: () => readonly ProcessClient[],
    private readonly handlers: ServerHandlers,
    private readonly isObserved: boolean,
  ) {}

  /** A process has begun to use the GPU. It cannot name a tracer until it has had its answer. */
  async connected(client: ProcessClient): Promise<void> {
    const link = this.links.get(client.pid);
    if (!link?.borrows) return;
    void link.admitTracer(client);
    await link.lend(client);
  }

  /** Resolves when the debugger has left. */
  async serve(socket: Socket): Promise<void> {
    const messages = messagesOf<DebuggerMessage>(socket);
    const { value: request } = await messages.next();
    if (request?.kind !== 'ask') return void socket.destroy();
    const pid = this.choose(request.pid, request.layout);
    if (pid instanceof UserError) {
      send(socket, { kind: 'refused', message: pid.message });
      return void socket.end();
    }
    const link = new DebuggerLink(socket, request.tracer, this.handlers);
    this.links.set(pid, link);
    send(socket, { kind: 'accepted', pid });
    for await (const message of messages) {
      if (message.kind === 'borrow') void this.begin(link, pid).then(() => send(socket, { kind: 'lent' }));
      else if (message.kind === 'ack') link.acknowledge();
      else if (message.kind === 'fault') link.client?.deliverFault(message.queueId, message.fault);
      else if (message.kind === 'terminate') link.client?.terminate();
    }
    await link.end();
    this.links.delete(pid);
  }

  private async begin(link: DebuggerLink, pid: number): Promise<void> {
    const client = this.clientOf(pid);
    link.borrows = true;
    if (!client) return;
    await link.admitTracer(client);
    await link.lend(client);
  }

  private clientOf(pid: number): ProcessClient | undefined {
    return this.clients().find((client) => client.pid === pid && !client.closed);
  }

  private choose(asked: number, layout: string): number | UserError {
    if (layout !== ARENA_LAYOUT) return errors.otherRelease(asked);
    if (this.isObserved) return errors.observed(asked);
    const pids = asked === process.pid ? this.clients().map((client) => client.pid) : [asked];
    if (pids.length !== 1) return pids.length === 0 ? errors.noneUsesGpu(asked) : errors.severalUseGpu(asked, pids);
    const [pid] = pids;
    if (this.links.has(pid)) return errors.taken(pid);
    return this.clientOf(pid)?.device.paused ? errors.ending(pid) : pid;
  }
}
