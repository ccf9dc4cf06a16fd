/**
 * Writes the recording. Its state is in the arena, so that the main thread can add to it while the worker is parked.
 */

import {
  type ArenaOffset,
  asOffset,
  type DeviceAddress,
  GRANULE_BYTES,
  type GroupRef,
  isNear,
  type OffsetRange,
  offsetOfWord,
  offsetRange,
  plus,
  rangeAt,
  storedOffset,
  toOffset,
  type WaveRef,
  type WordIndex,
} from '../../common/addresses.js';
import { copyBytes, nextData } from '../../common/libc.js';
import { type AddressRange, alignUp, contains } from '../../common/ranges.js';
import { FIRST_TEMPORARY_ROW } from '../../isa/ir/state.js';
import { FIRST_ACCUMULATOR } from '../../isa/registers.js';
import { WaveField } from '../../jit/layout.js';
import {
  BLOCK_BYTES,
  BLOCK_ENTRY_BYTES,
  BlockFlag,
  HostPage,
  TAPE_LIMITS,
  Tape,
  TapeArea,
  TapeField,
} from '../../jit/tape.js';
import type { Arena } from '../arena.js';
import { FAR_VISIBLE, GridInfo, PACKET_BYTES, QueueField } from '../host-interface.js';
import { type Launch, waveIn } from '../launch.js';
import type { Change, Dispatch } from '../model.js';
import { GroupRecord, QueueRecord, WaveRecord } from '../records.js';
import { eachRun, type Piece, REGION_BYTES, type RecordingSettings, Turn } from './format.js';
import type { RecorderHooks } from './hooks.js';
import { flagsOf, HostShadow } from './host-shadow.js';
import { type PieceListener, PieceWriter } from './piece-buffers.js';
import { Stamps } from './stamps.js';

/**
 * A step back replays up to one run, which takes a few milliseconds at the first length. A run goes on towards the
 * second while it has fewer instructions than half the bytes of waves that it has saved.
 */
const RUN_INSTRUCTIONS = { usual: 200_000, most: 1_000_000 } as const;

const CROWD_GROUPS = 3;

/** What a new wave finds on this much of its stack is kept even if it never looks. */
const FRESH_PRIVATE_BYTES = 1024;

/** HIP allows no more, hidden ones included. */
const KERNARG_BYTES = 4096 + 256;

/** No more than this is saved before the tape's room is looked at. */
const STRIDE_BYTES = 1 << 16;

const [BLOCKS, TURNS, VALUES, IMAGES] = [TapeField.blocks, TapeField.turns, TapeField.values, TapeField.images].map(
  (field) => field >> 2,
);
const [INSTRUCTIONS, WAVE_BYTES, HAS_PIECES, IN_CALL] = [0, 1, 2, 3].map((word) => (TapeField.spare >> 2) + word);

/** This says whether waves have run since all device memory was looked at. */
const HAS_RUN = IN_CALL + 1;

/** A range that gdb is about to write, in 64 bits each. */
const [ASSIGNED_START, ASSIGNED_END] = [24, 32].map((bytes) => asOffset(TapeField.spare + bytes));

type SaveWide = (address: number, length: number, window: number) => void;

const CALL: Change = { kind: 'debugger', written: [] };

function hiddenRowsOf(wave: WaveRef, waveSize: number): ArenaOffset {
  return plus(wave, WaveField.vectors + FIRST_TEMPORARY_ROW * waveSize * 4);
}

export class Recorder implements RecorderHooks {
  readonly tape: Tape;
  readonly shadow: HostShadow;

  private current: RecordingSettings;
  private readonly stamps: Stamps;
  private readonly saveNear: RecorderHooks['saveBlocks'];
  private readonly words: Int32Array;
  private readonly buffer: PieceWriter;
  /** The memory that the change in progress writes. */
  private written: OffsetRange[] = [];
  /** These pools start here. They are large and always changing, and only the arguments of each dispatch matter. */
  private readonly kernargPools = new Set<number>();

