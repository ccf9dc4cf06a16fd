/** Moves undefined bits between memory and registers, and reports those that reach a branch, an address or the host. */

import type { WaveRef } from '../../../common/addresses.js';
import { FIRST_TEMPORARY_ROW, INSTRUMENT_MODE } from '../../../isa/ir/state.js';
import { FIRST_ACCUMULATOR, Scalar } from '../../../isa/registers.js';
import type { WaveWrite } from '../../messages.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Diagnostics, ERROR, keyOf, WARNING } from '../diagnostics.js';
import { Mode, shadowRow, TABLE_WORDS } from '../shadow-registers.js';
import type { ProbePoint, Site } from '../sites.js';
import { firstLane, laneCount, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { BitMover } from './bit-mover.js';
import { HostStores } from './host-stores.js';
import type { Origins } from './origins.js';

const TEMPORARY_ROWS = 64;

type Use = 'branch' | 'address' | 'store-to-host';

export class Definedness {
  readonly hostStores: HostStores;
  private readonly mover: BitMover;

  constructor(
    private readonly words: Int32Array,
    private readonly waves: Waves,
    private readonly origins: Origins,
    private readonly diagnostics: Diagnostics,
    receiveMessages: () => void,
  ) {
    this.mover = new BitMover(words, origins, receiveMessages);
    this.hostStores = new HostStores(diagnostics);
  }

  /** `batch` has all of the instruction's lanes, and its row is that of their addresses. */
  beforeAccess(batch: AccessBatch, offsetWords: number): void {
    const { words } = this;
    const { wave, site, lanes, count } = batch;
    this.mover.begin(this.holdsUndefined(wave));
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
      this.report(wave, site, 'address', tainted, Math.max(words[origins], words[origins + offsetWords - 1]));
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
    if (kind === 'load' || batch.shadow.isShared) return;
    if (!batch.isOnHost) mover.store(batch);
    else if (this.holdsUndefined(batch.wave)) {
      const { wave, site, transfer } = batch;
      const tainted = mover.lanesWithUndefinedData(batch);
      const lanes = tainted && this.hostStores.withoutPadding(batch, tainted);
      if (lanes !== 0n)
        this.report(wave, site, 'store-to-host', lanes, this.words[wave.at + wave.layout.rowOrigins + transfer.row]);
    }
  }

  /** Returns whether the wave has to change to the code that has shadows, and come again. */
  afterAccess(batch: AccessBatch): boolean {
    const { wave } = batch;
    if (this.holdsUndefined(wave)) {
      if (batch.transfer.kind !== 'store' && !this.diagnostics.stops) this.mover.finishLoad(batch);
      return false;
    }
    if (this.mover.hasLoadedUndefined) this.startShadows(wave);
    return this.mover.hasLoadedUndefined;
  }

  usedInExec(record: WaveRef, point: ProbePoint): boolean {
    const wave = this.waves.at(record);
    return this.used(wave, point, 'branch', this.waves.maskAt(wave, wave.layout.used));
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

  private holdsUndefined({ at }: WaveState): boolean {
    return (this.words[at + INSTRUMENT_MODE] & Mode.holdsUndefined) !== 0;
  }

  private startShadows(wave: WaveState): void {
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
    words[at + INSTRUMENT_MODE] |= Mode.holdsUndefined;
  }

  private used(wave: WaveState, point: ProbePoint, use: Use, lanes: bigint): boolean {
    this.diagnostics.begin(wave, point);
    this.report(wave, this.waves.siteOf(wave, point), use, lanes, this.words[wave.at + wave.layout.usedOrigin]);
    return this.diagnostics.pass(wave, point);
  }

  /** Masks that were made from the same bits come back wherever the lanes meet again, and are no new cause. */
  private report(wave: WaveState, site: Site, use: Use, tainted: bigint, origin: number): void {
    const isError = use !== 'store-to-host';
    const lanes = origin > wave.reportedOrigin ? tainted : tainted & ~wave.reportedLanes;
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
