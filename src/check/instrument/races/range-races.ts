/**
 * Finds the conflicts of the accesses that no wave makes: those of copies, of fills and of the host.
 *
 * Such an access leaves no cells. It is compared at once with the cells of the dispatches that have ended, and with the
 * others of its kind. It is then *kept* for as long as unordered work may still come, and each dispatch that ends is compared
 * with what is kept. So a wave's accesses cost nothing more, and it does not matter which side has run first.
 */
import { withoutAlias } from '../../../common/addresses.js';
import { cached } from '../../../common/collections.js';
import type { AddressRange } from '../../../common/ranges.js';
import type { PacketRef } from '../../../gpu/contract.js';
import { areOrdered, type Conflict, type KernelAccess, type Operation, type RangeAccess } from '../../operation.js';
import type { BlockMap, ShadowedBlock } from '../blocks.js';
import type { Shadow } from '../shadow.js';
import { type Sites, Use } from '../sites.js';
import { actorOf } from '../wave-state.js';
import { isCoherent } from './classifier.js';
import { BYTES_MASK, laneIn, siteIn } from './details.js';
import type { LoopAnalysis } from './loops.js';
import { Rows } from './rows.js';
import type { KernelRun, StreamOrder } from './stream-order.js';

/** A block keeps between this many and twice as many accesses of the host's, and as many others. */
const KEPT = 2048;
/** A loop mostly goes back and forth among fewer places than this. */
const RECENT = 8;
const MOST_REMEMBERED = 1 << 16;

/**
 * A pipeline can keep thousands of copies, none of which its kernels are ordered with. So a dispatch pays for comparing a
 * number of bytes, and what it cannot pay for is compared when the host waits.
 */
const BYTES_FOR_RUN = 1 << 18;
const BYTES_FOR_WAVE = 1 << 12;
const LEAST_BYTES = 1 << 14;
const MOST_BYTES_SAVED = 1 << 30;

/** The rows are in bytes from the shadow's start. */
interface Kept {
  readonly access: RangeAccess;
  readonly block: ShadowedBlock;
  readonly rows: Rows;
  readonly bytes: number;
  /** Dispatches from this serial on have ended, and are still to be compared with it. */
  owedFrom: number;
}

const WRITING_CELLS = ['writes', 'atomics', 'olderAtomics'] as const;
const ALL_CELLS = [...WRITING_CELLS, 'reads', 'olderReads'] as const;

export class RangeRaces {
  private readonly kept = new Map<Shadow, { host: Kept[]; copies: Kept[] }>();
  private readonly reported = new Set<string>();
  private found: Conflict[] = [];
  /** Once the host has waited for all operations up to `last`, nothing can conflict with those up to `base`. */
  private horizon = { base: 0, last: 0 };
  private credit = MOST_BYTES_SAVED;

  constructor(
    private readonly blocks: BlockMap,
    private readonly sites: Sites,
    private readonly loops: LoopAnalysis,
    private readonly streams: StreamOrder,
    private readonly tell: (conflicts: readonly Conflict[]) => void,
  ) {}

  /** Hears of one row of a copy or a fill that one of HIP's kernels makes. */
  transferring(packet: PacketRef, to: AddressRange, from: number | undefined): void {
    const { operation, call } = this.streams.ownerOf(packet) ?? {};
    if (!operation || call === undefined) return;
    const rowAt = (start: number): AddressRange[] => [{ start, end: start + to.end - to.start }];
    if (from !== undefined) this.access({ operation, call, isWrite: false }, rowAt(withoutAlias(from)), 'running');
    this.access({ operation, call, isWrite: true }, rowAt(withoutAlias(to.start)), 'running');
  }

  access(access: RangeAccess, ranges: readonly AddressRange[], stage: 'running' | 'called' = 'called'): void {
    const floor = this.streams.floorOf(access.operation, stage);
    for (const { start, end } of ranges) {
      for (let at = start, block = this.blocks.holding(at); block && at < end; block = this.blocks.holding(at)) {
        const offsets = { start: at - block.shadowStart, end: Math.min(end, block.end) - block.shadowStart };
        this.accessBlock(access, block, offsets, end - start, floor);
        at = block.end;
      }
    }
    this.send();
  }

