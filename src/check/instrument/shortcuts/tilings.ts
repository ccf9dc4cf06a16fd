/**
 * A *tiling* says which words an access reaches, and by which lanes, in one *piece* for each tile. It is the same for all
 * accesses of one shape, width and position within a tile, and is kept if that shape is. Any other is valid only until the
 * next access, as are its lane maps (races/cells.ts), so no span or log may refer to it.
 */
import { addressOf } from '../../../common/libc.js';
import {
  type Callee,
  type PointerCode,
  pointerTo,
  routine,
  type Value,
  type Variable,
  value,
} from '../../../gpu/instrument-contract.js';
import { LANE_MAPS } from '../races/cells.js';
import { BYTES_MASK, LANE_AND_BYTES, LANE_SHIFT, NO_LANE, SITE_SHIFT } from '../races/details.js';
import { TILE_SHIFT, TILE_WORDS } from '../records.js';
import { WordTable } from '../word-table.js';
import { mixed, Pool } from './pool.js';
import { hashOf, Shape } from './shapes.js';

export const Tiling = {
  /** A store's *twins* are lanes that go just where an earlier lane does. A byte for each says which. */
  twinOf: 0,
  /** These are longs: the shape that it was made for, and the mask of its twins. */
  shape: 16,
  twins: 18,
  key: 20,
  /** A store's lanes share bytes in some other way. */
  overlaps: 21,
  isKept: 22,
  /** The pieces end this many bytes from the tiling's start. */
  end: 23,
  pieces: 24,
} as const;

export const Piece = {
  /** It counts from the tile of the access's lowest address. */
  tile: 0,
  /** These are masks: of the words that some lane reaches, and of those whose every byte is reached. */
  touched: 1,
  covered: 2,
  /** A word's details, but for the site, are this plus its entry in the lane map. */
  details: 3,
  laneMap: 4,
} as const;
export const PIECE_WORDS = 5;

/** This says what it means if several lanes share a word. The word remembers the first of them. */
export const Sharing = { read: 0, write: 1, scalar: 2 } as const;

export const TILE_BYTES = 4 * TILE_WORDS;
const SHARING_SHIFT = TILE_SHIFT + 2;
const WIDTH_SHIFT = SHARING_SHIFT + 2;

/** `lowest` is the offset of the access's lowest byte in its shadow. */
export function tilingKey(lowest: Value, bytes: number, sharing: number): Value {
  return lowest.and(TILE_BYTES - 1).or((sharing << SHARING_SHIFT) | (bytes << WIDTH_SHIFT));
}

/** Emits a loop over a tiling's pieces, of which there is at least one. */
export function eachPiece(code: PointerCode, tiling: Value, body: (piece: Value) => void): void {
  const piece = code.let(tiling.at(Tiling.pieces));
  const end = code.let(tiling.add(tiling.word(Tiling.end)));
  code.repeat(() => {
    body(piece);
    piece.set(piece.at(PIECE_WORDS));
    return piece.ne(end);
  });
}

const laneMaps = (): number => pointerTo(addressOf(new Uint8Array(LANE_MAPS.buffer)));

/** A lane's 64 bytes lie in at most two tiles. */
const MOST_PIECES = 128;
const MAP_BYTES = 2 * TILE_WORDS;
/** The pieces of an access that spans no more tiles than this need no hash. */
const NEAR_TILES = 64;
const SLOT_BITS = 9;
const POOL_WORDS = 1 << 21;

export class Tilings {
  /** It takes a shape and a key. */
  readonly find: Callee;
  readonly pool: Pool;
  readonly laneMaps = laneMaps();
  private readonly kept = new WordTable(POOL_WORDS);
  /** The first lane maps are those of the latest tiling, with one for each piece. */
  private readonly keptMaps = new Pool(
    this.laneMaps + MOST_PIECES * MAP_BYTES,
    LANE_MAPS.byteLength - MOST_PIECES * MAP_BYTES,
    19,
  );
  private readonly latest = new WordTable(Tiling.pieces + (MOST_PIECES + 1) * PIECE_WORDS);
  /** These lead from a tile's hash to its piece's number and back. A slot is taken only if both agree. */
  private readonly slots = new WordTable(1 << SLOT_BITS);
  private readonly slotOfPiece = new WordTable(MOST_PIECES);
  /** This has a mask for each of the first tiles, and is all zeros between uses. */
  private readonly nearMasks = new WordTable(NEAR_TILES);
  private readonly candidateMap = new WordTable(MAP_BYTES / 4);

