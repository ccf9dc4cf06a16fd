/** The main thread's part in a recording: it begins and ends it, and adds the changes that it makes itself. */

import { ARENA_BYTES, isNear, type OffsetRange, offsetRange, toAddresses, toOffset } from '../../common/addresses.js';
import { mapSparse } from '../../common/libc.js';
import type { AddressRange } from '../../common/ranges.js';
import { UserError } from '../../common/user-error.js';
import { HostPage } from '../../jit/tape.js';
import { limitsOf, pagesOf } from '../allocations.js';
import { noFarMemory, reserveMemory } from '../arena.js';
import { VirtualDevice } from '../device.js';
import { RecordingField } from '../host-interface.js';
import type { Allocation, Change, Device } from '../model.js';
import { type Piece, REGION_BYTES } from './format.js';
import type { RecordingHooks } from './hooks.js';
import { closePageMap, openPageMap } from './page-map.js';
import { PieceReader } from './piece-buffers.js';
import { Recorder } from './recorder.js';

function mapShadow(farBase: number | undefined): number | undefined {
  const base = farBase && mapSparse(ARENA_BYTES);
  if (farBase && !base) throw noFarMemory();
  return base;
}

export function canRecord(device: Device): boolean {
  return device instanceof VirtualDevice;
}

/** A recording needs one worker. The device's memory outlasts its `close` until this is stopped. */
export class Recording implements RecordingHooks {
  readonly device: VirtualDevice;
  /** It reads the worker's pieces. */
  private readonly reader: PieceReader;
  private readonly recorder: Recorder;
  private readonly pageMap: number | undefined;
  /** These are the starts of the regions that have held a near allocation. */
  private readonly regions = new Set<number>();
  /** A store through one address changes these at another, which no replay repeats. So their past is not shown. */
  readonly aliased = new WeakSet<Allocation>();

  /** The device must be paused. A lone kernel has no `pid`. */
  constructor(device: Device, onPiece: (piece: Piece) => void, pid?: number) {
    if (!(device instanceof VirtualDevice)) throw new Error('Only a live device can be recorded');
    if (device.borrowed) throw new UserError('A process that was attached to cannot be recorded. Start it with "run".');
    this.device = device;
    const { arena, memory, running } = device;
    const settings = { shadow: reserveMemory(), shadowFarBase: mapShadow(arena.farBase), hostRanges: [] };
    this.pageMap = pid === undefined ? undefined : openPageMap(pid);
    arena.moveStorageToFile(running.storageInUse());
    this.reader = new PieceReader(onPiece);
    const deliver = (piece: Piece): void => {
      this.reader.collect();
      onPiece(piece);
    };
    this.recorder = new Recorder(arena, settings, { deliver });
    this.recorder.rewind();
    for (const allocation of memory.inventory().allocations) {
      const pages = pagesOf(allocation);
      if (this.isHostWritable(allocation)) this.recorder.shadow.setFlags(pages, HostPage.pinned);
      if (this.isHostWritable(allocation) || pid !== undefined) this.recorder.shadow.add(pages);
      this.addRegions(pages);
    }
    this.noteAliases();
    arena.recorder = this.recorder;
    arena.writeLong(RecordingField.isOn, 1);
    this.publishRanges();
    memory.recording = this;
  }

  collect(buffer: SharedArrayBuffer): void {
    this.reader.collect(buffer);
  }

  /** Call this once the loader has written the code. */
  noteCode({ start, end }: AddressRange, isRuntime: boolean): void {
    const { arena, memory } = this.device;
    const image = memory.allocationAt(start);
    if (image) this.device.whilePaused(() => this.recorder.shadow.add(pagesOf(image)));
    if (!isRuntime) return;
    const { runtimeCodeStart, runtimeCodeEnd } = RecordingField;
    arena.writeLong(runtimeCodeStart, Math.min(start, arena.readLong(runtimeCodeStart) || start));
    arena.writeLong(runtimeCodeEnd, Math.max(end, arena.readLong(runtimeCodeEnd)));
  }

  /** Ends the epoch that is open, so that the recording reaches to the present. */
  catchUp(): void {
    const { recorder } = this;
    this.device.whilePaused(() => {
      recorder.noticeDeviceStores();
      recorder.change({ kind: 'host' }, () => recorder.saveHostStores(recorder.settings.hostRanges));
    });
    this.reader.collect();
  }

