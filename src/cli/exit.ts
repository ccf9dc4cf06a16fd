import { constants } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { clearUp } from '../common/temporary.js';
import { systemReason, UserError } from '../common/user-error.js';
import { REFUSED_EXIT_STATUS } from '../runtime/protocol.js';

export const ExitStatus = { timedOut: 124, refused: REFUSED_EXIT_STATUS } as const;

/** A status above this stands for a signal. */
export const KILLED = 128;

const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

let isLeaving = false;
let lostOutputStatus: number | undefined;
let handleEndingSignal: ((signal: NodeJS.Signals) => void) | undefined;

/** This is the status that a shell gives a program that a signal ended. */
export function statusOfSignal(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/**
 * Replaces what the signals that would end wavebreak do to it. To replace the listener would drop one that is pending.
 */
export function onEndingSignal(handle: (signal: NodeJS.Signals) => void): void {
  if (!handleEndingSignal) for (const signal of ENDING_SIGNALS) process.on(signal, () => handleEndingSignal?.(signal));
  handleEndingSignal = handle;
}

export function exitOnEndingSignal(): void {
  onEndingSignal((signal) => exit(statusOfSignal(signal)));
}

export function say(message: string): void {
  process.stderr.write(`wavebreak: ${message}\n`);
}

/** A full disk or a closed pipe must not pass for success. With no stdout, there is no point in going on. */
export function noticeLostOutput(): void {
  const note = ({ code }: NodeJS.ErrnoException): number => {
    lostOutputStatus ??= code === 'EPIPE' ? statusOfSignal('SIGPIPE') : ExitStatus.refused;
    return lostOutputStatus;
  };
  process.stderr.on('error', note);
  process.stdout.on('error', note).once('error', (error) => {
    say(`cannot write to stdout: ${systemReason(error)}`);
    void exit(note(error));
  });
}

/** Once wavebreak is leaving, what fails was ended on purpose. */
export function reportError(error: unknown): void {
  if (isLeaving) return;
  if (error instanceof UserError) say(error.message);
  else say(`internal error, please report it: ${error instanceof Error ? error.stack : error}`);
}

/** Leaves once temporary files are removed, and slow pipes have taken all output. */
export async function exit(status: number): Promise<never> {
  if (isLeaving) return new Promise(() => {});
  isLeaving = true;
  await clearUp();
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  // A stream tells of its error only after the write's own callback.
  await setImmediate();
  process.exit(status || (lostOutputStatus ?? 0));
}
