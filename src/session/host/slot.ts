/** The session's gdb, of which there may be none, or one after another. Its events outlast each. */

import type { UserError } from '../../common/user-error.js';
import { errors } from '../errors.js';
import type { HostNeeds } from './events.js';
import { HostEvents } from './events.js';
import { Host } from './host.js';

export class HostSlot {
  readonly events = new HostEvents();
  current?: Host;
  whyNone?: UserError = errors.noProgram();

  constructor(private readonly needs: HostNeeds) {
    this.events.on('died', () => {
      this.current = undefined;
      this.whyNone = errors.gdbDied();
    });
  }

  /** Starts gdb, unless it runs already. */
  async open(): Promise<void> {
    if (!this.current) this.needs.inferiors.startOver();
    this.current ??= await Host.start(this.needs, this.events);
    this.whyNone = this.current ? undefined : errors.gdbMissing();
  }

  require(): Host {
    if (!this.current) throw this.whyNone;
    return this.current;
  }
}
