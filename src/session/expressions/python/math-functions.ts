/** The functions that work on each element, and the reductions. */

import { BFLOAT16, FLOAT32, INT1 } from '../../../source/tensors/dtypes.js';
import { tensorErrors } from '../../../source/tensors/errors.js';
import type { Element, PythonObject, TensorView } from '../../../source/tensors/model.js';
import { asTensor, constant, constantNumber } from '../../../source/tensors/objects.js';
import { binary, compared, matrixProduct } from '../../../source/tensors/operators.js';
import { cast, promoted } from '../../../source/tensors/promotion.js';
import {
  cumulativeSum,
  type Library,
  REDUCTION_NAMES,
  type ReductionName,
  reduced,
} from '../../../source/tensors/reductions.js';
import { mapped, onlyElement, typeText } from '../../../source/tensors/tensor.js';
import { expressionErrors } from '../errors.js';
import type { Arguments, Call, PythonFunction } from './arguments.js';
import { pythonErrors } from './errors.js';

const ON_FLOATS: Readonly<Record<string, (x: number) => number>> = {
  exp: Math.exp,
  exp2: (x) => 2 ** x,
  log: Math.log,
  log2: Math.log2,
  log1p: Math.log1p,
  sqrt: Math.sqrt,
  sqrt_rn: Math.sqrt,
  rsqrt: (x) => 1 / Math.sqrt(x),
  sin: Math.sin,
  cos: Math.cos,
  tanh: Math.tanh,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  floor: Math.floor,
  ceil: Math.ceil,
};

const FLOAT_TESTS: Readonly<Record<string, (x: number) => boolean>> = {
  isnan: Number.isNaN,
  isinf: (x) => Math.abs(x) === Number.POSITIVE_INFINITY,
  isfinite: Number.isFinite,
};

/** A tensor of pointers is refused, as someone who asks whether it has NaNs means what it points to. */
function numbers(args: Arguments, { name }: Call): TensorView {
  const tensor = args.tensor(0);
  if (tensor.dtype.kind === 'pointer') throw tensorErrors.operands(name, typeText(tensor));
  return tensor;
}

function onFloats(apply: (x: number) => number): PythonFunction {
  return {
    parameters: 'x|input',
    run(args, call): PythonObject {
      const value = constantNumber(args.object(0));
      if (value !== undefined) return constant(apply(Number(value)));
      const tensor = numbers(args, call);
      return mapped(tensor.dtype.kind === 'float' ? tensor.dtype : FLOAT32, [tensor], (x) => apply(Number(x)));
    },
  };
}

function floatTest(test: (x: number) => boolean): PythonFunction {
  return {
    parameters: 'x|input',
    run: (args, call) => mapped(INT1, [numbers(args, call)], (x) => Number(test(Number(x)))),
  };
}

function magnitude<T extends Element>(value: T): Element {
  return typeof value === 'number' ? Math.abs(value) : value < 0n ? -value : value;
}

export function extreme(name: 'max' | 'min', left: PythonObject, right: PythonObject, library: Library): TensorView {
  const [first, second] = [left, right]
    .map(asTensor)
    .map((each) => (each.dtype === BFLOAT16 && library === 'triton' ? cast(each, FLOAT32) : each));
  const operands = promoted(first, second);
  return mapped(operands[0].dtype, operands, (a, b) => {
    if (typeof a !== 'number' || typeof b !== 'number') return a > b === (name === 'max') ? a : b;
    return library === 'triton' && Number.isNaN(a) ? b : library === 'triton' && Number.isNaN(b) ? a : Math[name](a, b);
  });
}

export function reduction(name: ReductionName): PythonFunction {
  const second = name === 'max' || name === 'min' ? 'return_indices ' : '';
  return {
    parameters: `input axis|dim ${second}keep_dims|keepdim|keepdims${name === 'sum' ? ' dtype' : ''}`,
    run(args, { library, namespace }): PythonObject {
      const tensor = name === 'sum' && args.has(3) ? cast(args.tensor(0), args.dtype(3)) : args.tensor(0);
      const request = {
        library,
        axes: args.has(1) ? args.integers(1) : undefined,
        keepsAxes: args.flag(second ? 3 : 2),
        onSkippedNan: () => namespace.environment.warn(pythonErrors.skippedNan(name)),
      };
      const result = reduced(name, tensor, request);
      if ((name !== 'max' && name !== 'min') || !args.flag(2)) return result;
      return { kind: 'tuple', items: [result, reduced(`arg${name}`, tensor, request)] };
    },
  };
}

