import type { Service } from '../service/index.js';
import type { InterpreterOptions } from './command.js';
import type { CommandInterpreter } from './interpreter.js';

/** A session as the command line's options ask for it. */
export interface Setup {
  readonly service: Service;
  readonly options: InterpreterOptions & { readonly tty?: string };
  /** Loads the program, and runs the commands that the options give. */
  prepare(interpreter: CommandInterpreter): Promise<void>;
}
