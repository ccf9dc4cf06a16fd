/** A tensor as the row of numbers that the lane view and the library take. */

import { INT64 } from '../../source/tensors/dtypes.js';
import { rowOf } from '../../source/tensors/indexing.js';
import type { PythonValue, TensorView } from '../../source/tensors/model.js';
import { unexpected } from '../../source/tensors/objects.js';
import { pointeeIn, pointerText, targetOfPointers } from '../../source/tensors/pointers.js';
import { addressOfTensor, countOf, elementsOf } from '../../source/tensors/tensor.js';
import { elementText } from '../../source/tensors/text.js';
import { globalAddress } from '../../source/values/pointers.js';
import { NoElements, type NumberArray } from './number-array.js';

/** A pointer argument gives the tensor that was passed. Undefined for a scalar, and for what is no tensor. */
export function tensorIn({ object }: PythonValue): TensorView | undefined {
  const tensor = object.kind === 'tensor' ? (object.passed?.tensor ?? object) : undefined;
  return tensor && tensor.shape.length > 0 && countOf(tensor.shape) > 0 ? tensor : undefined;
}

/**
 * `wanted` are positions on all axes but the last two. The number of a pointer is how many elements it is from the start
 * of the tensor that it leads into.
 */
export function tensorArray(value: PythonValue, wanted: readonly number[] = []): NumberArray {
  const { passed } = value;
  const whole = tensorIn(value);
  if (!whole) throw new NoElements(unexpected('a tensor with elements', value.object).message);
  const plane =
    wanted.length === whole.shape.length - 2 ? wanted.map((at, axis) => Math.min(at, whole.shape[axis] - 1)) : [];
  const tensor = plane.reduce(rowOf, whole);
  const { dtype, shape } = tensor;
  const isPointer = dtype.kind === 'pointer';
  const target = isPointer ? targetOfPointers(passed, tensor) : undefined;
  const address = addressOfTensor(tensor);
  const field = { name: '', offset: 0, type: (isPointer ? INT64 : dtype).type };
  return {
    shape,
    length: countOf(shape),
    type: dtype.name,
    tensor: { shape: whole.shape, plane },
    fields: [field],
    field,
    address: address === undefined ? undefined : globalAddress(address),
    holdsFloats: dtype.kind === 'float',
    numbers(start, count): Float64Array {
      const at = elementsOf(tensor, start, count);
      const numbers = new Float64Array(count);
      for (let index = 0; index < count; index++)
        numbers[index] = target ? pointeeIn(target, Number(at(index))).offset : Number(at(index));
      return numbers;
    },
    texts(start, count): string[] {
      const at = elementsOf(tensor, start, count);
      return Array.from({ length: count }, (_, index) =>
        isPointer ? pointerText(passed, BigInt(at(index)), target) : elementText(at(index), dtype),
      );
    },
  };
}
