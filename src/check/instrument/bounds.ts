/**
 * Finds the block, segment or variable that a range of addresses lies in, and hands the access on to the other checks.
 * Each `least` is the lowest of the lanes' own offsets, which is the one that leads to `start`.
 */

import { type ArenaOffset, toAddress, toOffset, withoutAlias } from '../../common/addresses.js';
import {
  exactAddress,
  type LaneRequest,
  type RecordReader,
  type WorkerContext,
} from '../../gpu/instrument-contract.js';
import type { Access, VariableBounds, Violation } from '../contract.js';
import type { AccessBatch } from './access-batch.js';
import type { Barriers } from './barriers.js';
import type { BlockMap, ShadowedBlock } from './blocks.js';
import { Category, type Diagnostics, ERROR, keyOf } from './diagnostics.js';
import type { HangDetector } from './hangs.js';
import type { Indices } from './indices.js';
import type { Pieces } from './pieces/pieces.js';
import type { RaceDetector } from './races/detector.js';
import type { Shadow } from './shadow.js';
import type { Whereabouts } from './shortcuts/shortcuts.js';
import type { Site } from './sites.js';
import type { Copies } from './uninitialized/copies.js';
import type { Definedness } from './uninitialized/definedness.js';
import type { Waves } from './waves.js';
import { VIEW_WORDS } from './word-table.js';

/** Up to this far past the stack, an access is taken for a stack overflow, after which a wave cannot go on. */
const OVERFLOW_BYTES = 1 << 16;

const PAGE_BYTES = 4096;

export interface AccessChecks {
  readonly worker: WorkerContext;
  readonly waves: Waves;
  readonly blocks: BlockMap;
  readonly pieces: Pieces;
  readonly diagnostics: Diagnostics;
  readonly barriers: Barriers;
  readonly races?: RaceDetector;
  readonly definedness?: Definedness;
  readonly copies?: Copies;
  readonly hangs?: HangDetector;
  readonly indices?: Indices;
}

/** A range was checked, lies outside all that can be checked, or has to wait for the main thread's answer. */
export type Outcome = 'done' | 'outside' | 'asked';

export class Bounds {
  private readonly records: RecordReader;
  private readonly checksBounds: boolean;
  /** This keeps the frame's base from the time when the main thread was asked for a site's variable. */
  private readonly askedAt = new Map<number, number>();
  /** These say where the last lanes that were found within bounds lie, and in global memory their block or address. */
  private region: Whereabouts['region'] | undefined = undefined;
  private block: ShadowedBlock | undefined = undefined;
  private address = 0;

  constructor(
    private readonly checks: AccessChecks,
    private readonly batch: AccessBatch,
  ) {
    this.records = checks.worker.arena.records;
    this.checksBounds = checks.diagnostics.wants('out-of-bounds');
  }

  /** Takes the main thread's answer. */
  setVariable(site: Site, bounds: VariableBounds | undefined): void {
    const base = this.askedAt.get(site.id) ?? 0;
    this.askedAt.delete(site.id);
    site.variable = bounds ? { ...bounds, start: bounds.start - base, end: bounds.end - base } : null;
  }

  forgetWhereabouts(): void {
    this.region = undefined;
  }

  /** Returns undefined if nothing was found within bounds, or if all accesses to that place need a probe. */
  whereabouts(): Whereabouts | undefined {
    const { region, block } = this;
    const { site, transfer } = this.batch;
    const { variable } = site;
    if (region === undefined) return undefined;
    if (region === 'local' || region === 'private') return { region, range: variable ?? undefined };
    if (block?.freed) return undefined;
    if (region === 'unshadowed') {
      if (transfer.kind !== 'load' || site.traits.coherent) return undefined;
      if (block) return { region, range: block, isBlock: true };
      const limit = this.checks.worker.arena.limitAt(this.address);
      if (limit === 0) return undefined;
      const { start, end } = this.checks.blocks.gapAround(this.address);
      return { region, range: { start, end: Math.min(end, toAddress(limit)) }, isBlock: false };
    }
    if (!block || block.shadow?.isShared || (transfer.kind !== 'load' && this.checks.hangs?.watchesWrites))
      return undefined;
    const range =
      block.isDivided || block.holdsHeap
        ? this.checks.pieces.permitted
        : (block.kind === 'variable' && variable) || block;
    if (!range || block.ownedBy !== undefined) return undefined;
    const { start, end } = range;
    return { region, block, range: { start: Math.max(start, block.start), end: Math.min(end, block.end) } };
  }

  inLocal(start: number, end: number, least: number): Outcome {
    const { record, group } = this.batch.wave;
    if (end > group.run.launch.dispatch.localBytes) return 'outside';
    const outcome = this.inVariable('local', start, end, 0);
    if (outcome === 'done') this.visit('local', group.local, 0, this.records.localBase(record), start, least);
    return outcome;
  }

