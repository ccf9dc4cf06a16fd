/**
 * This instrument counts. A probe stands before each access, and before each instruction that ends a span by jumping or
 * by changing exec. Other instructions run at full speed, and get their counts from their spans at the end.
 */
import type { WaveRef } from '../../common/addresses.js';
import { cached, lastAtOrBefore } from '../../common/collections.js';
import { contains } from '../../common/ranges.js';
import {
  FIRST_SPARE_ROW,
  type Instrument,
  type Launch,
  type Original,
  type RecordReader,
  scalarInRow,
  type WorkerContext,
} from '../../gpu/instrument-contract.js';
import type { Instruction } from '../../isa/instruction.js';
import type { LaneAccess, Phase, Probe } from '../../isa/ir/effects.js';
import { type Int, int } from '../../isa/ir/integer.js';
import { scalarPair } from '../../isa/ir/state.js';
import { Scalar } from '../../isa/registers.js';
import type { WaveSize } from '../../isa/targets.js';
import { type CodeOffset, type FunctionFacts, type Statement, statementsIn, type ToCounter } from '../contract.js';
import type { Counts } from '../counts.js';
import { AccessCounter, AccessShape } from './access-counter.js';
import { type CallContext, CountedInstruction, KernelTally, SpanTally } from './tallies.js';
import { WaveTally } from './wave-tally.js';

const WORD = 2 ** 32;

const Ending = { goesOn: 0, calls: 1, ends: 2, startsSpill: 3, endsSpill: 4 } as const;
type Ending = (typeof Ending)[keyof typeof Ending];

/** These instructions do their work once for the wave, whichever lanes are on. */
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

