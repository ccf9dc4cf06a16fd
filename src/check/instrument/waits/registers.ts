/** Tells whether an instruction reads or overwrites a register that a load in flight is going to write. */

import type { Instruction, Operand } from '../../../isa/instruction.js';
import type { Phase } from '../../../isa/ir/effects.js';
import { FIRST_ACCUMULATOR, SCALAR_REGISTER_COUNT, Scalar } from '../../../isa/registers.js';
import type { Architecture } from '../../../isa/targets.js';
import { type InFlight, type Unit, unitsIn } from './counters.js';
import { bitsUsed, HIGH_HALF, LOW_HALF } from './halves.js';

/** A load writes these. Vector registers are numbered after the scalar ones. */
export interface Destination {
  readonly registers: readonly number[];
  /** These are the bits that it writes, if it fills only half of one register. */
  readonly half?: number;
}

export interface Conflict {
  readonly use: 'read' | 'overwrite';
  readonly register: number;
}

export function isVector(register: number): boolean {
  return register >= SCALAR_REGISTER_COUNT;
}

export function registerName(register: number, half?: number): string {
  const row = register - SCALAR_REGISTER_COUNT;
  const part = half === undefined ? '' : `the ${half === LOW_HALF ? 'low' : 'high'} half of `;
  if (row >= 0) return part + (row < FIRST_ACCUMULATOR ? `v${row}` : `a${row - FIRST_ACCUMULATOR}`);
  return register === Scalar.vccLo ? 'vcc_lo' : register === Scalar.vccHi ? 'vcc_hi' : `s${register}`;
}

function registersOf(operands: readonly (Operand | undefined)[]): number[] {
  return operands.flatMap((operand) => {
    if (operand?.kind !== 'scalar' && operand?.kind !== 'vector') return [];
    const first = operand.index + (operand.kind === 'vector' ? SCALAR_REGISTER_COUNT : 0);
    return first === Scalar.null ? [] : Array.from({ length: operand.dwords }, (_, word) => first + word);
  });
}

interface Footprint {
  readonly reads: readonly number[];
  readonly writes: readonly number[];
}

const footprints = new WeakMap<Instruction, Footprint>();

function footprintOf(instruction: Instruction): Footprint {
  const known = footprints.get(instruction);
  if (known) return known;
  const { name, operands, partner } = instruction;
  const { dst, sdst, ...sources } = operands;
  const readsResult = /mac_|dot\dc|dot2acc|^s_(cmpk|addk|mulk|setreg|bitset|cmov)|^v_swap/.test(name);
  const other = partner ? footprintOf(partner) : { reads: [], writes: [] };
  const footprint = {
    reads: [...registersOf([...Object.values(sources), readsResult ? dst : undefined]), ...other.reads],
    writes: [...registersOf([dst, sdst]), ...other.writes],
  };
  footprints.set(instruction, footprint);
  return footprint;
}

export function destinationOf({ name, operands }: Instruction): Destination | undefined {
  const registers = registersOf([operands.dst]);
  const isHalf = name.includes('d16') && registers.length === 1 && !/_xy/.test(name);
  const half = isHalf ? (name.includes('_hi') ? HIGH_HALF : LOW_HALF) : undefined;
  return registers.length > 0 ? { registers, half } : undefined;
}

/** `meaning` is asked for only if halves have to be told apart. */
export function conflictWith(
  { registers, half }: Destination,
  instruction: Instruction,
  meaning: () => readonly Phase[],
): Conflict | undefined {
  const { reads, writes } = footprintOf(instruction);
  const read = reads.find((register) => registers.includes(register));
  const register = read ?? writes.find((each) => registers.includes(each));
  if (register === undefined) return undefined;
  const bits = half === undefined ? undefined : bitsUsed(meaning(), register - SCALAR_REGISTER_COUNT);
  if (half === undefined || !bits) return { use: read === undefined ? 'overwrite' : 'read', register };
  if (bits.read & half) return { use: 'read', register };
  return bits.written & half ? { use: 'overwrite', register } : undefined;
}

/** Tells whether a second load, which these units serve, is sure to write its registers after the first. */
export function landsLater(first: InFlight, second: readonly Unit[], architecture: Architecture): boolean {
  const [unit, ...others] = new Set([...unitsIn(first), ...second]);
  const isOrdered = unit === 'local' || (unit === 'vector' && !architecture.writesLoadsOutOfOrder);
  return second.length > 0 && others.length === 0 && isOrdered;
}

/** Tells whether an instruction reads other lanes than the active ones. */
export function crossesLanes({ name, extension }: Instruction): boolean {
  return extension?.startsWith('dpp') || /lane|^v_(s?mfma|s?wmma)/.test(name);
}
