/**
 * A failure that the user can mend. Its message names the cause and the way out, and is shown with no stack trace.
 * Each layer keeps its messages in an `errors.ts` catalogue.
 */
export class UserError extends Error {}
