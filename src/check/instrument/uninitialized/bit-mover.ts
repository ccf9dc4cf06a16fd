/** Does to the shadows what a load, a store or an atomic does to the data. */

import { Scalar } from '../../../isa/registers.js';
import { TORCH_JUNK } from '../../contract.js';
import type { AccessBatch } from '../access-batch.js';
import { TILE_SHIFT } from '../records.js';
import { shadowRow } from '../shadow-registers.js';
import type { DefinedBits } from './defined-bits.js';
import { History, type Origins, UNKNOWN_ORIGIN } from './origins.js';

const MOST_WORDS = 16;
const LANES = 64;

/** Each of these atomics gives some bits a value whatever they were. The functions pick those from its operand. */
const DECIDING_BITS: Readonly<Partial<Record<string, (data: number) => number>>> = {
  or: (data) => data,
  and: (data) => ~data,
  mskor: (data) => data,
};
const BITWISE_UPDATE = History.updated | History.computed;

/** Returns the index of a lane's word in its shadow. Lanes are interleaved in scratch. */
function indexOf({ space, wave }: AccessBatch, lane: number, word: number): number {
  return space === 'private_lane' ? word * wave.size + lane : word;
}

/** What these lanes load or store counts as undefined, whatever it is. */
export interface Taint {
  readonly lanes: bigint;
  readonly origin: number;
}

export class BitMover {
  /** The current instruction has loaded undefined bits. */
  hasLoadedUndefined = false;
  private holdsUndefined = false;
  /** Each word of the result has an origin of its own. */
  private readonly loadedOrigins = new Int32Array(MOST_WORDS);
  /** The result's undefined bits wait here, by word and then lane, because its registers may still hold the address. */
  private readonly loaded = new Int32Array(MOST_WORDS * LANES);

  constructor(
    private readonly words: Int32Array,
    private readonly origins: Origins,
    private readonly receiveMessages: () => void,
  ) {}

  begin(holdsUndefined: boolean): void {
    this.holdsUndefined = holdsUndefined;
    this.hasLoadedUndefined = false;
  }

  load(batch: AccessBatch): void {
    const { defined } = batch.shadow;
    if (batch.wave.racingLoad === batch.site) this.loadUndefined(batch);
    if (!defined || batch.wave.racingLoad === batch.site) return;
    const { footprint, footprintEnd } = batch;
    const { whole } = defined;
    let lacking = 0;
    for (let index = 0; index < footprintEnd; index += 2)
      lacking |= (1 << footprint[index]) & ~whole[footprint[index] >> TILE_SHIFT];
    if (lacking === 0) return;
    // The host may have made a copy while this kernel ran.
    if (batch.space === 'global') this.receiveMessages();
    if (batch.shadow.defined) this.loadExactly(batch, batch.shadow.defined);
  }

  taintLoad(batch: AccessBatch, { lanes, origin }: Taint): void {
    this.startLoad(batch);
    this.loadedOrigins.fill(origin);
    for (const lane of batch.lanes.subarray(0, batch.count)) {
      if (!((lanes >> BigInt(lane)) & 1n)) continue;
      for (let word = 0; word * 4 < batch.bytes; word++) this.loaded[word * LANES + lane] = -1;
    }
  }

  /** Writes the result's shadow, for all of the instruction's lanes. */
  finishLoad({ wave, transfer, lanes, count, isScalar }: AccessBatch): void {
    const { words, loaded, hasLoadedUndefined } = this;
    const { at, layout } = wave;
    const everOn = [words[at + layout.everOn], words[at + layout.everOn + 1]];
    for (let index = 0; index < count; index++) everOn[lanes[index] >> 5] &= ~(1 << lanes[index]);
    const replacesAll = isScalar || (everOn[0] | everOn[1]) === 0;
    const first = transfer.kind === 'atomic' ? transfer.resultRow : transfer.row;
    for (let word = 0; word * 4 < transfer.bytes; word++) {
      const bits = isScalar ? at + layout.scalarShadows + first + word : wave.rowAt(shadowRow(first + word));
      for (let index = 0; index < count; index++) {
        words[bits + lanes[index]] = hasLoadedUndefined ? loaded[word * LANES + lanes[index]] : 0;
      }
      const origins = at + (isScalar ? layout.scalarOrigins : layout.rowOrigins);
      const origin = hasLoadedUndefined ? this.loadedOrigins[word] : 0;
      if (origin !== 0 || replacesAll) words[origins + first + word] = origin;
    }
  }

