/**
 * Race detection compares each access to shared or global memory with the earlier ones that its words remember.
 *
 * Terms:
 * - A wave's *serial* numbers it among all waves. A dispatch's serials are consecutive, and so are a group's.
 * - A group's *clock* counts its accesses, so a serial and a clock identify one access. The *barrier clock* is the
 *   clock at which the group's barrier last opened.
 * - A dispatch's *floor* is the serial below which every wave is ordered before it (stream-order.ts).
 * - A *cell* remembers one access to one word (cells.ts). A word has a cell for its last write, and two each for reads
 *   and atomics.
 * - An atomic, or a store to a flag, *releases* what its wave has done, and a wave that reads the result *acquires*
 *   that for its whole group (synchronisation.ts, releases.ts).
 *
 * An earlier access is *ordered* before the current one if one wave made both, if it has a serial below the floor or
 * belongs to a dispatch that this one follows, if it is the group's own and not after the barrier clock, or if the
 * group has acquired it. Two accesses *conflict* if they share a byte, one of them writes, and not both are atomics. A
 * conflict that is not ordered is a race, unless classifier.ts finds that it implements a flag or a lock.
 *
 * Invariants:
 * - One thread executes all waves, so the cells need no locks.
 * - Order from barriers does not depend on the schedule. Order from atomics, and from what the host has seen, does.
 * - An empty cell has serial 0, which is below every floor.
 * - An access is compared before it acquires anything, so an atomic cannot excuse itself.
 * - The reads that shortcuts have logged for an LDS enter its cells before any access to it is compared here.
 * - shortcuts/visit-code.ts and race-code.ts do the same as this file to an access that conflicts with nothing.
 * - Past the limits on releases and on the search through them, accesses count as ordered, so races may be missed.
 */
import { asOffset, isInArena, toAddress } from '../../../common/addresses.js';
import type { ObservedAccess } from '../../contract.js';
import type { Operation } from '../../operation.js';
import type { AccessBatch } from '../access-batch.js';
import { Category, type Classification, type Diagnostics, ERROR, keyOf } from '../diagnostics.js';
import { type Sites, Use } from '../sites.js';
import { actorOf, type Group, type WaveState } from '../wave-state.js';
import { CELL_WORDS, type Cells } from './cells.js';
import { isCoherent, RaceClassifier } from './classifier.js';
import { BYTES_MASK, bytesFrom, firstLaneIn, laneIn, NO_LANE, siteIn } from './details.js';
import type { LoopAnalysis } from './loops.js';
import type { Synchronisation } from './synchronisation.js';

/** A wave remembers at most this many locks that it has tried. */
const MOST_EXCHANGED_WORDS = 1024;

const IN_ONE_WAVE: Classification = { severity: 'warning', doubt: 'same-wave' };
const WITHOUT_FENCE: Classification = { severity: 'warning', doubt: 'no-fence' };

export class RaceDetector {
  /** A load that races with a store of its own group then gives undefined bits. See evidence/replicas.ts. */
  followsReplicas = false;
  private readonly classifier: RaceClassifier;
  private batch!: AccessBatch;
  /** These describe the current access, and are copied here for the loops over lanes. */
  private serial = 0;
  private clock = 0;
  private groupFirst = 0;
  private groupWaves = 0;
  private barrierClock = 0;
  private floor = 0;

  constructor(
    private readonly sites: Sites,
    private readonly sync: Synchronisation,
    private readonly loops: LoopAnalysis,
    private readonly diagnostics: Diagnostics,
    private readonly bytes: Uint8Array,
    private readonly drainLog: (group: Group) => void,
  ) {
    this.classifier = new RaceClassifier(loops);
  }

