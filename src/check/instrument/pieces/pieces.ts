/**
 * Checks accesses to blocks that an allocator has divided. The host runs ahead of the device, and may have freed a piece
 * or cut its memory anew before a kernel starts. So each dispatch has a *view*: the layout from when it was enqueued.
 *
 * A permit for such a block holds for one piece and one dispatch, so a probe sees each dispatch's first access to a piece.
 */
import { lazy } from '../../../common/collections.js';
import { type AddressRange, contains } from '../../../common/ranges.js';
import { INTERNAL_IDS } from '../../../gpu/contract.js';
import type { WorkerContext } from '../../../gpu/instrument-contract.js';
import type { Access, Violation } from '../../contract.js';
import type { FromChecks, PoolMessage, Question } from '../../messages.js';
import type { Operation } from '../../operation.js';
import type { PieceInfo, PoolChange } from '../../pool-contract.js';
import type { AccessBatch } from '../access-batch.js';
import type { BlockMap, ShadowedBlock } from '../blocks.js';
import type { RangeRaces } from '../races/range-races.js';
import type { KernelRun } from '../races/stream-order.js';
import type { WaveState } from '../wave-state.js';
import { Crossings, type Reached } from './crossings.js';
import { DeviceHeap, type HeapChecks } from './device-heap.js';
import { refresh } from './fresh.js';
import { LayoutHistory } from './history.js';
import { infoOf, isLive, type Layout, NO_POOLS, nesting, type Stretch } from './layout.js';
import { StreamLifetimes } from './stream-lifetimes.js';

/** An access is blamed on a piece that lies at most this far away. */
const NEAR_BYTES = 1 << 12;

interface View {
  readonly layout: Layout;
  /** A graph runs long after its kernels were captured, and so may use pieces that the program has freed since. */
  readonly isGraph: boolean;
  /** The dispatch has polled the host's memory, through which it may learn of later pieces. */
  listens: boolean;
  readonly reached: Reached;
  /** These are the words of the kernel's arguments. */
  pointers(): readonly number[];
}

/** A range is checked as usual, as memory without a shadow, lane by lane, or not at all. */
export type Admission = 'inside' | 'unshadowed' | 'outside' | 'asked' | 'crossed';

export class Pieces {
  readonly heap: DeviceHeap;
  private readonly crossings: Crossings;
  readonly lifetimes: StreamLifetimes;
  readonly history = new LayoutHistory();
  /** After `admit`, further accesses of the instruction may take the shortcut within this range, if there is one. */
  permitted: AddressRange | undefined = undefined;
  /** This is the layout of the copy that is being followed. */
  private copied = NO_POOLS;
  /** HIP has launched a kernel at an unknown moment, as with AMD_DIRECT_DISPATCH=0, so no view can be trusted. */
  private isBlind = false;
  private readonly blocks: BlockMap;
  private readonly findsUndefined: boolean;
  /** The keys are the ids of running dispatches. */
  private readonly views = new Map<number, View>();

  constructor(
    private readonly arena: WorkerContext['arena'],
    private readonly checks: HeapChecks,
    private readonly ranges: RangeRaces | undefined,
  ) {
    this.blocks = checks.blocks;
    this.findsUndefined = checks.diagnostics.wants('uninitialized');
    this.heap = new DeviceHeap(checks);
    this.lifetimes = new StreamLifetimes(checks.diagnostics);
    this.crossings = new Crossings(checks.waves, checks.diagnostics);
  }

  private get layout(): Layout {
    return this.history.latest;
  }

  receive(message: PoolMessage): void {
    if (message.kind === 'pool') this.change(message.change, message.after);
    else if (message.kind === 'pointer') this.crossings.setPointer(message.site, message.place);
    else if (message.kind === 'freedBy') this.lifetimes.freedBy(message.address, message.operation);
    else if (this.lifetimes.allocated(this.layout, message.address, message.operation)) {
      const shadow = this.blocks.holding(message.address)?.shadow;
      if (shadow) this.ranges?.forget(shadow);
    }
  }

