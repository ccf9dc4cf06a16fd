/** The host threads, as gdb holds them. gdb always runs non-stop, and is told which threads to stop and resume. */

import { EventEmitter, once } from 'node:events';
import { realpathSync } from 'node:fs';
import { cached } from '../../common/collections.js';
import { quote } from '../../common/quote.js';
import type { AddressRange } from '../../common/ranges.js';
import { contains } from '../../common/ranges.js';
import type { UserError } from '../../common/user-error.js';
import { errors } from '../errors.js';
import type { StopReason } from '../events.js';
import type { Inferior } from '../inferior.js';
import type { Focus, HostThread, ThreadState } from '../threads.js';
import type { HostEvents, HostNeeds } from './events.js';
import { ForkCatcher } from './forks.js';
import { type Answer, Gdb, type GdbListener } from './gdb.js';
import { HIP_ERROR_EVENT, HipErrors } from './hip-errors.js';
import { type MiTuple, textOf, tupleOf, tuplesOf } from './mi.js';
import type { HostThreadDescription } from './model.js';
import { isOwnSource } from './model.js';
import { GDB_ERROR, renumber, stopReasonOf } from './numbering.js';
import { HostProcesses } from './processes.js';
import { breakpointOf, frameLine, inferiorNumberOf } from './records.js';
import { type Start, startInGdb } from './start-command.js';
import type { Connection } from './view.js';
import { HostView } from './view.js';

const START_UP = [
  'mi-async on',
  'non-stop on',
  'confirm off',
  'width 0',
  'height 0',
  'debuginfod enabled off',
  'print symbol-loading off',
  process.env.SHELL ? `environment SHELL=${process.env.SHELL}` : 'environment SHELL',
];

const ABORTED = 'Command aborted.';

const RUNTIME_LIBRARY = /\/lib(amdhip64|hsa-runtime64)[^/]*$/;

/** The compiler makes one for each kernel. */
const LAUNCH_STUB = /__device_stub__/;

/** The runtime's own calls nest less deeply than this. */
const RUNTIME_FRAME_LIMIT = 64;

/** How often a thread that has not stopped yet is asked again. One that was just born misses the first request. */
const STOP_RETRY_MS = 20;
/** After so many requests, gdb is asked whether the thread has stopped without a word. */
const STOP_RETRIES_PER_LOOK = 10;
/** A thread in an uninterruptible wait may never stop. */
const MAX_STOP_RETRIES = 400;

export class Host implements Connection, GdbListener {
  gdb!: Gdb;
  processes!: HostProcesses;
  private hipErrors!: HipErrors;
  readonly forks: ForkCatcher;
  /** For each inferior's number, the ranges of each library. */
  private readonly libraries = new Map<number, Map<string, AddressRange[]>>();
  private selected?: { gdbId: number; frame: number };
  private readonly isServiceThread = new WeakMap<HostThread, boolean>();
  private readonly stoppedOnRequest = new WeakSet<HostThread>();
  /** How often each thread has been marked as running or stopped. */
  /** gdb tells of the stop at a program's first instruction as if we had asked for it. */
  private awaitsEntry?: Inferior;
  private readonly stateChanges = new WeakMap<HostThread, number>();
  private readonly changes = new EventEmitter<{ state: [] }>();

  private constructor(
    private readonly needs: HostNeeds,
    private readonly events: HostEvents,
  ) {
    this.forks = new ForkCatcher(needs, () => this.anywhere);
  }

  /** Undefined if gdb is not installed. */
  static async start(needs: HostNeeds, events: HostEvents): Promise<Host | undefined> {
    const host = new Host(needs, events);
    const gdb = await Gdb.start(host);
    if (!gdb) return undefined;
    host.gdb = gdb;
    host.hipErrors = new HipErrors(gdb);
    host.processes = new HostProcesses(needs, events, gdb, () => host.anywhere);
    await Promise.all([...START_UP.map((setting) => gdb.ask(`-gdb-set ${setting}`)), gdb.python.load()]);
    return host;
  }

  at(focus: Focus): HostView {
    return new HostView(this, focus);
  }

  /**
   * This view is for commands that mean the same in any thread. It leaves gdb on the one that the user has selected.
   */
  get anywhere(): HostView {
    return this.at(this.needs.threads.selection);
  }

