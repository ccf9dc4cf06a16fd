/**
 * What the layers above see of the runtime. `prepareProgram` (program.ts) resolves PROGRAM. A host program then needs
 * `startServer` (server.ts) and its environment; a lone kernel needs `startKernel` (lone/launch.ts).
 */
import type { CodeObject } from '../binary/code-object.js';
import type { Grain } from '../common/grain.js';
import type { AddressRange } from '../common/ranges.js';
import type { Allocation, Device, DeviceOptions, Fault, PacketRef } from '../gpu/contract.js';
import type { Target } from '../isa/targets.js';
import type { CallResult } from './call-results.js';
import type { KernelLaunch, KernelOptions } from './lone/plan.js';
import type { OrderObserver } from './order-log.js';
import type { PythonFrame, TritonLaunch } from './triton/model.js';

export interface DeviceSettings extends Omit<DeviceOptions, 'target'> {
  /** Observers get the host's `callers`, and hear of `HostCall`s. Each stream gets a queue of its own. */
  readonly tracesHost?: boolean;
}

/** The options of the command line that say what PROGRAM is, as the user typed them. */
export interface ProgramOptions extends KernelOptions {
  readonly gpu?: string;
  readonly gpus?: number;
  /** A size such as `64G`, or a count of bytes. */
  readonly memory?: string | number;
  readonly cflags?: string;
}

/** An executable, a script, or a HIP source that has been compiled. A compiled one lasts until wavebreak exits. */
export interface HostProgram {
  readonly kind: 'host';
  /** An absolute path. */
  readonly executable: string;
  /** PROGRAM is this Python script, which comes before the program's arguments. */
  readonly script?: string;
  /** Undefined if it holds no device code and there is no `--gpu`. Each process that it starts then picks its own. */
  readonly target?: Target;
  /** The `--gpu`, which binds those processes too. */
  readonly gpu?: Target;
  readonly gpus?: number;
  /** The bytes of each process's device memory, if the user has chosen. */
  readonly memory?: number;
  /** The executable and the libraries that it links. None for a script. */
  files(): readonly string[];
  /** The code for `target` in the executable and the libraries that it links. Always the same objects. */
  codeObjects(): readonly CodeObject[];
}

export interface KernelProgram {
  readonly kind: 'kernel';
  readonly target: Target;
  /** It runs on the first. */
  readonly gpus?: number;
  readonly memory?: number;
  readonly launch: KernelLaunch;
  codeObjects(): readonly CodeObject[];
}

export type Program = HostProgram | KernelProgram;

export interface LoadedCode {
  /** Its `source` stays readable, whatever the program does to its own copy. */
  readonly codeObject: CodeObject;
  /** `file://PATH#offset=N&size=N`, or `memory://PID#offset=0xN&size=N`. */
  readonly uri: string;
  /** What was added to the code object's own addresses. */
  readonly loadBias: number;
  /** All of its segments. */
  readonly range: AddressRange;
  /** The HIP runtime's own kernels for copies and fills. */
  readonly isInternal: boolean;
}

/** A copy or fill that the runtime made. Ranges are the host's addresses, never aliases. */
export interface Copy {
  /** One range for each row. */
  readonly written: readonly AddressRange[];
  readonly read: readonly AddressRange[];
}

/** The return addresses of a host thread, innermost first. Empty without `tracesHost`. */
export type Callers = readonly number[];

/** An allocation from a pool, a mapping of virtual memory, another process's memory, or a lone kernel's buffer. */
export interface PoolBlock extends Allocation {
  readonly callers: Callers;
  /** A lone kernel's buffer has a label, such as `arg 1 (out)`. */
  readonly argument?: string;
  /** A mapping shows the start of this handle's memory, as all other mappings of it do. */
  readonly handle?: { readonly id: number; readonly size: number };
  /** It holds the storage of a Triton kernel's tensors, which Python copies there and back. */
  readonly isStorage?: boolean;
  /** Other processes can reach it. */
  readonly isShared?: boolean;
}

/**
 * A call of HIP that allocates, frees or resets; `read:NAME` and `write:NAME` before one that copies or fills, and `done`
 * or `refused` after it; `wait` for a long wait on a signal; or `exit`.
 */
export interface HostCall {
  readonly function: string;
  readonly address: number;
  /** It is 0 if it is not known. */
  readonly size: number;
  readonly threadId: number;
  /** These are further numbers, whose meaning depends on the function. */
  readonly values?: readonly number[];
  readonly callers: Callers;
  /** Python has made the call through `ctypes`. */
  readonly python?: readonly PythonFrame[];
}

