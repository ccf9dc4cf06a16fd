/** GDB's machine interface: reads commands from stdin, and writes nothing but records to stdout. */

import { EventEmitter, once } from 'node:events';
import type { Editor } from '../commands/editor-console.js';
import { EditorConsole } from '../commands/editor-console.js';
import { languageNamed } from '../commands/groups/settings.js';
import { QuitRequest } from '../commands/jumps.js';
import type { Stream } from '../commands/output.js';
import type { Setup } from '../commands/setup.js';
import { attempt, messageOf } from '../common/user-error.js';
import type { Exit, Focus, Service, Stop } from '../service/index.js';
import { sessionErrors } from '../service/index.js';
import type { Mi } from './command.js';
import { runConsole } from './commands/console.js';
import { COMMANDS } from './commands/index.js';
import { errors, Misuse, UndefinedCommand } from './errors.js';
import { LONGEST_LINE, parseRequest, type Request } from './input.js';
import { InputLines } from './lines.js';
import { Notices } from './notices.js';
import { type Fields, Writer } from './output.js';
import { exitFields, stopFields } from './records/stops.js';
import { inferiorNamed } from './records/threads.js';
import { VariableObjects } from './variable-objects.js';

/** These may move the focus for good. Any other command is only given the one that its options name. */
const SELECTING = /^(exec-|thread-select$|stack-select-frame$|interpreter-exec$)/;

export class MiServer implements Mi, Editor {
  readonly service: Service;
  readonly console: EditorConsole;
  readonly writer: Writer;
  readonly notices: Notices;
  readonly variables: VariableObjects;
  movedByExec = false;
  resumes = 0;
  private readonly lines = new InputLines();
  /** The token of the command that is running, until it has been answered. */
  private unanswered?: string;
  private readonly events = new EventEmitter<{ rested: []; quit: [status: number] }>();

  constructor(
    private readonly setup: Setup,
    version: number,
  ) {
    const { service } = setup;
    this.service = service;
    this.writer = new Writer(version);
    this.console = new EditorConsole(service, setup.options, this);
    this.console.preferences.prompt = '(gdb) ';
    this.console.source = { next: () => this.moreInput() };
    this.notices = new Notices(service, this.writer);
    this.variables = new VariableObjects(service);
    service.on('resumed', () => this.resumed());
  }

  /** Returns the exit status. With `isBatch` it reads no command. */
  serve(isBatch: boolean): Promise<number> {
    return new Promise((resolve, reject) => {
      this.events.once('quit', resolve);
      this.converse(isBatch).then(() => resolve(0), reject);
    });
  }

  /** SIGINT, which is how a client stops the program while no command is read. */
  interrupt(): void {
    if (this.notices.isRunning) void this.service.interrupt({ byKey: true });
    this.console.abortCommand();
  }

  printed(text: string, stream: Stream): void {
    this.writer.stream(stream === 'stderr' ? '&' : '~', text);
  }

  programPrinted(text: string): void {
    this.writer.stream('@', text);
  }

  private resumed(): void {
    const token = this.unanswered;
    this.unanswered = undefined;
    this.notices.isRunning = true;
    this.resumes++;
    this.notices.announce();
    if (token !== undefined) this.writer.record(`${token}^running`);
    this.notices.announceRunning();
    if (token !== undefined) this.writer.prompt();
  }

  async stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void> {
    this.notices.isRunning = true;
    try {
      if (event.kind === 'exited') {
        await print();
        this.notices.announce();
        return this.writer.record('*stopped', exitFields(event));
      }
      this.notices.announceStop(event);
      // The console does not tell of the end of a step, unless it asked for the step.
      const prints = !this.movedByExec || !event.isStepEnd;
      if (prints) await this.console.guarded(print);
      this.writer.record('*stopped', await stopFields(this.service, event));
    } finally {
      this.notices.isRunning = false;
    }
  }

  async settled(): Promise<void> {
    if (this.service.liveInferiors.length === 0 && !this.service.isRunning) this.notices.isRunning = false;
    this.notices.announce();
    await this.notices.announceAttachment();
    if (!this.notices.isRunning) this.events.emit('rested');
  }

  quit(status = 0): void {
    this.events.emit('quit', status);
  }

