/**
 * These probes run before memory accesses. Nearly always all lanes lie within one block or segment, which is checked
 * once. Otherwise each lane is checked alone, and those that would fault are left out of the access.
 */

import { LOCAL_APERTURE, PRIVATE_APERTURE } from '../../common/address-space.js';
import type { WaveRef } from '../../common/addresses.js';
import { alignUp } from '../../common/ranges.js';
import { type LaneRequest, laneRequests, type RecordReader } from '../../gpu/instrument-contract.js';
import type { LaneAccess, Transfer } from '../../isa/ir/effects.js';
import { Scalar } from '../../isa/registers.js';
import { AccessBatch } from './access-batch.js';
import { type AccessChecks, Bounds, type Outcome } from './bounds.js';
import type { Shortcuts } from './shortcuts/shortcuts.js';
import type { ProbePoint } from './sites.js';
import type { WaveState } from './wave-state.js';

/** After this many accesses that were left out, the wave faults, since it may never end. */
const BAD_ACCESSES_LEFT_OUT = 4096;

/** The first words of the arena are never written. */
const ZERO_ROW = 0;
const SIGN = 1 << 31;

/** These are the parts of a `LaneAccess` that a probe needs. One fixed shape keeps the probe fast. */
export class Operands {
  readonly space: LaneAccess['space'];
  readonly row: number;
  readonly offsetWords: number;
  readonly hasDescriptor: boolean;
  readonly mask: number;
  readonly bytes: number;
  readonly transfer: Transfer;

  constructor(readonly access: LaneAccess) {
    this.space = access.space;
    this.row = access.offset?.row ?? -1;
    this.offsetWords = access.offset?.words ?? 0;
    this.hasDescriptor = access.buffer !== undefined;
    this.mask = access.lanes ?? Scalar.execLo;
    this.bytes = access.transfer.bytes;
    this.transfer = access.transfer;
  }
}

export class AccessProbes {
  private readonly words: Int32Array;
  private readonly records: RecordReader;
  private readonly batch: AccessBatch;
  private readonly bufferOffsets = new Int32Array(64);
  readonly bounds: Bounds;
  /** The current access is checked in full, so that its shortcut may take its word for the next. */
  private setsExample = false;

  constructor(
    private readonly checks: AccessChecks,
    private readonly shortcuts: Shortcuts | undefined,
  ) {
    this.words = checks.worker.arena.words;
    this.records = checks.worker.arena.records;
    this.batch = new AccessBatch(checks.worker.arena);
    this.bounds = new Bounds(checks, this.batch);
  }

  laneAccess(record: WaveRef, point: ProbePoint, operands: Operands, low: number, high: number): boolean {
    const { words, batch } = this;
    const { definedness, diagnostics } = this.checks;
    const wave = this.checks.waves.at(record);
    const { at, size, layout } = wave;
    const lowLanes = words[at + operands.mask];
    const highLanes = size === 64 ? words[at + operands.mask + 1] : 0;
    words[at + layout.kept] = lowLanes;
    words[at + layout.kept + 1] = highLanes;
    if ((lowLanes | highLanes) === 0) return true;

    const isChecked = this.begin(wave, point, operands.transfer, false);
    batch.row = operands.row < 0 ? ZERO_ROW : wave.rowAt(operands.row);
    batch.hasLaneAddresses = operands.row >= 0;
    this.listLanes(lowLanes, highLanes);
    definedness?.beforeAccess(batch, operands.offsetWords);
    let outcome = isChecked ? this.checkAllLanes(operands, low, high) : 'done';
    if (outcome === 'outside') {
      outcome = this.checkEachLane(operands, low, high);
      this.listLanes(lowLanes, highLanes);
    }
    const passes = outcome !== 'asked' && diagnostics.pass(wave, point, definedness?.afterAccess(batch));
    if (passes) this.prepareShortcut(point, operands.space === 'generic');
    return passes;
  }

