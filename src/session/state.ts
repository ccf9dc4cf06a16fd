/** The state at the bottom of a session. It only keeps things, and each part names those of them that it uses. */

import type { BreakpointList } from './breakpoints/list.js';
import type { Recent, SessionEvents } from './events.js';
import type { InferiorList } from './inferior-list.js';
import type { Settings } from './settings.js';
import type { ThreadList } from './thread-list.js';

export interface SessionState {
  readonly settings: Settings;
  readonly events: SessionEvents;
  readonly recent: Recent;
  readonly inferiors: InferiorList;
  readonly threads: ThreadList;
  readonly list: BreakpointList;
}
