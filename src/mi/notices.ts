/**
 * The `=` records. Each comes from comparing the session with what the client was last told, so no change is missed,
 * whichever command or event has made it.
 */
import { isDeepStrictEqual } from 'node:util';
import { hex } from '../common/hex.js';
import type { Breakpoint } from '../session/breakpoints/model.js';
import type { Stop } from '../session/events.js';
import type { Inferior } from '../session/inferior.js';
import type { Launch } from '../session/launch.js';
import type { ListedThread } from '../session/thread-list.js';
import type { Address } from '../source/values/model.js';
import { addressText } from '../source/values/pointers.js';
import type { Interpreter } from './interpreter.js';
import type { Fields } from './output.js';
import { breakpointFields } from './records/breakpoints.js';
import { focusedFrameFields } from './records/frames.js';
import { libraryFields } from './records/libraries.js';
import { exitCodeText } from './records/stops.js';
import { groupOf, laneIdOf, pidOf } from './records/threads.js';

export class Notices {
  /** Off for a command whose one purpose is to write. */
  tellsOfWrites = true;
  /** Each with its process, if it has one. */
  private readonly groups = new Map<Inferior, number | undefined>();
  private readonly threads = new Map<ListedThread, { isRunning: boolean }>();
  private readonly breakpoints = new Map<number, Fields>();
  private readonly libraries = new Map<string, Fields>();
  private readonly attachments = new WeakSet<Launch>();
  private isRecording = false;

  constructor(private readonly mi: Interpreter) {}

  announce(): void {
    const { all } = this.mi.session.inferiors;
    for (const [inferior, pid] of this.groups) {
      const id = groupOf(inferior);
      const isOver = pid !== undefined && pid !== pidOf(inferior);
      this.announceExits(inferior, isOver);
      if (isOver) this.send('thread-group-exited', { id, 'exit-code': exitCodeText(inferior.lastExit?.code) });
      if (isOver) this.groups.set(inferior, undefined);
      if (!all.includes(inferior) && this.groups.delete(inferior)) this.send('thread-group-removed', { id });
    }
    for (const inferior of all) {
      const [id, pid] = [groupOf(inferior), pidOf(inferior)];
      if (!this.groups.has(inferior)) this.send('thread-group-added', { id });
      if (pid !== this.groups.get(inferior)) this.send('thread-group-started', { id, pid });
      this.groups.set(inferior, pid);
      this.announceBirths(inferior);
    }
    this.announceLibraries();
    this.announceBreakpoints();
    this.announceRecording();
  }

  /** A process that is attached to stops with no event of the session's. */
  async announceAttachment(): Promise<void> {
    const { session, writer } = this.mi;
    const { launch, isAttached } = session.inferior;
    if (!launch || !isAttached || this.attachments.has(launch)) return;
    this.attachments.add(launch);
    session.threads.all();
    this.announce();
    const { level: _, ...frame } = (await focusedFrameFields(session)) ?? {};
    const thread = session.focus?.thread;
    writer.record('*stopped', {
      frame,
      'thread-id': thread?.number,
      'lane-id': laneIdOf(thread),
      'stopped-threads': 'all',
    });
  }

  announceWrite(address: Address, size: number): void {
    const { focus, inferior } = this.mi.session;
    const isPrivate = address.space.startsWith('private_');
    const owner = isPrivate ? { 'thread-id': focus?.thread.number } : { 'thread-group': groupOf(inferior) };
    const lane = address.space === 'private_lane' ? laneIdOf(focus?.thread) : undefined;
    if (this.tellsOfWrites)
      this.send('memory-changed', { ...owner, 'lane-id': lane, addr: addressText(address, 16), len: hex(size) });
  }

  /** Waves are first heard of at a stop. Most come and go between two. */
  announceStop({ thread }: Stop): void {
    const { threads, settings } = this.mi.session;
    threads.all();
    this.announce();
    for (const [each, told] of this.threads) if (each === thread || !settings.nonStop) told.isRunning = false;
  }

