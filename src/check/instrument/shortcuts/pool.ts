import { type PointerCode, type Test, type Value, value } from '../../../gpu/instrument-contract.js';
import { WordTable } from '../word-table.js';

/** Returns a 32-bit hash, whose high bits are its best. */
export function mixed(number: Value): Value {
  return number.mul(0x1e_3779_b97f_4a7d).shr(32);
}

/** Holds items one after another, with an index by their hashes. Items are dropped only all at once. */
export class Pool {
  /** These are the number of bytes in use, and of items. */
  private readonly counts = new WordTable(2);
  /** Each slot is a long: a hash, and one more than its item's offset. At most half are taken. */
  private readonly index: WordTable;

  /** `start` points to the pool's memory. */
  constructor(
    private readonly start: number,
    private readonly bytes: number,
    private readonly indexBits: number,
  ) {
    this.index = new WordTable(2 << indexBits);
  }

  get isHalfFull(): boolean {
    return this.counts.at(0) > this.bytes / 2 || this.counts.at(1) > 1 << (this.indexBits - 2);
  }

  clear(): void {
    this.counts.view(0).fill(0);
    this.index.view(0).fill(0);
  }

  /** Emits `visit` for the items that have a hash. It is to return if one matches. The result is for `add`. */
  search(code: PointerCode, hash: Value, visit: (item: Value) => void): Value {
    const place = code.let(hash.shr(32 - this.indexBits));
    const slot = place.shl(3).add(this.index.pointer);
    code.while(slot.word(1).ne(0), () => {
      code.if(slot.word().eq(hash), () => visit(code.let(slot.word(1).add(this.start - 1))));
      place.set(place.add(1).and((1 << this.indexBits) - 1));
    });
    return slot;
  }

  hasRoom(bytes: Value): Test {
    const counts = value(this.counts.pointer);
    return counts
      .word()
      .add(bytes)
      .le(this.bytes)
      .and(counts.word(1).lt(1 << (this.indexBits - 1)));
  }

  /** Adds a copy of some bytes, which are a multiple of 16, and returns a pointer to it. */
  add(code: PointerCode, slot: Value, hash: Value, from: Value, bytes: Value): Value {
    const counts = value(this.counts.pointer);
    const item = code.let(counts.word().add(this.start));
    code.store('long', slot, 0, counts.word().add(1).shl(32).or(hash));
    code.store('word', counts, 0, counts.word().add(bytes));
    code.store('word', counts, 1, counts.word(1).add(1));
    const done = code.let(0);
    code.repeat(() => {
      code.storeQuad(item.add(done), 0, from.add(done).quad());
      done.set(done.add(16));
      return done.lt(bytes);
    });
    return item;
  }
}
