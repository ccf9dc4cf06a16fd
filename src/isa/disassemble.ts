import { hex } from '../common/hex.js';
import type { OpcodeOperand } from './encodings/opcode-table.js';
import type { Instruction, Operand } from './instruction.js';
import { BRANCHES, immediateText } from './syntax/immediates.js';
import { operandText, settingText } from './syntax/operands.js';
import { SOURCE_SPELLINGS, SPELLINGS } from './syntax/spellings.js';

export const ILLEGAL_INSTRUCTION = '<illegal instruction>';

/** The text that llvm-objdump prints, given what `decode` returned. */
export function disassemble(instruction: Instruction | undefined): string {
  if (!instruction) return ILLEGAL_INSTRUCTION;
  const { name, opcode, partner } = instruction;
  const operands = opcode.operands.map((operand) => operandInText(instruction, operand)).filter(Boolean);
  const text = [name + opcode.suffix, operands.join(', '), ...modifiersInText(instruction)].filter(Boolean).join(' ');
  return partner ? `${text} :: ${disassemble(partner)}` : text;
}

/** Where a branch or an `s_call_b64` at `address` goes. It returns undefined for every other instruction. */
export function branchTarget({ name, size, modifiers: { simm16 } }: Instruction, address: bigint): bigint | undefined {
  if (simm16 === undefined || !BRANCHES.test(name)) return undefined;
  return address + BigInt(size) + 4n * BigInt.asIntN(16, BigInt(simm16));
}

/** The bit of a source mask, or of op_sel, that belongs to each role. */
const MASK_BITS: Readonly<Record<string, number>> = { src0: 0, src1: 1, src2: 2, dst: 3 };

function operandInText(instruction: Instruction, { slot, role, type }: OpcodeOperand): string | undefined {
  if (role === 'simm16') return immediateText(instruction, instruction.modifiers.simm16 ?? 0);
  if (role === 'soffset' && instruction.encoding === 'smem') return scalarOffsetText(instruction);
  const operand = instruction.operands[role];
  if (!operand) return role === 'dst' ? undefined : 'off';
  if (type.isNumber && operand.kind === 'integer') return immediateText(instruction, operand.value);
  if (operand.kind === 'literal' && !slot.field) {
    return instruction.encoding === 'sopk' ? settingText(operand.bits) : hex(operand.bits);
  }
  const bit = MASK_BITS[role];
  if (bit === undefined) return operandText(operand, type);
  const isHigh = (((instruction.modifiers.opSel ?? 0) >> bit) & 1) === 1;
  return withSourceModifiers(instruction, bit, operand, operandText(operand, type, isHigh));
}

function withSourceModifiers({ opcode, modifiers }: Instruction, bit: number, operand: Operand, text: string): string {
  const effects = SOURCE_SPELLINGS.filter(
    ({ name, field }) => opcode.spellings.get(name)?.includes(`${bit}`) && ((modifiers[field] ?? 0) >> bit) & 1,
  ).map(({ effect }) => effect);
  if (effects.includes('sext')) return `sext(${text})`;
  if (effects.includes('abs')) return `${effects.includes('neg') ? '-' : ''}|${text}|`;
  if (!effects.includes('neg')) return text;
  // `-1` would read as another constant.
  return ['integer', 'float', 'literal'].includes(operand.kind) ? `neg(${text})` : `-${text}`;
}

/** A scalar load's constant offset is an operand when it stands alone, and a modifier beside a register. */
function scalarOffsetText({ name, operands: { soffset }, modifiers, opcode }: Instruction): string {
  const { offset = 0, hasOffset = offset !== 0 || opcode.architecture.printsZeroScalarOffset } = modifiers;
  const constant = offset < 0 ? `-${hex(-offset)}` : hex(offset);
  const register = soffset && operandText(soffset, { dwords: 1 });
  if (name.includes('_prefetch_')) return `${constant}, ${register ?? 'null'}`;
  if (!hasOffset) return register ?? 'null';
  return register ? `${register} offset:${constant}` : constant;
}

function modifiersInText(instruction: Instruction): (string | undefined)[] {
  const { opcode, modifiers, encoding } = instruction;
  return SPELLINGS.filter(({ name }) => opcode.spellings.has(name) && !(name === 'offset' && encoding === 'smem')).map(
    ({ name, field, print }) => print(modifiers[field] ?? 0, instruction, opcode.spellings.get(name) ?? ''),
  );
}
