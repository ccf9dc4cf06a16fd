/** Bit operations that the scalar and the vector unit share. */
import { type Bool, type Int, int } from '../ir/integer.js';

const REVERSAL_MASKS = [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f, 0x00ff_00ff, 0x0000_ffff];

export function reversed(value: Int): Int {
  return REVERSAL_MASKS.reduce(
    (bits, mask, step) =>
      bits
        .shr(1 << step)
        .and(mask)
        .or(bits.and(mask).shl(1 << step)),
    value,
  );
}

/** Only the low five bits of `count` count. */
export function lowOnes(count: Int): Int {
  return int(1).shl(count).sub(1);
}

/** A search for a bit gives -1 when it runs through all `width` of them. */
export function foundAt(position: Int, width = 32): Int {
  return position.or(position.eq(width).toMask());
}

export function additionOverflows(a: Int, b: Int): Bool {
  const sum = a.add(b);
  return sum.xor(a).and(sum.xor(b)).ltS(0);
}

export function subtractionOverflows(a: Int, b: Int): Bool {
  return a.xor(b).and(a.sub(b).xor(a)).ltS(0);
}

export interface Carried {
  readonly value: Int;
  readonly carry: Bool;
}

export function addWithCarry(a: Int, b: Int, carry: Bool): Carried {
  const partial = a.add(b);
  return { value: partial.sub(carry.toMask()), carry: partial.ltU(b).or(carry.and(partial.eq(-1))) };
}

export function subtractWithBorrow(a: Int, b: Int, borrow: Bool): Carried {
  return { value: a.sub(b).add(borrow.toMask()), carry: a.ltU(b).or(borrow.and(a.eq(b))) };
}

/** The field from bit `first` of a run of words, in the low bits. The bits above it are undefined. */
export function fieldAt(words: readonly Int[], first: number, width: number): Int {
  const [word, shift] = [first >> 5, first & 31];
  const low = words[word].shr(shift);
  return shift + width > 32 ? low.or(words[word + 1].shl(32 - shift)) : low;
}

/** Puts the low bits of each value side by side, across as many words as they fill. */
export function packedFields(values: readonly Int[], width: number): Int[] {
  const words = Array.from({ length: Math.ceil((values.length * width) / 32) }, () => int(0));
  for (const [index, value] of values.entries()) {
    const [field, word, shift] = [value.field(0, width), (index * width) >> 5, (index * width) & 31];
    words[word] = words[word].or(field.shl(shift));
    if (shift + width > 32) words[word + 1] = field.shr(32 - shift);
  }
  return words;
}
