// The real compilers. What they build is kept in build/cache, under a hash of the command and the sources.
import { execFile } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { promisify } from 'node:util';
import { BUILD, fromRoot, ROOT } from './paths.ts';

const run = promisify(execFile);

/** HIP 6.3.3 and its device libraries, from conda-forge. */
export const NEWER_ROCM = join(BUILD, 'rocm');
const DEBIAN_BITCODE = '/usr/lib/x86_64-linux-gnu/amdgcn/bitcode';
const NEWER_BITCODE = join(NEWER_ROCM, 'lib/amdgcn/bitcode');

/** The targets that each toolchain compiles for. */
export const TOOLCHAIN_TARGETS = {
  debian: ['gfx906', 'gfx90a', 'gfx1030'],
  newer: ['gfx906', 'gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201'],
  latest: ['gfx906', 'gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201'],
};

/** One chip of each instruction set that only adds to one of those. Only a few tests run on them. */
export const FURTHER_TARGETS = ['gfx908', 'gfx950', 'gfx1150'];

/** The release of clang in each toolchain. */
export const CLANG_RELEASE = { debian: 15, newer: 19, latest: 22 };

export function toolchainFor(targets) {
  if (targets.some((target) => ['gfx950', 'gfx1153'].includes(target))) return 'latest';
  return targets.every((target) => TOOLCHAIN_TARGETS.debian.includes(target)) ? 'debian' : 'newer';
}

function shortHash(parts) {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part);
  return hash.digest('hex').slice(0, 16);
}

function filesIn(folder, pattern) {
  return readdirSync(folder)
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
}

/** Puts generated text into a file whose path depends on nothing else, and returns that path. */
export function generatedSource(name, text) {
  const path = join(BUILD, 'cache', shortHash([name, text]), name);
  const partial = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(partial, text);
  renameSync(partial, path);
  return path;
}

/** Under a lock, so that test files which want the same build at the same time make it once. */
const BUILD_ONCE = '[ -e "$0" ] || { "$@" -o "$0.partial" && mv "$0.partial" "$0"; }';

/** Huge pages save a compiler a tenth of its time. */
const COMPILER_ENVIRONMENT = { HIP_PLATFORM: 'amd', GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' };

/**
 * clang puts <complex> and the special functions of <cmath> into every HIP source, and they take a third of the time
 * of a small one. These are their include guards. A program that wants them has to undo that with -U.
 */
export const UNUSED_HEADERS = ['__CLANG_CUDA_WRAPPERS_COMPLEX', '_GLIBCXX_BITS_SPECFUN_H'];

/** For a program whose host code does little work and is not debugged. Optimising that would double the build. */
export const PLAIN_HOST = ['-Xarch_host', '-O0', '-Xarch_host', '-g0'];

/** Runs `compiler ARGS SOURCE -o OUTPUT` unless the output is there already, and returns its path. */
export async function compile(compiler, args, source, extension = '') {
  const path = resolve(ROOT, source);
  const included = args.filter((arg) => /^-I./.test(arg)).map((arg) => resolve(ROOT, arg.slice(2)));
  const ours = included.filter((folder) => folder.startsWith(ROOT));
  const inputs = [path, ...filesIn(dirname(path), /\.h$/), ...ours.flatMap((folder) => filesIn(folder, /\.(h|hip)$/))];
  const hash = shortHash([JSON.stringify([compiler, args, path]), ...inputs.map((file) => readFileSync(file))]);
  const output = join(BUILD, 'cache', hash, parse(path).name + extension);
  if (existsSync(output)) return output;

  mkdirSync(dirname(output), { recursive: true });
  const libraries = args.filter((arg) => arg.startsWith('-l'));
  const options = args.filter((arg) => !arg.startsWith('-l'));
  await run('flock', [dirname(output), 'sh', '-c', BUILD_ONCE, output, compiler, ...options, path, ...libraries], {
    env: { ...process.env, ...COMPILER_ENVIRONMENT },
    maxBuffer: 1 << 26,
  });
  return output;
}

/** Builds one executable that holds code for all of `targets`. Paths are relative to the project's root. */
export function buildHip(
  source,
  { targets = ['gfx906'], level = 0, flags = [], toolchain = toolchainFor(targets) } = {},
) {
  const common = [...targets.map((target) => `--offload-arch=${target}`), '-g', `-O${level}`, '-std=c++17'];
  common.push(...UNUSED_HEADERS.map((guard) => `-D${guard}`), ...flags);
  // This tries the tests under another release of ROCm.
  if (process.env.TEST_HIPCC) return compile(process.env.TEST_HIPCC, common, source);
  if (toolchain === 'debian') return compile('hipcc', common, source);
  const library = join(NEWER_ROCM, 'lib');
  const newer = [
    ...['-x', 'hip', '--rocm-path=/usr', '--hip-version=5.2.21153', `--hip-device-lib-path=${NEWER_BITCODE}`],
    ...['-include', fromRoot('test/support/compat.h'), '-no-hip-rt', '-fuse-ld=lld'],
    ...[`-L${library}`, `-Wl,-rpath,${library}`],
  ];
  return compile(`clang++-${CLANG_RELEASE[toolchain]}`, [...newer, ...common, '-lamdhip64'], source);
}

/** Builds a code object from OpenCL C or, if the name ends in `.s`, from assembly. */
export function buildKernel(
  source,
  { target = 'gfx906', level = 0, flags = [], toolchain = toolchainFor([target]) } = {},
) {
  const compiler = `clang-${CLANG_RELEASE[toolchain]}`;
  const bitcode = toolchain === 'debian' ? DEBIAN_BITCODE : NEWER_BITCODE;
  const language = source.endsWith('.s') ? [] : ['-x', 'cl', '-cl-std=CL2.0', `--rocm-device-lib-path=${bitcode}`];
  const common = ['--target=amdgcn-amd-amdhsa', `-mcpu=${target}`, '-g', `-O${level}`];
  return compile(compiler, [...language, ...common, ...flags], source, '.hsaco');
}
