import { UserError } from '../common/user-error.js';

export const errors = {
  unreadable: (path: string, reason: string): UserError => new UserError(`cannot read ${path}: ${reason}`),
  notElf: (name: string): UserError => new UserError(`${name} is not a 64-bit little-endian ELF file`),
  corrupt: (name: string, what: string): UserError => new UserError(`${name} is corrupt: ${what}. Build it again`),
  notCodeObject: (name: string): UserError => new UserError(`${name} is not an AMD GPU code object`),
  codeObjectVersion: (name: string, version: number): UserError =>
    new UserError(
      `${name} is a version ${version} code object, and versions 4 to 6 are supported. ` +
        'Build it with -mcode-object-version=4 or 5',
    ),
  unknownCompression: (name: string): UserError =>
    new UserError(`${name} is compressed in a way that is not supported. Build it without compression`),
  noZstd: (name: string): UserError =>
    new UserError(`${name} is compressed with zstd, and libzstd.so.1 is missing. Install the package libzstd1`),
};