  /** Returns the reason if gdb cannot take the program, as it cannot take a script. */
  async load(inferior: Inferior, executable: string): Promise<UserError | undefined> {
    this.select({ inferior, frame: 0 });
    const { error } = await this.gdb.ask(`-file-exec-and-symbols ${quote(executable)}`);
    if (error === undefined) return undefined;
    return error === errors.gdbDied().message ? errors.gdbDied() : errors.gdbCannotLoad(error);
  }

  /** The program's environment, as `set environment` and `unset environment` have left it. */
  async environmentOf(inferior: Inferior): Promise<Record<string, string>> {
    const lines = (await this.at({ inferior, frame: 0 }).console('show environment')).matchAll(/^(\w+)=(.*)$/gm);
    return Object.fromEntries(Array.from(lines, ([, name, value]) => [name, value]));
  }

  async run(inferior: Inferior, executable: string, start: Start): Promise<void> {
    const view = this.at({ inferior, frame: 0 });
    // gdb would run the program that the last run became by exec.
    const groups = tuplesOf((await view.mi('-list-thread-groups')).groups);
    const group = groups.find(({ id }) => inferiorNumberOf(id) === inferior.number);
    if (group?.executable !== realpathSync(executable)) await this.load(inferior, executable);
    this.awaitsEntry = start.stopsAtEntry ? inferior : undefined;
    await startInGdb(view, start);
  }

  /** Stops all the threads of the inferior's process, or returns why gdb cannot. */
  async attach(inferior: Inferior): Promise<UserError | undefined> {
    this.processes.attaching = inferior;
    try {
      await this.at({ inferior, frame: 0 }).mi('-target-attach', String(inferior.pid));
      await this.readStates();
      await this.stop(() => this.needs.threads.hostThreadsOf(inferior));
      return undefined;
    } catch (error) {
      return errors.gdbCannotLoad((error as Error).message);
    } finally {
      this.processes.attaching = undefined;
    }
  }

  accept(answer: Answer): string {
    if (answer.error !== undefined) throw this.errorOf(answer);
    if (answer.warnings) this.printed(answer.warnings, 'stderr');
    return answer.text;
  }

  /** gdb does not announce that a thread starts out stopped, as a forked child or an attached thread may. */
  async readStates(): Promise<void> {
    const { fields } = await this.gdb.ask('-thread-info');
    for (const { id, state } of tuplesOf(fields.threads)) this.mark(id, state === 'stopped' ? 'stopped' : 'running');
  }

  /** Throws if gdb cannot insert its breakpoints or watchpoints. */
  async resume(threads: readonly HostThread[]): Promise<void> {
    const stopped = threads.filter((thread) => thread.state === 'stopped');
    const vforking = stopped.find((thread) => this.forks.takeVfork(thread));
    if (vforking) return this.resumeFromVfork(vforking, stopped);
    const answers = await Promise.all(stopped.map(({ gdbId }) => this.gdb.ask(`-exec-continue --thread ${gdbId}`)));
    // Any other failure means that the process has just ended.
    const refusal = answers.find(({ error }) => error === ABORTED || error?.includes('watchpoint'));
    if (refusal) throw this.errorOf(refusal);
  }

  /** Returns once each of them has stopped or ended. `threads` is asked again, as new ones may come. */
  async stop(threads: () => readonly HostThread[]): Promise<void> {
    const running = (): HostThread[] => threads().filter((thread) => thread.state === 'running');
    for (let retries = 1; running().length > 0; retries++) {
      if (retries > MAX_STOP_RETRIES) return this.needs.events.warn(errors.threadWillNotStop().message);
      if (retries % STOP_RETRIES_PER_LOOK === 0) {
        for (const [thread] of await this.unannouncedStops()) this.mark(thread.gdbId, 'stopped');
      }
      await Promise.all(running().map((thread) => this.gdb.ask(`-exec-interrupt --thread ${thread.gdbId}`)));
      const signal = AbortSignal.timeout(STOP_RETRY_MS);
      while (running().length > 0 && !signal.aborted) await once(this.changes, 'state', { signal }).catch(() => {});
    }
  }

