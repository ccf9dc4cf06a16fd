/**
 * Shows the output of one typed command a screenful at a time.
 *
 * Writing never blocks, so that a program in the background and the lane view go on while the user reads. What does
 * not fit waits here, and the command waits at its next `caughtUp`.
 */

import { stripVTControlCharacters } from 'node:util';
import { Interrupted } from './jumps.js';
import type { LineSource } from './lines.js';
import type { Stream } from './output.js';
import type { Preferences } from './preferences.js';

const QUESTION = '--Type <RET> for more, q to quit, c to continue without paging--';

interface Piece {
  readonly text: string;
  readonly stream: Stream;
}

export class Pager {
  private rows = 0;
  private column = 0;
  private endsLine = true;
  private state: 'paging' | 'continued' | 'quit' = 'paging';
  /** It is defined while the question is open. */
  private held?: Piece[];
  private answered: Promise<void> = Promise.resolve();

  constructor(
    private readonly preferences: Preferences,
    private readonly keyboard: LineSource,
    private readonly show: (text: string, stream: Stream) => void,
  ) {}

  write(text: string, stream: Stream): void {
    if (this.state === 'quit') return;
    const length = this.held ? 0 : this.take(text);
    if (length > 0) this.show(text.slice(0, length), stream);
    if (length === text.length) return;
    if (this.held) this.held.push({ text: text.slice(length), stream });
    else this.answered = this.ask([{ text: text.slice(length), stream }]);
  }

  /** Waits until all that was written has been shown. Throws if the user has quit. */
  async caughtUp(): Promise<void> {
    while (this.held) await this.answered;
    if (this.state === 'quit') throw new Interrupted();
  }

  /** Counts as much of `text` as the screen has room for, and returns its length. */
  private take(text: string): number {
    const { pagination, height, width } = this.preferences;
    if (!pagination || this.state === 'continued' || height === Number.POSITIVE_INFINITY) return text.length;
    let taken = 0;
    // A piece is a line, or as much of a long one as fills a row.
    const pieces = new RegExp(`(?:(?:\\x1b\\[[\\d;]*m)*[^\\n]){1,${Math.min(width, 1000)}}\\n?|\\n`, 'guy');
    for (const [piece] of text.matchAll(pieces)) {
      if (this.rows >= Math.max(height - 1, 1) && this.column === 0) break;
      taken += piece.length;
      this.endsLine = piece.endsWith('\n');
      this.column += stripVTControlCharacters(piece).length;
      if (!this.endsLine && this.column < width) continue;
      this.rows++;
      this.column = 0;
    }
    return taken;
  }

  private async ask(held: Piece[]): Promise<void> {
    this.held = held;
    if (!this.endsLine) this.show('\n', 'stdout');
    const answer = (await this.keyboard.next(QUESTION).catch(() => 'q'))?.trim() ?? 'q';
    if (answer.startsWith('q')) this.state = 'quit';
    if (answer.startsWith('c')) this.state = 'continued';
    this.rows = 0;
    this.held = undefined;
    for (const { text, stream } of held) this.write(text, stream);
  }
}
