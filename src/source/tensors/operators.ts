/** Operators give what they would in a kernel: Python's results on constants, and Triton's where a tensor takes part. */

import { FLOAT32, FLOAT64, INT1, INT32, INT64, isIntegral, isTrue, UINT64 } from './dtypes.js';
import { tensorErrors } from './errors.js';
import type { Dtype, Element, PythonObject, TensorView } from './model.js';
import { asTensor, constant, constantNumber, truthOf, typeOfObject } from './objects.js';
import { bitcast, cast, promoted } from './promotion.js';
import { broadcastShape, broadcastTo, countOf, elementsOf, mapped, scalarTensor, tabulated } from './tensor.js';

export type BinaryOperator = '+' | '-' | '*' | '/' | '//' | '%' | '**' | '&' | '|' | '^' | '<<' | '>>' | '@';
export type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'is' | 'is not' | 'in' | 'not in';
export type UnaryOperator = '-' | '+' | '~' | 'not';

const MOST_INTEGER_BITS = 4096;
const MOST_PRODUCTS = 2 ** 29;

function divisor<T extends Element>(value: T): T {
  if (!isTrue(value)) throw tensorErrors.divisionByZero();
  return value;
}

const ON_INTEGERS: Partial<Record<BinaryOperator, (a: bigint, b: bigint) => bigint>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '//': (a, b) => a / divisor(b),
  '%': (a, b) => a % divisor(b),
  '**': (a, b) => a ** b,
  '&': (a, b) => a & b,
  '|': (a, b) => a | b,
  '^': (a, b) => a ^ b,
  '<<': (a, b) => a << b,
  '>>': (a, b) => a >> b,
};

const ON_FLOATS: Partial<Record<BinaryOperator, (a: number, b: number) => number>> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  // JavaScript's own gives NaN for these.
  '**': (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Number.POSITIVE_INFINITY) ? 1 : a ** b),
};

const TESTS: Partial<Record<Comparison, (a: Element | string, b: Element | string) => boolean>> = {
  '==': (a, b) => a <= b && a >= b,
  '!=': (a, b) => !(a <= b && a >= b),
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

function misfit(operator: string, ...operands: PythonObject[]): Error {
  const lacking = operands.find((operand) => operand.kind === 'unavailable');
  return lacking ? tensorErrors.unavailable(lacking) : tensorErrors.operands(operator, ...operands.map(typeOfObject));
}

function isNumeric(object: PythonObject): boolean {
  return object.kind === 'tensor' || constantNumber(object) !== undefined;
}

function isPointer(object: PythonObject): boolean {
  return object.kind === 'tensor' && object.dtype.kind === 'pointer';
}

export function binary(operator: BinaryOperator, left: PythonObject, right: PythonObject): PythonObject {
  if (operator === '+' && left.kind === 'tuple' && right.kind === 'tuple')
    return { kind: 'tuple', items: [...left.items, ...right.items] };
  if (!isNumeric(left) || !isNumeric(right)) throw misfit(operator, left, right);
  if (isPointer(left) || isPointer(right)) return pointerArithmetic(operator, left, right);
  if (operator === '@') return matrixProduct(asTensor(left), asTensor(right));
  const [a, b] = [constantNumber(left), constantNumber(right)];
  if (a === undefined || b === undefined) return tensorArithmetic(operator, left, right);
  const result =
    typeof a === 'bigint' && typeof b === 'bigint' && operator !== '/' && !(operator === '**' && b < 0n)
      ? integerArithmetic(operator, a, b)
      : floatArithmetic(operator, Number(a), Number(b));
  if (result === undefined) throw misfit(operator, left, right);
  const isLogical = '&|^'.includes(operator) && [left, right].every((each) => typeOfObject(each) === 'constexpr[bool]');
  return constant(isLogical ? isTrue(result) : result);
}

function integerArithmetic(operator: BinaryOperator, a: bigint, b: bigint): bigint | undefined {
  const [bitsOfA, bitsOfB] = [a, b].map((each) => (each < 0n ? -each : each).toString(2).length);
  const bits = { '**': (bitsOfA - 1) * Number(b), '<<': bitsOfA + Number(b), '*': bitsOfA + bitsOfB }[
    operator as string
  ];
  if ((bits ?? 0) > MOST_INTEGER_BITS) throw tensorErrors.hugeInteger();
  if (b < 0n && (operator === '<<' || operator === '>>')) throw tensorErrors.badShift(b, 'an integer');
  if (operator === '**' && bitsOfA === 1 && b > 2n) return a ** (2n - (b % 2n));
  if (operator !== '//' && operator !== '%') return ON_INTEGERS[operator]?.(a, b);
  const rest = ((a % divisor(b)) + b) % b;
  return operator === '%' ? rest : (a - rest) / b;
}

function floatArithmetic(operator: BinaryOperator, a: number, b: number): number | undefined {
  if (operator === '/') return a / divisor(b);
  if (operator === '**' && a === 0 && b < 0) throw tensorErrors.divisionByZero();
  if (operator === '**' && a < 0 && b % 1) throw tensorErrors.complexPower();
  if (operator !== '//' && operator !== '%') return ON_FLOATS[operator]?.(a, b);
  const truncated = a % divisor(b);
  const rest = truncated === 0 ? 0 * Math.sign(b) : truncated < 0 === b < 0 ? truncated : truncated + b;
  if (operator === '%') return rest;
  return Math.round((a - truncated) / b) - (truncated !== 0 && rest !== truncated ? 1 : 0);
}

function tensorArithmetic(operator: BinaryOperator, left: PythonObject, right: PythonObject): TensorView {
  const operands = promoted(left, right, ['/', '//', '%'].includes(operator));
  const [first, second] =
    operator === '/' && isIntegral(operands[0].dtype) ? operands.map((each) => cast(each, FLOAT32)) : operands;
  const { dtype } = first;
  if (operator === '//' && dtype.kind === 'float') throw tensorErrors.floatFloorDivision();
  // The tensor on the left tells whether the sign is shifted in, whatever the type of the result.
  const shiftsSign = asTensor(left.kind === 'tensor' ? left : right).dtype.isSigned;
  const apply = dtype.kind === 'float' ? ON_FLOATS[operator] : integerOperation(operator, dtype, shiftsSign);
  if (!apply) throw misfit(operator, left, right);
  return mapped(dtype, [first, second], apply as (a: Element, b: Element) => Element);
}

function integerOperation(
  operator: BinaryOperator,
  { bits, name }: Dtype,
  shiftsSign: boolean,
): ((a: bigint, b: bigint) => bigint) | undefined {
  if (operator === '**') return wrappedPower;
  if (operator !== '<<' && operator !== '>>') return ON_INTEGERS[operator];
  return (a, b) => {
    if (b < 0n || b >= bits) throw tensorErrors.badShift(b, name);
    return operator === '<<' ? a << b : (shiftsSign ? BigInt.asIntN : BigInt.asUintN)(bits, a) >> b;
  };
}

function wrappedPower(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) throw tensorErrors.negativePower();
  let result = 1n;
  for (const bit of exponent.toString(2)) result = BigInt.asUintN(64, result * result * (bit === '1' ? base : 1n));
  return result;
}

