import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { errors } from '../commands/errors.js';
import { Interrupted } from '../commands/jumps.js';
import type { LineEditor } from '../commands/lines.js';
import type { Output } from '../commands/output.js';

const HISTORY_LINES = 1000;
const MAX_LINE_BYTES = 1 << 22;

/** Standard input: a terminal with editing, history and completion, or a pipe. It is read only while a prompt shows. */
export class Keyboard implements LineEditor {
  readonly isTerminal = Boolean(process.stdin.isTTY && process.stdout.isTTY);
  private readonly reader: Interface;
  private readonly typed: string[] = [];
  private closed = false;
  private abandoned = false;
  private prompt?: string;
  private wake = (): void => {};

  constructor(
    private readonly out: Output,
    complete: (line: string) => Promise<readonly string[]>,
  ) {
    this.reader = createInterface({
      input: process.stdin,
      output: this.isTerminal ? process.stdout : undefined,
      terminal: this.isTerminal,
      crlfDelay: Number.POSITIVE_INFINITY,
      history: this.isTerminal ? readHistory() : [],
      historySize: HISTORY_LINES,
      completer: (line: string, done: (error: null, result: [string[], string]) => void) => {
        void complete(line).then((lines) => done(null, lastWords(line, lines)));
      },
    });
    this.reader.on('line', (line) => {
      this.typed.push(line);
      this.release();
      this.wake();
    });
    this.reader.on('close', () => {
      this.closed = true;
      this.prompt = undefined;
      this.wake();
    });
    this.reader.on('SIGINT', () => {
      const { line } = this.reader;
      this.reader.write('', { ctrl: true, name: 'e' });
      this.reader.write('', { ctrl: true, name: 'u' });
      this.release();
      out.line(`${line}^C`);
      this.abandoned = true;
      this.wake();
    });
    if (!this.isTerminal) refuseEndlessLine();
    this.release();
    if (this.isTerminal) out.around = (write) => this.besidePrompt(write);
  }

  async next(prompt: string): Promise<string | undefined> {
    this.abandoned = false;
    if (!this.isTerminal || this.typed.length > 0) this.out.write(prompt);
    else if (!this.closed) this.show(prompt);
    const echoes = this.isTerminal && this.typed.length > 0;
    while (this.typed.length === 0 && !this.closed) {
      this.reader.resume();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      if (this.abandoned) throw new Interrupted();
    }
    const line = this.typed.shift();
    if (echoes) this.out.line(line);
    return line?.replace(/^\uFEFF/, '');
  }

  async lend(action: () => Promise<void>, prompt: string): Promise<void> {
    const wasShown = this.prompt !== undefined;
    if (wasShown) erasePrompt();
    this.release();
    await action();
    if (!this.isTerminal) this.out.write(prompt);
    if (this.closed) return;
    if (wasShown) this.show(prompt, true);
    else if (this.typed.length === 0) this.reader.resume();
  }

  remember(line: string): void {
    if (!this.isTerminal || line.trim() === '') return;
    try {
      mkdirSync(dirname(historyPath()), { recursive: true });
      appendFileSync(historyPath(), `${line}\n`, { mode: 0o600 });
    } catch {
      // History is a convenience, and the home directory may be read-only.
    }
  }

  close(): void {
    this.reader.close();
  }

  private show(prompt: string, keepsCursor = false): void {
    this.prompt = prompt;
    process.stdin.setRawMode(true);
    this.reader.setPrompt(prompt);
    this.reader.prompt(keepsCursor);
  }

  /** Gives the terminal back: the program may read it, and Ctrl-C becomes a signal. */
  private release(): void {
    this.prompt = undefined;
    if (this.closed) return;
    this.reader.pause();
    if (this.isTerminal) process.stdin.setRawMode(false);
  }

  private besidePrompt(write: () => void): void {
    if (this.prompt === undefined) {
      write();
      return;
    }
    erasePrompt();
    write();
    this.reader.prompt(true);
  }
}

/** Readline would collect a line of any length. The error ends wavebreak. */
function refuseEndlessLine(): void {
  let open = 0;
  process.stdin.on('data', (chunk: Buffer) => {
    const end = Math.max(chunk.lastIndexOf('\n'), chunk.lastIndexOf('\r'));
    open = end < 0 ? open + chunk.length : chunk.length - end;
    if (open <= MAX_LINE_BYTES) return;
    process.stdin.destroy();
    throw errors.endlessLine(MAX_LINE_BYTES);
  });
}

function erasePrompt(): void {
  cursorTo(process.stdout, 0);
  clearLine(process.stdout, 0);
}

/** Readline lists whatever it is given, so it gets only the word that is being completed. */
function lastWords(line: string, completions: readonly string[]): [string[], string] {
  const start = line.lastIndexOf(' ') + 1;
  const words = completions.map((completion) => completion.slice(start));
  return [words.length === 1 && /\w$/.test(words[0]) ? [`${words[0]} `] : words, line.slice(start)];
}

function historyPath(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'wavebreak/history');
}

function readHistory(): string[] {
  try {
    return readFileSync(historyPath(), 'utf8').split('\n').filter(Boolean).slice(-HISTORY_LINES).reverse();
  } catch {
    return [];
  }
}
