import type { Action, LaneAccess, Phase, Probe, ScalarLoad } from '../isa/ir/effects.js';
import type { Node } from '../isa/ir/node.js';
import type { WaveSize } from '../isa/targets.js';
import { Assembler, type Label, type Signature, ValueType } from './assembler.js';
import type { ConstantPool } from './constant-pool.js';
import { Exit } from './host.js';
import { WaveField } from './layout.js';
import { ALL, findLiveRegisters, type Liveness } from './liveness.js';
import { FENCE, i32, i64 } from './opcodes.js';
import { type Block, inputsOf, lastAction, type Step, sharesMemory, staysOnInstruction } from './region.js';
import type { Routines } from './routines.js';
import { emitQuickScalarLoad } from './scalar-load.js';
import { Segment } from './segment.js';
import { SegmentCompiler } from './segment-compiler.js';
import { ShapeSlots, SLOT_BITS } from './shape-slots.js';
import { Simplifier } from './simplifier.js';
import { rangesOf } from './subroutine.js';
import { rowOffset } from './wave-code.js';
import { emitNoteSwitchedOff } from './wave-routines.js';

/** Takes a wave and the number of a block, and returns an `Exit`. */
export const REGION_SIGNATURE: Signature = { parameters: [ValueType.i32, ValueType.i32], results: [ValueType.i32] };

const WAVE = 0;
const BLOCK = 1;

/** Past these, V8 spills a segment's values, and the CPU no longer overlaps one quad's work with the next. */
const SEGMENT_ROWS = 24;
const SEGMENT_WEIGHT = 140;

export interface RegionOptions {
  readonly waveSize: WaveSize;
  readonly stepping: boolean;
  /** Lanes are tracked. */
  readonly debuggable: boolean;
  /** A register that nothing will read may be wrong at a stop. */
  readonly dropsUnread: boolean;
  /** A turn can also end after an instruction that shares memory. */
  readonly preemptive?: boolean;
  /** A block is not begun unless the budget covers it. */
  readonly exact?: boolean;
  readonly pool?: ConstantPool;
  isBreakpoint(pc: number): boolean;
}

/** Emits a region as one function, in which any block can be the first. */
export class RegionCompiler {
  private readonly code = new Assembler(REGION_SIGNATURE, 'region');
  private readonly budget = this.code.local(ValueType.i32);
  private readonly exitPc = this.code.local(ValueType.i32);
  private readonly exit = this.code.local(ValueType.i32);
  private readonly scalarLoadLocals = {
    length: this.code.local(ValueType.i64),
    registers: this.code.local(ValueType.i32),
    vector: this.code.local(ValueType.v128),
  };
  private readonly segments: SegmentCompiler;
  private readonly shapes = new ShapeSlots();
  private readonly blockNumbers: ReadonlyMap<number, number>;
  private readonly liveness: Liveness | undefined;
  private segment: Segment;
  /** These registers are live after the segment's last phase. */
  private live = ALL;
  /** The end of label n is the start of block n. */
  private labels: Label[] = [];
  private dispatch: Label = { depth: 0 };
  private leave: Label = { depth: 0 };
  private blockNumber = 0;
  /** Instructions of this block that are done, and not yet taken from the budget. */
  private done = 0;

  constructor(
    private readonly blocks: readonly Block[],
    private readonly routines: Routines,
    private readonly options: RegionOptions,
  ) {
    this.segments = new SegmentCompiler(this.code, options.waveSize, WAVE, options.pool);
    this.segment = new Segment(new Simplifier(options.waveSize));
    this.liveness = options.dropsUnread ? findLiveRegisters(blocks) : undefined;
    this.blockNumbers = new Map(blocks.map((block, number) => [block[0].pc, number]));
  }

  compile(): Assembler {
    const { code, blocks } = this;
    code.get(WAVE).memory(i32.load, WaveField.budget).set(this.budget);
    code.block((leave) => {
      this.leave = leave;
      code.loop((dispatch) => {
        this.dispatch = dispatch;
        this.labels = blocks.map(() => code.openBlock()).reverse();
        code.get(BLOCK).jumpByIndex(this.labels);
        for (const [number, block] of blocks.entries()) {
          code.close();
          this.blockNumber = number;
          this.emitBlock(block);
        }
      });
    });
    code.get(WAVE).get(this.exitPc).memory(i32.store, WaveField.pc);
    code.get(WAVE).get(this.budget).memory(i32.store, WaveField.budget);
    return code.get(this.exit);
  }

  private emitBlock(block: Block): void {
    this.done = 0;
    this.segment = new Segment(this.segment.simplifier);
    if (this.options.exact) {
      this.code.get(this.budget).i32(block.length).op(i32.lt_s).when(() => this.leaveAt(block[0].pc, Exit.outOfBudget));
    }
    this.shapes.forget();
    for (const step of block) {
      const { ballots } = this.segment;
      for (const phase of step.phases) this.emitPhase(phase, step);
      this.segment.dropTemporaries();
      if (this.isFull(this.segment.ballots > ballots)) this.flush([]);
      this.done++;
    }
    const last = block[block.length - 1];
    if (isTransfer(lastAction(last))) return;
    this.flush([]);
    this.spend(this.done);
    if (this.options.preemptive && sharesMemory(last)) this.yieldIfSpent(last.next);
    this.fallTo(last.next);
  }

