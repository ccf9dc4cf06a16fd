import { UserError } from '../common/user-error.js';

/** A request that is turned away, with its HTTP status. */
export class Refusal extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const errors = {
  foreignHost: () => new Refusal(403, 'The lane view answers only to 127.0.0.1 and localhost.'),
  foreignOrigin: () => new Refusal(403, 'The lane view takes no request from another page.'),
  noToken: () => new Refusal(403, 'This address lacks the token. Open the one that "wavebreak debug --web" printed.'),
  notFound: () => new Refusal(404, 'There is no such page.'),
  tooLarge: (limit: number) => new Refusal(413, `A request may have ${limit} bytes at most.`),
  malformed: (what: string) => new Refusal(400, `Malformed request: ${what}.`),
  cannotListen: (port: number, reason: string) =>
    new UserError(`the lane view cannot listen on port ${port}: ${reason}. Choose another with --web-port`),
};
