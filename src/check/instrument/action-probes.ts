/** Puts probes before an instruction's action: its access, fence, call, barrier or end. */

import { codeAddress, type WaveRef } from '../../common/addresses.js';
import type { Original, WorkerContext } from '../../gpu/instrument-contract.js';
import type { LaneAccess, Phase, Probe, ScalarLoad, Shortcut, Write } from '../../isa/ir/effects.js';
import type { Int } from '../../isa/ir/integer.js';
import type { Long } from '../../isa/ir/long.js';
import { scalarPair } from '../../isa/ir/state.js';
import { type AccessProbes, Operands } from './access-probes.js';
import { isDeviceFence, traitsOf } from './access-traits.js';
import type { Barriers } from './barriers.js';
import type { HangDetector } from './hangs.js';
import type { Pieces } from './pieces/pieces.js';
import type { LoopAnalysis } from './races/loops.js';
import type { Synchronisation } from './races/synchronisation.js';
import { SHADOW_LAYOUTS, type ShadowLayout } from './shadow-registers.js';
import type { Shortcuts } from './shortcuts/shortcuts.js';
import type { ProbePoint, Sites } from './sites.js';
import type { Definedness } from './uninitialized/definedness.js';
import { setScalar } from './uninitialized/shadow-phases.js';
import type { Waves } from './waves.js';

interface Checks {
  readonly worker: WorkerContext;
  readonly sites: Sites;
  readonly waves: Waves;
  readonly accesses: AccessProbes;
  readonly barriers: Barriers;
  readonly loops: LoopAnalysis;
  readonly sync: Synchronisation;
  readonly pieces: Pieces;
  readonly definedness?: Definedness;
  readonly hangs?: HangDetector;
  readonly shortcuts?: Shortcuts;
}

function probe(call: Probe['call'], more: Omit<Probe, 'kind' | 'call'> = {}, writes: readonly Write[] = []): Phase {
  return { writes, action: { kind: 'probe', call, ...more } };
}

function wordsOf({ low, high }: Long): Int[] {
  return [low, high];
}

function keep({ low, high }: Long, layout: ShadowLayout): Write[] {
  return [setScalar(layout.base, low), setScalar(layout.base + 1, high)];
}

export class ActionProbes {
  constructor(private readonly checks: Checks) {}

  /** A wave that only lacks its clearance gets it, and tries the shortcut again. */
  private afterShortcut(shortcut: Shortcut | undefined, call: Probe['call']): Probe['call'] {
    if (!shortcut) return call;
    const again = shortcut.call as (...values: number[]) => number;
    const [point, rows, buffer] = shortcut.constants;
    return (wave, low, high) =>
      (this.checks.waves.clearAnew(wave) && again(wave, low, high, point, rows, buffer) !== 0) || call(wave, low, high);
  }

  withProbes(phase: Phase, original: Original, index: number): Phase[] {
    const { sites, shortcuts } = this.checks;
    const { instruction, pc } = original;
    const { waveSize } = original.context;
    const { action, writes } = phase;
    switch (action?.kind) {
      case 'access':
        return this.laneAccess(action, writes, original, index);
      case 'scalarLoad':
        return this.scalarLoad(action, writes, original, index);
      case 'fence':
        return isDeviceFence(instruction) ? [probe((wave) => this.fence(wave)), phase] : [phase];
      case 'call':
      case 'jump': {
        const point = sites.pointAt(pc, index);
        const leave: Probe['call'] = (wave, target) => this.leave(wave, point, action.kind === 'jump', target);
        return [probe(leave, { inputs: wordsOf(action.target) }), phase];
      }
      case 'service': {
        const { service } = action;
        const point = sites.pointAt(pc, index);
        if (service.kind === 'end')
          return [probe((wave) => this.end(wave, point), { shortcut: shortcuts?.forEnd(point, waveSize) }), phase];
        if (service.kind === 'gridBarrier') return [probe((wave) => this.gridBarrier(wave)), phase];
        if (service.kind !== 'barrier' || !service.arrives) return [phase];
        return [probe((wave) => this.arrive(wave, point), { shortcut: shortcuts?.forBarrier(point, waveSize) }), phase];
      }
      default:
        return [phase];
    }
  }