  change<T>(change: Change, action: () => T): T {
    const { recorder } = this;
    const written = 'written' in change ? change.written : [];
    return this.device.whilePaused(() => {
      if (written.length > 0) recorder.noticeDeviceStores();
      const result = recorder.change(change, () => {
        for (const range of (change.kind === 'copy' && change.changed) || written) recorder.saveGlobal(range);
        return action();
      });
      if (change.kind === 'debugger' && written.length > 0) recorder.expectAssignment(written[0]);
      return result;
    });
  }

  /** The loader does not announce its writes, so all of its pages count as changed. */
  allocating(allocation: Allocation, action: () => void): void {
    const { recorder } = this;
    const pages = pagesOf(allocation);
    this.change({ kind: 'allocation', allocation }, () => {
      if (!isNear(pages.start) && recorder.settings.shadowFarBase === undefined) {
        recorder.settings = { ...recorder.settings, shadowFarBase: mapShadow(this.device.arena.farBase) };
        this.publishRanges();
      }
      recorder.save(limitsOf(pages));
      if (allocation.kind === 'code') recorder.save(pages);
      action();
      recorder.setFlags(pages, this.isHostWritable(allocation) ? HostPage.pinned : HostPage.never);
      if (this.addRegions(pages) || allocation.kind === 'host') this.publishRanges();
    });
  }

  freeing(allocation: Allocation, action: () => void): void {
    const { recorder, device } = this;
    const pages = pagesOf(allocation);
    device.whilePaused(() => {
      const isHostWritable = this.isHostWritable(allocation);
      if (isHostWritable) this.change({ kind: 'host' }, () => recorder.saveHostStores([pages]));
      else recorder.noticeDeviceStores([pages]);
      this.change({ kind: 'free', allocation }, () => {
        recorder.setFlags(pages, HostPage.never);
        recorder.shadow.remove(pages);
        for (const range of [limitsOf(pages), ...device.arena.dataIn(pages)]) recorder.save(range);
        action();
      });
      if (isHostWritable) this.publishRanges();
    });
  }

  /** From now on it is recorded as pinned memory is. What the file has brought with it counts as stored by the host. */
  overlaying(allocation: Allocation, action: () => void): void {
    const { recorder } = this;
    const pages = pagesOf(allocation);
    recorder.noticeDeviceStores([pages]);
    this.change({ kind: 'host' }, () => recorder.setFlags(pages, HostPage.pinned));
    action();
    this.change({ kind: 'host' }, () => recorder.saveHostStores([pages]));
    this.noteAliases();
    this.publishRanges();
  }

  stop(): void {
    const { device, recorder } = this;
    device.whilePaused(() => {
      for (const each of device.memory.inventory().allocations) recorder.shadow.remove(pagesOf(each));
      recorder.shadow.copy.unmapFar();
      device.arena.recorder = undefined;
      device.arena.writeLong(RecordingField.isOn, 0);
      device.setRecording(undefined);
      if (this.pageMap !== undefined) closePageMap(this.pageMap);
    });
  }

  /** Other processes write to an overlay unseen, as the host does to pinned memory. */
  private isHostWritable({ kind, address }: Allocation): boolean {
    const isOverlay = this.device.memory.overlays.some(({ start }) => start === toOffset(address));
    return kind === 'host' || kind === 'system' || isOverlay;
  }

  private noteAliases(): void {
    const { memory } = this.device;
    for (const { start } of memory.overlays.map(toAddresses).flatMap((range) => memory.aliasesOf(range))) {
      this.aliased.add(memory.allocationAt(start) as Allocation);
    }
  }

  /** Returns whether any is new. */
  private addRegions({ start, end }: OffsetRange): boolean {
    if (!isNear(start)) return false;
    const known = this.regions.size;
    for (let at = start - (start % REGION_BYTES); at < end; at += REGION_BYTES) this.regions.add(at);
    return this.regions.size > known;
  }

  private publishRanges(): void {
    const { pageMap } = this;
    const hostRanges = this.device.memory
      .inventory()
      .allocations.filter((each) => each.kind !== 'system' && this.isHostWritable(each))
      .map(pagesOf);
    const regions = [...this.regions].map((start) => offsetRange(start, start + REGION_BYTES));
    const program = pageMap === undefined ? undefined : { pageMap, regions };
    this.recorder.settings = { ...this.recorder.settings, hostRanges, program };
    this.device.setRecording(this.recorder.settings);
  }
}
