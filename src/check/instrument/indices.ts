/** Follows the plans of strays.ts: it notes the lanes whose index strays, and reports them if they make an access. */
import type { WaveRef } from '../../common/addresses.js';
import { cached } from '../../common/collections.js';
import { type AddressRange, contains } from '../../common/ranges.js';
import { resolveGeneric } from '../../gpu/contract.js';
import type { Original, WorkerContext } from '../../gpu/instrument-contract.js';
import type { Phase, Probe } from '../../isa/ir/effects.js';
import { scalar } from '../../isa/ir/state.js';
import { Scalar } from '../../isa/registers.js';
import type { Access } from '../contract.js';
import type { AddressSource, IndexCheck, IndexPlan, PlannedAccess, StrayIndex } from '../strays.js';
import { Category, type Diagnostics, ERROR, keyOf, WARNING } from './diagnostics.js';
import { SHADOW_LAYOUTS } from './shadow-registers.js';
import type { ProbePoint, Sites } from './sites.js';
import type { WaveState } from './wave-state.js';
import type { Waves } from './waves.js';

const INDEX_PHASE = 31;
/** An address is followed through this many calls and returns. */
const MOST_HOPS = 12;

/** The keys are a check, then the calls that were open, and then a lane. The values are indices. */
type Strays = Map<IndexCheck, Map<string, Map<number, number>>>;

export class Indices {
  /** This code may be unoptimised. */
  private code: AddressRange[] = [];
  private plans: IndexPlan[] = [];
  private lastPlan: IndexPlan | undefined = undefined;
  private readonly checksAt = new Map<number, IndexCheck[]>();
  private readonly strays = new WeakMap<WaveState, Strays>();
  private reported: { readonly wave: WaveState; readonly pc: number; readonly lanes: ReadonlySet<number> } | undefined;
  private readonly words: Int32Array;

  constructor(
    private readonly worker: WorkerContext,
    private readonly sites: Sites,
    private readonly waves: Waves,
    private readonly diagnostics: Diagnostics,
  ) {
    this.words = worker.arena.words;
  }

  addCode(range: AddressRange): void {
    this.code.push(range);
  }

  forget(range: AddressRange): void {
    this.code = this.code.filter(({ start }) => !contains(range, start));
    this.plans = this.plans.filter((plan) => !contains(range, plan.range.start));
    this.lastPlan = undefined;
    for (const pc of this.checksAt.keys()) if (contains(range, pc)) this.checksAt.delete(pc);
  }

  adopt(plan: IndexPlan): void {
    this.plans.push(plan);
    for (const check of plan.checks) cached(this.checksAt, check.pc, () => []).push(check);
    this.worker.retranslate(plan.range);
  }

  /** Until a function has its plan, these phases stand for each of its instructions. */
  questionAt(pc: number): Phase[] | undefined {
    if (!this.code.some((range) => contains(range, pc)) || this.planAt(pc)) return undefined;
    const call = (): boolean => {
      this.diagnostics.ask({ kind: 'which-indices' });
      return false;
    };
    return [
      { writes: [], action: { kind: 'probe', call } },
      { writes: [], action: { kind: 'modeChanged' } },
    ];
  }

  /** Returns the phases to put before an instruction's own. */
  probesFor({ pc, context }: Original): Phase[] {
    const checks = this.checksAt.get(pc);
    const access = this.code.length > 0 ? this.planAt(pc)?.accesses.get(pc) : undefined;
    const probes: Probe[] = [];
    if (checks) probes.push({ kind: 'probe', call: (record) => this.noteStrays(this.waves.at(record), checks) });
    if (access) {
      const point = this.sites.pointAt(pc, INDEX_PHASE);
      const when = scalar(SHADOW_LAYOUTS[context.waveSize].mayStray).ne(0);
      probes.push({ kind: 'probe', when, call: (record) => this.beforeAccess(record, point, access) });
    }
    return probes.map((action) => ({ writes: [], action }));
  }

  /** Tells whether the access that the lane is making has been counted for its index. */
  hasCounted(wave: WaveState, pc: number, lane: number): boolean {
    const { reported } = this;
    return reported?.wave === wave && reported.pc === pc && reported.lanes.has(lane);
  }

  private planAt(pc: number): IndexPlan | undefined {
    if (!this.lastPlan || !contains(this.lastPlan.range, pc))
      this.lastPlan = this.plans.find(({ range }) => contains(range, pc));
    return this.lastPlan;
  }

