/** The media instructions, which treat a register as four bytes. */
import { Int, int } from '../ir/integer.js';
import { Long } from '../ir/long.js';
import { make } from '../ir/node.js';
import { vector } from '../ir/state.js';
import { joinHalves } from './half.js';
import type { Meaning, Meanings, Operation } from './operation.js';
import { registerOf } from './sources.js';
import { onWords, setSaturated } from './vector-integer.js';

const POSITIONS = [0, 1, 2, 3];

function byteOf(word: Int, position: number): Int {
  return word.field(position * 8, 8);
}

function fromBytes(byteAt: (position: number) => Int): Int {
  return POSITIONS.reduce((word, position) => word.or(byteAt(position).shl(position * 8)), int(0));
}

function distance(a: Int, b: Int): Int {
  return a.maxU(b).sub(a.minU(b));
}

/** With `masked`, the zero bytes of the reference do not count. */
function byteDistances(value: Int, reference: Int, masked: boolean): Int {
  return POSITIONS.reduce((sum, position) => {
    const [a, b] = [byteOf(value, position), byteOf(reference, position)];
    return sum.add(masked ? b.eq(0).select(int(0), distance(a, b)) : distance(a, b));
  }, int(0));
}

function accumulate(measure: (a: Int, b: Int) => Int): Meaning {
  return (op) => setSaturated(op, Long.unsigned(measure(op.word(0), op.word(1))).add(Long.unsigned(op.word(2))), false);
}

function slidingDistances(op: Operation, masked: boolean): Int[] {
  return POSITIONS.map((position) => byteDistances(op.long(0).shr(position * 8).low, op.word(1), masked));
}

function packedSlidingDistances(masked: boolean): Meaning {
  return (op) => {
    const sums = slidingDistances(op, masked).map((sum, position) => {
      const total = sum.add(
        op
          .long(2)
          .shr(position * 16)
          .low.and(0xffff),
      );
      return op.clamps ? total.minU(0xffff) : total;
    });
    op.setWords([joinHalves(sums[0], sums[1]), joinHalves(sums[2], sums[3])]);
  };
}

export const BYTES: Meanings = {
  v_perm_b32: onWords((a, b, c) => new Int(make('permuteBytes', [a.node, b.node, c.node]))),
  v_lerp_u8: onWords((a, b, c) => fromBytes((at) => byteOf(a, at).add(byteOf(b, at)).add(byteOf(c, at).and(1)).shr(1))),
  v_sad_u8: accumulate((a, b) => byteDistances(a, b, false)),
  v_sad_hi_u8: accumulate((a, b) => byteDistances(a, b, false).shl(16)),
  v_msad_u8: accumulate((a, b) => byteDistances(a, b, true)),
  v_sad_u16: accumulate((a, b) => distance(a.and(0xffff), b.and(0xffff)).add(distance(a.shr(16), b.shr(16)))),
  v_sad_u32: accumulate(distance),
  v_qsad_pk_u16_u8: packedSlidingDistances(false),
  v_mqsad_pk_u16_u8: packedSlidingDistances(true),
  v_mqsad_u32_u8: (op) =>
    op.setWords(slidingDistances(op, true).map((sum, at) => sum.add(vector(registerOf(op.source(2)) + at)))),
  v_sat_pk_u8_i16: (op) => {
    const [low, high] = [0, 16].map((first) => op.word(0).signedField(first, 16).clampS(0, 255));
    op.setShort(low.or(high.shl(8)));
  },
};