  constructor() {
    this.pool = new Pool(this.kept.pointer, 4 * POOL_WORDS, 16);
    const [ofWords, ofBytes] = [true, false].map((isAligned) =>
      routine(isAligned ? 'tileWords' : 'tileBytes', (code, shape, key) => this.make(code, shape, key, isAligned)),
    );
    const ofNearWords = routine('tileNearWords', (code, shape, key) => this.makeNear(code, shape, key));
    const keepMap = routine('keepLaneMap', (code, piece) => this.keepLaneMap(code, piece));
    this.find = routine('findTiling', (code, shape, key) => {
      const latest = value(this.latest.pointer);
      const make = (): void => {
        const isUnaligned = shape.word(Shape.bits).or(key).or(key.shr(WIDTH_SHIFT)).has(3);
        code.if(
          isUnaligned,
          () => code.call(ofBytes, shape, key),
          () => code.if(code.call(ofNearWords, shape, key).eq(0), () => code.call(ofWords, shape, key)),
        );
      };
      code.if(shape.word(Shape.isKept).eq(0), () => {
        make();
        code.return(latest);
      });
      const hash = code.let(mixed(shape.add(key.mul(0x9e37_79b1))));
      const slot = this.pool.search(code, hash, (tiling) =>
        code.if(tiling.long(Tiling.shape).eq(shape).and(tiling.word(Tiling.key).eq(key)), () => code.return(tiling)),
      );
      make();
      const bytes = code.let(latest.word(Tiling.end).add(15).and(-16));
      code.if(this.pool.hasRoom(bytes).and(this.keptMaps.hasRoom(value(MOST_PIECES * MAP_BYTES))), () => {
        const tiling = this.pool.add(code, slot, hash, latest, bytes);
        code.store('long', tiling, Tiling.shape, shape);
        code.store('word', tiling, Tiling.key, key);
        code.store('word', tiling, Tiling.isKept, 1);
        eachPiece(code, tiling, (piece) => code.call(keepMap, piece));
        code.return(tiling);
      });
      code.return(latest);
    });
  }

  /** Returns a pointer to the entry for a word in a lane map. */
  entryOf(laneMap: Value, place: Value): Value {
    return laneMap.add(place).shl(1).add(this.laneMaps);
  }

  /**
   * Does what `make` does for whole words, with no branch that depends on an address. It returns 0 if the lanes lie far
   * apart, or if they store to one word.
   */
  private makeNear(code: PointerCode, shape: Value, key: Value): void {
    const [tiling, masks, maps] = [this.latest.pointer, this.nearMasks.pointer, this.laneMaps].map((at) =>
      code.let(at),
    );
    const sharing = code.let(key.shr(SHARING_SHIFT).and(3));
    const bytes = code.let(key.shr(WIDTH_SHIFT));
    const origin = code.let(key.and(TILE_BYTES - 1).sub(shape.word(Shape.least).signedWord()));
    const lastTile = code.let(
      origin
        .add(shape.word(Shape.greatest))
        .add(bytes)
        .sub(1)
        .shr(TILE_SHIFT + 2),
    );
    code.require(lastTile.lt(NEAR_TILES).and(sharing.ne(Sharing.scalar)));
    const shared = code.let(0);
    code.eachBit(shape.long(Shape.lanes), (lane) => {
      const word = code.let(shape.at(lane).word(Shape.distances).signedWord().add(origin).shr(2));
      const stop = code.let(word.add(bytes.shr(2)));
      code.repeat(() => {
        const [mask, entry] = [code.let(masks.at(word.shr(TILE_SHIFT))), code.let(maps.add(word.shl(1)))];
        const bit = code.let(value(1).shl(word.and(TILE_WORDS - 1)));
        const taken = code.let(mask.word().and(bit));
        const details = lane.shl(LANE_SHIFT).or(BYTES_MASK | (BYTES_MASK << SITE_SHIFT));
        code.store('half', entry, 0, taken.ne(0).select(entry.half(), details));
        code.store('word', mask, 0, mask.word().or(bit));
        shared.set(shared.or(taken));
        word.set(word.add(1));
        return word.lt(stop);
      });
    });
    const [piece, tile] = [code.let(tiling.at(Tiling.pieces)), code.let(0)];
    code.repeat(() => {
      const mask = code.let(masks.at(tile).word());
      code.store('word', masks.at(tile), 0, 0);
      const fields = { tile, touched: mask, covered: mask, details: 0, laneMap: tile.shl(TILE_SHIFT) };
      for (const [name, field] of Object.entries(fields))
        code.store('word', piece, Piece[name as keyof typeof Piece], field);
      piece.set(piece.add(mask.ne(0).select(4 * PIECE_WORDS, 0)));
      tile.set(tile.add(1));
      return tile.le(lastTile);
    });
    code.store('long', tiling, Tiling.twins, 0);
    code.store('word', tiling, Tiling.overlaps, 0);
    code.store('word', tiling, Tiling.end, piece.sub(tiling));
    code.return(shared.eq(0).or(sharing.ne(Sharing.write)).toValue());
  }

