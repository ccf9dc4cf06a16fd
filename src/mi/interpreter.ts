/** GDB's machine interface: reads commands from stdin, and writes nothing but records to stdout. */
import { attempt, UserError } from '../common/user-error.js';
import { errors as sessionErrors } from '../session/errors.js';
import type { Exit, Stop } from '../session/events.js';
import type { Session, Viewpoint } from '../session/session.js';
import { type Editor, EmbeddedTerminal } from '../terminal/embedded.js';
import { Farewell } from '../terminal/jumps.js';
import type { Stream } from '../terminal/output.js';
import type { Setup } from '../terminal/setup.js';
import { runConsole } from './commands/console.js';
import { COMMANDS } from './commands/index.js';
import { errors, Misuse, UndefinedCommand } from './errors.js';
import { LONGEST_LINE, parseRequest, type Request } from './input.js';
import { InputLines } from './lines.js';
import { Notices } from './notices.js';
import { type Fields, Writer } from './output.js';
import { exitFields, isPlainStep, stopFields } from './records/stops.js';
import { inferiorNamed } from './records/threads.js';
import { VariableObjects } from './variable-objects.js';

/** These may move the focus for good. Any other command only borrows the one that its options name. */
const SELECTING = /^(exec-|thread-select$|stack-select-frame$|interpreter-exec$)/;

export class Interpreter implements Editor {
  readonly session: Session;
  readonly terminal: EmbeddedTerminal;
  readonly writer: Writer;
  readonly notices: Notices;
  readonly variables: VariableObjects;
  /** `mi-async`: whether commands are read while the program runs. */
  isAsync = false;
  /** Whether the program was last resumed by an `-exec` command, and not from the console. */
  movedByExec = false;
  /** From a resume until the client has heard of a stop. */
  isRunning = false;
  /** How often the program has been let go. */
  resumes = 0;
  private readonly lines = new InputLines();
  /** The token of the command that is running, until it has been answered. */
  private unanswered?: string;
  private cameToRest = (): void => {};
  private leave: (status: number) => void = () => {};

  constructor(
    private readonly setup: Setup,
    version: number,
  ) {
    this.session = setup.session;
    this.writer = new Writer(version);
    this.terminal = new EmbeddedTerminal(setup.session, setup.options, this);
    this.terminal.preferences.prompt = '(gdb) ';
    this.terminal.source = { next: () => this.moreInput() };
    this.notices = new Notices(this);
    this.session.onWrite = (address, size) => this.notices.announceWrite(address, size);
    this.variables = new VariableObjects(this.session);
  }

  /** Returns the exit status. With `isBatch` it reads no command. */
  serve(isBatch: boolean): Promise<number> {
    return new Promise((resolve, reject) => {
      this.leave = resolve;
      this.converse(isBatch).then(() => resolve(0), reject);
    });
  }

  /** SIGINT, which is how a client stops the program while no command is read. */
  interrupt(): void {
    if (this.isRunning) void this.session.control.interrupt({ byKey: true });
    this.terminal.abortCommand();
  }

  printed(text: string, stream: Stream): void {
    this.writer.stream(stream === 'stderr' ? '&' : '~', text);
  }

  programPrinted(text: string): void {
    this.writer.stream('@', text);
  }

  resumed(): void {
    const token = this.unanswered;
    this.unanswered = undefined;
    this.isRunning = true;
    this.resumes++;
    this.notices.announce();
    if (token !== undefined) this.writer.record(`${token}^running`);
    this.notices.announceRunning();
    if (token !== undefined) this.writer.prompt();
  }

  async stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void> {
    this.isRunning = true;
    try {
      if (event.kind === 'exited') {
        await print();
        this.notices.announce();
        return this.writer.record('*stopped', exitFields(event));
      }
      this.notices.announceStop(event);
      const prints = !this.movedByExec || !isPlainStep(event.reason);
      if (prints) await this.terminal.guarded(print);
      this.writer.record('*stopped', await stopFields(this.session, event, prints));
    } finally {
      this.isRunning = false;
    }
  }

  async settled(): Promise<void> {
    if (this.session.inferiors.live.length === 0 && !this.session.control.running) this.isRunning = false;
    this.notices.announce();
    await this.notices.announceAttachment();
    if (!this.isRunning) this.cameToRest();
  }

