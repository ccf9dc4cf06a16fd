/** The types in which Triton computes, and its casts. The rules are those of its `language/semantic.py`. */

import { BFLOAT16, castElement, FLOAT16, FLOAT32, FLOAT64, isIntegral } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Dtype, PythonObject, TensorView } from './model.js';
import { asTensor, constantNumber, holds } from './objects.js';
import { mapped, scalarTensor } from './tensor.js';

const KINDS: readonly Dtype['kind'][] = ['bool', 'int', 'float'];

function promotedIntegers(first: Dtype, second: Dtype): Dtype {
  if (first.isSigned === second.isSigned) return first.bits > second.bits ? first : second;
  const [signed, unsigned] = first.isSigned ? [first, second] : [second, first];
  return unsigned.bits >= signed.bits ? unsigned : signed;
}

/** There is no division in 16 bits. */
function dividing(dtype: Dtype): Dtype {
  return dtype === FLOAT16 || dtype === BFLOAT16 ? FLOAT32 : dtype;
}

function promotedTensors(first: Dtype, second: Dtype, divides: boolean): Dtype {
  const both = [first, second];
  const widest = [FLOAT64, FLOAT32, FLOAT16].find((each) => both.includes(each));
  if (widest) return widest;
  if (both.includes(BFLOAT16)) return first === second ? BFLOAT16 : FLOAT32;
  if (first.kind === 'float' && second.kind === 'float') return first === second ? first : FLOAT16;
  if (!both.every(isIntegral)) throw tensorErrors.noCommonType(first.name, second.name);
  if (divides && first.isSigned !== second.isSigned) throw tensorErrors.mixedSigns(first.name, second.name);
  return promotedIntegers(first, second);
}

/** Both operands in the type of the computation. A constant takes the tensor's type, unless it is of a higher kind. */
export function promoted(left: PythonObject, right: PythonObject, divides = false): [TensorView, TensorView] {
  const [first, second] = [asTensor(left).dtype, asTensor(right).dtype];
  const [weak, strong] = left.kind === 'constant' ? [first, second] : [second, first];
  const yields = left.kind !== right.kind && KINDS.indexOf(weak.kind) <= KINDS.indexOf(strong.kind);
  const common = yields ? strong : promotedTensors(first, second, divides);
  const dtype = divides ? dividing(common) : common;
  const convert = (operand: PythonObject): TensorView => {
    const value = constantNumber(operand);
    if (value === undefined) return cast(asTensor(operand), dtype);
    if (typeof value === 'bigint' && isIntegral(dtype) && !holds(dtype, value))
      throw tensorErrors.scalarRange(value, dtype.name);
    // Triton's builder takes a narrow float's value as a C float.
    return scalarTensor(dtype, dtype.kind === 'float' && dtype.bits < 32 ? Math.fround(Number(value)) : value);
  };
  return [convert(left), convert(right)];
}

export function cast(tensor: TensorView, to: Dtype): TensorView {
  const from = tensor.dtype;
  if (from === to) return tensor;
  const kinds = [from.kind, to.kind];
  if (kinds.includes('pointer') && kinds.includes('float')) throw tensorErrors.noCast(from.name, to.name);
  return mapped(to, [tensor], (element) => castElement(element, to));
}

export function bitcast(tensor: TensorView, to: Dtype): TensorView {
  const { dtype, shape, strides, offset, storage } = tensor;
  if (dtype.bits !== to.bits) throw tensorErrors.bitcastSize(dtype.name, to.name);
  return { kind: 'tensor', dtype: to, shape, strides, offset, storage };
}
