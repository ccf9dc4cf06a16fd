/** Keeps the page up to date: it hears that something has changed, and then asks what things are like. */
import type { News, Said, State } from '../protocol.js';
import { call, oneAtATime } from './api.js';

export interface Follower {
  connected(): void;
  said(said: readonly Said[]): void;
  state(state: State): void;
  /** The terminal is taking long over a command. */
  busy(): void;
  gone(): void;
}

/** A step that ends sooner is never shown as running, so the page does not flicker. */
const PATIENCE_MILLISECONDS = 250;
const RUNNING_POLL_MILLISECONDS = 500;

export function follow(follower: Follower): void {
  let runningSince: number | undefined;
  let poll: ReturnType<typeof setTimeout> | undefined;
  const refresh = oneAtATime(async () => {
    clearTimeout(poll);
    const slow = setTimeout(follower.busy, 2 * PATIENCE_MILLISECONDS);
    const state = await call('state', {}).finally(() => clearTimeout(slow));
    if (!state || events.readyState !== EventSource.OPEN) return;
    runningSince = state.status.kind === 'running' ? (runningSince ?? performance.now()) : undefined;
    const isEarly = runningSince !== undefined && performance.now() - runningSince < PATIENCE_MILLISECONDS;
    if (runningSince !== undefined)
      poll = setTimeout(refresh, isEarly ? PATIENCE_MILLISECONDS : RUNNING_POLL_MILLISECONDS);
    if (!isEarly) follower.state(state);
  });
  const events = new EventSource('events');
  events.onopen = follower.connected;
  events.onerror = follower.gone;
  events.onmessage = ({ data }): void => {
    const news: News = JSON.parse(data);
    follower.said(news.said);
    if (news.changed) refresh();
  };
}
