/** Loads of a matrix that lies in memory the other way round from how a matrix product wants it. */
import type { Int } from '../ir/integer.js';
import { FIRST_TEMPORARY_ROW, gather, gatherForQuad, laneId } from '../ir/state.js';
import { placeOf } from './addresses.js';
import { packedFields } from './bits.js';
import type { Meaning, Meanings } from './operation.js';
import { dwordsOf, registerOf } from './sources.js';

const DATA_ROW = FIRST_TEMPORARY_ROW;
const ADDRESS_ROW = FIRST_TEMPORARY_ROW + 4;

/** Picks the word that has a bit, from those that another lane has read. Four lanes always name the same sender. */
function wordFrom(sender: Int, words: number, bit: Int): Int {
  const rows = Array.from({ length: words }, (_, at) => gatherForQuad(DATA_ROW + at, sender));
  return rows.reduce((word, later, at) => bit.geS(32 * at).select(later, word));
}

const LOW_FIELDS: Readonly<Record<number, number>> = { 16: 0xffff, 8: 0x00ff_00ff, 4: 0x0f0f_0f0f };

/** Makes one word of the field at `bit` in each of 2, 4 or 8 words. Each round keeps a half of what is left of each. */
function joinFields(words: readonly Int[], bit: Int, width = 16): Int {
  if (words.length === 1) return words[0];
  const [half, low, isUpper] = [words.length / 2, LOW_FIELDS[width], bit.and(width).ne(0)];
  const joined = words.slice(0, half).map((word, at) => {
    const other = words[at + half];
    return isUpper
      .select(word.shr(width), word)
      .and(low)
      .or(isUpper.select(other, other.shl(width)).and(~low));
  });
  return joinFields(joined, bit, width / 2);
}

/** Returns `count` words of elements, in which element n is the one at `bit` of what `senderOf(n)` has read. */
function column(count: number, words: number, bits: number, bit: Int, senderOf: (element: number) => Int): Int[] {
  const elements = Array.from({ length: (count * 32) / bits }, (_, element) => wordFrom(senderOf(element), words, bit));
  if (32 % bits === 0) {
    const perWord = 32 / bits;
    return Array.from({ length: count }, (_, at) => joinFields(elements.slice(at * perWord, (at + 1) * perWord), bit));
  }
  // An element of 6 bits can go on in the next word.
  const rest = (element: number): Int => wordFrom(senderOf(element), words, bit.add(32)).shl(1).shl(bit.not());
  return packedFields(
    elements.map((word, element) => word.shr(bit).or(rest(element))),
    bits,
  );
}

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

    const senderOf = (element: number): Int => sender(lane, laneId().shr(5).mul(4).add(element));
    op.setWords(column(dwordsOf(dst), bits / 4, bits, lane.and(7).mul(bits), senderOf));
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
    op.setWords(column(dwords, dwords, bits, first, (row) => firstSender.add((row * 16) / perLane)));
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
