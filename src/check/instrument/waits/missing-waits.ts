/**
 * Finds registers that are read before the wait for their load. Compiled code always waits, which a look ahead from
 * each load shows when it is translated. A wave is followed step by step only after a load that may lack its wait.
 */

import { cached } from '../../../common/collections.js';
import type { Original } from '../../../gpu/instrument-contract.js';
import type { Instruction } from '../../../isa/instruction.js';
import type { Probe } from '../../../isa/ir/effects.js';
import { INSTRUMENT_MODE } from '../../../isa/ir/state.js';
import { FIRST_ACCUMULATOR, SCALAR_REGISTER_COUNT, Scalar } from '../../../isa/registers.js';
import type { Target, WaveSize } from '../../../isa/targets.js';
import type { CodeReader } from '../code-reader.js';
import { Category, type Diagnostics, ERROR, keyOf } from '../diagnostics.js';
import { Mode } from '../shadow-registers.js';
import type { ProbePoint, Sites } from '../sites.js';
import { firstLane, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { afterInstruction, counterOf, type PendingLoad, startLoad, usedRegister } from './pending-load.js';

const INSTRUCTIONS_READ = 2000;

/** This number is past the phases of any instruction. */
const WAIT_PHASE = 63;

function registerName(register: number): string {
  const row = register - SCALAR_REGISTER_COUNT;
  if (row >= 0) return row < FIRST_ACCUMULATOR ? `v${row}` : `a${row - FIRST_ACCUMULATOR}`;
  return register === Scalar.vccLo ? 'vcc_lo' : register === Scalar.vccHi ? 'vcc_hi' : `s${register}`;
}

export class MissingWaits {
  private readonly suspects = new Map<ProbePoint, boolean>();

  constructor(
    private readonly words: Int32Array,
    private readonly target: Target,
    private readonly code: CodeReader,
    private readonly sites: Sites,
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** Returns the probe to put before an instruction, if it needs one. */
  probeFor({ instruction, pc, context, mode }: Original): Probe | undefined {
    const load = startLoad(instruction, pc);
    const isFollowing = (mode & Mode.awaitsLoad) !== 0;
    if (!load && !isFollowing) return undefined;
    const point = this.sites.pointAt(pc, WAIT_PHASE);
    const suspect =
      load && cached(this.suspects, point, () => this.mayBeUsedEarly(load, context.waveSize)) ? load : undefined;
    if (isFollowing)
      return { kind: 'probe', call: (wave) => this.follow(this.waves.at(wave), point, instruction, suspect) };
    return suspect && { kind: 'probe', call: (wave) => this.changeMode(wave >> 2) };
  }

  private mayBeUsedEarly(load: PendingLoad, waveSize: WaveSize): boolean {
    const paths = (this.code.at(load.pc, waveSize)?.successors ?? []).map((pc) => ({ pc, pending: load }));
    const seen = new Set<number>();
    for (const { pc, pending } of paths) {
      const step = seen.has(pc) || seen.size >= INSTRUCTIONS_READ ? undefined : this.code.at(pc, waveSize);
      seen.add(pc);
      if (!step) continue;
      if (usedRegister(pending, step.instruction) !== undefined) return true;
      const after = step.leavesFunction ? undefined : afterInstruction(pending, step.instruction, this.target);
      if (after) paths.push(...step.successors.map((next) => ({ pc: next, pending: after })));
    }
    return false;
  }

  private changeMode(at: number): false {
    this.words[at + INSTRUMENT_MODE] ^= Mode.awaitsLoad;
    return false;
  }

  private follow(
    wave: WaveState,
    point: ProbePoint,
    instruction: Instruction,
    suspect: PendingLoad | undefined,
  ): boolean {
    const pending = wave.pendingLoads ?? [];
    // A later probe has made the wave start the instruction again.
    if (wave.countedPc === point.pc) return true;
    if (pending.length === 0 && !suspect) return this.changeMode(wave.at);
    this.diagnostics.begin(wave, point);
    const unused = pending.filter((load) => !this.reportUse(wave, point, instruction, load));
    if (!this.diagnostics.pass(wave, point)) return false;
    const left = unused.flatMap((load) => afterInstruction(load, instruction, this.target) ?? []);
    wave.pendingLoads = suspect ? [...left, suspect] : left;
    wave.countedPc = wave.pendingLoads.length > 0 ? point.pc : 0;
    return true;
  }

  private reportUse(wave: WaveState, point: ProbePoint, instruction: Instruction, load: PendingLoad): boolean {
    const register = usedRegister(load, instruction);
    const lanes = this.waves.maskAt(wave, Scalar.execLo);
    if (register === undefined) return false;
    const site = this.waves.siteOf(wave, point);
    const unit = load.later.vector !== undefined ? 'vector' : load.later.local !== undefined ? 'local' : 'scalar';
    this.diagnostics.add(keyOf(Category.wait, site.id), 1, () => ({
      violation: {
        kind: 'missing-wait',
        actor: wave.actor(site.stack, lanes === 0n || register < SCALAR_REGISTER_COUNT ? undefined : firstLane(lanes)),
        register: registerName(register),
        counter: counterOf(unit, this.target),
        loadPc: load.pc,
      },
      classify: () => ERROR,
    }));
    return true;
  }
}
