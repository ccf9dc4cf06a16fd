/** Triton's kernels on one thread, copies included, beside PyTorch's own code for the CPU. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { fromRoot } from '../test/support/paths.ts';
import { PYTHON, TRITON_ENVIRONMENT } from '../test/support/triton.ts';
import { geometricMean } from './kernel-speed.ts';
import { WAVEBREAK } from './launch.ts';
import { figure, table } from './table.ts';

export const TRITON: Readonly<Record<string, string>> = {
  'triton-add': 'add, 1 M',
  'triton-softmax': 'softmax, 512 x 781',
  'triton-matmul': 'f16 matmul, 512',
  'triton-attention': 'f16 attention, 1024 x 64',
};

/** The milliseconds of each launch. */
interface Times {
  readonly device: readonly number[];
  readonly cpu: readonly number[];
}

/** Each kernel has a process of its own, so that its first launch finds no code that another has left. */
async function timeOn(target: string, kernel: string): Promise<Times> {
  console.error(`timing ${kernel} on ${target}`);
  const [node, main] = WAVEBREAK;
  const script = [PYTHON, fromRoot('bench/triton_kernels.py'), kernel.replace('triton-', '')];
  const { stdout } = await promisify(execFile)(node, [main, 'run', '--jobs', '1', '--gpu', target, ...script], {
    env: { ...process.env, ...TRITON_ENVIRONMENT },
  });
  return JSON.parse(stdout);
}

export async function tritonTable(kernels: readonly string[], targets: readonly string[]): Promise<string> {
  const rows: string[][] = [];
  const ratios: number[][] = targets.map(() => []);
  for (const kernel of kernels) {
    const times: Times[] = [];
    for (const target of targets) times.push(await timeOn(target, kernel));
    const cpu = Math.min(...times.flatMap((each) => each.cpu));
    const cells = times.flatMap(({ device }, column) => {
      const best = Math.min(...device);
      ratios[column].push(best / cpu);
      return [best, best / cpu, device[0] - best];
    });
    rows.push([TRITON[kernel], ...[cpu, ...cells].map(figure)]);
  }
  const heading = targets.flatMap((target) => [`${target}, ms`, `${target} / PyTorch`, 'first launch, ms more']);
  return table([
    ['Triton kernel', 'PyTorch, ms', ...heading],
    ...rows,
    ['Geometric mean', '', ...ratios.flatMap((values) => ['', figure(geometricMean(values)), ''])],
  ]);
}
