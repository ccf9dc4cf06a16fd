/**
 * The shared worker that hears the server's news for all tabs. A browser opens six connections to a server at most, so
 * a stream for each tab would leave none for requests.
 */
import type { News } from '../protocol.js';

/** The first news after `connected` has all that was said before. */
export type Relayed = 'connected' | 'gone' | News;

const tabs = new BroadcastChannel(new URL('.', import.meta.url).href);
const relay = (message: Relayed): void => tabs.postMessage(message);
let events: EventSource | undefined;

// The new tab needs the conversation from its start, and so the stream begins again.
addEventListener('connect', () => {
  events?.close();
  events = new EventSource('events');
  events.onopen = (): void => relay('connected');
  events.onerror = (): void => relay('gone');
  events.onmessage = ({ data }): void => relay(JSON.parse(data));
});
