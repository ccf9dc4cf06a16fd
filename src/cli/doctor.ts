/** `wavebreak doctor`: tries each thing that wavebreak needs, and says what is wrong with it and how to mend it. */

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { realPath } from '../common/real-path.js';
import { markOfOurs, temporaryFolder } from '../common/temporary.js';
import { UserError } from '../common/user-error.js';
import { startDevice } from '../gpu/contract.js';
import { TARGETS } from '../isa/targets.js';
import { findHipcc, HIP_PACKAGES, OPENCL_PACKAGES, openClCompiler } from '../runtime/compile.js';
import { installAdvice } from '../runtime/errors.js';
import { hipInWheels, installedLibraries, isHipLibrary } from '../runtime/libraries.js';
import { buildStandIn } from '../runtime/stand-in.js';
import { DEFAULT_TARGET } from '../runtime/target-choice.js';
import { findCommand, findPython } from '../runtime/tools.js';
import { errors } from './errors.js';
import { ExitStatus, exitOnEndingSignal } from './exit.js';

const MAIN = fileURLToPath(new URL('./main.js', import.meta.url));
const PROBE_SECONDS = '60';
const LINES_OF_FAILURE = 8;

const HIP_PROBE = `#include <hip/hip_runtime.h>
__global__ void square(int *value) { *value *= *value; }
int main() {
  int *device, value = 12, version;
  if (hipRuntimeGetVersion(&version) || hipMalloc(&device, 4) || hipMemcpy(device, &value, 4, hipMemcpyDefault)) return 1;
  square<<<1, 1>>>(device);
  if (hipMemcpy(&value, device, 4, hipMemcpyDefault) || value != 144) return 1;
  printf("%d.%d", version / 10000000, version / 100000 % 100);
}
`;
const OPENCL_PROBE = 'kernel void square(global int *value) { *value *= *value; }\n';
const TRITON_PROBE = `import torch, triton, triton.language as tl
@triton.jit
def square(value):
    tl.store(value, tl.load(value) * tl.load(value))
value = torch.tensor([12], device=triton.runtime.driver.active.get_active_torch_device())
square[(1,)](value)
assert value.item() == 144
print(f"Triton {triton.__version__} runs, with PyTorch {torch.__version__}", end="")
`;
const HAS_TRITON = 'import importlib.util, sys; sys.exit(importlib.util.find_spec("triton") is None)';

interface Check {
  readonly name: string;
  /** Finds a tool that only some uses need. Its absence is no failure. */
  readonly find?: () => string;
  /** Returns what it saw, or throws what is wrong. */
  readonly test: (tool: string) => Promise<string>;
  /** This is said when the test fails in another tool's words. */
  readonly mend?: string;
}

async function outputOf(command: string, args: readonly string[], what: string): Promise<string> {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe'], env: { ...process.env, ...markOfOurs() } });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (status !== 0) throw errors.probeFailed(what, stderr.trimEnd().split('\n').slice(-LINES_OF_FAILURE));
  return stdout;
}

function runProbe(name: string, source: string, options: readonly string[] = []): Promise<string> {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, source);
  return outputOf(process.execPath, [MAIN, 'run', '--timeout', PROBE_SECONDS, ...options, path], 'a small test');
}

async function testDevice(): Promise<string> {
  const device = await startDevice({ target: DEFAULT_TARGET, jobs: 1, tracksLanes: false });
  await device.close();
  return `${(device.memory.capacity / 2 ** 30).toFixed(2)} GiB of memory, on Node ${process.versions.node}`;
}

function compilesOpenClFor(gpu: string): boolean {
  try {
    return Boolean(openClCompiler(gpu, 'a kernel'));
  } catch {
    return false;
  }
}

