import { hex } from '../common/hex.js';
import { UserError } from '../common/user-error.js';
import { TARGETS } from '../isa/targets.js';
import { Status } from './hsa.js';

const supported = (): string => TARGETS.map((target) => target.name).join(', ');

/** The user is told, and the program's call gives this status. */
export class StatusError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function installAdvice(packages: string): string {
  return `On Debian 12, run: sudo apt-get install ${packages}`;
}

/** A program has device code, but none for the device that was asked for. */
export class OtherGpuError extends UserError {}

export const errors = {
  commandNotFound: (command: string): UserError => new UserError(`${command}: no such file or command`),

  cannotRun: (path: string, reason: string): UserError => new UserError(`cannot run ${path}: ${reason}`),
  missingInterpreter: (path: string, interpreter: string): UserError =>
    new UserError(
      interpreter.endsWith('\r')
        ? `cannot run ${path}: its #! line ends in a carriage return. Save it with Unix line ends`
        : `cannot run ${path}: its interpreter, ${interpreter}, does not exist`,
    ),
  notExecutable: (path: string): UserError =>
    new UserError(
      `${path} is not executable. Give a program, a Python script, a HIP source (.hip, .cpp, .cu) or a kernel (.cl, .s, .hsaco, .co)`,
    ),
  noPython: (script: string): UserError =>
    new UserError(`cannot run ${script}: there is no python on the PATH. Activate the environment that has Triton`),
  unknownGpu: (name: string): UserError => new UserError(`--gpu ${name} is not supported. Use one of ${supported()}`),
  unknownFeature: (gpu: string, feature: string): UserError =>
    new UserError(`${gpu} has no setting "${feature}". Use --gpu ${gpu}`),
  noSupportedCode: (path: string, found: readonly string[]): UserError =>
    new UserError(
      `${path} has code only for ${found.join(', ')}. Build it with --offload-arch for one of ${supported()}`,
    ),
  noCodeForGpu: (path: string, gpu: string, found: readonly string[]): UserError =>
    new OtherGpuError(
      `${path} has no code for ${gpu}, only for ${found.join(', ')}. Change --gpu, or build it for ${gpu}`,
    ),
  runtimeTooOld: (release: string, gpu: string): UserError =>
    new UserError(`HIP ${release} does not know ${gpu}. Link the program with a newer HIP, or choose an older --gpu`),
  wrongTarget: (name: string, built: string, gpu: string): UserError =>
    new StatusError(
      Status.INCOMPATIBLE_ARGUMENTS,
      `${name} was built for ${built}, but the device is ${gpu}. Choose the device with --gpu`,
    ),
  notLinked: (name: string): UserError =>
    new UserError(`${name} has nothing to load. If it is an object file, link it with ld.lld -shared`),
  undefinedSymbol: (name: string, symbol: string): UserError =>
    new StatusError(
      Status.VARIABLE_UNDEFINED,
      `${name} uses ${symbol}, which nothing defines. Link in the code that has it`,
    ),
  badRelocation: (name: string, type: number): UserError =>
    new UserError(`${name} has a relocation of type ${type} that cannot be applied. Build it again`),
  outOfMemory: (what: string, bytes: number): UserError =>
    new UserError(`the device has no room for ${what}, which needs ${bytes} bytes. --memory sets its size`),
  foreignIpcHandle: (): UserError =>
    new StatusError(
      Status.INVALID_ARGUMENT,
      'cannot open an IPC handle that no process of this wavebreak has made. Start both processes under one wavebreak',
    ),
  staleIpcHandle: (): UserError =>
    new StatusError(
      Status.INVALID_ARGUMENT,
      'cannot open an IPC handle, since the process that made it has freed it or ended',
    ),
  foreignDescriptor: (fd: number): UserError =>
    new StatusError(
      Status.INVALID_ARGUMENT,
      `cannot import file descriptor ${fd}, which is no memory that a process of this wavebreak has exported`,
    ),

  badCopy: (role: 'source' | 'destination', address: number, bytes: number): UserError =>
    new StatusError(
      Status.MEMORY_FAULT,
      `the ${role} of a copy, ${bytes} bytes at ${hex(address)}, is not all valid memory`,
    ),

  missingCompiler: (compiler: string, purpose: string, packages: string): UserError =>
    new UserError(`${purpose} needs ${compiler}, which was not found. ${installAdvice(packages)}`),
  missingDeviceLibraries: (gpu: string): UserError =>
    new UserError(
      `found no ROCm device libraries for ${gpu}. Name their folder in HIP_DEVICE_LIB_PATH, or install them. ${installAdvice('rocm-device-libs')}`,
    ),
  compileFailed: (source: string, compiler: string): UserError =>
    new UserError(`${compiler} could not compile ${source}`),
  unclosedQuote: (): UserError => new UserError('--cflags has a quote that is never closed'),
  cflagsWithoutSource: (path: string): UserError => new UserError(`--cflags is for sources, and ${path} is not one`),
  kernelOptionOnProgram: (option: string, path: string): UserError =>
    new UserError(`--${option} is for a kernel with no host program (.cl, .s, .hsaco, .co), and ${path} is not one`),
};

export const warnings = {
  foundNoCode: (gpu: string, files: readonly [path: string, built: readonly string[]][]): string =>
    [
      `HIP found no code for the device, which is ${gpu}. Choose another with --gpu`,
      ...files.map(([path, built]) => `    ${path} has code for ${built.join(', ')}`),
    ].join('\n'),
  otherOpenCl: (drivers: readonly string[]): string =>
    `the program's OpenCL went to another platform (${drivers.join(', ')}), and no kernel ran on the virtual GPU. ` +
    "That takes AMD's OpenCL runtime. Where it is installed, OCL_ICD_VENDORS=libamdocl64.so hides the others",
  silentPrintf: (folder: string): string =>
    `warning: printf prints nothing with the device libraries in ${folder}. Name newer ones in HIP_DEVICE_LIB_PATH`,
};
