import { LONGEST_LINE } from './input.js';

/** Standard input, line by line. Of a line that is too long, only enough is kept to tell so. */
export class InputLines {
  private readonly queue: string[] = [];
  private partial = '';
  private followsReturn = false;
  private hasEnded = false;
  private wake = (): void => {};

  constructor() {
    process.stdin.setEncoding('utf8').on('data', (text: string) => this.take(text));
    for (const event of ['end', 'error']) {
      process.stdin.on(event, () => {
        this.hasEnded = true;
        this.take(this.partial ? '\n' : '');
      });
    }
  }

  /** Undefined at the end. */
  async peek(): Promise<string | undefined> {
    while (this.queue.length === 0 && !this.hasEnded) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return this.queue[0];
  }

  async next(): Promise<string | undefined> {
    await this.peek();
    return this.queue.shift();
  }

  private take(text: string): void {
    const parts = (this.followsReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    this.followsReturn = text.endsWith('\r');
    for (const [index, part] of parts.entries()) {
      if (index > 0) this.queue.push(this.partial.replace(/^\uFEFF/, ''));
      if (index > 0) this.partial = '';
      if (this.partial.length <= LONGEST_LINE + 1) this.partial += part;
    }
    this.wake();
  }
}