  access(batch: AccessBatch): void {
    const { wave, site, shadow } = batch;
    const { group } = wave;
    this.batch = batch;
    this.serial = wave.serial;
    this.clock = group.tick();
    this.groupFirst = group.first;
    this.groupWaves = group.waveCount;
    this.barrierClock = group.barrierClock;
    // The cells that an earlier group has left in this LDS must not count.
    this.floor = batch.space === 'local' ? 0x7fff_ffff : group.run.floor;
    if (batch.space === 'global') site.note(Use.onGlobal);
    if (!batch.uniform) site.note(Use.scatters);

    const { kind } = batch.transfer;
    if (batch.space === 'local') this.drainLog(group);
    if (kind === 'store') {
      this.store(batch);
      return;
    }
    const lanes = batch.uniform ? 1 : batch.count;
    const isLoad = kind === 'load';
    this.noteRead(batch);
    if (!isLoad) this.noteSeeds(batch, lanes);
    this.compare(shadow.writes);
    this.compare(isLoad ? shadow.atomics : shadow.reads);
    this.compare(isLoad ? shadow.olderAtomics : shadow.olderReads);
    if (!isLoad || this.mayAcquire(batch)) this.synchronise(batch, lanes);
    this.remember(batch, isLoad);
  }

  /** Tells whether a later load at a site may acquire anything from an atomic. */
  mayPoll({ site, wave, shadow }: AccessBatch): boolean {
    // Looking for a loop takes long, and can wait until there are atomics.
    return (
      site.traits.coherent || (shadow.atomics ? this.classifier.mayPoll(site, wave.size) : !site.has(Use.scatters))
    );
  }

  /** Acquires and releases at a word of global memory that has no shadow. */
  synchroniseAt({ wave, site, transfer }: AccessBatch, arenaWord: number): void {
    const isAtomic = transfer.kind === 'atomic';
    if (!isInArena(toAddress(asOffset(4 * arenaWord))))
      wave.group.run.kernel.mayUseFlags ||= isAtomic || site.traits.coherent || wave.group.fenceClock > 0;
    if (isAtomic ? site.traits.returns : transfer.kind === 'load' && site.traits.coherent)
      this.sync.acquire(wave, arenaWord, false);
    if (isAtomic) this.sync.release(wave, arenaWord, false);
  }

  /** Tests the order of waves, barriers and the floor, but not what the group has acquired. An empty cell passes. */
  private happenedBefore(serial: number, clock: number): boolean {
    if ((serial - this.groupFirst) >>> 0 >= this.groupWaves) return serial < this.floor;
    return serial === this.serial || clock <= this.barrierClock;
  }

  private allHappenedBefore(cells: Cells | undefined): boolean {
    if (!cells) return true;
    if (this.batch.space !== 'local') return cells.highestSerial < this.floor;
    return (cells.lastSerial - this.groupFirst) >>> 0 >= this.groupWaves || cells.lastClock <= this.barrierClock;
  }

  /** In the LDS, a load finds nothing to acquire unless something has written there since the barrier. */
  private mayAcquire({ site, shadow: { writes, atomics }, space }: AccessBatch): boolean {
    if (!site.traits.coherent && site.has(Use.scatters)) return false;
    if (space === 'local') return !this.allHappenedBefore(writes) || !this.allHappenedBefore(atomics);
    return writes !== undefined || atomics !== undefined;
  }

  private compare(all: Cells | undefined): void {
    if (!all || this.allHappenedBefore(all)) return;
    const { footprint, footprintEnd } = this.batch;
    const { serial, floor } = this;
    const cells = all.aroundAll(footprint, footprintEnd);
    const lowest = Math.min(floor, this.groupFirst);
    for (let index = 0; index < footprintEnd; index += 2) {
      const cell = footprint[index] * CELL_WORDS;
      const earlier = cells[cell];
      if (earlier < lowest || earlier === serial || this.happenedBefore(earlier, cells[cell + 1])) continue;
      this.checkConflict(cells, footprint[index], firstLaneIn(footprint[index + 1]));
    }
  }

