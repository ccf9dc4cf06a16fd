import { readdirSync, readFileSync } from 'node:fs';

/** Linux allows no higher one. */
export const MAX_PID = 2 ** 22;

/** The state, the parent and so on. Empty if there is no such process. */
function statusOf(pid: number): string[] {
  try {
    // The command's name comes first, in parentheses, and may hold anything.
    return readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1)?.split(' ') ?? [];
  } catch {
    return [];
  }
}

export function parentOf(pid: number): number {
  return Number(statusOf(pid)[1]);
}

/** A process that has ended stays listed until its parent asks for it. */
export function isAlive(pid: number): boolean {
  return !['Z', 'X', undefined].includes(statusOf(pid)[0]);
}

/** A process and all that descend from it. They share wavebreak's process group, so that they keep the terminal. */
export function processTree(root: number): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const parents = pids.map(parentOf);
  const tree = [root];
  for (const parent of tree) tree.push(...pids.filter((_, index) => parents[index] === parent));
  return tree;
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended by itself.
    }
  }
}
