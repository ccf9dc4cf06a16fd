/** The recording, and its bookmarks. `Service.resume` and `Service.goTo` move through it. */

import type { Bookmark } from '../session/history/bookmarks.js';
import type { RecordingStatus, TimeTravel } from '../session/history/time-travel.js';
import type { Handles } from './handles.js';
import type { Inferior } from './inferior.js';
import type { Focus } from './model.js';

export class History {
  private readonly timeTravel: TimeTravel;

  constructor(private readonly handles: Handles) {
    this.timeTravel = handles.session.timeTravel;
  }

  /** Records the inferior's device from now on, and each later one. */
  start(inferior: Inferior): void {
    this.timeTravel.start(this.handles.ownInferior(inferior));
  }

  /** This deletes the recording and its bookmarks. */
  stop(): void {
    this.timeTravel.stop();
  }

  /** Undefined while nothing has been recorded. */
  status(): RecordingStatus | undefined {
    return this.timeTravel.status();
  }

  /** Whether the recording begins where it does because of a store of the host's, and not because of the budget. */
  get beginsAtHostStore(): boolean {
    return this.timeTravel.beginsAtHostStore;
  }

  /** Why nothing can be recorded. */
  get obstacle(): string | undefined {
    return this.timeTravel.obstacle?.message;
  }

  get bookmarks(): readonly Bookmark[] {
    return this.timeTravel.bookmarks.all;
  }

  addBookmark(focus: Focus, name?: string): Bookmark {
    return this.timeTravel.addBookmark(this.handles.ownFocus(focus), name);
  }

  /** Each is named by its name or its number. With no list, all are removed. */
  removeBookmarks(names?: readonly string[]): void {
    const { bookmarks } = this.timeTravel;
    const chosen = names?.map((name) => bookmarks.get(name)) ?? bookmarks.all;
    bookmarks.all = bookmarks.all.filter((bookmark) => !chosen.includes(bookmark));
  }
}
