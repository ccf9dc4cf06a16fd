/** A thread often stands inside a header or a library, and the user wants to see the call that led there. */

import { nearnessToUser } from '../../source/stacks/symbolize.js';
import { sourceLines } from '../../source/symbols/index.js';
import type { StopReason } from '../events.js';
import type { Session } from '../session.js';
import { signalOfStop, stackOf } from './stop-summary.js';

/** The level of the innermost frame that is nearest to the user's own code, in the thread in focus. */
export async function usersFrameLevel(session: Session): Promise<number> {
  const nearness = (await stackOf(session)).map(({ path, line }) => {
    const position = path && line ? { file: { name: path, path }, line } : undefined;
    return position && sourceLines(position.file) ? nearnessToUser({ position }) : 0;
  });
  return Math.max(nearness.indexOf(Math.max(...nearness)), 0);
}

/** A breakpoint or a step ends where the user asked, whereas these stops can come at any instruction. */
export function stopsAnywhere(reason: StopReason): boolean {
  if (reason.kind === 'moment') return reason.origin?.end.kind === 'wave';
  return reason.kind === 'watch' || signalOfStop(reason) !== undefined;
}
