/** gfx12's loads of a 16 by 16 matrix that lies in memory the other way round from how WMMA wants it. */
import { type Int, int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, gather, laneId } from '../ir/state.js';
import { placeOf } from './addresses.js';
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

export const TRANSPOSED_LOADS: Meanings = {
  global_load_tr_b128: transposedLoad(16, (lane, element) => lane.and(24).or(element)),
  global_load_tr_b64: transposedLoad(8, (lane, element) =>
    lane.and(16).or(lane.and(8).shr(1)).or(element.and(3)).or(element.and(4).shl(1)),
  ),
};
