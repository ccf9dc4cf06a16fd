/** What a pointer leads to: an element of a tensor that the kernel was given, or any other memory. */

import { hex } from '../../common/hex.js';
import { UserError } from '../../common/user-error.js';
import { castElement, isTrue, pointerTo } from './dtypes.js';
import { tensorErrors } from './errors.js';
import { type Index, indexed } from './indexing.js';
import type { Dtype, PassedTensor, PythonObject, Storage, TensorView } from './model.js';
import { asInteger, unexpected } from './objects.js';
import {
  addressOfTensor,
  broadcastElements,
  broadcastShape,
  countOf,
  denseTensor,
  elementsOf,
  indicesAt,
  onlyElement,
  scalarTensor,
  spanOf,
  tabulated,
} from './tensor.js';

/** Gives global memory from an address on. */
export type Memory = (address: number) => Storage;

/** Where an address is, as a passed tensor sees it. */
export interface Pointee {
  readonly passed: PassedTensor;
  /** It counts elements from the first, and is not whole for an address within an element. */
  readonly offset: number;
  /** Undefined if no element starts there. */
  readonly indices?: readonly number[];
}

/** A pointer that is further than this many bytes from every tensor is taken to belong to none. */
const FURTHEST = 2 ** 24;

const SAMPLED_POINTERS = 128;

function indicesOf({ shape, strides }: TensorView, offset: number): number[] | undefined {
  if (shape.includes(0)) return undefined;
  const indices = shape.map(() => 0);
  let rest = offset;
  for (const axis of [...shape.keys()].sort((a, b) => strides[b] - strides[a])) {
    if (strides[axis] > 0) indices[axis] = Math.max(Math.min(Math.floor(rest / strides[axis]), shape[axis] - 1), 0);
    rest -= indices[axis] * strides[axis];
  }
  return rest === 0 ? indices : undefined;
}

export function pointeeIn(passed: PassedTensor, address: number): Pointee {
  const { tensor } = passed;
  const offset = (address - (tensor.storage.address ?? 0)) / tensor.dtype.size;
  return { passed, offset, indices: indicesOf(tensor, offset) };
}

/** Of the tensors that have an element there, it is the one that starts nearest. Failing that, it is the nearest. */
export function pointeeOf(
  all: readonly PassedTensor[],
  address: number,
  preferred?: PassedTensor,
): Pointee | undefined {
  const distance = ({ passed, offset, indices }: Pointee): number => {
    const [low, high] = spanOf(passed.tensor);
    return indices ? -1 : Math.max(low - offset, offset - high, 0) * passed.tensor.dtype.size;
  };
  const candidates = all.map((passed) => pointeeIn(passed, address)).filter((each) => distance(each) <= FURTHEST);
  const own = candidates.find(({ passed }) => passed.name === preferred?.name);
  const [best] = candidates.sort((a, b) => distance(a) - distance(b) || Math.abs(a.offset) - Math.abs(b.offset));
  return own && (own.indices || !best.indices) ? own : best;
}

/** The tensor that most of some pointers lead into, by which the others are then named too. A sample of them decides. */
export function targetOfPointers(all: readonly PassedTensor[], pointers: TensorView): PassedTensor | undefined {
  const count = countOf(pointers.shape);
  // An odd step does not stay in one column.
  const step = Math.floor(count / SAMPLED_POINTERS) | 1;
  const sample = Array.from({ length: Math.ceil(count / step) }, (_, at) =>
    Number(elementsOf(pointers, at * step, 1)(0)),
  );
  const hits = all.map((passed) => sample.filter((address) => pointeeIn(passed, address).indices).length);
  const best = all.filter((_, index) => hits[index] === Math.max(...hits));
  const first = sample.find((address) => pointeeOf(best, address));
  return first === undefined ? undefined : pointeeOf(best, first)?.passed;
}

/** `&x_ptr[3, 5]`, or `x_ptr + 4096` where the tensor has no element. */
export function pointeeText({ passed: { name, tensor }, offset, indices }: Pointee): string {
  if (indices) return `&${name}[${indices.join(', ') || '()'}]`;
  const distance = Number.isInteger(offset) ? Math.abs(offset) : `${Math.abs(offset) * tensor.dtype.size} bytes`;
  return `${name} ${offset < 0 ? '-' : '+'} ${distance}`;
}

export function pointerText(all: readonly PassedTensor[], address: bigint, preferred?: PassedTensor): string {
  const pointee = pointeeOf(all, Number(address), preferred);
  return pointee ? pointeeText(pointee) : hex(address);
}

export function targetType(pointer: PythonObject): Dtype {
  if (pointer.kind !== 'tensor' || !pointer.dtype.target) throw unexpected('a pointer', pointer);
  return pointer.dtype.target;
}

/** `count` elements from where a scalar pointer points. With no count, it is the one element as a scalar. */
export function pointedTo(memory: Memory, pointer: TensorView, count?: number): TensorView {
  return denseTensor(targetType(pointer), count === undefined ? [] : [count], memory(Number(onlyElement(pointer))));
}

/** As in C, the index is an offset from the pointer, so a negative one counts backwards. */
export function indexedFrom(memory: Memory, pointer: TensorView, indices: readonly Index[]): TensorView {
  const [index] = indices;
  if (indices.length !== 1 || index.kind === 'ellipsis') throw tensorErrors.pointerIndex();
  const first = pointedTo(memory, pointer);
  if (index.kind !== 'slice') return { ...first, offset: asInteger(index) };
  const { start = 0, stop, step } = index;
  if (stop === undefined) throw tensorErrors.pointerIndex();
  const stride = (step ?? 1) < 0 ? -1 : 1;
  const all = { ...first, offset: start, shape: [Math.max((stop - start) * stride, 0)], strides: [stride] };
  return indexed(all, [{ kind: 'slice', step: step && Math.abs(step) }]);
}

export function addressOfObject(object: PythonObject): TensorView {
  const address = object.kind === 'tensor' ? addressOfTensor(object) : undefined;
  if (object.kind !== 'tensor' || object.storage.address === undefined) throw tensorErrors.noAddress();
  if (address === undefined) throw tensorErrors.notContiguous();
  return scalarTensor(pointerTo(object.dtype), BigInt(address));
}

export interface Load {
  readonly pointers: TensorView;
  readonly mask: TensorView;
  readonly other: TensorView;
  readonly passed: readonly PassedTensor[];
}

/** `tl.load`. */
export function loaded(memory: Memory, { pointers, mask, other, passed }: Load): TensorView {
  const dtype = targetType(pointers);
  const shape = broadcastShape([pointers.shape, mask.shape, other.shape]);
  const [addressAt, isWanted, otherAt] = [pointers, mask, other].map((each) => broadcastElements(each, shape));
  const all = memory(0);
  return tabulated(dtype, shape, (index) => {
    if (!isTrue(isWanted(index))) return castElement(otherAt(index), dtype);
    try {
      const { buffer, byteOffset } = all.read(Number(addressAt(index)), dtype.size);
      return dtype.get(new DataView(buffer), byteOffset);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const place = pointerText(passed, BigInt(addressAt(index)), targetOfPointers(passed, pointers));
      throw tensorErrors.unreadableElement(indicesAt(shape, index).join(', '), place);
    }
  });
}