  /** gdb sets a watchpoint only in a stopped thread. This stops one if need be, unknown to the user. */
  async withStoppedThread<T>(inferior: Inferior, action: (gdbId?: number) => Promise<T>): Promise<T> {
    const { threads } = this.needs;
    const stopped = threads.hostThreadsOf(inferior).find((thread) => thread.state === 'stopped');
    const borrowed = stopped ? [] : threads.hostThreadsOf(inferior).slice(0, 1);
    await this.stop(() => borrowed);
    try {
      return await action((stopped ?? borrowed[0])?.gdbId);
    } finally {
      this.selected = undefined;
      if (inferior.isRunning) await this.resume(borrowed.filter((thread) => this.stoppedOnRequest.has(thread)));
    }
  }

  /** Whether a stopped thread is inside the HIP runtime, as it is while it waits for the device. */
  async isInRuntime(thread: HostThread): Promise<boolean> {
    const { fields } = await this.gdb.ask(`-stack-list-frames --thread ${thread.gdbId} 0 ${RUNTIME_FRAME_LIMIT}`);
    return tuplesOf(fields.stack).some((frame) => this.isRuntimeFrame(thread, frame));
  }

  /** The stopped threads that the HIP runtime or the stand-in started. They serve the device's printf and malloc. */
  async serviceThreads(inferior: Inferior): Promise<HostThread[]> {
    const { threads } = this.needs;
    const stopped = threads.hostThreadsOf(inferior).filter((thread) => thread.state === 'stopped');
    for (const thread of stopped.filter((each) => !this.isServiceThread.has(each))) {
      const { fields } = await this.gdb.ask(`-stack-list-frames --thread ${thread.gdbId}`);
      // Under the thread's own function lie only libc's start_thread and clone.
      const starter = tuplesOf(fields.stack).at(-3);
      this.isServiceThread.set(thread, thread.localNumber !== 1 && this.isRuntimeFrame(thread, starter));
    }
    return stopped.filter((thread) => this.isServiceThread.get(thread));
  }

  /** The level of the innermost frame that has source and is not the runtime's, or else 0. */
  async programFrameOf(thread: HostThread): Promise<number> {
    const { fields } = await this.gdb.ask(`-stack-list-frames --thread ${thread.gdbId} 0 ${RUNTIME_FRAME_LIMIT}`);
    const isProgramFrame = (frame: MiTuple): boolean =>
      isOwnSource(textOf(frame.fullname)) &&
      !this.isRuntimeFrame(thread, frame) &&
      !LAUNCH_STUB.test(String(frame.func));
    return Number(tuplesOf(fields.stack).find(isProgramFrame)?.level ?? 0);
  }

  /** The ranges of each library, by its path. */
  librariesOf(inferiorNumber: number): Map<string, AddressRange[]> {
    return cached(this.libraries, inferiorNumber, () => new Map());
  }

  /** The path of the shared library whose code holds an address. */
  libraryAt(inferior: Inferior, address: number): string | undefined {
    return [...this.librariesOf(inferior.number)].find(([, ranges]) =>
      ranges.some((range) => contains(range, address)),
    )?.[0];
  }

  /** Finds a thread by the number that Linux has for it. */
  async threadWithId(threadId: number): Promise<HostThread | undefined> {
    const isIt = new RegExp(String.raw`\b(LWP|process) ${threadId}\b`);
    const [gdbId] = [...(await this.describeThreads())].find(([, { targetId }]) => isIt.test(targetId)) ?? [];
    return gdbId === undefined ? undefined : this.needs.threads.hostByGdbId(gdbId);
  }

  /** Has gdb hand each SIGSEGV to the program in silence, or stop for it again. */
  async passFaults(arePassed: boolean): Promise<void> {
    await this.gdb.ask(`-interpreter-exec console "handle SIGSEGV ${arePassed ? 'noprint' : 'stop'}"`);
  }

  /** The threads are keyed by gdb's numbers. */
  async describeThreads(): Promise<Map<number, HostThreadDescription>> {
    const { fields } = await this.gdb.ask('-thread-info');
    return new Map(
      tuplesOf(fields.threads).map((thread) => [
        Number(thread.id),
        { targetId: textOf(thread['target-id']) ?? '', name: textOf(thread.name), record: thread },
      ]),
    );
  }

