/** A terminal that a second front end uses too. That one takes turns with the keyboard, and hears all that is said. */
import { setImmediate } from 'node:timers/promises';
import { UserError } from '../common/user-error.js';
import type { Exit, SessionEvent, Stop } from '../session/events.js';
import { stopsAnywhere, usersFrameLevel } from '../session/inspection/users-frame.js';
import type { Session } from '../session/session.js';
import type { Keyboard } from './input.js';
import type { Stream } from './output.js';
import { Terminal, type TerminalOptions } from './terminal.js';

export interface Listener {
  /** A command line has been given, from either side. */
  command(line: string): void;
  output(text: string, stream: Stream): void;
  event(event: SessionEvent): void;
  /** The session may look different now. */
  changed(): void;
}

/** The prompt may not come back for a long time, so nobody is kept waiting for it. `changed` follows when it does. */
export class Occupied extends UserError {
  constructor(readonly by: 'program' | 'command') {
    super(by === 'program' ? 'The program is running.' : 'A command is running.');
  }
}

/** Command lines from the other front end. They go on after an error. */
export interface Script {
  readonly lines: readonly string[];
  /** The lines need no stopped thread, and so do not wait for the program to stop. */
  readonly atOnce?: boolean;
  /** The lines choose a thread, and the user's own frame in it is then selected. */
  readonly opensUsersFrame?: boolean;
}

interface Look {
  run(): Promise<void>;
  refuse(error: Occupied): void;
}

/** How long a look waits for a command to end. */
const PATIENCE_MILLISECONDS = 500;

export class SharedTerminal extends Terminal {
  listener?: Listener;
  private readonly scripts: Script[] = [];
  private script?: Script;
  /** Those that were waiting at an interrupt. They run, but must not undo it by resuming the program. */
  private readonly overtaken = new WeakSet<Script>();
  /** The end of the scripts that run beside the program. */
  private aside: Promise<unknown> = Promise.resolve();
  private readonly looks = new Set<Look>();
  private typed?: { readonly line?: string };
  private wantsUsersFrame = false;
  private isEchoing = false;
  private wake = (): void => {};

  constructor(session: Session, options: TerminalOptions) {
    super(session, options);
    const { sink } = this.out;
    this.out.sink = (text, stream) => {
      sink(text, stream);
      if (!this.isEchoing && text !== this.preferences.prompt) this.listener?.output(text, stream);
    };
    const { emit } = session;
    session.emit = (event) => {
      if (event.kind === 'stopped') this.wantsUsersFrame = stopsAnywhere(event.reason);
      this.listener?.event(event);
      emit(event);
    };
  }

  /** The lines that wait for the prompt. */
  get waiting(): string[] {
    return this.scripts.flatMap(({ lines }) => lines);
  }

  type(script: Script): void {
    this.scripts.push(script);
    this.runAside();
    this.wake();
  }

  /** As `run`, but it never starts the program a second time. */
  start(): void {
    const isStarting = [...(this.script?.lines ?? []), ...this.waiting].includes('run');
    if (!isStarting && !this.session.inferior.live) this.type({ lines: ['run'] });
  }

  /**
   * Runs something that only reads the session, between two commands. It may throw `Occupied`. A long action calls
   * `giveWay` now and then, which throws that if a command has come.
   */
  look<T>(action: (giveWay: () => Promise<void>) => Promise<T>): Promise<T> {
    const giveWay = async (): Promise<void> => {
      await setImmediate();
      if (this.typed || this.scripts.length > 0) throw new Occupied('command');
    };
    return new Promise((resolve, refuse) => {
      if (this.activity === 'program') throw new Occupied('program');
      const look = { run: () => action(giveWay).then(resolve, refuse), refuse };
      this.looks.add(look);
      setTimeout(() => {
        if (this.activity === 'command' && this.looks.delete(look)) refuse(new Occupied('command'));
      }, PATIENCE_MILLISECONDS).unref();
      this.wake();
    });
  }

