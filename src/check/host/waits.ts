/** Tells whether a process only waits, so that it will never set a flag for the device. */

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isInArena } from '../../common/addresses.js';
import { readProcess } from '../../common/libc.js';
import { contains } from '../../common/ranges.js';
import { fileMappings } from '../../runtime/process-memory.js';
import { TaskName } from '../../runtime/protocol.js';
import { isCLibrary, isRuntimeFile } from '../../source/stacks/host-stacks.js';

/** The host counts as waiting once this many polls in a row have found it so. */
const POLLS = 5;
const POLL_MILLISECONDS = 50;
const FUTEX_CALL = 202;
/** This thread of the HSA stand-in only waits for messages from wavebreak. */
const EVENT_THREAD = TaskName.events;
/** The C library's frames of a wait take less stack than this. */
const STACK_BYTES = 1024;

/**
 * - `signal`: the thread waits for an HSA signal.
 * - `others`: it waits for other threads, or sleeps inside the runtime.
 * - `running`: it is on a CPU or wants one.
 * - `busy`: it sleeps on one of the program's timers, does I/O, or cannot be seen.
 */
type ThreadState = 'signal' | 'others' | 'running' | 'busy';

/** The first return address on the stack that is outside the C library tells whose wait it is. */
function isWaitInRuntime(pid: number, stackPointer: number): boolean {
  const stack = new BigUint64Array(STACK_BYTES / 8);
  if (!readProcess(pid, stackPointer, new Uint8Array(stack.buffer))) return false;
  const mappings = fileMappings(pid).filter(({ isExecutable }) => isExecutable);
  const files = Array.from(stack, (word) => mappings.find((mapping) => contains(mapping, Number(word)))?.path);
  return isRuntimeFile(files.find((path) => path && !isCLibrary(path)) ?? '');
}

function stateOf(pid: number, thread: number): ThreadState {
  const read = (name: string): string => readFileSync(`/proc/${pid}/task/${thread}/${name}`, 'latin1').trim();
  if (read('comm') === EVENT_THREAD) return 'others';
  const words = read('syscall').split(' ');
  if (words[0] === 'running') return 'running';
  const [call, address, , , timeout, , , stackPointer] = words.map(Number);
  if (call !== FUTEX_CALL) return 'busy';
  if (isInArena(address)) return 'signal';
  return timeout === 0 || isWaitInRuntime(pid, stackPointer) ? 'others' : 'busy';
}

/** Returns the states by thread id, or undefined if the threads change while they are read. */
function threadStates(pid: number): Map<number, ThreadState> | undefined {
  try {
    return new Map(readdirSync(`/proc/${pid}/task`).map((name) => [Number(name), stateOf(pid, Number(name))]));
  } catch {
    return undefined;
  }
}

/** Resolves with the threads that wait for an HSA signal, or with undefined if `isOver` comes true first. */
export async function untilHostOnlyWaits(
  pid: number | undefined,
  isOver: () => boolean,
  isRunning: () => boolean,
): Promise<number[] | undefined> {
  let waiting: number[] = [];
  for (let polls = 0; polls < (pid === undefined ? 1 : POLLS); ) {
    await sleep(POLL_MILLISECONDS, undefined, { ref: false });
    if (isOver()) return undefined;
    const states = pid === undefined ? [] : threadStates(pid);
    const isWaiting = states && [...states].every(([, state]) => state === 'signal' || state === 'others');
    polls = isWaiting && isRunning() ? polls + 1 : 0;
    waiting = [...(states ?? [])].flatMap(([thread, state]) => (state === 'signal' ? [thread] : []));
  }
  return waiting;
}