  inPrivate(start: number, end: number, least: number): Outcome {
    const { batch } = this;
    const { waves, definedness } = this.checks;
    const { wave, site } = batch;
    if (end > waves.privateBytes(wave)) return 'outside';
    const outcome =
      site.variable === null ? 'done' : this.inVariable('private_lane', start, end, waves.frameBase(wave));
    if (outcome === 'done') this.region = 'private';
    if (outcome !== 'done' || !definedness) return outcome;
    if (batch.transfer.kind !== 'load') wave.scratchTop = Math.max(wave.scratchTop, (end + 3) >> 2);
    batch.isOnHost = false;
    batch.ownedBy = undefined;
    batch.space = 'private_lane';
    batch.shadow = waves.scratchOf(wave);
    batch.start = 0;
    batch.delta = (start - least) | 0;
    batch.listPrivateFootprint();
    definedness.access(batch);
    return outcome;
  }

  /** Returns how many bytes from an address on lie in its block or its piece. */
  bytesLeft(address: number): number {
    const start = withoutAlias(address);
    const block = this.checks.blocks.holding(start);
    return block
      ? Math.min(block.end - start, this.checks.pieces.bytesLeft(this.batch.wave, block, start) ?? Infinity)
      : 0;
  }

  inGlobal(given: number, givenEnd: number, least: number): Outcome {
    const { site, wave, transfer } = this.batch;
    const { pieces } = this.checks;
    const start = withoutAlias(given);
    const end = start + (givenEnd - given);
    let block = site.lastBlock;
    if (!block || block.freed || start < block.start || start >= block.end) {
      block = this.checks.blocks.holding(start);
      if (!block) {
        if (!this.isUnchecked(start, end)) return 'outside';
        this.visitUnshadowed(start, false);
        this.noteUnshadowed(start, undefined);
        return 'done';
      }
      site.lastBlock = block;
    }
    if (end > block.end) return this.acrossSeam(start, end);
    const admission = block.isDivided || block.holdsHeap ? pieces.admit(this.batch, block, start, end) : 'inside';
    if (admission === 'outside' || admission === 'asked') return admission;
    if (admission === 'crossed') return 'done';
    if (block.kind === 'host' && block.shadow && (site.traits.coherent || transfer.kind === 'atomic'))
      pieces.noteHostPoll(wave);
    if (block.kind === 'host' && block.shadow && this.checks.definedness?.asksAboutPadding(this.batch)) return 'asked';
    const outcome = block.kind === 'variable' ? this.inVariable('global', start, end, 0) : 'done';
    const shadow = admission === 'unshadowed' ? undefined : block.shadow;
    let { shadowStart } = block;
    if (shadow && shadow.words > VIEW_WORDS) {
      shadow.show(Math.floor((start - shadowStart) / 4));
      shadowStart += 4 * shadow.first;
      // Lanes that lie this far apart are checked one by one.
      if (end - shadowStart > 4 * VIEW_WORDS) return 'outside';
    }
    // A wave that polls shared memory may be waiting for another process.
    if (shadow?.isShared) this.checks.hangs?.noteChange();
    // The host's own accesses to registered memory are not seen, so it may answer a flag there.
    if (block.ownedBy !== undefined)
      wave.group.run.kernel.mayUseFlags ||=
        transfer.kind === 'atomic' || site.traits.coherent || wave.group.fenceClock > 0;
    if (outcome === 'done' && shadow)
      this.visit('global', shadow, shadowStart, toOffset(shadowStart), start, least, block);
    else if (outcome === 'done') {
      this.visitUnshadowed(start, block.kind === 'host');
      this.noteUnshadowed(start, block);
    }
    return outcome;
  }

  private noteUnshadowed(address: number, block: ShadowedBlock | undefined): void {
    this.region = 'unshadowed';
    this.block = block;
    this.address = address;
  }

  /** One lane's bytes may lie in two mappings that touch. A store defines them, and no race is looked for. */
  private acrossSeam(start: number, end: number): Outcome {
    const { batch } = this;
    if (batch.count > 1 || this.checks.blocks.bytesToSeam(start) === Infinity) return 'outside';
    if (batch.transfer.kind !== 'load') this.checks.copies?.copy({ start, end }, undefined);
    this.visitUnshadowed(start, false);
    return 'done';
  }

  /** These are the host's memory under XNACK, what HIP has pinned, and the parts of code and queues in no block. */
  private isUnchecked(start: number, end: number): boolean {
    const { blocks, worker } = this.checks;
    const before = blocks.atOrBefore(end - 1);
    if (before && !before.freed && start < before.slackEnd) return false;
    if (worker.arena.offsetOf(start, end - start) !== undefined) return true;
    if (end - start >= 2 ** 20 || !worker.isMapped(start, end - start)) return false;
    // Under XNACK a kernel may use all of the process's memory, such as its second page.
    if (worker.isMapped(PAGE_BYTES, 1)) return this.batch.count === 1 || blocks.within({ start, end }).length === 0;
    return !blocks.sharesPageWithRegistered(start) && blocks.within({ start, end }).length === 0;
  }