  announced(name: string, fields: MiTuple, text: string): void {
    const { threads, inferiors, events } = this.needs;
    const library = String(fields['host-name']);
    const libraries = (): Map<string, AddressRange[]> => this.librariesOf(inferiorNumberOf(fields['thread-group']));
    if (name.startsWith('thread-group-')) {
      this.selected = undefined;
      this.processes.announced(name, fields);
    } else if (name === 'library-loaded')
      libraries().set(
        library,
        tuplesOf(fields.ranges).map(({ from, to }) => ({ start: Number(from), end: Number(to) })),
      );
    else if (name === 'library-unloaded') libraries().delete(library);
    else if (name === 'thread-created')
      threads.addHost(Number(fields.id), inferiors.numbered(inferiorNumberOf(fields['group-id'])));
    else if (name === 'thread-exited') threads.removeHost(Number(fields.id));
    else if (name === 'running') this.mark(fields['thread-id'], 'running');
    else if (name === 'not-running') this.mark(fields['thread-id'], 'stopped');
    else if (name === 'stopped') this.stopped(fields, text);
    else if (name === 'thread-selected')
      this.noteSelection(Number(fields.id), Number(tupleOf(fields.frame)?.level ?? 0));
    else if (name === 'memory-changed')
      events.emit(
        'written',
        threads.selection,
        { space: 'global', offset: BigInt(String(fields.addr)) },
        Number(fields.len),
      );
    else if (name === 'breakpoint-deleted') this.events.emit('breakpointDeleted', Number(fields.id));
    else if (name === 'breakpoint-modified')
      this.events.emit('breakpointChanged', breakpointOf(tupleOf(fields.bkpt) ?? {}));
    else if (name === 'breakpoint-created') {
      const record = tupleOf(fields.bkpt) ?? {};
      if (!this.forks.claims(record)) this.events.emit('breakpointCreated', breakpointOf(record));
    }
    this.changes.emit('state');
  }

  printed(text: string, stream: 'stdout' | 'stderr'): void {
    this.processes.printed(text);
    if (stream === 'stderr') this.processes.complained();
    this.needs.events.print(text, stream);
  }

  failedInEvent(msg: string): void {
    void this.unannouncedStops().then((stops) => {
      for (const [thread, frame] of stops) {
        this.stopped({ 'thread-id': String(thread.gdbId), reason: GDB_ERROR, msg, frame }, frameLine(frame));
      }
      this.changes.emit('state');
    });
  }

  died(): void {
    this.events.emit('died');
    this.changes.emit('state');
  }

  /** gdb stops a process's other threads for a vfork. If it comes to that from a catchpoint, gdb 13 crashes. */
  private async resumeFromVfork(vforking: HostThread, due: readonly HostThread[]): Promise<void> {
    const { inferior } = vforking;
    const siblings = (): HostThread[] => this.needs.threads.hostThreadsOf(inferior);
    const idle = siblings().filter((thread) => thread.state === 'stopped');
    await this.stop(siblings);
    const borrowed = siblings().filter((thread) => !idle.includes(thread) && this.stoppedOnRequest.has(thread));
    await this.resume([vforking]);
    await this.resume([...due, ...borrowed].filter((thread) => thread !== vforking && thread.inferior.isRunning));
  }

  /** The threads that count as running although gdb holds them, each with its frame. */
  private async unannouncedStops(): Promise<[HostThread, MiTuple][]> {
    const { threads } = this.needs;
    const before = new Map(threads.hostThreads.map((thread) => [thread, this.stateChanges.get(thread)]));
    const { fields } = await this.gdb.ask('-thread-info');
    return tuplesOf(fields.threads).flatMap(({ id, state, frame }): [HostThread, MiTuple][] => {
      const thread = threads.hostByGdbId(Number(id));
      // The thread may have been resumed since gdb answered.
      const isCurrent = thread && before.has(thread) && before.get(thread) === this.stateChanges.get(thread);
      return isCurrent && thread.state === 'running' && state === 'stopped' ? [[thread, tupleOf(frame) ?? {}]] : [];
    });
  }

  /** When it cannot resume, gdb gives the cause in a warning. */
  private errorOf({ error = '', warnings }: Answer): UserError {
    if (error !== ABORTED) return errors.fromGdb(error);
    const lines = warnings.replace(ABORTED, '').split('\n').filter(Boolean);
    return errors.fromGdb([...lines.map((line) => renumber(this.needs.list, line)), error].join('\n'));
  }

  private mark(id: unknown, state: ThreadState): void {
    for (const thread of this.needs.threads.hostThreads) {
      if (id !== 'all' && Number(id) !== thread.gdbId) continue;
      thread.state = state;
      if (state === 'running') this.hipErrors.resumed(thread);
      this.stateChanges.set(thread, (this.stateChanges.get(thread) ?? 0) + 1);
    }
    this.selected = undefined;
  }