  constructor(
    private readonly arena: Arena,
    settings: RecordingSettings,
    listener: PieceListener,
  ) {
    this.buffer = new PieceWriter(listener);
    this.words = arena.words;
    this.tape = new Tape(arena.memory, false, () => this.emit());
    this.shadow = new HostShadow(arena, settings);
    this.stamps = new Stamps(arena);
    this.saveNear = this.tape.save.call as Recorder['saveBlocks'];
    this.current = settings;
    this.settings = settings;
  }

  get settings(): RecordingSettings {
    return this.current;
  }

  set settings(settings: RecordingSettings) {
    this.current = settings;
    this.shadow.copy.useFar(settings.shadowFarBase);
  }

  saveBlocks(offset: ArenaOffset, length: number): void {
    const reach = isNear(offset) ? undefined : this.arena.reach;
    if (!reach) this.saveNear(offset, length);
    else
      (this.tape.saveWide(reach).call as SaveWide)(offset % GRANULE_BYTES, length, Math.floor(offset / GRANULE_BYTES));
  }

  /** The thread that begins the recording calls this. */
  rewind(): void {
    this.arena.bytes.fill(0, TapeArea.state, TapeArea.blocks);
    this.stamps.clear();
    this.rewindCursors();
  }

  beforeRun(wave: WaveRef, launchOf: (wave: WaveRef) => Launch): void {
    const { words } = this;
    const instructions = words[INSTRUCTIONS];
    const isLong = instructions >= RUN_INSTRUCTIONS.usual && 2 * instructions >= words[WAVE_BYTES];
    const followsCrowd = instructions === 0 && words[IN_CALL] === 0 && this.endsWithCrowd();
    if (isLong || instructions >= RUN_INSTRUCTIONS.most || followsCrowd) this.endEpoch();
    const mayBeNew = !this.stamps.has(hiddenRowsOf(wave, words[(wave >> 2) + WaveRecord.size]));
    if (mayBeNew) this.saveIfNew(wave, launchOf(wave));
    if (!this.stamps.has(wave)) this.saveState(wave, launchOf(wave));
  }

  afterRun(wave: WaveRef, instructions: number): void {
    const { words } = this;
    if (instructions === 0 || words[IN_CALL] !== 0) return;
    const pc = words[(wave + WaveField.pc) >> 2];
    const last = (words[TURNS] >> 2) - Turn.words;
    words[INSTRUCTIONS] += instructions;
    if (words[TURNS] > TapeArea.turns && words[last + Turn.wave] === wave && words[last + Turn.instructions] > 0) {
      words[last + Turn.instructions] += instructions;
      words[last + Turn.pc] = pc;
    } else {
      this.addTurn(wave, words[(wave >> 2) + WaveRecord.id], instructions, pc);
      this.makeRoom();
    }
  }

  noteClock(time: number): void {
    this.arena.writeLong(storedOffset(this.words[VALUES]), time);
    this.words[VALUES] += 8;
    this.makeRoom();
  }

  /** Before a group's waves are set up. */
  groupStarting(slot: GroupRef, launch: Launch): void {
    const { words } = this;
    const group = slot >> 2;
    if (words[INSTRUCTIONS] > 0 && this.endsWithCrowd()) this.endEpoch();
    for (let index = 0; index < words[group + GroupRecord.waveCount]; index++) {
      const wave = waveIn(slot, launch, index);
      if (!this.stamps.has(wave)) this.saveState(wave, launch, slot);
    }
    const id = group + GroupRecord.id;
    this.addTurn(slot, words[group + GroupRecord.pendingWaveId], 0, words[group + GroupRecord.queue]);
    this.addTurn(words[id], words[id + 1], 0, words[id + 2]);
    this.makeRoom();
  }

  change<T>(change: Change, action: () => T): T {
    if (change.kind === 'debugger' && this.words[IN_CALL] !== 0) return action();
    this.endEpoch();
    this.written = [];
    try {
      return action();
    } finally {
      this.endEpoch(change);
      for (const range of this.written) this.shadow.update(range);
    }
  }

