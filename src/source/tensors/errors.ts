import { counted } from '../../common/counted.js';
import { UserError } from '../../common/user-error.js';
import type { Unavailable } from './model.js';

export function shapeText(shape: readonly number[]): string {
  return `(${shape.join(', ')}${shape.length === 1 ? ',' : ''})`;
}

export const tensorErrors = {
  tooLarge: (shape: readonly number[], limit: number) =>
    new UserError(`A tensor of shape ${shapeText(shape)} has more than ${limit} elements. Take a slice first.`),
  tooManyDimensions: (limit: number) => new UserError(`A tensor may have at most ${limit} dimensions.`),
  hugeInteger: () => new UserError('The integer would be too large. Use a float.'),
  noBroadcast: (first: readonly number[], second: readonly number[]) =>
    new UserError(
      `The shapes ${shapeText(first)} and ${shapeText(second)} do not broadcast. Add an axis, as in x[:, None].`,
    ),
  noReshape: (from: readonly number[], to: readonly number[]) =>
    new UserError(`A tensor of shape ${shapeText(from)} cannot take the shape ${shapeText(to)}.`),
  noProduct: (first: readonly number[], second: readonly number[]) =>
    new UserError(`Tensors of the shapes ${shapeText(first)} and ${shapeText(second)} have no matrix product.`),
  longProduct: () => new UserError('The matrix product would take too long. Take some rows or columns first.'),
  noAxis: (axis: number, rank: number) =>
    new UserError(`There is no axis ${axis}, as the tensor has ${counted(rank, 'dimension')}.`),
  noPermutation: (rank: number) => new UserError(`Name each of the ${rank} axes once.`),
  emptyReduction: (name: string) => new UserError(`A tensor with no elements has no ${name}.`),
  ambiguousTruth: (type: string) =>
    new UserError(`A tensor of type ${type} is neither true nor false. Use .any() or .all(), or index one element.`),
  notOneElement: (type: string) =>
    new UserError(`A tensor of type ${type} is not one number. Index an element, or use .any(), .all() or .sum().`),
  unavailable: ({ name = 'The value', reason }: Unavailable) =>
    new UserError(
      `${name} is <${reason}> here, so nothing can be computed from it. "info locals" shows what is known.`,
    ),
  expected: (what: string, type: string) => new UserError(`Expected ${what}, but this is ${type}.`),

  outOfRange: (index: number | bigint, axis: number, size: number) =>
    new UserError(`Index ${index} is out of range for axis ${axis}, which has size ${size}.`),
  tooManyIndices: (count: number, shape: readonly number[]) =>
    new UserError(
      shape.length === 0
        ? 'A scalar cannot be indexed.'
        : `A tensor of shape ${shapeText(shape)} takes at most ${shape.length} of these ${count} indices.`,
    ),
  maskShape: (mask: readonly number[], shape: readonly number[]) =>
    new UserError(`A mask of shape ${shapeText(mask)} does not fit axes of the sizes ${shapeText(shape)}.`),
  badIndex: (type: string) =>
    new UserError(`An index must be an integer, a slice, None, ... or a tensor of integers or booleans, not ${type}.`),
  twoEllipses: () => new UserError('An index may have only one "...".'),
  zeroStep: () => new UserError('The step may not be zero.'),

  operands: (operator: string, ...types: string[]) =>
    new UserError(`${operator} does not apply to ${types.join(' and ')}.`),
  noCommonType: (first: string, second: string) =>
    new UserError(`Triton does not mix ${first} and ${second}. Convert one first, as in x.to(tl.float32).`),
  mixedSigns: (first: string, second: string) =>
    new UserError(`Triton does not divide ${first} by ${second}, as their signs differ. Convert one with .to().`),
  scalarRange: (value: bigint, type: string) =>
    new UserError(`${value} is out of range for ${type}. Convert the tensor first, as in x.to(tl.int64).`),
  valueRange: (value: bigint, type: string) => new UserError(`${value} is out of range for ${type}.`),
  hugeScalar: (value: bigint) => new UserError(`${value} fits none of Triton's integer types.`),
  floatFloorDivision: () => new UserError('Triton has // only for integers. Use tl.floor(x / y).'),
  divisionByZero: () => new UserError('Division by zero'),
  badShift: (count: bigint, type: string) =>
    new UserError(`A shift of ${type} by ${count} has no defined result. Keep the count within the type's width.`),
  negativePower: () => new UserError('An integer tensor has no negative powers. Use x.to(tl.float32) first.'),
  complexPower: () => new UserError('The power is not a real number.'),
  noCast: (from: string, to: string) => new UserError(`Triton does not convert ${from} to ${to}.`),
  bitcastSize: (from: string, to: string) => new UserError(`A bitcast needs equal sizes, unlike ${from} and ${to}.`),

  pointerIndex: () =>
    new UserError(
      'A pointer takes one offset, or a slice with an end, as in p[0:8]. p.tensor is the whole tensor that it points into.',
    ),
  noLaunch: () =>
    new UserError("The shapes of this launch's tensors are not known. Read from the pointer, as in p[0:8]."),
  noTarget: () => new UserError('It points into none of the tensors that the kernel was given. Use p[0:8] or tl.load.'),
  unreadableElement: (index: string, pointer: string) =>
    new UserError(`Cannot load ${index ? `element [${index}], at ` : 'from '}${pointer}. Leave it out with mask=.`),
  noAddress: () =>
    new UserError(
      'Only elements in memory, such as x_ptr[3], have an address. Use "print/x" for the bits of other values.',
    ),
  notContiguous: () =>
    new UserError('These elements do not lie in one run of memory. Take one element, or a part of one row.'),
  keptValue: (name: string) =>
    new UserError(
      `Cannot assign to ${name}: the debugger has only a copy, and the kernel would go on with the value in its registers. ` +
        'Memory can be set, as in x_ptr[3] = 0.',
    ),
  notAssignable: () =>
    new UserError('Only a $variable, or elements in memory such as x_ptr[3] or x_ptr[0:8], can be assigned to.'),
};
