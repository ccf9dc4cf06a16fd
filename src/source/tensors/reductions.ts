/** Reductions and scans. Their types and their handling of NaN are Triton's, or PyTorch's under its own spelling. */

import { BFLOAT16, FLOAT32, FLOAT64, INT1, INT32, INT64, isTrue, UINT32 } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Dtype, Element, TensorView } from './model.js';
import { axisIn, countOf, elementsOf, permuted, tabulated, typeText } from './tensor.js';

export type Library = 'triton' | 'torch';

export interface ReductionRequest {
  readonly library: Library;
  /** All axes, if it is undefined. */
  readonly axes?: readonly number[];
  readonly keepsAxes?: boolean;
  /** It is called if Triton's way of leaving out NaNs has made a difference. */
  onSkippedNan?(): void;
}

/** The elements that one result is made of. */
interface Run {
  readonly count: number;
  at(index: number): Element;
}

interface Reduction {
  dtype(input: Dtype, library: Library): Dtype;
  of(run: Run, input: Dtype, request: ReductionRequest): Element;
}

function sumType(input: Dtype, library: Library): Dtype {
  if (input.kind === 'float') return input.bits < 16 ? FLOAT32 : input;
  if (library === 'torch') return INT64;
  return input.bits >= 32 ? input : input.isSigned ? INT32 : UINT32;
}

function extremeType(input: Dtype, library: Library): Dtype {
  return library === 'torch' || input.bits >= 32 ? input : input.kind === 'float' ? FLOAT32 : INT32;
}

const indexType = (_: Dtype, library: Library): Dtype => (library === 'torch' ? INT64 : INT32);

function add(a: Element, b: Element): Element {
  return typeof a === 'number' ? a + Number(b) : a + BigInt(b);
}

function folded({ count, at }: Run, first: Element, step: (total: Element, element: Element) => Element): Element {
  let total = first;
  for (let index = 0; index < count; index++) total = step(total, at(index));
  return total;
}

function sum(run: Run, input: Dtype): Element {
  return folded(run, input.kind === 'float' ? 0 : 0n, add);
}

function extremeIndex({ count, at }: Run, name: 'max' | 'min', request: ReductionRequest): number {
  if (count === 0) throw tensorErrors.emptyReduction(name);
  let [best, bestValue] = [-1, at(0)];
  let hasNan = false;
  for (let index = 0; index < count; index++) {
    const value = at(index);
    if (Number.isNaN(value)) {
      if (request.library === 'torch') return index;
      hasNan = true;
    } else if (best < 0 || (name === 'max' ? value > bestValue : value < bestValue)) [best, bestValue] = [index, value];
  }
  if (hasNan && best >= 0) request.onSkippedNan?.();
  return Math.max(best, 0);
}

function countTrue(run: Run): bigint {
  return BigInt(folded(run, 0, (total, element) => Number(total) + Number(isTrue(element))));
}

const REDUCTIONS = {
  sum: { dtype: sumType, of: sum },
  prod: {
    dtype: sumType,
    of: (run, input) =>
      folded(run, input.kind === 'float' ? 1 : 1n, (a, b) =>
        typeof a === 'number' ? a * Number(b) : BigInt.asIntN(64, a * BigInt(b)),
      ),
  },
  mean: {
    dtype: (input) => (input === FLOAT64 ? FLOAT64 : FLOAT32),
    of: (run, input) => Number(sum(run, input)) / run.count,
  },
  max: { dtype: extremeType, of: (run, _, request) => run.at(extremeIndex(run, 'max', request)) },
  min: { dtype: extremeType, of: (run, _, request) => run.at(extremeIndex(run, 'min', request)) },
  argmax: { dtype: indexType, of: (run, _, request) => extremeIndex(run, 'max', request) },
  argmin: { dtype: indexType, of: (run, _, request) => extremeIndex(run, 'min', request) },
  any: { dtype: () => INT1, of: (run) => Number(countTrue(run) > 0) },
  all: { dtype: () => INT1, of: (run) => Number(countTrue(run) === BigInt(run.count)) },
  count_nonzero: { dtype: () => INT64, of: countTrue },
} satisfies Record<string, Reduction>;

export type ReductionName = keyof typeof REDUCTIONS;
export const REDUCTION_NAMES = Object.keys(REDUCTIONS) as ReductionName[];

/** Floats are added in double precision, so a sum can differ in its last bits from one that the kernel makes. */
export function reduced(name: ReductionName, tensor: TensorView, request: ReductionRequest): TensorView {
  const { shape, dtype } = tensor;
  if (dtype.kind === 'pointer' && name !== 'max' && name !== 'min') throw tensorErrors.operands(name, typeText(tensor));
  const all = shape.map((_, axis) => axis);
  const axes = request.axes?.map((axis) => axisIn(shape.length, axis)) ?? all;
  const [kept, gone] = [false, true].map((isGone) => all.filter((axis) => axes.includes(axis) === isGone));
  const count = countOf(gone.map((axis) => shape[axis]));
  const at = elementsOf(permuted(tensor, [...kept, ...gone]));
  const reduction: Reduction = REDUCTIONS[name];
  const result = (request.keepsAxes ? all : kept).map((axis) => (gone.includes(axis) ? 1 : shape[axis]));
  return tabulated(reduction.dtype(dtype, request.library), result, (row) =>
    reduction.of({ count, at: (index) => at(row * count + index) }, dtype, request),
  );
}

export function cumulativeSum(tensor: TensorView, axis: number, library: Library): TensorView {
  const { shape, dtype } = tensor;
  if (dtype.kind === 'pointer') throw tensorErrors.operands('cumsum', typeText(tensor));
  const along = axisIn(shape.length, axis);
  const inner = countOf(shape.slice(along + 1));
  const at = elementsOf(tensor);
  const totals: Element[] = [];
  return tabulated(dtype === BFLOAT16 && library === 'triton' ? FLOAT32 : sumType(dtype, library), shape, (index) => {
    const isFirst = Math.floor(index / inner) % shape[along] === 0;
    totals[index % inner] = isFirst ? at(index) : add(totals[index % inner], at(index));
    return totals[index % inner];
  });
}
