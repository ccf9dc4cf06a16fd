/**
 * Finds registers and LDS that are used before the wait for what writes them. Compiled code mostly waits, which a look
 * ahead from each load and each write to the LDS shows when it is translated. A wave is followed step by step only
 * after a *suspect*, which may lack its wait, and while a write of its group's is in flight past a barrier.
 */

import type { WaveRef } from '../../../common/addresses.js';
import { cached } from '../../../common/collections.js';
import { laneRequests, type Original, registersOf } from '../../../gpu/instrument-contract.js';
import type { Instruction } from '../../../isa/instruction.js';
import type { LaneAccess, Phase, Probe } from '../../../isa/ir/effects.js';
import { INSTRUMENT_MODE } from '../../../isa/ir/state.js';
import { Scalar } from '../../../isa/registers.js';
import type { Target } from '../../../isa/targets.js';
import type { CodeReader } from '../code-reader.js';
import { Category, type Diagnostics, ERROR, keyOf, WARNING } from '../diagnostics.js';
import { Mode } from '../shadow-registers.js';
import type { ProbePoint, Site, Sites } from '../sites.js';
import { firstLane, type Group, type WaveState } from '../wave-state.js';
import type { Waves } from '../waves.js';
import { afterInstruction, counterOf, type InFlight, issuedTo, movesCounters, unitsIn, unitsOf } from './counters.js';
import { LaneRanges, type LdsWrite, LdsWrites } from './lds-writes.js';
import { arrivesAtBarrier, LookAhead } from './look-ahead.js';
import {
  conflictWith,
  crossesLanes,
  type Destination,
  destinationOf,
  isVector,
  landsLater,
  registerName,
} from './registers.js';

/** These numbers are past the phases of any instruction. The accesses of one count down from the second. */
const WAIT_PHASE = 63;
const ACCESS_PHASE = 62;

interface PendingLoad extends Destination {
  readonly site: Site;
  readonly lanes: bigint;
  inFlight: InFlight | undefined;
}

interface Suspect {
  readonly load?: Destination;
  readonly write?: 'direct' | 'plain';
}

/** This is one instruction of a wave that is followed. */
interface Step extends Suspect {
  readonly original: Original;
  readonly point: ProbePoint;
  /** It matters even if no load to a register is pending. */
  readonly isEventful: boolean;
  /** The wave jumps over these if no lane is on. */
  readonly skipped: readonly Instruction[];
  /** This tells for each register that it overwrites whether that is read afterwards. */
  readonly overwrites: Map<number, boolean>;
}

interface Followed {
  loads: PendingLoad[];
  /** A later probe may make the wave start its instruction again. These probes of it have done their work. */
  pc: number;
  accessesDone: number;
}

function isDirect({ name, modifiers }: Instruction): boolean {
  return name.includes('_load_lds') || modifiers.lds === 1;
}

function mayReachLds({ space }: LaneAccess): boolean {
  return space === 'local' || space === 'generic';
}

function probe(call: Probe['call'], inputs?: Probe['inputs']): Phase {
  return { writes: [], action: { kind: 'probe', call, inputs } };
}

export class MissingWaits {
  private readonly suspects = new Map<ProbePoint, Suspect>();
  private readonly followed = new WeakMap<WaveState, Followed>();
  private readonly ldsWrites = new WeakMap<Group, LdsWrites>();