/** While a promise that one of these returns is open, the program's thread that asked waits. */
export interface ClientObserver {
  /** Only one observer may have this. */
  readonly order?: OrderObserver;
  /** Before any of it can run. */
  codeLoaded?(code: LoadedCode): void | Promise<void>;
  /** Before its memory goes. */
  codeUnloaded?(code: LoadedCode): void | Promise<void>;
  allocated?(block: PoolBlock): void | Promise<void>;
  willFree?(address: number, callers: Callers): void | Promise<void>;
  /** Other processes can reach this block from now on. */
  shared?(address: number): void | Promise<void>;
  /** The memory of this handle has gone, and so have all its mappings. */
  handleReleased?(id: number): void | Promise<void>;
  called?(call: HostCall): void | Promise<void>;
  returned?(result: CallResult): void | Promise<void>;
  willCopy?(copy: Copy, callers: Callers): void | Promise<void>;
  /** After the bytes have moved, and before the copy's signal completes. */
  copied?(copy: Copy): void | Promise<void>;
  /** Python has filled the blocks of a Triton kernel's storages. */
  willLaunch?(launch: TritonLaunch, blocks: readonly Allocation[]): void | Promise<void>;
  /** That kernel has completed, and Python is about to copy the blocks back. */
  launchEnded?(launch: TritonLaunch, blocks: readonly Allocation[]): void | Promise<void>;
  /** The waves of a fault that was delivered have gone, and the program goes on. */
  recovered?(): void;
  /** The process is exiting, and has long waited for its kernels. */
  exitDelayed?(message: string): void;
  /** The process has ended, or the lone kernel's run was closed. The device closes right after. */
  gone?(): void;
}

/** One process that uses the GPU, or a lone kernel. Each has a device and an arena of its own. */
export interface Client {
  /** It is undefined for a lone kernel. */
  readonly pid?: number;
  /** The caller has to listen to its `stop` and `error` events. */
  readonly device: Device;
  readonly loadedCode: readonly LoadedCode[];
  readonly closed?: boolean;
  observe(observer: ClientObserver): void;
  /** A lone kernel has only coarse-grained memory. */
  readonly grainAt?: (address: number) => Grain;
  /** Returns what Python said of a dispatch, if it launched that through our driver for Triton. */
  tritonLaunch?(packet: PacketRef): TritonLaunch | undefined;
  /**
   * Hands a fault to the queue's error callback, as hardware does; HIP then aborts. A lone kernel's run ends as
   * `aborted`, and a Triton kernel's launch raises an exception. Keep the wave held or the device paused, or it faults again.
   */
  deliverFault(queueId: number, fault: Fault | 'queue_error'): void;
  /** Ends the process once it has written out what its stdout still buffers. */
  terminate(): void;
  /** From now on, the process may exit without waiting for its kernels. */
  letExit?(): void;
}

export interface ServerHandlers {
  /** A process has called `hsa_init`, and waits until this returns. */
  connected(client: Client): void | Promise<void>;
  /** Something was refused, such as a code object for another target. The program gets an HSA error. */
  refused(message: string): void;
  /** OpenCL's loader is opening the library of a platform. */
  openClDriver?(name: string): void;
  /** A bug of ours. */
  failed(error: Error): void;
  /** With this, debuggers may attach. One has come, and `left` resolves when it has gone. */
  debuggerCame?(left: Promise<void>): void;
}

/** Its name in the private folder that holds the stand-ins' socket. */
export const DEBUGGERS_SOCKET = 'debug';

export interface Server {
  /** The variables to set for the program, on top of wavebreak's own. Do not set them for gdb itself. */
  readonly environment: Readonly<Record<string, string>>;
  /** A process had no device code when it began to use the GPU, and so got the default device. */
  readonly hasGuessedTarget: boolean;
  /** The processes that have a device. */
  pids(): number[];
  /** False, with no effect, once a process has a device. The environment stays as it is. */
  changeSettings(settings: DeviceSettings): boolean;
  /** Closes every device. A process that is still connected ends. */
  close(): Promise<void>;
}

export interface KernelResult {
  readonly end: 'completed' | 'aborted';
  /** What the kernel printed and, if it completed, its buffers. */
  readonly output: string;
}

export interface KernelRun {
  readonly client: Client;
  /** Loads the code, which observers hear of, and dispatches it. When it completes, the `--save` files are written. */
  run(): Promise<KernelResult>;
  /** Ends an open `run` as `aborted`, and closes the device. */
  close(): Promise<void>;
}
