/** The kernels of everyday.h, on wavebreak and as native code on one thread. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { buildHip } from '../test/support/toolchain.ts';
import { geometricMean } from './kernel-speed.ts';
import { WAVEBREAK } from './launch.ts';
import { figure, table } from './table.ts';

export const EVERYDAY: Readonly<Record<string, string>> = {
  lookup: 'two byte tables, 2 M',
  sobel: 'Sobel filter on bytes, 1 M',
  roots: 'f64 roots and quotients, 1 M',
  hamming: 'bit counts, 4 M pairs',
  tally: 'private histograms, 2 M counts',
  median: 'insertion sorts of nine, 64 K',
  collatz: 'Collatz steps, 32 K',
  gcd: "Euclid's algorithm, 64 K",
  search: 'binary searches, 64 K',
  options: 'Black-Scholes, 128 K',
  fourier: 'sines and cosines, 1 M',
  softplus: 'f64 exp and log, 256 K',
  splitmix: '64-bit hashes, 2 M',
  modpow: '64-bit modular powers, 16 K',
  philox: 'Philox draws, 512 K',
  halves: 'f16 activations, 1 M',
  gelu: 'GELU of bf16, 512 K',
  kmeans: 'nearest of 32 centres, 64 K',
  quantized: '4-bit dot products, 8 M weights',
  scan: 'scans by shuffles, 1 M',
};

/** x86-64-v3 is AVX2, with FMA, F16C and the bit counts. */
const FLAGS = ['-Xarch_host', '-march=x86-64-v3'];

interface Times {
  readonly device: number;
  readonly cpu: number;
}

async function timeOn(target: string, kernels: readonly string[]): Promise<Times[]> {
  console.error(`timing the everyday kernels on ${target}`);
  const options = { targets: [target], level: 3, flags: FLAGS, toolchain: 'newer' };
  const program = await buildHip('bench/everyday.hip', options);
  const [node, main] = WAVEBREAK;
  const { stdout } = await promisify(execFile)(node, [
    main,
    'run',
    '--jobs',
    '1',
    '--gpu',
    target,
    program,
    ...kernels,
  ]);
  return [...stdout.matchAll(/^\w+ (\S+) (\S+)$/gm)].map(([, device, cpu]) => ({ device: +device, cpu: +cpu }));
}

export async function everydayTable(kernels: readonly string[], targets: readonly string[]): Promise<string> {
  const columns: Times[][] = [];
  for (const target of targets) columns.push(await timeOn(target, kernels));
  const cpu = kernels.map((_, row) => Math.min(...columns.map((times) => times[row].cpu)));
  const ratios = columns.map((times) => times.map(({ device }, row) => device / cpu[row]));
  const summary = (title: string, of: (values: number[]) => number): string[] => [
    title,
    '',
    ...ratios.flatMap((values) => ['', figure(of(values))]),
  ];
  return table([
    ['HIP kernel', 'CPU, ms', ...targets.flatMap((target) => [`${target}, ms`, `${target} / CPU`])],
    ...kernels.map((kernel, row) => [
      EVERYDAY[kernel],
      ...[cpu[row], ...columns.flatMap((times, column) => [times[row].device, ratios[column][row]])].map(figure),
    ]),
    summary('Geometric mean', geometricMean),
    summary('At worst', (values) => Math.max(...values)),
  ]);
}