  /** `transfer.row` is a scalar register. Compilers round such a load up to whole words, and three up to four. */
  scalarLoad(record: WaveRef, point: ProbePoint, transfer: Transfer, low: number, high: number): boolean {
    const { batch, words } = this;
    const { definedness, diagnostics } = this.checks;
    const { bytes } = transfer;
    const wave = this.checks.waves.at(record);
    const address = (low >>> 0) + (high >>> 0) * 2 ** 32;
    words[wave.at + wave.layout.kept] = 1;
    const isChecked = this.begin(wave, point, transfer, true);
    batch.hasLaneAddresses = false;
    this.selectLane(0, address);
    batch.uniform = true;
    definedness?.beforeAccess(batch, 0);
    if (isChecked && this.bounds.inGlobal(address, address + bytes, 0) === 'outside') {
      const inside = this.bounds.bytesLeft(address);
      const isRounded = alignUp(inside, 4) >= bytes || (bytes === 16 && inside === 12 && address % 16 === 0);
      const request = { space: 'global', address, lowWord: low >>> 0, lane: 0, bytes } as const;
      if (!isRounded && this.bounds.reportLane(request) && ++wave.badAccesses <= BAD_ACCESSES_LEFT_OUT)
        words[wave.at + wave.layout.kept] = 0;
    }
    const passes = diagnostics.pass(wave, point, definedness?.afterAccess(batch));
    if (passes) this.prepareShortcut(point, false);
    return passes;
  }

  /** Tells whether the probe has left a lane out of the access that the wave is making. */
  skipsFault(record: WaveRef, lane: number): boolean {
    const { at, layout } = this.checks.waves.at(record);
    return ((this.words[at + layout.kept + (lane >> 5)] >>> lane) & 1) === 0;
  }

  private prepareShortcut(point: ProbePoint, isGeneric: boolean): void {
    const { batch, shortcuts } = this;
    if (!shortcuts) return;
    const { wave, site } = batch;
    const where = this.setsExample ? this.bounds.whereabouts() : undefined;
    this.checks.waves.updateClearance(wave);
    if (!where) return;
    const isShared = where.region === 'block' || where.region === 'local';
    const mayPoll = isShared && batch.transfer.kind === 'load' && this.checks.races?.mayPoll(batch) === true;
    shortcuts.permit(wave, point, site, where, isGeneric, mayPoll);
  }

  /** Returns false while the wave runs a function for the debugger, whose accesses are not checked. */
  private begin(wave: WaveState, point: ProbePoint, transfer: Transfer, isScalar: boolean): boolean {
    const { batch } = this;
    batch.wave = wave;
    batch.site = this.checks.waves.siteOf(wave, point);
    batch.bytes = transfer.bytes;
    batch.isScalar = isScalar;
    batch.offsets = this.words;
    batch.transfer = transfer;
    this.checks.diagnostics.begin(wave, point);
    // An instruction that is tried again is not compared again.
    if (!this.checks.diagnostics.muted) wave.racingLoad = undefined;
    this.bounds.forgetWhereabouts();
    this.setsExample = !this.checks.diagnostics.muted && !wave.missedBarrier;
    return !this.records.isInDebuggerCall(wave.record);
  }

  private listLanes(low: number, high: number): void {
    const { batch } = this;
    const { lanes } = batch;
    const { size } = batch.wave;
    if (low === -1 && (size === 32 || high === -1)) {
      if (batch.count !== size || lanes[size - 1] !== size - 1)
        for (let lane = 0; lane < size; lane++) lanes[lane] = lane;
      batch.count = size;
      return;
    }
    let count = 0;
    for (let rest = low; rest !== 0; rest &= rest - 1) lanes[count++] = 31 - Math.clz32(rest & -rest);
    for (let rest = high; rest !== 0; rest &= rest - 1) lanes[count++] = 63 - Math.clz32(rest & -rest);
    batch.count = count;
  }