  /** As Ctrl-C, but it also stops a program that runs in non-stop mode, and is silent if nothing runs. */
  pause(): void {
    const { control } = this.session;
    for (const script of this.scripts) this.overtaken.add(script);
    if (this.activity !== 'idle') this.interrupt();
    else if (control.running) void control.interrupt({ all: true, byKey: true });
  }

  override interrupt(): void {
    for (const script of this.scripts) this.overtaken.add(script);
    super.interrupt();
  }

  override async execute(text: string): Promise<void> {
    // These end the program before they come to resume it.
    if (/^\s*(r|ru|run|start)(\s|$)/.test(text)) this.refuseIfOvertaken();
    await super.execute(text);
  }

  override async resume(start: () => Promise<void>, background: boolean): Promise<void> {
    this.refuseIfOvertaken();
    await super.resume(async () => {
      await start();
      void setImmediate().then(() => this.noteResumed());
    }, background);
    await this.aside;
  }

  override async report(event: Stop | Exit, isSilent: boolean): Promise<void> {
    await this.aside;
    await super.report(event, isSilent);
  }

  override async topLevel(action: () => Promise<void>): Promise<void> {
    this.wantsUsersFrame = false;
    this.listener?.changed();
    await super.topLevel(action);
    this.listener?.changed();
  }

  /** The end of a pipe leaves the session to the other front end. Ctrl-D at a terminal ends it. */
  protected override async prompt(keyboard: Keyboard): Promise<string | undefined> {
    void this.readLine(keyboard).then((line) => {
      if (line !== undefined || keyboard.isTerminal) this.typed = { line };
      this.wake();
    });
    while (!this.typed) await this.serve(keyboard);
    const { line } = this.typed;
    this.typed = undefined;
    if (line?.trim()) this.listener?.command(line);
    return line;
  }

  private refuseIfOvertaken(): void {
    if (this.script && this.overtaken.has(this.script)) throw new UserError('Not run, since a pause came after it.');
  }

  private noteResumed(): void {
    if (this.activity === 'program') {
      for (const look of this.looks) look.refuse(new Occupied('program'));
      this.looks.clear();
    }
    this.runAside();
    this.listener?.changed();
  }

  private runAside(): void {
    this.aside = this.aside.then(async () => {
      const index = this.scripts.findIndex(({ atOnce }) => atOnce);
      if (index < 0 || this.activity !== 'program' || this.interrupted || this.events.hasNews) return;
      const [{ lines }] = this.scripts.splice(index, 1);
      this.echo(lines, '');
      for (const line of lines) await this.guarded(() => this.execute(line));
      this.listener?.changed();
      this.runAside();
    });
  }

  /** Does the next thing that there is to do, or waits until there is one. */
  private async serve(keyboard: Keyboard): Promise<void> {
    if (this.events.hasNews) {
      this.interrupted = false;
      await this.events.drain();
      this.listener?.changed();
      return;
    }
    if (this.wantsUsersFrame) return this.openUsersFrame(keyboard);
    const script = this.scripts.shift();
    if (script) return this.runScript(keyboard, script);
    const [look] = this.looks;
    if (this.looks.delete(look)) return look.run();
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      void this.events.arrival().then(resolve);
    });
  }

  private async openUsersFrame(keyboard: Keyboard): Promise<void> {
    this.wantsUsersFrame = false;
    let level = 0;
    await this.guarded(async () => {
      if (this.session.focus?.frameLevel === 0) level = await usersFrameLevel(this.session);
    });
    if (level > 0) await this.runScript(keyboard, { lines: [`frame ${level}`] });
  }

  private async runScript(keyboard: Keyboard, script: Script): Promise<void> {
    const { prompt } = this.preferences;
    this.script = script;
    await keyboard.lend(() => {
      this.echo(script.lines, keyboard.isTerminal ? prompt : '');
      return this.runEach(script.lines);
    }, prompt);
    this.script = undefined;
    this.wantsUsersFrame ||= Boolean(script.opensUsersFrame);
  }

  private echo(lines: readonly string[], prompt: string): void {
    const text = lines.join('\n');
    this.isEchoing = true;
    this.out.line(prompt + text);
    this.isEchoing = false;
    this.listener?.command(text);
  }
}
