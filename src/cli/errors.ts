import { UserError } from '../common/user-error.js';

export const errors = {
  seedWithJobs: (): UserError => new UserError('--seed repeats a run only on one thread. Leave out --jobs or --seed'),
};
