/**
 * Finds accesses that leave one piece for another, where no red zone lies between. Only the pointer that the address was
 * made from can tell, and the main thread is asked where that is (evidence/provenance.ts).
 *
 * A pointer may rightly lie outside the piece that it is used for: at its end, or shifted by a lower bound. So a crossing
 * is an error only if the same instruction also reaches the piece that its pointer lies in.
 */
import { plus } from '../../../common/addresses.js';
import { cached } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { PointerPlace } from '../../pool-contract.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Classification, type Diagnostics, keyOf } from '../diagnostics.js';
import type { Site } from '../sites.js';
import type { Waves } from '../waves.js';
import { infoOf, isLive, type Layout, type Piece, type PieceStretch } from './layout.js';

/** An access that lies further from its pointer's piece is no slip of an index, unless more speaks for that. */
const NEAR_BYTES = 256;

/** A site has reached these pieces through one pointer, and addresses up to `end`. */
interface Reach {
  readonly pieces: Set<Piece>;
  end: number;
}

/** This is one dispatch's. A key stands for a site and the value of its pointer. */
export type Reached = Map<string, Reach>;

export class Crossings {
  /** A site has null if its pointer is not known. Private addresses count from the frame's base. */
  private readonly provenances = new Map<number, PointerPlace | null>();
  /** This keeps the frame's base from the time when the main thread was asked about a site. */
  private readonly askedAt = new Map<number, number>();
  private readonly severities = new Map<Site, Map<object, () => Classification['severity']>>();

  constructor(
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {}

  setPointer(site: number, place: PointerPlace | undefined): void {
    const base = this.askedAt.get(site) ?? 0;
    this.askedAt.delete(site);
    this.provenances.set(site, place && 'private' in place ? { private: place.private - base } : (place ?? null));
  }

  /** All lanes lie in `here`. With `crossed` the access is an error, and with `watched` the next one may decide that. */
  check(
    batch: AccessBatch,
    { start: address, end }: AddressRange,
    here: PieceStretch,
    layout: Layout,
    reached: Reached,
  ): 'asked' | 'crossed' | 'watched' | undefined {
    const { site, wave, lanes } = batch;
    const provenance = this.provenances.get(site.id);
    if (provenance === undefined && !this.diagnostics.muted) {
      this.provenances.set(site.id, null);
      this.askedAt.set(site.id, this.waves.frameBase(wave));
      this.diagnostics.ask({ kind: 'which-pointer', site: site.id, lane: lanes[0], operation: site.traits.operation });
      return 'asked';
    }
    if (!provenance) return undefined;
    const pointers = this.pointersOf(batch, provenance);
    const reach = cached(reached, `${site.id} ${pointers}`, () => ({ pieces: new Set<Piece>(), end }));
    const pieces = reach.pieces.add(here.piece);
    reach.end = Math.max(reach.end, end);
    const homes = pointers.map((pointer) => layout.at(pointer));
    const [home] = homes;
    if (!isLive(home) || home.pool !== here.pool || homes.some((each) => each?.piece !== home.piece)) return undefined;
    const own = home.piece;
    if (own === here.piece) return undefined;

    const isAfter = address >= own.end && address < own.end + NEAR_BYTES;
    const isBefore = address < own.start && address >= own.start - NEAR_BYTES;
    // A pointer to the pool's first byte may be meant for all of it, but then hardly for just the start of the next piece.
    const isSlip = (): boolean => reach.end < Math.min(own.end + NEAR_BYTES, here.piece.end);
    const isBase = pointers.includes(home.pool.start);
    if (!isAfter && (isBase || !(isBefore || pieces.has(own)))) return undefined;
    const severity = (): Classification['severity'] => {
      if (isBase) return pieces.has(own) && pieces.size === 2 ? (isSlip() ? 'error' : 'warning') : 'none';
      return pieces.has(own) ? 'error' : isAfter && pointers.includes(own.start) ? 'warning' : 'none';
    };
    this.report(batch, address, home, reach, severity, isBase);
    if (isBase) return isSlip() ? 'watched' : undefined;
    return severity() === 'error' ? 'crossed' : undefined;
  }

  private report(
    batch: AccessBatch,
    address: number,
    home: PieceStretch,
    reach: Reach,
    severity: () => Classification['severity'],
    mayChange: boolean,
  ): void {
    const { site, wave, lanes, bytes, isScalar } = batch;
    const all = cached(this.severities, site, () => new Map());
    if (!all.has(reach)) all.set(reach, severity);
    const classify = (settled: boolean): Classification => {
      const found = Array.from(all.values(), (each) => each());
      const worst = (['error', 'warning'] as const).find((each) => found.includes(each)) ?? 'none';
      if (!settled) return { severity: worst === 'error' && !mayChange ? worst : 'open' };
      all.clear();
      all.set(site, () => worst);
      return { severity: worst };
    };
    this.diagnostics.add(keyOf(Category.outOfBounds, site.id, 2), batch.count, () => {
      const piece = { ...infoOf(home), isLeft: true };
      const access = {
        space: 'global',
        address: BigInt(address),
        bytes,
        operation: site.traits.operation,
        piece,
      } as const;
      const actor = wave.actor(site.stack, isScalar ? undefined : lowestLane(batch, lanes));
      return { violation: { kind: 'out-of-bounds', actor, access }, classify };
    });
  }

  /** Arguments that are no pointers into device memory, such as sizes, are left out. */
  private pointersOf({ wave, lanes, arena }: AccessBatch, provenance: PointerPlace): number[] {
    const { dispatch, privateOffset } = wave.group.run.launch;
    if ('arguments' in provenance) {
      const offsets = provenance.arguments.flatMap((at) => arena.offsetOf(dispatch.kernargAddress + at, 8) ?? []);
      return offsets.map((at) => arena.readLong(at)).filter((value) => value >= 2 ** 40 && value < 2 ** 48);
    }
    const word = (this.waves.frameBase(wave) + provenance.private) >> 2;
    const [low, high] = [word, word + 1].map(
      (each) => arena.wordAt(plus(wave.record, privateOffset + 4 * (each * wave.size + lanes[0]))) >>> 0,
    );
    return [high * 2 ** 32 + low];
  }
}

function lowestLane({ words, row, count }: AccessBatch, lanes: Uint8Array): number {
  return lanes
    .subarray(0, count)
    .reduce((best, lane) => (words[row + lane] >>> 0 < words[row + best] >>> 0 ? lane : best));
}
