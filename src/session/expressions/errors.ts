/** Where GDB has a message for the same mistake, these are its words, as scripts and editors match on them. */
import { UserError } from '../../common/user-error.js';

export const expressionErrors = {
  syntax: (rest: string) => new UserError(`A syntax error in expression, near \`${rest}'.`),
  junk: () => new UserError('Junk after end of expression.'),
  tooDeep: (limit: number) =>
    new UserError(`The expression is nested more than ${limit} levels deep. Split it with convenience variables.`),
  tooLong: (limit: number) => new UserError(`The expression is longer than ${limit} characters.`),
  invalidCharacter: (character: string) => new UserError(`Invalid character '${character}' in expression.`),
  invalidNumber: (text: string) => new UserError(`Invalid number "${text}".`),
  numberTooLarge: () => new UserError('Numeric constant too large.'),
  unterminatedString: () => new UserError('Unterminated string in expression.'),
  unmatchedQuote: () => new UserError('Unmatched single quote.'),
  emptyCharacter: () => new UserError('A character constant must contain at least one character.'),
  invalidCharacterConstant: () => new UserError('Invalid character constant.'),
  badFormatString: () => new UserError('Bad format string'),
  badPrintfArguments: () => new UserError('Invalid argument syntax'),

  unclosedMacro: (name: string) => new UserError(`Malformed argument list for macro \`${name}'.`),
  macroArguments: (name: string, expected: number, given: number) =>
    new UserError(`Wrong number of arguments to macro \`${name}' (expected ${expected}, got ${given}).`),
  entryOfOther: (name: string) => new UserError(`@entry can be used only for function parameters, not for "${name}"`),
  noSymbol: (name: string) => new UserError(`No symbol "${name}" in current context.`),
  notInNamespace: (name: string, namespace: string) =>
    new UserError(`No symbol "${name}" in namespace "${namespace}".`),
  notInFunction: (name: string) => new UserError(`No symbol "${name}" in specified context.`),
  noField: (name: string) => new UserError(`There is no field named ${name}`),
  noTaggedType: (tag: string, name: string) => new UserError(`No ${tag} type named ${name}.`),
  noSpace: (name: string, known: readonly string[]) =>
    new UserError(`There is no address space named "${name}". The spaces are ${known.join(', ')}.`),
  typeAsExpression: () => new UserError('Attempt to use a type name as an expression'),
  noFrameFor: (name: string) => new UserError(`No frame is currently executing in block ${name}.`),
  needsWave: (what: string) => new UserError(`${what} belongs to a wave. Select one with "thread".`),
  notLoaded: () => new UserError('The device code is not loaded yet. Run the program up to a kernel first.'),
  hostOnly: (name: string) =>
    new UserError(`${name} is a host value that is neither a number nor a pointer, so device code cannot use it.`),

  noMember: (name: string, hasMethods = false) =>
    new UserError(`There is no member ${hasMethods ? 'or method ' : ''}named ${name}.`),
  notAStructure: (throughPointer: boolean) =>
    new UserError(
      `Attempt to extract a component of a value that is not a structure${throughPointer ? ' pointer' : ''}.`,
    ),
  notAPointer: () => new UserError('Attempt to take contents of a non-pointer value.'),
  genericPointer: () => new UserError('Attempt to dereference a generic pointer.'),
  cannotSubscript: (type: string) => new UserError(`cannot subscript something of type \`${type}'`),
  indexCount: (name: string, rank: number) =>
    new UserError(`This ${name} has rank ${rank}, so it takes ${rank} ${rank === 1 ? 'index' : 'indices'}.`),
  indexNotIntegral: () => new UserError('An index must be an integer.'),
  noDimension: (dimension: number, rank: number) =>
    new UserError(`There is no dimension ${dimension}, as the rank is ${rank}.`),
  notSmallFloats: () =>
    new UserError("The first argument of $_mx_get_scaled_float must have one of HIP's fp8, fp6 or fp4 types."),
  scaledFloatUsage: () => new UserError('$_mx_get_scaled_float takes a value and, if it is not 1, a scale.'),
  notArithmetic: () => new UserError('Argument to arithmetic operation not a number or boolean.'),
  notComparable: (isEquality: boolean) =>
    new UserError(`Invalid type combination in ${isEquality ? 'equality test' : 'ordering comparison'}.`),
  cannotNegate: () => new UserError('Argument to negate operation not a number.'),
  cannotComplement: () => new UserError('Argument to complement operation not an integer, boolean.'),
  integerOnly: () => new UserError('Integer-only operation on floating point number.'),
  divisionByZero: () => new UserError('Division by zero'),
  pointerDifference: () =>
    new UserError(
      "First argument of `-' is a pointer and second argument is neither\nan integer nor a pointer of the same type.",
    ),
  incompleteTarget: (type: string) =>
    new UserError(`Cannot perform pointer math on incomplete type "${type}", try casting to a known type, or void *.`),
  vectorMismatch: () => new UserError('Cannot perform operation on vectors with different types'),
  repeatNotInMemory: () => new UserError("Only values in memory can be extended with '@'."),
  repeatNotIntegral: () => new UserError('Non-integral right operand for "@" operator.'),
  repeatCount: (count: bigint) => new UserError(`Invalid number ${count} of repetitions.`),
  unevenElements: () => new UserError('array elements must all be the same size'),
  spaceNotIntegral: () => new UserError('Non-integral right operand for "#" operator.'),

  historyAhead: (index: number) => new UserError(`History has not yet reached $${index}.`),
  historyBehind: (back: number) => new UserError(`History does not go back to $$${back}.`),
  readOnlyRegister: (name: string) => new UserError(`Register ${name} cannot be changed.`),
  outerFrameRegister: () => new UserError('Registers can be changed only in the innermost call. Use "frame 0" first.'),

  notCallable: () => new UserError('Invalid data type for function to be called.'),
  tooFewArguments: () => new UserError('Too few arguments in function call.'),
  noOverload: (name: string) => new UserError(`Cannot resolve function ${name} to any overloaded instance`),
  ambiguousCall: (name: string, signatures: readonly string[]) =>
    new UserError(`The call of ${name} is ambiguous: ${signatures.join(', ')}. Cast the arguments, or name one.`),
  noCode: () => new UserError('Cannot evaluate function -- may be inlined'),
  complexProduct: (name: string) =>
    new UserError(`The device has no code for ${name} on complex numbers. Use the members x and y.`),
  noCallOperator: (type: string) =>
    new UserError(`The device has no code for an operator() of ${type}. It may be inlined: use the members.`),
  noConversionCode: (name: string) =>
    new UserError(`Cannot convert: the device has no code for ${name}, which is inlined or unused. Use the members.`),
  ambiguousConversion: (from: string, to: string, ways: readonly string[]) =>
    new UserError(`The conversion from ${from} to ${to} is ambiguous: ${ways.join(', ')}. Cast in two steps.`),
  notAMemberPointer: () =>
    new UserError('The right operand of .* or ->* must be a pointer to a data member of that class.'),
  nullMemberPointer: () => new UserError('The pointer to a member is null.'),
  badVtable: (name: string) =>
    new UserError(`The object's vtable does not lead to device code for ${name}. Was it made on the host?`),
  noDebugInfo: (name: string) => new UserError(`'${name}' has no debug info, so it cannot be called. Build with -g.`),
  callsKernel: (name: string) => new UserError(`'${name}' is a kernel, which only a launch can start.`),
  cannotCall: (where: string) => new UserError(`A device function cannot be called in ${where}.`),
  functionArguments: (name: string, count: number) =>
    new UserError(`${name} takes ${count} argument${count === 1 ? '' : 's'}.`),
  changesCode: () => new UserError('Device code cannot be changed while it is loaded.'),
  outOfMemory: () => new UserError('The device has no memory left for a temporary value.'),

  watchesConstant: (text: string) => new UserError(`Cannot watch constant value \`${text}'.`),
  watchesChange: () => new UserError('A watched expression may not assign to anything.'),
};
