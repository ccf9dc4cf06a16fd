/** Finds the threads of all inferiors. */

import { attempt } from '../common/user-error.js';
import type { Vector3 } from '../gpu/contract.js';
import { errors } from '../session/errors.js';
import type { LaneGroup } from '../session/inspection/lane-groups.js';
import { LaneGrouper } from '../session/inspection/lane-groups.js';
import { waveNameOf, waveTargetId } from '../session/target-ids.js';
import type { ThreadList } from '../session/thread-list.js';
import type { Thread as OwnThread } from '../session/threads.js';
import { findWorkItem } from '../session/work-items.js';
import { nearnessToUser } from '../source/stacks/symbolize.js';
import { sourceLines } from '../source/symbols/source-text.js';
import type { Handles } from './handles.js';
import type { Inferior } from './inferior.js';
import type { Focus, Frame, Thread, ThreadDescription } from './model.js';

const MAX_FRAMES = 1000;

export class Threads {
  private readonly list: ThreadList;

  constructor(private readonly handles: Handles) {
    this.list = handles.session.threads;
  }

  /**
   * The host threads and the resident waves, of one inferior or of all. A wave gets its number when it is first
   * listed.
   */
  all(inferior?: Inferior): Thread[] {
    return this.handlesOf(inferior ? this.list.allOf(this.handles.ownInferior(inferior)) : this.list.all());
  }

  /** The threads that have a number. Some waves may have ended: this does not pause the device to ask. */
  numbered(inferior: Inferior): Thread[] {
    const own = this.handles.ownInferior(inferior);
    return this.handlesOf([...this.list.hostThreadsOf(own), ...this.list.numberedWaves(own)]);
  }

  onHost(): Thread[] {
    return this.handlesOf(this.list.hostThreads);
  }

  waves(inferior: Inferior): Thread[] {
    return this.handlesOf(this.list.residentWaves(this.handles.ownInferior(inferior)));
  }

  /** The host thread that was last selected in an inferior, or else its first. */
  lastOnHost(inferior: Inferior): Thread | undefined {
    const thread = this.list.hostFocusIn(this.handles.ownInferior(inferior))?.thread;
    return thread && this.handles.thread(thread);
  }

  byNumber(number: number): Thread {
    return this.handles.thread(this.list.byNumber(number));
  }

  /** `INF.N`, or `N` in the selected inferior. */
  byId(localNumber: number, inferiorNumber?: number): Thread {
    const { inferiors } = this.handles.session;
    const inferior = inferiorNumber === undefined ? inferiors.selected : inferiors.find(inferiorNumber);
    const thread = inferior && this.list.allOf(inferior).find((each) => each.localNumber === localNumber);
    const prefix = inferiorNumber ?? (inferiors.areSeveral ? inferior?.number : undefined);
    if (!thread) throw errors.unknownThread(prefix === undefined ? localNumber : `${prefix}.${localNumber}`);
    return this.handles.thread(thread);
  }

  /** The lane that runs a work-item, in the dispatch in focus or else in any. */
  ofWorkItem(focus: Focus, block: Vector3, item: Vector3): { thread: Thread; lane: number } {
    const { thread, lane } = findWorkItem(this.list, this.handles.ownFocus(focus), block, item);
    return { thread: this.handles.thread(thread), lane };
  }

  /**
   * A thread to show a stop in, if the one that stopped has ended. A wave that waits for others is of less interest.
   */
  anyStopped(inferior: Inferior): Thread | undefined {
    const waves = this.list.residentWaves(this.handles.ownInferior(inferior));
    const stopped = [...waves, ...this.list.all()].filter(({ state }) => state === 'stopped');
    const chosen = stopped.find((each) => each.kind === 'wave' && !each.wave.atBarrier) ?? stopped[0];
    if (chosen?.kind === 'wave') chosen.chooseLane();
    return chosen && this.handles.thread(chosen);
  }

  /** gdb is asked once, however many of them are its threads. */
  async describe(threads: readonly Thread[]): Promise<ThreadDescription[]> {
    const owns = threads.map((thread) => this.handles.ownThread(thread));
    const hosts = owns.some(({ kind }) => kind === 'host')
      ? await this.handles.session.hosts.current?.describeThreads()
      : undefined;
    return owns.map((own, index) => ({
      thread: threads[index],
      ...(own.kind === 'wave'
        ? { targetId: waveTargetId(own.wave), name: waveNameOf(own) }
        : (hosts?.get(own.gdbId) ?? { targetId: `Thread ${own.number}` })),
    }));
  }

  /** The Frame column of gdb's own list of threads. */
  async hostFrameTexts(): Promise<Map<Thread, string>> {
    const [heading = '', ...rows] =
      (await this.handles.session.hosts.current?.anywhere.console('info threads -gid'))?.split('\n') ?? [];
    return new Map(
      rows.flatMap((row) => {
        const thread = this.byGdbNumber(Number(row.slice(2).split(/ +/)[1]));
        return thread ? [[thread, row.slice(heading.indexOf('Frame'))]] : [];
      }),
    );
  }

  /** gdb's records name threads by its own numbers. */
  byGdbNumber(gdbNumber: number): Thread | undefined {
    const thread = this.list.hostByGdbId(gdbNumber);
    return thread && this.handles.thread(thread);
  }

  /** The lanes of each resident wave, grouped by what they are doing and where. */
  laneGroups(inferior: Inferior): { thread: Thread; groups: LaneGroup[] }[] {
    const own = this.handles.ownInferior(inferior);
    const grouper = new LaneGrouper(own.code.loaded);
    return own.whilePaused(() =>
      this.list
        .residentWaves(own)
        .map((thread) => ({ thread: this.handles.thread(thread), groups: grouper.groupsOf(thread) })),
    );
  }

  /** To read many waves, it is quicker to pause the devices once than for each. */
  whilePaused<T>(action: () => T): T {
    return this.handles.session.inferiors.whilePaused(action);
  }

  private handlesOf(threads: readonly OwnThread[]): Thread[] {
    return threads.map((thread) => this.handles.thread(thread));
  }
}

/**
 * Returns as much of a thread's stack as a person would look at. It is empty if the thread runs, or its stack is
 * corrupt.
 */
export async function readableStack(thread: Thread | undefined): Promise<Frame[]> {
  const frames = (thread?.state === 'stopped' && (await attempt(() => thread.stack(0, MAX_FRAMES)))) || [];
  // gdb gives a path that is not absolute for the source of a library that it cannot find.
  return frames.map((frame) =>
    thread?.wave || frame.position?.file.path.startsWith('/') ? frame : { ...frame, position: undefined },
  );
}

/**
 * A thread often stands inside a header or a library. This is the level of the frame nearest to the user's own code.
 */
export async function usersFrameLevel(thread: Thread | undefined): Promise<number> {
  const nearness = (await readableStack(thread)).map(({ position }) =>
    position?.line && sourceLines(position.file) ? nearnessToUser({ position }) : 0,
  );
  return Math.max(nearness.indexOf(Math.max(...nearness)), 0);
}
