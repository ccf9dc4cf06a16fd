/**
 * Does to a tiling's cells what races/detector.ts does to those of a footprint, for an access that conflicts with nothing.
 * There is one instance for the LDS, and one for global memory.
 */
import {
  type Callee,
  type Operand,
  type PointerCode,
  routine,
  type Test,
  type Value,
} from '../../../gpu/instrument-contract.js';
import { Span } from '../races/cells.js';
import { CELLS_WORDS, CellsWords, GroupWords, ShadowWords } from '../records.js';
import { LOG_WORDS } from '../shadow.js';
import {
  type CellCode,
  cellAt,
  eachSpan,
  eachStamp,
  headOf,
  type Imprint,
  imprintOf,
  isExpanded,
  WHOLE_TILE,
  wordsOf,
} from './cell-code.js';
import { eachPiece, Piece, Tiling } from './tilings.js';

/** This is an access that has been placed in its shadow. */
export interface Placed {
  /** These point to the records. */
  readonly shadow: Value;
  readonly group: Value;
  readonly tiling: Value;
  readonly firstTile: Value;
  readonly serial: Value;
}

/** An entry of an LDS's log has a read's stamp, its tiling, its first tile, and the site's part of its details. */
const Logged = { stamp: 0, tiling: 2, firstTile: 4, site: 5 } as const;
const LOGGED_WORDS = 6;

/** Where waves take turns to read a tile in smaller parts than this allows, its cells are quicker to reach than its spans. */
const MOST_SHARED_SPANS = 6;

/** It tests what is ordered before the accesses that a group makes now. */
class Standpoint {
  private readonly first: Value;
  private readonly waveCount: Value;
  private readonly barrierClock: Value;
  private readonly floor: Value | undefined;

  constructor(code: PointerCode, group: Value, isLocal: boolean) {
    this.first = code.let(group.word(GroupWords.first));
    this.waveCount = code.let(group.word(GroupWords.waveCount));
    this.barrierClock = code.let(group.word(GroupWords.barrierClock));
    // The cells that an earlier group has left in an LDS must not count.
    this.floor = isLocal ? undefined : code.let(group.word(GroupWords.floor));
  }

  isNear(stamp: Value): Test {
    return stamp.lowWord().sub(this.first).ltU(this.waveCount);
  }

  isSinceBarrier(stamp: Value): Test {
    return stamp.shr(32).gt(this.barrierClock);
  }

  isOfOtherGroup(stamp: Value): Test | undefined {
    return this.floor && stamp.lowWord().ge(this.floor).and(this.isNear(stamp).not());
  }

  /** Tests whether neither a barrier nor the floor orders another wave's access before that of `serial`. */
  isConcurrent(stamp: Value, serial: Value): Test {
    const inGroup = this.isNear(stamp).and(this.isSinceBarrier(stamp)).and(stamp.lowWord().ne(serial));
    return this.isOfOtherGroup(stamp)?.or(inGroup) ?? inGroup;
  }
}

export class RaceCode {
  private readonly followsEach: Callee;
  private readonly findLoaded: Callee;
  private readonly rememberEach: Callee;
  private readonly writeEach: Callee;
  private drainLog: Callee | undefined;

