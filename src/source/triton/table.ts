/**
 * What python/wavebreak_triton embeds in a kernel that it builds for the debugger.
 *
 * Terms. A *call* is one copy of a Python function, for one place that calls it. A *marker* lies between two statements
 * of a call. At its *stop*, all waves of the program instance are between the same two barriers, and no value changes.
 * *Spare memory* follows the kernel's own LDS. It holds the number of the last marker passed, and then the values.
 */
import * as v from 'valibot';
import type { ElfFile } from '../../binary/elf.js';

export const TABLE_SECTION = '.wavebreak.triton';
const STOPS_SECTION = '.wavebreak.markers';
const STOP_BYTES = 16;

const Index = v.pipe(v.number(), v.integer(), v.minValue(0));

/** Each name leads to one of the table's values. */
const Names = v.record(v.string(), Index);

export type ValueEntry =
  /** With no offset into spare memory, it is not kept there at present. */
  | { kind: 'tensor'; dtype: string; shape: number[]; offset?: number }
  /** A plain value has Python's name for its type, and its `str`. */
  | { kind: 'constant'; text: string; type?: string; value?: string }
  | { kind: 'tuple'; items: ValueEntry[]; type?: string; fields?: string[] }
  | { kind: 'unavailable'; reason: string };

const ValueEntry: v.GenericSchema<ValueEntry> = v.variant('kind', [
  v.object({ kind: v.literal('tensor'), dtype: v.string(), shape: v.array(Index), offset: v.optional(Index) }),
  v.object({
    kind: v.literal('constant'),
    text: v.string(),
    type: v.optional(v.string()),
    value: v.optional(v.string()),
  }),
  v.object({
    kind: v.literal('tuple'),
    items: v.array(v.lazy(() => ValueEntry)),
    type: v.optional(v.string()),
    fields: v.optional(v.array(v.string())),
  }),
  v.object({ kind: v.literal('unavailable'), reason: v.string() }),
]);

const CallEntry = v.object({
  name: v.string(),
  file: v.string(),
  line: Index,
  /** The first and last line of each statement, in order. Some have no code with these constants. */
  statements: v.array(v.tuple([Index, Index])),
  parameters: v.array(v.string()),
  /** The parameters as they were passed. */
  arguments: Names,
  assigned: v.array(v.string()),
  globals: Names,
  /** The caller as it is during the call. This marker has no stop. */
  caller: v.optional(Index),
});

const MarkerEntry = v.object({
  /**
   * A call's `first` statement is a `statement` too. The kernel alone has an `entry` and an `exit`. A callee has just
   * `returned` its `result`. After `storing`, which has no stop, waves overwrite variables.
   */
  kind: v.picklist(['entry', 'first', 'statement', 'storing', 'returned', 'exit']),
  call: Index,
  line: Index,
  variables: Names,
  result: v.optional(Index),
  callee: v.optional(Index),
});

const Table = v.object({ calls: v.array(CallEntry), markers: v.array(MarkerEntry), values: v.array(ValueEntry) });

export type CallEntry = v.InferOutput<typeof CallEntry>;
export type MarkerEntry = v.InferOutput<typeof MarkerEntry>;

export interface Table extends v.InferOutput<typeof Table> {
  /** The marker at each of the file's own addresses. Exact code has none. */
  readonly stops: ReadonlyMap<number, number>;
}

/** A table that is damaged counts as absent. */
export function readTable(elf: ElfFile): Table | undefined {
  const table = v.safeParse(v.pipe(v.string(), v.parseJson(), Table), elf.sectionData(TABLE_SECTION)?.toString());
  if (!table.success) return undefined;
  const stops = new Map<number, number>();
  const bytes = elf.sectionData(STOPS_SECTION) ?? Buffer.alloc(0);
  for (let at = 0; at + STOP_BYTES <= bytes.length; at += STOP_BYTES) {
    stops.set(bytes.readUInt32LE(at), bytes.readUInt32LE(at + 8));
  }
  const { calls, markers } = table.output;
  // A call comes after its caller, so no stack is endless.
  const isWhole =
    calls.length > 0 &&
    calls.every(({ caller }, index) => caller === undefined || markers.length === 0 || markers[caller]?.call < index) &&
    markers.every(({ call }) => call < calls.length) &&
    [...stops.values()].every((marker) => marker < markers.length);
  return isWhole ? { ...table.output, stops } : undefined;
}
