/** A tensor as a strided view of some bytes. Nothing is read before it is needed, so indexing a huge one costs little. */

import { castElement } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Dtype, Element, Storage, TensorView } from './model.js';

/** A computation takes or gives no more than this, which keeps it to a few seconds. */
export const MOST_ELEMENTS = 2 ** 24;
const MOST_DIMENSIONS = 16;

/** With more runs of elements than this, it is faster to read all that lies between them too. */
const MOST_READS = 4096;
const LARGEST_SPAN = 2 ** 28;

export function countOf(shape: readonly number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

export function checkedCount(shape: readonly number[]): number {
  if (shape.length > MOST_DIMENSIONS) throw tensorErrors.tooManyDimensions(MOST_DIMENSIONS);
  // An empty tensor still has rows to walk through.
  if (countOf(shape.filter(Boolean)) > MOST_ELEMENTS) throw tensorErrors.tooLarge(shape, MOST_ELEMENTS);
  return countOf(shape);
}

export function typeText({ dtype, shape }: Pick<TensorView, 'dtype' | 'shape'>): string {
  return shape.length > 0 ? `${dtype.name}[${shape.join(', ')}]` : dtype.name;
}

/** The elements are in row-major order, with no gaps. */
export function denseTensor(dtype: Dtype, shape: readonly number[], storage: Storage): TensorView {
  if (shape.length > MOST_DIMENSIONS) throw tensorErrors.tooManyDimensions(MOST_DIMENSIONS);
  const strides = shape.map((_, axis) => countOf(shape.slice(axis + 1)));
  return { kind: 'tensor', dtype, shape, strides, offset: 0, storage };
}

export function bytesTensor(dtype: Dtype, shape: readonly number[], bytes: Uint8Array): TensorView {
  return denseTensor(dtype, shape, { read: (offset, size) => bytes.subarray(offset, offset + size) });
}

/** `at` is called for each element in row-major order. */
export function tabulated(dtype: Dtype, shape: readonly number[], at: (index: number) => Element): TensorView {
  const count = checkedCount(shape);
  const bytes = new Uint8Array(count * dtype.size);
  const view = new DataView(bytes.buffer);
  for (let index = 0; index < count; index++) dtype.set(view, index * dtype.size, at(index));
  return bytesTensor(dtype, shape, bytes);
}

export function scalarTensor(dtype: Dtype, value: Element): TensorView {
  return tabulated(dtype, [], () => castElement(value, dtype));
}

export function indicesAt(shape: readonly number[], index: number): number[] {
  return shape.map((size, axis) => Math.floor(index / countOf(shape.slice(axis + 1))) % size);
}

/** How many elements at a time lie side by side. */
function runLength({ shape, strides }: TensorView): number {
  let length = 1;
  for (let axis = shape.length - 1; axis >= 0 && (shape[axis] === 1 || strides[axis] === length); axis--)
    length *= shape[axis];
  return length;
}

export function isContiguous(tensor: TensorView): boolean {
  return runLength(tensor) === countOf(tensor.shape) && countOf(tensor.shape) > 0;
}

/** Undefined unless the elements are in memory, in row-major order with no gaps. */
export function addressOfTensor(tensor: TensorView): number | undefined {
  const { storage, offset, dtype } = tensor;
  return storage.address !== undefined && isContiguous(tensor) ? storage.address + offset * dtype.size : undefined;
}

/** Where in the storage the element with this row-major index is, in elements. */
export function offsetAt({ shape, strides, offset }: TensorView, index: number): number {
  let [at, rest] = [offset, index];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    const position = rest % shape[axis];
    at += position * strides[axis];
    rest = (rest - position) / shape[axis];
  }
  return at;
}

/** The offsets of the first element in the storage, and of the one after the last. */
export function spanOf({ shape, strides, offset }: Pick<TensorView, 'shape' | 'strides' | 'offset'>): [number, number] {
  const reaches = shape.map((size, axis) => (size - 1) * strides[axis]);
  const total = (pick: typeof Math.min): number => reaches.reduce((sum, reach) => sum + pick(reach, 0), offset);
  return shape.includes(0) ? [offset, offset] : [total(Math.min), total(Math.max) + 1];
}

/** The bytes of `count` elements in row-major order, from the one with the index `start`. */
export function gathered(tensor: TensorView, start = 0, count = checkedCount(tensor.shape)): Uint8Array {
  const { storage } = tensor;
  const { size } = tensor.dtype;
  const run = runLength(tensor);
  const bytes = new Uint8Array(count * size);
  const [low, high] = spanOf(tensor);
  const readsSpan = count > MOST_READS * run && (high - low) * size <= LARGEST_SPAN;
  const span = readsSpan ? storage.read(low * size, (high - low) * size) : undefined;
  for (let done = 0; done < count; ) {
    const length = Math.min(run - ((start + done) % run), count - done);
    const from = offsetAt(tensor, start + done);
    if (!span) bytes.set(storage.read(from * size, length * size), done * size);
    else for (let at = 0; at < length * size; at++) bytes[done * size + at] = span[(from - low) * size + at];
    done += length;
  }
  return bytes;
}

