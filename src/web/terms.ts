/** The session's things in the protocol's terms. */
import type { Session } from '../session/session.js';
import type { ListedThread } from '../session/thread-list.js';
import type { SourcePosition } from '../source/symbols/model.js';
import type { Place } from './protocol.js';

/** In non-stop mode, threads say for themselves whether they run. */
export function isRunning({ control, settings }: Session): boolean {
  return control.running && !settings.nonStop;
}

export function threadId(session: Session, thread: ListedThread): string {
  return session.threads.idOf(thread);
}

export function placeOf(position: SourcePosition | undefined): Place | undefined {
  return position && { path: position.file.path, line: position.line };
}
