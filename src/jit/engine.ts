import { ARENA_ADDRESS, type WaveRef } from '../common/addresses.js';
import { cached } from '../common/collections.js';
import type { AddressRange } from '../common/ranges.js';
import { INDEX_MODE, INSTRUMENT_MODE } from '../isa/ir/state.js';
import { Scalar } from '../isa/registers.js';
import { TRANSLATED_MODE_BITS } from '../isa/semantics/mode.js';
import { meaningOf } from '../isa/semantics/table.js';
import type { Target } from '../isa/targets.js';
import type { AccessOptions } from './access.js';
import { Assembler, type Callee, ValueType } from './assembler.js';
import { ConstantPool } from './constant-pool.js';
import { BLOCK_BITS, CACHE_LINE_WORDS, CACHE_MASK, type DispatchLocals, emitDispatch, INDEX_MODE_SHIFT, INSTRUMENT_MODE_SHIFT } from './dispatcher.js';
import { type EngineHost, Exit, type OtherService } from './host.js';
import { ENTRY_CACHE_BYTES, LANE_NUMBERS, QUAD_MASKS, WaveField } from './layout.js';
import { withoutInlining } from './prepare.js';
import { findBlocks, type Rewrite } from './region.js';
import { RegionCompiler } from './region-compiler.js';
import { Routines } from './routines.js';
import { withWholeDivisions } from './whole-divisions.js';

/** Code is translated for a variant: these flags, the wave's two modes, and the bits of MODE that change results. */
export const Flag = { wave32: 1 << 24, stepping: 1 << 25 } as const;

export interface EngineOptions {
  readonly memory: WebAssembly.Memory;
  readonly target: Target;
  /** Generated code notes where lanes are switched off, and looks out for watched ranges. */
  readonly debuggable: boolean;
  /** A wave can give way between two accesses to memory, even in code with no loop. */
  readonly preemptive: boolean;
  /** This engine's own memory: `ENTRY_CACHE_BYTES`, and then `CONSTANT_POOL_BYTES`. */
  readonly cacheAddress: number;
  readonly windowRow: AccessOptions['windowRow'];
  readonly rewrite?: Rewrite;
}

interface Region extends AddressRange {
  readonly slot: number;
  readonly variant: number;
  readonly blockStarts: readonly number[];
  readonly releases: readonly (() => void)[];
}

/** Runs waves, translating their code as they reach it. Each worker has its own. */
export class Engine {
  private readonly words: Int32Array;
  private readonly table = new WebAssembly.Table({ element: 'anyfunc', initial: 64 });
  private readonly pool: ConstantPool;
  private routines: Routines;
  private accesses: AccessOptions;
  private readonly dispatch: (wave: WaveRef, flags: number, entry: number) => number;
  /** The keys are a variant, and then a pc. */
  private readonly entries = new Map<number, Map<number, number>>();
  private regions: Region[] = [];
  private readonly freeSlots: number[] = [];
  private slotsUsed = 1;

  constructor(
    private readonly options: EngineOptions,
    private readonly host: EngineHost,
  ) {
    const { memory } = options;
    this.words = new Int32Array(memory.buffer);
    for (let word = 0; word < 64; word++) {
      this.words[(QUAD_MASKS >> 2) + word] = -(((word >> 2) >> (word & 3)) & 1);
      this.words[(LANE_NUMBERS >> 2) + word] = word;
    }
    this.pool = new ConstantPool(this.words, options.cacheAddress + ENTRY_CACHE_BYTES);
    this.accesses = { features: options.target, watchable: options.debuggable, windowRow: options.windowRow };
    this.routines = new Routines(memory, host, this.accesses);
    const code = new Assembler({ parameters: [ValueType.i32, ValueType.i32, ValueType.i32], results: [ValueType.i32] }, 'dispatcher');
    const exit = code.local(ValueType.i32);
    this.emitDispatch(code, { wave: 0, flags: 1, entry: 2, exit });
    this.dispatch = this.link(code.get(exit)).call as Engine['dispatch'];
  }

  /** For generated code that runs waves itself, and is given to `link`. After `Exit.unknownPc`, `run` has to go on. */
  emitDispatch(code: Assembler, locals: DispatchLocals): void {
    emitDispatch(code, locals, this.options.cacheAddress, this.options.rewrite !== undefined);
  }

  link(code: Assembler): Callee {
    return code.link(this.options.memory, this.table);
  }

  /** Returns an `Exit`. With `pastBreakpoint`, one at the wave's present pc does not count. */
  run(wave: WaveRef, flags: number, pastBreakpoint: boolean): number {
    let exit = pastBreakpoint ? this.enter(wave, flags) : this.dispatch(wave, flags, 0);
    while (exit === Exit.unknownPc) {
      exit = this.host.isBreakpoint(this.pcOf(wave)) ? Exit.breakpoint : this.enter(wave, flags);
    }
    return exit;
  }

  /** Generates all code anew. With a tape, it is recorded or replayed from now on. A replay never overspends. */
  changeAccesses(changes: Pick<AccessOptions, 'tape' | 'reach' | 'guardsWrites'>): void {
    this.accesses = { ...this.accesses, ...changes };
    this.routines = new Routines(this.options.memory, this.host, this.accesses);
    this.forget([{ start: 0, end: Number.POSITIVE_INFINITY }]);
  }

