/**
 * A *permit* lets waves take a shortcut at one probe point, in one context: the calls that are open, and the barrier that
 * the wave passed last. JavaScript issues it after it has checked an access there, and writes into it what it found out.
 * A permit may be lost at any time, and all are withdrawn when the map of memory changes.
 */
import { type PointerCode, type Value, value } from '../../../gpu/instrument-contract.js';
import { writeLong } from '../records.js';
import { WordTable } from '../word-table.js';

export const Permit = {
  /** These two longs say what it is for. The first is a point's id, and the generation of permits. */
  key: 0,
  context: 2,
  site: 4,
  /** This is a `Region`. */
  region: 5,
  /** These are longs. An access's offset is its address less `origin`, and its bytes must lie from `start` up to `end`. */
  origin: 6,
  start: 8,
  end: 10,
  /** These point to the shape and the tiling of the last access that had kept ones. */
  shape: 12,
  tiling: 14,
  tilingKey: 16,
  /** A load here may acquire what an atomic has released. */
  mayPoll: 17,
  /** In a block, these point to the shadow's record and to the data at `origin`, and this is that word's long index. */
  shadow: 18,
  data: 20,
  arenaWord: 22,
  /** In global memory, the permit may be for only the dispatch whose first serial this is. */
  run: 24,
  /** A shuffle here may read inactive lanes. */
  ignoresLanes: 25,
} as const;
const PERMIT_SHIFT = 5;
const PLACE_BITS = 16;

export const Region = { block: 0, local: 1, private: 2, unshadowed: 3 } as const;

const FACTORS = { callers: 0x9e37, barrier: 0x5bd1 };

export class Permits {
  private readonly table = new WordTable(1 << (PLACE_BITS + PERMIT_SHIFT));
  private readonly generation = new WordTable(1);
  readonly words = this.table.view(0);

  constructor() {
    this.withdrawAll();
  }

  withdrawAll(): void {
    this.generation.set(0, this.generation.at(0) + 1);
  }

  /** Returns the index in `words` of a new permit, for the caller to fill in. `site` is an id. */
  issue(point: number, callers: number, barrier: number, site: number): number {
    const { words } = this;
    const place =
      (point + Math.imul(callers, FACTORS.callers) + Math.imul(barrier, FACTORS.barrier)) & (2 ** PLACE_BITS - 1);
    const at = place << PERMIT_SHIFT;
    words[at + Permit.key] = point;
    words[at + Permit.key + 1] = this.generation.at(0);
    writeLong(words, at + Permit.context, callers + barrier * 2 ** 32);
    words[at + Permit.site] = site;
    return at;
  }

  /** Returns a pointer to the permit, or 0 from the routine if there is none. */
  require(code: PointerCode, point: Value, context: Value): Value {
    const place = point.add(context.mul(FACTORS.callers)).add(context.shr(32).mul(FACTORS.barrier));
    const permit = code.let(
      place
        .and(2 ** PLACE_BITS - 1)
        .shl(PERMIT_SHIFT + 2)
        .add(this.table.pointer),
    );
    const key = value(this.generation.pointer).word().shl(32).or(point);
    code.require(permit.long(Permit.key).xor(key).or(permit.long(Permit.context).xor(context)).eq(0));
    return permit;
  }
}
