/** A launched program, and what the editor has been told of it. */
import type { DebugProtocol } from '@vscode/debugprotocol';
import { attempt, UserError } from '../common/user-error.js';
import type { Exit, Stop } from '../session/events.js';
import { signalNumber } from '../session/host/host-side.js';
import type { Session, Viewpoint } from '../session/session.js';
import type { ListedThread } from '../session/thread-list.js';
import { ValueTree } from '../session/tree/value-tree.js';
import { type Editor, EmbeddedTerminal } from '../terminal/embedded.js';
import type { Stream } from '../terminal/output.js';
import type { Setup } from '../terminal/setup.js';
import type { BreakpointSets } from './breakpoint-sets.js';
import type { Client } from './client.js';
import type { Configuration } from './configuration.js';
import { References } from './references.js';
import type { Datum } from './requests/breakpoints.js';
import { Sources } from './sources.js';
import { describeStop, type StopDescription } from './stops.js';
import { ShownThreads } from './threads.js';
import type { Container } from './variables.js';

/** gdb's, which tell no more than the editor's list of threads does. */
const THREAD_NOTICE = /^(\[(New Thread|Thread debugging|Thread .* exited\])|Using host libthread_db).*\n$/;

export class Debuggee implements Editor {
  readonly session: Session;
  readonly terminal: EmbeddedTerminal;
  readonly tree: ValueTree;
  readonly threads: ShownThreads;
  readonly frames = new References<Viewpoint>();
  readonly containers = new References<Container>();
  readonly data = new Map<string, Datum>();
  readonly sources = new Sources();
  /** What each thread last stopped for. In non-stop mode, several may have an exception at once. */
  readonly exceptions = new Map<ListedThread, StopDescription['exception']>();
  /** How often the program has been let go. */
  resumes = 0;
  lastStop?: StopDescription;
  /** The frame that the console was last used in. A command such as `up` may have moved on from it. */
  consoleFrame?: number;
  /** The editor has asked for the resume that comes next, and so needs no event for it. */
  private expectsResume = false;
  private expectsEntry = false;
  private changed?: 'focus' | 'values';
  private hasStarted = false;
  private hasEnded = false;

  constructor(
    readonly client: Client,
    readonly breakpoints: BreakpointSets,
    private readonly configuration: Configuration,
    private readonly setup: Setup,
  ) {
    this.session = setup.session;
    this.terminal = new EmbeddedTerminal(setup.session, setup.options, this);
    this.tree = new ValueTree(this.session);
    this.threads = new ShownThreads(this.session, client, configuration.maxWaves);
  }

  prepare(): Promise<void> {
    const { terminal, configuration } = this;
    return terminal.inTurn(async () => {
      await this.setup.prepare(terminal);
      this.session.settings.args = configuration.args;
      this.session.settings.check ||= configuration.check;
      await terminal.runLines(configuration.commands);
      if (!configuration.noDebug) await this.breakpoints.placeIn(this);
    });
  }

  start(): Promise<void> {
    const { stopOnEntry, noDebug } = this.configuration;
    return this.terminal.inTurn(async () => {
      this.hasStarted = true;
      await this.startRecording();
      if (this.session.inferior.live) return this.showFirstStop();
      this.expectsEntry = stopOnEntry && !noDebug;
      try {
        await this.move(this.expectsEntry ? 'start' : 'run');
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.client.print(`${error.message}\n`, 'important');
      }
    });
  }

  /** Runs a command that resumes the program. */
  async move(command: string): Promise<void> {
    this.expectsResume = true;
    try {
      await this.terminal.quietly(command);
    } finally {
      this.expectsResume = false;
    }
  }

  /** A process that was attached to goes on, unless the editor asks for its end. */
  async close(terminates: boolean): Promise<void> {
    this.hasEnded = true;
    for (const inferior of terminates ? this.session.inferiors.live : [])
      if (inferior.isAttached) await inferior.kill();
    await this.session.close();
  }

  /**
   * Has the editor show the thread and lane in focus. The protocol has no way to ask for that but a stop, and some
   * editors take a stop with no resume before it for that of a second thread, which they resume.
   */
  private showFocus(): void {
    const thread = this.session.focus?.thread;
    if (thread?.state !== 'stopped') return;
    const { lastStop } = this;
    const threadId = this.threads.idOf(thread);
    const isSameThread = lastStop?.event.threadId === threadId && lastStop.event.reason === 'exception';
    this.client.send('continued', { threadId, allThreadsContinued: !this.session.settings.nonStop });
    this.sendStop(thread, isSameThread ? lastStop.event : { reason: 'focus', description: 'Paused' });
  }

