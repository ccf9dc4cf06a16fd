/**
 * The `=` records. Each comes from comparing the session with what the client was last told, so no change is missed,
 * whichever command or event has made it.
 */

import { isDeepStrictEqual } from 'node:util';
import { hex } from '../common/hex.js';
import type { Address, Breakpoint, Focus, Inferior, Service, Stop, Thread } from '../service/index.js';
import { addressText, resolved } from '../service/index.js';
import type { Fields, Writer } from './output.js';
import { breakpointFields } from './records/breakpoints.js';
import { selectedFrameFields } from './records/frames.js';
import { libraryFields } from './records/libraries.js';
import { exitCodeText } from './records/stops.js';
import { groupOf, pidOf } from './records/threads.js';

export class Notices {
  /** This is set from a resume until the client has heard of a stop. */
  isRunning = false;
  /** Off for a command whose one purpose is to write. */
  tellsOfWrites = true;
  /** Each with its process, if it has one. */
  private readonly groups = new Map<Inferior, number | undefined>();
  private readonly threads = new Map<Thread, { isRunning: boolean }>();
  private readonly breakpoints = new Map<number, Fields>();
  private readonly libraries = new Map<string, Fields>();
  private readonly attachments = new WeakSet<object>();
  private isRecording = false;

  constructor(
    private readonly service: Service,
    private readonly writer: Writer,
  ) {
    service.on('written', (focus, address, size) => this.announceWrite(focus, address, size));
  }

  announce(): void {
    const all = this.service.inferiors;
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
    const { service, writer } = this;
    const { inferior } = service.selection;
    const { run } = inferior.identities;
    if (!run || !inferior.isAttached || this.attachments.has(run)) return;
    this.attachments.add(run);
    service.threads.all();
    this.announce();
    const { level: _, ...frame } = (await selectedFrameFields(service)) ?? {};
    const { thread } = service.selection;
    writer.record('*stopped', {
      frame,
      'thread-id': thread?.number,
      'lane-id': thread?.lane,
      'stopped-threads': 'all',
    });
  }

  private announceWrite({ inferior, thread, lane: chosen }: Focus, address: Address, size: number): void {
    const { space } = resolved(address);
    const isPrivate = space.startsWith('private_');
    const owner = isPrivate ? { 'thread-id': thread?.number } : { 'thread-group': groupOf(inferior) };
    const lane = space === 'private_lane' ? (chosen ?? thread?.lane) : undefined;
    if (this.tellsOfWrites)
      this.send('memory-changed', { ...owner, 'lane-id': lane, addr: addressText(address, 16), len: hex(size) });
  }

  /** Waves are first heard of at a stop. Most come and go between two. */
  announceStop({ thread }: Stop): void {
    const { threads, settings } = this.service;
    threads.all();
    this.announce();
    for (const [each, told] of this.threads) if (each === thread || !settings.nonStop) told.isRunning = false;
  }

  announceRunning(): void {
    const { service, writer } = this;
    const { nonStop, schedulerLocking } = service.settings;
    const focused = service.selection.thread;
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

  /** Call this for a change that the client has asked for, or hears of in the answer. */
  takeBreakpoint(breakpoint: Breakpoint): Fields {
    const fields = breakpointFields(this.service, breakpoint);
    this.breakpoints.set(breakpoint.number, fields);
    return fields;
  }

  takeBreakpoints(): void {
    this.breakpoints.clear();
    for (const breakpoint of this.service.breakpoints.all()) this.takeBreakpoint(breakpoint);
  }

  private send(name: string, fields: Fields): void {
    this.writer.record(`=${name}`, fields);
  }

  private announceExits(inferior: Inferior, all: boolean): void {
    const known = new Set(all ? [] : this.service.threads.numbered(inferior));
    for (const thread of this.threads.keys()) {
      if (thread.inferior !== inferior || known.has(thread)) continue;
      this.threads.delete(thread);
      this.send('thread-exited', { id: thread.number, 'group-id': groupOf(inferior) });
    }
  }

  private announceBirths(inferior: Inferior): void {
    const { service, writer } = this;
    for (const thread of this.service.threads.numbered(inferior).filter((each) => !this.threads.has(each))) {
      const isRunning = service.settings.nonStop && this.threads.size > 0 && thread.state === 'running';
      this.threads.set(thread, { isRunning });
      this.send('thread-created', { id: thread.number, 'group-id': groupOf(inferior) });
      if (isRunning) writer.record('*running', { 'thread-id': thread.number });
    }
  }

  private announceLibraries(): void {
    const all = this.service.inferiors.flatMap(libraryFields);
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
    const { settings, selection } = this.service;
    const { inferior } = selection;
    if (settings.recording === this.isRecording) return;
    this.isRecording = settings.recording;
    const method = this.isRecording ? 'full' : undefined;
    this.send(this.isRecording ? 'record-started' : 'record-stopped', { 'thread-group': groupOf(inferior), method });
  }

  private announceBreakpoints(): void {
    const all = this.service.breakpoints.all();
    const numbers = new Set(all.map(({ number }) => number));
    for (const [id, { disp }] of this.breakpoints) {
      // A client looks a temporary breakpoint up when it hears of the stop at it.
      if (numbers.has(id) || (disp === 'del' && this.isRunning)) continue;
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
