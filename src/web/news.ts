/** Tells every open page what the terminal has said, and that the session has changed. */
import type { ServerResponse } from 'node:http';
import { stripVTControlCharacters } from 'node:util';
import type { News, Said } from './protocol.js';

/** How much of the conversation a page gets when it opens, and at most at once. */
const KEPT_CHARACTERS = 200_000;

/** A `dprintf` can say thousands of lines a second, which are sent together. */
const BATCH_MILLISECONDS = 15;

/** A page that has stopped reading is dropped at this backlog. It connects again when it wakes. */
const MAX_BACKLOG_BYTES = 1 << 24;

/** The end of a conversation. */
class Transcript {
  readonly entries: Said[] = [];
  private characters = 0;

  add({ kind, text }: Said): void {
    this.entries.push({ kind, text: text.slice(-KEPT_CHARACTERS) });
    this.characters += Math.min(text.length, KEPT_CHARACTERS);
    while (this.characters > KEPT_CHARACTERS) this.characters -= this.entries.shift()?.text.length ?? 0;
  }
}

export class NewsFeed {
  private readonly pages = new Set<ServerResponse>();
  private readonly past = new Transcript();
  private unsent = new Transcript();
  private changed = false;
  private timer?: NodeJS.Timeout;

  subscribe(page: ServerResponse): void {
    this.flush();
    this.pages.add(page);
    page.on('close', () => this.pages.delete(page));
    page.write(eventOf({ said: this.past.entries, changed: true }));
  }

  say(kind: Said['kind'], text: string): void {
    if (!text) return;
    const said = { kind, text: stripVTControlCharacters(text) };
    this.past.add(said);
    this.unsent.add(said);
    this.flushSoon();
  }

  noteChange(): void {
    this.changed = true;
    this.flushSoon();
  }

  flush(): void {
    clearTimeout(this.timer);
    const event = eventOf({ said: this.unsent.entries, changed: this.changed });
    for (const page of this.pages) {
      if (page.writableLength > MAX_BACKLOG_BYTES) page.destroy();
      else page.write(event);
    }
    this.timer = undefined;
    this.unsent = new Transcript();
    this.changed = false;
  }

  private flushSoon(): void {
    this.timer ??= setTimeout(() => this.flush(), BATCH_MILLISECONDS);
  }
}

function eventOf(news: News): string {
  return `data: ${JSON.stringify(news)}\n\n`;
}
