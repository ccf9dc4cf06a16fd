/**
 * Compares each access to shared or global memory with the earlier ones that its words' cells remember. Two accesses
 * are ordered if one wave made both, a barrier lies between them, their dispatches are ordered, or the later wave's
 * group has acquired the earlier. None of that depends on which happened to come first.
 */
import type { Deed } from '../../contract.js';
import type { Touch } from '../access-batch.js';
import { type Findings, keyOf, type Ruling, Topic } from '../diagnostics.js';
import type { Sites } from '../sites.js';
import { actorOf, type WaveState } from '../waves.js';
import { BYTES_MASK, bytesFrom, CELL_WORDS, type Cells, firstLaneIn, laneIn, NO_LANE, siteIn } from './cells.js';
import { isCoherent, Verdicts } from './classifier.js';
import type { Surroundings } from './loops.js';
import { type LoggedRead, ReadLog } from './read-log.js';
import type { Synchronisation } from './synchronisation.js';

/** How many locks a wave is remembered to have tried. */
const MOST_TAKEN = 1024;

const IN_ONE_WAVE: Ruling = { severity: 'warning', doubt: 'same-wave' };
const WITHOUT_FENCE: Ruling = { severity: 'warning', doubt: 'no-fence' };

export class Races {
  private readonly verdicts: Verdicts;
  private touch!: Touch;
  /** These are of the access in hand, and are kept here for the loops over lanes. */
  private serial = 0;
  private clock = 0;
  private groupFirst = 0;
  private groupWaves = 0;
  private barrierClock = 0;
  private floor = 0;
  private readonly rememberRead: LoggedRead = (serial, clock, reach, start, end) =>
    this.remember(true, serial, clock, reach, start, end);

  constructor(
    private readonly sites: Sites,
    private readonly sync: Synchronisation,
    private readonly surroundings: Surroundings,
    private readonly findings: Findings,
    private readonly bytes: Uint8Array,
  ) {
    this.verdicts = new Verdicts(surroundings);
  }

  access(touch: Touch): void {
    const { wave, site, shadow } = touch;
    const { group } = wave;
    this.touch = touch;
    this.serial = wave.serial;
    this.clock = ++group.clock;
    this.groupFirst = group.first;
    this.groupWaves = group.waveCount;
    this.barrierClock = group.barrierClock;
    // What another group has left in an LDS's cells is of no account.
    this.floor = touch.space === 'local' ? 0x7fff_ffff : group.run.floor;
    if (touch.space === 'global') site.use.onGlobal = true;
    if (!touch.uniform) site.use.scatters = true;

    const { kind } = touch.transfer;
    if (kind !== 'load') this.drainLog(touch);
    if (kind === 'store') {
      this.store(touch);
      return;
    }
    const lanes = touch.uniform ? 1 : touch.count;
    const isLoad = kind === 'load';
    this.noteLook(touch);
    if (isLoad && this.logRead(touch)) return;
    if (!isLoad) this.noteSeeds(touch, lanes);
    this.compare(shadow.writes);
    this.compare(isLoad ? shadow.atomics : shadow.reads);
    this.compare(isLoad ? shadow.olderAtomics : shadow.olderReads);
    if (!isLoad || site.nature.coherent || !site.use.scatters) this.synchronise(touch, lanes);
    this.remember(isLoad, this.serial, this.clock, touch.reach, 0, touch.reachEnd);
  }

  /** For a word of global memory that has no shadow. */
  synchroniseAt({ wave, site, transfer }: Touch, place: number): void {
    const isAtomic = transfer.kind === 'atomic';
    if (isAtomic ? site.nature.returns : transfer.kind === 'load' && site.nature.coherent)
      this.sync.acquire(wave, place, false);
    if (isAtomic) this.sync.release(wave, place, false);
  }

  /** Without asking what the group has acquired. An empty cell counts too. */
  private isBehind(serial: number, clock: number): boolean {
    if ((serial - this.groupFirst) >>> 0 >= this.groupWaves) return serial < this.floor;
    return serial === this.serial || clock <= this.barrierClock;
  }

