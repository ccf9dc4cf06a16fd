/** Loads of a matrix that lies in memory the other way round from how a matrix product wants it. */
import { type Int, int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, gather, laneId } from '../ir/state.js';
import { placeOf } from './addresses.js';
import { packedFields } from './bits.js';
import type { Meaning, Meanings } from './operation.js';
import { dwordsOf, registerOf } from './sources.js';

const DATA_ROW = FIRST_TEMPORARY_ROW;
const ADDRESS_ROW = FIRST_TEMPORARY_ROW + 4;

/**
 * Each of 32 lanes reads eight elements, and lane n gets element n % 8 of eight lanes. In a wave of 64, the upper half
 * gets the last four of those, and its own addresses are not used.
 */
function transposedLoad(bits: number, sender: (lane: Int, element: Int) => Int): Meaning {
  return (op) => {
    const { vaddr, dst } = op.operands;
    const lane = laneId().and(31);
    const words = dwordsOf(vaddr);
    for (let word = 0; word < words; word++) op.setRow(ADDRESS_ROW + word, gather(registerOf(vaddr) + word, lane));
    op.endPhase({
      kind: 'access',
      ...placeOf(op),
      offset: { row: ADDRESS_ROW, words },
      transfer: { kind: 'load', bytes: bits, signed: false, row: DATA_ROW },
    });

    const first = lane.and(7).mul(bits);
    const received = (element: number): Int => {
      const from = sender(lane, laneId().shr(5).mul(4).add(element));
      let word = gather(DATA_ROW, from);
      for (let at = 1; at < bits / 4; at++) word = first.geS(32 * at).select(gather(DATA_ROW + at, from), word);
      return word.shr(first);
    };
    const results = Array.from({ length: dwordsOf(dst) }, () => int(0));
    for (let bit = 0; bit < results.length * 32; bit += bits)
      results[bit >> 5] = results[bit >> 5].withField(bit & 31, bits, received(bit / bits));
    op.setWords(results);
  };
}

/** Each 16 lanes read rows of 16 elements from LDS, one row after the other, and lane n gets column n. */
function transposedRead(bits: number): Meaning {
  return (op) => {
    const dwords = dwordsOf(op.operands.dst);
    const perLane = (dwords * 32) / bits;
    const transfer = { kind: 'load', bytes: dwords * 4, signed: false, row: DATA_ROW } as const;
    op.endPhase({ kind: 'access', ...placeOf(op), transfer });

    const firstSender = laneId()
      .and(~15)
      .or(laneId().and(15).shr(Math.log2(perLane)));
    const first = laneId()
      .and(perLane - 1)
      .mul(bits);
    const column = Array.from({ length: perLane }, (_, row) => {
      const words = Array.from({ length: dwords }, (_, at) =>
        gather(DATA_ROW + at, firstSender.add((row * 16) / perLane)),
      );
      const wordAt = (bit: Int): Int => words.reduce((word, later, at) => bit.geS(32 * at).select(later, word));
      const low = wordAt(first).shr(first);
      // An element of 6 bits can go on in the next word.
      return 32 % bits === 0 ? low : low.or(wordAt(first.add(32)).shl(1).shl(first.not()));
    });
    op.setWords(packedFields(column, bits));
  };
}

export const TRANSPOSED_LOADS: Meanings = {
  ds_read_b64_tr_b4: transposedRead(4),
  ds_read_b96_tr_b6: transposedRead(6),
  ds_read_b64_tr_b8: transposedRead(8),
  ds_read_b64_tr_b16: transposedRead(16),
  global_load_tr_b128: transposedLoad(16, (lane, element) => lane.and(24).or(element)),
  global_load_tr_b64: transposedLoad(8, (lane, element) =>
    lane.and(16).or(lane.and(8).shr(1)).or(element.and(3)).or(element.and(4).shl(1)),
  ),
};
