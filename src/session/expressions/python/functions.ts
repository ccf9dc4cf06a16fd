/** The functions that an expression can call: Python's own, and those of `tl` and `torch` that make or reshape tensors. */

import { blockOf } from '../../../source/tensors/block-pointers.js';
import { FLOAT32, FLOAT64, INT1, INT32, INT64, pointerTo } from '../../../source/tensors/dtypes.js';
import { tensorErrors } from '../../../source/tensors/errors.js';
import { columnsOf, indexed, nonzero } from '../../../source/tensors/indexing.js';
import type { Dtype, Element, PythonObject, TensorView } from '../../../source/tensors/model.js';
import {
  asTensor,
  constant,
  constantNumber,
  integers,
  NONE,
  truthOf,
  unexpected,
} from '../../../source/tensors/objects.js';
import { chosen, compared } from '../../../source/tensors/operators.js';
import { loaded, pointeeIn, targetOfPointers } from '../../../source/tensors/pointers.js';
import { bitcast, cast } from '../../../source/tensors/promotion.js';
import { reduced } from '../../../source/tensors/reductions.js';
import {
  axisIn,
  broadcastTo,
  checkedCount,
  countOf,
  elementsOf,
  mapped,
  onlyElement,
  permuted,
  reshaped,
  scalarTensor,
  tabulated,
} from '../../../source/tensors/tensor.js';
import { floatRepr } from '../../../source/tensors/text.js';
import type { Arguments, Call, PythonFunction } from './arguments.js';
import { pythonErrors } from './errors.js';
import { extreme, floatOf, MATH_FUNCTIONS, reduction } from './math-functions.js';

function ofGrid(field: 'programId' | 'grid'): PythonFunction {
  return {
    parameters: 'axis',
    run(args, { name, namespace }): PythonObject {
      const value = namespace.requireScope(name)[field][args.integer(0)];
      if (value === undefined) throw pythonErrors.gridAxis();
      return scalarTensor(INT32, value);
    },
  };
}

function filled(shape: readonly number[], value: PythonObject, dtype: Dtype): TensorView {
  if (shape.some((size) => size < 0)) throw tensorErrors.noReshape([], shape);
  checkedCount(shape);
  return broadcastTo(scalarTensor(dtype, constantNumber(value) ?? onlyElement(asTensor(value))), shape);
}

/** The arguments that only tune the access have no effect. */
function load(args: Arguments, { namespace }: Call): TensorView {
  const { memory, passed, environment } = namespace;
  const source = args.object(0);
  const block = blockOf(source);
  if (!block && source.kind === 'tuple' && source.fields?.includes('block_shape')) throw pythonErrors.descriptorLoad();
  const pointers = block?.pointers ?? asTensor(source);
  const mask =
    block?.maskFor(args.has(3) ? args.integers(3) : []) ?? asTensor(args.has(1) ? args.object(1) : constant(true));
  const padsWithNan = args.has(4) && truthOf(compared('==', args.object(4), constant('nan')));
  const other = asTensor(args.has(2) ? args.object(2) : constant(padsWithNan ? Number.NaN : 0n));
  const result = loaded(memory, { pointers, mask, other, passed });
  const target = targetOfPointers(passed, pointers);
  if (!target) return result;
  const isOutside = mapped(INT1, [pointers, mask], (at, isOn) =>
    Number(Boolean(isOn) && !pointeeIn(target, Number(at)).indices),
  );
  const count = Number(onlyElement(reduced('count_nonzero', isOutside, { library: 'torch' })));
  if (count > 0) environment.warn(pythonErrors.loadsOutside(count, target.name));
  return result;
}

/** With no order, the last two axes change places. */
export function transposed(tensor: TensorView, order: readonly number[] = []): TensorView {
  const rank = tensor.shape.length;
  const usual = [...tensor.shape.keys()].map((axis) => (rank < 2 || axis < rank - 2 ? axis : 2 * rank - 3 - axis));
  return permuted(tensor, order.length > 0 ? order : usual);
}

/** As Python's own numbers. */
function itemOf(tensor: TensorView): PythonObject {
  const element = onlyElement(tensor);
  return constant(tensor.dtype === INT1 ? element === 1n : element);
}

function converting(dtype: Dtype): PythonFunction {
  return { parameters: 'input', run: (args) => cast(args.tensor(0), dtype) };
}