  save(range: OffsetRange): void {
    this.written.push(range);
    for (let at = range.start; at < range.end; at = plus(at, STRIDE_BYTES)) {
      this.saveBlocks(at, Math.min(STRIDE_BYTES, range.end - at));
      this.makeRoom();
    }
  }

  saveGlobal({ start, end }: AddressRange): void {
    const offset = this.arena.offsetOf(start, end - start);
    if (offset !== undefined) this.save(rangeAt(offset, end - start));
  }

  /**
   * Makes a change of what the host has stored straight to device memory, as a GPU with a large BAR lets it. From then
   * on, such an allocation is recorded as pinned memory is. Without `ranges`, which are of whole pages, it looks everywhere.
   */
  noticeDeviceStores(ranges?: readonly OffsetRange[]): void {
    const { shadow, words } = this;
    const { program } = this.settings;
    if (!program) return;
    this.endEpoch();
    const stores = (ranges ?? [...program.regions, FAR_VISIBLE])
      .flatMap((range) => (isNear(range.start) ? range : this.regionsWithData(range)))
      .flatMap((range) => shadow.deviceStores(program.pageMap, range));
    const isUnexpected = ({ start }: OffsetRange): boolean => shadow.flagAt(start) === HostPage.never;
    const isLate = words[HAS_RUN] !== 0 && stores.some(isUnexpected);
    if (!ranges) words[HAS_RUN] = 0;
    if (stores.length === 0) return;
    this.change({ kind: 'host', isLate }, () => {
      for (const store of stores) {
        if (isUnexpected(store)) this.setFlags(shadow.allocationAt(store.start), HostPage.device);
        this.save(store);
      }
    });
  }

  /** Far allocations are too large to read the page map of all that they span. */
  private regionsWithData({ start, end }: OffsetRange): OffsetRange[] {
    const { fd } = this.arena;
    const regions: OffsetRange[] = [];
    for (let at = nextData(fd, start); at < end; at = nextData(fd, at + REGION_BYTES)) {
      regions.push(offsetRange(at, Math.min(at + REGION_BYTES, end)));
    }
    return regions;
  }

  /** Call this within a change, so that a replay finds the flags as they were. */
  setFlags(pages: OffsetRange, flag: number): void {
    this.save(flagsOf(pages));
    this.shadow.setFlags(pages, flag);
  }

  /** gdb will write these saved addresses before the next epoch ends, which is not to count as the program's store. */
  expectAssignment({ start, end }: AddressRange): void {
    const offset = this.arena.offsetOf(start, end - start);
    if (offset === undefined) return;
    this.arena.writeLong(ASSIGNED_START, offset);
    this.arena.writeLong(ASSIGNED_END, offset + end - start);
  }

  saveQueue(record: WordIndex): void {
    this.saveBlocks(offsetOfWord(record), QueueRecord.ring * 4);
  }

  /** Within a change: takes in what the host has stored in these ranges. */
  saveHostStores(ranges: readonly OffsetRange[]): void {
    for (const range of ranges) for (const changed of this.shadow.differences(range)) this.save(changed);
  }

  dispatchStarting(record: WordIndex, dispatch: Dispatch, start: () => void): void {
    this.noticeDeviceStores();
    this.change({ kind: 'start', dispatchId: dispatch.id, kernel: dispatch.entryAddress }, () => {
      this.saveQueue(record);
      this.saveHostStores(this.rangesThatMatterTo(dispatch));
      start();
    });
  }

  dispatchEnding(record: WordIndex, dispatch: Dispatch, end: () => void): void {
    this.noticeDeviceStores();
    this.change({ kind: 'end', dispatchId: dispatch.id, kernel: dispatch.entryAddress }, () => {
      this.saveQueue(record);
      end();
    });
  }

