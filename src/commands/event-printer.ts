/** Prints the service's events in the order that they came, and runs the commands of the breakpoints that were hit. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { Exit, Stop } from '../service/index.js';
import type { Interpreter } from './command.js';
import { RESUMED } from './jumps.js';
import type { Stream } from './output.js';

type Item = Stop | Exit | { readonly kind: 'text'; readonly text: string; readonly stream: Stream };

/** In non-stop mode the prompt waits this long for the next of a burst of stops, and at most `MAX_BURST_MS` in all. */
const BURST_GAP_MS = 40;
const MAX_BURST_MS = 2000;

interface Reporter extends Pick<Interpreter, 'service' | 'out' | 'runLines'> {
  report(event: Stop | Exit, isSilent: boolean): Promise<void>;
  runHook(name: string): Promise<void>;
  guarded(action: () => Promise<void>): Promise<boolean>;
}

export class EventPrinter {
  runsBreakpointCommands = false;
  private readonly queue: Item[] = [];
  private printing = false;
  private wake = (): void => {};

  constructor(private readonly interpreter: Reporter) {}

  add(item: Item): void {
    if (item.kind === 'text' && this.queue.length === 0 && !this.printing) {
      this.interpreter.out.write(item.text, item.stream);
      return;
    }
    this.queue.push(item);
    this.wake();
  }

  get hasNews(): boolean {
    return this.queue.length > 0;
  }

  /** Resolves once there is something to print. */
  arrival(): Promise<void> {
    if (this.hasNews) return Promise.resolve();
    return new Promise((resolve) => {
      this.wake = resolve;
    });
  }

  /** Prints what has come so far. Returns whether that included a stop or an exit, after which nothing was resumed. */
  async drain(): Promise<boolean> {
    if (this.printing) return false;
    let stopped = false;
    this.printing = true;
    try {
      for (let item = this.queue.shift(); item; item = this.queue.shift()) {
        if (item.kind === 'text') this.interpreter.out.write(item.text, item.stream);
        else stopped = (await this.print(item)) || stopped;
      }
    } finally {
      this.printing = false;
    }
    return stopped;
  }

  async waitForStop(): Promise<void> {
    const { service } = this.interpreter;
    do await this.arrival();
    while (!(await this.drain()));
    if (!service.settings.nonStop || service.lastStop?.reason.kind !== 'breakpoint') return;
    for (const end = performance.now() + MAX_BURST_MS; performance.now() < end; await this.drain()) {
      await sleep(BURST_GAP_MS);
      if (this.queue.length === 0) return;
    }
  }

  /** Returns false if a breakpoint's commands resumed the program. */
  private async print(event: Stop | Exit): Promise<boolean> {
    const { interpreter } = this;
    const { service } = interpreter;
    if (event.kind === 'exited') {
      await interpreter.report(event, false);
      return true;
    }
    let resumed = false;
    const act = async (): Promise<void> => {
      await interpreter.guarded(() => interpreter.runHook('hook-stop'));
      const lists = event.breakpoints.map((breakpoint) => breakpoint.commands);
      const isSilent = (list: readonly string[]): boolean => list[0]?.trim() === 'silent';
      await interpreter.guarded(() => interpreter.report(event, lists.length > 0 && lists.every(isSilent)));
      resumed = await this.runCommands(lists.flatMap((list) => list.slice(Number(isSilent(list)))));
    };
    const { thread } = event;
    await (thread && thread !== service.selection.thread ? service.whileSelected(thread.focus(), act) : act());
    return !resumed;
  }

  private async runCommands(lines: readonly string[]): Promise<boolean> {
    let resumed = false;
    this.runsBreakpointCommands = true;
    await this.interpreter.guarded(async () => {
      try {
        await this.interpreter.runLines(lines);
      } catch (error) {
        if (error !== RESUMED) throw error;
        resumed = true;
      }
    });
    this.runsBreakpointCommands = false;
    return resumed;
  }
}
