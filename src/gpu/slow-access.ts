/**
 * The accesses that fail generated code's quick check, looked at lane by lane. Most are faults. The others touch a watched
 * range, or memory that generated code cannot reach in place, for which it is given a copy in the bounce buffer.
 */
import { type ArenaOffset, GRANULE_BYTES, isNear, plus, type WaveRef, withoutAlias } from '../common/addresses.js';
import { alignUp, overlaps } from '../common/ranges.js';
import { copyInPieces } from '../common/whole-copy.js';
import type { ScalarLoad, Transfer } from '../isa/ir/effects.js';
import type { Target } from '../isa/targets.js';
import { WINDOW_ROW_BYTES } from '../jit/access.js';
import type { AccessSite } from '../jit/host.js';
import { WaveField } from '../jit/layout.js';
import { SHAPE_BYTES, SHAPE_SLOTS } from '../jit/offset-scan.js';
import { TapeField } from '../jit/tape.js';
import type { Arena } from './arena.js';
import { HostProxy, ProxyEnded } from './host-proxy.js';
import { exactAddress, type LaneRequest, laneRequests } from './lane-requests.js';
import type { MainLink } from './main-link.js';
import type { Settings } from './messages.js';
import type { BadAccess, Dispatch, Fault, WatchHit } from './model.js';
import { BOUNCE_BYTES, Control, WaveRecord } from './records.js';
import { touches } from './watches.js';
import { localOffset, privateOffsets } from './wave-memory.js';

const OPERATIONS = { load: 'read', store: 'write', atomic: 'atomic' } as const;

/** To notify is slow, so the lock says whether anyone may be waiting. */
const Lock = { free: 0, held: 1, wanted: 2 } as const;

/** A worker's link with the main thread, or what stands for it in a replay. */
export interface AccessLink extends Pick<MainLink, 'receiveMessages' | 'tell'> {
  /** A replay has none. It must leave the program's proxy alone, though its arena shows the mailbox. */
  isMapped?(address: number, length: number): boolean;
  readonly settings: Pick<Settings, 'watches' | 'filters'> & Partial<Pick<Settings, 'reporting' | 'readOnly'>>;
  /** These reach mapped memory outside the arena. */
  readHost(address: number, length: number): Uint8Array | undefined;
  writeHost(address: number, bytes: Uint8Array): void;
}

/** Tells whether a lane whose access would fault goes on without it, and loads 0. A scalar load counts as lane 0's. */
export type SkipsFault = (wave: WaveRef, lane: number) => boolean;

export class SlowAccess {
  /** Why the last access was refused. It is undefined if it was for a watch, and has to be run again alone. */
  fault: Fault | undefined;
  /** The wave stops after each instruction, so watches can be hit. */
  stepping = false;
  hits: WatchHit[] = [];
  /** Generated code has a tape, and so has to hear of copies of global memory. */
  taped = false;
  /** Generated code's own memory, which ends the bounce buffer. */
  readonly windowRow: ArenaOffset;

  private readonly warnedAt = new Set<number>();
  private readonly proxy: HostProxy;
  private pc = 0;
  private bounceUsed = 0;
  private holdsLock = false;
  private writeBacks: (() => void)[] = [];

  constructor(
    private readonly arena: Arena,
    private readonly target: Target,
    private readonly link: AccessLink,
    private readonly bounceBuffer: ArenaOffset,
    private readonly dispatchOf: (wave: WaveRef) => Dispatch,
    private readonly skipsFault?: SkipsFault,
  ) {
    this.proxy = new HostProxy(arena);
    this.windowRow = plus(bounceBuffer, BOUNCE_BYTES - WINDOW_ROW_BYTES - SHAPE_SLOTS * SHAPE_BYTES);
  }

