import type { Key } from 'node:readline';

/** Ctrl-R: the newest line that holds what has been typed so far. */
export class HistorySearch {
  private wanted = '';
  private index = -1;
  private hasFailed = false;

  /** The newest of `lines` comes first. */
  constructor(
    private readonly lines: readonly string[],
    private readonly original: string,
  ) {}

  get prompt(): string {
    return `(${this.hasFailed ? 'failed ' : ''}reverse-i-search)\`${this.wanted}': `;
  }

  get line(): string {
    return this.lines[this.index] ?? this.original;
  }

  /** Returns false for a key that ends the search, and then applies to the line that was found. */
  press(text: string | undefined, key: Key): boolean {
    if (key.ctrl && key.name === 'g') {
      this.index = -1;
      return false;
    }
    if (key.ctrl && key.name === 'r') this.find(this.wanted, this.index + 1, this.line);
    else if (key.name === 'backspace') this.find(this.wanted.slice(0, -1), 0);
    else if (text !== undefined && text >= ' ' && !key.meta) this.find(this.wanted + text, this.index);
    else return false;
    return true;
  }

  private find(wanted: string, from: number, passed?: string): void {
    const found = this.lines.findIndex((line, index) => index >= from && line !== passed && line.includes(wanted));
    this.wanted = wanted;
    this.hasFailed = found < 0;
    if (found >= 0) this.index = found;
  }
}
