/**
 * The index of a core, as docs/cores.md describes it. Every later release opens what this one writes: a field may be
 * added if it is optional, and any other change needs a new `VERSION`. So nothing here borrows a type of the device's.
 */
import { Scalar } from '../../isa/registers.js';

export const VERSION = 1;

/** A block that is as long in the file as in its blob is stored as it is. Any other is a raw deflate stream. */
export type Block = readonly [start: number, length: number, fileOffset: number, fileLength: number];

/** Bytes, which are zero wherever no block lies. Blocks are in order. */
export interface Blob {
  readonly size: number;
  readonly blocks: readonly Block[];
}

type Triple = readonly [number, number, number];

/** 64 bits, as `0x...`. */
type Hex = string;

export interface CoreIndex {
  /** The program, or the lone kernel's file, and its arguments. */
  readonly command: string;
  readonly cause: 'fault' | 'timeout' | 'request';
  readonly focus?: { readonly wave: number; readonly lane: number };
  /** Absent if the program had not begun to use the GPU. */
  readonly device?: DeviceEntry;
  readonly allocations: readonly (AllocationEntry & { readonly bytes: Blob })[];
  readonly freed: readonly AllocationEntry[];
  /** The program's own memory that the device could reach. */
  readonly hostMemory: readonly { readonly address: number; readonly bytes: Blob }[];
  readonly code: readonly CodeEntry[];
  readonly sources: readonly { readonly path: string; readonly text: Blob }[];
}

export interface AllocationEntry {
  readonly address: number;
  readonly size: number;
  readonly kind: 'device' | 'host' | 'code' | 'system';
}

export interface CodeEntry {
  readonly uri: string;
  readonly loadBias: number;
  readonly start: number;
  readonly end: number;
  readonly isInternal: boolean;
  readonly elf: Blob;
}

export interface DeviceEntry {
  /** As `--gpu` takes it. */
  readonly target: string;
  readonly computeUnits: number;
  readonly gpus: number;
  readonly firstAgentId: number;
  readonly queues: readonly QueueEntry[];
  readonly dispatches: readonly DispatchEntry[];
  readonly groups: readonly GroupEntry[];
}

export interface QueueEntry {
  readonly id: number;
  readonly agentId: number;
  readonly ringAddress: number;
  readonly ringBytes: number;
  readonly readIndex: number;
  readonly writeIndex: number;
}

export interface DispatchEntry {
  readonly id: number;
  readonly agentId: number;
  readonly queueId: number;
  readonly packetId: number;
  readonly header: number;
  readonly dimensions: number;
  readonly gridSize: Triple;
  readonly groupSize: Triple;
  readonly localBytes: number;
  readonly privateBytes: number;
  readonly stackBytes: number;
  readonly descriptorAddress: number;
  readonly entryAddress: number;
  readonly packetAddress: number;
  readonly queueAddress: number;
  readonly kernargAddress: number;
  readonly completionSignal: number;
}

export interface GroupEntry {
  readonly dispatch: number;
  readonly id: Triple;
  readonly local: Blob;
  readonly waves: readonly WaveEntry[];
}

export interface WaveEntry {
  readonly id: number;
  readonly indexInGroup: number;
  readonly size: 32 | 64;
  readonly usedLanes: number;
  readonly registerCounts: { readonly scalar: number; readonly vector: number; readonly accumulator: number };
  readonly atBarrier: boolean;
  readonly pc: number;
  /** The words of `SAVED_SCALARS`, and then a word for each lane of each vector register and accumulator. */
  readonly registers: Blob;
  /** The lanes' private memory, interleaved word by word. */
  readonly scratch: Blob;
  /** How many calls are open. `calls` has the outermost first. */
  readonly depth: number;
  readonly calls: readonly CallEntry[];
  readonly switchedOff: readonly { readonly lanes: Hex; readonly pc: number; readonly depth: number }[];
  /** Registers whose values are not known: places in `SAVED_SCALARS`, and rows of the others. */
  readonly stale?: { readonly scalar: readonly number[]; readonly vector: readonly number[] };
  readonly fault?: FaultEntry;
  /** The lane that the debugger had chosen in it. */
  readonly lane?: number;
}

export interface CallEntry {
  readonly returnAddress: number;
  readonly stackPointer: number;
  readonly framePointer: number;
  readonly firstArgument: Hex;
  readonly exec: Hex;
}

export type FaultEntry =
  | {
      readonly kind: 'memory';
      readonly space: 'global' | 'generic' | 'local' | 'private_lane' | 'private_wave';
      readonly address: Hex;
      readonly bytes: number;
      readonly operation: 'read' | 'write' | 'atomic';
      readonly lane?: number;
      readonly cause: 'unmapped' | 'out_of_range' | 'misaligned';
    }
  | { readonly kind: 'bad_jump' }
  | { readonly kind: 'illegal_instruction' }
  | { readonly kind: 'unimplemented'; readonly instruction: string }
  | { readonly kind: 'trap'; readonly number: number };

const numbered = (first: number, count: number): number[] => Array.from({ length: count }, (_, index) => first + index);

/** The scalar registers, in the order in which they are stored. */
export const SAVED_SCALARS: readonly number[] = [
  ...numbered(0, 106),
  ...numbered(Scalar.ttmp0, 16),
  ...[Scalar.vccLo, Scalar.vccHi, Scalar.execLo, Scalar.execHi, Scalar.m0, Scalar.scc, Scalar.mode, Scalar.trapStatus],
  ...[Scalar.flatScratchLo, Scalar.flatScratchHi, Scalar.xnackMaskLo, Scalar.xnackMaskHi],
];
