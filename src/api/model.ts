/** The library's types. They name nothing of Node's or of wavebreak's insides. */

export type NumberArray =
  | Int8Array
  | Uint8Array
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** A number, a vector, a buffer, the bytes of a struct that is passed by value, or so many bytes of local memory. */
export type KernelArgument =
  number | bigint | readonly number[] | NumberArray | { readonly struct: NumberArray } | { readonly local: number };

export type Size = number | readonly [number, number?, number?];

export interface DeviceOptions {
  /** Such as `gfx90a`. By default the first supported target in the program. */
  readonly gpu?: string;
  /** The size of device memory: a count of bytes, or a size such as `'64G'`. */
  readonly memory?: number | string;
  /** The wave schedule. Runs with one seed repeat. */
  readonly seed?: number;
  /** More flags for compiling a source, after `-g -O0`. */
  readonly cflags?: string;
  /** The limit is in seconds. */
  readonly timeout?: number;
}

export interface KernelOptions extends DeviceOptions {
  /** It may be left out if the file has only one. */
  readonly kernel?: string;
  /** The grid counts work-groups. */
  readonly grid: Size;
  readonly block: Size;
  readonly args?: readonly KernelArgument[];
}

export interface LaunchOptions extends KernelOptions {
  /** Runs it under `wavebreak check`, and fails if that finds an error. */
  readonly check?: boolean;
}

export interface Frame {
  readonly function?: string;
  /** Absolute. */
  readonly file?: string;
  readonly line?: number;
}

export interface Stop extends Frame {
  readonly reason: 'breakpoint' | 'watchpoint' | 'step' | 'signal' | 'other';
  /** Such as `SIGSEGV`, for a fault. */
  readonly signal?: string;
  /** These three are set if a wave has stopped, and not a host thread. */
  readonly lane?: number;
  readonly blockIdx?: readonly [number, number, number];
  readonly threadIdx?: readonly [number, number, number];
  /** What the terminal would have printed. */
  readonly text: string;
}

export interface Exit {
  readonly reason: 'exited';
  readonly code?: number;
  readonly signal?: string;
  readonly text: string;
}

/** Its message is what the command line would have said. */
export class WavebreakError extends Error {
  override readonly name = 'WavebreakError';
}