  /** An access that is not ordered before this one moves to the older cell, unless that holds another group's. */
  private remember({ shadow, space, footprint, footprintEnd }: AccessBatch, isLoad: boolean): void {
    const { serial, clock, groupFirst, groupWaves, barrierClock, floor } = this;
    if (isLoad && space === 'local') shadow.keepLog();
    const all = shadow.cells(isLoad ? 'reads' : 'atomics');
    const olderCells = isLoad ? shadow.olderReads : shadow.olderAtomics;
    const cells = all.aroundAll(footprint, footprintEnd);
    let hasMoved = false;
    all.note(serial, clock);
    for (let index = 0; index < footprintEnd; index += 2) {
      const cell = footprint[index] * CELL_WORDS;
      const details = footprint[index + 1];
      const earlier = cells[cell];
      const isNear = (earlier - groupFirst) >>> 0 < groupWaves;
      if (earlier === serial) {
        if (cells[cell + 1] === clock) {
          if (details & BYTES_MASK & ~cells[cell + 2]) cells[cell + 2] |= (details & BYTES_MASK) | NO_LANE;
          continue;
        }
      } else if (olderCells && (isNear ? cells[cell + 1] > barrierClock : earlier >= floor)) {
        const older = olderCells.around(footprint[index]);
        hasMoved = true;
        if (!isNear || older[cell] < floor || (older[cell] - groupFirst) >>> 0 < groupWaves) {
          older[cell] = earlier;
          older[cell + 1] = cells[cell + 1];
          older[cell + 2] = cells[cell + 2];
        }
      }
      cells[cell] = serial;
      cells[cell + 1] = clock;
      cells[cell + 2] = details;
    }
    if (hasMoved) olderCells?.note(serial, clock, all.highestSerial);
  }

  private store(batch: AccessBatch): void {
    const { footprint, footprintEnd, shadow, wave } = batch;
    const { serial, clock } = this;
    this.noteStore(batch);
    this.compare(shadow.reads);
    this.compare(shadow.olderReads);
    this.compare(shadow.atomics);
    this.compare(shadow.olderAtomics);
    const all = shadow.cells('writes');
    const cells = all.aroundAll(footprint, footprintEnd);
    const lowest = Math.min(this.floor, this.groupFirst);
    all.note(serial, clock);
    for (let index = 0; index < footprintEnd; index += 2) {
      const word = footprint[index];
      const details = footprint[index + 1];
      const cell = word * CELL_WORDS;
      const earlier = cells[cell];
      if (earlier === serial && cells[cell + 1] === clock) {
        if (details & BYTES_MASK & cells[cell + 2]) this.checkLaneConflict(cells, word, firstLaneIn(details));
        else cells[cell + 2] |= (details & BYTES_MASK) | NO_LANE;
        continue;
      }
      if (
        earlier >= lowest &&
        !this.happenedBefore(earlier, cells[cell + 1]) &&
        this.changes(word, firstLaneIn(details))
      )
        this.checkConflict(cells, word, firstLaneIn(details));
      cells[cell] = serial;
      cells[cell + 1] = clock;
      cells[cell + 2] = details;
    }
    wave.justFenced = false;
  }

  private checkConflict(cells: Int32Array, word: number, lane: number): void {
    const { batch, sync } = this;
    const { wave, site } = batch;
    const cell = word * CELL_WORDS;
    const [serial, clock, details] = [cells[cell], cells[cell + 1], cells[cell + 2]];
    const order = sync.orderOf(wave.group, serial, clock);
    if (order === 'ordered' || (details & this.bytesOf(word, lane)) === 0) return;
    const other = this.sites.all[siteIn(details)];
    if (order === 'unordered') {
      const isInGroup = (serial - this.groupFirst) >>> 0 < this.groupWaves;
      const mayBeReplica =
        this.followsReplicas && isInGroup && batch.space === 'global' && batch.transfer.kind === 'load';
      if (mayBeReplica && this.classifier.classify(site, other, wave.size, false) === ERROR) wave.racingLoad = site;
      this.report(Category.race, cells, word, lane, (settled) =>
        this.classifier.classify(site, other, wave.size, settled),
      );
    } else if (batch.transfer.kind === 'load' && cells === batch.shadow.writes?.words && !isCoherent(site)) {
      if (!sync.isVisible(wave.group, serial, clock))
        this.report(Category.raceWithoutFence, cells, word, lane, () => WITHOUT_FENCE);
    }
  }