  /** A new mask is mostly read by the next instruction, which is far cheaper within the same segment. */
  private isFull(hasNewMask: boolean): boolean {
    const { rows, weight } = this.segment;
    const slack = hasNewMask ? 1.4 : 1;
    return rows.size >= SEGMENT_ROWS * slack || weight > SEGMENT_WEIGHT * slack;
  }

  private emitPhase(phase: Phase, step: Step): void {
    this.shapes.note(phase);
    if (this.liveness?.idle.has(phase)) return;
    const { writes, action: wanted } = phase;
    const action = wanted?.kind === 'lanesDiverged' && !this.options.debuggable ? undefined : wanted;
    // V8 branches on a comparison itself only if it gives 0 or 1.
    const expressions = action?.kind === 'branch' ? [action.condition.toInt().node] : inputsOf(action);
    let inputs = this.segment.add(writes, expressions);
    if (!inputs) {
      this.flush([]);
      inputs = this.segment.add(writes, expressions);
    }
    if (!inputs) throw new Error(`A phase of the instruction at 0x${step.pc.toString(16)} depends on its own result`);
    // A write under a new exec does not hide the segment's own.
    this.live = (this.liveness?.afterWrites.get(phase) ?? ALL) | (this.segment.hasChangedExec ? this.live : 0n);
    if (action) this.emitAction(action, this.flush(inputs, action), step);
  }

  private flush(wanted: readonly Node[], action?: Action): number[] {
    const next = this.segment.next(action);
    if (this.liveness) this.segment.dropUnread(this.live);
    const locals = this.segments.emit(this.segment, wanted);
    this.segment = next;
    return locals;
  }

  private emitAction(action: Action, inputs: readonly number[], step: Step): void {
    const { code, routines } = this;
    const { waveSize } = this.options;
    if (isTransfer(action)) this.spend(this.done + 1);
    switch (action.kind) {
      case 'access':
        this.emitAccess(action, inputs, step);
        break;
      case 'scalarLoad':
        this.emitScalarLoad(action, inputs, step);
        break;
      case 'copyVector':
      case 'copyScalar':
        code.get(WAVE).get(inputs[0]).get(inputs[1]).call(routines[action.kind](waveSize));
        break;
      case 'subroutine':
        code.get(WAVE);
        for (const { row } of rangesOf(action)) code.get(WAVE).i32(rowOffset(row, waveSize)).op(i32.add);
        code.call(routines.subroutine(action, waveSize));
        break;
      case 'probe':
        this.emitProbe(action, inputs, step);
        break;
      case 'fence':
        code.opWith(FENCE, 0);
        break;
      case 'clock':
        code.get(WAVE).i32(Number(action.wall)).get(this.budget).i32(this.done).op(i32.sub).call(routines.readClock);
        break;
      case 'lanesDiverged':
        emitNoteSwitchedOff(code, waveSize, step.pc, routines.noteSwitchedOff(waveSize));
        break;
      case 'branch':
        code.get(inputs[0]).when(() => this.jumpTo(action.target, action.target <= step.pc));
        this.fallTo(step.next);
        break;
      case 'jump':
      case 'call':
        this.emitIndirect(action.kind, inputs, step);
        break;
      case 'modeChanged':
        this.leaveAt(step.next, this.plainExit);
        break;
      case 'exception':
        code.get(inputs[0]).when(() => {
          this.spend(this.done + 1);
          this.leaveAt(step.next, routines.exitFor({ kind: 'exception', pc: step.pc }));
        });
        break;
      case 'service':
        this.leaveAt(staysOnInstruction(action.service.kind) ? step.pc : step.next, routines.exitFor(action.service));
        break;
    }
  }

  private emitAccess(access: LaneAccess, inputs: readonly number[], step: Step): void {
    const { code } = this;
    const { waveSize } = this.options;
    const { transfer, buffer } = access;
    const rows = [access.offset?.row ?? 0, transfer.row];
    if (transfer.kind === 'atomic') rows.push(transfer.secondRow, transfer.resultRow);
    // A load overtaking a store is the one reordering that x86 makes. In scratch, no other thread can tell.
    if (access.coherent && access.space === 'private') code.get(inputs[1]).when(() => code.opWith(FENCE, 0));
    else if (access.coherent) code.opWith(FENCE, 0);
    this.pushWaveAndLong(inputs);
    code.i32((this.routines.numberOf(access, step.pc) << SLOT_BITS) | this.shapes.bits);
    for (const row of rows) code.get(WAVE).i32(rowOffset(row, waveSize)).op(i32.add);
    if (buffer) code.get(WAVE).i32(WaveField.scalars + buffer.descriptor * 4).op(i32.add).i32(buffer.offset);
    if (buffer?.indexRow !== undefined) code.get(WAVE).i32(rowOffset(buffer.indexRow, waveSize)).op(i32.add);
    this.leaveIfRefused(code.call(this.routines.access(access, waveSize)), step);
  }

