import { readdirSync, readFileSync } from 'node:fs';
import { JANITOR_NAME } from '../common/temporary.js';
import { TaskName } from './protocol.js';

/** Linux allows no higher one. */
export const MAX_PID = 2 ** 22;

/** This is the index of `exit_signal` among the fields of `statusOf`. */
const EXIT_SIGNAL = 35;

/** Returns undefined if there is no such process, or it is another user's. */
function fileOf(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return undefined;
  }
}

function allPids(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

/** The state, the parent and so on. Empty if there is no such process. */
function statusOf(pid: number): string[] {
  // The command's name comes first, in parentheses, and may hold anything.
  return fileOf(pid, 'stat')?.split(') ').at(-1)?.split(' ') ?? [];
}

export function nameOf(pid: number): string {
  return fileOf(pid, 'comm')?.trim() ?? 'ended';
}

/** The proxy of native/proxy.c shares its program's memory, and so its environment. It sends no signal when it ends. */
export function isProxy(pid: number): boolean {
  return nameOf(pid) === TaskName.proxy && statusOf(pid)[EXIT_SIGNAL] === '0';
}

/** The processes that were started with `NAME=VALUE`, whoever their parent is now. */
export function processesWith(setting: string): number[] {
  const found: number[] = [];
  const seen = new Set<number>();
  // A process may fork and end while the list is read, and has no environment for a moment of its exec.
  for (let round = 0; round < 3; round++) {
    for (const pid of allPids().filter((each) => !seen.has(each))) {
      const environment = fileOf(pid, 'environ');
      if (environment?.split('\0').includes(setting)) found.push(pid);
      if (environment !== '' || !['R', 'D'].includes(statusOf(pid)[0])) seen.add(pid);
    }
  }
  return found;
}

export function parentOf(pid: number): number {
  return Number(statusOf(pid)[1]);
}

/** A process that has ended stays listed until its parent asks for it. */
export function isAlive(pid: number): boolean {
  return !['Z', 'X', undefined].includes(statusOf(pid)[0]);
}

/** A process and all that descend from it. They share wavebreak's process group, so that they keep the terminal. */
export function processTree(root: number, follows = (_children: readonly number[]): boolean => true): number[] {
  const pids = allPids();
  const parents = pids.map(parentOf);
  const tree = [root];
  for (const parent of tree) {
    const children = pids.filter((_, index) => parents[index] === parent);
    if (follows(children)) tree.push(...children);
  }
  return tree;
}

/** Leaves out what a nested wavebreak has started. That one decides what a signal means for them, as a debugger must. */
export function processesToSignal(root: number): number[] {
  const isJanitor = (pid: number): boolean => fileOf(pid, 'cmdline')?.split('\0')[3] === JANITOR_NAME;
  return processTree(root, (children) => !children.some(isJanitor));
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
