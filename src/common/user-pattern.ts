import { UserError } from './user-error.js';

/** V8 finds a pattern too large only when it first runs it. */
const LONGEST_PATTERN = 1000;

/** A regular expression that a user has typed. */
export function userPattern(text: string, flags = ''): RegExp {
  if (text.length > LONGEST_PATTERN)
    throw new UserError(`A regular expression may have at most ${LONGEST_PATTERN} characters.`);
  try {
    return new RegExp(text, flags);
  } catch (error) {
    throw new UserError(`${(error as Error).message}.`);
  }
}