/** Triton has no difference of two pointers. Here it counts elements, as in C. */
function pointerArithmetic(operator: BinaryOperator, left: PythonObject, right: PythonObject): TensorView {
  const [pointer, other] = (isPointer(left) ? [left, right] : [right, left]).map(asTensor);
  const size = BigInt(pointer.dtype.target?.size ?? 1);
  if (operator === '-' && pointer.dtype === other.dtype)
    return mapped(INT64, [pointer, other], (a, b) => (BigInt(a) - BigInt(b)) / size);
  if (!isIntegral(other.dtype) || !(operator === '+' || (operator === '-' && isPointer(left))))
    throw misfit(operator, left, right);
  const offsets = operator === '-' ? asTensor(unary('-', other)) : other;
  return mapped(pointer.dtype, [pointer, offsets], (a, b) => BigInt(a) + BigInt(b) * size);
}

/** As `tl.dot` does, it gives 32 bits for narrower operands. Each sum is rounded only once. */
export function matrixProduct(left: TensorView, right: TensorView): TensorView {
  const [rows, depth] = left.shape.length === 1 ? [1, ...left.shape] : left.shape.slice(-2);
  const [inner, columns = 1] = right.shape.slice(-2);
  if (depth === undefined || depth !== inner) throw tensorErrors.noProduct(left.shape, right.shape);
  const batch = broadcastShape([left.shape.slice(0, -2), right.shape.slice(0, -2)]);
  if (countOf(batch) * rows * columns * depth > MOST_PRODUCTS) throw tensorErrors.longProduct();
  const dtypes = [left.dtype, right.dtype];
  const isWhole = dtypes.every(isIntegral);
  if (dtypes.some(({ kind, bits }) => kind === 'pointer' || (isWhole && bits > 16))) throw misfit('@', left, right);
  const [a, b] = [left, right].map((operand) => {
    const shape = [...batch, ...operand.shape.slice(-2)];
    const at = elementsOf(broadcastTo(operand, shape));
    return Float64Array.from({ length: countOf(shape) }, (_, index) => Number(at(index)));
  });
  const shape = [...batch, ...left.shape.slice(-2, -1), ...(right.shape.length > 1 ? [columns] : [])];
  const dtype = isWhole ? INT32 : dtypes.includes(FLOAT64) ? FLOAT64 : FLOAT32;
  return tabulated(dtype, shape, (index) => {
    const row = Math.floor(index / columns);
    const start = Math.floor(row / rows) * depth * columns + (index % columns);
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += a[row * depth + k] * b[start + k * columns];
    return sum;
  });
}

