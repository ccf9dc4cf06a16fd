import { UserError } from '../../common/user-error.js';

const list = (names: readonly string[]): string =>
  names.length > 20 ? `${names.slice(0, 20).join(', ')} and ${names.length - 20} more` : names.join(', ');

/** Something wrong with one `--arg`. Whoever catches it adds which one, and the kernel's signature. */
export class ArgumentError extends Error {}

export const errors = {
  noKernels: (path: string): UserError => new UserError(`${path} holds no kernel`),
  whichKernel: (path: string, names: readonly string[]): UserError =>
    new UserError(`${path} holds several kernels. Choose one with --kernel: ${list(names)}`),
  noSuchKernel: (path: string, name: string, names: readonly string[]): UserError =>
    new UserError(`${path} has no kernel ${name}. It has ${list(names)}`),
  missingSize: (option: 'grid' | 'block'): UserError =>
    new UserError(
      `a kernel needs --${option} X[,Y,Z], the number of ${option === 'grid' ? 'work-groups' : 'work-items in a work-group'}`,
    ),
  badSize: (option: string, text: string): UserError =>
    new UserError(`--${option} ${text} is not X[,Y,Z], in whole numbers from 1`),
  blockTooLarge: (items: number, name: string, limit: number): UserError =>
    new UserError(`--block asks for ${items} work-items, and ${name} was compiled for at most ${limit}`),
  blockIsFixed: (name: string, size: readonly number[]): UserError =>
    new UserError(`${name} was compiled for --block ${size.join(',')} only`),
  gridTooLarge: (): UserError => new UserError('--grid times --block must stay below 2^32 in each dimension'),
  tooMuchLocal: (bytes: number, limit: number): UserError =>
    new UserError(`the kernel would use ${bytes} bytes of local memory, and a work-group has ${limit}`),
  argumentCount: (wanted: number, given: number, signature: string): UserError =>
    new UserError(`the kernel takes ${wanted} --arg, not ${given}: ${signature}`),
  badArgument: (index: number, text: string, reason: string, signature: string): UserError =>
    new UserError(`argument ${index} (${text.length > 40 ? `${text.slice(0, 40)}...` : text}) ${reason}: ${signature}`),
  badSave: (text: string): UserError => new UserError(`--save ${text} is not INDEX=FILE`),
  saveOfNoBuffer: (index: string, signature: string): UserError =>
    new UserError(`--save ${index}: that argument, counted from 0, is not a buffer: ${signature}`),
  cannotSave: (path: string, reason: string): UserError => new UserError(`cannot write ${path}: ${reason}`),
  foreignFormat: (path: string, format: string): UserError =>
    new UserError(
      `cannot use ${path}: it is ${format}. Write the array with numpy.save, or its raw elements to a .bin file`,
    ),
  badNpy: (path: string, reason: string): UserError => new UserError(`cannot use ${path}: ${reason}`),
};