function isClose(args: Arguments): TensorView {
  const [relative, absolute] = [1e-5, 1e-8].map((usual, index) =>
    args.has(2 + index) ? Number(constantNumber(floatOf(args.object(2 + index)))) : usual,
  );
  const takesNans = args.flag(4);
  return mapped(INT1, [args.tensor(0), args.tensor(1)], (first, second) => {
    const [a, b] = [Number(first), Number(second)];
    if (!Number.isFinite(a) || !Number.isFinite(b)) return Number(a === b || (takesNans && Object.is(a, b)));
    return Number(Math.abs(a - b) <= absolute + relative * Math.abs(b));
  });
}

export function floatOf(object: PythonObject): PythonObject {
  if (object.kind !== 'constant' || typeof object.value !== 'string')
    return constant(Number(constantNumber(object) ?? onlyElement(asTensor(object))));
  const text = object.value
    .trim()
    .toLowerCase()
    .replace(/inf(inity)?$/, 'Infinity');
  if (!text || (Number.isNaN(Number(text)) && !/^[-+]?nan$/.test(text)))
    throw expressionErrors.invalidNumber(object.value);
  return constant(Number(text));
}

const CLOSENESS = 'input other rtol atol equal_nan';

/** The first parameter of each is a tensor, so each is also a method. */
export const MATH_FUNCTIONS: Readonly<Record<string, PythonFunction>> = {
  ...Object.fromEntries(Object.entries(ON_FLOATS).map(([name, apply]) => [name, onFloats(apply)])),
  ...Object.fromEntries(Object.entries(FLOAT_TESTS).map(([name, test]) => [name, floatTest(test)])),
  ...Object.fromEntries(REDUCTION_NAMES.map((name) => [name, reduction(name)])),
  amax: reduction('max'),
  amin: reduction('min'),
  abs: {
    parameters: 'x|input',
    run(args, call): PythonObject {
      const value = constantNumber(args.object(0));
      if (value !== undefined) return constant(magnitude(value));
      const tensor = numbers(args, call);
      return mapped(tensor.dtype, [tensor], magnitude);
    },
  },
  maximum: { parameters: 'x y', run: (args, { library }) => extreme('max', args.operand(0), args.operand(1), library) },
  minimum: { parameters: 'x y', run: (args, { library }) => extreme('min', args.operand(0), args.operand(1), library) },
  clamp: {
    parameters: 'x min max',
    run(args, { library }): PythonObject {
      const raised = args.has(1) ? extreme('max', args.operand(0), args.operand(1), library) : args.tensor(0);
      return args.has(2) ? extreme('min', raised, args.operand(2), library) : raised;
    },
  },
  cdiv: {
    parameters: 'x div|y',
    run: (args) => binary('//', binary('+', args.object(0), binary('-', args.object(1), constant(1n))), args.object(1)),
  },
  cumsum: {
    parameters: 'input axis|dim',
    run: (args, { library }) => cumulativeSum(args.tensor(0), args.has(1) ? args.integer(1) : 0, library),
  },
  dot: {
    parameters: 'input other acc input_precision allow_tf32 max_num_imprecise_acc out_dtype',
    run(args): PythonObject {
      const product = matrixProduct(args.tensor(0), args.tensor(1));
      const sum = args.has(2) ? asTensor(binary('+', args.tensor(2), product)) : product;
      const asked = args.has(6) && product.dtype.kind === 'float' ? args.dtype(6) : product.dtype;
      return cast(sum, args.has(2) ? args.tensor(2).dtype : asked);
    },
  },
  matmul: { parameters: 'input other', run: (args) => matrixProduct(args.tensor(0), args.tensor(1)) },
  pow: { parameters: 'input exponent', run: (args) => binary('**', args.operand(0), args.operand(1)) },
  equal: {
    parameters: 'input other',
    run(args, { library }): PythonObject {
      const [first, second] = [args.tensor(0), args.tensor(1)];
      if (`${first.shape}` !== `${second.shape}`) return constant(false);
      return reduced('all', asTensor(compared('==', first, second)), { library });
    },
  },
  isclose: { parameters: CLOSENESS, run: isClose },
  allclose: { parameters: CLOSENESS, run: (args, { library }) => reduced('all', isClose(args), { library }) },
};
