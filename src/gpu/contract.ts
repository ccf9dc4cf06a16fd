/**
 * All that the layers above see of the virtual GPU. Instruments also have instrument-contract.ts, and `history` has
 * replay-contract.ts. The linter lets nobody import any other file of this folder.
 *
 * Every command loads this file, so whatever is slow to load is imported on demand.
 */
import type { Device, DeviceOptions } from './model.js';

export { withoutAlias } from '../common/addresses.js';
export { surroundingsOf } from './allocations.js';
export * from './host-interface.js';
export { DYNAMIC_STACK_BYTES, groupExtent, workItemAt } from './launch.js';
export type { BorrowedDevice, DeviceChanges, Loan, LoanTerms } from './loan.js';
export type * from './model.js';
export { ARENA_LAYOUT, INTERNAL_IDS, MAX_QUEUES, MAX_SCRATCH_BYTES } from './records.js';
export { resolveGeneric } from './wave-memory.js';

export async function startDevice(options: DeviceOptions): Promise<Device> {
  return new (await import('./device.js')).VirtualDevice(options);
}

/** Loads what shares the wave slots with other wavebreaks. */
export function loadSlotAccounts(): Promise<typeof import('./wave-slots.js')> {
  return import('./wave-slots.js');
}

/** Loads what lends a device to a debugger in another process, and what borrows it there. */
export function loadLoans(): Promise<typeof import('./loan.js')> {
  return import('./loan.js');
}