  store(batch: AccessBatch, taint?: Taint): void {
    const { shadow, transfer, site } = batch;
    const hasUndefinedData = this.holdsUndefined && this.lanesWithUndefinedData(batch) !== 0n;
    // An atomic update of undefined bits leaves them undefined, although the word counts as written.
    const merges = transfer.kind === 'atomic' && site.traits.update !== 'swaps';
    if (taint || hasUndefinedData || (merges && this.hasLoadedUndefined)) this.storeExactly(batch, merges, taint);
    else if (merges || !shadow.defined) return;
    else if (batch.aligned) this.defineWords(batch, shadow.defined);
    else this.storeExactly(batch, false);
  }

  lanesWithUndefinedData({ wave, transfer, lanes, count, bytes }: AccessBatch): bigint {
    const mask = bytes < 4 ? (1 << (8 * bytes)) - 1 : -1;
    const found = [0, 0];
    for (let word = 0; word * 4 < bytes; word++) {
      const bits = wave.rowAt(shadowRow(transfer.row + word));
      for (let index = 0; index < count; index++) {
        if ((this.words[bits + lanes[index]] & mask) !== 0) found[lanes[index] >> 5] |= 1 << lanes[index];
      }
    }
    return (found[0] | found[1]) === 0 ? 0n : (BigInt(found[1] >>> 0) << 32n) | BigInt(found[0] >>> 0);
  }

  private defineWords({ footprint, footprintEnd }: AccessBatch, { whole }: DefinedBits): void {
    for (let index = 0; index < footprintEnd; index += 2)
      whole[footprint[index] >> TILE_SHIFT] |= 1 << footprint[index];
  }

  private startLoad({ bytes }: AccessBatch): void {
    if (this.hasLoadedUndefined) return;
    this.hasLoadedUndefined = true;
    this.loaded.fill(0, 0, Math.ceil(bytes / 4) * LANES);
    this.loadedOrigins.fill(0);
  }

  private loadUndefined(batch: AccessBatch): void {
    const words = Math.ceil(batch.bytes / 4);
    const origin = this.origins.add(batch, true);
    this.startLoad(batch);
    this.loadedOrigins.fill(origin.id);
    for (const lane of batch.lanes.subarray(0, batch.count)) {
      origin.addresses.set(lane, batch.start + batch.offsetOf(lane));
      for (let word = 0; word < words; word++) this.loaded[word * LANES + lane] = -1;
    }
  }

  private loadExactly(batch: AccessBatch, defined: DefinedBits): void {
    const { loaded, loadedOrigins } = this;
    const { lanes, count, bytes, shadow, transfer } = batch;
    const step = batch.aligned ? 4 : 1;
    let fresh: ReturnType<Origins['add']> | undefined;
    for (const lane of lanes.subarray(0, count)) {
      const start = batch.offsetOf(lane);
      for (let byte = 0; byte < bytes; byte += step) {
        const index = indexOf(batch, lane, (start + byte) >>> 2);
        const lacking = ~defined.at(shadow.first + index);
        const bits = step === 4 ? lacking : (lacking >>> (8 * ((start + byte) & 3))) & 0xff;
        const stored = shadow.origins?.[index] ?? 0;
        if (bits === 0 || (stored === 0 && this.wasWrittenByHost(batch, index, lacking))) continue;
        this.startLoad(batch);
        loaded[(byte >> 2) * LANES + lane] |= bits << (8 * (byte & 3));
        if (stored === 0) fresh ??= this.origins.add(batch);
        if (stored === 0) fresh?.addresses.set(lane, batch.start + start);
        const origin = (stored || (fresh?.id ?? 0)) | (lacking === -1 ? 0 : History.besideData);
        loadedOrigins[byte >> 2] = Math.max(loadedOrigins[byte >> 2], origin);
      }
      const unused = 32 - 8 * bytes;
      if (transfer.kind === 'load' && transfer.signed && unused > 0) loaded[lane] = (loaded[lane] << unused) >> unused;
    }
  }

