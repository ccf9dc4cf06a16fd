// Builds generated kernels for the CPU and for the GPU, runs both, and says which kernels differ.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { startWavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel, compile, generatedSource } from '../support/toolchain.ts';
import { sourceOf } from './kernels.ts';

const COMMON_FLAGS = [`-I${fromRoot('test/generator')}`, '-fno-strict-aliasing', '-ffp-contract=off', '-w'];

/** The CPU's build traps on undefined behaviour, which would be a fault of the generator. */
const CPU_FLAGS = ['-x', 'c', '-fexcess-precision=16', '-fsanitize=undefined', '-fsanitize-trap=undefined', '-lm'];

export interface Build {
  readonly target: string;
  readonly level: number | 's';
  readonly toolchain: 'debian' | 'newer';
  readonly wave64?: boolean;
}

export function nameOf({ target, level, toolchain, wave64 }: Build): string {
  return `${target} -O${level}${wave64 ? ' wave64' : ''}, clang ${toolchain === 'debian' ? 15 : 19}`;
}

/** The kernels as one source, with what each must put out. */
export async function batchOf(kernels) {
  const source = generatedSource('kernels.cl', sourceOf(kernels));
  const program = await compile('clang-19', [...CPU_FLAGS, ...COMMON_FLAGS], source);
  const { stdout } = await promisify(execFile)(program, { encoding: 'buffer', maxBuffer: 1 << 30 });
  const size = stdout.length / kernels.length;
  assert.ok(size > 0 && Number.isInteger(size), `the CPU's build wrote ${stdout.length} bytes`);
  return { source, program, expected: kernels.map((_, index) => stdout.subarray(index * size, (index + 1) * size)) };
}

export function buildForGpu({ source }, { target, level, toolchain, wave64 }: Build): Promise<string> {
  const flags = [
    ...COMMON_FLAGS,
    '-g0',
    '-cl-fp32-correctly-rounded-divide-sqrt',
    ...(wave64 ? ['-mwavefrontsize64'] : []),
  ];
  return buildKernel(source, { target, level, toolchain, flags });
}

/** The indexes of the kernels that differ. If the run stops early, the kernel that stopped it is the last of them. */
export async function differences({ expected }, codeObject: string, target: string, jobs = 2) {
  const flags = [`-I${fromRoot('test/programs')}`];
  const host = await buildHip('test/generator/host.hip', { toolchain: 'newer', flags });
  const child = startWavebreak([
    'run',
    '--gpu',
    target,
    '--jobs',
    `${jobs}`,
    host,
    String(expected.length),
    codeObject,
  ]);
  const [output, stderr] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')]);
  const size = expected[0].length;
  const reached = expected.slice(0, Math.floor(output.length / size) + 1);
  const wrong = [...reached.keys()].filter((i) => !expected[i].equals(output.subarray(i * size, (i + 1) * size)));
  return { wrong, ran: reached.length, stderr };
}
