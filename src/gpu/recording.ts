/** The main thread's part in a recording: it begins and ends it, and adds the changes that it makes itself. */
import type { AddressRange } from '../common/ranges.js';
import { PAGE_LIMITS, PAGE_SHIFT } from '../jit/layout.js';
import { type Arena, reserveMemory } from './arena.js';
import type { Allocation, DeviceOptions } from './contract.js';
import type { DispatchTable } from './dispatch-table.js';
import { type ArenaMemory, pagesOf } from './global-memory.js';
import { RecordingField } from './host-interface.js';
import { dataInFile } from './libc.js';
import type { Change, Piece, RecordingSettings } from './recorded.js';
import { Recorder } from './recorder.js';
import { QueueRecord } from './records.js';
import { ReelReader } from './reels.js';
import type { WaveScene } from './wave-view.js';

export interface RecordedDevice {
  readonly options: DeviceOptions;
  readonly arena: Arena;
  readonly memory: ArenaMemory;
  readonly running: DispatchTable;
  /** What the views of its waves look at. */
  readonly stage: { scene: WaveScene };
  whilePaused<T>(action: () => T): T;
  /** Hands the worker its settings, or ends the recording. */
  setRecording(settings: RecordingSettings | undefined): void;
}

export function isHostWritable({ kind }: Allocation): boolean {
  return kind === 'host' || kind === 'system';
}

function limitsOf({ start, end }: AddressRange): AddressRange {
  return { start: PAGE_LIMITS + 4 * (start >>> PAGE_SHIFT), end: PAGE_LIMITS + 4 * (end >>> PAGE_SHIFT) };
}

export class Recording {
  /** Of the worker's pieces. */
  readonly reader: ReelReader;
  private readonly recorder: Recorder;

  /** Needs a paused device. */
  constructor(
    readonly device: RecordedDevice,
    onPiece: (piece: Piece) => void,
  ) {
    const { arena, memory, running } = device;
    const pools = running.all().map(({ record, launch }) => {
      const start = arena.words[record + QueueRecord.poolStart];
      return { start, end: start + arena.words[record + QueueRecord.slotsTouched] * launch.slotBytes };
    });
    const settings = { fd: memory.fd, shadow: reserveMemory(), hostRanges: this.hostRanges() };
    arena.moveStorageToFile(memory.fd, pools);
    this.reader = new ReelReader(onPiece);
    const deliver = (piece: Piece): void => {
      this.reader.collect();
      onPiece(piece);
    };
    this.recorder = new Recorder(arena, settings, { deliver });
    this.recorder.rewind();
    for (const each of memory.inventory().allocations.filter(isHostWritable)) this.recorder.shadow.add(pagesOf(each));
    arena.recorder = this.recorder;
    arena.writeLong(RecordingField.isOn, 1);
    device.setRecording(settings);
  }

  noteRuntimeCode({ start, end }: AddressRange): void {
    const { arena } = this.device;
    const { runtimeCodeStart, runtimeCodeEnd } = RecordingField;
    arena.writeLong(runtimeCodeStart, Math.min(start, arena.readLong(runtimeCodeStart) || start));
    arena.writeLong(runtimeCodeEnd, Math.max(end, arena.readLong(runtimeCodeEnd)));
  }

  /** Ends the epoch that is open, so that the recording reaches to the present. */
  catchUp(): void {
    this.change({ kind: 'host' }, () => this.recorder.saveHostStores(this.recorder.settings.hostRanges));
    this.reader.collect();
  }

  /** The ranges of a change's `written` are saved here, and the action has to save whatever else it writes. */
  change<T>(change: Change, action: () => T): T {
    const { recorder } = this;
    return this.device.whilePaused(() =>
      recorder.change(change, () => {
        for (const range of 'written' in change ? change.written : []) recorder.saveGlobal(range);
        return action();
      }),
    );
  }

  /** The loader writes code without a word, so all of its pages count as changed. */
  allocating(allocation: Allocation, action: () => void): void {
    const { recorder } = this;
    const pages = pagesOf(allocation);
    this.change({ kind: 'allocation', allocation }, () => {
      recorder.save(limitsOf(pages));
      if (allocation.kind === 'code') recorder.save(pages);
      action();
      if (isHostWritable(allocation)) recorder.shadow.add(pages);
      if (allocation.kind === 'host') this.publishHostRanges();
    });
  }

  freeing(allocation: Allocation, action: () => void): void {
    const { recorder, device } = this;
    const pages = pagesOf(allocation);
    device.whilePaused(() => {
      if (isHostWritable(allocation)) {
        this.change({ kind: 'host' }, () => recorder.saveHostStores([pages]));
        recorder.shadow.remove(pages);
      }
      this.change({ kind: 'free', allocation }, () => {
        for (const range of [limitsOf(pages), ...dataInFile(device.memory.fd, pages)]) recorder.save(range);
        action();
      });
      if (allocation.kind === 'host') this.publishHostRanges();
    });
  }

  stop(): void {
    const { device, recorder } = this;
    device.whilePaused(() => {
      for (const each of device.memory.inventory().allocations.filter(isHostWritable)) {
        recorder.shadow.remove(pagesOf(each));
      }
      device.arena.recorder = undefined;
      device.arena.writeLong(RecordingField.isOn, 0);
      device.setRecording(undefined);
    });
  }

  private hostRanges(): AddressRange[] {
    return this.device.memory
      .inventory()
      .allocations.filter(({ kind }) => kind === 'host')
      .map(pagesOf);
  }

  private publishHostRanges(): void {
    this.recorder.settings = { ...this.recorder.settings, hostRanges: this.hostRanges() };
    this.device.setRecording(this.recorder.settings);
  }
}