async function testOpenCl(clang: string): Promise<string> {
  const launch = ['--grid', '1', '--block', '1', '--arg', 'int[1]=12'];
  const output = await runProbe('probe.cl', OPENCL_PROBE, launch);
  if (!output.includes('{144}')) throw errors.probeFailed('a small test', [output.trimEnd()]);
  const targets = [...new Set(TARGETS.map((target) => target.instructionSet))].filter(compilesOpenClFor);
  return `a kernel from ${clang} runs. There are device libraries for ${targets.join(', ')}`;
}

function describeRuntime(path: string): string {
  const version = /\.so\.(\d+(\.\d+)?)/.exec(realPath(path))?.[1];
  return version ? `HIP ${version} in ${path}` : path;
}

function findRuntimes(): string {
  const found = [
    ...installedLibraries().filter(isHipLibrary).map(describeRuntime),
    ...hipInWheels().map((path) => `${describeRuntime(path)}, from pip`),
  ];
  if (found.length === 0) throw errors.missingRuntime();
  return found.join('\n    ');
}

function findTriton(): string {
  const python = findPython();
  if (!python || spawnSync(python, ['-c', HAS_TRITON]).status !== 0) throw errors.missingTriton();
  return python;
}

function findGdb(whyNeeded = errors.missingGdb): string {
  const gdb = findCommand('gdb');
  if (!gdb) throw whyNeeded();
  return gdb;
}

async function testGdb(gdb: string): Promise<string> {
  return (await outputOf(gdb, ['--version'], 'starting gdb')).split('\n')[0];
}

async function testTracing(gdb: string): Promise<string> {
  await outputOf(gdb, ['-nx', '-batch', '-ex', 'run', '/bin/true'], 'starting a program under gdb');
  return 'gdb may trace a program';
}

const TRACING_ADVICE =
  'In a container, start it with: docker run --cap-add=SYS_PTRACE --security-opt seccomp=unconfined\n' +
  '    Elsewhere, run: sudo sysctl kernel.yama.ptrace_scope=1';

const CHECKS: readonly Check[] = [
  { name: 'temporary files', test: async () => join(temporaryFolder(), '../..') },
  { name: 'virtual GPU', test: testDevice },
  { name: 'HSA library', test: buildStandIn },
  { name: 'HIP runtime', find: findRuntimes, test: async (path) => path },
  {
    name: 'HIP',
    find: () => findHipcc('a HIP source'),
    test: async (hipcc) => `a program from ${hipcc} runs, under HIP ${await runProbe('probe.hip', HIP_PROBE)}`,
    mend: installAdvice(HIP_PACKAGES),
  },
  {
    name: 'OpenCL',
    find: () => openClCompiler(DEFAULT_TARGET.name, 'a kernel').clang.path,
    test: testOpenCl,
    mend: installAdvice(OPENCL_PACKAGES),
  },
  {
    name: 'Triton',
    find: findTriton,
    test: async (python) => `in ${python}, a kernel of ${await runProbe('probe.py', TRITON_PROBE)}`,
  },
  { name: 'gdb', find: findGdb, test: testGdb, mend: installAdvice('--reinstall gdb') },
  { name: 'ptrace', find: () => findGdb(errors.nothingToTrace), test: testTracing, mend: TRACING_ADVICE },
];

async function verdictOf({ find, test, mend }: Check): Promise<[verdict: 'ok' | 'missing' | 'FAILED', detail: string]> {
  let tool: string | undefined;
  try {
    tool = find?.() ?? '';
    return ['ok', await test(tool)];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (tool === undefined) return ['missing', error.message];
    return ['FAILED', mend ? `${error.message}\n    ${mend}` : error.message];
  }
}

export async function doctor(): Promise<number> {
  exitOnEndingSignal();
  let status = 0;
  for (const check of CHECKS) {
    const [verdict, detail] = await verdictOf(check);
    process.stdout.write(`${verdict.padEnd(9)}${check.name}: ${detail}\n`);
    if (verdict === 'FAILED') status = ExitStatus.refused;
  }
  return status;
}
