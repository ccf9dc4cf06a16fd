import { systemReason } from '../binary/source.js';
import type { Session } from '../session/session.js';
import { errors } from './errors.js';
import type { Terminal, TerminalOptions } from './terminal.js';

/** A session as the command line's options ask for it. */
export interface Setup {
  readonly session: Session;
  readonly options: TerminalOptions & { readonly tty?: string };
  /** Loads the program, and runs the commands that the options give. */
  prepare(terminal: Terminal): Promise<void>;
}

export function enterFolder(path: string): void {
  try {
    process.chdir(path);
  } catch (error) {
    throw errors.unusableFile(path, systemReason(error));
  }
  process.env.PWD = process.cwd();
}
