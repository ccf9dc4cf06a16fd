/**
 * Lends a device to a debugger in another process. All of the arena moves into its file, which both map. The lender's
 * workers end, and the borrower starts one of its own. The lender goes on allocating and loading code, and passes on
 * what it has changed. If the borrower dies, the device is still there to be taken back.
 */

import { closeSync, openSync } from 'node:fs';
import { type OffsetRange, offsetRange } from '../common/addresses.js';
import { Scalar } from '../isa/registers.js';
import { WaveField } from '../jit/layout.js';
import { VirtualDevice } from './device.js';
import type { Settings } from './messages.js';
import type { Allocation, Device, DeviceOptions } from './model.js';
import { drainBeneath } from './overlays.js';
import { BOUNCE_BUFFERS, Control, ENTRY_CACHES, WaveRecord } from './records.js';
import { StaleRegisters } from './stale-registers.js';
import { publishWatchBounds } from './watches.js';
import { slotFile } from './wave-slots.js';

/** This holds the strings and results of the functions that a debugger calls. */
const BORROWER_BYTES = 1 << 22;

export interface DeviceChanges extends Pick<Settings, 'code' | 'hostMappings' | 'overlays' | 'readOnly'> {
  readonly allocations: readonly (readonly [allocation: Allocation, isLive: boolean])[];
}

export interface LoanTerms {
  readonly options: Pick<DeviceOptions, 'target' | 'gpus' | 'seed' | 'tracksLanes'>;
  /** The lender's process, and its descriptors of the arena and of the counts of wave slots. */
  readonly pid: number;
  readonly files: readonly [arena: number, slots: number];
  /** Where the borrower may allocate. */
  readonly room: readonly OffsetRange[];
  readonly state: DeviceChanges;
}

/** Clears what belonged to the workers that have ended. */
function clearWorkerState({ arena, running }: VirtualDevice): void {
  const { words } = arena;
  for (const dispatch of running.all()) {
    dispatch.endOpenTurns();
    for (const wave of dispatch.liveWaves()) {
      const at = wave >> 2;
      for (const field of [WaveRecord.held, WaveRecord.stepState, WaveField.switchedOffBytes >> 2])
        words[at + field] = 0;
      words[at + (WaveField.stopDepth >> 2)] = -1;
      words.copyWithin(at + (WaveField.logicalExec >> 2), at + Scalar.execLo, at + Scalar.execLo + 2);
    }
  }
  for (const word of [Control.stops, Control.onlyWave, Control.firstWave]) words[word] = 0;
  words[Control.pause] = 1;
  publishWatchBounds(arena, []);
  arena.discard(offsetRange(ENTRY_CACHES, BOUNCE_BUFFERS));
}

export class Loan {
  readonly terms: LoanTerms;
  private allocations: [Allocation, boolean][] = [];
  private settings: Settings;
  private readonly noteAllocation = (allocation: Allocation, isLive: boolean): void => {
    this.allocations.push([allocation, isLive]);
  };

  private constructor(
    private readonly device: VirtualDevice,
    private readonly onEnd: () => void,
  ) {
    const { memory, pool, options } = device;
    const { allocations, freed } = memory.inventory();
    device.arena.moveAllToFile(device.running.storageInUse());
    clearWorkerState(device);
    memory.on('allocation', this.noteAllocation);
    memory.isLent = true;
    this.settings = pool.settings;
    const { target, gpus, seed, tracksLanes } = options;
    const { code, hostMappings, overlays, readOnly } = pool.settings;
    const known = [...freed.map((each) => [each, false] as const), ...allocations.map((each) => [each, true] as const)];
    this.terms = {
      options: { target, gpus, seed, tracksLanes },
      pid: process.pid,
      files: [memory.fd, slotFile()],
      room: memory.setAside(BORROWER_BYTES),
      state: { code, hostMappings, overlays, readOnly, allocations: known },
    };
  }

  /** `begun` is called at the moment that the terms describe. The device does not close until the loan has ended. */
  static async begin(device: Device, begun: (loan: Loan) => void): Promise<void> {
    if (!(device instanceof VirtualDevice)) throw new Error('Only a live device can be lent');
    let onEnd = (): void => {};
    await device.retireWorkers(
      new Promise((resolve) => {
        onEnd = resolve;
      }),
    );
    begun(new Loan(device, onEnd));
  }

  /** Returns the changes since the last call, or undefined if there are none. */
  takeChanges(): DeviceChanges | undefined {
    const { allocations, settings } = this;
    this.allocations = [];
    this.settings = this.device.pool.settings;
    const { code, hostMappings, overlays, readOnly } = this.settings;
    return allocations.length === 0 && settings === this.settings
      ? undefined
      : { code, hostMappings, overlays, readOnly, allocations };
  }

  /** Returns false, and leaves the device paused, if the borrower died in the middle of a wave's turn. */
  end(): boolean {
    const { device } = this;
    const isWhole = device.arena.words[Control.working] === 0;
    device.memory.off('allocation', this.noteAllocation);
    device.memory.isLent = false;
    // The borrower may have left before it heard of the latest.
    for (const overlay of device.memory.overlays) drainBeneath(device.arena, overlay);
    if (isWhole) {
      clearWorkerState(device);
      device.restartWorkers();
    }
    this.onEnd();
    return isWhole;
  }
}

export interface BorrowedDevice {
  /** It starts out paused. Closing it leaves the memory as it is. */
  readonly device: Device;
  apply(changes: DeviceChanges): void;
}

export function borrowDevice({ options, pid, files, room, state }: LoanTerms): BorrowedDevice {
  const [arenaFile, slots] = files.map((fd) => openSync(`/proc/${pid}/fd/${fd}`, 'r+'));
  const device = new VirtualDevice({ ...options, jobs: 1, tracksLanes: true }, { arenaFile, slots });
  closeSync(slots);
  const { arena, memory, pool, running } = device;
  const apply = ({ code, hostMappings, overlays, readOnly, allocations }: DeviceChanges): void => {
    for (const [allocation, isLive] of allocations) memory.mirror(allocation, isLive);
    if (overlays) device.whilePaused(() => memory.mirrorOverlays(overlays, pid));
    memory.setMappings(hostMappings);
    pool.change({ code, readOnly });
  };
  device.pause();
  memory.confineTo(room);
  apply(state);
  // A sleep may be for the host to look, so every register is kept for it.
  const slept = new Set(
    running
      .all()
      .flatMap((dispatch) => dispatch.liveWaves())
      .filter((wave) => arena.words[(wave >> 2) + WaveRecord.sleeps] > 0)
      .map((wave) => arena.records.waveId(wave)),
  );
  const unsure = device.waves().filter((wave) => wave.pc !== wave.dispatch.entryAddress && !slept.has(wave.id));
  if (!options.tracksLanes) {
    device.staleRegisters = new StaleRegisters(arena, options.target, () => pool.settings.code, unsure);
  }
  return { device, apply };
}
