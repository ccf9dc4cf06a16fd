import type { Calls } from '../protocol.js';

/** The server's own account of why a call failed. */
export class Refused extends Error {}

const PROGRAM_RUNS = 409;

/** Undefined if there is no answer to be had now, as the program runs or the session has ended. News will follow. */
export async function call<Name extends keyof Calls>(
  name: Name,
  request: Parameters<Calls[Name]>[0],
): Promise<ReturnType<Calls[Name]> | undefined> {
  const response = await fetch(name, { method: 'POST', body: JSON.stringify(request) }).catch(() => undefined);
  if (!response || response.status === PROGRAM_RUNS) return undefined;
  if (!response.ok) throw new Refused(await response.text());
  return response.json().catch(() => undefined);
}

let sending: Promise<unknown> = Promise.resolve();

/** Gives the terminal some command lines. They arrive in the order of the calls. */
export function command(...lines: string[]): void {
  const send = (): Promise<unknown> => call('command', { lines });
  sending = sending.then(send, send);
}

export function interrupt(): void {
  void call('interrupt', {});
}

/** Returns a function that runs `task`, never twice at once: calls that come meanwhile make one more run. */
export function oneAtATime(task: () => Promise<void>): () => void {
  let state: 'idle' | 'running' | 'wanted again' = 'idle';
  const start = (): void => {
    if (state !== 'idle') {
      state = 'wanted again';
      return;
    }
    state = 'running';
    void task().finally(() => {
      const again = state === 'wanted again';
      state = 'idle';
      if (again) start();
    });
  };
  return start;
}
