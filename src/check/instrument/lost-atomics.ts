/**
 * Finds the float atomics that some chips drop. Those work only in the L2 cache, which fine-grained memory bypasses.
 * The main thread knows the grain of memory, and is asked once for each range that such an atomic reaches.
 */

import type { Grain } from '../../common/grain.js';
import { contains } from '../../common/ranges.js';
import { laneRequests, type Original, rowOf, type WorkerContext } from '../../gpu/instrument-contract.js';
import type { LaneAccess, Phase } from '../../isa/ir/effects.js';
import { Scalar } from '../../isa/registers.js';
import { Category, type Diagnostics, ERROR, keyOf } from './diagnostics.js';
import type { ProbePoint, Sites } from './sites.js';
import type { WaveState } from './wave-state.js';
import type { Waves } from './waves.js';

const FLOAT_ATOMIC = /_atomic_(fmin|fmax|(pk_add|add|min|max)_b?f\d+)/;
/** This number is past the phases of any atomic. */
const PHASE = 59;

export class LostAtomics {
  private grains: Grain[] = [];

  constructor(
    private readonly worker: WorkerContext,
    private readonly sites: Sites,
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {}

  withProbes({ instruction: { name }, pc }: Original, phases: Phase[]): Phase[] {
    if (!FLOAT_ATOMIC.test(name)) return phases;
    const point = this.sites.pointAt(pc, PHASE);
    return phases.flatMap((phase): Phase[] => {
      const { action } = phase;
      if (action?.kind !== 'access') return [phase];
      const inputs = [action.base.low, action.base.high];
      const call = (wave: WaveState['record'], low: number, high: number): boolean =>
        this.update(this.waves.at(wave), point, name, action, low, high);
      return [{ writes: [], action: { kind: 'probe', call, inputs } }, phase];
    });
  }

  noteGrain(grain: Grain): void {
    this.grains.push(grain);
  }

  /** Advice and registrations can change between dispatches. */
  dispatchStarted(): void {
    this.grains = this.grains.filter(({ isFixed }) => isFixed);
  }

  freed(address: number): void {
    this.grains = this.grains.filter((grain) => !contains(grain, address));
  }

  /** Nearly always all lanes lie in one known block, which is told here without listing their requests. */
  private isAllCoarse(
    { at, size, record }: WaveState,
    { offset, buffer }: LaneAccess,
    low: number,
    high: number,
  ): boolean {
    if (buffer) return false;
    const { words } = this.worker.arena;
    const row = offset ? rowOf(record, size, offset.row) : undefined;
    const base = (low >>> 0) + high * 2 ** 32;
    let least = Infinity;
    let most = 0;
    for (let lane = 0; lane < size; lane++) {
      if (((words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1) === 0) continue;
      let address = row === undefined ? base : base + (words[row + lane] >>> 0);
      if (row !== undefined && offset?.words === 2) address += words[row + size + lane] * 2 ** 32;
      if (address < least) least = address;
      if (address > most) most = address;
    }
    return this.grains.some(({ start, end, fineMemory }) => !fineMemory && start <= least && most < end);
  }

  private update(
    wave: WaveState,
    point: ProbePoint,
    name: string,
    access: LaneAccess,
    low: number,
    high: number,
  ): boolean {
    if (this.isAllCoarse(wave, access, low, high)) return true;
    const { diagnostics, worker } = this;
    const requests = laneRequests(worker.arena.words, worker.target, wave.record, access, low, high) ?? [];
    let grain: Grain | undefined;
    let first: { lane: number; address: number; grain: Grain } | undefined;
    let count = 0;
    for (const { space, address, lane, bytes } of requests) {
      if (space !== 'global' || bytes === 0 || !Number.isSafeInteger(address + 1)) continue;
      if (!grain || !contains(grain, address)) grain = this.grains.find((each) => contains(each, address));
      if (!grain) {
        diagnostics.ask({ kind: 'which-grain', address });
        return false;
      }
      if (!grain.fineMemory) continue;
      first ??= { lane, address, grain };
      count++;
    }
    if (!first) return true;
    const {
      lane,
      address,
      grain: { fineMemory },
    } = first;
    const site = this.waves.siteOf(wave, point);
    diagnostics.begin(wave, point);
    diagnostics.add(keyOf(Category.lostAtomic, site.id), count, () => ({
      violation: {
        kind: 'lost-atomic',
        actor: wave.actor(site.stack, lane),
        access: { space: 'global', address: BigInt(address), bytes: access.transfer.bytes, operation: 'atomic' },
        instruction: name,
        chip: worker.target.name,
        memory: fineMemory as NonNullable<Grain['fineMemory']>,
      },
      classify: () => ERROR,
    }));
    return diagnostics.pass(wave, point);
  }
}
