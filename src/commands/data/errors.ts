import { UserError } from '../../common/user-error.js';

export const dataErrors = {
  unknownFormat: (letter: string) => new UserError(`Undefined output format "${letter}".`),
  meaninglessSize: (command: string) => new UserError(`Size letters are meaningless in "${command}" command.`),
  meaninglessCount: (command: string) =>
    new UserError(`Item count other than 1 is meaningless in "${command}" command.`),
  meaninglessInstructions: (command: string) =>
    new UserError(`Format letter "i" is meaningless in "${command}" command.`),
  unknownOption: (option: string) => new UserError(`Unrecognized option at: ${option}`),
  badOptionValue: (option: string) => new UserError(`-${option} takes a number or "unlimited".`),
  unknownFlag: (flag: string) => new UserError(`unrecognized flag '${flag}'`),
  badModifier: () => new UserError('Invalid disassembly modifier.'),
  bothSourceModifiers: () => new UserError('Cannot specify both /m and /s.'),
  badDisplayNumber: () => new UserError('Arguments must be display numbers.'),
  notOnGpu: () => new UserError('Current architecture is not AMDGPU.'),
  noMacros: () => new UserError('The debug info has no macros for this code. Build with -g -fdebug-macro.'),
  noMacro: (name: string) =>
    new UserError(`The symbol \`${name}' has no definition as a C/C++ preprocessor macro here.`),
  noFrame: () => new UserError('No frame selected.'),
  noStartAddress: () => new UserError('Argument required (starting display address).'),
  unknownArchitecture: (name: string, known: readonly string[]) =>
    new UserError(`Undefined item: "${name}". The GPUs are ${known.join(', ')}.`),
};