  /**
   * New global memory is zero, so other bits show a store by the host through a device pointer, as a large BAR allows.
   */
  private wasWrittenByHost(batch: AccessBatch, index: number, lacking: number): boolean {
    if (batch.space !== 'global' || batch.shadow.isReused) return false;
    const data = batch.dataAt(index);
    return (data & lacking) !== 0 && data !== TORCH_JUNK;
  }

  private storeExactly(batch: AccessBatch, merges: boolean, taint?: Taint): void {
    const { words, holdsUndefined } = this;
    const { wave, lanes, count, bytes, shadow, transfer } = batch;
    const defined = shadow.definedBits();
    const step = batch.aligned ? 4 : 1;
    const deciding = transfer.kind === 'atomic' ? DECIDING_BITS[transfer.update.name.split('_')[0]] : undefined;
    for (let byte = 0; byte < bytes; byte += step) {
      const row = transfer.row + (byte >> 2);
      const data = wave.rowAt(shadowRow(row));
      const own = holdsUndefined ? words[wave.at + wave.layout.rowOrigins + row] : 0;
      const old = merges && this.hasLoadedUndefined ? this.loadedOrigins[byte >> 2] : 0;
      const latest = Math.max(own, old, taint?.origin ?? 0) || UNKNOWN_ORIGIN;
      const isKept = batch.space === 'global' && (latest & History.fromShuffle) !== 0;
      let origin = latest;
      let isSurplus: boolean | undefined;
      let half = -1;
      for (let position = 0; position < count; position++) {
        const lane = lanes[position];
        const at = batch.offsetOf(lane) + byte;
        const index = indexOf(batch, lane, at >>> 2);
        const mask = step === 4 ? -1 : 0xff << (8 * (at & 3));
        const isTainted = taint !== undefined && ((taint.lanes >> BigInt(lane)) & 1n) === 1n;
        const inData = isTainted ? -1 : holdsUndefined ? words[data + lane] : 0;
        const bits = ((inData >>> (8 * (byte & 3))) << (8 * (at & 3))) & mask;
        const before = defined.at(shadow.first + index);
        const decided = deciding ? deciding(words[wave.rowAt(row) + lane]) : 0;
        const left = merges ? bits | (~before & ~decided) : bits;
        defined.set(shadow.first + index, (before | mask) & ~left);
        if (left === 0) continue;
        if (isKept && lane >> 5 !== half) {
          half = lane >> 5;
          isSurplus ??= !this.isFirstActive(batch, lane);
          origin = this.origins.stored(latest, batch, lane, isSurplus);
        }
        const history = deciding ? BITWISE_UPDATE : this.historyOfStore(batch, lane, origin, inData);
        shadow.originWords()[index] = origin | history;
      }
    }
  }

  private isFirstActive({ wave: { at } }: AccessBatch, lane: number): boolean {
    const word = at + Scalar.execLo + (lane >> 5);
    return (this.words[word] & ~(-1 << lane)) === 0 && (lane < 32 || this.words[word - 1] === 0);
  }

  /** Bits that were read from a wholly undefined word, and now lie beside defined ones, have not just been copied. */
  private historyOfStore(batch: AccessBatch, lane: number, origin: number, inData: number): number {
    const unused = Math.max(32 - 8 * batch.bytes, 0);
    const bits = (inData << unused) >> unused;
    if (bits === 0 || bits === -1 || origin & (History.besideData | History.updated | History.fromShuffle)) return 0;
    return this.origins.wasReadAt(origin, batch, lane) ? History.updated : History.computed;
  }
}
