/** Runs probes.hip under wavebreak, and looks at the two processes from outside. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fromRoot } from '../test/support/paths.ts';
import { buildHip } from '../test/support/toolchain.ts';
import { WAVEBREAK } from './launch.ts';

const SOURCE = 'bench/probes.hip';
const TICKS_PER_SECOND = 100;

export interface ProbeOptions {
  /** What comes between `wavebreak` and the program. */
  readonly command?: readonly string[];
  readonly level?: 0 | 2;
  /** These have HIP 5 and HIP 6. */
  readonly toolchain?: 'debian' | 'newer';
  /** Given the pids of wavebreak and the program, while the program stands still. */
  readonly sample?: (pids: readonly number[]) => number | Promise<number>;
}

export interface ProbeResult {
  /** Standard output, with the milliseconds since the start at which each line came. */
  readonly lines: readonly { readonly text: string; readonly at: number }[];
  /** The milliseconds that the program printed. */
  readonly times: readonly number[];
  readonly sampled: number;
  readonly elapsed: number;
}

export async function probe(args: readonly string[], options: ProbeOptions = {}): Promise<ProbeResult> {
  const { command = ['run', '--jobs', '1'], level = 2, toolchain, sample } = options;
  const program = await buildHip(SOURCE, { level, toolchain });
  const start = performance.now();
  const [node, ...words] = [...WAVEBREAK, ...command, program, ...args];
  const child = spawn(node, words, { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  if (!sample) child.stdin.end();
  const lines = [];
  let sampled = Number.NaN;
  for await (const text of createInterface(child.stdout)) {
    lines.push({ text, at: performance.now() - start });
    if (!sample || !text.startsWith('pid ')) continue;
    sampled = await sample([Number(child.pid), Number(text.slice('pid '.length))]);
    child.stdin.end();
  }
  const [status] = await closed;
  if (status !== 0) throw new Error(`${words.join(' ')} exited with ${status}`);
  const times = lines.filter(({ text }) => /^[\d.]+$/.test(text)).map(({ text }) => Number(text));
  return { lines, times, sampled, elapsed: performance.now() - start };
}

/** `FILE:LINE` of the line of the probes that ends with this comment. */
export function markedLine(comment: string): string {
  const lines = readFileSync(fromRoot(SOURCE), 'utf8').split('\n');
  return `probes.hip:${lines.findIndex((line) => line.endsWith(`// ${comment}`)) + 1}`;
}

function total(pids: readonly number[], file: string, read: (text: string) => number): number {
  return pids.reduce((sum, pid) => sum + read(readFileSync(`/proc/${pid}/${file}`, 'utf8')), 0);
}

export function peakMegabytes(pids: readonly number[]): number {
  return total(pids, 'status', (text) => (Number(/VmHWM:\s*(\d+)/.exec(text)?.[1]) * 1024) / 1e6);
}

export async function percentOfCore(pids: readonly number[]): Promise<number> {
  const seconds = 3;
  const ticks = (): number =>
    total(pids, 'stat', (text) => {
      const [user, system] = text.slice(text.lastIndexOf(')')).split(' ').slice(12, 14);
      return Number(user) + Number(system);
    });
  // Leaves out the compilation of the kernel that has just been launched.
  await setTimeout(1000);
  const before = ticks();
  await setTimeout(seconds * 1000);
  return (100 * (ticks() - before)) / TICKS_PER_SECOND / seconds;
}
