/** A terminal that a second front end uses too. That one takes turns with the keyboard, and hears all that is said. */
import { UserError } from '../common/user-error.js';
import type { SessionEvent } from '../debugger/events.js';
import type { Session } from '../debugger/session.js';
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

/** The prompt may not come back for a long time, so nobody is kept waiting for it. */
export class ProgramRuns extends UserError {
  constructor() {
    super('The program is running.');
  }
}

interface Look {
  run(): Promise<void>;
  refuse(error: ProgramRuns): void;
}

export class SharedTerminal extends Terminal {
  listener?: Listener;
  private readonly scripts: (readonly string[])[] = [];
  private readonly looks: Look[] = [];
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
      this.listener?.event(event);
      emit(event);
    };
  }

  /** Runs the lines at the prompt, as a script that goes on after an error. */
  type(lines: readonly string[]): void {
    this.scripts.push(lines);
    this.wake();
  }

  /** Runs something that only reads the session, between two commands. It may throw `ProgramRuns`. */
  look<T>(action: () => Promise<T>): Promise<T> {
    return new Promise((resolve, refuse) => {
      if (this.activity === 'program') throw new ProgramRuns();
      this.looks.push({ run: () => action().then(resolve, refuse), refuse });
      this.wake();
    });
  }

  /** As Ctrl-C, but it also stops a program that runs in non-stop mode, and is silent if nothing runs. */
  pause(): void {
    const { control } = this.session;
    if (this.activity !== 'idle') this.interrupt();
    else if (control.running) void control.interrupt({ all: true, byKey: true });
  }

  override interrupt(): void {
    this.scripts.length = 0;
    super.interrupt();
  }

  override resume(start: () => Promise<void>, background: boolean): Promise<void> {
    return super.resume(async () => {
      await start();
      setImmediate(() => {
        if (this.activity === 'program') for (const look of this.looks.splice(0)) look.refuse(new ProgramRuns());
        this.listener?.changed();
      });
    }, background);
  }

  override async topLevel(action: () => Promise<void>): Promise<void> {
    this.listener?.changed();
    await super.topLevel(action);
    this.listener?.changed();
  }

  /** The end of a pipe leaves the session to the other front end. Ctrl-D at a terminal ends it. */
  protected override async prompt(keyboard: Keyboard): Promise<string | undefined> {
    let typed: { line?: string } | undefined;
    void this.readLine(keyboard).then((line) => {
      if (line !== undefined || keyboard.isTerminal) typed = { line };
      this.wake();
    });
    while (!typed) await this.serve(keyboard);
    if (typed.line?.trim()) this.listener?.command(typed.line);
    return typed.line;
  }

  /** Does the next thing that there is to do, or waits until there is one. */
  private async serve(keyboard: Keyboard): Promise<void> {
    if (this.events.hasNews) {
      this.interrupted = false;
      await this.events.drain();
      this.listener?.changed();
      return;
    }
    const lines = this.scripts.shift();
    if (lines) return keyboard.lend(() => this.runTyped(keyboard, lines), this.preferences.prompt);
    const look = this.looks.shift();
    if (look) return look.run();
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      void this.events.arrival().then(resolve);
    });
  }

  private async runTyped(keyboard: Keyboard, lines: readonly string[]): Promise<void> {
    const text = lines.join('\n');
    this.isEchoing = true;
    this.out.line(keyboard.isTerminal ? this.preferences.prompt + text : text);
    this.isEchoing = false;
    this.listener?.command(text);
    await this.runEach(lines);
  }
}
