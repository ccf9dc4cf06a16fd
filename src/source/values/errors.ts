/** Where GDB has a message for the same mistake, these are its words, as scripts and editors match on them. */

import { UserError } from '../../common/user-error.js';
import type { Address } from './model.js';

export class UnreadableMemory extends UserError {
  constructor(
    readonly address: Address,
    text: string,
  ) {
    super(`Cannot access memory at address ${text}`);
  }
}

export const valueErrors = {
  optimizedOut: () => new UserError('value has been optimized out'),
  unavailable: () => new UserError('value is not available'),
  tooLarge: (size: number) => new UserError(`value requires ${size} bytes, which is more than max-value-size`),
  notAnLvalue: () => new UserError('Left operand of assignment is not an lvalue.'),
  notModifiable: () => new UserError('Left operand of assignment is not a modifiable lvalue.'),
  notInMemory: () => new UserError('Attempt to take address of value not located in memory.'),
  notANumber: () => new UserError("Value can't be converted to integer."),
  noSuchElement: () => new UserError('no such vector element'),
  outsideExtent: (index: bigint, dimension: number, extent: bigint) =>
    new UserError(`Index ${index} is out of range: extent(${dimension}) is ${extent}.`),
  ambiguousMember: (name: string, type: string) =>
    new UserError(`Request for member '${name}' is ambiguous in type '${type}'. Name its class, as in BASE::${name}.`),
  unknownFloat: (size: number) => new UserError(`Floating-point numbers of ${size} bytes are not supported.`),
  invalidCast: () => new UserError('Invalid cast.'),
  noConversion: (from: string, to: string) =>
    new UserError(
      `Invalid cast: ${from} has no conversion to ${to}. To read its bytes as that, use {${to}} &EXPRESSION.`,
    ),
  noTruth: (type: string) => new UserError(`A value of type ${type} is neither true nor false. Test one of its parts.`),
  ambiguousBase: (base: string, type: string) =>
    new UserError(`Base class '${base}' is ambiguous in type '${type}'. Cast to the class between them first.`),
  incompleteType: (type: string) =>
    new UserError(
      `The debug info only declares ${type}, so its size and members are unknown. Build with -fstandalone-debug.`,
    ),
  pointerSpaces: (from: string, to: string) =>
    new UserError(`Cannot convert pointer-to-'${from}' to a pointer-to-'${to}'`),
  tooManyElements: () => new UserError('Too many array elements'),
  vectorCast: () => new UserError('Cannot convert between vector values of different sizes'),

  incompleteSpecifier: () => new UserError('Incomplete format specifier at end of format string'),
  unknownSpecifier: (letter: string) => new UserError(`Unrecognized format specifier '${letter}' in printf`),
  starInSpecifier: () => new UserError("`*' not supported for precision or width in printf"),
  fieldTooWide: (limit: number) => new UserError(`A width or precision in printf may not exceed ${limit}.`),
  argumentCount: () => new UserError('Wrong number of arguments for specified format-string'),
};
