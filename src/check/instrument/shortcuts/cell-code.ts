/**
 * Emits code that reads and writes a tile's cells in either form (races/cells.ts). `cells` points to a record of
 * `CellsWords`. A *stamp* is a serial and a clock in one long, and a tile's number counts from the start of its shadow.
 */
import {
  type Callee,
  type PointerCode,
  routine,
  type Test,
  type Value,
  value,
} from '../../../gpu/instrument-contract.js';
import { CELL_WORDS, EXPANDED, MOST_SPANS, SPAN_WORDS, Span } from '../races/cells.js';
import { BYTES_MASK, LANE_AND_BYTES, SITE_SHIFT } from '../races/details.js';
import { CellsWords, TILE_SHIFT } from '../records.js';
import type { Tilings } from './tilings.js';

export const WHOLE_TILE = 2 ** 32 - 1;

/** This is what one access leaves in some words of a tile. */
export interface Imprint {
  readonly mask: Value;
  readonly stamp: Value;
  readonly details: Value;
  readonly laneMap: Value;
}

export function headOf(cells: Value, tile: Value): Value {
  return cells.long(CellsWords.heads).at(tile);
}

export function isExpanded(head: Value): Test {
  return head.eq(EXPANDED >>> 0);
}

/** Returns a pointer to the tile's first expanded cell. */
export function wordsOf(cells: Value, tile: Value): Value {
  return cells.long(CellsWords.words).at(tile.mul(CELL_WORDS << TILE_SHIFT));
}

export function cellAt(words: Value, place: Value): Value {
  return words.at(place.mul(CELL_WORDS));
}

function spanAt(cells: Value, number: Value): Value {
  return cells.long(CellsWords.spans).at(number.mul(SPAN_WORDS));
}

export function imprintOf(span: Value, mask: Value): Imprint {
  return { mask, stamp: span.long(Span.serial), details: span.word(Span.details), laneMap: span.word(Span.laneMap) };
}

/** `body` may free the span that it gets, with its number. */
export function eachSpan(
  code: PointerCode,
  cells: Value,
  head: Value,
  body: (span: Value, number: Value) => void,
): void {
  const number = code.let(head);
  code.while(number.ne(0), () => {
    const span = code.let(spanAt(cells, number));
    const next = code.let(span.word(Span.next));
    body(span, number);
    number.set(next);
  });
}

/**
 * `body` gets the stamps that some words of a tile remember, each with a mask of its words and its span, if
 * it has one. It may get empty ones.
 */
export function eachStamp(
  code: PointerCode,
  cells: Value,
  tile: Value,
  mask: Value,
  body: (stamp: Value, words: Value, span?: Value) => void,
): void {
  const head = code.let(headOf(cells, tile).word());
  const inWords = (): void => {
    const words = code.let(wordsOf(cells, tile));
    code.eachBit(mask, (place) => body(code.let(cellAt(words, place).long()), value(1).shl(place)));
  };
  code.if(isExpanded(head), inWords, () =>
    eachSpan(code, cells, head, (span) =>
      code.if(span.word(Span.mask).has(mask), () => body(code.let(span.long(Span.serial)), span.word(Span.mask), span)),
    ),
  );
}

function free(code: PointerCode, cells: Value, span: Value, number: Value): void {
  code.store('word', span, Span.next, cells.word(CellsWords.freeSpan));
  code.store('word', cells, CellsWords.freeSpan, number);
}

export class CellCode {
  private readonly expandTile: Callee;
  private readonly makeRoom: Callee;

  constructor(private readonly tilings: Tilings) {
    this.expandTile = routine('expand', (code, cells, tile) => {
      const head = code.let(headOf(cells, tile));
      const words = code.let(wordsOf(cells, tile));
      eachSpan(code, cells, head.word(), (span, number) => {
        this.writeWords(code, words, imprintOf(span, span.word(Span.mask)));
        free(code, cells, span, number);
      });
      code.store('word', head, 0, EXPANDED);
    });
    this.makeRoom = routine('makeRoom', (code, cells, tile, mask) => this.emitMakeRoom(code, cells, tile, mask));
  }

  expand(code: PointerCode, cells: Value, tile: Value): void {
    code.if(isExpanded(headOf(cells, tile).word()).not(), () => code.call(this.expandTile, cells, tile));
  }

