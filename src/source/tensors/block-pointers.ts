/** A block pointer stands for a tile of pointers. */

import { INT1 } from './dtypes.js';
import type { PythonObject, TensorView } from './model.js';
import { asInteger, asTensor, unexpected } from './objects.js';
import { targetType } from './pointers.js';
import { indicesAt, onlyElement, tabulated } from './tensor.js';

export interface Block {
  readonly pointers: TensorView;
  /** Which of the pointers are within the parent's shape along these axes. */
  maskFor(axes: readonly number[]): TensorView;
}

/** Undefined unless the object has the fields of a block pointer. */
export function blockOf(object: PythonObject): Block | undefined {
  if (object.kind !== 'tuple' || !object.fields?.includes('offsets')) return undefined;
  const field = (name: string): PythonObject => object.items[object.fields?.indexOf(name) ?? -1] ?? object;
  const [shape, strides, offsets, blockShape] = ['shape', 'strides', 'offsets', 'block_shape'].map((name) => {
    const part = field(name);
    if (part.kind !== 'tuple' || part === object) throw unexpected('a block pointer', object);
    return part.items.map(asInteger);
  });
  const base = asTensor(field('base'));
  const [start, { size }] = [Number(onlyElement(base)), targetType(base)];
  const positionsAt = (index: number): number[] => indicesAt(blockShape, index).map((at, axis) => at + offsets[axis]);
  return {
    pointers: tabulated(base.dtype, blockShape, (index) =>
      positionsAt(index).reduce((address, at, axis) => address + at * strides[axis] * size, start),
    ),
    maskFor: (axes) =>
      tabulated(INT1, blockShape, (index) =>
        Number(positionsAt(index).every((at, axis) => !axes.includes(axis) || (at >= 0 && at < shape[axis]))),
      ),
  };
}
