/** Keeps the session's inferiors in step with gdb's, through forks, execs and exits. */

import { existsSync } from 'node:fs';
import type { Program } from '../../runtime/contract.js';
import { isAlive, parentOf } from '../../runtime/process-tree.js';
import { programIfValid } from '../../runtime/program.js';
import { errors } from '../errors.js';
import type { Inferior } from '../inferior.js';
import type { HostEvents, HostNeeds } from './events.js';
import type { Gdb } from './gdb.js';
import type { MiTuple } from './mi.js';
import { inferiorNumberOf } from './records.js';
import type { HostView } from './view.js';

const EXEC_NOTICE = /^process (\d+) is executing new program: (.*)$/m;

/** If a process dies while gdb handles one of its events, gdb complains, and never reports the exit. */
const LOST_PROCESS_GRACE_MS = 1000;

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
    private readonly needs: HostNeeds,
    private readonly events: HostEvents,
    private readonly gdb: Gdb,
    private readonly host: () => HostView,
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
    await this.host().tryConsole(`kill inferiors ${inferior.number}`);
    return true;
  }

  async detach(inferior: Inferior): Promise<void> {
    if (!this.held.has(inferior)) return;
    this.held.delete(inferior);
    await this.host().console(`detach inferiors ${inferior.number}`);
  }

  announced(name: string, fields: MiTuple): void {
    const { inferiors, events } = this.needs;
    const number = inferiorNumberOf(fields.id);
    if (name === 'thread-group-added' && this.moving) {
      this.events.emit('executedAs', this.moving.inferior, inferiors.numbered(number), this.moving.program);
      this.held.add(inferiors.numbered(number));
      this.moving = undefined;
    }
    if (name === 'thread-group-started') this.started(inferiors.numbered(number), Number(fields.pid));
    const inferior = inferiors.find(number);
    if (!inferior) return;
    if (name === 'thread-group-removed') this.events.emit('removed', inferior);
    if (name !== 'thread-group-exited' || !this.held.delete(inferior)) return;
    this.lastEnded = inferior;
    const { pid, live } = inferior;
    if (!live || pid === undefined || fields['exit-code'] !== undefined || !isAlive(pid)) return;
    this.events.emit('detached', inferior);
    events.print(`[Inferior ${number} (process ${pid}) detached]\n`);
  }

  /** gdb tells of an exec only in words. */
  printed(text: string): void {
    const [, pid, path] = EXEC_NOTICE.exec(text) ?? [];
    const inferior = pid === undefined ? undefined : [...this.held].find((each) => each.pid === Number(pid));
    if (!inferior) return;
    const program = programIfValid(path, inferior.program?.kind === 'host' ? inferior.program.gpu : undefined);
    if (this.needs.settings.followExecMode === 'same') this.events.emit('executed', inferior, program);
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
      this.needs.events.warn(errors.statusLost(pid).message);
      this.events.emit('lost', inferior);
    }
  }

  /** gdb does not say who has forked. By the time that we hear of it, the parent may have ended, and even the child. */
  private parentOf(pid: number): Inferior | undefined {
    const parentPid = parentOf(pid);
    const held = [...this.held];
    return (
      held.find((each) => each.pid === parentPid) ??
      held.find((each) => each.pid !== undefined && !isAlive(each.pid)) ??
      [this.needs.inferiors.selected, ...held].find((each) => each.isRunning && this.held.has(each))
    );
  }

  private started(inferior: Inferior, pid: number): void {
    const parent = this.parentOf(pid);
    this.held.add(inferior);
    if (inferior.launch) {
      inferior.pid = pid;
      if (!inferior.isAttached) inferior.launch.leader ??= pid;
    } else if (parent?.launch) {
      this.events.emit('forked', parent, inferior, pid);
    }
  }
}
