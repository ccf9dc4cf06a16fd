/**
 * With `detach-on-fork off`, all-stop mode leaves the side of a fork that is not followed where it is. Our gdb is
 * non-stop and would run both, unless it is resumed from a catchpoint on the fork. So one is set, unknown to the user.
 */

import type { Inferior } from '../inferior.js';
import type { HostThread } from '../threads.js';
import type { HostNeeds } from './events.js';
import type { MiTuple } from './mi.js';
import type { HostView } from './view.js';

const CALLS = ['fork', 'vfork'] as const;

export class ForkCatcher {
  /** gdb's numbers, by call. */
  private readonly catchpoints = new Map<string, string>();
  private readonly lastCall = new WeakMap<Inferior, unknown>();
  private readonly atVfork = new WeakSet<HostThread>();
  private creating?: string;

  constructor(
    private readonly needs: Pick<HostNeeds, 'settings' | 'list'>,
    private readonly host: () => HostView,
  ) {}

  private get holds(): boolean {
    const { nonStop, detachOnFork, scheduleMultiple } = this.needs.settings;
    return !nonStop && !detachOnFork && !scheduleMultiple;
  }

  /**
   * Call this before a resume. A catchpoint would cut a step short, so then the other side is stopped a moment late.
   */
  async prepare(isStep: boolean): Promise<void> {
    for (const call of CALLS) {
      const userHasOne = this.needs.list.all.some(({ enabled, host }) => enabled && host?.event === call);
      const number = this.catchpoints.get(call);
      const isWanted = this.holds && !isStep && !userHasOne;
      if (isWanted && number === undefined) {
        this.creating = call;
        await this.host().tryConsole(`catch ${call}`);
        this.creating = undefined;
      } else if (!isWanted && number !== undefined) {
        this.catchpoints.delete(call);
        await this.host().connection.gdb.ask(`-break-delete ${number}`);
      }
    }
  }

  /** Whether a breakpoint that gdb announces is one of these. */
  claims(description: MiTuple): boolean {
    if (this.creating) this.catchpoints.set(this.creating, String(description.number));
    return this.creating !== undefined;
  }

  /** Whether a stop is at one of these. */
  caught(thread: HostThread, fields: MiTuple): boolean {
    this.lastCall.set(thread.inferior, fields.reason);
    if (fields.reason === 'vfork') this.atVfork.add(thread);
    return [...this.catchpoints.values()].includes(String(fields.bkptno));
  }

  /** Whether a thread that is about to be resumed has a vfork for gdb to follow. */
  takeVfork(thread: HostThread): boolean {
    return this.atVfork.delete(thread);
  }

  /** The parent of a vfork cannot go on unless its child does. */
  holdsOtherSide(parent: Inferior): boolean {
    return this.holds && (this.needs.settings.followForkMode === 'child' || this.lastCall.get(parent) === 'fork');
  }
}
