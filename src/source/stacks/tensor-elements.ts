/** Names an address as an element of a Triton kernel's tensor argument. */

import type { TensorArgument, TritonLaunch } from '../../runtime/triton/model.js';

export interface NamedTensor extends TensorArgument {
  readonly name: string;
}

interface Storage {
  readonly address: number;
  readonly size: number;
}

const listed = (numbers: readonly number[]): string => `[${numbers.join(', ')}]`;
const countOf = ({ shape }: TensorArgument): number => shape.reduce((product, size) => product * size, 1);

/** Returns how many elements lie from the view's first to its last, gaps included. */
function extentOf({ shape, strides }: TensorArgument): number {
  return shape.includes(0) ? 0 : shape.reduce((sum, size, axis) => sum + (size - 1) * strides[axis], 1);
}

/** Only the axis with the longest stride may be out of range. An offset that lies in a gap has no index. */
function indexOf({ shape, strides }: TensorArgument, offset: number): number[] | undefined {
  const all = shape.map((_, axis) => axis).filter((axis) => strides[axis] > 0);
  const long = all.filter((axis) => shape[axis] > 1);
  // A single row is overrun by further rows.
  const axes = (
    shape[0] === 1 && strides[0] > 0 && long.every((axis) => strides[axis] < strides[0]) ? [0, ...long] : long
  ).sort((a, b) => strides[b] - strides[a]);
  const index = shape.map(() => 0);
  let rest = offset;
  for (const axis of axes) {
    index[axis] = Math.floor(rest / strides[axis]);
    rest -= index[axis] * strides[axis];
    if (axis !== axes[0] && index[axis] >= shape[axis]) return undefined;
  }
  return rest === 0 ? index : undefined;
}

/**
 * Returns the argument that is a view of this storage and nearest to the address. Of several, it is one that the
 * source line names.
 */
export function tensorNear(
  launch: TritonLaunch,
  storage: Storage,
  address: number,
  line = '',
): NamedTensor | undefined {
  const words = new Set(line.match(/[\p{L}\p{N}_]+/gu));
  const distance = (tensor: NamedTensor): number =>
    Math.max(tensor.address - address, address + 1 - tensor.address - extentOf(tensor) * tensor.elementBytes, 0);
  const isNamed = ({ name }: NamedTensor): number => Number(words.has(name.replace(/[[.].*/, '')));
  return launch.args
    .flatMap(({ name, tensor }) => (tensor ? { name, ...tensor } : []))
    .filter((tensor) => tensor.address >= storage.address && tensor.address <= storage.address + storage.size)
    .sort((a, b) => isNamed(b) - isNamed(a) || distance(a) - distance(b))[0];
}

/** An example is "element 3000 of `x`, which has 3000". */
export function elementText(tensor: NamedTensor, address: number): string {
  const { name, shape, strides, elementBytes } = tensor;
  const offset = Math.floor((address - tensor.address) / elementBytes);
  const index = indexOf(tensor, offset);
  const count = countOf(tensor);
  if (extentOf(tensor) === count) {
    const position = shape.length > 1 && index ? ` (index ${listed(index)} of shape ${listed(shape)})` : '';
    return `element ${offset} of \`${name}\`, which has ${count}${position}`;
  }
  const layout = `which has shape ${listed(shape)} and strides ${listed(strides)}`;
  return `${index ? `element ${listed(index)} of` : `offset ${offset} from`} \`${name}\`, ${layout}`;
}
