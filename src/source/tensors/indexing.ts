/** Subscripts as PyTorch reads them. A slice may also step backwards, as in NumPy. */

import { INT64, isTrue } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { PythonObject, Storage, TensorView, Tuple } from './model.js';
import { asInteger, asTensor, isNone, typeOfObject, unexpected } from './objects.js';
import {
  broadcastElements,
  broadcastShape,
  checkedCount,
  countOf,
  denseTensor,
  elementsOf,
  indicesAt,
  offsetAt,
  tabulated,
} from './tensor.js';

export interface Slice {
  readonly kind: 'slice';
  readonly start?: number;
  readonly stop?: number;
  readonly step?: number;
}

export type Index = PythonObject | Slice | { readonly kind: 'ellipsis' };

/** The positions that a slice takes of a sequence. */
export function sliceOf(size: number, slice: Slice): { start: number; step: number; count: number } {
  const { step = 1 } = slice;
  if (step === 0) throw tensorErrors.zeroStep();
  const [least, most] = step > 0 ? [0, size] : [-1, size - 1];
  const clamped = (bound: number | undefined, usual: number): number =>
    bound === undefined ? usual : Math.min(Math.max(bound < 0 ? bound + size : bound, least), most);
  const start = clamped(slice.start, step > 0 ? least : most);
  const stop = clamped(slice.stop, step > 0 ? most : least);
  const count = Math.max(Math.ceil((stop - start) / step), 0);
  return { start, step: count > 1 ? step : 1, count };
}

export function positionIn(size: number, index: number, axis: number): number {
  if (index < -size || index >= size) throw tensorErrors.outOfRange(index, axis, size);
  return index < 0 ? index + size : index;
}

/** The part of a tensor at one position of its first axis. */
export function rowOf(tensor: TensorView, index: number): TensorView {
  const { dtype, shape, strides, offset, storage } = tensor;
  const start = offset + index * strides[0];
  return { kind: 'tensor', dtype, storage, shape: shape.slice(1), strides: strides.slice(1), offset: start };
}

/** It has a row for each element that is not zero, with that element's indices. */
export function nonzero(tensor: TensorView): TensorView {
  const at = elementsOf(tensor);
  const found: number[] = [];
  for (let index = 0, count = countOf(tensor.shape); index < count; index++) if (isTrue(at(index))) found.push(index);
  const rank = tensor.shape.length;
  const indexAt = (cell: number): number => indicesAt(tensor.shape, found[Math.floor(cell / rank)])[cell % rank];
  return tabulated(INT64, [found.length, rank], indexAt);
}

export function columnsOf(matrix: TensorView): TensorView[] {
  const transposed = { ...matrix, shape: matrix.shape.toReversed(), strides: matrix.strides.toReversed() };
  return Array.from({ length: matrix.shape[1] }, (_, column) => rowOf(transposed, column));
}

function listTensor({ items }: Tuple): TensorView {
  const isMask =
    items.length > 0 && items.every((item) => item.kind !== 'tuple' && asTensor(item).dtype.kind === 'bool');
  return tabulated(isMask ? asTensor(items[0]).dtype : INT64, [items.length], (index) => asInteger(items[index]));
}

function normalized(index: Index): Index {
  if (index.kind === 'slice' || index.kind === 'ellipsis' || isNone(index)) return index;
  if (index.kind === 'unavailable') throw unexpected('an index', index);
  if (index.kind === 'tuple') return listTensor(index);
  if (index.kind === 'constant' && typeof index.value === 'bigint') return index;
  const isUsable = index.kind === 'tensor' && (index.dtype.kind === 'int' || isMask(index));
  if (!isUsable) throw tensorErrors.badIndex(typeOfObject(index));
  return index;
}

function isMask({ dtype, shape }: TensorView): boolean {
  return dtype.kind === 'bool' && shape.length > 0;
}

function axesTaken(index: Index): number {
  if (index.kind === 'ellipsis' || (index.kind !== 'slice' && isNone(index))) return 0;
  return index.kind === 'tensor' && isMask(index) ? index.shape.length : 1;
}