  private make(code: PointerCode, shape: Value, key: Value, isAligned: boolean): void {
    const tiling = code.let(this.latest.pointer);
    const sharing = code.let(key.shr(SHARING_SHIFT).and(3));
    const origin = code.let(key.and(TILE_BYTES - 1).sub(shape.word(Shape.least).signedWord()));
    const noLane = code.let(sharing.eq(Sharing.scalar).select(NO_LANE, 0));
    const count = code.let(0);
    code.store('long', tiling, Tiling.twins, 0);
    code.store('word', tiling, Tiling.overlaps, 0);
    code.eachBit(shape.long(Shape.lanes), (lane) => {
      const at = code.let(shape.at(lane).word(Shape.distances).signedWord().add(origin));
      const stop = code.let(at.add(key.shr(WIDTH_SHIFT)));
      code.repeat(() => {
        const number = this.pieceFor(code, code.let(at.shr(TILE_SHIFT + 2)), count);
        const piece = code.let(tiling.at(number.mul(PIECE_WORDS)).at(Tiling.pieces));
        code.repeat(() => {
          const place = code.let(at.shr(2).and(TILE_WORDS - 1));
          const bit = code.let(value(1).shl(place));
          const length = stop.sub(at).lt(4).select(stop.sub(at), 4);
          const bytes = isAligned
            ? value(BYTES_MASK)
            : code.let(value(1).shl(length).sub(1).shl(at.and(3)).and(BYTES_MASK));
          const entry = code.let(this.entryOf(number.shl(TILE_SHIFT), place));
          const isFirst = code.let(piece.word(Piece.touched).and(bit)).eq(0);
          const reached = isAligned ? bytes : code.let(isFirst.select(0, entry.half().shr(SITE_SHIFT)).or(bytes));
          const details = code.let(lane.shl(LANE_SHIFT).or(bytes).or(noLane));
          code.if(isFirst.not(), () => {
            details.set(entry.half().and(LANE_AND_BYTES));
            this.share(code, shape, lane, details, bytes, sharing);
          });
          code.store('half', entry, 0, details.or(reached.shl(SITE_SHIFT)));
          code.store('word', piece, Piece.touched, piece.word(Piece.touched).or(bit));
          const covered = isAligned ? bit : reached.eq(BYTES_MASK).select(bit, 0);
          code.store('word', piece, Piece.covered, piece.word(Piece.covered).or(covered));
          at.set(at.or(3).add(1));
          return at.lt(stop).and(at.has(TILE_BYTES - 1));
        });
        return at.lt(stop);
      });
    });
    code.store('word', tiling, Tiling.end, count.mul(4 * PIECE_WORDS).add(4 * Tiling.pieces));
  }

