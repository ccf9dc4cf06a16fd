/** gfx12's moves of up to 32 registers, with which functions can save and restore theirs. m0 has a bit for each. */
import type { Bool } from '../ir/integer.js';
import { long } from '../ir/long.js';
import { FIRST_TEMPORARY_ROW, scalar, vector } from '../ir/state.js';
import { Scalar } from '../registers.js';
import { inLanes, placeOf } from './addresses.js';
import { type Meaning, type Meanings, named } from './operation.js';
import { registerOf } from './sources.js';

const REGISTERS = Array.from({ length: 32 }, (_, position) => position);

/** Loads go by way of temporary rows, as they may overwrite their own address. */
function moveBlock(kind: 'load' | 'store'): Meaning {
  return (op) => {
    const block = kind === 'load' ? op.operands.dst : op.operands.data0;
    const first = kind === 'load' ? FIRST_TEMPORARY_ROW : registerOf(block);
    const isMoved = (position: number): Bool => scalar(Scalar.m0).bit(position);
    for (const position of REGISTERS) {
      op.endPhase({
        kind: 'access',
        ...placeOf(op, (op.modifiers.offset ?? 0) + 4 * position),
        lanes: inLanes(op, isMoved(position).select(op.exec, long(0))),
        transfer: { kind, bytes: 4, signed: false, row: first + position },
      });
    }
    if (kind === 'store') return;
    op.setWords(REGISTERS.map((at) => isMoved(at).select(vector(first + at), vector(registerOf(block) + at))));
  };
}

export const BLOCK_MOVES: Meanings = {
  [named('*_load_block', 'global scratch')]: moveBlock('load'),
  [named('*_store_block', 'global scratch')]: moveBlock('store'),
};