  /**
   * Atomics in memory without a shadow still order the waves. In the runtime's own host memory only counters do: a
   * grid's barrier is a counter, while the stacks behind printf would hide the races of any kernel that prints.
   */
  private visitUnshadowed(start: number, isRuntimeBlock: boolean): void {
    const { batch } = this;
    const { races, hangs, diagnostics } = this.checks;
    if (batch.transfer.kind !== 'load') hangs?.noteChange();
    if (diagnostics.muted || (isRuntimeBlock && (batch.site.traits.update ?? 'counts') !== 'counts')) return;
    races?.synchroniseAt(batch, Math.floor(toOffset(start) / 4));
  }

  private inVariable(space: Access['space'], start: number, end: number, base: number): Outcome {
    const { site, lanes } = this.batch;
    const { variable } = site;
    if (variable) return start - base >= variable.start && end - base <= variable.end ? 'done' : 'outside';
    if (variable === null) return 'done';
    if (!this.checksBounds || !this.batch.hasLaneAddresses || this.checks.diagnostics.muted) return 'done';
    // If no answer comes, the question is not asked again.
    site.variable = null;
    this.askedAt.set(site.id, base);
    this.checks.diagnostics.ask({ kind: 'which-variable', site: site.id, space, lane: lanes[0] });
    return 'asked';
  }

  private visit(
    space: Access['space'],
    shadow: Shadow,
    shadowStart: number,
    arenaStart: ArenaOffset,
    start: number,
    least: number,
    block?: ShadowedBlock,
  ): void {
    const { batch } = this;
    const { transfer } = batch;
    const { races, definedness, barriers, hangs, diagnostics } = this.checks;
    const { wave, site } = batch;
    this.region = block ? 'block' : 'local';
    this.block = block;
    batch.space = space;
    batch.shadow = shadow;
    batch.isOnHost = block?.kind === 'host';
    batch.ownedBy = block?.ownedBy;
    batch.aliasShift = block?.handle ? block.handle.home - block.start : 0;
    batch.start = shadowStart;
    batch.arenaStart = arenaStart;
    batch.delta = (start - shadowStart - least) | 0;
    batch.listFootprint();
    if (!diagnostics.muted) races?.access(batch);
    definedness?.access(batch);
    barriers.noteAccess(wave, site);
    if (transfer.kind !== 'load' && batch.ownedBy !== undefined) hangs?.noteChange();
    else if (transfer.kind !== 'load' && space === 'global') hangs?.noteWrite(batch);
    wave.noteAccess(site, space, batch.lanes[0], shadowStart + batch.offsetOf(batch.lanes[0]));
  }

  /** Reports a lane that is out of bounds, and returns whether to leave it out. */
  reportLane(request: LaneRequest): boolean {
    const { batch } = this;
    const { wave, site } = batch;
    const { blocks, diagnostics, waves, worker } = this.checks;
    const { bytes, lane } = request;
    const space = request.space === 'private_wave' ? 'private_lane' : request.space;
    const address = space === 'global' ? withoutAlias(request.address) : request.address;
    const end = address + bytes;
    const { localBytes } = wave.group.run.launch.dispatch;
    const segmentBytes = space === 'global' ? undefined : space === 'local' ? localBytes : waves.privateBytes(wave);
    const isReached = (): boolean =>
      worker.arena.offsetOf(request.address, bytes) !== undefined || worker.isMapped(address, bytes);
    const faults = segmentBytes === undefined ? !isReached() : end > segmentBytes;
    const block = space === 'global' ? blocks.atOrBefore(address) : undefined;
    const isInside = block !== undefined && address < block.end;
    const piece =
      block && (!block.freed || block.holdsHeap) && address < block.slackEnd
        ? this.checks.pieces.blame(wave, block, address)
        : undefined;
    const isFreed = piece
      ? piece.freed !== undefined && address >= piece.address && address < piece.address + piece.size
      : isInside && block.freed && (faults || block.ownedBy !== undefined);
    // The source may excuse a word that holds a block's last bytes, which must not hide what lies further out.
    const isLastWord = bytes === 4 && address % 4 === 0 && (piece ? address < piece.address + piece.size : isInside);
    const category = isFreed ? Category.useAfterFree : Category.outOfBounds;

    const count = !isFreed && this.checks.indices?.hasCounted(wave, site.stack[0], lane) ? 0 : 1;
    diagnostics.add(keyOf(category, site.id, Number(isLastWord && !isFreed)), count, () => {
      const access = { space, address: exactAddress(request), bytes, operation: site.traits.operation, piece };
      const observed = { actor: wave.actor(site.stack, batch.isScalar ? undefined : lane), access };
      const base = space === 'private_lane' ? waves.frameBase(wave) : 0;
      const variable = site.variable
        ? { ...site.variable, start: site.variable.start + base, end: site.variable.end + base }
        : undefined;
      const violation: Violation = isFreed
        ? { kind: 'use-after-free', ...observed }
        : { kind: 'out-of-bounds', variable, segmentBytes, ...observed };
      return { violation, classify: () => ERROR };
    });
    const overflows =
      space === 'private_lane' &&
      waves.depthOf(wave) > 0 &&
      !site.variable &&
      end < (segmentBytes ?? 0) + OVERFLOW_BYTES;
    return faults && !overflows && diagnostics.wants(isFreed ? 'use-after-free' : 'out-of-bounds');
  }
}