  /** A lane has come to a word that an earlier lane has reached. */
  private share(
    code: PointerCode,
    shape: Value,
    lane: Value,
    details: Variable<Value>,
    bytes: Value,
    sharing: Value,
  ): void {
    const tiling = value(this.latest.pointer);
    const overlap = (): void => {
      const other = code.let(details.shr(LANE_SHIFT).and(63));
      code.if(
        shape.at(other).word(Shape.distances).eq(shape.at(lane).word(Shape.distances)),
        () => {
          code.store('byte', tiling.add(lane), Tiling.twinOf, other);
          code.store('long', tiling, Tiling.twins, tiling.long(Tiling.twins).or(value(1).shl(lane)));
        },
        () => code.store('word', tiling, Tiling.overlaps, 1),
      );
    };
    code.if(
      sharing.eq(Sharing.write).and(details.has(bytes)),
      () => code.if(details.has(NO_LANE).not(), overlap),
      () => code.if(bytes.without(details).ne(0), () => details.set(details.or(bytes).or(NO_LANE))),
    );
  }

  /** Returns the number of a tile's piece in the latest tiling, which it adds if there is none. */
  private pieceFor(code: PointerCode, tile: Value, count: Variable<Value>): Value {
    const slot = code.let(mixed(tile).shr(32 - SLOT_BITS));
    const number = code.let(0);
    const piece = number.mul(4 * PIECE_WORDS).add(this.latest.pointer + 4 * Tiling.pieces);
    const slotOfPiece = value(this.slotOfPiece.pointer).at(number);
    code.block((leaveIf) => {
      code.repeat(() => {
        number.set(value(this.slots.pointer).at(slot).word());
        const isTaken = code.let(number.lt(count).and(slotOfPiece.word().eq(slot)).toValue());
        leaveIf(isTaken.ne(0).and(piece.word(Piece.tile).eq(tile)));
        slot.set(slot.add(isTaken).and((1 << SLOT_BITS) - 1));
        return isTaken.ne(0);
      });
      number.set(count);
      count.set(count.add(1));
      code.store('word', value(this.slots.pointer).at(slot), 0, number);
      code.store('word', slotOfPiece, 0, slot);
      const added = code.let(piece);
      code.store('word', added, Piece.tile, tile);
      for (const field of [Piece.touched, Piece.covered, Piece.details]) code.store('word', added, field, 0);
      code.store('word', added, Piece.laneMap, number.shl(TILE_SHIFT));
    });
    return number;
  }

  /** Gives a piece a lane map that lasts. Maps count from their lowest lane, so that many pieces have the same. */
  private keepLaneMap(code: PointerCode, piece: Value): void {
    const candidate = code.let(this.candidateMap.pointer);
    const fields = [0, 4, 8, 12];
    const entryAt = (place: Value): Value => this.entryOf(piece.word(Piece.laneMap), place).half();
    const base = code.let(63 << LANE_SHIFT);
    code.eachBit(piece.word(Piece.touched), (place) => {
      const lane = code.let(entryAt(place).and(63 << LANE_SHIFT));
      base.set(lane.lt(base).select(lane, base));
    });
    for (const field of fields) code.storeQuad(candidate, field, value(0).splat());
    code.eachBit(piece.word(Piece.touched), (place) =>
      code.store('half', candidate.add(place.shl(1)), 0, entryAt(place).sub(base)),
    );
    code.store('word', piece, Piece.details, base);

    const use = (map: Value): void => {
      code.store('word', piece, Piece.laneMap, map.sub(this.laneMaps).shr(1));
      code.return(0);
    };
    const hash = code.let(0);
    for (const field of fields) hash.set(hashOf(candidate.quad(field), hash));
    const slot = this.keptMaps.search(code, hash, (map) => {
      const differences = fields.map((field) => map.quad(field).with('xor', candidate.quad(field)));
      code.if(
        differences
          .reduce((all, each) => all.with('or', each))
          .isAnySet()
          .not(),
        () => use(map),
      );
    });
    use(this.keptMaps.add(code, slot, hash, candidate, value(MAP_BYTES)));
  }
}
