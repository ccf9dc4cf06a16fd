/** The names of a Triton frame as the objects that expressions work on. */

import { lazy } from '../../common/collections.js';
import { dtypeNamed } from '../tensors/dtypes.js';
import type { PassedTensor, PythonObject, Storage } from '../tensors/model.js';
import { constant } from '../tensors/objects.js';
import type { Memory } from '../tensors/pointers.js';
import { denseTensor } from '../tensors/tensor.js';
import type { Tensor, TritonScope, TritonValue } from './values.js';

export function passedTensors({ launch }: TritonScope, memory: Memory): PassedTensor[] {
  return (launch?.args ?? []).flatMap(({ name, tensor }) => {
    const dtype = tensor && dtypeNamed(tensor.dtype);
    if (!tensor || !dtype) return [];
    return [{ name, tensor: { ...denseTensor(dtype, tensor.shape, memory(tensor.address)), strides: tensor.strides } }];
  });
}

/** One that is in memory is read from there, so that a watchpoint learns which of its elements matter. */
function storageOf(tensor: Tensor, name: string, memory: Memory): Storage {
  if (tensor.address !== undefined) return { ...memory(tensor.address), keeps: name };
  const bytes = lazy(() => tensor.read());
  return { keeps: name, read: (offset, size) => bytes().subarray(offset, offset + size) };
}

/** `passed` are the tensors that this name and its members stand for, if it is an argument of the kernel itself. */
export function objectOf(
  value: TritonValue,
  name: string,
  memory: Memory,
  passed: readonly PassedTensor[],
): PythonObject {
  const own = passed.find((each) => each.name === name);
  switch (value.kind) {
    case 'unavailable':
      return { ...value, name, passed: own };
    case 'tuple': {
      const fields = value.fields?.every(Boolean) ? value.fields : undefined;
      const pathOf = (index: number): string => (fields ? `${name}.${fields[index]}` : `${name}[${index}]`);
      const items = value.items.map((item, index) => objectOf(item, pathOf(index), memory, passed));
      return { ...value, fields, items, passed: own };
    }
    case 'constant': {
      if (value.value !== undefined) return constant(value.value);
      const dtype = dtypeNamed(value.text.replace(/^(triton\.language|tl)\./, ''));
      return dtype ? { kind: 'dtype', dtype } : { kind: 'opaque', text: value.text };
    }
    case 'tensor': {
      const dtype = dtypeNamed(value.dtype);
      if (!dtype) return { kind: 'unavailable', reason: `of the unknown type ${value.dtype}` };
      const tensor = denseTensor(dtype, value.shape, storageOf(value, name, memory));
      const isPointer = dtype.kind === 'pointer' && value.shape.length === 0;
      return isPointer ? { ...tensor, passed: own } : tensor;
    }
  }
}
