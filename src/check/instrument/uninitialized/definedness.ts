/** Moves undefined bits between memory and registers, and reports those that reach a branch, an address or the host. */
import { FIRST_TEMPORARY_ROW, INSTRUMENT_MODE } from '../../../isa/ir/state.js';
import { FIRST_ACCUMULATOR, Scalar } from '../../../isa/registers.js';
import type { WaveWrite } from '../../messages.js';
import type { Touch } from '../access-batch.js';
import { ERROR, type Findings, keyOf, Topic, WARNING } from '../diagnostics.js';
import { Mode, NOTE_WORDS, shadowRow } from '../shadow-registers.js';
import type { Site, Spot } from '../sites.js';
import { firstLane, laneCount, type WaveState, type Waves } from '../waves.js';
import { BitMover } from './bit-mover.js';
import type { Origins } from './origins.js';

const TEMPORARY_ROWS = 64;

type Use = 'branch' | 'address' | 'store-to-host';

export class Definedness {
  private readonly mover: BitMover;

  constructor(
    private readonly words: Int32Array,
    private readonly waves: Waves,
    private readonly origins: Origins,
    private readonly findings: Findings,
    readMail: () => void,
  ) {
    this.mover = new BitMover(words, origins, readMail);
  }

  /** `touch` has all of the instruction's lanes, and its row is that of their addresses. */
  beforeAccess(touch: Touch, offsetWords: number): void {
    const { words } = this;
    const { wave, site, lanes, count } = touch;
    this.mover.begin(this.holdsUndefined(wave));
    if (!this.holdsUndefined(wave)) return;
    const { at, notes, size } = wave;
    const inBase = (words[at + notes.used] | words[at + notes.used + 1]) !== 0;
    const bits = touch.row + shadowRow(0) * size;
    let tainted = 0n;
    for (let word = 0; word < offsetWords; word++) {
      for (let index = 0; index < count; index++) {
        if (words[bits + word * size + lanes[index]] !== 0) tainted |= 1n << BigInt(lanes[index]);
      }
    }
    if (inBase)
      this.report(wave, site, 'address', this.waves.maskAt(wave, Scalar.execLo), words[at + notes.usedOrigin]);
    else if (tainted !== 0n) {
      const origins = at + notes.rowOrigins + (touch.row - wave.rowAt(0)) / size;
      this.report(wave, site, 'address', tainted, Math.max(words[origins], words[origins + offsetWords - 1]));
    }
  }

  access(touch: Touch): void {
    const { mover } = this;
    const { kind } = touch.transfer;
    if (kind !== 'store') mover.load(touch);
    if (kind === 'load') return;
    if (!touch.isOnHost) mover.store(touch);
    else if (this.holdsUndefined(touch.wave)) {
      const { wave, site, transfer } = touch;
      const lanes = mover.lanesWithUndefinedData(touch);
      if (lanes !== 0n)
        this.report(wave, site, 'store-to-host', lanes, this.words[wave.at + wave.notes.rowOrigins + transfer.row]);
    }
  }

  /** Returns whether the wave has to change to the code that has shadows, and come again. */
  afterAccess(touch: Touch): boolean {
    const { wave } = touch;
    if (this.holdsUndefined(wave)) {
      if (touch.transfer.kind !== 'store' && !this.findings.stops) this.mover.finishLoad(touch);
      return false;
    }
    if (this.mover.hasLoadedUndefined) this.startShadows(wave);
    return this.mover.hasLoadedUndefined;
  }

  usedInExec(record: number, spot: Spot): boolean {
    const wave = this.waves.at(record);
    return this.used(wave, spot, 'branch', this.waves.maskAt(wave, wave.notes.used));
  }

  usedByWave(record: number, spot: Spot, use: Use): boolean {
    const wave = this.waves.at(record);
    return this.used(wave, spot, use, this.waves.maskAt(wave, Scalar.execLo));
  }

  copyRegister(record: number, kind: 'copyVector' | 'copyScalar', from: number, to: number): true {
    const { words } = this;
    const wave = this.waves.at(record);
    const { at, notes, size } = wave;
    const isVector = kind === 'copyVector';
    const limit = isVector ? FIRST_TEMPORARY_ROW + TEMPORARY_ROWS : notes.scalarOrigins - notes.scalarShadows;
    if (from >>> 0 >= limit || to >>> 0 >= limit) return true;
    const origins = at + (isVector ? notes.rowOrigins : notes.scalarOrigins);
    words[origins + to] = words[origins + from];
    if (!isVector) words[at + notes.scalarShadows + to] = words[at + notes.scalarShadows + from];
    for (let lane = 0; isVector && lane < size; lane++) {
      const isOn = (words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1;
      if (isOn) words[wave.rowAt(shadowRow(to)) + lane] = words[wave.rowAt(shadowRow(from)) + lane];
    }
    return true;
  }

  /** What the debugger writes counts as initialised. */
  define(wave: WaveState, write: WaveWrite): void {
    if (write.kind === 'vector') this.words[wave.rowAt(shadowRow(write.index)) + write.lane] = 0;
    else if (write.kind === 'scalar') this.words[wave.at + wave.notes.scalarShadows + write.index] = 0;
    else {
      const { space, range, lane } = write;
      const shadow = space === 'local' ? wave.group.local : this.waves.scratchOf(wave);
      const bytes = new Uint8Array(shadow.definedBits().buffer);
      for (let at = range.start; at < range.end; at++) {
        const offset = space === 'private_lane' ? (at & ~3) * wave.size + 4 * lane + (at & 3) : at;
        bytes[offset] = 0xff;
        if (space !== 'local') wave.scratchTop = Math.max(wave.scratchTop, Math.floor(offset / 4 / wave.size) + 1);
      }
    }
  }

  /** A function's frame holds nothing once it has returned. */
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
    const { at, notes, group } = wave;
    const { vector, accumulator } = group.run.launch.registerCounts;
    const clear = (row: number, count: number): void => {
      words.fill(0, wave.rowAt(shadowRow(row)), wave.rowAt(shadowRow(row + count)));
    };
    clear(0, vector);
    clear(FIRST_ACCUMULATOR, accumulator);
    clear(FIRST_TEMPORARY_ROW, TEMPORARY_ROWS);
    words.fill(0, at + notes.scalarShadows, at + notes.scalarShadows + NOTE_WORDS);
    words[at + INSTRUMENT_MODE] |= Mode.holdsUndefined;
  }

  private used(wave: WaveState, spot: Spot, use: Use, lanes: bigint): boolean {
    this.findings.begin(wave, spot);
    this.report(wave, this.waves.siteOf(wave, spot), use, lanes, this.words[wave.at + wave.notes.usedOrigin]);
    return this.findings.pass(wave, spot);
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
    this.findings.add(keyOf(isError ? Topic.undefinedUse : Topic.undefinedOnHost, site.id), laneCount(lanes), () => ({
      trouble: {
        kind: 'uninitialized',
        use,
        actor: wave.actor(site.stack, lane),
        origin: this.origins.deedOf(origin, lane),
      },
      rule: () => (isError ? ERROR : WARNING),
    }));
  }
}
