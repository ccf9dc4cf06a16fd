/**
 * A *shape* is the lanes of an access, and each one's distance from the first. A kernel's accesses mostly come in a few
 * shapes, wherever they go. One that keeps coming back is *kept*. Any other is valid only until the next access.
 */
import {
  type Callee,
  type PointerCode,
  type Quad,
  type QuadOperator,
  routine,
  type Test,
  type Value,
  value,
} from '../../../gpu/instrument-contract.js';
import type { WaveSize } from '../../../isa/targets.js';
import { WordTable } from '../word-table.js';
import { mixed, Pool } from './pool.js';
import { RowCode } from './rows.js';

export const Shape = {
  /** A signed word for each lane, which is 0 if the lane is off. */
  distances: 0,
  /** The long mask. */
  lanes: 64,
  /** The least and the greatest distance, and the bits that are set in any. */
  least: 66,
  greatest: 67,
  bits: 68,
  isKept: 69,
} as const;
const SHAPE_WORDS = 72;

const POOL_BITS = 13;
const SEEN_BITS = 12;

/** A gather's shape is often seen twice, by a load and a store, and never again. This is one less than a power of two. */
const SIGHTINGS_BEFORE_KEEPING = 3;

export class Shapes {
  /** These point to the shape of a scalar load, and to one that fits no access. */
  readonly scalar: number;
  readonly none: number;
  readonly pool: Pool;
  private readonly fixed = new WordTable(3 * SHAPE_WORDS);
  private readonly kept = new WordTable(SHAPE_WORDS << POOL_BITS);
  /** Each word is a hash, with a count in place of its lowest bits. */
  private readonly seen = new WordTable(1 << SEEN_BITS);
  private readonly finders: Partial<Record<WaveSize, Callee>> = {};

  /** `arena` points to near memory. */
  constructor(private readonly arena: number) {
    this.scalar = this.fixed.pointer + 4 * SHAPE_WORDS;
    this.none = this.fixed.pointer + 8 * SHAPE_WORDS;
    this.pool = new Pool(this.kept.pointer, (4 * SHAPE_WORDS) << POOL_BITS, POOL_BITS + 1);
    this.fixed.set(SHAPE_WORDS + Shape.lanes, 1);
    this.fixed.set(SHAPE_WORDS + Shape.isKept, 1);
  }

  /** Emits the search for a row's shape, which is likely to be `guess`. `first` is the first active lane's word. */
  find(code: PointerCode, rows: RowCode, row: Value, lanes: Value, first: Value, guess: Value): Value {
    const shape = code.let(guess);
    const firsts = code.letQuad(first.splat());
    code.block((leaveIf) => {
      code.if(shape.long(Shape.lanes).eq(lanes), () => {
        const differs = rows.any(lanes, (lane, keepActive) =>
          keepActive(row.quad(lane).with('sub', firsts), lane).with('xor', shape.quad(Shape.distances + lane)),
        );
        leaveIf(differs.not());
      });
      shape.set(code.call(this.finder(rows.size), row, lanes, first));
    });
    return shape;
  }

  private finder(size: WaveSize): Callee {
    this.finders[size] ??= routine(`findShape ${size}`, (code, row, lanes, first) => {
      const rows = new RowCode(code, this.arena, size);
      const latest = code.let(this.fixed.pointer);
      const distances = rows.quads.map((lane) => latest.quad(Shape.distances + lane));
      const hash = listDistances(code, rows, latest, row, lanes, first);
      const slot = this.pool.search(code, hash, (shape) => {
        const differences = rows.quads.map((lane, quad) =>
          distances[quad].with('xor', shape.quad(Shape.distances + lane)),
        );
        const differs = differences.reduce((all, each) => all.with('or', each)).isAnySet();
        code.if(differs.not().and(shape.long(Shape.lanes).eq(lanes)), () => code.return(shape));
      });
      code.store('long', latest, Shape.lanes, lanes);
      code.store('word', latest, Shape.least, reduced(code, distances, 'min'));
      code.store('word', latest, Shape.greatest, reduced(code, distances, 'max'));
      code.store('word', latest, Shape.bits, reduced(code, distances, 'or'));
      const bytes = value(4 * SHAPE_WORDS);
      code.if(this.countSighting(code, hash).and(this.pool.hasRoom(bytes)), () => {
        const shape = this.pool.add(code, slot, hash, latest, bytes);
        code.store('word', shape, Shape.isKept, 1);
        code.return(shape);
      });
      code.return(latest);
    });
    return this.finders[size];
  }

  /** The test is whether the shape has been seen often enough. */
  private countSighting(code: PointerCode, hash: Value): Test {
    const seen = code.let(
      hash
        .shr(32 - SEEN_BITS)
        .shl(2)
        .add(this.seen.pointer),
    );
    const mark = hash.without(SIGHTINGS_BEFORE_KEEPING);
    const before = code.let(seen.word().xor(mark));
    code.store('word', seen, 0, mark.or(before.lt(SIGHTINGS_BEFORE_KEEPING).select(before.add(1), 0)));
    return before.eq(SIGHTINGS_BEFORE_KEEPING);
  }
}

/** Returns the shape's hash. */
function listDistances(code: PointerCode, rows: RowCode, shape: Value, row: Value, lanes: Value, first: Value): Value {
  const firsts = code.letQuad(first.splat());
  const sum = code.letQuad(value(0).splat());
  rows.either(lanes, (keepActive) => {
    for (const lane of rows.quads) {
      const distances = code.letQuad(keepActive(row.quad(lane).with('sub', firsts), lane));
      code.storeQuad(shape, Shape.distances + lane, distances);
      sum.set(sum.shl(5).with('add', distances.with('sub', sum)));
    }
  });
  return code.let(hashOf(sum, lanes));
}

export function hashOf(sum: Quad, extra: Value): Value {
  const factors = [0x85eb_ca6b, 0xc2b2_ae35, 0x27d4_eb2f, 0x1656_67b1];
  return mixed(factors.reduce((all, factor, place) => all.add(sum.word(place).mul(factor)), extra.xor(extra.shr(29))));
}

function reduced(code: PointerCode, quads: readonly Quad[], operator: QuadOperator): Value {
  const all = code.letQuad(quads.reduce((result, each) => result.with(operator, each)));
  all.set(all.with(operator, all.shuffled(2, 3, 0, 1)));
  return all.with(operator, all.shuffled(1, 0, 3, 2)).word(0);
}
