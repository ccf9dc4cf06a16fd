/** An inactive lane reads as 0, which leaves a sum as it is. */
import type { Instruction } from '../../../isa/instruction.js';

const ADDS = /^v_(dual_|pk_)?((add|addc|add3|sub|subrev|or|or3|xor|lshl_add)_|max3?_u)/;
const ADDS_THIRD = /^v_(pk_)?(fma|mad)_/;
const ACCUMULATES = /^v_(dual_|pk_)?(fmac|mac)_/;

/** These list an instruction's vector registers by what it does to a 0 in them. */
export interface ZeroEffects {
  /** It has no effect on the result. */
  readonly addends: readonly number[];
  /** The result is 0 too. */
  readonly converted: readonly number[];
}

export function zeroEffectsOf(instruction: Instruction): ZeroEffects {
  const halves = instruction.partner ? [instruction, instruction.partner] : [instruction];
  const rowsIf = (names: RegExp, roles: readonly ('src0' | 'src1' | 'src2' | 'dst')[]): number[] =>
    halves
      .flatMap(({ name, operands }) => (names.test(name) ? roles.map((role) => operands[role]) : []))
      .flatMap((operand) =>
        operand?.kind === 'vector' ? Array.from({ length: operand.dwords }, (_, word) => operand.index + word) : [],
      );
  return {
    addends: [
      ...rowsIf(ADDS, ['src0', 'src1', 'src2']),
      ...rowsIf(ADDS_THIRD, ['src2']),
      ...rowsIf(ACCUMULATES, ['dst']),
    ],
    converted: rowsIf(/^v_cvt_/, ['src0']),
  };
}
