import { createInterface } from 'node:readline';
import { errors } from '../commands/errors.js';
import type { LineEditor } from '../commands/lines.js';
import type { Output } from '../commands/output.js';

const MAX_LINE_BYTES = 1 << 22;

/** Standard input when it or standard output is no terminal. It is read only while a prompt shows. */
export class PipedLines implements LineEditor {
  readonly isTerminal = false;
  private readonly reader = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
  private readonly lines: string[] = [];
  private closed = false;
  private wake = (): void => {};

  constructor(private readonly out: Output) {
    this.reader.on('line', (line) => {
      this.lines.push(line);
      this.pause();
      this.wake();
    });
    this.reader.on('close', () => {
      this.closed = true;
      this.wake();
    });
    refuseEndlessLine();
    this.pause();
  }

  async next(prompt: string): Promise<string | undefined> {
    this.out.write(prompt);
    while (this.lines.length === 0 && !this.closed) {
      this.reader.resume();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    return this.lines.shift()?.replace(/^\uFEFF/, '');
  }

  async lend(action: () => Promise<void>, prompt: string): Promise<void> {
    this.pause();
    await action();
    this.out.write(prompt);
    if (!this.closed && this.lines.length === 0) this.reader.resume();
  }

  remember(): void {}

  close(): void {
    this.reader.close();
  }

  private pause(): void {
    if (!this.closed) this.reader.pause();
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