  /** Lanes that store one value are no race, unless they have all computed it from the old one. */
  private checkLaneConflict(cells: Int32Array, word: number, lane: number): void {
    const other = laneIn(cells[word * CELL_WORDS + 2]);
    if (other === undefined) return;
    const differs = this.someByte(
      word,
      lane,
      (at) => this.storedByte(lane, at) !== (this.storedByte(other, at) ?? this.storedByte(lane, at)),
    );
    if (differs || (this.hasLoaded(word) && this.changes(word, lane)))
      this.report(Category.raceInWave, cells, word, lane, () => IN_ONE_WAVE, !differs);
  }

  private report(
    category: number,
    cells: Int32Array,
    word: number,
    lane: number,
    classify: (settled: boolean) => Classification,
    isOneValue = false,
  ): void {
    const { batch } = this;
    const details = cells[word * CELL_WORDS + 2];
    const [own, other] = [batch.site.id, siteIn(details)];
    const lanes = batch.uniform && batch.transfer.kind !== 'store' ? batch.count : 1;
    const sites =
      category === Category.raceInWave ? [own, Number(isOneValue)] : [Math.min(own, other), Math.max(own, other)];
    this.diagnostics.add(keyOf(category, sites[0], sites[1]), lanes, () => ({
      violation: {
        kind: 'data-race',
        ...batch.observed(lane),
        other: this.accessInCell(cells, word),
        isOneValue,
        launches: this.launchesAt(cells[word * CELL_WORDS]),
      },
      classify,
    }));
  }

  private launchesAt(serial: number): [Operation, Operation] | undefined {
    const [own, other] = [this.batch.wave.group.run.operation, this.sync.runOf(serial)?.operation];
    return own && other && own.id !== other.id ? [own, other] : undefined;
  }

  /** Returns the part of the remembered access that lies in this word. */
  private accessInCell(cells: Int32Array, word: number): ObservedAccess {
    const { start, space, wave } = this.batch;
    const serial = cells[word * CELL_WORDS];
    const details = cells[word * CELL_WORDS + 2];
    const { stack, traits } = this.sites.all[siteIn(details)];
    const address = BigInt(start + word * 4 + 31 - Math.clz32(details & -details));
    return {
      actor: actorOf(this.sync.runOf(serial) ?? wave.group.run, serial, stack, laneIn(details)),
      access: { space, address, bytes: Math.min(traits.bytes, 4), operation: traits.operation },
    };
  }

  /** This runs after the comparison, so that an atomic is not excused by what it acquires itself. */
  private synchronise(batch: AccessBatch, count: number): void {
    const { sync } = this;
    const { wave, site, shadow, lanes, uniform } = batch;
    const { returns, update } = site.traits;
    const exchanges = update === 'swaps' || update === 'compares';
    const isLoad = batch.transfer.kind === 'load';
    const hasFenced = wave.group.fenceClock > 0;
    // Counts that are spread over many words, with no fence, are a histogram and release nothing.
    const releases = !isLoad && (uniform || hasFenced || update === 'swaps');
    const acquires = isLoad ? this.classifier.mayPoll(site, wave.size) : returns && (releases || exchanges);
    if (!releases && !acquires && !exchanges) return;
    const isLocal = batch.space === 'local';
    const takesStores = isLoad || exchanges || this.loops.isInLoop(site, wave.size);
    for (let index = 0; index < count; index++) {
      const word = batch.offsetOf(lanes[index]) >>> 2;
      const arenaWord = batch.arenaWord(word);
      if (acquires && shadow.atomics) sync.acquire(wave, arenaWord, isLocal);
      if (acquires && takesStores) this.acquireCell(wave, shadow.writes?.around(word), word);
      if (acquires && isLoad) this.acquireCell(wave, shadow.atomics?.around(word), word);
      if (releases) sync.release(wave, arenaWord, isLocal);
      if (exchanges) exchangedBy(wave).add(arenaWord);
    }
  }

