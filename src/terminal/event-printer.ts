/** Prints a session's events in the order that they came, and runs the commands of the breakpoints that were hit. */
import { breakpointsOf } from '../session/breakpoints/table.js';
import type { Exit, SessionEvent, Stop } from '../session/events.js';
import { Resumed } from './jumps.js';
import type { Stream } from './output.js';
import { noticeOf } from './present/stops.js';
import type { Terminal } from './terminal.js';

type Item = Stop | Exit | { readonly kind: 'text'; readonly text: string; readonly stream: Stream };

/** In non-stop mode the prompt waits this long for the next of a burst of stops, and at most `MAX_BURST_MS` in all. */
const BURST_GAP_MS = 40;
const MAX_BURST_MS = 2000;

export class EventPrinter {
  runsBreakpointCommands = false;
  private readonly queue: Item[] = [];
  private printing = false;
  private wake = (): void => {};

  constructor(private readonly terminal: Terminal) {}

  receive(event: SessionEvent): void {
    const item: Item =
      event.kind === 'stopped' || event.kind === 'exited' ? event : { kind: 'text', ...noticeOf(this.terminal, event) };
    if (item.kind === 'text' && this.queue.length === 0 && !this.printing) {
      this.terminal.out.write(item.text, item.stream);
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
        if (item.kind === 'text') this.terminal.out.write(item.text, item.stream);
        else stopped = (await this.print(item)) || stopped;
      }
    } finally {
      this.printing = false;
    }
    return stopped;
  }

  async waitForStop(): Promise<void> {
    const { session } = this.terminal;
    do await this.arrival();
    while (!(await this.drain()));
    if (!session.settings.nonStop || session.lastStop?.reason.kind !== 'breakpoint') return;
    for (const end = performance.now() + MAX_BURST_MS; performance.now() < end; await this.drain()) {
      await new Promise((resolve) => setTimeout(resolve, BURST_GAP_MS));
      if (this.queue.length === 0) return;
    }
  }

  /** Returns false if a breakpoint's commands resumed the program. */
  private async print(event: Stop | Exit): Promise<boolean> {
    const { terminal } = this;
    const { session } = terminal;
    if (event.kind === 'exited') {
      await terminal.report(event, false);
      return true;
    }
    let resumed = false;
    const act = async (): Promise<void> => {
      await terminal.guarded(() => terminal.runHook('hook-stop'));
      const lists = breakpointsOf(event.reason).map((breakpoint) => breakpoint.commands);
      const isSilent = (list: readonly string[]): boolean => list[0]?.trim() === 'silent';
      await terminal.guarded(() => terminal.report(event, lists.length > 0 && lists.every(isSilent)));
      resumed = await this.runCommands(lists.flatMap((list) => list.slice(Number(isSilent(list)))));
    };
    const elsewhere = event.thread && event.thread !== session.focus?.thread;
    await (elsewhere ? session.withFocus({ thread: event.thread }, act) : act());
    return !resumed;
  }

  private async runCommands(lines: readonly string[]): Promise<boolean> {
    let resumed = false;
    this.runsBreakpointCommands = true;
    await this.terminal.guarded(async () => {
      try {
        await this.terminal.runLines(lines);
      } catch (error) {
        if (!(error instanceof Resumed)) throw error;
        resumed = true;
      }
    });
    this.runsBreakpointCommands = false;
    return resumed;
  }
}
