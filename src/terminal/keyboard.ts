/** A person at a terminal. Keys are taken only while a prompt shows: at any other time the program may read them. */

import { emitKeypressEvents, type Key } from 'node:readline';
import { Interrupted } from '../commands/jumps.js';
import type { LineEditor } from '../commands/lines.js';
import type { Output } from '../commands/output.js';
import type { Preferences } from '../commands/preferences.js';
import { EditedLine } from './edited-line.js';
import { History } from './history.js';
import { HistorySearch } from './history-search.js';
import { completeWord } from './tab.js';

const { stdin, stdout } = process;

interface Press {
  readonly text?: string;
  readonly key: Key;
}

const isControl = ({ ctrl, name }: Key, letter: string): boolean => Boolean(ctrl) && name === letter;

export class Keyboard implements LineEditor {
  readonly isTerminal = true;
  private readonly history: History;
  private readonly presses: Press[] = [];
  /** It is defined while a prompt is open. */
  private line?: EditedLine;
  private isLent = false;
  private closed = false;
  private wake = (): void => {};

  constructor(
    out: Output,
    private readonly preferences: Preferences,
    private readonly complete: (line: string) => Promise<readonly string[]>,
  ) {
    this.history = new History(preferences);
    emitKeypressEvents(stdin);
    stdin.on('keypress', (text: string | undefined, key: Key) => {
      this.presses.push({ text, key });
      this.wake();
    });
    stdin.on('end', () => this.close());
    this.release();
    out.around = (write) => this.besidePrompt(write);
  }

  async next(prompt: string): Promise<string | undefined> {
    if (this.closed) return undefined;
    this.take();
    const isDumb = !this.preferences.editing || process.env.TERM === 'dumb';
    this.line = new EditedLine(this.history.lines, isDumb, prompt);
    try {
      return await this.edit(this.line, prompt);
    } finally {
      this.line = undefined;
      this.release();
    }
  }

  async lend(action: () => Promise<void>): Promise<void> {
    this.line?.erase();
    this.isLent = true;
    this.release();
    await action();
    this.isLent = false;
    if (!this.line) return;
    this.take();
    this.line.draw();
    this.wake();
  }

  remember(line: string): void {
    this.history.add(line);
  }

  close(): void {
    this.release();
    this.closed = true;
    this.wake();
  }

  private async edit(line: EditedLine, prompt: string): Promise<string | undefined> {
    for (let previous: Key | undefined; ; ) {
      let press = await this.nextPress();
      if (press && isControl(press.key, 'r')) press = await this.search(line, prompt);
      if (!press) return undefined;
      const { text, key } = press;
      if (key.name === 'return' || key.name === 'enter') {
        line.leave('');
        this.release();
        stdout.write('\n');
        return line.text;
      }
      if (isControl(key, 'c')) {
        line.leave('^C\n');
        throw new Interrupted();
      }
      if (isControl(key, 'd') && line.text === '') return undefined;
      if (isControl(key, 'z')) this.suspend(line);
      else if (key.name === 'tab') await completeWord(line, this.complete, previous?.name === 'tab');
      else line.press(text, key);
      previous = key;
    }
  }

  /** Returns the key that ended the search. */
  private async search(line: EditedLine, prompt: string): Promise<Press | undefined> {
    const search = new HistorySearch(this.history.lines, line.text);
    for (;;) {
      line.replace(search.prompt, search.line);
      const press = await this.nextPress();
      if (press && search.press(press.text, press.key)) continue;
      line.replace(prompt, search.line);
      return press;
    }
  }

  /** Undefined at the end of the input. A pasted CR LF counts as one key. */
  private async nextPress(): Promise<Press | undefined> {
    while ((this.presses.length === 0 || this.isLent) && !this.closed) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    const press = this.presses.shift();
    if (press?.text === '\r' && this.presses[0]?.text === '\n') this.presses.shift();
    return press;
  }

  private suspend(line: EditedLine): void {
    line.leave('^Z');
    this.release();
    process.kill(process.pid, 'SIGTSTP');
    this.take();
    line.draw();
  }

  private take(): void {
    stdin.setRawMode(true).resume();
  }

  /** Gives the terminal back: the program may read it, and Ctrl-C becomes a signal. */
  private release(): void {
    if (!this.closed) stdin.pause().setRawMode(false);
  }

  /** As in GDB, a dumb terminal gets the text right after the prompt, which is not drawn again. */
  private besidePrompt(write: () => void): void {
    const line = this.line?.isDumb || this.isLent ? undefined : this.line;
    line?.erase();
    write();
    line?.draw();
  }
}
