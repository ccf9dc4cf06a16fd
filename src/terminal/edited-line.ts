/** The line that is being typed. Node's readline edits it, and draws it too unless the terminal is dumb. */

import { clearScreenDown, cursorTo, type Key, moveCursor } from 'node:readline';
import { createInterface, type Interface } from 'node:readline/promises';
import { PassThrough, Writable } from 'node:stream';
import { dumbUpdate, NOTHING, type Shown } from './dumb-display.js';

const { stdout } = process;

export class EditedLine {
  private reader!: Interface;
  private shown: Shown = NOTHING;
  /** While readline's own drawing is dropped, it keeps only the text and the cursor. */
  private isMuted = true;

  /** The newest line of `history` comes first. */
  constructor(
    private readonly history: readonly string[],
    readonly isDumb: boolean,
    private prompt: string,
  ) {
    this.replace(prompt, '');
  }

  get text(): string {
    return this.reader.line;
  }

  get cursor(): number {
    return this.reader.cursor;
  }

  press(text: string | undefined, key?: Key): void {
    // Node's types leave out that a key may come with no text.
    this.reader.write(text as string, key);
    if (this.isDumb) this.draw();
  }

  /** Shows another prompt and line in the place of these. */
  replace(prompt: string, text: string): void {
    if (!this.isDumb) this.erase();
    this.prompt = prompt;
    this.isMuted = true;
    this.reader = this.createReader();
    this.reader.write(text);
    this.draw();
  }

  draw(): void {
    if (this.isDumb) {
      this.update({ text: this.prompt + this.text, cursor: this.prompt.length + this.cursor });
      return;
    }
    // Readline goes up from the row on which it last drew the cursor, so it draws once unseen.
    this.isMuted = true;
    this.reader.prompt(true);
    this.isMuted = false;
    stdout.write('\n'.repeat(this.reader.getCursorPos().rows));
    this.reader.prompt(true);
  }

  erase(): void {
    if (this.isDumb) this.update(NOTHING);
    if (this.isMuted) return;
    this.isMuted = true;
    moveCursor(stdout, 0, -this.reader.getCursorPos().rows);
    cursorTo(stdout, 0);
    clearScreenDown(stdout);
  }

  /** Leaves the line on the screen, with `ending` after it. */
  leave(ending: string): void {
    if (this.cursor < this.text.length) this.press(undefined, { name: 'end' });
    stdout.write(ending);
    this.shown = NOTHING;
    this.isMuted = true;
  }

  private update(shown: Shown): void {
    stdout.write(dumbUpdate(this.shown, shown));
    this.shown = shown;
  }

  /** It gets its keys from `press`, so that none is taken before a prompt shows. */
  private createReader(): Interface {
    const output = new Writable({
      write: (bytes: Buffer, _, done): void => {
        if (!this.isMuted) stdout.write(bytes);
        done();
      },
    });
    Object.defineProperty(output, 'columns', { get: () => stdout.columns });
    const { prompt, history } = this;
    return createInterface({ input: new PassThrough(), output, terminal: true, prompt, history: [...history] });
  }
}
