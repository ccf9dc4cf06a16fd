/**
 * The index of a core, as docs/cores.md describes it. Every later release opens what this one writes: a field may be
 * added if it is optional, and any other change needs a new `VERSION`. So nothing here borrows a type of the device's.
 */
import * as v from 'valibot';
import { EXCEPTIONS } from '../../isa/exceptions.js';
import { Scalar } from '../../isa/registers.js';

export const VERSION = 1;

/** What has to be unpacked to read one byte. */
export const BLOCK_BYTES = 1 << 18;

const numbered = (first: number, count: number): number[] => Array.from({ length: count }, (_, index) => first + index);

/** The scalar registers, in the order in which they are stored. */
export const SAVED_SCALARS: readonly number[] = [
  ...numbered(0, 106),
  ...numbered(Scalar.ttmp0, 16),
  ...[Scalar.vccLo, Scalar.vccHi, Scalar.execLo, Scalar.execHi, Scalar.m0, Scalar.scc, Scalar.mode, Scalar.trapStatus],
  ...[Scalar.flatScratchLo, Scalar.flatScratchHi, Scalar.xnackMaskLo, Scalar.xnackMaskHi],
];

const between = (least: number, most: number): v.GenericSchema<number> =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const listOf = <T>(item: v.GenericSchema<T>): v.GenericSchema<readonly T[]> => v.array(item);
const tripleOf = (item: v.GenericSchema<number>): v.GenericSchema<readonly [number, number, number]> =>
  v.tuple([item, item, item]);

/** What a program may have set to anything, such as an address. */
const Whole = between(-(2 ** 64), 2 ** 64);
const Count = between(0, Number.MAX_SAFE_INTEGER);
const Word = between(0, 2 ** 32 - 1);
const Lane = between(0, 63);
const Hex = v.pipe(v.string(), v.regex(/^0x[\da-f]{1,17}$/));

/** A block that is as long in the file as in its blob is stored as it is. Any other is a raw deflate stream. */
export type Block = readonly [start: number, length: number, fileOffset: number, fileLength: number];

/** Bytes, which are zero wherever no block lies. Blocks are in order. */
export interface Blob {
  readonly size: number;
  readonly blocks: readonly Block[];
}

function hasOrderlyBlocks({ size, blocks }: Blob): boolean {
  return blocks.every(([start, length], index) => start + length <= (blocks[index + 1]?.[0] ?? size));
}

function blobUpTo(bytes: number): v.GenericSchema<Blob> {
  const length = between(1, BLOCK_BYTES);
  const blob: v.GenericSchema<Blob> = v.object({
    size: between(0, bytes),
    blocks: v.array(v.tuple([Count, length, Count, length])),
  });
  return v.pipe(blob, v.check(hasOrderlyBlocks));
}

const Memory = blobUpTo(Number.MAX_SAFE_INTEGER);

const Allocation = v.object({ address: Count, size: Count, kind: v.picklist(['device', 'host', 'code', 'system']) });

const Code = v.object({
  uri: v.string(),
  loadBias: Whole,
  start: Count,
  end: Count,
  isInternal: v.boolean(),
  elf: blobUpTo(2 ** 32 - 1),
});

const Queue = v.object({
  id: Whole,
  agentId: Count,
  ringAddress: Whole,
  ringBytes: Count,
  readIndex: Whole,
  writeIndex: Whole,
});

const Dispatch = v.object({
  id: Whole,
  agentId: Count,
  queueId: Whole,
  packetId: Whole,
  header: Word,
  dimensions: between(0, 3),
  gridSize: tripleOf(Word),
  groupSize: tripleOf(between(1, 0xffff)),
  localBytes: Word,
  spareBytes: v.optional(Word),
  privateBytes: Word,
  stackBytes: Word,
  descriptorAddress: Whole,
  entryAddress: Whole,
  packetAddress: Whole,
  queueAddress: Whole,
  kernargAddress: Whole,
  completionSignal: Whole,
});

const Call = v.object({
  returnAddress: Whole,
  stackPointer: Whole,
  framePointer: Whole,
  firstArgument: Hex,
  exec: Hex,
});