  announceRunning(): void {
    const { session, writer } = this.mi;
    const { nonStop, schedulerLocking } = session.settings;
    const focused = session.focus?.thread;
    // A step may be over already, and its stop still to be told.
    const moved = [...this.threads].filter(
      ([each, told]) => !told.isRunning && (each === focused || each.state === 'running'),
    );
    const ids = nonStop
      ? moved.map(([{ number }]) => number)
      : schedulerLocking === 'on' && focused
        ? [focused.number]
        : [];
    for (const id of ids.length > 0 ? ids : ['all']) writer.record('*running', { 'thread-id': id });
    for (const [, told] of moved) told.isRunning = true;
  }

  /** For a change that the client has asked for, or hears of in the answer. */
  takeBreakpoint(breakpoint: Breakpoint): Fields {
    const fields = breakpointFields(this.mi.session, breakpoint);
    this.breakpoints.set(breakpoint.number, fields);
    return fields;
  }

  takeBreakpoints(): void {
    this.breakpoints.clear();
    for (const breakpoint of this.mi.session.breakpoints.all) this.takeBreakpoint(breakpoint);
  }

  private send(name: string, fields: Fields): void {
    this.mi.writer.record(`=${name}`, fields);
  }

  private threadsOf(inferior: Inferior): ListedThread[] {
    const { threads } = this.mi.session;
    return [...threads.hostThreadsOf(inferior), ...inferior.within(() => threads.numberedWaves)];
  }

  private announceExits(inferior: Inferior, all: boolean): void {
    const known = new Set(all ? [] : this.threadsOf(inferior));
    for (const thread of this.threads.keys()) {
      if (thread.inferior !== inferior || known.has(thread)) continue;
      this.threads.delete(thread);
      this.send('thread-exited', { id: thread.number, 'group-id': groupOf(inferior) });
    }
  }

  private announceBirths(inferior: Inferior): void {
    const { session, writer } = this.mi;
    for (const thread of this.threadsOf(inferior).filter((each) => !this.threads.has(each))) {
      const isRunning = session.settings.nonStop && this.threads.size > 0 && thread.state === 'running';
      this.threads.set(thread, { isRunning });
      this.send('thread-created', { id: thread.number, 'group-id': groupOf(inferior) });
      if (isRunning) writer.record('*running', { 'thread-id': thread.number });
    }
  }

  private announceLibraries(): void {
    const { session } = this.mi;
    const all = session.inferiors.all.flatMap((inferior) => libraryFields(session, inferior));
    const now = new Map(all.map((fields) => [`${fields['thread-group']} ${fields.id}`, fields]));
    for (const [id, { 'symbols-loaded': _, ranges: __, ...names }] of this.libraries) {
      if (now.has(id)) continue;
      this.libraries.delete(id);
      this.send('library-unloaded', names);
    }
    for (const [id, fields] of now) {
      if (!this.libraries.has(id)) this.send('library-loaded', fields);
      this.libraries.set(id, fields);
    }
  }

  private announceRecording(): void {
    const { timeTravel, inferior } = this.mi.session;
    if (timeTravel.recording === this.isRecording) return;
    this.isRecording = timeTravel.recording;
    const method = this.isRecording ? 'full' : undefined;
    this.send(this.isRecording ? 'record-started' : 'record-stopped', { 'thread-group': groupOf(inferior), method });
  }

  private announceBreakpoints(): void {
    const { all } = this.mi.session.breakpoints;
    const numbers = new Set(all.map(({ number }) => number));
    for (const [id, { disp }] of this.breakpoints) {
      // A client looks a temporary breakpoint up when it hears of the stop at it.
      if (numbers.has(id) || (disp === 'del' && this.mi.isRunning)) continue;
      this.breakpoints.delete(id);
      this.send('breakpoint-deleted', { id });
    }
    for (const breakpoint of all) {
      const told = this.breakpoints.get(breakpoint.number);
      const bkpt = this.takeBreakpoint(breakpoint);
      if (!isDeepStrictEqual(told, bkpt)) this.send(told ? 'breakpoint-modified' : 'breakpoint-created', { bkpt });
    }
  }
}
