import { hex } from '../../common/hex.js';
import type { OperandType } from '../encodings/format.js';
import { INLINE_FLOATS, INVERSE_TWO_PI } from '../encodings/operand-codes.js';
import type { Operand } from '../instruction.js';
import { FIRST_ACCUMULATOR, Scalar } from '../registers.js';

const REGISTER_PAIRS: Readonly<Record<number, string>> = {
  [Scalar.vccLo]: 'vcc',
  [Scalar.execLo]: 'exec',
  [Scalar.flatScratchLo]: 'flat_scratch',
  [Scalar.xnackMaskLo]: 'xnack_mask',
};

/** The bits of `INLINE_FLOATS`, as halves and as singles. */
const INLINE_HALVES = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const INLINE_SINGLES = new Uint32Array(Float32Array.from(INLINE_FLOATS).buffer);

function range(file: string, first: number, dwords: number): string {
  return dwords === 1 ? `${file}${first}` : `${file}[${first}:${first + dwords - 1}]`;
}

function scalarText(index: number, dwords: number): string {
  if (index < Scalar.vccLo) return range('s', index, dwords);
  if (index === Scalar.m0) return 'm0';
  if (index === Scalar.null) return 'null';
  const pair = REGISTER_PAIRS[index & ~1];
  if (!pair) return range('ttmp', index - Scalar.ttmp0, dwords);
  return dwords === 2 ? pair : `${pair}_${index & 1 ? 'hi' : 'lo'}`;
}

function floatText(value: number, { constant }: OperandType): string {
  if (constant === 'i16') return hex(INLINE_HALVES[INLINE_FLOATS.indexOf(value)]);
  if (value !== INVERSE_TWO_PI) return value.toFixed(1);
  return constant === 'b64' ? `${value}` : value.toFixed(8);
}

function isInlineInteger(value: number): boolean {
  return value >= -16 && value <= 64;
}

/** `lit(...)` marks a literal that an assembler would otherwise make an inline constant. */
function literalText(bits: number, { constant }: OperandType): string {
  const floats = constant === 'f16' ? INLINE_HALVES : INLINE_SINGLES;
  const isInlineFloat = constant !== 'b64' && floats.includes(bits);
  if (isInlineFloat || isInlineInteger(constant === 'b64' ? bits : bits | 0)) return `lit(${hex(bits)})`;
  return hex(constant === 'f16' || constant === 'i16' ? bits & 0xffff : bits);
}

/** The literal of `s_setreg_imm32_b32` prints as the inline constant with its bits, if there is one. */
export function settingText(bits: number): string {
  const float = INLINE_FLOATS[INLINE_SINGLES.indexOf(bits)];
  if (float) return floatText(float, { dwords: 1 });
  return isInlineInteger(bits | 0) ? `${bits | 0}` : hex(bits);
}

/** `isHigh` is for the encodings in which op_sel, and not the operand, picks a register's half. */
export function operandText(operand: Operand, type: OperandType, isHigh = false): string {
  switch (operand.kind) {
    case 'scalar':
      return scalarText(operand.index, operand.dwords);
    case 'vector': {
      const { index, dwords, high = isHigh } = operand;
      if (index >= FIRST_ACCUMULATOR) return range('a', index - FIRST_ACCUMULATOR, dwords);
      return type.half ? `v${index}.${high ? 'h' : 'l'}` : range('v', index, dwords);
    }
    case 'integer':
      return `${operand.value}`;
    case 'float':
      return floatText(operand.value, type);
    case 'literal':
      return literalText(operand.bits, type);
    case 'special':
      return `src_${operand.name}`;
  }
}
