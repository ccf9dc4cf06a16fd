/**
 * Which registers may still be read after each phase of a region. Most of the others hold carries and the high words of
 * products, which cost more to work out than the results that are used.
 */
import type { Action, LaneAccess, Phase } from '../isa/ir/effects.js';
import type { Node, Operator } from '../isa/ir/node.js';
import { FIRST_TEMPORARY_ROW, VECTOR_ROWS } from '../isa/ir/state.js';
import { SCALAR_REGISTER_COUNT, Scalar } from '../isa/registers.js';
import { type Block, inputsOf, successorsOf } from './region.js';

/** A bit for each scalar register, and then one for each row. */
export type Registers = bigint;

const BITS = Array.from({ length: SCALAR_REGISTER_COUNT + VECTOR_ROWS }, (_, position) => 1n << BigInt(position));
const SCALARS = BITS[SCALAR_REGISTER_COUNT] - 1n;
const EXEC = BITS[Scalar.execLo] | BITS[Scalar.execHi];
const ROW_READERS: ReadonlySet<Operator> = new Set(['vector', 'readLane', 'gather', 'gatherForQuad']);
const TEMPORARY_ROWS = rows(FIRST_TEMPORARY_ROW, VECTOR_ROWS - FIRST_TEMPORARY_ROW);
export const ALL: Registers = -1n;

function scalars(first: number, count = 1): Registers {
  return count === 1 ? BITS[first] : (BITS[count] - 1n) << BigInt(first);
}

function rows(first: number, count = 1): Registers {
  return scalars(SCALAR_REGISTER_COUNT + first, count);
}

export function hasScalar(registers: Registers, index: number): boolean {
  return (registers & scalars(index)) !== 0n;
}

export function hasRow(registers: Registers, row: number): boolean {
  return (registers & rows(row)) !== 0n;
}

export interface Liveness {
  /** For each phase, what may be read once its writes are done. */
  readonly afterWrites: ReadonlyMap<Phase, Registers>;
  /** These are of spare steps, and nothing reads what they write. */
  readonly idle: ReadonlySet<Phase>;
}

interface Effect {
  readonly phase: Phase;
  readonly reads: Registers;
  readonly writes: Registers;
  /** These come after the writes. */
  readonly actionReads: Registers;
  readonly actionWrites: Registers;
}

function readsOf(roots: Node[]): Registers {
  let reads = 0n;
  const nodes = new Set(roots);
  for (const { operator, immediate, operands } of nodes) {
    if (operator === 'scalar') reads |= scalars(immediate);
    else if (ROW_READERS.has(operator)) reads |= rows(immediate);
    for (const operand of operands) nodes.add(operand);
  }
  return reads;
}

function accessReads({ offset, transfer, buffer }: LaneAccess): Registers {
  const words = Math.ceil(transfer.bytes / 4);
  let reads = offset ? rows(offset.row, offset.words) : 0n;
  if (transfer.kind !== 'load') reads |= rows(transfer.row, words);
  if (transfer.kind === 'atomic') reads |= rows(transfer.secondRow, words);
  if (buffer) reads |= scalars(buffer.descriptor, 4) | (buffer.indexRow === undefined ? 0n : rows(buffer.indexRow));
  return reads;
}

function actionEffect(action: Action | undefined): [reads: Registers, writes: Registers] {
  switch (action?.kind) {
    case undefined:
    case 'branch':
    case 'fence':
    case 'lanesDiverged':
      return [0n, 0n];
    case 'access': {
      const { transfer, lanes } = action;
      if (lanes !== undefined) return [ALL, 0n];
      return [accessReads(action), transfer.kind === 'load' ? rows(transfer.row, Math.ceil(transfer.bytes / 4)) : 0n];
    }
    case 'subroutine': {
      const ranges = [...action.inputs, action.output];
      return [ranges.reduce((reads, { row, count }) => reads | rows(row, count), SCALARS | TEMPORARY_ROWS), 0n];
    }
    case 'scalarLoad':
      return [0n, scalars(action.register, Math.ceil(action.bytes / 4))];
    case 'service':
      return [action.service.kind === 'end' || action.service.kind === 'barrier' ? 0n : ALL, 0n];
    default:
      return [ALL, 0n];
  }
}

function effectOf(phase: Phase): Effect {
  const roots = inputsOf(phase.action);
  let writes = 0n;
  for (const write of phase.writes) {
    roots.push(write.value.node);
    if (write.kind === 'lane') roots.push(write.lane.node);
    else writes |= write.kind === 'vector' ? rows(write.index) : scalars(write.index);
  }
  const [actionReads, actionWrites] = actionEffect(phase.action);
  return { phase, reads: readsOf(roots) | EXEC, writes, actionReads: actionReads | EXEC, actionWrites };
}

/** Whatever leaves the region may read anything. */
export function findLiveRegisters(blocks: readonly Block[]): Liveness {
  const idle = new Set<Phase>();
  const spare = new Set(blocks.flat().flatMap(({ phases, isSpare }) => (isSpare ? phases : [])));
  const afterWrites = new Map<Phase, Registers>();
  const atStart = new Map(blocks.map((block) => [block[0].pc, { live: 0n, everRead: 0n }]));
  const backwards = blocks.toReversed().map((block) => {
    const last = block[block.length - 1];
    const effects = block.flatMap((step) => step.phases).map(effectOf).reverse();
    return { pc: block[0].pc, effects, successors: successorsOf(last) ?? [last.next] };
  });
  for (let changed = true; changed; ) {
    changed = false;
    for (const { pc, effects, successors } of backwards) {
      let live = 0n;
      let everRead = 0n;
      for (const successor of successors) {
        live |= atStart.get(successor)?.live ?? ALL;
        everRead |= atStart.get(successor)?.everRead ?? ALL;
      }
      for (const { phase, reads, writes, actionReads, actionWrites } of effects) {
        everRead |= actionReads;
        live = (live & ~actionWrites) | actionReads;
        // A write to a row only hides earlier ones that were made under the same exec.
        if (((writes | actionWrites) & EXEC) !== 0n) live |= everRead & ~SCALARS;
        afterWrites.set(phase, live);
        if (spare.has(phase) && (live & writes) === 0n) {
          idle.add(phase);
          continue;
        }
        idle.delete(phase);
        live = (live & ~((writes & EXEC) === 0n ? writes : writes & SCALARS)) | reads;
        everRead |= reads;
      }
      changed ||= atStart.get(pc)?.live !== live || atStart.get(pc)?.everRead !== everRead;
      atStart.set(pc, { live, everRead });
    }
  }
  return { afterWrites, idle };
}
