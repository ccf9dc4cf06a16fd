import { UserError } from '../common/user-error.js';

export const errors = {
  seedWithJobs: (): UserError => new UserError('--seed repeats a run only on one thread. Leave out --jobs or --seed'),
  exploreWithJobs: (): UserError =>
    new UserError('--explore needs runs that repeat, and so one thread. Leave out --jobs'),
  coreOverProgram: (program: string): UserError =>
    new UserError(`--core would overwrite the program, ${program}. Name another file`),
  missingGdb: (): UserError =>
    new UserError('without it, only device code can be debugged. On Debian or Ubuntu, install gdb'),
  probeFailed: (what: string, output: readonly string[]): UserError =>
    new UserError([`${what} failed`, ...output].join('\n    ')),
};
