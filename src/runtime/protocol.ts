/** The messages between the HSA stand-in and the server. The stand-in gets these numbers through native-header.ts. */

import { readWord } from '../binary/source.js';
import { Status } from './hsa.js';
import type { PythonFrame } from './triton/model.js';

/** These come on a connection of their own, from a process that may have no device. */
const APART = ['stubImports', 'openClDriver', 'foundNoCode', 'refusal'] as const;

export type OperationApart = (typeof APART)[number];

export const OPERATIONS = [
  ...APART,
  'attach',
  'listen',
  'systemInfo',
  'listAgents',
  'agentInfo',
  'listIsas',
  'isaInfo',
  'listPools',
  'listRegions',
  'poolInfo',
  'poolAccessInfo',
  'allocate',
  'allocateSignals',
  'allocateImages',
  'free',
  'lock',
  'unlock',
  'pointerInfo',
  'mapManaged',
  'unmapManaged',
  'setRangeAttribute',
  'rangeAttribute',
  'prefetch',
  'allocateOnHost',
  'reserve',
  'unreserve',
  'createHandle',
  'releaseHandle',
  'retainHandle',
  'handleInfo',
  'map',
  'unmap',
  'setAccess',
  'accessInfo',
  'exportHandle',
  'importHandle',
  'exportMemory',
  'attachMemory',
  'detachMemory',
  'createIpcSignal',
  'exportSignal',
  'attachSignal',
  'destroyIpcSignal',
  'takeRemaps',
  'copy',
  'fill',
  'createQueue',
  'destroyQueue',
  'createExecutable',
  'destroyExecutable',
  'defineVariable',
  'loadCode',
  'freezeExecutable',
  'executableInfo',
  'symbolTable',
  'sawMark',
  'openLog',
  'flushLog',
  'note',
  'callResult',
  'exiting',
  'triton',
] as const;

export type Operation = (typeof OPERATIONS)[number];

/** These variables give a process the server's socket and its pid. */
export const Variable = {
  socket: 'WAVEBREAK_SOCKET',
  server: 'WAVEBREAK_PID',
  debugged: 'WAVEBREAK_DEBUGGED',
  checked: 'WAVEBREAK_CHECKED',
  exactCode: 'WAVEBREAK_EXACT_CODE',
} as const;

/** Beside the socket, this is a link to the folder that goes on Python's path. */
export const PYTHON_FOLDER = 'python';

/** In such a process, `catch hiperr` can see HIP's calls from the start. */
export const DEBUGGED = { [Variable.debugged]: '1' };

/** The stand-in gives these names to its thread for events, and to the process of native/proxy.c. */
export const TaskName = { events: 'hsa-events', proxy: 'hsa-proxy' } as const;

/** A process that cannot get its device exits with this status, as wavebreak does when it refuses to run. */
export const REFUSED_EXIT_STATUS = 125;

/** This is the CPU's handle. Those of the GPUs follow it. */
export const CPU_AGENT = 0x100;

/** A symbol's record has room for the attributes below this number. */
export const SYMBOL_ATTRIBUTES = 24;

/** The answer to `attach` is these 64-bit words. */
export const ATTACH_FIELDS = [
  'client',
  'arenaFd',
  'hasHip5',
  'gpus',
  'tracesHost',
  'mayLackCode',
  'sharesHeap',
] as const;

export const EventKind = { queueError: 0, terminate: 1, allowTracer: 2 } as const;

/** An error that only the program hears of, as the result of its call. */
export class HsaError extends Error {
  constructor(readonly status: number) {
    super(`HSA status ${status}`);
  }
}

export function refuse(status: number): never {
  throw new HsaError(status);
}

export type Answers<Attributes> = { readonly [Name in keyof Attributes]?: Uint8Array };

/** Returns the answer for an attribute's number, and refuses one that is unknown. */
export function answerFor<Attributes extends Record<string, number>>(
  attributes: Attributes,
  answers: Answers<NoInfer<Attributes>>,
  number: number,
): Uint8Array {
  const name = Object.keys(attributes).find((each) => attributes[each] === number);
  return answers[name ?? ''] ?? refuse(Status.INVALID_ARGUMENT);
}

export interface Request {
  readonly operation: Operation;
  readonly args: readonly number[];
  readonly name: string;
}

/**
 * The name of a request that is traced: a function, which may be empty, and then return addresses. A second line may
 * have Python's stack.
 */
export function parseCallers(name: string): { function: string; callers: number[]; python?: PythonFrame[] } {
  const [own, python] = name.split('\n');
  const [first, ...addresses] = own.split(' ');
  const callers = addresses.map(Number).filter(Number.isSafeInteger);
  return { function: first, callers, python: python ? JSON.parse(python) : undefined };
}

/** The bytes that the stand-in copies to its caller's result. */
export type Answer = Uint8Array | undefined;

export const ARG_COUNT = 9;
const REQUEST_BYTES = 8 + ARG_COUNT * 8;

/** The first request in `bytes`, if all of it has come. */
export function parseRequest(bytes: Buffer): { request: Request; size: number } | undefined {
  if (bytes.length < REQUEST_BYTES) return undefined;
  const size = REQUEST_BYTES + bytes.readUInt32LE(4);
  if (bytes.length < size) return undefined;
  const args = Array.from({ length: ARG_COUNT }, (_, index) => readWord(bytes, 8 + index * 8));
  const name = bytes.toString('utf8', REQUEST_BYTES, size);
  return { request: { operation: OPERATIONS[bytes.readUInt32LE(0)], args, name }, size };
}

export function encodeReply(status: number, answer: Answer = new Uint8Array()): Buffer {
  return Buffer.concat([u32(status, answer.length), answer]);
}

export const u8 = (...values: number[]): Uint8Array => Uint8Array.from(values);
export const u16 = (...values: number[]): Uint8Array => new Uint8Array(Uint16Array.from(values).buffer);
export const u32 = (...values: number[]): Uint8Array => new Uint8Array(Uint32Array.from(values).buffer);
export const u64 = (...values: (number | bigint)[]): Uint8Array => u64List(values);
export const u64List = (values: readonly (number | bigint)[]): Uint8Array =>
  new Uint8Array(new BigUint64Array(values.map(BigInt)).buffer);

/** A C array of `size` characters. */
export function chars(text: string, size: number): Uint8Array {
  const bytes = Buffer.alloc(size);
  bytes.write(text);
  return bytes;
}
