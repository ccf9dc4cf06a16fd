/** Where command lines come from. */

export interface LineSource {
  /** Undefined at the end. */
  next(prompt: string): Promise<string | undefined>;
}

/** Standard input, as the terminal gives it to an interpreter. `next` throws `Interrupted` for Ctrl-C. */
export interface LineEditor extends LineSource {
  /** False for a pipe. */
  readonly isTerminal: boolean;
  /** Takes the prompt away while something else has the terminal, and puts it back with what had been typed. */
  lend(action: () => Promise<void>, prompt: string): Promise<void>;
  /** Adds a line to the history. */
  remember(line: string): void;
  close(): void;
}

export class ScriptLines implements LineSource {
  /** The number of the line that was last taken. */
  lineNumber = 0;

  constructor(private readonly lines: readonly string[]) {}

  async next(): Promise<string | undefined> {
    let line = this.lines[this.lineNumber++];
    while (line?.endsWith('\\')) line = line.slice(0, -1) + (this.lines[this.lineNumber++] ?? '');
    return line;
  }
}
