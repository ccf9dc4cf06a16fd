/** GDB's command line, as one client of a session. */
import { setImmediate } from 'node:timers/promises';
import { UserError } from '../common/user-error.js';
import type { ProgramOptions } from '../runtime/contract.js';
import type { Exit, Stop } from '../session/events.js';
import { describeWaves } from '../session/fault-report.js';
import { GDB_ERROR } from '../session/host/host-side.js';
import { GDB_PATIENCE_MS } from '../session/host/watchdog.js';
import type { Session } from '../session/session.js';
import { MAX_NESTING } from './blocks.js';
import type { CommandContext, CommandGroup, Writer } from './command.js';
import { dataCommands } from './commands/data/index.js';
import { GROUP_ALIASES, SESSION_COMMANDS } from './commands/index.js';
import { completeLine } from './completion.js';
import { errors } from './errors.js';
import { EventPrinter } from './event-printer.js';
import { forward, forwardUnknown } from './forwarding.js';
import { Keyboard, type LineSource, ScriptLines } from './input.js';
import { Farewell, Quit, Resumed } from './jumps.js';
import { TerminalOutput } from './output.js';
import { checkCommandOutput } from './overwrites.js';
import { exitText, showStop } from './present/stops.js';
import { createStyle } from './style.js';
import { CommandTable } from './table.js';

const COMMAND_CHECK_MS = 250;

export interface TerminalOptions extends ProgramOptions {
  /** Seconds that the program may run in the foreground without a stop. */
  readonly timeout?: number;
}

export interface Preferences {
  prompt: string;
  confirm: boolean;
  styled: boolean;
  tracesCommands: boolean;
  logging: boolean;
  logFile: string;
  logOverwrites: boolean;
  logRedirects: boolean;
  pendingBreakpoints: 'auto' | 'on' | 'off';
}

export class Terminal implements CommandContext {
  readonly out = new TerminalOutput();
  readonly preferences: Preferences = {
    prompt: '(wavebreak) ',
    confirm: true,
    styled: Boolean(process.stdout.isTTY) && !process.env.NO_COLOR && process.env.TERM !== 'dumb',
    tracesCommands: false,
    logging: false,
    logFile: 'gdb.txt',
    logOverwrites: false,
    logRedirects: false,
    pendingBreakpoints: 'auto',
  };
  readonly style = createStyle(() => this.preferences.styled);
  readonly data: CommandGroup = dataCommands();
  readonly table = new CommandTable([...SESSION_COMMANDS, ...this.data.commands], GROUP_ALIASES);
  /** Where a command that needs more lines, such as `commands`, gets them. */
  source: LineSource = new ScriptLines([]);
  /** The scripts that have been run, or that the command line has named. */
  readonly scriptPaths = new Set<string>();
  lastCommandFailed = false;
  timedOut = false;
  protected readonly events = new EventPrinter(this);
  private readonly openHooks = new Set<string>();
  private keyboard?: Keyboard;
  protected activity: 'idle' | 'command' | 'program' = 'idle';
  protected interrupted = false;
  protected nesting = 0;

  constructor(
    readonly session: Session,
    readonly options: TerminalOptions,
  ) {
    session.emit = (event) => this.events.receive(event);
    const { timeout } = options;
    if (timeout !== undefined) setInterval(() => this.timeOutCommand(timeout), COMMAND_CHECK_MS).unref();
  }

