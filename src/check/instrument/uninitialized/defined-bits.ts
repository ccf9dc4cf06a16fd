import { piecesOf } from '../../../common/ranges.js';
import { ShadowWords, TILE_WORDS, writeLong } from '../records.js';
import { WordTable } from '../word-table.js';

const TILE_BYTES = 4 * TILE_WORDS;
const COPIED_BYTES = 1 << 16;

/**
 * Says which bits of a shadow's words are defined. Nearly every word is wholly defined or not at all, and then takes one
 * bit here. Methods count words and bytes from the start of the whole shadow.
 */
export class DefinedBits {
  /** This has a mask for each tile from the shadow's `first` word on. A bit is set just if all of its word's are. */
  whole: Int32Array;
  private readonly wholeTable: WordTable;
  /** This has the bits of the words that are not whole. There is no table while all of those are 0. */
  private parts: WordTable | undefined = undefined;

  /** It keeps the pointers to its tables in a record of `ShadowWords`. */
  constructor(
    private readonly words: number,
    first: number,
    startsDefined: boolean,
    private readonly record: Int32Array,
  ) {
    this.wholeTable = new WordTable(words, 1 / TILE_WORDS);
    this.whole = this.wholeTable.view(first);
    writeLong(record, ShadowWords.whole, this.wholeTable.pointer);
    if (startsDefined) this.wholeTable.fill(true, 0, 4 * Math.ceil(words / TILE_WORDS));
  }

  show(first: number): void {
    this.whole = this.wholeTable.view(first);
  }

  /** Returns a word with a bit set for each that is defined. */
  at(word: number): number {
    if (this.wholeTable.at(Math.floor(word / TILE_WORDS)) & (1 << word)) return -1;
    return this.parts === undefined ? 0 : this.parts.at(word);
  }

  set(word: number, bits: number): void {
    const { wholeTable } = this;
    const tile = Math.floor(word / TILE_WORDS);
    const mask = wholeTable.at(tile);
    wholeTable.set(tile, bits === -1 ? mask | (1 << word) : mask & ~(1 << word));
    if (bits === -1 || bits === (this.parts?.at(word) ?? 0)) return;
    if (!this.parts) {
      this.parts = new WordTable(this.words);
      writeLong(this.record, ShadowWords.parts, this.parts.pointer);
    }
    this.parts.set(word, bits);
  }

  /** Returns the first word from `start` on that is not wholly defined, or else `end`. */
  nextUndefined(start: number, end: number): number {
    for (let word = start; word < end; word += TILE_WORDS - (word % TILE_WORDS)) {
      const lacking = ~this.wholeTable.at(Math.floor(word / TILE_WORDS)) >>> word;
      if (lacking !== 0) return Math.min(word + 31 - Math.clz32(lacking & -lacking), end);
    }
    return end;
  }

  defineBytes(start: number, end: number): void {
    const firstTile = Math.ceil(start / TILE_BYTES);
    const endTile = Math.max(Math.floor(end / TILE_BYTES), firstTile);
    if (endTile > firstTile) this.wholeTable.fill(true, 4 * firstTile, 4 * endTile);
    this.markEachByte(true, start, Math.min(firstTile * TILE_BYTES, end));
    this.markEachByte(true, endTile * TILE_BYTES, end);
  }

  undefineBytes(start: number, end: number): void {
    const firstTile = Math.ceil(start / TILE_BYTES);
    const endTile = Math.max(Math.floor(end / TILE_BYTES), firstTile);
    if (endTile > firstTile) {
      this.wholeTable.fill(false, 4 * firstTile, 4 * endTile);
      this.parts?.fill(false, firstTile * TILE_BYTES, endTile * TILE_BYTES);
    }
    this.markEachByte(false, start, Math.min(firstTile * TILE_BYTES, end));
    this.markEachByte(false, endTile * TILE_BYTES, end);
  }

  /** The range is of words, and has whole tiles unless it ends with the shadow, which must not be a long one. */
  undefine(start: number, end: number): void {
    this.whole.fill(0, start / TILE_WORDS, Math.ceil(end / TILE_WORDS));
    this.parts?.view(0).fill(0, start, end);
  }

  /** The positions count bytes, and the two ranges may overlap. */
  copy(to: number, source: DefinedBits, from: number, length: number): void {
    const pieces = [...piecesOf({ start: to, end: to + length }, COPIED_BYTES)];
    for (const { start, end } of to > from ? pieces.reverse() : pieces) {
      const at = from + start - to;
      const copied = new Uint8Array(source.wordsAround(at, at + end - start).buffer, at % 4, end - start);
      const words = this.wordsAround(start, end);
      new Uint8Array(words.buffer).set(copied, start % 4);
      const first = Math.floor(start / 4);
      for (let index = 0; index < words.length; index++) this.set(first + index, words[index]);
    }
  }

  release(): void {
    for (const table of [ShadowWords.whole, ShadowWords.parts]) writeLong(this.record, table, 0);
    this.wholeTable.release();
    this.parts?.release();
  }

  private markEachByte(isDefined: boolean, start: number, end: number): void {
    for (let at = start; at < end; at++) {
      const word = Math.floor(at / 4);
      const bits = 0xff << (8 * (at % 4));
      this.set(word, isDefined ? this.at(word) | bits : this.at(word) & ~bits);
    }
  }

  private wordsAround(start: number, end: number): Int32Array {
    const first = Math.floor(start / 4);
    const words = new Int32Array(Math.ceil(end / 4) - first);
    for (let index = 0; index < words.length; index++) words[index] = this.at(first + index);
    return words;
  }
}
