import type { Action, Calls } from '../protocol.js';
import { atRest } from './presses.js';

/** The server's own account of why a call failed. */
export class Refused extends Error {}

const OCCUPIED = 409;

type Request<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
type Answer<Name extends keyof Calls> = Promise<ReturnType<Calls[Name]> | undefined>;

async function post<Name extends keyof Calls>(name: Name, request: Request<Name>): Answer<Name> {
  const response = await fetch(name, { method: 'POST', body: JSON.stringify(request) }).catch(() => undefined);
  if (!response || response.status === OCCUPIED) return undefined;
  if (!response.ok) throw new Refused(await response.text());
  return response.json().catch(() => undefined);
}

let sending: Promise<unknown> = Promise.resolve();

/** What the user does arrives in its order, and before any later call. */
function send<Name extends keyof Calls>(name: Name, request: Request<Name>): void {
  sending = sending.then(() => post(name, request)).catch(reportError);
}

/** Undefined if there is no answer to be had now, as the program runs or the session has ended. News will follow. */
export async function call<Name extends keyof Calls>(name: Name, request: Request<Name>): Answer<Name> {
  await sending;
  return post(name, request).finally(atRest);
}

/** Gives the console what the user has typed. If the program runs, it waits until that stops. */
export function command(...lines: string[]): void {
  send('command', { lines });
}

/** If the program runs, these wait until it stops. */
export function act(...actions: Action[]): void {
  send('act', { actions });
}

/** This is for an action that takes effect while the program runs. */
export function actAtOnce(action: Action): void {
  send('act', { actions: [action], atOnce: true });
}

/** Moves the focus there, and to the user's own innermost frame. */
export function takeThread(thread: string, lane?: number): void {
  send('act', { actions: [{ kind: 'thread', thread, lane }], opensUsersFrame: true });
}

export function start(): void {
  send('start', {});
}

export function interrupt(): void {
  send('interrupt', {});
}

/** Returns a function that runs `task`, never twice at once: calls that come meanwhile make one more run. */
export function oneAtATime(task: () => Promise<void>): () => void {
  let state: 'idle' | 'running' | 'wanted again' = 'idle';
  const begin = (): void => {
    if (state !== 'idle') {
      state = 'wanted again';
      return;
    }
    state = 'running';
    void task().finally(() => {
      const again = state === 'wanted again';
      state = 'idle';
      if (again) begin();
    });
  };
  return begin;
}
