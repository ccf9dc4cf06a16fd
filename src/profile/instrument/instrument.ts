/**
 * The instrument that counts. A probe stands before each instruction that ends a run, by going elsewhere or by changing
 * exec, and before each access. Other instructions run at full speed, and get their counts from their runs at the end.
 */
import { cached, lastAtOrBefore } from '../../common/collections.js';
import { contains } from '../../common/ranges.js';
import type { Instrument, Workplace } from '../../gpu/instrument.js';
import type { Launch } from '../../gpu/launch.js';
import { WaveRecord } from '../../gpu/records.js';
import type { Instruction } from '../../isa/instruction.js';
import type { LaneAccess, Phase, Probe } from '../../isa/ir/effects.js';
import { type Int, int } from '../../isa/ir/integer.js';
import { scalarPair } from '../../isa/ir/state.js';
import { Scalar } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import { FIRST_SPARE_ROW, WaveField } from '../../jit/layout.js';
import type { Original } from '../../jit/region.js';
import { rowOffset } from '../../jit/wave-code.js';
import { type FunctionFacts, type Spot, type Statement, statementsIn, type ToCounter } from '../contract.js';
import type { Counts } from '../counts.js';
import { Accesses, AccessShape } from './access-counter.js';
import { type Context, KernelTally, RunTally, Site } from './tallies.js';
import { WaveTrail } from './wave-tally.js';

const WORD = 2 ** 32;

const Ending = { goesOn: 0, calls: 1, ends: 2, startsSpill: 3, endsSpill: 4 } as const;
type Ending = (typeof Ending)[keyof typeof Ending];

/** Instructions that do their work once for the wave, whichever lanes are on. */
const ONCE_FOR_THE_WAVE = /^(s_|v_(read|write|readfirst)lane|v_nop|(buffer|global)_(wb|inv|gl\d_inv))/;

function probe(call: Probe['call'], inputs: readonly Int[]): Phase {
  return { writes: [], action: { kind: 'probe', call, inputs } };
}

function writesExec(phases: readonly Phase[]): boolean {
  return phases.some(({ writes }) =>
    writes.some(({ kind, index }) => kind === 'scalar' && (index === Scalar.execLo || index === Scalar.execHi)),
  );
}

/** Spill code saves exec while it switches all lanes on, may set it to constants, and at last restores it. */
function endingOfExecWrite({ name, operands: { src0 } }: Instruction): Ending {
  if (src0?.kind !== 'integer') return Ending.endsSpill;
  return /^s_x?or_saveexec/.test(name) ? Ending.startsSpill : Ending.goesOn;
}

/** How an instruction ends its run, and the low word of the address where the next one begins. */
function endingOf({ instruction, pc, phases }: Original): [Ending, Int] | undefined {
  const action = phases.at(-1)?.action;
  const next = int((pc + instruction.size) | 0);
  if (action?.kind === 'branch') return [Ending.goesOn, action.condition.select(int(action.target | 0), next)];
  if (action?.kind === 'call') return [Ending.calls, action.target.low];
  if (action?.kind === 'jump') return [Ending.goesOn, action.target.low];
  if (action?.kind === 'service' && action.service.kind === 'end') return [Ending.ends, next];
  return writesExec(phases) ? [endingOfExecWrite(instruction), next] : undefined;
}

class Counter implements Instrument {
  private readonly words: Int32Array;
  private readonly accesses: Accesses;
  private code: Extract<ToCounter, { kind: 'loaded' }>[] = [];
  private readonly sites = new Map<Spot, Site>();
  private readonly kernels = new Map<Spot, KernelTally>();
  /** By rising start. */
  private readonly functions: FunctionFacts[] = [];
  private question?: Spot;
  /** By the wave's record. */
  private readonly trails = new Map<number, WaveTrail>();
  private lastRecord = 0;
  private lastTrail = new WaveTrail();

  constructor(private readonly workplace: Workplace) {
    this.words = workplace.arena.words;
    this.accesses = new Accesses(workplace);
  }

  rewrite(original: Original): readonly Phase[] {
    const { instruction, pc, phases, context } = original;
    const spot = this.spotOf(pc);
    if (spot === undefined) return phases;
    const isVector = !ONCE_FOR_THE_WAVE.test(instruction.name);
    const site = cached(this.sites, spot, () => new Site(spot, instruction.size, isVector));
    const [ending, nextAddress] = endingOf(original) ?? [];
    if (ending === undefined || !nextAddress) {
      return phases.flatMap((phase) =>
        phase.action?.kind === 'access' ? this.probedAccess(phase, phase.action, site, context.waveSize) : phase,
      );
    }
    const call = this.runEnder(site, ending, pc);
    return [probe(call, [nextAddress]), ...phases];
  }

  interrupted(): Spot | undefined {
    return this.question;
  }

  receive(received: unknown): void {
    const message = received as ToCounter;
    if (message.kind === 'facts')
      this.functions.splice(this.functionIndexAt(message.facts.start) + 1, 0, message.facts);
    else if (message.kind === 'loaded') this.code.push(message);
    else this.code = this.code.filter(({ range }) => range.start !== message.range.start);
  }

  dispatchStarted(launch: Launch): void {
    const kernel = this.kernelOf(launch);
    if (kernel) kernel.dispatches++;
  }

  flush(closing: boolean): void {
    if (!closing) return;
    for (const [record, trail] of this.trails) this.cutShort(record, trail);
    this.workplace.tell(Array.from(this.kernels.values(), (kernel) => kernel.finish(this.sites)));
  }

  private spotOf(address: number): Spot | undefined {
    const code = this.code.find(({ range }) => contains(range, address));
    return code && address + code.toSpot;
  }

