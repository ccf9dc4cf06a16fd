/** The matrix instructions on one thread, beside the most that WebAssembly can do here. */
import { Assembler, ValueType } from '../dist/jit/assembler.js';
import { f32x4, i32, i32x4 } from '../dist/jit/opcodes.js';
import { prepareWebAssembly } from '../dist/jit/prepare.js';
import { generatedSource } from '../test/support/toolchain.ts';
import { timeChecked } from './kernel-speed.ts';
import { onWavebreak } from './launch.ts';
import { figure } from './table.ts';

interface Product {
  readonly target: string;
  readonly waveSize: number;
  readonly size: number;
  readonly depth: number;
  /** A lane's elements of A, and of B. */
  readonly factors: number;
  builtin(type: string): string;
}

const PRODUCTS: readonly Product[] = [
  ...[32, 16].map((size) => ({
    ...{ target: 'gfx942', waveSize: 64, size, depth: 256 / size, factors: 4 },
    builtin: (type: string) =>
      `mfma_f32_${size}x${size}x${256 / size}${type === 'f16' ? type : 'bf16_1k'}(a, b, sums, 0, 0, 0)`,
  })),
  ...Object.entries({ gfx1100: 16, gfx1201: 8 }).map(([target, factors]) => ({
    ...{ target, waveSize: 32, size: 16, depth: 16, factors },
    builtin: (type: string) => `wmma_f32_16x16x16_${type}_w32${target === 'gfx1201' ? '_gfx12' : ''}(a, b, sums)`,
  })),
];

/** The type of an element in OpenCL, and a 1 of that type. */
const ONES = { f16: ['half', '1'], bf16: ['short', '0x3f80'] } as const;

const OPERATIONS = 2 ** 26;

async function gigaflopsOf(product: Product, type: keyof typeof ONES): Promise<number> {
  const { target, waveSize, size, depth, factors } = product;
  const [element, one] = ONES[type];
  const results = (size * size) / waveSize;
  const text = `#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void products(int count, global float${results} *out) {
  ${element}${factors} a = (${element})${one}, b = a;
  float${results} sums = 0;
  for (int i = 0; i < count; i++) sums = __builtin_amdgcn_${product.builtin(type)};
  out[get_local_id(0)] = sums;
}
`;
  const count = OPERATIONS / (2 * size * size * depth);
  const launcher = await onWavebreak(generatedSource('products.cl', text), target, ['run', '--jobs', '1']);
  const { milliseconds } = await timeChecked({ ...launcher, repeats: 100 }, 'products', {
    grid: [1, 1],
    block: [waveSize, 1],
    args: [{ int: count }, new Float32Array(size * size)],
    expected: new Float32Array(size * size).fill(count * depth),
  });
  return OPERATIONS / Math.min(...milliseconds) / 1e6;
}

export async function productSpeeds(type: keyof typeof ONES): Promise<string> {
  const speeds = [];
  for (const product of PRODUCTS) speeds.push(figure(await gigaflopsOf(product, type)));
  return `${speeds.join(', ')} GFLOP/s`;
}

/** Twelve sums that stay in registers, and wait for nothing but themselves. */
export async function plainFmaSpeed(): Promise<string> {
  const [chains, rounds] = [12, 2 ** 20];
  prepareWebAssembly();
  const code = new Assembler({ parameters: [ValueType.i32], results: [ValueType.i32] });
  const [factor, ...sums] = Array.from({ length: chains + 1 }, () => code.local(ValueType.v128));
  for (const [index, local] of [factor, ...sums].entries())
    code.get(0).i32(index).op(i32.add).op(i32x4.splat).op(f32x4.convert_i32x4_s).set(local);
  code.loop((again) => {
    for (const sum of sums) code.get(factor).get(factor).get(sum).op(f32x4.relaxed_madd).set(sum);
    code.get(0).i32(1).op(i32.sub).tee(0).jumpIf(again);
  });
  code.get(factor);
  for (const sum of sums) code.get(sum).op(f32x4.add);
  const run = code.opWith(i32x4.extract_lane, 0).link().call as (rounds: number) => number;
  const times = Array.from({ length: 50 }, () => {
    const start = performance.now();
    run(rounds);
    return performance.now() - start;
  });
  return `${figure((8 * chains * rounds) / Math.min(...times) / 1e6)} GFLOP/s`;
}
