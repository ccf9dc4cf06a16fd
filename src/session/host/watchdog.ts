/** Sees to it that a gdb which does not answer cannot keep the user waiting after Ctrl-C or a timeout. */

const TICK_MS = 500;

/** gdb may be silent for this long and still be at useful work, such as reading a large library's symbols. */
export const GDB_PATIENCE_MS = 5000;

/** One that has not even answered SIGINT by then is taken to be stuck. */
const KILL_AFTER_MS = 15_000;

export class Watchdog {
  /** When gdb last spoke, or was given a command while it had none. Undefined while it owes no answer. */
  private quietSince?: number;
  private timer?: NodeJS.Timeout;

  constructor(private readonly signal: (name: NodeJS.Signals) => void) {}

  /** For how many milliseconds gdb has owed an answer and said nothing. */
  get silence(): number {
    return this.quietSince === undefined ? 0 : performance.now() - this.quietSince;
  }

  asked(): void {
    this.quietSince ??= performance.now();
  }

  heard(owesAnswer: boolean): void {
    this.quietSince = owesAnswer ? performance.now() : undefined;
  }

  /** The user wants the prompt back. This holds until gdb owes no answer. */
  arm(): void {
    const armedAt = performance.now();
    let hasInterrupted = false;
    this.timer ??= setInterval(() => {
      const silence = Math.min(this.silence, performance.now() - armedAt);
      if (this.quietSince === undefined) {
        clearInterval(this.timer);
        this.timer = undefined;
      } else if (silence >= KILL_AFTER_MS && hasInterrupted) this.signal('SIGKILL');
      else if (silence >= GDB_PATIENCE_MS && !hasInterrupted) {
        hasInterrupted = true;
        this.signal('SIGINT');
      }
    }, TICK_MS).unref();
  }
}
