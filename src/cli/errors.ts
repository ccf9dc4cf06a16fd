import { UserError } from '../common/user-error.js';
import { installAdvice } from '../runtime/errors.js';

export const errors = {
  seedWithJobs: (): UserError => new UserError('--seed repeats a run only on one thread. Leave out --jobs or --seed'),
  exploreWithJobs: (): UserError =>
    new UserError('--explore needs runs that repeat, and so one thread. Leave out --jobs'),
  exploreInPlace: (path: string): UserError =>
    new UserError(`--explore reads ${path} in every run, so --save cannot write to it. Name another file`),
  missingGdb: (): UserError => new UserError(`without it, only device code can be debugged. ${installAdvice('gdb')}`),
  missingRuntime: (): UserError =>
    new UserError(`HIP programs need libamdhip64, unless they bring their own. ${installAdvice('libamdhip64-5')}`),
  missingTriton: (): UserError =>
    new UserError('the python on the PATH has none. Activate its environment, or run: pip install triton torch'),
  nothingToTrace: (): UserError => new UserError('it can be tried only with gdb'),
  probeFailed: (what: string, output: readonly string[]): UserError =>
    new UserError([`${what} failed`, ...output].join('\n    ')),
};
