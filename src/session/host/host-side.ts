/** The host threads, as gdb holds them. gdb always runs non-stop, and is told which threads to stop and resume. */
import { existsSync, realpathSync } from 'node:fs';
import { constants } from 'node:os';
import { cached } from '../../common/collections.js';
import type { UserError } from '../../common/user-error.js';
import type { Host } from '../contract.js';
import { errors } from '../errors.js';
import type { Session } from '../session.js';
import type { HostThread, ThreadState } from '../threads.js';
import { type Answer, Gdb, type GdbListener } from './gdb.js';
import { type MiTuple, quote, textOf, tupleOf, tuplesOf } from './mi.js';
import { HostProcesses, inferiorNumberOf } from './processes.js';
import { type Start, startInGdb } from './start-command.js';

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

/** The runtime's own calls nest less deeply than this. */
const RUNTIME_FRAME_LIMIT = 64;

/** How often a thread that has not stopped yet is asked again. One that was just born misses the first request. */
const STOP_RETRY_MS = 20;
/** After so many requests, gdb is asked whether the thread has stopped without a word. */
const STOP_RETRIES_PER_LOOK = 10;
/** A thread in an uninterruptible wait may never stop. */
const MAX_STOP_RETRIES = 400;

/** The cause of a stop that an error of gdb's has brought about. */
export const GDB_ERROR = 'error';

export interface HostThreadDescription {
  readonly targetId: string;
  readonly name?: string;
  readonly frame?: MiTuple;
}

export class HostSide implements Host, GdbListener {
  gdb!: Gdb;
  processes!: HostProcesses;
  /** For each inferior's number, the ranges of each library. */
  private readonly libraries = new Map<number, Map<string, MiTuple[]>>();
  private selected?: { gdbId: number; frameLevel: number };
  private readonly isServiceThread = new WeakMap<HostThread, boolean>();
  private readonly stoppedOnRequest = new WeakSet<HostThread>();
  /** How often each thread has been marked as running or stopped. */
  private readonly stateChanges = new WeakMap<HostThread, number>();
  private consoleCommands = 0;
  private stateChanged = (): void => {};

  private constructor(private readonly session: Session) {}

  /** Undefined if gdb is not installed. */
  static async start(session: Session): Promise<HostSide | undefined> {
    const side = new HostSide(session);
    const gdb = await Gdb.start(side);
    if (!gdb) return undefined;
    side.gdb = gdb;
    side.processes = new HostProcesses(session, gdb);
    await Promise.all(START_UP.map((setting) => gdb.ask(`-gdb-set ${setting}`)));
    return side;
  }

  /** Returns the reason if gdb cannot take the program, as it cannot take a script. */
  async load(executable: string): Promise<UserError | undefined> {
    this.select();
    const { error } = await this.gdb.ask(`-file-exec-and-symbols ${quote(executable)}`);
    if (error === undefined) return undefined;
    return error === errors.gdbDied().message ? errors.gdbDied() : errors.gdbCannotLoad(error);
  }

  async console(command: string): Promise<string> {
    const answer = await this.tryConsole(command);
    if (answer.error !== undefined) throw this.errorOf(answer);
    if (answer.warnings) this.printed(answer.warnings, 'stderr');
    return answer.text;
  }

  async tryConsole(command: string): Promise<Answer> {
    this.select();
    this.consoleCommands++;
    const answer = await this.gdb.ask(`-interpreter-exec console ${quote(command)}`);
    this.consoleCommands--;
    return answer;
  }

  /** Ends a user's command that takes too long, such as a call that does not return. */
  abortCommand(): void {
    if (this.consoleCommands > 0) this.gdb.interrupt();
    this.gdb.watchdog.arm();
  }

  async mi(operation: string, ...parameters: string[]): Promise<MiTuple> {
    this.select();
    return (await this.gdb.require([operation, ...parameters].join(' '))).fields;
  }

  async evaluate(expression: string): Promise<string> {
    return textOf((await this.mi('-data-evaluate-expression', quote(expression))).value) ?? '';
  }

  async run(executable: string, start: Start): Promise<void> {
    // gdb would run the program that the last run became by exec.
    const groups = tuplesOf((await this.mi('-list-thread-groups')).groups);
    const group = groups.find(({ id }) => inferiorNumberOf(id) === this.session.inferior.number);
    if (group?.executable !== realpathSync(executable)) await this.load(executable);
    await startInGdb(this, start);
  }

  /** gdb does not announce that a thread starts out stopped, as a forked child or an attached thread may. */
  async readStates(): Promise<void> {
    const { fields } = await this.gdb.ask('-thread-info');
    for (const { id, state } of tuplesOf(fields.threads)) this.mark(id, state === 'stopped' ? 'stopped' : 'running');
  }

