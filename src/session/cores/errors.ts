import { UserError } from '../../common/user-error.js';

export const errors = {
  notCore: (path: string): UserError =>
    new UserError(`${path} is not a wavebreak core. "wavebreak run --core FILE" and the command "gcore" write one`),
  systemCore: (path: string): UserError =>
    new UserError(`${path} is an ELF file, not a wavebreak core. gdb opens the cores that Linux writes`),
  cutShort: (path: string, size: number, expected?: number): UserError =>
    new UserError(
      `the core ${path} is cut short: it has ${size}${expected ? ` of its ${expected}` : ''} bytes. Copy it again`,
    ),
  corrupt: (path: string, detail: string): UserError =>
    new UserError(`the core ${path} is corrupt: ${detail}. Copy it again, or write a new one`),
  unknownVersion: (path: string, version: number, latest: number): UserError =>
    new UserError(
      `the core ${path} has format version ${version}, and the last that this wavebreak reads is ${latest}. ` +
        'Open it with a later release',
    ),
  noProcess: (): UserError => new UserError("You can't do that without a process to debug."),
  noHostCode: (): UserError => new UserError('A core holds only the device, so this command does not apply.'),
  nothingToRun: (): UserError => new UserError('A core cannot be run. To start the program anew, load it with "file".'),
  readOnly: (): UserError => new UserError('A core cannot be changed.'),
  cannotRun: (): UserError => new UserError('The program is not being run. A core can only be looked at.'),
};
