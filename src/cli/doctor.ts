/** `wavebreak doctor`: tries each thing that wavebreak needs, and says what is wrong with it and how to mend it. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { UserError } from '../common/user-error.js';
import { startDevice } from '../gpu/device.js';
import { TARGETS } from '../isa/targets.js';
import { findHipcc, openClCompiler } from '../runtime/compile.js';
import { buildStandIn } from '../runtime/stand-in.js';
import { DEFAULT_TARGET } from '../runtime/target-choice.js';
import { markOfOurs, temporaryFolder } from '../runtime/temporary.js';
import { findCommand } from '../runtime/tools.js';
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

interface Check {
  readonly name: string;
  /** Finds a tool that only some uses need. Its absence is no failure. */
  readonly find?: () => string;
  /** Returns what it saw, or throws what is wrong. */
  readonly test: (tool: string) => Promise<string>;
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

function findGdb(): string {
  const gdb = findCommand('gdb');
  if (!gdb) throw errors.missingGdb();
  return gdb;
}

/** Starting a program shows that gdb may trace one, which some containers forbid. */
async function testGdb(gdb: string): Promise<string> {
  const args = ['-nx', '-batch', '-ex', 'show version', '-ex', 'run', '/bin/true'];
  return (await outputOf(gdb, args, 'starting a program under gdb')).split('\n')[0];
}

const CHECKS: readonly Check[] = [
  { name: 'temporary files', test: async () => join(temporaryFolder(), '../..') },
  { name: 'virtual GPU', test: testDevice },
  { name: 'HSA library', test: buildStandIn },
  {
    name: 'HIP',
    find: () => findHipcc('a HIP source'),
    test: async (hipcc) => `a program from ${hipcc} runs, under HIP ${await runProbe('probe.hip', HIP_PROBE)}`,
  },
  { name: 'OpenCL', find: () => openClCompiler(DEFAULT_TARGET.name, 'a kernel').clang.path, test: testOpenCl },
  { name: 'gdb', find: findGdb, test: testGdb },
];

async function verdictOf({ find, test }: Check): Promise<[verdict: 'ok' | 'missing' | 'FAILED', detail: string]> {
  let tool: string | undefined;
  try {
    tool = find?.() ?? '';
    return ['ok', await test(tool)];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [tool === undefined ? 'missing' : 'FAILED', error.message];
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
