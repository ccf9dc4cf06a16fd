/** An interpreter that the terminal shares with the page. The page takes turns with the keyboard, and hears all. */

import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { UserError } from '../common/user-error.js';
import type { Exit, Service, Stop } from '../service/index.js';
import { usersFrameLevel } from '../service/index.js';
import type { InterpreterOptions } from './command.js';
import { goToFrame } from './groups/stack.js';
import { CommandInterpreter } from './interpreter.js';
import type { LineEditor } from './lines.js';
import type { Stream } from './output.js';

interface SharedEvents {
  /** A command line has been given, or an action taken, from either side. */
  command: [line: string];
  output: [text: string, stream: Stream];
  /** The session may look different now. */
  changed: [];
}

/** The prompt may not come back for a long time, so nobody is kept waiting for it. `changed` follows when it does. */
export class Busy extends UserError {
  constructor(readonly by: 'program' | 'command') {
    super(by === 'program' ? 'The program is running.' : 'A command is running.');
  }
}

/** What the page asks for. It goes on after an error. */
export interface Script {
  /** The lines that the user typed, or with `actions`, the commands that would do the same. Either are shown. */
  readonly lines: readonly string[];
  readonly actions?: readonly (() => Promise<void>)[];
  /** The lines need no stopped thread, and so do not wait for the program to stop. */
  readonly atOnce?: boolean;
  /** The lines choose a thread, and the user's own frame in it is then selected. */
  readonly opensUsersFrame?: boolean;
}

interface Reading {
  run(): Promise<void>;
  refuse(error: Busy): void;
}

/** How long a reading waits for a command to end. */
const PATIENCE_MILLISECONDS = 500;

export class SharedInterpreter extends CommandInterpreter {
  readonly news = new EventEmitter<SharedEvents>();
  private readonly scripts: Script[] = [];
  private script?: Script;
  /** Those that were waiting at an interrupt. They run, but must not undo it by resuming the program. */
  private readonly overtaken = new WeakSet<Script>();
  /** The scripts that run beside the program. */
  private readonly aside = pLimit(1);
  private readonly readings = new Set<Reading>();
  private typed?: { readonly line?: string };
  private wantsUsersFrame = false;
  private isEchoing = false;
  private wake = (): void => {};

  constructor(service: Service, options: InterpreterOptions) {
    super(service, options);
    this.out.on('text', (text, stream) => {
      if (!this.isEchoing && text !== this.preferences.prompt) this.news.emit('output', text, stream);
    });
    service.on('stopped', (stop) => {
      this.wantsUsersFrame = stopsAnywhere(stop);
    });
    service.on('resumed', () => void setImmediate().then(() => this.noteResumed()));
  }

  /** The lines that wait for the prompt. */
  get waiting(): string[] {
    return this.scripts.flatMap(({ lines }) => lines);
  }

  enqueue(script: Script): void {
    this.scripts.push(script);
    this.runAside();
    this.wake();
  }

  /** The lines that are running, or that wait. */
  get unfinished(): string[] {
    return [...(this.script?.lines ?? []), ...this.waiting];
  }

  /**
   * Runs something that only reads the session, between two commands. It may throw `Busy`. A long action calls
   * `giveWay` now and then, which throws that if a command has come.
   */
  read<T>(action: (giveWay: () => Promise<void>) => Promise<T>): Promise<T> {
    const giveWay = async (): Promise<void> => {
      await setImmediate();
      if (this.typed || this.scripts.length > 0) throw new Busy('command');
    };
    return new Promise((resolve, refuse) => {
      if (this.activity === 'program') throw new Busy('program');
      const reading = { run: () => action(giveWay).then(resolve, refuse), refuse };
      this.readings.add(reading);
      setTimeout(() => {
        if (this.activity === 'command' && this.readings.delete(reading)) refuse(new Busy('command'));
      }, PATIENCE_MILLISECONDS).unref();
      this.wake();
    });
  }

  /** As Ctrl-C, but it also stops a program that runs in non-stop mode, and is silent if nothing runs. */
  pause(): void {
    for (const script of this.scripts) this.overtaken.add(script);
    if (this.activity !== 'idle') this.interrupt();
    else if (this.service.isRunning) void this.service.interrupt({ all: 'session', byKey: true });
  }