  private kernelOf({ dispatch, waveSize }: Launch): KernelTally | undefined {
    const entry = this.spotOf(dispatch.entryAddress);
    return entry === undefined ? undefined : cached(this.kernels, entry, () => new KernelTally(entry, waveSize));
  }

  private probedAccess(phase: Phase, access: LaneAccess, site: Site, waveSize: WaveSize): Phase[] {
    if (access.space === 'private' && !access.buffer) return [phase];
    const shape = new AccessShape(access, waveSize);
    const call = (record: number, low: number, high: number): true => {
      const context = this.contextOf(record, this.trailOf(record));
      if (site.countsContext !== context) site.counts = context.countsAt(site.spot);
      site.countsContext = context;
      this.accesses.count(site.counts as Counts, record, shape, low, high);
      return true;
    };
    const { low, high } = access.base;
    const action = { kind: 'probe', call, inputs: [low, high], when: access.buffer && high.ne(0) } as const;
    if (phase.writes.length === 0) return [{ writes: [], action }, phase];
    // The probe needs the rows that the phase writes, and the access needs its base from before those writes.
    const kept = rowOffset(FIRST_SPARE_ROW, waveSize) >> 2;
    const keep = [low, high].map((value, word) => ({ kind: 'scalar', index: kept + word, value }) as const);
    return [
      { writes: [...phase.writes, ...keep], action },
      { writes: [], action: { ...access, base: scalarPair(kept) } },
    ];
  }

  private runEnder(site: Site, ending: Ending, pc: number): Probe['call'] {
    const { range, toSpot } = this.code.find((code) => contains(code.range, pc)) as Counter['code'][number];
    const highPart = pc - (pc % WORD);
    return (record, nextLow) => {
      const trail = this.trailOf(record);
      const context = this.contextOf(record, trail);
      const run =
        site.runContext === context && site.run?.first === trail.first ? site.run : this.find(site, context, trail);
      if (!run) return false;
      this.noteExec(record, trail);
      trail.count(run);
      const next = highPart + (nextLow >>> 0);
      trail.first = contains(range, next) ? next + toSpot : (this.spotOf(next) ?? 0);
      if (ending === Ending.calls) {
        run.callee ??= context.calleeOf(run);
        trail.contexts[this.depthOf(record) + 1] = run.callee;
      } else if (ending === Ending.ends) trail.end(run);
      else if (ending !== Ending.goesOn) trail.isSpilling = ending === Ending.startsSpill;
      return true;
    };
  }

  /** Undefined until the main thread has answered the question. */
  private find(site: Site, context: Context, { first, kernel }: WaveTrail): RunTally | undefined {
    const last = site.spot;
    const runs = cached(context.runs, last, () => new Map<Spot, RunTally>());
    if (!runs.has(first)) {
      const facts = this.functions[this.functionIndexAt(first)];
      this.question = first;
      if (!facts || !contains(facts, first)) return undefined;
      const statements = statementsIn(facts, { first, last });
      const slotsOf = (some: readonly Statement[]): number[] =>
        [...new Set(some.flatMap(({ lines }) => lines))].map((line) => kernel.slotOf(line));
      const closing = statements.filter(({ onlyEndsWave }) => onlyEndsWave);
      runs.set(first, new RunTally(first, last, slotsOf(statements), slotsOf(closing), facts.callRanks.get(last) ?? 0));
    }
    site.runContext = context;
    site.run = runs.get(first);
    return site.run;
  }

  private functionIndexAt(spot: Spot): number {
    return lastAtOrBefore(this.functions, spot, ({ start }) => start);
  }

  private trailOf(record: number): WaveTrail {
    if (record !== this.lastRecord) this.lastTrail = cached(this.trails, record, () => new WaveTrail());
    this.lastRecord = record;
    const trail = this.lastTrail;
    const id = this.words[(record >> 2) + WaveRecord.id];
    if (trail.id !== id) {
      const kernel = this.kernelOf(this.workplace.launchOf(record)) as KernelTally;
      trail.begin(id, kernel, this.words[(record >> 2) + Scalar.execLo], this.highExec(record, kernel));
    }
    return trail;
  }

  private depthOf(record: number): number {
    return this.words[(record + WaveField.depth) >> 2];
  }

  private contextOf(record: number, trail: WaveTrail): Context {
    return trail.contexts[this.depthOf(record)];
  }

  private highExec(record: number, { waveSize }: KernelTally): number {
    return waveSize === 64 ? this.words[(record >> 2) + Scalar.execHi] : 0;
  }

  private noteExec(record: number, trail: WaveTrail): void {
    trail.noteExec(this.words[(record >> 2) + Scalar.execLo], this.highExec(record, trail.kernel));
  }

  /** A fault or a timeout has left the wave in the middle of a run, which counts up to its pc. */
  private cutShort(record: number, trail: WaveTrail): void {
    const pc = this.spotOf(this.workplace.arena.readLong(record + WaveField.pc));
    if (trail.id === 0 || trail.id !== this.words[(record >> 2) + WaveRecord.id] || pc === undefined) return;
    if (pc <= trail.first) return;
    const run = new RunTally(trail.first, pc - 1, [], [], 0);
    const runs = cached(this.contextOf(record, trail).runs, run.last, () => new Map<Spot, RunTally>());
    this.noteExec(record, trail);
    trail.count(cached(runs, run.first, () => run));
    trail.kernel.cutRuns.push(trail.cutAt(pc));
  }
}

export function createInstrument(workplace: Workplace): Instrument {
  return new Counter(workplace);
}
