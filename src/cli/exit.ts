import { constants } from 'node:os';
import { UserError } from '../common/user-error.js';

export const ExitStatus = { timedOut: 124, refused: 125 } as const;

/** As a shell reports a program that a signal ended. */
export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

export function say(message: string): void {
  process.stderr.write(`wavebreak: ${message}\n`);
}

export function reportError(error: unknown): void {
  if (error instanceof UserError) say(error.message);
  else say(`internal error, please report it: ${error instanceof Error ? error.stack : error}`);
}

/** Leaves through `process.exit`, so that temporary files are removed, once slow pipes have taken all output. */
export async function exit(status: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  process.exit(status);
}
