/** Words a failed call of HIP's: what was refused, and why, as far as its arguments tell. */

import { demangle } from '../../binary/demangle.js';
import type { Kernel } from '../../binary/metadata.js';
import { counted } from '../../common/counted.js';
import { hex } from '../../common/hex.js';
import type { CallResult } from '../../runtime/call-results.js';
import type { Client } from '../../runtime/contract.js';
import type { HostProcess } from './host-process.js';
import { type Launch, launchFault, launchOf, sharedMemoryFault } from './launches.js';

export interface Refusal {
  readonly message: string;
  readonly isLaunch: boolean;
}

const ALLOCATES = /^hip(Malloc(Managed|Async|FromPoolAsync|Host)?|ExtMallocWithFlags|Host(Malloc|Alloc)|MemAllocHost)$/;
const COPIES = /^hipMemcpy(Async|WithStream|[HD]to[HD](Async)?)?$/;
const LACKS_CODE = /InvalidDeviceFunction|NoBinaryForGpu|InvalidKernelFile|InvalidImage|SharedObjectInitFailed/;
const NO_HANDLE = 'was destroyed or never created';

/** What these statuses mean does not depend on the call. */
const MEANINGS: Readonly<Record<string, string>> = {
  hipErrorContextIsDestroyed: `the stream ${NO_HANDLE}`,
  hipErrorNotReady: 'the work before an event has not finished',
  hipErrorInvalidSymbol: 'the symbol is not a __device__ or __constant__ variable',
  hipErrorInvalidMemcpyDirection: 'the kind of copy is not valid, or does not fit the pointers',
  hipErrorCooperativeLaunchTooLarge: 'the blocks of a cooperative launch must all fit on the device at once',
  hipErrorStreamCaptureUnsupported: 'this is not allowed while a stream is being captured',
  hipErrorStreamCaptureInvalidated: 'an earlier call has spoiled the capture',
};

/** Leaves out the mangling, and the endings of a release's variant and of a stream for each thread. */
export function functionName({ symbol }: CallResult): string {
  return demangle(symbol).replace(/(_spt|R\d{4})?(\(.*)?$/, '');
}

function kernelName(symbol: string): string {
  return demangle(symbol).replace(/^void |__device_stub__|\([^()]*\)$/g, '');
}

export class Reasons {
  /** The keys are the handles that `hipModuleGetFunction` gave. */
  private readonly moduleKernels = new Map<number, string>();

  constructor(
    private readonly client: Client,
    private readonly process: HostProcess,
  ) {}

  noteModuleKernel({ words }: CallResult): void {
    const handle = this.process.read(Number(words[0]), 8);
    if (handle.length === 8)
      this.moduleKernels.set(Number(handle.readBigUInt64LE()), this.process.textAt(Number(words[2])));
  }

  describe(result: CallResult): Refusal {
    const name = functionName(result);
    const launch = launchOf(name, result.words, this.process);
    const symbol = launch && this.symbolOf(launch);
    const reason =
      (launch ? this.whyNotLaunched(launch, symbol, result) : this.whyFailed(name, result)) ??
      MEANINGS[result.statusName] ??
      (result.statusText === result.statusName ? undefined : result.statusText);
    const kernel = symbol ? ` of ${kernelName(symbol)}` : '';
    const subject = launch && name.includes('Launch') ? `HIP refuses the launch${kernel}` : `${name} fails`;
    return {
      message: `${subject} with ${result.statusName}${reason ? `: ${reason}` : ''}`,
      isLaunch: launch !== undefined || name.includes('Launch'),
    };
  }

  /**
   * Returns a function that words a launch with too much shared memory. That returns false for one that fits, and
   * undefined until the kernel is loaded.
   */
  oversizeOf(result: CallResult): () => string | false | undefined {
    const { target } = this.client.device;
    const launch = launchOf(functionName(result), result.words, this.process);
    const symbol = launch && launch.sharedBytes <= target.localBytes ? this.symbolOf(launch) : undefined;
    return () => {
      if (!launch || !symbol) return false;
      const kernel = this.kernelNamed(symbol);
      const fault = kernel && (sharedMemoryFault(launch, kernel, target) ?? false);
      return fault && `the launch of ${kernelName(symbol)} cannot run: ${fault}`;
    };
  }

  private symbolOf({ kernel }: Launch): string | undefined {
    return this.moduleKernels.get(kernel) ?? this.process.symbolAt(kernel);
  }

  private kernelNamed(symbol: string | undefined): Kernel | undefined {
    const kernels = this.client.loadedCode.flatMap(({ codeObject }) => codeObject.kernels);
    return kernels.find(({ name }) => name === symbol);
  }

  private whyNotLaunched(launch: Launch, symbol: string | undefined, { statusName }: CallResult): string | undefined {
    const { target } = this.client.device;
    const kernel = this.kernelNamed(symbol);
    if (launch.kernel === 0) return 'the kernel is null';
    if (LACKS_CODE.test(statusName) && !kernel) return `it has no code for ${target.name}`;
    if (/Handle/.test(statusName)) return `the stream ${NO_HANDLE}, or is another device's`;
    return statusName in MEANINGS ? undefined : launchFault(launch, kernel, target);
  }

  private whyFailed(name: string, { words, statusName }: CallResult): string | undefined {
    const { memory, target, gpus } = this.client.device;
    const [first, second, third] = words;
    if (ALLOCATES.test(name) && /OutOfMemory|MemoryAllocation/.test(statusName)) {
      if (BigInt.asIntN(64, second) < 0n) return `the size is ${BigInt.asIntN(64, second)}, which has wrapped around`;
      const limit = /Host|Managed/.test(name) ? '' : `, and the device has ${memory.capacity} in all`;
      return `it asks for ${counted(Number(second), 'byte')}${limit}`;
    }
    if (COPIES.test(name) && (first === 0n || second === 0n))
      return `the ${first === 0n ? 'destination' : 'source'} is null`;
    if (name === 'hipSetDevice') return `it names device ${BigInt.asIntN(32, first)} of ${counted(gpus, 'device')}`;
    if (name === 'hipModuleLoad' && statusName === 'hipErrorFileNotFound')
      return `there is no file '${this.process.textAt(Number(second))}'`;
    if (name === 'hipModuleGetFunction' && statusName === 'hipErrorNotFound')
      return `the module has no kernel '${this.process.textAt(Number(third))}'`;
    if (name.startsWith('hipModuleLoad') && LACKS_CODE.test(statusName)) return `that is no code for ${target.name}`;
    if (/^hip((Host)?Free|Memset(Async)?$)/.test(name) && statusName === 'hipErrorInvalidValue')
      return this.pointerFault(first, name.includes('Free'));
    if (name === 'hipEventElapsedTime' && /Handle/.test(statusName))
      return `an event ${NO_HANDLE}, was never recorded, or keeps no time`;
    return /^hip(Stream|Event)/.test(name) && /Handle/.test(statusName) ? `a stream or event ${NO_HANDLE}` : undefined;
  }

  private pointerFault(pointer: bigint, needsStart: boolean): string | undefined {
    const address = Number(pointer);
    const allocation = this.client.device.memory.allocationAt(address);
    if (!allocation) return pointer === 0n ? 'the pointer is null' : `${hex(pointer)} is not memory from HIP`;
    const offset = address - allocation.address;
    return needsStart && offset > 0 ? `the pointer lies ${counted(offset, 'byte')} into its block` : undefined;
  }
}