  /** `precedes` takes a group's tag, a serial and a clock, and says what `Synchronisation.precedes` does. */
  constructor(
    private readonly cells: CellCode,
    private readonly isLocal: boolean,
    precedes: Callee,
  ) {
    const space = isLocal ? 'local' : 'global';
    this.followsEach = routine(`follows ${space}`, (code, all, group, serial, tiling, firstTile, byWords) => {
      const standpoint = new Standpoint(code, group, isLocal);
      const requirePrecedes = (stamp: Value): void => {
        code.require(standpoint.isNear(stamp).not());
        const sinceKnown = stamp.lowWord().sub(group.word(GroupWords.precedingFirst));
        code.if(sinceKnown.ltU(group.word(GroupWords.precedingCount)).not(), () =>
          code.require(code.call(precedes, group.word(GroupWords.tag), stamp, stamp.shr(32)).ne(0)),
        );
      };
      eachPiece(code, tiling, (piece) => {
        const [tile, touched] = [code.let(firstTile.add(piece.word(Piece.tile))), code.let(piece.word(Piece.touched))];
        eachStamp(code, all, tile, touched, (stamp, words, span) =>
          code.if(standpoint.isConcurrent(stamp, serial), () =>
            code.block((leaveIf) => {
              code.if(byWords.or(words.and(piece.word(Piece.covered))).eq(0), () =>
                leaveIf(cells.sharesBytes(code, all, tile, words.and(touched), span, piece.word(Piece.laneMap)).not()),
              );
              requirePrecedes(stamp);
            }),
          ),
        );
      });
      code.return(1);
    });
    this.findLoaded = routine(`hasLoaded ${space}`, (code, reads, group, serial, tiling, firstTile) => {
      const standpoint = new Standpoint(code, group, isLocal);
      eachPiece(code, tiling, (piece) =>
        eachStamp(code, reads, code.let(firstTile.add(piece.word(Piece.tile))), piece.word(Piece.touched), (stamp) =>
          code.if(stamp.lowWord().eq(serial).and(standpoint.isSinceBarrier(stamp)), () => code.return(1)),
        ),
      );
    });
    this.rememberEach = routine(`remember ${space}`, (code, latest, group, stamp, site, tiling, firstTile) =>
      this.emitRemember(code, latest, group, stamp, site, tiling, firstTile),
    );
    this.writeEach = routine(`write ${space}`, (code, writes, group, stamp, site, tiling, firstTile) => {
      this.open(code, [writes], group, stamp);
      eachImprint(code, tiling, firstTile, stamp, site, (tile, imprint) =>
        code.if(
          tiling.word(Tiling.isKept).ne(0),
          () => cells.put(code, writes, tile, imprint),
          () => {
            cells.expand(code, writes, tile);
            cells.writeWords(code, code.let(wordsOf(writes, tile)), imprint);
          },
        ),
      );
    });
  }

  /** Tests by the summaries alone whether a group may have to look at some cells. It fails if they have not been made. */
  mayConflict(cells: Value, group: Value): Test {
    if (!this.isLocal) return cells.word(CellsWords.highestSerial).ge(group.word(GroupWords.floor));
    const isNear = cells
      .word(CellsWords.lastSerial)
      .sub(group.word(GroupWords.first))
      .ltU(group.word(GroupWords.waveCount));
    return isNear.and(cells.word(CellsWords.lastClock).gt(group.word(GroupWords.barrierClock)));
  }

  /**
   * Emits `otherwise` for when the access does not follow its cells of a kind, leaving aside what its group has acquired.
   * Unless `byWords` is set, cells of other bytes in the same words do not count.
   */
  unlessOrdered(code: PointerCode, placed: Placed, kind: number, byWords: Operand, otherwise: () => void): void {
    const { shadow, group, serial, tiling, firstTile } = placed;
    const cells = code.let(shadow.at(kind));
    code.if(this.mayConflict(cells, group), () =>
      code.if(code.call(this.followsEach, cells, group, serial, tiling, firstTile, byWords).eq(0), otherwise),
    );
  }

  /** Returns 0 from the routine if the wave has loaded any of the words since its last barrier. */
  requireUnread(code: PointerCode, { shadow, group, serial, tiling, firstTile }: Placed): void {
    const reads = code.let(shadow.at(ShadowWords.reads));
    code.if(this.mayConflict(reads, group), () =>
      code.require(code.call(this.findLoaded, reads, group, serial, tiling, firstTile).eq(0)),
    );
  }

  /** Puts an access into the cells of a kind, which must have been made. */
  record(
    code: PointerCode,
    { shadow, group, tiling, firstTile }: Placed,
    kind: number,
    stamp: Value,
    site: Value,
  ): void {
    code.call(
      kind === ShadowWords.writes ? this.writeEach : this.rememberEach,
      shadow.at(kind),
      group,
      stamp,
      site,
      tiling,
      firstTile,
    );
  }

