/** Resolves PROGRAM: finds it, compiles it if it is a source, and chooses its device. */
import { existsSync, realpathSync, statSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import type { CodeObject } from '../binary/code-object.js';
import { ElfFile, isElf64, Machine, SegmentType } from '../binary/elf.js';
import { errors as binaryErrors } from '../binary/errors.js';
import { Source } from '../binary/source.js';
import { lazy } from '../common/collections.js';
import type { Target } from '../isa/targets.js';
import { assemble, type Compilation, compileHip, compileOpenCl, splitFlags } from './compile.js';
import type { HostProgram, KernelProgram, Program, ProgramOptions } from './contract.js';
import { errors, OtherGpuError } from './errors.js';
import { linkedLibraries } from './libraries.js';
import { parseMemorySize } from './memory-size.js';
import { outerDevice } from './nesting.js';
import { codeObjectsFor, namedTarget, targetOfFile, targetOfProcess } from './target-choice.js';
import { findCommand, findPython, isExecutable } from './tools.js';

const HIP_SOURCES = ['.hip', '.cpp', '.cc', '.cxx', '.cu'];
const KERNEL_SOURCES = ['.cl', '.s'];
const CODE_OBJECTS = ['.hsaco', '.co'];
const KERNEL_OPTIONS = ['kernel', 'grid', 'block', 'arg', 'save'] as const;

const extensionOf = (path: string): string => extname(path).toLowerCase();

export function isLoneKernel(command: string): boolean {
  if ([...KERNEL_SOURCES, ...CODE_OBJECTS].includes(extensionOf(command))) return true;
  // The linker marks a code object as executable, whatever it is called.
  const file = isExecutable(command) ? Source.fromFile(command) : undefined;
  return file !== undefined && isElf64(file) && new ElfFile(file).machine === Machine.amdgpu;
}

function filesOf(executable: string): string[] {
  const source = Source.fromFile(executable);
  if (!isElf64(source)) return [];
  const isDynamic = new ElfFile(source).segments.some(({ type }) => type === SegmentType.interpreter);
  return [executable, ...(isDynamic ? linkedLibraries(executable) : [])];
}

function firstLineOf(path: string): string {
  const file = Source.fromFile(path);
  return file.read(0, Math.min(file.size, 256)).toString().split('\n')[0];
}

function interpreterOf(path: string): string | undefined {
  return /^#![ \t]*([^ \t]+)/.exec(firstLineOf(path))?.[1];
}

/** The system would only say that there is no such file. */
function checkInterpreter(executable: string): void {
  const interpreter = interpreterOf(executable);
  if (interpreter && !existsSync(interpreter)) throw errors.missingInterpreter(executable, interpreter);
}

function hostProgram(executable: string, gpu: Target | undefined): HostProgram {
  checkInterpreter(executable);
  const files = lazy(() => filesOf(executable));
  const target = targetOfProcess(files(), gpu) ?? gpu;
  let found: CodeObject[] | undefined;
  const codeObjects = (): CodeObject[] => {
    found ??= target ? files().flatMap((path) => codeObjectsFor(path, target)) : [];
    return found;
  };
  return { kind: 'host', executable, target, gpu, files, codeObjects };
}

/** This describes what a process runs already. The runtime says what is wrong with it, if it comes to use the GPU. */
export function programIfValid(path: string, gpu?: Target): HostProgram | undefined {
  try {
    return hostProgram(realpathSync(path), gpu);
  } catch {
    return undefined;
  }
}

/** Unlike a shell, this tries the current folder too, and first, as gdb does. */
function findExecutable(command: string): string {
  if (isExecutable(command)) return resolve(command);
  const found = command.includes('/') ? undefined : findCommand(command);
  if (found) return found;
  throw existsSync(command) ? errors.notExecutable(command) : errors.commandNotFound(command);
}

/** One that can run by itself names its own Python. */
function isPythonScript(command: string): boolean {
  if (extensionOf(command) !== '.py' || !statSync(command, { throwIfNoEntry: false })?.isFile()) return false;
  return !isExecutable(command) || !existsSync(interpreterOf(command) ?? '') || /\r/.test(firstLineOf(command));
}

function pythonProgram(script: string, gpu: Target | undefined): HostProgram {
  const python = findPython();
  if (!python) throw errors.noPython(script);
  return { ...hostProgram(python, gpu), script: resolve(script) };
}

async function kernelProgram(job: Compilation, options: ProgramOptions): Promise<KernelProgram> {
  const { source, gpu } = job;
  const file = Source.fromFile(source);
  let path = source;
  if (extensionOf(source) === '.cl') path = await compileOpenCl(job, file.read().toString());
  if (extensionOf(source) === '.s') path = await assemble(job, file.read().toString());

  const target = targetOfFile(path, gpu, source);
  if (!target) throw binaryErrors.notCodeObject(source);
  const codeObjects = codeObjectsFor(path, target);
  const { planLaunch } = await import('./lone/plan.js');
  return {
    kind: 'kernel',
    target,
    launch: planLaunch(source, target, codeObjects, options),
    codeObjects: () => codeObjects,
  };
}

/**
 * Throws a `UserError` for all that can be known to be wrong before the program starts. Under another wavebreak, that
 * one's device is the default, if the program has code for it.
 */
export async function prepareProgram(command: string, options: ProgramOptions): Promise<Program> {
  const outer = outerDevice();
  const own = { ...options, gpus: options.gpus ?? outer.gpus, memory: options.memory ?? outer.memory };
  if (options.gpu !== undefined || outer.gpu === undefined) return resolveProgram(command, own);
  try {
    return await resolveProgram(command, { ...own, gpu: outer.gpu });
  } catch (error) {
    if (error instanceof OtherGpuError) return resolveProgram(command, own);
    throw error;
  }
}

async function resolveProgram(command: string, options: ProgramOptions): Promise<Program> {
  const gpu = options.gpu === undefined ? undefined : namedTarget(options.gpu);
  const job = { source: command, gpu, flags: splitFlags(options.cflags ?? '') };
  const memory = options.memory === undefined ? undefined : parseMemorySize(options.memory);
  const device = { gpus: options.gpus, memory };
  const extension = extensionOf(command);
  if (options.cflags !== undefined && ![...HIP_SOURCES, ...KERNEL_SOURCES].includes(extension)) {
    throw errors.cflagsWithoutSource(command);
  }
  if (isLoneKernel(command)) return { ...(await kernelProgram(job, options)), ...device };

  const kernelOption = KERNEL_OPTIONS.find((name) => options[name] !== undefined);
  if (kernelOption) throw errors.kernelOptionOnProgram(kernelOption, command);
  if (isPythonScript(command)) return { ...pythonProgram(command, gpu), ...device };
  // An executable may well be called app.hip.
  const isSource = HIP_SOURCES.includes(extension) && !isElf64(Source.fromFile(command));
  return { ...hostProgram(isSource ? await compileHip(job) : findExecutable(command), gpu), ...device };
}
