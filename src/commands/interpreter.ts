/** Runs GDB's command language against the service. The terminal, and each editor's console, has one. */

import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../common/user-error.js';
import type { Exit, Service, Stop, View, Writer } from '../service/index.js';
import { MAX_NESTING } from './blocks.js';
import type { CommandGroup, Interpreter, InterpreterOptions } from './command.js';
import { dataCommands } from './data/index.js';
import { errors } from './errors.js';
import { EventPrinter } from './event-printer.js';
import { forward, forwardUnknown } from './forwarding.js';
import { GROUP_ALIASES, SESSION_COMMANDS } from './groups/index.js';
import { Interrupted, QuitRequest, RESUMED } from './jumps.js';
import type { LineEditor, LineSource } from './lines.js';
import { ScriptLines } from './lines.js';
import { Output } from './output.js';
import { Pager } from './pager.js';
import { defaultPreferences, type Preferences } from './preferences.js';
import type { NoticeText } from './present/stops.js';
import { exitText, noticeText, showStop } from './present/stops.js';
import { createStyle } from './style.js';
import { CommandTable } from './table.js';

const COMMAND_CHECK_MS = 250;

export class CommandInterpreter implements Interpreter {
  readonly preferences: Preferences = defaultPreferences();
  readonly style = createStyle(() => this.preferences.styled);
  readonly data: CommandGroup = dataCommands();
  readonly table = new CommandTable([...SESSION_COMMANDS, ...this.data.commands], GROUP_ALIASES);

  source: LineSource = new ScriptLines([]);

  lastCommandFailed = false;
  timedOut = false;
  protected readonly events: EventPrinter;
  private readonly openHooks = new Set<string>();
  private keyboard?: LineEditor;
  protected activity: 'idle' | 'command' | 'program' = 'idle';
  protected interrupted = false;
  protected nesting = 0;
  private reportsAfterPrompt = false;

  constructor(
    readonly service: Service,
    readonly options: InterpreterOptions,
    readonly out = new Output(),
  ) {
    this.events = new EventPrinter(this);
    service
      .on('stopped', (stop) => this.events.add(stop))
      .on('exited', (exit) => this.events.add(exit))
      .on('notice', (notice) => this.showNotice(noticeText(this, notice)));
    const { timeout } = options;
    if (timeout !== undefined) setInterval(() => this.timeOutCommand(timeout), COMMAND_CHECK_MS).unref();
  }

  get here(): View {
    return this.service.at(this.service.selection);
  }

  /** `action` is a control's way to do what the line does. It replaces the handler, but not the trace or the hooks. */
  async execute(text: string, action?: () => Promise<void>): Promise<void> {
    const line = text.trim();
    if (line === '' || line.startsWith('#')) return;
    await this.out.pager?.caughtUp();
    if (this.interrupted) throw new Interrupted();
    if (this.nesting >= MAX_NESTING) throw errors.tooDeep(MAX_NESTING);
    if (this.preferences.tracesCommands) this.out.line(`${'+'.repeat(this.nesting + 1)}${line}`);
    this.nesting++;
    try {
      const resolution = this.table.resolve(line);
      const { command } = resolution.node;
      if (!command) return await forwardUnknown(this, resolution);
      const isGdbs = command.forwardsOnHost && this.here.isOnHost;
      await this.runHook(`hook-${command.name}`);
      if (action) await action();
      else if (isGdbs) await this.forward(`${command.name} ${resolution.argument}`);
      else await command.run(this, resolution.argument);
      await this.runHook(`hookpost-${command.name}`);
    } finally {
      this.nesting--;
      await this.service.settle();
    }
  }

  /** Runs the user's command of this name, if there is one and it is not running already. */
  async runHook(name: string): Promise<void> {
    const hook = this.table.root.children.get(name)?.command;
    if (!hook || this.openHooks.has(name)) return;
    this.openHooks.add(name);
    try {
      await hook.run(this, '');
    } finally {
      this.openHooks.delete(name);
    }
  }

  readonly forward = (line: string): Promise<void> => forward(this, line);

  readonly checkOutput = (writer: Writer, path: string): void =>
    this.service.programs.checkOutput(writer, path, this.out.log?.path);

  async runLines(lines: readonly string[] | LineSource): Promise<void> {
    const source = 'next' in lines ? lines : new ScriptLines(lines);
    await this.readingFrom(source, async (line) => {
      await this.execute(line);
      await this.events.drain();
    });
  }

  /** Goes on after a line that fails, as with `-ex`. */
  async runEach(lines: readonly string[]): Promise<void> {
    await this.readingFrom(new ScriptLines(lines), (line) => this.topLevel(() => this.execute(line)));
  }

  /** Reads the keyboard to its end. */
  async interact(keyboard: LineEditor): Promise<void> {
    this.keyboard = keyboard;
    this.source = keyboard;
    let repeat = '';
    for (let line = await this.prompt(keyboard); line !== undefined; line = await this.prompt(keyboard)) {
      const typed = line.trim() || repeat;
      keyboard.remember(line);
      repeat = this.repetitionOf(typed);
      await this.topLevel(() => (keyboard.isTerminal ? this.executePaged(typed, keyboard) : this.execute(typed)));
    }
    this.out.line(keyboard.isTerminal ? 'quit' : '');
  }