  private rangesThatMatterTo({ kernargAddress, packetAddress, queueAddress }: Dispatch): OffsetRange[] {
    const around = (address: DeviceAddress, bytes: number): OffsetRange =>
      offsetRange(
        Math.floor(toOffset(address) / BLOCK_BYTES) * BLOCK_BYTES,
        Math.min(alignUp(toOffset(address) + bytes, BLOCK_BYTES), this.arena.limitAt(address)),
      );
    const { hostRanges } = this.settings;
    const pool = hostRanges.find((range) => contains(range, toOffset(kernargAddress)));
    if (pool) this.kernargPools.add(pool.start);
    for (const start of this.kernargPools) {
      if (!hostRanges.some((range) => range.start === start)) this.kernargPools.delete(start);
    }
    return [
      ...hostRanges.filter((range) => !this.kernargPools.has(range.start)),
      ...(pool ? [around(kernargAddress, KERNARG_BYTES)] : []),
      around(packetAddress, PACKET_BYTES),
      around(queueAddress, QueueField.gridInfo + GridInfo.bytes),
    ];
  }

  /** A function that the debugger calls is no part of the program's run, so all that it does is one change. */
  setInCall(inCall: boolean): void {
    this.endEpoch();
    this.words[IN_CALL] = Number(inCall);
  }

  endEpoch(given?: Change): void {
    const { words } = this;
    if (this.settings.program) this.followDevice();
    if (words[INSTRUCTIONS] > 0) words[HAS_RUN] = 1;
    const isEmpty = words[BLOCKS] === TapeArea.blocks && words[TURNS] === TapeArea.turns && words[HAS_PIECES] === 0;
    if (isEmpty && (!given || given.kind === 'host')) return;
    const hadPieces = words[HAS_PIECES] !== 0;
    if (hadPieces) this.stamps.clear();
    else for (const entry of this.listedBlocks()) this.stamps.remove(asOffset(entry));
    this.emit({ instructions: words[INSTRUCTIONS], change: given ?? (words[IN_CALL] !== 0 ? CALL : undefined) });
    words.fill(0, INSTRUCTIONS, IN_CALL);
  }

  /** Brings the shadow up to date with all that the open epoch has written. */
  private followDevice(): void {
    const { arena, words, shadow } = this;
    shadow.follow(offsetRange(arena.readLong(ASSIGNED_START), arena.readLong(ASSIGNED_END)));
    for (const field of [ASSIGNED_START, ASSIGNED_END]) arena.writeLong(field, 0);
    // The blocks of earlier pieces may have been written again since, and only their stamps are left.
    if (words[HAS_PIECES] !== 0) this.stamps.eachGlobalRun((run) => shadow.follow(run));
    else eachRun(this.listedBlocks(), (at, length) => shadow.follow(rangeAt(at, length)));
  }

  private listedBlocks(): Float64Array {
    const { words } = this;
    return new Float64Array(words.buffer, TapeArea.blocks, (words[BLOCKS] - TapeArea.blocks) / BLOCK_ENTRY_BYTES);
  }

  saveWave(wave: WaveRef, launch: Launch): void {
    this.saveIfNew(wave, launch);
    this.saveState(wave, launch);
  }

  /**
   * The rows that only generated code uses hold nothing of this dispatch's, but an earlier one may have had its variables
   * there. They wait for the wave's first turn, which most of those that a stop sets up do not get for a long time.
   */
  private saveIfNew(wave: WaveRef, { dispatch, waveSize, callStackOffset, privateOffset }: Launch): void {
    if (this.arena.records.pc(wave) !== dispatch.entryAddress) return;
    const hidden = hiddenRowsOf(wave, waveSize);
    const stack = Math.min(dispatch.stackBytes, FRESH_PRIVATE_BYTES) * waveSize;
    this.saveBlocks(hidden, wave + callStackOffset - hidden);
    if (stack > 0) this.saveBlocks(plus(wave, privateOffset), stack);
    this.makeRoom();
  }