  override interrupt(): void {
    for (const script of this.scripts) this.overtaken.add(script);
    super.interrupt();
  }

  override async follow(start: () => Promise<void>, background = false): Promise<void> {
    if (this.script && this.overtaken.has(this.script)) throw new UserError('Not run, since a pause came after it.');
    await super.follow(start, background);
    await this.aside(() => {});
  }

  override async report(event: Stop | Exit, isSilent: boolean): Promise<void> {
    await this.aside(() => {});
    await super.report(event, isSilent);
  }

  override async topLevel(action: () => Promise<void>): Promise<void> {
    this.wantsUsersFrame = false;
    this.news.emit('changed');
    await super.topLevel(action);
    this.news.emit('changed');
  }

  /** The end of a pipe leaves the session to the page. Ctrl-D at a terminal ends it. */
  protected override async prompt(keyboard: LineEditor): Promise<string | undefined> {
    void this.readLine(keyboard).then((line) => {
      if (line !== undefined || keyboard.isTerminal) this.typed = { line };
      this.wake();
    });
    while (!this.typed) await this.serve(keyboard);
    const { line } = this.typed;
    this.typed = undefined;
    if (line?.trim()) this.news.emit('command', line);
    return line;
  }

  private noteResumed(): void {
    if (this.activity === 'program') {
      for (const reading of this.readings) reading.refuse(new Busy('program'));
      this.readings.clear();
    }
    this.runAside();
    this.news.emit('changed');
  }

  private runAside(): void {
    void this.aside(async () => {
      const index = this.scripts.findIndex(({ atOnce }) => atOnce);
      if (index < 0 || this.activity !== 'program' || this.interrupted || this.events.hasNews) return;
      const [{ lines, actions }] = this.scripts.splice(index, 1);
      this.echo(lines, '');
      for (const [index, line] of lines.entries()) await this.guarded(() => this.execute(line, actions?.[index]));
      this.news.emit('changed');
      this.runAside();
    });
  }

  /** Does the next thing that there is to do, or waits until there is one. */
  private async serve(keyboard: LineEditor): Promise<void> {
    if (this.events.hasNews) {
      this.interrupted = false;
      await this.events.drain();
      this.news.emit('changed');
      return;
    }
    if (this.wantsUsersFrame) return this.openUsersFrame(keyboard);
    const script = this.scripts.shift();
    if (script) return this.runScript(keyboard, script);
    const [reading] = this.readings;
    if (this.readings.delete(reading)) return reading.run();
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      void this.events.arrival().then(resolve);
    });
  }

  private async openUsersFrame(keyboard: LineEditor): Promise<void> {
    this.wantsUsersFrame = false;
    let level = 0;
    await this.guarded(async () => {
      const { thread, frame } = this.service.selection;
      if (frame === 0) level = await usersFrameLevel(thread);
    });
    if (level > 0)
      await this.runScript(keyboard, { lines: [`frame ${level}`], actions: [() => goToFrame(this, level)] });
  }

  private async runScript(keyboard: LineEditor, script: Script): Promise<void> {
    const { prompt } = this.preferences;
    this.script = script;
    await keyboard.lend(async () => {
      this.echo(script.lines, keyboard.isTerminal ? prompt : '');
      if (!script.actions) await this.runEach(script.lines);
      for (const [index, action] of script.actions?.entries() ?? [])
        await this.topLevel(() => this.execute(script.lines[index], action));
    }, prompt);
    this.script = undefined;
    this.wantsUsersFrame ||= Boolean(script.opensUsersFrame);
  }

  private echo(lines: readonly string[], prompt: string): void {
    const text = lines.join('\n');
    this.isEchoing = true;
    this.out.line(prompt + text);
    this.isEchoing = false;
    this.news.emit('command', text);
  }
}

/** A breakpoint or a step ends where the user asked, whereas these stops can come at any instruction. */
function stopsAnywhere({ reason, signal }: Stop): boolean {
  if (reason.kind === 'moment') return reason.origin?.end.kind === 'wave';
  return reason.kind === 'watch' || signal !== undefined;
}
