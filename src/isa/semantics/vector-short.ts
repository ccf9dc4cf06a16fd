/** Arithmetic on 16-bit integers, alone and in pairs. */
import type { Int } from '../ir/integer.js';
import { joinHalves } from './half.js';
import { DESTINATION, forEach, type Meanings, named, type Operation } from './operation.js';
import { packedShort } from './packed.js';
import { registerOf } from './sources.js';
import { extremes, type IntegerFunction } from './vector-integer.js';

/** A `u` in the name's type extends the operands with zeros, as a `b` does. */
function shorts(stems: string, type: string, compute: IntegerFunction): Meanings {
  const signed = type === 'i16';
  const result = (op: Operation, read: (source: number) => Int): Int => {
    const [a, b, c] = Array.from({ length: op.sourceCount }, (_, source) => read(source));
    const value = compute(a, b, c);
    if (!op.clamps) return value;
    if (signed) return value.clampS(-0x8000, 0x7fff);
    return stems.startsWith('sub') ? value.maxS(0) : value.minU(0xffff);
  };
  return {
    [named(`v_*_${type}`, stems)]: (op) => op.setShort(result(op, (source) => op.short(source, signed))),
    [named(`v_pk_*_${type}`, stems)]: (op) => {
      const [low, high] = ([0, 1] as const).map((half) =>
        result(op, (source) => packedShort(op, source, half, signed)),
      );
      op.setWord(joinHalves(low, high));
    },
  };
}

function arithmetic(type: string): Meanings {
  const functions: Readonly<Record<string, IntegerFunction>> = {
    ...extremes(type === 'i16'),
    'add add_nc': (a, b) => a.add(b),
    'sub sub_nc': (a, b) => a.sub(b),
    subrev: (a, b) => b.sub(a),
    mul_lo: (a, b) => a.mul(b),
    'mad mad_legacy': (a, b, c) => a.mul(b).add(c),
  };
  return forEach(Object.entries(functions), ([stems, compute]) => shorts(stems, type, compute));
}

function swapHalves(op: Operation): void {
  const [first, second] = [DESTINATION, 0].map((source) => {
    const operand = op.source(source);
    return { row: registerOf(operand), at: operand.kind === 'vector' && operand.high ? 16 : 0 };
  });
  const updated = op.word(DESTINATION).withField(first.at, 16, op.short(0));
  if (first.row !== second.row) op.setRow(first.row, updated);
  op.setRow(
    second.row,
    (first.row === second.row ? updated : op.word(0)).withField(second.at, 16, op.short(DESTINATION)),
  );
}

export const VECTOR_SHORT: Meanings = {
  ...forEach(['i16', 'u16'], arithmetic),
  ...shorts('not', 'b16', (a) => a.not()),
  ...shorts('and', 'b16', (a, b) => a.and(b)),
  ...shorts('or', 'b16', (a, b) => a.or(b)),
  ...shorts('xor', 'b16', (a, b) => a.xor(b)),
  ...shorts('lshlrev', 'b16', (a, b) => b.shl(a.and(15))),
  ...shorts('lshrrev', 'b16', (a, b) => b.shr(a.and(15))),
  ...shorts('ashrrev', 'i16', (a, b) => b.sar(a.and(15))),
  v_mov_b16: (op) => op.setShort(op.floatBits(0, 16).low),
  v_cndmask_b16: (op) => op.setShort(op.laneFlag(2).select(op.floatBits(1, 16).low, op.floatBits(0, 16).low)),
  v_swap_b16: swapHalves,
};