  constructor(
    private readonly words: Int32Array,
    private readonly target: Target,
    private readonly code: CodeReader,
    private readonly sites: Sites,
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {}

  /** Adds probes to an instruction's phases, which have those of the other checks already. */
  withProbes(original: Original, phases: Phase[]): Phase[] {
    const { instruction, pc, mode } = original;
    const isFollowing = (mode & Mode.awaitsLoad) !== 0;
    if (!isFollowing && unitsOf(instruction).length === 0) return phases;
    const point = this.sites.pointAt(pc, WAIT_PHASE);
    const suspect = cached(this.suspects, point, () => this.suspectAt(original));
    if (!isFollowing)
      return suspect.load || suspect.write ? [probe((wave) => this.changeMode(wave >> 2)), ...phases] : phases;
    const { name } = instruction;
    const skipped = name.startsWith('s_cbranch_exec')
      ? new LookAhead(this.code, original.context, pc).skippedAccesses()
      : [];
    const isEventful =
      movesCounters(instruction) || arrivesAtBarrier(instruction) || name === 's_endpgm' || skipped.length > 0;
    const step = { ...suspect, original, point, isEventful, skipped, overwrites: new Map() };
    let accesses = 0;
    const probed = phases.flatMap((phase) => {
      const { action } = phase;
      if (action?.kind !== 'access' || !mayReachLds(action)) return [phase];
      const number = accesses++;
      const call: Probe['call'] = (wave, low, high) =>
        this.access(this.waves.at(wave), step, number, action, low, high);
      return [probe(call, [action.base.low, action.base.high]), phase];
    });
    return [probe((wave) => this.follow(wave, step)), ...probed];
  }

  private suspectAt({ instruction, pc, context, phases }: Original): Suspect {
    const units = unitsOf(instruction);
    if (units.length === 0) return {};
    if (isDirect(instruction)) return { write: 'direct' };
    const ahead = new LookAhead(this.code, context, pc);
    const destination = destinationOf(instruction);
    const writesLds = phases.some(
      ({ action }) => action?.kind === 'access' && mayReachLds(action) && action.transfer.kind !== 'load',
    );
    return {
      load: destination && ahead.mayUseEarly(destination, issuedTo(units)) ? destination : undefined,
      write: writesLds && ahead.mayReachBarrier(issuedTo(['local'])) ? 'plain' : undefined,
    };
  }

  private changeMode(at: number): false {
    this.words[at + INSTRUMENT_MODE] ^= Mode.awaitsLoad;
    return false;
  }

  private stateOf(wave: WaveState): Followed {
    const state = this.followed.get(wave) ?? { loads: [], pc: 0, accessesDone: 0 };
    if (state.pc === 0) this.followed.set(wave, state);
    return state;
  }

  private follow(record: WaveRef, step: Step): boolean {
    const wave = this.waves.at(record);
    const state = this.stateOf(wave);
    const { point, original } = step;
    if (state.pc === point.pc) return true;
    const lds = this.ldsWrites.get(wave.group);
    if (state.loads.length === 0 && !lds?.writes.length && !step.load && !step.write) {
      state.pc = 0;
      return this.changeMode(wave.at);
    }
    if (state.loads.length > 0) {
      this.diagnostics.begin(wave, point);
      const harmless = state.loads.filter((load) => !this.reportConflict(wave, step, load));
      if (!this.diagnostics.pass(wave, point)) return false;
      state.loads = harmless;
    }
    state.pc = point.pc;
    state.accessesDone = 0;
    if (!step.isEventful) return true;
    const { instruction } = original;
    for (const load of state.loads) load.inFlight &&= afterInstruction(load.inFlight, instruction, this.target);
    state.loads = state.loads.filter(({ inFlight }) => inFlight);
    if (step.load) {
      const lanes = this.waves.maskAt(wave, Scalar.execLo);
      const site = this.waves.siteOf(wave, point);
      state.loads.push({ ...step.load, site, lanes, inFlight: issuedTo(unitsOf(instruction)) });
    }
    if (lds) this.followLds(wave, step, lds);
    return true;
  }

  private followLds(wave: WaveState, { original: { instruction }, point, skipped }: Step, lds: LdsWrites): void {
    const { group } = wave;
    const hopedFor = skipped.length > 0 && this.waves.maskAt(wave, Scalar.execLo) === 0n ? skipped : [instruction];
    for (const write of lds.writes) {
      if (write.wave !== wave || !write.inFlight) continue;
      write.inFlight = afterInstruction(write.inFlight, instruction, this.target);
      for (const each of hopedFor) write.hoped &&= afterInstruction(write.hoped, each, this.target);
    }
    lds.dropWaited();
    if (instruction.name === 's_endpgm') lds.publish(wave, true);
    if (!arrivesAtBarrier(instruction) || lds.writes.length === 0) return;
    lds.arrive(wave, this.waves.siteOf(wave, point), !this.waves.arrivalsOf(group));
    for (let index = 0; index < group.waveCount; index++)
      this.words[registersOf(group.recordOf(index)) + INSTRUMENT_MODE] |= Mode.awaitsLoad;
  }

  private reportConflict(wave: WaveState, step: Step, load: PendingLoad): boolean {
    const { instruction, phases, context, pc } = step.original;
    const conflict = conflictWith(load, instruction, () => phases);
    if (!conflict) return false;
    const { use, register } = conflict;
    const inFlight = load.inFlight as InFlight;
    const lanes = load.lanes & (crossesLanes(instruction) ? -1n : this.waves.maskAt(wave, Scalar.execLo));
    if (isVector(register) && lanes === 0n) return false;
    if (use === 'overwrite') {
      const isRead = (): boolean => new LookAhead(this.code, context, pc).mayRead({ ...load, registers: [register] });
      if (landsLater(inFlight, unitsOf(instruction), this.target) || !cached(step.overwrites, register, isRead))
        return false;
    }
    const site = this.waves.siteOf(wave, step.point);
    const lane = isVector(register) ? firstLane(lanes) : undefined;
    this.diagnostics.add(keyOf(Category.wait, site.id), 1, () => ({
      violation: {
        kind: 'missing-wait',
        actor: wave.actor(site.stack, lane),
        issuer: wave.actor(load.site.stack, lane),
        counter: counterOf(unitsIn(inFlight)[0], this.target),
        register: registerName(register, load.half),
        use: use === 'overwrite' && unitsOf(instruction).length > 0 ? 'reload' : use,
      },
      classify: () => ERROR,
    }));
    return true;
  }

  private access(wave: WaveState, step: Step, number: number, access: LaneAccess, low: number, high: number): boolean {
    const state = this.stateOf(wave);
    const { group } = wave;
    const isNewLoad = step.load !== undefined && access.space === 'generic';
    const unsafe = this.ldsWrites.get(group)?.unsafeFor(wave, !this.waves.arrivalsOf(group)) ?? [];
    const isLoad = access.transfer.kind === 'load';
    if (number < state.accessesDone || (isLoad && !isNewLoad && unsafe.length === 0)) return true;
    const requests = laneRequests(this.words, this.target, wave.record, access, low, high) ?? [];
    const bytes = new LaneRanges(requests.filter(({ space }) => space === 'local'));
    const point = this.sites.pointAt(step.point.pc, ACCESS_PHASE - number);
    this.diagnostics.begin(wave, point);
    // Direct writes land in the order of their loads.
    if (step.write !== 'direct') unsafe.some((write) => this.reportOvertaking(wave, step, access, bytes, write));
    if (!this.diagnostics.pass(wave, point)) return false;
    state.accessesDone = number + 1;
    const local = bytes.requests.length;
    if (isNewLoad && (local === 0 || local === requests.length))
      state.loads[state.loads.length - 1].inFlight = issuedTo([local === 0 ? 'vector' : 'local']);
    if (!isLoad && local > 0) this.noteWrite(wave, step, access, bytes);
    return true;
  }

  private noteWrite(wave: WaveState, { write, point }: Step, { transfer }: LaneAccess, bytes: LaneRanges): void {
    const lds = this.ldsWrites.get(wave.group) ?? new LdsWrites();
    this.ldsWrites.set(wave.group, lds);
    const isDirect = write === 'direct';
    const mayBeFlag = transfer.kind === 'atomic' || bytes.end - bytes.start === transfer.bytes;
    if (mayBeFlag && !isDirect) lds.publish(wave, false);
    if (!write) return;
    const inFlight = issuedTo([isDirect ? 'vector' : 'local']);
    lds.writes.push({
      wave,
      site: this.waves.siteOf(wave, point),
      isDirect,
      bytes,
      inFlight,
      hoped: inFlight,
      safeFrom: Infinity,
    });
  }

  private reportOvertaking(
    wave: WaveState,
    step: Step,
    access: LaneAccess,
    bytes: LaneRanges,
    write: LdsWrite,
  ): boolean {
    const [own, written] = bytes.meeting(write.bytes) ?? [];
    if (!own || !written) return false;
    const site = this.waves.siteOf(wave, step.point);
    const operation = ({ load: 'read', store: 'write', atomic: 'atomic' } as const)[access.transfer.kind];
    const passed = write.wave === wave ? undefined : write.passed;
    const isMiscounted = passed ? write.wasMiscounted === true : !write.hoped;
    const category = isMiscounted ? Category.miscountedWait : Category.waitForLds;
    this.diagnostics.add(keyOf(category, site.id, write.site.id), 1, () => ({
      violation: {
        kind: 'missing-wait',
        actor: wave.actor(site.stack, own.lane),
        issuer: write.wave.actor(write.site.stack, written.lane),
        counter: counterOf(write.isDirect ? 'vector' : 'local', this.target),
        access: { space: 'local', address: BigInt(own.address), bytes: own.bytes, operation },
        isDirect: write.isDirect,
        isMiscounted,
        barrier: passed && write.wave.actor(passed.site.stack),
      },
      // Only the source tells whether the wait is the user's or a compiler's.
      classify: () => (write.isDirect && !isMiscounted ? ERROR : WARNING),
    }));
    return true;
  }
}
