/** The msgpack note in which the compiler describes each kernel. */
import { decode } from '@msgpack/msgpack';
import type { ElfFile } from './elf.js';
import { errors } from './errors.js';

const METADATA_NOTE = 32;

export interface KernelArgument {
  /** Compilers give names and type names for OpenCL only, and not always. */
  readonly name?: string;
  readonly typeName?: string;
  /** It counts from the start of the kernarg segment. */
  readonly offset: number;
  readonly size: number;
  /** Such as `by_value`, `global_buffer`, `dynamic_shared_pointer` or `hidden_block_count_x`. */
  readonly valueKind: string;
  readonly addressSpace?: string;
  readonly pointeeAlignment?: number;
  readonly hidden: boolean;
}

export interface Kernel {
  /** The function's symbol, mangled for HIP. */
  readonly name: string;
  /** The descriptor's symbol: the name and `.kd`. */
  readonly symbol: string;
  readonly language?: string;
  readonly args: readonly KernelArgument[];
  readonly kernargBytes: number;
  readonly kernargAlignment: number;
  /** Static LDS. */
  readonly localBytes: number;
  /** Each work-item needs this much. */
  readonly privateBytes: number;
  readonly usesDynamicStack: boolean;
  readonly vectorRegisters?: number;
  readonly waveSize?: 32 | 64;
  readonly maxGroupSize?: number;
  readonly requiredGroupSize?: readonly number[];
}

export interface Metadata {
  readonly kernels: readonly Kernel[];
  /** OpenCL's format strings, each as `ID:COUNT:SIZE:...:FORMAT`. */
  readonly printfFormats: readonly string[];
}

/** A msgpack map whose fields are checked as they are taken. */
class Fields {
  private readonly map: Record<string, unknown>;

  constructor(value: unknown) {
    if (typeof value !== 'object' || value === null) throw new TypeError('a map is missing');
    this.map = value as Record<string, unknown>;
  }

  number(key: string): number | undefined {
    return this.map[key] === undefined ? undefined : count(this.map[key]);
  }

  text(key: string): string | undefined {
    return this.map[key] === undefined ? undefined : text(this.map[key]);
  }

  flag(key: string): boolean {
    return this.map[key] === true;
  }

  list<T>(key: string, parse: (item: unknown) => T): T[] | undefined {
    return (this.map[key] as unknown[] | undefined)?.map(parse);
  }
}

function count(value: unknown): number {
  if (!Number.isSafeInteger(value) || (value as number) < 0) throw new TypeError('a number is missing');
  return value as number;
}

function text(value: unknown): string {
  if (typeof value !== 'string') throw new TypeError('a string is missing');
  return value;
}

function parseArgument(value: unknown): KernelArgument {
  const fields = new Fields(value);
  const valueKind = text(fields.text('.value_kind'));
  return {
    name: fields.text('.name'),
    typeName: fields.text('.type_name'),
    offset: count(fields.number('.offset')),
    size: count(fields.number('.size')),
    valueKind,
    addressSpace: fields.text('.address_space'),
    pointeeAlignment: fields.number('.pointee_align'),
    hidden: valueKind.startsWith('hidden_'),
  };
}

function parseKernel(value: unknown): Kernel {
  const fields = new Fields(value);
  return {
    name: text(fields.text('.name')),
    symbol: text(fields.text('.symbol')),
    language: fields.text('.language'),
    args: fields.list('.args', parseArgument) ?? [],
    kernargBytes: fields.number('.kernarg_segment_size') ?? 0,
    kernargAlignment: fields.number('.kernarg_segment_align') ?? 16,
    localBytes: fields.number('.group_segment_fixed_size') ?? 0,
    privateBytes: fields.number('.private_segment_fixed_size') ?? 0,
    usesDynamicStack: fields.flag('.uses_dynamic_stack'),
    vectorRegisters: fields.number('.vgpr_count'),
    waveSize: fields.number('.wavefront_size') === 32 ? 32 : 64,
    maxGroupSize: fields.number('.max_flat_workgroup_size'),
    requiredGroupSize: fields.list('.reqd_workgroup_size', count),
  };
}

/** A code object linked from several has a note for each. */
export function readMetadata(elf: ElfFile): Metadata {
  const notes = elf.notes().filter((note) => note.owner === 'AMDGPU' && note.type === METADATA_NOTE);
  try {
    const maps = notes.map(({ data }) => new Fields(decode(data, { maxArrayLength: data.length })));
    return {
      kernels: maps.flatMap((map) => map.list('amdhsa.kernels', parseKernel) ?? []),
      printfFormats: maps.flatMap((map) => map.list('amdhsa.printf', text) ?? []),
    };
  } catch {
    throw errors.corrupt(elf.source.name, 'its kernel metadata does not parse');
  }
}