  private change(change: PoolChange, after: number): void {
    if (change.kind === 'free' && change.allocator === 'stream') this.lifetimes.willFree(this.layout, change);
    if (change.kind === 'forget') this.lifetimes.forget(change.address);
    this.history.change(change, after);
    const size = change.kind === 'reuse' ? change.room : change.kind === 'forget' ? 0 : change.size;
    for (const block of this.blocks.within({ start: change.address, end: change.address + size }))
      block.isDivided = true;
  }

  /** A mapping may come into a pool that was declared before it. */
  noteBlock(block: ShadowedBlock, planned: PieceInfo | undefined): void {
    block.isDivided = this.lifetimes.mapped(block.start, planned) || this.layout.within(block).length > 0;
    this.heap.noteBlock(block);
  }

  dispatchStarted({ launch: { dispatch, descriptor }, operation }: KernelRun, isGraph: boolean): void {
    const pointers = lazy(() => {
      const bytes = this.arena.view(dispatch.kernargAddress, descriptor.kernargBytes & ~7);
      return bytes ? Array.from(new BigUint64Array(bytes.slice().buffer), Number) : [];
    });
    this.isBlind ||= !operation && this.history.hasOperations && dispatch.id < INTERNAL_IDS;
    const layout = this.isBlind ? NO_POOLS : this.history.asOf(operation);
    this.views.set(dispatch.id, { layout, isGraph, listens: false, reached: new Map(), pointers });
  }

  dispatchEnded(id: number): void {
    this.views.delete(id);
  }

  /** Call this before a copy or a fill that HSA makes is followed. */
  willTransfer(written: readonly AddressRange[], read: readonly AddressRange[]): void {
    this.willCopy([...written, ...read], this.history.takeTransfer(written[0]?.start, read[0]?.start ?? 0));
  }

  willCopy(ranges: readonly AddressRange[], operation: Operation | undefined): void {
    this.copied = this.history.asOf(operation);
    if (this.copied.isEmpty) return;
    for (const stretch of ranges.flatMap((range) => this.copied.within(range))) this.touch(stretch);
  }

  noteHostPoll(wave: WaveState): void {
    const view = this.viewOf(wave);
    if (view) view.listens = true;
  }

  admit(batch: AccessBatch, block: ShadowedBlock, start: number, end: number): Admission {
    this.permitted = undefined;
    if (block.holdsHeap) return this.admitToHeap(batch, start, end);
    const view = this.viewOf(batch.wave);
    if (!view) return 'inside';
    // The host may have declared a piece just before it answered the kernel.
    if (view.listens) this.checks.receiveMessages();
    const layout = this.layoutFor(view, start);
    const { before, at, after } = layout.around(start);
    const isExcused = ({ pool }: Stretch): boolean =>
      batch.wave.group.run.launch.dispatch.id > INTERNAL_IDS || (view.isGraph && pool.allocator === 'program');
    this.lifetimes.noteUseOfPlanned(batch, start, block.start);
    if (!at) {
      this.permitted = { start: before?.end ?? 0, end: after?.start ?? Infinity };
      return end <= this.permitted.end || batch.count === 1 ? 'inside' : 'outside';
    }
    if (isExcused(at)) {
      for (const stretch of layout.within({ start, end })) this.touch(stretch);
      this.permitted = at;
      return 'inside';
    }
    if (!isLive(at) || end > at.end) return 'outside';
    const crossing =
      at.pool.allocator === 'program'
        ? this.crossings.check(batch, { start, end }, at, layout, view.reached)
        : undefined;
    if (crossing === 'asked' || crossing === 'crossed') return crossing;
    this.lifetimes.noteUse(batch, start, at);
    this.touch(at);
    if (crossing !== 'watched') this.permitted = at;
    return 'inside';
  }

  /** Returns how many bytes from an address on lie in its piece, or undefined if it lies in no pool. */
  bytesLeft(wave: WaveState, block: ShadowedBlock, address: number): number | undefined {
    const stretch = this.layoutIn(wave, block, address).at(address);
    if (!stretch) return block.holdsHeap ? 0 : undefined;
    return isLive(stretch) ? stretch.end - address : 0;
  }