  /** Unless it is asked for, it gives way to whatever rules it out. */
  private async startRecording(): Promise<void> {
    const { timeTravel, settings } = this.session;
    const { record, noDebug } = this.configuration;
    const start = async (): Promise<void> => timeTravel.start();
    if (timeTravel.recording || noDebug) return;
    if (record) await this.terminal.guarded(start);
    else if (record === undefined && !settings.check) await attempt(start);
  }

  /** For a core, and for a process that was attached to or that the launch's commands have started. */
  private showFirstStop(): void {
    const { threads, control, lastStop } = this.session;
    if (control.running && !this.session.settings.nonStop) return;
    const thread = lastStop?.thread?.state === 'stopped' ? lastStop.thread : this.threads.standIn();
    if (thread) threads.setFocus(thread);
    this.lastStop = lastStop
      ? describeStop(this, lastStop, false)
      : { event: { reason: 'attach' }, isNoteworthy: false };
    if (thread) this.exceptions.set(thread, this.lastStop.exception);
    this.sendStop(thread, this.lastStop.event);
  }

  /** A request has changed more than its response tells, while the program stood still. */
  afterResponse(changed: 'focus' | 'values'): void {
    this.changed = changed;
  }

  printed(text: string, stream: Stream): void {
    if (!THREAD_NOTICE.test(text)) this.client.print(text, stream === 'stderr' ? 'stderr' : 'console');
  }

  programPrinted(text: string, stream: Stream): void {
    this.client.print(text, stream);
  }

  resumed(): void {
    const { settings, focus } = this.session;
    const thread = focus?.thread;
    if (!this.expectsResume && this.lastStop && this.hasStarted) {
      const threadId = thread ? this.threads.idOf(thread) : this.lastStop.event.threadId;
      this.client.send('continued', { threadId, allThreadsContinued: !settings.nonStop });
    }
    this.resumes++;
    if (settings.nonStop) return;
    this.exceptions.clear();
    this.frames.clear();
    this.containers.clear();
    this.tree.release();
  }

  async stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void> {
    if (event.kind === 'exited') {
      await print();
      // With another inferior left, the editor must be shown that all has stopped.
      if (this.session.inferiors.live.length > 0)
        return this.sendStop(this.threads.standIn(), { reason: 'pause', description: 'A process has ended' });
      const exitCode = event.signal ? 128 + (signalNumber(event.signal) ?? 0) : (event.code ?? 0);
      this.client.send('exited', { exitCode });
      return;
    }
    const { text } = await this.terminal.out.capture(print);
    const stop = describeStop(this, event, this.expectsEntry);
    const thread = event.thread?.state === 'stopped' ? event.thread : this.threads.standIn();
    if (stop.event.reason === 'entry') this.expectsEntry = false;
    if (stop.isNoteworthy) this.client.print(text);
    if (this.configuration.noDebug || (!thread && event.reason.kind === 'wave-exited')) {
      // There is nothing to show, or no wish to see it.
      void this.terminal.inTurn(() => this.terminal.guarded(() => this.move('continue')));
      return;
    }
    this.lastStop = stop;
    if (thread) this.exceptions.set(thread, stop.exception);
    if (thread && thread !== event.thread) this.session.threads.setFocus(thread);
    this.sendStop(thread, stop.event);
  }

  settled(): void {
    this.breakpoints.announceChanges();
    this.threads.announceChanges();
    const { client, changed } = this;
    this.changed = undefined;
    if (changed === 'focus') this.showFocus();
    else if (changed && client.features.supportsInvalidatedEvent) client.send('invalidated', { areas: ['variables'] });
    if (this.hasStarted && this.session.inferiors.live.length === 0) this.quit();
  }

  quit(): void {
    if (!this.hasEnded) this.client.send('terminated');
    this.hasEnded = true;
  }

  private sendStop(thread: ListedThread | undefined, body: DebugProtocol.StoppedEvent['body']): void {
    if (!this.hasStarted) return;
    this.threads.noteStop(thread);
    this.threads.announceChanges();
    const threadId = thread && this.threads.idOf(thread);
    this.client.send('stopped', { ...body, threadId, allThreadsStopped: !this.session.settings.nonStop });
  }
}