  private laneAccess(
    access: LaneAccess,
    writes: readonly Write[],
    { instruction, pc, context, mode }: Original,
    index: number,
  ): Phase[] {
    const { accesses } = this.checks;
    const layout = SHADOW_LAYOUTS[context.waveSize];
    const point = this.checks.sites.pointAt(pc, index, traitsOf(instruction, access.transfer));
    const operands = new Operands(access);
    // The first access at a site in the LDS or in scratch stops the wave, to ask which variable it means.
    const interrupts = access.offset !== undefined && access.space !== 'global';
    const shortcut = this.checks.shortcuts?.forAccess(point, access, access.transfer, context.waveSize, mode);
    return [
      probe(
        this.afterShortcut(shortcut, (wave, low, high) => accesses.laneAccess(wave, point, operands, low, high)),
        { shortcut, inputs: wordsOf(access.base), interrupts },
        [...writes, ...keep(access.base, layout)],
      ),
      { writes: [], action: { ...access, base: scalarPair(layout.base) } },
    ];
  }

  private scalarLoad(
    load: ScalarLoad,
    writes: readonly Write[],
    { instruction, pc, context, mode }: Original,
    index: number,
  ): Phase[] {
    const { accesses } = this.checks;
    const layout = SHADOW_LAYOUTS[context.waveSize];
    const { address, bytes, register } = load;
    const transfer = { kind: 'load', bytes, signed: false, row: register } as const;
    const point = this.checks.sites.pointAt(pc, index, traitsOf(instruction, transfer));
    const shortcut = this.checks.shortcuts?.forAccess(point, undefined, transfer, context.waveSize, mode);
    return [
      probe(
        this.afterShortcut(shortcut, (wave, low, high) => accesses.scalarLoad(wave, point, transfer, low, high)),
        { shortcut, inputs: wordsOf(address) },
        [...writes, ...keep(address, layout)],
      ),
      { writes: [], action: { ...load, address: scalarPair(layout.base) } },
    ];
  }

  private arrive(record: WaveRef, point: ProbePoint): boolean {
    const { waves } = this.checks;
    const wave = waves.at(record);
    const site = waves.siteOf(wave, point);
    if (site.lastWave === 0) this.checks.loops.noteBusy(site);
    site.lastWave = wave.serial;
    this.checks.shortcuts?.permitBarrier(wave, point, site);
    const passes = this.checks.barriers.arrive(wave, point, site);
    waves.updateClearance(wave);
    return passes;
  }

  private fence(record: WaveRef): true {
    const wave = this.checks.waves.at(record);
    wave.justFenced = true;
    wave.withdrawClearance();
    this.checks.sync.fence(wave);
    return true;
  }

  private gridBarrier(record: WaveRef): true {
    this.checks.sync.arriveAtGridBarrier(this.checks.waves.at(record));
    return true;
  }

  /** This runs when the wave calls, returns or jumps. */
  private leave(record: WaveRef, point: ProbePoint, mayReturn: boolean, target: number): boolean {
    const { waves } = this.checks;
    const wave = waves.at(record);
    const depth = waves.depthOf(wave);
    const { heap } = this.checks.pieces;
    if (
      mayReturn &&
      depth > 0 &&
      this.checks.worker.arena.records.returnAddress(record, depth - 1) === codeAddress(target)
    ) {
      this.checks.definedness?.leaveFrame(wave);
      heap.leave(wave, depth);
    } else if (!heap.enter(wave, point, codeAddress(target), !mayReturn)) return false;
    wave.callers = undefined;
    wave.withdrawClearance();
    return true;
  }

  private end(record: WaveRef, point: ProbePoint): boolean {
    const wave = this.checks.waves.at(record);
    if (!this.checks.barriers.end(wave, point)) return false;
    if (wave.group.liveWaves === 0) wave.group.acquired?.shrink();
    this.checks.hangs?.noteChange();
    return true;
  }
}
