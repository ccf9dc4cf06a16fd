/** Compiles a source with the user's own compiler, into a temporary folder. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { temporaryFolder } from '../common/temporary.js';
import { findTarget, type Target } from '../isa/targets.js';
import { dependencyFlags } from './dependencies.js';
import { errors, warnings } from './errors.js';
import { ROCM } from './libraries.js';
import { DEFAULT_TARGET } from './target-choice.js';
import { findCommand, pathFolders, runCompiler } from './tools.js';

/** Without the last, clang describes a class only beside its constructor, which may be the host's alone. */
const DEBUG_FLAGS = ['-g', '-O0', '-fstandalone-debug'];
export const HIP_PACKAGES = 'hipcc libamdhip64-dev rocm-device-libs';
export const OPENCL_PACKAGES = 'clang-15 lld-15 rocm-device-libs';
/** Where the project's own set-up puts a newer ROCm than Debian has. */
const SET_UP_ROCM = fileURLToPath(new URL('../../build/rocm', import.meta.url));

export interface Compilation {
  readonly source: string;
  readonly gpu?: Target;
  readonly flags: readonly string[];
}

/** Splits at spaces as a shell does, with quotes and backslashes, but expands nothing. */
export function splitFlags(text: string): string[] {
  const PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^\s'"\\]+)|(\s+)|./gs;
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, plain, space] of `${text} `.matchAll(PART)) {
    const part = single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain;
    if (part === undefined && !space) throw errors.unclosedQuote();
    if (space && word !== undefined) words.push(word);
    word = space ? undefined : (word ?? '') + part;
  }
  return words;
}

/** A name that starts with a dash must not be taken for a flag. */
function asOperand(path: string): string {
  return /^[-@]/.test(path) ? `./${path}` : path;
}

export function findHipcc(source: string): string {
  const hipcc = findCommand('hipcc', [...pathFolders(), join(ROCM, 'bin')]);
  if (!hipcc) throw errors.missingCompiler('hipcc', `compiling ${source}`, HIP_PACKAGES);
  return hipcc;
}

export async function compileHip({ source, gpu, flags }: Compilation): Promise<string> {
  const hipcc = findHipcc(source);
  const namesTarget = flags.some((flag) => /^--(offload-arch|amdgpu-target)=/.test(flag));
  const target = gpu || !namesTarget ? [`--offload-arch=${(gpu ?? DEFAULT_TARGET).name}`] : [];
  // hipcc hands its arguments to a shell, so the output's name is kept plain.
  const output = join(temporaryFolder(), parse(source).name.replace(/[^\w.+-]/g, '_'));
  // hipcc knows its sources by their extensions, in lower case.
  const isKnown = extname(source) === extname(source).toLowerCase();
  const input = isKnown ? [asOperand(source)] : ['-x', 'hip', asOperand(source)];
  await runCompiler(
    hipcc,
    [...target, ...DEBUG_FLAGS, ...dependencyFlags(output), ...input, ...flags, '-o', output],
    source,
  );
  return output;
}