  async follow(start: () => Promise<void>, background = false): Promise<void> {
    const { pager } = this.out;
    await pager?.caughtUp();
    await start();
    if (this.events.runsBreakpointCommands) throw RESUMED;
    if (background) return this.reportAfterPrompt();
    this.activity = 'program';
    // A running program prints too and may read the terminal, so nothing is paged until it stops.
    this.out.pager = undefined;
    const timer = this.startTimeout();
    try {
      if (this.interrupted) this.interrupt();
      await this.events.waitForStop();
      const { reason } = this.service.lastStop ?? {};
      if (reason?.kind === 'host' && reason.error !== undefined) throw errors.commandAborted(reason.error);
    } finally {
      clearTimeout(timer);
      this.activity = 'command';
      this.out.pager = pager;
    }
  }

  reportAfterPrompt(): void {
    this.reportsAfterPrompt = this.source === this.keyboard && this.keyboard.isTerminal;
  }

  /** Prints a stop, whose thread has the focus, or an exit. `isSilent` comes from a breakpoint's commands. */
  async report(event: Stop | Exit, isSilent: boolean): Promise<void> {
    if (event.kind === 'exited') this.out.write(exitText(event));
    else if (!isSilent) await showStop(this, event);
  }

  /** Ctrl-C. It stops the program if that runs in the foreground, and ends any script. */
  interrupt(): void {
    const { service } = this;
    this.interrupted = true;
    if (service.abortCall()) return;
    const inBackground = this.activity === 'idle' && service.isRunning && !service.settings.nonStop;
    if (this.activity === 'program' || inBackground) void service.interrupt({ byKey: true });
    else if (this.activity === 'idle') this.out.write('Quit\n', 'stderr');
    else service.abortHostCommand();
  }

  async checkInterrupt(): Promise<void> {
    await setImmediate();
    await this.out.pager?.caughtUp();
    if (this.interrupted) throw new Interrupted();
  }

  get asks(): boolean {
    const mode = this.preferences.interactiveMode;
    return this.source === this.keyboard && (mode === 'auto' ? this.keyboard.isTerminal : mode === 'on');
  }

  async confirm(question: string, otherwise = true): Promise<boolean> {
    if (!this.asks || (otherwise && !this.preferences.confirm)) return otherwise;
    const lines = question.split('\n');
    for (const line of lines.slice(0, -1)) this.out.line(line);
    for (;;) {
      await this.out.pager?.caughtUp();
      const answer = (await this.source.next(`${lines.at(-1)} (y or ${otherwise ? 'n' : '[n]'}) `))
        ?.trim()
        .toLowerCase();
      if (answer === undefined || (answer === '' && !otherwise)) return otherwise;
      if (/^(y|yes|n|no)$/.test(answer)) return answer.startsWith('y');
      this.out.line('Please answer y or n.');
    }
  }

  /** Prints an error in place of throwing it. Returns whether there was none. */
  async guarded(action: () => Promise<void> | void): Promise<boolean> {
    try {
      await action();
      return true;
    } catch (error) {
      if (error instanceof QuitRequest) throw error;
      this.out.write(`${messageOf(error)}\n`, 'stderr');
      return false;
    }
  }

  async topLevel(action: () => Promise<void>): Promise<void> {
    this.activity = 'command';
    this.interrupted = false;
    this.reportsAfterPrompt = false;
    await this.events.drain();
    this.lastCommandFailed = !(await this.guarded(action));
    this.interrupted = false;
    if (!this.reportsAfterPrompt) await this.events.drain();
    this.activity = 'idle';
  }

  /** Prints the events of a program that runs in the background, until a line has been typed. */
  protected async prompt(keyboard: LineEditor): Promise<string | undefined> {
    const typed = this.readLine(keyboard).then((line) => ({ line }));
    for (;;) {
      const outcome = await Promise.race([typed, this.events.arrival()]);
      if (outcome) return outcome.line;
      this.interrupted = false;
      await this.events.drain();
    }
  }

  protected async readLine(keyboard: LineEditor): Promise<string | undefined> {
    for (;;) {
      try {
        return await keyboard.next(this.preferences.prompt);
      } catch (error) {
        if (!(error instanceof Interrupted)) throw error;
        this.interrupt();
      }
    }
  }

  private async executePaged(line: string, keyboard: LineEditor): Promise<void> {
    const pager = new Pager(this.preferences, keyboard, this.out.sink);
    this.out.pager = pager;
    try {
      await this.execute(line);
    } finally {
      await pager.caughtUp().finally(() => {
        this.out.pager = undefined;
      });
    }
  }

  private async readingFrom(source: LineSource, each: (line: string) => Promise<void>): Promise<void> {
    const outer = this.source;
    this.source = source;
    try {
      for (let line = await source.next(''); line !== undefined; line = await source.next('')) await each(line);
    } finally {
      this.source = outer;
    }
  }

  private repetitionOf(line: string): string {
    try {
      const { node, argument } = this.table.resolve(line);
      const repeat = node.command?.repeat;
      if (repeat === false || !node.command || line.endsWith('&')) return '';
      return repeat ? `${node.name} ${repeat(argument)}` : line;
    } catch {
      return '';
    }
  }

  protected showNotice(notice: NoticeText): void {
    this.events.add({ kind: 'text', ...notice });
  }

  /** Starts the clock of `--timeout` for a program that has been let go. */
  protected startTimeout(): NodeJS.Timeout | undefined {
    const { timeout } = this.options;
    if (timeout === undefined) return undefined;
    return setTimeout(() => {
      this.timedOut = true;
      this.service.timeOut(timeout);
    }, timeout * 1000);
  }

  /** A function that the user calls runs the program too, and gdb itself may never answer. */
  private timeOutCommand(seconds: number): void {
    if (this.activity !== 'command' || this.interrupted || !this.service.isStuck(seconds)) return;
    this.timedOut = true;
    this.out.warning(`timed out after ${seconds} s`);
    this.interrupt();
  }
}
