/**
 * Follows the device's `malloc` and `free`, by watching the calls of the two functions behind them. Those cut slots from
 * blocks of the runtime's, which get a shadow once a piece lies in them.
 */
import { type AddressRange, contains } from '../../../common/ranges.js';
import { Scalar } from '../../../isa/registers.js';
import type { HeapFunctions } from '../../pool-contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { BlockMap, ShadowedBlock } from '../blocks.js';
import { Category, type Diagnostics, ERROR, keyOf } from '../diagnostics.js';
import { CELL_WORDS } from '../races/cells.js';
import { Shadow } from '../shadow.js';
import type { ProbePoint, Site } from '../sites.js';
import { firstLane, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { refresh } from './fresh.js';
import { infoOf, isLive, type Layout, NO_POOLS, type Piece, withLonePiece } from './layout.js';

interface OpenCall {
  /** The wave has this many calls open while it is in the allocator's own function. */
  readonly depth: number;
  readonly site: Site;
  readonly redZone: number;
  /** This maps each lane that allocates to its size. */
  readonly sizes: ReadonlyMap<number, number>;
}

export interface HeapChecks {
  readonly words: Int32Array;
  readonly waves: Waves;
  readonly blocks: BlockMap;
  readonly diagnostics: Diagnostics;
  withdrawPermits(): void;
  receiveMessages(): void;
}

export class DeviceHeap {
  layout: Layout = NO_POOLS;
  /** Some code allocates through functions that have no symbols, so the layout is not the whole truth. */
  private isBlind = false;
  private readonly functions = new Map<number, HeapFunctions>();
  private readonly open = new WeakMap<WaveState, OpenCall>();

  constructor(private readonly checks: HeapChecks) {}

  addCode(functions: HeapFunctions | undefined): void {
    for (const entry of [functions?.allocate, functions?.free])
      if (functions && entry !== undefined) this.functions.set(entry, functions);
  }

  forgetCode(range: AddressRange): void {
    for (const entry of this.functions.keys()) if (contains(range, entry)) this.functions.delete(entry);
  }

  /** A large piece's block goes back to the host, and the piece is remembered until the address is used again. */
  noteBlock(block: AddressRange): void {
    this.layout = this.layout.without(block);
  }

  /** The wave is about to call or jump. Returns false if it has to stop first. */
  enter(wave: WaveState, point: ProbePoint, target: number, isCall: boolean): boolean {
    const functions = this.functions.size > 0 ? this.functions.get(target) : undefined;
    if (!functions) return true;
    const { waves, diagnostics } = this.checks;
    diagnostics.begin(wave, point);
    if (!diagnostics.muted) {
      const site = waves.siteOf(wave, point);
      const values = this.firstArguments(wave);
      const allocates = target === functions.allocate;
      if (!allocates) for (const [lane, pointer] of values) this.free(wave, site, lane, pointer);
      const depth = waves.depthOf(wave) + Number(isCall);
      this.open.set(wave, { depth, site, redZone: functions.redZone, sizes: allocates ? values : new Map() });
    }
    return diagnostics.pass(wave, point);
  }

  /** The wave is about to return from its innermost call. */
  leave(wave: WaveState, depth: number): void {
    const call = this.functions.size > 0 ? this.open.get(wave) : undefined;
    if (call?.depth !== depth) return;
    this.open.delete(wave);
    // The allocator may just have got a block from the host.
    this.checks.receiveMessages();
    for (const [lane, size] of call.sizes) this.allocated(this.pairIn(wave, lane), size, call);
    this.checks.withdrawPermits();
  }

  /** Tells whether an access is the allocator's own, to what it keeps beside the slots. */
  isAllocators({ wave, site }: AccessBatch, address: number): boolean {
    if (this.isBlind || this.open.has(wave)) return true;
    const { operation, coherent } = site.traits;
    const isInHeader = this.layout.at(address) === undefined && address % SLAB_BYTES < LEAST_HEADER_BYTES;
    this.isBlind = isInHeader && (coherent || operation === 'atomic');
    return this.isBlind;
  }

  private pairIn(wave: WaveState, lane: number): number {
    const [low, high] = [0, 1].map((row) => this.checks.words[wave.rowAt(row) + lane] >>> 0);
    return high * 2 ** 32 + low;
  }

  private firstArguments(wave: WaveState): Map<number, number> {
    const values = new Map<number, number>();
    for (let rest = this.checks.waves.maskAt(wave, Scalar.execLo); rest !== 0n; rest &= rest - 1n)
      values.set(firstLane(rest), this.pairIn(wave, firstLane(rest)));
    return values;
  }

  private allocated(start: number, size: number, { site, redZone }: OpenCall): void {
    const { blocks, diagnostics } = this.checks;
    const block = blocks.holding(start);
    const room = { start, end: start + Math.max(size + redZone, 1) };
    if (!block || room.end > block.end) return;
    block.holdsHeap = true;
    block.shadow ??= new Shadow(Math.ceil((block.end - block.shadowStart) / 4));
    if (this.layout.within(room).length > 0) forgetAccesses(block, room);
    this.layout = withLonePiece(this.layout, { start, end: start + size }, room, 'device', site.stack);
    const piece: Piece | undefined = this.layout.at(start)?.piece;
    if (piece && diagnostics.wants('uninitialized')) refresh(blocks, piece);
  }

  private free(wave: WaveState, site: Site, lane: number, address: number): void {
    const { blocks, diagnostics } = this.checks;
    const stretch = this.layout.at(address);
    if (address === 0 || this.isBlind) return;
    if (isLive(stretch) && stretch.piece.start === address) {
      this.layout = this.layout.with({ ...stretch, freed: site.stack });
      this.checks.withdrawPermits();
      return;
    }
    const isAgain = stretch?.piece?.start === address;
    // A block of no bytes has only its red zone, and the runtime's other blocks may be those of an unseen allocator.
    if (stretch ? !isAgain && stretch.pool.start === address : !blocks.holding(address)?.shadow) return;
    diagnostics.add(keyOf(isAgain ? Category.useAfterFree : Category.outOfBounds, site.id), 1, () => {
      const piece = stretch?.piece && infoOf(stretch);
      const access = {
        space: 'global',
        address: BigInt(address),
        bytes: 0,
        operation: 'write',
        piece,
        isFree: true,
      } as const;
      const observed = { actor: wave.actor(site.stack, lane), access };
      return { violation: { kind: isAgain ? 'use-after-free' : 'out-of-bounds', ...observed }, classify: () => ERROR };
    });
  }
}

/** The allocator's slabs are aligned to their size, and each starts with its counts. */
const SLAB_BYTES = 1 << 21;
const LEAST_HEADER_BYTES = 16;

/** The allocator orders a slot's new owner after the old one, in ways that the race detector does not always follow. */
function forgetAccesses({ shadow, shadowStart }: ShadowedBlock, { start, end }: AddressRange): void {
  if (!shadow) return;
  const [first, last] = [(start - shadowStart) >> 2, (end - shadowStart + 3) >> 2];
  for (const cells of [shadow.writes, shadow.reads, shadow.olderReads, shadow.atomics, shadow.olderAtomics]) {
    for (let word = first; cells && word < last; word++)
      cells.around(word).fill(0, word * CELL_WORDS, (word + 1) * CELL_WORDS);
  }
}