  private acquireCell(wave: WaveState, cells: Int32Array | undefined, word: number): void {
    if (!cells) return;
    const [serial, clock] = [cells[word * CELL_WORDS], cells[word * CELL_WORDS + 1]];
    if (!this.happenedBefore(serial, clock) && this.sync.orderOf(wave.group, serial, clock) === 'unordered')
      this.sync.acquireStore(wave, serial, clock);
  }

  private noteRead(batch: AccessBatch): void {
    const { wave, site, lanes } = batch;
    const word = batch.offsetOf(lanes[0]) >>> 2;
    const arenaWord = batch.arenaWord(word);
    const value = batch.dataAt(word);
    site.noteRead(this.serial, this.clock, this.barrierClock, arenaWord);
    if (wave.lastSite === site && wave.lastArenaWord === arenaWord) {
      site.note(Use.repeats);
      if (value !== wave.lastValue && site.traits.operation === 'read') site.note(Use.seesChange);
    }
    wave.noteRead(arenaWord, value);
  }

  private noteSeeds(batch: AccessBatch, count: number): void {
    const { site, shadow, lanes } = batch;
    if (!shadow.reads || site.traits.update === 'counts') return;
    for (let index = 0; index < count; index++) {
      const word = batch.offsetOf(lanes[index]) >>> 2;
      if (!this.hasLoaded(word)) continue;
      this.sites.all[siteIn(shadow.reads.words[word * CELL_WORDS + 2])].note(Use.seeds);
      site.note(Use.seeded);
    }
  }

  private noteStore(batch: AccessBatch): void {
    const { wave, site, lanes } = batch;
    const word = batch.offsetOf(lanes[0]) >>> 2;
    if (site.lastWave === 0) this.loops.noteBusy(site);
    site.lastWave = this.serial;
    if (wave.justFenced) site.note(Use.followsFence);
    if (wave.exchangedWords?.has(batch.arenaWord(word))) site.note(Use.unlocks);
    if (this.hasLoaded(word)) site.note(Use.updates);
  }

  /** Tells whether this wave has loaded the word since its last barrier. */
  private hasLoaded(word: number): boolean {
    const reads = this.batch.shadow.reads?.around(word);
    return (
      reads !== undefined &&
      reads[word * CELL_WORDS] === this.serial &&
      reads[word * CELL_WORDS + 1] > this.barrierClock
    );
  }

  private bytesOf(word: number, lane: number): number {
    const start = this.batch.offsetOf(lane);
    return bytesFrom(Math.max(start, word * 4), start + this.batch.bytes);
  }

  /** Tells whether the lane's store changes the word. Two stores of one value are no race. */
  private changes(word: number, lane: number): boolean {
    const data = this.batch.dataAt(word);
    return this.someByte(word, lane, (at) => this.storedByte(lane, at) !== ((data >>> (8 * (at & 3))) & 0xff));
  }

  private someByte(word: number, lane: number, test: (at: number) => boolean): boolean {
    const mask = this.bytesOf(word, lane);
    for (let byte = 0; byte < 4; byte++) if ((mask >> byte) & 1 && test(word * 4 + byte)) return true;
    return false;
  }

  /** Returns the byte that a lane is about to store at an offset in the shadow, if it stores one there. */
  private storedByte(lane: number, at: number): number | undefined {
    const { wave, transfer, bytes } = this.batch;
    const index = at - this.batch.offsetOf(lane);
    if (index < 0 || index >= bytes) return undefined;
    return this.bytes[(wave.rowAt(transfer.row + (index >> 2)) + lane) * 4 + (index & 3)];
  }
}

function exchangedBy(wave: WaveState): Set<number> {
  if (!wave.exchangedWords || wave.exchangedWords.size >= MOST_EXCHANGED_WORDS) wave.exchangedWords = new Set();
  return wave.exchangedWords;
}