  /**
   * Translates one region that another engine has run and this one lacks, and returns whether there was any. `words`
   * is the other's memory, with its cache at the same address. It may be running, as any pc can be translated.
   */
  translateLike(words: Int32Array): boolean {
    const first = this.options.cacheAddress >> 2;
    for (let line = first; line < first + ENTRY_CACHE_BYTES / 4; line += CACHE_LINE_WORDS) {
      const variant = words[line + 1] & ((1 << INSTRUMENT_MODE_SHIFT) - 1);
      if (words[line + 2] === 0 || variant & Flag.stepping) continue;
      const pc = ARENA_ADDRESS + (words[line] >>> 0);
      if (!this.entriesOf(variant).has(pc) && this.translate(pc, variant) !== undefined) return true;
    }
    return false;
  }

  serviceOf(exit: number): OtherService {
    return this.routines.serviceOf(exit);
  }

  /** Drops what was translated from these addresses: their code has gone, or a breakpoint there has come or gone. */
  forget(ranges: readonly AddressRange[]): void {
    if (ranges.length === 0) return;
    const stale = (region: Region): boolean =>
      ranges.some(({ start, end }) => start < region.end && region.start < end);
    for (const region of this.regions.filter(stale)) {
      for (const pc of region.blockStarts) this.entriesOf(region.variant).delete(pc);
      this.freeSlots.push(region.slot);
      for (const release of region.releases) release();
    }
    this.regions = this.regions.filter((region) => !stale(region));
    this.words.fill(0, this.options.cacheAddress >> 2, (this.options.cacheAddress + ENTRY_CACHE_BYTES) >> 2);
  }

  private pcOf(wave: WaveRef): number {
    const at = (wave + WaveField.pc) >> 2;
    return (this.words[at] >>> 0) + (this.words[at + 1] >>> 0) * 2 ** 32;
  }

  private entriesOf(variant: number): Map<number, number> {
    return cached(this.entries, variant, () => new Map());
  }

  private enter(wave: WaveRef, flags: number): number {
    const { words } = this;
    const pc = this.pcOf(wave);
    const scalars = (wave + WaveField.scalars) >> 2;
    const variant =
      (words[scalars + Scalar.mode] & TRANSLATED_MODE_BITS) |
      (words[scalars + INDEX_MODE] << INDEX_MODE_SHIFT) |
      (this.options.rewrite ? words[scalars + INSTRUMENT_MODE] << INSTRUMENT_MODE_SHIFT : 0) |
      flags;
    const entry = this.entriesOf(variant).get(pc) ?? this.translate(pc, variant);
    if (entry === undefined) return Exit.noCode;
    // A breakpoint stays out of the cache, so that reaching it is a miss.
    if (!this.host.isBreakpoint(pc)) {
      const line = (this.options.cacheAddress + ((pc << 2) & CACHE_MASK)) >> 2;
      words[line] = pc;
      words[line + 1] = variant;
      words[line + 2] = entry;
    }
    return this.dispatch(wave, flags, entry);
  }

  private translate(pc: number, variant: number): number | undefined {
    return withoutInlining(() => this.addRegion(pc, variant));
  }

  private addRegion(pc: number, variant: number): number | undefined {
    const { host, options } = this;
    const entries = this.entriesOf(variant);
    const waveSize = variant & Flag.wave32 ? 32 : 64;
    const stepping = (variant & Flag.stepping) !== 0;
    const isBreakpoint = (address: number): boolean => host.isBreakpoint(address);
    const context = {
      target: options.target,
      waveSize,
      mode: variant & TRANSLATED_MODE_BITS,
      indexMode: (variant >>> INDEX_MODE_SHIFT) & 15,
    } as const;
    const mode = variant >>> INSTRUMENT_MODE_SHIFT;
    const blocks = findBlocks({
      entry: pc,
      context,
      phasesOf: (instruction, address) => {
        const phases = meaningOf(instruction, address, context);
        return options.rewrite?.({ instruction, pc: address, context, mode, phases }) ?? phases;
      },
      stepping,
      preemptive: options.preemptive,
      codeAt: (address) => host.codeAt(address),
      isTaken: (address) => entries.has(address) || isBreakpoint(address),
    });
    if (blocks.length === 0) return undefined;

    const dropsUnread = !options.debuggable && !options.rewrite;
    const shortened = dropsUnread ? blocks.map((block) => withWholeDivisions(block, context)) : blocks;
    const compiler = new RegionCompiler(shortened, this.routines, {
      waveSize,
      stepping,
      debuggable: options.debuggable,
      preemptive: options.preemptive,
      exact: this.accesses.tape?.replays,
      pool: this.pool,
      dropsUnread,
      isBreakpoint,
    });
    const slot = this.freeSlots.pop() ?? this.slotsUsed++;
    if (slot >= this.table.length) this.table.grow(this.table.length);
    this.table.set(slot, compiler.compile().link(options.memory).call);
    const blockStarts = blocks.map((block) => block[0].pc);
    for (const [number, start] of blockStarts.entries()) entries.set(start, (slot << BLOCK_BITS) | number);
    this.regions.push({
      slot,
      variant,
      blockStarts,
      releases: this.routines.claimNumbers(),
      start: blockStarts[0],
      end: blocks.flat().reduce((end, step) => Math.max(end, step.next), 0),
    });
    return entries.get(pc);
  }
}
