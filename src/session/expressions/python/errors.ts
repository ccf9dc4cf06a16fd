import { counted } from '../../../common/counted.js';
import { UserError } from '../../../common/user-error.js';

const C_HABITS: Readonly<Record<string, string | undefined>> = {
  '&&': 'and',
  '||': 'or',
  '!': 'not',
  '?': 'A if CONDITION else B',
  '->': '.',
};

export const pythonErrors = {
  syntax(token: string, rest: string): UserError {
    const word = C_HABITS[token];
    const hint = word ? ` Expressions in a Triton kernel are Python's, so write "${word}".` : '';
    return new UserError(`A syntax error in expression, near \`${rest}'.${hint}`);
  },
  unsupported: (word: string) =>
    new UserError(`An expression cannot hold "${word}". Work on whole tensors, as in (x > 0).sum().`),
  noName(name: string, similar: string | undefined): UserError {
    const hint = similar ? ` Did you mean ${similar}?` : '';
    return new UserError(`No symbol "${name}" in current context.${hint}`);
  },
  noAttribute: (type: string, name: string, known: readonly string[]) =>
    new UserError(`${type} has no attribute "${name}".${known.length > 0 ? ` It has ${known.join(', ')}.` : ''}`),
  noFunction: (name: string) =>
    new UserError(`The debugger cannot call ${name}. To list what it can, type "print tl." and press Tab.`),
  notCalled: (name: string) => new UserError(`${name} is a function. Put parentheses after it.`),
  isModule: (name: string) => new UserError(`${name} is a module. Name something in it, as in tl.float32.`),
  tooManyArguments: (name: string, most: number) =>
    new UserError(`${name} takes at most ${counted(most, 'argument')}.`),
  missingArgument: (name: string, parameter: string) => new UserError(`${name} needs its argument "${parameter}".`),
  unknownArgument: (name: string, keyword: string, known: readonly string[]) =>
    new UserError(`${name} has no argument "${keyword}" here. It takes ${known.join(', ') || 'none'}.`),
  repeatedArgument: (name: string, parameter: string) => new UserError(`${name} is given "${parameter}" twice.`),
  notInKernel: (what: string) => new UserError(`${what} needs a frame of a Triton kernel. Select one with "thread".`),
  descriptorLoad: () =>
    new UserError(
      'The base of a tensor descriptor is not kept. Take a slice of the tensor that was passed, as in desc.tensor[0:4, 0:8].',
    ),
  gridAxis: () => new UserError('The axis of a grid must be 0, 1 or 2.'),
  notIndexable: (type: string) => new UserError(`${type} cannot be indexed in this way.`),
  notAnInteger: (text: string) => new UserError(`${text} cannot be converted to an integer.`),
  assignsInCondition: () => new UserError('A condition may not assign to memory. To compare, write ==.'),

  skippedNan: (name: string) => `${name} leaves out NaNs, as it does in a kernel. torch.${name} does not.`,
  movedPointer: (name: string, place: string) =>
    `${name} has moved to ${place}, but this is of the tensor that was passed. To read where it points, use (${name} + 0)[0:8].`,
  loadsOutside: (count: number, name: string) =>
    `${counted(count, 'pointer')} of this load ${count === 1 ? 'is' : 'are'} outside ${name}.`,
};
