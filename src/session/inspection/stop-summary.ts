/** The plain facts of a stop, in one form for waves and host threads. */
import type { StopReason } from '../events.js';
import { textOf, tuplesOf } from '../host/mi.js';
import type { Session } from '../session.js';

export interface StackEntry {
  readonly name?: string;
  readonly path?: string;
  readonly line?: number;
}

const MAX_FRAMES = 1000;

/** Of the thread in focus, innermost first. Empty unless it is stopped. */
export async function stackOf(session: Session): Promise<StackEntry[]> {
  const thread = session.focus?.thread;
  if (thread?.state !== 'stopped') return [];
  if (thread.kind === 'wave') {
    const frames = session.framesOf(thread).slice(0, MAX_FRAMES);
    return frames.map((frame) => ({
      name: frame.function?.name,
      path: frame.position?.file.path,
      line: frame.position?.line,
    }));
  }
  // gdb refuses if the stack is corrupt.
  const answer = await session.host?.mi('-stack-list-frames', '0', `${MAX_FRAMES - 1}`).catch(() => undefined);
  return tuplesOf(answer?.stack).map(({ func, fullname, line }) => ({
    name: textOf(func),
    ...(textOf(fullname)?.startsWith('/') && { path: String(fullname), line: Number(line) }),
  }));
}

export function signalOfStop(reason: StopReason): string | undefined {
  if (reason.kind === 'host') return /received signal (\w+)/.exec(reason.report)?.[1];
  return reason.kind === 'signal' ? reason.signal : undefined;
}
