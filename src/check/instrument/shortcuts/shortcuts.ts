/**
 * Most accesses, barriers and ends of waves give the checks nothing to report, and need only be noted. A *shortcut* is a
 * WebAssembly routine that does so in place of the probe in JavaScript, and takes an access a tile at a time.
 *
 * Terms:
 * - An access is *quiet* if it lies within its bounds, moves only defined bits, is ordered after all that its words
 *   remember, and neither acquires nor releases.
 * - A wave is *cleared* for shortcuts while its record has its callers (records.ts).
 * - Permits (permits.ts), shapes (shapes.ts) and tilings (tilings.ts) keep what one access has found out for the next.
 *
 * Invariants:
 * - JavaScript is the definition of the checks, and makes every report. A shortcut either leaves just the state that the
 *   probe would have left, or declines, having changed nothing that matters. test/check/shortcuts.test.ts
 *   compares the two. A Node that cannot run the routines goes without.
 * - Whatever makes a wave's next probe special withdraws its clearance, and `Waves.updateClearance` gives it back.
 * - A routine follows its pointers unchecked. So a table is released only after the pointers to it have been cleared, or
 *   the permits that lead to them withdrawn.
 *
 * A new check that has to see some accesses must keep them from the shortcuts: by refusing their permits in
 * `Bounds.whereabouts`, by withdrawing the wave's clearance, or by a further test in visit-code.ts.
 */