  /** Throws if gdb cannot insert its breakpoints or watchpoints. */
  async resume(threads: readonly HostThread[]): Promise<void> {
    const stopped = threads.filter((thread) => thread.state === 'stopped');
    const answers = await Promise.all(stopped.map(({ gdbId }) => this.gdb.ask(`-exec-continue --thread ${gdbId}`)));
    // Any other failure means that the process has just ended.
    const refusal = answers.find(({ error }) => error === ABORTED || error?.includes('watchpoint'));
    if (refusal) throw this.errorOf(refusal);
  }

  /** Returns once each of them has stopped or ended. `threads` is asked again, as new ones may come. */
  async stop(threads: () => readonly HostThread[]): Promise<void> {
    const running = (): HostThread[] => threads().filter((thread) => thread.state === 'running');
    for (let retries = 1; running().length > 0; retries++) {
      if (retries > MAX_STOP_RETRIES) return this.session.warn(errors.threadWillNotStop().message);
      if (retries % STOP_RETRIES_PER_LOOK === 0) {
        for (const [thread] of await this.unannouncedStops()) this.mark(thread.gdbId, 'stopped');
      }
      await Promise.all(running().map((thread) => this.gdb.ask(`-exec-interrupt --thread ${thread.gdbId}`)));
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, STOP_RETRY_MS);
        this.stateChanged = () => {
          if (running().length > 0) return;
          clearTimeout(timer);
          resolve();
        };
        this.stateChanged();
      });
    }
  }

  /** gdb sets a watchpoint only in a stopped thread. This stops one if need be, unknown to the user. */
  async withStoppedThread<T>(action: (gdbId?: number) => Promise<T>): Promise<T> {
    const { threads, control, inferior } = this.session;
    const stopped = threads.hostThreadsOf(inferior).find((thread) => thread.state === 'stopped');
    const borrowed = stopped ? [] : threads.hostThreadsOf(inferior).slice(0, 1);
    await this.stop(() => borrowed);
    try {
      return await action((stopped ?? borrowed[0])?.gdbId);
    } finally {
      this.selected = undefined;
      if (control.isRunning(inferior))
        await this.resume(borrowed.filter((thread) => this.stoppedOnRequest.has(thread)));
    }
  }

  /** Whether a stopped thread is inside the HIP runtime, as it is while it waits for the device. */
  async isInRuntime(thread: HostThread): Promise<boolean> {
    const { fields } = await this.gdb.ask(`-stack-list-frames --thread ${thread.gdbId} 0 ${RUNTIME_FRAME_LIMIT}`);
    return tuplesOf(fields.stack).some((frame) => this.isRuntimeFrame(thread, frame));
  }

  /** The stopped threads that the HIP runtime or the stand-in started. They serve the device's printf and malloc. */
  async serviceThreads(): Promise<HostThread[]> {
    const { threads, inferior } = this.session;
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
    return Number(tuplesOf(fields.stack).find(isOwnSource)?.level ?? 0);
  }

  /** The ranges of each library, by its path. */
  librariesOf(groupId: unknown): Map<string, MiTuple[]> {
    return cached(this.libraries, inferiorNumberOf(groupId), () => new Map());
  }

  /** The path of the shared library whose code holds an address. */
  libraryAt(address: number, inferior = this.session.inferior): string | undefined {
    const holds = ({ from, to }: MiTuple): boolean => address >= Number(from) && address < Number(to);
    return [...(this.libraries.get(inferior.number) ?? [])].find(([, ranges]) => ranges.some(holds))?.[0];
  }

  async describeThreads(): Promise<Map<number, HostThreadDescription>> {
    const { fields } = await this.gdb.ask('-thread-info');
    return new Map(
      tuplesOf(fields.threads).map((thread) => [
        Number(thread.id),
        { targetId: textOf(thread['target-id']) ?? '', name: textOf(thread.name), frame: tupleOf(thread.frame) },
      ]),
    );
  }

  announced(name: string, fields: MiTuple, text: string): void {
    const { threads, breakpoints, inferiors } = this.session;
    const library = String(fields['host-name']);
    if (name.startsWith('thread-group-')) {
      this.selected = undefined;
      this.processes.announced(name, fields);
    } else if (name === 'library-loaded')
      this.librariesOf(fields['thread-group']).set(library, tuplesOf(fields.ranges));
    else if (name === 'library-unloaded') this.librariesOf(fields['thread-group']).delete(library);
    else if (name === 'thread-created')
      threads.addHost(Number(fields.id), inferiors.numbered(inferiorNumberOf(fields['group-id'])));
    else if (name === 'thread-exited') threads.removeHost(Number(fields.id));
    else if (name === 'running') this.mark(fields['thread-id'], 'running');
    else if (name === 'not-running') this.mark(fields['thread-id'], 'stopped');
    else if (name === 'stopped') this.stopped(fields, text);
    else if (name === 'thread-selected')
      this.noteSelection(Number(fields.id), Number(tupleOf(fields.frame)?.level ?? 0));
    else if (name === 'memory-changed')
      this.session.onWrite({ space: 'global', offset: BigInt(String(fields.addr)) }, Number(fields.len));
    else if (name === 'breakpoint-deleted') breakpoints.host.deleted(Number(fields.id));
    else if (name.startsWith('breakpoint-'))
      breakpoints.host.changed(tupleOf(fields.bkpt) ?? {}, name.endsWith('created'));
    this.stateChanged();
  }

  printed(text: string, stream: 'stdout' | 'stderr'): void {
    this.processes.printed(text);
    if (stream === 'stderr') this.processes.complained();
    this.session.emit({ kind: 'output', text, stream });
  }

  failedInEvent(msg: string): void {
    void this.unannouncedStops().then((stops) => {
      for (const [thread, frame] of stops) {
        this.stopped({ 'thread-id': String(thread.gdbId), reason: GDB_ERROR, msg, frame }, frameLine(frame));
      }
      this.stateChanged();
    });
  }

  died(): void {
    this.session.hostLost();
    this.stateChanged();
  }

  /** The threads that count as running although gdb holds them, each with its frame. */
  private async unannouncedStops(): Promise<[HostThread, MiTuple][]> {
    const { threads } = this.session;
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
    return errors.fromGdb([...lines.map((line) => this.session.breakpoints.host.renumber(line)), error].join('\n'));
  }

  private mark(id: unknown, state: ThreadState): void {
    for (const thread of this.session.threads.hostThreads) {
      if (id !== 'all' && Number(id) !== thread.gdbId) continue;
      thread.state = state;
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
      this.processes.lastEnded?.processExited({ code, signal });
      return;
    }
    const thread = this.session.threads.hostByGdbId(Number(fields['thread-id']));
    if (!thread) return;
    thread.state = 'stopped';
    this.selected = undefined;
    if (thread.inferior === this.processes.attaching && !cause) this.stoppedOnRequest.add(thread);
    else if (fields['signal-name'] === '0') {
      this.stoppedOnRequest.add(thread);
      this.printBefore(text, /\n(Thread \d.*|Program) stopped\./);
    } else {
      this.stoppedOnRequest.delete(thread);
      thread.inferior.within(() => this.session.control.hostStopped(thread, fields, text));
    }
  }

  /** Drops gdb's account of an event, but not what it printed earlier. */
  private printBefore(text: string, account: RegExp): void {
    const before = text.slice(0, Math.max(text.search(account), 0));
    if (before) this.printed(before, 'stdout');
  }

  private noteSelection(gdbId: number, frameLevel: number): void {
    this.selected = { gdbId, frameLevel };
    const thread = this.session.threads.hostByGdbId(gdbId);
    const focused = this.session.focus?.thread;
    if (focused?.kind === 'host' && thread?.inferior === focused.inferior)
      this.session.threads.setFocus(thread, frameLevel);
  }

  /** gdb takes commands in order, so the caller's follows these with nothing in between. */
  private select(): void {
    const { threads, inferior, inferiors } = this.session;
    const focus = threads.hostFocus;
    if (!focus) {
      this.selected = undefined;
      if (inferiors.areSeveral) void this.gdb.ask(`-interpreter-exec console "inferior ${inferior.number}"`);
      return;
    }
    const { thread, frameLevel } = focus;
    if (this.selected?.gdbId === thread.gdbId && this.selected.frameLevel === frameLevel) return;
    this.selected = { gdbId: thread.gdbId, frameLevel };
    void this.gdb.ask(`-thread-select ${thread.gdbId}`);
    if (thread.state === 'stopped') void this.gdb.ask(`-stack-select-frame ${frameLevel}`);
  }

  private isRuntimeFrame(thread: HostThread, frame: MiTuple | undefined): boolean {
    return RUNTIME_LIBRARY.test(this.libraryAt(Number(frame?.addr), thread.inferior) ?? '');
  }
}

function frameLine({ addr, func = '??', file, line, from }: MiTuple): string {
  return addr ? `${addr} in ${func} ()${file ? ` at ${file}:${line}` : from ? ` from ${from}` : ''}\n` : '';
}

/** Whether a frame or a location lies in source that the user has, and that is not the system's. */
export function isOwnSource({ fullname }: MiTuple): boolean {
  return existsSync(String(fullname)) && !/^\/(usr|opt)\//.test(String(fullname));
}

export function signalNumber(name: string): number | undefined {
  return constants.signals[name as NodeJS.Signals];
}
