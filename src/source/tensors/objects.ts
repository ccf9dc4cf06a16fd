/** The questions that Python asks of any value. */

import { FLOAT32, FLOAT64, INT1, INT32, INT64, isIntegral, isTrue, rangeOf, UINT32, UINT64 } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Constant, Dtype, PythonObject, TensorView, Tuple } from './model.js';
import {
  checkedCount,
  copied,
  countOf,
  gathered,
  isContiguous,
  MOST_ELEMENTS,
  onlyElement,
  scalarTensor,
  typeText,
} from './tensor.js';

export function constant(value: Constant['value']): Constant {
  return { kind: 'constant', value };
}

export const NONE = constant(null);

export function integers(values: readonly number[]): Tuple {
  return { kind: 'tuple', items: values.map((value) => constant(BigInt(value))) };
}

export function isNone(object: PythonObject): boolean {
  return object.kind === 'constant' && object.value === null;
}

/** Undefined unless it is a constant number or boolean. */
export function constantNumber(object: PythonObject): bigint | number | undefined {
  if (object.kind !== 'constant' || object.value === null || typeof object.value === 'string') return undefined;
  return typeof object.value === 'boolean' ? BigInt(object.value) : object.value;
}

const CONSTANT_TYPES: Readonly<Record<string, string>> = {
  bigint: 'int',
  number: 'float',
  boolean: 'bool',
  string: 'str',
  object: 'NoneType',
};

/** As `whatis` shows it. */
export function typeOfObject(object: PythonObject): string {
  switch (object.kind) {
    case 'tensor':
      return typeText(object);
    case 'constant':
      return `constexpr[${CONSTANT_TYPES[typeof object.value]}]`;
    case 'tuple':
      return object.type ?? `tuple[${object.items.map(typeOfObject).join(', ')}]`;
    case 'dtype':
      return 'constexpr[dtype]';
    case 'opaque':
      return 'constexpr';
    case 'unavailable':
      return `<${object.reason}>`;
  }
}

/** The error for an object that is not `what` was needed. */
export function unexpected(what: string, object: PythonObject): Error {
  if (object.kind === 'unavailable') return tensorErrors.unavailable(object);
  return tensorErrors.expected(what, typeOfObject(object));
}

const SMALLEST_NORMAL_FLOAT32 = 2 ** -126;
const LARGEST_FLOAT32 = (2 - 2 ** -23) * 2 ** 127;

/** A constant gets the type that Triton gives it. */
export function asTensor(object: PythonObject): TensorView {
  if (object.kind === 'tensor') return object;
  const value = constantNumber(object);
  if (value === undefined) throw unexpected('a tensor or a number', object);
  if (typeof value === 'number') {
    const size = Math.abs(value);
    const isWide = Number.isFinite(size) && size !== 0 && (size < SMALLEST_NORMAL_FLOAT32 || size > LARGEST_FLOAT32);
    return scalarTensor(isWide ? FLOAT64 : FLOAT32, value);
  }
  if (typeof (object as Constant).value === 'boolean') return scalarTensor(INT1, value);
  const dtype = [INT32, UINT32, INT64, UINT64].find((each) => holds(each, value));
  if (!dtype) throw tensorErrors.hugeScalar(value);
  return scalarTensor(dtype, value);
}

export function holds(dtype: Dtype, value: bigint): boolean {
  const [least, most] = rangeOf(dtype);
  return least <= value && value <= most;
}

/** It may be a constant or a scalar. */
export function asInteger(object: PythonObject): number {
  const isScalar = object.kind === 'tensor' && isIntegral(object.dtype) && object.shape.length === 0;
  const value = isScalar ? onlyElement(object) : constantNumber(object);
  if (typeof value !== 'bigint') throw unexpected('an integer', object);
  return Number(value);
}

export function checkOneNumber(object: PythonObject): void {
  if (asTensor(object).shape.length > 0) throw tensorErrors.notOneElement(typeOfObject(object));
}

export function truthOf(object: PythonObject): boolean {
  if (object.kind === 'unavailable') throw tensorErrors.unavailable(object);
  if (object.kind === 'constant') return Boolean(object.value) || Number.isNaN(object.value);
  if (object.kind !== 'tensor') return object.kind !== 'tuple' || object.items.length > 0;
  if (countOf(object.shape) !== 1) throw tensorErrors.ambiguousTruth(typeText(object));
  return isTrue(onlyElement(object));
}

/** The object with all its elements read, so that it stays as it is when the program goes on. */
export function snapshotOf(object: PythonObject): PythonObject {
  if (object.kind === 'tuple') return { ...object, items: object.items.map(snapshotOf) };
  if (object.kind !== 'tensor') return object;
  return countOf(object.shape) > MOST_ELEMENTS ? { kind: 'unavailable', reason: 'too large to keep' } : copied(object);
}

/** The bytes of all its tensors. */
export function bytesOfObject(object: PythonObject): Uint8Array {
  if (object.kind === 'tuple') return Buffer.concat(object.items.map(bytesOfObject));
  if (object.kind !== 'tensor') return new Uint8Array(0);
  // The history would otherwise hold a large tensor twice.
  const { storage, offset, dtype, shape } = object;
  return isContiguous(object) ? storage.read(offset * dtype.size, checkedCount(shape) * dtype.size) : gathered(object);
}
