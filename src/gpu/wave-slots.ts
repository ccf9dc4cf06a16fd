/**
 * The processes of one wavebreak, and of the wavebreaks that descend from it, share each GPU's wave slots. Every arena
 * maps one page that counts the slots in use. Each wavebreak adds to an account of its own there, so that the first can
 * take back what a killed one held.
 *
 * A dispatch gets the share of the GPU that other processes leave, but always one work-group's, so that a process that is stopped
 * starves nobody. It gets more as they come free. Hardware also swaps processes in and out, which a kernel whose groups
 * wait for each other relies on: so a dispatch that stalls for want of slots gets them all the same.
 */

import { ftruncateSync, writeSync } from 'node:fs';
import type { WordIndex } from '../common/addresses.js';
import { createMemoryFile, mapFileOver } from '../common/libc.js';
import type { Target } from '../isa/targets.js';
import { PAGE_BYTES } from '../jit/layout.js';
import type { Arena } from './arena.js';
import type { DispatchTable } from './dispatch-table.js';
import { MAX_GPUS } from './host-interface.js';
import type { Launch } from './launch.js';
import { COMPUTE_UNITS, Control, GROUP_STORAGE, QueueRecord, SHARED_SLOTS } from './records.js';
import type { RunningDispatch } from './running-dispatch.js';

/** Looks at the queues with no work-group started. They take about a second if the waves only sleep. */
const STALLED_LOOKS = 256;

/** A dispatch leaves this part of the free storage to others that may have to run beside it. */
const STORAGE_LEFT = 1 / 8;

/** An account has a word for each GPU. Account 0 is that of the wavebreak that made the page. */
export const SLOT_ACCOUNTS = PAGE_BYTES / (4 * MAX_GPUS);

let own: { readonly file: number; readonly account: number } | undefined;

/** The memfd that holds the counts. */
export function slotFile(): number {
  if (!own) {
    own = { file: createMemoryFile('wavebreak-slots'), account: 0 };
    ftruncateSync(own.file, PAGE_BYTES);
  }
  return own.file;
}

/** The devices that start from now on count their slots on another wavebreak's page. */
export function useSlotAccount(file: number, account: number): void {
  own = { file, account };
}

export function clearSlotAccount(account: number): void {
  writeSync(slotFile(), Buffer.alloc(4 * MAX_GPUS), 0, 4 * MAX_GPUS, account * 4 * MAX_GPUS);
}

/** A borrowed device comes with its lender's file, and goes on using its lender's account. */
export function shareSlots(arena: Arena, fd: number): void {
  mapFileOver(arena.base + SHARED_SLOTS, PAGE_BYTES, fd, 0);
  if (fd === own?.file) arena.words[Control.slotAccount] = own.account;
}

function countAt(account: number, gpu: number): number {
  return (SHARED_SLOTS >> 2) + account * MAX_GPUS + gpu;
}

/** Only the worker that reads the queues may use this, or the main thread while the device is paused. */
export class WaveSlots {
  private readonly words: Int32Array;
  private readonly perGpu: number;
  private readonly stalls = new WeakMap<RunningDispatch, { nextGroup: number; looks: number }>();

  constructor(
    arena: Arena,
    target: Target,
    private readonly dispatches: DispatchTable,
  ) {
    this.words = arena.words;
    this.perGpu = COMPUTE_UNITS * target.wavesPerComputeUnit;
  }

  /** How many work-groups fill a GPU: its slots, or these bytes of storage, as large stacks do first. */
  groupsThatFit({ wavesPerGroup, slotBytes }: Launch, bytes = GROUP_STORAGE.end - GROUP_STORAGE.start): number {
    const affordable = Math.max(Math.floor((bytes * (1 - STORAGE_LEFT)) / slotBytes), bytes >= slotBytes ? 1 : 0);
    return Math.min(Math.ceil(this.perGpu / wavesPerGroup), affordable);
  }

  /** Raises the dispatch's slots towards those that it has storage for. Returns whether it got any. */
  grant(record: WordIndex, launch: Launch, atLeast = 1): boolean {
    const { words } = this;
    const gpu = words[record + QueueRecord.gpu];
    const heldByOthers = this.heldByAll(gpu) - words[Control.slotsHeld + gpu];
    const free = Math.floor((this.groupsThatFit(launch) * (this.perGpu - heldByOthers)) / this.perGpu);
    const count = Math.min(Math.max(free, atLeast), words[record + QueueRecord.slotsWanted]);
    if (count <= words[record + QueueRecord.slotCount]) return false;
    words[record + QueueRecord.slotCount] = count;
    return true;
  }

  /** Returns whether the dispatch got more slots. */
  topUp(dispatch: RunningDispatch, countsStalls: boolean): boolean {
    const { words } = this;
    const { record, launch } = dispatch;
    if (words[record + QueueRecord.slotCount] === words[record + QueueRecord.slotsWanted]) return false;
    const [x, y, z] = launch.groupCounts;
    const fit = this.groupsThatFit(launch);
    // A grid that could never be resident all at once can count on no particular number of its groups.
    const needed = x * y * z <= fit ? fit : fit >> 1;
    const got = this.grant(record, launch, countsStalls && this.hasStalled(dispatch) ? needed : 1);
    if (got) this.publish(words[record + QueueRecord.gpu]);
    return got;
  }

  /** After a dispatch has begun or ended. */
  publish(gpu: number): void {
    const { words } = this;
    let held = 0;
    for (const { record, launch } of this.dispatches.all()) {
      if (words[record + QueueRecord.gpu] === gpu) held += words[record + QueueRecord.slotCount] * launch.wavesPerGroup;
    }
    this.hold(gpu, Math.min(held, this.perGpu));
  }

  releaseAll(): void {
    for (let gpu = 0; gpu < MAX_GPUS; gpu++) this.hold(gpu, 0);
  }

  private heldByAll(gpu: number): number {
    let held = 0;
    for (let account = 0; account < SLOT_ACCOUNTS; account++) held += this.words[countAt(account, gpu)];
    return held;
  }

  private hold(gpu: number, slots: number): void {
    const { words } = this;
    Atomics.add(words, countAt(words[Control.slotAccount], gpu), slots - words[Control.slotsHeld + gpu]);
    words[Control.slotsHeld + gpu] = slots;
  }

  private hasStalled(dispatch: RunningDispatch): boolean {
    const at = dispatch.record + QueueRecord.nextGroup;
    const nextGroup = this.words[at] + 1021 * this.words[at + 1] + 1_048_573 * this.words[at + 2];
    const known = this.stalls.get(dispatch);
    if (known?.nextGroup === nextGroup) return ++known.looks >= STALLED_LOOKS;
    this.stalls.set(dispatch, { nextGroup, looks: 0 });
    return false;
  }
}
