/** Joins the parts that follow one process's order: the reader of its log, and the judge of the instrument's conflicts. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '../../runtime/contract.js';
import type { LogEntry, OrderObserver } from '../../runtime/order-log.js';
import { Pause } from '../../runtime/order-protocol.js';
import { isTraced } from '../../runtime/process-memory.js';
import type { HostStacks } from '../../source/stacks/host-stacks.js';
import type { Violation } from '../contract.js';
import { launchBacktrace } from '../describe/conflicts.js';
import type { Describer } from '../describe/describer.js';
import type { Description } from '../findings/model.js';
import type { DeviceChecker } from '../process/device-checker.js';
import { Accessors } from './accessors.js';
import { Conflicts, type Report } from './conflicts.js';
import { HandOvers } from './hand-overs.js';
import { ProcessOrder } from './process-order.js';

/** The host is held for at most this long, since the device may be waiting for it in a way that is not seen. */
const MOST_HELD_MILLISECONDS = 10_000;
/** A device that has run nothing for this many polls waits for the host, whatever its queues hold. */
const IDLE_POLLS = 25;
const POLL_MILLISECONDS = 2;

/** What a debugger adds. The host thread waits for a promise that one of these returns. */
export interface OrderHooks {
  /** Tells whether the program is being run to a finding that may be a race of a copy's or the host's. */
  awaitsConflict(): boolean;
  /** The host's accesses fault for as long as they are watched, which is no reason to stop. */
  expectFaults(areExpected: boolean): Promise<void>;
  /** The thread is in a call, or at an access, that may have led to a diagnostic. */
  inCall(): void | Promise<void>;
}

export interface OrderNeeds {
  readonly client: Client;
  readonly stacks: HostStacks;
  readonly checker: DeviceChecker;
  readonly describer: Describer;
  readonly findsRaces: boolean;
  readonly report: Report;
  /** Tells whether the waves only spin. */
  isStuck(): boolean;
  caughtUp(): Promise<void>;
  readonly debugger?: OrderHooks;
}

export class OrderChecker implements OrderObserver {
  readonly order: ProcessOrder;
  readonly handOvers = new HandOvers();
  /** This thread is held at a call or an access. One at an access may still wait for its turn to pause. */
  pausedThread?: number;
  private expectsFaults = false;
  private readonly accessors: Accessors;
  private readonly conflicts: Conflicts;
  private readonly isTraced: boolean;
  /** The device has not finished while the host was held, and the host has not waited for it since. */
  private hasHeldInVain = false;

  constructor(private readonly needs: OrderNeeds) {
    const { client, checker } = needs;
    this.accessors = new Accessors(needs.stacks);
    const { accessors, handOvers } = this;
    this.order = new ProcessOrder(client, accessors, handOvers, (messages) => checker.ordered(messages));
    this.conflicts = new Conflicts(accessors, handOvers, needs.describer, needs.report);
    this.isTraced = client.pid !== undefined && isTraced(client.pid);
    checker.on('conflicts', (conflicts) => this.conflicts.add(conflicts));
  }

  get isBusy(): boolean {
    return this.order.isBusy;
  }

  get isDebugged(): boolean {
    return this.needs.debugger !== undefined && this.needs.findsRaces;
  }

  /** Someone else's debugger would stop at each fault. */
  get watchesHost(): boolean {
    const { findsRaces, debugger: own } = this.needs;
    return findsRaces && (own ? own.awaitsConflict() : !this.isTraced);
  }

  logged(entries: readonly LogEntry[]): void {
    this.order.read(entries);
    const access = entries.findLast(({ kind, text }) => kind === 'hostAccess' && text !== '');
    if (access) this.pausedThread = access.threadId;
  }

  async paused(reason: number, threadId: number): Promise<void> {
    const { needs } = this;
    if (reason === Pause.none || !needs.findsRaces) return;
    if (reason === Pause.mayWatch || reason === Pause.unwatched) {
      const isChanged = this.watchesHost !== this.expectsFaults && this.watchesHost === (reason === Pause.mayWatch);
      if (!isChanged) return;
      this.expectsFaults = this.watchesHost;
      await needs.debugger?.expectFaults(this.expectsFaults);
      return;
    }
    this.pausedThread ??= threadId;
    await this.hold(reason);
    if (this.pausedThread === threadId) this.pausedThread = undefined;
  }

  /** A debugger is to stop at the host's line, so the device first catches up with the host. */
  private async hold(reason: number): Promise<void> {
    const { needs } = this;
    this.hasHeldInVain &&= this.isBusy;
    const holds = reason === Pause.ending || (reason === Pause.accessed && needs.debugger?.awaitsConflict());
    const isIdle = !this.isBusy || (holds && (await this.untilIdle()));
    if (!needs.debugger) return;
    if (isIdle) {
      await needs.caughtUp();
      this.conflicts.settle();
    }
    await needs.debugger.inCall();
  }

  /** Adds the host's lines to a race between two launches. */
  withLaunches(violation: Violation, description: Description): Description {
    const launches = (violation.kind === 'data-race' && violation.launches) || [];
    const calls = [...new Set(launches.map((operation) => this.handOvers.callOf(operation)))];
    const backtraces = calls.flatMap((call, index) => {
      const title = calls.length === 1 ? 'both launched' : index === 0 ? 'launched' : 'the earlier one launched';
      return launchBacktrace(title, call === undefined ? undefined : this.accessors.at(call));
    });
    return { ...description, backtraces: [...description.backtraces, ...backtraces] };
  }

  finish(): void {
    this.conflicts.finish();
  }

  /** Returns false if the device does not finish by itself. */
  private async untilIdle(): Promise<boolean> {
    const { client } = this.needs;
    const { device } = client;
    const end = performance.now() + MOST_HELD_MILLISECONDS;
    for (let idlePolls = 0; !client.closed && !this.hasHeldInVain; await sleep(POLL_MILLISECONDS)) {
      if (!device.queues().some(({ readIndex, writeIndex }) => readIndex < writeIndex)) return true;
      if (device.paused) return false;
      idlePolls = device.whilePaused(() => device.dispatches().length > 0) ? 0 : idlePolls + 1;
      this.hasHeldInVain = this.needs.isStuck() || idlePolls > IDLE_POLLS || performance.now() > end;
    }
    return false;
  }
}