  private stopped(fields: MiTuple, text: string): void {
    const cause = textOf(fields.reason) ?? '';
    if (cause.startsWith('exited')) {
      const signal = textOf(fields['signal-name']);
      const code = signal ? undefined : Number.parseInt(textOf(fields['exit-code']) ?? '0', 8);
      this.printBefore(text, /\[Inferior \d+ \(|\nProgram terminated with signal/);
      if (this.processes.lastEnded) this.events.emit('exited', this.processes.lastEnded, { code, signal });
      return;
    }
    const thread = this.needs.threads.hostByGdbId(Number(fields['thread-id']));
    if (!thread) return;
    const { list, threads } = this.needs;
    // gdb is about to delete a temporary breakpoint, so the reason is taken now.
    const reason = stopReasonOf(list, threads.idOf(thread), fields, text);
    if (reason.hits[0]?.breakpoint.host?.event !== HIP_ERROR_EVENT) {
      this.threadStopped(thread, reason, fields, text);
      return;
    }
    void this.hipErrors.read(thread).then((hipError) => {
      if (thread.state !== 'exited') this.threadStopped(thread, { ...reason, hipError }, fields, text);
      this.changes.emit('state');
    });
  }

  private threadStopped(thread: HostThread, reason: StopReason, fields: MiTuple, text: string): void {
    thread.state = 'stopped';
    this.selected = undefined;
    if (thread.inferior === this.processes.attaching && !fields.reason) this.stoppedOnRequest.add(thread);
    else if (fields['signal-name'] === '0' && thread.inferior !== this.awaitsEntry) {
      this.stoppedOnRequest.add(thread);
      this.printBefore(text, /\n(Thread \d.*|Program) stopped\./);
    } else {
      this.awaitsEntry = undefined;
      this.stoppedOnRequest.delete(thread);
      this.events.emit('stopped', {
        thread,
        reason,
        breakpoint: Number(fields.bkptno),
        address: textOf(tupleOf(fields.frame)?.addr),
        // One access may set several off, and only gdb's own words name them all.
        watchpoints: [...text.matchAll(/watchpoint (\d+): /g)].map(([, number]) => Number(number)),
        isInternal: this.forks.caught(thread, fields),
      });
    }
  }

  /** Drops gdb's account of an event, but not what it printed earlier. */
  private printBefore(text: string, account: RegExp): void {
    const before = text.slice(0, Math.max(text.search(account), 0));
    if (before) this.printed(before, 'stdout');
  }

  /** A command that was handed to gdb, such as `up`, has changed its selection. */
  private noteSelection(gdbId: number, frame: number): void {
    const { threads } = this.needs;
    this.selected = { gdbId, frame };
    const thread = threads.hostByGdbId(gdbId);
    const focused = threads.selection.thread;
    if (focused?.kind === 'host' && thread?.inferior === focused.inferior) threads.select(thread, frame);
  }

  /** gdb takes commands in order, so the caller's follows these with nothing in between. */
  select(focus: Focus): void {
    const { threads, inferiors } = this.needs;
    const isOnHost = focus.thread?.kind === 'host' && focus.thread.state !== 'exited';
    const { thread, frame = 0 } = (isOnHost ? focus : threads.hostFocusIn(focus.inferior)) ?? {};
    this.hipErrors.select(isOnHost && thread?.kind === 'host' ? thread : undefined);
    if (thread?.kind !== 'host') {
      this.selected = undefined;
      if (inferiors.areSeveral) void this.gdb.ask(`-interpreter-exec console "inferior ${focus.inferior.number}"`);
      return;
    }
    if (this.selected?.gdbId === thread.gdbId && this.selected.frame === frame) return;
    this.selected = { gdbId: thread.gdbId, frame };
    void this.gdb.ask(`-thread-select ${thread.gdbId}`);
    if (thread.state === 'stopped') void this.gdb.ask(`-stack-select-frame ${frame}`);
  }

  private isRuntimeFrame(thread: HostThread, frame: MiTuple | undefined): boolean {
    return RUNTIME_LIBRARY.test(this.libraryAt(thread.inferior, Number(frame?.addr)) ?? '');
  }
}