  async execute(text: string): Promise<void> {
    const line = text.trim();
    if (line === '' || line.startsWith('#')) return;
    this.checkInterrupt();
    if (this.nesting >= MAX_NESTING) throw errors.tooDeep(MAX_NESTING);
    if (this.preferences.tracesCommands) this.out.line(`${'+'.repeat(this.nesting + 1)}${line}`);
    this.nesting++;
    try {
      const resolution = this.table.resolve(line);
      const { command } = resolution.node;
      const onHost = this.session.focus?.thread.kind !== 'wave' && this.session.host;
      if (!command) return await forwardUnknown(this, resolution);
      await this.runHook(`hook-${command.name}`);
      if (command.forwardsOnHost && onHost) await this.forward(`${command.name} ${resolution.argument}`);
      else await command.run(this, resolution.argument);
      await this.runHook(`hookpost-${command.name}`);
    } finally {
      this.nesting--;
      await this.session.settled;
      this.session.control.reportStrayStop();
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

  readonly checkOutput = (writer: Writer, path: string): void => checkCommandOutput(this, writer, path);

  /** Stops at the first line that fails. */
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

  /** Reads standard input to its end. */
  async interact(): Promise<void> {
    const keyboard = new Keyboard(this.out, (line) => completeLine(this, line));
    this.keyboard = keyboard;
    this.source = keyboard;
    let repeat = '';
    try {
      for (let line = await this.prompt(keyboard); line !== undefined; line = await this.prompt(keyboard)) {
        const typed = line.trim() || repeat;
        keyboard.remember(line);
        repeat = this.repetitionOf(typed);
        await this.topLevel(() => this.execute(typed));
      }
      this.out.line(keyboard.isTerminal ? 'quit' : '');
    } finally {
      keyboard.close();
    }
  }

  /** Lets the program go, and unless it is to run in the background, waits until it stops. */
  async resume(start: () => Promise<void>, background: boolean): Promise<void> {
    await start();
    if (this.events.runsBreakpointCommands) throw new Resumed();
    if (background) return;
    this.activity = 'program';
    const { timeout } = this.options;
    const timer = timeout === undefined ? undefined : setTimeout(() => this.timeOut(timeout), timeout * 1000);
    try {
      if (this.interrupted) this.interrupt();
      await this.events.waitForStop();
      const { reason } = this.session.lastStop ?? {};
      if (reason?.kind === 'host' && reason.cause === GDB_ERROR) throw errors.commandAborted(String(reason.fields.msg));
    } finally {
      clearTimeout(timer);
      this.activity = 'command';
    }
  }

  /** Prints a stop, whose thread has the focus, or an exit. `isSilent` is a breakpoint's wish. */
  async report(event: Stop | Exit, isSilent: boolean): Promise<void> {
    if (event.kind === 'exited') this.out.write(exitText(event));
    else if (!isSilent) await showStop(this, event);
  }

  /** Ctrl-C. It stops the program if that runs in the foreground, and ends any script. */
  interrupt(): void {
    const { control, host, settings } = this.session;
    this.interrupted = true;
    if (control.runner?.abandonCall('was interrupted')) return;
    const inBackground = this.activity === 'idle' && control.running && !settings.nonStop;
    if (this.activity === 'program' || inBackground) void control.interrupt({ byKey: true });
    else if (this.activity === 'idle') this.out.write('Quit\n', 'stderr');
    else host?.abortCommand();
  }

  /** Lets a loop notice Ctrl-C. */
  async breathe(): Promise<void> {
    await setImmediate();
    this.checkInterrupt();
  }

  /** Whether a person typed the present command at a terminal, and so can be asked. */
  get asks(): boolean {
    return this.source === this.keyboard && this.keyboard.isTerminal;
  }

  async confirm(question: string, otherwise = true): Promise<boolean> {
    if (!this.asks || (otherwise && !this.preferences.confirm)) return otherwise;
    const lines = question.split('\n');
    for (const line of lines.slice(0, -1)) this.out.line(line);
    for (;;) {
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
      if (error instanceof Farewell) throw error;
      const detail = error instanceof Error ? error.stack : error;
      const message = error instanceof UserError ? error.message : `Internal error, please report it: ${detail}`;
      this.out.write(`${message}\n`, 'stderr');
      return false;
    }
  }

  async topLevel(action: () => Promise<void>): Promise<void> {
    this.activity = 'command';
    this.interrupted = false;
    await this.events.drain();
    this.lastCommandFailed = !(await this.guarded(action));
    this.interrupted = false;
    await this.events.drain();
    this.activity = 'idle';
  }

  /** Prints the events of a program that runs in the background, until a line has been typed. */
  protected async prompt(keyboard: Keyboard): Promise<string | undefined> {
    const typed = this.readLine(keyboard).then((line) => ({ line }));
    for (;;) {
      const outcome = await Promise.race([typed, this.events.arrival()]);
      if (outcome) return outcome.line;
      this.interrupted = false;
      await this.events.drain();
    }
  }

  protected async readLine(keyboard: Keyboard): Promise<string | undefined> {
    for (;;) {
      try {
        return await keyboard.next(this.preferences.prompt);
      } catch (error) {
        if (!(error instanceof Quit)) throw error;
        this.interrupt();
      }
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

  protected timeOut(seconds: number): void {
    const { session } = this;
    const { client } = session.inferior;
    this.timedOut = true;
    session.warn(`timed out after ${seconds} s\n${session.whilePaused(() => describeWaves(client ? [client] : []))}`);
    void session.control.interrupt({ byKey: true });
  }

  /** A function that the user calls runs the program too, and gdb itself may never answer. */
  private timeOutCommand(seconds: number): void {
    const { control, host, inferiors } = this.session;
    if (this.activity !== 'command' || this.interrupted || inferiors.live.length === 0) return;
    const inCall = performance.now() - (control.callStart ?? Number.POSITIVE_INFINITY);
    const inGdb = host?.gdb.watchdog.silence ?? 0;
    if (inCall < seconds * 1000 && inGdb < Math.max(seconds * 1000, GDB_PATIENCE_MS)) return;
    this.timedOut = true;
    this.out.warning(`timed out after ${seconds} s`);
    this.interrupt();
  }

  private checkInterrupt(): void {
    if (this.interrupted) throw new Quit();
  }
}
