/** The bits that an operand stands for. */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import { INVERSE_TWO_PI } from '../encodings/operand-codes.js';
import type { Operand, SpecialSource } from '../instruction.js';
import { double, single } from '../ir/float.js';
import { type Int, int } from '../ir/integer.js';
import { Long, long } from '../ir/long.js';
import { scalar, scalarPair, vector } from '../ir/state.js';
import { Scalar } from '../registers.js';
import type { WaveSize } from '../targets.js';

/** Thrown for a form of an instruction that has no meaning written. A message says which form, as `with a swizzle` would. */
export class Unsupported extends Error {}

/** How a 64-bit operand widens a 32-bit literal. */
export type WideType = 'unsigned' | 'signed' | 'double';

const INVERSE_TWO_PI_AS_HALF = 0x3118;
const INVERSE_TWO_PI_AS_DOUBLE = new Long(int(0x6dc9_c882), int(0x3fc4_5f30));

export function laneMask(register: number, waveSize: WaveSize): Long {
  return waveSize === 64 ? scalarPair(register) : Long.unsigned(scalar(register));
}

function special(name: SpecialSource, waveSize: WaveSize): Long {
  switch (name) {
    case 'shared_base':
    case 'shared_limit':
    case 'private_base':
    case 'private_limit':
      return new Long(
        int(name.endsWith('limit') ? -1 : 0),
        int(name.startsWith('shared') ? LOCAL_APERTURE : PRIVATE_APERTURE),
      );
    case 'vccz':
    case 'execz':
      return Long.unsigned(
        laneMask(name === 'vccz' ? Scalar.vccLo : Scalar.execLo, waveSize)
          .eq(0)
          .toInt(),
      );
    case 'scc':
      return Long.unsigned(scalar(Scalar.scc));
    default:
      throw new Unsupported();
  }
}

function halfConstant(value: number): number {
  if (value === INVERSE_TWO_PI) return INVERSE_TWO_PI_AS_HALF;
  return (value < 0 ? 0x8000 : 0) | ((Math.log2(Math.abs(value)) + 15) << 10);
}

/** With `holdsHalf`, a float constant is a half in the low bits. */
export function wordOf(operand: Operand, waveSize: WaveSize, holdsHalf = false): Int {
  switch (operand.kind) {
    case 'scalar':
      return scalar(operand.index);
    case 'vector':
      return vector(operand.index);
    case 'integer':
      return int(operand.value);
    case 'float':
      return holdsHalf ? int(halfConstant(operand.value)) : single(operand.value).top;
    case 'literal':
      return int(operand.bits);
    case 'special':
      return special(operand.name, waveSize).low;
  }
}

export function longOf(operand: Operand, waveSize: WaveSize, type: WideType): Long {
  switch (operand.kind) {
    case 'scalar':
      return scalarPair(operand.index);
    case 'vector':
      return new Long(vector(operand.index), vector(operand.index + 1));
    case 'integer':
      return long(operand.value);
    case 'float':
      return operand.value === INVERSE_TWO_PI ? INVERSE_TWO_PI_AS_DOUBLE : double(operand.value).long;
    case 'literal':
      return type === 'double' ? new Long(int(0), int(operand.bits)) : Long[type](int(operand.bits));
    case 'special':
      return special(operand.name, waveSize);
  }
}

/** The first register of an operand that has to be one. */
export function registerOf(operand: Operand | undefined): number {
  if (operand?.kind !== 'scalar' && operand?.kind !== 'vector') throw new Unsupported();
  return operand.index;
}

export function dwordsOf(operand: Operand | undefined): number {
  return operand?.kind === 'scalar' || operand?.kind === 'vector' ? operand.dwords : 1;
}
