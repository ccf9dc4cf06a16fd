/** Where GDB has a message for the same mistake, these are its words. */
import { UserError } from '../../common/user-error.js';

export const inspectionErrors = {
  stringsBackwards: () => new UserError('Strings cannot be examined backwards. Give a positive count.'),
  tooManyUnits: (limit: number) => new UserError(`x shows at most ${limit} units at a time.`),
  noFunctionAt: () => new UserError('No function contains specified address.'),
  noFunctionAtPc: () => new UserError('No function contains program counter for selected frame.'),
  rangeTooLong: (limit: number) => new UserError(`disassemble shows at most ${limit} bytes at a time.`),
  noDeviceCode: () => new UserError('The program has no device code to say which instruction set this is.'),
  noFrame: () => new UserError('No frame selected.'),
  noRegisters: () => new UserError('The program has no registers now.'),
  invalidRegister: (name: string) => new UserError(`Invalid register \`${name}'`),
  needsWave: () => new UserError('The current thread is not a wave. Select one with "thread".'),
  assignsInView: () => new UserError('A view is evaluated again at each stop, so it cannot assign. Use "set var".'),
  noNumbers: (type: string) => new UserError(`Elements of type ${type} hold no numbers. Cast it, as in (float *) p.`),
  emptyMdspan: () => new UserError('It has no elements, or is not constructed yet.'),
  unknownLength: () =>
    new UserError(
      'The pointer leads into no allocation of the device, so its length is unknown. Write *POINTER@COUNT.',
    ),
  scopeOfTriton: () =>
    new UserError('A Triton function lists its variables only while it runs. Stop in it, and use "info locals".'),
  noDisplay: (number: number) => new UserError(`No display number ${number}.`),

  noSourceFile: (name: string) => new UserError(`No source file named ${name}.`),
  noDefaultSource: () => new UserError('No symbol table is loaded.  Use the "file" command.'),
  noFunction: (name: string) => new UserError(`Function "${name}" not defined.`),
  noSourceFor: (what: string) => new UserError(`No line number information available for ${what}.`),
  unreadableSource: (line: number, name: string) => new UserError(`${line}\t${name}: No such file or directory.`),
  pastEnd: (line: number, name: string, count: number) =>
    new UserError(`Line number ${line} out of range; "${name}" has ${count} lines.`),
  atStart: (name: string) => new UserError(`Already at the start of ${name}.`),
  differentFiles: () => new UserError('Specified first and last lines are in different files.'),
};
