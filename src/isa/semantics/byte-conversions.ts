/** Conversions between floats and 8-bit floats. */
import type { Int } from '../ir/integer.js';
import { DESTINATION, forEach, type Meanings, type Operation } from './operation.js';
import { fromSmallFloat, rangeOf, type SmallType, smallFormat, toSmallFloat } from './small-floats.js';

function conversions(type: SmallType): Meanings {
  const widened = (op: Operation, bits: Int): Int => fromSmallFloat(bits, smallFormat(type, op.context.target)).top;
  const narrowed = (op: Operation, source: number, seed?: Int): Int => {
    const format = smallFormat(type, op.context.target);
    const value = op.float(source, op.precision(32));
    op.exceptions?.result(value, fromSmallFloat(toSmallFloat(value, format, false, seed), format), rangeOf(format));
    return toSmallFloat(value, format, op.precision(16).mode.saturates, seed);
  };
  return {
    [`v_cvt_f32_${type}`]: (op) => {
      const byte = 2 * Number(op.has('opSel', 0)) + Number(op.has('opSel', 1));
      op.setWord(widened(op, op.word(0).shr(8 * byte)));
    },
    [`v_cvt_pk_f32_${type}`]: (op) => op.setWords([0, 8].map((first) => widened(op, op.short(0).shr(first)))),
    [`v_cvt_pk_${type}_f32`]: (op) => {
      const pair = narrowed(op, 0).or(narrowed(op, 1).shl(8));
      op.setWord(op.word(DESTINATION).withField(op.has('opSel', DESTINATION) ? 16 : 0, 16, pair));
    },
    [`v_cvt_sr_${type}_f32`]: (op) => {
      const byte = (op.modifiers.opSel ?? 0) >> 2;
      op.setWord(op.word(DESTINATION).withField(8 * byte, 8, narrowed(op, 0, op.word(1))));
    },
  };
}

export const BYTE_CONVERSIONS: Meanings = forEach<SmallType>(['fp8', 'bf8'], conversions);
