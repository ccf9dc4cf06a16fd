/** Which thread a resume applies to, and which one an interrupt is shown in. */

import { errors as coreErrors } from '../cores/errors.js';
import { errors } from '../errors.js';
import type { Host } from '../host/host.js';
import type { InferiorList } from '../inferior-list.js';
import type { Settings } from '../settings.js';
import type { Focus, Thread, WaveThread } from '../threads.js';
import type { Resume } from './resume.js';
import { isContinue } from './resume.js';

/** Undefined if the resume is not one thread's. */
export function threadToResume(
  { nonStop }: Settings,
  inferiors: InferiorList,
  { inferior, thread }: Focus,
  resume: Resume,
): Thread | undefined {
  const all = !resume.step && resume.all;
  if (all ? inferiors.live.length === 0 : !inferior.live) throw errors.notRunning();
  if (inferior.core) throw coreErrors.cannotRun();
  if (all && !nonStop) throw errors.allStopContinue();
  if (!nonStop && inferior.isRunning) throw errors.programRunning();
  if (all) return undefined;
  if (thread?.state === 'running') throw errors.threadRunning();
  if (thread?.state === 'stopped') return thread;
  if (isContinue(resume) && !nonStop) return undefined;
  throw errors.threadExited();
}

/** A host thread that only waits for the device is of no interest, and nor is a wave that waits for other waves. */
export async function threadToShow(
  host: Host | undefined,
  waves: readonly WaveThread[],
  thread: Thread | undefined,
): Promise<Thread | undefined> {
  const waits = thread?.kind === 'host' && waves.length > 0 && (await host?.isInRuntime(thread));
  const shown = waits ? (waves.find(({ wave }) => !wave.atBarrier) ?? waves[0]) : thread;
  if (shown?.kind === 'wave') shown.chooseLane();
  return shown;
}
