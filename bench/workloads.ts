/** The inputs of each kernel in kernels/, and the result that it must give. Sums are of small integers, so exact. */
import { seededRandom } from '../test/support/random.ts';
import type { Launch } from './launch.ts';

export interface Problem extends Launch {
  /** What the last buffer must hold afterwards. */
  readonly expected: Float32Array | Int32Array;
  readonly tolerance?: number;
}

export interface Workload {
  readonly title: string;
  /** Stands in for gfx906, which lacks the instructions. */
  readonly wave64Target?: string;
  problem(): Problem;
}

const MEGA = 1 << 20;
const f32 = Math.fround;

function integers(count: number, limit: number): Int32Array {
  const random = seededRandom(count + limit);
  return Int32Array.from({ length: count }, () => random.below(limit));
}

function floats(count: number, valueAt: (index: number) => number): Float32Array {
  return Float32Array.from({ length: count }, (_, index) => valueAt(index));
}

function sum(count: number, termAt: (index: number) => number): number {
  let total = 0;
  for (let index = 0; index < count; index++) total += termAt(index);
  return total;
}

function saxpy(): Problem {
  const count = 4 * MEGA;
  const [x, y] = [1000, 999].map((limit) => Float32Array.from(integers(count, limit)));
  const expected = floats(count, (i) => 2.5 * x[i] + y[i]);
  return { grid: [count / 256, 1], block: [256, 1], args: [{ float: 2.5 }, x, y], expected };
}

function matmul(): Problem {
  const n = 256;
  const [a, b] = [16, 15].map((limit) => Float32Array.from(integers(n * n, limit)));
  const expected = floats(n * n, (i) => sum(n, (k) => a[i - (i % n) + k] * b[k * n + (i % n)]));
  return { grid: [n / 16, n / 16], block: [16, 16], args: [{ int: n }, a, b, new Float32Array(n * n)], expected };
}

function reduction(): Problem {
  const values = Float32Array.from(integers(MEGA, 1000));
  const expected = floats(MEGA / 256, (group) => sum(256, (i) => values[group * 256 + i]));
  return { grid: [MEGA / 256, 1], block: [256, 1], args: [values, new Float32Array(MEGA / 256)], expected };
}

function escapeCount(cx: number, cy: number, limit: number): number {
  let count = 0;
  for (let x = 0, y = 0; count < limit && f32(f32(x * x) + f32(y * y)) <= 4; count++) {
    [x, y] = [f32(f32(f32(x * x) - f32(y * y)) + cx), f32(f32(2 * x * y) + cy)];
  }
  return count;
}

function mandelbrot(): Problem {
  const [n, limit] = [512, 256];
  const step = 3 / n;
  const counts = new Int32Array(n * n);
  const expected = counts.map((_, i) => escapeCount((i % n) * step - 2, Math.floor(i / n) * step - 1.5, limit));
  return { grid: [n / 16, n / 16], block: [16, 16], args: [{ float: step }, { int: limit }, counts], expected };
}

function histogram(): Problem {
  const values = integers(MEGA, 1 << 30);
  const expected = new Int32Array(256);
  for (const value of values) expected[value & 255]++;
  return { grid: [MEGA / 256, 1], block: [256, 1], args: [values, new Int32Array(256)], expected };
}

function nbody(): Problem {
  const [count, softening] = [2048, 0.25];
  const bodies = Float32Array.from(integers(4 * count, 1024), (value) => value / 256);
  const pull = (own: number, other: number, axis: number): number => {
    const offset = (k: number): number => bodies[4 * other + k] - bodies[4 * own + k];
    const squared = offset(0) ** 2 + offset(1) ** 2 + offset(2) ** 2 + softening;
    return (offset(axis) * bodies[4 * other + 3]) / (squared * Math.sqrt(squared));
  };
  const expected = floats(4 * count, (i) => (i % 4 === 3 ? 0 : sum(count, (other) => pull(i >> 2, other, i % 4))));
  const args = [{ int: count }, { float: softening }, bodies, new Float32Array(4 * count)];
  // The accelerations reach several hundred, and each is 2,048 rounded additions.
  return { grid: [count / 256, 1], block: [256, 1], args, expected, tolerance: 0.01 };
}

function stencil(): Problem {
  const n = 1024;
  const cells = Float32Array.from(integers(n * n, 1000));
  const isInner = (i: number): boolean => [i % n, Math.floor(i / n)].every((at) => at > 0 && at < n - 1);
  const around = (i: number): number => cells[i - 1] + cells[i + 1] + cells[i - n] + cells[i + n];
  const expected = floats(n * n, (i) => (isInner(i) ? cells[i] / 2 + around(i) / 8 : 0));
  return { grid: [n / 64, n / 4], block: [64, 4], args: [{ int: n }, cells, new Float32Array(n * n)], expected };
}

function sort(): Problem {
  const [count, run] = [MEGA / 4, 512];
  const keys = integers(count, 1 << 30);
  const expected = keys.slice();
  for (let start = 0; start < count; start += run) expected.subarray(start, start + run).sort();
  return { grid: [count / run, 1], block: [run / 2, 1], args: [keys], expected };
}

function gemm(): Problem {
  const n = 256;
  const halfBitsOf = [0, 0x3c00, 0x4000, 0x4200, 0x4400];
  const [a, b] = [5, 4].map((limit) => integers(n * n, limit));
  const expected = floats(n * n, (i) => sum(n, (k) => a[i - (i % n) + k] * b[(i % n) * n + k]));
  const halves = [a, b].map((matrix) => Uint16Array.from(matrix, (value) => halfBitsOf[value]));
  return { grid: [n / 32, n / 16], block: [64, 1], args: [{ int: n }, ...halves, new Float32Array(n * n)], expected };
}

export const WORKLOADS: Readonly<Record<string, Workload>> = {
  saxpy: { title: 'saxpy, 4 M floats', problem: saxpy },
  matmul: { title: 'tiled matmul, 256 x 256', problem: matmul },
  reduction: { title: 'tree reduction, 1 M', problem: reduction },
  mandelbrot: { title: 'mandelbrot, 512 x 512 x 256', problem: mandelbrot },
  histogram: { title: 'atomic histogram, 1 M', problem: histogram },
  nbody: { title: 'n-body, 2,048', problem: nbody },
  stencil: { title: 'five-point stencil, 1024 x 1024', problem: stencil },
  sort: { title: 'bitonic sort, 512 runs of 512', problem: sort },
  gemm: { title: 'matrix-core GEMM, 256 x 256', wave64Target: 'gfx90a', problem: gemm },
};
