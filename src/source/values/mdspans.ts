/**
 * `std::mdspan` and `Kokkos::View`, which are both called mdspans here: a pointer, and an extent and a stride for each
 * index. The members' names change from release to release, so the parts are found by their types. A layout or an
 * accessor that is not listed here may put an element anywhere, so such a class is no mdspan.
 *
 * python/wavebreak_gdb/mdspans does the same for gdb.
 */
import { cached } from '../../common/collections.js';
import { canonicalName } from '../../dwarf/names.js';
import { partsOf, type RecordType, sizeOf, type Type } from '../../dwarf/types.js';
import { builtinType } from '../frames/builtin-types.js';
import { valueErrors } from './errors.js';
import type { Address, Store, Value } from './model.js';
import { advanced } from './pointers.js';
import { asArray, asPointer, asRecord, isIntegral, sizeOfComplete, UNSIGNED_LONG } from './types.js';
import { addressOf, integerOf, memoryValue, partOf, targetOf } from './value.js';

/** A member or a base at any depth, with the classes that hold it. */
interface Part {
  readonly type: Type;
  readonly offset: number;
  readonly holders: readonly RecordType[];
}

/** What the type alone says. */
export interface MdspanType {
  /** `Kokkos::View` or `std::mdspan`. */
  readonly name: string;
  readonly element: Type;
  readonly indexType: Type;
  readonly data: Part;
  readonly extents: readonly (bigint | Part)[];
  /** The strides that the object keeps. */
  readonly kept: readonly Part[];
  strides(extents: readonly bigint[], kept: readonly bigint[]): bigint[];
}

export interface Mdspan {
  readonly element: Type;
  readonly data: Address;
  readonly extents: readonly bigint[];
  /** They count elements. */
  readonly strides: readonly bigint[];
}

const LIBRARY = /^(?:std|Kokkos)(?:::(?:__\w+|[eE]xperimental|Impl|BV))*::(\w+)/;
const DYNAMIC_EXTENT = 2n ** 64n - 1n;

/** `a::b<c, d<e, f>>` has the arguments `c` and `d<e,f>`. Of a nested class, these are the outer class's. */
function argumentsOf(name = ''): string[] {
  const found = [''];
  let depth = 0;
  for (const character of canonicalName(name)) {
    if ('>)'.includes(character) && --depth === 0) break;
    if (depth === 1 && character === ',') found.push('');
    else if (depth > 0) found[found.length - 1] += character;
    if ('<('.includes(character)) depth++;
  }
  return found.filter(Boolean);
}

/** The bare name of a class of the standard library or of Kokkos. */
function templateOf(name = ''): string | undefined {
  return LIBRARY.exec(name)?.[1];
}

function allParts(type: Type, offset = 0, holders: readonly RecordType[] = []): Part[] {
  const [record, array] = [asRecord(type), asArray(type)];
  // The count of references has a pointer and a number of its own.
  if (templateOf(record?.name) === 'SharedAllocationTracker') return [];
  const inner = record
    ? partsOf(record).flatMap((part) => allParts(part.type, offset + part.bitOffset / 8, [...holders, record]))
    : Array.from({ length: Math.min(array?.count ?? 0, 64) }, (_, index) =>
        array ? allParts(array.element, offset + index * (sizeOf(array.element) ?? 0), holders) : [],
      ).flat();
  return [{ type, offset, holders }, ...inner];
}

function isPlainAccessor(name: string): boolean {
  const template = templateOf(name) ?? '';
  if (/^(SpaceAware|ReferenceCounted)Accessor$/.test(template)) return isPlainAccessor(argumentsOf(name).at(-1) ?? '');
  return /^(default_accessor|aligned_accessor|AtomicAccessorRelaxed)$/.test(template);
}

/** The first index runs fastest. `second` is the stride of the next one. */
function leftStrides(extents: readonly bigint[], second = extents[0]): bigint[] {
  return extents.map((_, index) => (index === 0 ? 1n : extents.slice(1, index).reduce((a, b) => a * b, second)));
}

function rightStrides(extents: readonly bigint[], second?: bigint): bigint[] {
  return leftStrides(extents.toReversed(), second).reverse();
}

/** Undefined for an unknown layout, and for one that keeps another count of numbers than it is known to. */
function strideRule(layout: string, rank: number, keptCount: number): MdspanType['strides'] | undefined {
  const template = templateOf(layout);
  if (template === 'layout_stride' || template === 'LayoutStride')
    return keptCount === rank ? (_, kept) => [...kept] : undefined;
  if (keptCount > (/^layout_(left|right)$/.test(template ?? '') ? 0 : 1)) return undefined;
  const [padding = '1'] = argumentsOf(layout);
  if (!/^\d+$/.test(padding)) return undefined;
  const multiple = BigInt(padding) || 1n;
  if (multiple === DYNAMIC_EXTENT && keptCount === 0 && rank > 1) return undefined;
  const padded = (extent = 0n): bigint => ((extent + multiple - 1n) / multiple) * multiple;
  if (/^(layout_left(_padded)?|LayoutLeft)$/.test(template ?? ''))
    return (extents, [kept]) => leftStrides(extents, kept ?? padded(extents[0]));
  if (/^layout_right(_padded)?$/.test(template ?? ''))
    return (extents, [kept]) => rightStrides(extents, kept ?? padded(extents.at(-1)));
  if (template !== 'LayoutRight') return undefined;
  // Kokkos's own layout pads the whole of each outermost slice.
  return (extents, [kept]) => rightStrides(extents).map((stride, index) => (index === 0 ? (kept ?? stride) : stride));
}