  /**
   * A read of the LDS matters only if a write to the same words comes before the next barrier, and mostly none does. So it
   * waits in a log, which is *drained* into the cells when they are needed. `slices` is as `ShadowWords.readByLast`.
   */
  log(code: PointerCode, placed: Placed, stamp: Value, site: Value, slices: Value): void {
    const { shadow, group, serial, tiling, firstTile } = placed;
    const [byLast, byOthers] = [shadow.long(ShadowWords.readByLast), shadow.long(ShadowWords.readByOthers)];
    const add = (): void => {
      const isFull = shadow.word(ShadowWords.logLength).gt(4 * (LOG_WORDS - LOGGED_WORDS));
      code.if(shadow.long(ShadowWords.logEpoch).ne(epochOf(group)).or(isFull), () => this.drain(code, shadow, group));
      const length = code.let(shadow.word(ShadowWords.logLength));
      const entry = code.let(shadow.long(ShadowWords.log).add(length));
      code.store('long', entry, Logged.stamp, stamp);
      code.store('long', entry, Logged.tiling, tiling);
      code.store('word', entry, Logged.firstTile, firstTile);
      code.store('word', entry, Logged.site, site);
      code.store('word', shadow, ShadowWords.logLength, length.add(4 * LOGGED_WORDS));
      code.if(shadow.word(ShadowWords.lastReader).ne(serial), () => {
        code.store('long', shadow, ShadowWords.readByOthers, byOthers.or(byLast));
        code.store('long', shadow, ShadowWords.readByLast, 0);
        code.store('word', shadow, ShadowWords.lastReader, serial);
      });
      code.store('long', shadow, ShadowWords.readByLast, byLast.or(slices));
    };
    code.if(tiling.word(Tiling.isKept).ne(0), add, () => {
      this.drainFor(code, placed, slices, true);
      this.record(code, placed, ShadowWords.reads, stamp, site);
    });
  }

  /** Makes the cells of some slices hold the other waves' reads, and if `needsOwn`, this wave's too. */
  drainFor(code: PointerCode, { shadow, group, serial }: Placed, slices: Value, needsOwn: boolean): void {
    const byLast = shadow.long(ShadowWords.readByLast);
    const needed = needsOwn ? byLast : shadow.word(ShadowWords.lastReader).eq(serial).select(0, byLast);
    code.if(shadow.long(ShadowWords.readByOthers).or(needed).has(slices), () => this.drain(code, shadow, group));
  }

  /** Empties the log. If the barrier has opened since, or the group has changed, its reads are just dropped. */
  drain(caller: PointerCode, shadowRecord: Value, groupRecord: Value): void {
    this.drainLog ??= routine('drain', (code, shadow, group) => {
      const entry = code.let(shadow.long(ShadowWords.log));
      const end = code.let(entry.add(shadow.word(ShadowWords.logLength)));
      const epoch = code.let(shadow.long(ShadowWords.logEpoch));
      code.store('word', shadow, ShadowWords.logLength, 0);
      for (const field of [ShadowWords.readByLast, ShadowWords.readByOthers]) code.store('long', shadow, field, 0);
      code.store('long', shadow, ShadowWords.logEpoch, epochOf(group));
      code.require(epoch.eq(epochOf(group)));
      code.while(entry.ne(end), () => {
        const [stamp, tiling] = [entry.long(Logged.stamp), entry.long(Logged.tiling)];
        const [site, firstTile] = [entry.word(Logged.site), entry.word(Logged.firstTile)];
        code.call(this.rememberEach, shadow.at(ShadowWords.reads), group, stamp, site, tiling, firstTile);
        entry.set(entry.at(LOGGED_WORDS));
      });
    });
    caller.call(this.drainLog, shadowRecord, groupRecord);
  }

  /** Notes an access in the summaries of the first cells. */
  private open(code: PointerCode, all: readonly Value[], group: Value, stamp: Value): void {
    const [latest] = all;
    // An LDS starts afresh after each barrier, so that a tile which had to be expanded once does not stay so.
    if (this.isLocal) {
      code.if(this.mayConflict(latest, group).not(), () => {
        for (const cells of all) code.if(cells.word(CellsWords.lastSerial).ne(0), () => this.cells.clear(code, cells));
      });
    }
    const highest = latest.word(CellsWords.highestSerial);
    code.store('word', latest, CellsWords.highestSerial, stamp.lowWord().gt(highest).select(stamp, highest));
    code.store('long', latest, CellsWords.lastSerial, stamp);
  }

