/** Moves undefined bits between memory and registers, and reports those that reach a branch, an address or the host. */

import type { WaveRef } from '../../../common/addresses.js';
import { FIRST_TEMPORARY_ROW, INSTRUMENT_MODE } from '../../../isa/ir/state.js';
import { FIRST_ACCUMULATOR, Scalar } from '../../../isa/registers.js';
import type { WaveWrite } from '../../messages.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Diagnostics, ERROR, keyOf, WARNING } from '../diagnostics.js';
import { LaneUses } from '../lanes/uses.js';
import { Mode, shadowRow, TABLE_WORDS } from '../shadow-registers.js';
import type { ProbePoint, Site } from '../sites.js';
import { firstLane, laneCount, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { BitMover, type Taint } from './bit-mover.js';
import { HostStores } from './host-stores.js';
import { History, type Origins, withoutHistory } from './origins.js';

const TEMPORARY_ROWS = 64;

type Use = 'branch' | 'address' | 'store-to-host';

export class Definedness {
  readonly hostStores: HostStores;
  readonly laneUses: LaneUses;
  private readonly mover: BitMover;
  /** These lanes of the current load have surplus results of a shuffle in their addresses. */
  private strayLoad: Taint | undefined;

  constructor(
    private readonly words: Int32Array,
    private readonly waves: Waves,
    private readonly origins: Origins,
    private readonly diagnostics: Diagnostics,
    receiveMessages: () => void,
  ) {
    this.mover = new BitMover(words, origins, receiveMessages);
    this.laneUses = new LaneUses(words, waves, origins, diagnostics);
    this.hostStores = new HostStores(diagnostics);
  }

  /** `batch` has all of the instruction's lanes, and its row is that of their addresses. */
  beforeAccess(batch: AccessBatch, offsetWords: number): void {
    const { words } = this;
    const { wave, site, lanes, count } = batch;
    this.mover.begin(this.holdsUndefined(wave));
    this.strayLoad = undefined;
    if (!this.holdsUndefined(wave)) return;
    const { at, layout, size } = wave;
    const inBase = (words[at + layout.used] | words[at + layout.used + 1]) !== 0;
    const bits = batch.row + shadowRow(0) * size;
    let tainted = 0n;
    for (let word = 0; word < offsetWords; word++) {
      for (let index = 0; index < count; index++) {
        if (words[bits + word * size + lanes[index]] !== 0) tainted |= 1n << BigInt(lanes[index]);
      }
    }
    if (inBase)
      this.report(wave, site, 'address', this.waves.maskAt(wave, Scalar.execLo), words[at + layout.usedOrigin]);
    else if (tainted !== 0n) {
      const origins = at + layout.rowOrigins + (batch.row - wave.rowAt(0)) / size;
      const origin = Math.max(words[origins], words[origins + offsetWords - 1]);
      const mayBeDropped = origin & History.fromShuffle && batch.transfer.kind === 'load';
      if (mayBeDropped && !this.laneUses.areWanted(wave, tainted, origin)) this.strayLoad = { lanes: tainted, origin };
      else this.report(wave, site, 'address', tainted, origin);
    }
  }

  /** Call this before an access to the host's memory. If it returns true, the wave must wait for the main thread. */
  asksAboutPadding(batch: AccessBatch): boolean {
    if (batch.transfer.kind === 'load' || !this.holdsUndefined(batch.wave)) return false;
    return this.mover.lanesWithUndefinedData(batch) !== 0n && this.hostStores.askForArrays(batch);
  }

  access(batch: AccessBatch): void {
    const { mover } = this;
    const { kind } = batch.transfer;
    if (kind !== 'store') mover.load(batch);
    if (kind === 'load') return;
    const { wave, site, transfer, bytes } = batch;
    const { astray } = wave;
    const strayLanes = astray ? this.laneUses.storing(batch, astray) : 0n;
    if (batch.shadow.isShared) return;
    if (!batch.isOnHost) mover.store(batch, astray && strayLanes ? { ...astray, lanes: strayLanes } : undefined);
    else if (this.holdsUndefined(wave)) {
      const tainted = mover.lanesWithUndefinedData(batch);
      const lanes = tainted && this.hostStores.withoutPadding(batch, tainted);
      if (lanes !== 0n) this.report(wave, site, 'store-to-host', lanes, this.originOfData(wave, transfer.row, bytes));
    }
  }

  /** Returns whether the wave has to change to the code that has shadows, and come again. */
  afterAccess(batch: AccessBatch): boolean {
    const { wave } = batch;
    if (this.holdsUndefined(wave)) {
      if (this.strayLoad) this.mover.taintLoad(batch, this.strayLoad);
      if (batch.transfer.kind !== 'store' && !this.diagnostics.stops) this.mover.finishLoad(batch);
      return false;
    }
    return this.mover.hasLoadedUndefined && this.startShadows(wave);
  }

  /** `joins` says that the instruction switches lanes back on. */
  usedInExec(record: WaveRef, point: ProbePoint, joins: boolean): boolean {
    const wave = this.waves.at(record);
    const lanes = this.waves.maskAt(wave, wave.layout.used);
    const origin = this.words[wave.at + wave.layout.usedOrigin];
    if (!(origin & History.fromShuffle)) return this.used(wave, point, 'branch', lanes);
    if (joins) return true;
    this.diagnostics.begin(wave, point);
    this.laneUses.branch(wave, this.waves.siteOf(wave, point), lanes, origin);
    return this.diagnostics.pass(wave, point);
  }

  execChanged(record: WaveRef, joins: boolean): true {
    return this.laneUses.execChanged(this.waves.at(record), joins);
  }

  usedByWave(record: WaveRef, point: ProbePoint, use: Use): boolean {
    const wave = this.waves.at(record);
    return this.used(wave, point, use, this.waves.maskAt(wave, Scalar.execLo));
  }

  copyRegister(record: WaveRef, kind: 'copyVector' | 'copyScalar', from: number, to: number): true {
    const { words } = this;
    const wave = this.waves.at(record);
    const { at, layout, size } = wave;
    const isVector = kind === 'copyVector';
    const limit = isVector ? FIRST_TEMPORARY_ROW + TEMPORARY_ROWS : layout.scalarOrigins - layout.scalarShadows;
    if (from >>> 0 >= limit || to >>> 0 >= limit) return true;
    const origins = at + (isVector ? layout.rowOrigins : layout.scalarOrigins);
    words[origins + to] = words[origins + from];
    if (!isVector) words[at + layout.scalarShadows + to] = words[at + layout.scalarShadows + from];
    for (let lane = 0; isVector && lane < size; lane++) {
      const isOn = (words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1;
      if (isOn) words[wave.rowAt(shadowRow(to)) + lane] = words[wave.rowAt(shadowRow(from)) + lane];
    }
    return true;
  }

  /** What the debugger writes counts as initialized. */
  define(wave: WaveState, write: WaveWrite): void {
    if (write.kind === 'vector') this.words[wave.rowAt(shadowRow(write.index)) + write.lane] = 0;
    else if (write.kind === 'scalar') this.words[wave.at + wave.layout.scalarShadows + write.index] = 0;
    else {
      const { space, range, lane } = write;
      const shadow = space === 'local' ? wave.group.local : this.waves.scratchOf(wave);
      for (let at = range.start; at < range.end; at++) {
        const offset = space === 'private_lane' ? (at & ~3) * wave.size + 4 * lane + (at & 3) : at;
        if (offset < 4 * shadow.words) shadow.definedBits().defineBytes(offset, offset + 1);
        if (space !== 'local') wave.scratchTop = Math.max(wave.scratchTop, Math.floor(offset / 4 / wave.size) + 1);
      }
    }
  }

  /** A function's frame is undefined once it has returned. */
  leaveFrame(wave: WaveState): void {
    const base = this.waves.frameBase(wave) >> 2;
    if (base < 0 || base >= wave.scratchTop) return;
    wave.scratch?.undefine(base * wave.size, wave.scratchTop * wave.size);
    wave.scratchTop = base;
  }

  holdsUndefined({ at }: WaveState): boolean {
    return (this.words[at + INSTRUMENT_MODE] & Mode.holdsUndefined) !== 0;
  }

  /** Returns whether the wave had no shadows yet, and so has to start its instruction again. */
  startShadows(wave: WaveState): boolean {
    if (this.holdsUndefined(wave)) return false;
    const { words } = this;
    const { at, layout, group } = wave;
    const { vector, accumulator } = group.run.launch.registerCounts;
    const clear = (row: number, count: number): void => {
      words.fill(0, wave.rowAt(shadowRow(row)), wave.rowAt(shadowRow(row + count)));
    };
    clear(0, vector);
    clear(FIRST_ACCUMULATOR, accumulator);
    clear(FIRST_TEMPORARY_ROW, TEMPORARY_ROWS);
    words.fill(0, at + layout.scalarShadows, at + layout.scalarShadows + TABLE_WORDS);
    words[at + layout.astray] = 0;
    words[at + layout.everOn] = words[at + Scalar.execLo];
    words[at + layout.everOn + 1] = wave.size === 64 ? words[at + Scalar.execHi] : 0;
    words[at + INSTRUMENT_MODE] |= Mode.holdsUndefined;
    return true;
  }

  /** Returns the latest origin among the words of a store's data that have undefined bits. */
  private originOfData(wave: WaveState, first: number, bytes: number): number {
    const { words } = this;
    let latest = 0;
    for (let row = first; row < first + bytes / 4; row++) {
      const bits = words.subarray(wave.rowAt(shadowRow(row)), wave.rowAt(shadowRow(row + 1)));
      if (bits.some((each) => each !== 0)) latest = Math.max(latest, words[wave.at + wave.layout.rowOrigins + row]);
    }
    return latest;
  }

  private used(wave: WaveState, point: ProbePoint, use: Use, lanes: bigint): boolean {
    this.diagnostics.begin(wave, point);
    this.report(wave, this.waves.siteOf(wave, point), use, lanes, this.words[wave.at + wave.layout.usedOrigin]);
    return this.diagnostics.pass(wave, point);
  }

  /** Masks that were made from the same bits come back wherever the lanes meet again, and are no new cause. */
  private report(wave: WaveState, site: Site, use: Use, tainted: bigint, origin: number): void {
    if (origin & History.fromShuffle) {
      if (tainted !== 0n) this.laneUses.report(wave, site, use, tainted, origin);
      return;
    }
    // A register keeps its origin while some lanes are off, so a shuffle's surplus may seem to come from a later read.
    if (wave.hasMissedLanes && this.origins.mayBePadding(origin) && this.laneUses.isSurplus(wave, tainted)) return;
    const isError = use !== 'store-to-host';
    const lanes = withoutHistory(origin) > wave.reportedOrigin ? tainted : tainted & ~wave.reportedLanes;
    if (lanes === 0n) return;
    if (isError) {
      wave.reportedLanes |= lanes;
      wave.reportedOrigin = Math.max(wave.reportedOrigin, origin);
    }
    const lane = firstLane(lanes);
    this.diagnostics.add(
      keyOf(isError ? Category.undefinedUse : Category.undefinedOnHost, site.id),
      laneCount(lanes),
      () => ({
        violation: {
          kind: 'uninitialized',
          use,
          actor: wave.actor(site.stack, lane),
          origin: this.origins.readOf(origin, lane),
        },
        classify: () => (isError ? ERROR : WARNING),
      }),
    );
  }
}