export function unary(operator: UnaryOperator, operand: PythonObject): PythonObject {
  if (operator === 'not') {
    if (operand.kind !== 'tensor') return constant(!truthOf(operand));
    return operand.dtype === INT1 ? unary('~', operand) : scalarTensor(INT1, truthOf(operand) ? 0n : 1n);
  }
  const value = constantNumber(operand);
  if (value !== undefined && operator !== '~') return constant(operator === '-' ? -value : value);
  if (typeof value === 'bigint') return constant(~value);
  if (operand.kind !== 'tensor' || isPointer(operand) || (operator === '~' && operand.dtype.kind === 'float'))
    throw misfit(operator, operand);
  // Triton subtracts from zero, so the negative of 0.0 has no sign.
  if (operator === '-') return binary('-', scalarTensor(operand.dtype, 0n), operand);
  return mapped(operand.dtype, [operand], (element) => (operator === '~' ? ~element : element));
}

export function compared(operator: Comparison, left: PythonObject, right: PythonObject): PythonObject {
  if (left.kind === 'unavailable' || right.kind === 'unavailable') throw misfit(operator, left, right);
  const test = TESTS[operator];
  if (!test) {
    const holds = operator.startsWith('is') ? isSame(left, right) : contains(right, left);
    return constant(holds !== operator.includes('not'));
  }
  if (isNumeric(left) && isNumeric(right)) {
    const [a, b] = [constantNumber(left), constantNumber(right)];
    if (a !== undefined && b !== undefined) return constant(test(a, b));
    // Triton makes a tensor of a constant before it compares, so here a constant keeps its own type.
    const [first, second] = [left, right].map((each) =>
      isPointer(each) ? bitcast(asTensor(each), UINT64) : asTensor(each),
    );
    return mapped(INT1, promoted(first, second), (x, y) => (test(x, y) ? 1n : 0n));
  }
  if (operator !== '==' && operator !== '!=') throw misfit(operator, left, right);
  return constant(isEqual(left, right) === (operator === '=='));
}

function isSame(left: PythonObject, right: PythonObject): boolean {
  if (left.kind === 'constant' && right.kind === 'constant') return left.value === right.value;
  if (left.kind === 'dtype' && right.kind === 'dtype') return left.dtype === right.dtype;
  if (left.kind === 'opaque' && right.kind === 'opaque') return left.text === right.text;
  if (left.kind === 'tensor' && right.kind === 'tensor') throw misfit('is', left, right);
  return false;
}

function isEqual(left: PythonObject, right: PythonObject): boolean {
  if (isNumeric(left) && isNumeric(right)) return truthOf(compared('==', left, right));
  // An object of which only the spelling is known may have any idea of equality.
  if ([left.kind, right.kind].includes('unavailable') || (left.kind === 'opaque') !== (right.kind === 'opaque'))
    throw misfit('==', left, right);
  if (left.kind !== 'tuple' || right.kind !== 'tuple') return isSame(left, right);
  return left.items.length === right.items.length && left.items.every((item, at) => isEqual(item, right.items[at]));
}

function contains(container: PythonObject, item: PythonObject): boolean {
  if (container.kind === 'tuple') return container.items.some((each) => isEqual(each, item));
  if (container.kind !== 'tensor' || countOf(asTensor(item).shape) !== 1) throw misfit('in', item, container);
  const matches = asTensor(compared('==', container, item));
  const at = elementsOf(matches);
  for (let index = countOf(matches.shape) - 1; index >= 0; index--) if (at(index)) return true;
  return false;
}

/** `tl.where`. */
export function chosen(condition: PythonObject, left: PythonObject, right: PythonObject): TensorView {
  const arePointers = isPointer(left) && isPointer(right) && asTensor(left).dtype === asTensor(right).dtype;
  if (!arePointers && (isPointer(left) || isPointer(right))) throw misfit('where', left, right);
  const [first, second] = arePointers ? [left, right].map(asTensor) : promoted(left, right);
  return mapped(first.dtype, [asTensor(condition), first, second], (test, a, b) => (isTrue(test) ? a : b));
}