  /** Generated code saves the scratch and the calls as it comes to them. */
  private saveState(
    wave: WaveRef,
    { registerCounts, waveSize, firstWaveOffset }: Launch,
    slot = this.arena.records.groupOf(wave),
  ): void {
    const { words } = this;
    const before = words[IMAGES];
    const rowBytes = waveSize * 4;
    this.saveQueue(this.arena.records.queueOf(slot));
    this.saveBlocks(slot, firstWaveOffset);
    this.saveBlocks(wave, WaveField.vectors + registerCounts.vector * rowBytes);
    if (registerCounts.accumulator > 0) {
      this.saveBlocks(
        plus(wave, WaveField.vectors + FIRST_ACCUMULATOR * rowBytes),
        registerCounts.accumulator * rowBytes,
      );
    }
    words[WAVE_BYTES] += words[IMAGES] - before;
    this.makeRoom();
  }

  /**
   * Returns whether several work-groups have just started in a row, as all that fit do at a stop. They get an epoch to
   * themselves, since a step back undoes its run several times, and they save far more than a run does.
   */
  private endsWithCrowd(): boolean {
    const { words } = this;
    const end = words[TURNS] >> 2;
    const first = end - CROWD_GROUPS * 2 * Turn.words;
    if (first < TapeArea.turns >> 2) return false;
    for (let at = end - Turn.words; at >= first; at -= Turn.words) if (words[at + Turn.instructions] > 0) return false;
    return true;
  }

  private addTurn(wave: number, waveId: number, instructions: number, pc: number): void {
    const { words } = this;
    const at = words[TURNS] >> 2;
    words[at + Turn.wave] = wave;
    words[at + Turn.waveId] = waveId;
    words[at + Turn.instructions] = instructions;
    words[at + Turn.pc] = pc;
    words[TURNS] += Turn.words * 4;
  }

  private makeRoom(): void {
    const { words } = this;
    const isFull =
      words[BLOCKS] > TAPE_LIMITS.blocks ||
      words[TURNS] > TAPE_LIMITS.turns ||
      words[VALUES] > TAPE_LIMITS.values ||
      words[IMAGES] > TAPE_LIMITS.images;
    if (isFull) this.emit();
  }

  private rewindCursors(): void {
    this.words.set([TapeArea.blocks, TapeArea.turns, TapeArea.values, TapeArea.images], BLOCKS);
  }

  /** Blocks that the host can write take their images from the shadow, and are saved anew if they are touched again. */
  private emit(ends?: Piece['ends']): void {
    const { words, shadow } = this;
    const { bytes } = this.arena;
    const listed = this.listedBlocks();
    const onHost: number[] = [];
    let hostBytes = 0;
    for (let index = 0; index < listed.length; index++) {
      const entry = listed[index];
      if (entry & BlockFlag.hostWritable) {
        const isZero = shadow.isZero(asOffset(entry - BlockFlag.hostWritable));
        onHost.push(isZero ? entry + BlockFlag.zero : entry);
        if (!isZero) hostBytes += BLOCK_BYTES;
        this.stamps.remove(asOffset(entry));
      } else listed[index - onHost.length] = entry;
    }
    listed.set(onHost, listed.length - onHost.length);
    const ownImages = bytes.subarray(TapeArea.images, words[IMAGES]);
    const sizes = {
      blocks: listed.byteLength,
      turns: words[TURNS] - TapeArea.turns,
      values: words[VALUES] - TapeArea.values,
      images: ownImages.length + hostBytes,
    };
    this.buffer.add(sizes, ends, ({ blocks, turns, values, images }) => {
      blocks.set(listed);
      turns.set(words.subarray(TapeArea.turns >> 2, words[TURNS] >> 2));
      copyBytes(values, bytes.subarray(TapeArea.values, words[VALUES]));
      copyBytes(images, ownImages);
      let at = ownImages.length;
      eachRun(onHost, (start, length, flags) => {
        const range = rangeAt(start, length);
        if (!(flags & BlockFlag.zero)) {
          copyBytes(images, shadow.copy.bytesIn(range), at);
          at += length;
        }
        shadow.update(range);
      });
      this.rewindCursors();
      words[HAS_PIECES] = 1;
    });
  }
}
