import type { Instruction } from '../../isa/instruction.js';
import { Scalar } from '../../isa/registers.js';
import { signedImmediate } from './tracker.js';

/** What an instruction does to the lanes that are on, in the control flow that LLVM writes. */
export type MaskEffect = 'none' | 'narrows' | 'restores' | 'inverts' | 'spills';

/** The write that ends a spill counts as `narrows`. */
export function maskEffect({ name, operands: { dst, src0, src1 } }: Instruction): MaskEffect {
  const writesExec =
    name.includes('saveexec') || name.startsWith('v_cmpx') || (dst?.kind === 'scalar' && dst.index === Scalar.execLo);
  if (!writesExec) return 'none';
  if ([src0, src1].some((source) => source?.kind === 'integer') && /^s_(x?or_saveexec|mov)/.test(name)) return 'spills';
  if (/^s_(or_saveexec|andn2_saveexec|and_not1_saveexec)/.test(name)) return 'inverts';
  return name.startsWith('s_or_b') ? 'restores' : 'narrows';
}

export function branchTarget({ name, size, modifiers }: Instruction, address: number): number | undefined {
  return /^s_c?branch/.test(name) ? address + size + 4 * signedImmediate(modifiers.simm16) : undefined;
}