  private areAllBehind(cells: Cells | undefined): boolean {
    if (!cells) return true;
    if (this.touch.space !== 'local') return cells.highestSerial < this.floor;
    return (cells.lastSerial - this.groupFirst) >>> 0 >= this.groupWaves || cells.lastClock <= this.barrierClock;
  }

  private logRead(touch: Touch): boolean {
    const { shadow } = touch;
    if (touch.space !== 'local' || !this.areAllBehind(shadow.writes) || !this.areAllBehind(shadow.atomics))
      return false;
    shadow.readLog ??= new ReadLog();
    if (shadow.readLog.add(touch)) return true;
    this.drainLog(touch);
    return false;
  }

  private drainLog({ shadow, wave }: Touch): void {
    shadow.readLog?.drain(wave.group, this.rememberRead);
  }

  private compare(all: Cells | undefined): void {
    if (!all || this.areAllBehind(all)) return;
    const { reach, reachEnd } = this.touch;
    const { serial, floor } = this;
    const cells = all.words;
    const lowest = Math.min(floor, this.groupFirst);
    for (let index = 0; index < reachEnd; index += 2) {
      const cell = reach[index] * CELL_WORDS;
      const earlier = cells[cell];
      if (earlier < lowest || earlier === serial || this.isBehind(earlier, cells[cell + 1])) continue;
      this.suspect(cells, reach[index], firstLaneIn(reach[index + 1]));
    }
  }

