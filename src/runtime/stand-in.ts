/** Builds the HSA stand-in of native/, and gets it into a program. */

import { createHash } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { markOfOurs } from '../common/temporary.js';
import { errors } from './errors.js';
import { nativeHeader } from './native-header.js';
import { PYTHON_FOLDER, Variable } from './protocol.js';
import { findCommand, runCompiler } from './tools.js';

const SOURCES = fileURLToPath(new URL('../../native', import.meta.url));
const PYTHON = fileURLToPath(new URL('../../python', import.meta.url));
const DIST = fileURLToPath(new URL('..', import.meta.url));

export const STAND_IN = 'libhsa-runtime64.so.1';
/** OpenMP asks `dlopen` for this name. An empty library that has it, and needs the real one, answers. */
const UNVERSIONED = 'libhsa-runtime64.so';
/** Hears of HIP's calls, for `tracesHost`. Its sources are those whose paths start so. */
const HIP_CALLS = { library: 'libwavebreak-hip-calls.so', prefix: join(SOURCES, 'hip-calls') };
/** gdb reads a failed call from its debug info. The breakpoint must land on the function's first byte. */
const HIP_ERRORS = join(SOURCES, 'hip-errors.c');
const FOR_GDB = ['-g', '-fcf-protection=none', '-fomit-frame-pointer'];
const TRACING = {
  // HIP shares its queues among streams, which would order kernels that the program has left unordered.
  GPU_MAX_HW_QUEUES: process.env.GPU_MAX_HW_QUEUES ?? '64',
  // Pools would cut their blocks from large mappings, where a block has no size of its own and no red zone.
  DEBUG_HIP_MEM_POOL_VMHEAP: process.env.DEBUG_HIP_MEM_POOL_VMHEAP ?? '0',
};
/** So would PyTorch's caching allocator. Its ROCm builds read one of these or both, depending on the release. */
const NO_TORCH_CACHE = { PYTORCH_NO_CUDA_MEMORY_CACHING: '1', PYTORCH_NO_HIP_MEMORY_CACHING: '1' };

const FLAGS = ['-std=gnu11', '-D_GNU_SOURCE', '-O2', '-Wall', '-fPIC', '-fvisibility=hidden', '-pthread', '-shared'];

function sourceFiles(): string[] {
  return readdirSync(SOURCES)
    .sort()
    .map((name) => join(SOURCES, name));
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function findCompiler(): string {
  const cc = findCommand('cc');
  if (!cc) throw errors.missingCompiler('cc', "building wavebreak's HSA library", 'gcc');
  return cc;
}

export function compileLibrary(source: string, output: string): Promise<void> {
  return runCompiler(findCompiler(), ['-fPIC', '-shared', source, '-o', output], source);
}

async function build(folder: string): Promise<void> {
  const cc = findCompiler();
  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}-`);
  try {
    writeFileSync(join(partial, 'numbers.h'), nativeHeader());
    const flags = [...FLAGS, '-I', partial];
    const library = join(partial, STAND_IN);
    const all = sourceFiles().filter((path) => path.endsWith('.c') && path !== HIP_ERRORS);
    const hipCalls = all.filter((path) => path.startsWith(HIP_CALLS.prefix));
    const sources = all.filter((path) => !hipCalls.includes(path));
    const hipErrors = join(partial, 'hip-errors.o');
    await runCompiler(cc, [...FLAGS.slice(0, -1), ...FOR_GDB, '-c', HIP_ERRORS, '-o', hipErrors], SOURCES);
    // -Bsymbolic keeps calls between our own functions from reaching any other HSA library.
    const linking = [
      `-Wl,-soname,${STAND_IN},-Bsymbolic`,
      '-Xlinker',
      `--version-script=${join(SOURCES, 'exports.map')}`,
    ];
    await runCompiler(cc, [...flags, ...sources, hipErrors, ...linking, '-ldl', '-o', library], SOURCES);
    const forwarding = ['-shared', `-Wl,-soname,${UNVERSIONED},--no-as-needed`, library];
    await runCompiler(cc, [...forwarding, '-o', join(partial, UNVERSIONED)], SOURCES);
    await runCompiler(cc, [...flags, ...hipCalls, library, '-ldl', '-o', join(partial, HIP_CALLS.library)], SOURCES);
    // It was made private, and whoever installs wavebreak may not be its only user.
    chmodSync(partial, 0o755);
    renameSync(partial, folder);
  } catch (error) {
    // Another wavebreak may have finished the same build first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** The folder of the libraries. It is named after a hash of their sources, so that a stale build is never used. */
export async function buildStandIn(): Promise<string> {
  const hash = createHash('sha256').update(nativeHeader());
  for (const path of sourceFiles()) hash.update(readFileSync(path));
  const name = join('native', hash.digest('hex').slice(0, 16));
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
  const folder = join(existsSync(join(DIST, name)) || isWritable(DIST) ? DIST : join(cache, 'wavebreak'), name);
  if (!existsSync(folder)) await build(folder);
  return folder;
}

/** Returns the PYTHONPATH that a process would have had without native/python.c. */
export function withoutOurPython(path: string): string | undefined {
  const isOurs = (folder: string): boolean =>
    existsSync(join(folder, '..', STAND_IN)) && basename(folder) === PYTHON_FOLDER;
  const others = path.split(':').filter((folder) => !isOurs(folder));
  return others.length > 0 ? others.join(':') : undefined;
}

/** LD_LIBRARY_PATH would lose to an RPATH, so the libraries are preloaded, from links in a folder with a plain path. */
export async function standInEnvironment(
  folder: string,
  socketPath: string,
  tracesHost = false,
  inherited: NodeJS.ProcessEnv = process.env,
): Promise<Record<string, string>> {
  const built = await buildStandIn();
  const names = [STAND_IN, UNVERSIONED, ...(tracesHost ? [HIP_CALLS.library] : [])];
  for (const name of names) symlinkSync(join(built, name), join(folder, name));
  symlinkSync(PYTHON, join(folder, PYTHON_FOLDER));
  const list = (...items: (string | undefined)[]): string => items.filter(Boolean).join(':');
  return {
    LD_PRELOAD: list(inherited.LD_PRELOAD, ...names.map((name) => join(folder, name))),
    // AddressSanitizer refuses to start behind a preloaded library, although ours replaces no allocator.
    ASAN_OPTIONS: list('verify_asan_link_order=0', inherited.ASAN_OPTIONS),
    ...markOfOurs(),
    ...(tracesHost ? { ...TRACING, [Variable.checked]: '1' } : {}),
    ...(tracesHost && !Object.keys(NO_TORCH_CACHE).some((name) => name in inherited) ? NO_TORCH_CACHE : {}),
    [Variable.socket]: socketPath,
    [Variable.server]: String(process.pid),
  };
}
