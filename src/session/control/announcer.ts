/** Tells of stops, and keeps those that came while another was being announced. */

import type { BreakpointTable } from '../breakpoints/table.js';
import type { StopReason } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { SessionState } from '../state.js';
import type { Thread } from '../threads.js';

interface Needs extends Pick<SessionState, 'events' | 'recent' | 'threads'> {
  readonly breakpoints: BreakpointTable;
}

interface PendingStop {
  readonly inferior: Inferior;
  readonly thread?: Thread;
  readonly reason: StopReason;
}

export class Announcer {
  private pending: PendingStop[] = [];
  private laneAtResume?: number;

  constructor(private readonly needs: Needs) {}

  /** A stop in another lane than this thread's counts as a switch. */
  noteResume(thread: Thread | undefined): void {
    this.laneAtResume = thread?.kind === 'wave' ? thread.lane : undefined;
  }

  /** With `selects`, the user's selection moves to the thread. */
  announce(thread: Thread | undefined, reason: StopReason, selects: boolean, frame = 0): void {
    const { threads, recent, events, breakpoints } = this.needs;
    const isSelected = thread === threads.selection.thread;
    const laneMoved = thread?.kind === 'wave' && thread.lane !== this.laneAtResume;
    const switched = selects && thread !== undefined && (!isSelected || laneMoved);
    if (thread && (selects || isSelected)) threads.select(thread, frame);
    breakpoints.dropOrphans();
    recent.stop = { kind: 'stopped', thread, reason, switched, frame };
    events.emit('stopped', recent.stop);
    breakpoints.afterStop(reason);
  }

  postpone(stop: PendingStop): void {
    this.pending.push(stop);
  }

  hasPending(thread: Thread): boolean {
    return this.pending.some((stop) => stop.thread === thread);
  }

  /** Announces the first pending stop that is wanted, and returns whether there was one. */
  announcePending(isWanted: (stop: PendingStop) => boolean): boolean {
    const stop = this.pending.find(isWanted);
    this.drop((each) => each === stop);
    if (stop) this.announce(stop.thread, stop.reason, true);
    return stop !== undefined;
  }

  drop(isUnwanted: (stop: PendingStop) => boolean): void {
    this.pending = this.pending.filter((stop) => !isUnwanted(stop));
  }
}