  /** An access that this one does not follow moves to the older cell, unless that holds one from further away. */
  private remember(
    isLoad: boolean,
    serial: number,
    clock: number,
    reach: Int32Array,
    start: number,
    end: number,
  ): void {
    const { groupFirst, groupWaves, barrierClock, floor } = this;
    const { shadow } = this.touch;
    const all = (isLoad ? shadow.reads : shadow.atomics) ?? shadow.cells(isLoad ? 'reads' : 'atomics');
    const cells = all.words;
    let older: Int32Array | undefined;
    all.note(serial, clock);
    for (let index = start; index < end; index += 2) {
      const cell = reach[index] * CELL_WORDS;
      const details = reach[index + 1];
      const earlier = cells[cell];
      const isNear = (earlier - groupFirst) >>> 0 < groupWaves;
      if (earlier === serial) {
        if (cells[cell + 1] === clock) {
          if (details & BYTES_MASK & ~cells[cell + 2]) cells[cell + 2] |= (details & BYTES_MASK) | NO_LANE;
          continue;
        }
      } else if (isNear ? cells[cell + 1] > barrierClock : earlier >= floor) {
        older ??= this.olderCells(isLoad, all);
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
  }

  private olderCells(isLoad: boolean, latest: Cells): Int32Array {
    const { shadow } = this.touch;
    const older =
      (isLoad ? shadow.olderReads : shadow.olderAtomics) ?? shadow.cells(isLoad ? 'olderReads' : 'olderAtomics');
    older.note(latest.lastSerial, latest.lastClock);
    older.highestSerial = latest.highestSerial;
    return older.words;
  }

  private store(touch: Touch): void {
    const { reach, reachEnd, shadow, wave } = touch;
    const { serial, clock } = this;
    this.noteStore(touch);
    this.compare(shadow.reads);
    this.compare(shadow.olderReads);
    this.compare(shadow.atomics);
    this.compare(shadow.olderAtomics);
    const all = shadow.writes ?? shadow.cells('writes');
    const cells = all.words;
    const lowest = Math.min(this.floor, this.groupFirst);
    all.note(serial, clock);
    for (let index = 0; index < reachEnd; index += 2) {
      const word = reach[index];
      const details = reach[index + 1];
      const cell = word * CELL_WORDS;
      const earlier = cells[cell];
      if (earlier === serial && cells[cell + 1] === clock) {
        if (details & BYTES_MASK & cells[cell + 2]) this.suspectLanes(cells, word, firstLaneIn(details));
        else cells[cell + 2] |= (details & BYTES_MASK) | NO_LANE;
        continue;
      }
      if (earlier >= lowest && !this.isBehind(earlier, cells[cell + 1]) && this.changes(word, firstLaneIn(details)))
        this.suspect(cells, word, firstLaneIn(details));
      cells[cell] = serial;
      cells[cell + 1] = clock;
      cells[cell + 2] = details;
    }
    wave.justFenced = false;
  }

  private suspect(cells: Int32Array, word: number, lane: number): void {
    const { touch, sync } = this;
    const { wave, site } = touch;
    const cell = word * CELL_WORDS;
    const [serial, clock, details] = [cells[cell], cells[cell + 1], cells[cell + 2]];
    const order = sync.orderOf(wave.group, serial, clock);
    if (order === 'ordered' || (details & this.bytesOf(word, lane)) === 0) return;
    const other = this.sites.all[siteIn(details)];
    if (order === 'unordered') {
      this.report(Topic.race, cells, word, lane, (settled) => this.verdicts.rule(site, other, wave.size, settled));
    } else if (touch.transfer.kind === 'load' && cells === touch.shadow.writes?.words && !isCoherent(site)) {
      if (!sync.isVisible(wave.group, serial, clock))
        this.report(Topic.raceWithoutFence, cells, word, lane, () => WITHOUT_FENCE);
    }
  }

  /** Lanes that store one value are no race, unless they have all worked it out from the old one. */
  private suspectLanes(cells: Int32Array, word: number, lane: number): void {
    const other = laneIn(cells[word * CELL_WORDS + 2]);
    if (other === undefined) return;
    const differs = this.someByte(
      word,
      lane,
      (at) => this.storedByte(lane, at) !== (this.storedByte(other, at) ?? this.storedByte(lane, at)),
    );
    if (differs || (this.hasLoaded(word) && this.changes(word, lane)))
      this.report(Topic.raceInWave, cells, word, lane, () => IN_ONE_WAVE);
  }

  private report(
    topic: number,
    cells: Int32Array,
    word: number,
    lane: number,
    rule: (settled: boolean) => Ruling,
  ): void {
    const { touch } = this;
    const details = cells[word * CELL_WORDS + 2];
    const [own, other] = [touch.site.id, siteIn(details)];
    const lanes = touch.uniform && touch.transfer.kind !== 'store' ? touch.count : 1;
    this.findings.add(keyOf(topic, Math.min(own, other), Math.max(own, other)), lanes, () => ({
      trouble: { kind: 'data-race', ...touch.deed(lane), other: this.deedIn(cells, word) },
      rule,
    }));
  }

  /** As far as it concerns this word. */
  private deedIn(cells: Int32Array, word: number): Deed {
    const { start, space, wave } = this.touch;
    const serial = cells[word * CELL_WORDS];
    const details = cells[word * CELL_WORDS + 2];
    const { stack, nature } = this.sites.all[siteIn(details)];
    const address = BigInt(start + word * 4 + 31 - Math.clz32(details & -details));
    return {
      actor: actorOf(this.sync.runOf(serial) ?? wave.group.run, serial, stack, laneIn(details)),
      access: { space, address, bytes: Math.min(nature.bytes, 4), operation: nature.operation },
    };
  }

  /** Looks come after the comparison, so that an atomic is not excused by what it acquires itself. */
  private synchronise(touch: Touch, count: number): void {
    const { sync } = this;
    const { wave, site, shadow, lanes, uniform } = touch;
    const { returns, update } = site.nature;
    const exchanges = update === 'swaps' || update === 'compares';
    const isLoad = touch.transfer.kind === 'load';
    if (isLoad && !shadow.writes && !shadow.atomics) return;
    const hasFenced = wave.group.fenceClock > 0;
    // Counts that are spread over many places, with no fence, are a histogram's.
    const releases = !isLoad && (uniform || hasFenced || update === 'swaps');
    const acquires = isLoad ? this.verdicts.mayPoll(site, wave.size) : returns && (releases || exchanges);
    if (!releases && !acquires && !exchanges) return;
    const isLocal = touch.space === 'local';
    const takesStores = isLoad || exchanges || this.surroundings.isInLoop(site, wave.size);
    for (let index = 0; index < count; index++) {
      const word = touch.offsetOf(lanes[index]) >>> 2;
      const place = (touch.arenaStart >>> 2) + word;
      if (acquires && shadow.atomics) sync.acquire(wave, place, isLocal);
      if (acquires && takesStores) this.acquireCell(wave, shadow.writes?.words, word);
      if (acquires && isLoad) this.acquireCell(wave, shadow.atomics?.words, word);
      if (releases) sync.release(wave, place, isLocal);
      if (exchanges) takenBy(wave).add(place);
    }
  }

  private acquireCell(wave: WaveState, cells: Int32Array | undefined, word: number): void {
    if (!cells) return;
    const [serial, clock] = [cells[word * CELL_WORDS], cells[word * CELL_WORDS + 1]];
    if (!this.isBehind(serial, clock) && this.sync.orderOf(wave.group, serial, clock) === 'unordered')
      this.sync.acquireStore(wave, serial, clock);
  }

  private noteLook({ wave, site, words, lanes, arenaStart }: Touch): void {
    const place = (arenaStart + this.touch.offsetOf(lanes[0])) >>> 2;
    const { use } = site;
    if (site.lastWave === this.serial && site.lastClock > this.barrierClock && site.lastPlace !== place)
      use.strides = true;
    if (wave.lastSite === site && wave.lastPlace === place) {
      use.repeats = true;
      if (words[place] !== wave.lastValue && site.nature.operation === 'read') use.seesChange = true;
    }
    site.lastWave = this.serial;
    site.lastClock = this.clock;
    site.lastPlace = place;
    wave.lastPlace = place;
    wave.lastValue = words[place];
  }

  private noteSeeds(touch: Touch, count: number): void {
    const { site, shadow, lanes } = touch;
    if (!shadow.reads || site.nature.update === 'counts') return;
    for (let index = 0; index < count; index++) {
      const word = touch.offsetOf(lanes[index]) >>> 2;
      if (!this.hasLoaded(word)) continue;
      this.sites.all[siteIn(shadow.reads.words[word * CELL_WORDS + 2])].use.seeds = true;
      site.use.seeded = true;
    }
  }

  private noteStore(touch: Touch): void {
    const { wave, site, lanes, arenaStart } = touch;
    const word = touch.offsetOf(lanes[0]) >>> 2;
    if (site.lastWave === 0) this.surroundings.noteBusy(site);
    site.lastWave = this.serial;
    if (wave.justFenced) site.use.followsFence = true;
    if (wave.taken?.has((arenaStart >>> 2) + word)) site.use.unlocks = true;
    if (this.hasLoaded(word)) site.use.updates = true;
  }

  /** This wave, since its last barrier. */
  private hasLoaded(word: number): boolean {
    const reads = this.touch.shadow.reads?.words;
    return (
      reads !== undefined &&
      reads[word * CELL_WORDS] === this.serial &&
      reads[word * CELL_WORDS + 1] > this.barrierClock
    );
  }

  private bytesOf(word: number, lane: number): number {
    const start = this.touch.offsetOf(lane);
    return bytesFrom(Math.max(start, word * 4), start + this.touch.bytes);
  }

  /** Two stores of one value are no race. */
  private changes(word: number, lane: number): boolean {
    return this.someByte(word, lane, (at) => this.storedByte(lane, at) !== this.bytes[this.touch.arenaStart + at]);
  }

  private someByte(word: number, lane: number, test: (at: number) => boolean): boolean {
    const mask = this.bytesOf(word, lane);
    for (let byte = 0; byte < 4; byte++) if ((mask >> byte) & 1 && test(word * 4 + byte)) return true;
    return false;
  }

  /** What a lane is about to store at an offset in the shadow, if anything. */
  private storedByte(lane: number, at: number): number | undefined {
    const { wave, transfer, bytes } = this.touch;
    const index = at - this.touch.offsetOf(lane);
    if (index < 0 || index >= bytes) return undefined;
    return this.bytes[(wave.rowAt(transfer.row + (index >> 2)) + lane) * 4 + (index & 3)];
  }
}

function takenBy(wave: WaveState): Set<number> {
  if (!wave.taken || wave.taken.size >= MOST_TAKEN) wave.taken = new Set();
  return wave.taken;
}