/** A tensor of positions along one axis. `place` is how many of the result's other axes come before it. */
interface Selection {
  readonly positions: TensorView;
  readonly axis: number;
  readonly place: number;
}

export function indexed(tensor: TensorView, given: readonly Index[]): TensorView {
  const indices = given.map(normalized);
  const taken = indices.reduce((sum, index) => sum + axesTaken(index), 0);
  if (taken > tensor.shape.length) throw tensorErrors.tooManyIndices(taken, tensor.shape);
  const ellipses = indices.filter(({ kind }) => kind === 'ellipsis').length;
  if (ellipses > 1) throw tensorErrors.twoEllipses();
  if (ellipses === 0) indices.push({ kind: 'ellipsis' });

  const [shape, strides, selections]: [number[], number[], Selection[]] = [[], [], []];
  let { offset } = tensor;
  let axis = 0;
  const keep = (slice: Slice): void => {
    const { start, step, count } = sliceOf(tensor.shape[axis], slice);
    offset += start * tensor.strides[axis];
    shape.push(count);
    strides.push(step * tensor.strides[axis++]);
  };
  for (const index of indices) {
    if (index.kind === 'slice') keep(index);
    else if (index.kind === 'ellipsis')
      for (let left = tensor.shape.length - taken; left > 0; left--) keep({ kind: 'slice' });
    else if (isNone(index)) {
      shape.push(1);
      strides.push(0);
    } else if (index.kind === 'tensor' && index.shape.length > 0) {
      const sizes = tensor.shape.slice(axis, axis + index.shape.length);
      if (isMask(index) && `${sizes}` !== `${index.shape}`) throw tensorErrors.maskShape(index.shape, sizes);
      for (const positions of isMask(index) ? columnsOf(nonzero(index)) : [index])
        selections.push({ positions, axis: axis++, place: shape.length });
    } else offset += positionIn(tensor.shape[axis], asInteger(index), axis) * tensor.strides[axis++];
  }
  const view = { ...denseTensor(tensor.dtype, shape, tensor.storage), strides, offset };
  return selections.length > 0 ? selected(tensor, view, selections) : view;
}

/** `rest` has the axes of `whole` that no selection takes. The selections' own axes come first if others part them. */
function selected(whole: TensorView, rest: TensorView, selections: readonly Selection[]): TensorView {
  const own = broadcastShape(selections.map(({ positions }) => positions.shape));
  const place = selections.every((each) => each.place === selections[0].place) ? selections[0].place : 0;
  const shape = rest.shape.toSpliced(place, 0, ...own);
  checkedCount(shape);
  const starts = new Float64Array(checkedCount(own));
  for (const { positions, axis } of selections) {
    const at = broadcastElements(positions, own);
    for (let index = 0; index < starts.length; index++)
      starts[index] += positionIn(whole.shape[axis], Number(at(index)), axis) * whole.strides[axis];
  }
  const layout = { ...rest, shape, strides: rest.strides.toSpliced(place, 0, ...own.map(() => 0)) };
  const inner = countOf(rest.shape.slice(place));
  const offsetOf = (index: number): number =>
    offsetAt(layout, index) + starts[Math.floor(index / inner) % starts.length];
  return denseTensor(whole.dtype, shape, scattered(whole, offsetOf));
}

/** A storage whose elements lie at any places of a tensor's own, so that they can be assigned to as well. */
function scattered({ storage, dtype: { size } }: TensorView, offsetOf: (index: number) => number): Storage {
  const { keeps, write } = storage;
  return {
    keeps,
    read(offset, length): Uint8Array {
      const bytes = new Uint8Array(length);
      for (let at = 0; at < length; at += size)
        bytes.set(storage.read(offsetOf((offset + at) / size) * size, size), at);
      return bytes;
    },
    write:
      write &&
      ((offset, bytes) => {
        for (let at = 0; at < bytes.length; at += size)
          write(offsetOf((offset + at) / size) * size, bytes.subarray(at, at + size));
      }),
  };
}