  /** Call this once the run is no longer among those that are running. */
  runEnded(run: KernelRun): void {
    if (!run.operation) return;
    this.credit = Math.min(this.credit + BYTES_FOR_RUN + (run.end - run.first) * BYTES_FOR_WAVE, MOST_BYTES_SAVED);
    for (const [shadow, { host, copies }] of this.kept) {
      if (!ALL_CELLS.some((kind) => (shadow[kind]?.highestSerial ?? 0) >= run.first)) continue;
      for (const all of [host, copies]) {
        for (let index = all.length - 1; index >= 0; index--) {
          const kept = all[index];
          if (areOrdered(kept.access.operation, run.operation)) continue;
          kept.owedFrom = Math.min(kept.owedFrom, run.first);
          if (this.credit <= 0) continue;
          this.credit -= Math.max(kept.rows.end - kept.rows.start, LEAST_BYTES);
          this.payFor(kept);
        }
      }
    }
    this.send();
  }

  progress(base: number, last: number): void {
    const settled = base === last ? last : base >= this.horizon.last ? this.horizon.base : undefined;
    if (settled === undefined) return;
    this.horizon = { base, last };
    const stays = (kept: Kept): boolean => {
      if (kept.access.operation.id > settled) return true;
      this.payFor(kept);
      return false;
    };
    for (const [shadow, all] of this.kept) {
      all.host = all.host.filter(stays);
      all.copies = all.copies.filter(stays);
      if (all.host.length + all.copies.length === 0) this.kept.delete(shadow);
    }
    this.send();
  }

  /** Compares all that is owed, as before a block goes. With `closing`, the dispatches that are running count too. */
  catchUp(closing: boolean): void {
    const from = closing ? Math.min(...Array.from(this.streams.running.values(), ({ first }) => first)) : Infinity;
    for (const { host, copies } of this.kept.values()) {
      for (const kept of [...host, ...copies]) {
        kept.owedFrom = Math.min(kept.owedFrom, from);
        this.payFor(kept, closing);
      }
    }
    this.send();
  }

  /** Whatever comes now is ordered after all that a shadow remembers. */
  forget(shadow: Shadow): void {
    this.catchUp(false);
    this.kept.delete(shadow);
    shadow.forgetAccesses();
  }

  private payFor(kept: Kept, takesRunning = false): void {
    if (kept.owedFrom === Infinity) return;
    for (const row of kept.rows) this.compareWithCells(kept, row, kept.owedFrom, takesRunning);
    kept.owedFrom = Infinity;
  }

  private accessBlock(
    access: RangeAccess,
    block: ShadowedBlock,
    offsets: AddressRange,
    bytes: number,
    floor: number,
  ): void {
    if (!block.shadow) return;
    const { host, copies } = cached(this.kept, block.shadow, () => ({ host: [], copies: [] }));
    const own = { access, block, rows: new Rows(offsets), bytes, owedFrom: Infinity };
    const isHost = access.sequence !== undefined;
    this.compareWithCells(own, offsets, floor, false);
    this.compareWithKept(own, offsets, copies);
    if (!isHost) this.compareWithKept(own, offsets, host);
    const all = isHost ? host : copies;
    const continues = ({ access: { operation, call, isWrite }, rows, block: same }: Kept): boolean =>
      call === access.call &&
      isWrite === access.isWrite &&
      isSame(operation, access.operation) &&
      same === block &&
      rows.extend(offsets);
    if (all.slice(-RECENT).some(continues) || all.push(own) <= 2 * KEPT) return;
    for (const old of all.splice(0, KEPT)) this.payFor(old);
  }