import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../../common/address-space.js';
import { toOffset } from '../../../common/addresses.js';
import { cached, lazy } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import {
  type Callee,
  callback,
  pointerTo,
  publicRoutine,
  value,
  type WorkerContext,
} from '../../../gpu/instrument-contract.js';
import type { LaneAccess, Shortcut, Transfer } from '../../../isa/ir/effects.js';
import { Scalar } from '../../../isa/registers.js';
import type { WaveSize } from '../../../isa/targets.js';
import type { ShadowedBlock } from '../blocks.js';
import type { Synchronisation } from '../races/synchronisation.js';
import { GroupWords, ShadowWords, writeLong } from '../records.js';
import { Mode } from '../shadow-registers.js';
import type { ProbePoint, Site, Sites } from '../sites.js';
import type { Group, WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { WordTable } from '../word-table.js';
import { AccessCode, type AccessVariant, DESCRIPTOR_BITS, ROW_BITS } from './access-code.js';
import { CellCode } from './cell-code.js';
import { Permit, Permits, Region } from './permits.js';
import { RaceCode } from './race-code.js';
import { Shapes } from './shapes.js';
import { PIECE_WORDS, Tiling, Tilings } from './tilings.js';
import type { Parts } from './visit-code.js';
import { WaveCode } from './wave-code.js';

/** This says where JavaScript found an access to lie. A range is that of the variable or the memory around it. */
export type Whereabouts =
  | { readonly region: 'block'; readonly block: ShadowedBlock; readonly range: AddressRange }
  | { readonly region: 'local' | 'private'; readonly range: AddressRange | undefined }
  /** Memory that lies in no block can go away without notice, though not during a dispatch that uses it. */
  | { readonly region: 'unshadowed'; readonly range: AddressRange; readonly isBlock: boolean };

const ANYWHERE = { start: -(2 ** 32), end: 2 ** 32 };

export class Shortcuts {
  private readonly parts: Parts;
  private readonly permits = new Permits();
  private readonly routines = new Map<string, Callee>();
  private readonly onePiece = new WordTable(Tiling.pieces + PIECE_WORDS);
  private readonly hasEnded = new WordTable(1);
  private readonly drainer = lazy(() =>
    publicRoutine('drainLog', (code, index) => {
      const group = code.let(value(this.parts.arena).at(index));
      this.parts.races(true)?.drain(code, group.long(GroupWords.local), group);
    }),
  );

  /** `sync` is undefined unless races are looked for. */
  constructor(
    private readonly worker: WorkerContext,
    sites: Sites,
    waves: Waves,
    sync: Synchronisation | undefined,
    tracksDefinedness: boolean,
  ) {
    const arena = pointerTo(worker.arena.base);
    const tilings = new Tilings();
    const cells = lazy(() => new CellCode(tilings));
    const precedes = callback((tag, serial, clock) => Number(sync?.precedes(waves.groupTagged(tag), serial, clock)));
    const [global, local] = [false, true].map((isLocal) =>
      lazy(() => sync && new RaceCode(cells(), isLocal, precedes)),
    );
    this.onePiece.set(Tiling.end, 4 * (Tiling.pieces + PIECE_WORDS));
    this.parts = {
      arena,
      sites: sites.records.pointer,
      onePiece: this.onePiece.pointer,
      permits: this.permits,
      shapes: new Shapes(arena),
      tilings,
      tracksDefinedness,
      races: (isLocal) => (isLocal ? local() : global()),
    };
  }

  /** `access` is undefined for a scalar load. */
  forAccess(
    point: ProbePoint,
    access: LaneAccess | undefined,
    transfer: Transfer,
    size: WaveSize,
    mode: number,
  ): Shortcut | undefined {
    const holdsUndefined = (mode & Mode.holdsUndefined) !== 0;
    const { update } = point.traits;
    const { space, offset, buffer, lanes: mask = Scalar.execLo } = access ?? {};
    const { kind, bytes, row } = transfer;
    const immediate = buffer?.offset ?? 0;
    if (update === 'swaps' || update === 'compares' || buffer?.indexRow !== undefined) return undefined;
    if (immediate >>> (32 - DESCRIPTOR_BITS) !== 0) return undefined;
    const operands = { space, mask, offsetWords: offset?.words ?? 0, hasDescriptor: buffer !== undefined };
    const variant: AccessVariant = { size, kind, bytes, update, holdsUndefined, ...operands };
    const { call } = this.routine(Object.values(variant).join(), (title) =>
      publicRoutine(title, (code, record, low, high, id, rows, descriptor) =>
        new AccessCode(code, this.parts, this.worker.target, variant, {
          record,
          low,
          high,
          point: id,
          rows,
          buffer: descriptor,
        }).emit(),
      ),
    );
    const rows = [offset?.row ?? 0, row, kind === 'atomic' ? transfer.resultRow : row];
    const packedRows = rows.reduce((all, each, place) => all | (each << (place * ROW_BITS)), 0);
    return { call, constants: [point.id, packedRows, (immediate << DESCRIPTOR_BITS) | (buffer?.descriptor ?? 0)] };
  }

  forBarrier(point: ProbePoint, size: WaveSize): Shortcut {
    const { call } = this.routine(`arrive ${size}`, (title) =>
      publicRoutine(title, (code, record, _low, _high, id) =>
        new WaveCode(code, this.parts.arena, size, record).arrive(this.permits, id),
      ),
    );
    return { call, constants: [point.id] };
  }

  forShuffle(point: ProbePoint, size: WaveSize): Shortcut {
    const { call } = this.routine(`shuffle ${size}`, (title) =>
      publicRoutine(title, (code, record, _low, _high, id) =>
        new WaveCode(code, this.parts.arena, size, record).shuffle(this.permits, id),
      ),
    );
    return { call, constants: [point.id] };
  }

  permitShuffle(wave: WaveState, point: ProbePoint, site: Site, isFollowed: boolean): void {
    this.permits.words[this.issue(wave, point, site) + Permit.ignoresLanes] = Number(!isFollowed);
  }

  forEnd(point: ProbePoint, size: WaveSize): Shortcut {
    const { call } = this.routine(`end ${size}`, (title) =>
      publicRoutine(title, (code, record, _low, _high, pc) =>
        new WaveCode(code, this.parts.arena, size, record).end(pc, this.hasEnded.pointer),
      ),
    );
    return { call, constants: [point.pc | 0] };
  }

  /** Call this before the wave notes the barrier as its last. */
  permitBarrier(wave: WaveState, point: ProbePoint, site: Site): void {
    this.issue(wave, point, site);
  }

  /** Lets further accesses at a point take the shortcut, while they lie where this one did. */
  permit(
    wave: WaveState,
    point: ProbePoint,
    site: Site,
    where: Whereabouts,
    isGeneric: boolean,
    mayPoll: boolean,
  ): void {
    const { words } = this.permits;
    const at = this.issue(wave, point, site);
    let origin = 0;
    if (where.region === 'block') {
      const { shadow, shadowStart, handle, start } = where.block;
      const offset = toOffset(shadowStart);
      origin = shadowStart;
      words[at + Permit.run] = where.block.isDivided ? wave.group.run.first : 0;
      writeLong(words, at + Permit.shadow, shadow?.pointer ?? 0);
      writeLong(words, at + Permit.data, pointerTo(this.worker.arena.pointerTo(offset)));
      writeLong(words, at + Permit.arenaWord, (offset + (handle ? handle.home - start : 0)) / 4);
    } else if (where.region === 'unshadowed') {
      words[at + Permit.run] = where.isBlock ? 0 : wave.group.run.first;
    }
    const { start, end } = where.range ?? ANYWHERE;
    writeLong(words, at + Permit.start, start - origin);
    writeLong(words, at + Permit.end, end - origin);
    if (isGeneric && where.region === 'local') origin = LOCAL_APERTURE * 2 ** 32;
    if (isGeneric && where.region === 'private') origin = PRIVATE_APERTURE * 2 ** 32;
    writeLong(words, at + Permit.origin, origin);
    writeLong(words, at + Permit.shape, this.parts.shapes.none);
    words[at + Permit.region] = Region[where.region];
    words[at + Permit.mayPoll] = Number(mayPoll);
  }

  withdrawPermits(): void {
    this.permits.withdrawAll();
  }

  /** Call this only while no dispatch is running, since the logs of reads refer to tilings. */
  makeRoom(): void {
    const pools = [this.parts.shapes.pool, this.parts.tilings.pool];
    if (!pools.some((pool) => pool.isHalfFull)) return;
    for (const pool of pools) pool.clear();
    this.withdrawPermits();
  }

  /** Puts the logged reads of a group's LDS into its cells. */
  drainLog(group: Group): void {
    if (group.local.record[ShadowWords.logLength] !== 0) (this.drainer().call as (index: number) => number)(group.at);
  }

  /** Tells whether a wave has ended by a shortcut since the last call. */
  takeEnded(): boolean {
    const hasEnded = this.hasEnded.at(0) !== 0;
    this.hasEnded.set(0, 0);
    return hasEnded;
  }

  private issue(wave: WaveState, point: ProbePoint, site: Site): number {
    return this.permits.issue(point.id, wave.callers?.id ?? 0, (wave.lastBarrier?.id ?? -1) + 1, site.id);
  }

  private routine(title: string, build: (title: string) => Callee): Callee {
    return cached(this.routines, title, () => build(title));
  }
}
