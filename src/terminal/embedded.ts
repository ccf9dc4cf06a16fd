/** The command line inside an editor, which sends the commands, shows what they print, and follows each stop. */
import type { Exit, Stop } from '../session/events.js';
import type { Session } from '../session/session.js';
import { Farewell } from './jumps.js';
import type { Stream } from './output.js';
import { noticeOf } from './present/stops.js';
import { ProgramOutput } from './program-output.js';
import type { Setup } from './setup.js';
import { Terminal } from './terminal.js';

export interface Editor {
  /** What the debugger has to say. */
  printed(text: string, stream: Stream): void;
  programPrinted(text: string, stream: Stream): void;
  /** The program has been let go, whether by the editor, a command or a breakpoint's commands. */
  resumed(): Promise<void> | void;
  /** Called with the focus on the thread that stopped. `print` gives the terminal's account, for those who want it. */
  stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void>;
  /** The session may have changed, and nothing else is using it. */
  settled(): Promise<void> | void;
  /** `quit` has been run. */
  quit(status?: number): void;
}

export class EmbeddedTerminal extends Terminal {
  programTerminal?: string;
  private readonly programOutput: ProgramOutput;
  private turn: Promise<unknown> = Promise.resolve();
  private hasNews = false;
  /** The depth of commands at which one that resumes the program does not wait for it. */
  private backgroundDepth = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    session: Session,
    options: Setup['options'],
    private readonly editor: Editor,
  ) {
    super(session, options);
    this.preferences.styled = false;
    this.out.sink = (text, stream) => editor.printed(text, stream);
    this.programOutput = new ProgramOutput((text, stream) => editor.programPrinted(text, stream));
    this.setProgramTerminal(options.tty);
    const enqueue = session.emit;
    session.emit = (event) => {
      if (event.kind === 'stopped' || event.kind === 'exited') enqueue(event);
      else {
        // A notice is no part of the output of a command that happens to be running.
        const { text, stream } = noticeOf(this, event);
        this.programOutput.flush();
        editor.printed(text, stream);
      }
      this.catchUpSoon();
    };
  }

  /** Requests and events take turns, so that each finds the session at rest. */
  inTurn<T>(action: () => Promise<T> | T): Promise<T> {
    return new Promise((resolve, reject) => {
      const act = async (): Promise<void> => {
        try {
          resolve(await action());
        } catch (error) {
          if (error instanceof Farewell) throw error;
          reject(error);
        }
        await this.session.settled;
        this.session.control.reportStrayStop();
      };
      this.turn = this.turn.then(async () => {
        try {
          await this.topLevel(act);
          await this.guarded(() => this.editor.settled());
        } catch (error) {
          if (!(error instanceof Farewell)) throw error;
          this.editor.quit(error.status);
        }
      });
    });
  }

  /**
   * Runs what the user has typed. A single command that resumes the program returns at once, as the editor must stay
   * in use. In a script it waits for the stop, as it does anywhere.
   */
  async submit(text: string): Promise<void> {
    const lines = text.trim().split(/\r?\n/);
    this.backgroundDepth = lines.length === 1 ? 1 : 0;
    try {
      await (lines.length === 1 ? this.execute(lines[0]) : this.runLines(lines));
    } finally {
      this.backgroundDepth = 0;
      this.programOutput.flush();
    }
  }

  /** As `submit`, for one command that the editor has made up. Returns what it prints, and does not show that. */
  async quietly(line: string): Promise<string> {
    const { text, failure } = await this.out.capture(() => this.submit(line.replaceAll('\n', ' ')));
    if (failure) throw failure;
    return text;
  }

  override async resume(start: () => Promise<void>, background: boolean): Promise<void> {
    const detaches = background || this.nesting === this.backgroundDepth;
    const { timeout } = this.options;
    await super.resume(async () => {
      await start();
      if (detaches && timeout !== undefined) this.timer = setTimeout(() => this.timeOut(timeout), timeout * 1000);
      await this.editor.resumed();
    }, detaches);
  }

  override async report(event: Stop | Exit, isSilent: boolean): Promise<void> {
    clearTimeout(this.timer);
    this.programOutput.flush();
    await this.editor.stopped(event, () => super.report(event, isSilent));
  }

  /** Ends the script or the call that holds the turn, if one does. */
  abortCommand(): void {
    if (this.activity !== 'idle') this.interrupt();
  }

  /** Gives the program a terminal of the editor's, or with no path, takes that back. */
  setProgramTerminal(path: string | undefined): void {
    this.programTerminal = path;
    this.session.settings.streams = path ? [path, path, path] : this.programOutput.paths;
  }

  private catchUpSoon(): void {
    if (this.hasNews) return;
    this.hasNews = true;
    void this.inTurn(() => {
      this.hasNews = false;
    });
  }
}
