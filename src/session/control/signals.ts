import { constants } from 'node:os';
import type { Fault } from '../../gpu/contract.js';

const ABORT_TRAP = 2;

export function signalNumber(name: string): number | undefined {
  return constants.signals[name as NodeJS.Signals];
}

/** The signal that ROCgdb reports for a fault. */
export function signalOf(fault: Fault): string {
  switch (fault.kind) {
    case 'memory':
      return fault.cause === 'unmapped' ? 'SIGSEGV' : 'SIGBUS';
    case 'bad_jump':
      return 'SIGSEGV';
    case 'arithmetic':
      return 'SIGFPE';
    case 'trap':
      return fault.number === ABORT_TRAP ? 'SIGABRT' : 'SIGTRAP';
    default:
      return 'SIGILL';
  }
}