const CAST: PythonFunction = {
  parameters: 'input dtype bitcast',
  run(args): PythonObject {
    const dtype = args.dtype(1);
    // To a kernel, the cast of a pointer to an integer is its address.
    const tensor = dtype.kind === 'float' ? args.tensor(0) : asTensor(args.object(0));
    return (args.flag(2) ? bitcast : cast)(tensor, dtype);
  },
};

const RESHAPE: PythonFunction = {
  parameters: 'input *shape',
  run: (args) => reshaped(args.tensor(0), args.restIntegers(1)),
};
const FLATTEN: PythonFunction = { parameters: 'input', run: (args) => reshaped(args.tensor(0), [-1]) };
const PERMUTE: PythonFunction = {
  parameters: 'input *dims',
  run: (args) => transposed(args.tensor(0), args.restIntegers(1)),
};

const EXPAND: PythonFunction = {
  parameters: 'input axis|dim',
  run(args): PythonObject {
    const tensor = asTensor(args.object(0));
    const before = axisIn(tensor.shape.length + 1, args.integer(1));
    return indexed(tensor, [...Array.from({ length: before }, () => ({ kind: 'slice' }) as const), NONE]);
  },
};

/** A hint to the compiler gives its operand back. */
const HINT: PythonFunction = { parameters: 'input values', run: (args) => args.object(0) };

/** The sorted values that occur. All NaNs count as one. */
function unique(tensor: TensorView): TensorView {
  const at = elementsOf(tensor);
  const found = new Set<Element>();
  for (let index = countOf(tensor.shape) - 1; index >= 0; index--) found.add(at(index));
  const sorted = [...found].sort((a, b) => (a < b || Number.isNaN(b) ? -1 : 1));
  return tabulated(tensor.dtype, [sorted.length], (index) => sorted[index]);
}

/** The first parameter of each is a tensor, so each is a method as well as a function of a module. */
const TENSOR_FUNCTIONS: Readonly<Record<string, PythonFunction>> = {
  ...MATH_FUNCTIONS,
  cast: CAST,
  reshape: RESHAPE,
  flatten: FLATTEN,
  ravel: FLATTEN,
  permute: PERMUTE,
  trans: PERMUTE,
  expand_dims: EXPAND,
  unsqueeze: EXPAND,
  broadcast_to: {
    parameters: 'input *shape',
    run: (args) => broadcastTo(asTensor(args.object(0)), filled(args.restIntegers(1), constant(0n), INT1).shape),
  },
  flip: {
    parameters: 'x dim|dims',
    run(args): PythonObject {
      const tensor = args.tensor(0);
      const axes = (args.has(1) ? args.integers(1) : [-1]).map((axis) => axisIn(tensor.shape.length, axis));
      return indexed(
        tensor,
        tensor.shape.map((_, axis) => ({ kind: 'slice', step: axes.includes(axis) ? -1 : 1 })),
      );
    },
  },
  unique: { parameters: 'input', run: (args) => unique(args.tensor(0)) },
  nonzero: { parameters: 'input', run: (args) => nonzero(args.tensor(0)) },
  argwhere: { parameters: 'input', run: (args) => nonzero(args.tensor(0)) },
  load: {
    parameters: 'pointer mask other boundary_check padding_option cache_modifier eviction_policy volatile',
    run: load,
  },
};

export const METHODS: ReadonlyMap<string, PythonFunction> = new Map(
  Object.entries<PythonFunction>({
    ...TENSOR_FUNCTIONS,
    to: CAST,
    astype: CAST,
    float: converting(FLOAT32),
    double: converting(FLOAT64),
    int: converting(INT32),
    long: converting(INT64),
    bool: converting(INT1),
    view: {
      parameters: 'input *shape',
      run: (args, call) =>
        args.object(1).kind === 'dtype' ? bitcast(args.tensor(0), args.dtype(1)) : RESHAPE.run(args, call),
    },
    item: { parameters: 'input', run: (args) => itemOf(args.tensor(0)) },
    numel: { parameters: 'input', run: (args) => constant(BigInt(countOf(args.layout(0).shape))) },
    size: { parameters: 'input dim', run: (args) => ofAxes(args, 'shape') },
    stride: { parameters: 'input dim', run: (args) => ofAxes(args, 'strides') },
  }),
);

