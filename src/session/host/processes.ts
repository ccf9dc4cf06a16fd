/** Keeps the session's inferiors in step with gdb's, through forks, execs and exits. */
import { existsSync } from 'node:fs';
import type { UserError } from '../../common/user-error.js';
import type { Program } from '../../runtime/contract.js';
import { isAlive, parentOf } from '../../runtime/process-tree.js';
import { programIfValid } from '../../runtime/program.js';
import { errors } from '../errors.js';
import type { Inferior } from '../inferior.js';
import type { Session } from '../session.js';
import type { Gdb } from './gdb.js';
import type { MiTuple } from './mi.js';

const EXEC_NOTICE = /^process (\d+) is executing new program: (.*)$/m;

/** If a process dies while gdb handles one of its events, gdb complains, and never reports the exit. */
const LOST_PROCESS_GRACE_MS = 1000;

export function inferiorNumberOf(groupId: unknown): number {
  return Number(String(groupId).slice(1));
}

export class HostProcesses {
  /** gdb's record of an exit does not say whose it is. */
  lastEnded?: Inferior;
  /** The stops that attaching brings about are no events. */
  attaching?: Inferior;
  /** Its process has called exec, and gdb is about to add an inferior for it. */
  private moving?: { readonly inferior: Inferior; readonly program?: Program };
  /** The inferiors whose process gdb holds. */
  private readonly held = new Set<Inferior>();

  constructor(
    private readonly session: Session,
    private readonly gdb: Gdb,
  ) {}

  /** Returns the new inferior's number. */
  async add(): Promise<number> {
    return inferiorNumberOf((await this.gdb.require('-add-inferior')).fields.inferior);
  }

  async remove({ number }: Inferior): Promise<void> {
    await this.gdb.ask(`-remove-inferior i${number}`);
  }

  /** Returns whether gdb held its process. */
  async kill(inferior: Inferior): Promise<boolean> {
    if (!this.held.has(inferior)) return false;
    await this.session.host?.tryConsole(`kill inferiors ${inferior.number}`);
    return true;
  }

  /** Stops all of its threads, or returns why gdb cannot. */
  async attach(inferior: Inferior): Promise<UserError | undefined> {
    const host = this.session.requireHost();
    this.attaching = inferior;
    try {
      await host.mi('-target-attach', String(inferior.pid));
      await host.readStates();
      await host.stop(() => this.session.threads.hostThreadsOf(inferior));
      return undefined;
    } catch (error) {
      return errors.gdbCannotLoad((error as Error).message);
    } finally {
      this.attaching = undefined;
    }
  }

  async detach(inferior: Inferior): Promise<void> {
    if (!this.held.has(inferior)) return;
    this.held.delete(inferior);
    await this.session.host?.console(`detach inferiors ${inferior.number}`);
  }

  announced(name: string, fields: MiTuple): void {
    const { inferiors } = this.session;
    const number = inferiorNumberOf(fields.id);
    if (name === 'thread-group-added' && this.moving) {
      this.moving.inferior.handOver(inferiors.numbered(number), this.moving.program);
      this.held.add(inferiors.numbered(number));
      this.moving = undefined;
    }
    if (name === 'thread-group-started') this.started(inferiors.numbered(number), Number(fields.pid));
    const inferior = inferiors.find(number);
    if (!inferior) return;
    if (name === 'thread-group-removed') inferiors.forget(inferior);
    if (name !== 'thread-group-exited' || !this.held.delete(inferior)) return;
    this.lastEnded = inferior;
    const { pid, live } = inferior;
    if (!live || pid === undefined || fields['exit-code'] !== undefined || !isAlive(pid)) return;
    inferior.detached();
    this.session.emit({ kind: 'output', text: `[Inferior ${number} (process ${pid}) detached]\n`, stream: 'stdout' });
  }

  /** gdb tells of an exec only in words. */
  printed(text: string): void {
    const [, pid, path] = EXEC_NOTICE.exec(text) ?? [];
    const inferior = pid === undefined ? undefined : [...this.held].find((each) => each.pid === Number(pid));
    if (!inferior) return;
    const program = programIfValid(path, inferior.program?.kind === 'host' ? inferior.program.gpu : undefined);
    if (this.session.settings.followExecMode === 'same') inferior.executed(program);
    else {
      this.held.delete(inferior);
      this.moving = { inferior, program };
    }
  }

  complained(): void {
    setTimeout(() => void this.endLost(), LOST_PROCESS_GRACE_MS).unref();
  }

  private async endLost(): Promise<void> {
    for (const inferior of [...this.held]) {
      const { pid } = inferior;
      if (pid === undefined || existsSync(`/proc/${pid}`)) continue;
      // gdb may be about to report an exit in the usual way.
      await this.gdb.ask('-list-thread-groups');
      if (!this.held.has(inferior)) continue;
      await this.kill(inferior);
      if (inferior.pid !== pid) continue;
      this.session.warn(errors.statusLost(pid).message);
      inferior.ended({ signal: 'SIGKILL' });
    }
  }

  private started(inferior: Inferior, pid: number): void {
    const parentPid = parentOf(pid);
    const parent = [...this.held].find((each) => each.pid === parentPid);
    this.held.add(inferior);
    if (inferior.launch) {
      inferior.pid = pid;
      if (!inferior.isAttached) inferior.launch.leader ??= pid;
    } else if (parent?.launch) {
      inferior.descendFrom(parent, parent.launch, pid);
      this.session.control.forked(parent, inferior);
    }
  }
}
