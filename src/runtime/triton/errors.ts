import { UserError } from '../../common/user-error.js';
import type { Fault } from '../../gpu/contract.js';
import { TARGETS } from '../../isa/targets.js';

const FAULTS: Partial<Record<Fault['kind'], string>> = {
  memory: 'made an invalid memory access',
  trap: 'aborted, as it does when a device_assert fails',
};

export const errors = {
  unknownTarget: (gpu: string): string => {
    const known = TARGETS.filter((target) => target.isKnownToTriton).map(({ name }) => name);
    return `Triton does not compile for ${gpu}. Give --gpu one of ${known.join(', ')}`;
  },
  noSuchKernel: (name: string): UserError => new UserError(`the code that Triton has compiled has no kernel ${name}`),
  otherArguments: (name: string, passed: number, taken: number): UserError =>
    new UserError(
      `${name} takes ${taken} values, but its signature gives ${passed}. This Triton passes arguments in a way that is not supported`,
    ),
  badGrid: (name: string, grid: readonly number[], threads: number): UserError =>
    new UserError(
      `${name} cannot have the grid (${grid.join(', ')}). No size may be negative, and with ${threads} threads to a program an axis must have fewer than 2^32 threads`,
    ),
  faulted: (name: string, fault: Fault | 'queue_error'): string =>
    fault === 'queue_error'
      ? `the kernel ${name} could not be started`
      : `the kernel ${name} ${FAULTS[fault.kind] ?? 'faulted'}. The report is on wavebreak's stderr`,
};
