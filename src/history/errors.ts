import { UserError } from '../common/user-error.js';

export const errors = {
  writesInPast: (): UserError =>
    new UserError('The past cannot be changed. Go to the present first, with "goto-bookmark end".'),
  diverged: (): UserError =>
    new UserError(
      'The replay does not match the recording, so this part of the past is out of reach.\n' +
        'That happens if the host stores straight to device memory while a kernel runs. Use pinned memory for that.',
    ),
};

export function refuseWrite(): never {
  throw errors.writesInPast();
}

/** A search was asked to stop. */
export class Cancelled extends Error {}
