// The codes by which instructions name registers and constants.

import type { Operand, SpecialSource } from '../operands.js';
import { FIRST_ACCUMULATOR, Scalar } from '../registers.js';
import type { Architecture } from '../targets.js';
import type { OperandType, Reading } from './format.js';

export const Code = {
  vcc: 106,
  exec: 126,
  zero: 128,
  minusOne: 193,
  minusSixteen: 208,
  dpp8: 233,
  dpp8FetchInactive: 234,
  half: 240,
  inverseTwoPi: 248,
  sdwa: 249,
  dpp: 250,
  literal: 255,
  v0: 256,
} as const;

export const INVERSE_TWO_PI = 0.15915494309189532;
export const INLINE_FLOATS: readonly number[] = [0.5, -0.5, 1, -1, 2, -2, 4, -4, INVERSE_TWO_PI];

const SPECIAL_SOURCES: Readonly<Record<number, SpecialSource>> = {
  235: 'shared_base',
  236: 'shared_limit',
  237: 'private_base',
  238: 'private_limit',
  239: 'pops_exiting_wave_id',
  251: 'vccz',
  252: 'execz',
  253: 'scc',
  254: 'lds_direct',
};

/** On a chip that `hasXnackMask`, flat_scratch and xnack_mask take the codes from here up to vcc's. */
const FLAT_SCRATCH_CODE = 102;

export function nullCode({ swapsNullAndM0 }: Architecture): number {
  return swapsNullAndM0 ? Scalar.m0 : Scalar.null;
}

function scalarIndex({ hasXnackMask, swapsNullAndM0 }: Architecture, code: number): number {
  if (hasXnackMask && code >= FLAT_SCRATCH_CODE && code < Code.vcc)
    return code - FLAT_SCRATCH_CODE + Scalar.flatScratchLo;
  if (swapsNullAndM0 && code === Scalar.m0) return Scalar.null;
  if (swapsNullAndM0 && code === Scalar.null) return Scalar.m0;
  return code;
}

export function scalarRegister(architecture: Architecture, code: number, dwords: number): Operand | undefined {
  if (code >= Code.zero) return undefined;
  const index = scalarIndex(architecture, code);
  if (dwords === 1 || index === Scalar.null) return { kind: 'scalar', index, dwords };
  if (index === Scalar.m0) return undefined;
  const isTemporary = index >= Scalar.ttmp0 && index < Scalar.m0;
  if (index >= Scalar.vccLo && !isTemporary) {
    return dwords === 2 && index % 2 === 0 ? { kind: 'scalar', index, dwords } : undefined;
  }
  // The low bits of a misaligned tuple do not count.
  const first = index & (dwords === 2 ? ~1 : ~3);
  return first + dwords <= (isTemporary ? Scalar.m0 : Scalar.vccLo)
    ? { kind: 'scalar', index: first, dwords }
    : undefined;
}

export function vectorRegister(number: number, dwords: number, isAccumulator: boolean): Operand | undefined {
  if (number + dwords > FIRST_ACCUMULATOR) return undefined;
  return { kind: 'vector', index: isAccumulator ? FIRST_ACCUMULATOR + number : number, dwords };
}

/** In the short encodings, the top bit of a 16-bit operand's number picks the half. */
export function halfRegister(number: number): Operand {
  return { kind: 'vector', index: number & 127, dwords: 1, high: number > 127 };
}

/** A source whose code is below that of v0. */
export function scalarSource(reading: Reading, code: number, type: OperandType): Operand | undefined {
  // Of the operands that must be accumulators, only a matrix product's addend can be a constant.
  if (type.file === 'agpr' && (type.dwords === 1 || code < Code.zero)) return undefined;
  if (code < Code.zero) return scalarRegister(reading.architecture, code, type.dwords);
  if (code < Code.minusOne) return { kind: 'integer', value: code - Code.zero };
  if (code <= Code.minusSixteen) return { kind: 'integer', value: Code.minusOne - 1 - code };
  if (code >= Code.half && code <= Code.inverseTwoPi) return { kind: 'float', value: INLINE_FLOATS[code - Code.half] };
  if (code === Code.literal) return reading.literal();
  const name = SPECIAL_SOURCES[code];
  return name && { kind: 'special', name };
}