  /** An access that is not ordered before this one moves to the older cell, unless that holds another group's. */
  private emitRemember(
    code: PointerCode,
    latest: Value,
    group: Value,
    stamp: Value,
    site: Value,
    tiling: Value,
    firstTile: Value,
  ): void {
    const { cells } = this;
    const standpoint = new Standpoint(code, group, this.isLocal);
    const older = code.let(latest.at(CELLS_WORDS));
    const [serial, isKept, hasMoved] = [code.let(stamp.lowWord()), code.let(tiling.word(Tiling.isKept)), code.let(0)];

    const moveCell = (tile: Value, cell: Value, place: Value, earlier: Value): void => {
      cells.expand(code, older, tile);
      const to = code.let(cellAt(wordsOf(older, tile), place));
      const move = (): void => {
        code.store('long', to, 0, earlier);
        code.store('word', to, 2, cell.word(2));
      };
      const stays = standpoint.isOfOtherGroup(to.long())?.and(standpoint.isNear(earlier));
      if (stays) code.if(stays.not(), move);
      else move();
      hasMoved.set(1);
    };
    const moveSpan = (tile: Value, span: Value, words: Value, earlier: Value): void => {
      const moved = code.let(words);
      if (!this.isLocal) {
        code.if(standpoint.isNear(earlier), () =>
          eachStamp(code, older, tile, words, (held, mask) =>
            moved.set(moved.without(standpoint.isOfOtherGroup(held)?.select(mask, 0) ?? 0)),
          ),
        );
      }
      code.if(moved.ne(0), () => cells.put(code, older, tile, imprintOf(span, moved)));
      hasMoved.set(1);
    };

    this.open(code, [latest, older], group, stamp);
    eachImprint(code, tiling, firstTile, stamp, site, (tile, imprint) => {
      code.if(isKept.eq(0), () => cells.expand(code, latest, tile));
      const head = code.let(headOf(latest, tile).word());
      const [spans, isShared] = [code.let(0), code.let(0)];
      code.block((leaveIf) => {
        const inWords = (): void => {
          const words = code.let(wordsOf(latest, tile));
          code.eachBit(imprint.mask, (place) => {
            const cell = code.let(cellAt(words, place));
            const earlier = code.let(cell.long());
            code.if(standpoint.isConcurrent(earlier, serial), () => moveCell(tile, cell, place, earlier));
            cells.writeCell(code, cell, place, imprint);
          });
          leaveIf(isKept.eq(0).or(imprint.mask.ne(WHOLE_TILE)));
        };
        code.if(isExpanded(head), inWords, () =>
          eachSpan(code, latest, head, (span) => {
            const [words, earlier] = [
              code.let(span.word(Span.mask).and(imprint.mask)),
              code.let(span.long(Span.serial)),
            ];
            code.if(words.ne(0).and(standpoint.isConcurrent(earlier, serial)), () => {
              moveSpan(tile, span, words, earlier);
              isShared.set(1);
            });
            spans.set(spans.add(1));
          }),
        );
        cells.put(code, latest, tile, imprint);
        code.if(isShared.ne(0).and(spans.gt(MOST_SHARED_SPANS)), () => cells.expand(code, latest, tile));
      });
    });
    code.if(hasMoved.ne(0), () => {
      code.store('word', older, CellsWords.highestSerial, latest.word(CellsWords.highestSerial));
      code.store('long', older, CellsWords.lastSerial, stamp);
    });
  }
}

function epochOf(group: Value): Value {
  return group.word(GroupWords.barrierClock).shl(32).or(group.word(GroupWords.first));
}

function eachImprint(
  code: PointerCode,
  tiling: Value,
  firstTile: Value,
  stamp: Value,
  site: Value,
  body: (tile: Value, imprint: Imprint) => void,
): void {
  eachPiece(code, tiling, (piece) =>
    body(code.let(firstTile.add(piece.word(Piece.tile))), {
      mask: code.let(piece.word(Piece.touched)),
      stamp,
      details: code.let(site.add(piece.word(Piece.details))),
      laneMap: code.let(piece.word(Piece.laneMap)),
    }),
  );
}
