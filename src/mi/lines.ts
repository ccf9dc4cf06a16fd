import { createInterface } from 'node:readline';

/** Standard input, line by line. */
export class InputLines {
  private readonly queue: string[] = [];
  private hasEnded = false;
  private wake = (): void => {};

  constructor() {
    createInterface({ input: process.stdin, terminal: false, crlfDelay: Number.POSITIVE_INFINITY })
      .on('line', (line) => {
        this.queue.push(line.replace(/^\uFEFF/, ''));
        this.wake();
      })
      .on('close', () => {
        this.hasEnded = true;
        this.wake();
      });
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
}