  private async converse(isBatch: boolean): Promise<void> {
    this.notices.announce();
    await this.console.inTurn(() => this.setup.prepare(this.console));
    if (isBatch) return;
    await this.console.inTurn(() => this.writer.prompt());
    for (let line = await this.lines.next(); line !== undefined; line = await this.lines.next()) {
      const typed = line;
      const resumes = await this.console.inTurn(() => this.answer(typed));
      if (resumes && !this.console.preferences.miAsync) await this.waitForRest();
    }
  }

  /** gdb would not even read `-exec-interrupt` now, which helps nobody. */
  private async waitForRest(): Promise<void> {
    const rest = once(this.events, 'rested').then(() => false);
    // The stop may have been told already.
    void this.console.inTurn(() => {});
    const isInterrupt = await Promise.race([
      rest,
      this.lines.peek().then((line) => /^\d*-exec-interrupt\b/.test(line ?? '')),
    ]);
    if (isInterrupt) return;
    await rest;
    this.writer.prompt();
  }

  /** Returns whether the command has resumed the program. */
  private async answer(line: string): Promise<boolean> {
    const [, token, command] = /^\s*(\d*)(.*)$/s.exec(line) ?? [];
    const { writer } = this;
    this.unanswered = token;
    try {
      if (line.length > LONGEST_LINE) throw errors.lineTooLong(LONGEST_LINE);
      const fields = command.startsWith('-')
        ? await this.execute(parseRequest(command))
        : await this.executeBare(command);
      if (this.unanswered === undefined) return true;
      await this.service.settle();
      this.notices.announce();
      writer.record(`${token}^${command.startsWith('-target-select') ? 'connected' : 'done'}`, fields);
    } catch (error) {
      if (error instanceof QuitRequest) {
        writer.record(`${token}^exit`);
        throw error;
      }
      this.notices.announce();
      writer.record(`${token}^error`, errorFields(error, command));
    } finally {
      this.unanswered = undefined;
    }
    writer.prompt();
    return false;
  }

  private async executeBare(line: string): Promise<undefined> {
    this.writer.stream('&', `${line}\n`);
    this.notices.tellsOfWrites = true;
    await runConsole(this, line);
  }

  async execute(request: Request): Promise<Fields | undefined> {
    const { service } = this;
    if (!Object.hasOwn(COMMANDS, request.name)) throw new UndefinedCommand(request.name);
    this.notices.tellsOfWrites = !/^(var-assign|data-write-memory)/.test(request.name);
    const selects = SELECTING.test(request.name);
    const focus = await this.focusOf(request);
    if (selects) service.select(focus);
    const view = service.at(selects ? service.selection : focus);
    return (
      (await this.inLanguage(request.language, async () => COMMANDS[request.name](this, request, view))) ?? undefined
    );
  }

  private async inLanguage<T>(language: string | undefined, action: () => Promise<T>): Promise<T> {
    if (language === undefined) return action();
    const { service } = this;
    const before = service.settings.language;
    const set = async (): Promise<boolean> => service.configure('language', languageNamed(language)).then(() => true);
    if (language === 'auto' || !(await attempt(set))) throw errors.badLanguage(language);
    return action().finally(() => service.configure('language', before));
  }

  private async focusOf({ group, thread: id, frame, lane }: Request): Promise<Focus> {
    const { service } = this;
    const usual = group === undefined ? service.selection : service.selectionIn(inferiorNamed(service, group));
    if (id === undefined && frame === undefined && lane === undefined) return usual;
    const thread = id === undefined ? usual.thread : await attempt(async () => service.threads.byNumber(id));
    if (!thread) throw id === undefined ? sessionErrors.noThread() : errors.invalidThread(id);
    if (lane !== undefined && lane >= (thread.wave?.size ?? 1)) throw sessionErrors.unknownLane(lane);
    if (frame && thread.state === 'stopped' && frame >= (await thread.depth(frame + 1, lane)))
      throw errors.invalidFrame(frame);
    const stays = thread === usual.thread && lane === undefined;
    return thread.focus(frame ?? (stays ? usual.frame : 0), lane);
  }

  /** The body of a console command such as `commands` or `define`. */
  private moreInput(): Promise<string | undefined> {
    this.writer.stream('~', '>');
    return this.lines.next();
  }
}

function errorFields(error: unknown, command: string): Fields {
  const prefix = error instanceof Misuse ? `${command.split(/\s/)[0]}: ` : '';
  return { msg: prefix + messageOf(error), code: error instanceof UndefinedCommand ? 'undefined-command' : undefined };
}
