/** What the rest of the device tells a recording. recorder.ts and recording.ts implement these. */
import type { ArenaOffset, GroupRef, OffsetRange, WaveRef, WordIndex } from '../../common/addresses.js';
import type { AddressRange } from '../../common/ranges.js';
import type { Launch } from '../launch.js';
import type { Allocation, Change, Dispatch } from '../model.js';

/** Whatever is about to write to the device has to save the place first. */
export interface RecorderHooks {
  /** Saves a place that generated code is about to write, or that the host cannot write. */
  saveBlocks(offset: ArenaOffset, length: number): void;
  save(range: OffsetRange): void;
  /** Saves a range of the program's addresses, unless it lies outside the arena. */
  saveGlobal(range: AddressRange): void;
  saveQueue(record: WordIndex): void;
  saveWave(wave: WaveRef, launch: Launch): void;
  /** Records what `action` does as an epoch of its own. The action has to save what it writes. */
  change<T>(change: Change, action: () => T): T;
  noticeDeviceStores(): void;
  groupStarting(slot: GroupRef, launch: Launch): void;
  dispatchStarting(record: WordIndex, dispatch: Dispatch, start: () => void): void;
  dispatchEnding(record: WordIndex, dispatch: Dispatch, end: () => void): void;
  setInCall(inCall: boolean): void;
}

/** These are the main thread's. Each pauses the device for its action. */
export interface RecordingHooks {
  /** This saves the ranges of the change's `written`, and the action has to save whatever else it writes. */
  change<T>(change: Change, action: () => T): T;
  allocating(allocation: Allocation, action: () => void): void;
  freeing(allocation: Allocation, action: () => void): void;
  overlaying(allocation: Allocation, action: () => void): void;
  /** Takes in the pieces that the worker has announced. */
  collect(buffer: SharedArrayBuffer): void;
}