const Fault = v.variant('kind', [
  v.object({
    kind: v.literal('memory'),
    space: v.picklist(['global', 'generic', 'local', 'private_lane', 'private_wave']),
    address: Hex,
    bytes: Count,
    operation: v.picklist(['read', 'write', 'atomic']),
    lane: v.optional(Lane),
    cause: v.picklist(['unmapped', 'out_of_range', 'misaligned']),
  }),
  v.object({ kind: v.literal('bad_jump') }),
  v.object({ kind: v.literal('illegal_instruction') }),
  v.object({
    kind: v.literal('arithmetic'),
    pc: Whole,
    exceptions: listOf(v.picklist(EXCEPTIONS)),
    lane: v.optional(Lane),
  }),
  v.object({ kind: v.literal('unimplemented'), instruction: v.string() }),
  v.object({ kind: v.literal('trap'), number: Word }),
]);

const RegisterCount = between(0, 512);

const Wave = v.pipe(
  v.object({
    id: Whole,
    indexInGroup: Word,
    size: v.picklist([32, 64]),
    usedLanes: between(1, 64),
    registerCounts: v.object({ scalar: RegisterCount, vector: RegisterCount, accumulator: RegisterCount }),
    atBarrier: v.boolean(),
    pc: Whole,
    /** The words of `SAVED_SCALARS`, and then a word for each lane of each vector register and accumulator. */
    registers: Memory,
    /** The lanes' private memory, interleaved word by word. */
    scratch: Memory,
    /** How many calls are open. `calls` has the outermost first. */
    depth: Word,
    calls: v.array(Call),
    switchedOff: v.array(v.object({ lanes: Hex, pc: Whole, depth: Whole })),
    /** Registers whose values are not known: places in `SAVED_SCALARS`, and rows of the others. */
    stale: v.optional(v.object({ scalar: listOf(Word), vector: listOf(Word) })),
    fault: v.optional(Fault),
    /** The lane that the debugger had chosen in it. */
    lane: v.optional(Lane),
  }),
  v.check(({ size, usedLanes, lane = 0 }) => usedLanes <= size && lane < size),
  v.check(
    ({ size, registers, registerCounts: { vector, accumulator } }) =>
      registers.size === 4 * (SAVED_SCALARS.length + (vector + accumulator) * size),
  ),
);

const Group = v.object({ dispatch: Whole, id: tripleOf(Word), local: Memory, waves: v.array(Wave) });

const Device = v.object({
  /** The name is as `--gpu` takes it. */
  target: v.string(),
  computeUnits: between(1, 0xffff),
  gpus: between(1, 0xff),
  firstAgentId: Word,
  queues: v.array(Queue),
  dispatches: v.array(Dispatch),
  groups: v.array(Group),
});

/** A host file with a larger debug section than this is left out. */
export const MOST_TYPE_BYTES = 2 ** 28;

export const CoreIndex = v.object({
  /** The program, or the lone kernel's file, and its arguments. */
  command: v.string(),
  cause: v.picklist(['fault', 'timeout', 'request']),
  focus: v.optional(v.object({ wave: Whole, lane: Lane })),
  /** Absent if the program had not begun to use the GPU. */
  device: v.optional(Device),
  allocations: v.array(v.object({ ...Allocation.entries, bytes: Memory })),
  freed: v.array(Allocation),
  /** The program's own memory that the device could reach. */
  hostMemory: v.array(v.object({ address: Count, bytes: Memory })),
  code: v.array(Code),
  sources: v.array(v.object({ path: v.string(), text: blobUpTo(2 ** 28) })),
  /** For each host file that holds device code, the debug sections that describe its types. */
  hostTypes: v.optional(v.array(v.array(v.object({ name: v.string(), bytes: blobUpTo(MOST_TYPE_BYTES) })))),
});

export type CoreIndex = v.InferOutput<typeof CoreIndex>;
export type AllocationEntry = v.InferOutput<typeof Allocation>;
export type DeviceEntry = v.InferOutput<typeof Device>;
export type DispatchEntry = v.InferOutput<typeof Dispatch>;
export type GroupEntry = v.InferOutput<typeof Group>;
export type WaveEntry = v.InferOutput<typeof Wave>;
