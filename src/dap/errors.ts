import { UserError } from '../common/user-error.js';

const error = (message: string): UserError => new UserError(message);

export const errors = {
  unknownRequest: (name: string) => error(`wavebreak does not support the request "${name}".`),
  badArgument: (name: string, what: string) => error(`"${name}" must be ${what}.`),
  endlessMessage: (limit: number) =>
    error(`a message is longer than ${limit / 2 ** 20} MiB. Is the other end an editor?`),
  notLaunched: () => error('No program has been launched.'),
  launchedTwice: () => error('A program has been launched already. Start another adapter for the next.'),
  noProgram: () => error('The launch configuration needs "program": an executable, a HIP source or a kernel.'),
  noPid: () => error('The attach configuration needs "pid": that of a process which "wavebreak run" has started.'),
  staleReference: () => error('That frame or variable is gone, as the program has moved on.'),
  noVariable: (name: string) => error(`There is no variable named "${name}" here.`),
  readOnly: (name: string) => error(`"${name}" cannot be changed.`),
  unnamed: (name: string) => error(`No expression names "${name}" in this frame, so it cannot be watched.`),
  staleData: () => error('This data breakpoint belongs to an earlier stop. Set it again.'),
  noSourcePath: () => error('A breakpoint needs a source file with a path.'),
  badHitCondition: (text: string) => error(`"${text}" is no hit count. Write N or >=N, >N, or ==N.`),
  unclosedBrace: () => error('A "{" in the log message has no "}". For a plain brace, write "{{".'),
  badMemoryReference: (text: string) => error(`"${text}" is no address.`),
  tooMuch: (limit: number, what: string) => error(`At most ${limit} ${what} can be asked for at a time.`),
  hoverHasEffect: () => error('A hover does not run an expression that may change the program.'),
  noSourceText: () => error('The source file is not on this machine.'),
};
