import { getSystemErrorMap } from 'node:util';

/**
 * A failure that the user can mend. Its message names the cause and the way out, and is shown with no stack trace.
 * Each layer keeps its messages in an `errors.ts` catalogue.
 */
export class UserError extends Error {}

/** What to tell the user of any failure. One that is no `UserError` is our own, and is shown with its stack. */
export function messageOf(error: unknown): string {
  if (error instanceof UserError) return error.message;
  return `Internal error, please report it: ${error instanceof Error ? error.stack : error}`;
}

/** The system's own words for a failed call, such as "no such file or directory". */
export function systemReason(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

/** Returns undefined in place of a `UserError`. */
export async function attempt<T>(action: () => Promise<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** As `attempt`, for an action that does not wait. */
export function attemptNow<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
