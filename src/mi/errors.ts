/** Where GDB has a message for the same mistake, these are its words. */
import { UserError } from '../common/user-error.js';

const error = (message: string): UserError => new UserError(message);

export class UndefinedCommand extends UserError {
  constructor(name: string) {
    super(`Undefined MI command: ${name}`);
  }
}

export const errors = {
  /** The interpreter puts the command's name before these two. */
  invalidCommand: () => error('Invalid MI command'),
  usage: (usage: string) => new Misuse(`Usage: ${usage}`),
  misuse: (message: string) => new Misuse(message),

  badArguments: (command: string, text: string) => error(`Problem parsing arguments: ${command} ${text}`),
  lineTooLong: (limit: number) => error(`A command may have at most ${limit} characters.`),
  tooManyWords: (limit: number) => error(`A command may have at most ${limit} arguments.`),
  badLanguage: (name: string) => error(`Invalid --language argument: ${name}`),
  badOption: (option: string) => error(`Invalid value for the '--${option}' option`),
  duplicateOption: (option: string) => error(`Duplicate '--${option}' option`),
  invalidThread: (id: number) => error(`Invalid thread id: ${id}`),
  unknownThread: (id: string) => error(`Thread ID ${id} not known.`),
  invalidFrame: (level: number) => error(`Invalid frame id: ${level}`),
  unknownGroup: (id: string) => error(`Non-existent thread group id '${id}'`),
  badNumber: (text: string) => error(`Invalid number "${text}".`),
  noRegisters: () => error('No registers.'),
  badRegister: () => error('bad register number'),
  badPrintValues: () =>
    error('Unknown value for PRINT_VALUES: must be: 0 or "--no-values", 1 or "--all-values", 2 or "--simple-values"'),
  unreadableMemory: () => error('Unable to read memory.'),
  tooMuchMemory: (limit: number) => error(`At most ${limit} bytes can be read or written at a time.`),
  badHex: (text: string) =>
    error(`Hex-encoded '${text}' must represent an integral number of addressable memory units.`),
  noVariableObject: () => error('Variable object not found'),
  duplicateVariableObject: () => error('Duplicate variable object name'),
  frameAddress: () => error('A frame of a wave has no address. Name it with --frame, and give "*" for FRAME.'),
  runsSeveral: () => error('Inferiors are started one by one. Name each with --thread-group.'),
  badFormat: () =>
    error('Must specify the format as: "natural", "binary", "decimal", "hexadecimal", "octal" or "zero-hexadecimal"'),
};

export class Misuse extends UserError {}
