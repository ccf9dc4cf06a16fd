/** Reads from an instruction's encoding what part it plays in synchronisation. */
import type { Instruction } from '../../isa/instruction.js';
import type { Transfer } from '../../isa/ir/effects.js';
import type { AccessTraits } from './sites.js';

const OPERATIONS = { load: 'read', store: 'write', atomic: 'atomic' } as const;
const DEVICE_SCOPE = 2;

function updateOf(name: string): AccessTraits['update'] {
  if (name.startsWith('cmpswap')) return 'compares';
  if (name.startsWith('swap')) return 'swaps';
  return /^(add|sub|rsub|inc|dec|pk_add)/.test(name) ? 'counts' : 'other';
}

function reachesDevice({ modifiers: { sc1, scope = 0 } }: Instruction): boolean {
  return Boolean(sc1) || scope >= DEVICE_SCOPE;
}

export function traitsOf(instruction: Instruction, transfer: Transfer): AccessTraits {
  const { kind, bytes } = transfer;
  const { glc, dlc } = instruction.modifiers;
  return {
    operation: OPERATIONS[kind],
    bytes,
    coherent: kind !== 'atomic' && (reachesDevice(instruction) || Boolean(kind === 'load' ? glc : dlc)),
    update: kind === 'atomic' ? updateOf(transfer.update.name) : undefined,
    returns: instruction.operands.dst !== undefined,
  };
}

/** A fence of work-group scope leaves the outer caches alone, or is only a wait. */
export function isDeviceFence(instruction: Instruction): boolean {
  return (
    /^buffer_(wbinvl1|gl1_inv|invl2)/.test(instruction.name) ||
    reachesDevice(instruction) ||
    (instruction.name === 'buffer_wbl2' && instruction.modifiers.sc1 === undefined)
  );
}
