/** Emits passes over a row, which has a word for each lane of a wave, four lanes at a time. */
import {
  type Operand,
  type PointerCode,
  type Quad,
  quadMask,
  type Test,
  type Value,
  value,
} from '../../../gpu/instrument-contract.js';
import type { WaveSize } from '../../../isa/targets.js';

/** It clears the inactive ones among the four lanes from `lane`. */
export type KeepActive = (words: Quad, lane: number) => Quad;

export class RowCode {
  /** These are the first lanes of the groups of four. */
  readonly quads: readonly number[];

  /** `arena` points to near memory. */
  constructor(
    private readonly code: PointerCode,
    private readonly arena: number,
    readonly size: WaveSize,
  ) {
    this.quads = Array.from({ length: size / 4 }, (_, quad) => 4 * quad);
  }

  maskAt(pointer: Value, field: number): Value {
    return this.size === 64 ? pointer.long(field) : pointer.word(field);
  }

  areAllOn(lanes: Value): Test {
    return lanes.eq(this.size === 64 ? -1 : 2 ** 32 - 1);
  }

  /** Emits `body` once for a wave whose lanes are all on, and once for any other. */
  either(lanes: Value, body: (keepActive: KeepActive) => void): void {
    this.code.if(
      this.areAllOn(lanes),
      () => body((words) => words),
      () => body((words, lane) => words.with('and', quadMask(this.arena, lanes, lane))),
    );
  }

  /** Tests whether `bitsOf` is not 0 for any lanes. */
  any(lanes: Value, bitsOf: (lane: number, keepActive: KeepActive) => Quad): Test {
    const found = this.code.letQuad(value(0).splat());
    this.either(lanes, (keepActive) =>
      found.set(this.quads.map((lane) => bitsOf(lane, keepActive)).reduce((all, each) => all.with('or', each))),
    );
    return found.isAnySet();
  }

  /** Tests whether any active lane has a bit set in one of several rows that follow each other. */
  anySet(row: Value, count: number, lanes: Value, bits = -1): Test {
    const rows = Array.from({ length: count }, (_, index) => index * this.size);
    return this.any(lanes, (lane, keepActive) => {
      const words = rows.map((start) => row.quad(start + lane)).reduce((all, each) => all.with('or', each));
      return keepActive(bits === -1 ? words : words.with('and', value(bits).splat()), lane);
    });
  }

  /** Tests whether any active lane's word is other than `word`. */
  anyDiffers(row: Value, lanes: Value, word: Value): Test {
    const expected = this.code.letQuad(word.splat());
    return this.any(lanes, (lane, keepActive) => keepActive(row.quad(lane).with('xor', expected), lane));
  }

  /** Returns the mask of all lanes whose unsigned word is at most `limit`. */
  upTo(row: Value, limit: Operand): Value {
    const limits = this.code.letQuad(value(limit).splat());
    return this.quads
      .map((lane) => row.quad(lane).with('leU', limits).signs().shl(lane))
      .reduce((all, each) => all.or(each));
  }

  /** Clears the active lanes of several rows that follow each other. */
  clear(row: Value, count: number, lanes: Value): void {
    const each = (wordsFor: (field: number, lane: number) => Quad): void => {
      for (let field = 0; field < count * this.size; field += 4)
        this.code.storeQuad(row, field, wordsFor(field, field % this.size));
    };
    this.code.if(
      this.areAllOn(lanes),
      () => each(() => value(0).splat()),
      () => each((field, lane) => row.quad(field).with('without', quadMask(this.arena, lanes, lane))),
    );
  }
}