  writeCell(code: PointerCode, cell: Value, place: Value, { stamp, details, laneMap }: Imprint): void {
    code.store('long', cell, 0, stamp);
    code.store('word', cell, 2, details.add(this.tilings.entryOf(laneMap, place).half().and(LANE_AND_BYTES)));
  }

  /** Tests whether an access, whose lane map this is, reaches any byte that some cells of a tile remember. */
  sharesBytes(
    code: PointerCode,
    cells: Value,
    tile: Value,
    words: Value,
    span: Value | undefined,
    laneMap: Value,
  ): Test {
    const { tilings } = this;
    const shared = code.let(0);
    code.eachBit(words, (place) => {
      const earlier = span
        ? tilings.entryOf(span.word(Span.laneMap), place).half()
        : cellAt(wordsOf(cells, tile), place).word(2);
      shared.set(shared.or(earlier.and(tilings.entryOf(laneMap, place).half().shr(SITE_SHIFT))));
    });
    return shared.has(BYTES_MASK);
  }

  writeWords(code: PointerCode, words: Value, imprint: Imprint): void {
    code.eachBit(imprint.mask, (place) => this.writeCell(code, code.let(cellAt(words, place)), place, imprint));
  }

  /** The lane map must be one that lasts. */
  put(code: PointerCode, cells: Value, tile: Value, imprint: Imprint): void {
    const head = code.let(headOf(cells, tile).word());
    const span = code.let(0);
    code.block((leaveIf) => {
      // Mostly the tile's first span is of the same words.
      code.if(head.signedWord().gt(0), () => {
        span.set(spanAt(cells, head));
        leaveIf(span.word(Span.mask).eq(imprint.mask));
      });
      span.set(code.call(this.makeRoom, cells, tile, imprint.mask));
    });
    const fill = (): void => {
      code.store('word', span, Span.mask, imprint.mask);
      code.store('long', span, Span.serial, imprint.stamp);
      code.store('word', span, Span.details, imprint.details);
      code.store('word', span, Span.laneMap, imprint.laneMap);
    };
    code.if(span.ne(0), fill, () => this.writeWords(code, code.let(wordsOf(cells, tile)), imprint));
  }

  /** Drops the cells of an LDS, all of which must be outdated. Expanded ones may show again. */
  clear(code: PointerCode, cells: Value): void {
    const head = code.let(cells.long(CellsWords.heads));
    const end = code.let(head.at(cells.word(CellsWords.tiles)));
    code.repeat(() => {
      code.storeQuad(head, 0, value(0).splat());
      head.set(head.at(4));
      return head.ne(end);
    });
    for (const field of [CellsWords.freeSpan, CellsWords.lastSpan, CellsWords.lastSerial])
      code.store('word', cells, field, 0);
  }

  /** Takes words out of a tile's spans. Returns a pointer to a new span for them, or 0 if the tile is expanded. */
  private emitMakeRoom(code: PointerCode, cells: Value, tile: Value, mask: Value): void {
    const head = code.let(headOf(cells, tile));
    const [first, count] = [code.let(0), code.let(0)];
    const trim = (span: Value, number: Value): void => {
      const left = code.let(span.word(Span.mask).without(mask));
      const keep = (): void => {
        code.store('word', span, Span.mask, left);
        code.store('word', span, Span.next, first);
        first.set(number);
        count.set(count.add(1));
      };
      code.if(left.ne(0), keep, () => free(code, cells, span, number));
    };
    code.if(
      isExpanded(head.word()),
      () => code.require(mask.eq(WHOLE_TILE)),
      () => eachSpan(code, cells, head.word(), trim),
    );
    code.if(count.ge(MOST_SPANS), () => {
      code.store('word', head, 0, first);
      code.call(this.expandTile, cells, tile);
      code.return(0);
    });
    const number = code.let(cells.word(CellsWords.freeSpan));
    code.if(
      number.ne(0),
      () => code.store('word', cells, CellsWords.freeSpan, spanAt(cells, number).word(Span.next)),
      () => {
        number.set(cells.word(CellsWords.lastSpan).add(1));
        code.store('word', cells, CellsWords.lastSpan, number);
      },
    );
    code.store('word', head, 0, number);
    code.store('word', spanAt(cells, number), Span.next, first);
    code.return(spanAt(cells, number));
  }
}
