/** Sub-dword addressing: an operand is one byte or one half of its register. */
import type { Modifiers } from '../instruction.js';
import type { Int } from '../ir/integer.js';

const [PAD, EXTEND_SIGN] = [0, 1];

/** The first bit and the width. */
function partOf(selector: number): [number, number] {
  return selector < 4 ? [selector * 8, 8] : selector < 6 ? [(selector - 4) * 16, 16] : [0, 32];
}

export function selectedPart(word: Int, source: number, { src0Sel, src1Sel, sext = 0 }: Modifiers): Int {
  const selector = [src0Sel, src1Sel][source];
  if (selector === undefined) return word;
  return (sext >> source) & 1 ? word.signedField(...partOf(selector)) : word.field(...partOf(selector));
}

export function withSelectedPart(old: Int, result: Int, { dstSel, dstUnused }: Modifiers): Int {
  if (dstSel === undefined) return result;
  const [first, width] = partOf(dstSel);
  if (dstUnused === PAD) return result.field(0, width).shl(first);
  return dstUnused === EXTEND_SIGN ? result.signedField(0, width).shl(first) : old.withField(first, width, result);
}
