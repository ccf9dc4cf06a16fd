/**
 * Hardware counts the memory operations that a wave has in flight, and `s_waitcnt` waits until a counter is down to a
 * limit. Scalar loads come back in any order, and the others in the order of their unit.
 */
import type { Instruction } from '../../../isa/instruction.js';
import { waitCounters } from '../../../isa/syntax/immediates.js';
import type { Architecture } from '../../../isa/targets.js';

export type Unit = 'vector' | 'local' | 'scalar';

/** This says, for each unit that may still be serving an operation, how many more that unit has been given since. */
export type InFlight = Readonly<Partial<Record<Unit, number>>>;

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
  graphics: ['vector'],
};

/** A flat access goes to one unit or both, as its addresses say. */
export function unitsOf({ name, encoding }: Instruction): readonly Unit[] {
  return UNITS[encoding] ?? (name.startsWith('s_sendmsg_rtn') ? ['scalar'] : []);
}

export function issuedTo(units: readonly Unit[]): InFlight {
  return Object.fromEntries(units.map((unit) => [unit, 0]));
}

export function unitsIn(inFlight: InFlight): Unit[] {
  return Object.keys(inFlight) as Unit[];
}

export function counterOf(unit: Unit, { hasSplitWaits }: Architecture): string {
  if (hasSplitWaits) return { vector: 'loadcnt', local: 'dscnt', scalar: 'kmcnt' }[unit];
  return unit === 'vector' ? 'vmcnt' : 'lgkmcnt';
}

/** Tells whether an instruction can bring any operation nearer to its end. */
export function movesCounters(instruction: Instruction): boolean {
  return unitsOf(instruction).length > 0 || instruction.name.startsWith('s_wait');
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

function queuesBehind(unit: Unit, instruction: Instruction, { hasStoreCounter }: Architecture): boolean {
  if (unit === 'scalar' || !unitsOf(instruction).includes(unit)) return false;
  const isStore = instruction.operands.dst === undefined && /_(store|atomic)_/.test(instruction.name);
  return unit === 'local' || !hasStoreCounter || !isStore;
}

/** Returns undefined once the operation is sure to be done. */
export function afterInstruction(
  inFlight: InFlight,
  instruction: Instruction,
  architecture: Architecture,
): InFlight | undefined {
  if (!movesCounters(instruction)) return inFlight;
  let after: Partial<Record<Unit, number>> | undefined;
  for (const [unit, count] of Object.entries(inFlight) as [Unit, number][]) {
    if (limitOn(counterOf(unit, architecture), instruction, architecture) <= count || count >= MOST_IN_FLIGHT) continue;
    after ??= {};
    after[unit] = count + Number(queuesBehind(unit, instruction, architecture));
  }
  return after;
}