  private compareWithKept(own: Kept, offsets: AddressRange, all: readonly Kept[]): void {
    for (const other of all) {
      const offset = other.rows.firstIn(offsets);
      if (offset === undefined || (!own.access.isWrite && !other.access.isWrite)) continue;
      if (areOrdered(own.access.operation, other.access.operation)) continue;
      // The host's side comes first, and otherwise that of the later call.
      const isOwnFirst =
        other.access.sequence === undefined &&
        (own.access.sequence !== undefined || own.access.operation.id > other.access.operation.id);
      const [first, second] = isOwnFirst ? [own, other] : [other, own];
      const { operation, call, isWrite } = second.access;
      this.report(first, offset, `${operation.id} ${call} ${isWrite}`, () => second.access);
    }
  }

  private compareWithCells(kept: Kept, { start, end }: AddressRange, lowest: number, takesRunning: boolean): void {
    const { streams } = this;
    const { operation, isWrite } = kept.access;
    let run: KernelRun | undefined;
    let isRival = false;
    const isWanted = (serial: number): boolean => {
      if (serial < lowest) return false;
      if (!run || serial < run.first || serial >= run.end) {
        run = streams.runOf(serial);
        const hasEnded = takesRunning || !streams.running.has(run?.launch.dispatch.id ?? 0);
        isRival = run?.operation !== undefined && hasEnded && !areOrdered(operation, run.operation);
      }
      return isRival;
    };
    let [lastRun, lastSite] = [run, -1];
    const visit = (word: number, serial: number, details: number): void => {
      if (!run || (run === lastRun && siteIn(details) === lastSite)) return;
      const inRange = (BYTES_MASK << Math.max(start - 4 * word, 0)) & (BYTES_MASK >> Math.max(4 * word + 4 - end, 0));
      const shared = details & inRange & BYTES_MASK;
      if (shared === 0) return;
      [lastRun, lastSite] = [run, siteIn(details)];
      const offset = 4 * word + 31 - Math.clz32(shared & -shared);
      const rival = run;
      this.report(kept, offset, `${run.first} ${lastSite}`, (address) =>
        this.kernelAccess(rival, serial, details, address),
      );
    };
    for (const kind of isWrite ? ALL_CELLS : WRITING_CELLS) {
      const cells = kept.block.shadow?.[kind];
      if (cells && cells.highestSerial >= lowest)
        cells.scan(Math.floor(start / 4), Math.ceil(end / 4), isWanted, visit);
    }
  }

  private kernelAccess(run: KernelRun, serial: number, details: number, address: number): KernelAccess {
    const site = this.sites.all[siteIn(details)];
    const { operation, bytes, update, returns } = site.traits;
    return {
      operation: run.operation as Operation,
      actor: actorOf(run, serial, site.stack, laneIn(details)),
      access: { space: 'global', address: BigInt(address), bytes, operation },
      isCoherent: isCoherent(site),
      followsFence: site.has(Use.followsFence),
      signals:
        update === 'swaps' || (returns && !site.has(Use.seeded) && this.loops.onlyWaits(site, run.launch.waveSize)),
      mayUseFlags: run.kernel.mayUseFlags,
    };
  }

  private report(
    { access, block, bytes }: Kept,
    offset: number,
    rival: string,
    other: (address: number) => Conflict['other'],
  ): void {
    const key = `${access.operation.id} ${access.call} ${access.isWrite} ${rival}`;
    if (this.reported.has(key)) return;
    if (this.reported.size >= MOST_REMEMBERED) this.reported.clear();
    this.reported.add(key);
    const address = block.shadowStart + offset;
    this.found.push({ address, bytes, range: access, other: other(address) });
  }

  private send(): void {
    if (this.found.length > 0) this.tell(this.found);
    this.found = [];
  }
}

/** The host's operations differ in what it has waited for. */
function isSame(a: Operation, b: Operation): boolean {
  return a === b || (a.id === b.id && a.chain === b.chain && a.base === b.base && `${a.clock}` === `${b.clock}`);
}
