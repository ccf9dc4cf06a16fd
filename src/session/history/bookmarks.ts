/** Moments of a recording that the user has marked, each with the wave and lane that had the focus. */

import type { SourcePosition } from '../../source/symbols/model.js';
import type { Thread } from '../threads.js';
import { errors } from './errors.js';

export interface Bookmark {
  readonly number: number;
  readonly name?: string;
  readonly tick: number;
  readonly waveId?: number;
  readonly lane: number;
  readonly hiddenFrames: number;
  readonly function?: string;
  readonly position?: SourcePosition;
}

export class Bookmarks {
  all: Bookmark[] = [];
  private nextNumber = 1;

  add(tick: number, focused: Thread | undefined, name?: string): Bookmark {
    if (name !== undefined && /\s|^(\d+|start|begin|end)$/.test(name)) throw errors.badBookmarkName(name);

    const thread = focused?.kind === 'wave' && focused.state === 'stopped' ? focused : undefined;
    const [frame] = thread?.frames() ?? [];
    const bookmark = {
      number: this.nextNumber++,
      name,
      tick,
      waveId: thread?.wave.id,
      lane: thread?.lane ?? 0,
      hiddenFrames: thread?.hiddenFrames ?? 0,
      function: frame?.function?.name,
      position: frame?.position,
    };
    this.all = [...this.all.filter((each) => name === undefined || each.name !== name), bookmark];
    return bookmark;
  }

  /** Finds a bookmark by its name or its number. */
  get(name: string): Bookmark {
    const bookmark = this.all.find((each) => each.name === name || String(each.number) === name);
    if (!bookmark) throw errors.noBookmark(name);
    return bookmark;
  }
}
