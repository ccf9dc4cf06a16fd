/** Waits for the processes that a program has left running, as they lose their GPU when wavebreak ends. */

import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from './contract.js';
import { mappedFiles } from './process-memory.js';
import { isAlive, isProxy, nameOf, processesWith } from './process-tree.js';
import { Variable } from './protocol.js';

const LOOK_MILLISECONDS = 50;

/** How long a process may take to reach the GPU, as in `(sleep 1; ./app) &`. A daemon never does. */
const GRACE_SECONDS = 5;

const GPU_RUNTIME = /^lib(amdhip64|amdocl64|omptarget)\b/;

export interface BackgroundWait {
  say(message: string): void;
  isCancelled(): boolean;
}

function listOf(pids: readonly number[]): string {
  const names = pids.slice(0, 3).map((pid) => `${pid} (${nameOf(pid)})`);
  const more = pids.length > names.length ? ` and ${pids.length - names.length} more` : '';
  return `process${pids.length > 1 ? 'es' : ''} ${names.join(', ')}${more}`;
}

/** Returns the server's processes that are still alive. A process may overwrite its environment, to show a title. */
export function backgroundOf(server: Server): number[] {
  const marked = processesWith(`${Variable.socket}=${server.environment[Variable.socket]}`);
  return [...new Set([...marked.filter((pid) => !isProxy(pid)), ...server.pids().filter(isAlive)])];
}

/** Returns once none is left, or none has had to do with the GPU for a while. */
export async function awaitBackground(server: Server, { say, isCancelled }: BackgroundWait): Promise<void> {
  const usesGpu = (pid: number): boolean =>
    server.pids().includes(pid) || mappedFiles(pid).some((path) => GPU_RUNTIME.test(basename(path)));
  const announced = new Set<number>();
  let lastUse = performance.now();
  for (let left = backgroundOf(server); left.length > 0 && !isCancelled(); left = backgroundOf(server)) {
    const users = left.filter(usesGpu);
    if (users.length > 0) lastUse = performance.now();
    const idle = performance.now() - lastUse;
    if (users.length > 0 && !users.some((pid) => announced.has(pid))) {
      say(`the program has exited. Waiting for ${listOf(users)}, which it left using the GPU`);
    } else if (idle > GRACE_SECONDS * 1000) {
      return say(
        `not waiting for ${listOf(left)}, which the program left running. The GPU was unused for ${GRACE_SECONDS} s, and is gone now`,
      );
    }
    for (const pid of users) announced.add(pid);
    await sleep(LOOK_MILLISECONDS);
  }
}
