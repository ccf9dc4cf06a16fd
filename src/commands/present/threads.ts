import type { Thread, ThreadDescription, WaveFrame } from '../../service/index.js';
import { lanesOf } from '../../service/index.js';
import type { Interpreter } from '../command.js';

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

/** Undefined unless the thread is a stopped wave of a Triton kernel. */
export function instanceOf(thread: Thread | undefined): WaveFrame['instance'] {
  return thread?.state === 'stopped' ? thread.wave?.frames()[0].instance : undefined;
}

/** `program (1, 0, 0)` */
export function programText({ id }: NonNullable<WaveFrame['instance']>): string {
  return `program (${id.join(', ')})`;
}

export async function identify({ service }: Interpreter, thread: Thread): Promise<ThreadDescription> {
  return (await service.threads.describe([thread]))[0];
}

/** `Thread 7 "scale"` */
export async function threadLabel(interpreter: Interpreter, thread: Thread | undefined): Promise<string> {
  if (!thread) return 'Program';
  const { name } = await identify(interpreter, thread);
  return `Thread ${thread.id}${name ? ` "${name}"` : ''}`;
}

/** `7, lane 0 (AMDGPU Lane ...)`, or `1 (Thread ...)` */
export async function focusText(interpreter: Interpreter, thread: Thread): Promise<string> {
  const { id, wave, lane = 0 } = thread;
  const instance = instanceOf(thread);
  if (instance) return `${id}, ${programText(instance)}`;
  if (wave && thread.state !== 'exited') return `${id}, lane ${lane} (${wave.laneTargetId(lane)})`;
  return `${id} (${(await identify(interpreter, thread)).targetId})`;
}