  /** Returns the piece that an access which was not admitted has most likely missed, or has outlived. */
  blame(wave: WaveState, block: ShadowedBlock, address: number): PieceInfo | undefined {
    const layout = this.layoutIn(wave, block, address);
    const here = layout.at(address);
    if (isLive(here)) return infoOf(here);
    if (!here && !block.holdsHeap) return undefined;
    const near = layout
      .within({ start: address - NEAR_BYTES, end: address + NEAR_BYTES })
      .filter((each) => each.piece && (block.holdsHeap || each.pool === here?.pool));
    // An overrun is more common than an underrun.
    const distance = ({ start, end }: Stretch): number =>
      address < start ? 8 * (start - address) : Math.max(address - end, 0);
    near.sort((a, b) => distance(a) - distance(b));
    if (block.holdsHeap)
      return infoOfAny(here?.piece ? here : (near.find((each) => each.pool === here?.pool) ?? near[0]));
    const pointers = this.viewOf(wave)?.pointers() ?? [];
    const isPassed = (stretch: Stretch): boolean => pointers.some((pointer) => contains(stretch, pointer));
    const passed = near.find((each) => isPassed(each) && (each === here || isLive(each)));
    return infoOfAny(passed ?? (here?.piece ? here : (near.find(isLive) ?? near[0] ?? here)));
  }

  /** Adds the pieces that a violation's addresses lie in, which may have changed by the time that it is described. */
  annotated<Message extends FromChecks | Question>(message: Message): Message {
    if (message.kind !== 'found') return message;
    const { diagnostic } = message as Extract<FromChecks, { kind: 'found' }>;
    return { ...message, diagnostic: { ...diagnostic, violation: this.annotate(diagnostic.violation) } };
  }

  private annotate(violation: Violation): Violation {
    const view = 'actor' in violation ? this.views.get(violation.actor.dispatchId) : undefined;
    const pieceAt = (address: number): PieceInfo | undefined => {
      const stretch = this.heap.layout.at(address) ?? (view ? this.layoutFor(view, address) : this.copied).at(address);
      return stretch?.piece && infoOf(stretch);
    };
    const named = <T extends { readonly access: Access }>(holder: T): T => {
      const { access } = holder;
      return access.space !== 'global' || access.piece
        ? holder
        : { ...holder, access: { ...access, piece: pieceAt(Number(access.address)) } };
    };
    if (violation.kind === 'data-race') return named(violation);
    if (violation.kind !== 'uninitialized') return violation;
    const origin = violation.origin && named(violation.origin);
    return violation.use === 'copy-to-host'
      ? { ...violation, origin, piece: pieceAt(violation.address) }
      : { ...violation, origin };
  }

  private admitToHeap(batch: AccessBatch, start: number, end: number): Admission {
    if (this.heap.isAllocators(batch, start) || batch.wave.group.run.launch.dispatch.id > INTERNAL_IDS)
      return 'unshadowed';
    const stretch = this.heap.layout.at(start);
    if (!isLive(stretch) || end > stretch.end) return 'outside';
    this.permitted = stretch;
    return 'inside';
  }

  private touch(stretch: Stretch): void {
    if (!this.findsUndefined || this.isBlind) return;
    for (const { piece } of nesting(stretch).filter(isLive).reverse()) refresh(this.blocks, piece);
  }

  private viewOf(wave: WaveState): View | undefined {
    return this.views.get(wave.group.run.launch.dispatch.id);
  }

  private layoutIn(wave: WaveState, block: ShadowedBlock, address: number): Layout {
    const view = this.viewOf(wave);
    return block.holdsHeap ? this.heap.layout : view ? this.layoutFor(view, address) : this.layout;
  }

  private layoutFor(view: View, address: number): Layout {
    return view.listens && isLive(this.layout.at(address)) ? this.layout : view.layout;
  }
}

function infoOfAny(stretch: Stretch | undefined): PieceInfo | undefined {
  return stretch && infoOf(stretch);
}
