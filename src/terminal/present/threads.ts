import { laneTargetId, waveNameOf, waveTargetId } from '../../session/target-ids.js';
import type { ListedThread } from '../../session/thread-list.js';
import { lanesOf } from '../../source/lanes.js';
import type { Terminal } from '../terminal.js';

/** `1-10 13` */
export function laneRanges(lanes: readonly number[]): string {
  const starts = lanes.filter((lane, index) => lanes[index - 1] !== lane - 1);
  const ends = lanes.filter((lane, index) => lanes[index + 1] !== lane + 1);
  return starts.map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`)).join(' ');
}

/** `lane 0` or `lanes [1-10 13]`, for a mask or for lanes in order. */
export function lanesText(chosen: bigint | readonly number[]): string {
  const lanes = typeof chosen === 'bigint' ? lanesOf(chosen) : chosen;
  return lanes.length === 1 ? `lane ${lanes[0]}` : `lanes [${laneRanges(lanes)}]`;
}

export async function identify(
  { session }: Terminal,
  thread: ListedThread,
): Promise<{ targetId: string; name?: string }> {
  if (thread.kind === 'wave') return { targetId: waveTargetId(thread.wave), name: waveNameOf(session, thread) };
  return (await session.host?.describeThreads())?.get(thread.gdbId) ?? { targetId: `Thread ${thread.number}` };
}

/** `Thread 7 "scale"` */
export async function threadLabel(terminal: Terminal, thread: ListedThread | undefined): Promise<string> {
  if (!thread) return 'Program';
  const { name } = await identify(terminal, thread);
  return `Thread ${terminal.session.threads.idOf(thread)}${name ? ` "${name}"` : ''}`;
}

/** `7, lane 0 (AMDGPU Lane ...)`, or `1 (Thread ...)` */
export async function focusText(terminal: Terminal, thread: ListedThread): Promise<string> {
  const id = terminal.session.threads.idOf(thread);
  if (thread.kind === 'host' || thread.state === 'exited')
    return `${id} (${(await identify(terminal, thread)).targetId})`;
  return `${id}, lane ${thread.lane} (${laneTargetId(thread.wave, thread.lane)})`;
}
