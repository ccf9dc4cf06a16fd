import { EventEmitter } from 'node:events';
import { writeFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { systemReason } from '../common/user-error.js';

export type Stream = 'stdout' | 'stderr';

/** Each piece that is shown is also announced, unless it is captured or only logged. */
export class Output extends EventEmitter<{ text: [text: string, stream: Stream] }> {
  /** Wraps each write, so that a prompt can step aside. */
  around = (write: () => void): void => write();

  /** Where all output goes too, or with `only`, instead. */
  log?: { readonly path: string; readonly descriptor: number; readonly only: boolean };
  /** While there is one, the text is shown through it. */
  pager?: { write(text: string, stream: Stream): void; caughtUp(): Promise<void> };
  private captured?: string[];

  /** `sink` shows the text. By default that is on our own standard streams. */
  constructor(readonly sink = (text: string, stream: Stream): void => void process[stream].write(text)) {
    super();
    // The program shares these descriptors. It expects them to block, and its output must stay in order with ours.
    for (const stream of [process.stdout, process.stderr]) {
      (stream as { _handle?: { setBlocking?(on: boolean): void } })._handle?.setBlocking?.(true);
    }
  }

  write(text: string, stream: Stream = 'stdout'): void {
    if (this.captured && stream === 'stdout') {
      this.captured.push(text);
      return;
    }
    this.writeLog(text);
    if (!text || this.log?.only) return;
    if (this.pager) this.pager.write(text, stream);
    else this.around(() => this.sink(text, stream));
    this.emit('text', text, stream);
  }

  private writeLog(text: string): void {
    try {
      if (this.log) writeFileSync(this.log.descriptor, stripVTControlCharacters(text));
    } catch (error) {
      this.log = undefined;
      this.warning(`Logging has stopped, as the log cannot be written: ${systemReason(error)}.`);
    }
  }

  line(text = ''): void {
    this.write(`${text}\n`);
  }

  warning(text: string): void {
    this.write(`warning: ${text}\n`, 'stderr');
  }

  /** Collects what `action` prints. */
  async capture(action: () => Promise<void>): Promise<{ text: string; failure?: unknown }> {
    const outer = this.captured;
    const parts: string[] = [];
    this.captured = parts;
    try {
      await action();
      return { text: parts.join('') };
    } catch (failure) {
      return { text: parts.join(''), failure };
    } finally {
      this.captured = outer;
    }
  }
}
