// Builds generated kernels for the CPU and for the GPU, runs both, and says which kernels differ.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { temporaryFolder } from '../../dist/common/temporary.js';
import { findTarget } from '../../dist/isa/targets.js';
import { startWavebreak, wavebreak } from '../support/cli.ts';
import { fromRoot } from '../support/paths.ts';
import { buildHip, buildKernel, CLANG_RELEASE, compile, generatedSource } from '../support/toolchain.ts';
import { sourceOf } from './kernels.ts';

const COMMON_FLAGS = [`-I${fromRoot('test/generator')}`, '-fno-strict-aliasing', '-ffp-contract=off', '-w'];

/** The CPU's build traps on undefined behaviour, which would be a fault of the generator. */
const CPU_FLAGS = ['-x', 'c', '-fexcess-precision=16', '-fsanitize=undefined', '-fsanitize-trap=undefined', '-lm'];

export interface Build {
  readonly target: string;
  readonly level: number | 's';
  readonly toolchain: keyof typeof CLANG_RELEASE;
  readonly wave64?: boolean;
}

export function nameOf({ target, level, toolchain, wave64 }: Build): string {
  return `${target} -O${level}${wave64 ? ' wave64' : ''}, clang ${CLANG_RELEASE[toolchain]}`;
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

/** The launch of shape.h. */
const LONE_LAUNCH = ['--grid', '8', '--block', '70'];

/** This is for a chip that our HIP does not know. */
async function differencesAlone(expected: readonly Buffer[], codeObject: string, jobs: number) {
  const file = join(temporaryFolder(), 'out.bin');
  const wrong: number[] = [];
  for (const [index, bytes] of expected.entries()) {
    const launch = ['--kernel', `k${index}`, ...LONE_LAUNCH, '--arg', `uchar[${bytes.length}]`, '--save', `0=${file}`];
    const { status, stderr } = await wavebreak(['run', '--jobs', `${jobs}`, codeObject, ...launch]);
    if (status !== 0) return { wrong: [...wrong, index], ran: index + 1, stderr };
    if (!bytes.equals(readFileSync(file))) wrong.push(index);
  }
  return { wrong, ran: expected.length, stderr: '' };
}

/** The indexes of the kernels that differ. If the run stops early, the kernel that stopped it is the last of them. */
export async function differences({ expected }, codeObject: string, target: string, jobs = 2) {
  if (findTarget(target).unknownToHip.includes('6.3')) return differencesAlone(expected, codeObject, jobs);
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
