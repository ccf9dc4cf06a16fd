/** The ways in which a command ends the commands around it. */
import { UserError } from '../common/user-error.js';

/** Ctrl-C. */
export class Interrupted extends UserError {
  override message = 'Quit';
}

/** One of a breakpoint's commands has resumed the program, so the rest are dropped. There is one, as a stack is slow to make. */
export const RESUMED = new Error('The program has been resumed.');

/** `quit`. */
export class QuitRequest extends Error {
  constructor(readonly status?: number) {
    super();
  }
}
