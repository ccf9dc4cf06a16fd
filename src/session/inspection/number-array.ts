/** A buffer or an array, seen as a long row of numbers. */
import { ARENA_BYTES } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import { UserError } from '../../common/user-error.js';
import { type Type, underlying } from '../../dwarf/types.js';
import type { GlobalMemory, Wave } from '../../gpu/contract.js';
import { plainType } from '../../source/values/hip-types.js';
import { asMdspan, elementBytes, elementCount, type Mdspan, mdspanOf } from '../../source/values/mdspans.js';
import type { Address, Store, Value } from '../../source/values/model.js';
import { advanced, isNull, resolved } from '../../source/values/pointers.js';
import { plainScalarText } from '../../source/values/scalar-text.js';
import { floatOf } from '../../source/values/scalars.js';
import { asSmallFloats, type SmallFloats } from '../../source/values/small-floats.js';
import { typeName } from '../../source/values/type-names.js';
import {
  asArray,
  asPointer,
  asRecord,
  asVector,
  byteSize,
  isArithmetic,
  isCharacter,
  isFloat,
  isSigned,
} from '../../source/values/types.js';
import { addressOf, bytesOf, targetOf } from '../../source/values/value.js';
import type { Context } from '../context.js';
import type { Environment } from '../expressions/environment.js';
import { inspectionErrors } from './errors.js';

/** A number within an element. */
export interface Field {
  /** The name is as it follows the element in an expression: `.position.x`. Empty if the element is a number. */
  readonly name: string;
  readonly offset: number;
  readonly type: Type;
  /** For a small float: its format, and which of the numbers at `offset` it is. */
  readonly packed?: { readonly floats: SmallFloats; readonly index: number };
}

/** What tells how far a pointer reaches. */
export interface Surroundings {
  readonly memory?: GlobalMemory;
  readonly wave?: Wave;
}

const MAX_FIELDS = 64;

/** The value is sound, but it cannot be seen as a row of numbers: a null pointer, for one. */
export class NoElements extends UserError {}

export interface NumberArray {
  /** The length of each dimension, outermost first. */
  readonly shape: readonly number[];
  readonly length: number;
  /** Set if the length comes from the memory that a pointer leads into, and not from a type. */
  readonly reachesEndOf?: 'allocation' | 'shared memory';
  /** The name of the elements' type. */
  readonly type: string;
  readonly fields: readonly Field[];
  readonly field: Field;
  readonly address?: Address;
  /** Set for an mdspan, which takes its indices together, and whose elements need not lie in a row. */
  readonly rank?: number;
  /** Set for a tensor of a Triton kernel. If `plane` has indices, the rest is of the matrix that they choose. */
  readonly tensor?: { readonly shape: readonly number[]; readonly plane: readonly number[] };
  readonly holdsFloats: boolean;
  numbers(start: number, count: number): Float64Array;
  /** Exact, as a double may not be. */
  texts(start: number, count: number): string[];
}

class BufferArray implements NumberArray {
  readonly shape: readonly number[];
  readonly length: number;
  readonly reachesEndOf?: NumberArray['reachesEndOf'];
  readonly type: string;
  readonly fields: readonly Field[];
  readonly field: Field;
  readonly address?: Address;
  private readonly stride: number;
  private readonly mdspan?: Mdspan;

  /** `value` is an array, a pointer or an mdspan. Of elements that hold several numbers, it shows `fieldName`, or the first. */
  constructor(
    private readonly store: Store,
    private readonly value: Value,
    surroundings: Surroundings,
    fieldName?: string,
  ) {
    const pointer = asPointer(value.type);
    const array = asArray(value.type);
    const inner: number[] = [];
    const mdspanType = asMdspan(value.type);
    this.mdspan = mdspanType && mdspanOf(store, value, mdspanType);
    let element = mdspanType?.element ?? pointer?.target ?? array?.element ?? value.type;
    for (let row = asArray(element); row?.count && !asVector(row) && !mdspanType; row = asArray(element)) {
      inner.push(row.count);
      element = row.element;
    }
    this.type = typeName(element);
    this.stride = byteSize(element);
    this.fields = fieldsOf(element, '', 0).slice(0, MAX_FIELDS);
    if (this.fields.length === 0) throw new NoElements(inspectionErrors.noNumbers(typeName(element)).message);
    this.field = this.fields.find(({ name }) => name === fieldName) ?? this.fields[0];
    this.address = this.mdspan?.data ?? (pointer ? targetOf(store, value) : addressOf(value));
    if (this.mdspan) {
      this.shape = this.mdspan.extents.length > 0 ? this.mdspan.extents.map(Number) : [1];
      this.length = Number(elementCount(this.mdspan));
      if (isNull(this.mdspan.data) || this.length === 0 || this.length > ARENA_BYTES)
        throw new NoElements(inspectionErrors.emptyMdspan().message);
      return;
    }

    const rowLength = inner.reduce((product, count) => product * count, 1);
    let rows = array?.count;
    if (!rows) {
      const reach = this.address && reachOf(this.address, surroundings);
      if (!reach) throw new NoElements(inspectionErrors.unknownLength().message);
      this.reachesEndOf = reach.end;
      rows = Math.floor(reach.bytes / (this.stride * rowLength));
    }
    this.shape = [rows, ...inner];
    this.length = rows * rowLength;
  }