  quit(status = 0): void {
    this.leave(status);
  }

  private async converse(isBatch: boolean): Promise<void> {
    const { terminal } = this;
    this.notices.announce();
    await terminal.inTurn(() => this.setup.prepare(terminal));
    if (isBatch) return;
    await terminal.inTurn(() => this.writer.prompt());
    for (let line = await this.lines.next(); line !== undefined; line = await this.lines.next()) {
      const typed = line;
      const resumes = await terminal.inTurn(() => this.answer(typed));
      if (resumes && !this.isAsync) await this.waitForRest();
    }
  }

  /** gdb would not even read `-exec-interrupt` now, which helps nobody. */
  private async waitForRest(): Promise<void> {
    const rest = new Promise<void>((resolve) => {
      this.cameToRest = resolve;
    });
    // The stop may have been told already.
    void this.terminal.inTurn(() => {});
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
      await this.session.settled;
      this.notices.announce();
      writer.record(`${token}^${command.startsWith('-target-select') ? 'connected' : 'done'}`, fields);
    } catch (error) {
      if (error instanceof Farewell) {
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
    const { session } = this;
    if (!Object.hasOwn(COMMANDS, request.name)) throw new UndefinedCommand(request.name);
    this.notices.tellsOfWrites = !/^(var-assign|data-write-memory)/.test(request.name);
    const run = async (): Promise<Fields | undefined> =>
      (await this.inLanguage(request.language, async () => COMMANDS[request.name](this, request))) ?? undefined;
    const selects = SELECTING.test(request.name);
    const inferior = request.group === undefined ? undefined : inferiorNamed(session, request.group);
    if (inferior && !selects) return inferior.within(run);
    if (inferior) session.inferiors.select(inferior);
    const viewpoint = await this.viewpointOf(request);
    const { thread, lane, frameLevel } = viewpoint;
    if (!thread) return run();
    if (!selects) return session.withFocus(viewpoint, run);
    if (thread.kind === 'wave' && lane !== undefined) thread.selectLane(lane);
    session.threads.setFocus(thread, frameLevel);
    return run();
  }

  private async inLanguage<T>(language: string | undefined, action: () => Promise<T>): Promise<T> {
    if (language === undefined) return action();
    const before = this.session.settings.language;
    const set = (name: string): Promise<string> => this.terminal.quietly(`set language ${name}`);
    if (language === 'auto' || (await attempt(() => set(language))) === undefined) throw errors.badLanguage(language);
    return action().finally(() => set(before));
  }

  private async viewpointOf({ thread: id, frame, lane }: Request): Promise<Viewpoint> {
    const { session } = this;
    const { focus } = session;
    if (id === undefined && frame === undefined && lane === undefined) return {};
    const thread = id === undefined ? focus?.thread : await attempt(async () => session.threads.byNumber(id));
    if (!thread) throw id === undefined ? sessionErrors.noThread() : errors.invalidThread(id);
    const lanes = thread.kind === 'wave' ? thread.wave.size : 1;
    if (lane !== undefined && lane >= lanes) throw sessionErrors.unknownLane(lane);
    if (frame && thread.state === 'stopped') {
      const depth =
        thread.kind === 'wave'
          ? session.framesOf(thread, lane, lane === undefined && thread.showsWave).length
          : Number((await session.requireHost().mi(`-stack-info-depth --thread ${thread.gdbId} ${frame + 1}`)).depth);
      if (frame >= depth) throw errors.invalidFrame(frame);
    }
    const stays = thread === focus?.thread && lane === undefined;
    return { thread, lane, frameLevel: frame ?? (stays ? focus.frameLevel : 0) };
  }

  /** The body of a console command such as `commands` or `define`. */
  private moreInput(): Promise<string | undefined> {
    this.writer.stream('~', '>');
    return this.lines.next();
  }
}

function errorFields(error: unknown, command: string): Fields {
  if (!(error instanceof UserError))
    return { msg: `Internal error, please report it: ${error instanceof Error ? error.stack : error}` };
  const prefix = error instanceof Misuse ? `${command.split(/\s/)[0]}: ` : '';
  return { msg: prefix + error.message, code: error instanceof UndefinedCommand ? 'undefined-command' : undefined };
}
