/**
 * The recording of one device, and its replay. The terms of this folder:
 *
 * - A tick counts the instructions and changes since the recording began. The state at a tick is the one just before it.
 * - An epoch is a stretch of ticks. It is either a run, in which waves execute, or one change, such as a copy.
 * - A turn is a stretch of a run in which one wave executes. A run lists its turns, and the values that waves read from
 *   outside: clocks, and memory that the host can write.
 * - An image is a block of memory as it was before an epoch first wrote it.
 * - The replica is a private copy of the device. The timeline moves it to any tick that the log still holds.
 * - A checkpoint is a state within the replica's epoch, which saves replaying that from its start.
 *
 * These invariants hold:
 *
 * - Nothing writes to a recorded device without saving the place first, so restoring an epoch's images undoes it.
 * - A run depends only on the state at its start, its turns and its values. A replay that differs from the recording in
 *   a wave's id, its pc or its results is refused, and never shown.
 * - A replay changes only the replica. The device stays paused, and as it is, while the debugger is in the past.
 */
import { isDeepStrictEqual } from 'node:util';
import type { DeviceAddress } from '../common/addresses.js';
import type { AddressRange } from '../common/ranges.js';
import type { Device } from '../gpu/contract.js';
import { canRecord, type Piece, type PlacedWatch, Recording, type Replica } from '../gpu/replay-contract.js';
import { EpochLog } from './epoch-log.js';
import { refuseWrite } from './errors.js';
import { Timeline } from './timeline.js';

/** How long after a run its code is translated for replay, and how much of that a recording spends time on at most. */
const AHEAD = { milliseconds: 50, regions: 200 } as const;

export class History {
  readonly log: EpochLog;
  readonly timeline: Timeline;
  readonly replica: Replica;
  readonly recording: Recording;
  /** This is the device as it was, while the debugger is in the past. The views of all waves then show the past too. */
  past: Device | undefined;
  /** The debugger has set these on `past`. They stay the same array for as long as they mean the same. */
  watches: readonly PlacedWatch[] = [];

  private readonly pastDevice: Device;
  private translation: NodeJS.Timeout | undefined;
  private translatedAhead = 0;

  static canRecord(device: Device): boolean {
    return canRecord(device);
  }

  constructor(
    private readonly present: Device,
    budget: number,
    pid?: number,
  ) {
    [this.log, this.recording] = present.whilePaused(() => {
      const kernels = present.dispatches().map(({ entryAddress }) => entryAddress);
      return [new EpochLog(budget, kernels), new Recording(present, (piece) => this.add(piece), pid)] as const;
    });
    this.timeline = new Timeline(this.log, this.recording);
    this.replica = this.timeline.replica;
    this.pastDevice = this.makePastDevice();
  }

  /** Waves can reach this memory of the host's. What they read there is recorded, but the memory itself is not. */
  get mappedRanges(): readonly AddressRange[] {
    return this.present.memory.inventory().mapped;
  }

  /** The debugger has set these on `past`. */
  get breakpoints(): ReadonlySet<DeviceAddress> {
    return this.replica.executor.breakpoints;
  }

  /** Returns the tick that is shown. */
  now(): number {
    if (this.past) return this.timeline.tick;
    this.recording.catchUp();
    return this.log.end;
  }

  /** Starts to show the replica, at the present. The device has to stay paused until `leave`. */
  enter(): void {
    this.recording.catchUp();
    this.timeline.reset();
    this.past = this.pastDevice;
    this.replica.show(true);
  }

  leave(): void {
    this.past = undefined;
    this.replica.show(false);
    this.timeline.release();
  }

  stop(): void {
    clearTimeout(this.translation);
    this.leave();
    this.replica.arena.unmapFar();
    this.recording.stop();
    this.log.clear();
  }

  /** A request that the host had sent before it stopped may still change the present, which shows through. */
  private add(piece: Piece): void {
    const { log, timeline } = this;
    log.add(piece);
    if (piece.turns.length > 0) this.translation ??= this.translateSoon(AHEAD.milliseconds);
    if (!this.past || !piece.ends) return;
    const { tick } = timeline;
    timeline.reset();
    timeline.seek(Math.max(tick, log.start));
  }

  /** Most of a first step back would be translation, for which this thread has time while the program runs. */
  private translateSoon(milliseconds: number): NodeJS.Timeout {
    const translate = (): void => {
      this.translation = undefined;
      if (this.past || this.present.paused || this.translatedAhead === AHEAD.regions) return;
      if (!this.replica.translateAhead()) return;
      this.translatedAhead++;
      this.translation = this.translateSoon(0);
    };
    return setTimeout(translate, milliseconds).unref();
  }

  /** It never runs by itself, as only a search moves it. What is not defined here, such as the target, is the present's. */
  private makePastDevice(): Device {
    const { replica } = this;
    const device: Partial<Device> = {
      memory: replica.memory,
      paused: true,
      pause: () => {},
      resume: refuseWrite,
      whilePaused: (action) => action(),
      waves: () => replica.waves(),
      dispatches: () => replica.dispatches(),
      setBreakpoints: (addresses) => replica.executor.setBreakpoints(addresses),
      setFilters: (filters) => replica.setFilters(filters),
      setWatches: (watches) => {
        const placed = replica.place(watches);
        if (!isDeepStrictEqual(placed, this.watches)) this.watches = placed;
      },
    };
    return Object.assign(Object.create(this.present), device);
  }
}