  get rank(): number | undefined {
    return this.mdspan?.extents.length;
  }

  get holdsFloats(): boolean {
    return isFloat(this.field.type) || this.field.packed !== undefined;
  }

  numbers(start: number, count: number): Float64Array {
    const bytes = this.bytes(start, count);
    const { type, packed } = this.field;
    const read = packed ? (at: number) => packed.floats.at(bytes.subarray(at), packed.index) : readerOf(bytes, type);
    const numbers = new Float64Array(count);
    for (let index = 0, at = this.field.offset; index < count; index++, at += this.stride) numbers[index] = read(at);
    return numbers;
  }

  texts(start: number, count: number): string[] {
    const { offset, type, packed } = this.field;
    if (packed) return Array.from(this.numbers(start, count), packed.floats.text);
    const bytes = this.bytes(start, count);
    return Array.from({ length: count }, (_, index) => {
      const at = index * this.stride + offset;
      const text = plainScalarText(bytes.subarray(at, at + byteSize(type)), type);
      return isCharacter(type) ? text.split(' ')[0] : text;
    });
  }

  private bytes(start: number, count: number): Uint8Array {
    const { store, value, address, stride, mdspan } = this;
    if (mdspan) return elementBytes(store, mdspan, start, count);
    // A value of the history has the bytes of its own time.
    if (address && (asPointer(value.type) || !value.contents)) {
      return store.readMemory(advanced(address, start * stride), count * stride);
    }
    return bytesOf(store, value).subarray(start * stride, (start + count) * stride);
  }
}

/** A pointer's reach is that in the wave in focus. */
export function numberArrayOf(context: Context, { store }: Environment, value: Value, fieldName?: string): NumberArray {
  const surroundings = { memory: context.device?.memory, wave: context.focusedFrame()?.wave };
  return new BufferArray(store, value, surroundings, fieldName);
}

function fieldsOf(declared: Type, name: string, offset: number): Field[] {
  const type = plainType(declared);
  const floats = asSmallFloats(type);
  if (floats) {
    const nameOf = (index: number): string => (floats.count > 1 ? `${name}[${index}]` : name);
    return Array.from({ length: floats.count }, (_, index) => ({
      name: nameOf(index),
      offset,
      type,
      packed: { floats, index },
    }));
  }
  if (isArithmetic(type)) return byteSize(type) <= 8 ? [{ name, offset, type }] : [];
  const array = asArray(type);
  if (array) {
    const indices = Array.from({ length: Math.min(array.count ?? 0, MAX_FIELDS) }, (_, index) => index);
    const size = byteSize(array.element);
    return indices
      .flatMap((index) => fieldsOf(array.element, `${name}[${index}]`, offset + index * size))
      .slice(0, MAX_FIELDS);
  }
  const record = asRecord(type);
  if (!record) return [];
  const bases = record.bases.flatMap((base) =>
    base.offset === undefined ? [] : fieldsOf(base.type, name, offset + base.offset),
  );
  const members = record.members.flatMap((member) =>
    member.bitSize === undefined
      ? fieldsOf(member.type, member.name ? `${name}.${member.name}` : name, offset + member.bitOffset / 8)
      : [],
  );
  return [...bases, ...members];
}

function reachOf(
  address: Address,
  { memory, wave }: Surroundings,
): { bytes: number; end: 'allocation' | 'shared memory' } | undefined {
  const { space, offset } = resolved(address);
  const start = Number(offset);
  if (space === 'local' && wave && start < wave.dispatch.localBytes) {
    return { bytes: wave.dispatch.localBytes - start, end: 'shared memory' };
  }
  const allocation = space === 'global' ? memory?.allocationAt(start) : undefined;
  if (!allocation || allocation.kind === 'code' || allocation.kind === 'system') return undefined;
  const bytes = allocation.address + allocation.size - start;
  return bytes > 0 ? { bytes, end: 'allocation' } : undefined;
}

function readerOf(bytes: Uint8Array, type: Type): (at: number) => number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const size = byteSize(type);
  if (isFloat(type)) {
    if (size === 4) return (at) => view.getFloat32(at, true);
    if (size === 8) return (at) => view.getFloat64(at, true);
    const values = sixteenBitValues(underlying(type));
    return (at) => values[view.getUint16(at, true)];
  }
  if (isSigned(type)) {
    if (size === 8) return (at) => view.getInt32(at + 4, true) * 2 ** 32 + view.getUint32(at, true);
    if (size === 4) return (at) => view.getInt32(at, true);
    return size === 2 ? (at) => view.getInt16(at, true) : (at) => view.getInt8(at);
  }
  if (size === 8) return (at) => view.getUint32(at + 4, true) * 2 ** 32 + view.getUint32(at, true);
  if (size === 4) return (at) => view.getUint32(at, true);
  return size === 2 ? (at) => view.getUint16(at, true) : (at) => view.getUint8(at);
}

const tables = new Map<string, Float32Array>();

function sixteenBitValues(type: Type): Float32Array {
  return cached(tables, typeName(type), () =>
    Float32Array.from({ length: 1 << 16 }, (_, bits) => floatOf(Uint8Array.of(bits, bits >> 8), type)),
  );
}