/** Users know an element as a `double`, and not as a handle's `value_type`. */
function withoutLibraryNames(type: Type): Type {
  if (type.kind === 'qualified') return { ...type, target: withoutLibraryNames(type.target) };
  return type.kind === 'typedef' && type.name.includes('>::') ? withoutLibraryNames(type.target) : type;
}

function recognize(record: RecordType): MdspanType | undefined {
  const parts = allParts(record);
  const nameOf = (template: string): string | undefined =>
    parts.map(({ type }) => asRecord(type)?.name).find((name) => templateOf(name) === template);
  const standard = nameOf('BasicView') ?? nameOf('mdspan');
  const [, extentsName, standardLayout, accessor = ''] = argumentsOf(standard);
  const [dimensionsName, ownLayout] = argumentsOf(nameOf('ViewOffset'));
  const isPlain = standard
    ? templateOf(extentsName) === 'extents' && isPlainAccessor(accessor)
    : dimensionsName !== undefined && argumentsOf(nameOf('ViewMapping')).at(-1) === 'void';
  if (!isPlain) return undefined;

  const [indexName = '', ...sizes] = standard ? argumentsOf(extentsName) : ['size_t', ...argumentsOf(dimensionsName)];
  const numbers = parts.filter(({ type }) => isIntegral(type));
  const dynamic = numbers.filter(({ holders }) =>
    holders.some(({ name }) => templateOf(name) === (standard ? 'extents' : 'ViewDimension')),
  );
  const kept = numbers.filter((part) => !dynamic.includes(part));
  const isDynamic = (size: string): boolean => size === String(standard ? DYNAMIC_EXTENT : 0);
  const pointers = parts.filter(({ type }) => asPointer(type));
  const element = pointers.length === 1 ? asPointer(pointers[0].type)?.target : undefined;
  const strides = strideRule(standard ? standardLayout : ownLayout, sizes.length, kept.length);
  const isSound = sizes.every((size) => /^\d+$/.test(size)) && sizes.filter(isDynamic).length === dynamic.length;
  if (!element || !sizeOf(element) || !strides || !isSound) return undefined;
  const isView = templateOf(record.name) !== 'mdspan';
  const unused = [...dynamic];
  return {
    name: isView ? 'Kokkos::View' : 'std::mdspan',
    element: withoutLibraryNames(element),
    indexType: (!isView && builtinType(indexName)) || UNSIGNED_LONG,
    data: pointers[0],
    extents: sizes.map((size) => (isDynamic(size) ? (unused.shift() as Part) : BigInt(size))),
    kept,
    strides,
  };
}

const recognized = new WeakMap<RecordType, MdspanType | undefined>();

export function asMdspan(type: Type): MdspanType | undefined {
  const record = asRecord(type);
  const isNamedSo = /^(mdspan|View|BasicView)$/.test(templateOf(record?.name) ?? '') && record?.name?.endsWith('>');
  return record && isNamedSo ? cached(recognized, record, () => recognize(record)) : undefined;
}

/** Reads only the members that say where the elements are. */
export function mdspanOf(store: Store, object: Value, type: MdspanType): Mdspan {
  const part = ({ type, offset }: Part): Value => partOf(object, type, offset);
  const numberIn = (each: bigint | Part): bigint => (typeof each === 'bigint' ? each : integerOf(store, part(each)));
  const extents = type.extents.map(numberIn);
  const strides = type.strides(extents, type.kept.map(numberIn));
  return { element: type.element, data: targetOf(store, part(type.data)), extents, strides };
}

/** An object that is not constructed yet may have a negative extent. */
export function elementCount({ extents }: Mdspan): bigint {
  return extents.reduce((count, extent) => count * (extent > 0n ? extent : 0n), 1n);
}

/** The indices of the element at this position, where the last index runs fastest. */
export function indicesAt({ extents }: Mdspan, position: number): bigint[] {
  return rightStrides(extents).map((stride, index) => (BigInt(position) / stride) % extents[index]);
}

export function elementAt({ element, data, extents, strides }: Mdspan, indices: readonly bigint[]): Value {
  const outside = indices.findIndex((index, rank) => index < 0n || index >= extents[rank]);
  if (outside >= 0) throw valueErrors.outsideExtent(indices[outside], outside, extents[outside]);
  const distance = indices.reduce((sum, index, rank) => sum + index * strides[rank], 0n);
  return memoryValue(element, advanced(data, distance * BigInt(sizeOfComplete(element))));
}

/** The bytes of `count` elements from a position on. */
export function elementBytes(store: Store, mdspan: Mdspan, start: number, count: number): Uint8Array {
  const size = sizeOfComplete(mdspan.element);
  const [length, step] = [Number(mdspan.extents.at(-1) ?? 1), Number(mdspan.strides.at(-1) ?? 1) * size];
  const bytes = new Uint8Array(count * size);
  for (let done = 0; done < count; ) {
    const first = addressOf(elementAt(mdspan, indicesAt(mdspan, start + done))) as Address;
    const inRow = Math.min(length - ((start + done) % length), count - done);
    const run = step === size ? inRow : 1;
    for (let index = 0; index < inRow; index += run)
      bytes.set(store.readMemory(advanced(first, index * step), run * size), (done + index) * size);
    done += inRow;
  }
  return bytes;
}
