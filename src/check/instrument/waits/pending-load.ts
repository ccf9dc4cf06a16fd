/**
 * A pending load is one whose result may not have arrived. Hardware counts such operations, and `s_waitcnt` waits until
 * a counter is down to a limit. Scalar loads come back in any order, and the others in the order of their kind.
 */
import type { Instruction, Operand } from '../../../isa/instruction.js';
import { SCALAR_REGISTER_COUNT, Scalar } from '../../../isa/registers.js';
import { waitCounters } from '../../../isa/syntax/immediates.js';
import type { Architecture } from '../../../isa/targets.js';

type Unit = 'vector' | 'local' | 'scalar';

export interface PendingLoad {
  readonly pc: number;
  /** Vector registers are numbered after the scalar ones. */
  readonly registers: readonly number[];
  /** This says, for each unit that may be serving the load, how many operations that unit has been given since. */
  readonly later: Readonly<Partial<Record<Unit, number>>>;
}

/** No counter holds more, so a wave stalls until the oldest is done. */
const MOST_IN_FLIGHT = 63;

const UNITS: Partial<Record<Instruction['encoding'], readonly Unit[]>> = {
  smem: ['scalar'],
  ds: ['local'],
  flat: ['vector', 'local'],
  global: ['vector'],
  scratch: ['vector'],
  mubuf: ['vector'],
  mtbuf: ['vector'],
};

export function counterOf(unit: Unit, { hasSplitWaits }: Architecture): string {
  if (hasSplitWaits) return { vector: 'loadcnt', local: 'dscnt', scalar: 'kmcnt' }[unit];
  return unit === 'vector' ? 'vmcnt' : 'lgkmcnt';
}

function registersOf(operands: readonly (Operand | undefined)[]): number[] {
  return operands.flatMap((operand) => {
    if (operand?.kind !== 'scalar' && operand?.kind !== 'vector') return [];
    const first = operand.index + (operand.kind === 'vector' ? SCALAR_REGISTER_COUNT : 0);
    return first === Scalar.null ? [] : Array.from({ length: operand.dwords }, (_, word) => first + word);
  });
}

function readsOf({ name, operands, partner }: Instruction): number[] {
  const { dst, sdst, ...sources } = operands;
  const readsResult = /mac_|dot\dc|dot2acc|^s_(cmpk|addk|mulk)/.test(name);
  return [
    ...registersOf([...Object.values(sources), readsResult ? dst : undefined]),
    ...(partner ? readsOf(partner) : []),
  ];
}

function limitOn(counter: string, { name, modifiers }: Instruction, architecture: Architecture): number {
  const value = modifiers.simm16 ?? 0;
  if (!name.startsWith('s_wait')) return Infinity;
  if (name === 's_wait_idle' || (name === 's_waitcnt' && architecture.hasSplitWaits)) return 0;
  if (name === 's_waitcnt') {
    const [, limit = 0, maximum = 0] = waitCounters(value, architecture).find(([each]) => each === counter) ?? [];
    return limit === maximum ? Infinity : limit;
  }
  const named = name.split('_').slice(2).reverse();
  return named.includes(counter) ? (value >> (8 * named.indexOf(counter))) & 63 : Infinity;
}

/** Loads into half of a register are not followed, as code may go on using the other half. */
export function startLoad({ name, encoding, operands }: Instruction, pc: number): PendingLoad | undefined {
  const units = UNITS[encoding];
  if (!units || !operands.dst || name.includes('d16')) return undefined;
  return { pc, registers: registersOf([operands.dst]), later: Object.fromEntries(units.map((unit) => [unit, 0])) };
}

/** Returns the first of the load's registers that an instruction reads. */
export function usedRegister({ registers }: PendingLoad, instruction: Instruction): number | undefined {
  return readsOf(instruction).find((register) => registers.includes(register));
}

/** Returns undefined once the load is sure to have arrived, or all its registers are overwritten. */
export function afterInstruction(
  load: PendingLoad,
  instruction: Instruction,
  architecture: Architecture,
): PendingLoad | undefined {
  const { dst, sdst } = instruction.operands;
  const later = { ...load.later };
  for (const [unit, count] of Object.entries(later) as [Unit, number][]) {
    if (limitOn(counterOf(unit, architecture), instruction, architecture) <= count || count >= MOST_IN_FLIGHT)
      return undefined;
    const counts = unit === 'local' || (unit === 'vector' && (dst !== undefined || !architecture.hasStoreCounter));
    if (counts && UNITS[instruction.encoding]?.includes(unit)) later[unit] = count + 1;
  }
  const overwritten = registersOf([dst, sdst, instruction.partner?.operands.dst]);
  const registers = load.registers.filter((register) => !overwritten.includes(register));
  return registers.length > 0 ? { pc: load.pc, registers, later } : undefined;
}