  /** Every wave begins with a few, and a call takes longer than one of them. */
  private emitScalarLoad(load: ScalarLoad, inputs: readonly number[], step: Step): void {
    const { code, routines } = this;
    const locals = { ...this.scalarLoadLocals, start: inputs[0], high: inputs[1] };
    code.get(WAVE).i32(WaveField.scalars + load.register * 4).op(i32.add).set(locals.registers).block((done) => {
      code.block((slow) => {
        if (routines.options.tape) return;
        emitQuickScalarLoad(code, load.bytes, locals, routines.options.watchable, slow);
        code.jump(done);
      });
      this.pushWaveAndLong(inputs);
      code.i32(routines.numberOf(load, step.pc)).get(locals.registers);
      this.leaveIfRefused(code.call(routines.scalarLoad(load.bytes)), step);
    });
  }

  private emitProbe(probe: Probe, inputs: readonly number[], step: Step): void {
    const { code } = this;
    const count = probe.inputs?.length ?? 0;
    const { shortcut } = probe;
    const pushArguments = (): Assembler => {
      code.get(WAVE);
      for (const index of [0, 1]) index < count ? code.get(inputs[index]) : code.i32(0);
      return code;
    };
    const callProbe = (): void => this.leaveIfRefused(pushArguments().call(this.routines.probe(probe)), step, Exit.probed);
    const call = (): void => {
      if (shortcut) {
        pushArguments();
        for (const constant of shortcut.constants) code.i32(constant);
        code.call(this.routines.shortcut(shortcut)).op(i32.eqz).when(callProbe);
      } else callProbe();
    };
    if (probe.when) code.get(inputs[count]).when(call);
    else call();
  }

  private emitIndirect(kind: 'jump' | 'call', [low, high]: readonly number[], step: Step): void {
    const { code, routines } = this;
    code.get(WAVE).get(high).memory(i32.store, WaveField.pc + 4);
    code.get(low).set(this.exitPc).i32(this.plainExit).set(this.exit);
    if (kind === 'call') {
      code
        .get(WAVE)
        .i32(step.next)
        .i32(4 * this.options.waveSize)
        .call(routines.openCall);
    } else {
      code.get(WAVE).get(low).call(routines.closeCallIfReturn);
      code.when(() => code.i32(Exit.stepped).set(this.exit));
    }
    code.get(this.budget).i32(0).op(i32.le_s);
    code.when(() => code.i32(Exit.outOfBudget).set(this.exit));
    code.jump(this.leave);
  }

  private pushWaveAndLong([low, high]: readonly number[]): void {
    this.code.get(WAVE).get(low).op(i64.extend_i32_u).get(high).op(i64.extend_i32_u).i64(32).op(i64.shl).op(i64.or);
  }

  private leaveIfRefused(code: Assembler, step: Step, exit: number = Exit.refused): void {
    code.op(i32.eqz).when(() => {
      this.spend(this.done);
      this.leaveAt(step.pc, exit);
    });
  }

  private get plainExit(): number {
    return this.options.stepping ? Exit.stepped : Exit.next;
  }

  private spend(instructions: number): void {
    if (instructions > 0) this.code.get(this.budget).i32(instructions).op(i32.sub).set(this.budget);
  }

  private leaveAt(pc: number, exit: number): void {
    this.code.i32(pc).set(this.exitPc).i32(exit).set(this.exit).jump(this.leave);
  }

  private blockAt(pc: number): number | undefined {
    return this.options.stepping || this.options.isBreakpoint(pc) ? undefined : this.blockNumbers.get(pc);
  }

  private fallTo(pc: number): void {
    if (this.blockAt(pc) !== this.blockNumber + 1) this.jumpTo(pc, false);
  }

  /** It follows only certain kinds of instruction, so waves yield at the same places however the code is cut up. */
  private yieldIfSpent(pc: number): void {
    this.code.get(this.budget).i32(0).op(i32.le_s).when(() => this.leaveAt(pc, Exit.outOfBudget));
  }

  private jumpTo(pc: number, backward: boolean): void {
    const { code } = this;
    if (backward) this.yieldIfSpent(pc);
    const number = this.blockAt(pc);
    if (number === undefined) this.leaveAt(pc, this.plainExit);
    else if (number > this.blockNumber) code.jump(this.labels[number]);
    else code.i32(number).set(BLOCK).jump(this.dispatch);
  }
}

function isTransfer(action: Action | undefined): boolean {
  return action !== undefined && ['branch', 'jump', 'call', 'modeChanged', 'service'].includes(action.kind);
}