  resolve(wave: WaveRef, access: AccessSite, baseLow: number, baseHigh: number): boolean {
    const requests = laneRequests(this.arena.words, this.target, wave, access, baseLow, baseHigh);
    if (!requests)
      return this.refuse({ kind: 'unimplemented', instruction: 'an access through a swizzled buffer descriptor' });
    this.link.receiveMessages();
    this.pc = access.pc;
    this.bounceUsed = 0;
    this.writeBacks = [];
    const { transfer } = access;
    const onHost: LaneRequest[] = [];
    const bad: BadAccess[] = [];
    let skipsGlobal = false;
    for (const request of requests) {
      const misaligned = transfer.kind === 'atomic' && request.bytes > 0 && request.address % transfer.bytes !== 0;
      const offset = misaligned ? undefined : this.place(wave, request, transfer);
      if (this.isRefusedWrite(request, transfer)) bad.push(describe(request, transfer, 'unmapped'));
      else if (offset !== undefined) this.setResolved(wave, request, offset);
      else if (this.skipsFault?.(wave, request.lane)) {
        this.setResolved(wave, request, this.bounce(0, transfer.bytes));
        skipsGlobal ||= request.space === 'global';
      } else if (!misaligned && request.space === 'global') onHost.push(request);
      else bad.push(describe(request, transfer, misaligned ? 'misaligned' : 'out_of_range'));
    }
    if (onHost.length > 0) this.lockHostAccess();
    const isProxied = onHost.length > 0 && this.hasProxy;
    const unmapped = isProxied
      ? onHost.filter(({ address, bytes }) => !this.link.isMapped?.(address, bytes))
      : this.placeOnHost(wave, onHost, transfer);
    for (const request of unmapped) bad.push(describe(request, transfer, 'unmapped'));
    if (this.taped) {
      const isCut = ({ bytes }: LaneRequest): boolean => bytes > 0 && bytes < transfer.bytes;
      // A replay cannot tell a skipped lane from one in the host's memory, so the values of both go on the tape.
      this.arena.words[TapeField.bounced >> 2] = Number(skipsGlobal || onHost.length > 0 || requests.some(isCut));
    }
    if (bad.length > 0) return this.refuse({ kind: 'memory', ...this.likeliestCulprit(wave, bad), accesses: bad });
    if (!this.noteWatches(wave, requests, transfer.kind)) return false;
    try {
      return !isProxied || this.accessByProxy(wave, onHost, transfer);
    } catch (error) {
      if (!(error instanceof ProxyEnded)) throw error;
      this.unlockHostAccess();
      return this.resolve(wave, access, baseLow, baseHigh);
    }
  }

  finish(): void {
    if (this.writeBacks.length > 0) for (const writeBack of this.writeBacks.splice(0)) writeBack();
    this.unlockHostAccess();
  }

