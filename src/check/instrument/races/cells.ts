/**
 * A *cell* holds one access to one word: the wave's serial, its group's clock, and the details (details.ts).
 *
 * A tile's cells are in one of two forms, which say exactly the same:
 * - A list of *spans*. Each stands for the cells that one access has left in the tile. It has a mask of their words, and
 *   a *lane map*, which says what to add to its details for each. The masks are disjoint and not empty, and a word that is
 *   in none has an empty cell.
 * - *Expanded*, with three words for each cell. This takes over ten times the memory of one span.
 *
 * Only shortcuts make spans (shortcuts/cell-code.ts). JavaScript expands each tile before it looks at it. A tile has spans
 * again once one access has overwritten all of it. What that leaves in the expanded cells never shows, because a cell does
 * not become empty again, unless it is in an LDS and outdated anyway.
 */
import { alignUp } from '../../../common/ranges.js';
import { CellsWords, TILE_SHIFT, TILE_WORDS, writeLong } from '../records.js';
import { WordTable } from '../word-table.js';
import { LANE_AND_BYTES } from './details.js';

export const CELL_WORDS = 3;

/** Spans are numbered from 1. The serial and the clock make a long, as they do in a cell. */
export const Span = { next: 0, mask: 1, serial: 2, clock: 3, details: 4, laneMap: 5 } as const;
export const SPAN_WORDS = 6;
export const MOST_SPANS = 8;

/** A tile's *head* is this, or the number of its first span, or 0 if it has none. */
export const EXPANDED = -1;

/**
 * A lane map is known by the index of its first entry here. One that a span has is never dropped or changed. Above the
 * lane and its bytes, an entry has the bytes that any lane of the access reaches.
 */
export const LANE_MAPS = new Uint16Array(2 ** 18 * TILE_WORDS);

/** This holds a cell for each word of a shadow. Words count from the shadow's `first`. */
export class Cells {
  /** These are the expanded cells. */
  words: Int32Array;
  private heads: Int32Array;
  private readonly headTable: WordTable;
  private readonly spanTable: WordTable;
  private readonly wordTable: WordTable;

  /** Its `CellsWords` lie in `record`, from `at` on. */
  constructor(
    count: number,
    first: number,
    private readonly record: Int32Array,
    private readonly at: number,
  ) {
    // Heads are cleared four at a time, and span 0 needs room too.
    const padded = alignUp(count, 4 * TILE_WORDS);
    this.headTable = new WordTable(padded, 1 / TILE_WORDS);
    this.spanTable = new WordTable(padded + TILE_WORDS, (MOST_SPANS * SPAN_WORDS) / TILE_WORDS);
    this.wordTable = new WordTable(padded, CELL_WORDS);
    this.heads = this.headTable.view(first);
    this.words = this.wordTable.view(first);
    writeLong(record, at + CellsWords.heads, this.headTable.pointer);
    writeLong(record, at + CellsWords.spans, this.spanTable.pointer);
    writeLong(record, at + CellsWords.words, this.wordTable.pointer);
    record[at + CellsWords.tiles] = padded / TILE_WORDS;
  }

  get highestSerial(): number {
    return this.record[this.at + CellsWords.highestSerial];
  }

  get lastSerial(): number {
    return this.record[this.at + CellsWords.lastSerial];
  }

  get lastClock(): number {
    return this.record[this.at + CellsWords.lastClock];
  }

  show(first: number): void {
    this.heads = this.headTable.view(first);
    this.words = this.wordTable.view(first);
  }

  note(serial: number, clock: number, highestSerial = Math.max(serial, this.highestSerial)): void {
    const { record, at } = this;
    record[at + CellsWords.highestSerial] = highestSerial;
    record[at + CellsWords.lastSerial] = serial;
    record[at + CellsWords.lastClock] = clock;
  }

  /** Returns `words`, in which the cell of this word is then valid. */
  around(word: number): Int32Array {
    if (this.heads[word >> TILE_SHIFT] !== EXPANDED) this.expand(word >> TILE_SHIFT);
    return this.words;
  }

  /** Does the same for all words of a footprint. */
  aroundAll(footprint: Int32Array, end: number): Int32Array {
    for (let index = 0; index < end; index += 2) this.around(footprint[index]);
    return this.words;
  }

  /**
   * Visits the cells of the words from `start` up to `end` whose serials are wanted, and expands nothing. These words count
   * from the shadow's start, wherever its `first` is.
   */
  scan(
    start: number,
    end: number,
    isWanted: (serial: number) => boolean,
    visit: (word: number, serial: number, details: number) => void,
  ): void {
    const { headTable, spanTable, wordTable } = this;
    for (let tile = Math.floor(start / TILE_WORDS); tile * TILE_WORDS < end; tile++) {
      const head = headTable.at(tile);
      if (head === 0) continue;
      const first = tile * TILE_WORDS;
      const [from, to] = [Math.max(start, first), Math.min(end, first + TILE_WORDS)];
      for (let word = from; head === EXPANDED && word < to; word++) {
        const serial = wordTable.at(word * CELL_WORDS);
        if (isWanted(serial)) visit(word, serial, wordTable.at(word * CELL_WORDS + 2));
      }
      for (let span = head; span > 0; span = spanTable.at(span * SPAN_WORDS + Span.next)) {
        const at = span * SPAN_WORDS;
        const serial = spanTable.at(at + Span.serial);
        if (!isWanted(serial)) continue;
        const [mask, map] = [spanTable.at(at + Span.mask), spanTable.at(at + Span.laneMap) - first];
        const details = spanTable.at(at + Span.details);
        for (let word = from; word < to; word++)
          if ((mask >>> (word - first)) & 1) visit(word, serial, details + (LANE_MAPS[map + word] & LANE_AND_BYTES));
      }
    }
  }

  release(): void {
    for (const table of [this.headTable, this.spanTable, this.wordTable]) table.release();
  }

  private expand(tile: number): void {
    const { spanTable, words, record, at } = this;
    for (let span = this.heads[tile]; span !== 0; ) {
      const field = (name: number): number => spanTable.at(span * SPAN_WORDS + name);
      const [serial, clock, details, map] = [Span.serial, Span.clock, Span.details, Span.laneMap].map(field);
      for (let rest = field(Span.mask); rest !== 0; rest &= rest - 1) {
        const place = 31 - Math.clz32(rest & -rest);
        const cell = (tile * TILE_WORDS + place) * CELL_WORDS;
        words[cell] = serial;
        words[cell + 1] = clock;
        words[cell + 2] = details + (LANE_MAPS[map + place] & LANE_AND_BYTES);
      }
      const next = field(Span.next);
      spanTable.set(span * SPAN_WORDS + Span.next, record[at + CellsWords.freeSpan]);
      record[at + CellsWords.freeSpan] = span;
      span = next;
    }
    this.heads[tile] = EXPANDED;
  }
}
