/** Vector registers whose numbers are offset by m0. Compilers keep small arrays in them. */
import type { Instruction, Operand } from '../instruction.js';
import type { Action, Phase } from '../ir/effects.js';
import { type Int, int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, scalar } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { Meanings, Operation } from './operation.js';
import { registerOf, Unsupported } from './sources.js';

const M0 = scalar(Scalar.m0);
const SPARE_ROW = int(FIRST_TEMPORARY_ROW);
const INDEXED_ROLES = ['src0', 'src1', 'src2', 'dst'] as const;

function copy(from: Int, to: Int): Action {
  return { kind: 'copyVector', from, to };
}

function rows(op: Operation, sourceOffset: Int, destinationOffset: Int): [Int, Int] {
  if (op.instruction.extension) throw new Unsupported();
  return [sourceOffset.add(registerOf(op.source(0))), destinationOffset.add(registerOf(op.operands.dst))];
}

export const RELATIVE_MOVES: Meanings = {
  v_movreld_b32: (op) => {
    op.setRow(FIRST_TEMPORARY_ROW, op.word(0));
    op.endPhase(copy(SPARE_ROW, M0.add(registerOf(op.operands.dst))));
  },
  v_movrels_b32: (op) => op.endPhase(copy(...rows(op, M0, int(0)))),
  v_movrelsd_b32: (op) => op.endPhase(copy(...rows(op, M0, M0))),
  v_movrelsd_2_b32: (op) => op.endPhase(copy(...rows(op, M0.field(0, 10), M0.field(16, 10)))),
  v_swaprel_b32: (op) => {
    const [first, second] = rows(op, M0.field(0, 10), M0.field(16, 10));
    for (const [from, to] of [
      [first, SPARE_ROW],
      [second, first],
      [SPARE_ROW, second],
    ])
      op.endPhase(copy(from, to));
  },
};

/** In gfx9's index mode, an instruction works on copies of the registers that the mode makes relative. */
export function withIndexedOperands(
  instruction: Instruction,
  indexMode: number,
  describe: (plain: Instruction) => Phase[],
): Phase[] {
  const before: Phase[] = [];
  const after: Phase[] = [];
  const copies: Partial<Record<(typeof INDEXED_ROLES)[number], Operand>> = {};
  for (const [position, role] of INDEXED_ROLES.entries()) {
    const operand = instruction.operands[role];
    if (((indexMode >> position) & 1) === 0 || operand?.kind !== 'vector') continue;
    if (operand.dwords > 1) throw new Unsupported();
    const [real, spare] = [M0.and(0xff).add(operand.index), SPARE_ROW.add(position)];
    copies[role] = { ...operand, index: FIRST_TEMPORARY_ROW + position };
    before.push({ writes: [], action: copy(real, spare) });
    if (role === 'dst') after.push({ writes: [], action: copy(spare, real) });
  }
  const own = describe({ ...instruction, operands: { ...instruction.operands, ...copies } });
  const trap = own.at(-1)?.action?.kind === 'exception' ? own.splice(-1) : [];
  return [...before, ...own, ...after, ...trap];
}