  loadScalars(wave: WaveRef, { bytes, register }: ScalarLoad, low: number, high: number): boolean {
    const address = (low >>> 0) + (high >>> 0) * 2 ** 32;
    this.link.receiveMessages();
    const data =
      this.arena.view(address, bytes) ??
      (this.skipsFault?.(wave, 0) ? new Uint8Array(bytes) : this.readHostScalars(address, bytes));
    if (!data) {
      const exact = (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
      return this.refuse({
        kind: 'memory',
        space: 'global',
        address: exact,
        bytes,
        operation: 'read',
        cause: 'unmapped',
      });
    }
    if (this.link.settings.watches.length > 0) {
      const transfer = { kind: 'load', bytes, signed: false, row: 0 } as const;
      const everyLane = laneRequests(this.arena.words, this.target, wave, { space: 'global', transfer }, low, high);
      if (!this.noteWatches(wave, everyLane ?? [], 'load')) return false;
    }
    copyInPieces(this.arena.bytes.subarray(wave + WaveField.scalars + register * 4), data);
    return true;
  }

  private isRefusedWrite({ space, address, bytes }: LaneRequest, { kind }: Transfer): boolean {
    const { readOnly } = this.link.settings;
    if (!readOnly || kind === 'load' || space !== 'global' || bytes === 0) return false;
    return readOnly.some((range) => overlaps(range, { start: address, end: address + bytes }));
  }

  private get hasProxy(): boolean {
    return this.link.isMapped !== undefined && this.proxy.exists;
  }

  private readHostScalars(address: number, bytes: number): Uint8Array | undefined {
    if (!this.hasProxy || !this.link.isMapped?.(address, bytes)) return this.link.readHost(address, bytes);
    const pieces = Array.from({ length: Math.ceil(bytes / 16) }, (_, piece) => ({
      address: withoutAlias(address) + 16 * piece,
      bytes: Math.min(bytes, 16),
      data: plus(this.bounceBuffer, 16 * piece),
    }));
    this.lockHostAccess();
    try {
      const refused = this.proxy.access(pieces, { kind: 'load', bytes, signed: false, row: 0 });
      return refused ? undefined : this.arena.bytes.subarray(this.bounceBuffer, this.bounceBuffer + bytes);
    } catch (error) {
      if (!(error instanceof ProxyEnded)) throw error;
      return this.link.readHost(address, bytes);
    } finally {
      this.unlockHostAccess();
    }
  }

  /** Spill code runs in lanes that the program does not use, and those are the last to be blamed. */
  private likeliestCulprit(wave: WaveRef, accesses: readonly BadAccess[]): BadAccess {
    const inUse = this.arena.records.logicalExec(wave);
    const rank = ({ lane = 0 }: BadAccess): number => ((inUse >> BigInt(lane)) & 1n ? lane : lane + 64);
    return accesses.toSorted((a, b) => rank(a) - rank(b))[0];
  }

  private refuse(fault: Fault | undefined): false {
    this.unlockHostAccess();
    this.fault = fault;
    return false;
  }

  /** The proxy serves one worker at a time. Without it, an access is made in pieces, and none may come between them. */
  private lockHostAccess(): void {
    const { words } = this.arena;
    if (Atomics.compareExchange(words, Control.hostAccess, Lock.free, Lock.held) !== Lock.free) {
      while (Atomics.exchange(words, Control.hostAccess, Lock.wanted) !== Lock.free)
        Atomics.wait(words, Control.hostAccess, Lock.wanted);
    }
    this.holdsLock = true;
  }

  private unlockHostAccess(): void {
    if (!this.holdsLock) return;
    this.holdsLock = false;
    const { words } = this.arena;
    if (Atomics.exchange(words, Control.hostAccess, Lock.free) === Lock.wanted)
      Atomics.notify(words, Control.hostAccess, 1);
  }

  private setResolved(wave: WaveRef, { lane }: LaneRequest, offset: ArenaOffset): void {
    const { words } = this.arena;
    const window = isNear(offset) ? 0 : Math.floor(offset / GRANULE_BYTES);
    words[((wave + WaveField.resolved) >> 2) + lane] = offset - window * GRANULE_BYTES;
    words[(this.windowRow >> 2) + lane] = window;
  }

  /** Zeroed, and aligned like `address`, for the sake of atomics. */
  private bounce(address: number, bytes: number): ArenaOffset {
    const offset = plus(this.bounceBuffer, this.bounceUsed + (address % 8));
    this.bounceUsed += alignUp(bytes + 8, 8);
    for (let at = 0; at < bytes; at++) this.arena.bytes[offset + at] = 0;
    return offset;
  }

  /** The arena offset that generated code is to use for a lane, unless its memory is not in the arena. */
  private place(wave: WaveRef, request: LaneRequest, transfer: Transfer): ArenaOffset | undefined {
    const { arena } = this;
    const { space, address, bytes, lane } = request;
    if (bytes === 0) return this.bounce(0, transfer.bytes);
    if (space === 'private_lane') {
      this.growStack(wave, request, transfer);
      const offsets = privateOffsets(arena.words, wave, lane, address, bytes);
      return offsets && this.bounceBytes(offsets, transfer);
    }
    const offset = space === 'local' ? localOffset(arena.words, wave, address, bytes) : arena.offsetOf(address, bytes);
    if (offset === undefined) return space === 'local' ? this.placeStray(wave, request, transfer) : undefined;
    if (bytes === transfer.bytes) return offset;
    return this.bouncePart(offset, bytes, transfer);
  }

  /** This serves an access that a buffer's end cuts short. */
  private bouncePart(offset: ArenaOffset, bytes: number, transfer: Transfer): ArenaOffset {
    const { arena } = this;
    const copy = this.bounce(0, transfer.bytes);
    const [original, copied] = [offset, copy].map((start) => arena.bytesAt(start, bytes));
    arena.recorder?.saveBlocks(offset, bytes);
    copyInPieces(copied, original);
    if (transfer.kind !== 'load') this.writeBacks.push(() => copyInPieces(original, copied));
    return copy;
  }

  /** Programs that are right on hardware read a little outside their LDS and ignore what they get. */
  private placeStray(wave: WaveRef, request: LaneRequest, transfer: Transfer): ArenaOffset | undefined {
    if (this.link.settings.reporting?.strayLocalReads) return undefined;
    if (transfer.kind !== 'load' || Math.abs(request.address | 0) > 2 * this.target.localBytes) return undefined;
    if (!this.skipsFault?.(wave, request.lane)) this.warnOnce(wave, describe(request, transfer, 'out_of_range'));
    const offsets = Array.from({ length: request.bytes }, (_, at) =>
      localOffset(this.arena.words, wave, request.address + at, 1),
    );
    return this.bounceBytes(
      offsets.filter((offset) => offset !== undefined),
      transfer,
    );
  }

  /** HIP 6 gives such a stack 1 KiB, which unoptimised code soon outgrows. Hardware lets it run into its neighbour's. */
  private growStack(wave: WaveRef, request: LaneRequest, transfer: Transfer): void {
    const { words } = this.arena;
    const limit = (wave + WaveField.privateBytes) >> 2;
    const end = request.address + request.bytes;
    if (end <= words[limit] || this.arena.records.depth(wave) === 0) return;
    const dispatch = this.dispatchOf(wave);
    if (end > dispatch.stackBytes) return;
    words[limit] = dispatch.stackBytes;
    this.warnOnce(wave, describe(request, transfer, 'out_of_range'), dispatch);
  }

  private warnOnce(wave: WaveRef, access: BadAccess, overflowed?: Dispatch): void {
    const { pc } = this;
    const subject = overflowed?.descriptorAddress ?? pc;
    if (this.warnedAt.has(subject)) return;
    this.warnedAt.add(subject);
    const { records } = this.arena;
    const [groupId, indexInGroup] = [records.groupId(records.groupOf(wave)), records.indexInGroup(wave)];
    this.link.tell({ kind: 'warning', warning: { pc, groupId, indexInGroup, access, overflowed } });
  }

  private bounceBytes(offsets: readonly ArenaOffset[], transfer: Transfer): ArenaOffset {
    const { bytes } = this.arena;
    const copy = this.bounce(0, transfer.bytes);
    if (this.arena.recorder) for (const offset of offsets) this.arena.recorder.saveBlocks(offset, 1);
    for (const [index, offset] of offsets.entries()) bytes[copy + index] = bytes[offset];
    if (transfer.kind !== 'load') {
      this.writeBacks.push(() => {
        for (const [index, offset] of offsets.entries()) bytes[offset] = bytes[copy + index];
      });
    }
    return copy;
  }

  /** The access is made here and now. Generated code then makes it again on a copy of what each lane has found. */
  private accessByProxy(wave: WaveRef, requests: readonly LaneRequest[], transfer: Transfer): boolean {
    const { words } = this.arena;
    const size = words[(wave >> 2) + WaveRecord.size];
    const rows =
      transfer.kind === 'atomic' ? [transfer.row, transfer.secondRow] : transfer.kind === 'store' ? [transfer.row] : [];
    const accesses = requests.map((request) => {
      const data = this.bounce(0, 16);
      const registers = ((wave + WaveField.vectors) >> 2) + request.lane;
      for (let operand = 0; operand < rows.length; operand++) {
        for (let word = 0; word * 4 < request.bytes; word++) {
          words[(data >> 2) + 2 * operand + word] = words[registers + (rows[operand] + word) * size];
        }
      }
      this.setResolved(wave, request, data);
      return { request, address: withoutAlias(request.address), bytes: request.bytes, data };
    });
    const refused = this.proxy.access(accesses, transfer);
    return !refused || this.refuse({ kind: 'memory', ...describe(refused.request, transfer, 'unmapped') });
  }

  /** Lanes whose bytes touch share one copy, and one system call. Returns those that are not in mapped host memory. */
  private placeOnHost(wave: WaveRef, requests: LaneRequest[], transfer: Transfer): LaneRequest[] {
    const { link } = this;
    const runs: { start: number; end: number; requests: LaneRequest[] }[] = [];
    for (const request of requests.sort((a, b) => a.address - b.address)) {
      const run = runs.at(-1);
      const end = request.address + request.bytes;
      if (run && request.address <= run.end && request.bytes === transfer.bytes) {
        run.end = Math.max(run.end, end);
        run.requests.push(request);
      } else {
        runs.push({ start: request.address, end, requests: [request] });
      }
    }
    return runs.flatMap((run) => {
      const data = link.readHost(run.start, run.end - run.start);
      if (!data) {
        const unmapped = run.requests.filter(({ address, bytes }) => !link.readHost(address, bytes));
        return unmapped.length > 0 ? unmapped : run.requests;
      }
      const copy = this.bounce(run.start, Math.max(data.length, transfer.bytes));
      this.arena.bytes.set(data, copy);
      for (const request of run.requests) this.setResolved(wave, request, plus(copy, request.address - run.start));
      if (transfer.kind !== 'load') {
        this.writeBacks.push(() => link.writeHost(run.start, this.arena.bytes.subarray(copy, copy + data.length)));
      }
      return [];
    });
  }

  private noteWatches(wave: WaveRef, requests: readonly LaneRequest[], kind: Transfer['kind']): boolean {
    for (const watch of this.link.settings.watches) {
      if (watch.on === (kind === 'load' ? 'write' : kind === 'store' ? 'read' : undefined)) continue;
      let lanes = 0n;
      for (const request of requests)
        if (touches(watch, this.arena.records, wave, request)) lanes |= 1n << BigInt(request.lane);
      if (lanes === 0n) continue;
      if (!this.stepping) return this.refuse(undefined);
      const earlier = this.hits.find((hit) => hit.id === watch.id);
      this.hits = this.hits.filter((hit) => hit !== earlier);
      this.hits.push({ id: watch.id, lanes: lanes | (earlier?.lanes ?? 0n), wrote: kind !== 'load' });
    }
    return true;
  }
}

function describe(request: LaneRequest, transfer: Transfer, cause: BadAccess['cause']): BadAccess {
  const { space, lane } = request;
  const address = exactAddress(request);
  return { space, address, bytes: transfer.bytes, operation: OPERATIONS[transfer.kind], lane, cause };
}