  private isOn({ at }: WaveState, lane: number): boolean {
    return ((this.words[at + Scalar.execLo + (lane >> 5)] >>> lane) & 1) !== 0;
  }

  private callersOf(wave: WaveState): readonly number[] {
    wave.callers ??= this.waves.callersOf(wave, this.waves.depthOf(wave));
    return wave.callers.stack;
  }

  private noteStrays(wave: WaveState, checks: readonly IndexCheck[]): true {
    const { words } = this;
    for (const check of checks) {
      const { register, scale, offset, stride, array } = check;
      const row = wave.rowAt(register ?? 0);
      const bytes = array.count * stride;
      let lanes = this.strays
        .get(wave)
        ?.get(check)
        ?.get(`${this.callersOf(wave)}`);
      for (let lane = 0; lane < wave.size; lane++) {
        const distance = (Math.imul(words[row + lane], scale) + offset) | 0;
        const isStray = distance >>> 0 >= bytes && distance % stride === 0;
        if ((!isStray && !lanes) || !this.isOn(wave, lane)) continue;
        lanes ??= this.lanesFor(wave, check);
        if (isStray) lanes.set(lane, distance / stride);
        else lanes.delete(lane);
      }
    }
    return true;
  }

  private lanesFor(wave: WaveState, check: IndexCheck): Map<number, number> {
    const strays: Strays = this.strays.get(wave) ?? new Map();
    this.strays.set(wave, strays);
    this.words[wave.at + wave.layout.mayStray] = 1;
    const byCallers = cached(strays, check, () => new Map());
    return cached(byCallers, `${this.callersOf(wave)}`, () => new Map());
  }

  private beforeAccess(record: WaveRef, point: ProbePoint, planned: PlannedAccess): boolean {
    const { diagnostics, waves } = this;
    const wave = waves.at(record);
    const strays = this.strays.get(wave);
    // An earlier wave may have left the mark.
    if (!strays) this.words[wave.at + wave.layout.mayStray] = 0;
    if (!strays || this.worker.arena.records.isInDebuggerCall(record)) return true;
    diagnostics.begin(wave, point);
    const found = new Map<number, StrayIndex>();
    this.trace(strays, planned.sources, this.callersOf(wave), 0, MOST_HOPS, found);
    for (const [lane, stray] of found) {
      if (!this.isOn(wave, lane)) continue;
      const { id, stack } = waves.siteOf(wave, point);
      const isFlat = stray.index >= 0 && stray.index < (stray.array.flatCount ?? 0);
      diagnostics.add(keyOf(Category.outOfBounds, id, Number(isFlat)), 1, () => ({
        violation: {
          kind: 'out-of-bounds',
          actor: wave.actor(stack, lane),
          access: this.accessOf(wave, lane, planned),
          stray,
        },
        classify: () => (isFlat ? WARNING : ERROR),
      }));
    }
    this.reported = { wave, pc: point.pc, lanes: new Set(found.keys()) };
    return diagnostics.pass(wave, point);
  }

  private accessOf(wave: WaveState, lane: number, { register, offset, operation, bytes }: PlannedAccess): Access {
    const [low, high] = [register, register + 1].map((each) => this.words[wave.rowAt(each) + lane] >>> 0);
    const { space, address } = resolveGeneric('generic', high * 2 ** 32 + low + offset);
    return { space: space as Access['space'], address: BigInt(address), operation, bytes };
  }

  /** Adds the lanes for which an address in the function that `callers` lead to comes from a stray index. */
  private trace(
    strays: Strays,
    sources: readonly AddressSource[] | undefined,
    callers: readonly number[],
    reached: number,
    hops: number,
    found: Map<number, StrayIndex>,
  ): void {
    for (const source of hops > 0 ? (sources ?? []) : []) {
      const reach = reached + source.reach;
      if (source.kind === 'result') {
        const inner = [source.returnAddress, ...callers];
        this.trace(strays, this.planAt(source.callee)?.returned, inner, reach, hops - 1, found);
      } else if (source.kind === 'parameter') {
        const [call, ...outer] = callers;
        const passed = call === undefined ? undefined : this.planAt(call)?.passed.get(call)?.get(source.register);
        this.trace(strays, passed, outer, reach, hops - 1, found);
      } else if (reach < source.check.bytes) {
        const { array } = source.check;
        for (const [lane, index] of strays.get(source.check)?.get(`${callers}`) ?? [])
          if (!found.has(lane)) found.set(lane, { array, index, stack: [array.pc, ...callers] });
      }
    }
  }
}