/** Returns how an instruction ends its span, and the low word of the address where the next span begins. */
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
  private readonly records: RecordReader;
  private readonly accesses: AccessCounter;
  private code: Extract<ToCounter, { kind: 'loaded' }>[] = [];
  private readonly instructions = new Map<CodeOffset, CountedInstruction>();
  private readonly kernels = new Map<CodeOffset, KernelTally>();
  /** The functions are sorted by their start. */
  private readonly functions: FunctionFacts[] = [];
  private question?: CodeOffset;
  private readonly waves = new Map<WaveRef, WaveTally>();
  private lastRecord = 0;
  private lastWave = new WaveTally();

  constructor(private readonly worker: WorkerContext) {
    this.records = worker.arena.records;
    this.accesses = new AccessCounter(worker);
  }

  rewrite(original: Original): readonly Phase[] {
    const { instruction, pc, phases, context } = original;
    const codeOffset = this.codeOffsetOf(pc);
    if (codeOffset === undefined) return phases;
    const isVector = !ONCE_FOR_THE_WAVE.test(instruction.name);
    const counted = cached(
      this.instructions,
      codeOffset,
      () => new CountedInstruction(codeOffset, instruction.size, isVector),
    );
    const [ending, nextAddress] = endingOf(original) ?? [];
    if (ending === undefined || !nextAddress) {
      return phases.flatMap((phase) =>
        phase.action?.kind === 'access' ? this.probedAccess(phase, phase.action, counted, context.waveSize) : phase,
      );
    }
    const call = this.spanEndProbe(counted, ending, pc);
    return [probe(call, [nextAddress]), ...phases];
  }

  interrupted(): CodeOffset | undefined {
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
    for (const [record, wave] of this.waves) this.cutShort(record, wave);
    this.worker.tell(Array.from(this.kernels.values(), (kernel) => kernel.finish(this.instructions)));
  }

  private codeOffsetOf(address: number): CodeOffset | undefined {
    const code = this.code.find(({ range }) => contains(range, address));
    return code && address + code.toCodeOffset;
  }

  private kernelOf({ dispatch, waveSize }: Launch): KernelTally | undefined {
    const entry = this.codeOffsetOf(dispatch.entryAddress);
    return entry === undefined ? undefined : cached(this.kernels, entry, () => new KernelTally(entry, waveSize));
  }

  private probedAccess(phase: Phase, access: LaneAccess, counted: CountedInstruction, waveSize: WaveSize): Phase[] {
    if (access.space === 'private' && !access.buffer) return [phase];
    const shape = new AccessShape(access, waveSize);
    const call = (record: WaveRef, low: number, high: number): true => {
      const context = this.contextOf(record, this.waveAt(record));
      if (counted.countsContext !== context) counted.counts = context.countsAt(counted.codeOffset);
      counted.countsContext = context;
      this.accesses.count(counted.counts as Counts, record, shape, low, high);
      return true;
    };
    const { low, high } = access.base;
    const action = { kind: 'probe', call, inputs: [low, high], when: access.buffer && high.ne(0) } as const;
    if (phase.writes.length === 0) return [{ writes: [], action }, phase];
    // The probe needs the rows that the phase writes, and the access needs its base from before those writes.
    const kept = scalarInRow(FIRST_SPARE_ROW, waveSize);
    const keep = [low, high].map((value, word) => ({ kind: 'scalar', index: kept + word, value }) as const);
    return [
      { writes: [...phase.writes, ...keep], action },
      { writes: [], action: { ...access, base: scalarPair(kept) } },
    ];
  }

  private spanEndProbe(counted: CountedInstruction, ending: Ending, pc: number): Probe['call'] {
    const { range, toCodeOffset } = this.code.find((code) => contains(code.range, pc)) as Counter['code'][number];
    const highPart = pc - (pc % WORD);
    return (record, nextLow) => {
      const wave = this.waveAt(record);
      const context = this.contextOf(record, wave);
      const span =
        counted.spanContext === context && counted.span?.first === wave.first
          ? counted.span
          : this.find(counted, context, wave);
      if (!span) return false;
      this.noteExec(record, wave);
      wave.count(span);
      const next = highPart + (nextLow >>> 0);
      wave.first = contains(range, next) ? next + toCodeOffset : (this.codeOffsetOf(next) ?? 0);
      if (ending === Ending.calls) {
        span.callee ??= context.calleeOf(span);
        wave.contexts[this.records.depth(record) + 1] = span.callee;
      } else if (ending === Ending.ends) wave.end(span);
      else if (ending !== Ending.goesOn) wave.isSpilling = ending === Ending.startsSpill;
      return true;
    };
  }

  /** Returns undefined until the main thread has answered the question. */
  private find(counted: CountedInstruction, context: CallContext, { first, kernel }: WaveTally): SpanTally | undefined {
    const last = counted.codeOffset;
    const spans = cached(context.spans, last, () => new Map<CodeOffset, SpanTally>());
    if (!spans.has(first)) {
      const facts = this.functions[this.functionIndexAt(first)];
      this.question = first;
      if (!facts || !contains(facts, first)) return undefined;
      const statements = statementsIn(facts, { first, last });
      const slotsOf = (some: readonly Statement[]): number[] =>
        [...new Set(some.flatMap(({ lines }) => lines))].map((line) => kernel.slotOf(line));
      const closing = statements.filter(({ onlyEndsWave }) => onlyEndsWave);
      spans.set(
        first,
        new SpanTally(first, last, slotsOf(statements), slotsOf(closing), facts.callRanks.get(last) ?? 0),
      );
    }
    counted.spanContext = context;
    counted.span = spans.get(first);
    return counted.span;
  }

  private functionIndexAt(codeOffset: CodeOffset): number {
    return lastAtOrBefore(this.functions, codeOffset, ({ start }) => start);
  }

  private waveAt(record: WaveRef): WaveTally {
    if (record !== this.lastRecord) this.lastWave = cached(this.waves, record, () => new WaveTally());
    this.lastRecord = record;
    const wave = this.lastWave;
    const id = this.records.waveId(record);
    if (wave.id !== id) {
      const kernel = this.kernelOf(this.worker.launchOf(record)) as KernelTally;
      wave.begin(id, kernel, this.records.scalar(record, Scalar.execLo), this.highExec(record, kernel));
    }
    return wave;
  }

  private contextOf(record: WaveRef, wave: WaveTally): CallContext {
    return wave.contexts[this.records.depth(record)];
  }

  private highExec(record: WaveRef, { waveSize }: KernelTally): number {
    return waveSize === 64 ? this.records.scalar(record, Scalar.execHi) : 0;
  }

  private noteExec(record: WaveRef, wave: WaveTally): void {
    wave.noteExec(this.records.scalar(record, Scalar.execLo), this.highExec(record, wave.kernel));
  }

  /** A fault or a timeout has left the wave in the middle of a span, which counts up to its pc. */
  private cutShort(record: WaveRef, wave: WaveTally): void {
    const pc = this.codeOffsetOf(this.records.pc(record));
    if (wave.id === 0 || wave.id !== this.records.waveId(record) || pc === undefined) return;
    if (pc <= wave.first) return;
    const span = new SpanTally(wave.first, pc - 1, [], [], 0);
    const spans = cached(this.contextOf(record, wave).spans, span.last, () => new Map<CodeOffset, SpanTally>());
    this.noteExec(record, wave);
    wave.count(cached(spans, span.first, () => span));
    wave.kernel.unfinishedSpans.push(wave.cutAt(pc));
  }
}

export function createInstrument(worker: WorkerContext): Instrument {
  return new Counter(worker);
}
