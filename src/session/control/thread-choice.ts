/** Which thread a move applies to, and which one an interrupt is shown in. */
import { errors as coreErrors } from '../cores/errors.js';
import { errors } from '../errors.js';
import type { Session } from '../session.js';
import { chooseLane, type ListedThread } from '../thread-list.js';
import type { Move } from './moves.js';

/** Undefined if the move is not one thread's. */
export function threadToMove(session: Session, move: Move): ListedThread | undefined {
  const { inferior, inferiors } = session;
  const all = move.kind === 'continue' && move.all;
  if (all ? inferiors.live.length === 0 : !inferior.live) throw errors.notRunning();
  if (inferior.core) throw coreErrors.cannotRun();
  if (all && !session.settings.nonStop) throw errors.allStopContinue();
  if (!session.settings.nonStop && session.control.isRunning()) throw errors.programRunning();
  const thread = session.threads.focus?.thread;
  if (all) return undefined;
  if (thread?.state === 'running') throw errors.threadRunning();
  if (thread?.state === 'stopped') return thread;
  if (move.kind === 'continue' && !session.settings.nonStop) return undefined;
  throw errors.threadExited();
}

/** A host thread that only waits for the device is of no interest, and nor is a wave that waits for other waves. */
export async function threadToBlame(
  session: Session,
  thread: ListedThread | undefined,
): Promise<ListedThread | undefined> {
  const { threads, host } = session;
  const waves = threads.residentWaves();
  const waits = thread?.kind === 'host' && waves.length > 0 && (await host?.isInRuntime(thread));
  const blamed = waits ? (waves.find(({ wave }) => !wave.atBarrier) ?? waves[0]) : thread;
  if (blamed?.kind === 'wave') chooseLane(blamed);
  return blamed;
}
