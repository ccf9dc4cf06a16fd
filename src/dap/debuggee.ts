/** A launched program, and what the editor has been told of it. */

import type { DebugProtocol } from '@vscode/debugprotocol';
import type { Editor } from '../commands/editor-console.js';
import { EditorConsole } from '../commands/editor-console.js';
import type { Stream } from '../commands/output.js';
import type { Setup } from '../commands/setup.js';
import { attempt, UserError } from '../common/user-error.js';
import type { Exit, Focus, ResumeRequest, Service, Stop, Thread, View } from '../service/index.js';
import { signalNumber } from '../service/index.js';
import type { BreakpointSets, Datum } from './breakpoint-sets.js';
import type { Client } from './client.js';
import type { Configuration } from './configuration.js';
import { References } from './references.js';
import { Sources } from './sources.js';
import { describeStop, type StopDescription } from './stops.js';
import { ShownThreads } from './threads.js';
import type { Container } from './variables.js';

/** gdb's, which tell no more than the editor's list of threads does. */
const THREAD_NOTICE = /^(\[(New Thread|Thread debugging|Thread .* exited\])|Using host libthread_db).*\n$/;

export class Debuggee implements Editor {
  readonly service: Service;
  /** The Debug Console, which takes what a person types. */
  readonly console: EditorConsole;
  readonly threads: ShownThreads;
  readonly frames = new References<Focus>();
  readonly containers = new References<Container>();
  readonly data = new Map<string, Datum>();
  readonly sources = new Sources();
  /** What each thread last stopped for. In non-stop mode, several may have an exception at once. */
  readonly exceptions = new Map<Thread, StopDescription['exception']>();
  /** How often the program has been let go. */
  resumes = 0;
  lastStop?: StopDescription;
  /** The frame that the console was last used in. A command such as `up` may have moved on from it. */
  consoleFrame?: number;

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
    this.service = setup.service;
    this.console = new EditorConsole(this.service, setup.options, this);
    this.threads = new ShownThreads(this.service, client, configuration.maxWaves);
    this.service.on('resumed', () => this.resumed());
  }

  prepare(): Promise<void> {
    const { service, console, configuration } = this;
    return console.inTurn(async () => {
      await this.setup.prepare(console);
      service.configureInferior(service.selection.inferior, { args: configuration.args });
      if (configuration.check) service.configureNextRun({ check: true });
      await console.runLines(configuration.commands);
      if (!configuration.noDebug) await this.breakpoints.placeIn(this);
    });
  }

  start(): Promise<void> {
    const { stopOnEntry, noDebug } = this.configuration;
    return this.console.inTurn(async () => {
      const { inferior } = this.service.selection;
      this.hasStarted = true;
      await this.startRecording();
      if (inferior.live) return this.showFirstStop();
      this.expectsEntry = stopOnEntry && !noDebug;
      try {
        await this.expectingResume(() =>
          this.service.programs.run(inferior, { stopsAt: this.expectsEntry ? 'main' : undefined }),
        );
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        this.client.print(`${error.message}\n`, 'important');
      }
    });
  }

  /** The editor has asked for this resume, and so gets no event for it. */
  resume(request: ResumeRequest): Promise<void> {
    return this.expectingResume(() => this.service.resume(request));
  }

  /** The view of a frame that the editor names, or with no id, of the selection. */
  viewOf(frameId: number | undefined): View {
    return this.service.at(frameId === undefined ? this.service.selection : this.frames.get(frameId));
  }

  private async expectingResume(start: () => Promise<void>): Promise<void> {
    this.expectsResume = true;
    try {
      await start();
    } finally {
      this.expectsResume = false;
    }
  }

  /** A process that was attached to goes on, unless the editor asks for its end. */
  async close(terminates: boolean): Promise<void> {
    this.hasEnded = true;
    for (const inferior of terminates ? this.service.liveInferiors : [])
      if (inferior.isAttached) await this.service.programs.kill(inferior);
    await this.service.close();
  }

  /**
   * Has the editor show the thread and lane in focus. The protocol has no way to ask for that but a stop, and some
   * editors take a stop with no resume before it for that of a second thread, which they resume.
   */
  private showFocus(): void {
    const thread = this.service.selection.thread;
    if (thread?.state !== 'stopped') return;
    const { lastStop } = this;
    const threadId = thread.number;
    const isSameThread = lastStop?.event.threadId === threadId && lastStop.event.reason === 'exception';
    this.client.send('continued', { threadId, allThreadsContinued: !this.service.settings.nonStop });
    this.sendStop(thread, isSameThread ? lastStop.event : { reason: 'focus', description: 'Paused' });
  }

  /** Unless it is asked for, it gives way to whatever rules it out. */
  private async startRecording(): Promise<void> {
    const { history, settings, selection } = this.service;
    const { record, noDebug } = this.configuration;
    const start = async (): Promise<void> => history.start(selection.inferior);
    if (settings.recording || noDebug) return;
    if (record) await this.console.guarded(start);
    else if (record === undefined) await attempt(start);
  }

  /** For a core, and for a process that was attached to or that the launch's commands have started. */
  private showFirstStop(): void {
    const { lastStop, isRunning } = this.service;
    if (isRunning && !this.service.settings.nonStop) return;
    const thread = this.threadToShow(lastStop?.thread);
    if (thread) this.service.select(thread.focus());
    this.lastStop = lastStop
      ? describeStop(this.breakpoints, lastStop, false)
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

  private resumed(): void {
    const { settings, selection } = this.service;
    const { thread } = selection;
    if (!this.expectsResume && this.lastStop && this.hasStarted) {
      const threadId = thread ? thread.number : this.lastStop.event.threadId;
      this.client.send('continued', { threadId, allThreadsContinued: !settings.nonStop });
    }
    this.resumes++;
    if (settings.nonStop) return;
    this.exceptions.clear();
    this.frames.clear();
    this.containers.clear();
    this.service.releaseTrees();
  }

  async stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void> {
    if (event.kind === 'exited') {
      await print();
      // With another inferior left, the editor must be shown that all has stopped.
      if (this.service.liveInferiors.length > 0)
        return this.sendStop(this.threadToShow(), { reason: 'pause', description: 'A process has ended' });
      const exitCode = event.signal ? 128 + (signalNumber(event.signal) ?? 0) : (event.code ?? 0);
      this.client.send('exited', { exitCode });
      return;
    }
    const { text } = await this.console.out.capture(print);
    const stop = describeStop(this.breakpoints, event, this.expectsEntry);
    const thread = this.threadToShow(event.thread);
    if (stop.event.reason === 'entry') this.expectsEntry = false;
    if (stop.isNoteworthy) this.client.print(text);
    if (this.configuration.noDebug || (!thread && event.reason.kind === 'wave-exited')) {
      // There is nothing to show, or no wish to see it.
      void this.console.inTurn(() => this.console.guarded(() => this.resume({})));
      return;
    }
    this.lastStop = stop;
    if (thread) this.exceptions.set(thread, stop.exception);
    if (thread && thread !== event.thread) this.service.select(thread.focus());
    this.sendStop(thread, stop.event);
  }

  settled(): void {
    this.breakpoints.announceChanges();
    this.threads.announceChanges();
    const { client, changed } = this;
    this.changed = undefined;
    if (changed === 'focus') this.showFocus();
    else if (changed && client.features.supportsInvalidatedEvent) client.send('invalidated', { areas: ['variables'] });
    if (this.hasStarted && this.service.liveInferiors.length === 0) this.quit();
  }

  quit(): void {
    if (!this.hasEnded) this.client.send('terminated');
    this.hasEnded = true;
  }

  private threadToShow(stopped?: Thread): Thread | undefined {
    return stopped?.state === 'stopped' ? stopped : this.service.threads.anyStopped(this.service.selection.inferior);
  }

  private sendStop(thread: Thread | undefined, body: DebugProtocol.StoppedEvent['body']): void {
    if (!this.hasStarted) return;
    this.threads.noteStop(thread);
    this.threads.announceChanges();
    const threadId = thread?.number;
    this.client.send('stopped', { ...body, threadId, allThreadsStopped: !this.service.settings.nonStop });
  }
}