interface Clang {
  readonly path: string;
  /** It is undefined for one whose name does not say. */
  readonly version?: number;
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** ROCm's own first, then the numbered ones from old to new, then plain `clang`. */
function installedClangs(): Clang[] {
  const versions = pathFolders()
    .flatMap(namesIn)
    .flatMap((name) => /^clang-(\d+)$/.exec(name)?.[1] ?? [])
    .map(Number)
    .sort((a, b) => a - b);
  return [
    { path: findCommand('clang', [join(ROCM, 'llvm/bin')]) },
    ...versions.map((version) => ({ path: findCommand(`clang-${version}`), version })),
    { path: findCommand('clang') },
  ].filter((clang): clang is Clang => clang.path !== undefined);
}

function deviceLibraryFolders(flags: readonly string[]): string[] {
  const named = flags.flatMap((flag) => /^--(?:rocm|hip)-device-lib-path=(.+)/.exec(flag)?.[1] ?? []);
  if (named.length > 0) return named;
  const ubuntu = namesIn('/usr/lib')
    .flatMap((name) => /^llvm-(\d+)$/.exec(name)?.[1] ?? [])
    .map((version) => `/usr/lib/llvm-${version}/lib/clang/${version}/amdgcn/bitcode`);
  const { HIP_DEVICE_LIB_PATH, CONDA_PREFIX } = process.env;
  return [
    HIP_DEVICE_LIB_PATH,
    join(ROCM, 'amdgcn/bitcode'),
    '/usr/lib/x86_64-linux-gnu/amdgcn/bitcode',
    ...ubuntu,
    CONDA_PREFIX && join(CONDA_PREFIX, 'lib/amdgcn/bitcode'),
    join(SET_UP_ROCM, 'lib/amdgcn/bitcode'),
  ].filter((folder): folder is string => Boolean(folder));
}

function targetOfFlags(flags: readonly string[]): Target | undefined {
  return findTarget(flags.findLast((flag) => flag.startsWith('-mcpu='))?.split(/[=:]/)[1] ?? '');
}

async function compileKernel(clang: Clang, processor: string, language: string[], job: Compilation): Promise<string> {
  const output = join(temporaryFolder(), `${parse(job.source).name}.hsaco`);
  const common = ['--target=amdgcn-amd-amdhsa', `-mcpu=${processor}`, ...DEBUG_FLAGS];
  await runCompiler(
    clang.path,
    [...common, ...dependencyFlags(output), ...language, asOperand(job.source), ...job.flags, '-o', output],
    job.source,
  );
  return output;
}

interface DeviceLibraries {
  readonly folder: string;
  /** The major version of the LLVM that built them. */
  readonly madeBy: number;
}

/** Older libraries define OpenCL's printf as a function that does nothing. */
const FIRST_WITH_PRINTF = 16;

function findDeviceLibraries(gpu: string, flags: readonly string[], prints: boolean): DeviceLibraries {
  const marker = `oclc_isa_version_${gpu.slice('gfx'.length)}.bc`;
  const found = deviceLibraryFolders(flags)
    .filter((folder) => existsSync(join(folder, marker)))
    .map((folder) => {
      const producer = /ISA_version\D*(\d+)\./.exec(readFileSync(join(folder, marker), 'latin1'));
      return { folder, madeBy: Number(producer?.[1] ?? FIRST_WITH_PRINTF) };
    });
  if (found.length === 0) throw errors.missingDeviceLibraries(gpu);
  const suitable = found.find(({ madeBy }) => !prints || madeBy >= FIRST_WITH_PRINTF);
  if (!suitable) process.stderr.write(`wavebreak: ${warnings.silentPrintf(found[0].folder)}\n`);
  return suitable ?? found[0];
}

export function openClCompiler(
  gpu: string,
  source: string,
  flags: readonly string[] = [],
  prints = false,
): DeviceLibraries & { readonly clang: Clang } {
  const clangs = installedClangs();
  if (clangs.length === 0) throw errors.missingCompiler('clang', `compiling ${source}`, OPENCL_PACKAGES);
  const { folder, madeBy } = findDeviceLibraries(gpu, flags, prints);
  // A clang reads no bitcode newer than itself, and the libraries suit best the one that made them.
  const least = Math.max(madeBy, findTarget(gpu)?.firstClang ?? 0);
  const clang = clangs.find(({ version = least }) => version >= least);
  if (!clang) throw errors.missingCompiler(`clang ${least}`, `compiling for ${gpu}`, `clang-${least} lld-${least}`);
  return { clang, folder, madeBy };
}

export function compileOpenCl(job: Compilation, text: string): Promise<string> {
  const { name } = job.gpu ?? targetOfFlags(job.flags) ?? DEFAULT_TARGET;
  const { clang, folder, madeBy } = openClCompiler(name, job.source, job.flags, /\bprintf\s*\(/.test(text));
  const language = ['-x', 'cl', '-cl-std=CL2.0', '-cl-kernel-arg-info', `--rocm-device-lib-path=${folder}`];
  // From 19 on, clang drops the library's half of printf before it has lowered the calls that need it.
  const relink = (clang.version ?? madeBy) >= 19 ? ['-Xclang', '-mlink-builtin-bitcode-postopt'] : [];
  return compileKernel(clang, name, [...language, ...relink], job);
}

export function assemble(job: Compilation, text: string): Promise<string> {
  const clangs = installedClangs();
  const clang = clangs.at(0)?.version === undefined ? clangs.at(0) : clangs.findLast(({ version }) => version);
  if (!clang) throw errors.missingCompiler('clang', `assembling ${job.source}`, 'clang lld');
  const declared = /^\s*\.amdgcn_target\s+"[^"]*?(gfx[^"]+)"/m.exec(text)?.[1];
  const processor = declared ?? (job.gpu ?? targetOfFlags(job.flags) ?? DEFAULT_TARGET).name;
  const language = extname(job.source) === '.S' ? 'assembler-with-cpp' : 'assembler';
  return compileKernel(clang, processor, ['-x', language, '-nogpulib', '-Wno-unused-command-line-argument'], job);
}
