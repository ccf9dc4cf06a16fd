/** Keeps the page up to date: it hears that something has changed, and then asks what things are like. */
import type { Said, State } from '../protocol.js';
import { call, oneAtATime } from './api.js';
import { atRest } from './presses.js';
import type { Relayed } from './relay.js';

export interface Follower {
  connected(): void;
  said(said: readonly Said[]): void;
  state(state: State): void;
  /** The server is taking long to answer. */
  busy(): void;
  gone(): void;
}

/** A step that ends sooner is never shown as running, so the page does not flicker. */
const PATIENCE_MILLISECONDS = 250;
const BUSY_MILLISECONDS = 1000;
const RUNNING_POLL_MILLISECONDS = 500;

export function follow(follower: Follower): void {
  let runningSince: number | undefined;
  let isConnected = false;
  let poll: ReturnType<typeof setTimeout> | undefined;
  const refresh = oneAtATime(async () => {
    clearTimeout(poll);
    let isAsking = true;
    const slow = setTimeout(() => atRest().then(() => isAsking && follower.busy()), BUSY_MILLISECONDS);
    const state = await call('state', {}).finally(() => {
      isAsking = false;
      clearTimeout(slow);
    });
    if (!state || !isConnected) return;
    runningSince = state.status.kind === 'running' ? (runningSince ?? performance.now()) : undefined;
    const isEarly = runningSince !== undefined && performance.now() - runningSince < PATIENCE_MILLISECONDS;
    if (runningSince !== undefined || state.status.kind === 'busy')
      poll = setTimeout(refresh, isEarly ? PATIENCE_MILLISECONDS : RUNNING_POLL_MILLISECONDS);
    if (!isEarly) follower.state(state);
  });
  new BroadcastChannel(new URL('.', import.meta.url).href).onmessage = ({ data }: MessageEvent<Relayed>): void => {
    if (typeof data === 'string') {
      isConnected = data === 'connected';
      follower[data]();
    } else if (isConnected) {
      follower.said(data.said);
      if (data.changed) refresh();
    }
  };
  new SharedWorker('relay.js', { type: 'module' });
}
