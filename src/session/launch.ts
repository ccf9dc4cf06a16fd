/** One start of a program, and every process that comes of it. They share the server that is their GPU. */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind } from '../check/index.js';
import type { Attachment } from '../runtime/attach/borrower.js';
import { awaitBackground, backgroundOf } from '../runtime/background.js';
import type { Server } from '../runtime/contract.js';
import { isAlive, signalAll } from '../runtime/process-tree.js';

const ALIVE_CHECK_MS = 50;

export interface Checking {
  readonly kinds: readonly Kind[];
  /** False if the process had started before the checks were asked for. */
  readonly hearsOfCalls: boolean;
}

interface Process {
  readonly pid?: number;
  readonly isGuest: boolean;
  readonly isAttached: boolean;
}

export class Launch<Member extends Process> extends EventEmitter<{
  /** The launch is closing, and this guest is still a member. */
  guestLeft: [guest: Member];
  closed: [];
}> {
  readonly members = new Set<Member>();
  /** The pids of members that were detached. They still need their GPU. */
  readonly detached = new Set<number>();
  /** These release all that the launch holds. */
  readonly cleanUps: (() => Promise<void> | void)[] = [];
  /** The processes that another wavebreak runs, by pid. */
  readonly attachments = new Map<number, Attachment>();
  /** The first process, which leads a process group. */
  leader?: number;
  /** Set if its devices have checks. */
  checking?: Checking;
  server?: Server;
  private closing?: Promise<void>;

  constructor(readonly first: Member) {
    super();
  }

  memberWith(pid: number | undefined): Member | undefined {
    return [...this.members].find((member) => member.pid === pid);
  }

  /** Waits for the end of a process that is no child of gdb's or of ours, and returns it if it is still a member. */
  async endOf(pid: number): Promise<Member | undefined> {
    while (this.memberWith(pid) && isAlive(pid)) await sleep(ALIVE_CHECK_MS);
    return this.memberWith(pid);
  }

  /** This is for a member whose process has exited. Undefined if there is nothing to wait for, or others will wait. */
  awaitBackground(member: Member, say: (message: string) => void): Promise<void> | undefined {
    const { server, members } = this;
    const hasOthers = [...members].some((each) => each !== member && !each.isGuest) || [...this.detached].some(isAlive);
    if (!server || hasOthers || backgroundOf(server).length === 0) return undefined;
    return awaitBackground(server, { say, isCancelled: () => !members.has(member) });
  }

  /** When the last member has left, what the program left running is ended. */
  async leave(member: Member): Promise<void> {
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

  killNow(): void {
    const pids = [...this.members].flatMap((member) => (member.isAttached ? [] : (member.pid ?? [])));
    signalAll(this.leader === undefined ? pids : [-this.leader, ...pids], 'SIGKILL');
  }

  private close(): Promise<void> {
    this.closing ??= (async () => {
      this.killNow();
      for (const guest of this.members) this.emit('guestLeft', guest);
      for (const cleanUp of this.cleanUps) await cleanUp();
      this.emit('closed');
    })();
    return this.closing;
  }
}