  private checkAllLanes(operands: Operands, low: number, high: number): Outcome {
    if (operands.hasDescriptor && high !== 0) return 'outside';
    const { words, batch } = this;
    const { lanes, row, bytes } = batch;
    const count = batch.hasLaneAddresses ? batch.count : 1;
    const wraps = operands.space === 'local' || operands.space === 'private';
    // With its sign flipped, an unsigned offset compares as a small integer.
    const flip = wraps ? 0 : SIGN;
    const first = words[row + lanes[0]];
    let lowest = first ^ flip;
    let highest = lowest;
    let differing = 0;
    for (let index = 1; index < count; index++) {
      const offset = words[row + lanes[index]];
      differing |= offset ^ first;
      if ((offset ^ flip) < lowest) lowest = offset ^ flip;
      if ((offset ^ flip) > highest) highest = offset ^ flip;
    }
    let highWord = high;
    if (operands.offsetWords === 2) {
      const highs = row + batch.wave.size;
      const firstHigh = words[highs + lanes[0]];
      let differingHigh = 0;
      for (let index = 1; index < count; index++) differingHigh |= words[highs + lanes[index]] ^ firstHigh;
      if (differingHigh !== 0) return 'outside';
      highWord = (high + firstHigh) | 0;
    }
    const least = lowest ^ flip;
    const length = highest - lowest + bytes;
    const lowWord = (low + least) >>> 0;
    batch.uniform = differing === 0;
    batch.aligned = ((differing | lowWord | bytes) & 3) === 0;
    if (!wraps && lowWord < least >>> 0) highWord = (highWord + 1) | 0;
    const isGeneric = operands.space === 'generic';
    if (operands.space === 'local' || (isGeneric && highWord === LOCAL_APERTURE))
      return this.bounds.inLocal(lowWord, lowWord + length, least);
    if (wraps || (isGeneric && highWord === PRIVATE_APERTURE))
      return this.bounds.inPrivate(lowWord, lowWord + length, least);
    const start = highWord * 2 ** 32 + lowWord;
    return this.bounds.inGlobal(start, start + length, least);
  }

  private selectLane(lane: number, address: number): void {
    const { batch } = this;
    batch.lanes[0] = lane;
    batch.count = 1;
    batch.offsets = this.words;
    batch.row = ZERO_ROW;
    batch.aligned = ((address | batch.bytes) & 3) === 0;
  }

  /** The lanes that reach a buffer are one access, as those of a global instruction are. */
  private checkTogether(requests: readonly LaneRequest[]): Outcome {
    const { batch, bufferOffsets } = this;
    const addresses = requests.map(({ address }) => address);
    const [start, last] = [Math.min(...addresses), Math.max(...addresses)];
    if (last - start >= 2 ** 31) return 'outside';
    for (const [index, { lane, address }] of requests.entries()) {
      batch.lanes[index] = lane;
      bufferOffsets[lane] = address - start;
    }
    batch.count = requests.length;
    batch.offsets = bufferOffsets;
    batch.row = 0;
    batch.aligned = addresses.every((address) => ((address | batch.bytes) & 3) === 0);
    return this.bounds.inGlobal(start, last + batch.bytes, 0);
  }

  private checkEachLane({ access, transfer }: Operands, low: number, high: number): Outcome {
    const { batch, words } = this;
    const { worker } = this.checks;
    const { at, layout } = batch.wave;
    const requests = laneRequests(words, worker.target, batch.wave.record, access, low, high) ?? [];
    for (const request of requests)
      if (request.isNegative) this.bounds.reportLane({ ...request, bytes: transfer.bytes });
    // A buffer's descriptor has cut the others short.
    const whole = requests.filter(({ bytes }) => bytes === transfer.bytes);
    batch.uniform = whole.every(({ address }) => address === whole[0].address);
    const together = access.buffer && whole[0]?.space === 'global' ? this.checkTogether(whole) : 'outside';
    if (together !== 'outside') return together;
    const leftOut: number[] = [];
    for (const request of whole) {
      const { space, address, lane, bytes } = request;
      this.selectLane(lane, address);
      const end = address + bytes;
      const outcome =
        space === 'global'
          ? this.bounds.inGlobal(address, end, 0)
          : space === 'local'
            ? this.bounds.inLocal(address, end, 0)
            : this.bounds.inPrivate(address, end, 0);
      if (outcome === 'asked') return outcome;
      if (outcome === 'outside' && this.bounds.reportLane(request)) leftOut.push(lane);
    }
    if (leftOut.length === 0 || ++batch.wave.badAccesses > BAD_ACCESSES_LEFT_OUT) return 'done';
    for (const lane of leftOut) words[at + layout.kept + (lane >> 5)] &= ~(1 << lane);
    return 'done';
  }
}