function ofAxes(args: Arguments, field: 'shape' | 'strides'): PythonObject {
  const values = args.layout(0)[field];
  return args.has(1) ? constant(BigInt(values[axisIn(values.length, args.integer(1))])) : integers(values);
}

export const MODULE_FUNCTIONS: ReadonlyMap<string, PythonFunction> = new Map(
  Object.entries<PythonFunction>({
    ...TENSOR_FUNCTIONS,
    constexpr: HINT,
    multiple_of: HINT,
    max_contiguous: HINT,
    max_constancy: HINT,
    program_id: ofGrid('programId'),
    num_programs: ofGrid('grid'),
    arange: {
      parameters: 'start end layout',
      run(args, { library }): PythonObject {
        const [start, end] = args.has(1) ? [args.integer(0), args.integer(1)] : [0, args.integer(0)];
        return tabulated(library === 'torch' ? INT64 : INT32, [Math.max(end - start, 0)], (index) => start + index);
      },
    },
    zeros: {
      parameters: 'shape dtype layout',
      run: (args) => filled(args.integers(0), constant(0n), args.has(1) ? args.dtype(1) : FLOAT32),
    },
    zeros_like: {
      parameters: 'input',
      run: (args) => filled(args.tensor(0).shape, constant(0n), args.tensor(0).dtype),
    },
    full: {
      parameters: 'shape value dtype layout',
      run: (args) =>
        filled(args.integers(0), args.object(1), args.has(2) ? args.dtype(2) : asTensor(args.object(1)).dtype),
    },
    where: {
      parameters: 'condition x y',
      run: (args) =>
        args.has(1)
          ? chosen(args.object(0), args.object(1), args.object(2))
          : { kind: 'tuple', items: columnsOf(nonzero(args.tensor(0))) },
    },
    pointer_type: { parameters: 'element_ty', run: (args) => ({ kind: 'dtype', dtype: pointerTo(args.dtype(0)) }) },
  }),
);

/** Python's `max` takes the elements of one sequence, or several operands. With a tensor among those, it is `tl.maximum`. */
function builtInExtreme(name: 'max' | 'min'): PythonFunction {
  return {
    parameters: 'first *others',
    run(args, call): PythonObject {
      const first = args.object(0);
      if (!args.has(1) && first.kind !== 'tuple') return reduction(name).run(args, call);
      const operands = !args.has(1) && first.kind === 'tuple' ? first.items : args.rest(0);
      if (operands.length === 0) throw tensorErrors.emptyReduction(name);
      return operands.reduce((a, b) => {
        if (a.kind !== 'constant' || b.kind !== 'constant') return extreme(name, a, b, 'triton');
        return truthOf(compared(name === 'max' ? '>' : '<', b, a)) ? b : a;
      });
    },
  };
}

function lengthOf(args: Arguments): number {
  const object = args.operand(0);
  if (object.kind === 'tuple') return object.items.length;
  if (object.kind === 'constant' && typeof object.value === 'string') return [...object.value].length;
  if (object.kind !== 'tensor' || object.shape.length === 0)
    throw unexpected('a tuple or a tensor with an axis', object);
  return object.shape[0];
}

function integerOf(object: PythonObject): bigint {
  const value = constantNumber(object) ?? onlyElement(asTensor(object));
  if (typeof value === 'number' && !Number.isFinite(value)) throw pythonErrors.notAnInteger(floatRepr(value));
  return typeof value === 'number' ? BigInt(Math.trunc(value)) : value;
}

/** With no module before it, a name is one of Python's own functions, or else any of a module's. */
export const BARE_FUNCTIONS: ReadonlyMap<string, PythonFunction> = new Map([
  ...MODULE_FUNCTIONS,
  ...Object.entries<PythonFunction>({
    len: { parameters: 'object', run: (args) => constant(BigInt(lengthOf(args))) },
    max: builtInExtreme('max'),
    min: builtInExtreme('min'),
    int: { parameters: 'x', run: (args) => constant(integerOf(args.object(0))) },
    float: { parameters: 'x', run: (args) => floatOf(args.object(0)) },
    bool: { parameters: 'x', run: (args) => constant(truthOf(args.object(0))) },
  }),
]);