/** A dense copy, which outlives changes to the memory. */
export function copied(tensor: TensorView): TensorView {
  return bytesTensor(tensor.dtype, tensor.shape, gathered(tensor));
}

/** Reads the elements as `gathered` does, and gives each by its place among them. */
export function elementsOf(tensor: TensorView, start?: number, count?: number): (index: number) => Element {
  const { dtype } = tensor;
  const view = new DataView(gathered(tensor, start, count).buffer);
  return (index) => dtype.get(view, index * dtype.size);
}

export function onlyElement(tensor: TensorView): Element {
  if (countOf(tensor.shape) !== 1) throw tensorErrors.notOneElement(typeText(tensor));
  return elementsOf(tensor)(0);
}

export function broadcastShape(shapes: readonly (readonly number[])[]): readonly number[] {
  return shapes.reduce((first, second) =>
    Array.from({ length: Math.max(first.length, second.length) }, (_, back) => {
      const [a = 1, b = 1] = [first.at(-1 - back), second.at(-1 - back)];
      if (a !== b && a !== 1 && b !== 1) throw tensorErrors.noBroadcast(first, second);
      return a === 1 ? b : a;
    }).reverse(),
  );
}

export function broadcastTo(tensor: TensorView, shape: readonly number[]): TensorView {
  if (`${broadcastShape([tensor.shape, shape])}` !== `${shape}`) throw tensorErrors.noReshape(tensor.shape, shape);
  const added = shape.length - tensor.shape.length;
  const strides = shape.map((size, axis) => (tensor.shape[axis - added] === size ? tensor.strides[axis - added] : 0));
  return { ...tensor, shape, strides };
}

/** As `elementsOf`, for the tensor broadcast to a shape. */
export function broadcastElements(tensor: TensorView, shape: readonly number[]): (index: number) => Element {
  checkedCount(shape);
  const layout = broadcastTo(denseTensor(tensor.dtype, tensor.shape, tensor.storage), shape);
  const at = elementsOf(tensor);
  return countOf(tensor.shape) === countOf(shape) ? at : (index) => at(offsetAt(layout, index));
}

/** Applies a function to the elements of up to three tensors, which are broadcast together. */
export function mapped(
  dtype: Dtype,
  operands: readonly TensorView[],
  apply: (first: Element, second: Element, third: Element) => Element,
): TensorView {
  const shape = broadcastShape(operands.map((operand) => operand.shape));
  const [first, second, third] = operands.map((operand) => broadcastElements(operand, shape));
  return tabulated(dtype, shape, (index) => apply(first(index), second?.(index), third?.(index)));
}

/** An axis may count from the end. */
export function axisIn(rank: number, axis: number): number {
  if (axis < -rank || axis >= rank) throw tensorErrors.noAxis(axis, rank);
  return axis < 0 ? axis + rank : axis;
}

export function permuted(tensor: TensorView, order: readonly number[]): TensorView {
  const rank = tensor.shape.length;
  const axes = order.map((axis) => axisIn(rank, axis));
  if (axes.length !== rank || new Set(axes).size !== rank) throw tensorErrors.noPermutation(rank);
  return {
    ...tensor,
    shape: axes.map((axis) => tensor.shape[axis]),
    strides: axes.map((axis) => tensor.strides[axis]),
  };
}

/** One size may be -1, which stands for what is left. */
export function reshaped(tensor: TensorView, wanted: readonly number[]): TensorView {
  const count = countOf(tensor.shape);
  const shape = wanted.map((size, axis) => (axis === wanted.indexOf(-1) ? count / -countOf(wanted) : size));
  if (countOf(shape) !== count || shape.some((size) => size < 0 || !Number.isInteger(size)))
    throw tensorErrors.noReshape(tensor.shape, wanted);
  const { dtype, storage, offset } = isContiguous(tensor) ? tensor : copied(tensor);
  return { ...denseTensor(dtype, shape, storage), offset };
}

/** Stores `source`, which has the same type, in each of the target's elements. */
export function scatter(target: TensorView, source: TensorView): void {
  const { storage, dtype, shape } = target;
  if (storage.keeps) throw tensorErrors.keptValue(storage.keeps);
  if (!storage.write) throw tensorErrors.notAssignable();
  const bytes = gathered(broadcastTo(source, shape));
  const run = runLength(target);
  for (let index = 0; index < countOf(shape); index += run)
    storage.write(offsetAt(target, index) * dtype.size, bytes.subarray(index * dtype.size, (index + run) * dtype.size));
}
