/** The console inside an editor or the library. It takes what a person types, and words each stop for those who ask. */

import type { Exit, Service, Stop, View } from '../service/index.js';
import type { Reader } from './command.js';
import { CommandInterpreter } from './interpreter.js';
import { QuitRequest } from './jumps.js';
import type { Stream } from './output.js';
import { Output } from './output.js';
import type { NoticeText } from './present/stops.js';
import { ProgramOutput } from './program-output.js';
import type { Setup } from './setup.js';

export interface Editor {
  /** What the debugger has to say. */
  printed(text: string, stream: Stream): void;
  programPrinted(text: string, stream: Stream): void;
  /**
   * This is called with the thread that stopped selected. `print` gives the console's account, for those who want it.
   */
  stopped(event: Stop | Exit, print: () => Promise<void>): Promise<void>;
  /** The session may have changed, and nothing else is using it. */
  settled?(): Promise<void> | void;
  /** `quit` has been run. */
  quit(status?: number): void;
}

export class EditorConsole extends CommandInterpreter {
  programTerminal?: string;
  private readonly programOutput: ProgramOutput;
  private hasNews = false;
  /** The depth of commands at which one that resumes the program does not wait for it. */
  private backgroundDepth = -1;
  /** A command is about to wait for the program, and keeps its own time. */
  private waits = false;
  private timer?: NodeJS.Timeout;

  constructor(
    service: Service,
    options: Setup['options'],
    private readonly editor: Editor,
  ) {
    super(service, options, new Output((text, stream) => editor.printed(text, stream)));
    this.preferences.styled = false;
    this.programOutput = new ProgramOutput((text, stream) => editor.programPrinted(text, stream));
    this.setProgramTerminal(options.tty);
    for (const event of ['stopped', 'exited', 'notice'] as const) service.on(event, () => this.catchUpSoon());
    service.on('resumed', () => {
      if (!this.waits) this.timer = this.startTimeout();
    });
  }

  /** Runs a request in its turn. The stops that have come meanwhile are reported before it, and after it. */
  inTurn<T>(request: () => Promise<T> | T): Promise<T> {
    return new Promise((resolve, reject) => {
      const act = async (): Promise<void> => {
        try {
          resolve(await request());
        } catch (error) {
          if (error instanceof QuitRequest) throw error;
          reject(error);
        }
        await this.service.settle();
      };
      void this.service.inTurn(async () => {
        try {
          await this.topLevel(act);
          await this.guarded(() => this.editor.settled?.());
        } catch (error) {
          if (!(error instanceof QuitRequest)) throw error;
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
    this.backgroundDepth = lines.length === 1 ? 1 : -1;
    try {
      await (lines.length === 1 ? this.execute(lines[0]) : this.runLines(lines));
    } finally {
      this.backgroundDepth = -1;
      this.programOutput.flush();
    }
  }

  readerAt(here: View): Reader {
    return { service: this.service, here, table: this.table, preferences: this.preferences };
  }

  /** Drops what `action` prints. This is for the helpers that a protocol shares with the commands. */
  async silently<T>(action: () => Promise<T>): Promise<T> {
    let result: T | undefined;
    const { failure } = await this.out.capture(async () => {
      result = await action();
    });
    if (failure) throw failure;
    return result as T;
  }

  override follow(start: () => Promise<void>, background = false): Promise<void> {
    const detaches = background || this.nesting === this.backgroundDepth;
    return super.follow(async () => {
      this.waits = !detaches;
      await start().finally(() => {
        this.waits = false;
      });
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
    this.service.configureNextRun({ streams: path ? [path, path, path] : this.programOutput.paths });
  }

  /** A notice is no part of the output of a command that happens to be running. */
  protected override showNotice({ text, stream }: NoticeText): void {
    this.programOutput.flush();
    this.editor.printed(text, stream);
  }

  private catchUpSoon(): void {
    if (this.hasNews) return;
    this.hasNews = true;
    void this.inTurn(() => {
      this.hasNews = false;
    });
  }
}
