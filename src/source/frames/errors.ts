import type { AddressSpace } from '../../common/address-space.js';
import { hex } from '../../common/hex.js';
import { UserError } from '../../common/user-error.js';

export const errors = {
  cannotAccess: (space: AddressSpace, address: number) =>
    new UserError(`Cannot access memory at address ${space === 'global' ? '' : `${space}#`}${hex(address)}`),
  unknownLocation: (reason: string) => new UserError(reason),
  optimizedOut: () => new UserError('value has been optimized out'),
  notStored: () => new UserError('The compiler keeps this value in no place that can be changed. Build with -O0.'),
  outOfMemory: () => new UserError('The device has no memory left for a call.'),
  cannotReturn: (cause: string) => new UserError(`Cannot force a return: ${cause}. "finish" runs to the return.`),
  cannotSetResult: (name: string, cause: string) => new UserError(`Cannot set the result of ${name}: ${cause}.`),
  cannotCall: (name: string, cause: string) => new UserError(`Cannot call ${name}: ${cause}.`),
};

/** Why a `Location` is `unknown`. */
export const reasons = {
  needsWave: (name: string) => `${name} can only be read while a wave has the focus.`,
  sharedLayout: (name: string) =>
    `The compiler gives no address for ${name}, and its place in shared memory cannot be established. Use "x local#ADDRESS".`,
  sharedElsewhere: (name: string) => `The kernel of this wave has no shared memory for ${name}.`,
  sharedType: (name: string, type: string, address: string) =>
    `The debug info lacks ${type}, the type of ${name}. It starts at local#${address}.`,
  returnValue: 'Cannot determine contents',
};
